-- Once there is an owner, there is always one who is not disabled.

CREATE FUNCTION wicket_private.has_enabled_owner() RETURNS boolean
LANGUAGE sql STABLE
RETURN EXISTS (SELECT FROM wicket.user_roles AS r JOIN wicket.users AS u ON u.id = r.user_id
               WHERE r.role = 'owner' AND r.agent_group_id IS NULL AND u.disabled_at IS NULL);
COMMENT ON FUNCTION wicket_private.has_enabled_owner IS 'does a user who is not disabled hold the role owner?';

CREATE FUNCTION wicket_private.keep_an_owner() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    took_an_owner boolean;
BEGIN
    -- Lock before reading: another transaction may be enabling this owner, or adding the first.
    IF TG_OP <> 'UPDATE' THEN
        PERFORM wicket_private.serialize_on('owners');
    END IF;

    IF TG_OP = 'TRUNCATE' THEN
        took_an_owner := EXISTS (SELECT FROM wicket.user_roles WHERE role = 'owner' AND agent_group_id IS NULL);
    ELSIF TG_OP = 'DELETE' THEN
        took_an_owner := NOT EXISTS (SELECT FROM wicket.users WHERE id = to_jsonb(OLD) ->> 'user_id'
                                                                AND disabled_at IS NOT NULL);
    ELSE
        took_an_owner := EXISTS (SELECT FROM wicket.user_roles WHERE user_id = to_jsonb(OLD) ->> 'id'
                                                                 AND role = 'owner');
    END IF;
    IF NOT took_an_owner THEN
        RETURN NULL;
    END IF;

    PERFORM wicket_private.serialize_on('owners');
    IF TG_OP = 'TRUNCATE' OR NOT wicket_private.has_enabled_owner() THEN
        RAISE restrict_violation USING
            MESSAGE = 'the last owner cannot be removed or disabled',
            HINT = 'Grant the owner role to another user first.';
    END IF;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.keep_an_owner IS 'trigger: refuses a change that leaves no enabled owner';

CREATE TRIGGER keep_an_owner AFTER DELETE ON wicket.user_roles FOR EACH ROW
WHEN (OLD.role = 'owner') EXECUTE FUNCTION wicket_private.keep_an_owner();

CREATE TRIGGER truncate_keeps_an_owner BEFORE TRUNCATE ON wicket.user_roles
EXECUTE FUNCTION wicket_private.keep_an_owner();

CREATE TRIGGER keep_an_owner AFTER UPDATE ON wicket.users FOR EACH ROW
WHEN (OLD.disabled_at IS NULL AND NEW.disabled_at IS NOT NULL)
EXECUTE FUNCTION wicket_private.keep_an_owner();

-- Whoever disables a user judges by the roles that it can see. Rewriting the
-- user's row makes it wait for this grant, or fail if its snapshot is older.
-- One who is deleting the user may be waiting for the grant already.
CREATE FUNCTION wicket_private.touch_grantee() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    UPDATE wicket.users SET kind = kind WHERE id = NEW.user_id AND wicket_private.try_pin('{}', ARRAY[NEW.user_id]);
    IF NEW.role = 'owner' THEN
        PERFORM wicket_private.serialize_on('owners');
    END IF;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.touch_grantee IS 'trigger: a global grant conflicts with disabling its user';

CREATE TRIGGER touch_grantee AFTER INSERT OR UPDATE OF expires_at ON wicket.user_roles FOR EACH ROW
WHEN (NEW.agent_group_id IS NULL) EXECUTE FUNCTION wicket_private.touch_grantee();

