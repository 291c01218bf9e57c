-- A site in a group: who places it, and what each permission there opens.
SELECT no_plan();
\i test/pgtap/codes/tenants.psql
CALL tests.add_people();
INSERT INTO wicket.users (id) VALUES ('t:viewer'), ('t:auditor'), ('t:blind'), ('t:chief');
INSERT INTO wicket.agent_groups (id, name, parent_id) VALUES ('a1', 'A1', 'a'), ('a2', 'A2', 'a');
SELECT FROM wicket.define_role('blind', '{manage}') \gset
INSERT INTO wicket.user_roles (user_id, role, agent_group_id)
VALUES ('t:viewer', 'viewer', 'a'), ('t:auditor', 'auditor', 'a'), ('t:blind', 'blind', 'a'), ('t:chief', 'org_admin', 'b');

CREATE FUNCTION tests.move(site text, grp text) RETURNS text LANGUAGE sql
RETURN format('UPDATE wicket.owners SET agent_group_id = %L WHERE id = %L', grp, site);

SELECT tests.gives('user t:global', tests.move('t:ana', 'a1'), '0 rows', 'a global manager cannot take a site that is in no group');
SELECT tests.gives('user t:ana', tests.move('t:ana', 'a1'), 'ERROR 42501', 'a site owner cannot enter a group that it does not manage');
SELECT is(tests.run('user t:ana', tests.move('t:ana', 'none'), true), tests.run('user t:ana', tests.move('t:ana', 'b'), true),
          'an unknown group is refused like another organisation''s');
SELECT tests.gives('host', tests.move('t:ana', 'a1'), 'ERROR 28000', 'an unbound host moves no site');
SELECT tests.gives('as host', tests.move('t:ana', 'a1'), '1 rows', 'the bound host places a site');
SELECT tests.gives('user t:ana', tests.move('t:ana', NULL), 'ERROR 42501', 'a site owner cannot walk off with its group''s site');
SELECT tests.gives('user t:admin', tests.move('t:ana', 'a2'), 'ERROR 42501', 'a manager cannot hand a site to another group');
SELECT tests.gives('user t:admin', tests.move('t:ana', NULL), 'ERROR 42501', 'a manager cannot take a site from its group');
SELECT tests.gives('user t:admin', $$UPDATE wicket.owners SET handle = 'mine'$$, 'ERROR 42501', 'a manager cannot change the handle');
SELECT tests.gives('user t:admin', $$UPDATE wicket.owners SET byoai_providers = '{x}'$$, '1 rows', 'a manager lists the providers');
INSERT INTO wicket.user_roles (user_id, role, agent_group_id) VALUES ('t:bo', 'admin', 'b');
SELECT tests.gives('user t:bo', tests.move('t:bo', 'b'), '1 rows', 'a site owner enters a group that it manages');

CREATE TABLE docs (id integer, owner_id text, uri text);
INSERT INTO docs VALUES (1, 't:ana', 'wiki://a'), (2, 't:ana', 'raw://b'), (3, 't:bo', 'wiki://a'), (4, NULL, 'wiki://a'), (5, 'a1', 'x');
GRANT ALL ON docs TO wicket_client;
SELECT FROM wicket.protect_by_corpus('docs', 'owner_id', 'uri') \gset
SELECT code_id, code FROM wicket.issue_code('t:ana', 'guest') \gset
SELECT tests.visitor(:'code') AS visitor \gset

SET plan_cache_mode = force_generic_plan;
PREPARE listing AS SELECT id FROM docs ORDER BY id;
CREATE VIEW checks AS
SELECT format('SELECT tests.gives(%L, %L, %L)', who, 'EXECUTE listing', ids)
FROM (VALUES (:'visitor', '1'), ('user t:ana', '1, 2'), ('user t:global', '1, 2, 3'), ('user t:viewer', '1, 2'), ('agent a1', '1, 2'),
             ('agent a', ''), ('agent a2', ''), ('user t:auditor', ''), ('user t:blind', ''), ('user t:chief', '3'),
             ('user t:bo', '3'), ('as host', ''), ('operator', '1, 2, 3, 4, 5')) AS t (who, ids);
TABLE checks \gexec
SET enable_seqscan = off;
CREATE INDEX by_owner ON docs (owner_id, id);
TABLE checks \gexec
SELECT matches(tests.run('user t:viewer', 'EXPLAIN SELECT id FROM docs', true), 'Index Cond: [^,]*actor_tenants', 'a group''s reader uses the index');
DROP INDEX by_owner;
CREATE INDEX by_owner ON docs (id, owner_id);
TABLE checks \gexec
DROP INDEX by_owner;
CREATE INDEX by_owner ON docs USING hash (owner_id);
TABLE checks \gexec
RESET enable_seqscan;

SELECT tests.gives('user t:viewer', 'UPDATE docs SET uri = uri', '0 rows', '"read" changes no document');
SELECT tests.gives('user t:viewer', $$INSERT INTO docs VALUES (6, 't:ana', 'x')$$, 'ERROR 42501', '"read" adds no document');
SELECT tests.gives('user t:member', 'UPDATE docs SET uri = uri', '2 rows', '"write" changes the site''s documents');
SELECT tests.gives('agent a1', $$INSERT INTO docs VALUES (6, 't:ana', 'x')$$, '1 rows', 'the group''s agent adds a document');
SELECT tests.gives('agent a1', $$UPDATE docs SET owner_id = 't:bo'$$, 'ERROR 42501', 'no document moves to a site out of reach');

SELECT tests.gives('user t:admin', statement, expected, 'a manager ' || what) FROM (VALUES
    ($$SELECT wicket.define_visitor_role('t:ana', 'vip', '{book}') IS NOT NULL$$, 'true', 'defines a visitor role'),
    ($$SELECT code IS NOT NULL FROM wicket.issue_code('t:ana', 'vip')$$, 'true', 'issues a code'),
    (format($$SELECT key_id IS NOT NULL FROM wicket.create_embed(%L, '{https://a.example}')$$, :'code_id'), 'true', 'makes an embed'),
    ($$INSERT INTO wicket.prompts (owner_id, name, body) VALUES ('t:ana', 'p', 'b')$$, '1 rows', 'adds a prompt'),
    ($$SELECT DISTINCT owner_id FROM wicket.access_codes$$, 't:ana', 'sees the site''s codes'),
    ($$SELECT count(*) FROM wicket.capabilities$$, '4', 'reads the catalog'),
    ($$SELECT key_id FROM wicket.create_owner_key('t:ana', 'k')$$, 'ERROR 42501', 'gets no key to log in as the site owner'),
    ($$INSERT INTO wicket.banned_ips VALUES ('t:ana', '0.0.0.0/0')$$, 'ERROR 42501', 'cannot lock the site owner out')
) AS t (statement, expected, what);
SELECT format('SELECT tests.gives(%L, %L, %L)', who, $$SELECT code FROM wicket.issue_code('t:ana', 'guest')$$, 'ERROR 42501')
FROM unnest('{user t:member,user t:blind,user t:chief,agent a1,as host}'::text[]) AS who \gexec

SELECT FROM wicket.create_owner_key('t:ana', 'k'), wicket.open_owner_session('t:ana', '192.0.2.1'), wicket.refill_gas('t:ana', 5) \gset
SELECT tests.gives('user t:admin', 'SELECT key_id FROM wicket.owner_keypairs UNION ALL SELECT id::text FROM wicket.owner_sessions', '',
                   'a manager sees no keys or logins of the site owner');
SELECT tests.gives('user t:chief', format($$SELECT count(*) FROM %s WHERE owner_id = 't:ana'$$, attrelid::regclass), '0')
FROM pg_attribute JOIN pg_class AS c ON c.oid = attrelid
WHERE attname = 'owner_id' AND relnamespace = 'wicket'::regnamespace AND relkind IN ('r', 'v')
  AND has_table_privilege('wicket_client', c.oid, 'SELECT');
SELECT is(tests.run('user t:chief', format(call, 't:ana'), true), tests.run('user t:chief', format(call, 't:none'), true),
          'another organisation cannot tell a site from none by ' || call)
FROM unnest(ARRAY[$$SELECT code FROM wicket.issue_code(%L, 'guest')$$, $$SELECT wicket.define_visitor_role(%L, 'guest')$$,
                  $$INSERT INTO wicket.prompts (owner_id, name, body) VALUES (%L, 'polite', '')$$]) AS call;
SELECT tests.gives('user t:chief', format('SELECT wicket.revoke_code(%L)', :'code_id'), 'ERROR P0002', 'another organisation finds no such code');

SELECT tests.gives('user t:auditor', $$SELECT DISTINCT event FROM wicket.audit_log
                                       WHERE event ~ '^(access_codes|embeds|gas|owners|prompts)' ORDER BY 1$$,
                   'access_codes.insert, embeds.insert, gas.refill, owners.update, prompts.insert', 'the group''s auditor reads the site''s events');
SELECT tests.gives('user t:chief', $$SELECT count(*) FROM wicket.audit_log AS l WHERE l::text ~ 't:ana'$$, '0',
                   'another organisation''s auditor reads none of a site''s events');

CREATE FUNCTION ask(wicket.actor, jsonb) RETURNS wicket.decision LANGUAGE sql STABLE RETURN wicket.hold('ask');
SELECT FROM wicket.define_action('book', 'ask') \gset
CREATE FUNCTION tests.held(who text, n integer) RETURNS text LANGUAGE sql
RETURN format('SELECT wicket.approve(%L)', tests.run(who, format($$SELECT approval_id FROM wicket.guard_decide('book', '{"n": %s}')$$, n)));
SELECT tests.held(:'visitor', 1) AS first, tests.held(:'visitor', 2) AS second, tests.held(:'visitor', 3) AS third \gset
SELECT tests.gives('user t:member', :'first', 'ERROR P0002', 'a member answers no visitor');
SELECT tests.gives('user t:chief', :'first', 'ERROR P0002', 'another organisation answers no visitor');
SELECT tests.gives('user t:admin', 'SELECT count(*) FROM wicket.approvals', '3', 'an approver sees the visitors'' requests');
SELECT is(array_agg(DISTINCT p.user_id), '{t:admin,t:ana}', 'the site owner and the group both count towards a quorum')
FROM wicket.approvals AS a, wicket_private.approvers_of(a) AS p WHERE p.user_id IN ('t:admin', 't:ana', 't:member');
SELECT tests.gives('user t:admin', :'first', 'approved', '"approve" in the group answers a visitor');
SELECT tests.gives('user t:ana', :'second', 'approved', 'the site owner still answers its visitors');

SELECT tests.gives('user t:auditor', $$SELECT count(*) FROM wicket.approvals
                                       UNION ALL SELECT count(*) FROM wicket.audit_log WHERE event = 'approval.pending'$$,
                   '3, 3', 'the group''s auditor reads the visitors'' requests and their record');
SELECT FROM wicket.define_action('mail', 'ask', quorum => 2) \gset
SELECT tests.run(:'visitor', $$SELECT approval_id FROM wicket.guard_decide('mail')$$) AS by_two \gset
SELECT is(array_agg(user_id ORDER BY user_id), '{t:admin,t:ana}', 'a quorum''s cards go to the site owner and the nearest approver')
FROM wicket.notices WHERE approval_id = :'by_two';

SELECT tests.gives('operator', tests.move('t:ana', 'b'), '1 rows', 'the operator moves a site');
SELECT is(array_agg(DISTINCT status), '{cancelled}', 'a move cancels the visitors'' requests and grants') FROM wicket.approvals;
SELECT tests.gives('user t:admin', 'SELECT id FROM docs UNION ALL SELECT 0 FROM wicket.access_codes', '', 'the old group loses the site at once');
SELECT tests.gives('user t:auditor', $$SELECT subject FROM wicket.audit_log WHERE event = 'owners.leave'$$, 't:ana',
                   'the old group''s auditor sees the site leave');
SELECT tests.gives('operator', tests.move('t:ana', 'a2'), '1 rows', 'the operator moves a site back');
SELECT tests.held(:'visitor', 4) AS fourth \gset
SELECT tests.gives('user t:admin', $$DELETE FROM wicket.agent_groups WHERE id = 'a2'$$, '1 rows', 'a site''s group can be deleted');
SELECT is(array_agg(DISTINCT status), '{cancelled}', 'deleting the group cancels its visitors'' requests') FROM wicket.approvals;
SELECT tests.gives('user t:global', 'EXECUTE listing', '3', 'a deleted group leaves the site to its owner alone');
SELECT tests.held(:'visitor', 5) AS fifth \gset
SELECT tests.gives('user t:global', :'fifth', 'ERROR P0002', 'a global approver answers no visitor of a site in no group');

SELECT * FROM finish();
