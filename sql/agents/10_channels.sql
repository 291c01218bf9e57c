CREATE PROCEDURE wicket_private.show_to_host_and_global_managers(tbl regclass)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format('GRANT SELECT ON %1$s TO wicket_client;
                    GRANT DELETE ON %1$s TO wicket_admin;
                    CREATE POLICY host_and_global_admins_read ON %1$s FOR SELECT
                        USING ((SELECT wicket_private.is_unbound_host() OR wicket_private.manages_everything()))', tbl);
END
$$;
COMMENT ON PROCEDURE wicket_private.show_to_host_and_global_managers IS
    'install: they read the table, the operator deletes from it, and only functions write it';

CREATE TABLE wicket.channels (
    channel_type text PRIMARY KEY,
    supports_threads boolean NOT NULL,
    defaults jsonb NOT NULL,
    user_namespace text NOT NULL,
    dm_threads boolean GENERATED ALWAYS AS (defaults #> '{dm,threads}' IS DISTINCT FROM 'false') STORED,
    group_threads boolean GENERATED ALWAYS AS (defaults #> '{group,threads}' IS DISTINCT FROM 'false') STORED,
    created_at timestamptz NOT NULL DEFAULT now()
);
COMMENT ON TABLE wicket.channels IS 'what each chat adapter has declared, through wicket.declare_channel()';
COMMENT ON COLUMN wicket.channels.dm_threads IS 'what a direct chat''s wiring inherits';
COMMENT ON COLUMN wicket.channels.group_threads IS 'what a group chat''s wiring inherits';

CALL wicket_private.register_table('wicket.channels');
CALL wicket_private.stamp_rows('wicket.channels');
CALL wicket_private.feeds_cache('wicket.channels', 'channel', 'channel_type');
CALL wicket_private.audit_changes('wicket.channels', 'channel_type', '{dm_threads,group_threads}');

CALL wicket_private.show_to_host_and_global_managers('wicket.channels');

CREATE TABLE wicket.channel_instances (
    channel_type text REFERENCES wicket.channels ON DELETE CASCADE,
    instance text,
    user_namespace text,
    bot_handle text,
    PRIMARY KEY (instance, channel_type)
);
COMMENT ON TABLE wicket.channel_instances IS 'what each bot on a channel has declared, through wicket.declare_channel()';
COMMENT ON COLUMN wicket.channel_instances.user_namespace IS 'NULL follows the channel';
CREATE INDEX channel_instances_channel_type_idx ON wicket.channel_instances (channel_type);

CALL wicket_private.register_table('wicket.channel_instances');
CALL wicket_private.stamp_rows('wicket.channel_instances');
CALL wicket_private.feeds_cache('wicket.channel_instances', 'channel_instance', 'instance');
CALL wicket_private.audit_changes('wicket.channel_instances', 'instance');

CALL wicket_private.show_to_host_and_global_managers('wicket.channel_instances');

CREATE FUNCTION wicket_private.channel_type_of(typed text) RETURNS text
LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_channel_type_of';
COMMENT ON FUNCTION wicket_private.channel_type_of IS 'a typed channel type as it is stored; raises if it cannot be one';

CREATE FUNCTION wicket_private.instance_of(typed text, typed_channel text) RETURNS text
LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_instance_of';
COMMENT ON FUNCTION wicket_private.instance_of IS 'a typed instance as it is stored: by default, the channel type';

CREATE FUNCTION wicket_private.platform_id_of(typed text) RETURNS text
LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_platform_id_of';
COMMENT ON FUNCTION wicket_private.platform_id_of IS 'a chat''s typed id as it is stored; raises if it cannot be one';

-- Unlike a wiring's own pattern, a declared one implies no mode: it waits for a wiring whose mode is "pattern".
CREATE FUNCTION wicket_private.channel_context(channel_type text, is_group boolean) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN '{"sessionMode": "shared", "unknownSenderPolicy": "request_approval"}'::jsonb
        || CASE WHEN is_group THEN '{"engageMode": "mention-sticky"}'::jsonb
                ELSE '{"engageMode": "pattern", "engagePattern": "."}' END
        || coalesce((SELECT c.defaults -> CASE WHEN is_group THEN 'group' ELSE 'dm' END
                     FROM wicket.channels AS c WHERE c.channel_type = channel_context.channel_type), '{}');
END
$$;
COMMENT ON FUNCTION wicket_private.channel_context IS 'the defaults for a channel''s direct or group chats';

CREATE FUNCTION wicket_private.literal_pattern(string text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN regexp_replace(string, '[ -/:-@[-`{-~]', E'\\\\\\&', 'g');
COMMENT ON FUNCTION wicket_private.literal_pattern IS 'the pattern that matches just this text';

-- People do not type the emoji around a name, so those are optional.
CREATE FUNCTION wicket_private.pattern_for(declared text, agent_name text) RETURNS text
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    emoji constant text := E' \\u00A9\\u00AE\\u200D\\u2122\\u2190-\\u2BFF\\uFE0F\\U0001F000-\\U0001FAFF';
    parts constant text[] := regexp_match(agent_name, format('^([%1$s]*)([^%1$s](?:.*[^%1$s])?)([%1$s]*)$', emoji));
BEGIN
    RETURN replace(declared, '{name}', concat(
        '(?:' || wicket_private.literal_pattern(nullif(parts[1], '')) || ')?',
        wicket_private.literal_pattern(coalesce(parts[2], agent_name)),
        '(?:' || wicket_private.literal_pattern(nullif(parts[3], '')) || ')?'));
END
$$;
COMMENT ON FUNCTION wicket_private.pattern_for IS 'a declared pattern, with {name} matching just the agent''s name';

CREATE FUNCTION wicket_private.engage_mode_of(given_mode text, given_pattern text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN coalesce(given_mode, CASE WHEN given_pattern <> '' THEN 'pattern' END);
COMMENT ON FUNCTION wicket_private.engage_mode_of IS 'the mode that was given, or that a pattern alone implies; else NULL';

CREATE FUNCTION wicket_private.check_engagement(
    engage_mode text, pattern text, session_mode text, threads boolean, channel_type text, mentions text)
RETURNS void
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF engage_mode = 'pattern' AND pattern IS NULL THEN
        RAISE check_violation USING
            MESSAGE = 'engage mode "pattern" needs a pattern', HINT = 'The pattern "." matches every message.';
    ELSIF session_mode = 'per-thread' AND NOT threads THEN
        RAISE check_violation USING
            MESSAGE = 'session mode "per-thread" needs threads, but threads is false',
            HINT = 'Leave threads out, or choose another session mode.';
    ELSIF engage_mode IN ('mention', 'mention-sticky') AND mentions = 'never' THEN
        RAISE check_violation USING
            MESSAGE = format('engage mode "%s" needs mentions, but channel "%s" never has any', engage_mode, channel_type),
            HINT = 'Give the channel''s wirings engage mode "pattern", with a pattern.';
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.check_engagement IS 'raises for settings that contradict each other or the channel';
