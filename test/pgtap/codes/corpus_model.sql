-- Random sets of grants and denials agree with regular expressions, however the scan runs.
SELECT no_plan();
\i test/pgtap/codes/glob_model.psql
SELECT setseed(0.17);
INSERT INTO wicket.users (id) VALUES ('t:ana');
INSERT INTO wicket.owners (id, handle) VALUES ('t:ana', 'ana');

CREATE TABLE docs AS
SELECT DISTINCT 't:ana' AS owner_id, tests.random_text(tests.unicode('{a,a,b,/,é,è,語,誤,😀}', '{a,a,b,/,é,è,x,y,z}')::text[], 7) AS uri FROM generate_series(1, 1500);
GRANT SELECT ON docs TO wicket_client;
SELECT FROM wicket.protect_by_corpus('docs', 'owner_id', 'uri') \gset

CREATE FUNCTION random_globs(count integer) RETURNS text[] LANGUAGE sql
RETURN ARRAY(SELECT glob
             FROM (SELECT tests.random_text('{a,b,/,é,è}', 2)
                          || tests.random_text(tests.unicode('{a,b,/,é,è,語,誤,*,**,?}', '{a,b,/,é,è,x,y,*,**,?}')::text[], 4) AS glob
                   FROM generate_series(1, count)) AS t
             WHERE glob !~ '^[*?]*$');
CREATE FUNCTION matching(globs text[]) RETURNS SETOF text LANGUAGE sql
BEGIN ATOMIC
    SELECT uri FROM unnest(globs) AS glob, LATERAL (SELECT uri FROM docs WHERE uri ~ (SELECT tests.glob_regex(glob)) OFFSET 0) AS t;
END;

CREATE FUNCTION hidden(globs text[]) RETURNS SETOF text LANGUAGE sql
BEGIN ATOMIC
    SELECT uri FROM unnest(globs) AS glob, unnest(ARRAY[glob, regexp_replace(glob, '/+', '/', 'g')]) AS spelling,
         LATERAL (SELECT uri FROM docs, unnest(ARRAY[uri, regexp_replace(uri, '/+', '/', 'g')]) AS spelt
                  WHERE spelt ~ (SELECT tests.denial_regex(spelling)) OFFSET 0) AS t;
END;

-- A denial must meet a grant, so each is granted too.
CREATE TABLE cases AS
SELECT n, tests.visitor_with('t:ana', granted || denied, denied) AS who,
       (SELECT count(*) || '|' || coalesce(sum(hashtext(uri)), 0)
        FROM (SELECT matching(granted) EXCEPT SELECT hidden(denied)) AS t (uri)) AS expected
FROM (SELECT n, random_globs(n * 3) AS granted, random_globs(n % 4 * 5) AS denied FROM generate_series(1, 40) AS n) AS t;
SELECT cmp_ok(count(DISTINCT expected), '>', 35::bigint, 'the random cases expect many different results') FROM cases;

CREATE VIEW checks AS
SELECT format('SELECT tests.gives(%L, %L, %L, %L)', who,
              'SELECT count(*), coalesce(sum(hashtext(uri)), 0) FROM docs', expected, 'set ' || n)
FROM cases;
TABLE checks \gexec

SET wicket.cache_size = '64kB';
SET default_transaction_isolation = 'repeatable read';
TABLE checks \gexec
SELECT cmp_ok(wicket.cache_memory(), '<=', 65536::bigint, 'the cache keeps to its size');
RESET ALL;

CREATE FUNCTION plan_of(query text, OUT plan text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE 'EXPLAIN (ANALYZE, FORMAT JSON) ' || query INTO plan;
END
$$;

-- A loop in PL/pgSQL never runs in parallel, so these go without tests.run().
SELECT who, expected FROM cases WHERE n = 39 \gset
BEGIN;
SET LOCAL parallel_setup_cost = 0;
SET LOCAL parallel_tuple_cost = 0;
SET LOCAL min_parallel_table_scan_size = 0;
SET LOCAL parallel_leader_participation = off;
SELECT FROM tests.become(replace(:'who', 'token', 'hosted')) \gset
SELECT plan_of('SELECT count(*) FROM docs') AS plan \gset
SELECT count(*) || '|' || sum(hashtext(uri)) AS in_workers FROM docs \gset
COMMIT;
SELECT matches(:'plan'::text, '"Workers Launched": [1-9]', 'the scan runs in workers');
SELECT is(:'in_workers'::text, :'expected', 'parallel workers agree with the model');

-- As many globs as a snapshot holds, each nearly as long as it may be.
SELECT tests.visitor_with('t:ana', ARRAY(SELECT n || repeat('*a', 500) FROM generate_series(1, 5000) AS n),
                                   ARRAY(SELECT '**' || n || repeat('?', 1000) FROM generate_series(1, 5000) AS n)) AS largest \gset
SELECT tests.gives(:'largest', $$SELECT wicket.can_read_uri('t:ana', '77' || repeat('a', n)) FROM unnest('{499,500,1000}'::int[]) AS n$$,
                   'false, true, false');
SELECT cmp_ok(sum(total_bytes), '<=', 16777216::numeric, 'the memory of compiled globs is given back')
FROM pg_backend_memory_contexts WHERE name LIKE 'pg\_wicket%' OR name = 'TopTransactionContext';

SELECT * FROM finish();
