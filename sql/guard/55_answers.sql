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
        PERFORM wicket_private.pin('{}', ARRAY[wicket_private.bound_user()]);
        approval := wicket_private.lock_approval(approval_id);
    END IF;
    IF approval.id IS NULL OR NOT wicket_private.bound_user_may_answer(approval_id) THEN
        PERFORM wicket_private.report_no_approval('Bind a user who may answer it, with wicket.act_as_user().');
    END IF;

    IF approval.status <> wicket_private.status_now(approval.status, approval.expires_at) OR wicket_private.has_lost_requester(approval) THEN
        approval.status := wicket_private.end_approval(approval_id);
    END IF;
    RETURN approval;
END
$$;
COMMENT ON FUNCTION wicket_private.lock_for_answer IS
    'locks an approval that the bound user may answer, and closes it if its time, its session or its credential has ended';

CREATE FUNCTION wicket_private.record_answer(approval wicket.approvals, answer text) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    INSERT INTO wicket.approval_answers (approval_id, user_id, answer)
    SELECT approval.id, wicket_private.answering_user(), answer WHERE approval.status = 'pending'
    ON CONFLICT DO NOTHING;
    RETURN FOUND;
END
$$;
COMMENT ON FUNCTION wicket_private.record_answer IS 'stores the bound user''s answer; false if it is too late or its second';

CREATE FUNCTION wicket_private.redraft(approval wicket.approvals, payload jsonb) RETURNS wicket.approvals
LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'wicket_redraft';
COMMENT ON FUNCTION wicket_private.redraft IS 'the approval that its requester would open with this payload; raises if that is denied';

CREATE FUNCTION wicket_private.edit_approval(approval wicket.approvals, edited jsonb) RETURNS wicket.approvals
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    draft constant wicket.approvals := wicket_private.redraft(approval, edited);
BEGIN
    IF NOT wicket_private.may_answer_as_bound(draft, wicket_private.bound_user()) THEN
        PERFORM wicket_private.refuse('make this edit', 'The edited request would be for someone else to answer.');
    END IF;

    -- Earlier answers are about another payload.
    DELETE FROM wicket.approval_answers WHERE approval_id = approval.id;
    UPDATE wicket.approvals
    SET payload = edited, original_payload = coalesce(original_payload, payload), edited_by = wicket_private.answering_user(),
        agent_group_id = draft.agent_group_id, approver_user_id = draft.approver_user_id,
        reason = draft.reason, hold_reason = draft.hold_reason
    WHERE id = approval.id
    RETURNING * INTO approval;
    RETURN approval;
END
$$;
COMMENT ON FUNCTION wicket_private.edit_approval IS 'gives a pending approval the bound user''s payload, and starts its quorum again';

CREATE FUNCTION wicket.approve(
    approval_id uuid, payload jsonb DEFAULT NULL, remember_for interval DEFAULT NULL, matching jsonb DEFAULT NULL,
    max_uses integer DEFAULT NULL, up_to numeric DEFAULT NULL)
RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    approval wicket.approvals := wicket_private.lock_for_answer(approval_id);
BEGIN
    IF remember_for IS NULL AND num_nonnulls(matching, max_uses, up_to) > 0 THEN
        RAISE invalid_parameter_value USING
            MESSAGE = 'matching, max_uses and up_to need remember_for', HINT = 'Say for how long the approval is to stand.';
    ELSIF approval.status IN ('approved', 'spent') AND (payload <> approval.payload OR (remember_for IS NOT NULL AND NOT EXISTS (
        SELECT FROM wicket_private.standing_approvals AS s WHERE s.approval_id = approval.id)))
    THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = 'the request has already been approved on other terms', HINT = 'Read it in wicket.approvals.';
    ELSIF approval.status <> 'pending' THEN
        RETURN approval.status;
    ELSIF payload IS NULL AND approval.edited_by IS NOT NULL THEN
        -- The approver may have seen only an earlier payload.
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = 'the request has been edited', HINT = 'Pass the payload that you approve to wicket.approve().';
    ELSIF payload <> approval.payload THEN
        approval := wicket_private.edit_approval(approval, payload);
    END IF;

    IF wicket_private.record_answer(approval, 'approve') THEN
        -- The row is updated even without a quorum, so that an approver whose snapshot misses this answer
        -- gets a serialization failure.
        UPDATE wicket.approvals SET status = CASE WHEN wicket_private.has_quorum(approval) THEN 'approved' ELSE status END
        WHERE id = approval_id
        RETURNING status INTO approval.status;
    END IF;
    IF remember_for IS NOT NULL THEN
        PERFORM wicket_private.create_standing_approval(approval, remember_for, matching, max_uses, up_to);
    END IF;
    RETURN approval.status;
END
$$;
COMMENT ON FUNCTION wicket.approve IS 'approves as the bound user, perhaps with an edit or for later requests too; returns the status';

CREATE FUNCTION wicket_private.trim_reason(reason text) RETURNS text
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.check_size(reason, 'reason');
    RETURN wicket_private.trim_to_null(reason);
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
        UPDATE wicket.approvals SET status = 'rejected', reason = given, rejected_by = wicket_private.answering_user()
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
    SET status = 'awaiting_reason', reason = NULL, rejected_by = wicket_private.answering_user(),
        expires_at = clock_timestamp() + interval '5 minutes'
    WHERE id = approval_id;
    RETURN 'awaiting_reason';
END
$$;
COMMENT ON FUNCTION wicket.await_reason IS 'rejects as the bound user, who has five minutes to say why';

CREATE FUNCTION wicket.cancel_approval(approval_id uuid) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.require_actor();
    IF NOT EXISTS (SELECT FROM wicket.approvals AS a WHERE a.id = approval_id AND wicket_private.may_withdraw(a)) THEN
        PERFORM wicket_private.report_no_approval('Only the actor that asked, its user or the operator, may cancel it.');
    END IF;
    RETURN wicket_private.end_approval(approval_id);
END
$$;
COMMENT ON FUNCTION wicket.cancel_approval IS 'withdraws an open request or an unspent grant, and returns the status';

GRANT EXECUTE ON FUNCTION wicket.approve, wicket.reject, wicket.await_reason, wicket.cancel_approval TO wicket_client;

