CREATE TYPE wicket.effect AS ENUM ('allow', 'hold', 'deny');
COMMENT ON TYPE wicket.effect IS 'go ahead, wait for a person, or stop';

CREATE TYPE wicket.decision AS (
    effect wicket.effect,
    reason text,
    approval_id uuid,
    approver_user_id text
);
COMMENT ON TYPE wicket.decision IS 'what a decide function and the guard return';

CREATE FUNCTION wicket.allow(reason text) RETURNS wicket.decision
LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_allow';
COMMENT ON FUNCTION wicket.allow IS 'for decide functions: the action may go ahead';

CREATE FUNCTION wicket.deny(reason text) RETURNS wicket.decision
LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_deny';
COMMENT ON FUNCTION wicket.deny IS 'for decide functions: the action is refused, whoever approves it';

CREATE FUNCTION wicket.hold(reason text, approver_user_id text DEFAULT NULL) RETURNS wicket.decision
LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_hold';
COMMENT ON FUNCTION wicket.hold IS 'for decide functions: the action waits for an admin, or for the user named';

CREATE FUNCTION wicket.guard_decide(action text, payload jsonb DEFAULT '{}', approval_id uuid DEFAULT NULL)
RETURNS wicket.decision
LANGUAGE c COST 100 AS 'MODULE_PATHNAME', 'wicket_guard_decide';
COMMENT ON FUNCTION wicket.guard_decide IS
    'may the current actor do this now? Opens an approval for a hold, or spends the one passed';

CREATE FUNCTION wicket.guard_check(action text, payload jsonb DEFAULT '{}', approval_id uuid DEFAULT NULL)
RETURNS wicket.decision
LANGUAGE c STABLE COST 100 AS 'MODULE_PATHNAME', 'wicket_guard_check';
COMMENT ON FUNCTION wicket.guard_check IS 'what guard_decide would say; writes nothing';

CREATE FUNCTION wicket_private.guard_decide_for(
    action text, payload jsonb, approval_id uuid, actor wicket.actor, agent_group_id text,
    check_only boolean DEFAULT false)
RETURNS wicket.decision
LANGUAGE c COST 100 AS 'MODULE_PATHNAME', 'wicket_guard_decide_for';
COMMENT ON FUNCTION wicket_private.guard_decide_for IS
    'guard_decide for an actor that is not bound; the admins of the given group, or global ones, answer a hold';

CREATE FUNCTION wicket.asked_directly() RETURNS boolean
LANGUAGE c STABLE PARALLEL RESTRICTED AS 'MODULE_PATHNAME', 'wicket_asked_directly';
COMMENT ON FUNCTION wicket.asked_directly IS
    'for decide functions: false if pg_wicket itself asks in the actor''s name';

GRANT EXECUTE ON FUNCTION
    wicket.allow, wicket.deny, wicket.hold, wicket.guard_decide, wicket.guard_check, wicket.asked_directly
TO wicket_client;


CREATE FUNCTION wicket_private.may_ask(action text) RETURNS boolean
LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'wicket_may_ask';
COMMENT ON FUNCTION wicket_private.may_ask IS 'could a request of the current actor for this action get as far as decide?';
