-- Upserts, MERGE and foreign keys' actions, where they meet a hidden row.
SELECT no_plan();
CALL tests.add_people();

CREATE TABLE notes (id integer PRIMARY KEY, g text, body text);
CREATE TABLE parts (id integer PRIMARY KEY, g text, body text) PARTITION BY HASH (id);
CREATE TABLE part (body text, g text, id integer NOT NULL);
ALTER TABLE parts ATTACH PARTITION part FOR VALUES WITH (MODULUS 1, REMAINDER 0);
INSERT INTO notes VALUES (1, 'a', '0'), (2, 'b', 'secret');
INSERT INTO parts TABLE notes;
GRANT ALL ON notes, parts TO wicket_client;
SELECT wicket.protect_by_agent_group(tbl, 'g') FROM unnest('{notes,parts}'::regclass[]) AS tbl \g /dev/null
CREATE VIEW recent WITH (security_invoker) AS TABLE notes;
GRANT ALL ON recent TO wicket_client;

SELECT tests.gives('user t:member', format(statement, tbl, id, condition), expected)
FROM unnest('{notes,parts,recent}'::text[]) AS tbl,
     unnest(ARRAY[$$INSERT INTO %s AS n VALUES (%s, 'a', '') ON CONFLICT (id) DO UPDATE SET body = '0' WHERE %s$$]) AS statement,
     (VALUES (2, 'n.body::integer = 0', 'ERROR 42501'),
             (2, $$n.body = 'guess'$$, 'ERROR 42501'),
             (2, 'false', 'ERROR 42501'),
             (2, 'EXISTS (SELECT WHERE n.body::integer = 0)', 'ERROR 42501'),
             (1, 'n.body::integer = 0', '1 rows'),
             (1, 'n.body::integer = 1', '0 rows')) AS cases (id, condition, expected);
SELECT tests.gives('user t:member', statement, expected)
FROM (VALUES
    ($$INSERT INTO notes VALUES (2, 'a', '') ON CONFLICT (id) DO UPDATE SET body = notes.body::integer$$, 'ERROR 42501'),
    ($$WITH w AS (INSERT INTO notes VALUES (2, 'a', '') ON CONFLICT (id) DO UPDATE SET body = ''
                  WHERE notes.body::integer = 0) SELECT 1$$, 'ERROR 42501'),
    ($$INSERT INTO notes VALUES (2, 'a', '') ON CONFLICT DO NOTHING$$, '0 rows'),
    ($$MERGE INTO notes USING (SELECT 2) AS s (id) ON notes.id = s.id AND body::integer = 0
       WHEN MATCHED AND body::integer = 0 THEN UPDATE SET body = body::integer$$, '0 rows'),
    ($$MERGE INTO notes USING (SELECT) AS s ON true WHEN MATCHED AND body::integer = 1 THEN DELETE$$, '0 rows'),
    ($$UPDATE notes SET body = body::integer WHERE body::integer = 1$$, '0 rows')) AS cases (statement, expected);

INSERT INTO wicket.sessions (id, agent_group_id) VALUES ('secret', 'b');
SELECT tests.gives('user t:admin', $$INSERT INTO wicket.sessions AS s (id, agent_group_id) VALUES ('secret', 'a')
                                     ON CONFLICT (id) DO UPDATE SET id = s.id WHERE s.agent_group_id::integer = 0$$,
                   'ERROR 42501', 'an upsert runs no condition on a hidden row of the extension''s own tables');

-- Note 3 has a reply in its own group, and note 4 one in another.
CREATE ROLE regress_owner IN ROLE wicket_admin;
CREATE FUNCTION cascade(action text, who text, statement text, partitioned boolean DEFAULT false) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    result text;
BEGIN
    INSERT INTO notes VALUES (3, 'a'), (4, 'a');
    EXECUTE format('CREATE TABLE replies (note integer DEFAULT 1 REFERENCES notes %s, g text) %s',
                   action, CASE WHEN partitioned THEN 'PARTITION BY LIST (g)' END);
    IF partitioned THEN
        CREATE TABLE all_replies PARTITION OF replies DEFAULT;
    END IF;
    ALTER TABLE replies OWNER TO regress_owner;
    INSERT INTO replies VALUES (3, 'a'), (4, 'b');
    PERFORM wicket.protect_by_agent_group('replies', 'g');
    result := tests.run(who, statement);
    RAISE no_data_found;
EXCEPTION WHEN no_data_found THEN
    RETURN result;
END
$$;
SELECT is(cascade(event || action, who, format(statement, id), partitioned), expected,
          format('%s%s%s, from note %s, as %s: %s', event, action, CASE WHEN partitioned THEN ' into a partition' END,
                 id, who, expected))
FROM (VALUES ('ON DELETE ', 'DELETE FROM notes WHERE id = %s'),
             ('ON UPDATE ', 'UPDATE notes SET id = 9 WHERE id = %s')) AS events (event, statement),
     unnest('{CASCADE,SET NULL,SET DEFAULT}'::text[]) AS action,
     unnest('{f,t}'::boolean[]) AS partitioned,
     (VALUES ('user t:member', 3, '1 rows'), ('user t:member', 4, 'ERROR 42501'),
             ('user t:global', 4, '1 rows'), ('operator', 4, '1 rows')) AS cases (who, id, expected);
SELECT is(cascade('ON DELETE SET NULL CHECK (note IS NOT NULL)', 'user t:member', 'DELETE FROM notes WHERE id = 4'),
          'ERROR 42501', 'a cascade is refused before a constraint''s error can print the hidden row');

CREATE FUNCTION purge() RETURNS integer LANGUAGE sql SECURITY DEFINER AS 'DELETE FROM notes WHERE id = 4 RETURNING id';
SELECT is(cascade('ON DELETE CASCADE', 'user t:member', 'SELECT purge()'), '4',
          'a definer function that bypasses row-level security does so in its cascades too');

CREATE TABLE teams (id text PRIMARY KEY);
CREATE TABLE tasks (g text REFERENCES teams ON UPDATE CASCADE ON DELETE SET NULL);
CREATE TABLE files (g text REFERENCES wicket.agent_groups ON DELETE CASCADE);
INSERT INTO teams VALUES ('a');
INSERT INTO tasks VALUES ('a');
INSERT INTO wicket.agent_groups (id, name, folder) VALUES ('c', 'C', 'c');
INSERT INTO files VALUES ('c');
GRANT ALL ON teams TO wicket_client;
SELECT wicket.protect_by_agent_group(tbl, 'g') FROM unnest('{tasks,files}'::regclass[]) AS tbl \g /dev/null
SELECT tests.gives('user t:member', $$UPDATE teams SET id = 'b'$$, 'ERROR 42501', 'a cascade cannot move a row to another group');
SELECT tests.gives('user t:member', 'DELETE FROM teams', 'ERROR 42501', 'a cascade cannot take a row out of every group');
SELECT tests.gives('client', 'DELETE FROM teams', 'ERROR 28000', 'a cascade from an open table needs an actor');
SELECT tests.gives('user t:global', $$DELETE FROM wicket.agent_groups WHERE id = 'c'$$, '1 rows',
                   'a group''s deletion cascades to its rows');
SELECT is_empty('TABLE files', 'the deleted group''s rows are gone');

-- A row of group b refers to group d, which has a row of its own.
INSERT INTO wicket.agent_groups (id, name, folder) VALUES ('d', 'D', 'd');
INSERT INTO wicket.container_configs (agent_group_id, cli_scope) VALUES ('a', 'global')
ON CONFLICT (agent_group_id) DO UPDATE SET cli_scope = 'global';
CREATE TABLE links (g text, target text REFERENCES wicket.agent_groups ON DELETE CASCADE);
INSERT INTO links VALUES ('b', 'd'), ('d', 'd');
SELECT wicket.protect_by_agent_group('links', 'g') \g /dev/null
\set delete 'SELECT coalesce(r #>> ''{error,code}'', ''done'') FROM wicket.dispatch(''groups-delete'', ''{"id": "d"}'', %L) AS r'
SELECT tests.gives('agent a', format(:'delete', NULL), 'forbidden', 'an agent cannot ask for a command that cascades to another group''s row');
DELETE FROM links WHERE g = 'b';
SELECT tests.gives('agent a', format(:'delete', NULL), 'approval-pending',
                   'an agent can ask for a command that takes the deleted group''s rows');
SELECT id AS approval FROM wicket.approvals \gset
SELECT tests.run('user t:owner', format('SELECT wicket.approve(%L)', :'approval')) \g /dev/null
INSERT INTO links VALUES ('b', 'd');
SELECT tests.gives('agent a', format(:'delete', :'approval'), 'forbidden', 'an approved command does not reach another group''s row');
DELETE FROM links WHERE g = 'b';
SELECT tests.gives('agent a', format(:'delete', :'approval'), 'done', 'an approved command takes the deleted group''s rows');

SELECT * FROM finish();
