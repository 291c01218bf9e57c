-- run_sql searches by index, and refuses a search that would outlast its timeout.
SELECT no_plan();
CALL tests.add_people();
CREATE EXTENSION pg_trgm;
CREATE TABLE docs (id integer, team text, title text, body text, meta jsonb, extra jsonb, tags text[]);
INSERT INTO docs SELECT n, 'a', 'title' || n, 'word' || n, jsonb_build_object('n', n), jsonb_build_object('k', n), ARRAY['t' || n]
FROM generate_series(1, 3000) AS n;
CREATE INDEX by_words ON docs USING gin (to_tsvector('english', body));
CREATE INDEX by_meta ON docs USING gin (meta);
CREATE INDEX by_tags ON docs USING gin (tags);
CREATE INDEX by_trigram ON docs USING gin (title gin_trgm_ops);
CREATE INDEX by_prefix ON docs (body text_pattern_ops);
CREATE INDEX by_predicate ON docs (id) WHERE extra @> '{"k": 7}';
CREATE INDEX by_expression ON docs (replace(title, team, ''));
CREATE VIEW all_docs WITH (security_invoker) AS TABLE docs;
GRANT SELECT ON docs, all_docs TO wicket_client;
SELECT FROM wicket.protect_by_agent_group('docs', 'team');
ANALYZE docs;

CREATE FUNCTION outcome(sql text) RETURNS text LANGUAGE sql
RETURN (SELECT coalesce(r #>> '{error,code}', r ->> 'rows')
        FROM CAST(tests.run('agent a', format('SELECT wicket.run_sql(%L, timeout => ''1 min'')', sql), true) AS jsonb) AS r);
CREATE FUNCTION uses(index regclass, sql text, expected text DEFAULT '[[7]]') RETURNS text LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    scans constant bigint := pg_stat_get_xact_numscans(index);
    result constant text := outcome(sql);
BEGIN
    RETURN is(result || (pg_stat_get_xact_numscans(index) > scans), expected || 'true', format('%s answers %s', index, sql));
END
$$;

SELECT uses(index::regclass, format('SELECT id FROM %s WHERE %s', source, condition))
FROM (VALUES ('by_words', $$to_tsvector('english', body) @@ websearch_to_tsquery('english', 'word7')$$),
             ('by_meta', $$meta @> '{"n": 7}'$$), ('by_meta', $$'{"n": 7}' <@ meta$$), ('by_meta', $$meta @? '$.n ? (@ == 7)'$$),
             ('by_meta', $$meta @> (SELECT jsonb_build_object('n', 7))$$), ('by_tags', $$tags && ARRAY['t7'] OR meta @> '{"n": 0}'$$),
             ('by_trigram', $$title ILIKE '%' || 'TLE7'$$), ('by_trigram', $$title % lower('title7') AND id + 0 = 7$$),
             ('by_prefix', $$body LIKE 'word' || '7'$$), ('by_predicate', $$extra @> '{"k": 7}'$$)) AS v (index, condition),
     unnest('{docs,all_docs}'::text[]) AS source;
SELECT uses('by_expression', $$SELECT id FROM docs WHERE replace(title, team, '') = 'title7'$$);
SELECT uses('by_meta', $$WITH d AS (TABLE docs) SELECT 7 WHERE EXISTS (SELECT FROM d WHERE meta @> '{"n": 7}')$$);
SELECT uses('by_meta', $$SELECT n FROM generate_series(7, 7) AS n
                         WHERE EXISTS (SELECT FROM (TABLE docs) AS d WHERE meta @> '{"n": 7}' AND id = n)$$);

SELECT EXISTS (SELECT FROM pg_available_extensions WHERE name = 'vector') AS has_vector \gset
\if :has_vector
CREATE EXTENSION vector;
CREATE TABLE chunks AS SELECT n AS id, 'a' AS team, ARRAY[n, 1, 2, 3, 4]::vector(5) AS embedding FROM generate_series(1, 1000) AS n;
CREATE INDEX by_distance ON chunks USING hnsw (embedding vector_l2_ops);
GRANT SELECT ON chunks TO wicket_client;
SELECT FROM wicket.protect_by_agent_group('chunks', 'team');
ANALYZE chunks;
SELECT uses('by_distance', $$SELECT id FROM chunks ORDER BY embedding <-> '[7,1,2,3,4]' LIMIT 1$$);
SELECT uses('by_distance', $$SELECT id FROM (SELECT id, embedding <-> (SELECT embedding FROM chunks WHERE id = 7) AS d FROM chunks) AS c
                             ORDER BY d LIMIT 1$$);
\endif

-- A large stored value counts in full, wherever the plan tests it.
CREATE TABLE long_texts (by_gin text, by_gist text);
INSERT INTO long_texts VALUES (repeat('a', 600000), repeat('a', 600000));
CREATE INDEX ON long_texts USING gin (by_gin gin_trgm_ops);
CREATE INDEX ON long_texts USING gist (by_gist gist_trgm_ops);
GRANT SELECT ON long_texts TO wicket_client;
\set pattern '(''%'' || repeat(''a'', 2000) || ''%'')'
SELECT format('SET enable_seqscan = %s', seqscan),
       format('SELECT is(outcome(%L), ''too-large'', %L)', format(sql, :'pattern'), format('%s is refused, with seqscan %s', sql, seqscan))
FROM unnest('{off,on}'::text[]) AS seqscan, unnest(ARRAY[
    'SELECT FROM long_texts WHERE by_gin LIKE %s', 'SELECT FROM long_texts WHERE by_gist LIKE %s', 'SELECT by_gin LIKE %s FROM long_texts',
    'SELECT FROM long_texts WHERE by_gin LIKE ANY (ARRAY[%s])', 'SELECT (SELECT 1 FROM long_texts WHERE by_gin LIKE %s)',
    'SELECT FROM long_texts AS a LEFT JOIN long_texts AS b ON a.by_gin LIKE left(b.by_gin, 0) || %s',
    'SELECT FROM (TABLE long_texts UNION ALL TABLE long_texts) AS t WHERE by_gin LIKE %s',
    'SELECT EXISTS (SELECT FROM (SELECT DISTINCT repeat(''a'', 600000), n FROM generate_series(1, 2) AS n) AS s (t, n)
                    WHERE t LIKE %s AND n = length(by_gist)) FROM long_texts']) AS sql \gexec

CREATE TABLE big AS
SELECT jsonb_agg(n) AS list, jsonb_build_object('limit', 19999, 'items', jsonb_agg(jsonb_build_object('a', n, 'b', 19999))) AS doc
FROM generate_series(1, 20000) AS n;
GRANT SELECT ON big TO wicket_client;
SELECT is(outcome(format('SELECT %s FROM big', call)), expected, format('%s gives %s', call, expected)) FROM (VALUES
    ($$list @@ '$[*] > $[*]'$$, 'too-large'), ($$list @@ '$ > $'$$, 'too-large'), ($$doc @? '$ ? (@.items.a < @.items.b)'$$, 'too-large'),
    ($$jsonb_build_array(list) @? '$ ? (@ > @)'$$, 'too-large'), ($$list @? 'strict $ ? (@[*] > -@[*])'$$, 'too-large'),
    ($$doc @? '$.keyvalue() ? (@.value > @.value)'$$, 'too-large'),
    ($$jsonb_path_match(list, '$[*] > $least', '{"least": 19999}')$$, '[[true]]'),
    ($$doc @@ '!($.**.a == $.*.b)'$$, 'too-large'),
    ($$jsonb_path_match(path => '$[*] > $x', target => list, vars => jsonb_build_object('x', list))$$, 'too-large'),
    (format($$jsonb '1' @@ '$%1$s > $%1$s'$$, repeat('[0,0,0,0]', 8)), 'too-large'),
    ($$list @@ ('$ > ' || '$')::jsonpath$$, 'refused'), ($$list @@ ANY (ARRAY['$ > $'::jsonpath])$$, 'refused'),
    ($$list @@ ('$ > ' || 1)::jsonpath$$, '[[true]]'), ($$doc @@ '$.items[*].a > $.limit'$$, '[[true]]'),
    ($$jsonb_path_query(doc, '$.items[*] ? (@.a > @.b).a')$$, '[[20000]]'),
    ($$jsonb_path_query(doc, 'strict $.items[*] ? (@.a > @.b).a')$$, '[[20000]]'),
    ($$jsonb_path_query(list, '$[*] ? (@ > $least)', '{"least": 19999}')$$, '[[20000]]'),
    ($$jsonb '[1, 2]' @@ '$[*] > $[*]'$$, '[[true]]')) AS v (call, expected);
SELECT is(outcome('SELECT ' || sql), expected, format('%s gives %s', sql, expected)) FROM (VALUES
    ($$JSON_VALUE(list, '$[*] > $[*]') FROM big$$, 'too-large'),
    ($$JSON_EXISTS('1', '$x > $x' PASSING list::json AS x) FROM big$$, 'too-large'),
    ($$a FROM big, JSON_TABLE('1', '$x > $x' PASSING list AS x COLUMNS (a text PATH '$'))$$, 'too-large'),
    ($$a FROM big, JSON_TABLE(list, '$' COLUMNS (a text PATH '$ > $'))$$, 'too-large'),
    ($$a FROM big, JSON_TABLE('1', '$' PASSING list AS x COLUMNS (a text PATH '$x > $x'))$$, 'too-large'),
    ($$a FROM big, JSON_TABLE(list, '$' COLUMNS (NESTED '$ > $' COLUMNS (a text PATH '$')))$$, 'refused'),
    ($$a FROM big, JSON_TABLE(doc, '$.items[*] ? (@.a > $n)' PASSING 19999 AS n COLUMNS (a integer))$$, '[[20000]]')) AS v (sql, expected)
WHERE current_setting('server_version_num')::integer >= 170000;
SELECT finish();
