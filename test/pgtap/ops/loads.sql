-- Floods and oversized inputs, at full size.
SELECT no_plan();
CALL tests.add_people();
CREATE FUNCTION always_hold(wicket.actor, jsonb) RETURNS wicket.decision LANGUAGE sql STABLE RETURN wicket.hold('ask');
SELECT wicket.define_action('ask', 'always_hold'), wicket.wire_chat('t', 'room', 'a', true, unknown_sender_policy => 'request_approval') \gset
INSERT INTO wicket.owners VALUES ('t:owner', 'tenant');

SELECT tests.gives('agent a', $$SELECT wicket.cancel_approval((wicket.guard_decide('ask', to_jsonb(n))).approval_id), count(*)
                                FROM generate_series(1, 300) AS n GROUP BY 1$$, 'cancelled|300', 'an agent asks and cancels 300 times');
SELECT is_empty($$SELECT FROM wicket.notices WHERE kind IN ('approval_card', 'card_closed')$$, 'cancelled requests leave no card');

DELETE FROM wicket.notices;
INSERT INTO wicket.notices (kind) SELECT 'failing' FROM generate_series(1, 100);
SELECT count(*) FROM wicket.claim_notices(lease => '1 microsecond') \gset
INSERT INTO wicket.notices (kind) VALUES ('new');
SELECT tests.gives('host', $$SELECT kind, count(*) FROM wicket.claim_notices() GROUP BY 1 ORDER BY 1$$, 'failing|99, new|1',
                   'a new notice passes 100 that are never acknowledged');

SELECT tests.gives(who, statement, 'ERROR 54000', what || ' is refused')
FROM (VALUES
    ('an event of 9,000 huge numbers', 'host', $$SELECT wicket.route_message(
        't', 'room', 'new', 'hi', true, true, event => ('[' || repeat('1e131071,', 8999) || '1e131071]')::jsonb)$$),
    ('a million allowed tools', 'operator', $$INSERT INTO wicket.skills (owner_id, name, allowed_tools)
                                              VALUES ('t:owner', 'all', array_fill('x'::text, '{1000000}'))$$),
    ('a chat name of 100 MB', 'operator', $$UPDATE wicket.messaging_groups SET name = repeat(repeat('x', 1000), 100000)$$)
) AS input (what, who, statement);

-- With larger stack frames, the server's own parser gives up first.
SELECT matches(tests.run('agent a', $$SELECT wicket.guard_decide('ask', (repeat('[', 12000) || repeat(']', 12000))::jsonb)$$),
               '^ERROR 5400[01]$', 'a payload nested 12,000 deep is refused');
SELECT tests.gives('user t:member', $$SELECT wicket.issue_token('infinity')$$,
                   CASE WHEN current_setting('server_version_num')::integer >= 170000 THEN 'ERROR 22023' ELSE 'ERROR 22007' END,
                   'a token cannot last for ever');

-- A given stored_at passes the triggers, as in a restore.
INSERT INTO wicket.approvals (action, payload, actor, agent_group_id, actor_user_id, expires_at, stored_at)
SELECT 'ask', to_jsonb(n), ROW('user', 't:member', NULL, NULL, NULL, NULL)::wicket.actor, 'a', 't:member', now(), now()
FROM generate_series(1, 30000) AS n;
SET statement_timeout = '2s';
SELECT approvals AS closed FROM wicket.sweep() \gset
RESET statement_timeout;
SELECT ok(:closed BETWEEN 1 AND 1000, 'a sweep with a 2 s timeout closes a batch of 30,000 expired holds');

SELECT count(wicket.wire_chat('t', 'hall', wicket.create_agent_group('g' || n, 'G'), true, unknown_sender_policy => 'request_approval'))
FROM generate_series(1, 1000) AS n \gset
ANALYZE;
SELECT tests.gives('host', $$SELECT outcome, count(*) FROM wicket.route_message('t', 'hall', 'new', repeat('x', 1000000), true, true)
                             GROUP BY 1 ORDER BY 1$$,
                   'drop|900, hold|100', 'a message of 1 MB for 1,000 wirings is held as often as one sender may ask');
SELECT is(count(*), 1::bigint, 'a message that many wirings hold is stored once') FROM wicket_private.held_contents;
SELECT * FROM finish();
