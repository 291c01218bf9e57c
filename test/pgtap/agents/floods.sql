-- Many strangers make little work, and few rows.
SELECT no_plan();
CALL tests.add_people();
INSERT INTO wicket.messaging_groups (id, channel_type, platform_id, is_group, unknown_sender_policy)
SELECT name, 't', name, true, CASE name WHEN 'shop' THEN 'decline_notify' ELSE 'request_approval' END
FROM unnest(ARRAY['one', 'two', 'three', 'other', 'shop']) AS name;
INSERT INTO wicket.messaging_group_agents (messaging_group_id, agent_group_id)
VALUES ('one', 'a'), ('two', 'a'), ('three', 'a'), ('shop', 'a'), ('other', 'b');

CREATE FUNCTION flood(chat text, first integer, last integer) RETURNS text LANGUAGE sql
RETURN tests.run('host', format($$
    SELECT reason, count(*) FROM generate_series(%s, %s) AS n, wicket.route_message('t', %L, 's' || n, 'hi', true, true)
    GROUP BY 1 ORDER BY 1$$, first, last, chat));
CREATE FUNCTION notices(of_kind text) RETURNS integer LANGUAGE sql RETURN (SELECT count(*) FROM wicket.notices WHERE kind = of_kind);

SELECT is(flood('one', 1, 300), 'too_many_pending|250, unknown_sender|50', 'a chat holds 50 senders');
SELECT is(ARRAY[notices('approval_card'), notices('sender_fyi')], '{50,1}', 'the approver gets their cards and one summary');
SELECT is(count(*), 50::bigint, 'those who are turned away do not become users') FROM wicket.users WHERE id ~ '^t:s[0-9]';
SELECT results_eq('SELECT user_id, message_count FROM wicket.dropped_messages', 'VALUES (NULL::text, 250::bigint)',
                  'those who are turned away share one count');
SELECT is(flood('one', 1, 1), 'approval_pending|1', 'a sender who waits in a full chat is still pending');
SELECT is(tests.run('host', $$SELECT outcome FROM wicket.route_message('t', 'one', 'member', 'hi', true, true, sender_name => 'New')$$),
          'engage', 'a member is heard in a full chat');

SELECT tests.gives('host', $$SELECT reason FROM wicket.route_message('t', 'one', 'idler', 'hi', false, true)$$, 'not_engaged',
                   'idle talk in a full chat is not refused');
SELECT tests.gives('host', $$SELECT result FROM wicket.explain_route('t', 'one', 'late', 'hi', true, true) WHERE step IN ('sender', 'chat', 'outcome')$$,
                   'someone new, who is turned away, one, drop, too_many_pending', 'a full chat is explained as wired');

SELECT is(flood('two', 301, 350), 'unknown_sender|50', 'another chat has room of its own');
SELECT is(flood('three', 351, 355), 'too_many_pending|5', 'an approver is asked about 100 senders');
SELECT is(count(*), 100::bigint, 'a swamped approver''s senders do not become users') FROM wicket.users WHERE id ~ '^t:s[0-9]';
SELECT is(flood('other', 356, 356), 'unknown_sender|1', 'another approver is still asked');

UPDATE wicket.approvals SET expires_at = now() WHERE actor_user_id = 't:s1';
SELECT is(flood('one', 401, 402), 'too_many_pending|1, unknown_sender|1', 'a hold that ends makes room for one more');

SELECT flood('shop', 501, 610) \gset
SELECT is(notices('sender_fyi'), 101, 'an owner is told of 100 declines a day, beside the summary');

INSERT INTO wicket.messaging_groups (id, channel_type, platform_id, instance)
VALUES ('owner''s', 't', 'owner', 't'), ('global''s', 't', 'global', 'second bot');
INSERT INTO wicket.user_dms VALUES ('t:owner', 't', 'owner''s'), ('t:global', 't', 'global''s');
SELECT is(tests.run('host', $$SELECT reason, count(*) FROM generate_series(1, 120) AS n, wicket.route_message('t', 'dm' || n, 'd' || n, 'hi', true)
                              GROUP BY 1 ORDER BY 1$$), 'no_agent_wired|100, too_many_pending|20', 'an approver is asked about 100 new chats');
SELECT is(count(*), 100::bigint, 'the chats that are turned away are not recorded') FROM wicket.messaging_groups WHERE platform_id ~ '^dm';
SELECT results_eq($$SELECT user_id, messaging_group_id FROM wicket.notices WHERE kind = 'sender_fyi' AND user_id <> 't:admin' AND NOT body ? 'message'$$,
                  $$VALUES ('t:owner', 'owner''s')$$, 'the approver who uses those chats'' bot is told');
SELECT is_empty($$SELECT FROM wicket.approvals WHERE action = 'channels.register' AND payload - 'messaging_group_id' <> '{}'$$,
                'a request to wire a chat names only the chat');
INSERT INTO wicket.messaging_groups (channel_type, platform_id, is_group, unknown_sender_policy) VALUES ('t', 'unwired', true, 'strict');
SELECT is(flood('unwired', 701, 702), 'too_many_pending|2', 'a known chat with no agent waits for the same approver');
SELECT is_empty($$SELECT FROM wicket.users WHERE id ~ '^t:s70[12]'$$, 'those who are turned away from an unwired chat do not become users');
SELECT wicket.declare_channel('sms', false, '{"dm": {"unknownSenderPolicy": "decline_notify"}}');
SELECT tests.gives('host', $$SELECT outcome FROM wicket.route_message('sms', '1', '1', 'hi')$$, 'decline',
                   'a message that no one would be asked about needs no room');

ALTER TABLE wicket.notices ADD CHECK (kind <> 'sender_declined') NOT VALID;
SELECT tests.gives('host', $$SELECT wicket.route_message('sms', '2', '2', 'hi')$$, 'ERROR 23514', 'an error while routing someone new reaches the host');
SELECT * FROM finish();
