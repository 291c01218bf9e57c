SELECT no_plan();
\ir tenants.psql
SELECT * FROM wicket.issue_code('t:ana', 'guest', 'Fair', deny_corpus => '{wiki://private/**}', max_members => 2) \gset
SELECT * FROM tests.visit(:'code', E' Dee\n') \gset
\set dee 'token ' :token

SELECT tests.gives(:'dee', 'SELECT * FROM wicket.current_actor()',
                   format('visitor|NULL|NULL|%s|t:ana|%s', :'session_id', :'code_id'),
                   'current_actor describes the bound visitor');
SELECT tests.gives(:'dee', 'SELECT count(*), count(detail) FROM wicket.snapshot_effective()', '5|0');
SELECT tests.gives(:'dee', $$SELECT wicket.can_access_agent_group('a')$$, 'false');
SELECT tests.gives('client', $$SELECT wicket.can_use('book')$$, 'ERROR 28000');
SELECT tests.gives('user t:ana', $$SELECT wicket.can_use('book'), count(*) FROM wicket.snapshot_effective()$$, 'false|0');

BEGIN;
SET LOCAL ROLE wicket_host;
SELECT wicket.act_as_token(:'token') AS bound \gset
SELECT is(count(detail), 2::bigint, 'the host sees a visitor''s details') FROM wicket.snapshot_effective();
SELECT is((wicket.session_meta() -> 'pg-wicket/visitor') - '{role_id,member_id}'::text[], jsonb_build_object(
    'owner_id', 't:ana', 'subject_kind', 'code', 'subject_id', :'code_id', 'session_id', :'session_id', 'mode', 'code',
    'visitor_name', 'Dee', 'byoai_provider', NULL), 'the host sees a visitor''s identity, with no prompt or glob');
SELECT is(wicket.session_meta() - 'pg-wicket/visitor', '{}', 'the identity takes one prefixed key of _meta');
SELECT is(wicket.session_rules(), jsonb_build_object(
    'prompt', 'Be polite.',
    'corpus_scope', '{"granted": ["wiki://**"], "denied": ["wiki://private/**"], "published_only": false}'::jsonb),
    'the host reads a visitor''s prompt and globs apart from its identity');
SELECT throws_ok(format($$SELECT wicket.explain_capability(%L, 'book')$$, :'code_id'), '42501', NULL,
                 'the host gets no explanation of a capability while a visitor is bound');
COMMIT;

-- Seats
SELECT is((tests.visit(:'code', bad)).status, 'invalid', 'a malformed name is invalid')
FROM unnest(ARRAY[repeat('x', 256), E'a\tb', U&'a\0085b']) AS bad;
SELECT tests.visitor(:'code') AS second \gset
SELECT is(tests.visit(:'code', 'Dee')::text, '(full,,,,)', 'a name resumes no one');
SELECT is((tests.visit(:'code', NULL, 'wkm_stale')).status, 'full', 'an unknown member key resumes no one');
SELECT is((tests.visit(:'code', NULL, :'member_key' || E'\n')).member_key, :'member_key', 'the member key does');
SELECT tests.gives('user t:ana', 'DELETE FROM wicket.code_members WHERE display_name IS NULL', '1 rows');
SELECT tests.is_running(:'second', false, 'deleting a member ends its session');
SELECT is((tests.visit(:'code')).status, 'ok', 'deleting a member frees its seat');
SELECT code AS other_code FROM wicket.issue_code('t:ana', 'guest') \gset
SELECT ok((tests.visit(:'other_code', NULL, :'member_key')).member_key <> :'member_key', 'a key belongs to one code');

-- Rotation
SELECT tests.run('user t:ana', format('SELECT wicket.rotate_code(%L)', :'code_id')) AS rotated \gset
SELECT matches(:'rotated'::text, '^FAIR-[0-9A-F]{16}$', 'rotation gives a new string');
SELECT tests.is_running(:'dee', false, 'rotation ends the code''s sessions');
SELECT is((tests.visit(:'code')).status, 'invalid', 'the old string is invalid');
SELECT is((wicket_private.admit_visitor(:'code_id', wicket_private.code_hash(:'code'))).status, 'invalid',
          'a rotated code''s old string admits no one, even with the code''s id');
SELECT is((tests.visit(:'rotated')).status, 'full', 'members keep their seats through a rotation');
SELECT 'token ' || (tests.visit(:'rotated', NULL, :'member_key')).token AS dee \gset
SELECT tests.is_running(:'dee', true, 'a member can come back after a rotation');

SELECT wicket_private.set_code_string(:'code_id', NULL) AS suspended \gset
SELECT tests.is_running(:'dee', false, 'suspension ends the sessions');
SELECT is((tests.visit(:'rotated', NULL, :'member_key')).status, 'invalid', 'a suspended code''s string admits no one');
SELECT is((wicket_private.admit_visitor(:'code_id', NULL, NULL, :'member_key', gen_random_uuid())).status, 'invalid',
          'a suspended code admits no one through an embed');
SELECT wicket.rotate_code(:'code_id') AS rotated \gset
SELECT 'token ' || (tests.visit(:'rotated', NULL, :'member_key')).token AS dee \gset
SELECT tests.is_running(:'dee', true, 'a suspended code admits again once it is rotated');
SELECT is((wicket_private.admit_visitor(:'code_id', NULL, NULL, :'member_key')).status, 'invalid', 'an id alone admits no one');

SELECT tests.gives('user t:ana', format('SELECT wicket.revoke_code(%1$L), wicket.revoke_code(%1$L)', :'code_id'), 'true|false', 'revoke');
SELECT tests.is_running(:'dee', false, 'revocation ends the sessions');
SELECT is(tests.effective(:'code_id') || (tests.visit(:'rotated')).status, 'invalid',
          'a revoked code gives nothing and admits no one');
SELECT tests.gives('operator', $$UPDATE wicket.access_codes SET status = 'active'$$, 'ERROR 23000');
SELECT tests.gives('operator', format('SELECT wicket.rotate_code(%L)', :'code_id'), 'ERROR 55000',
                   'a revoked code cannot be rotated');

SELECT token, session_id FROM tests.visit(:'other_code') \gset leaving_
SELECT tests.gives('client', format('SELECT wicket.revoke_token(%L)', :'leaving_token'), 'true', 'a visitor revokes its own token');
SELECT tests.gives('user t:ana', format('SELECT wicket.end_visitor_session(%L)', :'leaving_session_id'), 'false', 'that has ended its session');

-- The global switch
INSERT INTO wicket.capabilities (id, always) VALUES ('clock', true);
SELECT tests.visitor(:'other_code') AS full_set,
       tests.visitor((wicket.issue_code('t:ana', 'guest', NULL, '{mail,clock}', '{research}')).code) AS narrow,
       tests.visitor((wicket.issue_code('t:bo', 'guest')).code) AS of_bo \gset
SELECT tests.gives('user t:ana', $$INSERT INTO wicket.capability_settings VALUES ('t:ana', 'spare', false)$$, '1 rows');
SELECT tests.is_running(:'full_set', true, 'switching off what a session never had leaves it');
SELECT tests.gives('user t:ana', $$INSERT INTO wicket.capability_settings VALUES ('t:ana', 'mail', false)$$, '1 rows');
SELECT tests.is_running(:'full_set', false, 'switching off a capability ends a session that had it');
SELECT tests.visitor(:'other_code') AS again \gset
SELECT tests.gives(:'again', $$SELECT wicket.can_use('mail'), wicket.can_use('book')$$, 'false|true', 'the next is narrower');
UPDATE wicket.capability_settings SET enabled = true WHERE capability_id = 'mail';
SELECT tests.is_running(:'full_set', false, 'switching on revives nothing');
SELECT tests.gives(:'again', $$SELECT wicket.can_use('mail')$$, 'true', 'switching a capability on widens a running session');
UPDATE wicket.capability_settings SET enabled = false;
SELECT tests.is_running(:'again', false, 'the next switch-off ends a session that was widened');
SELECT tests.visitor(:'other_code') AS again \gset
INSERT INTO wicket.capability_settings VALUES ('t:ana', 'search', false);
SELECT tests.is_running(:'again', false, 'a skill''s tool counts');
SELECT tests.visitor(:'other_code') AS again \gset
INSERT INTO wicket.capability_settings VALUES ('t:ana', 'clock', false);
DELETE FROM wicket.capabilities WHERE id = 'clock';
SELECT tests.is_running(:'again', false,
                        'switching off a capability that needs no grant ends sessions, even once it has left the catalog');
INSERT INTO wicket.capabilities (id, always) VALUES ('clock', true);
SELECT tests.gives(tests.visitor(:'other_code'), $$SELECT wicket.can_use('clock')$$, 'false',
                   'a capability that returns to the catalog is still switched off');
DELETE FROM wicket.capabilities WHERE id = 'clock';
SELECT tests.gives('user t:ana', $$INSERT INTO wicket.capability_settings VALUES ('t:ana', 'clok', false)$$, 'ERROR 23503');
SELECT tests.is_running(:'narrow', true, 'a session that was denied all of them runs on');
SELECT tests.is_running(:'of_bo', true, 'a switch-off does not end another owner''s session');

UPDATE wicket.users SET disabled_at = now() WHERE id = 't:ana';
SELECT tests.is_running(:'narrow', false, 'disabling the owner ends its sessions');
SELECT is((tests.visit(:'other_code')).status, 'invalid', 'a disabled owner''s codes admit no one');
UPDATE wicket.users SET disabled_at = NULL WHERE id = 't:ana';
SELECT tests.is_running(:'narrow', false, 'enabling an owner revives no session');
SELECT tests.is_running(tests.visitor(:'other_code'), true, 'an owner''s codes work again once it is enabled');

-- Time
SELECT * FROM wicket.issue_code('t:bo', 'guest') \gset
SELECT * FROM tests.visit(:'code') \gset
SELECT is(expires_at - v.created_at, interval '24 hours', 'a token lasts a day at most')
FROM wicket_private.tokens AS t JOIN wicket_private.visitor_sessions AS v ON v.id::text = t.session_id WHERE v.id = :'session_id';
SELECT is(:'expires_at' - created_at, interval '60 minutes', 'an idle session lasts an hour')
FROM wicket_private.visitor_sessions WHERE id = :'session_id';
UPDATE wicket_private.visitor_sessions SET ends_at = now() WHERE id = :'session_id';
SELECT tests.is_running('token ' || :'token', false, 'a session that was idle for an hour has ended');
SELECT tests.visitor(:'code') AS late \gset
UPDATE wicket.access_codes SET expires_at = clock_timestamp() WHERE id = :'code_id';
SELECT tests.is_running(:'late', false, 'a session ends when its code expires');
SELECT tests.gives('user t:bo', $$UPDATE wicket.access_codes SET expires_at = now() + interval '1 day'$$, '2 rows');
SELECT tests.is_running(:'late', false, 'extending the code then revives no session');
SELECT tests.visitor(:'code') AS later \gset
SELECT tests.gives('user t:bo', 'UPDATE wicket.access_codes SET expires_at = NULL', '2 rows');
SELECT tests.is_running(:'later', true,
                        'an expired code that is extended admits again, and extending it in time ends no session');

-- No code
SELECT is((wicket_private.admit_public_visitor(owner)).status, 'invalid', 'a site with no public role opens no public session')
FROM unnest('{t:bo,t:nobody,NULL}'::text[]) AS owner;
SELECT wicket.define_visitor_role('t:bo', 'public', '{book}') AS public_role \gset
UPDATE wicket.owners SET byoai_providers = '{acme}';
SELECT 'token ' || (wicket_private.admit_public_visitor('t:bo')).token AS early,
       'token ' || (wicket_private.admit_public_visitor('t:bo', ' ACME')).token AS byoai \gset
SELECT is((wicket_private.admit_public_visitor('t:bo', provider)).status, 'invalid', 'an unlisted provider is invalid')
FROM unnest('{other,""}'::text[]) AS provider;
SELECT bag_eq('SELECT mode, byoai_provider, gas_metered FROM wicket_private.visitor_sessions WHERE code_id IS NULL',
              $$VALUES ('public', NULL, true), ('byoai', 'acme', false)$$, 'a visitor''s own model uses no gas');
SELECT is(count(*), 1::bigint, 'sessions share the snapshot of an unchanged role') FROM wicket_private.snapshots WHERE code_id IS NULL;
SELECT wicket.define_visitor_role('t:bo', 'public', '{mail}') AS public_role \gset
SELECT 'token ' || (wicket_private.admit_public_visitor('t:bo')).token AS later \gset
SELECT tests.gives(:'early', 'SELECT name FROM wicket.snapshot_effective()', 'book', 'a public session is frozen');
SELECT tests.gives(:'later', 'SELECT name FROM wicket.snapshot_effective()', 'mail',
                   'the next public session gets the edited role');
SELECT throws_ok('DELETE FROM wicket_private.snapshots WHERE code_id IS NULL', '23000', NULL, 'a snapshot in use stays');

UPDATE wicket_private.visitor_sessions SET ends_at = now() - interval '25 hours'
WHERE snapshot_id = (SELECT id FROM wicket_private.snapshots WHERE capabilities = '{book}');
SELECT is(wicket_private.prune_visits(), 2::bigint, 'sessions are pruned a day after their end');
SELECT is(wicket_private.prune_visits('0'), 1::bigint, 'ended sessions are pruned sooner on request');
SELECT results_eq('SELECT capabilities FROM wicket_private.snapshots WHERE code_id IS NULL', $$VALUES ('{mail}'::text[])$$,
                  'pruning removes the snapshots that ended sessions leave unused');
SELECT tests.is_running(:'later', true, 'pruning leaves running sessions');
SELECT tests.gives('user t:bo', $$DELETE FROM wicket.roles WHERE name = 'public'$$, '1 rows');
SELECT tests.is_running(:'later', false, 'deleting the public role ends its sessions');

SELECT * FROM finish();
