-- Every cell of the rights table, by plain DML and by function.
SELECT no_plan();
CALL tests.add_people();

-- Runs a statement and undoes it, so that every cell starts from the same data.
CREATE FUNCTION pg_temp.try(who text, statement text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    result text;
BEGIN
    result := tests.run(who, statement);
    RAISE SQLSTATE 'UNDO0';
EXCEPTION WHEN SQLSTATE 'UNDO0' THEN
    RETURN result;
END
$$;

INSERT INTO wicket.users (id) VALUES ('t:owner2'), ('t:global2');
SELECT wicket.grant_role('t:owner2', 'owner'), wicket.grant_role('t:global2', 'admin', global => true) \gset

CREATE TEMP TABLE reads (who text, users text, groups text, roles text, members text);
INSERT INTO reads VALUES
    ('operator', '9', 'a, b', '6', 't:member, t:member_b'),
    ('user t:owner', '9', 'a, b', '6', 't:member, t:member_b'),
    ('user t:global', '9', 'a, b', '6', 't:member, t:member_b'),
    ('user t:admin', '2', 'a', '1', 't:member'),
    ('user t:member', '1', 'a', '0', 't:member'),
    ('user t:stranger', '1', '', '0', ''),
    ('host', '0', '', '0', ''),
    ('client', '0', '', '0', '');

SELECT is(pg_temp.try(who, query), expected, who || ': ' || query)
FROM reads, LATERAL (VALUES
    ('SELECT count(*) FROM wicket.users', users),
    ('SELECT id FROM wicket.agent_groups ORDER BY 1', groups),
    ('SELECT count(*) FROM wicket.user_roles', roles),
    ('SELECT user_id FROM wicket.agent_group_members ORDER BY 1', members)) AS cell (query, expected);

SELECT tests.gives('user t:admin', 'SELECT id FROM wicket.users ORDER BY 1', 't:admin, t:member');
SELECT tests.gives('agent a - t:owner', 'SELECT count(*) FROM wicket.user_roles', '0',
                   'on_behalf_of lends an agent no rights');

-- The last column is the lowest rank that may: 1 owner, 2 global admin, 3 admin of a.
CREATE TEMP TABLE writes (statement text, lowest integer);
INSERT INTO writes VALUES
    ($$INSERT INTO wicket.users (id) VALUES ('t:new')$$, 2),
    ($$UPDATE wicket.users SET display_name = 'M' WHERE id = 't:member'$$, 2),
    ($$UPDATE wicket.users SET disabled_at = now() WHERE id = 't:member'$$, 2),
    ($$UPDATE wicket.users SET disabled_at = now() WHERE id = 't:admin_b'$$, 2),
    ($$UPDATE wicket.users SET disabled_at = now() WHERE id = 't:global2'$$, 1),
    ($$UPDATE wicket.users SET disabled_at = now() WHERE id = 't:owner2'$$, 1),
    ($$DELETE FROM wicket.users WHERE id = 't:member'$$, 2),
    ($$DELETE FROM wicket.users WHERE id = 't:global2'$$, 1),
    ($$DELETE FROM wicket.users WHERE id = 't:owner2'$$, 1),
    ($$INSERT INTO wicket.agent_groups (id, name, folder) VALUES ('c', 'C', 'c')$$, 2),
    ($$UPDATE wicket.agent_groups SET name = 'X' WHERE id = 'a'$$, 3),
    ($$UPDATE wicket.agent_groups SET name = 'X' WHERE id = 'b'$$, 2),
    ($$UPDATE wicket.agent_groups SET folder = 'x' WHERE id = 'a'$$, 2),
    ($$UPDATE wicket.agent_groups SET agent_provider = 'x' WHERE id = 'a'$$, 2),
    ($$DELETE FROM wicket.agent_groups WHERE id = 'a'$$, 2),
    ($$INSERT INTO wicket.user_roles (user_id, role) VALUES ('t:member', 'owner')$$, 1),
    ($$INSERT INTO wicket.user_roles (user_id, role) VALUES ('t:member', 'admin')$$, 1),
    ($$INSERT INTO wicket.user_roles (user_id, role, agent_group_id) VALUES ('t:member', 'admin', 'a')$$, 2),
    ($$UPDATE wicket.user_roles SET expires_at = '2999-01-01' WHERE user_id = 't:global2'$$, 1),
    ($$UPDATE wicket.user_roles SET expires_at = '2999-01-01' WHERE user_id = 't:admin'$$, 2),
    ($$DELETE FROM wicket.user_roles WHERE user_id = 't:owner2'$$, 1),
    ($$DELETE FROM wicket.user_roles WHERE user_id = 't:global2'$$, 1),
    ($$DELETE FROM wicket.user_roles WHERE user_id = 't:admin'$$, 2),
    ($$INSERT INTO wicket.agent_group_members (user_id, agent_group_id) VALUES ('t:stranger', 'a')$$, 3),
    ($$INSERT INTO wicket.agent_group_members (user_id, agent_group_id) VALUES ('t:stranger', 'b')$$, 2),
    ($$UPDATE wicket.agent_group_members SET expires_at = '2999-01-01' WHERE user_id = 't:member'$$, 3),
    ($$DELETE FROM wicket.agent_group_members WHERE user_id = 't:member'$$, 3),
    ($$DELETE FROM wicket.agent_group_members WHERE user_id = 't:member_b'$$, 2),
    ($$SELECT wicket.grant_role('t:member', 'owner')$$, 1),
    ($$SELECT wicket.grant_role('t:member', 'admin', global => true)$$, 1),
    ($$SELECT wicket.grant_role('t:member', 'admin', 'a')$$, 2),
    ($$SELECT wicket.revoke_role('t:owner2', 'owner')$$, 1),
    ($$SELECT wicket.revoke_role('t:global2', 'admin')$$, 1),
    ($$SELECT wicket.revoke_role('t:admin', 'admin', 'a')$$, 2),
    ($$SELECT wicket.add_member('t:stranger', 'a')$$, 3),
    ($$SELECT wicket.add_member('t:stranger', 'b')$$, 2),
    ($$SELECT wicket.remove_member('t:member', 'a')$$, 3),
    ($$SELECT wicket.remove_member('t:member_b', 'b')$$, 2);

SELECT matches(
    pg_temp.try(who, statement),
    CASE WHEN rank <= lowest THEN '^(1 rows|true)$'
         WHEN who = 'host' OR (rank = 9 AND statement ~ '^SELECT') THEN '^ERROR 28000$'
         ELSE '^(0 rows|ERROR 42501)$' END,
    who || ': ' || statement)
FROM writes, (VALUES ('operator', 0), ('user t:owner', 1), ('user t:global', 2), ('user t:admin', 3),
                     ('user t:member', 4), ('user t:stranger', 5), ('agent a - t:owner', 6),
                     ('host', 9), ('client', 9)) AS actor (who, rank);

SELECT tests.run('user t:admin', 'SELECT wicket.issue_token()') AS token \gset
SELECT tests.gives('token ' || :'token', $$SELECT wicket.add_member('t:stranger', 'a')$$, 'true');
SELECT tests.gives('token ' || :'token', $$SELECT wicket.add_member('t:stranger', 'b')$$, 'ERROR 42501');

SELECT is(pg_temp.try('user t:admin', $$SELECT wicket.add_member('t:member', 'missing')$$),
          pg_temp.try('user t:admin', $$SELECT wicket.add_member('t:member', 'b')$$),
          'a missing group and another''s give the same error');

SELECT is(pg_temp.try('client', 'SELECT wicket.' || call), 'ERROR 42501', 'host only: ' || call)
FROM unnest(ARRAY[
    $$act_as_user('t:owner')$$, $$act_as_agent('a')$$, 'issue_token()', $$ensure_user('t', 'x')$$,
    $$create_agent_group('c', 'C', 'c')$$, $$can_access_agent_group('t:owner', 'a')$$,
    $$explain_access('t:owner', 'a')$$, $$who_can_access('a')$$, $$accessible_agent_groups('t:owner')$$]) AS call;

SELECT tests.gives('host', $$SELECT wicket_private.holds('manage', 'a')$$, 'ERROR 42501');
SELECT tests.gives('user t:owner', 'TRUNCATE wicket.agent_group_members', 'ERROR 42501');
SELECT tests.gives('host', $$SELECT wicket.ensure_user('slack', 'U1:x', ' Ana ')$$, 'slack:U1:x');
SELECT tests.gives('host', $$SELECT wicket.ensure_user('slack', 'U1:x')$$, 'slack:U1:x');
SELECT results_eq($$SELECT kind, display_name FROM wicket.users WHERE id = 'slack:U1:x'$$, $$VALUES ('slack', 'Ana')$$);
SELECT tests.gives('operator', $$INSERT INTO wicket.users (id, display_name) VALUES ('slack:bo', ' Bo ') RETURNING display_name$$, 'Bo');
SELECT tests.gives('operator', $$UPDATE wicket.users SET display_name = ' ' WHERE id = 'slack:bo' RETURNING display_name IS NULL$$, 'true');
SELECT tests.gives(who, $$SELECT p FROM unnest(ARRAY['x', 'read,write', '*', ' ', E'a\tb', NULL]) AS p WHERE wicket.can(p, 'a')$$, 'x',
                   who || ' holds no permission that a role could not name')
FROM unnest('{operator,user t:owner}'::text[]) AS who;
SELECT tests.gives('user t:owner', $$SELECT wicket.can(rpad('x', 300), 'a'), wicket.can(repeat('x', 300), 'a')$$, 'true|false',
                   'a permission is measured after it is trimmed');
SELECT tests.gives('host', $$SELECT wicket.ensure_user('slack:U1', 'x')$$, 'ERROR 22023');
SELECT tests.gives('host', $$SELECT wicket.create_agent_group('c', 'C', 'c', 'slack:U1:x')$$, 'c');
SELECT tests.gives('host', $$SELECT * FROM wicket.explain_access('slack:U1:x', 'c')$$, 'true|admin_of_group');
SELECT tests.gives('host', $$SELECT wicket.create_agent_group('c', 'C', 'c2', 't:member')$$, 'ERROR 23505');

CREATE FUNCTION hint_of(statement text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    hint text;
BEGIN
    EXECUTE statement;
    RETURN NULL;
EXCEPTION WHEN insufficient_privilege THEN
    GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
    RETURN hint;
END
$$;
SELECT matches(tests.run('user t:member', format('SELECT public.hint_of(%L)', 'SELECT wicket.' || call)), hint,
               'the hint says where "manage" is needed for ' || call)
FROM (VALUES ($$grant_role('t:stranger', 'viewer', global => true)$$, '"manage" globally'),
             ($$revoke_role('t:owner2', 'owner')$$, '"manage" globally'),
             ($$define_role('clerk', '{read}')$$, '"manage" globally'),
             ($$grant_role('t:stranger', 'viewer', 'a')$$, '"manage" in the group')) AS cases (call, hint);

SELECT * FROM finish();
