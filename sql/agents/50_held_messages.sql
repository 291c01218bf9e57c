-- A held message is no part of its approval's payload: the sender's next
-- message must be the same request.
CREATE TABLE wicket_private.held_messages (
    approval_id uuid PRIMARY KEY REFERENCES wicket.approvals ON DELETE CASCADE,
    messaging_group_id text NOT NULL REFERENCES wicket.messaging_groups ON DELETE CASCADE,
    wiring_id text REFERENCES wicket.messaging_group_agents ON DELETE CASCADE,
    chosen_agent_group_id text REFERENCES wicket.agent_groups ON DELETE SET NULL,
    message jsonb NOT NULL
);
COMMENT ON TABLE wicket_private.held_messages IS 'the message behind each open sender or channel approval';
COMMENT ON COLUMN wicket_private.held_messages.wiring_id IS 'NULL if the chat has none yet';
COMMENT ON COLUMN wicket_private.held_messages.message IS 'the arguments of route_message, by name';
CREATE INDEX held_messages_messaging_group_id_idx ON wicket_private.held_messages (messaging_group_id);
CREATE INDEX held_messages_wiring_id_idx ON wicket_private.held_messages (wiring_id);
CREATE INDEX held_messages_chosen_idx ON wicket_private.held_messages (chosen_agent_group_id)
WHERE chosen_agent_group_id IS NOT NULL;
CALL wicket_private.register_table('wicket_private.held_messages');
CALL wicket_private.stamp_rows('wicket_private.held_messages');

-- For the two views. The subquery is under the approvals' policies.
GRANT SELECT ON wicket_private.held_messages TO wicket_client;
CREATE POLICY read_with_approval ON wicket_private.held_messages FOR SELECT
USING ((SELECT true FROM wicket.approvals AS a WHERE a.id = approval_id));

CREATE VIEW wicket.pending_sender_approvals WITH (security_invoker) AS
SELECT h.approval_id, h.messaging_group_id, a.agent_group_id, (a.actor).user_id,
       h.message ->> 'sender_name' AS sender_name, h.message ->> 'body' AS body, a.status, a.created_at, a.expires_at
FROM wicket_private.held_messages AS h JOIN wicket.pending_approvals AS a ON a.id = h.approval_id
WHERE h.wiring_id IS NOT NULL;
COMMENT ON VIEW wicket.pending_sender_approvals IS 'the unknown senders who are waiting to be let in';

CREATE VIEW wicket.pending_channel_approvals WITH (security_invoker) AS
SELECT h.approval_id, h.messaging_group_id, (a.actor).user_id,
       h.message ->> 'sender_name' AS sender_name, h.message ->> 'body' AS body, a.status, a.created_at, a.expires_at
FROM wicket_private.held_messages AS h JOIN wicket.pending_approvals AS a ON a.id = h.approval_id
WHERE h.wiring_id IS NULL;
COMMENT ON VIEW wicket.pending_channel_approvals IS 'the chats that are waiting to be wired to an agent';

GRANT SELECT ON wicket.pending_sender_approvals, wicket.pending_channel_approvals TO wicket_client;

CREATE FUNCTION wicket_private.end_hold() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.end_approval(id) FROM wicket.approvals WHERE id = OLD.approval_id AND wicket_private.is_open(status);
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.end_hold IS 'trigger: a hold does not outlive its chat or wiring';

CREATE TRIGGER end_hold AFTER DELETE ON wicket_private.held_messages FOR EACH ROW
EXECUTE FUNCTION wicket_private.end_hold();

CREATE FUNCTION wicket_private.decide_sender(actor wicket.actor, payload jsonb) RETURNS wicket.decision
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF wicket.asked_directly() OR actor.kind <> 'user' THEN
        RETURN wicket.deny('routing_only');
    END IF;
    RETURN CASE payload ->> 'unknown_sender_policy'
        WHEN 'public' THEN wicket.allow('public')
        WHEN 'request_approval' THEN wicket.hold('unknown_sender')
        WHEN 'decline_notify' THEN wicket.deny('decline_notify')
        ELSE wicket.deny('unknown_sender') END;
END
$$;
COMMENT ON FUNCTION wicket_private.decide_sender IS 'decides senders.admit, by the chat''s policy';

CREATE FUNCTION wicket_private.decide_channel(actor wicket.actor, payload jsonb) RETURNS wicket.decision
LANGUAGE sql STABLE
RETURN CASE WHEN wicket.asked_directly() OR (actor).kind <> 'user' THEN wicket.deny('routing_only')
            ELSE wicket.hold('no_agent_wired') END;
COMMENT ON FUNCTION wicket_private.decide_channel IS 'decides channels.register: a person must choose the agent';

CREATE FUNCTION wicket_private.admit_and_replay(approval wicket.approvals, held wicket_private.held_messages, group_id text)
RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    sender_id constant text := (approval.actor).user_id;
BEGIN
    -- As the approver, and so for no longer than the approver's own role lasts.
    IF NOT EXISTS (SELECT FROM wicket.agent_group_members
                   WHERE user_id = sender_id AND agent_group_id = group_id
                     AND coalesce(expires_at, 'infinity') > clock_timestamp())
    THEN
        PERFORM wicket.add_member(
            sender_id, group_id, nullif(wicket_private.admin_until(wicket_private.bound_user(), group_id), 'infinity'));
    END IF;

    INSERT INTO wicket.notices (kind, user_id, agent_group_id, messaging_group_id, approval_id, body)
    VALUES ('replay_message', sender_id, group_id, held.messaging_group_id, approval.id,
            held.message || jsonb_build_object('only_agent_group_id', group_id));

    -- A grant left lying would stand in for the sender's next request.
    PERFORM wicket_private.spend_grant(approval, approval.id);
END
$$;
COMMENT ON FUNCTION wicket_private.admit_and_replay IS 'makes an approved sender a member, and has the host route its message again';

-- Whoever has locked an unanswered message is deleting its chat, and will wait for
-- the approval. If that is rolled back, pruning removes the message.
CREATE FUNCTION wicket_private.take_held_message(approval wicket.approvals) RETURNS SETOF wicket_private.held_messages
LANGUAGE plpgsql ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM FROM wicket_private.held_messages WHERE approval_id = approval.id FOR UPDATE SKIP LOCKED;
    IF FOUND OR approval.status IN ('approved', 'rejected') THEN
        RETURN QUERY DELETE FROM wicket_private.held_messages WHERE approval_id = approval.id RETURNING *;
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.take_held_message IS 'removes and returns the message of an approval that has ended';

CREATE FUNCTION wicket_private.resolve_sender(approval wicket.approvals) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    held wicket_private.held_messages;
BEGIN
    SELECT * INTO held FROM wicket_private.take_held_message(approval);
    IF FOUND AND approval.status = 'approved' THEN
        PERFORM wicket_private.admit_and_replay(approval, held, approval.agent_group_id);
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.resolve_sender IS 'on_resolved of senders.admit';

CREATE FUNCTION wicket_private.resolve_channel(approval wicket.approvals) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    held wicket_private.held_messages;
BEGIN
    SELECT * INTO held FROM wicket_private.take_held_message(approval);
    IF FOUND AND approval.status = 'rejected' THEN
        UPDATE wicket.messaging_groups SET denied_at = clock_timestamp() WHERE id = held.messaging_group_id;
    ELSIF FOUND AND approval.status = 'approved' THEN
        IF held.chosen_agent_group_id IS NULL THEN
            RAISE invalid_parameter_value USING
                MESSAGE = 'approving a chat takes an agent group to wire it to',
                HINT = 'Call wicket.approve_channel(approval_id, agent_group_id).';
        END IF;
        PERFORM FROM wicket.messaging_group_agents
        WHERE messaging_group_id = held.messaging_group_id AND agent_group_id = held.chosen_agent_group_id;
        IF NOT FOUND THEN
            INSERT INTO wicket.messaging_group_agents (messaging_group_id, agent_group_id)
            VALUES (held.messaging_group_id, held.chosen_agent_group_id) ON CONFLICT DO NOTHING;
        END IF;
        PERFORM wicket_private.admit_and_replay(approval, held, held.chosen_agent_group_id);
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.resolve_channel IS 'on_resolved of channels.register';

CALL wicket_private.define_built_in_action(
    'senders.admit', 'wicket_private.decide_sender', on_resolved => 'wicket_private.resolve_sender');
CALL wicket_private.define_built_in_action(
    'channels.register', 'wicket_private.decide_channel', on_resolved => 'wicket_private.resolve_channel');

CREATE FUNCTION wicket.approve_channel(approval_id uuid, agent_group_id text) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    approval constant wicket.approvals := wicket_private.lock_for_answer(approval_id);
BEGIN
    IF approval.action <> 'channels.register' THEN
        RAISE invalid_parameter_value USING
            MESSAGE = 'the approval is not about wiring a chat', HINT = 'Answer it with wicket.approve().';
    ELSIF approval.status <> 'pending' THEN
        RETURN approval.status;
    END IF;
    PERFORM wicket_private.require_agent_group(agent_group_id);

    UPDATE wicket_private.held_messages AS h SET chosen_agent_group_id = agent_group_id
    WHERE h.approval_id = approval.id AND coalesce(h.chosen_agent_group_id, agent_group_id) = agent_group_id;
    IF NOT FOUND THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = 'an earlier approver chose another agent group', HINT = 'Name the same one, or reject the request.';
    END IF;
    RETURN wicket.approve(approval_id);
END
$$;
COMMENT ON FUNCTION wicket.approve_channel IS 'approves a new chat as the bound user: wires it, adds its sender and replays';
GRANT EXECUTE ON FUNCTION wicket.approve_channel TO wicket_client;
