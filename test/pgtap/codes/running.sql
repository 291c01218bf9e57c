-- Previewing, finding and narrowing a code, and throwing a visitor out.
SELECT no_plan();
\ir tenants.psql
CREATE TABLE docs (owner_id text, "The URI" varchar, published boolean);
INSERT INTO docs VALUES ('t:ana', 'wiki://a', true), ('t:ana', 'wiki://HR/pay', true), ('t:ana', 'wiki://x/../y', true),
                        ('t:ana', 'blog://b', true), ('t:ana', NULL, true), ('t:ana', 'wiki://draft', NULL), ('t:bo', 'wiki://bo', true);
GRANT SELECT ON docs TO wicket_client;
SELECT wicket.protect_by_corpus('docs', 'owner_id', 'The URI', 'published') AS done \gset
SELECT * FROM wicket.issue_code('t:ana', 'guest', 'Fair', deny_corpus => '{wiki://hr/**}', max_members => 2) \gset
SELECT token AS dee, member_key AS dee_key, session_id AS dee_session FROM wicket.redeem_code(:'code', '::ffff:192.0.2.7', 'Dee') \gset
SELECT token AS eve, member_key AS eve_key FROM wicket.redeem_code(:'code', '192.0.2.8', 'Eve') \gset
SELECT id AS eve_id FROM wicket.code_members WHERE display_name = 'Eve' \gset

SELECT tests.gives('user t:ana', format($$SELECT * FROM wicket.preview_code(%L, 'docs')$$, :'code_id'),
    'blog://b|false|NULL, wiki://HR/pay|false|wiki://hr/**, wiki://a|true|wiki://**, wiki://draft|true|wiki://**, '
    'wiki://x/../y|false|NULL, NULL|false|NULL', 'a preview names the glob that opens or hides each of the site''s documents');
SELECT tests.gives('token ' || :'dee', 'SELECT "The URI" FROM docs ORDER BY 1', 'wiki://a, wiki://draft', 'a visitor reads what the preview allows');
SELECT wicket.define_visitor_role('t:ana', 'public', corpus_uris => '{wiki://?,wiki://d*}') AS done \gset
SELECT code_id AS public_id FROM wicket.issue_code('t:ana', 'public', 'Open') \gset
SELECT tests.gives('operator', format($$SELECT uri, glob FROM wicket.preview_code(%L, 'docs') WHERE allowed$$, :'public_id'),
                   'wiki://a|wiki://?', 'a preview heeds published_only, and keeps to one site for the operator too');
INSERT INTO docs SELECT 't:ana', 'many://' || n FROM generate_series(1, 2500) AS n;
SELECT wicket.revoke_code(:'public_id') AS done \gset
SELECT tests.gives('user t:ana', format($$SELECT count(*), bool_or(allowed) FROM wicket.preview_code(%L, 'docs')$$, :'public_id'),
                   '2506|false', 'a revoked code opens none of a long corpus');
SELECT tests.gives('user t:ana', format($$SELECT wicket.preview_code(%L, 'wicket.users')$$, :'code_id'), 'ERROR 22023',
                   'only a corpus can be previewed');
REVOKE SELECT ON docs FROM wicket_client;
SELECT tests.gives('user t:ana', format($$SELECT wicket.preview_code(%L, 'docs')$$, :'code_id'), 'ERROR 42501',
                   'a preview takes the privilege to read the table');
GRANT SELECT ON docs TO wicket_client;

SELECT format('SELECT wicket.find_code(%L)', lower(:'code') || E' \n') AS look_up \gset
SELECT tests.gives('user t:ana', :'look_up', :'code_id', 'a site owner finds its code by a string as typed');
SELECT tests.gives('operator', :'look_up', :'code_id', 'the operator finds any site''s code');
SELECT tests.gives('user t:bo', :'look_up', 'NULL', 'another site owner finds nothing');
SELECT tests.gives('user t:bo', format(statement, :'code_id', :'eve_id', :'dee_session'), 'ERROR P0002', 'another site owner: ' || statement)
FROM unnest(ARRAY[$$SELECT wicket.preview_code(%L, 'docs')$$, $$SELECT wicket.narrow_code(%L, '{mail}')$$, 'SELECT wicket.block_member(%2$L)',
                  'SELECT wicket.end_visitor_session(%2$L)', 'SELECT wicket.end_visitor_session(%3$L)']) AS statement;
SELECT tests.gives('token ' || :'dee', format('SELECT wicket.%s(%L)', workflow, :'eve_id'), 'ERROR 42501', 'a visitor cannot call ' || workflow)
FROM unnest('{block_member,erase_visitor}'::text[]) AS workflow;
\set list 'SELECT id FROM wicket.codes UNION ALL SELECT id FROM wicket.visitors'
SELECT tests.gives('user t:bo', :'list', '', 'another site owner sees no code or visitor');
SELECT tests.gives('token ' || :'dee', :'list', '', 'a visitor sees no code or visitor');

-- Narrowing.
SELECT tests.gives('user t:ana', format('SELECT wicket.narrow_code(%L, %s)', :'code_id', typo), 'ERROR 22023', 'narrowing refuses ' || typo)
FROM unnest(ARRAY[$$'{mial}'$$, $$'{NULL}'$$, $$deny_skills => '{reserch}'$$, $$deny_skills => '{NULL}'$$,
                  $$deny_corpus => '{wki://a}'$$, $$deny_corpus => '{"wiki://a "}'$$, $$deny_corpus => '{NULL}'$$]) AS typo;
SELECT tests.gives('user t:ana', format($$SELECT wicket.narrow_code(%L, NULL, NULL, '{wiki://hr/**}')$$, :'code_id'), 'false',
                   'a denial that the code has already changes nothing');
SELECT tests.is_running('token ' || :'dee', true, 'a narrowing that changes nothing ends no session');
UPDATE wicket.skills SET name = 'renamed';
SELECT wicket.define_visitor_role('t:ana', 'guest', '{book,mail,spare}') AS done \gset
SELECT tests.gives('user t:ana', format($$SELECT wicket.narrow_code(%L, '{mail}', '{research}', '{wiki://draft}')$$, :'code_id'), 'true',
                   'a code is narrowed, by the name under which a skill was frozen too');
SELECT tests.is_running('token ' || :'dee', false, 'narrowing ends the code''s sessions');
SELECT is(tests.effective(:'code_id'), 'book files', 'a narrowed code loses what is denied, and gains nothing from its role');
SELECT token AS dee, session_id AS dee_session FROM wicket.redeem_code(:'code', '::ffff:192.0.2.7', NULL, :'dee_key') \gset
SELECT tests.gives('token ' || :'dee', 'SELECT "The URI" FROM docs', 'wiki://a', 'the printed string admits under old and new denials');
SELECT tests.gives('user t:ana', $$UPDATE wicket.access_codes SET deny_capabilities = '{}'$$, 'ERROR 23000', 'a narrowing cannot be undone');
SELECT throws_ok($$UPDATE wicket_private.snapshots SET denied_corpus = '{}'$$, '23000', NULL, 'a superuser takes no denial from a snapshot');
SELECT throws_ok($$UPDATE wicket_private.snapshots SET denied_capabilities = '{mail,book}', capabilities = '{spare}'$$, '23000', NULL,
                 'a new denial brings no other change into a snapshot');

-- Throwing out.
SELECT token AS eve FROM wicket.redeem_code(:'code', '192.0.2.9', NULL, :'eve_key') \gset
SELECT token AS anon, session_id AS anon_id FROM wicket.open_public_session('t:ana', '192.0.2.10') \gset
SELECT tests.run('token ' || :'dee', $$SELECT wicket.take_turn(), wicket.use_capability('book')$$) AS done \gset
SELECT tests.gives('user t:ana', 'SELECT name, code, state, ip, turns, calls FROM wicket.visitors ORDER BY 1',
                   'Dee|Fair|here|192.0.2.7|1|1, Eve|Fair|here|192.0.2.9|0|0, NULL|NULL|here|192.0.2.10|0|0',
                   'visitors shows members and anonymous sessions, with their latest address');
SELECT tests.gives('user t:ana', format('SELECT wicket.end_visitor_session(%L), wicket.end_visitor_session(%L)', :'dee_session', :'anon_id'),
                   'true|true', 'a site owner ends sessions');
SELECT tests.is_running('token ' || :'dee', false, 'a member''s ended session binds no one');
SELECT tests.is_running('token ' || :'anon', false, 'an anonymous visitor''s ended session binds no one');
SELECT tests.is_running('token ' || :'eve', true, 'ending one session leaves the code''s others');
SELECT tests.gives('user t:ana', format('SELECT wicket.end_visitor_session(%L)', :'anon_id'), 'false', 'a session ends once');
SELECT lives_ok(format('SELECT wicket.record_usage(%L, 5)', :'anon_id'), 'an ended session''s last turn is still charged');
SELECT tests.gives('user t:ana', format('SELECT wicket.block_member(%L)', :'eve_id'), 'true', 'a site owner blocks a member');
SELECT tests.is_running('token ' || :'eve', false, 'blocking ends the member''s session');
SELECT is(status, 'banned', 'a blocked member''s key is refused') FROM wicket.redeem_code(:'code', '192.0.2.11', NULL, :'eve_key');
SELECT is(status, 'full', 'a blocked member''s seat stays taken') FROM wicket.redeem_code(:'code', '192.0.2.11');
SELECT tests.gives('user t:ana', 'SELECT name, state FROM wicket.visitors ORDER BY 1', 'Dee|away, Eve|blocked', 'visitors shows who has left');
SELECT tests.gives('user t:ana', 'SELECT label, role, state, seats, turns, calls FROM wicket.codes ORDER BY 1',
                   'Fair|guest|full|2/2|1|1, Open|public|revoked|0|0|0', 'codes shows state, seats and usage');
SELECT tests.run('user t:ana', format('SELECT wicket.rotate_code(%L, free_seats => true)', :'code_id')) AS code \gset
SELECT is(status, 'ok', 'rotating can free the seats') FROM wicket.redeem_code(:'code', '192.0.2.11');
SELECT tests.gives('user t:ana', $$SELECT state, seats, turns FROM wicket.codes WHERE label = 'Fair'$$, 'active|1/2|1',
                   'a code''s usage outlasts its members');
SELECT status FROM wicket.redeem_code(:'code', '192.0.2.14', repeat('x', 100)) \gset
SELECT tests.gives('user t:ana', $$SELECT name FROM wicket.visitors WHERE ip = '192.0.2.14'$$, repeat('x', 17) || '...',
                   'a long name does not widen the list of visitors');

-- An anonymous visitor's turns.
\set turns 'SELECT (turn).reason, count(*) FROM (SELECT wicket.take_turn() AS turn FROM generate_series(1, 52)) AS t GROUP BY 1 ORDER BY 1'
SELECT 'token ' || token AS anon FROM wicket.open_public_session('t:ana', '192.0.2.12') \gset
SELECT tests.gives(:'anon', :'turns', 'gas_exhausted|52', 'a turn that is denied for gas is not counted');
SELECT wicket.refill_gas('t:ana', 100) AS done \gset
SELECT tests.gives(:'anon', :'turns', 'granted|50, turn_quota_reached|2', 'a public session has 50 turns');
SELECT tests.gives('user t:ana', $$UPDATE wicket.owners SET max_public_turns = 51, byoai_providers = '{acme}'$$, '1 rows',
                   'a site owner sets the limit on public turns');
SELECT tests.gives(:'anon', :'turns', 'granted|1, turn_quota_reached|51', 'earlier turns count against a new limit');
SELECT 'token ' || token AS own_model FROM wicket.open_public_session('t:ana', '192.0.2.13', 'acme') \gset
SELECT tests.gives(:'own_model', :'turns', 'granted|51, turn_quota_reached|1', 'each session has its own count, with its own model too');
SELECT tests.gives('user t:ana', 'UPDATE wicket.owners SET max_public_turns = -1', 'ERROR 22023', 'a negative limit on public turns is refused');
SELECT tests.gives('as host', 'UPDATE wicket.owners SET max_public_turns = NULL', 'ERROR 42501', 'the host cannot lift a site''s limit');
UPDATE wicket.owners SET max_public_turns = NULL;
SELECT tests.gives(:'anon', :'turns', 'granted|52', 'NULL is no limit on public turns');
SELECT tests.gives('user t:ana', $$SELECT turns FROM wicket.visitors WHERE ip = '192.0.2.12'$$, '103', 'visitors shows an anonymous visitor''s turns');

-- Mistakes that are refused.
SELECT tests.gives('user t:ana', statement, 'ERROR 22023') FROM unnest(ARRAY[
    $$SELECT wicket.issue_code('t:ana', 'guest', expires_at => current_date)$$,
    $$INSERT INTO wicket.access_codes (owner_id, assumed_role_id, expires_at) SELECT owner_id, id, '-infinity' FROM wicket.roles$$,
    $$INSERT INTO wicket.skills (owner_id, name, allowed_tools) VALUES ('t:ana', 'new', '{search,Book}')$$,
    $$UPDATE wicket.skills SET allowed_tools = allowed_tools || '{serch}'$$]) AS statement;
DELETE FROM wicket.capabilities WHERE id = 'search';
SELECT tests.gives('user t:ana', $$UPDATE wicket.skills SET allowed_tools = allowed_tools || '{book}'$$, '1 rows',
                   'a skill can be edited after one of its tools has left the catalog');
SELECT tests.gives('user t:ana', format($$SELECT wicket.narrow_code(%L, '{search}')$$, :'code_id'), 'true',
                   'a frozen skill''s tool can be denied after it has left the catalog');
SELECT throws_ok($$DO 'BEGIN PERFORM pg_sleep(0.01), wicket.issue_code(''t:ana'', ''guest'', expires_at => now() + ''1 ms''); END'$$,
                 '22023', NULL, 'an expiry that has passed since the transaction began is refused');
UPDATE wicket.owners SET byoai_providers = '{"Acme "}';
SELECT is(status, 'ok', 'a provider that was listed with a stray space matches') FROM wicket.open_public_session('t:ana', '192.0.2.15', 'acme');
SELECT is(tests.run('operator', $$DELETE FROM wicket.users WHERE id = 't:bo'$$, true),
          'ERROR 23503: user "t:bo" is a site owner, and cannot be deleted', 'deleting a site owner says why it fails');
SELECT tests.gives('operator', $$DELETE FROM wicket.owners WHERE id = 't:bo'; DELETE FROM wicket.users WHERE id = 't:bo'$$, '1 rows',
                   'a user can be deleted after its site');

-- Drift.
CREATE FUNCTION drifts(frozen text, granted text[], denied text[]) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    issued uuid;
BEGIN
    PERFORM wicket.define_visitor_role('t:ana', 'moving', corpus_uris => ARRAY[frozen]);
    issued := (wicket.issue_code('t:ana', 'moving', deny_corpus => denied)).code_id;
    PERFORM wicket.define_visitor_role('t:ana', 'moving', corpus_uris => granted);
    RETURN EXISTS (SELECT FROM wicket.code_drift WHERE code_id = issued);
END
$$;
SELECT is(drifts(frozen, granted::text[], denied::text[]), expected,
          format('%s less %s, under a role of %s: drift is %s', frozen, denied, granted, expected))
FROM (VALUES ('wiki://jobs/**', '{wiki://**}', '{}', false), ('wiki://jobs/a.md', '{a,wiki://*/*.md}', '{}', false),
             ('wiki://q?/*.md', '{**.md}', '{}', false), ('wiki://jobs/**', '{}', '{wiki://**}', false),
             ('wiki://**', '{wiki://jobs/**}', '{}', true), ('wiki://**', '{wiki://*}', '{}', true),
             ('wiki://hr/**', '{}', '{wiki://hr/}', false), ('wiki://hr/**', '{}', '{wiki://HR/**}', false),
             ('wiki://HR/*.md', '{}', '{wiki://hr}', false), ('wiki://hr', '{}', '{"wiki://{hr,it}/**"}', false),
             ('wiki://a/*/.env', '{}', '{wiki://**/.env}', false), ('wiki://*.env', '{}', '{wiki://**/.env}', true),
             ('wiki://hr*', '{}', '{wiki://hr}', true),
             ('wiki://*', '{wiki://?}', '{}', true), ('wiki://a', '{}', '{}', true)) AS cases (frozen, granted, denied, expected);

CREATE TABLE denied_samples AS
SELECT frozen, denied, uri
FROM unnest('{wiki://hr/**,wiki://HR/*.md,wiki://hr,wiki://hr*,wiki://a/*/.env,wiki://*.env}'::text[]) AS frozen,
     unnest('{wiki://**,wiki://hr/,wiki://HR/**,wiki://hr,"wiki://{hr,it}/**",wiki://**/.env}'::text[]) AS denied,
     unnest('{wiki://hr,wiki://hrs,wiki://hr/Pay.md,wiki://hr/%50ay,wiki://HR/pay.md,wiki://a/B/.env,wiki://x.env}'::text[]) AS uri
WHERE wicket.glob_match(frozen, uri);
CREATE FUNCTION is_read(frozen text, denied text, uri text) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    result boolean;
BEGIN
    PERFORM wicket.define_visitor_role('t:ana', 'moving', corpus_uris => ARRAY[frozen, 'wiki://**']);
    result := tests.run(tests.visitor((wicket.issue_code('t:ana', 'moving', deny_corpus => ARRAY[denied])).code),
                        format('SELECT wicket.can_read_uri(''t:ana'', %L)', uri));
    RAISE transaction_rollback;
EXCEPTION WHEN transaction_rollback THEN
    RETURN result;
END
$$;
SELECT results_eq($$SELECT DISTINCT is_read(frozen, denied, uri) FROM denied_samples
                    WHERE wicket_private.uncovered_globs(ARRAY[frozen], '{}', ARRAY[denied]) = '{}'$$, ARRAY[false],
                  'a glob that a denial keeps from drifting opens nothing to a visitor');

CREATE FUNCTION words(letters text[], longest integer) RETURNS SETOF text LANGUAGE sql AS $$
    WITH RECURSIVE w (word, n) AS (SELECT '', 0 UNION ALL SELECT word || l, n + 1 FROM w, unnest(letters) AS l WHERE n < longest)
    SELECT DISTINCT word FROM w
$$;
CREATE TABLE languages AS
SELECT glob, array_agg(uri) AS uris FROM words('{a,/,?,*,**}', 3) AS glob, words('{a,b,/}', 4) AS uri
WHERE wicket.glob_match(glob, uri) GROUP BY glob;
SELECT is_empty($$SELECT g.glob, c.glob FROM languages AS g, languages AS c
                  WHERE wicket_private.uncovered_globs(ARRAY[g.glob], ARRAY[c.glob], '{}') = '{}' AND NOT c.uris @> g.uris$$,
                'no short glob counts as covered by one that misses a URI of its');

INSERT INTO wicket.banned_ips (owner_id, ip) VALUES ('t:ana', '192.0.2.99');
SELECT wicket.disable_user('t:ana') AS done \gset
SELECT is(status, 'invalid', 'a disabled site owner is invalid for a banned address too') FROM wicket.open_public_session('t:ana', '192.0.2.99');

SELECT * FROM finish();
