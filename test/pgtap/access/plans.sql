-- Rows never depend on the plan: every index shape, plan type and order of actors.
SELECT no_plan();
CALL tests.add_people();

CREATE TABLE ids AS SELECT n, md5(n::text)::uuid::text AS id FROM generate_series(1, 200) AS n;
INSERT INTO wicket.agent_groups (id, name, folder) SELECT id, 'G', id FROM ids WHERE n <= 190;
INSERT INTO wicket.agent_groups (id, name, folder) SELECT upper(id), 'G', upper(id) FROM ids WHERE n = 195;
INSERT INTO wicket.agent_group_members (user_id, agent_group_id)
SELECT 't:member', id FROM ids WHERE n <= 3 UNION ALL
SELECT 't:member', upper(id) FROM ids WHERE n = 195 UNION ALL
SELECT 't:member_b', id FROM ids WHERE n BETWEEN 3 AND 60;

CREATE TABLE source AS
SELECT k, CASE WHEN k % 97 = 0 THEN NULL WHEN k % 89 = 0 THEN upper(id) ELSE id END AS g
FROM generate_series(1, 6000) AS k JOIN ids ON n = k % 200 + 1;

CREATE TABLE shapes (name text, type text, index text);
INSERT INTO shapes VALUES
    ('plain', 'text', '(g)'),
    ('leading', 'varchar', '(g, k)'),
    ('trailing', 'text', '(k, g)'),
    ('descending', 'text', '(g DESC NULLS LAST)'),
    ('collated', 'text', '(g COLLATE "POSIX")'),
    ('hashed', 'text', 'USING hash (g)'),
    ('ranged', 'text', 'USING brin (g)'),
    ('uuids', 'uuid', '(g)');

SELECT $$CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false)$$,
       $$INSERT INTO shapes VALUES ('caseless', 'text COLLATE caseless', '(g)')$$
WHERE EXISTS (SELECT FROM pg_collation WHERE collname = 'und-x-icu') AND getdatabaseencoding() = 'UTF8' \gexec

SELECT format('CREATE TABLE %I AS SELECT k, g::%s AS g FROM source', name, type),
       format('CREATE TABLE %I AS TABLE %I', name || '_open', name),
       format('CREATE INDEX ON %I %s', name, index),
       format('GRANT SELECT ON %I TO wicket_client', name),
       format('VACUUM ANALYZE %I', name),
       format('DO $$BEGIN PERFORM wicket.protect_by_agent_group(%L, ''g''); END$$', name),
       format('PREPARE %I AS SELECT md5(string_agg(k::text, '','')) FROM (SELECT k FROM %I WHERE k > $1 ORDER BY k) AS s',
              name, name)
FROM shapes \gexec

CREATE FUNCTION expected(shape text, who text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    digest text;
BEGIN
    EXECUTE format($q$
        SELECT md5(string_agg(k::text, ',' ORDER BY k)) FROM %I WHERE k > 10 AND (
            $1 = 'operator'
            OR g::text COLLATE "C" IN (
                SELECT id FROM wicket.agent_groups WHERE $1 IN ('user t:owner', 'agent ' || id)
                UNION ALL
                SELECT agent_group_id FROM wicket.agent_group_members WHERE $1 = 'user ' || user_id))$q$,
        shape || '_open')
    INTO digest USING who;
    RETURN coalesce(digest, 'NULL');
END
$$;

-- A disabled scan type costs so much that every plan would be compiled.
SET jit = off;
SET plan_cache_mode = force_generic_plan;
CREATE VIEW checks AS
SELECT format('SELECT tests.gives(%L, %L, %L)', who, format('EXECUTE %I (10)', name), expected(name, who))
FROM shapes, unnest(ARRAY['user t:member', 'operator', 'user t:member_b', 'user t:owner', 'user t:member',
                          'agent ' || md5('7')::uuid, 'user t:stranger', 'operator']) WITH ORDINALITY AS a (who, turn)
ORDER BY name, turn;

TABLE checks \gexec
SET enable_seqscan = off;
DISCARD PLANS;
TABLE checks \gexec
SET enable_indexscan = off;
DISCARD PLANS;
TABLE checks \gexec

-- A bitmap that outgrows work_mem keeps whole pages, whose other rows must not show.
CREATE TABLE spread (k integer, g text, padding text) WITH (fillfactor = 10);
INSERT INTO spread SELECT k, g, repeat('.', 250) FROM source ORDER BY md5(k::text);
CREATE INDEX ON spread (g);
GRANT SELECT ON spread TO wicket_client;
SELECT wicket.protect_by_agent_group('spread', 'g') \gset
SET work_mem = '64kB';
SELECT matches(tests.run('user t:member_b', 'EXPLAIN ANALYZE SELECT k FROM spread'),
               'Rows Removed by Filter: [1-9].*lossy=', 'a lossy bitmap is rechecked');
SELECT tests.gives('user t:member_b', $$SELECT md5(string_agg(k::text, ',' ORDER BY k)) FROM spread WHERE k > 10$$,
                   expected('plain', 'user t:member_b'));
RESET work_mem;
RESET enable_indexscan;
RESET enable_seqscan;

-- One role, so that nothing but the binding tells the operator from the member.
SET ROLE wicket_admin;
BEGIN;
SAVEPOINT unbound;
SELECT wicket.act_as_user('t:member') \gset
EXECUTE plain (10) \gset member_
ROLLBACK TO unbound;
EXECUTE plain (10) \gset operator_
COMMIT;
RESET ROLE;
SELECT is(:'member_md5', expected('plain', 'user t:member'), 'a prepared statement gives a member its own rows');
SELECT is(:'operator_md5', expected('plain', 'operator'), 'a plan made for a member is not kept for the operator');

CREATE TABLE sparse AS SELECT k, -k AS minus_k, CASE WHEN k > 1 THEN 'a' END AS g FROM source;
CREATE INDEX ON sparse (g);
CREATE INDEX ON sparse (k) WHERE g IS NOT NULL;
CREATE INDEX ON sparse (minus_k) WHERE g IS NOT NULL;
ANALYZE sparse;
GRANT SELECT ON sparse TO wicket_client;
SELECT wicket.protect_by_agent_group('sparse', 'g') \gset
PREPARE sparse AS SELECT count(*) FROM sparse WHERE k = 1 OR minus_k = -2;
SET ROLE wicket_admin;
BEGIN;
SELECT wicket.act_as_user('t:member') \gset
EXECUTE sparse \gset member_
COMMIT;
EXECUTE sparse \gset operator_
RESET ROLE;
SELECT is(ARRAY[:member_count, :operator_count], ARRAY[1, 2],
          'a plan whose partial indexes leave out rows of no group is not kept for the operator');

SELECT matches(tests.run('user t:member', format('EXPLAIN (COSTS OFF) SELECT count(*) FROM %I', name)),
               'Index Cond: .* = ANY', 'a member searches the index of ' || name)
FROM shapes WHERE name IN ('plain', 'leading', 'collated', 'uuids');

ANALYZE wicket.agent_groups, wicket.agent_group_members;
SET enable_seqscan = off;
SET enable_indexscan = off;
PREPARE own_tables AS
SELECT (SELECT count(name) FROM wicket.agent_groups) AS groups, (SELECT count(*) FROM wicket.agent_group_members) AS members;
SELECT tests.gives('user t:admin', 'EXECUTE own_tables', '1|1', 'the policies on the extension''s own tables use indexes');
SELECT matches(tests.run('user t:admin', 'EXPLAIN EXECUTE own_tables'), 'Index Cond: .id = ANY', 'an admin''s groups are found by index');
SELECT tests.gives('user t:member', 'EXECUTE own_tables', '5|5',
                   'the plan that finds an admin''s groups by index serves a member');
SELECT tests.gives('user t:owner', 'EXECUTE own_tables', '193|64',
                   'the plan that finds an admin''s groups by index serves an owner');
INSERT INTO wicket.users (id) SELECT 'many:' || n FROM generate_series(1, 5000) AS n;
SELECT tests.gives('user t:admin', 'SELECT count(*) FROM wicket.users', '2', 'an admin of few users sees them');
INSERT INTO wicket.agent_group_members (user_id, agent_group_id) SELECT 'many:' || n, 'a' FROM generate_series(1, 1200) AS n;
SELECT tests.gives('user t:admin', 'SELECT count(*) FROM wicket.users', '1202', 'an admin of many users sees them all');
RESET enable_indexscan;
RESET enable_seqscan;
INSERT INTO wicket.agent_groups (id, name) SELECT 'crowd' || n, 'C' FROM generate_series(0, 99) AS n;
INSERT INTO wicket.agent_group_members (user_id, agent_group_id) SELECT 'many:' || n, 'crowd' || n % 100 FROM generate_series(1, 5000) AS n;
ANALYZE wicket.agent_group_members;
PREPARE own_members AS SELECT count(added_at) FROM wicket.agent_group_members;
SELECT matches(tests.run('user t:owner', 'EXPLAIN EXECUTE own_members'), 'Seq Scan', 'an owner reads all members in order');
SELECT matches(tests.run('user t:admin_b', 'EXPLAIN EXECUTE own_members'), 'Index Cond',
               'an admin is not left with the plan that read all members for an owner');
ANALYZE wicket.users;
PREPARE own_users AS SELECT count(kind) FROM wicket.users;
SELECT matches(tests.run('user t:admin_b', 'EXPLAIN EXECUTE own_users'), 'Bitmap Index Scan on users_pkey',
               'an admin finds its users by index');

SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SET min_parallel_index_scan_size = 0;
SET parallel_leader_participation = off;

CREATE FUNCTION plan_of(query text, OUT plan text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE 'EXPLAIN (ANALYZE, FORMAT json) ' || query INTO plan;
END
$$;

-- Not tests.run(), which reads through a cursor, and so is never parallel.
CREATE FUNCTION in_workers(who text, query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    result text;
BEGIN
    PERFORM tests.become(who);
    ASSERT plan_of(query) ~ '"Workers Launched": [1-9]', 'no worker ran ' || query;
    EXECUTE query INTO result;
    RESET ROLE;
    RETURN coalesce(result, 'NULL');
END
$$;
CREATE VIEW checks_in_workers AS
SELECT format('SELECT is(in_workers(%L, %L), %L, %L)', who, format('EXECUTE %I (10)', name), expected(name, who),
              format('workers read %s for %s', name, who))
FROM shapes, unnest(ARRAY['user t:member_b', 'operator', 'user t:owner', 'agent ' || md5('7')::uuid]) AS who;

SELECT set_config(name, 'on', false) FROM pg_settings WHERE name IN ('force_parallel_mode', 'debug_parallel_query') \gset
DISCARD PLANS;
TABLE checks_in_workers \gexec
SET enable_seqscan = off;
DISCARD PLANS;
TABLE checks_in_workers \gexec
RESET enable_seqscan;
SET enable_bitmapscan = off;
SELECT is(in_workers('user t:admin', 'SELECT count(kind) FROM wicket.users'), '1202', 'workers list the users of an admin of many');
SELECT is(in_workers('user t:admin_b', 'SELECT count(kind) FROM wicket.users'), '2', 'workers list the users of an admin of few');
RESET enable_bitmapscan;
SELECT set_config(name, 'off', false) FROM pg_settings WHERE name IN ('force_parallel_mode', 'debug_parallel_query') \gset

SET enable_indexonlyscan = off;
SET enable_indexscan = off;
\set count 'SELECT count(*) AS seen FROM plain'
\set of_member_b '(SELECT count(*) FROM source JOIN wicket.agent_group_members ON agent_group_id = g AND user_id = ''t:member_b'')'
BEGIN;
SELECT tests.become('user t:member_b') \gset
SET LOCAL enable_seqscan = off;
SELECT plan_of(:'count') AS bitmap_plan \gset
:count \gset bitmap_
SET LOCAL enable_seqscan = on;
SET LOCAL enable_bitmapscan = off;
:count \gset scan_
RESET ROLE;
SELECT matches(:'bitmap_plan'::text, '"Workers Launched": [1-9].*Bitmap Index Scan', 'workers scan a protected table');
SELECT is(ARRAY[:bitmap_seen, :scan_seen]::bigint[], ARRAY[:of_member_b, :of_member_b],
          'workers that scan a protected table see the actor''s rows');
DELETE FROM wicket.agent_group_members WHERE user_id = 't:member_b';
SET LOCAL ROLE wicket_host;
:count \gset revoked_
RESET ROLE;
SELECT is(:revoked_seen, 0, 'workers see the transaction''s own revocation');
COMMIT;

SELECT * FROM finish();
