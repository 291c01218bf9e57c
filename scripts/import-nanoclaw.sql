-- The half of import-nanoclaw that runs in PostgreSQL, in one transaction. Standard input has the file's values.
SET LOCAL search_path = pg_catalog, pg_temp;
SET LOCAL standard_conforming_strings = on;
SET LOCAL timezone = 'UTC';

DO $$
BEGIN
    IF to_regnamespace('wicket') IS NULL OR pg_has_role(to_regrole('wicket_admin'), 'USAGE') IS NOT TRUE THEN
        RAISE insufficient_privilege USING
            MESSAGE = 'only the operator of a database with pg_wicket may import',
            HINT = 'Name the database with -d, and a member of wicket_admin with -U.';
    END IF;
END
$$;

CREATE TEMP TABLE cells (tbl text, row_id bigint, name_hex text, type text, value_hex text) ON COMMIT DROP;
\copy cells FROM pstdin (FORMAT csv)

-- The tables in the order of loading, with the columns that name a row, that must exist besides, and that may.
-- Destinations precede wirings, which would otherwise make their own.
CREATE TEMP TABLE sources (step integer, tbl text, key text[], required text[], optional text[]) ON COMMIT DROP;
INSERT INTO sources VALUES
    (1, 'users', '{id}', '{kind,display_name,created_at}', '{disabled_at}'),
    (2, 'agent_groups', '{id}', '{name,folder,agent_provider,created_at}', '{}'),
    (3, 'user_roles', '{user_id,role,agent_group_id}', '{granted_by,granted_at}', '{expires_at}'),
    (4, 'agent_group_members', '{user_id,agent_group_id}', '{added_by,added_at}', '{expires_at}'),
    (5, 'messaging_groups', '{id}', '{channel_type,platform_id,name,is_group,unknown_sender_policy,created_at}',
     '{instance,denied_at}'),
    (6, 'agent_destinations', '{agent_group_id,local_name}', '{target_type,target_id,created_at}', '{}'),
    (7, 'messaging_group_agents', '{id}',
     '{messaging_group_id,agent_group_id,engage_mode,engage_pattern,sender_scope,ignored_message_policy,session_mode,
       priority,created_at}', '{threads}'),
    (8, 'sessions', '{id}',
     '{agent_group_id,messaging_group_id,thread_id,agent_provider,status,container_status,last_active,created_at}',
     '{}'),
    (9, 'user_dms', '{user_id,channel_type}', '{messaging_group_id,resolved_at}', '{}'),
    (10, 'container_configs', '{agent_group_id}', '{cli_scope}', '{created_at}'),
    (11, 'agent_message_policies', '{from_agent_group_id,to_agent_group_id}', '{approver,created_at}', '{}');

CREATE FUNCTION pg_temp.from_hex(hex text) RETURNS text
LANGUAGE sql RETURN convert_from(decode(hex, 'hex'), 'UTF8');

CREATE FUNCTION pg_temp.column_name(hex text) RETURNS text
LANGUAGE sql RETURN lower(wicket_private.trim_space(pg_temp.from_hex(hex)) COLLATE "C");

-- The value as it would be had it been written cleanly; NULL if it is blank.
CREATE FUNCTION pg_temp.cleaned(tbl text, col text, written text) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    value constant text COLLATE "C" := wicket_private.trim_to_null(written);
    col_type constant regtype := coalesce(
        (SELECT atttypid FROM pg_attribute WHERE attrelid = ('wicket.' || tbl)::regclass AND attname = col),
        CASE WHEN col IN ('updated_at', 'detached_at') THEN 'timestamptz'::regtype END);
BEGIN
    IF col = 'engage_pattern' AND written <> coalesce(value, '') THEN
        RAISE invalid_parameter_value USING
            MESSAGE = 'the pattern starts or ends with white space', HINT = 'Take it off, or write it as [ ] if it is meant.';
    ELSIF col_type = 'timestamptz'::regtype
          AND value !~* '^\d{4}-\d\d-\d\d((T| +)\d\d:\d\d(:\d\d(\.\d+)?)? *(Z|UTC|[+-]\d\d(:?\d\d)?)?)?$' THEN
        RAISE invalid_datetime_format USING
            MESSAGE = format('%s is not an unambiguous date', wicket_private.quote_input(value)),
            HINT = 'Write it like 2026-03-01T09:00:00Z.';
    END IF;
    RETURN CASE
        WHEN col_type = 'timestamptz'::regtype THEN value::timestamptz::text
        WHEN col_type = 'boolean'::regtype THEN value::boolean::text
        WHEN col_type = 'integer'::regtype THEN value::integer::text
        WHEN col IN ('user_id', 'granted_by', 'added_by', 'approver') OR (tbl, col) = ('users', 'id')
            THEN lower(split_part(value, ':', 1)) || coalesce(substring(value FROM ':.*'), '')
        WHEN col IN ('kind', 'provider', 'agent_provider', 'role', 'channel_type', 'unknown_sender_policy', 'local_name',
                     'target_type', 'engage_mode', 'sender_scope', 'ignored_message_policy', 'session_mode', 'status',
                     'container_status', 'cli_scope')
            THEN lower(value)
        ELSE value
    END;
END
$$;

-- What depends on more than one value. Where NanoClaw's default for a NULL is not the channel's, it is written out.
CREATE FUNCTION pg_temp.completed(tbl text, fields jsonb) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    channel constant text := fields ->> 'channel_type';
    grantor constant text := coalesce(fields ->> 'granted_by', fields ->> 'added_by');
BEGIN
    IF grantor IS NOT NULL AND NOT EXISTS (SELECT FROM wicket.users WHERE id = grantor) THEN
        RAISE foreign_key_violation USING
            MESSAGE = format('its grantor %s is not a user', to_json(grantor)), HINT = 'Write a user''s id, or NULL.';
    END IF;
    IF tbl = 'messaging_groups' THEN
        IF lower(fields ->> 'instance' COLLATE "C") = channel THEN
            fields := fields - 'instance';
        END IF;
        IF starts_with(lower(fields ->> 'platform_id' COLLATE "C"), channel || ':') THEN
            fields := fields || jsonb_build_object('platform_id', overlay(fields ->> 'platform_id' PLACING channel FROM 1));
        END IF;
        RETURN '{"unknown_sender_policy": "strict"}' || fields;
    ELSIF tbl = 'messaging_group_agents' THEN
        RETURN '{"engage_mode": "mention", "session_mode": "shared"}' || fields;
    END IF;
    RETURN fields;
END
$$;

CREATE PROCEDURE pg_temp.keep(tbl text, key text[], fields jsonb, others jsonb)
LANGUAGE sql AS $$
    INSERT INTO wicket.imported_columns AS kept (table_name, row_key, columns, user_id, agent_group_id, messaging_group_id)
    SELECT tbl, ARRAY(SELECT fields ->> unnest(key)), others,
           fields ->> CASE tbl WHEN 'users' THEN 'id' WHEN 'agent_message_policies' THEN 'approver' ELSE 'user_id' END,
           fields ->> CASE tbl WHEN 'agent_groups' THEN 'id' WHEN 'agent_message_policies' THEN 'from_agent_group_id'
                               ELSE 'agent_group_id' END,
           fields ->> CASE tbl WHEN 'messaging_groups' THEN 'id' ELSE 'messaging_group_id' END
    WHERE others <> '{}'
    ON CONFLICT (table_name, row_key) DO UPDATE SET columns = kept.columns || excluded.columns;
$$;

CREATE PROCEDURE pg_temp.check_columns(source sources)
LANGUAGE plpgsql AS $$
DECLARE
    names constant text[] := ARRAY(SELECT pg_temp.column_name(name_hex) FROM cells WHERE tbl = source.tbl AND type = 'column');
    missing constant text := (SELECT string_agg(col, ', ') FROM unnest(source.key || source.required) AS col WHERE col <> ALL (names));
    how constant text := 'Pass data/v2.db, once a current NanoClaw has run its migrations on it.';
BEGIN
    IF names = '{}' THEN
        RAISE undefined_table USING MESSAGE = 'the file has no such table', HINT = how;
    ELSIF missing IS NOT NULL THEN
        RAISE undefined_column USING MESSAGE = format('it has no column %s', missing), HINT = how;
    ELSIF cardinality(names) > (SELECT count(DISTINCT col) FROM unnest(names) AS col) THEN
        RAISE duplicate_column USING MESSAGE = 'two columns have the same name, but for spaces', HINT = 'Rename one.';
    END IF;
END
$$;

CREATE PROCEDURE pg_temp.load_table(source sources)
LANGUAGE plpgsql AS $$
DECLARE
    incoming record;
    cell cells;
    col text;
    fields jsonb;
    others jsonb;
    place text := 'table ' || source.tbl;
    detail text;
    hint text;
BEGIN
    CALL pg_temp.check_columns(source);
    FOR incoming IN
        SELECT row_id, array_agg(c) AS cells FROM cells AS c
        WHERE tbl = source.tbl AND type <> 'column' GROUP BY row_id ORDER BY row_id
    LOOP
        place := format('table %s, rowid %s', source.tbl, incoming.row_id);
        fields := '{}';
        others := '{}';
        FOREACH cell IN ARRAY incoming.cells LOOP
            col := pg_temp.column_name(cell.name_hex);
            CONTINUE WHEN cell.type = 'null';
            IF col = ANY (source.key || source.required || source.optional) THEN
                fields := fields || jsonb_build_object(col, pg_temp.cleaned(source.tbl, col, pg_temp.from_hex(cell.value_hex)));
            ELSE
                others := others || jsonb_build_object(col, CASE cell.type
                    WHEN 'text' THEN to_jsonb(coalesce(pg_temp.cleaned(source.tbl, col, pg_temp.from_hex(cell.value_hex)), ''))
                    WHEN 'blob' THEN to_jsonb('\x' || cell.value_hex)
                    ELSE to_jsonb(pg_temp.from_hex(cell.value_hex)::numeric) END);
            END IF;
            -- NULL here means every group, so a blank must not become one.
            IF (source.tbl, col) = ('user_roles', 'agent_group_id') AND fields -> col = 'null' THEN
                RAISE invalid_parameter_value USING MESSAGE = 'it is blank', HINT = 'Write a group''s id, or NULL for a global role.';
            END IF;
        END LOOP;
        col := NULL;

        fields := pg_temp.completed(source.tbl, jsonb_strip_nulls(fields));
        IF fields ->> source.key[1] IS NULL THEN
            RAISE not_null_violation USING MESSAGE = format('it has no %s', source.key[1]), HINT = 'Fill it in, or delete the row.';
        END IF;
        place := format('%s (%s)', place, (SELECT string_agg(fields ->> k, ', ') FROM unnest(source.key) AS k));
        EXECUTE (SELECT format('INSERT INTO wicket.%I (%s) VALUES (%s)', source.tbl,
                               string_agg(quote_ident(key), ', '), string_agg(quote_literal(value), ', '))
                 FROM jsonb_each_text(fields));
        CALL pg_temp.keep(source.tbl, source.key, fields, others);
        INSERT INTO loaded VALUES (source.tbl, fields, others);
    END LOOP;
EXCEPTION WHEN OTHERS THEN
    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT;
    RAISE USING
        ERRCODE = SQLSTATE,
        MESSAGE = format('%s: %s', concat_ws(', column ', place, col), SQLERRM),
        DETAIL = ltrim(detail || ' Nothing was loaded.'),
        HINT = coalesce(nullif(hint, ''), 'Correct the row, or what it clashes with, and import again.');
END
$$;

CREATE TEMP TABLE loaded (tbl text, fields jsonb, others jsonb) ON COMMIT DROP;

DO $$
DECLARE
    source sources;
    session wicket.sessions;
BEGIN
    FOR source IN SELECT * FROM sources ORDER BY step LOOP
        CALL pg_temp.load_table(source);
    END LOOP;

    -- A new wiring brings a destination, but an agent may send only where the file says.
    DELETE FROM wicket.agent_destinations
    WHERE agent_group_id IN (SELECT fields ->> 'id' FROM loaded WHERE tbl = 'agent_groups')
      AND (agent_group_id, local_name) NOT IN (
          SELECT fields ->> 'agent_group_id', fields ->> 'local_name' FROM loaded WHERE tbl = 'agent_destinations');

    -- NanoClaw files an agent's shared session under the chat in which it began, and uses the newest.
    FOR session IN
        SELECT DISTINCT ON (s.agent_group_id) s.*
        FROM wicket.sessions AS s JOIN wicket.messaging_group_agents AS w USING (messaging_group_id, agent_group_id)
        WHERE s.id IN (SELECT fields ->> 'id' FROM loaded WHERE tbl = 'sessions')
          AND s.status = 'active' AND w.session_mode = 'agent-shared'
        ORDER BY s.agent_group_id, s.created_at DESC
    LOOP
        UPDATE wicket.sessions SET is_agent_shared = true, messaging_group_id = NULL, thread_id = NULL WHERE id = session.id;
        CALL pg_temp.keep('sessions', '{id}', to_jsonb(session), jsonb_strip_nulls(
            jsonb_build_object('messaging_group_id', session.messaging_group_id, 'thread_id', session.thread_id)));
    END LOOP;
END
$$;

SELECT tbl AS "table", (SELECT count(*) FROM loaded WHERE tbl = s.tbl) AS rows,
       (SELECT string_agg(DISTINCT col, E'\n' ORDER BY col) FROM loaded, jsonb_object_keys(others) AS col WHERE tbl = s.tbl)
           AS "kept in wicket.imported_columns"
FROM sources AS s ORDER BY step;
