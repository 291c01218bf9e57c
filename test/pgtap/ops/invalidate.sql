SELECT no_plan();
CALL tests.add_people();
CREATE FUNCTION always_hold(wicket.actor, jsonb) RETURNS wicket.decision LANGUAGE sql STABLE RETURN wicket.hold('ask');
INSERT INTO wicket.owners VALUES ('t:owner', 'tenant');
SELECT FROM wicket.define_action('act', 'always_hold'), wicket.define_visitor_role('t:owner', 'public') \gset

SELECT code, code_id FROM wicket.issue_code('t:owner', 'public') \gset
SELECT FROM wicket.create_owner_key('t:owner', 'laptop'), wicket.create_embed(:'code_id', '{https://site.example}') \gset
CREATE TABLE issued (name text, token text);
INSERT INTO issued VALUES ('user', tests.run('user t:member', 'SELECT wicket.issue_token()'));
INSERT INTO issued VALUES ('agent', tests.run('agent a', 'SELECT wicket.issue_token()'));
INSERT INTO issued VALUES ('visitor', (wicket.redeem_code(:'code', '192.0.2.91')).token),
                          ('public', (wicket_private.admit_public_visitor('t:owner')).token),
                          ('owner', (wicket.open_owner_session('t:owner', '192.0.2.91')).token);
SELECT tests.run('agent a', $$SELECT (wicket.guard_decide('act', '{"n": 1}')).approval_id$$) AS granted \gset
SELECT tests.run('agent a', $$SELECT (wicket.guard_decide('act', '{"n": 2}')).approval_id$$) AS open \gset
SELECT tests.run('user t:admin', format('SELECT wicket.approve(%L)', :'granted')) AS answer \gset
SELECT format($$SELECT (wicket.guard_check('act', '{"n": 1}', %L)).effect$$, :'granted') AS use_grant \gset
SELECT tests.gives('agent a', :'use_grant', 'allow', 'a grant holds before the invalidation');
SELECT tests.run('agent a', $$SELECT (wicket.guard_decide('act', '{"n": 3}')).approval_id$$) AS standing \gset
SELECT FROM tests.run('user t:admin', format($$SELECT wicket.approve(%L, remember_for => '30 days')$$, :'standing')) \gset
SELECT FROM tests.run('agent a', format($$SELECT wicket.guard_decide('act', '{"n": 3}', %L)$$, :'standing')) \gset
SELECT $$SELECT (wicket.guard_check('act', '{"n": 3}')).effect$$ AS use_standing \gset
SELECT tests.gives('agent a', :'use_standing', 'allow', 'a standing approval holds before the invalidation');

SELECT tests.gives('host', 'SELECT wicket.invalidate_credentials()', 'ERROR 42501');
BEGIN;
SELECT tests.become('user t:owner') \gset
SELECT tests.gives('operator', 'SELECT wicket.invalidate_credentials()', 'ERROR 42501', 'a bound actor is no operator');
COMMIT;
BEGIN ISOLATION LEVEL REPEATABLE READ;
SELECT tests.gives('operator', 'SELECT wicket.invalidate_credentials()', 'ERROR 55000',
                   'an invalidation is refused under a snapshot that would miss credentials');
COMMIT;
SELECT tests.gives('operator', 'SELECT * FROM wicket.invalidate_credentials()', '5|2|1');

SELECT tests.gives('token ' || token, 'SELECT 1', 'ERROR 28000', name || ' token is ended') FROM issued;
SELECT tests.gives('agent a', :'use_grant', 'deny', 'the grant is ended');
SELECT tests.gives('agent a', :'use_standing', 'hold', 'an invalidation ends a standing approval');
SELECT is(wicket.approval_status(:'open'), 'cancelled');
SELECT is_empty('SELECT FROM wicket.owner_keypairs UNION ALL SELECT FROM wicket.embeds UNION ALL SELECT FROM wicket.owner_sessions');
SELECT is((wicket.redeem_code(:'code', '192.0.2.91')).status, 'invalid', 'the code admits no one');
SELECT wicket.rotate_code(:'code_id') AS code \gset
SELECT is((wicket.redeem_code(:'code', '192.0.2.91')).status, 'ok', 'a suspended code admits again once it is rotated');
SELECT ok(wicket.can_access_agent_group('t:member', 'a'), 'an invalidation leaves users their rights');
SELECT results_eq($$SELECT detail FROM wicket.audit_log WHERE event = 'credentials.invalidate'$$,
                  $$VALUES ('{"tokens": 5, "approvals": 2, "codes": 1}'::jsonb)$$);
SELECT * FROM finish();
