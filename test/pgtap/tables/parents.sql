-- protect_by_parent: a row is read and written as the row that it refers to.
SELECT no_plan();
SET client_min_messages = error;
CALL tests.add_people();
SELECT wicket.grant_role('t:stranger', 'viewer', 'a') \gset
CREATE ROLE regress_owner;
CREATE ROLE regress_old;
GRANT CREATE ON SCHEMA public TO regress_owner;
SET ROLE regress_owner;
CREATE TABLE authors (id integer PRIMARY KEY);
CREATE TABLE tickets (gone integer, id integer PRIMARY KEY, g text);
ALTER TABLE tickets DROP gone;
CREATE TABLE comments (id integer PRIMARY KEY, ticket_id bigint REFERENCES tickets ON DELETE CASCADE ON UPDATE CASCADE,
                       author_id integer REFERENCES authors ON DELETE CASCADE);
CREATE TABLE files (id integer, comment_id integer REFERENCES comments ON DELETE CASCADE) PARTITION BY RANGE (id);
CREATE TABLE low_files PARTITION OF files FOR VALUES FROM (0) TO (100);
CREATE TABLE decoys (id integer PRIMARY KEY, g text);
CREATE TABLE pages (owner_id text COLLATE "C", uri text, published boolean, PRIMARY KEY (owner_id, uri));
CREATE TABLE chunks (uri varchar, owner_id text COLLATE "POSIX", FOREIGN KEY (owner_id, uri) REFERENCES pages);
INSERT INTO authors VALUES (1), (2);
INSERT INTO tickets VALUES (1, 'a'), (2, 'b'), (3, NULL);
INSERT INTO decoys VALUES (1, 'a'), (2, 'a'), (3, 'a');
INSERT INTO comments VALUES (10, 1, 1), (20, 2, 2), (30, 3, NULL), (40, NULL, NULL);
INSERT INTO files VALUES (1, 10), (2, 20);
INSERT INTO pages VALUES ('t:member', 'wiki://one'), ('t:admin', 'wiki://two');
INSERT INTO chunks SELECT uri, owner_id FROM pages;
GRANT ALL ON authors, tickets, comments, files, low_files, decoys, pages, chunks TO wicket_client, wicket_admin, regress_old;
RESET ROLE;
INSERT INTO wicket.owners (id, handle) VALUES ('t:member', 'member'), ('t:admin', 'ann');

SELECT throws_ok($$SELECT wicket.protect_by_parent('comments', 'ticket_id')$$, '55000', NULL, 'the parent must be protected first');
SELECT wicket.protect_by_agent_group('tickets', 'g'), wicket.protect_by_parent('comments', 'ticket_id'),
       wicket.protect_by_parent('files', 'comment_id'), wicket.protect_by_agent_group('decoys', 'g'),
       wicket.protect_by_corpus('pages', 'owner_id', 'uri'), wicket.protect_by_parent('chunks', 'uri') \gset
SELECT throws_ok($$SELECT wicket.protect_by_parent('comments', 'Id')$$, '22023', NULL, 'the column must exist');
SELECT throws_ok($$SELECT wicket.unprotect('tickets')$$, '2BP01', NULL, 'the parent cannot be unprotected first');

\set ids 'SELECT id FROM comments UNION ALL SELECT id FROM files ORDER BY 1'
SELECT tests.gives('operator', :'ids', '1, 2, 10, 20, 30, 40');
SELECT tests.gives('client', 'SELECT 1 FROM files WHERE id = 99', 'ERROR 28000');
SELECT tests.gives('user t:stranger', statement, expected, 'a viewer: ' || statement) FROM (VALUES
    (:'ids', '1, 10'),
    ('INSERT INTO files VALUES (3, 10)', 'ERROR 42501'),
    ('UPDATE comments SET id = id', '0 rows'),
    ('DELETE FROM low_files', '0 rows'),
    ('SELECT id FROM files FOR SHARE', ''),
    ('DELETE FROM authors WHERE id = 1', 'ERROR 42501')) AS t (statement, expected);
SELECT wicket.define_role('blind', '{write}', 'a'), wicket.grant_role(wicket.ensure_user('t', 'blind'), 'blind', 'a');
SELECT tests.gives('user t:blind', 'DELETE FROM authors WHERE id = 1', 'ERROR 42501', 'a cascade changes no row that the actor cannot read');
BEGIN;
ALTER TABLE files ADD author_id integer REFERENCES authors ON DELETE CASCADE;
INSERT INTO authors VALUES (3);
UPDATE files SET author_id = 3 WHERE id = 1;
ALTER TABLE comments OWNER TO regress_old;
COMMIT;
SELECT tests.gives('user t:blind', 'DELETE FROM authors WHERE id = 3', 'ERROR 42501', 'a cascade changes no unreadable row whose parent has another owner');
ALTER TABLE files DROP author_id;
ALTER TABLE comments OWNER TO regress_owner;
GRANT ALL ON comments TO regress_old;
SELECT tests.gives('user t:member', statement, expected, 'a member: ' || statement) FROM (VALUES
    ('INSERT INTO files VALUES (3, 10)', '1 rows'),
    ('INSERT INTO files VALUES (4, 20)', 'ERROR 42501'),
    ('INSERT INTO files VALUES (4, 99)', 'ERROR 42501'),
    ('INSERT INTO files VALUES (4, NULL)', 'ERROR 42501'),
    ('UPDATE comments SET ticket_id = 2', 'ERROR 42501'),
    ('INSERT INTO comments VALUES (10, 1) ON CONFLICT (id) DO UPDATE SET id = 10 WHERE comments.author_id = 1', '1 rows'),
    ('INSERT INTO comments VALUES (20, 1) ON CONFLICT (id) DO UPDATE SET id = 20 WHERE comments.author_id = 1', 'ERROR 42501'),
    ('DELETE FROM authors WHERE id = 2', 'ERROR 42501'),
    ('INSERT INTO tickets VALUES (5, ''a'')', '1 rows'),
    ('INSERT INTO comments VALUES (50, 5)', '1 rows'),
    ('INSERT INTO files VALUES (5, 50)', '1 rows'),
    ('UPDATE tickets SET id = 6 WHERE id = 5', '1 rows'),
    ('DELETE FROM tickets WHERE id = 6', '1 rows'),
    (:'ids', '1, 3, 10'),
    ('SELECT uri FROM chunks', 'wiki://one'),
    ('INSERT INTO chunks VALUES (''wiki://two'', ''t:admin'')', 'ERROR 42501'),
    ('DELETE FROM chunks', '1 rows')) AS t (statement, expected);

CREATE TABLE boards AS SELECT n::bigint AS id, CASE WHEN n % 500 = 0 THEN 'a' ELSE 'other' || n END AS g FROM generate_series(1, 1000) AS n;
ALTER TABLE boards ADD PRIMARY KEY (id);
CREATE TABLE cards (board_id integer REFERENCES boards);
INSERT INTO cards SELECT n % 1000 + 1 FROM generate_series(1, 5000) AS n UNION ALL SELECT NULL;
CREATE INDEX ON cards (board_id);
ANALYZE boards, cards;
GRANT ALL ON boards, cards TO wicket_client, wicket_admin, regress_old;
CREATE ROLE regress_host IN ROLE wicket_host;
SELECT wicket.protect_by_agent_group('boards', 'g', exempt_roles => '{regress_host}'), wicket.protect_by_parent('cards', 'board_id') \gset
SELECT matches(tests.run('user t:member', 'EXPLAIN TABLE cards'), 'Index Cond: .board_id = ANY', 'the visible parents are looked up in the key''s index');
PREPARE counted AS SELECT count(*) AS n FROM cards;
SELECT tests.gives('user t:member', 'EXECUTE counted', '10');
SELECT tests.gives('user t:member_b', 'EXECUTE counted', '0');
SELECT tests.gives('operator', 'EXECUTE counted', '5001');
SELECT tests.gives('user t:member', 'UPDATE cards SET board_id = board_id', '10 rows');
SET SESSION AUTHORIZATION regress_host;
BEGIN;
SELECT wicket.act_as_user('t:member') \gset
EXECUTE counted \gset bound_
COMMIT;
EXECUTE counted \gset unbound_
RESET SESSION AUTHORIZATION;
SELECT is(ARRAY[:bound_n, :unbound_n], '{10,5001}', 'an exempt role does not keep the plan that it had while bound');

SELECT wicket.protect_by_agent_group('tickets', 'g', write_permission => 'tickets.write', shared_rows => true, exempt_roles => '{regress_old}') \gset
ALTER TABLE tickets RENAME id TO number;
ALTER TABLE tickets ADD title text;
ALTER TABLE tickets RENAME TO cases;
SELECT is_empty($$SELECT * FROM wicket.doctor() WHERE severity = 'error' OR problem ~ 'foreign key'$$, 'changing the parent leaves no fault');
SELECT tests.gives('user t:member', 'DELETE FROM files', '0 rows', 'a new permission at the top holds two levels down');
SELECT tests.gives('user t:admin', 'UPDATE comments SET id = id RETURNING id', '10', 'the child of a shared row is not written');
SELECT tests.gives('user t:admin', :'ids', '1, 3, 10, 30', 'the child of a shared row is read');
SET ROLE regress_old;
WITH changed AS (UPDATE comments SET id = id RETURNING 1) SELECT count(*) + (SELECT count(*) FROM files) AS reached FROM changed \gset
RESET ROLE;
ALTER TABLE comments DROP CONSTRAINT comments_ticket_id_fkey, ADD FOREIGN KEY (ticket_id) REFERENCES decoys;
SELECT is(:reached, 7, 'an exemption reaches the children');
SELECT tests.gives('user t:member', :'ids', '', 'a key that is turned to another table closes the table and those below');
SELECT isnt_empty($$SELECT FROM wicket.doctor() WHERE problem ~ 'lost the foreign key'$$, 'doctor reports the lost key');
SELECT tests.gives('user t:owner', 'DELETE FROM cases WHERE number = 2', 'ERROR 55000', 'with no key, no actor makes an orphan');
ALTER TABLE cases ADD code integer UNIQUE;
ALTER TABLE comments ADD CONSTRAINT other FOREIGN KEY (ticket_id) REFERENCES cases (code) NOT VALID;
SELECT tests.gives('user t:owner', 'DELETE FROM cases WHERE number = 2', 'ERROR 55000', 'a key to another column lets no actor make an orphan');
ALTER TABLE comments DROP CONSTRAINT other;
SELECT :SERVER_VERSION_NUM >= 180000 AS has_unenforced_keys \gset
\if :has_unenforced_keys
ALTER TABLE comments ADD CONSTRAINT other FOREIGN KEY (ticket_id) REFERENCES cases NOT ENFORCED;
SELECT tests.gives('user t:owner', 'DELETE FROM cases WHERE number = 2', 'ERROR 55000', 'a key that is not enforced lets no actor make an orphan');
ALTER TABLE comments DROP CONSTRAINT other;
\endif
ALTER TABLE comments ADD CONSTRAINT back FOREIGN KEY (ticket_id) REFERENCES cases NOT VALID;
SELECT tests.gives('user t:member', :'ids', '', 'a key that is not valid opens nothing');
SELECT tests.gives('user t:owner', 'DELETE FROM cases WHERE number = 2', 'ERROR 23503', 'a key that is not valid lets no actor make an orphan');
ALTER TABLE comments VALIDATE CONSTRAINT back;
SELECT tests.gives('user t:owner', 'UPDATE comments SET id = id WHERE false RETURNING id', '', 'a parent with its keys can be changed');
SELECT max(id) AS before_drop FROM wicket.audit_log \gset
ALTER TABLE files DROP CONSTRAINT files_comment_id_fkey;
SELECT tests.gives('user t:member', 'TABLE low_files', '', 'a partition closes with its table');
SELECT tests.gives('user t:owner', 'UPDATE comments SET id = -id', 'ERROR 55000',
                   'with no foreign key, no actor changes the key of a parent row');
ALTER TABLE files ADD FOREIGN KEY (comment_id) REFERENCES comments;
SELECT tests.gives('user t:member', 'SELECT id FROM low_files ORDER BY 1', '1, 3', 'the keys open the tables again');
SELECT is(array_agg(detail ->> 'problem' ORDER BY id),
          ARRAY['a protected table has no valid foreign key to its parent',
                'a protected table is closed, though the foreign key to its parent is back'],
          'closing and opening a table are one repair each')
FROM wicket.audit_log WHERE id > :before_drop AND subject = 'public.files';
DROP TABLE cases CASCADE;
SELECT tests.gives('user t:owner', :'ids', '', 'dropping the parent closes the table');
SELECT ok(wicket.unprotect('files') AND wicket.unprotect('comments'), 'tables are unprotected from the bottom up');
SELECT * FROM finish();
