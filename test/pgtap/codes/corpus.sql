-- can_read_uri and protect_by_corpus: who reads and writes what, under every plan.
SELECT no_plan();
\i test/pgtap/codes/glob_model.psql
CALL tests.add_people();
INSERT INTO wicket.users (id) VALUES ('t:ana'), ('t:bo');
INSERT INTO wicket.owners (id, handle) VALUES ('t:ana', 'ana'), ('t:bo', 'bo');

SELECT tests.visitor_with('t:ana', '{wiki://**}', '{wiki://private/**}') AS visitor,
       tests.visitor_with('t:ana', '{**}', published_only => true) AS reader,
       tests.visitor_with('t:ana', '{**}') AS trusted,
       tests.visitor_with('t:ana', '{}') AS blind,
       tests.visitor_with('t:bo', '{**}') AS other \gset

CREATE TABLE docs (id integer, "Owner" varchar(40), uri varchar, live boolean);
INSERT INTO docs VALUES
    (1, 't:ana', 'wiki://a', true), (2, 't:ana', 'wiki://b/c', false), (3, 't:ana', 'wiki://private/d', true),
    (4, 't:ana', 'blog://e', NULL), (5, 't:ana', 'raw://f', true), (6, 't:ana', NULL, true),
    (7, 't:bo', 'wiki://a', true), (8, NULL, 'wiki://a', true), (9, 't:stranger', 'wiki://a', true);
GRANT ALL ON docs TO wicket_client;
ALTER TABLE docs OWNER TO wicket_admin;

SELECT tests.gives('host', $$SELECT wicket.protect_by_corpus('docs', 'Owner', 'uri')$$, 'ERROR 42501');
SELECT tests.gives('operator', format('SELECT wicket.protect_by_corpus(%s)', arguments), 'ERROR 22023')
FROM unnest(ARRAY[$$'docs', 'owner', 'uri'$$, $$'docs', 'id', 'uri'$$, $$'docs', 'Owner', NULL$$,
                  $$'docs', 'Owner', 'uri', 'uri'$$, $$NULL, 'Owner', 'uri'$$]) AS arguments;
SELECT tests.gives('operator', $$SELECT wicket.protect_by_corpus('docs', 'Owner', 'uri', 'live')$$, '');
SELECT tests.gives('operator', $$SELECT wicket.protect_by_corpus('docs', 'Owner', 'uri', 'live')$$, '',
                   'a corpus can be protected a second time');
SELECT tests.gives('operator', $$SELECT wicket.protect_by_corpus('docs', 'Owner', 'uri')$$, 'ERROR 55000');

SET jit = off;
SET plan_cache_mode = force_generic_plan;
PREPARE listing AS SELECT id FROM docs ORDER BY id;
CREATE VIEW checks AS
SELECT format('SELECT tests.gives(%L, %L, %L)', who, 'EXECUTE listing', ids)
FROM (VALUES (:'visitor', '1, 2'), ('operator', '1, 2, 3, 4, 5, 6, 7, 8, 9'), (:'reader', '1, 3'), (:'trusted', '1, 2, 3, 4'),
             (:'blind', ''), (:'other', '7'), ('user t:ana', '1, 2, 3, 4, 5, 6'), ('user t:bo', '7'), ('user t:owner', ''),
             ('user t:stranger', ''), ('agent a - t:ana', ''), ('host', 'ERROR 28000'), ('client', 'ERROR 28000')) AS t (who, ids);
TABLE checks \gexec

SET enable_seqscan = off;
CREATE INDEX by_owner ON docs ("Owner", id);
TABLE checks \gexec
SELECT matches(tests.run(replace(:'visitor', 'token', 'hosted'), 'EXPLAIN SELECT id FROM docs'),
               'Index Cond: [^,]*actor_tenant', 'the owner''s index is used');

-- One role throughout, so that only the binding tells the operator from a user.
SET ROLE wicket_admin;
BEGIN;
SELECT FROM wicket.act_as_user('t:bo') \gset
EXECUTE listing \gset bound_
COMMIT;
EXECUTE listing \g /dev/null
\set rows :ROW_COUNT
RESET ROLE;
SELECT is(ARRAY[:bound_id, :rows], '{7,9}', 'the operator does not inherit a bound actor''s plan');

DROP INDEX by_owner;
CREATE INDEX by_owner ON docs USING hash ("Owner");
TABLE checks \gexec
DROP INDEX by_owner;
RESET enable_seqscan;

-- Writing.
SELECT tests.gives(:'trusted', $$INSERT INTO docs VALUES (10, 't:ana', 'wiki://new')$$, 'ERROR 42501');
SELECT tests.gives(:'trusted', 'UPDATE docs SET live = true', '0 rows');
SELECT tests.gives(:'trusted', 'DELETE FROM docs', '0 rows');
SELECT tests.gives(:'trusted', 'SELECT id FROM docs FOR UPDATE', '');
SELECT tests.gives(:'trusted', 'TRUNCATE docs', 'ERROR 42501');
SELECT is(tests.run('user t:stranger', format($$INSERT INTO docs VALUES (10, %L, 'wiki://new')$$, owner_id), true),
          'ERROR 42501: user "t:stranger" cannot write to a corpus', 'a user who is no owner is told so, for ' || owner_id)
FROM unnest('{t:stranger,t:ana,t:nobody}'::text[]) AS owner_id;
SELECT tests.gives('user t:stranger', 'UPDATE docs SET live = true', '0 rows');
SELECT matches(tests.run('user t:bo', $$INSERT INTO docs VALUES (10, 't:ana', 'wiki://new')$$, true),
               '^ERROR 42501: new row violates', 'an owner cannot add a row for another');
SELECT tests.gives('user t:bo', $$INSERT INTO docs VALUES (10, 't:bo', 'raw://new')$$, '1 rows');
SELECT tests.gives('user t:bo', $$UPDATE docs SET "Owner" = 't:ana'$$, 'ERROR 42501');
SELECT tests.gives('user t:bo', 'UPDATE docs SET live = false', '2 rows');
SELECT tests.gives('user t:bo', 'DELETE FROM docs', '2 rows');

SELECT tests.gives(:'visitor', format('SELECT wicket.can_read_uri(%L, %L)', 't:ana', uri), expected, uri)
FROM (VALUES ('wiki://%70rivate/d', 'false'), ('wiki://private%2Fd', 'false'), ('wiki://%2570rivate/%E2%00', 'false'),
             ('wiki://%70ublic/d', 'true'), ('wiki://caf%E9', 'true'), ('%77iki://a', 'false')) AS t (uri, expected);

-- What no glob opens, and what only looks like it.
SELECT tests.gives(:'trusted', format('SELECT wicket.can_read_uri(%L, %L)', 't:ana', uri), 'false', format('%s is off limits', to_json(uri)))
FROM unnest(ARRAY[
    'raw://a', 'RAW://a', ' Raw://a', 'raw:a', '%72aw://a', '.', '..', '../a', 'w://..', 'w://a/.', 'w://a/./b', 'w://a/../b', 'w:../a',
    'w://a\..\b', 'w://a/%2e%2E/b', 'w://a/.%2e', 'w://a%2F..%5cb', 'w://a/%252e%252e/b', 'w://a/%25%32%65/b', 'w://a/..?q', 'w://a/..#f',
    'w://a/..;/b', 'w://a/.. ', 'w://a/..%00', 'w://a.b/c.d/..', 'w://100%/..', E'w://a\n', E'w://\ta', E'w://a\x7f', U&'w://a\0085']) AS uri;
SELECT tests.gives(:'trusted', format('SELECT wicket.can_read_uri(%L, %L)', 't:ana', uri), 'false', format('%s is off limits', uri))
FROM unnest(ARRAY['w://a/\FF0E\FF0E/b', '\FF52\FF41\FF57://a', 'raw\FF1Aa', 'w://a\FF0F..\FF3Cb', 'w://a/\2025/b', '\3000raw://a',
                  'w://a/%EF%BC%8E%EF%BC%8E/b', 'w://a/\FF052e\FF052e/b', 'w://%\FF170rivate']) AS escaped, tests.unicode(escaped, 'raw:') AS uri;
SELECT tests.gives(:'trusted', format('SELECT wicket.can_read_uri(%L, %L)', 't:ana', uri), 'true', format('%L is not', uri))
FROM unnest(ARRAY[
    '', 'raw', 'rawhide://a', 'w://raw://a', 'w://a/.b', 'w://a/..b', 'w://a/b..', 'w://a/...', 'w://a./b', 'w://a%2eb/',
    'w://100%', 'w://a/%2', 'w://a/. b', tests.unicode('w://\00E9/\8A9E', U&'w://\00E9')]) AS uri;
SELECT tests.gives(:'reader', $$SELECT wicket.can_read_uri('t:ana', 'a'), wicket.can_read_uri(NULL, 'a', true) AS b$$, 'false|false');
SELECT tests.gives(:'trusted', $$
    SELECT count(*) FROM generate_series(1, 255) AS code, generate_series(1, 20) AS place
    WHERE wicket.can_read_uri('t:ana', overlay(repeat('x', 20) PLACING chr(code) FROM place)) = (code < 32 OR code BETWEEN 127 AND 159)$$,
    '0', 'every control character is found, wherever it stands');

-- A public session has a snapshot but no code.
SELECT FROM wicket.define_visitor_role('t:ana', 'public', corpus_uris => '{wiki://*}') \gset
SELECT 'token ' || token AS passer_by FROM wicket_private.admit_public_visitor('t:ana') \gset
SELECT tests.gives(:'passer_by', 'EXECUTE listing', '1');

-- Only the code decides, and only while it lasts.
DELETE FROM wicket.role_corpus_uris;
SELECT tests.gives(:'visitor', 'EXECUTE listing', '1, 2', 'editing the role changes nothing');
SELECT count(wicket.revoke_code(id)) FROM wicket.access_codes \gset
SELECT tests.gives(:'visitor', 'EXECUTE listing', 'ERROR 28000', 'revoking the code ends its visitor''s reading');

INSERT INTO wicket.owners (id, handle) VALUES ('t:stranger', 'stranger');
SELECT tests.gives('user t:stranger', 'EXECUTE listing', '9', 'a new owner has its rows at once');
DELETE FROM wicket.owners WHERE id = 't:stranger';
SELECT tests.gives('user t:stranger', 'EXECUTE listing', '', 'a former owner loses its rows at once');

SELECT tests.gives('operator', $$SELECT wicket.unprotect('docs')$$, 'true');
SELECT tests.gives('client', 'DELETE FROM docs', '8 rows');

SELECT * FROM finish();
