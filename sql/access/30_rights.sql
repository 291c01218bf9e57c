-- Who may read and change users, groups and grants. The functions take a user,
-- so that policies, workflows and approvals all judge by the same rules. Each
-- is false for a NULL, unknown or disabled one.

CREATE FUNCTION wicket_private.user_is_enabled(user_id text) RETURNS boolean
LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_user_is_enabled';
COMMENT ON FUNCTION wicket_private.user_is_enabled IS 'does the user exist, and is it not disabled?';

CREATE FUNCTION wicket_private.is_owner(user_id text) RETURNS boolean
LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_is_owner';
COMMENT ON FUNCTION wicket_private.is_owner IS 'has the user the owner role?';

CREATE FUNCTION wicket_private.administers(user_id text, agent_group_id text DEFAULT NULL) RETURNS boolean
LANGUAGE c STABLE PARALLEL SAFE COST 5 AS 'MODULE_PATHNAME', 'wicket_administers';
COMMENT ON FUNCTION wicket_private.administers IS 'is the user an owner, a global admin, or an admin of the group?';

CREATE FUNCTION wicket_private.admin_until(user_id text, agent_group_id text) RETURNS timestamptz
LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_admin_until';
COMMENT ON FUNCTION wicket_private.admin_until IS 'when administers() turns false; may be infinite either way';

CREATE FUNCTION wicket_private.can_access(user_id text, agent_group_id text) RETURNS boolean
LANGUAGE c STABLE PARALLEL SAFE COST 5 AS 'MODULE_PATHNAME', 'wicket_can_access';
COMMENT ON FUNCTION wicket_private.can_access IS 'can_access_agent_group, for policies that clients are under';

CREATE FUNCTION wicket_private.may_grant_role(granter text, role_group_id text) RETURNS boolean
LANGUAGE c STABLE PARALLEL SAFE COST 5 AS 'MODULE_PATHNAME', 'wicket_may_grant_role';
COMMENT ON FUNCTION wicket_private.may_grant_role IS 'may the user grant and revoke roles in the group, or global ones?';

CREATE FUNCTION wicket_private.may_remove_user(remover text, removed text) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN wicket_private.administers(remover) AND NOT EXISTS (
    SELECT FROM wicket.user_roles AS r
    WHERE r.user_id = removed AND NOT wicket_private.may_grant_role(remover, r.agent_group_id));
COMMENT ON FUNCTION wicket_private.may_remove_user IS 'may the one user delete, disable or enable the other?';

CREATE FUNCTION wicket_private.sees_user(viewer text, user_id text) RETURNS boolean
LANGUAGE c STABLE STRICT PARALLEL SAFE COST 10 AS 'MODULE_PATHNAME', 'wicket_sees_user';
COMMENT ON FUNCTION wicket_private.sees_user IS
    'for one policy: is the user the viewer, or has it a grant in a group in which the viewer is an admin?';

GRANT EXECUTE ON FUNCTION
    wicket_private.is_owner,
    wicket_private.administers,
    wicket_private.can_access,
    wicket_private.may_grant_role,
    wicket_private.sees_user
TO wicket_client;

GRANT SELECT, INSERT, UPDATE, DELETE
ON wicket.users, wicket.agent_groups, wicket.user_roles, wicket.agent_group_members TO wicket_client;
GRANT TRUNCATE ON wicket.user_roles, wicket.agent_group_members TO wicket_admin;

CREATE POLICY owners_read ON wicket.audit_log FOR SELECT
USING ((SELECT wicket_private.is_owner(wicket_private.bound_user())));

CREATE POLICY global_admins ON wicket.users
USING ((SELECT wicket_private.administers(wicket_private.bound_user())));

CREATE POLICY admins_and_self_read ON wicket.users FOR SELECT
USING (wicket_private.sees_user((SELECT wicket_private.bound_user()), id));

CREATE POLICY global_admins ON wicket.agent_groups
USING ((SELECT wicket_private.administers(wicket_private.bound_user())));

CREATE POLICY members_read ON wicket.agent_groups FOR SELECT
USING (wicket_private.can_access((SELECT wicket_private.bound_user()), id));

CREATE POLICY admins_rename ON wicket.agent_groups FOR UPDATE
USING (wicket_private.administers((SELECT wicket_private.bound_user()), id));

CREATE POLICY granters ON wicket.user_roles
USING (wicket_private.may_grant_role((SELECT wicket_private.bound_user()), agent_group_id));

CREATE POLICY self_and_admins_read ON wicket.user_roles FOR SELECT
USING (user_id = (SELECT wicket_private.bound_user())
       OR wicket_private.administers((SELECT wicket_private.bound_user()), agent_group_id));

-- Policies are tried in reverse order of their names, and this one is asked only once.
CREATE POLICY unscoped_admins_read ON wicket.agent_group_members FOR SELECT
USING ((SELECT wicket_private.administers(wicket_private.bound_user())));

CREATE POLICY admins ON wicket.agent_group_members
USING (wicket_private.administers((SELECT wicket_private.bound_user()), agent_group_id));

CREATE POLICY self_reads ON wicket.agent_group_members FOR SELECT
USING (user_id = (SELECT wicket_private.bound_user()));

-- A policy cannot compare the old row with the new, so these two are triggers.

CREATE FUNCTION wicket_private.check_group_update() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF to_jsonb(NEW) - 'name' <> to_jsonb(OLD) - 'name'
       AND NOT wicket_private.administers(wicket_private.bound_user())
    THEN
        PERFORM wicket_private.refuse('change this agent group', 'An admin of one group may change only its name.');
    END IF;
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION wicket_private.check_group_update IS 'trigger: an admin of one group may only rename it';

CREATE TRIGGER check_right BEFORE UPDATE ON wicket.agent_groups FOR EACH ROW
WHEN (wicket_private.bound_user() IS NOT NULL)
EXECUTE FUNCTION wicket_private.check_group_update();

CREATE FUNCTION wicket_private.check_user_removal() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- A remover who has just cut itself off is no longer a user, and is refused too.
    IF NOT wicket_private.is_operator()
       AND (wicket.current_actor()).kind <> 'agent'
       AND (TG_OP = 'DELETE' OR NEW.disabled_at IS DISTINCT FROM OLD.disabled_at)
       AND NOT wicket_private.may_remove_user(wicket_private.bound_user(), OLD.id)
    THEN
        PERFORM wicket_private.refuse(
            format('delete, disable or enable user "%s"', OLD.id),
            'That takes the right to revoke all of the user''s grants. Only an owner may revoke a global role.');
    END IF;
    RETURN coalesce(NEW, OLD);
END
$$;
COMMENT ON FUNCTION wicket_private.check_user_removal IS
    'trigger: cutting a user off takes the right to revoke all its grants';

CREATE TRIGGER check_right BEFORE UPDATE OR DELETE ON wicket.users FOR EACH ROW
EXECUTE FUNCTION wicket_private.check_user_removal();

