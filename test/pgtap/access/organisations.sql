-- Trees, roles and teams: who may make and change them.
SELECT no_plan();

INSERT INTO wicket.users (id) SELECT 't:' || unnest('{owner,global,ann,gil,adam,bob,temp,eve}'::text[]);
INSERT INTO wicket.agent_groups (id, name, parent_id)
VALUES ('acme', 'A', NULL), ('billing', 'B', 'acme'), ('invoices', 'I', 'billing'), ('shop', 'S', 'acme'), ('globex', 'G', NULL);
INSERT INTO wicket.user_roles (user_id, role, agent_group_id, expires_at)
VALUES ('t:owner', 'owner', NULL, NULL), ('t:global', 'admin', NULL, NULL), ('t:ann', 'org_admin', 'acme', NULL),
       ('t:gil', 'org_admin', 'globex', NULL), ('t:adam', 'admin', 'billing', NULL), ('t:temp', 'admin', 'acme', '2500-01-01');
CREATE TABLE notes AS SELECT id AS g FROM wicket.agent_groups WHERE id <> 'shop';
GRANT SELECT ON notes TO wicket_client;
SELECT wicket.protect_by_agent_group('notes', 'g') \gset

CREATE TABLE steps (n serial, who text, statement text, expected text, description text);
INSERT INTO steps (who, statement, expected, description) VALUES
    -- Groups
    ('user t:adam', $$SELECT wicket.create_agent_group('tax', 'T', parent_id => 'billing')$$, 'tax', 'a manager makes a child'),
    ('user t:adam', $$SELECT wicket.create_agent_group('x', 'X', parent_id => 'acme')$$, 'ERROR 42501', 'a manager makes no sibling of its group'),
    ('user t:ann', $$SELECT wicket.create_agent_group('x', 'X')$$, 'ERROR 42501', 'an org_admin makes no organisation'),
    ('user t:ann', $$SELECT wicket.create_agent_group('x', 'X', parent_id => 'missing')$$, 'ERROR 42501', 'a missing parent looks like another''s'),
    ('host', $$SELECT wicket.create_agent_group('x', 'X', parent_id => 'acme')$$, 'ERROR 28000', 'an unbound host makes no child'),
    ('user t:ann', $$INSERT INTO wicket.agent_groups (id, name, parent_id) VALUES ('hr', 'H', 'acme') RETURNING id$$, 'hr', 'a child is made by plain DML too'),
    ('user t:adam', $$DELETE FROM wicket.agent_groups WHERE id = 'billing'$$, '0 rows', 'a manager does not delete its own group'),
    ('user t:ann', $$DELETE FROM wicket.agent_groups WHERE id = 'billing'$$, 'ERROR 23503', 'a group with children is not deleted'),
    ('operator', $$UPDATE wicket.agent_groups SET parent_id = 'missing' WHERE id = 'hr'$$, 'ERROR 23503', 'a parent must exist'),
    ('operator', $$UPDATE wicket.agent_groups SET parent_id = 'invoices' WHERE id = 'acme'$$, 'ERROR 23514', 'a group is not moved below itself'),
    ('operator', $$INSERT INTO wicket.agent_groups (id, name, parent_id) VALUES ('p', 'P', 'q'), ('q', 'Q', 'p')$$, 'ERROR 23514', 'one statement makes no cycle'),
    ('operator', $$INSERT INTO wicket.agent_groups (id, name, parent_id) SELECT 'd' || n, 'D', 'd' || nullif(n - 1, 0) FROM generate_series(1, 16) AS n$$, '16 rows', 'a tree may be 16 deep'),
    ('operator', $$SELECT wicket.create_agent_group('d17', 'D', parent_id => 'd16')$$, 'ERROR 54000', 'a tree is not 17 deep'),
    ('operator', $$UPDATE wicket.agent_groups SET parent_id = 'd15' WHERE id = 'billing'$$, 'ERROR 54000', 'a moved subtree counts with its height'),
    ('user t:adam', $$UPDATE wicket.agent_groups SET parent_id = 'shop' WHERE id = 'tax'$$, 'ERROR 42501', 'a move takes manage in the new parent'),
    ('user t:ann', $$UPDATE wicket.agent_groups SET parent_id = 'shop' WHERE id = 'tax'$$, '1 rows', 'who manages both parents moves a group'),
    ('host', $$SELECT wicket.can_access_agent_group('t:adam', 'tax')$$, 'false', 'rights do not follow a group that has moved away'),
    ('operator', $$SELECT wicket.grant_role('t:adam', 'org_admin', wicket.create_agent_group('adams', 'A'))$$, 'true', 'an admin has an organisation of its own'),
    ('user t:adam', $$UPDATE wicket.agent_groups SET parent_id = 'adams' WHERE id = 'invoices'$$, 'ERROR 42501', 'a move gives no one a permission that the mover lacks'),

    -- Roles
    ('user t:ann', $$SELECT wicket.define_role(' Clerk', '{" Invoices.Write ",READ,read}', 'acme')$$, 'true', 'an org_admin defines a role'),
    ('user t:ann', $$SELECT wicket.define_role('clerk', '{read,invoices.write}', 'acme')$$, 'false', 'case, spaces and order make no other role'),
    ('user t:gil', $$SELECT wicket.define_role('clerk', '{write}', 'globex')$$, 'true', 'two organisations use one name'),
    ('user t:ann', $$SELECT wicket.define_role('any', '{read}')$$, 'ERROR 42501', 'an org_admin defines no global role'),
    ('user t:ann', $$SELECT wicket.define_role('Admin', '{read}', 'acme')$$, 'ERROR 22023', 'a built-in role is not redefined'),
    ('user t:ann', $$SELECT wicket.define_role('all', '{*}', 'acme')$$, 'ERROR 22023', 'a permission is no wildcard'),
    ('user t:adam', $$SELECT wicket.define_role('spy', '{audit}', 'billing')$$, 'ERROR 42501', 'no one defines a role with a permission that it lacks'),
    ('user t:adam', $$SELECT wicket.define_role('peer', '{manage}', 'billing')$$, 'ERROR 42501', 'an admin defines no peer'),
    ('user t:adam', $$SELECT wicket.grant_role('t:bob', 'clerk', 'invoices')$$, 'true', 'an admin grants a role that is defined above it'),
    ('host', $$SELECT * FROM wicket.explain_access('t:bob', 'invoices', 'Invoices.Write')$$, 'true|role', 'a role of the application''s allows'),
    ('host', $$SELECT * FROM wicket.explain_access('t:bob', 'invoices', 'write')$$, 'false|not_member', 'another organisation''s role of that name does not count'),
    ('host', $$SELECT wicket.can_access_agent_group('t:owner', 'acme', p) FROM unnest('{NULL,"",x}'::text[]) AS p$$, 'false, false, true', 'no one holds a NULL or empty permission'),
    ('user t:adam', $$SELECT wicket.define_role('clerk', '{write}', 'billing')$$, 'ERROR 23001', 'a nearer definition does not replace a granted one'),
    ('user t:temp', $$SELECT wicket.define_role('clerk', '{read,write,invoices.write}', 'acme')$$, 'ERROR 23514', 'a role is not widened past the definer''s own expiry'),
    ('user t:ann', $$SELECT wicket.define_role('runner', '{manage}', 'acme'), wicket.grant_role('t:bob', 'runner', 'shop')$$, 'true|true', 'a role may have manage alone'),
    ('user t:bob', $$SELECT wicket.create_agent_group('x', 'X', NULL, 't:bob', 'shop')$$, 'ERROR 42501', 'such a manager does not make itself a new group''s admin'),
    ('user t:ann', $$SELECT wicket.revoke_role('t:bob', 'runner', 'shop')$$, 'true', 'an org_admin revokes a role of its own making'),
    ('user t:ann', $$SELECT wicket.drop_role('clerk', 'acme')$$, 'ERROR 23503', 'a held role is not dropped'),
    ('operator', $$UPDATE wicket.agent_groups SET parent_id = 'globex' WHERE id = 'invoices'$$, 'ERROR 23001', 'a move does not change what a granted role means'),
    ('user t:adam', $$SELECT wicket.grant_role('t:eve', 'admin', 'billing')$$, 'ERROR 42501', 'an admin appoints no peer'),
    ('user t:adam', $$SELECT wicket.grant_role('t:eve', 'admin', 'invoices')$$, 'true', 'an admin appoints an admin below'),
    ('user t:adam', $$SELECT wicket.grant_role('t:adam', 'org_admin', 'invoices')$$, 'ERROR 42501', 'an admin appoints no org_admin, which may audit'),
    ('user t:ann', $$SELECT wicket.grant_role('t:eve', 'org_admin', 'acme'), wicket.revoke_role('t:eve', 'org_admin', 'acme')$$, 'true|true', 'an org_admin appoints and dismisses a peer'),
    ('user t:global', $$SELECT wicket.revoke_role('t:ann', 'org_admin', 'acme')$$, 'ERROR 42501', 'no one revokes a role with a permission that it lacks'),

    -- Teams
    ('user t:adam', $$SELECT wicket.create_team('finance', 'billing'), wicket.create_team('payables', 'billing', 'finance')$$, 'finance|payables', 'a manager makes teams'),
    ('user t:adam', $$SELECT wicket.add_team_member('t:bob', 'payables')$$, 'true', 'a manager adds a member to its team'),
    ('user t:ann', $$SELECT wicket.grant_team_role('finance', 'viewer', 'shop')$$, 'true', 'a team is granted a role elsewhere in its organisation'),
    ('host', $$SELECT * FROM wicket.explain_grants('t:bob', 'tax')$$, 'viewer|shop|finance|NULL', 'a child team''s member holds the parent''s role, down the tree'),
    ('user t:adam', $$SELECT wicket.add_team_member('t:adam', 'payables')$$, 'ERROR 42501', 'joining a team takes the right to grant what its parent holds'),
    ('user t:adam', $$SELECT wicket.create_team('mine', 'billing', 'finance')$$, 'ERROR 42501', 'adding a child team takes that right too'),
    ('user t:adam', $$DELETE FROM wicket.teams WHERE id = 'payables'$$, '0 rows', 'deleting a team takes that right too'),
    ('user t:ann', $$DELETE FROM wicket.teams WHERE id = 'finance'$$, 'ERROR 23503', 'a team with children is not deleted'),
    ('user t:temp', $$SELECT wicket.add_team_member('t:temp', 'finance')$$, 'ERROR 23514', 'a team''s member does not outlast who added it'),
    ('user t:gil', $$SELECT wicket.grant_team_role('finance', 'viewer', 'globex')$$, 'ERROR P0002', 'a team holds no role in another organisation'),
    ('user t:gil', $$SELECT wicket.add_team_member('t:gil', 'finance')$$, 'ERROR 42501', 'another organisation''s team is not joined'),
    ('operator', $$UPDATE wicket.agent_groups SET parent_id = 'globex' WHERE id = 'shop'$$, 'ERROR 23001', 'a move takes no team''s role to another organisation'),

    -- Agents
    ('agent billing', 'SELECT g FROM notes ORDER BY 1', 'billing', 'an agent''s place in the tree gives it nothing'),
    ('user t:ann', $$SELECT wicket.grant_agent_role('shop', 'org_admin', 'billing')$$, 'true', 'an agent is granted a role'),
    ('agent shop', $$SELECT p FROM unnest('{read,write,approve,manage,audit,x}'::text[]) AS p WHERE wicket.can(p, 'invoices')$$, 'read, write, x', 'an agent never approves, manages or audits'),
    ('user t:gil', $$SELECT wicket.grant_agent_role('shop', 'viewer', 'globex')$$, 'ERROR P0002', 'another organisation''s agent is granted nothing'),
    ('operator', $$SELECT wicket.grant_agent_role('shop', 'viewer', 'globex', expires_at => now() + '1 hour')$$, 'true', 'the operator lends an agent'),
    ('user t:gil', $$UPDATE wicket.agent_roles SET expires_at = NULL WHERE agent_id = 'shop'$$, 'ERROR P0002', 'a borrower cannot keep an agent for longer'),
    ('user t:gil', $$SELECT wicket.grant_agent_role('shop', 'viewer', 'globex', expires_at => now() + '1 minute')$$, 'true', 'a borrower may shorten a loan'),
    ('user t:gil', $$UPDATE wicket.agent_roles SET expires_at = now() WHERE agent_id = 'shop'$$, '1 rows', 'a borrower may give an agent back early'),
    ('user t:gil', $$SELECT wicket.revoke_agent_role('shop', 'viewer', 'globex')$$, 'true', 'a borrower may revoke an agent''s role'),
    ('operator', $$SELECT wicket.grant_role('t:adam', 'admin', wicket.create_agent_group('side', 'S')),
                          wicket.create_agent_group('fees', 'F', parent_id => 'billing')$$, 'true|fees', 'an admin runs groups in two organisations'),
    ('user t:adam', $$SELECT wicket.grant_agent_role('shop', 'viewer', 'fees')$$, 'true', 'an admin gives a role to an agent that it does not manage'),
    ('user t:adam', $$UPDATE wicket.agent_groups SET parent_id = 'side' WHERE id = 'fees'$$, 'ERROR 42501', 'a move lends no agent that the mover does not manage'),
    ('user t:adam', $$SELECT wicket.create_agent_group('dues', 'D', parent_id => 'billing')$$, 'dues', 'an admin makes a new parent'),
    ('user t:adam', $$UPDATE wicket.agent_groups SET parent_id = 'dues' WHERE id = 'fees'$$, '1 rows', 'a move within an organisation lends no agent'),
    ('user t:adam', $$UPDATE wicket.agent_groups SET parent_id = 'side' WHERE id IN ('dues', 'fees')$$, 'ERROR 42501', 'a group that moves with its parent lends no agent'),
    ('user t:adam', $$SELECT wicket.create_agent_group('ferry', 'F', parent_id => 'billing')$$, 'ferry', 'an admin makes an empty group'),
    ('user t:adam', $$UPDATE wicket.agent_groups SET parent_id = CASE id WHEN 'ferry' THEN 'side' ELSE 'ferry' END WHERE id IN ('ferry', 'fees')$$,
     'ERROR 42501', 'a group whose new parent moves at once lends no agent'),
    ('operator', $$UPDATE wicket.agent_groups SET parent_id = 'side' WHERE id = 'fees'$$, '1 rows', 'who manages the agent may make that move'),
    ('user t:adam', $$SELECT wicket.grant_agent_role('shop', 'viewer', 'dues', expires_at => now())$$, 'true', 'an agent''s role expires'),
    ('user t:adam', $$UPDATE wicket.agent_groups SET parent_id = 'side' WHERE id = 'dues'$$, '1 rows', 'an agent''s expired role stops no move'),

    -- The host
    ('as host', $$SELECT wicket.grant_role('t:eve', 'org_admin', wicket.create_agent_group('initech', 'I'))$$, 'true', 'the host signs an organisation up'),
    ('operator', $$SELECT (actor).kind FROM wicket.audit_log WHERE agent_group_id = 'initech'$$, 'host, host', 'the audit log names the host'),
    ('as host', $$SELECT wicket.grant_role('t:eve', 'viewer', global => true)$$, 'ERROR 42501', 'the host makes no global grant'),
    ('as host', $$SELECT wicket.disable_user('t:eve'), wicket.disable_user('t:eve'), wicket.enable_user('t:eve')$$, 'true|false|true', 'the host disables and enables a user'),
    ('as host', $$SELECT wicket.disable_user('t:global')$$, 'ERROR 42501', 'the host disables no user with a global role'),
    ('as host', $$SELECT count(*), wicket.can('manage', 'acme') FROM notes$$, '0|false', 'the host reads no protected row'),
    ('host', $$UPDATE wicket.users SET disabled_at = now()$$, 'ERROR 28000', 'an unbound host''s write never reports no rows'),
    ('user t:ann', $$SELECT wicket.disable_user('t:bob')$$, 'ERROR 42501', 'an org_admin disables no user, who may be in other organisations'),

    -- The audit log
    ('user t:ann', $$DELETE FROM wicket.agent_groups WHERE id = 'hr'$$, '1 rows', 'an org_admin deletes a child'),
    ('user t:gil', $$SELECT wicket.create_agent_group('hr', 'H', parent_id => 'globex')$$, 'hr', 'another organisation takes its id'),
    ('user t:ann', $$SELECT event FROM wicket.audit_log WHERE subject = 'hr' ORDER BY id$$, 'agent_groups.insert, agent_groups.delete', 'an organisation keeps the record of a deleted group'),
    ('user t:gil', $$SELECT DISTINCT organisation_id FROM wicket.audit_log$$, 'globex', 'an org_admin reads only its own organisation''s record'),
    ('user t:adam', $$SELECT count(*) FROM wicket.audit_log WHERE organisation_id = 'acme'$$, '0', 'an admin reads no record');

SELECT format('SELECT tests.gives(%L, %L, %L, %L)', who, statement, expected, description) FROM steps ORDER BY n \gexec

SELECT wicket.create_agent_group('once', 'O'), wicket.create_agent_group('kept', 'K', parent_id => 'once'),
       wicket.grant_role('t:bob', 'auditor', 'kept') \gset
UPDATE wicket.agent_groups SET parent_id = NULL WHERE id = 'kept';
DELETE FROM wicket.agent_groups WHERE id = 'once';
SELECT wicket.create_agent_group('once', 'O') \gset
UPDATE wicket.agent_groups SET parent_id = 'once' WHERE id = 'kept';
SELECT wicket.add_member('t:eve', 'kept') \gset
SELECT tests.gives('user t:bob', $$SELECT event FROM wicket.audit_log WHERE organisation_id = 'once'$$, 'agent_group_members.insert',
                   'a group''s auditor reads no record from an earlier organisation of the same id');
SET enable_seqscan = off;
SELECT matches(tests.run('user t:bob', 'EXPLAIN TABLE wicket.audit_log'), 'Index Cond: .organisation_id = ANY.*Index Cond: .agent_group_id = ANY',
               'an auditor finds its records by index');
RESET enable_seqscan;

SELECT wicket.ensure_user('t', 'brief') \gset
DO $$
BEGIN
    PERFORM wicket.grant_role('t:brief', 'viewer', 'acme', expires_at => clock_timestamp());
    CREATE TABLE listed AS SELECT roles FROM wicket.people WHERE user_id = 't:brief';
END
$$;
SELECT is(roles, NULL, 'a role that has expired since the statement began is not listed') FROM listed;

-- An expired role stands in no one's way.
INSERT INTO wicket.users (id) VALUES ('t:pat'), ('t:past');
INSERT INTO wicket.agent_groups (id, name, parent_id) VALUES ('o', 'O', NULL), ('op', 'P', 'o'), ('oh', 'H', 'o'), ('opg', 'G', 'op');
INSERT INTO wicket.teams (id, agent_group_id) VALUES ('lapsing', 'opg');
INSERT INTO wicket.team_roles (team_id, role, agent_group_id) VALUES ('lapsing', 'viewer', 'oh');
INSERT INTO wicket.user_roles (user_id, role, agent_group_id) VALUES ('t:pat', 'admin', 'op'), ('t:past', 'admin', NULL);
\set delete_group '$$DELETE FROM wicket.agent_groups WHERE id = ''opg''$$'
\set delete_user '$$DELETE FROM wicket.users WHERE id = ''t:past''$$'
SELECT tests.gives('user t:pat', :delete_group, '0 rows', 'a group whose team has a role elsewhere is not deleted');
SELECT tests.gives('user t:global', :delete_user, 'ERROR 42501', 'an admin does not delete its peer');
UPDATE wicket.team_roles SET expires_at = now() WHERE team_id = 'lapsing';
UPDATE wicket.user_roles SET expires_at = now() WHERE user_id = 't:past';
SELECT tests.gives('user t:pat', :delete_group, '1 rows', 'a group whose team''s role has expired is deleted');
SELECT tests.gives('user t:global', :delete_user, '1 rows', 'an admin deletes a user whose role has expired');

-- Grants that a superuser copies back give nothing without their user or group.
CREATE TABLE saved AS SELECT * FROM wicket.user_roles WHERE user_id IN ('t:gil', 't:eve');
DELETE FROM wicket.users WHERE id = 't:gil';
DELETE FROM wicket.agent_groups WHERE id = 'initech';
INSERT INTO wicket.user_roles SELECT * FROM saved ON CONFLICT DO NOTHING;
SELECT tests.gives('host', $$SELECT wicket.can_access_agent_group('t:gil', 'globex'), wicket.can_access_agent_group('t:eve', 'initech')$$,
                   'false|false', 'a grant of a deleted user, or in a deleted group, allows nothing');
SELECT tests.gives('user t:gil', 'TABLE notes', 'ERROR 28000', 'a deleted user is not bound for its old grants');
SELECT tests.gives('operator', $$SELECT severity, object FROM wicket.doctor() WHERE problem ~ 'refer to' ORDER BY 2$$,
                   'error|user_roles_agent_group_id_fkey on wicket.user_roles, error|user_roles_user_id_fkey on wicket.user_roles',
                   'doctor finds rows that refer to nothing');

SELECT * FROM finish();
