-- What the cache answers for many keys at once never shows in a result. A summary is
-- loaded after 256 questions, so each case first asks more than that.
SELECT no_plan();
CALL tests.add_people();

\set known '''00000000-0000-4000-8000-00000000000a'''
\set kept '''00000000-0000-4000-8000-000000000001'''
\set later '''00000000-0000-4000-8000-00000000000b'''
\set shouted '''00000000-0000-4000-8000-00000000000C'''
INSERT INTO wicket.agent_groups (id, name, folder) VALUES (:known, 'K', 'k'), (:kept, 'K', 'kept'), (:shouted, 'S', 's');

CREATE TABLE by_text AS
SELECT g FROM generate_series(1, 200) AS n, unnest(ARRAY[:known, :kept, :later, lower(:shouted), NULL]) AS g ORDER BY n;
CREATE TABLE by_uuid AS SELECT g::uuid FROM by_text;
GRANT SELECT ON by_text, by_uuid TO wicket_client;
SELECT wicket.protect_by_agent_group('by_text', 'g'), wicket.protect_by_agent_group('by_uuid', 'g') \gset

CREATE FUNCTION seen() RETURNS text LANGUAGE sql
RETURN (SELECT count(*) FROM by_text) || '|' || (SELECT count(*) FROM by_uuid);

CREATE FUNCTION change(statement text) RETURNS void LANGUAGE plpgsql SECURITY DEFINER AS $$
BEGIN
    EXECUTE statement;
END
$$;

-- What the bound actor sees before a change, after it, and after its rollback.
CREATE FUNCTION around(statement text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    looks text := seen();
BEGIN
    BEGIN
        PERFORM change(statement);
        looks := looks || ' ' || seen();
        RAISE SQLSTATE 'UNDO0';
    EXCEPTION WHEN SQLSTATE 'UNDO0' THEN
        RETURN looks || ' ' || seen();
    END;
END
$$;

SELECT tests.gives('user t:owner', 'SELECT seen(), seen()', '400|400|400|400', 'an owner sees the rows of groups that exist');
SELECT tests.gives('user t:member', 'SELECT seen()', '0|0', 'the actor after an owner does not see the owner''s rows');
SELECT tests.gives('agent a', 'SELECT seen()', '0|0', 'an agent does not see the rows that an owner saw before it');
SELECT tests.gives('operator', 'SELECT seen()', '1000|1000', 'the operator sees every row');

CREATE VIEW changes (description, statement, expected) AS VALUES
    ('a new group', format('INSERT INTO wicket.agent_groups (id, name, folder) VALUES (%L, ''L'', ''l'')', :later), '600|600'),
    ('a deleted group', format('DELETE FROM wicket.agent_groups WHERE id = %L', :known), '200|200'),
    ('a lost role', $$DELETE FROM wicket.user_roles WHERE user_id = 't:global'$$, '0|0'),
    ('an ended role', $$UPDATE wicket.user_roles SET expires_at = now() - interval '1 day' WHERE user_id = 't:global'$$, '0|0');
SELECT format('SELECT tests.gives(%L, %L, %L, %L)', 'user t:global', format('SELECT around(%L)', statement),
              format('400|400 %s 400|400', expected), 'a global admin''s scan follows ' || description)
FROM changes \gexec

BEGIN;
SET LOCAL ROLE wicket_host;
SAVEPOINT unbound;
SELECT wicket.act_as_user('t:owner'), seen() \gset
ROLLBACK TO unbound;
SELECT wicket.act_as_user('t:member') \gset
SELECT seen() \gset
COMMIT;
SELECT is(:'seen'::text, '0|0', 'nothing is kept of a binding that was rolled back');

CREATE FUNCTION before_and_after_a_wait() RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    before constant text := seen();
BEGIN
    ASSERT before = '400|400';
    PERFORM pg_sleep(1.5);

    -- With no scan, which would judge the actor as it starts.
    RETURN wicket.can_access_agent_group('00000000-0000-4000-8000-00000000000a');
END
$$;
SELECT tests.run('user t:owner', $$SELECT wicket.issue_token('1.5 seconds')$$) AS token \gset
SELECT tests.gives('token ' || :'token', 'SELECT before_and_after_a_wait()', 'ERROR 28000', 'an owner''s token ends on time');
UPDATE wicket.user_roles SET expires_at = clock_timestamp() + '1.5 seconds' WHERE user_id = 't:global';
SELECT tests.gives('user t:global', 'SELECT before_and_after_a_wait()', 'false', 'a global role ends on time');

-- Each user has one group, so that half of all ids that are asked for are compared with it.
CREATE TABLE ids AS
SELECT 'len:' || length AS user_id, left(repeat(md5(length::text), 8), length) AS id, length
FROM (SELECT generate_series(1, 66) UNION ALL VALUES (126), (127), (128), (255)) AS lengths (length);
INSERT INTO wicket.users (id) SELECT user_id FROM ids;
INSERT INTO wicket.agent_groups (id, name, folder) SELECT id, 'G', user_id FROM ids ON CONFLICT DO NOTHING;
INSERT INTO wicket.agent_group_members (user_id, agent_group_id) SELECT user_id, id FROM ids;
GRANT SELECT ON ids TO wicket_host;
SELECT tests.gives('host', 'SELECT bool_and(wicket.can_access_agent_group(user_id, id)) FROM ids', 'true',
                   'an id of any length is found');
SELECT tests.gives('host', $$SELECT bool_or(wicket.can_access_agent_group(user_id, overlay(id PLACING chr(other) FROM place)))
                             FROM ids, generate_series(1, length + 1) AS place, generate_series(65, 90) AS other$$, 'false',
                   'no id is found that differs from a real one in one byte');

SELECT * FROM finish();
