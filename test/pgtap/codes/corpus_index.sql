-- A visitor's prefixes are searched by index, and every plan gives the rows of a sequential scan.
SELECT no_plan();
\i test/pgtap/codes/glob_model.psql
SELECT setseed(0.29);
SET jit = off;
INSERT INTO wicket.users (id) VALUES ('t:ana'), ('t:bo'), ('t:cy');
INSERT INTO wicket.owners (id, handle) VALUES ('t:ana', 'ana'), ('t:bo', 'bo');

-- Adding one to the last byte of some of these gives invalid text.
CREATE FUNCTION pieces() RETURNS text[] LANGUAGE sql
RETURN tests.unicode('{a,b,B,/,0,~,\00BF,\00FF,\+10FFFF}', '{a,b,B,/,0,~,x,y,z}')::text[];
CREATE TABLE sample AS
SELECT id, ('{t:ana,t:ana,t:ana,t:bo,NULL}'::text[])[1 + id % 5] AS owner_id,
       CASE WHEN id % 49 > 0 THEN tests.random_text(pieces(), 6) END AS uri, random() < 0.5 AS published
FROM generate_series(1, 3000) AS id;

CREATE FUNCTION random_globs(count integer) RETURNS text[] LANGUAGE sql
RETURN ARRAY(SELECT (pieces())[1 + floor(random() * 9)] || tests.random_text(pieces(), 3)
                    || ('{**,**,*,?**,**a,""}'::text[])[1 + floor(random() * 6)]
             FROM generate_series(1, count));
CREATE TABLE actors (n serial, who text, name text);
INSERT INTO actors (who, name)
SELECT tests.visitor_with(CASE WHEN n % 4 = 0 THEN 't:bo' ELSE 't:ana' END, random_globs(size), published_only => n % 3 = 0),
       format('visitor %s, with %s globs,', n, size)
FROM unnest('{1,1,2,3,5,8,20,60}'::integer[]) WITH ORDINALITY AS t (size, n);
SELECT tests.visitor_with('t:ana', '{ab**}') AS one, tests.visitor_with('t:ana', '{ab**,0/**,~a*}') AS three,
       tests.visitor_with('t:ana', '{ab**,**b}') AS suffix, tests.visitor_with('t:ana', '{?**}') AS wide \gset
INSERT INTO actors (who, name)
VALUES ('user t:ana', 'a site owner'), (:'one', 'a visitor with one prefix'), (:'suffix', 'a visitor with a suffix'),
       (:'three', 'a visitor with three prefixes'), ('operator', 'the operator'),
       (tests.visitor_with('t:ana', '{a**,ab**,b**}', '{ab**}'), 'a visitor with a denial'), ('user t:cy', 'a stranger'),
       (tests.visitor_with('t:ana', '{}'), 'a visitor with no glob'), ('agent a - t:ana', 'an agent');
UPDATE actors SET who = replace(who, 'token', 'hosted') WHERE n <= 10;

CREATE TABLE docs (id integer, owner_id text, uri varchar, published boolean);
CREATE TABLE parts (LIKE docs) PARTITION BY HASH (id);
CREATE TABLE part_0 PARTITION OF parts FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE part_1 (published boolean, uri varchar, owner_id text, id integer);
ALTER TABLE parts ATTACH PARTITION part_1 FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO docs TABLE sample;
INSERT INTO parts TABLE sample;
GRANT SELECT ON docs, parts TO wicket_client;
SELECT count(wicket.protect_by_corpus(tbl, 'owner_id', 'uri', 'published')) FROM unnest('{docs,parts}'::regclass[]) AS tbl \gset
VACUUM ANALYZE docs, parts;

SET plan_cache_mode = force_generic_plan;
PREPARE docs AS SELECT count(*), sum(hashtext(coalesce(uri, ''))) FROM docs;
PREPARE parts AS SELECT count(*), sum(hashtext(coalesce(uri, ''))) FROM parts;

-- With no index yet, these are sequential scans.
ALTER TABLE actors ADD expected text;
SELECT format('WITH t AS MATERIALIZED (SELECT tests.run(%L, %L) AS answer) UPDATE actors SET expected = answer FROM t WHERE n = %s',
              who, 'EXECUTE docs', n)
FROM actors ORDER BY n \gexec
SELECT cmp_ok(count(DISTINCT expected), '>', 12::bigint, 'the actors read different rows')
FROM actors WHERE expected NOT LIKE 'ERROR%';

CREATE FUNCTION estimate(who text) RETURNS integer LANGUAGE sql
RETURN substring(tests.run(replace(who, 'token', 'hosted'), 'EXPLAIN SELECT FROM docs') FROM 'rows=(\d+)')::integer;
SELECT cmp_ok(estimate(:'one'), '<', 100, 'a narrow prefix is estimated to open few rows');
SELECT cmp_ok(estimate(:'wide'), '>', 500, 'a wide glob is estimated to open many rows');

CREATE FUNCTION checks(tbl text, setup text) RETURNS SETOF text LANGUAGE sql
BEGIN ATOMIC
    SELECT format('SELECT tests.gives(%L, %L, %L, %L)', who, 'EXECUTE ' || tbl, expected,
                  format('%s reads the same rows of %s %s', name, tbl, setup))
    FROM actors ORDER BY n;
END;
CREATE FUNCTION ranges_searched(who text, tbl text) RETURNS integer LANGUAGE sql
RETURN regexp_count(tests.run(replace(who, 'token', 'hosted'), 'EXPLAIN EXECUTE ' || tbl), 'uri_bound\(\d+, \d+, true');

-- The cheaper a row, the more ranges a scan can afford.
SET enable_seqscan = off;
SELECT unnest(ARRAY[format('SET cpu_tuple_cost = %s', tuple_cost), format('CREATE INDEX by_uri ON %s %s', tbl, keys)]
              || ARRAY(SELECT checks(tbl, 'by ' || keys))
              || format('SELECT is(ranges_searched(%L, %L), %s, %L)', :'one', tbl, scans, format('one prefix is searched in %s by %s', tbl, keys))
              || format('SELECT is(ranges_searched(%L, %L), %s, %L)', :'three', tbl, scans * 3, format('three prefixes are searched in %s by %s', tbl, keys))
              || 'DROP INDEX by_uri'::text)
FROM (VALUES ('docs', 1, '(owner_id, uri text_pattern_ops) INCLUDE (published)', 0.0005),
             ('docs', 1, '(owner_id, uri COLLATE "C" DESC)', 0.00001),
             ('docs', 1, '(uri varchar_pattern_ops)', 0.001),
             ('docs', 1, '(uri)', 0.001),
             ('parts', 2, '(owner_id, uri text_pattern_ops)', 0.0001),
             ('parts', 2, '(uri COLLATE "C")', 0.0001)) AS t (tbl, scans, keys, tuple_cost) \gexec

CREATE INDEX by_uri ON docs (uri COLLATE "C") WHERE uri IS NOT NULL;
SELECT checks('docs', 'by an index that leaves out NULL') \gexec
DROP INDEX by_uri;

SELECT format('CREATE INDEX ON docs (uri COLLATE %I)', collname) FROM pg_collation
WHERE collname = 'und-x-icu' AND getdatabaseencoding() = 'UTF8' \gexec
SELECT is(ranges_searched(:'one', 'docs'), 0, 'an index in a language''s order is not searched for a prefix');

CREATE INDEX ON docs (uri text_pattern_ops);
CREATE INDEX ON docs (owner_id, uri COLLATE "C");
SET cpu_tuple_cost = 1;
SELECT checks('docs', 'by several indexes, with its prefixes in one range') \gexec
SET cpu_tuple_cost = 0.0001;

-- One role throughout, so that only the binding tells the operator from a visitor.
SELECT split_part(:'one', ' ', 2) AS token \gset
SET ROLE wicket_admin;
BEGIN;
SELECT FROM wicket.act_as_token(:'token') \gset
EXECUTE docs \gset visitor_
COMMIT;
EXECUTE docs \gset operator_
RESET ROLE;
SELECT is(:operator_count, 3000, 'the operator does not inherit a visitor''s plan');

SELECT tests.gives(:'one', 'SELECT wicket_private.uri_bound(0, 1, false)', 'ERROR 42501', 'a visitor cannot read its ranges');
CREATE VIEW first_bound AS SELECT wicket_private.uri_bound(0, 1, false);
GRANT SELECT ON first_bound TO wicket_client;
SELECT tests.gives('user t:ana', 'TABLE first_bound', 'ERROR 40001',
                   'a range refuses an actor whose rows it might not hold');

-- A loop in PL/pgSQL never runs in parallel, so this goes without tests.run().
SELECT expected FROM actors WHERE name = 'a visitor with three prefixes' \gset
BEGIN;
SET LOCAL parallel_setup_cost = 0;
SET LOCAL parallel_tuple_cost = 0;
SET LOCAL min_parallel_table_scan_size = 0;
SET LOCAL min_parallel_index_scan_size = 0;
SET LOCAL parallel_leader_participation = off;
SELECT set_config(name, 'on', true) FROM pg_settings WHERE name IN ('force_parallel_mode', 'debug_parallel_query') \gset
SELECT FROM tests.become(replace(:'three', 'token', 'hosted')) \gset
SELECT count(*) || '|' || sum(hashtext(uri)) AS in_workers FROM docs \gset
COMMIT;
SELECT is(:'in_workers'::text, :'expected', 'parallel workers search the same ranges');

SELECT * FROM finish();
