-- What policies call: first the application's, then those on our own tables.

CREATE FUNCTION wicket.can(permission text, agent_group_id text) RETURNS boolean
LANGUAGE c STABLE PARALLEL SAFE COST 2 SUPPORT wicket_private.predicate_support AS 'MODULE_PATHNAME', 'wicket_can';
COMMENT ON FUNCTION wicket.can(text, text) IS 'does the current actor hold this permission in this group? For use in policies';

CREATE FUNCTION wicket.can(permission text, agent_group_id uuid) RETURNS boolean
LANGUAGE c STABLE PARALLEL SAFE COST 2 SUPPORT wicket_private.predicate_support AS 'MODULE_PATHNAME', 'wicket_can_uuid';
COMMENT ON FUNCTION wicket.can(text, uuid) IS 'the same, for the group whose id is this uuid, in lower case';

CREATE FUNCTION wicket.can(permission text, agent_group_id integer) RETURNS boolean
LANGUAGE c STABLE PARALLEL SAFE COST 2 SUPPORT wicket_private.predicate_support AS 'MODULE_PATHNAME', 'wicket_can_int4';
COMMENT ON FUNCTION wicket.can(text, integer) IS 'the same, for the group whose id is this number';

CREATE FUNCTION wicket.can(permission text, agent_group_id bigint) RETURNS boolean
LANGUAGE c STABLE PARALLEL SAFE COST 2 SUPPORT wicket_private.predicate_support AS 'MODULE_PATHNAME', 'wicket_can_int8';
COMMENT ON FUNCTION wicket.can(text, bigint) IS 'the same, for the group whose id is this number';

CREATE FUNCTION wicket.can_access_agent_group(agent_group_id text) RETURNS boolean
LANGUAGE c STABLE PARALLEL SAFE COST 2 SUPPORT wicket_private.predicate_support AS 'MODULE_PATHNAME', 'wicket_can';
COMMENT ON FUNCTION wicket.can_access_agent_group(text) IS 'may the current actor read in this group? For use in policies';

CREATE FUNCTION wicket.can_access_agent_group(agent_group_id uuid) RETURNS boolean
LANGUAGE c STABLE PARALLEL SAFE COST 2 SUPPORT wicket_private.predicate_support AS 'MODULE_PATHNAME', 'wicket_can_uuid';
COMMENT ON FUNCTION wicket.can_access_agent_group(uuid) IS 'the same, for the group whose id is this uuid, in lower case';

CREATE FUNCTION wicket_private.actor_groups_support(internal) RETURNS internal
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'wicket_actor_groups_support';
COMMENT ON FUNCTION wicket_private.actor_groups_support IS 'tells the planner what searching the actor''s groups costs';

CREATE FUNCTION wicket_private.permitted_keys(permission text, key_type anyelement) RETURNS anyarray
LANGUAGE c STABLE PARALLEL SAFE SUPPORT wicket_private.actor_groups_support AS 'MODULE_PATHNAME', 'wicket_permitted_keys';
COMMENT ON FUNCTION wicket_private.permitted_keys IS 'the values for which wicket.can() is true, for an index scan';

CREATE FUNCTION wicket_private.holds_support(internal) RETURNS internal
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'wicket_holds_support';
COMMENT ON FUNCTION wicket_private.holds_support IS 'tells the planner how many rows holds() admits';

CREATE FUNCTION wicket_private.holds(permission text, agent_group_id text) RETURNS boolean
LANGUAGE c STABLE PARALLEL SAFE COST 2 SUPPORT wicket_private.holds_support AS 'MODULE_PATHNAME', 'wicket_holds';
COMMENT ON FUNCTION wicket_private.holds IS 'wicket.can() for a bound user or host; false for all others, and with no actor';

CREATE FUNCTION wicket_private.held_groups(permission text) RETURNS text[]
LANGUAGE c STABLE PARALLEL SAFE SUPPORT wicket_private.actor_groups_support AS 'MODULE_PATHNAME', 'wicket_held_groups';
COMMENT ON FUNCTION wicket_private.held_groups IS 'the groups for which holds() is true, for an index scan';

CREATE FUNCTION wicket_private.holds_globally(permission text) RETURNS boolean
LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_holds_globally';
COMMENT ON FUNCTION wicket_private.holds_globally IS 'does the current actor hold the permission above every organisation?';

CREATE FUNCTION wicket_private.delegation_allows(permission text, agent_group_id text) RETURNS boolean
LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_delegation_allows';
COMMENT ON FUNCTION wicket_private.delegation_allows IS
    'do the current actor''s token and user leave it the permission? For a right that comes from no grant';

CREATE FUNCTION wicket_private.user_allows(permission text, agent_group_id text) RETURNS boolean
LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_user_allows';
COMMENT ON FUNCTION wicket_private.user_allows IS 'delegation_allows(), the token aside';

CREATE FUNCTION wicket_private.manages_everything() RETURNS boolean
LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_may_manage';
COMMENT ON FUNCTION wicket_private.manages_everything IS 'is the current actor the operator, the host, or a global manager?';

-- Permissive policies are ORed, and one that is no index condition forces a sequential scan. The planner
-- evaluates this function for its estimate, and so knows whether the condition matches every row or none.
CREATE FUNCTION wicket_private.lowest_id_if(condition boolean) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN CASE WHEN condition THEN '' END;
COMMENT ON FUNCTION wicket_private.lowest_id_if IS '"id >= lowest_id_if(c)" is c, in a form that an index can answer';

CREATE FUNCTION wicket_private.is_among_support(internal) RETURNS internal
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'wicket_is_among_support';
COMMENT ON FUNCTION wicket_private.is_among_support IS 'turns is_among() into an index condition';

CREATE FUNCTION wicket_private.is_among(id text, ids text[]) RETURNS boolean
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 2 SUPPORT wicket_private.is_among_support
AS 'MODULE_PATHNAME', 'wicket_is_among';
COMMENT ON FUNCTION wicket_private.is_among IS 'id = ANY (ids), by index or by hash; for policies, with an uncorrelated subquery';

GRANT EXECUTE ON FUNCTION
    wicket_private.ancestry,
    wicket_private.delegation_allows,
    wicket_private.held_groups,
    wicket_private.holds,
    wicket_private.holds_globally,
    wicket_private.is_among,
    wicket_private.lowest_id_if,
    wicket_private.manages_everything,
    wicket_private.user_allows
TO wicket_client;

