-- glob_match: its rules, its limits, and agreement with a regular expression.
SELECT no_plan();

SELECT is(wicket.glob_match(glob, uri), expected, format('%L on %L', glob, uri))
FROM (VALUES
    ('wiki://p/**', 'wiki://p/a/b', true), ('wiki://p/**', 'wiki://p/', true),
    ('wiki://p/**', 'wiki://p', false), ('wiki://p/**', 'wiki://pq/a', false),
    ('wiki://p/**', 'Wiki://p/a', false), ('p', 'xp', false), ('p', 'px', false),
    ('a/*', 'a/b', true), ('a/*', 'a/', true), ('a/*', 'a/b/c', false),
    ('a/**/z', 'a/b/c/z', true), ('a/**/z', 'a//z', true), ('a/**/z', 'a/z', false),
    ('a***z', 'a/b/z', true), ('a?z', 'abz', true), ('a?z', 'a/z', false), ('a?z', 'az', false),
    ('?', U&'\00E9', true), ('?', tests.unicode('\8A9E', 'x'), true), ('?', tests.unicode('\+01F600', 'x'), true),
    ('??', '語', false), ('*?語', '日本語', true),
    ('[ab]', 'a', false), ('[ab]{c,d}', '[ab]{c,d}', true), ('a\*', 'a\b', true), ('a\*', 'a*', false),
    ('a%', 'ab', false), ('a_', 'ab', false), ('a.', 'ab', false), ('*', E'a\nb', true),
    ('', '', true), ('', 'a', false), ('*', '', true), ('**', '', true), ('?', '', false),
    (NULL, 'a', NULL), ('**', NULL, NULL)) AS t (glob, uri, expected);

SELECT tests.gives('client', $$SELECT wicket.glob_match('a/*', 'a/b')$$, 'true');

SELECT ok(wicket.glob_match(repeat('é', 512), repeat('é', 512)), 'a glob may have 1,024 bytes');
SELECT tests.gives('client', $$SELECT wicket.glob_match(repeat('é', 512) || '*', 'a')$$, 'ERROR 54000');

\i test/pgtap/codes/glob_model.psql
SELECT setseed(0.41);
CREATE TABLE globs AS SELECT DISTINCT tests.random_text('{a,b,/,é,è,語,😀,*,*,**,?}', 7) AS glob FROM generate_series(1, 700);
CREATE TABLE uris AS SELECT DISTINCT tests.random_text('{a,a,b,/,é,è,語,誤,😀,*}', 8) AS uri FROM generate_series(1, 300);

CREATE TABLE compared AS
SELECT glob, uri, ours, model
FROM globs, LATERAL (
    SELECT uri, wicket.glob_match(glob, uri) AS ours, uri ~ (SELECT tests.glob_regex(glob)) AS model FROM uris OFFSET 0) AS t;
SELECT is_empty('SELECT * FROM compared WHERE ours <> model LIMIT 5', 'random globs agree with the model');
SELECT cmp_ok(count(*), '>', 3000::bigint, 'many of the random globs match their URI') FROM compared WHERE model;
SELECT is_empty('SELECT * FROM (SELECT * FROM compared ORDER BY uri LIMIT 20000) AS t WHERE wicket.glob_match(glob, uri) <> model',
                'globs agree with the model when the glob changes with every row');

-- This glob has 2^20 states, far more than a matcher keeps.
SELECT is_empty($$
    SELECT uri FROM (SELECT tests.random_text('{a,é}', 300) AS uri FROM generate_series(1, 300)) AS t
    WHERE wicket.glob_match('**a' || repeat('?', 19), uri) <> (uri ~ 'a.{19}$')$$,
    'a matcher that runs out of memory stays right');

-- A backtracking matcher would never finish these.
SELECT is(wicket.glob_match(repeat(piece, 1023 / length(piece)) || 'b', repeat('a', 1048576) || ending), ending = 'b',
          format('%s repeated, on 1 MiB that ends in %s', piece, ending))
FROM unnest('{*a,**a,*?,**?*a}'::text[]) AS piece, unnest('{b,c}'::text[]) AS ending;

CREATE TABLE noise AS SELECT repeat(string_agg(md5(n::text), ''), 1000) AS uri FROM generate_series(1, 1000) AS n;
CREATE FUNCTION tests.is_cancelled(statement text) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE statement;
    RETURN false;
EXCEPTION WHEN query_canceled THEN
    RETURN true;
END
$$;
SET statement_timeout = '500ms';
SELECT ok(tests.is_cancelled($$SELECT wicket.glob_match('**a' || repeat('?', 1000), uri) FROM noise$$),
          'the slowest kind of match can be cancelled');
RESET statement_timeout;

SELECT * FROM finish();
