-- redact_secrets. The samples are put together here, so that no scanner takes them for real keys.
SELECT no_plan();

CREATE TABLE secrets (name, secret) AS VALUES
    ('wicket_token', wicket_private.new_secret('t')),
    ('wicket_token', wicket_private.new_secret('m')),
    ('wicket_code', 'JOBFAIR-0123456789ABCDEF'),
    ('wicket_code', 'abcdefghijk2-0123456789abcdef'),
    ('wicket_code', tests.unicode('JobFair \2013 0123 4567 89ab cdef', 'JobFair - 0123 4567 89ab cdef')),
    ('wicket_code', 'JOBFAIR-Ol23456789ABCDEF'),
    ('wicket_code', 'JOBFAIR-F123 456789012345'),
    ('wicket_code', 'jobfair-4123456789012345'),
    ('wicket_code', 'jobfair - 2023 4567 89012345'),
    ('wicket_code', tests.unicode('\FF2A\FF2F\FF22\FF0D' || repeat('\FF13\FF21', 8), 'JOB-' || repeat('3A', 8))),
    ('wicket_code', 'JOBFAIR-1767225600123456'),
    ('wicket_code', 'JOBFAIR-4O23456789012345'),
    ('wicket_code', tests.unicode('JOB\FF0D' || repeat('\FF13\FF14', 8), 'JOB-' || repeat('34', 8))),
    ('telegram', '1234567890:AA' || repeat('aB3_-', 6) || 'xyz'),
    ('discord', 'MT' || repeat('aB3', 8) || '.GaB3_x.' || repeat('aB3-', 9) || 'xy'),
    ('chat_webhook', 'hooks.slack.com/' || 'services/T0123ABCD/B0123ABCD/' || repeat('aB3', 8)),
    ('google', 'ya29.' || repeat('aB3_-', 20)),
    ('google', 'ya29.c.' || repeat('aB3_-', 20)),
    ('google', '1//0' || repeat('aB3_-', 20)),
    ('private_key', format(E'-----BEGIN %1$s-----\nMC4C+/AQ\nAw==\n-----END %1$s-----', 'PRIVATE KEY')),
    ('private_key', format(E'-----BEGIN %1$s-----\r\nDEK-Info: AES-128-CBC,00\r\n\r\nMC4C\r\n-----END %1$s-----', 'RSA PRIVATE KEY')),
    ('private_key', format('-----BEGIN %1$s-----\nMC4C\n-----END %1$s-----', 'OPENSSH PRIVATE KEY')),
    ('private_key', format(E'-----BEGIN %1$s-----\n\nlQ==\n-----END %1$s-----', 'PGP PRIVATE KEY BLOCK')),
    ('jwt', 'eyJ' || 'hbGciOiJFZERTQSJ9.eyJhIjoxfQ.c2ln-_w'),
    ('jwt', 'eyJ' || 'hbGciOiJkaXIifQ..aXY.Y2lwaGVy.dGFn'),
    ('openai_anthropic', 'sk-' || repeat('aB3', 16)),
    ('openai_anthropic', 'sk-ant-api03-' || repeat('aB3_-', 19)),
    ('stripe', 'sk_live_' || repeat('aB3', 8)),
    ('github', 'ghp_' || repeat('aB3', 12)),
    ('github', 'github_pat_' || repeat('aB3_', 20)),
    ('gitlab', 'glpat-' || repeat('aB3-', 5)),
    ('slack', 'xoxb-' || repeat('123-aB', 6)),
    ('aws', 'AKIA' || repeat('AB34', 4)),
    ('google', 'AIza' || repeat('aB3_-', 7)),
    ('hugging_face', 'hf_' || repeat('aB', 17)),
    ('groq_xai', 'gsk_' || repeat('aB34', 13)),
    ('npm', 'npm_' || repeat('aB3', 12)),
    ('sendgrid', 'SG.' || repeat('a', 22) || '.' || repeat('B', 43));

SELECT set_eq($$SELECT name FROM secrets WHERE name <> 'wicket_code'$$, 'SELECT name FROM wicket.builtin_secret_patterns', 'every pattern has a sample');
SELECT is(wicket.redact_secrets(format('%1$s é語"%1$s", k=%1$s 😀', secret)), '[REDACTED] é語"[REDACTED]", k=[REDACTED] 😀', name)
FROM secrets;
SELECT is_empty($$
    SELECT secret FROM secrets, unnest(ARRAY['_', '\n', '%20', '語']) AS before
    WHERE wicket.redact_secrets(before || secret || '_') !~ '^.{0,3}\[REDACTED\]_?$'$$,
    'an underscore, an escape or unspaced text next to a secret does not hide it');

CREATE FUNCTION value_of(expression text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    result text;
BEGIN
    EXECUTE 'SELECT ' || expression INTO result;
    RETURN result;
END
$$;
SELECT is(wicket.redact_secrets(id), id, format('a new key id of %s stays', table_name))
FROM information_schema.columns, value_of(column_default) AS id
WHERE table_schema = 'wicket' AND column_name = 'key_id' AND column_default IS NOT NULL;

SELECT is(wicket.redact_secrets(harmless), harmless, format('%L stays', harmless))
FROM unnest(ARRAY[
    '', NULL, 'Plain text, 日本語.', 'a-task-management-system-for-everyone', 'wkt_ starts a token',
    '123e4567-e89b-12d3-a456-426614174000', 'commit-' || md5(''), 'shot-1767225600123456.png', 'IMG-1767225600123456.jpg',
    'run-2026010112000042', '00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01',
    '4bf92f3577b34da6a3ce929d0e0e4736-1234567890123456-1', '1767225600:123e4567-e89b-12d3-a456-426614174000',
    'id-123e4567-e89b-12d3-a456-4266141740ab 2026', 'id ' || md5(''), 'key_507f1f77bcf86cd799439011', 'card 4111 1111 1111 1111',
    'my local office life', 'on 12-Feb-2026 12:00:00.123', 'pi is 3.1415926535897932', 'index 3f9a61c0..7b2d84e5 100644',
    'inet6 fe80::1c2d:27ff:fe4e:66a1', 'via 2001:0db8:85a3:0000:0000:8a2e:0370:7334', 'bytes' || repeat(' 3f 9a', 8),
    '2010-2014, 2014-2018, 2018-2022', E'Years:\n- 2019\n- 2020\n- 2021\n- 2022', 'ports - 8080, 8081, 8082, 8083',
    'Total 85; 91; 41; 65; 94; 17; 34', 'see 05 31 68 51 69 02 45 98', 'pay to BE55 7161 2432 8025', 'card-4111-1111-1111-1111',
    'from eb:9d:64:09:12:cb, 8f:db:24:4c:a3:41', 'costs - $133,858.00, 8.432288e-07', '2.2250738585072014E-308',
    '[1,-1234567890123456]', 'offset=-1234567890123456', 'gateway - 2001:0db8:85a3:0000:0000:8a2e:0370:7334',
    'mask 0x5851F42D4C957F2D', 'bytea \x50735067b073bb93',
    '{"span_id": "00f067aa0ba902b7"}', '2022-04-07 [0d5c38757] Add an option',
    E'-----BEGIN PUBLIC KEY-----\nMCow\n-----END PUBLIC KEY-----']) AS harmless;

-- Codes as they may be typed: what follows the label, what parts the groups, and the groups' size.
CREATE TABLE spellings AS
SELECT label || after_label || regexp_replace(secret, format('(.{%s})(?=.)', size), '\1' || between, 'g') AS typed, label
FROM (VALUES ('JOBFAIR', '3F9A61C07B2D84E5'), ('jobfair', '3f9a6lcO7b2d84e5')) AS code (label, secret),
     unnest(ARRAY['', ' ', E'\r\n', '-', ' -- ', '_', '.', ': ', '/']
            || string_to_array(tests.unicode('\FE63|\FE58|\2043|\2E3A|\FF70|\200B|\3000', '-'), '|')) AS after_label,
     unnest(ARRAY[' ', '-', '.', ':', tests.unicode('\00AD', '-')]) AS between, unnest('{1,2,4,8,16}'::integer[]) AS size;
INSERT INTO spellings
SELECT typed, 'JOBFAIR' FROM unnest(ARRAY['JOBFAIR-3F9A6 1C07B2 D84E5', E'JOBFAIR-3F9A61C07B2D8\n4E5', 'JOB FAIR 3F9A61C07B2D84E5',
                                          tests.unicode('JOBFAIR-3F9A6\FF4CC\FF2F7B2D84E5', 'JOBFAIR3F9A61C07B2D84E5')]) AS typed
UNION ALL VALUES ('20263f9a61c07b2d84e5', '2026'), ('202601013F9A61C07B2D84E5', '20260101');
SELECT is_empty($$SELECT typed FROM spellings WHERE wicket_private.code_hash(typed) <> wicket_private.code_hash(label || '-3F9A61C07B2D84E5')$$,
                'each spelling would redeem its code');
SELECT is_empty($$SELECT typed FROM spellings WHERE wicket.redact_secrets(format('Try %s, ok', typed)) !~ '^Try (JOB )?\[REDACTED\], ok$'$$,
                'a code is masked with any dash or none, and however it is grouped');

SELECT is_empty($$
    SELECT typed FROM generate_series(1, 400) AS n,
         concat((ARRAY['JOBFAIR', '2026', 'Ab', 'q3'])[n % 4 + 1], (ARRAY['-', ' -', '- '])[n % 3 + 1],
                regexp_replace(left(CASE WHEN n % 7 = 0 THEN translate(md5(n::text), 'abcdef12', '34567890') ELSE md5(n::text) END, 16),
                               (ARRAY['^()$', '(.{4})(?=.)', '^(.{4})', '^(.{8})', '^(.{12})'])[n % 5 + 1], '\1 ', 'g')) AS typed
    WHERE wicket.redact_secrets(format('(%sx', typed)) <> '([REDACTED]x'$$,
    'any secret is masked after a dash, with spaces between any of its groups of four');

SELECT is_empty($$
    SELECT code FROM (SELECT wicket_private.new_code_string('Job fair') FROM generate_series(1, 3000)) AS issued (code)
    WHERE wicket.redact_secrets(lower(replace(code, '-', ' '))) <> '[REDACTED]'$$, 'every new code is masked without its dash');

SELECT is(wicket.redact_secrets('JOBFAIR-3F9A-61C0-7B2D-84E5 ' || after), '[REDACTED] ' || after, format('a code is masked before %s', after))
FROM unnest(ARRAY['2026-03-01 12:00:00.123', '123e4567-e89b-12d3-a456-426614174000']) AS after;

SELECT is(wicket.redact_secrets('a -----BEGIN ' || E'PRIVATE KEY-----\nMC4CAQ'), 'a [REDACTED]',
          'a private key that was cut short is masked');
SELECT is(wicket.redact_secrets('eyJ' || 'hbGciOiJ9.x-0123456789abcdef_y.sig!'), '[REDACTED]!',
          'a match inside another is masked with it');

-- JSON
SELECT is_empty($$
    SELECT secret, before FROM secrets, unnest(ARRAY['\n', '\t', '\b', '\"', '\\', '\/', '\u001f', '%20']) AS before,
         format('{"a": "x%s%s\n", "b": 1}', before, substring(to_json(secret)::text FROM '^"(.*)"$')) AS document
    WHERE wicket.redact_secrets(document) <> format('{"a": "x%s[REDACTED]\n", "b": 1}', before)$$,
    'an escape before or after a secret stays whole');
SELECT is(wicket.redact_secrets('{"a": "-----BEGIN ' || 'PRIVATE KEY-----\nMC4C", "b": 1}'), '{"a": "[REDACTED]", "b": 1}',
          'a key that was cut short ends with its JSON string');
SELECT is(wicket.redact_secrets('"-----BEGIN ' || E'PRIVATE KEY-----",\n"MC4C" + "AQ"'), '"[REDACTED]',
          'a key that is written as several strings is masked whole');
SELECT is_empty($$
    SELECT secret FROM secrets
    WHERE wicket.redact_secrets(jsonb_build_object('a', jsonb_build_array(E'x\n' || secret, 1.50, NULL, true, '{}'::jsonb)))
          <> '{"a": ["x\n[REDACTED]", 1.50, null, true, {}]}'
       OR wicket.redact_secrets(to_jsonb(secret)) <> '"[REDACTED]"'$$,
    'the jsonb form masks strings at any depth, and nothing else');
SELECT tests.gives('client', $$SELECT wicket.redact_secrets('{"A-0123456789ABCDEF": 1, "B-0123456789ABCDEF": 2, "": ""}'::jsonb)$$,
                   '{"": "", "[REDACTED]": 1, "[REDACTED] 2": 2}');

-- The operator's patterns.
SELECT tests.gives('operator', $$INSERT INTO wicket.secret_patterns VALUES ('acme', '(?i)acme_(\d)\1+'), ('edge', '\m(?=q)')$$, '2 rows');
SELECT tests.gives('client', $$SELECT wicket.redact_secrets('a ACME_777 q acme_12')$$, 'a [REDACTED] q acme_12');
SELECT tests.gives('operator', $$INSERT INTO wicket.secret_patterns VALUES ('bad', '(')$$, 'ERROR 22023');
SELECT tests.gives('operator', $$INSERT INTO wicket.secret_patterns VALUES ('bad', 'a*')$$, 'ERROR 22023');
SELECT tests.gives('operator', $$INSERT INTO wicket.secret_patterns VALUES ('bad', repeat('a', 1025))$$, 'ERROR 54000');
SELECT tests.gives('host', 'TABLE wicket.secret_patterns', 'ERROR 42501');
SELECT tests.gives('host', 'DELETE FROM wicket.secret_patterns', 'ERROR 42501');
SELECT tests.gives('operator', 'DELETE FROM wicket.secret_patterns', '2 rows');
SELECT tests.gives('client', $$SELECT wicket.redact_secrets('acme_777')$$, 'acme_777');

INSERT INTO wicket.secret_patterns SELECT 'p' || n, format('key%s_[a-z]+', n) FROM generate_series(1, 40) AS n;
SELECT wicket.redact_secrets('a') AS first_call, wicket.redact_secrets('b') AS second_call \gset
SELECT cmp_ok(count(*), '>=', 40::bigint + (SELECT count(*) FROM wicket.builtin_secret_patterns), 'over 32 patterns stay compiled')
FROM pg_backend_memory_contexts WHERE name = 'pg_wicket regex';
SELECT is(wicket_private.mask_matches('k1x k600x k1100x k1101x', ARRAY(SELECT format('k%sx', n) FROM generate_series(1, 1100) AS n)),
          '[REDACTED] [REDACTED] [REDACTED] k1101x', 'more patterns than the cache holds all match')
FROM generate_series(1, 2);
DELETE FROM wicket.secret_patterns;

-- Starts of secrets that never finish, then a whole one. Quadratic time would take hours.
SELECT is(right(wicket.redact_secrets(repeat(piece, 1048576 / length(piece)) || ' ! ' || secret), 10), '[REDACTED]',
          format('1 MiB of %L', piece))
FROM (VALUES ('jwt', 'eyJ'), ('jwt', 'eyJ.'), ('jwt', 'eyJaaaaaaaa.. '), ('wicket_code', 'a-0123456789abcde'),
             ('wicket_code', 'a-0123456789abcdef '), ('openai_anthropic', '_sk-'), ('private_key', '-----BEGIN '),
             ('telegram', '1'), ('google', 'ya29.a.'), ('discord', 'M'), ('wicket_code', 'a-'), ('wicket_code', ' '), ('wicket_code', 'o'),
             ('private_key', '-----BEGIN ' || 'PRIVATE KEY-----')) AS t (name, piece)
JOIN (SELECT name, min(secret) AS secret FROM secrets GROUP BY name) AS s USING (name);
SELECT tests.gives('client', $$SELECT wicket.redact_secrets(repeat(repeat('a', 1024), 65537))$$, 'ERROR 54000');

SELECT * FROM finish();
