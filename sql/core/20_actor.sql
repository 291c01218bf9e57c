CREATE TYPE wicket.actor AS (
    kind text,
    user_id text,
    agent_group_id text,
    session_id text,
    owner_id text,
    code_id uuid
);
COMMENT ON TYPE wicket.actor IS 'who is acting: the operator, a user, an agent, a visitor, or none';

CREATE FUNCTION wicket.current_actor() RETURNS wicket.actor
LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_current_actor';
COMMENT ON FUNCTION wicket.current_actor IS 'the actor that this transaction is bound to';

CREATE FUNCTION wicket_private.responsible_actor() RETURNS wicket.actor
LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_responsible_actor';
COMMENT ON FUNCTION wicket_private.responsible_actor IS
    'the actor to put on record, even if its own change has just cut it off; never for deciding';

CREATE FUNCTION wicket_private.require_actor() RETURNS wicket.actor
LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_require_actor';
COMMENT ON FUNCTION wicket_private.require_actor IS
    'the current actor; raises if no one is bound or the token has ended';

CREATE FUNCTION wicket_private.actor_is_valid(actor wicket.actor) RETURNS boolean
LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_actor_is_valid';
COMMENT ON FUNCTION wicket_private.actor_is_valid IS 'could the actor be bound, by all that has committed?';

CREATE FUNCTION wicket_private.load_library(internal) RETURNS internal
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'wicket_load_library';
COMMENT ON FUNCTION wicket_private.load_library IS 'planner support: puts the hooks in place before the plan is finished';

-- Every table of the extension has a policy that calls this.
CREATE FUNCTION wicket_private.is_operator() RETURNS boolean
LANGUAGE c STABLE PARALLEL SAFE SUPPORT wicket_private.load_library AS 'MODULE_PATHNAME', 'wicket_is_operator';
COMMENT ON FUNCTION wicket_private.is_operator IS 'is the current actor the operator?';

CREATE FUNCTION wicket_private.role_is_host() RETURNS boolean
LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_role_is_host';
COMMENT ON FUNCTION wicket_private.role_is_host IS 'is the session''s role a host or above, whoever is bound?';

CREATE FUNCTION wicket_private.is_client(role_id oid) RETURNS boolean
LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_is_client';
COMMENT ON FUNCTION wicket_private.is_client IS 'can the role become wicket_client, while it lacks the rights of a host?';

CREATE FUNCTION wicket_private.is_unbound_host() RETURNS boolean
LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_is_unbound_host';
COMMENT ON FUNCTION wicket_private.is_unbound_host IS
    'is the session''s role a host or above, with no actor bound?';

CREATE FUNCTION wicket_private.bound_user() RETURNS text
LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_bound_user';
COMMENT ON FUNCTION wicket_private.bound_user IS 'the current actor''s id if it is a user, else NULL';

CREATE FUNCTION wicket_private.refuse(action text, hint text) RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.require_actor();
    RAISE insufficient_privilege USING MESSAGE = 'permission denied to ' || action, HINT = hint;
END
$$;
COMMENT ON FUNCTION wicket_private.refuse IS 'raises 28000 if there is no actor, else 42501';

CREATE FUNCTION wicket_private.require_operator(action text) RETURNS void
LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_require_operator';
COMMENT ON FUNCTION wicket_private.require_operator IS 'raises 42501 for anyone but the operator';

CREATE FUNCTION wicket_private.require_unbound_host(action text) RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT wicket_private.is_unbound_host() THEN
        RAISE insufficient_privilege USING
            MESSAGE = 'permission denied to ' || action,
            HINT = 'Call it as the host or the operator, with no actor bound.';
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.require_unbound_host IS 'raises 42501 for a client, and if an actor is bound';

CREATE FUNCTION wicket_private.predicate_support(internal) RETURNS internal
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'wicket_predicate_support';
COMMENT ON FUNCTION wicket_private.predicate_support IS
    'marks a policy predicate: a scan under it raises at its start if there is no actor';

GRANT EXECUTE ON FUNCTION
    wicket.current_actor,
    wicket_private.is_operator,
    wicket_private.is_unbound_host,
    wicket_private.bound_user
TO wicket_client;
GRANT EXECUTE ON FUNCTION wicket_private.require_operator TO wicket_admin;
