CREATE FUNCTION wicket_private.require_user(user_id text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.check_id(user_id, 'user id');
    IF NOT wicket_private.pin('{}', ARRAY[user_id]) THEN
        RAISE no_data_found USING
            MESSAGE = format('user "%s" does not exist', user_id),
            HINT = 'Ids are case-sensitive. Add a user with wicket.ensure_user().';
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.require_user IS 'pins a user; raises P0002 for an unknown one';

CREATE TABLE wicket_private.strangers (
    user_id text PRIMARY KEY REFERENCES wicket.users ON DELETE CASCADE,
    noted_until timestamptz NOT NULL DEFAULT clock_timestamp() + interval '1 day',
    display_name text
);
COMMENT ON TABLE wicket_private.strangers IS 'the users who exist only because they wrote a message, and whom a sweep may remove';
COMMENT ON COLUMN wicket_private.strangers.noted_until IS 'the user counts as writing until then, so that few messages update the row';
COMMENT ON COLUMN wicket_private.strangers.display_name IS 'as a message last gave it; any other name is the application''s';
CREATE INDEX strangers_noted_until_idx ON wicket_private.strangers (noted_until);
CALL wicket_private.register_table('wicket_private.strangers');
CALL wicket_private.stamp_rows('wicket_private.strangers');

CREATE FUNCTION wicket_private.unmark_stranger(kept_id text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF EXISTS (SELECT FROM wicket_private.strangers WHERE user_id = kept_id) THEN
        PERFORM wicket_private.pin('{}', ARRAY[kept_id]);
        DELETE FROM wicket_private.strangers WHERE user_id = kept_id;
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.unmark_stranger IS 'a user whom the application adds is no stranger, even if a message came first';

-- A user's id is a namespace, a colon and a handle; src/agents/channels.c joins them.

CREATE FUNCTION wicket_private.id_namespace(id text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN split_part(id, ':', 1);
COMMENT ON FUNCTION wicket_private.id_namespace IS 'the part of a user''s id before the first colon';

CREATE FUNCTION wicket_private.id_handle(id text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN substr(id, length(wicket_private.id_namespace(id)) + 2);
COMMENT ON FUNCTION wicket_private.id_handle IS 'the part of a user''s id after the first colon';

CREATE FUNCTION wicket_private.prepare_user() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.check_id(NEW.id, 'user id');
    IF '' IN (wicket_private.id_namespace(NEW.id), wicket_private.id_handle(NEW.id)) THEN
        RAISE check_violation USING
            MESSAGE = 'user id must have the form <channel>:<handle>',
            HINT = 'Write it like "slack:ana", or use wicket.ensure_user().';
    END IF;
    -- This fires for an insert that ON CONFLICT then skips, too.
    PERFORM wicket_private.unmark_stranger(NEW.id);
    NEW.kind := coalesce(NEW.kind, wicket_private.id_namespace(NEW.id));
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION wicket_private.prepare_user IS 'trigger: checks a new user''s id and derives its kind';

CREATE TRIGGER prepare BEFORE INSERT ON wicket.users FOR EACH ROW
EXECUTE FUNCTION wicket_private.prepare_user();

-- normalize_arguments() respells a command's filter in the same way.
CREATE FUNCTION wicket_private.trim_display_name() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    NEW.display_name := wicket_private.trim_to_null(NEW.display_name);
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION wicket_private.trim_display_name IS 'trigger: a name is stored without the space around it, and a blank one as NULL';

CREATE TRIGGER trim_display_name BEFORE INSERT OR UPDATE OF display_name ON wicket.users FOR EACH ROW
EXECUTE FUNCTION wicket_private.trim_display_name();

CREATE FUNCTION wicket_private.record_user(user_id text, display_name text) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    new_name constant text := wicket_private.trim_to_null(display_name);
    old_name text;
BEGIN
    -- Nearly every call finds the user as it is, and so writes and locks nothing.
    SELECT u.display_name INTO old_name FROM wicket.users AS u WHERE u.id = user_id;
    IF NOT FOUND THEN
        INSERT INTO wicket.users (id, display_name) VALUES (user_id, new_name) ON CONFLICT DO NOTHING;
        RETURN FOUND;
    ELSIF new_name IS DISTINCT FROM old_name AND new_name IS NOT NULL THEN
        UPDATE wicket.users SET display_name = new_name WHERE id = user_id;
    END IF;
    RETURN false;
END
$$;
COMMENT ON FUNCTION wicket_private.record_user IS 'adds a user if it is new, and keeps its name up to date; true if it was new';

CREATE FUNCTION wicket.ensure_user(channel_type text, handle text, display_name text DEFAULT NULL) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    user_id text;
BEGIN
    EXECUTE format('SELECT %s($1, $2)', wicket_private.hook('user_of_handle')) INTO user_id USING channel_type, handle;
    PERFORM wicket_private.unmark_stranger(user_id);
    PERFORM wicket_private.record_user(user_id, display_name);
    -- That may have waited for the user's first message.
    PERFORM wicket_private.unmark_stranger(user_id);
    RETURN user_id;
END
$$;
COMMENT ON FUNCTION wicket.ensure_user IS 'adds a user if it is new, keeps its name up to date, and returns its id';

GRANT EXECUTE ON FUNCTION wicket.ensure_user TO wicket_host;

CREATE FUNCTION wicket_private.require_may_remove(user_id text) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT wicket_private.may_remove_user(wicket.current_actor(), user_id) THEN
        PERFORM wicket_private.refuse(
            format('delete, disable or enable user "%s"', user_id),
            'That takes the host or a global manager, with the right to revoke all of the user''s unexpired grants.');
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.require_may_remove IS 'raises unless the current actor may cut the user off';

CREATE FUNCTION wicket_private.check_user_removal() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF wicket_private.is_user_or_host() AND (TG_OP = 'DELETE' OR NEW.disabled_at IS DISTINCT FROM OLD.disabled_at) THEN
        PERFORM wicket_private.require_may_remove(OLD.id);
    END IF;
    RETURN coalesce(NEW, OLD);
END
$$;
COMMENT ON FUNCTION wicket_private.check_user_removal IS
    'trigger: cutting a user off takes the right to revoke all its grants';

CREATE TRIGGER check_right BEFORE UPDATE OR DELETE ON wicket.users FOR EACH ROW
EXECUTE FUNCTION wicket_private.check_user_removal();

CREATE FUNCTION wicket_private.set_disabled(user_id text, is_disabled boolean) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.check_id(user_id, 'user id'), wicket_private.require_may_remove(user_id);
    PERFORM wicket_private.require_user(user_id);
    UPDATE wicket.users SET disabled_at = CASE WHEN is_disabled THEN clock_timestamp() END
    WHERE id = user_id AND (disabled_at IS NOT NULL) <> is_disabled;
    RETURN FOUND;
END
$$;
COMMENT ON FUNCTION wicket_private.set_disabled IS 'disables or enables a user; false if it was so already';

CREATE FUNCTION wicket.disable_user(user_id text) RETURNS boolean
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp RETURN wicket_private.set_disabled(user_id, true);
COMMENT ON FUNCTION wicket.disable_user IS 'cuts a user off everywhere, and ends its tokens; false if it was disabled';

CREATE FUNCTION wicket.enable_user(user_id text) RETURNS boolean
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp RETURN wicket_private.set_disabled(user_id, false);
COMMENT ON FUNCTION wicket.enable_user IS 'gives a disabled user its grants back; false if it was not disabled';

GRANT EXECUTE ON FUNCTION wicket.disable_user, wicket.enable_user TO wicket_client;

-- On enabling too, for a token that was issued while the user was being disabled.
CREATE TRIGGER end_tokens AFTER UPDATE ON wicket.users FOR EACH ROW
WHEN ((OLD.disabled_at IS NULL) <> (NEW.disabled_at IS NULL))
EXECUTE FUNCTION wicket_private.end_tokens('token.user_id = ended.id');

