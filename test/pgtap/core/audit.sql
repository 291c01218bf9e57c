SELECT no_plan();
CALL tests.add_people();
SELECT max(id) AS start FROM wicket.audit_log \gset

SELECT tests.gives('user t:admin', $$SELECT wicket.add_member('t:stranger', 'a')$$, 'true');
SELECT tests.gives('user t:admin', $$SELECT wicket.add_member('t:stranger', 'a')$$, 'false');
SELECT tests.gives('user t:owner', $$UPDATE wicket.user_roles SET expires_at = '2999-01-01' WHERE user_id = 't:admin'$$, '1 rows');
SELECT tests.gives('host', $$SELECT wicket.ensure_user('t', 'stranger', 'A new name')$$, 't:stranger');
SELECT tests.gives('user t:global', $$DELETE FROM wicket.users WHERE id = 't:stranger'$$, '1 rows');
SELECT tests.gives('operator', 'TRUNCATE wicket.agent_group_members', '0 rows');

SELECT bag_eq(
    format('SELECT (actor).user_id, event, subject, db_role = session_user FROM wicket.audit_log WHERE id > %s', :start),
    $$VALUES ('t:admin', 'agent_group_members.insert', 't:stranger', true),
             ('t:owner', 'user_roles.update', 't:admin', true),
             ('t:global', 'users.delete', 't:stranger', true),
             ('t:global', 'agent_group_members.delete', 't:stranger', true),
             (NULL, 'agent_group_members.truncate', NULL, true)$$,
    'each change of rights is recorded once, with its actor and login, cascades too');
SELECT results_eq($$SELECT detail #>> '{old,expires_at}', left(detail #>> '{new,expires_at}', 4)
                    FROM wicket.audit_log WHERE event = 'user_roles.update'$$, $$VALUES (NULL, '2999')$$);

\set any 'SELECT count(*) > 0 FROM wicket.audit_log'
SELECT tests.gives('operator', :'any', 'true');
SELECT tests.gives('user t:owner', :'any', 'true');
SELECT tests.gives('user t:global', :'any', 'false');
SELECT tests.gives('host', :'any', 'false');

SELECT tests.gives('operator', statement, 'ERROR 42501')
FROM unnest(ARRAY[$$INSERT INTO wicket.audit_log (event) VALUES ('forged')$$, $$UPDATE wicket.audit_log SET event = ''$$,
                  'DELETE FROM wicket.audit_log', 'TRUNCATE wicket.audit_log']) AS statement;
SELECT throws_ok(statement, '23000', NULL, 'a superuser: ' || statement)
FROM unnest(ARRAY[$$UPDATE wicket.audit_log SET event = ''$$, 'DELETE FROM wicket.audit_log',
                  'TRUNCATE wicket.audit_log']) AS statement;

SELECT tests.gives('user t:owner', 'SELECT wicket.prune_audit(now())', 'ERROR 42501');
SELECT tests.gives('operator', 'SELECT wicket.prune_audit(NULL)', 'ERROR 22023');
SELECT tests.gives('operator', format('SELECT wicket.prune_audit(%L)', min(at)), :'start') FROM wicket.audit_log WHERE id > :start;
SELECT tests.gives('operator', $$SELECT wicket.prune_audit('infinity')$$, '6');
SELECT results_eq($$SELECT event, detail ->> 'removed' FROM wicket.audit_log$$, $$VALUES ('audit_log.prune', '6')$$,
                  'pruning leaves its own record');

SELECT wicket.grant_role('t:admin', 'owner') \gset
SELECT tests.gives('user t:admin', $$UPDATE wicket.users SET disabled_at = now() WHERE id IN ('t:admin', 't:member')$$, '2 rows');
SELECT bag_eq($$SELECT (actor).user_id, subject FROM wicket.audit_log WHERE event = 'users.update'$$,
              $$VALUES ('t:admin', 't:admin'), ('t:admin', 't:member')$$,
              'a user who cuts itself off is still named');

SELECT * FROM finish();
