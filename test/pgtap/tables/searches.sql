-- Random searches through every supported kind of index give the rows of a sequential scan, and never see a hidden row.
SELECT no_plan();
CALL tests.add_people();
SELECT setseed(0.20);
CREATE EXTENSION pg_trgm;
CREATE EXTENSION btree_gin;
INSERT INTO wicket.owners (id, handle) VALUES ('t:member', 'one'), ('t:member_b', 'two');

-- Every condition below can go through this, and so can every index.
CREATE FUNCTION seen(team text, value anyelement) RETURNS anyelement LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE COST 1 AS $$
BEGIN
    IF team = current_setting('tests.hidden', true) THEN
        RAISE 'a hidden row was seen';
    END IF;
    RETURN value;
END
$$;

CREATE TABLE source AS
SELECT id, team, CASE team WHEN 'a' THEN 't:member' ELSE 't:member_b' END AS site, 'wiki://' || id AS uri, ascii(team) AS folder_id,
       format('User%s@Example.org', a) AS email, to_tsvector('simple', format('w%s w%s all', a % 40, b)) AS words,
       jsonb_build_object('kind', a % 3, 'n', b) AS meta, ARRAY[a % 7, b + 10] AS tags, int4range(a, a + b) AS span,
       (a / 10.0)::numeric(9, 1) AS price
FROM (SELECT id, (ARRAY['a', 'b'])[1 + (random() < 0.5)::integer] AS team, (random() * 500)::integer AS a, (random() * 30)::integer AS b
      FROM generate_series(1, 4000) AS id) AS drawn;

-- With few rows on a page, a bitmap outgrows the least work_mem.
CREATE TABLE folders AS SELECT DISTINCT folder_id AS id, team FROM source;
ALTER TABLE folders ADD PRIMARY KEY (id);
CREATE TABLE plain (LIKE source) WITH (fillfactor = 10);
CREATE TABLE watched (LIKE source) WITH (fillfactor = 10);
CREATE TABLE parted (LIKE source) PARTITION BY HASH (id);
CREATE TABLE parted_0 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE parted_1 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 1);
CREATE TABLE corpus (LIKE source);
CREATE TABLE child (LIKE source, FOREIGN KEY (folder_id) REFERENCES folders);

CREATE TABLE subjects AS
SELECT name, CASE name WHEN 'plain' THEN '%s' ELSE 'seen(team, %s)' END AS wrap FROM unnest('{plain,watched,parted,corpus,child}'::text[]) AS name;

-- In a condition, %1$s is the key and %2$s a number.
CREATE TABLE kinds (name text, method text, key text, class text, condition text);
INSERT INTO kinds VALUES
    ('equal', 'btree', 'lower(email)', '', $$%s = 'user' || %s || '@example.org'$$),
    ('prefix', 'btree', 'upper(email)', 'text_pattern_ops', $$%s LIKE 'USER' || %s %% 50 || '%%'$$),
    ('numeric', 'btree', 'price', '', '%s BETWEEN %2$s / 10.0 AND %2$s / 5.0'),
    ('hash', 'hash', 'md5(email)', '', $$%s IN (md5('User' || %s || '@Example.org'), md5('User1@Example.org'))$$),
    ('words', 'gin', 'words', '', $$%s @@ ('all & w' || %s %% 40)::tsquery$$),
    ('most_words', 'gist', 'strip(words)', '', $$%s @@ ('all & !w' || %s)::tsquery$$),
    ('json', 'gin', 'meta', '', $$%s @> ('{"n": ' || %s %% 30 || '}')::jsonb$$),
    ('json_path', 'gin', $$(meta - 'n')$$, 'jsonb_path_ops', $$%s @> ('{"kind": ' || %s %% 3 || '}')::jsonb$$),
    ('array', 'gin', 'tags', '', '%s && ARRAY[%2$s %% 7, %2$s %% 40]'),
    ('trigram', 'gin', 'email', 'gin_trgm_ops', $$%s ILIKE '%%er' || %s || '%%'$$),
    ('similar', 'gist', 'reverse(email)', 'gist_trgm_ops', $$%s LIKE '%%@' || %s %% 10 || '%%'$$),
    ('range', 'gist', 'span', '', '%s @> %s'),
    ('overlap', 'spgist', $$(span * '[0,400)')$$, '', '%s && int4range(%2$s, %2$s + 5)'),
    ('scalar', 'gin', '(price + 1)', '', '%s = %s / 10.0'),
    ('blocks', 'brin', 'id::numeric', '', '%s < %s');

SELECT format('INSERT INTO %1$I TABLE source; CREATE INDEX ON %1$I (team); GRANT ALL ON %1$I TO wicket_client', name) FROM subjects \gexec
SELECT format('CREATE INDEX %I ON %I USING %s ((%s) %s)', s.name || '_' || k.name, s.name, method, format(wrap, key), class)
FROM subjects AS s, kinds AS k \gexec
GRANT SELECT ON folders, subjects, kinds TO wicket_client;
ANALYZE;
SELECT wicket.protect_by_agent_group(name, 'team') FROM unnest('{plain,watched,parted,folders}'::regclass[]) AS name;
SELECT wicket.protect_by_corpus('corpus', 'site', 'uri'), wicket.protect_by_parent('child', 'folder_id');

CREATE FUNCTION any_condition(wrap text, number text) RETURNS text LANGUAGE sql
RETURN (SELECT format(condition, format(wrap, key), number) FROM kinds ORDER BY random() LIMIT 1);

-- $1 is a parameter of a generic plan, and n comes from the other side of a join.
CREATE TABLE cases AS
SELECT n, name, (random() * 500)::integer AS number, lossy, parallel,
       format((ARRAY['SELECT id FROM %1$I WHERE %2$s', 'SELECT id FROM %1$I WHERE %2$s OR %3$s', 'SELECT id FROM %1$I WHERE %2$s AND %3$s',
                     'SELECT id FROM %1$I WHERE (%2$s AND id > 900) OR %3$s', 'SELECT id FROM %1$I WHERE %2$s FOR UPDATE',
                     'SELECT id FROM generate_series($1, $1 + 1) AS n JOIN %1$I ON %4$s'])[1 + n % 6],
              name, any_condition(wrap, CASE WHEN random() < 0.5 THEN '$1' ELSE (n * 3)::text END), any_condition(wrap, '$1'),
              any_condition(wrap, 'n')) AS query
FROM (SELECT *, random() < 0.5 AS lossy, random() < 0.15 AS parallel FROM subjects, generate_series(1, 54) AS n) AS drawn;
GRANT SELECT ON cases TO wicket_client;

CREATE FUNCTION search(c cases, by_index boolean, OUT ids text, OUT plan text) LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET jit = off SET min_parallel_table_scan_size = 0 SET min_parallel_index_scan_size = 0
SET parallel_setup_cost = 0 SET parallel_tuple_cost = 0 AS $$
BEGIN
    PERFORM set_config('enable_seqscan', (NOT by_index)::text, true), set_config('enable_bitmapscan', by_index::text, true),
            set_config('enable_indexscan', (by_index AND NOT c.lossy)::text, true),
            set_config('work_mem', CASE WHEN c.lossy THEN '64kB' ELSE '4MB' END, true),
            set_config('max_parallel_workers_per_gather', CASE WHEN c.parallel AND by_index THEN '1' ELSE '0' END, true);
    EXECUTE format('PREPARE search (integer) AS SELECT md5(coalesce(array_agg(id ORDER BY id), %L)::text) FROM (%s) AS found', '{}', c.query);
    EXECUTE format('EXECUTE search (%s)', c.number) INTO ids;
    IF by_index THEN
        EXECUTE format('EXPLAIN (ANALYZE, TIMING OFF, FORMAT JSON) EXECUTE search (%s)', c.number) INTO plan;
    END IF;
    DEALLOCATE search;
END
$$;

CREATE TABLE outcomes (query text, expected text, ids text, plan text);
GRANT ALL ON outcomes TO wicket_client;
BEGIN;
SELECT tests.become('user t:member');
SET LOCAL tests.hidden = 'b';
INSERT INTO outcomes SELECT query, (search(c, false)).ids, found.* FROM cases AS c, search(c, true) AS found;
COMMIT;

SELECT is_empty('SELECT query FROM outcomes WHERE ids IS DISTINCT FROM expected', 'each search gives the rows of a sequential scan, and sees no hidden one');
SELECT cmp_ok(count(*) FILTER (WHERE ids <> md5('{}')), '>', count(*) / 2, 'most searches find something') FROM outcomes;
SELECT ok(EXISTS (SELECT FROM outcomes WHERE plan ~ format('"(watched|corpus|child)_%s"', name)), format('index "%s" is used', name)) FROM kinds;
SELECT ok(EXISTS (SELECT FROM outcomes WHERE plan ~ 'CASE WHEN' AND plan ~ sign), format('some searches have %s', what))
FROM (VALUES ('a lossy bitmap', '"Lossy Heap Blocks": [1-9]'), ('an OR', 'BitmapOr'), ('two indexes', 'BitmapAnd'),
             ('partitions', 'parted_1'), ('parallel workers', '"Workers Launched": 1'), ('a join', '"Index Cond": "[^\n]*n\.n'),
             ('a row lock', 'LockRows')) AS t (what, sign);

-- Other statements, each through a lossy bitmap. The changes are rolled back.
CREATE INDEX watched_dear ON watched (id) WHERE seen(team, price) > 1.5;
CREATE VIEW barrier WITH (security_barrier, security_invoker) AS SELECT * FROM watched WHERE id > 0;
GRANT ALL ON barrier TO wicket_client;
CREATE FUNCTION lossily(statement text) RETURNS text LANGUAGE plpgsql
SET enable_seqscan = off SET enable_indexscan = off SET work_mem = '64kB' SET jit = off AS $$
BEGIN
    SET LOCAL tests.hidden = 'b';
    DROP INDEX watched_team_idx, watched_numeric;
    RAISE '%', tests.run('user t:member', 'EXPLAIN (ANALYZE, TIMING OFF) ' || statement, true);
EXCEPTION WHEN raise_exception THEN
    RETURN SQLERRM;
END
$$;
SELECT matches(lossily(format(statement, $$seen(team, words) @@ 'all & !w1'$$)), sign || '.*lossy=', name || ' sees no hidden row')
FROM (VALUES
    ('UPDATE watched SET id = id WHERE %s AND id %% 100 = 0', 'CASE WHEN', 'UPDATE'),
    ('DELETE FROM watched WHERE %s AND id %% 100 = 0', 'CASE WHEN', 'DELETE'),
    ('MERGE INTO watched USING (SELECT 1) AS one ON %s AND id %% 100 = 0 WHEN MATCHED THEN DELETE', 'CASE WHEN', 'MERGE'),
    ('DELETE FROM barrier WHERE %s AND id %% 100 = 0', 'CASE WHEN', 'a change through a security barrier'),
    ('SELECT FROM (TABLE watched UNION ALL TABLE parted) AS both_tables WHERE %s', 'CASE WHEN', 'UNION ALL'),
    ('SELECT FROM watched WHERE seen(team, price) > 1.5 AND id > 0', 'Bitmap', 'a partial index')
) AS t (statement, sign, name);
SELECT matches(lossily('SELECT FROM watched WHERE seen(team, price) > 1.5 AND id > 0'),
               format('rows=%s(\.00)? loops=1.*Filter: [^\n]*seen', count(*)), 'a partial index''s condition is kept in the filter')
FROM source WHERE team = 'a' AND price > 1.5;

-- Who gets such plans, and what they give to the next actor.
SET enable_seqscan = off;
SET enable_bitmapscan = off;
SET tests.hidden = 'b';
SELECT matches(tests.run('user t:member', $$EXPLAIN ANALYZE SELECT FROM watched WHERE seen(team, lower(email)) < 'user2' ORDER BY seen(team, lower(email))$$),
               'Index Scan using watched_equal.*Index Cond', 'a btree is scanned in order');
SELECT doesnt_match(tests.run('user t:member', 'EXPLAIN SELECT FROM watched WHERE ' || condition), 'ERROR|Recheck Cond: \(+seen|Index Scan using watched_(equal|range)', name)
FROM (VALUES ($$seen(team, lower(email)) = 'user1@example.org' FOR UPDATE$$, 'a scan that locks rows has no bare recheck'),
             ('seen(team, span) @> 5', 'a GiST index has no bare recheck')) AS t (condition, name);
RESET enable_bitmapscan;

\set by_words 'SELECT count(*) FROM plain WHERE words @@ ''w39 & w3'''
CREATE FUNCTION searches_made(who text, statement text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    before constant bigint := pg_stat_get_xact_numscans('plain_words'::regclass);
BEGIN
    ASSERT tests.run(who, statement) !~ 'ERROR|"ok": false';
    RETURN pg_stat_get_xact_numscans('plain_words'::regclass) - before;
END
$$;
SELECT tests.run('user t:member', 'SELECT wicket.issue_token()') AS token \gset
SELECT is(searches_made('user t:owner', :'by_words'), 1::bigint, 'a host searches by index');
SELECT is(searches_made('token ' || :'token', :'by_words'), 0::bigint, 'a client does not');
SELECT is(searches_made('user t:owner', format('SELECT wicket.run_sql(%L)', :'by_words')), 1::bigint, 'run_sql searches by index');

-- An actor with few rows reads them, rather than everyone's matches of a common term.
CREATE TABLE orders AS
SELECT CASE WHEN n % 200 = 0 THEN 'a' ELSE 'other ' || n % 200 END AS team, 'item ' || md5(n::text) || ' shipped' AS note,
       jsonb_build_object('n', n, 'state', 'open') AS meta, jsonb_build_object('paid', n % 20 > 0) AS flags
FROM generate_series(1, 20000) AS n;
SELECT 'CREATE INDEX ON orders ' || keys FROM unnest('{(team),USING gin (meta),USING gin (flags jsonb_path_ops),USING gin (note gin_trgm_ops)}'::text[]) AS keys \gexec
ANALYZE orders;
GRANT SELECT ON orders TO wicket_client;
SELECT wicket.protect_by_agent_group('orders', 'team');
SELECT is(tests.run('user t:member', 'EXPLAIN SELECT FROM orders WHERE ' || condition) ~ 'orders_(meta|flags|note)_idx', is_rare,
          format('a small member %s the index for %s', CASE WHEN is_rare THEN 'uses' ELSE 'passes over' END, condition))
FROM (VALUES ($$meta @> '{"n": 200}'$$, true), ($$meta @> '{"state": "open"}'$$, false), ($$flags @> '{"paid": true}'$$, false),
             ($$note ILIKE '%c4ca42%'$$, true), ($$note ILIKE '%SHIPPED%'$$, false)) AS t (condition, is_rare);

SET plan_cache_mode = force_generic_plan;
PREPARE by_words AS :by_words;
SELECT format('SELECT tests.gives(%L, %L, %L, %L)', who, 'EXECUTE by_words',
              (SELECT count(*) FROM source WHERE words @@ 'w39 & w3' AND team = ANY (teams::text[])), 'a prepared search is right for ' || who)
FROM (VALUES ('user t:member', '{a}'), ('user t:member_b', '{b}'), ('operator', '{a,b}'), ('user t:stranger', '{}'), ('user t:owner', '{a,b}')) AS t (who, teams) \gexec

CREATE POLICY own ON plain AS RESTRICTIVE USING (id > 0);
SELECT is(searches_made('user t:owner', :'by_words'), 0::bigint, 'a table with a policy of its own keeps PostgreSQL''s rule');

CREATE FUNCTION loud_compare(a text, b text) RETURNS integer LANGUAGE sql IMMUTABLE RETURN bttextcmp(seen(a, a), seen(b, b));
CREATE FUNCTION loud_equal(a text, b text) RETURNS boolean LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN loud_compare(a, b) = 0; END';
CREATE OPERATOR === (LEFTARG = text, RIGHTARG = text, FUNCTION = loud_equal);
CREATE OPERATOR CLASS loud_ops FOR TYPE text USING btree AS OPERATOR 3 ===, FUNCTION 1 loud_compare;
RESET tests.hidden;
CREATE INDEX ON corpus (team loud_ops);
SET tests.hidden = 'b';
SELECT tests.gives('user t:member', $$SELECT count(*) > 0 FROM corpus WHERE team === 'a'$$, 'true', 'an unknown operator class sees no hidden key');

SELECT * FROM finish();
