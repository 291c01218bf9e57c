-- The right is checked before anything is looked up, so that a refusal tells
-- nothing of what exists. A grant checks it again after writing: the trigger
-- that bounds its expiry passes over a granter whose role has run out meanwhile.

CREATE FUNCTION wicket_private.begin_role_change(role text, agent_group_id text) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    role_name constant text := wicket_private.fold_name(role);
BEGIN
    IF (role_name IN ('owner', 'admin')) IS NOT TRUE THEN
        RAISE invalid_parameter_value USING
            MESSAGE = 'role must be "owner" or "admin"',
            HINT = 'Use wicket.add_member() and wicket.remove_member() for members.';
    END IF;
    IF NOT (wicket_private.is_operator()
            OR wicket_private.may_grant_role(wicket_private.bound_user(), agent_group_id))
    THEN
        PERFORM wicket_private.refuse(
            'grant or revoke this role',
            'An owner may change any role, and a global admin the admins of single groups.');
    END IF;
    RETURN role_name;
END
$$;
COMMENT ON FUNCTION wicket_private.begin_role_change IS 'checks the role and the actor''s right; returns the role''s name';

CREATE FUNCTION wicket.grant_role(
    user_id text, role text, agent_group_id text DEFAULT NULL,
    global boolean DEFAULT false, expires_at timestamptz DEFAULT NULL)
RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    role_name constant text := wicket_private.begin_role_change(role, agent_group_id);
    changed boolean;
BEGIN
    IF agent_group_id IS NULL AND role_name = 'admin' AND global IS NOT TRUE THEN
        RAISE invalid_parameter_value USING
            MESSAGE = 'an admin needs an agent group',
            HINT = 'Name the group, or pass global => true for an admin of every group.';
    ELSIF agent_group_id IS NOT NULL AND global THEN
        RAISE invalid_parameter_value USING
            MESSAGE = 'a global role cannot have an agent group',
            HINT = 'Leave out either agent_group_id or global.';
    ELSIF agent_group_id IS NOT NULL THEN
        PERFORM wicket_private.require_agent_group(agent_group_id);
    END IF;
    PERFORM wicket_private.require_user(user_id);

    INSERT INTO wicket.user_roles AS r (user_id, role, agent_group_id, expires_at)
    VALUES (user_id, role_name, agent_group_id, expires_at)
    ON CONFLICT ON CONSTRAINT user_roles_grant_key DO UPDATE
    SET expires_at = excluded.expires_at, granted_by = excluded.granted_by
    WHERE r.expires_at IS DISTINCT FROM excluded.expires_at;
    changed := FOUND;
    PERFORM wicket_private.begin_role_change(role, agent_group_id);
    RETURN changed;
END
$$;
COMMENT ON FUNCTION wicket.grant_role IS 'makes a user an owner or an admin, or moves the expiry; false if nothing changed';

CREATE FUNCTION wicket.revoke_role(user_id text, role text, agent_group_id text DEFAULT NULL) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    role_name constant text := wicket_private.begin_role_change(role, agent_group_id);
BEGIN
    PERFORM wicket_private.check_id(user_id, 'user id'),
            agent_group_id IS NULL OR wicket_private.check_id(agent_group_id, 'agent group id');
    DELETE FROM wicket.user_roles AS r
    WHERE r.user_id = revoke_role.user_id AND r.role = role_name
      AND r.agent_group_id IS NOT DISTINCT FROM revoke_role.agent_group_id;
    RETURN FOUND;
END
$$;
COMMENT ON FUNCTION wicket.revoke_role IS 'takes a role from a user; false if it had none';

CREATE FUNCTION wicket_private.begin_member_change(user_id text, agent_group_id text) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.check_id(user_id, 'user id'), wicket_private.check_id(agent_group_id, 'agent group id');
    IF NOT (wicket_private.is_operator()
            OR wicket_private.administers(wicket_private.bound_user(), agent_group_id))
    THEN
        PERFORM wicket_private.refuse(
            'change the members of this agent group', 'That takes an admin of the group or above.');
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.begin_member_change IS 'checks the ids and the actor''s right';

CREATE FUNCTION wicket.add_member(user_id text, agent_group_id text, expires_at timestamptz DEFAULT NULL)
RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    changed boolean;
BEGIN
    PERFORM wicket_private.begin_member_change(user_id, agent_group_id);
    PERFORM wicket_private.require_agent_group(agent_group_id), wicket_private.require_user(user_id);

    INSERT INTO wicket.agent_group_members AS m (user_id, agent_group_id, expires_at)
    VALUES (user_id, agent_group_id, expires_at)
    ON CONFLICT ON CONSTRAINT agent_group_members_pkey DO UPDATE
    SET expires_at = excluded.expires_at, added_by = excluded.added_by
    WHERE m.expires_at IS DISTINCT FROM excluded.expires_at;
    changed := FOUND;
    PERFORM wicket_private.begin_member_change(user_id, agent_group_id);
    RETURN changed;
END
$$;
COMMENT ON FUNCTION wicket.add_member IS 'lets a user reach an agent group, or moves the expiry; false if nothing changed';

CREATE FUNCTION wicket.remove_member(user_id text, agent_group_id text) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.begin_member_change(user_id, agent_group_id);
    DELETE FROM wicket.agent_group_members AS m
    WHERE m.user_id = remove_member.user_id AND m.agent_group_id = remove_member.agent_group_id;
    RETURN FOUND;
END
$$;
COMMENT ON FUNCTION wicket.remove_member IS 'takes a user out of an agent group; false if it was not in it';

GRANT EXECUTE ON FUNCTION wicket.grant_role, wicket.revoke_role, wicket.add_member, wicket.remove_member
TO wicket_client;

