-- What agents ask of the guard before they message, make or modify an agent.

CREATE FUNCTION wicket_private.message_approver(from_group_id text, to_group_id text) RETURNS text
LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_message_approver';
COMMENT ON FUNCTION wicket_private.message_approver IS
    'who approves the one agent''s messages to the other: empty if no one need, NULL if it has no such destination';

CREATE FUNCTION wicket_private.decide_send(actor wicket.actor, payload jsonb) RETURNS wicket.decision
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    target constant text := CASE WHEN jsonb_typeof(payload -> 'to') = 'string' THEN payload ->> 'to' END;
    approver constant text := wicket_private.message_approver(actor.agent_group_id, target);
BEGIN
    IF actor.kind <> 'agent' THEN
        RETURN wicket.deny('not_an_agent');
    ELSIF target = actor.agent_group_id THEN
        RETURN wicket.allow('self');
    ELSIF approver IS NULL THEN
        RETURN wicket.deny('no_destination');
    END IF;
    RETURN CASE WHEN approver = '' THEN wicket.allow('destination') ELSE wicket.hold('message_policy', approver) END;
END
$$;
COMMENT ON FUNCTION wicket_private.decide_send IS 'decides a2a.send';

-- The last test is not delegation's. It asks who prompted the agent, and so holds under own_rights too:
-- a stranger in a public chat must not have an agent made with no approval.
CREATE FUNCTION wicket_private.decide_new_agent(actor wicket.actor, payload jsonb) RETURNS wicket.decision
LANGUAGE sql STABLE
RETURN CASE
    WHEN (actor).kind <> 'agent' THEN wicket.deny('not_an_agent')
    WHEN wicket_private.cli_scope_of((actor).agent_group_id) = 'global'
         AND wicket_private.delegation_allows('manage', (actor).agent_group_id)
         AND ((actor).user_id IS NULL
              OR wicket_private.actor_holds(wicket_private.as_user((actor).user_id), 'manage', (actor).agent_group_id))
        THEN wicket.allow('global_scope')
    ELSE wicket.hold('new_agent') END;
COMMENT ON FUNCTION wicket_private.decide_new_agent IS 'decides agents.create';

CREATE FUNCTION wicket_private.decide_self_mod(actor wicket.actor, payload jsonb) RETURNS wicket.decision
LANGUAGE sql STABLE
RETURN CASE WHEN (actor).kind = 'agent' THEN wicket.hold('self_modification') ELSE wicket.deny('not_an_agent') END;
COMMENT ON FUNCTION wicket_private.decide_self_mod IS 'decides the self_mod actions';

CALL wicket_private.define_built_in_action('a2a.send', 'wicket_private.decide_send');
CALL wicket_private.define_built_in_action('agents.create', 'wicket_private.decide_new_agent');
CALL wicket_private.define_built_in_action('self_mod.install_packages', 'wicket_private.decide_self_mod');
CALL wicket_private.define_built_in_action('self_mod.add_mcp_server', 'wicket_private.decide_self_mod');
