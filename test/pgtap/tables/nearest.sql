-- ORDER BY distance LIMIT k on a pgvector index gives k rows, in order, however few are permitted.
SELECT NOT EXISTS (SELECT FROM pg_available_extensions WHERE name = 'vector') AS is_missing \gset
\if :is_missing
    \echo 1..0 # SKIP pgvector is not installed
    \quit
\endif

SELECT no_plan();
SELECT setseed(0.20);
\i test/pgtap/codes/glob_model.psql
CREATE EXTENSION vector;
SET jit = off;
SET random_page_cost = 1.1;

-- A row's group and folder say which of six actors may read it: from all of them, to the one who reads 0.1%.
CREATE TABLE shares AS SELECT level::integer, share FROM unnest('{1,0.5,0.2,0.1,0.01,0.001}'::float8[]) WITH ORDINALITY AS t (share, level);
INSERT INTO wicket.agent_groups (id, name) SELECT 'g' || n, 'G' FROM generate_series(0, 999) AS n;
INSERT INTO wicket.users (id) SELECT 't:' || level FROM shares;
INSERT INTO wicket.agent_group_members (user_id, agent_group_id)
SELECT 't:' || level, 'g' || n FROM shares, generate_series(0, 999) AS n WHERE n < share * 1000;
INSERT INTO wicket.owners (id, handle) VALUES ('t:1', 'site');

CREATE FUNCTION any_vector() RETURNS vector LANGUAGE sql RETURN ARRAY(SELECT random() - 0.5 FROM generate_series(1, 32));
CREATE TABLE open AS
SELECT id, 'g' || id % 1000 AS team, 't:1' AS site, any_vector()::vector(32) AS embedding,
       format('wiki://%s/%s', (SELECT max(level) FROM shares WHERE id % 1000 < share * 1000), id) AS uri
FROM generate_series(1, 12000) AS id;
CREATE TABLE by_group AS TABLE open;
CREATE TABLE by_corpus AS TABLE open;
CREATE INDEX ON by_group (team);

-- Each table is its own yardstick, since pgvector builds an index at random. A superuser reads it with no policy.
CREATE INDEX by_group_near ON by_group USING hnsw (embedding vector_l2_ops) WITH (m = 6, ef_construction = 24);
CREATE INDEX by_corpus_near ON by_corpus USING hnsw (embedding vector_l2_ops) WITH (m = 6, ef_construction = 24);
CREATE INDEX by_group_lists ON by_group USING ivfflat (embedding vector_cosine_ops) WITH (lists = 50);
SET ivfflat.probes = 2;
ANALYZE;
GRANT SELECT, UPDATE ON by_group, by_corpus TO wicket_client;
SELECT wicket.protect_by_agent_group('by_group', 'team'), wicket.protect_by_corpus('by_corpus', 'site', 'uri');

CREATE TABLE questions AS SELECT n, any_vector() AS target FROM generate_series(1, 40) AS n;
CREATE TABLE indexes (tbl text, operator text);
INSERT INTO indexes VALUES ('by_group', '<->'), ('by_corpus', '<->'), ('by_group', '<=>');
CREATE TABLE answers (tbl text, operator text, level integer, n integer, ids integer[], distances float8[]);
GRANT ALL ON questions, answers TO wicket_client;

CREATE PROCEDURE ask(who text, tbl text, operator text, level integer) LANGUAGE plpgsql AS $$
BEGIN
    PERFORM tests.become(who);
    EXECUTE format('INSERT INTO answers SELECT $1, $2, $3, n, found.* FROM questions, LATERAL (
                        SELECT array_agg(id), array_agg(distance)
                        FROM (SELECT id, embedding %2$s target AS distance FROM %1$I ORDER BY distance LIMIT 10) AS nearest) AS found',
                   tbl, operator) USING tbl, operator, level;
END
$$;

SET enable_seqscan = off;
SELECT format('CALL ask(%L, %L, %L, 0)', 'superuser', tbl, operator) FROM indexes \gexec
RESET enable_seqscan;
SELECT format('CALL ask(%L, %L, %L, %s)', CASE tbl WHEN 'by_group' THEN 'user t:' || level ELSE tests.visitor_with(
           't:1', ARRAY(SELECT format('wiki://%s/**', n) FROM generate_series(level, 6) AS n)) END, tbl, operator, level)
FROM indexes, shares \gexec

CREATE TABLE recalls AS
SELECT tbl, operator, level, coalesce(share, 1) AS share, min(cardinality(ids)) AS fewest,
       bool_and(distances = ARRAY(SELECT unnest(distances) ORDER BY 1)) AS is_in_order,
       bool_and((SELECT max(id % 1000) FROM unnest(ids) AS id) < coalesce(share, 1) * 1000) AS is_permitted,
       avg((SELECT count(*) FROM (SELECT id FROM open WHERE id % 1000 < coalesce(share, 1) * 1000
                                  ORDER BY CASE operator WHEN '<->' THEN embedding <-> target ELSE embedding <=> target END LIMIT 10) AS truth
            WHERE id = ANY (ids))) / 10 AS recall
FROM answers JOIN questions USING (n) LEFT JOIN shares USING (level) GROUP BY 1, 2, 3, 4;

SELECT ok(fewest = 10 AND is_in_order AND is_permitted, format('%s %s gives ten permitted rows in order, with %s%% visible', tbl, operator, share * 100))
FROM recalls WHERE level > 0;

-- Two samples of 400 neighbours can differ by chance.
SELECT cmp_ok(r.recall, '>=', open.recall - CASE r.level WHEN 1 THEN 0 ELSE 0.03 END,
              format('%s %s has the recall of an open table, with %s%% visible (%s against %s)',
                     tbl, operator, r.share * 100, round(r.recall, 2), round(open.recall, 2)))
FROM recalls AS r JOIN recalls AS open USING (tbl, operator) WHERE r.level > 0 AND open.level = 0;
SELECT cmp_ok(max(recall), '<', 1.0, 'the indexes are approximate, and are what an actor who reads everything uses') FROM recalls WHERE level <= 1;

SELECT format('embedding <-> %L', target) AS distance FROM questions WHERE n = 1 \gset
SELECT matches(tests.run('user t:1', format('EXPLAIN SELECT id, rank() OVER (ORDER BY %1$s) FROM by_group ORDER BY %1$s LIMIT 10', :'distance')),
               'Custom Scan \(Nearest\).*Index: by_group_near', 'a ranked search uses the index');
SELECT format('SELECT tests.gives(%L, %L, %L, %L)', who, format('SELECT %s FROM (%s) AS found', total, format(query, :'distance')), expected, name)
FROM (VALUES
    ('user t:1', 'SELECT id FROM by_group ORDER BY %s LIMIT 300', '300', 'a limit may be longer than the index''s list'),
    ('user t:1', 'SELECT id FROM by_group ORDER BY %s LIMIT 10 OFFSET 100', '10', 'an offset is read past'),
    ('user t:2', 'SELECT id FROM by_group ORDER BY %s', '6000', 'with no limit every row comes'),
    ('user t:2', 'SELECT id FROM by_group ORDER BY %s LIMIT (SELECT NULL::bigint)', '6000', 'with a null limit every row comes'),
    ('user t:6', 'SELECT id FROM by_group ORDER BY %s LIMIT 100', '12', 'if fewer are permitted, all of them come'),
    ('user t:2', 'SELECT id FROM by_group WHERE id::text LIKE ''%%77'' ORDER BY %s LIMIT 10', '10', 'the query''s own filter loses no rows'),
    ('user t:2', 'SELECT id FROM by_group ORDER BY %s, id LIMIT 10', '10', 'a second sort key loses no rows'),
    ('user t:2', 'SELECT id FROM by_group ORDER BY %s LIMIT 50 FOR UPDATE', '50', 'locking loses no rows'),
    ('user t:1', 'SELECT id FROM by_group JOIN questions ON n = id %% 700 ORDER BY %s LIMIT 10', '10', 'a join loses no rows'),
    ('user t:2', 'SELECT id FROM by_group ORDER BY embedding <-> (SELECT NULL::vector) LIMIT 10', '10', 'a null target loses no rows'),
    ('user t:2', 'SELECT id FROM (SELECT count(*) OVER () AS n, id FROM by_group ORDER BY %s LIMIT 10) AS t WHERE n = 6000', '10',
     'a window counts every row'),
    ('user t:2', 'SELECT id FROM by_group WHERE 1 / (id %% 1000 < 500)::integer = 1 ORDER BY %s LIMIT 10', '10', 'a filter sees no hidden row'),
    ('user t:1', 'SELECT id FROM by_group WHERE now() IS NOT NULL ORDER BY %s LIMIT 10', '10', 'a condition may use no column'),
    ('user t:1', 'SELECT id FROM by_group WHERE (SELECT false) ORDER BY %s LIMIT 10', '0', 'a false condition that uses no column gives nothing'),
    ('user t:1', 'SELECT id FROM by_group WHERE age(xmin) >= 0 ORDER BY %s LIMIT 10', '10', 'a condition may use a system column'),
    ('user t:1', 'SELECT DISTINCT id, %1$s FROM by_group ORDER BY %1$s LIMIT 10', '10', 'DISTINCT loses no rows')
) AS t (who, query, expected, name), LATERAL (SELECT 'count(DISTINCT id)') AS c (total) \gexec

SET plan_cache_mode = force_generic_plan;
PREPARE nearest (vector, integer) AS SELECT count(*), max(id % 1000) < $2 FROM (SELECT id FROM by_group ORDER BY embedding <-> $1 LIMIT $2 * 0 + 10) AS found;
SELECT format('SELECT tests.gives(%L, %L, %L, %L)', 'user t:' || level, format('EXECUTE nearest (%L, %s)', any_vector(), share * 1000), '10|true',
              format('a prepared search is right for the next actor, with %s%% visible', share * 100))
FROM shares ORDER BY level % 2, level \gexec

CREATE TABLE parted (LIKE open) PARTITION BY HASH (id);
CREATE TABLE parted_0 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE parted_1 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO parted TABLE open;
CREATE INDEX ON parted USING hnsw (embedding vector_l2_ops) WITH (m = 6, ef_construction = 24);
ANALYZE parted;
GRANT SELECT ON parted TO wicket_client;
SELECT wicket.protect_by_agent_group('parted', 'team');
SELECT format('SELECT tests.gives(%L, %L, %L, %L)', 'user t:' || level, format('SELECT count(*) FROM (TABLE parted ORDER BY %s LIMIT 10) AS found', :'distance'), '10',
              format('partitions give ten rows, with %s%% visible', share * 100))
FROM shares \gexec
SELECT matches(tests.run('user t:1', format('EXPLAIN TABLE parted ORDER BY %s LIMIT 10', :'distance')), 'Nearest\) on parted_1', 'partitions use their indexes');

-- Half of the rows are hidden. Of the rest, 150 are alike, and some have a zero vector or none.
CREATE TABLE teams AS SELECT DISTINCT team FROM open;
ALTER TABLE teams ADD PRIMARY KEY (team);
CREATE TABLE odd (id integer, gone integer, team text REFERENCES teams, embedding vector(32));
INSERT INTO odd
SELECT id, 0, team, CASE WHEN id <= 150 THEN (SELECT target FROM questions WHERE n = 1) WHEN id % 50 = 0 THEN NULL
                         WHEN id % 50 = 1 THEN embedding - embedding ELSE embedding END
FROM open WHERE id <= 4000;
ALTER TABLE odd DROP gone;

-- halfvec came in pgvector 0.7.
SELECT CASE WHEN to_regtype('halfvec') IS NULL THEN '(embedding + embedding)::vector(32)' ELSE 'embedding::halfvec(32)' END AS key,
       coalesce(to_regtype('halfvec')::text, 'vector') || '_cosine_ops' AS class \gset
CREATE INDEX odd_half ON odd USING hnsw ((:key) :class) WITH (m = 6, ef_construction = 24);
CREATE INDEX odd_even ON odd USING hnsw (embedding vector_ip_ops) WITH (m = 6, ef_construction = 24) WHERE id % 2 = 0;
CREATE INDEX odd_lists ON odd USING ivfflat (embedding vector_l2_ops) WITH (lists = 40);
DELETE FROM odd WHERE id > 3000;
ANALYZE odd, teams;
GRANT SELECT ON odd, teams TO wicket_client;
SELECT wicket.protect_by_agent_group('teams', 'team'), wicket.protect_by_parent('odd', 'team');
SELECT target FROM questions WHERE n = 1 \gset

SET enable_sort = off;
CREATE TABLE shapes AS
SELECT format(query, :'target') AS query, index, name FROM (VALUES
    ('SELECT id, ' || :'key' || ' <=> %L AS d FROM odd', 'odd_half', 'an index on an expression'),
    ('SELECT id, embedding <#> %L AS d FROM odd WHERE id %% 2 = 0', 'odd_even', 'a partial index'),
    ('SELECT id, %L <-> embedding AS d, odd FROM odd', 'odd_lists', 'a target on the left')
) AS t (query, index, name);
SELECT matches(tests.run('user t:2', format('EXPLAIN %s ORDER BY d LIMIT 10', query)), 'Index: ' || index, name || ' is searched by index') FROM shapes;
SELECT tests.gives('user t:2', format('SELECT (SELECT count(DISTINCT id) FROM unnest(ids) AS id), is_permitted, ds = ARRAY(SELECT unnest(ds) ORDER BY 1)
                                       FROM (SELECT array_agg(id), max(id %% 1000) < 500, array_agg(d)
                                             FROM (%s ORDER BY d LIMIT %s) AS found) AS t (ids, is_permitted, ds)', query, k),
                   k || '|true|true', format('%s gives %s permitted rows in order, past dead rows and odd vectors', name, k))
FROM shapes, unnest('{10,745}'::integer[]) AS k;
SELECT tests.gives('user t:2', format('SELECT count(*) FROM (%s ORDER BY d FETCH FIRST 3 ROWS WITH TIES) AS found', query), '150', 'WITH TIES gives every tie')
FROM shapes WHERE index = 'odd_half';
RESET enable_sort;

\set ten_rows 'SELECT count(*) FROM (SELECT FROM by_group ORDER BY ' :distance ' LIMIT 10) AS found'
SELECT matches(tests.run('user t:4', format('SELECT wicket.run_sql(%L)', :'ten_rows')), '\[10\]|: 10\y', 'run_sql gives ten rows');
SELECT tests.run('user t:4', 'SELECT wicket.issue_token()') AS token \gset
SELECT tests.gives('token ' || :'token', :'ten_rows', '10', 'a client gets ten rows');
CREATE POLICY own ON by_group AS RESTRICTIVE USING (id % 3 = 0);
SELECT tests.gives('user t:2', :'ten_rows', '10', 'a policy of the table''s own loses no rows');

SELECT * FROM finish();
