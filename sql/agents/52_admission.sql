-- The two actions that routing asks for: letting a sender in, and wiring a chat.

CREATE FUNCTION wicket_private.decide_by_sender_policy(policy text) RETURNS wicket.decision
LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_decide_by_sender_policy';
COMMENT ON FUNCTION wicket_private.decide_by_sender_policy IS 'what a chat''s unknown_sender_policy does with a stranger';

CREATE FUNCTION wicket_private.decide_sender(actor wicket.actor, payload jsonb) RETURNS wicket.decision
LANGUAGE sql STABLE
RETURN wicket_private.decide_by_sender_policy(payload ->> 'unknown_sender_policy');
COMMENT ON FUNCTION wicket_private.decide_sender IS 'decides senders.admit, by the chat''s policy';

CREATE FUNCTION wicket_private.decide_channel(actor wicket.actor, payload jsonb) RETURNS wicket.decision
LANGUAGE sql STABLE
RETURN wicket.hold('no_agent_wired');
COMMENT ON FUNCTION wicket_private.decide_channel IS 'decides channels.register: a person must choose the agent';

CREATE FUNCTION wicket_private.admit_and_replay(approval wicket.approvals, held wicket_private.held_messages, group_id text)
RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    sender_id constant text := (approval.actor).user_id;
BEGIN
    -- As the approver, and so for no longer than the approver's own role lasts.
    -- A request that was settled in another way has none, and grants nothing.
    IF wicket_private.has_quorum(approval)
       AND NOT EXISTS (SELECT FROM wicket.agent_group_members
                       WHERE user_id = sender_id AND agent_group_id = group_id AND wicket_private.is_unexpired(expires_at))
    THEN
        PERFORM wicket.add_member(sender_id, group_id, nullif(
            wicket_private.may_grant_role_until(wicket.current_actor(), 'member', group_id),
            'infinity'));
    END IF;

    INSERT INTO wicket.notices (kind, user_id, agent_group_id, messaging_group_id, approval_id, body)
    VALUES ('replay_message', sender_id, group_id, held.messaging_group_id, approval.id,
            held.message || jsonb_build_object('only_agent_group_id', group_id));

    -- An unspent grant would cover the sender's next request.
    PERFORM wicket_private.mark_spent(approval.id);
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
        RETURN QUERY
        DELETE FROM wicket_private.held_messages WHERE approval_id = approval.id
        RETURNING approval_id, messaging_group_id, wiring_id, chosen_agent_group_id,
                  CASE approval.status WHEN 'approved' THEN wicket_private.whole_message(message, content_id) ELSE message END,
                  stored_at, content_id;
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.take_held_message IS 'removes and returns the message of an approval that has ended, whole if it is approved';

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
                HINT = 'Name one with wicket.approve_channel(), or as the third argument of wicket.approve_as().';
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

CREATE FUNCTION wicket_private.may_wire_requested_chat(approval wicket.approvals, user_id text) RETURNS boolean
LANGUAGE sql STABLE
RETURN wicket_private.may_wire(wicket_private.as_user(user_id), (approval).payload ->> 'messaging_group_id', NULL);
COMMENT ON FUNCTION wicket_private.may_wire_requested_chat IS 'could the user wire the chat of a channels.register request, to any agent?';

CREATE FUNCTION wicket_private.may_admit(approval wicket.approvals, approver text) RETURNS boolean
LANGUAGE sql STABLE
RETURN wicket_private.may_revoke(wicket_private.as_user(approver), 'member', (approval).agent_group_id)
   AND ((approval).action <> 'channels.register' OR wicket_private.may_wire_requested_chat(approval, approver));
COMMENT ON FUNCTION wicket_private.may_admit IS 'may_answer of both actions: could the user add the member, and wire a new chat, directly?';

CREATE FUNCTION wicket_private.default_to_may_admit() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    NEW.may_answer := 'wicket_private.may_admit';
    NEW.may_answer_owner := NEW.on_resolved_owner;
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION wicket_private.default_to_may_admit IS
    'trigger: an action that adds a member is offered only to those who could';

CREATE TRIGGER default_may_answer BEFORE INSERT OR UPDATE ON wicket.actions FOR EACH ROW
WHEN (NEW.may_answer IS NULL AND NEW.on_resolved IN ('wicket_private.resolve_sender', 'wicket_private.resolve_channel'))
EXECUTE FUNCTION wicket_private.default_to_may_admit();
ALTER TABLE wicket.actions ENABLE ALWAYS TRIGGER default_may_answer;

CALL wicket_private.define_built_in_action('senders.admit', 'wicket_private.decide_sender', on_resolved => 'wicket_private.resolve_sender');
CALL wicket_private.define_built_in_action('channels.register', 'wicket_private.decide_channel', on_resolved => 'wicket_private.resolve_channel');

CREATE FUNCTION wicket_private.fit_notice_to_chat(approval wicket.approvals, kind text, body jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF kind = 'approval_resolved' THEN
        RETURN CASE WHEN wicket_private.is_admission(approval.action) THEN body || '{"reason": null}' ELSE body END;
    END IF;

    body := body || coalesce((SELECT jsonb_build_object('channel_type', channel_type, 'instance', instance)
                              FROM wicket_private.origin_chat(approval.action, approval.payload, approval.actor)), '{}');
    IF kind = 'approval_card' AND approval.action = 'channels.register' THEN
        body := jsonb_set(body, '{buttons}', replace(body ->> 'buttons', '"approve"', '"approve_channel"')::jsonb);
    END IF;
    RETURN body || coalesce((SELECT jsonb_build_object('message', wicket_private.message_summary(
                                        wicket_private.whole_message(message, content_id)))
                             FROM wicket_private.held_messages WHERE approval_id = approval.id AND kind = 'approval_card'), '{}');
END
$$;
COMMENT ON FUNCTION wicket_private.fit_notice_to_chat IS
    'gives a prompt its bot, and a hold''s card its message and buttons; keeps a rejection''s reason from a held sender';
CALL wicket_private.set_hook('notice_body', 'wicket_private.fit_notice_to_chat');

CREATE POLICY reason_stays_with_admins ON wicket.approvals AS RESTRICTIVE FOR SELECT
USING ((wicket_private.is_admission(action) AND rejected_by <> actor_user_id AND reason IS NOT NULL
        AND actor_user_id = (SELECT wicket_private.bound_user())) IS NOT TRUE);

CREATE FUNCTION wicket.approve_channel(approval_id uuid, agent_group_id text) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    approval wicket.approvals;
BEGIN
    PERFORM wicket_private.pin(ARRAY[agent_group_id], '{}') WHERE wicket_private.bound_user_may_answer(approval_id);
    approval := wicket_private.lock_for_answer(approval_id);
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
