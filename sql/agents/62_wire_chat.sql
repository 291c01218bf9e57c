CREATE FUNCTION wicket.wire_chat(
    channel_type text, platform_id text, agent_group_id text, is_group boolean DEFAULT NULL, name text DEFAULT NULL,
    instance text DEFAULT NULL, unknown_sender_policy text DEFAULT NULL, engage_mode text DEFAULT NULL,
    engage_pattern text DEFAULT NULL, sender_scope text DEFAULT NULL, ignored_message_policy text DEFAULT NULL,
    session_mode text DEFAULT NULL, threads boolean DEFAULT NULL, priority integer DEFAULT NULL)
RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    wirer constant wicket.actor := wicket_private.require_actor();
    chat_id text;
    wiring_id text;
BEGIN
    instance := wicket_private.instance_of(instance, channel_type);
    channel_type := wicket_private.channel_type_of(channel_type);
    platform_id := wicket_private.platform_id_of(platform_id);
    unknown_sender_policy := wicket_private.fold_name(unknown_sender_policy);
    engage_mode := wicket_private.engage_mode_of(wicket_private.fold_name(engage_mode), engage_pattern);
    sender_scope := wicket_private.fold_name(sender_scope);
    ignored_message_policy := wicket_private.fold_name(ignored_message_policy);
    session_mode := wicket_private.fold_name(session_mode);
    PERFORM wicket_private.check_id(agent_group_id, 'agent group id');

    IF wicket_private.manages_everything() THEN
        INSERT INTO wicket.messaging_groups (channel_type, platform_id, instance, name, is_group, unknown_sender_policy)
        VALUES (channel_type, platform_id, instance, name, is_group, unknown_sender_policy) ON CONFLICT DO NOTHING;
    END IF;
    SELECT c.id INTO chat_id FROM wicket.messaging_groups AS c
    WHERE (c.platform_id, c.channel_type, c.instance) = (platform_id, channel_type, instance);

    IF NOT wicket_private.may_wire(wirer, chat_id, agent_group_id) THEN
        PERFORM wicket_private.refuse('wire this chat',
            'That takes a user with "manage" in the group and in an agent that is already in the chat, or globally.');
    ELSIF num_nonnulls(is_group, name, unknown_sender_policy) > 0 AND NOT wicket_private.manages_everything() THEN
        PERFORM wicket_private.refuse('change this chat', 'Leave out is_group, name and unknown_sender_policy.');
    END IF;
    PERFORM wicket_private.require_agent_group(agent_group_id);

    IF NOT EXISTS (SELECT FROM wicket.messaging_groups AS c WHERE c.id = chat_id FOR KEY SHARE) THEN
        -- The chat has just been deleted, so start again.
        RETURN wicket.wire_chat(
            channel_type, platform_id, agent_group_id, is_group, name, instance, unknown_sender_policy, engage_mode,
            engage_pattern, sender_scope, ignored_message_policy, session_mode, threads, priority);
    END IF;

    -- The new wiring's trigger would take this too late: its holder may go on to change the chat.
    PERFORM wicket_private.lock_registration(chat_id);
    UPDATE wicket.messaging_groups AS c
    SET is_group = coalesce(is_group, c.is_group), name = coalesce(name, c.name), denied_at = NULL,
        unknown_sender_policy = coalesce(unknown_sender_policy, c.unknown_sender_policy)
    WHERE c.id = chat_id AND wicket_private.manages_everything();

    -- A racing approve_channel() may add the wiring between the two statements.
    LOOP
        UPDATE wicket.messaging_group_agents AS w
        SET engage_mode = coalesce(engage_mode, w.engage_mode), engage_pattern = coalesce(engage_pattern, w.engage_pattern),
            sender_scope = coalesce(sender_scope, w.sender_scope), session_mode = coalesce(session_mode, w.session_mode),
            ignored_message_policy = coalesce(ignored_message_policy, w.ignored_message_policy),
            threads = coalesce(threads, w.threads), priority = coalesce(priority, w.priority)
        WHERE w.messaging_group_id = chat_id AND w.agent_group_id = agent_group_id
        RETURNING w.id INTO wiring_id;
        EXIT WHEN FOUND;
        INSERT INTO wicket.messaging_group_agents AS w (
            messaging_group_id, agent_group_id, engage_mode, engage_pattern, sender_scope, ignored_message_policy,
            session_mode, threads, priority)
        VALUES (chat_id, agent_group_id, engage_mode, engage_pattern, sender_scope, ignored_message_policy,
                session_mode, threads, priority)
        ON CONFLICT DO NOTHING RETURNING w.id INTO wiring_id;
        EXIT WHEN FOUND;
    END LOOP;
    RETURN wiring_id;
END
$$;
COMMENT ON FUNCTION wicket.wire_chat IS
    'connects a chat, which it adds if need be, to an agent; a second call keeps what it leaves out. Returns the wiring''s id';
GRANT EXECUTE ON FUNCTION wicket.wire_chat TO wicket_client;
