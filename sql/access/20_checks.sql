CREATE FUNCTION wicket.act_as_user(user_id text) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'wicket_act_as_user';
COMMENT ON FUNCTION wicket.act_as_user IS 'binds a user until the transaction ends';

CREATE FUNCTION wicket.act_as_agent(agent_group_id text, session_id text DEFAULT NULL, on_behalf_of text DEFAULT NULL)
RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'wicket_act_as_agent';
COMMENT ON FUNCTION wicket.act_as_agent IS 'binds an agent until the transaction ends';

CREATE FUNCTION wicket.can_access_agent_group(user_id text, agent_group_id text) RETURNS boolean
LANGUAGE c STABLE PARALLEL SAFE COST 5 AS 'MODULE_PATHNAME', 'wicket_can_access';
COMMENT ON FUNCTION wicket.can_access_agent_group(text, text) IS 'may this user reach this agent group?';

CREATE FUNCTION wicket.explain_access(user_id text, agent_group_id text, OUT allowed boolean, OUT reason text)
LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_explain_access';
COMMENT ON FUNCTION wicket.explain_access IS 'whether a user may reach an agent group, and why';

CREATE FUNCTION wicket.accessible_agent_groups(user_id text) RETURNS TABLE (agent_group_id text, reason text)
LANGUAGE c STABLE PARALLEL SAFE ROWS 10 AS 'MODULE_PATHNAME', 'wicket_accessible_agent_groups';
COMMENT ON FUNCTION wicket.accessible_agent_groups IS 'every agent group that a user may reach, and why';

CREATE FUNCTION wicket.who_can_access(agent_group_id text) RETURNS TABLE (user_id text, reason text)
LANGUAGE c STABLE PARALLEL SAFE ROWS 100 AS 'MODULE_PATHNAME', 'wicket_who_can_access';
COMMENT ON FUNCTION wicket.who_can_access IS 'every user who may reach an agent group, and why';

GRANT EXECUTE ON FUNCTION
    wicket.act_as_user,
    wicket.act_as_agent,
    wicket.can_access_agent_group(text, text),
    wicket.explain_access,
    wicket.accessible_agent_groups,
    wicket.who_can_access
TO wicket_host;

CREATE FUNCTION wicket.can_access_agent_group(agent_group_id text) RETURNS boolean
LANGUAGE c STABLE PARALLEL SAFE COST 2 SUPPORT wicket_private.predicate_support
AS 'MODULE_PATHNAME', 'wicket_actor_can_access';
COMMENT ON FUNCTION wicket.can_access_agent_group(text) IS
    'may the current actor reach this agent group? For use in policies';

CREATE FUNCTION wicket.can_access_agent_group(agent_group_id uuid) RETURNS boolean
LANGUAGE c STABLE PARALLEL SAFE COST 2 SUPPORT wicket_private.predicate_support
AS 'MODULE_PATHNAME', 'wicket_actor_can_access_uuid';
COMMENT ON FUNCTION wicket.can_access_agent_group(uuid) IS
    'may the current actor reach the agent group whose id is this uuid, in lower case?';

CREATE FUNCTION wicket_private.actor_groups_support(internal) RETURNS internal
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'wicket_actor_groups_support';
COMMENT ON FUNCTION wicket_private.actor_groups_support IS 'tells the planner what searching the actor''s groups costs';

CREATE FUNCTION wicket_private.actor_agent_groups() RETURNS text[]
LANGUAGE c STABLE PARALLEL SAFE SUPPORT wicket_private.actor_groups_support
AS 'MODULE_PATHNAME', 'wicket_actor_agent_groups';
COMMENT ON FUNCTION wicket_private.actor_agent_groups IS 'the bound actor''s groups, for an index scan';

CREATE FUNCTION wicket_private.actor_agent_group_uuids() RETURNS uuid[]
LANGUAGE c STABLE PARALLEL SAFE SUPPORT wicket_private.actor_groups_support
AS 'MODULE_PATHNAME', 'wicket_actor_agent_group_uuids';
COMMENT ON FUNCTION wicket_private.actor_agent_group_uuids IS 'those of the bound actor''s groups whose ids are uuids';

