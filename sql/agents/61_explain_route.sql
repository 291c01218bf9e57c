-- The message is really routed, and that is rolled back, so an explanation cannot differ from what routing does.

CREATE TYPE wicket_private.traced_route AS (
    agent_group_id text, session_id text, outcome text, reason text, user_id text, thread_id text, approval_id uuid,
    chat_id text, is_engaged boolean, last_step text);
COMMENT ON TYPE wicket_private.traced_route IS 'a wicket.route, and how routing came to it';

CREATE FUNCTION wicket_private.trace_route(text, text, text, text, boolean, boolean, text, text, text, jsonb, text, text)
RETURNS SETOF wicket_private.traced_route
LANGUAGE c AS 'MODULE_PATHNAME', 'wicket_route_message';
COMMENT ON FUNCTION wicket_private.trace_route IS 'route_message, with more columns';

CREATE FUNCTION wicket_private.route_steps(route wicket_private.traced_route, has_sender boolean)
RETURNS TABLE (place integer, step text, result text)
LANGUAGE plpgsql STABLE ROWS 5 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    chat wicket.messaging_groups;
    wiring wicket.messaging_group_agents;
BEGIN
    SELECT * INTO chat FROM wicket.messaging_groups WHERE id = route.chat_id;
    SELECT * INTO wiring FROM wicket.messaging_group_agents
    WHERE messaging_group_id = chat.id AND agent_group_id = route.agent_group_id;

    RETURN QUERY
    WITH steps (place, step, if_last, otherwise) AS (VALUES
        (1, 'delivery', 'this message id has come before', 'the first'),
        (2, 'sender', route.user_id || ' is disabled',
         coalesce(route.user_id, CASE WHEN has_sender THEN 'someone new, who is turned away' ELSE 'no one' END)),
        (3, 'text', CASE route.outcome WHEN 'consumed' THEN 'the reason for a rejection' ELSE 'a filtered command' END, 'not filtered'),
        (4, 'chat', CASE WHEN chat.id IS NULL THEN 'not known' WHEN chat.denied_at IS NOT NULL THEN 'was refused an agent'
                         ELSE 'has no agent' END, coalesce(chat.name, chat.platform_id)),
        (5, 'engagement', NULL, CASE WHEN route.is_engaged THEN 'has ' ELSE 'lacks ' END || CASE wiring.engage_mode
            WHEN 'pattern' THEN 'a match of ' || wiring.engage_pattern
            WHEN 'mention' THEN 'a mention' ELSE 'a mention, or a thread that had one' END),
        (6, 'access', CASE route.outcome WHEN 'engage' THEN 'let in: ' || route.reason ELSE format(
            'none; the chat''s policy is %s, and sender_scope is %s', chat.unknown_sender_policy, wiring.sender_scope) END, 'let in'),
        (7, 'command', 'only for those who manage the agent', NULL))
    SELECT s.place, s.step, coalesce(CASE WHEN s.step = route.last_step THEN s.if_last END, s.otherwise)
    FROM steps AS s JOIN steps AS ending ON ending.step = route.last_step AND s.place <= ending.place
    UNION ALL
    SELECT 8, 'outcome', format('%s, %s', route.outcome, route.reason);
END
$$;
COMMENT ON FUNCTION wicket_private.route_steps IS 'words for the steps that a route took; the first four are the message''s own';

CREATE FUNCTION wicket.explain_route(
    channel_type text, platform_id text, sender text, body text,
    is_mention boolean DEFAULT false, is_group boolean DEFAULT false, thread_id text DEFAULT NULL,
    instance text DEFAULT NULL, sender_name text DEFAULT NULL, event jsonb DEFAULT NULL,
    only_agent_group_id text DEFAULT NULL, message_id text DEFAULT NULL)
RETURNS TABLE (agent_group_id text, step text, result text)
LANGUAGE plpgsql SECURITY DEFINER ROWS 10 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    routes wicket_private.traced_route[];
BEGIN
    BEGIN
        PERFORM wicket_private.begin_trial();
        routes := ARRAY(SELECT r FROM wicket_private.trace_route(
            channel_type, platform_id, sender, body, is_mention, is_group, thread_id, instance, sender_name, event,
            only_agent_group_id, message_id) AS r);
        RAISE SQLSTATE 'WK001' USING MESSAGE = 'the trial is over';
    EXCEPTION WHEN SQLSTATE 'WK001' THEN
        NULL;
    END;

    RETURN QUERY
    SELECT CASE WHEN s.place > 4 THEN (routes[i]).agent_group_id END, s.step, s.result
    FROM generate_subscripts(routes, 1) AS i, wicket_private.route_steps(routes[i], sender <> '') AS s
    WHERE i = 1 OR s.place > 4
    ORDER BY i, s.place;
END
$$;
COMMENT ON FUNCTION wicket.explain_route IS 'each step that route_message would take, and its result; changes nothing';
GRANT EXECUTE ON FUNCTION wicket.explain_route TO wicket_host;
