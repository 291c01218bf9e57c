-- The prune functions for sessions, chats and members remove only what nothing needs.
SELECT no_plan();
CALL tests.add_people();
SELECT tests.gives(who, format('SELECT wicket.prune_%s(%s)', what, before), expected)
FROM unnest('{sessions,chats,code_members}'::text[]) AS what,
     (VALUES ('host', 'now()', 'ERROR 42501'), ('operator', 'NULL', 'ERROR 22023')) AS refused (who, before, expected);

INSERT INTO wicket.sessions (id, agent_group_id, created_at)
SELECT unnest('{idle,closed,recent,running,token,request,noted}'::text[]), 'a', now() - interval '2 days';
UPDATE wicket.sessions SET last_active = now() WHERE id = 'recent';
UPDATE wicket.sessions SET container_status = 'running' WHERE id IN ('running', 'closed');
UPDATE wicket.sessions SET status = 'closed' WHERE id = 'closed';
SELECT tests.run('agent a token', 'SELECT wicket.issue_token()') \gset
SELECT tests.run('agent a request', $$SELECT wicket.guard_decide('agents.create')$$) \gset
DELETE FROM wicket.notices;
CREATE TABLE notes (session_id text REFERENCES wicket.sessions ON DELETE CASCADE);
INSERT INTO notes VALUES ('noted');
SELECT tests.gives('operator', $$SELECT wicket.prune_sessions(now() - interval '1 day')$$, '2');
SELECT set_eq('SELECT id FROM wicket.sessions', '{recent,running,token,request,noted}'::text[], 'a session that is in use is not pruned');

SELECT count(*) FROM unnest('{stranger1,admin,named,strict,denied,wired,noted}'::text[]) AS sender,
                     wicket.route_message('t', sender, sender, 'hi', true) \gset
SELECT tests.gives('operator', $$SELECT wicket.prune_chats('infinity')$$, '0', 'a chat with a hold is not pruned');
SELECT count(wicket.cancel_approval(id)) FROM wicket.pending_approvals \gset
DELETE FROM wicket.notices;
DELETE FROM wicket.dropped_messages;
UPDATE wicket.messaging_groups SET name = 'Named' WHERE platform_id = 'named';
UPDATE wicket.messaging_groups SET unknown_sender_policy = 'strict' WHERE platform_id = 'strict';
UPDATE wicket.messaging_groups SET denied_at = now() WHERE platform_id = 'denied';
SELECT wicket.wire_chat('t', 'wired', 'a') \gset
CREATE TABLE addresses (
    channel text, chat text, bot text,
    FOREIGN KEY (channel, chat, bot) REFERENCES wicket.messaging_groups (channel_type, platform_id, instance) ON DELETE CASCADE);
INSERT INTO addresses VALUES ('t', 'noted', 't');
SELECT tests.gives('operator', $$SELECT wicket.prune_chats(now() - interval '1 day')$$, '0', 'a new chat is not pruned');
SELECT tests.gives('operator', $$SELECT wicket.prune_chats('infinity')$$, '1');
SELECT set_eq('SELECT platform_id FROM wicket.messaging_groups', '{admin,named,strict,denied,wired,noted}'::text[],
              'a chat that someone has set up or can be reached in is not pruned');

INSERT INTO wicket.owners VALUES ('t:owner', 'tenant');
SELECT FROM wicket.define_visitor_role('t:owner', 'guest') \gset
CREATE TABLE codes AS SELECT seats, c.* FROM unnest('{NULL,5}'::integer[]) AS seats, wicket.issue_code('t:owner', 'guest', max_members => seats) AS c;
CREATE TABLE visits AS
SELECT name, code_id, code, member_key
FROM unnest('{gone,returned,here,blocked,caller,seated}'::text[]) AS name JOIN codes ON (seats IS NOT NULL) = (name = 'seated'),
     wicket_private.admit_visitor(code_id, wicket_private.code_hash(code), name);
UPDATE wicket.code_members SET created_at = now() - interval '3 days';
SELECT status FROM visits AS v, wicket_private.admit_visitor(code_id, wicket_private.code_hash(code), NULL, v.member_key) WHERE name = 'returned' \gset
SELECT wicket.block_member(id) FROM wicket.code_members WHERE display_name = 'blocked' \gset
INSERT INTO wicket.capability_calls (owner_id, member_id, session_id, capability_id)
SELECT owner_id, id, gen_random_uuid(), 'book' FROM wicket.code_members WHERE display_name = 'caller';
DELETE FROM wicket_private.visitor_sessions WHERE visitor_name <> 'here';
SELECT tests.gives('operator', $$SELECT wicket.prune_code_members(now() - interval '2 days')$$, '1');
SELECT set_eq('SELECT display_name FROM wicket.code_members', '{returned,here,blocked,caller,seated}'::text[],
              'a member who came back, or on whom a limit or a record rests, is not pruned');
SELECT wicket.declare_channel('sms', false);
SELECT wicket.declare_channel('sms', false, user_namespace => 'office', instance => 'second');
INSERT INTO wicket.users (id) VALUES ('office:555'), ('sms:555');
INSERT INTO wicket.messaging_groups (channel_type, instance, platform_id, is_group) VALUES ('sms', 'sms', '555', false), ('sms', 'second', '555', false);
SELECT FROM wicket.erase_user('office:555');
SELECT is(array_agg(instance), '{sms}', 'an erasure finds a chat by its instance''s namespace, and leaves a namesake''s')
FROM wicket.messaging_groups WHERE channel_type = 'sms';

SELECT * FROM finish();
