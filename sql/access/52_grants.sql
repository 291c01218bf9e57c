-- Granting roles to users and agents. A right is checked before anything is looked
-- up, so that a refusal tells nothing of what exists. A grant checks it again after
-- writing: the trigger that bounds its expiry passes over a right that has run out.

CREATE FUNCTION wicket_private.set_role_id() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    NEW.role_id := NULL;
    IF wicket_private.built_in_permissions(NEW.role) IS NULL THEN
        PERFORM wicket_private.lock_organisations(NEW.agent_group_id);
        NEW.role_id := (wicket_private.find_role(NEW.role, NEW.agent_group_id)).id;
        PERFORM wicket_private.report_unknown_role(NEW.role, '23514') WHERE NEW.role_id IS NULL;
    END IF;
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION wicket_private.set_role_id IS 'trigger: notes the definition that a new grant''s role stands for';

CREATE TRIGGER set_role_id BEFORE INSERT ON wicket.user_roles FOR EACH ROW EXECUTE FUNCTION wicket_private.set_role_id();
CREATE TRIGGER set_role_id BEFORE INSERT ON wicket.agent_roles FOR EACH ROW EXECUTE FUNCTION wicket_private.set_role_id();
CREATE TRIGGER set_role_id BEFORE INSERT ON wicket.team_roles FOR EACH ROW EXECUTE FUNCTION wicket_private.set_role_id();

-- Arguments: the columns for who granted it, and when. The term of a team's member is the team's
-- to check, in begin_team_change().
CREATE FUNCTION wicket_private.sign_grant() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF TG_TABLE_NAME <> 'team_members' THEN
        PERFORM wicket_private.check_term(
            wicket_private.may_grant_role_until(wicket.current_actor(), coalesce(to_jsonb(NEW) ->> 'role', 'member'), NEW.agent_group_id),
            NEW.expires_at);
    END IF;
    RETURN jsonb_populate_record(NEW, jsonb_build_object(
        TG_ARGV[0], wicket_private.bound_user(), TG_ARGV[1], coalesce(to_jsonb(OLD) -> TG_ARGV[1], to_jsonb(clock_timestamp()))));
END
$$;
COMMENT ON FUNCTION wicket_private.sign_grant IS 'trigger: a grant is made by the bound user, now, and within that user''s own term';

-- The operator's granted_by stays as given, so that an import keeps its history.
DO $$
DECLARE
    tbl regclass;
    verb text;
BEGIN
    FOR tbl, verb IN VALUES
        ('wicket.user_roles', 'granted'), ('wicket.agent_roles', 'granted'), ('wicket.team_roles', 'granted'),
        ('wicket.agent_group_members', 'added'), ('wicket.team_members', 'added')
    LOOP
        EXECUTE format('CREATE TRIGGER sign BEFORE INSERT OR UPDATE ON %s FOR EACH ROW WHEN (wicket_private.is_user_or_host())
                        EXECUTE FUNCTION wicket_private.sign_grant(%L, %L)', tbl, verb || '_by', verb || '_at');
    END LOOP;
END
$$;

CREATE FUNCTION wicket_private.report_unknown_role(role text, error_code text) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RAISE USING ERRCODE = error_code,
        MESSAGE = format('there is no role %s here', wicket_private.quote_input(role)),
        HINT = 'Name a built-in role, such as member, or make one with wicket.define_role(), for this group or one above it.';
END
$$;
COMMENT ON FUNCTION wicket_private.report_unknown_role IS 'raises for a name that is no role''s in a group';

CREATE FUNCTION wicket_private.begin_role_change(role text, agent_group_id text) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    role_name constant text := wicket_private.role_name(role);
BEGIN
    PERFORM agent_group_id IS NULL OR wicket_private.check_id(agent_group_id, 'agent group id');
    PERFORM wicket_private.require_right(
        wicket_private.may_grant_role_until(wicket.current_actor(), role_name, agent_group_id), 'grant or revoke this role',
        is_global => agent_group_id IS NULL);
    PERFORM wicket_private.report_unknown_role(role_name, '22023') WHERE wicket_private.permissions_of(role_name, agent_group_id) IS NULL;
    RETURN role_name;
END
$$;
COMMENT ON FUNCTION wicket_private.begin_role_change IS 'checks the role and the actor''s right; returns the role''s name';

-- Volatile, so that it sees the write that came before it.
CREATE FUNCTION wicket_private.end_role_change(role text, agent_group_id text, has_changed boolean) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.begin_role_change(role, agent_group_id);
    RETURN has_changed;
END
$$;
COMMENT ON FUNCTION wicket_private.end_role_change IS 'checks the actor''s right once more, and returns has_changed';

CREATE FUNCTION wicket_private.check_scope(role text, agent_group_id text, global boolean, global_syntax text DEFAULT 'global => true')
RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF agent_group_id IS NULL AND role <> 'owner' AND global IS NOT TRUE THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('role "%s" needs a group', role),
            HINT = format('Name the group, or pass %s to grant the role in every group.', global_syntax);
    ELSIF agent_group_id IS NOT NULL AND global THEN
        RAISE invalid_parameter_value USING
            MESSAGE = 'a global role cannot have a group',
            HINT = 'Leave out either agent_group_id or global.';
    ELSIF agent_group_id IS NOT NULL THEN
        PERFORM wicket_private.require_agent_group(agent_group_id);
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.check_scope IS 'raises unless a grant names a group that exists, or asks to be global';

CREATE FUNCTION wicket.add_member(user_id text, agent_group_id text, expires_at timestamptz DEFAULT NULL)
RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.check_id(user_id, 'user id'), wicket_private.check_id(agent_group_id, 'agent group id');
    PERFORM wicket_private.begin_role_change('member', agent_group_id);
    PERFORM wicket_private.require_agent_group(agent_group_id), wicket_private.require_user(user_id);

    INSERT INTO wicket.agent_group_members AS m (user_id, agent_group_id, expires_at)
    VALUES (user_id, agent_group_id, expires_at)
    ON CONFLICT ON CONSTRAINT agent_group_members_pkey DO UPDATE
    SET expires_at = excluded.expires_at, added_by = excluded.added_by
    WHERE m.expires_at IS DISTINCT FROM excluded.expires_at;
    RETURN wicket_private.end_role_change('member', agent_group_id, FOUND);
END
$$;
COMMENT ON FUNCTION wicket.add_member IS 'makes a user a member of a group, or moves the expiry; false if nothing changed';

CREATE FUNCTION wicket.remove_member(user_id text, agent_group_id text) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.check_id(user_id, 'user id'), wicket_private.check_id(agent_group_id, 'agent group id');
    PERFORM wicket_private.begin_role_change('member', agent_group_id);
    PERFORM wicket_private.pin(ARRAY[agent_group_id], ARRAY[user_id]);
    DELETE FROM wicket.agent_group_members AS m
    WHERE m.user_id = remove_member.user_id AND m.agent_group_id = remove_member.agent_group_id;
    RETURN FOUND;
END
$$;
COMMENT ON FUNCTION wicket.remove_member IS 'takes a user out of a group; false if it was not in it';

CREATE FUNCTION wicket.grant_role(
    user_id text, role text, agent_group_id text DEFAULT NULL,
    global boolean DEFAULT false, expires_at timestamptz DEFAULT NULL)
RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    role_name constant text := wicket_private.begin_role_change(role, agent_group_id);
BEGIN
    PERFORM wicket_private.check_scope(role_name, agent_group_id, global), wicket_private.require_user(user_id);
    IF role_name = 'member' THEN
        RETURN wicket.add_member(user_id, agent_group_id, expires_at);
    END IF;

    INSERT INTO wicket.user_roles AS r (user_id, role, agent_group_id, expires_at)
    VALUES (user_id, role_name, agent_group_id, expires_at)
    ON CONFLICT ON CONSTRAINT user_roles_grant_key DO UPDATE
    SET expires_at = excluded.expires_at, granted_by = excluded.granted_by
    WHERE r.expires_at IS DISTINCT FROM excluded.expires_at;
    RETURN wicket_private.end_role_change(role_name, agent_group_id, FOUND);
END
$$;
COMMENT ON FUNCTION wicket.grant_role IS 'gives a user a role, or moves the expiry; false if nothing changed';

CREATE FUNCTION wicket.revoke_role(user_id text, role text, agent_group_id text DEFAULT NULL) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    role_name constant text := wicket_private.begin_role_change(role, agent_group_id);
BEGIN
    PERFORM wicket_private.check_id(user_id, 'user id');
    IF role_name = 'member' THEN
        RETURN wicket.remove_member(user_id, agent_group_id);
    END IF;

    PERFORM wicket_private.pin(ARRAY[agent_group_id], ARRAY[user_id]);
    DELETE FROM wicket.user_roles AS r
    WHERE r.user_id = revoke_role.user_id AND r.role = role_name
      AND r.agent_group_id IS NOT DISTINCT FROM revoke_role.agent_group_id;
    RETURN FOUND;
END
$$;
COMMENT ON FUNCTION wicket.revoke_role IS 'takes a role from a user; false if it had none';

CREATE FUNCTION wicket_private.check_agent_organisation() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- A move looks at the grants that are in force, so it must wait for a new or revived one.
    PERFORM wicket_private.pin(ARRAY[NEW.agent_id, NEW.agent_group_id], '{}') WHERE TG_OP = 'INSERT';
    PERFORM wicket_private.lock_organisations(NEW.agent_group_id) WHERE TG_OP = 'INSERT' OR NOT wicket_private.is_unexpired(OLD.expires_at);
    IF NOT wicket_private.may_place_agent(wicket.current_actor(), NEW.agent_id, wicket_private.organisation_of(NEW.agent_group_id))
       AND NOT EXISTS (SELECT FROM wicket.agent_roles AS held
                       WHERE (held.agent_id, held.role, held.agent_group_id) = (NEW.agent_id, NEW.role, NEW.agent_group_id)
                         AND NOT wicket_private.outlasts(NEW.expires_at, coalesce(held.expires_at, 'infinity'))
                         AND wicket_private.may_manage(held.agent_group_id))
    THEN
        RAISE no_data_found USING
            MESSAGE = format('there is no agent "%s" in this organisation', NEW.agent_id),
            HINT = 'An agent''s id is that of its group. Ids are case-sensitive.';
    END IF;
    PERFORM wicket_private.require_agent_group(NEW.agent_id) WHERE TG_OP = 'INSERT';
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION wicket_private.check_agent_organisation IS 'trigger: only who manages an agent gives it a role in another organisation, or lengthens one';

CREATE TRIGGER find_agent BEFORE INSERT OR UPDATE ON wicket.agent_roles FOR EACH ROW
EXECUTE FUNCTION wicket_private.check_agent_organisation();

CREATE FUNCTION wicket.grant_agent_role(
    agent_id text, role text, agent_group_id text DEFAULT NULL,
    global boolean DEFAULT false, expires_at timestamptz DEFAULT NULL)
RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    role_name constant text := wicket_private.begin_role_change(role, agent_group_id);
BEGIN
    PERFORM wicket_private.check_scope(role_name, agent_group_id, global), wicket_private.check_id(agent_id, 'agent id');
    INSERT INTO wicket.agent_roles AS r (agent_id, role, agent_group_id, expires_at)
    VALUES (agent_id, role_name, agent_group_id, expires_at)
    ON CONFLICT ON CONSTRAINT agent_roles_grant_key DO UPDATE
    SET expires_at = excluded.expires_at, granted_by = excluded.granted_by
    WHERE r.expires_at IS DISTINCT FROM excluded.expires_at;
    RETURN wicket_private.end_role_change(role_name, agent_group_id, FOUND);
END
$$;
COMMENT ON FUNCTION wicket.grant_agent_role IS
    'gives an agent a role, less approve, manage and audit, or moves the expiry; false if nothing changed';

CREATE FUNCTION wicket.revoke_agent_role(agent_id text, role text, agent_group_id text DEFAULT NULL) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    role_name constant text := wicket_private.begin_role_change(role, agent_group_id);
BEGIN
    PERFORM wicket_private.check_id(agent_id, 'agent id');
    PERFORM wicket_private.pin(ARRAY[agent_id, agent_group_id], '{}');
    DELETE FROM wicket.agent_roles AS r
    WHERE r.agent_id = revoke_agent_role.agent_id AND r.role = role_name
      AND r.agent_group_id IS NOT DISTINCT FROM revoke_agent_role.agent_group_id;
    RETURN FOUND;
END
$$;
COMMENT ON FUNCTION wicket.revoke_agent_role IS 'takes a role from an agent; false if it had none';

GRANT EXECUTE ON FUNCTION
    wicket.add_member, wicket.remove_member, wicket.grant_role, wicket.revoke_role,
    wicket.grant_agent_role, wicket.revoke_agent_role
TO wicket_client;

