-- Under steady traffic and sweeps, only the tables that are records keep growing.
SELECT no_plan();
CALL tests.add_people();
SELECT wicket.declare_channel('t', true) \gset
CREATE FUNCTION always_hold(wicket.actor, jsonb) RETURNS wicket.decision LANGUAGE sql STABLE RETURN wicket.hold('ask');
CREATE FUNCTION always_allow(wicket.actor, jsonb) RETURNS wicket.decision LANGUAGE sql STABLE RETURN wicket.allow('fine');
SELECT wicket.define_action('ask', 'always_hold'), wicket.define_action('ping', 'always_allow') \gset
SELECT wicket.define_budget('pings', 'ping', 100, 'agent', '1 day', 'deny') \gset
INSERT INTO wicket.owners VALUES ('t:owner', 'tenant');
INSERT INTO wicket.capabilities (id) VALUES ('book');
SELECT FROM wicket.define_visitor_role('t:owner', 'public'), wicket.define_visitor_role('t:owner', 'guest', '{book}') AS guest \gset
CREATE TABLE issued AS SELECT * FROM wicket.issue_code('t:owner', 'guest', quotas => '{"book": 100}');
UPDATE wicket.access_codes SET expires_at = NULL;
INSERT INTO wicket.messaging_groups (id, channel_type, platform_id, is_group, unknown_sender_policy)
VALUES ('room', 't', 'room', true, 'request_approval'), ('shop', 't', 'shop', true, 'decline_notify'),
       ('office', 't', 'office', true, 'strict'), ('square', 't', 'square', true, 'public'), ('forum', 't', 'forum', true, 'public');
INSERT INTO wicket.messaging_group_agents (messaging_group_id, agent_group_id, session_mode)
SELECT id, 'a', CASE id WHEN 'forum' THEN 'per-thread' END FROM wicket.messaging_groups;

CREATE VIEW our_tables AS
SELECT oid::regclass AS name FROM pg_class WHERE relkind = 'r' AND relnamespace::regnamespace::text IN ('wicket', 'wicket_private');
CREATE TABLE sizes (round integer, name regclass, size bigint);

-- Moves every stored time four days back, past the triggers.
CREATE PROCEDURE let_four_days_pass() LANGUAGE plpgsql SET session_replication_role = replica AS $$
DECLARE
    statement text;
BEGIN
    FOR statement IN
        SELECT format('UPDATE %s SET %s', name, string_agg(format('%1$I = %1$I - interval ''4 days''', attname), ', '))
        FROM our_tables JOIN pg_attribute ON attrelid = name AND atttypid = 'timestamptz'::regtype AND attgenerated = ''
        WHERE name NOT IN ('wicket.audit_log'::regclass, 'wicket.users'::regclass, 'wicket_private.snapshots'::regclass)
        GROUP BY name
    LOOP
        EXECUTE statement;
    END LOOP;
END
$$;

CREATE PROCEDURE live_two_months() LANGUAGE plpgsql AS $$
DECLARE
    counted regclass;
    step record;
    result text;
BEGIN
    FOR round IN 1..16 LOOP
        FOR step IN
            SELECT 'host' AS who, format($q$SELECT outcome FROM wicket.route_message('t', %L, %L, 'hi', true, true, message_id => %L)$q$,
                                         chat, sender, sender || round) AS statement
            FROM unnest('{room,shop}'::text[]) AS chat, unnest('{member,ana,bo}'::text[]) AS sender
            UNION ALL SELECT 'host', format($q$SELECT outcome FROM wicket.route_message('t', %L, %L, 'hi', true, true)$q$, chat, chat || round)
            FROM unnest('{shop,office,square}'::text[]) AS chat
            UNION ALL SELECT 'host', format($q$SELECT outcome FROM wicket.route_message('t', %L, 'member', 'hi', true, true, %L)$q$, chat, round)
            FROM unnest(ARRAY['square', 'forum', 'new' || round]) AS chat
            UNION ALL SELECT 'token ' || token, $q$SELECT wicket.take_turn(), wicket.use_capability('book')$q$
            FROM issued, wicket_private.admit_visitor(code_id, wicket_private.code_hash(code))
            UNION ALL SELECT 'agent a', format($q$SELECT effect FROM wicket.guard_decide(%L, '{"round": %s}')$q$, action, round)
            FROM unnest('{ask,ping}'::text[]) AS action
            UNION ALL SELECT 'user t:member', $q$SELECT wicket.issue_token('1 hour')$q$
            UNION ALL SELECT 'host', 'SELECT count(wicket.ack_notice(id)) FROM wicket.claim_notices()'
        LOOP
            result := tests.run(step.who, step.statement, with_message => true);
            ASSERT result !~ '^ERROR', result;
            COMMIT;
        END LOOP;
        PERFORM tests.run('user t:admin', format($q$SELECT wicket.approve(%L, remember_for => '5 days')$q$, id))
        FROM wicket.pending_approvals WHERE action = 'ask';
        INSERT INTO wicket_private.nonces VALUES (int4send(round), now());
        PERFORM wicket_private.admit_public_visitor('t:owner'), wicket.open_owner_session('t:owner', '192.0.2.1');
        CALL let_four_days_pass();
        COMMIT;
        PERFORM wicket.sweep();
        COMMIT;
        FOR counted IN TABLE our_tables LOOP
            EXECUTE format('INSERT INTO sizes SELECT $1, $2, count(*) FROM %s', counted) USING round, counted;
        END LOOP;
    END LOOP;
END
$$;
CALL live_two_months();

-- How far the cache's log and the lock rows are pruned depends on the cluster's other sessions.
SELECT set_eq($$SELECT name::text FROM sizes
                WHERE name NOT IN ('wicket_private.cache_changes'::regclass, 'wicket_private.locks'::regclass)
                GROUP BY name HAVING max(size) FILTER (WHERE round > 9) > max(size) FILTER (WHERE round <= 9)$$,
              ARRAY['wicket.approvals', 'wicket.approval_answers', 'wicket.audit_log', 'wicket.capability_calls', 'wicket.code_members',
                    'wicket.messaging_groups', 'wicket.sessions', 'wicket_private.sticky_threads'],
              'only the records still grow after the longest retention has passed');
SELECT is_empty($$SELECT unnest('{strangers,charges,standing_approvals,dropped_messages,held_messages}'::text[])
                  EXCEPT SELECT relname FROM sizes JOIN pg_class ON oid = name WHERE size > 0$$, 'the traffic reaches the tables that keep rows for days');

SELECT tests.gives('user t:owner', 'SELECT wicket.prune_capability_calls(now())', 'ERROR 42501');
SELECT tests.gives('operator', 'SELECT wicket.prune_capability_calls(NULL)', 'ERROR 22023');
SELECT tests.gives('operator', $$SELECT wicket.prune_capability_calls(now() - interval '10 days')$$, '14', 'the operator prunes old calls alone');

SELECT tests.run('operator', format($$SELECT wicket.prune_%s(now() - interval '30 days')$$, what))
FROM unnest('{approvals,chats,sessions,code_members}'::text[]) AS what \g /dev/null
SELECT FROM wicket.sweep() \gset
CREATE FUNCTION size_of(name regclass, OUT size bigint) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('SELECT count(*) FROM %s', name) INTO size;
END
$$;
SELECT cmp_ok(size_of(name), '<=', max(size), format('pruning brings %s back to a month''s size', name))
FROM sizes WHERE round <= 9 AND name::text ~ 'approval(s|_answers)$|_calls|code_members|messaging_groups|wicket.sessions|sticky' GROUP BY name;
SELECT * FROM finish();
