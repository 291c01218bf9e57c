-- Who may change users, groups and grants. These take the actor, so that policies,
-- workflows and approvals all judge by the same rules. A right is a time: when it
-- ends. A NULL or unknown group leaves only the actor's global grants.

CREATE FUNCTION wicket_private.as_user(user_id text) RETURNS wicket.actor
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN ROW('user', user_id, NULL, NULL, NULL, NULL)::wicket.actor;
COMMENT ON FUNCTION wicket_private.as_user IS 'a user as an actor';

CREATE FUNCTION wicket_private.outlasts(expires_at timestamptz, term timestamptz) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN coalesce(expires_at, 'infinity') > term;
COMMENT ON FUNCTION wicket_private.outlasts IS 'is a grant still in force when the term ends? A NULL expiry never comes';

CREATE FUNCTION wicket_private.is_unexpired(expires_at timestamptz) RETURNS boolean
LANGUAGE sql PARALLEL SAFE RETURN wicket_private.outlasts(expires_at, clock_timestamp());
COMMENT ON FUNCTION wicket_private.is_unexpired IS 'by the clock, since a statement''s time stands still in a procedure';

CREATE FUNCTION wicket_private.user_is_enabled(user_id text) RETURNS boolean
LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_user_is_enabled';
COMMENT ON FUNCTION wicket_private.user_is_enabled IS 'does the user exist, and is it not disabled?';

CREATE FUNCTION wicket_private.actor_holds(actor wicket.actor, permission text, agent_group_id text) RETURNS boolean
LANGUAGE c STABLE PARALLEL SAFE COST 5 AS 'MODULE_PATHNAME', 'wicket_actor_holds';
COMMENT ON FUNCTION wicket_private.actor_holds IS 'does the actor hold the permission in the group?';

CREATE FUNCTION wicket_private.actor_manages(actor wicket.actor, agent_group_id text) RETURNS boolean
LANGUAGE c STABLE PARALLEL SAFE COST 5 AS 'MODULE_PATHNAME', 'wicket_actor_manages';
COMMENT ON FUNCTION wicket_private.actor_manages IS 'does the actor run the group or, for NULL, stand above every one?';

CREATE FUNCTION wicket_private.may_grant_until(actor wicket.actor, permissions text[], agent_group_id text) RETURNS timestamptz
LANGUAGE c STABLE PARALLEL SAFE COST 10 AS 'MODULE_PATHNAME', 'wicket_may_grant_until';
COMMENT ON FUNCTION wicket_private.may_grant_until IS
    'until when the actor may define, grant and revoke a role with these permissions in the group';

CREATE FUNCTION wicket_private.may_manage(agent_group_id text) RETURNS boolean
LANGUAGE c STABLE PARALLEL SAFE COST 5 AS 'MODULE_PATHNAME', 'wicket_may_manage';
COMMENT ON FUNCTION wicket_private.may_manage IS 'actor_manages() for the current actor';

CREATE FUNCTION wicket_private.organisation_of(agent_group_id text) RETURNS text
LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_organisation_of';
COMMENT ON FUNCTION wicket_private.organisation_of IS 'the root of a group''s tree; NULL for an unknown group';

CREATE FUNCTION wicket_private.in_same_organisation(one_group_id text, other_group_id text) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN wicket_private.organisation_of(one_group_id) = wicket_private.organisation_of(other_group_id);
COMMENT ON FUNCTION wicket_private.in_same_organisation IS 'are two groups in one tree? NULL if either is unknown';

CREATE FUNCTION wicket_private.may_place_agent(actor wicket.actor, agent_id text, organisation_id text) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN wicket_private.actor_manages(actor, agent_id) OR (wicket_private.organisation_of(agent_id) = organisation_id) IS TRUE;
COMMENT ON FUNCTION wicket_private.may_place_agent IS 'is it the agent''s own organisation, or does the actor manage the agent?';

CREATE FUNCTION wicket_private.built_in_permissions(role text) RETURNS text[]
LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_built_in_permissions';
COMMENT ON FUNCTION wicket_private.built_in_permissions IS
    'a built-in role''s permissions, with * for all of the application''s; NULL for any other role';

CREATE FUNCTION wicket_private.find_role(role text, agent_group_id text) RETURNS wicket.role_definitions
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    ancestry constant text[] := wicket_private.ancestry(agent_group_id);
BEGIN
    RETURN (SELECT d FROM wicket.role_definitions AS d
            WHERE d.name = role AND (d.agent_group_id = ANY (ancestry) OR d.agent_group_id IS NULL)
            ORDER BY array_position(ancestry, d.agent_group_id) LIMIT 1);
END
$$;
COMMENT ON FUNCTION wicket_private.find_role IS 'the nearest definition of the name, in the group or above it';

CREATE FUNCTION wicket_private.permissions_of(role text, agent_group_id text) RETURNS text[]
LANGUAGE sql STABLE PARALLEL SAFE
RETURN coalesce(wicket_private.built_in_permissions(role), (wicket_private.find_role(role, agent_group_id)).permissions);
COMMENT ON FUNCTION wicket_private.permissions_of IS 'what a role''s name means in a group; NULL if nothing';

CREATE FUNCTION wicket_private.may_grant_role_until(actor wicket.actor, role text, agent_group_id text) RETURNS timestamptz
LANGUAGE sql STABLE PARALLEL SAFE
RETURN wicket_private.may_grant_until(actor, wicket_private.permissions_of(role, agent_group_id), agent_group_id);
COMMENT ON FUNCTION wicket_private.may_grant_role_until IS 'until when the actor may grant and revoke the role in the group';

CREATE FUNCTION wicket_private.may_revoke(actor wicket.actor, role text, agent_group_id text) RETURNS boolean
LANGUAGE plpgsql STABLE PARALLEL SAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN wicket_private.may_grant_role_until(actor, role, agent_group_id) > clock_timestamp();
END
$$;
COMMENT ON FUNCTION wicket_private.may_revoke IS 'may the actor revoke the role in the group, and grant it for some time?';

CREATE FUNCTION wicket_private.team_ancestry(team_id text) RETURNS SETOF text
LANGUAGE sql STABLE PARALLEL SAFE ROWS 2
BEGIN ATOMIC
    WITH RECURSIVE up AS (
        SELECT id, parent_id FROM wicket.teams WHERE id = team_id
        UNION
        SELECT t.id, t.parent_id FROM wicket.teams AS t JOIN up ON t.id = up.parent_id)
    SELECT id FROM up;
END;
COMMENT ON FUNCTION wicket_private.team_ancestry IS 'a team and those above it';

CREATE FUNCTION wicket_private.live_team_roles(team_id text) RETURNS SETOF wicket.team_roles
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT * FROM wicket.team_roles AS r
    WHERE r.team_id = ANY (ARRAY(SELECT wicket_private.team_ancestry(live_team_roles.team_id))) AND wicket_private.is_unexpired(r.expires_at);
END;
COMMENT ON FUNCTION wicket_private.live_team_roles IS 'the unexpired roles that a team gives its members, those of the teams above it too';

-- A team's role limits the result only if it outlasts the actor's own right to grant that role.
CREATE FUNCTION wicket_private.may_change_team_until(actor wicket.actor, team_id text) RETURNS timestamptz
LANGUAGE plpgsql STABLE PARALLEL SAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN least(
        wicket_private.may_grant_until(actor, '{}', (SELECT t.agent_group_id FROM wicket.teams AS t WHERE t.id = team_id)),
        (SELECT min(own_term)
         FROM wicket_private.live_team_roles(may_change_team_until.team_id) AS r,
              wicket_private.may_grant_role_until(actor, r.role, r.agent_group_id) AS own_term
         WHERE wicket_private.outlasts(r.expires_at, own_term)));
END
$$;
COMMENT ON FUNCTION wicket_private.may_change_team_until IS
    'until when the actor may change who is in the team, which takes the right to grant all that it holds';

CREATE FUNCTION wicket_private.may_change_team(actor wicket.actor, team_id text) RETURNS boolean
LANGUAGE plpgsql STABLE PARALLEL SAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN wicket_private.may_change_team_until(actor, team_id) > clock_timestamp();
END
$$;
COMMENT ON FUNCTION wicket_private.may_change_team IS 'may the actor change who is in the team now?';

CREATE FUNCTION wicket_private.may_remove_user(remover wicket.actor, removed text) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN wicket_private.actor_manages(remover, NULL)
   AND NOT EXISTS (SELECT FROM wicket_private.role_grants AS g
                   WHERE g.user_id = removed AND wicket_private.is_unexpired(g.expires_at)
                     AND NOT wicket_private.may_revoke(remover, g.role, g.agent_group_id))
   AND NOT EXISTS (SELECT FROM wicket.team_members AS m
                   WHERE m.user_id = removed AND wicket_private.is_unexpired(m.expires_at)
                     AND NOT wicket_private.may_change_team(remover, m.team_id));
COMMENT ON FUNCTION wicket_private.may_remove_user IS 'may the actor delete, disable or enable the user?';

-- The operator needs no check, and an agent's change was checked against its approver's rights.
CREATE FUNCTION wicket_private.is_user_or_host() RETURNS boolean
LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_is_user_or_host';
COMMENT ON FUNCTION wicket_private.is_user_or_host IS 'is a user or the host bound, even one that has just been cut off?';

CREATE FUNCTION wicket_private.require_right(own_term timestamptz, action text, is_global boolean DEFAULT false) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF own_term <= clock_timestamp() THEN
        PERFORM wicket_private.refuse(action, CASE WHEN is_global THEN
            'With no group, that takes "manage" globally, and every permission that is handed out or taken away. '
            'To hand out "manage" takes the role owner.'
        ELSE
            'That takes "manage" in the group, and every permission that is handed out or taken away. '
            'To hand out "manage" takes it in a group above, or the role org_admin.' END);
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.require_right IS 'raises 42501 unless own_term is in the future';

-- An actor with no right at all passes here. The policies, or the caller, refuse it afterwards.
CREATE FUNCTION wicket_private.check_term(own_term timestamptz, expires_at timestamptz) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF own_term > clock_timestamp() AND wicket_private.outlasts(expires_at, own_term) THEN
        RAISE check_violation USING
            MESSAGE = 'a grant cannot outlast the role of the user who makes it',
            HINT = format('Set expires_at to %s or earlier.', own_term);
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.check_term IS 'raises if a grant would outlast the right to make it';

GRANT EXECUTE ON FUNCTION
    wicket_private.is_unexpired, wicket_private.outlasts, wicket_private.is_user_or_host,
    wicket_private.may_manage, wicket_private.may_revoke, wicket_private.may_change_team
TO wicket_client;

