-- The guard in the two steps of an agent framework: it first asks whether to
-- pause for a person, and later, in another transaction, runs the tool.

CREATE FUNCTION wicket.guard_ask(action text, payload jsonb DEFAULT '{}') RETURNS wicket.decision
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    verdict wicket.decision;
BEGIN
    -- Not guard_check first: a hold could turn into an allow before it was opened.
    verdict := wicket.guard_decide(action, payload);
    IF verdict.effect = 'allow' THEN
        RAISE SQLSTATE 'WK001' USING MESSAGE = 'the trial is over';
    END IF;
    RETURN verdict;
EXCEPTION WHEN SQLSTATE 'WK001' THEN
    RETURN verdict;
END
$$;
COMMENT ON FUNCTION wicket.guard_ask IS 'opens an approval for a hold, as guard_decide does, but an allow spends and charges nothing';

-- A spent grant's payload is used too, so that the replay of an edited call is told already_spent.
CREATE FUNCTION wicket.guard_call(
    action text, payload jsonb DEFAULT '{}', approval_id uuid DEFAULT NULL,
    OUT effect wicket.effect, OUT reason text, OUT approval_id uuid, OUT payload jsonb)
LANGUAGE sql
BEGIN ATOMIC
    SELECT d.effect, d.reason, d.approval_id, CASE WHEN d.effect = 'allow' THEN asked END
    FROM coalesce((SELECT a.payload FROM wicket.approvals AS a
                   WHERE a.id = guard_call.approval_id AND a.action = guard_call.action AND a.actor = wicket.current_actor()
                     AND wicket.approval_status(a.id) IN ('approved', 'spent')),
                  guard_call.payload) AS asked,
         wicket.guard_decide(guard_call.action, asked, guard_call.approval_id) AS d;
END;
COMMENT ON FUNCTION wicket.guard_call IS
    'guard_decide for a tool''s call; an allow comes with the payload to run, which for a grant is the approved one';

GRANT EXECUTE ON FUNCTION wicket.guard_ask, wicket.guard_call TO wicket_client;
