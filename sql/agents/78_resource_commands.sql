-- The five verbs, on any resource that has a table. They run with the
-- extension's rights: scope comes from the group's id among the arguments.

CREATE FUNCTION wicket_private.columns_of(tbl regclass) RETURNS text[]
LANGUAGE sql STABLE
RETURN ARRAY(SELECT attname::text COLLATE "default" FROM pg_attribute
             WHERE attrelid = tbl AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
               AND attname NOT IN ('stored_at', 'role_id', 'pattern_template')
             ORDER BY attnum);
COMMENT ON FUNCTION wicket_private.columns_of IS 'the columns that commands take and show';

CREATE FUNCTION wicket_private.row_keys(resource wicket_private.resources) RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (resource).key_columns || array_remove(ARRAY[(resource).group_column], NULL);
COMMENT ON FUNCTION wicket_private.row_keys IS 'the arguments that pick a row, and that an update therefore does not set';

CREATE FUNCTION wicket_private.check_argument_names(command wicket.commands, resource wicket_private.resources, args jsonb)
RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    history constant text[] := array_remove(ARRAY['created_at', 'added_at', 'granted_at', resource.signer_column], NULL);
    row_keys constant text[] := wicket_private.row_keys(resource);
    allowed constant text[] := ARRAY(
        SELECT col FROM unnest(wicket_private.columns_of(resource.tbl)) AS col
        WHERE CASE WHEN command.verb IN ('get', 'delete') THEN col = ANY (row_keys)
                   ELSE command.verb = 'list' OR col <> ALL (history) END)
        || CASE WHEN command.verb = 'list' THEN ARRAY['limit', 'offset'] END;
    wrong text;
BEGIN
    SELECT key INTO wrong FROM jsonb_object_keys(args - allowed) AS key LIMIT 1;
    IF FOUND THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('%s has no argument %s', command.name, wicket_private.quote_input(wrong)),
            HINT = format('Its arguments are: %s.', array_to_string(allowed, ', '));
    END IF;

    SELECT key INTO wrong FROM jsonb_each(args) WHERE jsonb_typeof(value) IN ('array', 'object');
    IF FOUND THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('argument "%s" must be a single value', wrong),
            HINT = 'Pass a string, a number, a boolean or null.';
    END IF;

    SELECT key INTO wrong FROM jsonb_each_text(args) WHERE key IN ('limit', 'offset') AND value !~ '^ *[0-9]{1,18} *$';
    IF FOUND THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('argument "%s" must be a whole number of rows', wrong),
            HINT = 'Pass 0 or more, or leave it out.';
    END IF;

    SELECT key INTO wrong FROM unnest(resource.key_columns) AS key WHERE NOT args ? key;
    IF FOUND AND command.verb IN ('get', 'update', 'delete') THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('%s needs argument "%s"', command.name, wrong),
            HINT = format('A row is named by: %s.', array_to_string(resource.key_columns, ', '));
    ELSIF command.verb IN ('create', 'update') AND args - (CASE command.verb WHEN 'update' THEN row_keys ELSE '{}' END) = '{}' THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('%s has nothing to set', command.name),
            HINT = format('Its arguments are: %s.', array_to_string(allowed, ', '));
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.check_argument_names IS 'raises for an argument that is unknown, missing or not a scalar';

-- What is approved must mean the same when it runs: "tomorrow" becomes a time,
-- and a role's id the user, role and group that it stands for.
CREATE FUNCTION wicket_private.normalize_arguments(command wicket.commands, resource wicket_private.resources, given jsonb)
RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' SET datestyle = 'ISO, YMD' AS $$
DECLARE
    args jsonb;
    typed jsonb;
BEGIN
    -- A value that is not spelled as the table's triggers store it would match no row.
    SELECT given || coalesce(jsonb_object_agg(key, CASE resource.name || '.' || key
        WHEN 'users.display_name' THEN wicket_private.trim_to_null(value)
        WHEN 'user-roles.role' THEN wicket_private.role_name(value)
        WHEN 'messaging-groups.channel_type' THEN wicket_private.channel_type_of(value)
        WHEN 'messaging-groups.platform_id' THEN wicket_private.platform_id_of(value)
        WHEN 'messaging-groups.instance' THEN CASE WHEN given ->> 'channel_type' IS NULL THEN wicket_private.trim_space(value)
                                                   ELSE wicket_private.instance_of(value, given ->> 'channel_type') END
        WHEN 'messaging-groups.name' THEN wicket_private.tidy_name(value)
        WHEN 'wirings.engage_pattern' THEN nullif(value, '')
        WHEN 'sessions.thread_id' THEN nullif(value, '')
        WHEN 'sessions.agent_provider' THEN nullif(value, '')
        ELSE value END), '{}') INTO args
    FROM jsonb_each(given) AS argument (key, element), LATERAL (SELECT element #>> '{}') AS string (value)
    WHERE jsonb_typeof(element) = 'string';

    IF resource.name = 'user-roles' AND command.verb IN ('get', 'update', 'delete') AND args ? 'id' THEN
        SELECT jsonb_build_object('user_id', r.user_id, 'role', r.role, 'agent_group_id', r.agent_group_id) INTO typed
        FROM wicket.user_roles AS r WHERE r.id = (args ->> 'id')::uuid;
        IF NOT FOUND OR NOT (typed || args) @> typed THEN
            PERFORM wicket_private.report_no_row(resource);
        END IF;
        args := typed || (args - 'id');
    ELSIF resource.name = 'user-roles' AND command.verb <> 'list' THEN
        PERFORM wicket_private.check_scope(args ->> 'role', NULL, args ? 'agent_group_id', '"agent_group_id": null')
        WHERE command.verb = 'create';
        args := '{"agent_group_id": null}' || args;
    END IF;

    PERFORM wicket_private.check_argument_names(command, resource, args);
    EXECUTE format('SELECT to_jsonb(jsonb_populate_record(NULL::%s, $1))', resource.tbl) INTO typed USING args;
    RETURN (SELECT coalesce(jsonb_object_agg(key, coalesce(typed -> key, args -> key)), '{}') FROM jsonb_object_keys(args) AS key);
END
$$;
COMMENT ON FUNCTION wicket_private.normalize_arguments IS 'the checked arguments, each as its column would store it';

CREATE FUNCTION wicket_private.report_no_row(resource wicket_private.resources) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RAISE no_data_found USING
        MESSAGE = format('no such row in %s', resource.name), HINT = format('%s-list shows them.', resource.name);
END
$$;
COMMENT ON FUNCTION wicket_private.report_no_row IS 'raises P0002, alike for a missing row and another group''s';

CREATE FUNCTION wicket_private.run_verb(verb text, resource wicket_private.resources, args jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' AS $$
DECLARE
    shown constant text := (
        SELECT format('jsonb_build_object(%s)', string_agg(format('%1$L, %1$I', col), ', '))
        FROM unnest(wicket_private.columns_of(resource.tbl)) AS col);
    sort_key constant text := array_to_string(resource.key_columns, ', ');
    picked text;
    names text;
    new_values text;
    result jsonb;
BEGIN
    SELECT coalesce(string_agg(format(CASE WHEN value IS NULL THEN '%I IS NULL' ELSE '%I = %L' END, key, value), ' AND ')
                        FILTER (WHERE picks), 'true'),
           string_agg(quote_ident(key), ', ') FILTER (WHERE NOT picks),
           string_agg(quote_nullable(value), ', ') FILTER (WHERE NOT picks)
    INTO picked, names, new_values
    FROM jsonb_each_text(args - 'limit' - 'offset'),
         LATERAL (SELECT verb = 'list' OR (verb <> 'create' AND key = ANY (wicket_private.row_keys(resource)))) AS p (picks);

    picked := format('%s AND (%s)', picked, resource.is_shown);
    EXECUTE format(
        CASE verb
            WHEN 'list' THEN 'SELECT coalesce(jsonb_agg(%2$s ORDER BY %6$s), ''[]'')
                              FROM (SELECT * FROM %1$s WHERE %3$s ORDER BY %6$s LIMIT $1 OFFSET $2) AS page'
            WHEN 'get' THEN 'SELECT %2$s FROM %1$s WHERE %3$s'
            WHEN 'lock' THEN 'SELECT %2$s FROM %1$s WHERE %3$s FOR NO KEY UPDATE'
            WHEN 'create' THEN 'INSERT INTO %1$s (%4$s) VALUES (%5$s) RETURNING %2$s'
            WHEN 'update' THEN 'UPDATE %1$s SET (%4$s) = ROW(%5$s) WHERE %3$s RETURNING %2$s'
            WHEN 'delete' THEN 'DELETE FROM %1$s WHERE %3$s RETURNING %2$s'
        END, resource.tbl, shown, picked, names, new_values, sort_key)
    INTO result USING (args ->> 'limit')::bigint, (args ->> 'offset')::bigint;
    IF result IS NULL THEN
        PERFORM wicket_private.report_no_row(resource);
    END IF;
    RETURN result;
END
$$;
COMMENT ON FUNCTION wicket_private.run_verb IS 'runs a built-in command on settled arguments, and returns the row or rows';

CREATE FUNCTION wicket_private.values_to_replace(verb text, resource wicket_private.resources, args jsonb) RETURNS jsonb
LANGUAGE sql
RETURN (SELECT jsonb_object_agg(key, value) FROM jsonb_each(wicket_private.run_verb(verb, resource, args))
        WHERE args ? key AND key <> ALL (wicket_private.row_keys(resource)));
COMMENT ON FUNCTION wicket_private.values_to_replace IS 'what an update''s columns hold now; the verb is get, or lock';
