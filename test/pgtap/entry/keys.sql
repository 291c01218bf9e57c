-- Registering keys and embeds, owners' sessions, and who may see or change them.
SELECT no_plan();

INSERT INTO wicket.users (id) VALUES ('t:ana'), ('t:bo'), ('t:plain');
INSERT INTO wicket.owners (id, handle) VALUES ('t:ana', 'ana'), ('t:bo', 'bo');
SELECT wicket.define_visitor_role('t:ana', 'guest') AS role_id \gset
SELECT code, code_id FROM wicket.issue_code('t:ana', 'guest') \gset
SELECT token FROM wicket.redeem_code(:'code', '192.0.2.1') \gset visitor_
SELECT * FROM wicket_private.new_key_pair() \gset
SELECT decode(split_part(:'public_key_pem', E'\n', 2), 'base64') AS der \gset

CREATE FUNCTION pem(der bytea) RETURNS text LANGUAGE sql
RETURN format(E'-----BEGIN PUBLIC KEY-----\n%s\n-----END PUBLIC KEY-----\n', encode(der, 'base64'));

CREATE FUNCTION register(pem text) RETURNS text LANGUAGE sql
RETURN tests.run('user t:ana', format($$SELECT key_id FROM wicket.create_owner_key('t:ana', 'laptop', %L)$$, pem), true);

-- PEM as people save it
CREATE TABLE saved AS
SELECT how, register(pem) AS key_id
FROM (VALUES ('clean', :'public_key_pem'), ('CRLF', replace(:'public_key_pem', E'\n', E'\r\n')),
             ('a BOM', tests.unicode('\FEFF', '') || :'public_key_pem'), ('blank lines', E'\n \n' || :'public_key_pem' || E'\n\n'),
             ('indents', replace(:'public_key_pem', E'\n', E' \n\t')), ('one line', replace(:'public_key_pem', E'\n', '')),
             ('line ends written out', '"' || replace(:'public_key_pem', E'\n', '\n') || '"'),
             ('escapes of escapes', replace(replace(:'public_key_pem', E'\n', '\\r\\n'), '/', '\/')),
             ('text around it', E'My key:\n' || :'public_key_pem' || 'ED25519 Public-Key:')) AS t (how, pem);
SELECT is(k.public_key_pem, :'public_key_pem', 'a key with ' || how) FROM saved LEFT JOIN wicket.owner_keypairs AS k USING (key_id);

SELECT is(register(pem), 'ERROR 22023: public_key_pem ' || fault, fault)
FROM (VALUES ('', 'has no "-----BEGIN PUBLIC KEY-----" line'),
             ('ssh-ed25519 AAAA', 'has no "-----BEGIN PUBLIC KEY-----" line'),
             (:'private_key_pem', 'holds a private key'),
             (:'public_key_pem' || :'private_key_pem', 'holds a private key'),
             (:'public_key_pem' || :'public_key_pem', 'holds more than one key'),
             (left(:'public_key_pem', -9), 'is cut short or damaged'),
             (pem(substr(:'der'::bytea, 1, 12) || decode(repeat('00', 32), 'hex')), 'is cut short or damaged'),
             (pem(set_byte(:'der', 8, 110)), 'is not an Ed25519 key')) AS t (pem, fault);
SELECT is(string_agg(DISTINCT left(register(pem(substr(:'der'::bytea || :'der'::bytea, 1, n))), 11), ','), 'ERROR 22023',
          'a public key of any other length is refused')
FROM generate_series(0, 88) AS n WHERE n <> 44;
SELECT is(register(E'-----BEGIN PUBLIC KEY-----\nMCowBQYDK2VwAyEA11qYAYKxCrfVS' || digits || E'WQHOg7hcvPapiMlrwIaaPcHURo=\n'
                   || '-----END PUBLIC KEY-----') LIKE 'ERROR 22023:%', digits <> '/7Ty', 'only ASCII is base64: ' || digits)
FROM unnest(ARRAY['/7Ty', U&'\00E9Ty']) AS digits;
SELECT is(register(:'public_key_pem' || repeat(' ', 8192)), 'ERROR 54000: public_key_pem is longer than 8192 bytes',
          'a public key of over 8 KiB is refused');

-- Rights over keys
SELECT tests.gives('user t:ana', format($$SELECT private_key_pem FROM wicket.create_owner_key('t:ana', 'a', %L)$$, :'public_key_pem'),
                   'NULL', 'a registered key has no private half');
SELECT tests.gives(who, $$SELECT wicket.create_owner_key('t:ana', 'a')$$, expected)
FROM (VALUES ('host', 'ERROR 28000'), ('user t:bo', 'ERROR 42501'), ('token ' || :'visitor_token', 'ERROR 42501')) AS t (who, expected);
SELECT tests.gives('user t:plain', $$SELECT wicket.create_owner_key('t:plain', 'a')$$, 'ERROR P0002');
SELECT tests.gives('operator', $$SELECT wicket.create_owner_key('t:bo', '')$$, 'ERROR 22023');
SELECT tests.gives('operator', $$SELECT key_id IS NOT NULL FROM wicket.create_owner_key('t:bo', 'bo')$$, 'true');
SELECT tests.gives('user t:bo', $$UPDATE wicket.owner_keypairs SET label = 'mine'$$, '1 rows');
SELECT tests.gives('user t:bo', $$UPDATE wicket.owner_keypairs SET allow_unbound = true$$, 'ERROR 42501');
SELECT tests.gives('user t:bo', $$INSERT INTO wicket.owner_keypairs (owner_id, label, public_key_pem) VALUES ('t:bo', 'a', 'b')$$,
                   'ERROR 42501');
SELECT tests.gives('user t:bo', 'DELETE FROM wicket.owner_keypairs', '1 rows');

-- Embeds
CREATE FUNCTION embed(code_id uuid, origins text[]) RETURNS text LANGUAGE sql
RETURN format('SELECT private_key_pem ~ ''^-----BEGIN PRIVATE'' FROM wicket.create_embed(%L, %L)', code_id, origins);

SELECT tests.gives('user t:ana', embed(:'code_id', origins::text[]), 'ERROR 22023', format('origins %s', origins))
FROM unnest(ARRAY[NULL, '{}', '{NULL}', '{""}', '{*}', '{"null"}', '{a.example}', '{https://*.example}', '{https://a.example/page}',
                  '{https://u@a.example}', '{https://a.example,"https://b .example"}']) AS origins;
SELECT tests.gives('user t:ana', embed(:'code_id', array_fill('https://a.example'::text, '{1001}')), 'ERROR 54000',
                   'an embed with too many origins is refused');
SELECT tests.gives('user t:bo', embed(id, '{https://a.example}'), 'ERROR P0002',
                   'embedding another owner''s code fails as for a missing one')
FROM unnest(ARRAY[:'code_id', gen_random_uuid()]) AS id;
SELECT tests.gives('user t:ana', embed(:'code_id', '{" HTTPS://A.example/ ",https://a.example,"http://[::1]:3000"}'), 'true',
                   'an embed is made from origins as people type them');
SELECT tests.gives('user t:ana', 'SELECT cardinality(allowed_origins), ''https://a.example'' = ANY (allowed_origins) FROM wicket.embeds',
                   '2|true');
UPDATE wicket.embeds SET allowed_origins = '{https://a:443/,http://b:80,http://c:443,https://d:4430}';
SELECT bag_eq('SELECT unnest(allowed_origins) FROM wicket.embeds', '{https://a,http://b,http://c:443,https://d:4430}'::text[],
              'a default port is dropped, as browsers drop it');
SELECT tests.gives('user t:ana', embed(:'code_id', '{https://b.example}'), 'ERROR 23505', 'a code has at most one embed');
SELECT tests.gives('user t:ana', $$UPDATE wicket.embeds SET allowed_origins = '{}'$$, 'ERROR 22023');
SELECT tests.gives('user t:ana', $$UPDATE wicket.embeds SET public_key_pem = ''$$, 'ERROR 42501');
SELECT code_id, wicket.revoke_code(code_id) AS done FROM wicket.issue_code('t:ana', 'guest') \gset revoked_
SELECT tests.gives('user t:ana', embed(:'revoked_code_id', '{https://a.example}'), 'ERROR 55000',
                   'a revoked code cannot be embedded');

-- The owner's panel
SELECT token, session_id FROM wicket.open_owner_session('t:ana', '192.0.2.1', 'Laptop') \gset laptop_
SELECT token, session_id FROM wicket.open_owner_session('t:ana', '192.0.2.2', 'Phone') \gset phone_
SELECT token, session_id FROM wicket.open_owner_session('t:bo', '192.0.2.3', repeat('x', 9000)) \gset bo_
SELECT tests.gives('token ' || :'laptop_token',
                   'SELECT ip, user_agent, expires_at - created_at, is_current FROM wicket.owner_sessions ORDER BY 1',
                   '192.0.2.1|Laptop|1 day|true, 192.0.2.2|Phone|1 day|false');
SELECT tests.gives('user t:bo', 'SELECT length(user_agent), is_current FROM wicket.owner_sessions', '512|false');
SELECT tests.gives('user t:plain', 'SELECT count(*) FROM wicket.' || tbl, '0')
FROM unnest('{owner_sessions,owner_keypairs,embeds}'::text[]) AS tbl;
SELECT tests.gives('token ' || :'visitor_token', 'SELECT count(*) FROM wicket.' || tbl, '0')
FROM unnest('{owner_sessions,owner_keypairs,embeds}'::text[]) AS tbl;

SELECT format('SELECT wicket.end_owner_session(%L)', :'phone_session_id') AS end_phone \gset
SELECT tests.gives('token ' || :'bo_token', :'end_phone', 'false', 'another owner cannot end an owner''s session');
SELECT tests.gives('token ' || :'visitor_token', :'end_phone', 'ERROR 42501', 'a visitor cannot end an owner''s session');
SELECT tests.gives('token ' || :'laptop_token', :'end_phone', 'true', 'an owner ends its own other session');
SELECT tests.gives('token ' || :'phone_token', 'SELECT 1', 'ERROR 28000', 'the token of an ended owner session binds no one');
SELECT wicket.revoke_token(:'laptop_token') AS revoked \gset
SELECT tests.gives('user t:ana', 'SELECT count(*) FROM wicket.owner_sessions', '0', 'a revoked token leaves owner_sessions');
SELECT status FROM wicket_private.admit_owner('t:ana', NULL, '192.0.2.1', NULL, '1 microsecond') \gset
SELECT tests.gives('user t:ana', 'SELECT count(*) FROM wicket.owner_sessions', '0', 'an expired token leaves owner_sessions');

INSERT INTO wicket.banned_ips VALUES ('t:ana', '192.0.2.9');
SELECT tests.gives('host', format('SELECT status FROM wicket.open_owner_session(%s)', arguments), expected)
FROM (VALUES ($$'t:ana', '192.0.2.9'$$, 'banned'), ($$'t:plain', '192.0.2.1'$$, 'invalid'), ($$NULL, '192.0.2.1'$$, 'invalid'),
             ($$'t:ana', NULL$$, 'invalid')) AS t (arguments, expected);
DELETE FROM wicket.owners WHERE id = 't:bo';
SELECT tests.gives('token ' || :'bo_token', 'SELECT 1', 'ERROR 28000', 'a session ends with its owner');

-- Upkeep
INSERT INTO wicket_private.nonces
SELECT wicket_private.secret_hash(E'k\n' || nonce), now() + age::interval
FROM (VALUES ('old', '-1 second'), ('reused', '-1 second'), ('live', '1 minute')) AS t (nonce, age);
SELECT is(wicket_private.spend_nonce('key nonces', 'k', 'reused', now()), 'ok', 'an expired nonce counts as pruned');
SELECT is(wicket_private.prune_nonces(), 1::bigint, 'pruning takes expired nonces');
SELECT is(wicket_private.spend_nonce('key nonces', 'k', 'live', now()), 'invalid', 'pruning leaves a nonce that has not expired');

CREATE FUNCTION always_hold(wicket.actor, jsonb) RETURNS wicket.decision LANGUAGE sql STABLE RETURN wicket.hold('ask');
INSERT INTO wicket.user_roles (user_id, role) VALUES ('t:plain', 'owner');
SELECT wicket.define_action('pay', 'always_hold'), min(key_id) AS key_id FROM wicket.owner_keypairs WHERE owner_id = 't:ana' \gset
SELECT token, session_id FROM wicket.open_owner_session('t:ana', '192.0.2.1') \gset desk_
SELECT token FROM wicket_private.admit_owner('t:ana', :'key_id', '192.0.2.1', NULL, '1 hour') \gset signed_
SELECT tests.run('token ' || :'desk_token', $$SELECT wicket.guard_decide('pay', '1')$$) \gset
SELECT tests.run('token ' || :'signed_token', $$SELECT wicket.guard_decide('pay', '2')$$) \gset
SELECT tests.run('user t:ana', format('SELECT wicket.end_owner_session(%L)', :'desk_session_id')) \gset
SELECT results_eq('SELECT status FROM wicket.approvals ORDER BY payload', '{cancelled,pending}'::text[], 'ending a session cancels what it asked');
DELETE FROM wicket_private.tokens WHERE hash = wicket_private.token_hash(:'signed_token');
SELECT tests.run('user t:ana', format('DELETE FROM wicket.owner_keypairs WHERE key_id = %L', :'key_id')) \gset
SELECT results_eq('SELECT status FROM wicket.approvals ORDER BY payload', '{cancelled,cancelled}'::text[],
                  'deleting a key cancels what its sessions asked, even after they are pruned');

SELECT wicket_private.delete_keys_and_embeds() AS done \gset
SELECT is((SELECT count(*) FROM wicket.owner_keypairs) + (SELECT count(*) FROM wicket.embeds), 0::bigint, 'keys and embeds are deleted');
SELECT bag_eq($$SELECT DISTINCT event FROM wicket.audit_log WHERE event ~ '^(owner_keypairs|embeds)'$$,
              '{owner_keypairs.insert,owner_keypairs.update,owner_keypairs.delete,embeds.insert,embeds.update,embeds.delete}'::text[],
              'the deletion of keys and embeds is audited');

SELECT token FROM wicket.open_owner_session('t:ana', '192.0.2.1') \gset last_
SET client_min_messages = warning;
TRUNCATE wicket.owner_keypairs CASCADE;
SELECT tests.gives('token ' || :'last_token', 'SELECT 1', 'ERROR 28000', 'a session that TRUNCATE takes off the panel has ended');
SELECT FROM wicket.open_owner_session('t:ana', '192.0.2.1') \gset
SELECT lives_ok('TRUNCATE wicket_private.tokens, wicket_private.owner_logins', 'sessions and their tokens can be truncated together');

SELECT finish();
