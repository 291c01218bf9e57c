-- An action's group, permission and amount; defining it again, and dropping it.
SELECT no_plan();
CALL tests.add_people();
SELECT wicket.create_agent_group('7', 'Seven', parent_id => 'a'), wicket.define_role('payer', '{refund}', 'a'),
       wicket.grant_role('t:stranger', 'payer', 'a');

CREATE FUNCTION ask(wicket.actor, jsonb) RETURNS wicket.decision LANGUAGE sql STABLE RETURN wicket.hold('ask');
CREATE FUNCTION yes(wicket.actor, jsonb) RETURNS wicket.decision LANGUAGE sql STABLE RETURN wicket.allow('yes');
CREATE FUNCTION anyone(wicket.approvals, text) RETURNS boolean LANGUAGE sql STABLE RETURN true;
CREATE FUNCTION decides(who text, action text, payload jsonb, reason text) RETURNS text LANGUAGE sql
RETURN tests.gives(who, format('SELECT reason FROM wicket.guard_decide(%L, %L)', action, payload), reason);
CREATE FUNCTION defines(arguments text, terms text, description text) RETURNS text LANGUAGE sql
BEGIN ATOMIC
    SELECT tests.run('operator', format($$SELECT wicket.define_action('x', %s)$$, arguments));
    SELECT tests.gives('operator', $$SELECT decide, quorum, expires_in, may_answer, group_key, permission, amount_key
                                    FROM wicket.actions WHERE name = 'x'$$, terms, description);
END;

SELECT wicket.define_action('plain', 'yes'), wicket.define_action('post', 'yes', group_key => 'team'),
       wicket.define_action('refund', 'ask', group_key => 'team', permission => ' Refund '),
       wicket.define_action('spend', 'yes', amount_key => 'cents');

SELECT decides('user t:stranger', 'plain', '{}', 'yes');
SELECT decides('agent a', 'plain', '{"team": "b"}', 'yes');
SELECT decides('user t:member', 'post', payload::jsonb, 'yes') FROM unnest(ARRAY['{"team": "a"}', '{"team": "7"}', '{"team": 7}']) AS payload;
SELECT decides('user t:member', 'post', '{"team": "b"}', 'not_permitted');
SELECT decides('user t:member', 'post', '{"team": "a", "_old": {"team": "b"}}', 'not_permitted');
SELECT decides('user t:owner', 'post', payload::jsonb, 'not_permitted')
FROM unnest(ARRAY['{}', '{"team": null}', '{"team": ""}', '{"team": "unknown"}', '{"team": ["a"]}', '{"team": true}']) AS payload;
SELECT decides('user t:owner', 'post', jsonb_build_object('team', repeat('a', 300)), 'not_permitted');
SELECT decides('user t:member', 'refund', '{"team": "a"}', 'not_permitted');
SELECT decides('agent a', 'refund', '{"team": "a"}', 'not_permitted');
SELECT decides('user t:stranger', 'refund', '{"team": 7}', 'ask');
SELECT tests.gives('user t:admin', 'SELECT agent_group_id FROM wicket.pending_approvals', '7',
                   'an admin of the request''s group answers it');
SELECT tests.gives('user t:admin_b', 'TABLE wicket.pending_approvals', '', 'another group does not see the request');

SELECT decides('agent a', 'spend', format('{"cents": %s}', amount)::jsonb, 'yes')
FROM unnest(ARRAY['0', '1.5', '1e3', '"90.00"', '" 7 "']) AS amount;
SELECT decides('agent a', 'spend', format('{"cents": %s}', amount)::jsonb, 'invalid_amount')
FROM unnest(ARRAY['-1', '"-1"', 'null', 'true', '[1]', '""', '"NaN"', '"Infinity"', '"1,000"', '1e40']) AS amount;
SELECT decides('agent a', 'spend', '{}', 'invalid_amount');

\set available 'SELECT name FROM wicket.available_actions()'
SELECT tests.gives('user t:member', :'available', 'plain, post, spend');
SELECT tests.gives('user t:stranger', :'available', 'plain, refund, spend');
SELECT tests.gives('agent a - t:member_b', :'available', '');
SELECT tests.run('user t:admin', $$SELECT wicket.issue_token(actions => '{post}')$$) AS poster \gset
SELECT tests.run('user t:admin', $$SELECT wicket.issue_token(permissions => '{refund}')$$) AS refunder \gset
SELECT tests.gives('token ' || :'poster', :'available', 'post', 'a token is offered only the actions that it lists');
SELECT tests.gives('token ' || :'refunder', :'available', 'refund', 'a token is offered only the actions whose permission it lists');
SELECT decides('token ' || :'poster', 'plain', '{}', 'not_permitted');

SELECT defines($$'ask', 2, '1 day', 'anyone', group_key => 'g', permission => 'p', amount_key => 'n'$$,
               'public.ask|2|1 day|public.anyone|g|p|n', 'define_action stores its terms');
SELECT defines($$'yes'$$, 'public.yes|2|1 day|public.anyone|g|p|n', 'a new decide function keeps the other terms');
SELECT defines('quorum => 3', 'public.yes|3|1 day|public.anyone|g|p|n', 'a call that leaves decide out keeps it');
SELECT defines($$may_answer => NULL, group_key => '', amount_key => ''$$, 'public.yes|3|1 day|NULL|NULL|p|NULL',
               'NULL takes a function away, and an empty string a key');
SELECT tests.gives('operator', format('SELECT wicket.define_action(%s)', arguments), 'ERROR 22023')
FROM unnest(ARRAY[$$'new'$$, $$'x', permission => ''$$, $$'x', permission => '*'$$, $$'x', permission => 'read,write'$$,
                  $$'x', group_key => chr(10)$$, $$'x', amount_key => chr(9)$$]) AS arguments;

SELECT tests.gives('host', $$SELECT wicket.drop_action('refund')$$, 'ERROR 42501');
SELECT tests.gives('operator', $$SELECT wicket.drop_action('refund'), wicket.drop_action('unknown')$$, 'true|false');
SELECT tests.gives('operator', 'SELECT status FROM wicket.approvals', 'cancelled', 'dropping an action cancels its requests');
SELECT decides('user t:stranger', 'refund', '{"team": 7}', 'undefined_action');
SELECT tests.gives('operator', 'SELECT wicket.drop_action(NULL)', 'ERROR 22023');
SELECT tests.gives('operator', $$SELECT wicket.drop_action('commands.run')$$, 'ERROR 23000');

SELECT * FROM finish();
