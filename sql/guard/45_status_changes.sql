-- What follows from each step of an approval, whichever function took it.

CREATE FUNCTION wicket_private.announce_request() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- The payload stays out of the log, which every owner reads.
    PERFORM wicket_private.audit(CASE TG_OP WHEN 'INSERT' THEN 'approval.pending' ELSE 'approval.edited' END,
                                 NEW.id::text, wicket_private.request_summary(NEW), NEW.agent_group_id);
    IF TG_OP = 'UPDATE' THEN
        PERFORM wicket_private.withdraw_prompts(NEW);
    END IF;
    PERFORM wicket_private.send_cards(NEW);
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.announce_request IS 'trigger: audits a new or edited request, and makes its cards';

CREATE TRIGGER announce_request AFTER INSERT ON wicket.approvals FOR EACH ROW
EXECUTE FUNCTION wicket_private.announce_request();
CREATE TRIGGER announce_edit AFTER UPDATE ON wicket.approvals FOR EACH ROW
WHEN (OLD.payload <> NEW.payload) EXECUTE FUNCTION wicket_private.announce_request();

CREATE FUNCTION wicket_private.check_step() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NEW.status <> ALL (CASE OLD.status
        WHEN 'pending' THEN ARRAY['awaiting_reason', 'approved', 'rejected', 'cancelled', 'expired']
        WHEN 'awaiting_reason' THEN ARRAY['rejected', 'cancelled']
        WHEN 'approved' THEN ARRAY['spent', 'cancelled', 'expired']
        ELSE '{}' END)
    THEN
        RAISE check_violation USING
            MESSAGE = format('an approval cannot go from %s to %s', OLD.status, NEW.status),
            HINT = 'Ask wicket.guard_decide() for a new one.';
    END IF;

    IF NEW.status = 'spent' THEN
        NEW.spent_at := clock_timestamp();
    ELSIF wicket_private.is_open(OLD.status) AND NOT wicket_private.is_open(NEW.status) THEN
        NEW.resolved_at := least(clock_timestamp(), OLD.expires_at);
    END IF;
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION wicket_private.check_step IS 'trigger: an approval only moves forward, and notes when';

CREATE TRIGGER step BEFORE UPDATE ON wicket.approvals FOR EACH ROW
WHEN (OLD.status <> NEW.status) EXECUTE FUNCTION wicket_private.check_step();

CREATE FUNCTION wicket_private.run_on_resolved(action text, approval wicket.approvals, must_succeed boolean)
RETURNS boolean
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'wicket_run_on_resolved';
COMMENT ON FUNCTION wicket_private.run_on_resolved IS
    'calls the action''s on_resolved; a failure is raised if must_succeed, else logged, and gives false';

CREATE FUNCTION wicket_private.agent_of(approval wicket.approvals) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN coalesce((approval).actor_group_id, (approval).agent_group_id);
COMMENT ON FUNCTION wicket_private.agent_of IS 'the agent that asked, or else the one that was asked about';

CREATE FUNCTION wicket_private.announce_step() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.audit(
        'approval.' || NEW.status, NEW.id::text, jsonb_build_object('action', NEW.action, 'was', OLD.status), OLD.agent_group_id);

    PERFORM wicket_private.withdraw_prompts(NEW) WHERE wicket_private.is_open(OLD.status);
    IF NEW.status = 'awaiting_reason' THEN
        INSERT INTO wicket.notices (kind, user_id, agent_group_id, messaging_group_id, approval_id, body)
        VALUES ('reason_prompt', NEW.rejected_by, NEW.agent_group_id,
                (SELECT messaging_group_id FROM wicket_private.direct_chat(NEW, NEW.rejected_by)), NEW.id,
                wicket_private.notice_body(NEW, 'reason_prompt', jsonb_build_object('action', NEW.action, 'expires_at', NEW.expires_at)));
    ELSIF wicket_private.is_open(OLD.status) THEN
        INSERT INTO wicket.notices (kind, user_id, agent_group_id, session_id, approval_id, body)
        VALUES ('approval_resolved', (SELECT id FROM wicket.users WHERE id = NEW.actor_user_id),
                wicket_private.agent_of(NEW), (NEW.actor).session_id, NEW.id,
                wicket_private.notice_body(NEW, 'approval_resolved', jsonb_build_object(
                    'action', NEW.action, 'actor', NEW.actor, 'status', NEW.status,
                    'reason', CASE WHEN NEW.status = 'rejected' THEN NEW.reason END)));

        -- If on_resolved fails, an approval is rolled back with it. A rejection or any other ending stands.
        PERFORM wicket_private.run_on_resolved(NEW.action, NEW, NEW.status = 'approved');
    END IF;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.announce_step IS 'trigger: audits a change of status, and tells the host and the action';

CREATE TRIGGER announce_step AFTER UPDATE ON wicket.approvals FOR EACH ROW
WHEN (OLD.status <> NEW.status) EXECUTE FUNCTION wicket_private.announce_step();

