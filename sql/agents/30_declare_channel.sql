CREATE FUNCTION wicket_private.check_keys(given jsonb, what text, key_types jsonb) RETURNS void
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    entry record;
BEGIN
    IF jsonb_typeof(given) <> 'object' THEN
        RAISE check_violation USING
            MESSAGE = format('%s must be a JSON object', what), HINT = 'Leave it out to declare nothing.';
    END IF;
    FOR entry IN SELECT key, jsonb_typeof(value) AS type FROM jsonb_each(given) LOOP
        IF NOT key_types ? entry.key THEN
            RAISE check_violation USING
                MESSAGE = format('%s has an unknown key %s', what, wicket_private.quote_input(entry.key)),
                HINT = format('The keys are: %s.', (SELECT string_agg(k, ', ') FROM jsonb_object_keys(key_types) AS k));
        ELSIF entry.type <> key_types ->> entry.key THEN
            RAISE check_violation USING
                MESSAGE = format('%s.%s must be a JSON %s', what, entry.key, key_types ->> entry.key),
                HINT = 'Leave it out for the default.';
        END IF;
    END LOOP;
END
$$;
COMMENT ON FUNCTION wicket_private.check_keys IS 'raises unless a JSON object has only the listed keys, each of its type';

CREATE FUNCTION wicket_private.check_declaration(channel_type text, defaults jsonb) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    place text;
    context jsonb;
    hint text;
BEGIN
    PERFORM wicket_private.check_keys(defaults, 'defaults', '{"dm": "object", "group": "object", "mentions": "string"}');
    PERFORM wicket_private.check_choice(defaults ->> 'mentions', 'mentions', 'platform', 'dm-only', 'never');

    FOR place, context IN SELECT * FROM jsonb_each(defaults - 'mentions') LOOP
        PERFORM wicket_private.check_keys(context, place, '{
            "engageMode": "string", "engagePattern": "string", "threads": "boolean",
            "sessionMode": "string", "unknownSenderPolicy": "string"}');
        PERFORM wicket_private.check_engage_mode(context ->> 'engageMode', place || '.engageMode'),
                wicket_private.check_session_mode(context ->> 'sessionMode', place || '.sessionMode'),
                wicket_private.check_sender_policy(context ->> 'unknownSenderPolicy', place || '.unknownSenderPolicy'),
                wicket_private.check_pattern(wicket_private.pattern_for(context ->> 'engagePattern', 'x')),
                -- A mode that is left out is checked when a wiring takes it: the channel may never have such a chat.
                wicket_private.check_engagement(
                    context ->> 'engageMode', (wicket_private.channel_context(NULL, place = 'group') || context) ->> 'engagePattern',
                    context ->> 'sessionMode', (context -> 'threads')::boolean, channel_type, defaults ->> 'mentions');
        IF context ->> 'engagePattern' = '' THEN
            RAISE check_violation USING MESSAGE = format('%s.engagePattern is empty', place), HINT = 'Leave it out for the default.';
        END IF;
    END LOOP;
EXCEPTION WHEN check_violation THEN
    -- What would break a row's invariant is here a malformed argument.
    GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
    RAISE invalid_parameter_value USING MESSAGE = SQLERRM, HINT = hint;
END
$$;
COMMENT ON FUNCTION wicket_private.check_declaration IS 'raises 22023 unless a channel''s defaults are well formed';

CREATE FUNCTION wicket_private.declare_instance(channel_type text, instance text, user_namespace text, bot_handle text)
RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    handle constant text := ltrim(wicket_private.trim_space(bot_handle), '@');
BEGIN
    PERFORM wicket_private.check_id(instance, 'instance'), handle IS NULL OR wicket_private.check_id(handle, 'bot handle');
    IF user_namespace IS NULL AND handle IS NULL THEN
        DELETE FROM wicket.channel_instances AS i
        WHERE i.channel_type = declare_instance.channel_type AND i.instance = declare_instance.instance;
    ELSE
        INSERT INTO wicket.channel_instances AS i (channel_type, instance, user_namespace, bot_handle)
        VALUES (channel_type, instance, user_namespace, handle)
        ON CONFLICT ON CONSTRAINT channel_instances_pkey DO UPDATE
        SET user_namespace = excluded.user_namespace, bot_handle = excluded.bot_handle
        WHERE (i.user_namespace, i.bot_handle) IS DISTINCT FROM (excluded.user_namespace, excluded.bot_handle);
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.declare_instance IS 'stores what sets one bot apart from its channel, if anything does';

CREATE FUNCTION wicket.declare_channel(
    channel_type text, supports_threads boolean, defaults jsonb DEFAULT NULL, user_namespace text DEFAULT NULL,
    instance text DEFAULT NULL, bot_handle text DEFAULT NULL)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    channel constant text := wicket_private.channel_type_of(channel_type);
    bot constant text := wicket_private.instance_of(instance, channel_type);
    given_namespace constant text := wicket_private.trim_space(user_namespace);
    declared jsonb := jsonb_strip_nulls(coalesce(nullif(defaults, 'null'), '{}'));
    namespace text := coalesce(given_namespace, channel);
    earlier wicket.channels;
BEGIN
    PERFORM wicket_private.join_writers();
    PERFORM wicket_private.require_unbound_host('declare a channel');
    PERFORM wicket_private.check_channel_name(namespace, 'user namespace');
    IF supports_threads IS NULL THEN
        RAISE invalid_parameter_value USING
            MESSAGE = 'supports_threads must not be null', HINT = 'Pass true if the platform has threads.';
    END IF;
    PERFORM wicket_private.check_declaration(channel, declared);

    SELECT * INTO earlier FROM wicket.channels AS c WHERE c.channel_type = channel FOR NO KEY UPDATE;
    IF bot <> channel THEN
        namespace := wicket_private.namespace_of(channel, channel);
        declared := CASE WHEN defaults IS NULL THEN coalesce(earlier.defaults, declared) ELSE declared END;
    ELSIF NOT FOUND AND namespace <> channel THEN
        PERFORM wicket_private.link_early_users(channel, namespace);
    END IF;

    INSERT INTO wicket.channels AS c (channel_type, supports_threads, defaults, user_namespace)
    VALUES (channel, supports_threads, declared, namespace)
    ON CONFLICT ON CONSTRAINT channels_pkey DO UPDATE
    SET supports_threads = excluded.supports_threads, defaults = excluded.defaults, user_namespace = excluded.user_namespace
    WHERE (c.supports_threads, c.defaults, c.user_namespace)
          <> (excluded.supports_threads, excluded.defaults, excluded.user_namespace);

    IF FOUND AND declared ->> 'mentions' = 'never' THEN
        PERFORM wicket_private.check_engagement(w.engage_mode, w.engage_pattern, w.session_mode, w.threads, channel, declared ->> 'mentions')
        FROM wicket.messaging_group_agents AS w JOIN wicket.messaging_groups AS chat ON chat.id = w.messaging_group_id
        WHERE chat.channel_type = channel;
    END IF;
    PERFORM wicket_private.declare_instance(channel, bot, CASE WHEN bot <> channel THEN given_namespace END, bot_handle);
END
$$;
COMMENT ON FUNCTION wicket.declare_channel IS 'stores what a chat adapter supports, and the defaults for its new chats and wirings';
GRANT EXECUTE ON FUNCTION wicket.declare_channel TO wicket_host;
