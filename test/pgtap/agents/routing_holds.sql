-- Unknown senders and unknown chats, from the first message to the replay.
SELECT no_plan();
CALL tests.add_people();
INSERT INTO wicket.messaging_groups (id, channel_type, platform_id, is_group, unknown_sender_policy)
VALUES ('room', 't', 'room', true, NULL), ('shop', 't', 'shop', false, 'decline_notify'),
       ('admin mail', 'mail', 'admin', false, NULL), ('owner dm', 't', 'owner', false, NULL);
INSERT INTO wicket.messaging_group_agents (messaging_group_id, agent_group_id, priority)
VALUES ('room', 'a', 1), ('room', 'b', 0), ('shop', 'a', 0), ('shop', 'b', 1);

CREATE FUNCTION route(arguments text, columns text DEFAULT 'outcome, reason') RETURNS text LANGUAGE sql
RETURN tests.run('host', format('SELECT %s FROM wicket.route_message(%s)', columns, arguments));

CREATE FUNCTION held(sender text, group_id text DEFAULT NULL) RETURNS uuid LANGUAGE sql
RETURN (SELECT id FROM wicket.approvals WHERE actor_user_id = 't:' || sender AND agent_group_id IS NOT DISTINCT FROM group_id
        ORDER BY created_at DESC LIMIT 1);

CREATE FUNCTION answer(who text, call text, approval uuid) RETURNS text LANGUAGE sql
RETURN tests.run('user ' || who, format('SELECT wicket.' || call, approval));

-- As a host would: each key of the notice is an argument.
CREATE FUNCTION replay(approval uuid) RETURNS text LANGUAGE sql
RETURN (SELECT route(string_agg(format('%I => %L', key, value), ', '), 'agent_group_id, outcome, thread_id')
        FROM wicket.notices, jsonb_each_text(body) WHERE kind = 'replay_message' AND approval_id = approval);

SELECT tests.gives('user t:stranger', $$SELECT effect, reason FROM wicket.guard_decide('senders.admit', '{"unknown_sender_policy": "public"}')$$,
                   'deny|routing_only');
SELECT tests.gives('agent a', $$SELECT effect FROM wicket.guard_decide('channels.register', '{"messaging_group_id": "room"}')$$, 'deny');

-- A sender
SELECT is(route($$'t', 'room', 'ana', 'first', true, true, 'x', sender_name => 'Ana', event => '{"n": [1]}'$$),
          'hold|unknown_sender, hold|unknown_sender', 'each wiring asks its own admins');
SELECT is(route($$'t', 'room', 'ana', 'second', true, true$$), 'drop|approval_pending, drop|approval_pending');
SELECT results_eq($$SELECT user_id, body #>> '{message,sender_name}', body #>> '{message,preview}' FROM wicket.notices ORDER BY id$$,
                  $$VALUES ('t:admin', 'Ana', 'first'), ('t:admin_b', 'Ana', 'first')$$,
                  'each admin gets one card, which says who wrote what');
SELECT tests.gives('user t:admin', 'SELECT agent_group_id, user_id, body FROM wicket.pending_sender_approvals', 'a|t:ana|first');
SELECT results_eq($$SELECT (SELECT count(*) FROM wicket_private.held_contents), count(*) FILTER (WHERE message ?| '{body,event}')
                    FROM wicket_private.held_messages$$, 'VALUES (1::bigint, 0::bigint)', 'two wirings keep one copy of the message');
SELECT tests.gives('user t:member', 'TABLE wicket.pending_sender_approvals', '');
SELECT tests.gives('agent a', 'TABLE wicket.pending_sender_approvals', '');
SELECT is(answer('t:admin_b', 'approve(%L)', held('ana', 'a')), 'ERROR P0002', 'another group''s admin cannot answer');
SELECT is(answer('t:ana', 'approve(%L)', held('ana', 'a')), 'ERROR P0002', 'a held sender cannot answer its own request');
SELECT is(answer('t:admin', $$approve_channel(%L, 'b')$$, held('ana', 'a')), 'ERROR 22023',
          'a sender''s request cannot be approved as a wiring');
SELECT is(answer('t:admin', 'approve(%L)', held('ana', 'a')), 'approved');
SELECT is(answer('t:admin', 'approve(%L)', held('ana', 'a')), 'spent', 'a second click changes nothing');
SELECT results_eq($$SELECT agent_group_id, added_by, expires_at FROM wicket.agent_group_members WHERE user_id = 't:ana'$$,
                  $$VALUES ('a', 't:admin', NULL::timestamptz)$$, 'the approver adds the member');
SELECT results_eq($$SELECT body ->> 'body', body -> 'event' FROM wicket.notices WHERE kind = 'replay_message'$$,
                  $$VALUES ('first', '{"n": [1]}'::jsonb)$$, 'an approval makes one replay, of the held message');
SELECT is(replay(held('ana', 'a')), 'a|engage|x', 'a replay reaches only the wiring that held the message');

SELECT is(answer('t:admin_b', 'reject(%L)', held('ana', 'b')), 'rejected');
SELECT is_empty('SELECT FROM wicket_private.held_messages UNION ALL SELECT FROM wicket_private.held_contents',
                'an answered hold keeps no text');
SELECT is(route($$'t', 'room', 'ana', 'again', true, true$$), 'engage|member, drop|sender_rejected');
UPDATE wicket.approvals SET resolved_at = resolved_at - interval '7 days' WHERE status = 'rejected';
SELECT wicket.remove_member('t:ana', 'a');
SELECT is(route($$'t', 'room', 'ana', 'later', true, true$$), 'hold|unknown_sender, hold|unknown_sender',
          'a removed member, and a rejection a week old, are asked about afresh');

UPDATE wicket.approvals SET expires_at = now() WHERE id = held('ana', 'b');
SELECT is(route($$'t', 'room', 'ana', 'later', true, true$$), 'drop|approval_pending, hold|unknown_sender',
          'a sender whose hold has expired is asked about afresh');

UPDATE wicket.user_roles SET expires_at = '2999-01-01' WHERE user_id = 't:admin';
SELECT is(answer('t:admin', 'approve(%L)', held('ana', 'a')), 'approved');
SELECT is(expires_at, '2999-01-01', 'the membership does not outlast its approver''s role')
FROM wicket.agent_group_members WHERE user_id = 't:ana';

-- A reason
SELECT is(answer('t:admin_b', 'await_reason(%L)', held('ana', 'b')), 'awaiting_reason');
SELECT is(route($$'t', 'room', 'admin_b', 'chatter', false, true, 'z'$$, 'outcome'), 'drop, drop', 'a group message is no reason');
SELECT is(route($$'t', 'dm', 'admin_b', 'replayed', only_agent_group_id => 'b'$$), 'drop|no_agent_wired',
          'a replayed message is not taken as a rejection''s reason');
SELECT is(route($$'t', 'dm', 'admin_b', 'spam'$$, 'outcome, approval_id'), 'consumed|' || held('ana', 'b'));
SELECT is(status || ' ' || reason, 'rejected spam') FROM wicket.approvals WHERE id = held('ana', 'b');
SELECT is(route($$'t', 'dm', 'admin_b', 'more'$$), 'hold|no_agent_wired', 'only one message is taken as a rejection''s reason');
DELETE FROM wicket.messaging_groups WHERE platform_id = 'dm';

-- Where cards go
INSERT INTO wicket.user_dms (user_id, channel_type, messaging_group_id) VALUES ('t:admin', 'mail', 'admin mail');
SELECT route($$'t', 'room', 'bo', 'hi', true, true$$);
INSERT INTO wicket.user_dms (user_id, channel_type, messaging_group_id) VALUES ('t:owner', 't', 'owner dm');
SELECT route($$'t', 'room', 'cy', 'hi', true, true$$);
SELECT results_eq($$SELECT user_id, messaging_group_id FROM wicket.notices WHERE approval_id IN (held('bo', 'a'), held('cy', 'a')) ORDER BY id$$,
                  $$VALUES ('t:admin', 'admin mail'), ('t:owner', 'owner dm')$$, 'a card prefers the sender''s channel, then any');

DELETE FROM wicket.messaging_group_agents WHERE messaging_group_id = 'room' AND agent_group_id = 'a';
SELECT is(wicket.approval_status(held('bo', 'a')), 'cancelled', 'a hold ends with its wiring');
DELETE FROM wicket.users WHERE id = 't:bo';
SELECT is((SELECT string_agg(user_id, ' ') FROM wicket.pending_sender_approvals), 't:cy', 'a hold ends with its sender');

-- A decline
DELETE FROM wicket.notices;
SELECT is(route($$'t', 'shop', 'di', 'hi'$$), 'decline|unknown_sender, drop|unknown_sender',
          'a chat with two wirings declines a sender once');
SELECT is(route($$'t', 'shop', 'di', 'hi'$$, 'outcome'), 'drop, drop');
SELECT results_eq($$SELECT kind, user_id, messaging_group_id FROM wicket.notices ORDER BY id$$,
                  $$VALUES ('sender_declined', 't:di', 'shop'), ('sender_fyi', 't:owner', 'owner dm')$$);
UPDATE wicket_private.declined_senders SET declined_at = declined_at - interval '24 hours';
SELECT is(route($$'t', 'shop', 'di', 'hi'$$, 'outcome'), 'decline, drop', 'a sender is declined again the next day');
SELECT tests.gives('user t:global', $$SELECT reason, message_count FROM wicket.dropped_messages WHERE user_id = 't:di'$$, 'unknown_sender|3');
SELECT tests.gives('user t:member', 'TABLE wicket.dropped_messages', '');

-- A chat
SELECT is(route($$'t', 'new', NULL, 'hi', true, true$$), 'drop|no_agent_wired', 'a message with no sender makes no card');
SELECT is(route($$'t', 'new', 'ed', 'hi', true, true, 'x'$$, 'agent_group_id, outcome, reason'), 'NULL|hold|no_agent_wired');
SELECT is(route($$'t', 'new', 'flo', 'hi', true, true$$), 'drop|approval_pending',
          'an unwired chat has one hold, whoever writes');
SELECT tests.gives('user t:global', 'SELECT user_id FROM wicket.pending_channel_approvals', 't:ed');
SELECT tests.gives('user t:admin', 'TABLE wicket.pending_channel_approvals', '');
SELECT is(answer('t:admin', $$approve_channel(%L, 'a')$$, held('ed')), 'ERROR P0002', 'an admin of one group cannot wire a chat to it');
SELECT is(answer('t:global', 'approve(%L)', held('ed')), 'ERROR 22023', 'approving a chat takes a group');
SELECT is(answer('t:global', $$approve_channel(%L, 'nope')$$, held('ed')), 'ERROR P0002');
SELECT is(answer('t:global', $$approve_channel(%L, 'a')$$, held('ed')), 'approved');
SELECT is(answer('t:owner', $$approve_channel(%L, 'b')$$, held('ed')), 'spent', 'a second click wires nothing');
SELECT is(replay(held('ed')), 'a|engage|x');
SELECT is(route($$'t', 'new', 'ed', 'and more', false, true, 'x'$$), 'engage|member',
          'an approved chat gets one wiring, with a group chat''s defaults');

SELECT is(route($$'t', 'spam', 'gus', 'hi'$$), 'hold|no_agent_wired', 'a direct message is a mention');
SELECT is(answer('t:owner', 'reject(%L)', held('gus')), 'rejected');
SELECT is(route($$'t', 'spam', 'gus', 'hi'$$), 'drop|no_agent_wired', 'a rejected chat asks no more');
UPDATE wicket.messaging_groups SET denied_at = NULL;
SELECT is(route($$'t', 'spam', 'gus', 'hi'$$), 'hold|no_agent_wired', 'a rejected chat asks again once denied_at is cleared');
UPDATE wicket.approvals SET expires_at = now() WHERE id = held('gus');
SELECT is(route($$'t', 'spam', 'gus', 'hi'$$), 'hold|no_agent_wired', 'an expired hold is made again');
SELECT is(answer('t:owner', 'await_reason(%L)', held('gus')), 'awaiting_reason');
UPDATE wicket.approvals SET expires_at = now() WHERE id = held('gus');
SELECT is(route($$'t', 'spam', 'gus', 'hi'$$), 'drop|no_agent_wired', 'a reason that never came is still a rejection');

SELECT wicket.define_action('channels.register', 'wicket_private.decide_channel', quorum => 2, on_resolved => 'wicket_private.resolve_channel');
SELECT route($$'t', 'board', 'hal', 'hi'$$);
SELECT is(answer('t:owner', $$approve_channel(%L, 'a')$$, held('hal')), 'pending');
SELECT is(answer('t:global', $$approve_channel(%L, 'b')$$, held('hal')), 'ERROR 55000', 'a quorum must agree on the group');
SELECT is(answer('t:global', $$approve_channel(%L, 'a')$$, held('hal')), 'approved');
SELECT is(route($$'t', 'own', 'owner', 'hi'$$), 'drop|no_approver', 'no one approves their own chat');

SELECT wicket.define_action('channels.register', 'wicket_private.decide_channel', quorum => 1, on_resolved => NULL);
SELECT route($$'t', 'plain', 'ida', 'hi'$$);
SELECT is(answer('t:owner', 'reject(%L)', held('ida')), 'rejected');
SELECT is(route($$'t', 'plain', 'ida', 'hi'$$), 'hold|no_agent_wired', 'routing goes on under an action with no on_resolved');
SELECT wicket.cancel_approval(held('ida')), wicket_private.prune_routing();
SELECT is_empty('SELECT FROM wicket_private.held_messages WHERE wiring_id IS NULL',
                'pruning removes the held message that an action with no on_resolved leaves');

DELETE FROM wicket.agent_groups WHERE id = 'b';
SELECT is_empty('TABLE wicket_private.held_messages', 'a hold ends with its agent group');
INSERT INTO wicket.agent_groups (id, name, folder) VALUES ('desk', 'Desk', 'desk');
INSERT INTO wicket.messaging_groups (id, channel_type, platform_id, is_group) VALUES ('foyer', 't', 'foyer', true);
INSERT INTO wicket.messaging_group_agents (messaging_group_id, agent_group_id, engage_mode) VALUES ('foyer', 'desk', 'mention');
CREATE FUNCTION name_sender(actor wicket.actor, payload jsonb) RETURNS wicket.decision LANGUAGE sql STABLE RETURN wicket.deny(actor.user_id);
SELECT wicket.ensure_user('t', 'una'), wicket.ensure_user('t', 'vic'), wicket.define_action('senders.admit', 'name_sender');
SELECT tests.gives('host', $$SELECT DISTINCT reason FROM unnest('{una,vic}'::text[]) AS sender,
                                  wicket.route_message('t', 'foyer', sender, 'hi', true, true) ORDER BY 1$$,
                   't:una, t:vic', 'each stranger in one statement is decided as itself');
SELECT tests.gives('user t:una', $$SELECT reason FROM wicket.guard_decide('senders.admit')$$, 'routing_only',
                   'a redefined action is still for routing alone');
CREATE OR REPLACE FUNCTION name_sender(actor wicket.actor, payload jsonb) RETURNS wicket.decision LANGUAGE sql STABLE RETURN wicket.deny('duplicate');
SELECT tests.gives('host', $$SELECT step FROM wicket.explain_route('t', 'foyer', 'una', 'hi', true, true)$$,
                   'delivery, sender, text, chat, engagement, access, outcome', 'an action''s own reason does not mislead an explanation');
SELECT * FROM finish();
