SELECT no_plan();
CALL tests.add_people();

SELECT tests.gives('operator', statement, expected) FROM (VALUES
    ($$INSERT INTO wicket.user_roles (user_id, role, agent_group_id) VALUES ('t:member', 'owner', 'a')$$, 'ERROR 23514'),
    ($$SELECT wicket.grant_role('t:member', 'owner', expires_at => '2999-01-01')$$, 'ERROR 23514'),
    ($$UPDATE wicket.user_roles SET expires_at = '2999-01-01' WHERE role = 'owner'$$, 'ERROR 23514'),
    ($$INSERT INTO wicket.user_roles (user_id, role) VALUES ('t:member', 'root')$$, 'ERROR 23514'),
    ($$INSERT INTO wicket.user_roles (user_id, role) VALUES ('t:global', 'admin')$$, 'ERROR 23505'),
    ($$INSERT INTO wicket.user_roles (user_id, role, agent_group_id) VALUES ('t:admin', 'admin', 'a')$$, 'ERROR 23505'),
    ($$INSERT INTO wicket.agent_group_members (user_id, agent_group_id) VALUES ('t:member', 'a')$$, 'ERROR 23505'),
    ($$INSERT INTO wicket.agent_groups (id, name, folder) VALUES ('c', 'C', 'a')$$, 'ERROR 23505'),
    ($$INSERT INTO wicket.users (id) VALUES ('ana')$$, 'ERROR 23514'),
    ($$INSERT INTO wicket.users (id, stored_at) VALUES ('t:unaudited', '2020-01-01')$$, 'ERROR 42501'),
    ($$UPDATE wicket.users SET id = 't:x' WHERE id = 't:stranger'$$, 'ERROR 23000'),
    ($$UPDATE wicket.agent_groups SET id = 'x' WHERE id = 'a'$$, 'ERROR 23000'),
    ($$UPDATE wicket.user_roles SET agent_group_id = NULL WHERE user_id = 't:admin'$$, 'ERROR 23000'),
    ($$UPDATE wicket.user_roles SET role = 'admin' WHERE user_id = 't:owner'$$, 'ERROR 23000'),
    ($$UPDATE wicket.agent_group_members SET agent_group_id = 'b' WHERE user_id = 't:member'$$, 'ERROR 23000'),
    ($$SELECT wicket.revoke_role('t:owner', 'owner')$$, 'ERROR 23001'),
    ($$DELETE FROM wicket.user_roles$$, 'ERROR 23001'),
    ($$DELETE FROM wicket.users WHERE id = 't:owner'$$, 'ERROR 23001'),
    ($$UPDATE wicket.users SET disabled_at = now() WHERE id = 't:owner'$$, 'ERROR 23001'),
    ($$TRUNCATE wicket.user_roles$$, 'ERROR 23001'),
    ($$SELECT wicket.grant_role('t:member', 'admin')$$, 'ERROR 22023'),
    ($$SELECT wicket.grant_role('t:member', 'admin', 'a', global => true)$$, 'ERROR 22023'),
    ($$SELECT wicket.grant_role('t:member', 'member', 'a')$$, 'false'),
    ($$SELECT wicket.grant_role('t:member', 'member', global => true)$$, 'ERROR 22023'),
    ($$SELECT wicket.grant_role('t:member', 'org_admin', global => true)$$, 'ERROR 23514'),
    ($$SELECT wicket.grant_role('t:member', 'root', 'a')$$, 'ERROR 22023'),
    ($$SELECT wicket.grant_role('t:nobody', 'admin', 'a')$$, 'ERROR P0002'),
    ($$SELECT wicket.add_member('t:member', 'missing')$$, 'ERROR P0002'),
    ($$SELECT wicket.grant_role('t:stranger', ' Admin ', 'b')$$, 'true'),
    ($$SELECT wicket.grant_role('t:stranger', 'admin', 'b')$$, 'false'),
    ($$SELECT wicket.grant_role('t:stranger', 'admin', 'b', expires_at => '2999-01-01')$$, 'true'),
    ($$SELECT wicket.revoke_role('t:stranger', 'admin')$$, 'false'),
    ($$SELECT wicket.revoke_role('t:stranger', 'admin', 'b')$$, 'true'),
    ($$SELECT wicket.revoke_role('t:stranger', 'admin', 'b')$$, 'false'),
    ($$SELECT wicket.add_member('t:stranger', 'b')$$, 'true'),
    ($$SELECT wicket.add_member('t:stranger', 'b')$$, 'false'),
    ($$SELECT wicket.remove_member('t:stranger', 'b')$$, 'true'),
    ($$SELECT wicket.remove_member('t:stranger', 'b')$$, 'false')
) AS t (statement, expected);

SELECT throws_ok('TRUNCATE wicket.users CASCADE', '23001', NULL,
                 'a superuser''s cascading TRUNCATE does not remove the last owner');

INSERT INTO wicket.users (id, disabled_at) VALUES ('t:disabled', now());
SELECT wicket.grant_role('t:disabled', 'owner') \gset
SELECT tests.gives('user t:owner', $$SELECT wicket.revoke_role('t:owner', 'owner')$$, 'ERROR 23001',
                   'a disabled owner does not count');
SELECT tests.gives('user t:global', $$UPDATE wicket.users SET disabled_at = NULL WHERE id = 't:disabled'$$,
                   'ERROR 42501', 'a global admin cannot enable an owner');

SELECT tests.gives('user t:global', $$INSERT INTO wicket.user_roles (user_id, role, agent_group_id, granted_by)
                                      VALUES ('t:member_b', 'admin', 'a', 't:owner') RETURNING granted_by$$, 't:global');
SELECT tests.gives('user t:admin', $$INSERT INTO wicket.agent_group_members (user_id, agent_group_id, added_by)
                                     VALUES ('t:stranger', 'a', 't:owner') RETURNING added_by$$, 't:admin');
SELECT tests.gives('user t:admin', $$UPDATE wicket.agent_group_members SET added_by = 't:owner'
                                     WHERE user_id = 't:stranger' RETURNING added_by$$, 't:admin');

UPDATE wicket.user_roles SET expires_at = '2500-01-01' WHERE user_id IN ('t:global', 't:admin_b');
SELECT tests.gives('user t:admin_b', $$SELECT wicket.add_member('t:stranger', 'b')$$, 'ERROR 23514');
SELECT tests.gives('user t:admin_b', $$SELECT wicket.add_member('t:stranger', 'b', '2500-01-02')$$, 'ERROR 23514');
SELECT tests.gives('user t:admin_b', $$SELECT wicket.add_member('t:stranger', 'b', '2500-01-01')$$, 'true');
SELECT tests.gives('user t:admin_b', $$UPDATE wicket.agent_group_members SET expires_at = NULL
                                       WHERE user_id = 't:stranger'$$, 'ERROR 23514');
SELECT tests.gives('user t:global', $$SELECT wicket.grant_role('t:global', 'admin', 'a')$$, 'ERROR 23514');
SELECT tests.gives('user t:global', $$SELECT wicket.grant_role('t:global', 'admin', 'a', false, '2400-01-01')$$, 'true');

SELECT tests.gives('user t:global', $$DELETE FROM wicket.agent_groups WHERE id = 'b'$$, '1 rows');
SELECT is_empty($$SELECT 1 FROM wicket.user_roles WHERE user_id = 't:admin_b'
                  UNION ALL SELECT 1 FROM wicket.agent_group_members WHERE agent_group_id = 'b'$$,
                'a group takes its grants with it, and none turns global');
SELECT tests.gives('user t:global', $$DELETE FROM wicket.users WHERE id = 't:member'$$, '1 rows');
SELECT is_empty($$SELECT 1 FROM wicket.agent_group_members WHERE user_id = 't:member'$$,
                'a deleted user takes its grants with it');

SELECT wicket.grant_role('t:stranger', 'owner') \gset
SELECT tests.gives('user t:owner', $$SELECT wicket.revoke_role('t:owner', 'owner')$$, 'true',
                   'an owner can hand its role over to another user');

COPY wicket.users (id, kind, created_at) FROM stdin (FORMAT csv);
csv:one,,
\.
SELECT results_eq($$SELECT kind, created_at IS NOT NULL FROM wicket.users WHERE id = 'csv:one'$$,
                  $$VALUES ('csv', true)$$, 'an empty field of a CSV file gets the default');

-- The granter's role runs out after its right was checked, and before the row is signed.
CREATE FUNCTION run_out() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    SET LOCAL session_replication_role = replica;
    UPDATE wicket.user_roles SET expires_at = '2000-01-01' WHERE user_id = 't:global';
    SET LOCAL session_replication_role = origin;
    RETURN NEW;
END
$$;
CREATE TRIGGER run_out BEFORE INSERT ON wicket.user_roles FOR EACH ROW EXECUTE FUNCTION run_out();
CREATE TRIGGER run_out BEFORE INSERT ON wicket.agent_group_members FOR EACH ROW EXECUTE FUNCTION run_out();
SELECT tests.gives('user t:global', $$SELECT wicket.add_member('t:global', 'a')$$, 'ERROR 42501',
                   'a role that expires during the call makes no lasting member');
SELECT tests.gives('user t:global', $$SELECT wicket.grant_role('t:owner', 'admin', 'a')$$, 'ERROR 42501',
                   'a role that expires during the call makes no lasting admin');

SELECT * FROM finish();
