CREATE FUNCTION wicket_private.report_no_approval(hint text) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RAISE no_data_found USING MESSAGE = 'approval not found', HINT = hint;
END
$$;
COMMENT ON FUNCTION wicket_private.report_no_approval IS 'raises P0002, alike for a missing approval and another''s';

CREATE FUNCTION wicket_private.lock_for_answer(approval_id uuid) RETURNS wicket.approvals
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    approval wicket.approvals;
BEGIN
    PERFORM wicket_private.require_actor();
    -- Asked before the lock, so that a bystander waits for nothing, and again after the wait.
    IF wicket_private.bound_user_may_answer(approval_id) THEN
        SELECT * INTO approval FROM wicket.approvals WHERE id = approval_id FOR NO KEY UPDATE;
    END IF;
    IF approval.id IS NULL OR NOT wicket_private.may_answer(approval, wicket_private.bound_user()) THEN
        PERFORM wicket_private.report_no_approval('Bind a user who may answer it, with wicket.act_as_user().');
    END IF;

    IF approval.status <> wicket_private.status_now(approval.status, approval.expires_at) THEN
        approval.status := wicket_private.end_approval(approval_id);
    END IF;
    RETURN approval;
END
$$;
COMMENT ON FUNCTION wicket_private.lock_for_answer IS
    'locks an approval that the bound user may answer, and closes it if its time is up';

CREATE FUNCTION wicket_private.record_answer(approval wicket.approvals, answer text) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    INSERT INTO wicket.approval_answers (approval_id, user_id, answer)
    SELECT approval.id, wicket_private.bound_user(), answer WHERE approval.status = 'pending'
    ON CONFLICT DO NOTHING;
    RETURN FOUND;
END
$$;
COMMENT ON FUNCTION wicket_private.record_answer IS 'stores the bound user''s answer; false if it is too late or its second';

CREATE FUNCTION wicket.approve(approval_id uuid) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    approval wicket.approvals := wicket_private.lock_for_answer(approval_id);
BEGIN
    IF wicket_private.record_answer(approval, 'approve') THEN
        -- Written short of the quorum too, so that an approver whose snapshot misses this answer must retry.
        UPDATE wicket.approvals SET status = CASE WHEN wicket_private.has_quorum(approval) THEN 'approved' ELSE status END
        WHERE id = approval_id
        RETURNING status INTO approval.status;
    END IF;
    RETURN approval.status;
END
$$;
COMMENT ON FUNCTION wicket.approve IS 'approves as the bound user, and returns the status';

CREATE FUNCTION wicket_private.trim_reason(reason text) RETURNS text
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF octet_length(reason) > 1024 * 1024 THEN
        RAISE program_limit_exceeded USING MESSAGE = 'reason is too long', HINT = 'Keep it within 1 MiB.';
    END IF;
    RETURN nullif(wicket_private.trim_space(reason), '');
END
$$;
COMMENT ON FUNCTION wicket_private.trim_reason IS 'a reason without the space around it; NULL if it is blank';

CREATE FUNCTION wicket.reject(approval_id uuid, reason text DEFAULT NULL) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    given constant text := wicket_private.trim_reason(reason);
    approval constant wicket.approvals := wicket_private.lock_for_answer(approval_id);
BEGIN
    IF (approval.status = 'awaiting_reason' AND approval.rejected_by = wicket_private.bound_user())
       OR wicket_private.record_answer(approval, 'reject')
    THEN
        UPDATE wicket.approvals SET status = 'rejected', reason = given, rejected_by = wicket_private.bound_user()
        WHERE id = approval_id;
        RETURN 'rejected';
    END IF;
    RETURN approval.status;
END
$$;
COMMENT ON FUNCTION wicket.reject IS 'rejects as the bound user, and returns the status';

CREATE FUNCTION wicket.await_reason(approval_id uuid) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    approval constant wicket.approvals := wicket_private.lock_for_answer(approval_id);
BEGIN
    IF NOT wicket_private.record_answer(approval, 'reject') THEN
        RETURN approval.status;
    END IF;
    UPDATE wicket.approvals
    SET status = 'awaiting_reason', reason = NULL, rejected_by = wicket_private.bound_user(),
        expires_at = clock_timestamp() + interval '5 minutes'
    WHERE id = approval_id;
    RETURN 'awaiting_reason';
END
$$;
COMMENT ON FUNCTION wicket.await_reason IS 'rejects as the bound user, who has five minutes to say why';

CREATE FUNCTION wicket_private.supply_reason(user_id text, message text) RETURNS uuid
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    awaiting uuid;
BEGIN
    SELECT id INTO awaiting FROM wicket.approvals
    WHERE rejected_by = user_id AND status = 'awaiting_reason' AND expires_at > clock_timestamp()
    ORDER BY expires_at DESC LIMIT 1 FOR NO KEY UPDATE;
    IF FOUND THEN
        UPDATE wicket.approvals SET status = 'rejected', reason = left(wicket_private.trim_reason(message), 280)
        WHERE id = awaiting;
    END IF;
    RETURN awaiting;
END
$$;
COMMENT ON FUNCTION wicket_private.supply_reason IS
    'makes a message the reason that the user was last asked for; returns that approval, or NULL if none waits';

CREATE FUNCTION wicket.cancel_approval(approval_id uuid) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    canceller constant wicket.actor := wicket_private.require_actor();
BEGIN
    IF NOT EXISTS (SELECT FROM wicket.approvals
                   WHERE id = approval_id AND (canceller.kind = 'operator' OR (actor = canceller AND NOT is_orphaned)))
    THEN
        PERFORM wicket_private.report_no_approval('Only the actor that asked, or the operator, may cancel it.');
    END IF;
    RETURN wicket_private.end_approval(approval_id);
END
$$;
COMMENT ON FUNCTION wicket.cancel_approval IS 'withdraws an open request or an unspent grant, and returns the status';

GRANT EXECUTE ON FUNCTION wicket.approve, wicket.reject, wicket.await_reason, wicket.cancel_approval TO wicket_client;

