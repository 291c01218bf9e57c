-- What an agent reaches and detects, by dispatch and by plain SQL.
SELECT no_plan();
CALL tests.add_people();
INSERT INTO wicket.messaging_groups (id, channel_type, platform_id) VALUES ('chat_a', 't', 'a'), ('chat_b', 't', 'b');
INSERT INTO wicket.messaging_group_agents (messaging_group_id, agent_group_id) VALUES ('chat_a', 'a'), ('chat_b', 'b');
INSERT INTO wicket.sessions (id, agent_group_id, messaging_group_id) VALUES ('sa', 'a', 'chat_a'), ('sb', 'b', 'chat_b');
INSERT INTO wicket.agent_destinations (agent_group_id, local_name, target_type, target_id)
VALUES ('a', 'home', 'channel', 'chat_a'), ('b', 'den', 'channel', 'chat_b');
INSERT INTO wicket.agent_message_policies (from_agent_group_id, to_agent_group_id, approver) VALUES ('a', 'b', 't:owner');
INSERT INTO wicket.container_configs (agent_group_id) VALUES ('b');
SELECT is(wicket_private.scope_of('(agent,,a,,,)'), wicket_private.scope_of('(agent,,b,,,)'), 'an agent with no config has the default scope');

CREATE TABLE resources (name text, tbl text, col text, is_own boolean);
INSERT INTO resources VALUES
    ('groups', 'agent_groups', 'id', true), ('sessions', 'sessions', 'id', true),
    ('destinations', 'agent_destinations', 'local_name', true), ('members', 'agent_group_members', 'user_id', true),
    ('configs', 'container_configs', 'cli_scope', false), ('user-roles', 'user_roles', 'role', false),
    ('users', 'users', 'id', false), ('wirings', 'messaging_group_agents', 'id', false),
    ('messaging-groups', 'messaging_groups', 'id', false), ('policies', 'agent_message_policies', 'approver', false);

CREATE FUNCTION selected(who text, r resources) RETURNS text LANGUAGE sql
RETURN tests.run(who, format('SELECT %I::text COLLATE "C" FROM wicket.%I ORDER BY 1', r.col, r.tbl));
CREATE FUNCTION listed(who text, r resources) RETURNS text LANGUAGE sql
RETURN tests.run(who, format($$SELECT (e ->> %L) COLLATE "C" FROM jsonb_array_elements(wicket.dispatch(%L) -> 'data') AS e ORDER BY 1$$,
                             r.col, r.name || '-list'));
CREATE FUNCTION reply(command text, args jsonb) RETURNS jsonb LANGUAGE sql
RETURN tests.run('agent a', format($$SELECT wicket.dispatch(%L, %L) #- '{error,approval_id}'$$, command, args))::jsonb;
CREATE FUNCTION code(command text, args jsonb) RETURNS text LANGUAGE sql RETURN reply(command, args) #>> '{error,code}';
CREATE TABLE everything AS SELECT name, listed('operator', r) AS rows FROM resources AS r;
SELECT is_empty($$SELECT * FROM everything WHERE rows = '' OR rows LIKE 'ERROR%'$$, 'the operator lists rows of every resource');

SELECT is(string_agg(selected('agent a', r), '/' ORDER BY name), '/home, t:a/a/t:member///sa///',
          'an agent with group scope reads its own rows of four tables')
FROM resources AS r;
SELECT is(listed('agent a', r), selected('agent a', r), 'group scope: SELECT and dispatch agree on ' || name) FROM resources AS r;
SELECT is(listed('agent a - t:owner', r), selected('agent a - t:owner', r), 'on behalf of an owner too: ' || name) FROM resources AS r;
SELECT is(count(*) FILTER (WHERE code(name || '-' || verb, '{}') = 'forbidden'), 30::bigint,
          'an agent with group scope is forbidden the other resources')
FROM resources, unnest('{list,get,create,update,delete}'::text[]) AS verb WHERE NOT is_own;

SELECT is(count(*) FILTER (WHERE code(name || '-' || verb, jsonb_build_object(key, value)) = 'forbidden'), count(*),
          'any other value is forbidden under ' || key)
FROM resources, unnest('{list,get,create,update,delete}'::text[]) AS verb,
     unnest('{agent_group_id,AGENT_GROUP_ID,agent-group-id,agentGroupId,group,group_id}'::text[]) AS key,
     jsonb_array_elements('["b", "missing", "A", "a ", "", ["a"], ["a", "b"], {"a": "b"}, 1, true, null]') AS value
WHERE is_own GROUP BY key;
SELECT is(code('groups-get', '{"id": "b"}'), 'forbidden', 'id names the group, for groups');
SELECT is(reply('groups-get', '{"group": "a"}') #>> '{data,id}', 'a', 'an agent with group scope may name its own group');
SELECT is(code('groups-update', '{"cli_scope": "global"}'), 'forbidden', 'an agent with group scope cannot set cli_scope');
SELECT is(code('groups-create', '{"name": "x", "folder": "x"}'), 'forbidden', 'an agent with group scope cannot create a group');

SELECT unnest(ARRAY[
    is(reply(command, format(args, theirs)::jsonb), reply(command, format(args, missing)::jsonb), command || ' hides ' || theirs),
    is(code(command, format(args, theirs)::jsonb), expected, command || ' gives ' || coalesce(expected, 'a list'))])
FROM (VALUES
    ('sessions-get', '{"id": "%s"}', 'sb', 'x', 'not-found'),
    ('sessions-update', '{"id": "%s", "status": "closed"}', 'sb', 'x', 'not-found'),
    ('sessions-update', '{"id": "%s", "status": "wrong"}', 'sb', 'x', 'not-found'),
    ('sessions-update', '{"id": "sa", "messaging_group_id": "%s"}', 'chat_b', 'x', 'approval-pending'),
    ('sessions-delete', '{"id": "%s"}', 'sb', 'x', 'not-found'),
    ('sessions-create', '{"id": "%s"}', 'sb', 'x', 'forbidden'),
    ('sessions-create', '{"messaging_group_id": "%s"}', 'chat_b', 'x', 'approval-pending'),
    ('sessions-list', '{"messaging_group_id": "%s"}', 'chat_b', 'x', NULL),
    ('destinations-get', '{"local_name": "%s"}', 'den', 'x', 'not-found'),
    ('destinations-create', '{"local_name": "n", "target_type": "agent", "target_id": "%s"}', 'b', 'x', 'approval-pending'),
    ('destinations-create', '{"local_name": "home", "target_type": "agent", "target_id": "%s"}', 'b', 'x', 'invalid-args'),
    ('destinations-update', '{"local_name": "home", "target_id": "%s"}', 'chat_b', 'x', 'approval-pending'),
    ('members-create', '{"user_id": "%s"}', 't:member_b', 't:x', 'approval-pending'),
    ('members-delete', '{"user_id": "%s"}', 't:member_b', 't:x', 'not-found'),
    ('groups-update', '{"folder": "%s"}', 'b', 'x', 'approval-pending')
) AS probe (command, args, theirs, missing, expected);

INSERT INTO wicket.container_configs (agent_group_id, cli_scope) VALUES ('a', 'disabled');
SELECT is(selected('agent a', r) || code(name || '-list', '{}'), 'forbidden', 'disabled: nothing of ' || name) FROM resources AS r;

DELETE FROM wicket.container_configs WHERE agent_group_id = 'b';
UPDATE wicket.container_configs SET cli_scope = 'global';
UPDATE everything SET rows = 'global' WHERE name = 'configs';
SELECT is(ARRAY[selected('agent a', r), listed('agent a', r)], ARRAY[rows, rows], 'global scope: all of ' || name)
FROM resources AS r JOIN everything USING (name);

SELECT tests.gives('agent a', format(statement, tbl, col), 'ERROR 42501')
FROM resources, unnest(ARRAY['INSERT INTO wicket.%I DEFAULT VALUES', 'UPDATE wicket.%I SET %2$I = %2$I', 'DELETE FROM wicket.%I']) AS statement;
SELECT * FROM finish();
