-- Defaults, refusals on write, rights, and what goes with what.
SELECT no_plan();
CALL tests.add_people();

CREATE FUNCTION wire(chat text, columns text DEFAULT '', given text DEFAULT '') RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    result constant text := tests.run('operator', format(
        'INSERT INTO wicket.messaging_group_agents (messaging_group_id, agent_group_id %s) VALUES (%L, ''a'' %s)
         RETURNING engage_mode, engage_pattern, session_mode, threads',
        ', ' || nullif(columns, ''), chat, ', ' || nullif(given, '')), true);
BEGIN
    DELETE FROM wicket.messaging_group_agents WHERE messaging_group_id = chat;
    RETURN result;
END
$$;

SELECT tests.gives('host', $$SELECT wicket.declare_channel('rich', true, '{
    "dm": {"engageMode": "mention", "unknownSenderPolicy": "decline_notify", "engagePattern": null},
    "group": {"engageMode": "pattern", "engagePattern": "\\b{name}\\b", "sessionMode": "per-thread", "unknownSenderPolicy": "strict"}}'),
    wicket.declare_channel('mute', false, '{"mentions": "never"}')$$, '|', 'the host declares channels');
SELECT tests.gives('host', $$
    INSERT INTO wicket.messaging_groups (id, channel_type, platform_id, is_group)
    SELECT channel || ' ' || place, channel, place, place = 'room'
    FROM unnest('{bare,rich,mute}'::text[]) AS channel, unnest('{dm,room}'::text[]) AS place ORDER BY 1
    RETURNING instance, unknown_sender_policy$$,
    'bare|request_approval, bare|request_approval, mute|request_approval, mute|request_approval, rich|decline_notify, rich|strict',
    'a chat takes its instance and policy from its channel');

UPDATE wicket.agent_groups SET name = 'C++ (bot) \1' WHERE id = 'a';
SELECT is(wire('bare dm'), 'pattern|.|shared|NULL', 'undeclared: a direct chat hears everything');
SELECT is(wire('bare room'), 'mention-sticky|NULL|shared|NULL', 'undeclared: a group is sticky');
SELECT is(wire('bare room', 'engage_pattern', $$'x'$$), 'pattern|x|shared|NULL', 'a pattern with no mode implies its mode');
SELECT is(wire('rich dm'), 'mention|NULL|shared|NULL', 'a partial context falls back key by key');
SELECT is(wire('rich room'), 'pattern|\bC\+\+\ \(bot\)\ \\1\b|per-thread|true', '{name} is escaped, and per-thread sets threads');
SELECT is(wire('rich room', 'engage_mode, session_mode, threads', $$'mention', 'shared', false$$),
          'mention|NULL|shared|false', 'a wiring''s own values win');

SELECT is(wire(chat, columns, given), 'ERROR ' || error, error) FROM (VALUES
    ('bare room', 'engage_mode', $$'mention_sticky'$$, '23514: engage_mode cannot be "mention_sticky"'),
    ('bare room', 'sender_scope', $$'Known'$$, '23514: sender_scope cannot be "Known"'),
    ('bare room', 'ignored_message_policy', $$'drop '$$, '23514: ignored_message_policy cannot be "drop "'),
    ('bare room', 'session_mode', $$'thread'$$, '23514: session_mode cannot be "thread"'),
    ('bare room', 'session_mode, threads', $$'per-thread', false$$,
     '23514: session mode "per-thread" needs threads, but threads is false'),
    ('rich room', 'threads', 'false', '23514: session mode "per-thread" needs threads, but threads is false'),
    ('mute room', '', '', '23514: engage mode "mention-sticky" needs mentions, but channel "mute" never has any'),
    ('mute dm', 'engage_mode', $$'mention'$$, '23514: engage mode "mention" needs mentions, but channel "mute" never has any'),
    ('bare room', 'engage_mode', $$'pattern'$$, '23514: engage mode "pattern" needs a pattern'),
    ('bare room', 'engage_mode, engage_pattern', $$'pattern', ''$$, '23514: engage mode "pattern" needs a pattern'),
    ('bare dm', 'engage_pattern', $$'(bot'$$, '23514: engage pattern does not compile: parentheses () not balanced'),
    ('bare dm', 'engage_pattern', $$'[[:alpha'$$, '23514: engage pattern does not compile: brackets [] not balanced'),
    ('bare dm', 'engage_pattern', $$'bot\'$$, '23514: engage pattern does not compile: invalid escape \ sequence'),
    ('bare dm', 'engage_pattern', $$'(a*)\1'$$, '23514: engage pattern must not have a back-reference'),
    ('bare dm', 'engage_pattern', $$'(?b)\(a*\)\1'$$, '23514: engage pattern must not have a back-reference'),
    ('bare dm', 'engage_pattern', $$repeat('a', 1025)$$, '54000: engage pattern is too long')
) AS refused (chat, columns, given, error);
SELECT matches(wire('no such chat'), '^ERROR 23503', 'a wiring needs its chat');

SELECT is(tests.run('host', format($$SELECT wicket.declare_channel('bad', true, %L)$$, defaults), true),
          'ERROR 22023: ' || error, error) FROM (VALUES
    ('[]', 'defaults must be a JSON object'),
    ('{"groups": {}}', 'defaults has an unknown key "groups"'),
    ('{"mentions": "always"}', 'mentions cannot be "always"'),
    ('{"dm": {"engage_mode": "mention"}}', 'dm has an unknown key "engage_mode"'),
    ('{"dm": {"threads": "yes"}}', 'dm.threads must be a JSON boolean'),
    ('{"dm": {"unknownSenderPolicy": "open"}}', 'dm.unknownSenderPolicy cannot be "open"'),
    ('{"group": {"engageMode": "pattern"}}', 'engage mode "pattern" needs a pattern'),
    ('{"dm": {"engagePattern": ""}}', 'dm.engagePattern is empty'),
    ('{"group": {"engagePattern": "({name}"}}', 'engage pattern does not compile: parentheses () not balanced'),
    ('{"group": {"sessionMode": "per-thread", "threads": false}}', 'session mode "per-thread" needs threads, but threads is false'),
    ('{"mentions": "never", "dm": {"engageMode": "mention"}}', 'engage mode "mention" needs mentions, but channel "bad" never has any')
) AS refused (defaults, error);
SELECT tests.gives('host', $$SELECT wicket.declare_channel('x', true, NULL, 'a:b')$$, 'ERROR 22023');
SELECT tests.gives('user t:owner', $$SELECT wicket.declare_channel('x', true)$$, 'ERROR 42501');
SELECT tests.gives('client', $$SELECT wicket.declare_channel('x', true)$$, 'ERROR 42501');
SELECT wicket.declare_channel('mute', false, '{"mentions": "never"}');
SELECT is((SELECT count(*) FROM wicket.audit_log WHERE subject = 'mute'), 1::bigint, 'declaring again changes nothing');

INSERT INTO wicket.messaging_group_agents (id, messaging_group_id, agent_group_id) VALUES ('wa', 'bare room', 'a'), ('wb', 'bare dm', 'b');
INSERT INTO wicket.sessions (id, agent_group_id, messaging_group_id) VALUES ('sa', 'a', 'bare room'), ('sb', 'b', 'bare dm');
INSERT INTO wicket.user_dms (user_id, channel_type, messaging_group_id) VALUES ('t:admin', 'bare', 'bare dm');
INSERT INTO wicket.container_configs (agent_group_id) VALUES ('a'), ('b');
INSERT INTO wicket.agent_destinations (agent_group_id, local_name, target_type, target_id)
VALUES ('a', 'peer', 'agent', 'b'), ('a', 'desk', 'channel', 'bare dm'), ('b', 'peer', 'agent', 'a');
INSERT INTO wicket.agent_message_policies (from_agent_group_id, to_agent_group_id, approver)
VALUES ('a', 'b', 't:stranger'), ('b', 'a', 't:stranger');

SELECT tests.gives('host', $$SELECT wicket.declare_channel('bare', true, '{"mentions": "never"}')$$, 'ERROR 23514',
                   'a channel cannot lose the mentions that a wiring needs');
SELECT tests.gives('operator', $$UPDATE wicket.messaging_group_agents SET engage_mode = 'pattern' WHERE id = 'wa'$$, 'ERROR 23514');
SELECT tests.gives('operator', $$UPDATE wicket.messaging_groups SET unknown_sender_policy = 'open'$$, 'ERROR 23514');
SELECT tests.gives('operator', $$UPDATE wicket.sessions SET status = 'done'$$, 'ERROR 23514');
SELECT tests.gives('operator', $$UPDATE wicket.container_configs SET cli_scope = 'all'$$, 'ERROR 23514');
SELECT tests.gives('operator', $$UPDATE wicket.agent_destinations SET target_id = 'nowhere'$$, 'ERROR 23503');
SELECT tests.gives('operator', $$DELETE FROM wicket.users WHERE id = 't:stranger'$$, 'ERROR 23503', 'a named approver stays');
SELECT tests.gives('host', $$INSERT INTO wicket.sessions (agent_group_id, messaging_group_id, thread_id) VALUES ('a', 'bare room', '')$$,
                   'ERROR 23505', 'a chat, agent and thread have at most one active session');

CREATE VIEW counts WITH (security_invoker) AS
SELECT concat((SELECT count(*) FROM wicket.messaging_groups), (SELECT count(*) FROM wicket.messaging_group_agents),
              (SELECT count(*) FROM wicket.sessions), (SELECT count(*) FROM wicket.user_dms),
              (SELECT count(*) FROM wicket.container_configs), (SELECT count(*) FROM wicket.agent_destinations),
              (SELECT count(*) FROM wicket.agent_message_policies)) AS digits;
GRANT SELECT ON counts TO PUBLIC;
SELECT tests.gives('operator', 'TABLE counts', '6221252');
SELECT tests.gives('user t:global', 'TABLE counts', '6221252');
SELECT tests.gives('user t:admin', 'TABLE counts', '1110131');
SELECT tests.gives('user t:member', 'TABLE counts', '0000000');
SELECT tests.gives('host', 'TABLE counts', '6021000');
SELECT tests.gives('client', 'TABLE counts', '0000000');

SELECT tests.gives('user t:admin', $$UPDATE wicket.messaging_group_agents SET priority = 3 RETURNING id$$, 'wa');
SELECT tests.gives('user t:admin', $$UPDATE wicket.messaging_group_agents SET messaging_group_id = 'bare dm'$$, 'ERROR 23000');
SELECT tests.gives('user t:admin', $$DELETE FROM wicket.messaging_group_agents WHERE id = 'wb'$$, '0 rows');
SELECT tests.gives('user t:admin', $$UPDATE wicket.container_configs SET cli_scope = 'global'$$, '0 rows');
SELECT tests.gives('user t:admin', $$UPDATE wicket.messaging_groups SET unknown_sender_policy = 'public'$$, '0 rows');
SELECT tests.gives('user t:admin', $$DELETE FROM wicket.agent_message_policies$$, '0 rows');
SELECT tests.gives('user t:admin', format(
    $$INSERT INTO wicket.messaging_group_agents (messaging_group_id, agent_group_id) VALUES (%L, 'a')$$, chat), 'ERROR 42501')
FROM unnest('{mute room,rich dm,no such chat}'::text[]) AS chat;
SELECT tests.gives('host', $$INSERT INTO wicket.messaging_group_agents (messaging_group_id, agent_group_id) VALUES ('rich dm', 'a')$$,
                   'ERROR 28000');
SELECT tests.gives('user t:global', $$INSERT INTO wicket.messaging_group_agents (messaging_group_id, agent_group_id)
                                      VALUES ('rich dm', 'b') RETURNING engage_mode$$, 'mention');

SELECT tests.gives('agent a sa', 'SELECT (wicket.current_actor()).session_id', 'sa');
SELECT is(tests.run('agent a sb', 'SELECT 1', true), 'ERROR 28000: the agent is not valid',
          'an agent cannot be bound to another group''s session');
SELECT is(tests.run('agent a sx', 'SELECT 1', true), 'ERROR 28000: the agent is not valid',
          'an agent cannot be bound to a missing session');
SELECT tests.run('agent a sa', 'SELECT wicket.issue_token()') AS token \gset
DELETE FROM wicket.sessions WHERE id = 'sa';
INSERT INTO wicket.sessions (id, agent_group_id) VALUES ('sa', 'a');
SELECT tests.gives('token ' || :'token', 'SELECT 1', 'ERROR 28000', 'a token ends with its session, for good');

DELETE FROM wicket.messaging_groups WHERE id = 'bare dm';
SELECT tests.gives('operator', 'TABLE counts', '5210242', 'a chat takes its wirings, sessions, DMs and destinations');
DELETE FROM wicket.agent_groups WHERE id = 'b';
SELECT tests.gives('operator', 'TABLE counts', '5110110', 'a group takes every row that names it');
SELECT * FROM finish();
