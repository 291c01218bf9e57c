-- A hold is settled once what it asks for has been done in another way. One that
-- is locked is being answered, by someone who may in turn wait for the caller.

CREATE FUNCTION wicket_private.may_reach(user_id text, agent_group_id text) RETURNS boolean
LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_may_reach';
COMMENT ON FUNCTION wicket_private.may_reach IS 'does routing let the user reach the agent, whatever the chat''s policy?';

CREATE FUNCTION wicket_private.settle_senders(sender_ids text[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- Every grant comes here, and an UPDATE is costly to start.
    IF NOT EXISTS (SELECT FROM wicket.approvals
                   WHERE actor_user_id = ANY (sender_ids) AND action = 'senders.admit' AND status = 'pending')
    THEN
        RETURN;
    END IF;

    UPDATE wicket.approvals SET status = 'approved'
    WHERE id = ANY (ARRAY(
        SELECT a.id FROM wicket.approvals AS a
        WHERE a.actor_user_id = ANY (sender_ids) AND a.action = 'senders.admit'
          AND wicket_private.is_pending_at(a.status, a.expires_at, clock_timestamp())
          AND wicket_private.may_reach(a.actor_user_id, a.agent_group_id)
          -- on_resolved must not recurse. If it is adding this sender now, trigger settle_other_holds runs
          -- after it.
          AND NOT EXISTS (SELECT FROM wicket.approvals AS resolving
                          WHERE resolving.actor_user_id = a.actor_user_id AND resolving.action = a.action
                            AND resolving.status = 'approved' AND resolving.resolved_at >= now())
          AND wicket_private.try_pin_parties(a)
        FOR NO KEY UPDATE SKIP LOCKED));
END
$$;
COMMENT ON FUNCTION wicket_private.settle_senders IS 'approves the requests of those senders who would now be let in';

-- The arguments are those of on_rights_change().
CREATE FUNCTION wicket_private.settle_admitted_senders() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF TG_ARGV[0] = '' THEN
        PERFORM wicket_private.settle_senders(ARRAY(SELECT user_id FROM wicket.pending_sender_approvals
            WHERE wicket_private.in_same_organisation(agent_group_id, to_jsonb(NEW) ->> TG_ARGV[1]) IS NOT FALSE));
    ELSE
        PERFORM wicket_private.settle_senders(ARRAY[to_jsonb(NEW) ->> TG_ARGV[0]]);
    END IF;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.settle_admitted_senders IS 'trigger: a grant may have let a held sender in';

CALL wicket_private.on_rights_change('settle_holds', 'AFTER', 'INSERT', 'wicket_private.settle_admitted_senders');

-- The name makes it fire after announce_step.
CREATE TRIGGER settle_other_holds AFTER UPDATE ON wicket.approvals FOR EACH ROW
WHEN (OLD.status = 'pending' AND NEW.status = 'approved' AND NEW.action = 'senders.admit')
EXECUTE FUNCTION wicket_private.settle_admitted_senders('actor_user_id');

CREATE FUNCTION wicket_private.settle_wired_chat() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    request_id uuid;
BEGIN
    SELECT a.id INTO request_id
    FROM wicket_private.held_messages AS h JOIN wicket.approvals AS a ON a.id = h.approval_id
    WHERE h.messaging_group_id = NEW.messaging_group_id AND h.wiring_id IS NULL
      AND wicket_private.is_pending_at(a.status, a.expires_at, clock_timestamp()) AND wicket_private.try_pin_parties(a)
    FOR NO KEY UPDATE OF a SKIP LOCKED;
    IF FOUND THEN
        UPDATE wicket_private.held_messages SET chosen_agent_group_id = NEW.agent_group_id WHERE approval_id = request_id;
        UPDATE wicket.approvals SET status = 'approved' WHERE id = request_id;
    END IF;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.settle_wired_chat IS 'trigger: a wiring settles the request to wire its chat';

CREATE TRIGGER settle_hold AFTER INSERT ON wicket.messaging_group_agents FOR EACH ROW
EXECUTE FUNCTION wicket_private.settle_wired_chat();
