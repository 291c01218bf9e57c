-- The operator answers in a user's name, with that user's rights.

CREATE FUNCTION wicket_private.give_answer(approval_id uuid, answer text, detail text) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT wicket_private.bound_user_may_answer(approval_id) THEN
        PERFORM wicket_private.report_no_approval('Name a request from wicket.inbox, and a user who may answer it.');
    END IF;
    RETURN CASE WHEN answer = 'reject' THEN wicket.reject(approval_id, detail)
                WHEN detail IS NULL THEN wicket.approve(approval_id)
                ELSE wicket.approve_channel(approval_id, detail) END;
END
$$;
COMMENT ON FUNCTION wicket_private.give_answer IS 'answers as the bound user; detail is a rejection''s reason, or a new chat''s group';

CREATE FUNCTION wicket_private.give_answer_as(user_id text, approval_id uuid, answer text, detail text) RETURNS text
LANGUAGE c AS 'MODULE_PATHNAME', 'wicket_give_answer_as';
COMMENT ON FUNCTION wicket_private.give_answer_as IS 'give_answer, with the user bound for just that call';

CREATE FUNCTION wicket_private.answer_as(user_id text, approval_id uuid, answer text, detail text) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.require_operator('answer in a user''s name');
    PERFORM wicket_private.require_user(user_id);
    PERFORM wicket_private.audit(format('approval.%s_as', answer), a.id::text,
                                 jsonb_build_object('action', a.action, 'user_id', user_id), a.agent_group_id)
    FROM wicket.approvals AS a WHERE a.id = approval_id;
    RETURN wicket_private.give_answer_as(user_id, approval_id, answer, detail);
END
$$;
COMMENT ON FUNCTION wicket_private.answer_as IS 'puts the operator on record, and then answers as the user';

CREATE FUNCTION wicket.approve_as(user_id text, approval_id uuid, agent_group_id text DEFAULT NULL) RETURNS text
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
RETURN wicket_private.answer_as(user_id, approval_id, 'approve', agent_group_id);
COMMENT ON FUNCTION wicket.approve_as IS 'the operator approves as the user, and for a new chat names its group; returns the status';

CREATE FUNCTION wicket.reject_as(user_id text, approval_id uuid, reason text DEFAULT NULL) RETURNS text
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
RETURN wicket_private.answer_as(user_id, approval_id, 'reject', reason);
COMMENT ON FUNCTION wicket.reject_as IS 'the operator rejects as the user; returns the status';

GRANT EXECUTE ON FUNCTION wicket.approve_as, wicket.reject_as TO wicket_admin;
