-- What src/guard/holds.c calls once a decide function has held a request. A
-- draft is the row that the request would become.

CREATE FUNCTION wicket_private.draft_approval(
    actor wicket.actor, action text, payload jsonb, agent_group_id text, reason text, approver_user_id text)
RETURNS wicket.approvals
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    draft wicket.approvals;
BEGIN
    draft.id := gen_random_uuid();
    draft.action := action;
    draft.actor := actor;
    draft.payload := payload;
    draft.agent_group_id := agent_group_id;
    draft.approver_user_id := approver_user_id;
    draft.status := 'pending';
    draft.reason := reason;
    draft.hold_reason := reason;
    draft.created_at := clock_timestamp();
    draft.actor_user_id := coalesce(actor.user_id, actor.owner_id);
    draft.actor_group_id := actor.agent_group_id;
    draft.is_orphaned := false;
    SELECT a.quorum, draft.created_at + a.expires_in INTO draft.quorum, draft.expires_at
    FROM wicket.actions AS a WHERE a.name = action;
    RETURN draft;
END
$$;
COMMENT ON FUNCTION wicket_private.draft_approval IS 'the approval that a held request would open';

CREATE FUNCTION wicket_private.is_same_request(approval wicket.approvals, draft wicket.approvals) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (approval).actor = (draft).actor AND (approval).action = (draft).action AND NOT (approval).is_orphaned
   AND (approval).agent_group_id IS NOT DISTINCT FROM (draft).agent_group_id
   AND (approval).payload = (draft).payload;
COMMENT ON FUNCTION wicket_private.is_same_request IS 'did the same actor ask for the same thing?';

CREATE FUNCTION wicket_private.still_serves(approval wicket.approvals, draft wicket.approvals) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN approval.expires_at > clock_timestamp()
       AND approval.approver_user_id IS NOT DISTINCT FROM draft.approver_user_id
       AND approval.quorum >= draft.quorum
       AND (wicket_private.is_open(approval.status)
            OR (approval.status = 'approved' AND wicket_private.has_quorum(approval)));
END
$$;
COMMENT ON FUNCTION wicket_private.still_serves IS 'is the approval open or a valid grant, on the terms that hold now?';

CREATE FUNCTION wicket_private.live_approvals_for(draft wicket.approvals) RETURNS SETOF wicket.approvals
LANGUAGE plpgsql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    payload_hash constant bigint := jsonb_hash_extended(draft.payload, 0);
BEGIN
    RETURN QUERY
    SELECT * FROM wicket.approvals AS a
    WHERE a.actor = draft.actor AND jsonb_hash_extended(a.payload, 0) = payload_hash
      AND wicket_private.is_live(a.status) AND wicket_private.is_same_request(a, draft);
END
$$;
COMMENT ON FUNCTION wicket_private.live_approvals_for IS 'the earlier approvals of the same request that were not closed';

CREATE FUNCTION wicket_private.judge_grant(draft wicket.approvals, grant_id uuid) RETURNS wicket.decision
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    approval wicket.approvals;
BEGIN
    SELECT * INTO approval FROM wicket.approvals WHERE id = grant_id;
    IF FOUND AND wicket_private.is_same_request(approval, draft) THEN
        IF approval.status = 'spent' THEN
            RETURN wicket.deny('already_spent');
        ELSIF approval.status = 'approved' AND wicket_private.still_serves(approval, draft) THEN
            RETURN ROW('allow', 'approved', grant_id, NULL)::wicket.decision;
        END IF;
    END IF;
    RETURN wicket.deny('invalid_grant');
END
$$;
COMMENT ON FUNCTION wicket_private.judge_grant IS 'allows if the grant could be spent on the request';

CREATE FUNCTION wicket_private.judge_hold(draft wicket.approvals, grant_id uuid) RETURNS wicket.decision
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    max_open constant integer := 100;
    asked_at constant timestamptz := clock_timestamp();
    verdict wicket.decision := wicket.hold(draft.reason, draft.approver_user_id);
BEGIN
    IF grant_id IS NOT NULL THEN
        RETURN wicket_private.judge_grant(draft, grant_id);
    ELSIF ((SELECT count(*) FROM wicket_private.approvers_of(draft)) >= draft.quorum) IS NOT TRUE THEN
        RETURN wicket.deny('no_approver');
    END IF;

    SELECT a.id INTO verdict.approval_id
    FROM wicket_private.live_approvals_for(draft) AS a WHERE wicket_private.still_serves(a, draft);
    IF NOT FOUND AND max_open <= (
        SELECT count(*) FROM wicket.approvals AS a
        WHERE a.actor = draft.actor AND wicket_private.is_open(a.status) AND a.expires_at > asked_at)
    THEN
        RETURN wicket.deny('too_many_pending');
    END IF;
    RETURN verdict;
END
$$;
COMMENT ON FUNCTION wicket_private.judge_hold IS 'the verdict, with no write; a hold with no approval_id needs a new approval';

CREATE FUNCTION wicket_private.open_approval(draft wicket.approvals) RETURNS wicket.decision
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    verdict wicket.decision;
    superseded uuid;
BEGIN
    PERFORM wicket_private.serialize_on('approvals of ' || draft.actor::text);
    verdict := wicket_private.judge_hold(draft, NULL);
    IF verdict.effect = 'hold' AND verdict.approval_id IS NULL THEN
        -- Left alone, an old grant could turn valid again and run the action twice.
        FOR superseded IN SELECT id FROM wicket_private.live_approvals_for(draft) LOOP
            PERFORM wicket_private.end_approval(superseded);
        END LOOP;
        INSERT INTO wicket.approvals SELECT draft.*;
        verdict.approval_id := draft.id;
    END IF;
    RETURN verdict;
END
$$;
COMMENT ON FUNCTION wicket_private.open_approval IS 'opens an approval, unless a racing caller has';

CREATE FUNCTION wicket_private.spend_grant(draft wicket.approvals, grant_id uuid) RETURNS wicket.decision
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    verdict wicket.decision;
BEGIN
    -- Judged after the wait, in which it may be spent, expire or lose its approver.
    PERFORM FROM wicket.approvals WHERE id = grant_id FOR NO KEY UPDATE;
    verdict := wicket_private.judge_grant(draft, grant_id);
    IF verdict.effect = 'allow' THEN
        UPDATE wicket.approvals SET status = 'spent', spent_in = pg_current_xact_id() WHERE id = grant_id;
    END IF;
    RETURN verdict;
END
$$;
COMMENT ON FUNCTION wicket_private.spend_grant IS 'spends a grant, unless a racing caller has';

CREATE FUNCTION wicket_private.cover_row(draft wicket.approvals) RETURNS wicket.decision
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    grant_id uuid;
BEGIN
    -- The time rules out a row that was restored from a cluster with other transaction ids.
    SELECT a.id INTO grant_id FROM wicket.approvals AS a
    WHERE a.spent_in = pg_current_xact_id() AND a.spent_at >= now() AND wicket_private.is_same_request(a, draft);
    IF NOT FOUND THEN
        SELECT (wicket_private.spend_grant(draft, a.id)).approval_id INTO grant_id
        FROM wicket_private.live_approvals_for(draft) AS a WHERE a.status = 'approved' LIMIT 1;
    END IF;
    IF grant_id IS NULL THEN
        RETURN wicket.hold(draft.reason, draft.approver_user_id);
    END IF;

    UPDATE wicket.approvals SET spent_in = NULL WHERE id = grant_id;
    RETURN ROW('allow', 'approved', grant_id, NULL)::wicket.decision;
END
$$;
COMMENT ON FUNCTION wicket_private.cover_row IS 'uses up a grant for one row of a guarded table, or holds';

