-- A million documents in 2,000 folders, under pg_wicket and under a hand-written policy.

INSERT INTO wicket.users (id) VALUES (bench.user_id(1));
INSERT INTO wicket.owners (id, handle) VALUES (bench.user_id(1), 'one');

CREATE TABLE bench.docs AS
SELECT id, bench.user_id(1) AS owner_id,
       format('wiki://%s/%s/page-%s.%s', bench.id('project-', folder),
              ('{notes,specs,meetings,private}'::text[])[bench.pick(id, 21, 4)], id,
              ('{md,md,md,pdf}'::text[])[bench.pick(id, 22, 4)]) AS uri
FROM generate_series(1, bench.scaled(1000000)) AS id,
     LATERAL (SELECT CASE bench.pick(id, 19, 2) WHEN 1 THEN bench.pick(id, 20, 20) * 4 ELSE bench.pick(id, 20, 2000) END) AS t (folder);

-- Each shape of glob names the same folders: 20 open half of the documents, and 1,000 five eighths.
CREATE TABLE bench.scopes AS
SELECT shape || ' ' || size AS name,
       ARRAY(SELECT format(template, bench.id('project-', n * 4)) FROM generate_series(1, size) AS n) AS granted,
       ARRAY['wiki://' || bench.id('project-', 4) || '/private/**'] AS denied
FROM (VALUES ('prefix', 'wiki://%s/**'), ('suffix', 'wiki://%s/**.md'), ('infix', '**/%s/**')) AS t (shape, template),
     unnest('{20,1000}'::integer[]) AS size;

CREATE TABLE bench.visitors AS
SELECT s.name, visit.token
FROM bench.scopes AS s,
     wicket.define_visitor_role(bench.user_id(1), s.name, corpus_uris => s.granted) AS role_id,
     wicket.issue_code(bench.user_id(1), s.name, label => role_id::text, deny_corpus => s.denied) AS issued,
     wicket_private.admit_visitor(issued.code_id, wicket_private.code_hash(issued.code)) AS visit;

CREATE VIEW bench.docs_unprotected AS TABLE bench.docs;
CREATE TABLE bench.docs_like AS TABLE bench.docs;
ALTER TABLE bench.docs_like ENABLE ROW LEVEL SECURITY;

CREATE FUNCTION bench.like_patterns(denials boolean) RETURNS text[] LANGUAGE sql STABLE
RETURN ARRAY(SELECT replace(glob, '**', '%')
             FROM bench.scopes, unnest(CASE WHEN denials THEN denied ELSE granted END) AS glob
             WHERE name = current_setting('app.scope'));

-- It leaves out the rules on raw://, dot segments and control characters.
CREATE POLICY by_like ON bench.docs_like
USING (owner_id = (SELECT current_setting('app.owner_id'))
       AND uri LIKE ANY ((SELECT bench.like_patterns(false))::text[])
       AND NOT uri LIKE ANY ((SELECT bench.like_patterns(true))::text[]));

SELECT wicket.protect_by_corpus('bench.docs', 'owner_id', 'uri');
