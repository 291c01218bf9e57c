-- Every combination of a wiring's axes, a chat's policy and a kind of sender,
-- through one script of messages, against a model that shares no code with routing.
SELECT plan(6);
CALL tests.add_people();
SELECT wicket.declare_channel('t', true);

CREATE TABLE cases AS
SELECT 'c' || row_number() OVER () AS id, *
FROM unnest('{pattern,mention,mention-sticky}'::text[]) AS engage_mode,
     unnest('{all,known}'::text[]) AS sender_scope,
     unnest('{drop,accumulate}'::text[]) AS ignored,
     unnest('{shared,per-thread,agent-shared}'::text[]) AS session_mode,
     unnest('{strict,request_approval,decline_notify,public}'::text[]) AS policy,
     unnest('{owner,global,admin,member,lapsed,elsewhere,new,disabled,nobody}'::text[]) AS kind;

-- Each case has an agent, a sender and two chats of its own; the two global ranks are shared.
ALTER TABLE cases ADD sender text;
UPDATE cases SET sender = CASE WHEN kind IN ('owner', 'global') THEN kind WHEN kind <> 'nobody' THEN id END;
INSERT INTO wicket.agent_groups (id, name, folder) SELECT id, id, id FROM cases;
INSERT INTO wicket.users (id, disabled_at)
SELECT 't:' || id, CASE kind WHEN 'disabled' THEN now() END FROM cases WHERE sender = id AND kind <> 'new';
INSERT INTO wicket.user_roles (user_id, role, agent_group_id)
SELECT 't:' || id, 'admin', CASE kind WHEN 'admin' THEN id ELSE 'b' END FROM cases WHERE kind IN ('admin', 'elsewhere');
-- An approver is told of only so many strangers, so each group has one of its own.
INSERT INTO wicket.users (id) SELECT 't:head-' || id
FROM cases WHERE policy IN ('request_approval', 'decline_notify');
INSERT INTO wicket.user_roles (user_id, role, agent_group_id) SELECT 't:head-' || id, 'org_admin', id
FROM cases WHERE policy IN ('request_approval', 'decline_notify');
INSERT INTO wicket.agent_group_members (user_id, agent_group_id, expires_at)
SELECT 't:' || id, id, CASE kind WHEN 'lapsed' THEN now() END FROM cases WHERE kind IN ('member', 'lapsed', 'disabled');
INSERT INTO wicket.messaging_groups (id, channel_type, platform_id, is_group, unknown_sender_policy)
SELECT id || chat, 't', id || chat, chat = 'room', policy FROM cases, unnest('{room,dm}'::text[]) AS chat;
INSERT INTO wicket.messaging_group_agents (
    messaging_group_id, agent_group_id, engage_mode, engage_pattern, sender_scope, ignored_message_policy, session_mode)
SELECT id || chat, id, engage_mode, '\bbot\b', sender_scope, ignored, session_mode
FROM cases, unnest('{room,dm}'::text[]) AS chat;
ANALYZE;

CREATE TABLE script (step serial, chat text, thread text, mention boolean, body text);
INSERT INTO script (chat, thread, mention, body) VALUES
    ('room', 'x', false, 'robots'), ('room', 'x', false, 'still chatter'), ('room', 'x', true, 'hi'),
    ('room', 'x', false, 'go on'), ('room', 'y', false, 'a bot'), ('room', 'y', true, '/clear bot'),
    ('room', 'y', false, '/cost'), ('room', NULL, true, 'bot'), ('room', NULL, false, 'aside'),
    ('room', 'x', true, '/help bot'), ('dm', NULL, false, 'hi'), ('dm', 'x', false, 'bot');

CREATE FUNCTION model(c cases) RETURNS TABLE (step integer, verdict text, session_key text) LANGUAGE plpgsql AS $$
DECLARE
    m script;
    is_admin constant boolean := c.kind IN ('owner', 'global', 'admin');
    admitted constant boolean := is_admin OR c.kind = 'member' OR (c.policy = 'public' AND c.sender_scope = 'all');
    mention boolean;
    engaged boolean;
    place text;
    sticky text[] := '{}';
    told text[] := '{}';
BEGIN
    FOR m IN SELECT * FROM script ORDER BY 1 LOOP
        step := m.step;
        place := concat(m.chat, '#', m.thread);
        mention := m.mention OR m.chat = 'dm';
        engaged := CASE c.engage_mode WHEN 'pattern' THEN 'bot' = ANY (string_to_array(m.body, ' '))
                                      WHEN 'mention' THEN mention ELSE mention OR place = ANY (sticky) END;
        verdict := CASE
            WHEN c.kind = 'disabled' THEN 'drop user_disabled'
            WHEN m.body LIKE '/help%' THEN 'drop filtered_command'
            WHEN NOT engaged AND NOT (admitted AND c.ignored = 'accumulate') THEN 'drop not_engaged'
            WHEN admitted AND m.body LIKE '/%' AND NOT is_admin
                THEN CASE WHEN engaged THEN 'decline' ELSE 'drop' END || ' admin_command'
            WHEN admitted THEN CASE WHEN engaged THEN 'engage' ELSE 'accumulate' END
            WHEN c.policy = 'public' THEN 'drop sender_scope'
            WHEN c.policy = 'request_approval' AND c.kind <> 'nobody'
                THEN CASE WHEN m.chat = ANY (told) THEN 'drop approval_pending' ELSE 'hold unknown_sender' END
            WHEN c.policy = 'decline_notify' AND m.chat <> ALL (told) THEN 'decline unknown_sender'
            ELSE 'drop unknown_sender' END;
        IF verdict LIKE '% unknown_sender' THEN
            told := told || m.chat;
        ELSIF verdict = 'engage' AND mention AND m.thread IS NOT NULL THEN
            sticky := sticky || place;
        END IF;
        session_key := CASE WHEN verdict IN ('engage', 'accumulate') THEN
            c.id || CASE c.session_mode WHEN 'shared' THEN m.chat WHEN 'per-thread' THEN place ELSE '' END END;
        RETURN NEXT;
    END LOOP;
END
$$;

CREATE TABLE expected AS SELECT c.id, m.* FROM cases AS c, model(c) AS m;
GRANT SELECT ON cases, script TO wicket_host;
GRANT CREATE ON SCHEMA public TO wicket_host;

SET ROLE wicket_host;
CREATE TABLE routed AS
SELECT m.id, m.step, r.*,
       CASE WHEN outcome IN ('engage', 'accumulate') THEN outcome ELSE outcome || ' ' || reason END AS verdict
FROM (SELECT * FROM cases, script ORDER BY step, id OFFSET 0) AS m,
     wicket.route_message('t', m.id || m.chat, m.sender, m.body, m.mention, m.chat = 'room', m.thread) AS r;
RESET ROLE;

SELECT is((SELECT count(*) FROM routed), 3 * 2 * 2 * 3 * 4 * 9 * 12::bigint,
          'routing gives one row for every message of every case');
SELECT is((SELECT count(DISTINCT verdict) FROM expected), 12::bigint, 'the script reaches every verdict');
SELECT is_empty($$
    SELECT c.*, step, r.verdict, e.verdict FROM routed AS r JOIN expected AS e USING (id, step) JOIN cases AS c USING (id)
    WHERE r.verdict IS DISTINCT FROM e.verdict OR (r.session_id IS NULL) <> (e.session_key IS NULL)
       OR r.user_id IS DISTINCT FROM 't:' || c.sender LIMIT 10$$,
    'every verdict is the model''s');
SELECT results_eq(
    $$SELECT count(DISTINCT session_id), count(DISTINCT (session_id, session_key)), (SELECT count(*) FROM wicket.sessions)
      FROM routed JOIN expected USING (id, step) WHERE session_id IS NOT NULL$$,
    $$SELECT n, n, n FROM (SELECT count(DISTINCT session_key) FROM expected) AS keys (n)$$,
    'sessions and the model''s keys pair off one to one');
SELECT results_eq(
    $$SELECT kind, count(*) FROM wicket.notices GROUP BY 1 ORDER BY 1$$,
    $$SELECT kind, count(*) FROM expected
      JOIN (VALUES ('hold unknown_sender', 'approval_card'), ('decline unknown_sender', 'sender_declined'),
                   ('decline unknown_sender', 'sender_fyi')) AS makes (verdict, kind) USING (verdict)
      GROUP BY 1 ORDER BY 1$$,
    'a card for each hold, and two notices for each declined stranger');
SELECT results_eq(
    $$SELECT reason, sum(message_count)::bigint FROM wicket.dropped_messages GROUP BY 1 ORDER BY 1$$,
    $$SELECT split_part(verdict, ' ', 2), count(*) FROM expected WHERE verdict LIKE 'd%' AND verdict <> 'drop not_engaged'
      GROUP BY 1 ORDER BY 1$$,
    'every refusal is counted');
SELECT * FROM finish();
