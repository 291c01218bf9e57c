-- Rights only narrow: agents for users, and limited tokens.
SELECT no_plan();
CALL tests.add_people();
SELECT wicket.create_agent_group('a1', 'A1', parent_id => 'a');
INSERT INTO wicket.sessions (id, agent_group_id) VALUES ('closed', 'a'), ('deleted', 'a');
INSERT INTO wicket.owners (id, handle) VALUES ('t:owner', 'site');

CREATE TABLE notes (team text);
INSERT INTO notes VALUES ('a'), ('a1'), ('b'), (NULL);
CREATE TABLE pages (site text, uri text);
INSERT INTO pages VALUES ('t:owner', 'wiki://one');
GRANT SELECT, INSERT, UPDATE, DELETE ON notes, pages TO wicket_client;
CREATE FUNCTION ask(wicket.actor, payload jsonb) RETURNS wicket.decision LANGUAGE sql STABLE RETURN wicket.hold('ask', payload ->> 'of');
CREATE FUNCTION handle(wicket.actor, jsonb) RETURNS jsonb LANGUAGE sql RETURN jsonb '1';
SELECT wicket.protect_by_agent_group('notes', 'team', shared_rows => true), wicket.protect_by_corpus('pages', 'site', 'uri'),
       wicket.define_action('pay', 'ask'), wicket.define_command('tasks-list', 'tasks', 'handle', false),
       wicket.define_command('tasks-cancel', 'tasks', 'handle', false);

CREATE FUNCTION issue(who text, arguments text DEFAULT '') RETURNS text LANGUAGE sql
RETURN 'hosted ' || tests.run(who, format('SELECT wicket.issue_token(%s)', arguments));
CREATE FUNCTION client(hosted text) RETURNS text LANGUAGE sql RETURN replace(hosted, 'hosted', 'token');
CREATE FUNCTION request(who text, payload jsonb) RETURNS text LANGUAGE sql
RETURN tests.run(who, format($$SELECT approval_id FROM wicket.guard_decide('pay', %L)$$, payload));
\set teams 'SELECT team FROM notes ORDER BY team'

-- An agent for a user.
SELECT tests.gives('agent a - t:member', :'teams', 'a, NULL', 'an agent for a member reads their group, and shared rows');
SELECT tests.gives('agent a - t:member_b', :'teams', 'NULL', 'an agent for another tenant''s user reads neither group');
SELECT tests.gives('agent a - t:member_b', $$INSERT INTO notes VALUES ('a')$$, 'ERROR 42501');
SELECT tests.gives('agent a - t:member_b', $$SELECT reason FROM wicket.guard_decide('pay')$$, 'not_permitted');
SELECT tests.gives('agent a - t:member_b', $$SELECT wicket.dispatch('sessions-list') #>> '{error,code}'$$, 'forbidden');
SELECT tests.gives('agent a - t:member_b', 'TABLE wicket.sessions', '');
SELECT wicket.add_member('t:admin', 'a');
SELECT format('SELECT tests.gives(%L, %L, %L, %L)', who, format(form, resource, tbl), expected,
              format('%s reads %s of the group''s %s', who, expected, resource))
FROM (VALUES ('agent a closed t:member', '1'), ('agent a closed t:admin', '2'), ('agent a closed', '2')) AS a (who, expected),
     (VALUES ('sessions', 'sessions'), ('members', 'agent_group_members')) AS r (resource, tbl),
     unnest(ARRAY['SELECT count(*) FROM wicket.%2$s', $$SELECT jsonb_array_length(wicket.dispatch('%s-list') -> 'data')$$]) AS form \gexec
SELECT tests.gives('agent a closed t:member', $$SELECT wicket.dispatch('sessions-get', '{"id": "deleted"}') #>> '{error,code}'$$, 'not-found',
                   'an agent for a member does not find another session');
INSERT INTO wicket.agent_destinations (agent_group_id, local_name, target_type, target_id) VALUES ('a', 'helper', 'agent', 'a1');
SELECT format('SELECT tests.gives(%L, %L, %L, %L)', who, statement, expected, format('%s reads %s of the group''s destinations', who, expected))
FROM (VALUES ('agent a closed t:member', '0'), ('agent a closed t:admin', '1')) AS a (who, expected),
     unnest(ARRAY['SELECT count(*) FROM wicket.agent_destinations',
                  $$SELECT jsonb_array_length(wicket.dispatch('destinations-list') -> 'data')$$]) AS statement \gexec
SELECT format('SELECT tests.gives(%L, %L, %L, %L)', 'agent a closed t:member',
              format($$SELECT wicket.dispatch(%L, %L) #>> '{error,code}'$$, command, args), expected,
              format('%s does not tell an agent for a member that a hidden row exists', command))
FROM (VALUES ('members-delete', '{"user_id": "t:admin"}', 'not-found'), ('sessions-delete', '{"id": "deleted"}', 'not-found'),
             ('destinations-delete', '{"local_name": "helper"}', 'not-found')) AS t (command, args, expected) \gexec
SELECT tests.gives('agent a closed t:member', $$SELECT wicket.dispatch('members-create', '{"user_id": "t:admin"}') #>> '{error,code}'$$,
                   'approval-pending', 'members-create does not tell an agent for a member who else is one');
DELETE FROM wicket.approvals;
SELECT wicket.remove_member('t:admin', 'a');

BEGIN;
SET LOCAL ROLE wicket_host;
SELECT wicket.act_as_agent('a', on_behalf_of => 't:member_b', own_rights => true);
SELECT 'hosted ' || wicket.issue_token() AS own \gset
SELECT throws_ok($$SELECT wicket.act_as_agent('a', on_behalf_of => 't:member_b')$$, '55000', NULL, 'own_rights is part of the binding');
COMMIT;
SELECT tests.gives(client(:'own'), :'teams', 'a, NULL', 'with own_rights the user narrows nothing, under a token too');
SELECT request(:'own', '{"secret": 1}') AS own_request \gset
SELECT tests.gives(:'own', 'SELECT id FROM wicket.approvals', :'own_request', 'an agent with own_rights sees its request');
\set traces 'SELECT id FROM wicket.approvals UNION ALL SELECT id FROM wicket.tokens'
SELECT tests.gives('user t:member_b', :'traces', '', 'the user sees no request or token that was made with own_rights');
SELECT tests.gives('agent a - t:member_b', :'traces', '', 'the agent that this user narrows sees no such request or token');

-- A token's lists.
SELECT issue('user t:owner', $$permissions => '{" Read "}'$$) AS reader \gset
SELECT issue('user t:owner', $$agent_group_ids => '{a}'$$) AS in_a \gset
SELECT issue('user t:owner', $$permissions => '{}'$$) AS empty \gset
SELECT issue(:'in_a', $$'9 hours', '{read,write}', '{pay}', '{a1,b}'$$) AS in_a1 \gset
SELECT tests.gives(client(:'reader'), :'teams', 'a, a1, b, NULL', 'a permission is read in any case and spacing');
SELECT tests.gives(client(:'in_a'), :'teams', 'a, a1, NULL', 'a token''s group covers those below it');
SELECT tests.gives(client(:'in_a1'), :'teams', 'a1, NULL', 'a child gains no group that its parent lacks');
SELECT tests.gives(client(:'empty'), statement, '', 'a token with no permission gets nothing from ' || statement)
FROM unnest('{TABLE notes,TABLE pages,TABLE wicket.user_roles,TABLE wicket.agent_groups,TABLE wicket.audit_log}'::text[]) AS statement;
SELECT tests.gives(client(:'reader'), 'SELECT uri FROM pages', 'wiki://one', 'a site owner''s read token reads its corpus');
SELECT tests.gives(client(:'in_a'), 'TABLE pages', '', 'a token for a group does not reach a site outside it');
SELECT tests.gives(:'in_a', $$SELECT reason FROM wicket.guard_check('pay')$$, 'not_permitted', 'a token for a group asks nothing outside one');
SELECT tests.gives(:'in_a', $$SELECT wicket.create_owner_key('t:owner', 'key')$$, 'ERROR 42501', 'a limited token makes no key to log in with');
SELECT tests.gives('user t:owner', format('SELECT wicket.issue_token(%s)', arguments), 'ERROR ' || state)
FROM (VALUES ($$'0'$$, '22023'), ('NULL', '22023'), ($$permissions => '{NULL}'$$, '22023'), ($$permissions => '{*}'$$, '22023'),
             ($$permissions => ARRAY['read,write']$$, '22023'), ($$actions => '{""}'$$, '22023'),
             ($$agent_group_ids => '{NULL}'$$, '22023'), ($$actions => ARRAY[repeat('x', 256)]$$, '54000'),
             ($$actions => array_fill('x'::text, '{1001}')$$, '54000')) AS bad (arguments, state);

SELECT set_config(name, 'on', false) FROM pg_settings WHERE name IN ('force_parallel_mode', 'debug_parallel_query');
CREATE FUNCTION in_worker() RETURNS boolean LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    RETURN pg_backend_pid() <> current_setting('tests.leader')::integer;
END
$$;
SELECT set_config('tests.leader', pg_backend_pid()::text, false);
BEGIN;
SELECT tests.become(:'in_a1');
SELECT string_agg(team, ',') AS teams_seen, bool_and(in_worker()) AS in_worker FROM notes \gset
COMMIT;
SELECT set_config(name, 'off', false) FROM pg_settings WHERE name IN ('force_parallel_mode', 'debug_parallel_query');
SELECT is(ARRAY[:'teams_seen', :'in_worker'], '{a1,t}', 'a parallel worker keeps the limits');

-- A read token of the owner of everything.
SELECT request('agent a - t:owner', '{"n": 1}') AS by_group \gset
SELECT request('agent a', '{"of": "t:owner"}') AS by_name \gset
SELECT tests.gives(client(:'reader'), statement, expected, 'a read token changes nothing by ' || statement)
FROM (VALUES ($$INSERT INTO notes VALUES ('a')$$, 'ERROR 42501'), ('INSERT INTO notes VALUES (NULL)', 'ERROR 42501'),
             ('DELETE FROM notes', '0 rows'), ($$UPDATE pages SET uri = 'wiki://two'$$, '0 rows'),
             ($$INSERT INTO pages VALUES ('t:owner', 'wiki://two')$$, 'ERROR 42501'),
             ($$UPDATE wicket.agent_groups SET name = 'x'$$, '0 rows'), ($$UPDATE wicket.users SET display_name = 'x'$$, '0 rows'),
             ($$UPDATE wicket.owners SET handle = 'x'$$, '0 rows'), ('DELETE FROM wicket.sessions', '0 rows'),
             ('DELETE FROM wicket.user_roles', '0 rows'), ($$SELECT reason FROM wicket.guard_decide('pay')$$, 'not_permitted'))
     AS t (statement, expected);
SELECT tests.gives(client(:'reader'), 'SELECT wicket.' || call, 'ERROR 42501', 'a read token may not ' || call)
FROM unnest(ARRAY[
    $$grant_role('t:stranger', 'admin', 'a')$$, $$revoke_role('t:admin', 'admin', 'a')$$, $$add_member('t:stranger', 'a')$$,
    $$remove_member('t:member', 'a')$$, $$grant_agent_role('a', 'member', 'a1')$$, $$define_role('r', '{read}', 'a')$$,
    $$create_agent_group('c', 'C')$$, $$create_agent_group('c', 'C', parent_id => 'a')$$, $$create_team('t', 'T', 'a')$$,
    $$disable_user('t:member')$$, $$define_budget('b', 'pay', 1, 'agent', '1 day', agent_group_id => 'a')$$,
    $$define_visitor_role('t:owner', 'r')$$, $$create_owner_key('t:owner', 'key')$$]) AS call;
SELECT tests.gives(client(:'reader'), format('SELECT wicket.%s(%L)', answer, id), 'ERROR P0002', format('a read token may not %s %s', answer, what))
FROM unnest('{approve,reject,await_reason,cancel_approval}'::text[]) AS answer,
     (VALUES (:'by_group', 'its agent''s request'), (:'by_name', 'as the named approver')) AS t (id, what);
SELECT issue('user t:owner', $$permissions => '{approve}'$$) AS approver \gset
SELECT tests.gives(:'approver', format('SELECT wicket.approve(%L)', :'by_name'), 'approved', 'a token with approve answers as the named approver');

-- Commands.
INSERT INTO wicket.container_configs VALUES ('a', 'global');
SELECT issue('agent a', $$permissions => '{read}'$$) AS sub_agent \gset
SELECT tests.gives(client(:'sub_agent'), format($$SELECT wicket.dispatch(%L) ->> 'ok'$$, command), ok, format('a read token''s %s gives %s', command, ok))
FROM (VALUES ('sessions-list', 'true'), ('tasks-list', 'true'), ('tasks-cancel', 'false'), ('users-list', 'false')) AS t (command, ok);
SELECT tests.gives(:'sub_agent', $$SELECT wicket.dispatch('sessions-create') #>> '{error,code}'$$, 'forbidden', 'a read token asks for no change');
SELECT tests.gives(:'sub_agent', $$SELECT wicket.create_agent_group('c', 'C')$$, 'ERROR 42501', 'an agent''s read token signs up no organisation');
SELECT issue('agent a', $$permissions => '{read}'$$) AS short_lived \gset
SELECT tests.gives(:'short_lived', format($$SELECT wicket.create_agent_group('c', 'C') WHERE wicket.revoke_token(%L)$$, substr(:'short_lived', 8)),
                   'ERROR 28000', 'a token that has ended signs up no organisation');
SELECT tests.gives('agent a - t:owner', $$SELECT wicket.dispatch('users-list') ->> 'ok'$$, 'true');
SELECT tests.gives('agent a - t:admin', $$SELECT wicket.dispatch('users-list') ->> 'ok'$$, 'false');
SELECT issue('agent a', $$actions => '{pay}'$$) AS payer \gset
SELECT tests.gives(:'payer', $$SELECT wicket.dispatch('sessions-list') #>> '{error,message}'$$, 'not_permitted', 'dispatch is an action that a token may lack');

-- Requests keep their limits.
SELECT request('agent a', '{"n": 2}') AS wide \gset
SELECT request(:'payer', '{"n": 2}') AS narrow \gset
SELECT isnt(:'narrow'::uuid, :'wide', 'a limited token is not handed an approval that would resume it with more rights');
SELECT is(request('agent a', '{"n": 2}'), :'narrow', 'the same request with no limits makes no third card');
BEGIN;
SET LOCAL ROLE wicket_host;
SELECT FROM wicket.act_as_requester(:'narrow');
SELECT is((wicket.guard_check('agents.create')).reason, 'not_permitted', 'act_as_requester binds the limits again');
COMMIT;

SELECT wicket.define_action('move', 'ask', group_key => 'team'), wicket.add_member('t:member', 'b');
\set move 'SELECT approval_id FROM wicket.guard_decide(''move'', ''{"team": "b", "_old": {"team": "a"}}'')'
SELECT tests.run('user t:member', :'move') AS moved \gset
SELECT issue('user t:member', $$agent_group_ids => '{b}'$$) AS in_b \gset
SELECT tests.gives(:'in_b', 'SELECT payload FROM wicket.approvals', '', 'a token for a group does not read a row that its user moves there');
SELECT tests.gives('user t:admin_b', format($$SELECT wicket.approve(%L, remember_for => '1 hour')$$, :'moved'), 'approved', 'the move stands');
SELECT tests.gives(:'in_b', 'SELECT matching FROM wicket.standing_approvals', '', 'a token for a group does not read a moved row in a standing approval');
SELECT tests.run(:'in_b', $$SELECT approval_id FROM wicket.guard_decide('move', '{"team": "b"}')$$) AS within \gset
SELECT issue('user t:member', $$agent_group_ids => '{b}'$$) AS next_in_b \gset
SELECT tests.gives(:'next_in_b', 'SELECT id FROM wicket.approvals', :'within', 'a new token sees what was asked under the same limits');
SELECT wicket.drop_action('move');

-- Chains.
BEGIN;
SELECT tests.become(:'reader');
SELECT lives_ok(format('SELECT tests.become(%L)', :'reader'), 'the same token may be bound twice');
SELECT throws_ok(format('SELECT tests.become(%L)', :'in_a'), '55000', NULL, 'a second token of the same user is refused');
SELECT throws_ok($$SELECT wicket.act_as_user('t:owner')$$, '55000', NULL, 'binding the token''s user does not shed the token');
COMMIT;

CREATE TABLE chain AS SELECT 0 AS depth, 'user t:admin' AS who;
SELECT format('INSERT INTO chain SELECT %s, issue(who) FROM chain WHERE depth = %s', n, n - 1) FROM generate_series(1, 17) AS n \gexec
SELECT tests.gives(who, :'teams', 'a, a1, NULL', 'a token 16 deep works') FROM chain WHERE depth = 16;
SELECT is(who, 'hosted ERROR 54000', 'a token 17 deep is refused') FROM chain WHERE depth = 17;
SELECT id AS eighth FROM wicket.tokens WHERE user_id = 't:admin' ORDER BY created_at OFFSET 7 LIMIT 1 \gset
SELECT tests.gives('user t:admin_b', format('SELECT wicket.end_token(%L)', :'eighth'), 'false', 'a stranger cannot end a token');
SELECT tests.gives('user t:admin', format('SELECT wicket.end_token(%L)', :'eighth'), 'true', 'a user ends its token by id');
SELECT tests.gives(who, :'teams', 'ERROR 28000', 'a token ends with an ancestor') FROM chain WHERE depth = 16;
SELECT tests.gives(who, :'teams', 'a, a1, NULL', 'a token outlives its child') FROM chain WHERE depth = 7;
SELECT tests.gives('user t:admin', $$SELECT count(*) FROM wicket.tokens WHERE kind = 'user'$$, '7', 'the view lists only live tokens');

SELECT tests.gives(client(:'in_a1'), 'SELECT user_id, permissions, actions, agent_group_ids FROM wicket.tokens',
                   't:owner|["read","write"]|["pay"]|["a1"]', 'a limited token sees itself alone, with what its chain leaves it');
SELECT id AS parent_id FROM wicket.tokens WHERE agent_group_ids = '{a}' \gset
SELECT tests.gives(client(:'in_a1'), format('SELECT wicket.end_token(%L)', :'parent_id'), 'false', 'a limited token cannot end its parent');
SELECT is(child.expires_at, parent.expires_at, 'a child expires no later than its parent')
FROM wicket.tokens AS child, wicket.tokens AS parent WHERE child.parent_id = :'parent_id' AND parent.id = :'parent_id';
UPDATE wicket_private.tokens SET expires_at = now() WHERE wicket_private.token_id(hash) = :'parent_id';
SELECT tests.gives(:'in_a1', :'teams', 'ERROR 28000', 'a child is refused once its parent has expired');

-- Sessions.
SELECT issue('agent a closed') AS of_closed \gset
SELECT issue('agent a deleted') AS of_deleted \gset
SELECT request('agent a closed', '{}'), request('agent a closed', '{"n": 3}') AS granted \gset
SELECT request('agent a deleted', '{}');
SELECT tests.gives('user t:admin', format($$SELECT wicket.approve(%L, remember_for => '1 hour')$$, :'granted'), 'approved', 'a session has a grant');
SELECT tests.gives('host', $$UPDATE wicket.sessions SET status = 'closed' WHERE id = 'closed'$$, '1 rows');
SELECT tests.gives('host', $$DELETE FROM wicket.sessions WHERE id = 'deleted'$$, '1 rows');
SELECT tests.gives('agent a ' || id, 'SELECT 1', 'ERROR 28000') FROM unnest('{closed,deleted}'::text[]) AS id;
SELECT bag_eq('SELECT status FROM wicket.approvals WHERE (actor).session_id IS NOT NULL', '{cancelled,cancelled,cancelled}'::text[],
              'closing or deleting a session cancels its requests and grants');
SELECT is_empty('TABLE wicket.standing_approvals', 'closing a session ends its standing approvals');
UPDATE wicket.sessions SET status = 'active';
INSERT INTO wicket.sessions (id, agent_group_id) VALUES ('deleted', 'a');
SELECT tests.gives(:'of_closed', 'SELECT 1', 'ERROR 28000', 'reopening a session revives no token');
SELECT tests.gives(:'of_deleted', 'SELECT 1', 'ERROR 28000', 'using a session''s id again revives no token');

SELECT * FROM finish();
