-- A denial errs toward hiding, and one that can hide nothing is refused.
SELECT no_plan();
\i test/pgtap/codes/glob_model.psql
SELECT setseed(0.41);
INSERT INTO wicket.users (id) VALUES ('t:ana');
INSERT INTO wicket.owners (id, handle) VALUES ('t:ana', 'ana');

CREATE TABLE cases (denial text, hidden text[], shown text[]);
INSERT INTO cases VALUES
    ('wiki://**/.env*', '{wiki://.env,wiki://a/b/.env.local,wiki://.ENV}', '{wiki://a.env,wiki://a/x.env}'),
    ('wiki://a/**/b/**/c', '{wiki://a/b/c,wiki://a/x/b/c,wiki://a/b/y/z/c}', '{wiki://a/xb/c,wiki://a/b/xc}'),
    ('wiki://private/**', ARRAY['wiki://Private/a', 'wiki:///private/a', 'wiki://private\a', 'wiki://private', 'wiki://\private//a',
                                'wiki://%50RIVATE%5Ca'], '{wiki://privateer/a,wiki://a/private/b}'),
    ('WIKI:\\Private\**', '{wiki://private/a}', '{wiki://public/a}'),
    (U&'wiki://caf\00E9/**', U&'{wiki://CAF\00C9/a,wiki://caf%C3%A9/a,wiki://cafe%CC%81/a,wiki://caf%E9/a}', '{wiki://cafe/a}'),
    ('wiki://my%20dir/**', '{"wiki://my dir/a",wiki://my%20dir/a,wiki://my%2520dir/a}', '{wiki://mydir/a}'),
    ('wiki://private/', '{wiki://private/diary,wiki://private/,wiki://private}', '{wiki://privateer}'),
    ('wiki://private', '{wiki://private/diary,wiki://private#top,wiki://private?v=2,wiki://private;v=2}', '{wiki://private.md}'),
    ('wiki://{private, hr}/**', '{wiki://private/diary,wiki://hr/a,"wiki://{private, hr}/a"}', '{wiki://public/a}'),
    ('wiki://{a,b{c,d}}/*.{md,txt}', '{wiki://a/x.md,wiki://bd/x.txt}', '{wiki://b/x.md,wiki://a/x.pdf}'),
    ('wiki://q[1-4]/{2020..2024}/**', '{wiki://q3/2021/a}', '{wiki://q33/2021/a}'),
    ('wiki://x/' || repeat('{a,b}', 40), ARRAY['wiki://x/' || repeat('ab', 20), 'wiki://x/' || repeat('ba', 20)], '{wiki://y/a}'),
    ('wiki://*.md', '{wiki://a.md;x,wiki://a.md%3Bx}', '{wiki://a.mdx}'),
    ('wiki://a/*', '{wiki://a/b}', '{wiki://a/b/c}'),
    ('wiki://a/*/**', '{wiki://a/b/c}', '{wiki://a/b}');
INSERT INTO cases
SELECT unistr(denial), ARRAY[unistr(hidden)], '{wiki://other}'
FROM (VALUES ('wiki://caf\00E9/**', 'wiki://cafe\0301/a'), ('wiki://cafe\0301/**', 'wiki://caf\00E9/a'),
             ('wiki://caf?/**', 'wiki://cafe\0301/a'), ('wiki://\043B\0438\0447/**', 'wiki://\041B\0418\0427/a'),
             ('wiki://\03C2/**', 'wiki://\03A3/a'), ('wiki://hr/**', 'wiki://\FF28\FF32\FF0Fa')) AS t (denial, hidden)
WHERE getdatabaseencoding() = 'UTF8';

CREATE TABLE visits AS SELECT *, tests.visitor_with('t:ana', '{wiki://**}', ARRAY[denial]) AS who FROM cases;
SELECT format('SELECT tests.gives(%L, %L, %L, %L)', who, format($$SELECT wicket.can_read_uri('t:ana', %L)$$, uri),
                   (uri = ANY (shown))::text,
                   format('denying %s %s %s', denial, CASE WHEN uri = ANY (shown) THEN 'leaves' ELSE 'hides' END, uri))
FROM visits, unnest(hidden || shown) AS uri \gexec

-- The test for a URI that needs no folding reads blocks of bytes.
SELECT tests.gives(tests.visitor_with('t:ana', '{**}', '{**a/b**}'), $$
    SELECT count(*) FROM generate_series(0, 40) AS before, generate_series(0, 40) AS after,
                         unnest(ARRAY['A/b', 'a/B', 'a//b', 'a\b', 'a/%62']) AS name
    WHERE wicket.can_read_uri('t:ana', repeat('x', before) || name || repeat('x', after))$$,
    '0', 'another spelling is hidden wherever in a URI it stands');
SELECT tests.gives(tests.visitor_with('t:ana', '{wiki://a/**/b,wiki://c/}'), $$
    SELECT count(*) FROM unnest('{wiki://a/b,wiki://A/x/b,wiki:///a/x/b,wiki://a/x/b/c,wiki://c/d}'::text[]) AS uri
    WHERE wicket.can_read_uri('t:ana', uri)$$, '0', 'a granted glob opens no other spelling of a URI');

SELECT tests.gives(tests.visitor_with('t:ana', '{**}', ARRAY(SELECT 'A{x,y}' || n FROM generate_series(1, 9999) AS n)),
                   $$SELECT wicket.can_read_uri('t:ana', uri) FROM unnest('{ay9999,w://a/ax1,az1}'::text[]) AS uri$$,
                   'false, false, true', 'a code with the most denials, each with many readings, still reads');
SELECT wicket.define_visitor_role('t:ana', 'public', corpus_uris => ARRAY(SELECT n::text FROM generate_series(1, 10000) AS n)) AS role \gset
SELECT tests.gives('user t:ana', format($$INSERT INTO wicket.role_corpus_uris (role_id, uri_pattern) VALUES (%L, 'more')$$, :'role'),
                   'ERROR 54000', 'a plain INSERT gives a role no more globs than can be frozen');
DELETE FROM wicket.role_corpus_uris WHERE role_id = :'role' AND uri_pattern IN ('1', '2');
SELECT tests.gives('user t:ana', format($$INSERT INTO wicket.role_corpus_uris VALUES (%1$L, 'a'), (%1$L, 'b')$$, :'role'),
                   '2 rows', 'deleted globs make room for others');

CREATE FUNCTION issue(granted text[], denial text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    hint text;
BEGIN
    PERFORM tests.visitor_with('t:ana', granted, ARRAY[denial]);
    RETURN 'issued';
EXCEPTION WHEN invalid_parameter_value THEN
    GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
    RETURN hint;
END
$$;
SELECT is(issue(granted::text[], denial), format('Perhaps you meant "%s".', meant), format('denying %s under %s is refused', denial, granted))
FROM (VALUES ('{wiki://**}', 'private/**', 'wiki://private/**'), ('{wiki://**}', '/private/**', 'wiki://private/**'),
             ('{wiki://**}', './private/', 'wiki://private/'), ('{wiki://**}', 'wikki://private/**', 'wiki://private/**'),
             ('{wiki://**}', 'wiki:private/**', 'wiki://private/**'),
             ('{wiki://work/**}', 'wiki://private/**', 'wiki://work/private/**')) AS t (granted, denial, meant);
SELECT matches(issue(granted::text[], denial), '^Compare it with', format('denying %s under %s is refused', denial, granted))
FROM (VALUES ('{}', 'wiki://a/**'), ('{wiki://*}', 'wiki://a/b'), ('{wiki://*.md}', 'wiki://*.pdf')) AS t (granted, denial);
SELECT is(issue('{wiki://Work/**}', 'wiki://work/private/**'), 'issued', 'a denial meets a grant in another letter case');

-- 0.1.0 issued codes with such denials.
SELECT tests.visitor_with('t:ana', '{wiki://**}', '{wiki://replaced}') AS old \gset
ALTER TABLE wicket_private.snapshots DISABLE TRIGGER only_narrows;
UPDATE wicket_private.snapshots SET denied_corpus = '{private/**}' WHERE denied_corpus = '{wiki://replaced}';
SELECT tests.gives(:'old', $$SELECT wicket.can_read_uri('t:ana', uri) FROM unnest('{wiki://private/diary,wiki://a}'::text[]) AS uri$$,
                   'false, true', 'an issued denial with no scheme hides its folder');

CREATE TABLE uris AS SELECT DISTINCT tests.random_text('{a,b,é,/}', 6) AS uri FROM generate_series(1, 1500);
CREATE TABLE pairs AS
SELECT granted, denial, issue(ARRAY[granted], denial) = 'issued' AS is_issued
FROM (SELECT 'a' || tests.random_text('{a,b,é,/,*,**,?}', 4), tests.random_text('{a,b,é,/,*,**,?}', 4) || 'b'
      FROM generate_series(1, 300)) AS t (granted, denial);
SELECT ok(count(*) FILTER (WHERE is_issued) BETWEEN 50 AND 250, 'random denials are both issued and refused') FROM pairs;
SELECT is_empty($$SELECT * FROM pairs WHERE NOT is_issued AND EXISTS (
                      SELECT FROM uris WHERE uri ~ (SELECT tests.glob_regex(granted)) AND uri ~ (SELECT tests.denial_regex(denial)))$$,
                'no denial that hides a granted URI is refused');

SELECT * FROM finish();
