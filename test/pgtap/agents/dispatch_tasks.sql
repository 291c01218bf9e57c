-- The host's own commands, with the manual's example.
SELECT no_plan();
CALL tests.add_people();
CREATE ROLE task_keeper IN ROLE wicket_admin;
GRANT CREATE ON SCHEMA public TO task_keeper;
SET ROLE task_keeper;

CREATE TABLE tasks (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    agent_group_id text NOT NULL,
    prompt text NOT NULL
);
ALTER TABLE tasks ENABLE ROW LEVEL SECURITY;
CREATE POLICY agents_read ON tasks FOR SELECT USING (wicket.in_cli_scope(agent_group_id));
GRANT SELECT ON tasks TO wicket_client;

CREATE FUNCTION list_tasks(actor wicket.actor, args jsonb) RETURNS jsonb LANGUAGE sql STABLE
RETURN (SELECT coalesce(jsonb_agg(t), '[]') FROM tasks AS t
        WHERE t.agent_group_id = args ->> 'agent_group_id' OR NOT args ? 'agent_group_id');

CREATE FUNCTION create_task(actor wicket.actor, args jsonb) RETURNS jsonb LANGUAGE sql
BEGIN ATOMIC
    INSERT INTO tasks (agent_group_id, prompt) VALUES (args ->> 'agent_group_id', args ->> 'prompt')
    RETURNING to_jsonb(tasks);
END;

SELECT wicket.define_command('tasks-list', 'tasks', 'list_tasks', needs_approval => false) AS listing,
       wicket.define_command('tasks-create', 'tasks', 'create_task', needs_approval => true) \gset

CREATE FUNCTION whoami(actor wicket.actor, args jsonb) RETURNS jsonb LANGUAGE sql RETURN to_jsonb(current_user || ' ' || (actor).kind);
CREATE FUNCTION nothing(actor wicket.actor, args jsonb) RETURNS jsonb LANGUAGE sql RETURN NULL::jsonb;
SELECT wicket.define_command('tasks-whoami', 'tasks', 'whoami', false) AS one,
       wicket.define_command('billing-reset', 'billing', 'nothing', true) \gset
INSERT INTO tasks (agent_group_id, prompt) VALUES ('a', 'mine'), ('b', 'theirs');
RESET ROLE;

\set prompts 'SELECT e ->> ''prompt'' FROM jsonb_array_elements(wicket.dispatch(''tasks-list'') -> ''data'') AS e ORDER BY 1'
SELECT tests.gives('operator', :'prompts', 'mine, theirs');
SELECT tests.gives('agent a', :'prompts', 'mine');
SELECT tests.gives('agent a', 'SELECT prompt FROM tasks', 'mine');
SELECT tests.gives('user t:owner', 'SELECT prompt FROM tasks', '');
SELECT tests.gives('agent a', $$SELECT wicket.dispatch('tasks-whoami') ->> 'data'$$, 'task_keeper agent');
SELECT tests.gives('agent a', $$SELECT create_task(wicket.current_actor(), '{"agent_group_id": "a", "prompt": "x"}')$$, 'ERROR 42501');
SELECT tests.gives('agent a', $$SELECT list_tasks(NULL, '{"agent_group_id": "b"}')$$, '[]');
SELECT tests.gives('agent a', format($$SELECT wicket.dispatch(%L, %L) #>> '{error,code}'$$, command, args), expected)
FROM (VALUES ('tasks-list', '{"agent_group_id": "b"}', 'forbidden'), ('tasks-list', '{"Group": ["b"]}', 'forbidden'),
             ('tasks-create', '{}', 'invalid-args'), ('billing-reset', '{}', 'forbidden')) AS bad (command, args, expected);
SELECT tests.gives('operator', $$SELECT wicket.dispatch('billing-reset')$$, '{"ok": true, "data": null}');

\set ask 'SELECT wicket.dispatch(''tasks-create'', ''{"prompt": "new"}'', %L) #>> %L'
SELECT tests.run('agent a', format(:'ask', NULL, '{error,approval_id}')) AS held \gset
SELECT tests.gives('agent a', :'prompts', 'mine', 'a held task is not stored');
SELECT is(tests.run('user t:admin', format('SELECT wicket.approve(%L)', :'held')), 'approved', 'the group''s admin approves');
SELECT tests.gives('agent a', format(:'ask', :'held', '{data,agent_group_id}'), 'a', 'the replay runs the handler');
SELECT tests.gives('agent a', :'prompts', 'mine, new');

INSERT INTO wicket.container_configs (agent_group_id, cli_scope) VALUES ('a', 'global'), ('b', 'disabled');
SELECT tests.gives('agent a', 'SELECT prompt FROM tasks ORDER BY 1', 'mine, new, theirs');
SELECT tests.gives('agent b', 'SELECT prompt FROM tasks', '');
SELECT tests.run('agent a', $$SELECT wicket.dispatch('billing-reset', '{"agent_group_id": "a"}') #>> '{error,approval_id}'$$) AS held \gset
SELECT is(tests.run('user t:admin', format('SELECT wicket.approve(%L)', :'held')), 'ERROR P0002', 'another resource takes a global admin');
SELECT tests.gives('operator', $$SELECT wicket.drop_command('billing-reset'), wicket.drop_command('missing') AS again$$, 'true|false');
SELECT is(wicket.approval_status(:'held'), 'cancelled', 'a request does not outlive its command');

SELECT tests.gives('host', $$SELECT wicket.define_command('x', 'tasks', 'whoami', false)$$, 'ERROR 42501');
SELECT tests.gives('operator', format('SELECT wicket.define_command(%s)', args), 'ERROR 22023')
FROM unnest(ARRAY[$$'Groups-List', 'tasks', 'whoami', false$$, $$'x', 'tasks', 'now', false$$, $$'x', 'tasks', NULL, false$$,
                  $$'x', 'tasks', 'whoami', NULL$$, $$' ', 'tasks', 'whoami', false$$]) AS args;
ALTER FUNCTION whoami OWNER TO CURRENT_USER;
SELECT tests.gives('agent a', $$SELECT wicket.dispatch('tasks-whoami')$$, 'ERROR 55000', 'a handler with a new owner is not run');
SELECT * FROM finish();
