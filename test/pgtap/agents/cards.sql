-- Which chat a card goes to, which message is a reason, and holds that are settled with no answer.
SELECT no_plan();
CALL tests.add_people();
SELECT count(wicket.wire_chat('t', chat, agent, is_group, instance => bot))
FROM (VALUES ('room', 'a', true, 'one'), ('room', 'a', true, 'two'), ('hall', 'a', true, 'one'), ('with b', 'b', false, 'one'))
     AS wired (chat, agent, is_group, bot) \gset

CREATE FUNCTION say(sender text, chat text, body text DEFAULT 'hi', bot text DEFAULT 'one') RETURNS text LANGUAGE sql
RETURN tests.run('host', format($$SELECT outcome FROM wicket.route_message('t', %L, %L, %L, true, instance => %L)$$, chat, sender, body, bot));
CREATE FUNCTION held(sender text) RETURNS uuid LANGUAGE sql
RETURN (SELECT id FROM wicket.approvals WHERE actor_user_id = 't:' || sender ORDER BY created_at DESC LIMIT 1);
CREATE FUNCTION card(sender text) RETURNS text LANGUAGE sql
RETURN (SELECT concat_ws(' ', n.user_id, 'in ' || c.platform_id, 'by ' || (n.body ->> 'instance'))
        FROM wicket.notices AS n LEFT JOIN wicket.messaging_groups AS c ON c.id = n.messaging_group_id
        WHERE approval_id = held(sender) AND kind = 'approval_card');
CREATE FUNCTION replays(sender text) RETURNS bigint LANGUAGE sql
RETURN (SELECT count(*) FROM wicket.notices WHERE kind = 'replay_message' AND user_id = 't:' || sender);

-- A prompt with no chat
SELECT say('al', 'room') \gset
SELECT is(card('al'), 't:admin by one', 'a card with no chat names the bot that was asked');
SELECT tests.run('user t:admin', format('SELECT wicket.await_reason(%L)', held('al'))) \gset
SELECT isnt(say('admin', 'with b', 'private'), 'consumed', 'a message to another agent is no reason, where the prompt has no chat');
SELECT isnt(say('admin', 'elsewhere', 'private', 'three'), 'consumed', 'a message to another bot is no reason');
SELECT is(say('admin', 'opened', 'spam'), 'consumed', 'the chat that the host opened for the prompt takes the reason');
SELECT is_empty($$SELECT FROM wicket.notices WHERE user_id = 't:al' AND body::text ~ 'spam'$$, 'no notice tells a stranger the reason');
SELECT tests.gives('user t:al', 'SELECT reason FROM wicket.approvals', '', 'a stranger cannot read the reason in its approval');
SELECT tests.gives('user t:admin', $$SELECT reason FROM wicket.approvals WHERE id = held('al')$$, 'spam', 'the admins read the reason');
DELETE FROM wicket.messaging_groups WHERE NOT is_group AND platform_id <> 'with b';
DELETE FROM wicket_private.direct_chats;

-- Chats and bots
SELECT say('admin', 'dm one', '/start') \gset
SELECT say('bo', 'room'), say('cy', 'room', bot => 'two') AS other \gset
SELECT is(card('bo'), 't:admin in dm one by one', 'a card goes to the chat in which its approver has sent only /start');
SELECT is(card('cy'), 't:admin by two', 'a card does not leave through another bot on the platform');
SELECT say('admin', 'dm two', '/start', 'two') \gset
SELECT say('di', 'room'), say('ed', 'room', bot => 'two') AS other \gset
SELECT is(card('di') || ', ' || card('ed'), 't:admin in dm one by one, t:admin in dm two by two', 'each bot has its own chat with an approver');
SELECT say('member', 'dm two', '/start', 'two') \gset
SELECT say('flo', 'room', bot => 'two') \gset
SELECT is(card('flo'), 't:admin by two', 'no card goes to a chat in which a second user has written');
INSERT INTO wicket.user_dms (user_id, channel_type, messaging_group_id) SELECT 't:stranger', 't', id FROM wicket.messaging_groups WHERE platform_id = 'dm one';
SELECT is_empty($$SELECT FROM wicket_private.best_dm('t:admin', 't', 'one')$$, 'no card goes to a chat that the host says is another user''s');
SELECT wicket.link_handle('t:admin', 't', 'stranger') \gset
SELECT isnt_empty($$SELECT FROM wicket_private.best_dm('t:admin', 't', 'one')$$, 'a linked handle is no other user');

-- A prompt with a chat
SELECT tests.run('user t:admin', format('SELECT wicket.await_reason(%L)', held('bo'))) \gset
SELECT count(wicket.ack_notice(id)) FROM wicket.claim_notices() \gset
SELECT isnt(say('admin', chat, body), 'consumed', what || ' is no reason')
FROM (VALUES ('with b', 'private', 'a message to another agent'), ('new', 'private', 'a message in a new chat'),
             ('dm one', '/clear', 'an admin command'), ('dm one', ' /weather now', 'an unlisted command'),
             ('dm one', '@bot /clear', 'a command after a mention'), ('dm one', ' ', 'a message with no text')) AS message (chat, body, what);
UPDATE wicket.user_roles SET expires_at = clock_timestamp() WHERE user_id = 't:admin';
SELECT isnt(say('admin', 'dm one', 'too late'), 'consumed', 'a user who may no longer answer gives no reason');
UPDATE wicket.user_roles SET expires_at = NULL WHERE user_id = 't:admin';
SELECT is(say('admin', 'dm one', 'too young'), 'consumed', 'plain text in the prompt''s chat is the reason');

SELECT wicket.disable_user('t:admin') \gset
SELECT is(body #>> '{message,preview}', 'hi', 'a card that is passed on still shows the message')
FROM wicket.notices WHERE approval_id = held('di') AND kind = 'approval_card';
SELECT wicket.enable_user('t:admin') \gset

SELECT say('zed', 'room') \gset
SELECT tests.run('user t:admin', format('SELECT wicket.await_reason(%L)', held('zed'))) \gset
SELECT tests.gives('user t:zed', format('SELECT wicket.cancel_approval(%L)', held('zed')), 'cancelled', 'a held sender may cancel');
SELECT is(say('zed', 'room'), 'drop', 'cancelling while the reason is awaited does not wipe out a sender''s rejection');

-- Settled holds
SELECT wicket.create_team('staff', 'a'), wicket.grant_team_role('staff', 'member', 'a'), wicket.create_team('later', 'a') \gset
SELECT say('gus', 'room'), wicket.add_team_member('t:gus', 'later'), wicket.add_member('t:gus', 'b') \gset
SELECT is(wicket.approval_status(held('gus')), 'pending', 'a grant that does not let the sender in settles nothing');
SELECT tests.run('user t:admin', $$SELECT wicket.add_member('t:cy', 'a')$$) \gset
SELECT wicket.grant_role('t:di', 'viewer', 'a'), wicket.add_team_member('t:ed', 'staff'), wicket.grant_team_role('later', 'member', 'a') \gset
SELECT is(wicket.approval_status(held(sender)) || replays(sender), 'spent1', how || ' settles a held sender, and replays the message')
FROM (VALUES ('cy', 'add_member'), ('di', 'grant_role'), ('ed', 'add_team_member'), ('gus', 'grant_team_role')) AS settled (sender, how);
SELECT is_empty($$SELECT FROM wicket.agent_group_members WHERE user_id IN ('t:di', 't:ed')$$, 'settling a hold grants nothing more');

SELECT wicket.define_role('guest', '{x}'), wicket.create_agent_group('above', 'U') \gset
SELECT say('kit', 'room'), wicket.grant_role('t:kit', 'guest', 'a') \gset
SELECT say('lou', 'room'), wicket.add_member('t:lou', 'above') \gset
SELECT wicket.define_role('guest', '{read}') \gset
SELECT is(wicket.approval_status(held('kit')) || replays('kit'), 'spent1', 'adding read to a held sender''s role settles the hold');
UPDATE wicket.agent_groups SET parent_id = 'above' WHERE id = 'a';
SELECT is(wicket.approval_status(held('lou')) || replays('lou'), 'spent1', 'moving the agent below a held sender''s group settles the hold');
UPDATE wicket.agent_groups SET parent_id = NULL WHERE id = 'a';

SELECT wicket.grant_role(wicket.ensure_user('t', 'past'), 'admin', 'a', expires_at => '2000-01-01'), say('past', 'dm past', '/start') \gset
SELECT is_empty($$SELECT FROM wicket.messaging_groups WHERE platform_id = 'dm past'$$, '/start makes no chat for a user whose role has expired');

SELECT say('hal', 'room'), say('hal', 'hall') AS other \gset
SELECT tests.gives('user t:admin', format('SELECT wicket.approve(%L)', held('hal')), 'approved', 'a sender who waits in two chats is approved in one');
SELECT is(replays('hal'), 2::bigint, 'one approval settles the sender''s holds in both chats');

SELECT say('ida', 'fresh') \gset
SELECT is(body -> 'buttons', '["approve_channel", "reject", "await_reason"]', 'a new chat''s card asks for an agent')
FROM wicket.notices WHERE approval_id = held('ida');
SELECT body #>> '{buttons,0}' AS button FROM wicket.notices WHERE approval_id = held('ida') \gset
SELECT tests.gives('user t:owner', format($$SELECT wicket.%I(%L, 'a')$$, :'button', held('ida')), 'approved', 'a new chat''s first button works');

-- wire_chat
SELECT say('jo', 'wanted') \gset
SELECT tests.run('user t:owner', $$SELECT wicket.wire_chat(' T ', ' wanted ', 'a', instance => 'one', priority => 3)$$) AS wiring \gset
SELECT is(wicket.approval_status(held('jo')) || replays('jo'), 'spent1', 'wire_chat settles the chat''s request, and replays the message');
SELECT is(say('jo', 'wanted'), 'hold', 'wire_chat lets no stranger in');
SELECT tests.gives('user t:admin', $$SELECT wicket.wire_chat('t', 'wanted', 'a', instance => 'one', engage_pattern => 'x')$$, :'wiring',
                   'a second wire_chat returns the same wiring');
SELECT is(engage_pattern || priority, 'x3', 'a second wire_chat keeps what it leaves out') FROM wicket.messaging_group_agents WHERE id = :'wiring';
SELECT tests.gives(who, format('SELECT wicket.wire_chat(%s)', arguments), 'ERROR ' || code)
FROM (VALUES ('user t:admin', $$'t', 'unknown', 'a'$$, '42501'), ('user t:admin_b', $$'t', 'wanted', 'b', instance => 'one'$$, '42501'),
             ('user t:admin', $$'t', 'wanted', 'a', instance => 'one', unknown_sender_policy => 'public'$$, '42501'),
             ('agent a', $$'t', 'wanted', 'a', instance => 'one'$$, '42501'), ('host', $$'t', 'unknown', 'a'$$, '28000'),
             ('operator', $$'t', 'unknown', 'nope'$$, 'P0002'), ('operator', $$'t', ' ', 'a'$$, '22023'),
             ('operator', $$'t', 'unknown', 'a', engage_mode => 'shout'$$, '23514')) AS refused (who, arguments, code);

-- The views
SELECT tests.gives('user t:admin', 'SELECT request, sender, chat, time_left FROM wicket.inbox',
                   'Let them talk to A?|t:flo|room|6 days, Let them talk to A?|t:jo|wanted|6 days', 'an admin''s inbox has its own requests');
SELECT tests.gives('user t:jo', 'TABLE wicket.inbox', '', 'a sender''s own request is not in its inbox');
SELECT tests.gives('agent a', 'TABLE wicket.inbox', '', 'an agent has nothing to answer');
SELECT tests.gives('user t:member', 'TABLE wicket.people', 't:member|NULL|NULL|member of A|false', 'a member sees only itself in people');
SELECT tests.gives('user t:admin_b', 'SELECT platform_id, agent, engages FROM wicket.chats', 'with b|B|always', 'an admin sees only its own chats');
UPDATE wicket.messaging_group_agents SET engage_pattern = ' a' WHERE agent_group_id = 'b';
SELECT tests.gives('user t:admin_b', 'SELECT engages FROM wicket.chats', '[ ]a', 'a space at the edge of a pattern is shown');

SELECT count(wicket.wire_chat('t', concat(policy, ' ', scope), 'a', true, instance => 'one'))
FROM unnest('{strict,request_approval,decline_notify,public}'::text[]) AS policy, unnest('{all,known}'::text[]) AS scope \gset
UPDATE wicket.messaging_groups SET unknown_sender_policy = split_part(platform_id, ' ', 1) WHERE platform_id ~ ' (all|known)$';
UPDATE wicket.messaging_group_agents AS w SET sender_scope = 'known'
FROM wicket.messaging_groups AS c WHERE c.id = w.messaging_group_id AND c.platform_id LIKE '% known';
CREATE TABLE shown AS SELECT c.platform_id, v.strangers FROM wicket.messaging_groups AS c
JOIN wicket.chats AS v ON v.platform_id = wicket_private.clip(c.platform_id, 20) WHERE c.platform_id ~ ' (all|known)$';
SELECT is(say('new ' || platform_id, platform_id),
          '{"public": "engage", "request_approval": "hold", "decline_notify": "decline", "strict": "drop"}'::jsonb ->> strangers,
          format('view chats says what routing does with a stranger in "%s"', platform_id))
FROM shown;
INSERT INTO wicket.messaging_groups (channel_type, platform_id, unknown_sender_policy) VALUES ('t', 'unwired', 'public');
SELECT is(strangers, NULL, 'a chat with no agent shows no policy for strangers') FROM wicket.chats WHERE platform_id = 'unwired';

SELECT is(wicket_private.clip(given, 8), clipped, format('%s is shown as %s', to_json(given), clipped))
FROM (VALUES ('12345678', '12345678'), ('123456789', '12345...'), (E'a\nb', 'a b'),
             (tests.unicode('\4e00\4e8c\4e09\56db\4e94', 'x'), tests.unicode('\4e00\4e8c...', 'x'))) AS cases (given, clipped);

-- Answering in a user's name
SELECT tests.gives(who, format('SELECT wicket.approve_as(%L, %L)', answerer, held('jo')), 'ERROR ' || code, what)
FROM (VALUES ('host', 't:admin', '42501', 'the host cannot answer in a user''s name'),
             ('operator', 't:member', 'P0002', 'approve_as has only the user''s rights'),
             ('operator', 't:nobody', 'P0002', 'approve_as refuses an unknown user')) AS refused (who, answerer, code, what);
SELECT tests.gives('operator', format($$SELECT wicket.approve_as('t:admin', %L), wicket.reject_as('t:owner', %L, 'no'), (wicket.current_actor()).kind$$,
                                      held('jo'), held('flo')),
                   'approved|rejected|operator', 'the operator answers as two users in one statement, and stays the operator');
SELECT results_eq($$SELECT event, (actor).kind, coalesce((actor).user_id, detail ->> 'user_id') FROM wicket.audit_log
                    WHERE subject = held('jo')::text AND event ~ '[.]approve' ORDER BY id$$,
                  $$VALUES ('approval.approve_as', 'operator', 't:admin'), ('approval.approved', 'user', 't:admin')$$,
                  'approve_as is audited as both');
SELECT say('kim', 'another') \gset
SELECT is(wicket.approve_as('t:owner', held('kim'), 'b'), 'approved', 'a superuser approves a new chat in a user''s name');
SELECT * FROM finish();
