-- The application's own roles. A grant notes the definition that its role's name
-- meant when it was made, and no later change may make the name mean another.

CREATE FUNCTION wicket_private.role_name(typed text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN wicket_private.check_id(wicket_private.fold_name(typed), 'role name') THEN wicket_private.fold_name(typed) END;
COMMENT ON FUNCTION wicket_private.role_name IS 'a role''s name, trimmed and in lower case; raises for one that no role may have';

CREATE FUNCTION wicket_private.begin_definition_change(name text, agent_group_id text) RETURNS wicket.role_definitions
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    definition wicket.role_definitions;
BEGIN
    PERFORM wicket_private.require_right(
        wicket_private.may_grant_until(wicket.current_actor(), '{}', agent_group_id), 'change this role',
        is_global => agent_group_id IS NULL);
    IF wicket_private.built_in_permissions(name) IS NOT NULL THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('role "%s" is built in', name), HINT = 'Give your own role another name.';
    END IF;
    PERFORM wicket_private.require_agent_group(agent_group_id) WHERE agent_group_id IS NOT NULL;
    PERFORM wicket_private.lock_organisations(agent_group_id);

    SELECT * INTO definition FROM wicket.role_definitions AS d
    WHERE d.name = begin_definition_change.name
      AND (d.agent_group_id = begin_definition_change.agent_group_id
           OR (d.agent_group_id IS NULL AND begin_definition_change.agent_group_id IS NULL))
    FOR NO KEY UPDATE;
    PERFORM wicket_private.require_right(
        wicket_private.may_grant_until(wicket.current_actor(), definition.permissions, agent_group_id), 'change this role',
        is_global => agent_group_id IS NULL);
    RETURN definition;
END
$$;
COMMENT ON FUNCTION wicket_private.begin_definition_change IS
    'locks and returns the group''s own definition of the name, if the actor could grant it as it is';

CREATE FUNCTION wicket.define_role(name text, permissions text[], agent_group_id text DEFAULT NULL) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    role_name constant text := wicket_private.role_name(name);
    wanted constant text[] := wicket_private.permission_names(permissions);
    earlier constant wicket.role_definitions := wicket_private.begin_definition_change(role_name, agent_group_id);
    added constant text[] := ARRAY(SELECT unnest(wanted) EXCEPT SELECT unnest(earlier.permissions));
    own_term constant timestamptz := wicket_private.may_grant_until(wicket.current_actor(), added, agent_group_id);
BEGIN
    -- What is added is granted to every holder, for as long as each holds the role.
    PERFORM wicket_private.check_term(own_term, g.expires_at)
    FROM wicket_private.role_grants AS g WHERE g.role_id = earlier.id AND added <> '{}' AND own_term < 'infinity';
    PERFORM wicket_private.require_right(own_term, 'define this role', is_global => agent_group_id IS NULL);

    IF earlier.id IS NOT NULL THEN
        UPDATE wicket.role_definitions AS d SET permissions = wanted WHERE d.id = earlier.id AND d.permissions <> wanted;
        RETURN FOUND;
    END IF;

    INSERT INTO wicket.role_definitions (name, agent_group_id, permissions) VALUES (role_name, agent_group_id, wanted);
    PERFORM wicket_private.require_roles_unchanged(array_agg(s.id), 'this definition')
    FROM wicket_private.subtree(agent_group_id) AS s;
    RETURN true;
END
$$;
COMMENT ON FUNCTION wicket.define_role IS
    'makes or changes a role, for a group and those below it, or for all; false if nothing changed';

CREATE FUNCTION wicket.drop_role(name text, agent_group_id text DEFAULT NULL) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    dropped constant wicket.role_definitions :=
        wicket_private.begin_definition_change(wicket_private.role_name(name), agent_group_id);
BEGIN
    DELETE FROM wicket.user_roles WHERE role_id = dropped.id AND NOT wicket_private.is_unexpired(expires_at);
    DELETE FROM wicket.team_roles WHERE role_id = dropped.id AND NOT wicket_private.is_unexpired(expires_at);
    DELETE FROM wicket.agent_roles WHERE role_id = dropped.id AND NOT wicket_private.is_unexpired(expires_at);
    DELETE FROM wicket.role_definitions WHERE id = dropped.id;
    RETURN FOUND;
EXCEPTION WHEN foreign_key_violation THEN
    RAISE foreign_key_violation USING
        MESSAGE = format('role "%s" is still held', dropped.name),
        HINT = 'Revoke it first. Its holders are in wicket.user_roles, wicket.team_roles and wicket.agent_roles.';
END
$$;
COMMENT ON FUNCTION wicket.drop_role IS 'removes a role that no one holds; false if there was none';

GRANT EXECUTE ON FUNCTION wicket.define_role, wicket.drop_role TO wicket_client;

