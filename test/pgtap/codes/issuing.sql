SELECT no_plan();
\ir tenants.psql

SELECT matches((wicket.issue_code('t:ana', 'guest', label)).code, '^' || prefix || '-[0-9A-F]{16}$', 'prefix ' || prefix)
FROM (VALUES ('Job fair', 'JOBFAIR'), (NULL, 'CODE'), ('', 'CODE'), (tests.unicode('\62DB\8058\4F1A', U&'\00E9'), 'CODE'), (E'Café 42\r\n', 'CAF42'),
             ('a very long label indeed', 'AVERYLONGLAB')) AS cases (label, prefix);
SELECT is(array_agg(id ORDER BY slug), array_agg(id ORDER BY frozen_at), 'slugs sort by time')
FROM wicket.access_codes JOIN wicket.role_snapshots ON code_id = id;

SELECT * FROM wicket.issue_code('t:ana', 'guest', 'Job fair', '{mail,mail}') \gset
SELECT tests.gives('host', format('SELECT * FROM wicket.snapshot_effective(%L) ORDER BY 1, 2', :'code_id'),
    'capability|book|NULL, capability|search|NULL, mcp_server|files|{"url": "https://files.example/mcp"}, '
    'skill|research|{"prompt": "Look it up."}', 'the host gets the frozen prompt and URL');
SELECT tests.gives('host', format('SELECT * FROM wicket.locate_code(%L)', upper(:'slug') || E'\n'), 't:ana|' || :'code_id',
                   'a slug locates its code, however it is typed');
SELECT tests.gives('host', $$SELECT * FROM wicket.locate_code('nothing')$$, '');
SELECT is((tests.visit(typed)).status, 'ok', 'a code may be typed ' || how)
FROM (VALUES (lower(:'code'), 'in lower case'), (' ' || replace(:'code', '-', ' - ') || E'\r\n', 'with spaces'),
             (replace(:'code', '-', tests.unicode('\2013', '-')), 'with an en dash'), (replace(:'code', '-', tests.unicode('\00A0\FF0D', ' -')), 'with wide marks'),
             (replace(:'code', '-', ''), 'without a dash')) AS cases (typed, how);
SELECT is((tests.visit(typed))::text, '(invalid,,,,)', how || ' admits no one')
FROM (VALUES (:'slug', 'a slug'), (:'code_id', 'an id'), (NULL, 'NULL'), ('', 'nothing'), (left(:'code', -1), 'a part'),
             (:'code' || repeat(' ', 8192), 'over 8 KiB')) AS cases (typed, how);

SELECT count(*) AS codes FROM wicket.access_codes \gset
SELECT tests.gives('user t:ana', format($$SELECT wicket.issue_code('t:ana', 'guest', %s)$$, arguments), 'ERROR ' || sqlstate, arguments)
FROM (VALUES ($$deny_capabilities => '{Mail}'$$, '22023'), ($$deny_capabilities => '{NULL}'$$, '22023'),
             ($$deny_skills => '{reserch}'$$, '22023'), ($$deny_skills => '{NULL}'$$, '22023'),
             ($$deny_corpus => '{NULL}'$$, '22023'), ($$deny_corpus => '{""}'$$, '22023'),
             ($$deny_corpus => '{" wiki://a/**"}'$$, '22023'), ($$deny_corpus => ARRAY[E'wiki://a/**\r']$$, '22023'),
             ($$deny_corpus => ARRAY[U&'wiki://a/**\00A0']$$, '22023'), ($$deny_corpus => ARRAY[U&'wiki://a\0085/**']$$, '22023'),
             ($$deny_corpus => ARRAY[tests.unicode('\FEFF', ' ') || 'wiki://a/**']$$, '22023'),
             ($$deny_corpus => ARRAY['wiki://a/**' || tests.unicode('\200B', ' ')]$$, '22023'),
             ($$deny_corpus => ARRAY[repeat('é', 513)]$$, '54000'),
             ($$deny_corpus => ARRAY(SELECT generate_series(1, 10000)::text)$$, '54000'),
             ($$label => repeat('x', 256)$$, '54000'), ('max_members => -1', '22023'), ('turns_per_period => 5', '22023'),
             ($$period => '1 day'$$, '22023'), ($$turns_per_period => 5, period => '0'$$, '22023'),
             ($$turns_per_period => 1, period => '-1 year 362 days'$$, '22023'),
             ($$quotas => '[]'$$, '22023'), ($$quotas => '{"bok": 1}'$$, '22023'), ($$quotas => '{"book": -1}'$$, '22023'),
             ($$quotas => '{"book": 1.5}'$$, '22023'), ($$quotas => '{"book": "1"}'$$, '22023'),
             ($$quotas => '{"book": null}'$$, '22023'), ($$quotas => '{"book": [1]}'$$, '22023'),
             ($$quotas => '{"book": 1e10}'$$, '22023')) AS cases (arguments, sqlstate);
SELECT is(tests.run('user t:ana', $$SELECT wicket.issue_code('t:ana', 'nobody')$$, with_message => true),
          'ERROR P0002: visitor role "nobody" does not exist', 'an unknown role is not taken for a database role');
SELECT is(tests.run('host', $$INSERT INTO wicket.owners VALUES ('t:new', 'new')$$, with_message => true),
          'ERROR 23503: user "t:new" does not exist', 'an owner must be a user first');
SELECT tests.gives('user t:ana', $$SELECT wicket.issue_code('t:ana', NULL)$$, 'ERROR 22023');
SELECT tests.gives('user t:cy', $$SELECT wicket.issue_code('t:cy', 'guest')$$, 'ERROR P0002');
SELECT tests.gives('user t:ana', $$UPDATE wicket.access_codes SET quotas = '{"bok": 1}'$$, 'ERROR 22023');
SELECT is(count(*), :codes::bigint, 'a refused code leaves nothing') FROM wicket.access_codes;
SELECT tests.gives('user t:ana', $$
    SELECT count(*) FROM wicket.issue_code('t:ana', 'guest', deny_corpus => ARRAY[U&'wiki://a b\00A0c/voil\00E0'])$$,
    '1', 'spaces within a glob pass');
SELECT tests.gives('user t:ana', $$
    SELECT count(*) FROM wicket.issue_code('t:ana', 'guest', NULL, NULL, NULL,
        ARRAY(SELECT 'wiki://' || generate_series(1, 9998)) || rpad('wiki://', 1024, 'x'), quotas => NULL)$$, '1', 'the limits themselves pass');

SELECT tests.gives('user t:ana', format($$SELECT wicket.define_visitor_role('t:ana', 'guest', %s)$$, arguments),
                   'ERROR ' || sqlstate, 'role with ' || arguments)
FROM (VALUES ($$capabilities => '{bok}'$$, 'P0002'), ($$skills => '{nothing}'$$, 'P0002'),
             ($$mcp_servers => '{nothing}'$$, 'P0002'), ($$prompt => 'nothing'$$, 'P0002'),
             ($$corpus_uris => '{NULL}'$$, '22023'), ($$corpus_uris => ARRAY[repeat('x', 1025)]$$, '54000'),
             ($$corpus_uris => ARRAY(SELECT generate_series(1, 10001)::text)$$, '54000')) AS cases (arguments, sqlstate);
SELECT tests.gives('user t:ana', $$UPDATE wicket.role_corpus_uris SET uri_pattern = repeat('x', 1025)$$, 'ERROR 54000');
SELECT tests.gives('user t:ana', $$UPDATE wicket.prompts SET body = repeat('x', 1048577)$$, 'ERROR 54000');

SELECT max(id) AS start FROM wicket.audit_log \gset
SELECT tests.gives('user t:ana', $$SELECT wicket.define_visitor_role('t:ana', 'guest', '{book,spare,spare}') = id FROM wicket.roles$$,
                   'true', 'defining a role again keeps its id');
SELECT bag_eq(format('SELECT event FROM wicket.audit_log WHERE id > %s', :start),
              ARRAY['role_capabilities.delete', 'role_capabilities.insert'], 'defining a role again changes only the difference');
SELECT tests.gives('user t:ana', $$SELECT wicket.define_visitor_role('t:ana', 'public', published_only => false) IS NULL$$, 'false');
SELECT tests.gives('user t:ana', $$UPDATE wicket.roles SET gas_metered = false WHERE name = 'public'
                                   RETURNING published_only, gas_metered$$, 'true|true', 'the public role keeps both flags');

SELECT max(id) AS start FROM wicket.audit_log \gset
SELECT tests.gives('user t:ana', format($$UPDATE wicket.%s = 'sesame'$$, target), '1 rows')
FROM unnest(ARRAY['mcp_servers SET url', 'mcp_servers SET url', 'prompts SET body', 'skills SET prompt']) AS target;
SELECT bag_eq(format($$SELECT event FROM wicket.audit_log WHERE id > %s AND detail::text !~ 'sesame'$$, :start),
              ARRAY['mcp_servers.change_url', 'prompts.change_body', 'skills.change_prompt'],
              'a new URL or prompt is on record, and its text is not');

SELECT * FROM finish();
