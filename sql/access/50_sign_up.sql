CREATE FUNCTION wicket_private.require_user(user_id text) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.check_id(user_id, 'user id');
    IF NOT EXISTS (SELECT FROM wicket.users AS u WHERE u.id = user_id) THEN
        RAISE no_data_found USING
            MESSAGE = format('user "%s" does not exist', user_id),
            HINT = 'Ids are case-sensitive. Add a user with wicket.ensure_user().';
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.require_user IS 'raises P0002 for an unknown user';

CREATE FUNCTION wicket_private.require_agent_group(agent_group_id text) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.check_id(agent_group_id, 'agent group id');
    IF NOT EXISTS (SELECT FROM wicket.agent_groups AS g WHERE g.id = agent_group_id) THEN
        RAISE no_data_found USING
            MESSAGE = format('agent group "%s" does not exist', agent_group_id),
            HINT = 'Ids are case-sensitive. Add a group with wicket.create_agent_group().';
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.require_agent_group IS 'raises P0002 for an unknown agent group';

CREATE FUNCTION wicket_private.user_id_of(channel_type text, handle text) RETURNS text
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.check_id(channel_type, 'channel type'), wicket_private.check_id(handle, 'handle');
    -- Otherwise one channel could spell another's users.
    IF strpos(channel_type, ':') > 0 THEN
        RAISE invalid_parameter_value USING
            MESSAGE = 'channel type must not contain a colon',
            HINT = 'Pass the channel and the handle apart, like (''slack'', ''ana'').';
    END IF;
    RETURN channel_type || ':' || handle;
END
$$;
COMMENT ON FUNCTION wicket_private.user_id_of IS 'the user id for a handle on a channel';

CREATE FUNCTION wicket.ensure_user(channel_type text, handle text, display_name text DEFAULT NULL) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    user_id constant text := wicket_private.user_id_of(channel_type, handle);
    new_name constant text := nullif(wicket_private.trim_space(display_name), '');
    old_name text;
BEGIN
    -- Nearly every call finds the user as it is, and so writes and locks nothing.
    SELECT u.display_name INTO old_name FROM wicket.users AS u WHERE u.id = user_id;
    IF NOT FOUND THEN
        INSERT INTO wicket.users (id, display_name) VALUES (user_id, new_name) ON CONFLICT DO NOTHING;
    ELSIF new_name IS DISTINCT FROM old_name AND new_name IS NOT NULL THEN
        UPDATE wicket.users SET display_name = new_name WHERE id = user_id;
    END IF;
    RETURN user_id;
END
$$;
COMMENT ON FUNCTION wicket.ensure_user IS 'adds a user if it is new, keeps its name up to date, and returns its id';

CREATE FUNCTION wicket.create_agent_group(id text, name text, folder text, admin_user_id text DEFAULT NULL)
RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.check_id(id, 'agent group id'),
            wicket_private.check_id(name, 'agent group name'),
            wicket_private.check_id(folder, 'folder');
    INSERT INTO wicket.agent_groups (id, name, folder) VALUES (id, name, folder);
    IF admin_user_id IS NOT NULL THEN
        PERFORM wicket_private.require_user(admin_user_id);
        INSERT INTO wicket.user_roles (user_id, role, agent_group_id) VALUES (admin_user_id, 'admin', id);
    END IF;
    RETURN id;
END
$$;
COMMENT ON FUNCTION wicket.create_agent_group IS 'adds an agent group, with its first admin if one is named';

GRANT EXECUTE ON FUNCTION wicket.ensure_user, wicket.create_agent_group TO wicket_host;

