SELECT no_plan();
\ir tenants.psql
SELECT wicket.define_visitor_role('t:ana', 'other') AS other_role \gset
SELECT * FROM wicket.issue_code('t:ana', 'guest', NULL, '{mail}', '{research}', '{wiki://private/**}') \gset
SELECT code_id AS open_id FROM wicket.issue_code('t:ana', 'guest') \gset
CREATE TABLE before AS SELECT * FROM wicket_private.snapshots;

CREATE TABLE attempts (statement text);
INSERT INTO attempts
SELECT format(pattern, relation, :'code_id')
FROM unnest('{wicket.role_snapshots,wicket.code_capability_denials,wicket.code_skill_denials,wicket.code_corpus_denials,
              wicket_private.snapshots}'::text[]) AS relation,
     unnest(ARRAY['DELETE FROM %s', 'TRUNCATE %s CASCADE', 'UPDATE %s SET code_id = %L',
                  'INSERT INTO %s (code_id) VALUES (%L)']) AS pattern
UNION ALL
SELECT 'UPDATE wicket.access_codes SET ' || change
FROM unnest(ARRAY[$$deny_capabilities = '{}'$$, $$deny_skill_ids = '{}'$$, $$deny_corpus = deny_corpus || '{a}'$$,
                  format('assumed_role_id = %L', :'other_role'), 'id = gen_random_uuid()', $$owner_id = 't:bo'$$]) AS change
UNION ALL
VALUES ($$UPDATE wicket.role_snapshots SET capabilities = '{spare}'$$),
       ('TRUNCATE wicket.access_codes CASCADE'), ('TRUNCATE wicket.roles CASCADE'), ('TRUNCATE wicket.users CASCADE'),
       ('DELETE FROM wicket.roles'), ('DELETE FROM wicket.owners');

-- By a trigger, a constraint or a privilege, or because the relation is a view that cannot be written.
\set refused '^ERROR (23000|23502|23503|42501|42809|55000)$'
SELECT matches(tests.run('user t:ana', statement), :'refused', 'owner: ' || statement) FROM attempts;
SELECT matches(tests.run('operator', statement), :'refused', 'operator: ' || statement) FROM attempts;
SET client_min_messages = warning;
SELECT matches(tests.run('superuser', statement), :'refused', 'superuser: ' || statement) FROM attempts;
SELECT tests.gives('user t:ana', $$DELETE FROM wicket.roles WHERE name = 'guest'$$, 'ERROR 23503');
SELECT tests.gives('operator', $$DELETE FROM wicket.users WHERE id = 't:bo'$$, 'ERROR 23503');

SELECT is_empty('TABLE wicket.code_drift', 'nothing has drifted yet');
UPDATE wicket.mcp_servers SET url = 'https://moved.example/mcp';
UPDATE wicket.roles SET gas_metered = true;
SELECT tests.gives('user t:ana', 'SELECT DISTINCT kind, name FROM wicket.code_drift ORDER BY 1',
                   'flag|gas_metered, mcp_server|files', 'a server''s old URL and free turns are drift');
UPDATE wicket.roles SET gas_metered = false;
SELECT wicket.define_visitor_role('t:ana', 'guest', '{spare}', '{}', '{}', '{blog://**}', '', true) AS role \gset
SELECT bag_eq(format('SELECT code_id = %L, kind, name FROM wicket.code_drift', :'open_id'),
              $$VALUES (true, 'capability', 'book'), (true, 'capability', 'mail'), (true, 'capability', 'search'),
                       (true, 'skill', 'research'), (true, 'mcp_server', 'files'), (true, 'corpus', 'wiki://**'),
                       (true, 'flag', 'published_only'), (false, 'flag', 'published_only'),
                       (false, 'capability', 'book'), (false, 'mcp_server', 'files'), (false, 'corpus', 'wiki://**')$$,
              'drift is what a code still grants, so not what it denies');
SELECT tests.gives('user t:ana', 'SELECT count(*) FROM wicket.code_drift', '11');
SELECT tests.gives('user t:bo', 'SELECT count(*) FROM wicket.code_drift', '0');

-- What a snapshot names can go, and come back under the same name.
SELECT tests.gives('operator', $$DELETE FROM wicket.capabilities WHERE id = 'mail'$$, '1 rows');
SELECT tests.gives('user t:ana', 'DELETE FROM wicket.' || tbl, '1 rows') FROM unnest('{skills,prompts,mcp_servers}'::text[]) AS tbl;
SELECT is(tests.effective(:'open_id'), 'book', 'what is deleted leaves the effective set');
INSERT INTO wicket.capabilities (id, always) VALUES ('mail', true);
INSERT INTO wicket.skills (owner_id, name, allowed_tools) VALUES ('t:ana', 'research', '{search}');
SELECT is(tests.effective(:'code_id'), 'book', 'a denial outlives its capability, and a new skill is not the frozen one');
SELECT bag_eq('TABLE wicket_private.snapshots', 'TABLE before', 'no snapshot has changed');
SELECT tests.gives('user t:ana', $$
    SELECT capability_id, uri_pattern, prompt FROM wicket.role_snapshots
    JOIN wicket.code_capability_denials USING (code_id) JOIN wicket.code_corpus_denials USING (code_id)
    JOIN wicket.code_skill_denials USING (code_id)$$, 'mail|wiki://private/**|Be polite.', 'the views show a code''s snapshot');

SELECT wicket.revoke_code(:'code_id') AS revoked \gset
UPDATE wicket.access_codes SET expires_at = now() WHERE id = :'open_id';
SELECT is_empty('TABLE wicket.code_drift', 'inactive codes do not drift');
SELECT tests.gives('user t:ana', $$DELETE FROM wicket.roles WHERE name = 'guest'$$, '1 rows', 'a role without active codes can go');
SELECT is_empty('SELECT id FROM wicket.access_codes UNION SELECT id FROM wicket_private.snapshots',
                'a deleted role takes its inactive codes and their snapshots along');

SELECT * FROM finish();
