CREATE FUNCTION wicket_private.prepare_user() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.check_id(NEW.id, 'user id');
    IF NEW.id !~ '^[^:]+:.' THEN
        RAISE check_violation USING
            MESSAGE = 'user id must have the form <channel>:<handle>',
            HINT = 'Write it like "slack:ana", or use wicket.ensure_user().';
    END IF;
    NEW.kind := coalesce(NEW.kind, split_part(NEW.id, ':', 1));
    NEW.display_name := nullif(NEW.display_name, '');
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION wicket_private.prepare_user IS 'trigger: checks a new user''s id and derives its kind';

CREATE TRIGGER prepare BEFORE INSERT ON wicket.users FOR EACH ROW
EXECUTE FUNCTION wicket_private.prepare_user();

CREATE FUNCTION wicket_private.check_grant_expiry(granter text, authority_group_id text, expires_at timestamptz)
RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    own_expiry constant timestamptz := wicket_private.admin_until(granter, authority_group_id);
BEGIN
    -- One with no authority at all is for the policies, or the caller, to refuse afterwards.
    IF own_expiry > clock_timestamp() AND coalesce(expires_at, 'infinity') > own_expiry THEN
        RAISE check_violation USING
            MESSAGE = 'a grant cannot outlast the role of the user who makes it',
            HINT = format('Set expires_at to %s or earlier.', own_expiry);
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.check_grant_expiry IS 'raises if a grant would outlast its granter''s authority';

-- With no user bound the granter stays as given, so that an import keeps its history.
CREATE FUNCTION wicket_private.sign_role() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    NEW.granted_by := wicket_private.bound_user();
    NEW.granted_at := coalesce(OLD.granted_at, clock_timestamp());
    PERFORM wicket_private.check_grant_expiry(NEW.granted_by, NULL, NEW.expires_at);
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION wicket_private.sign_role IS 'trigger: a role is granted by the bound user, within its own term';

CREATE TRIGGER sign BEFORE INSERT OR UPDATE ON wicket.user_roles FOR EACH ROW
WHEN (wicket_private.bound_user() IS NOT NULL) EXECUTE FUNCTION wicket_private.sign_role();

CREATE FUNCTION wicket_private.sign_member() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    NEW.added_by := wicket_private.bound_user();
    NEW.added_at := coalesce(OLD.added_at, clock_timestamp());
    PERFORM wicket_private.check_grant_expiry(NEW.added_by, NEW.agent_group_id, NEW.expires_at);
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION wicket_private.sign_member IS 'trigger: a member is added by the bound user, within its own term';

CREATE TRIGGER sign BEFORE INSERT OR UPDATE ON wicket.agent_group_members FOR EACH ROW
WHEN (wicket_private.bound_user() IS NOT NULL) EXECUTE FUNCTION wicket_private.sign_member();

CREATE FUNCTION wicket_private.end_users_tokens() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    DELETE FROM wicket_private.tokens WHERE user_id = NEW.id;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.end_users_tokens IS 'trigger: enabling a user again revives none of its tokens';

-- On enabling too, for a token that was issued while the user was being disabled.
CREATE TRIGGER end_tokens AFTER UPDATE ON wicket.users FOR EACH ROW
WHEN ((OLD.disabled_at IS NULL) <> (NEW.disabled_at IS NULL))
EXECUTE FUNCTION wicket_private.end_users_tokens();

