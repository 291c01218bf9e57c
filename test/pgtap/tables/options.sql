-- protect_by_agent_group: column types, permissions, shared rows and exempt roles.
SELECT no_plan();
SET client_min_messages = warning;
CALL tests.add_people();
INSERT INTO wicket.agent_groups (id, name) VALUES ('7', 'Seven'), ('8', 'Eight'), ('08', 'Not eight');
SELECT wicket.define_role('clerk', '{read,tickets.read,tickets.write}'), wicket.grant_role('t:member', 'member', '7'),
       wicket.grant_role('t:member', 'member', '08'), wicket.grant_role('t:stranger', 'viewer', '7'),
       wicket.grant_role('t:admin', 'clerk', '7') \gset
CREATE ROLE regress_old;
CREATE ROLE regress_host IN ROLE wicket_host;
CREATE DOMAIN number AS bigint;
CREATE DOMAIN team AS number;
CREATE TABLE authors (id integer PRIMARY KEY);
CREATE TABLE tickets (id integer PRIMARY KEY, team_id integer, author_id integer REFERENCES authors ON DELETE CASCADE);
CREATE TABLE wide (team_id team);
INSERT INTO authors VALUES (1), (2);
INSERT INTO tickets VALUES (1, 7, 1), (2, 8, NULL), (3, NULL, NULL), (4, 8, 2);
INSERT INTO wide SELECT n FROM generate_series(1, 5000) AS n UNION ALL SELECT NULL;
CREATE INDEX ON wide (team_id);
ANALYZE wide;
GRANT ALL ON authors, tickets, wide TO wicket_client, regress_old;
SELECT wicket.protect_by_agent_group('tickets', 'team_id'), wicket.protect_by_agent_group('wide', 'team_id') \gset

\set ids 'SELECT id FROM tickets ORDER BY 1'
SELECT tests.gives('user t:member', :'ids', '1', 'a number stands only for the group whose id is its text');
SELECT tests.gives('user t:member', 'TABLE wide', '7', 'a domain over a domain over bigint names a group');
SELECT tests.gives('user t:stranger', statement, expected, 'a viewer: ' || statement) FROM (VALUES
    (:'ids', '1'),
    ('INSERT INTO tickets VALUES (5, 7)', 'ERROR 42501'),
    ('INSERT INTO tickets VALUES (1, 7) ON CONFLICT (id) DO UPDATE SET id = 1', 'ERROR 42501'),
    ('UPDATE tickets SET id = id', '0 rows'),
    ('DELETE FROM tickets', '0 rows'),
    ('SELECT id FROM tickets FOR KEY SHARE', ''),
    ('DELETE FROM authors WHERE id = 1', 'ERROR 42501')) AS t (statement, expected);

SELECT wicket.protect_by_agent_group('tickets', 'team_id', write_permission => ' Tickets.Write ') \gset
SELECT wicket.protect_by_agent_group('tickets', 'team_id', shared_rows => true) \gset
SELECT tests.gives('user t:member', 'UPDATE tickets SET id = id', '0 rows', 'a second call keeps the permission that it leaves out');
SELECT tests.gives('user t:admin', 'UPDATE tickets SET id = id RETURNING id', '1', 'the named permission writes, but no shared row');
SELECT tests.gives('user t:admin', 'UPDATE tickets SET team_id = NULL', 'ERROR 42501', 'a user cannot share a row');
SELECT tests.gives('user t:owner', 'INSERT INTO tickets VALUES (6, NULL)', 'ERROR 42501', 'an owner cannot add a shared row');
SELECT tests.gives('user t:member_b', :'ids', '3', 'every user reads a shared row');
SELECT tests.gives('agent b', :'ids', '3', 'every agent reads a shared row');
SELECT tests.gives('as host', :'ids', '', 'the host reads no shared row');
SELECT tests.gives('client', 'SELECT id FROM tickets WHERE team_id IS NULL', 'ERROR 28000', 'a shared row needs an actor');
SELECT wicket.protect_by_agent_group('tickets', 'team_id', read_permission => 'tickets.read', shared_rows => false) \gset
SELECT tests.gives('user t:member', :'ids', '', 'read is not enough once another permission is named');
SELECT tests.gives('user t:admin', :'ids', '1', 'the named permission reads');
SELECT wicket.protect_by_agent_group('tickets', 'team_id', shared_rows => true) \gset
SELECT tests.run('user t:admin', $$SELECT wicket.issue_token(permissions => '{tickets.read}')$$) AS token \gset
SELECT tests.gives('token ' || :'token', :'ids', '1, 3', 'a token that is limited to the table''s permission reads its shared rows');
SELECT tests.run('user t:admin', $$SELECT wicket.issue_token(permissions => '{read}')$$) AS token \gset
SELECT tests.gives('token ' || :'token', :'ids', '', 'a token without the table''s permission reads no shared row');

SELECT throws_ok(format('SELECT wicket.protect_by_agent_group(''tickets'', ''team_id'', %s)', argument), '22023', NULL, argument || ' is refused')
FROM unnest(ARRAY[$$read_permission => ''$$, $$write_permission => 'a,b'$$, $$exempt_roles => '{wicket_client}'$$,
                  $$exempt_roles => '{NULL}'$$]) AS argument;

SELECT count(wicket.protect_by_agent_group(t, 'team_id', exempt_roles => '{regress_old,regress_host}', shared_rows => t = 'wide'::regclass))
FROM unnest('{tickets,wide}'::regclass[]) AS t \gset
SELECT is(count(*), 4::bigint, 'doctor warns of each exemption') FROM wicket.doctor() WHERE problem ~ 'exempts';
SELECT tests.gives('host', :'ids', 'ERROR 28000', 'a role that is not named is not exempt');
SELECT matches(tests.run('user t:member', 'EXPLAIN TABLE wide'), 'BitmapOr', 'the index serves beside shared rows and exempt roles');

SET plan_cache_mode = force_generic_plan;
PREPARE counted AS SELECT count(*) AS n FROM wide;
SET SESSION AUTHORIZATION regress_host;
EXECUTE counted \gset unbound_
BEGIN;
DECLARE early CURSOR FOR SELECT count(*) AS n FROM wide;
SELECT wicket.act_as_user('t:member') \gset
EXECUTE counted \gset bound_
FETCH early \gset cursor_
DISCARD PLANS;
EXECUTE counted \gset replanned_
COMMIT;
EXECUTE counted \gset again_
SET SESSION AUTHORIZATION regress_old;
DELETE FROM authors WHERE id = 2;
INSERT INTO tickets VALUES (9, NULL);
SELECT string_agg(id::text, ' ' ORDER BY id) AS left FROM tickets \gset
RESET SESSION AUTHORIZATION;
SELECT is(ARRAY[:unbound_n, :bound_n, :cursor_n, :replanned_n, :again_n], '{5001,2,2,2,5001}',
          'a plan and a cursor stay right as an exempt role binds and unbinds');
SELECT is(:'left'::text, '1 2 3 9', 'an exempt role writes every row, through a foreign key too');

GRANT wicket_client TO regress_old;
SELECT throws_ok('SET LOCAL ROLE regress_old; TABLE tickets', '28000', NULL, 'a role that becomes a client is no longer exempt');
SELECT is_empty($$SELECT * FROM wicket.doctor() WHERE severity = 'error'$$, 'doctor finds no error');

CREATE TABLE articles (g text REFERENCES wicket.agent_groups ON DELETE SET NULL);
INSERT INTO articles VALUES ('08');
SELECT wicket.protect_by_agent_group('articles', 'g', shared_rows => true) \gset
SELECT tests.gives('user t:owner', $$DELETE FROM wicket.agent_groups WHERE id = '08'$$, 'ERROR 42501', 'deleting a group does not share its rows');
CREATE TABLE companies (id text PRIMARY KEY);
CREATE TABLE posts (author_id integer REFERENCES authors ON DELETE SET NULL,
                    company text REFERENCES companies ON DELETE SET DEFAULT ON UPDATE CASCADE) PARTITION BY LIST (company);
CREATE TABLE all_posts PARTITION OF posts DEFAULT;
INSERT INTO companies VALUES ('a');
INSERT INTO posts VALUES (1, 'a'), (1, NULL);
GRANT ALL ON authors, companies, posts TO wicket_admin;
SELECT wicket.protect_by_agent_group('posts', 'company', shared_rows => true) \gset
ALTER TABLE posts RENAME company TO g;
SELECT tests.gives(who, statement, 'ERROR 42501', format('%s shares no row by a cascade: %s', who, statement))
FROM unnest('{operator,superuser}'::text[]) AS who,
     unnest(ARRAY[$$DELETE FROM wicket.agent_groups WHERE id = '08'$$, 'DELETE FROM companies']) AS statement;
SELECT tests.gives('operator', statement, '1 rows', 'beside shared rows, the operator may still ' || statement)
FROM unnest(ARRAY['DELETE FROM authors WHERE id = 1', $$UPDATE companies SET id = 'b'$$, $$UPDATE posts SET g = NULL WHERE g = 'b'$$]) AS statement;
CREATE TABLE drafts (author_id integer REFERENCES authors ON DELETE SET NULL ON UPDATE CASCADE,
                     g integer GENERATED ALWAYS AS (author_id) STORED);
INSERT INTO authors VALUES (6);
INSERT INTO drafts VALUES (6);
SELECT wicket.protect_by_agent_group('drafts', 'g', shared_rows => true) \gset
SELECT tests.gives('operator', 'UPDATE authors SET id = 7', '1 rows', 'a cascade may change a generated group');
SELECT tests.gives('operator', 'DELETE FROM authors', 'ERROR 42501', 'a cascade may not clear a generated group');
SELECT wicket.protect_by_agent_group('drafts', 'g', shared_rows => false) \gset
SELECT tests.gives('operator', 'DELETE FROM authors', '1 rows', 'the operator''s cascade may clear a group once no row is shared');

DELETE FROM wicket.agent_groups WHERE id = '8';
SELECT throws_ok($$SELECT wicket.create_agent_group('8', 'Again')$$, '55000', NULL, 'a deleted id that an integer column carries is not reused');

CREATE TABLE events (g text);
CREATE TABLE old_events (note text);
CREATE TABLE oldest_events () INHERITS (old_events);
ALTER TABLE old_events ADD g text, INHERIT events;
SELECT wicket.protect_by_agent_group('events', 'g'), wicket.declare_unprotected('old_events', 'an archive') \gset
INSERT INTO oldest_events (g) VALUES (wicket.create_agent_group('archived', 'Archived'));
DELETE FROM wicket.agent_groups WHERE id = 'archived';
SELECT throws_like($$SELECT wicket.create_agent_group('archived', 'Again')$$, '%rows of table public.oldest_events still carry it',
                   'a deleted id is not reused while a protected parent shows it in an open child');
ALTER TABLE old_events NO INHERIT events;
SELECT lives_ok($$SELECT wicket.create_agent_group('archived', 'Again')$$, 'a table that has left its parent holds no id back');
SELECT * FROM finish();
