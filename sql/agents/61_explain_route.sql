-- The message is really routed, and that is rolled back, so an explanation cannot differ from what routing does.

CREATE FUNCTION wicket_private.route_steps(route wicket.route, chat wicket.messaging_groups, sender text)
RETURNS TABLE (place bigint, step text, result text)
LANGUAGE plpgsql STABLE ROWS 5 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    wiring wicket.messaging_group_agents;
    engagement text;
BEGIN
    SELECT * INTO wiring FROM wicket.messaging_group_agents
    WHERE messaging_group_id = chat.id AND agent_group_id = route.agent_group_id;
    engagement := CASE wiring.engage_mode WHEN 'pattern' THEN 'a match of ' || wiring.engage_pattern
                                          WHEN 'mention' THEN 'a mention' ELSE 'a mention, or a thread that had one' END;

    RETURN QUERY
    WITH steps (place, step, is_last, if_last, otherwise) AS (VALUES
        (1, 'delivery', route.reason = 'duplicate', 'this message id came within the last day', 'the first'),
        (2, 'sender', route.reason = 'user_disabled', sender || ' is disabled', sender),
        (3, 'text', route.reason IN ('rejection_reason', 'filtered_command'),
         CASE route.reason WHEN 'filtered_command' THEN 'a filtered command' ELSE 'the reason for a rejection' END, 'not filtered'),
        (4, 'chat', route.agent_group_id IS NULL,
         CASE WHEN chat.id IS NULL THEN 'not known' WHEN chat.denied_at IS NOT NULL THEN 'was refused an agent'
              ELSE 'has no agent' END, coalesce(chat.name, chat.platform_id)),
        (5, 'engagement', route.reason = 'not_engaged', 'lacks ' || engagement,
         CASE WHEN (route.outcome, route.reason) = ('drop', 'admin_command') THEN 'lacks ' ELSE 'has ' END || engagement),
        (6, 'access', route.outcome <> 'engage' AND route.reason <> 'admin_command',
         format('none; the chat''s policy is %s, and sender_scope is %s', chat.unknown_sender_policy, wiring.sender_scope),
         concat('let in', ': ' || nullif(route.reason, 'admin_command'))),
        (7, 'command', route.reason = 'admin_command', 'only for those who manage the agent', NULL))
    SELECT s.place::bigint, s.step, CASE WHEN s.is_last THEN s.if_last ELSE s.otherwise END
    FROM steps AS s
    WHERE s.place <= coalesce((SELECT min(ending.place) FROM steps AS ending WHERE ending.is_last), 6)
    UNION ALL
    SELECT 8, 'outcome', format('%s, %s', route.outcome, route.reason);
END
$$;
COMMENT ON FUNCTION wicket_private.route_steps IS 'the steps that led to a row of route_message; the first four are the message''s own';

CREATE FUNCTION wicket.explain_route(
    channel_type text, platform_id text, sender text, body text,
    is_mention boolean DEFAULT false, is_group boolean DEFAULT false, thread_id text DEFAULT NULL,
    instance text DEFAULT NULL, sender_name text DEFAULT NULL, event jsonb DEFAULT NULL,
    only_agent_group_id text DEFAULT NULL, message_id text DEFAULT NULL)
RETURNS TABLE (agent_group_id text, step text, result text)
LANGUAGE plpgsql SECURITY DEFINER ROWS 10 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    chat wicket.messaging_groups;
    routes wicket.route[];
BEGIN
    SELECT * INTO chat FROM wicket.messaging_groups AS c
    WHERE c.channel_type = wicket_private.channel_type_of(explain_route.channel_type)
      AND c.platform_id = wicket_private.trim_space(explain_route.platform_id)
      AND c.instance = wicket_private.instance_of(explain_route.instance, explain_route.channel_type);
    BEGIN
        PERFORM wicket_private.begin_trial();
        routes := ARRAY(SELECT r FROM wicket.route_message(
            channel_type, platform_id, sender, body, is_mention, is_group, thread_id, instance, sender_name, event,
            only_agent_group_id, message_id) AS r);
        RAISE SQLSTATE 'WK001' USING MESSAGE = 'the trial is over';
    EXCEPTION WHEN SQLSTATE 'WK001' THEN
        NULL;
    END;

    RETURN QUERY
    SELECT CASE WHEN s.place > 4 THEN (routes[i]).agent_group_id END, s.step, s.result
    FROM generate_subscripts(routes, 1) AS i,
         wicket_private.route_steps(routes[i], chat, coalesce((routes[i]).user_id, 'no one')) AS s
    WHERE i = 1 OR s.place > 4
    ORDER BY i, s.place;
END
$$;
COMMENT ON FUNCTION wicket.explain_route IS 'each step that route_message would take, and its result; changes nothing';
GRANT EXECUTE ON FUNCTION wicket.explain_route TO wicket_host;
