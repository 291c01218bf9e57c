-- An empty string counts as a missing value here, since CSV files have both.
-- A column that is respelled here needs a case in normalize_arguments() too.

CREATE FUNCTION wicket_private.prepare_chat() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    NEW.instance := wicket_private.instance_of(NEW.instance, NEW.channel_type);
    NEW.platform_id := wicket_private.platform_id_of(NEW.platform_id);
    IF TG_OP = 'INSERT' THEN
        NEW.channel_type := wicket_private.channel_type_of(NEW.channel_type);
    END IF;
    NEW.name := wicket_private.tidy_name(NEW.name);
    IF TG_OP = 'INSERT' AND NEW.unknown_sender_policy IS NULL THEN
        NEW.unknown_sender_policy := wicket_private.channel_context(NEW.channel_type, NEW.is_group) ->> 'unknownSenderPolicy';
    END IF;
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION wicket_private.prepare_chat IS 'trigger: fills a chat''s missing values from its channel';

CREATE TRIGGER prepare BEFORE INSERT OR UPDATE ON wicket.messaging_groups FOR EACH ROW
EXECUTE FUNCTION wicket_private.prepare_chat();

CREATE FUNCTION wicket_private.prepare_direct_chat() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    NEW.channel_type := wicket_private.channel_type_of(NEW.channel_type);
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION wicket_private.prepare_direct_chat IS 'trigger: spells the channel type as chats do';

CREATE TRIGGER fold_channel_type BEFORE INSERT ON wicket.user_dms FOR EACH ROW
EXECUTE FUNCTION wicket_private.prepare_direct_chat();

CREATE FUNCTION wicket_private.prepare_wiring() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    chat wicket.messaging_groups;
    context jsonb;
    mentions text;
BEGIN
    SELECT * INTO chat FROM wicket.messaging_groups WHERE id = NEW.messaging_group_id;
    -- The lock keeps the channel from losing its mentions meanwhile.
    SELECT defaults ->> 'mentions' INTO mentions FROM wicket.channels WHERE channel_type = chat.channel_type FOR SHARE;

    NEW.engage_pattern := nullif(NEW.engage_pattern, '');
    IF TG_OP = 'INSERT' THEN
        -- With no such chat or agent any values will do: a foreign key is about to refuse the row.
        context := wicket_private.channel_context(chat.channel_type, chat.is_group);
        NEW.engage_mode := coalesce(wicket_private.engage_mode_of(NEW.engage_mode, NEW.engage_pattern), context ->> 'engageMode');
        NEW.session_mode := coalesce(NEW.session_mode, context ->> 'sessionMode');
        IF NEW.engage_mode = 'pattern' AND NEW.engage_pattern IS NULL THEN
            NEW.engage_pattern := context ->> 'engagePattern';
        END IF;
    END IF;
    IF strpos(NEW.engage_pattern, '{name}') > 0 THEN
        NEW.pattern_template := NEW.engage_pattern;
        -- The lock makes a racing rename wait, and so find this wiring.
        NEW.engage_pattern := wicket_private.pattern_for(NEW.pattern_template, coalesce(
            (SELECT name FROM wicket.agent_groups WHERE id = NEW.agent_group_id FOR SHARE), 'x'));
    ELSIF TG_OP = 'UPDATE' AND NEW.engage_pattern IS DISTINCT FROM OLD.engage_pattern THEN
        NEW.pattern_template := NULL;
    END IF;

    PERFORM wicket_private.check_engagement(NEW.engage_mode, NEW.engage_pattern, NEW.session_mode, NEW.threads, chat.channel_type, mentions);
    IF NEW.session_mode = 'per-thread' THEN
        NEW.threads := true;
    END IF;
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION wicket_private.prepare_wiring IS 'trigger: fills a new wiring from its chat''s context, and refuses contradictions';

CREATE TRIGGER prepare BEFORE INSERT OR UPDATE ON wicket.messaging_group_agents FOR EACH ROW
EXECUTE FUNCTION wicket_private.prepare_wiring();

-- An imported or restored wiring may have no template, and a pattern that came from its channel's all the same.
CREATE FUNCTION wicket_private.rename_in_patterns() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    UPDATE wicket.messaging_group_agents AS w SET engage_pattern = coalesce(w.pattern_template, declared)
    FROM wicket.messaging_groups AS chat,
         jsonb_extract_path_text(wicket_private.channel_context(chat.channel_type, chat.is_group), 'engagePattern') AS declared
    WHERE w.agent_group_id = NEW.id AND chat.id = w.messaging_group_id
      AND (w.pattern_template IS NOT NULL
           OR (w.engage_pattern <> declared
               AND w.engage_pattern = replace(declared, '{name}', wicket_private.literal_pattern(OLD.name))));
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.rename_in_patterns IS 'trigger: a pattern that came from {name} follows its agent''s name';

CREATE TRIGGER rename_in_patterns AFTER UPDATE ON wicket.agent_groups FOR EACH ROW
WHEN (OLD.name <> NEW.name) EXECUTE FUNCTION wicket_private.rename_in_patterns();

-- The destination takes the wiring's created_at, by which it is told from one that a person made.
CREATE FUNCTION wicket_private.add_wirings_destination() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    chat_name constant text := (SELECT left(channel_type || ':' || coalesce(name, platform_id), 60)
                                FROM wicket.messaging_groups WHERE id = NEW.messaging_group_id);
    attempt integer := 1;
BEGIN
    WHILE NOT EXISTS (SELECT FROM wicket.agent_destinations
                      WHERE agent_group_id = NEW.agent_group_id AND target_messaging_group_id = NEW.messaging_group_id)
    LOOP
        INSERT INTO wicket.agent_destinations (agent_group_id, local_name, target_type, target_id, created_at)
        VALUES (NEW.agent_group_id, concat(chat_name, '-' || nullif(attempt, 1)), 'channel', NEW.messaging_group_id, NEW.created_at)
        ON CONFLICT DO NOTHING;
        attempt := attempt + 1;
    END LOOP;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.add_wirings_destination IS 'trigger: an agent may send to a chat that it is wired to';

CREATE TRIGGER add_destination AFTER INSERT ON wicket.messaging_group_agents FOR EACH ROW
EXECUTE FUNCTION wicket_private.add_wirings_destination();

CREATE FUNCTION wicket_private.drop_wirings_destination() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    DELETE FROM wicket.agent_destinations
    WHERE agent_group_id = OLD.agent_group_id AND target_messaging_group_id = OLD.messaging_group_id
      AND created_at = OLD.created_at;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.drop_wirings_destination IS 'trigger: a wiring takes with it the destination that it brought';

CREATE TRIGGER drop_destination AFTER DELETE ON wicket.messaging_group_agents FOR EACH ROW
EXECUTE FUNCTION wicket_private.drop_wirings_destination();

CREATE FUNCTION wicket_private.prepare_session() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    NEW.thread_id := nullif(NEW.thread_id, '');
    NEW.agent_provider := nullif(NEW.agent_provider, '');
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION wicket_private.prepare_session IS 'trigger: stores a session''s empty values as NULL';

CREATE TRIGGER prepare BEFORE INSERT OR UPDATE ON wicket.sessions FOR EACH ROW
WHEN ('' IN (NEW.thread_id, NEW.agent_provider)) EXECUTE FUNCTION wicket_private.prepare_session();
