-- Handles, instances, chats' addresses, message ids, unwired chats and explanations.
SELECT no_plan();
CALL tests.add_people();
CREATE FUNCTION route(arguments text, columns text DEFAULT 'outcome, reason') RETURNS text LANGUAGE sql
RETURN tests.run('host', format('SELECT %s FROM wicket.route_message(%s)', columns, arguments));

-- Addresses
INSERT INTO wicket.messaging_groups (id, channel_type, platform_id, name)
VALUES ('dm', ' T ', ' dm ', 'Desk'), ('long', 't', repeat('x', 1024), 'Desk');
INSERT INTO wicket.messaging_group_agents (messaging_group_id, agent_group_id, session_mode)
VALUES ('dm', 'a', NULL), ('long', 'a', 'per-thread');
SELECT is(route($$'t', 'dm', 'member', 'hi'$$), 'engage|member', 'a chat that was typed with spaces and capitals is matched');
SELECT is(route($$'T ', 'dm', 'member', 'hi'$$, 'user_id, outcome'), 't:member|engage', 'a message''s channel type is read likewise');
SELECT is(route($$'t', repeat('x', 1024), 'member', 'hi', thread_id => repeat('y', 1024)$$), 'engage|member',
          'the ids of a chat and a thread may have 1,024 bytes');
SELECT is(route($$'t', repeat('x', 1025), 'member', 'hi'$$), 'ERROR 54000', 'a longer chat id is refused');
INSERT INTO wicket.channels (channel_type, supports_threads, defaults, user_namespace) VALUES ('IRC', true, '{}', 'IRC');
SELECT is(wicket.ensure_user('IRC', 'ana'), 'IRC:ana', 'a stored declaration keeps its capitals');

-- Destinations
SELECT results_eq('SELECT local_name, target_id FROM wicket.agent_destinations ORDER BY 1',
                  $$VALUES ('t:Desk', 'dm'), ('t:Desk-2', 'long')$$, 'each new wiring gives its agent a destination');
INSERT INTO wicket.agent_destinations (agent_group_id, local_name, target_type, target_id) VALUES ('a', 'mine', 'channel', 'long');
DELETE FROM wicket.messaging_group_agents WHERE messaging_group_id = 'long';
SELECT results_eq($$SELECT local_name FROM wicket.agent_destinations WHERE target_id = 'long'$$, $$VALUES ('mine')$$,
                  'a deleted wiring takes only its own destination');

-- Namespaces
SELECT wicket.ensure_user('whatsapp', '1');
SELECT wicket.declare_channel('whatsapp', false, '{"dm": {"unknownSenderPolicy": "strict"}}', 'phone');
SELECT is(wicket.ensure_user('WhatsApp', '2'), 'phone:2', 'ensure_user uses the channel''s namespace');
SELECT is(route($$'whatsapp', 'x', '2', 'hi', false, true$$, 'user_id'), 'phone:2', 'routing finds the user that ensure_user made');
SELECT is(route($$'whatsapp', 'x', '1', 'hi', false, true$$, 'user_id'), 'whatsapp:1', 'a user from before the declaration stays one user');
SELECT wicket.declare_channel('whatsapp', false, user_namespace => 'work', instance => 'second');
SELECT is(route($$'whatsapp', 'x', '2', 'hi', false, true, instance => 'second'$$, 'user_id'), 'work:2', 'an instance has its own namespace');
SELECT is(route($$'whatsapp', 'x', '2', 'hi', false, true$$, 'user_id'), 'phone:2', 'declaring an instance leaves the channel''s namespace');

-- Unwired direct chats
SELECT wicket.declare_channel('sms', false, '{"dm": {"unknownSenderPolicy": "decline_notify"}}', 't');
SELECT is(route($$'whatsapp', '3', '3', 'hi'$$), 'drop|unknown_sender', 'a stranger''s first direct message obeys strict');
SELECT is(route($$'sms', 's', 'stranger', 'hi'$$), 'decline|unknown_sender', 'a stranger''s first direct message obeys decline_notify');
SELECT results_eq('SELECT kind, user_id FROM wicket.notices ORDER BY id',
                  $$VALUES ('sender_declined', 't:stranger'), ('sender_fyi', 't:owner')$$, 'the declined stranger makes no card');
SELECT is(route($$'sms', 'm', 'member', 'hi'$$), 'hold|no_agent_wired', 'a member''s first direct message asks for a wiring');

SELECT wicket.revoke_role('t:global', 'admin');
SELECT route($$'t', 'new', 'owner', 'hi', true, true$$, 'approval_id') AS own \gset
SELECT tests.gives('user t:owner', format($$SELECT wicket.approve_channel(%L, 'a')$$, :'own'), 'approved',
                   'the only owner answers the request for her own new chat');
SELECT is(route($$'t', 'new', 'owner', 'hi', true, true$$), 'engage|owner', 'the chat that she approved is wired');

-- Linked handles
SELECT tests.gives('host', $$SELECT wicket.link_handle('t:admin', ' WhatsApp', '2'), wicket.link_handle('t:admin', 'whatsapp', '2')$$, 'true|false');
SELECT is(route($$'whatsapp', 'x', '2', 'hi', false, true$$, 'user_id'), 't:admin', 'a linked handle writes as its user');
SELECT is(wicket.ensure_user('whatsapp', '2'), 't:admin', 'ensure_user follows a link');
SELECT isnt(disabled_at, NULL, 'the handle''s former user is disabled') FROM wicket.users WHERE id = 'phone:2';
SELECT tests.gives('host', $$SELECT wicket.link_handle('t:admin', 'whatsapp', '2 ')$$, 'ERROR 22023');
SELECT tests.gives('host', $$SELECT wicket.ensure_user('whatsapp', ' 2')$$, 'ERROR 22023');
SELECT tests.gives('host', $$SELECT wicket.link_handle('t:owner', 'whatsapp', '2')$$, 'ERROR 23505');
SELECT tests.gives('host', $$SELECT wicket.link_handle('t:owner', 't', 'member')$$, 'ERROR 55006');
INSERT INTO wicket.owners (id, handle) VALUES (wicket.ensure_user('t', 'site'), 'site');
SELECT tests.gives('host', $$SELECT wicket.link_handle('t:owner', 't', 'site')$$, 'ERROR 55006');
SELECT tests.gives('host', $$SELECT wicket.link_handle('phone:2', 't', 'x')$$, 'ERROR 22023');
SELECT tests.gives('host', $$SELECT wicket.link_handle('t:nobody', 't', 'x')$$, 'ERROR P0002');
SELECT tests.gives('user t:admin', $$SELECT wicket.link_handle('t:owner', 't', 'x')$$, 'ERROR 42501');
SELECT route($$'whatsapp', '2', '2', 'hi'$$);
INSERT INTO wicket.user_dms (user_id, channel_type, messaging_group_id)
SELECT 't:admin', 'WhatsApp', id FROM wicket.messaging_groups WHERE platform_id = '2' ON CONFLICT DO NOTHING;
SELECT ok(on_requesters_channel, 'a request from no chat goes to a channel of its user''s namespace')
FROM wicket_private.approvers_dm(
    jsonb_populate_record(NULL::wicket.approvals, '{"action": "x", "actor": {"kind": "user", "user_id": "phone:1"}}'), 't:admin');
SELECT tests.gives('host', $$DELETE FROM wicket.linked_handles WHERE id = 'phone:2' RETURNING user_id$$, 't:admin');
SELECT is(route($$'whatsapp', 'x', '2', 'hi', false, true$$, 'user_id'), 'phone:2', 'an unlinked handle loses the user''s rights at once');
SELECT is_empty($$SELECT FROM wicket_private.best_dm('t:admin', 'whatsapp', 'whatsapp')$$, 'an unlinked handle gets no more of the user''s cards');

-- Message ids
\set message '''t'', ''dm'', ''member'', ''hi'', message_id => ''1'''
SELECT is(route(:'message'), 'engage|member', 'a first delivery is routed');
SELECT is(route(:'message'), 'drop|duplicate', 'a second delivery is dropped');
SELECT is(route(:'message' || $$, only_agent_group_id => 'a'$$), 'engage|member', 'a replay is no duplicate');
SELECT is(route($$'t', 'new', 'member', 'hi', true, message_id => '1'$$), 'engage|member', 'another chat may use the same id');
UPDATE wicket_private.deliveries SET expires_at = now();
SELECT is(route(:'message'), 'engage|member', 'an id is free again after a day');
SELECT wicket.sweep();
SELECT is(count(*), 1::bigint, 'sweep removes only the old ids') FROM wicket_private.deliveries;

-- Explanations
CREATE FUNCTION steps(arguments text) RETURNS text LANGUAGE sql
RETURN tests.run('host', format('SELECT step, result FROM wicket.explain_route(%s)', arguments));
CREATE VIEW written AS
SELECT (SELECT count(*) FROM wicket.users) + (SELECT count(*) FROM wicket.approvals) + (SELECT count(*) FROM wicket.notices)
       + (SELECT count(*) FROM wicket.audit_log) + (SELECT count(*) FROM wicket_private.deliveries)
       + (SELECT sum(message_count) FROM wicket.dropped_messages) AS n;
SELECT n AS written FROM written \gset
SELECT is(steps($$'t', 'dm', 'unseen', 'hi', message_id => '2'$$),
          'delivery|the first, sender|t:unseen, text|not filtered, chat|Desk, engagement|has a match of ., '
          'access|none; the chat''s policy is request_approval, and sender_scope is all, outcome|hold, unknown_sender',
          'an explanation lists each step up to the one that stops the message');
SELECT is(steps(:'message'), 'delivery|this message id has come before, outcome|drop, duplicate', 'a duplicate is explained');
SELECT alike(steps(arguments), '%' || ending, 'an explanation ends in ' || ending) FROM (VALUES
    ($$'t', 'new', 'member', 'hi'$$, 'engagement|lacks a mention, or a thread that had one, outcome|drop, not_engaged'),
    ($$'t', 'dm', 'member', '/clear'$$, 'command|only for those who manage the agent, outcome|decline, admin_command'),
    ($$'t', 'dm', 'member', 'hi'$$, 'access|let in: member, outcome|engage, member'),
    ($$'t', 'nowhere', 'member', 'hi'$$, 'chat|not known, outcome|hold, no_agent_wired')) AS cases (arguments, ending);
SELECT is(n, :written::numeric, 'explaining leaves nothing behind') FROM written;
SELECT tests.gives('client', $$SELECT wicket.explain_route('t', 'dm', 'member', 'hi')$$, 'ERROR 42501');
SELECT * FROM finish();
