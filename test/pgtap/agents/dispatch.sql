-- Commands: their arguments, their approvals, and who may give those.
SELECT no_plan();
CALL tests.add_people();
INSERT INTO wicket.users (id) VALUES ('t:temp'), ('t:owner2');
INSERT INTO wicket.user_roles (user_id, role, agent_group_id, expires_at)
VALUES ('t:temp', 'admin', NULL, '2200-01-01'), ('t:owner2', 'owner', NULL, NULL);

CREATE FUNCTION reply(who text, command text, args jsonb DEFAULT '{}', grant_id uuid DEFAULT NULL) RETURNS jsonb LANGUAGE sql
RETURN tests.run(who, format('SELECT wicket.dispatch(%L, %L, %L)', command, args, grant_id))::jsonb;
CREATE FUNCTION code(who text, command text, args jsonb DEFAULT '{}', grant_id uuid DEFAULT NULL) RETURNS text LANGUAGE sql
RETURN coalesce(reply(who, command, args, grant_id) #>> '{error,code}', 'ok');
CREATE FUNCTION ask(command text, args jsonb) RETURNS uuid LANGUAGE sql
RETURN (reply('agent a', command, args) #>> '{error,approval_id}')::uuid;
CREATE FUNCTION approvers(held uuid) RETURNS text LANGUAGE sql
RETURN (SELECT string_agg(substr(p.user_id, 3), ' ' ORDER BY p.user_id)
        FROM wicket.approvals AS a, wicket_private.approvers_of(a) AS p WHERE a.id = held);

-- The operator runs each verb on each resource.
CREATE TABLE samples (place serial, resource text, key jsonb, more jsonb, change jsonb);
INSERT INTO samples (resource, key, more, change) VALUES
    ('groups', '{"id": "c"}', '{"name": "C", "folder": "c"}', '{"name": "it''s %s $1 \\ \"; --"}'),
    ('users', '{"id": "t:new"}', '{}', '{"display_name": "New"}'),
    ('configs', '{"agent_group_id": "c"}', '{}', '{"cli_scope": "disabled"}'),
    ('messaging-groups', '{"id": "chat"}', '{"channel_type": "t", "platform_id": 12, "is_group": 1}', '{"name": "Chat"}'),
    ('wirings', '{"id": "w"}', '{"messaging_group_id": "chat", "agent_group_id": "c"}', '{"priority": 3}'),
    ('sessions', '{"id": "s"}', '{"agent_group_id": "c"}', '{"status": "closed"}'),
    ('destinations', '{"agent_group_id": "c", "local_name": "x"}', '{"target_type": "agent", "target_id": "a"}', '{"target_id": "b"}'),
    ('members', '{"agent_group_id": "c", "user_id": "t:new"}', '{}', '{"expires_at": "2100-01-01T00:00:00+00:00"}'),
    ('user-roles', '{"user_id": "t:new", "role": "admin", "agent_group_id": null}', '{}', '{"expires_at": "2100-01-01T00:00:00+00:00"}'),
    ('policies', '{"from_agent_group_id": "c", "to_agent_group_id": "a"}', '{"approver": "t:new"}', '{"approver": "t:owner"}');

-- NULL if the column takes no such value. Each trial is undone.
CREATE FUNCTION lists_as_typed(sample samples, typed jsonb) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    is_listed boolean;
BEGIN
    PERFORM reply('operator', resource || '-create', key || more) FROM samples WHERE place < sample.place ORDER BY place;
    IF code('operator', sample.resource || '-create', sample.key || sample.more || typed) = 'ok' THEN
        is_listed := reply('operator', sample.resource || '-list', sample.key || sample.more || typed) -> 'data' <> '[]';
    END IF;
    RAISE 'undo';
EXCEPTION WHEN raise_exception THEN
    RETURN is_listed;
END
$$;
CREATE TABLE respellings AS
SELECT s.resource, attname, typed, lists_as_typed(s, jsonb_build_object(attname, typed)) AS is_listed
FROM samples AS s JOIN wicket_private.resources AS r ON r.name = s.resource
JOIN pg_attribute ON attrelid = r.tbl::regclass AND atttypid = 'text'::regtype, unnest(ARRAY['', E' Admin\r\n', ' Two  Words ']) AS typed;
SELECT is_empty('SELECT * FROM respellings WHERE NOT is_listed', 'a row is found by the value that it was given, however its table spells that');
SELECT cmp_ok(count(is_listed), '>', 15::bigint, 'many columns take an untidy value') FROM respellings;

SELECT ok(reply('operator', resource || '-create', key || more) -> 'data' @> key, resource || '-create') FROM samples ORDER BY place;
SELECT is(code('operator', resource || '-create', key || more), 'invalid-args', resource || '-create, again') FROM samples;
SELECT is(code('operator', resource || '-update', key || change), 'ok', resource || '-update') FROM samples;
SELECT ok(reply('operator', resource || '-get', key) -> 'data' @> (key || change), resource || '-get') FROM samples;
SELECT is(jsonb_array_length(reply('operator', resource || '-list', key || change) -> 'data'), 1, resource || '-list') FROM samples;
SELECT is(code('operator', resource || '-delete', key), 'ok', resource || '-delete') FROM samples ORDER BY place DESC;
SELECT is(code('operator', resource || '-get', key), 'not-found', resource || '-get, once deleted') FROM samples;

SELECT is(jsonb_path_query_array(reply('operator', 'users-list', args::jsonb), '$.data[*].id'), expected::jsonb, 'users-list ' || args)
FROM (VALUES ('{"limit": 2}', '["t:admin", "t:admin_b"]'), ('{"limit": "1", "offset": 2, "kind": "t"}', '["t:global"]'),
             ('{"limit": null, "offset": 8}', '["t:temp"]'), ('{"limit": 0}', '[]')) AS page (args, expected);
SELECT is(reply('agent a', 'members-list', '{"offset": 1}') -> 'data', '[]', 'paging does not leave the scope');

SELECT is(code('operator', command), 'unknown-command', 'unknown: ' || quote_nullable(command))
FROM unnest(ARRAY['tasks-list', 'groups', 'groups-drop', '', NULL]) AS command;
SELECT is(code('operator', E' Groups-LIST\r\n'), 'ok', 'case and spaces around a command do not matter');
SELECT is(code(who, 'groups-list'), 'forbidden', who || ' runs no command') FROM unnest('{host,client}'::text[]) AS who;
SELECT is(code('user t:owner', 'groups-list'), 'forbidden', 'a user cannot run a command, even as an owner');
INSERT INTO wicket.owners (id, handle) VALUES ('t:owner', 'owner');
DO $$ BEGIN PERFORM wicket.define_visitor_role('t:owner', 'public'); END $$;
SELECT 'token ' || (wicket_private.admit_public_visitor('t:owner')).token AS visitor \gset
SELECT is(tests.run(:'visitor', 'SELECT (wicket.current_actor()).kind'), 'visitor', 'an owner has a visitor');
SELECT is(count(*) FILTER (WHERE code(:'visitor', name) = 'forbidden'), 50::bigint,
          'a visitor runs no command') FROM wicket.commands;
SELECT is(code('operator', 'user-roles-create', '{"user_id": "t:member", "role": "admin"}'), 'invalid-args',
          'leaving out the group makes no global admin');
INSERT INTO wicket.messaging_groups (channel_type, platform_id, instance, name) VALUES ('slack', 'C1', 'Bot', 'Desk');
UPDATE wicket.users SET display_name = ' Ana ' WHERE id = 't:temp';
INSERT INTO wicket.sessions (id, agent_group_id, thread_id) VALUES ('blank', 'b', '');
SELECT ok(jsonb_array_length(reply('operator', command, args::jsonb) -> 'data') > 0, command || ' reads its filters as they would be stored')
FROM (VALUES ('user-roles-list', '{"role": " Admin"}'), ('users-list', '{"display_name": " Ana "}'),
             ('sessions-list', '{"thread_id": "", "agent_provider": ""}'), ('messaging-groups-list', '{"instance": " Bot"}'),
             ('messaging-groups-list', '{"channel_type": "Slack", "platform_id": " C1", "instance": "Bot ", "name": "Desk "}')) AS typed (command, args);
SELECT is(code('operator', 'messaging-groups-list', '{"instance": " "}'), 'ok', 'a filter on the instance needs no channel type');
DELETE FROM wicket.sessions WHERE id = 'blank';
DELETE FROM wicket.messaging_groups WHERE channel_type = 'slack';

SELECT is(code('agent a', command, args::jsonb), 'invalid-args', command || ' ' || args)
FROM (VALUES ('members-list', '[]'), ('members-list', 'null'), ('members-list', '{"x\" OR true --": 1}'),
             ('members-list', '{"limit": -1}'), ('members-list', '{"offset": 1.5}'), ('members-list', '{"limit": "ALL"}'),
             ('members-delete', '{"user_id": "t:member", "limit": 1}'),
             ('members-get', '{}'), ('members-create', '{}'), ('members-create', '{"user_id": ["t:stranger"]}'),
             ('members-create', '{"user_id": "t:member"}'), ('members-create', '{"User_Id": "t:stranger"}'),
             ('members-create', '{"user_id": "t:stranger", "expires_at": "soon"}'),
             ('members-create', '{"user_id": "t:stranger", "added_by": "t:owner"}'),
             ('members-create', '{"user_id": "t:stranger", "stored_at": "2020-01-01"}'),
             ('members-update', '{"user_id": "t:member"}'), ('members-delete', '{"user_id": "t:member", "expires_at": null}'),
             ('destinations-create', '{"local_name": "x", "target_type": "agent", "target_id": ""}'),
             ('groups-update', '{"name": ""}'), ('sessions-create', '{"status": "Active"}')) AS bad (command, args);
SELECT tests.gives('agent a', $$SELECT effect, reason FROM wicket.guard_decide('commands.run',
    '{"command": "members-create", "args": {"agent_group_id": "a", "user_id": "t:stranger"}}')$$, 'deny|dispatch_only');
SELECT is_empty('TABLE wicket.approvals', 'no refused command was held');

-- Held, approved, run once.
\set args '{"user_id": "t:stranger", "expires_at": "2100-01-01 02:00+02"}'
SELECT ask('members-create', :'args') AS held \gset
SELECT is(payload, '{"command": "members-create",
                     "args": {"agent_group_id": "a", "user_id": "t:stranger", "expires_at": "2100-01-01T00:00:00+00:00"}}',
          'the approver sees what will run') FROM wicket.approvals;
SELECT is(ask('members-create', :'args'), :'held', 'asking again opens nothing new');
SELECT is(code('agent a', 'members-create', :'args', :'held'), 'forbidden', 'a pending approval does not run its command');
SELECT ok(NOT wicket.can_access_agent_group('t:stranger', 'a'), 'trying a command before its hold leaves nothing');
SELECT is(tests.run('user t:admin', format('SELECT wicket.approve(%L)', :'held')), 'approved', 'the group''s admin approves');
SELECT is(code('agent a', 'members-create', '{"user_id": "t:stranger"}', :'held'), 'forbidden',
          'a grant does not run the command with other arguments');
SELECT is(code('agent b', 'members-create', :'args', :'held'), 'forbidden', 'another agent cannot spend a command''s grant');
SET timezone = 'Asia/Tokyo';
SELECT is(tests.run('host', format($$SELECT wicket.dispatch(payload ->> 'command', payload -> 'args', %1$L) #>> '{data,added_by}'
                                     FROM wicket.act_as_requester(%1$L)$$, :'held')),
          't:admin', 'any worker replays an approved command, and the approver is on record');
RESET timezone;
SELECT ok(wicket.can_access_agent_group('t:stranger', 'a'), 'the replayed command has added the member');
SELECT is(reply('agent a', 'members-create', :'args', :'held') #>> '{error,message}', 'already_spent',
          'a command''s grant is spent once');

SELECT ask('members-create', '{"user_id": "t:later"}') AS held \gset
SELECT is(tests.run('user t:admin', format('SELECT wicket.approve(%L)', :'held')), 'approved', 'a missing user is approved');
SELECT is(code('agent a', 'members-create', '{"user_id": "t:later"}', :'held'), 'invalid-args',
          'an approved command for a missing user fails when it runs');
SELECT is(wicket.approval_status(:'held'), 'approved', 'a command that fails does not spend its grant');

-- Only one who could make the change directly, and is not its target.
INSERT INTO wicket.container_configs (agent_group_id, cli_scope) VALUES ('a', 'global');
INSERT INTO wicket.messaging_groups (id, channel_type, platform_id) VALUES ('chat', 't', 'chat');
INSERT INTO wicket.messaging_group_agents (id, messaging_group_id, agent_group_id) VALUES ('wa', 'chat', 'a'), ('wb', 'chat', 'b');
CREATE TABLE changes (command, args, expected) AS VALUES
    ('members-create', '{"agent_group_id": "a", "user_id": "t:member_b"}', 'admin global owner owner2'),
    ('members-create', '{"agent_group_id": "a", "user_id": "t:admin", "expires_at": "2100-01-01"}', 'global owner owner2 temp'),
    ('members-create', '{"agent_group_id": "b", "user_id": "t:member"}', 'global owner owner2'),
    ('members-update', '{"agent_group_id": "a", "user_id": "t:stranger", "expires_at": null}', 'admin global owner owner2'),
    ('members-delete', '{"agent_group_id": "a", "user_id": "t:member"}', 'admin global owner owner2 temp'),
    ('user-roles-create', '{"user_id": "t:member", "role": "admin", "agent_group_id": "a"}', 'global owner owner2'),
    ('user-roles-create', '{"user_id": "t:admin", "role": "owner"}', 'owner owner2'),
    ('user-roles-update', '{"user_id": "t:temp", "role": "admin", "expires_at": null}', 'owner owner2'),
    ('user-roles-delete', (SELECT jsonb_build_object('id', id)::text FROM wicket.user_roles WHERE user_id = 't:owner'), 'owner2'),
    ('users-update', '{"id": "t:owner", "disabled_at": "2020-01-01"}', 'owner2'),
    ('users-update', '{"id": "t:owner", "display_name": "O"}', 'global owner2 temp'),
    ('users-delete', '{"id": "t:global"}', 'owner owner2'),
    ('groups-update', '{"id": "a", "name": "x"}', 'admin global owner owner2 temp'),
    ('groups-update', '{"id": "a", "name": "x", "folder": "x"}', 'global owner owner2 temp'),
    ('groups-update', '{"id": "a", "name": "y", "folder": "a", "parent_id": null}', 'admin global owner owner2 temp'),
    ('groups-delete', '{"id": "a"}', 'global owner owner2 temp'),
    ('wirings-update', '{"id": "wa", "priority": 1}', 'admin global owner owner2 temp'),
    ('wirings-update', '{"id": "wb", "priority": 1}', 'global owner owner2 temp'),
    ('wirings-delete', '{"id": "wa"}', 'admin global owner owner2 temp'),
    ('configs-create', '{"agent_group_id": "b", "cli_scope": "global"}', 'global owner owner2 temp'),
    ('destinations-create', '{"agent_group_id": "a", "local_name": "b", "target_type": "agent", "target_id": "b"}', 'global owner owner2 temp');
SELECT is(approvers(ask(command, args::jsonb)), expected, command || ' ' || args) FROM changes;

-- A table's policies and may_approve_command() each say who may change it, and must agree.
SELECT wicket.create_agent_group('a1', 'A1', parent_id => 'a') AS first, wicket.create_agent_group('a2', 'A2', parent_id => 'a') AS second \gset
INSERT INTO wicket.sessions (id, agent_group_id) VALUES ('sa', 'a');
INSERT INTO wicket.agent_message_policies (from_agent_group_id, to_agent_group_id, approver) VALUES ('a', 'a1', 't:member');
INSERT INTO wicket.agent_destinations (agent_group_id, local_name, target_type, target_id) VALUES ('a', 'x', 'agent', 'a1');
SELECT wicket.create_agent_group('a4', 'A4', parent_id => 'a') AS third, wicket.grant_agent_role('b', 'viewer', 'a4'),
       wicket.grant_role('t:admin', 'admin', wicket.create_agent_group('side', 'Side')) \gset
SELECT count(ask(command, args::jsonb)) FROM (VALUES
    ('groups-update', '{"id": "a4", "parent_id": "side"}'),
    ('groups-create', '{"id": "a3", "name": "A3", "parent_id": "a"}'),
    ('groups-create', '{"id": "d", "name": "D"}'),
    ('groups-update', '{"id": "a2", "parent_id": "a1"}'),
    ('groups-update', '{"id": "a2", "parent_id": "b"}'),
    ('groups-delete', '{"id": "a2"}'),
    ('users-create', '{"id": "t:newer"}'),
    ('configs-update', '{"agent_group_id": "a", "cli_scope": "group"}'),
    ('configs-delete', '{"agent_group_id": "a"}'),
    ('messaging-groups-create', '{"id": "other", "channel_type": "t", "platform_id": "other"}'),
    ('messaging-groups-update', '{"id": "chat", "name": "Chat"}'),
    ('messaging-groups-delete', '{"id": "chat"}'),
    ('wirings-create', '{"messaging_group_id": "chat", "agent_group_id": "a1"}'),
    ('sessions-create', '{"id": "sb", "agent_group_id": "a1"}'),
    ('sessions-update', '{"id": "sa", "status": "closed"}'),
    ('sessions-delete', '{"id": "sa"}'),
    ('destinations-update', '{"agent_group_id": "a", "local_name": "x", "target_id": "a2"}'),
    ('destinations-delete', '{"agent_group_id": "a", "local_name": "x"}'),
    ('policies-create', '{"from_agent_group_id": "a", "to_agent_group_id": "a2", "approver": "t:member"}'),
    ('policies-update', '{"from_agent_group_id": "a", "to_agent_group_id": "a1", "approver": "t:stranger"}'),
    ('policies-delete', '{"from_agent_group_id": "a", "to_agent_group_id": "a1"}')) AS more (command, args) \gset
GRANT USAGE ON SCHEMA wicket_private TO wicket_host;
GRANT EXECUTE ON FUNCTION wicket_private.run_verb, wicket_private.columns_of, wicket_private.row_keys, wicket_private.report_no_row TO wicket_host;
CREATE FUNCTION could_do(user_id text, asked jsonb) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    command constant wicket.commands := c FROM wicket.commands AS c WHERE name = asked ->> 'command';
    resource constant wicket_private.resources := r FROM wicket_private.resources AS r WHERE name = command.resource;
BEGIN
    PERFORM tests.become('user ' || user_id);
    PERFORM wicket_private.run_verb(command.verb, resource, asked -> 'args');
    RAISE 'undo';
EXCEPTION WHEN raise_exception THEN
    RETURN user_id IS DISTINCT FROM asked -> 'args' ->> resource.target_column;
WHEN insufficient_privilege OR check_violation OR no_data_found THEN
    RETURN false;
END
$$;
CREATE TABLE asked AS SELECT id, payload FROM wicket.approvals WHERE status = 'pending' AND payload ? 'command';
-- That group has children by now.
DELETE FROM asked WHERE payload @> '{"command": "groups-delete", "args": {"id": "a"}}';
SELECT is((SELECT string_agg(substr(u.id, 3), ' ' ORDER BY u.id) FROM wicket.users AS u
           WHERE wicket.can_access_agent_group(u.id, 'a', 'approve') AND could_do(u.id, a.payload)),
          approvers(a.id), format('approvers whom the policies let do it may approve %s %s', a.payload -> 'command', a.payload -> 'args'))
FROM asked AS a;
SELECT is((SELECT approvers(id) FROM asked WHERE payload @> '{"args": {"id": "a4"}}'), 'global owner owner2',
          'a move that lends an agent is put to those who manage that agent');
SELECT is_empty($$SELECT name FROM wicket.commands WHERE handler IS NULL AND needs_approval EXCEPT SELECT payload ->> 'command' FROM asked$$,
                'every command that changes a table is compared');
DELETE FROM wicket.agent_groups WHERE parent_id = 'a';
SELECT is(code('agent a', 'members-create', '{"agent_group_id": "a", "user_id": "t:x"}'), 'invalid-args', 'global scope hears of a missing user');

\set args '{"agent_group_id": "b", "user_id": "t:member"}'
SELECT ask('members-create', :'args') AS held \gset
SELECT is(tests.run('user t:global', format('SELECT wicket.approve(%L)', :'held')), 'approved',
          'a global admin approves the command');
UPDATE wicket.container_configs SET cli_scope = 'group';
SELECT is(code('agent a', 'members-create', :'args', :'held'), 'forbidden', 'a grant does not outlive the agent''s scope');
UPDATE wicket.container_configs SET cli_scope = 'global';
UPDATE wicket.user_roles SET expires_at = '2200-01-01' WHERE user_id = 't:global';
SELECT is(code('agent a', 'members-create', :'args', :'held'), 'forbidden',
          'a command''s grant does not outlive the approver''s right');

SELECT ask('groups-delete', '{"id": "a"}') AS held \gset
SELECT is(tests.run('user t:owner', format('SELECT wicket.approve(%L)', :'held')), 'approved', 'an agent''s own end is approved');
SELECT is(code('agent a', 'groups-delete', '{"id": "a"}', :'held'), 'ok', 'an agent''s approved deletion of its own group runs');

CREATE FUNCTION allow_all(actor wicket.actor, payload jsonb) RETURNS wicket.decision LANGUAGE sql STABLE RETURN wicket.allow('all');
DO $$ BEGIN PERFORM wicket.define_action('commands.run', 'allow_all'); END $$;
SELECT is(code('agent b', 'users-list'), 'forbidden', 'redefining the action widens no scope');
SELECT tests.gives('agent b', $$SELECT reason FROM wicket.guard_decide('commands.run', '{"command": "users-list"}')$$, 'dispatch_only',
                   'nor lets an agent compose the payload');
SELECT * FROM finish();
