-- A million documents in 2,000 folders, under pg_wicket and under hand-written policies. Folder 0 has a thousandth.

INSERT INTO wicket.users (id) VALUES (bench.user_id(1));
INSERT INTO wicket.owners (id, handle) VALUES (bench.user_id(1), 'one');

CREATE TABLE bench.docs AS
SELECT id, bench.user_id(1) AS owner_id,
       format('wiki://%s/%s/page-%s.%s', bench.id('project-', folder),
              ('{notes,specs,meetings,private}'::text[])[bench.pick(id, 21, 4)], id,
              ('{md,md,md,pdf}'::text[])[bench.pick(id, 22, 4)]) AS uri
FROM generate_series(1, bench.scaled(1000000)) AS id,
     LATERAL (SELECT CASE WHEN id % 1000 = 0 THEN 0
                          WHEN bench.pick(id, 19, 2) = 1 THEN bench.pick(id, 20, 20) * 4
                          ELSE bench.pick(id, 20, 2000) END) AS t (folder);

-- Each shape of glob names the same folders: 20 open half of the documents, and 1,000 five eighths.
CREATE TABLE bench.scopes AS
SELECT shape || ' ' || size AS name,
       ARRAY(SELECT format(template, bench.id('project-', n * 4)) FROM generate_series(1, size) AS n) AS granted,
       ARRAY['wiki://' || bench.id('project-', 4) || '/private/**'] AS denied
FROM (VALUES ('prefix', 'wiki://%s/**'), ('suffix', 'wiki://%s/**.md'), ('infix', '**/%s/**')) AS t (shape, template),
     unnest('{20,1000}'::integer[]) AS size;

-- Each of these opens a thousandth, and has a denial to try on each row.
INSERT INTO bench.scopes
SELECT 'narrow ' || cardinality(folders), ARRAY(SELECT folder || '**' FROM unnest(folders) AS folder), ARRAY[folders[1] || 'drafts/**']
FROM (VALUES (ARRAY[format('wiki://%s/', bench.id('project-', 0))]),
             (ARRAY(SELECT format('wiki://%s/notes/', bench.id('project-', n * 100 + 1)) FROM generate_series(1, 16) AS n))) AS t (folders);

CREATE TABLE bench.visitors AS
SELECT s.name, visit.token
FROM bench.scopes AS s,
     wicket.define_visitor_role(bench.user_id(1), s.name, corpus_uris => s.granted) AS role_id,
     wicket.issue_code(bench.user_id(1), s.name, label => role_id::text, deny_corpus => s.denied) AS issued,
     wicket_private.admit_visitor(issued.code_id, wicket_private.code_hash(issued.code)) AS visit;

CREATE TABLE bench.docs_unprotected AS TABLE bench.docs;
CREATE TABLE bench.docs_like AS TABLE bench.docs;
CREATE TABLE bench.docs_ranges AS TABLE bench.docs;
SELECT format('CREATE INDEX ON bench.%I (owner_id, uri text_pattern_ops)', name)
FROM unnest('{docs,docs_unprotected,docs_like,docs_ranges}'::text[]) AS name \gexec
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

-- No index answers LIKE ANY. For prefixes, the fastest policy has a range for each, so each number of them gets
-- its own policy and role. The host puts the bounds in settings.
CREATE FUNCTION bench.set_ranges(scope text) RETURNS bigint LANGUAGE sql
RETURN (SELECT count(set_config('app.low_' || n, rtrim(glob, '*'), true) || set_config('app.high_' || n, rtrim(glob, '/*') || '0', true)
                     || set_config('app.denied', rtrim(denied[1], '*'), true) || set_config('app.owner_id', bench.user_id(1), true))
        FROM bench.scopes, unnest(granted) WITH ORDINALITY AS t (glob, n) WHERE name = scope);

ALTER TABLE bench.docs_ranges ENABLE ROW LEVEL SECURITY;
SELECT CASE WHEN to_regrole(role) IS NULL THEN format('CREATE ROLE %I IN ROLE wicket_host', role) END,
       format($$CREATE POLICY %I ON bench.docs_ranges TO %1$I
                USING (owner_id = (SELECT current_setting('app.owner_id')) AND (%s)
                       AND NOT starts_with(uri, (SELECT current_setting('app.denied'))))$$, role,
              (SELECT string_agg(format($$uri ~>=~ (SELECT current_setting('app.low_%s'))
                                          AND uri ~<~ (SELECT current_setting('app.high_%1$s'))$$, n), ' OR ')
               FROM generate_series(1, count) AS n))
FROM unnest('{1,16,20}'::integer[]) AS count, format('bench_ranges_%s', count) AS role \gexec

-- The limit: no policy, and the ranges written in.
SELECT format('CREATE VIEW bench.%I AS SELECT * FROM bench.docs_unprotected WHERE owner_id = %L AND (%s)',
              replace(name, ' ', '_'), bench.user_id(1),
              (SELECT string_agg(format('uri ~>=~ %L AND uri ~<~ %L', rtrim(glob, '*'), rtrim(glob, '/*') || '0'), ' OR ')
               FROM unnest(granted) AS glob))
FROM bench.scopes WHERE name LIKE 'narrow %' \gexec

SELECT wicket.protect_by_corpus('bench.docs', 'owner_id', 'uri');
