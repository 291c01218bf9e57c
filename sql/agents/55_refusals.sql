-- What routing calls for a message that does not simply pass.

CREATE TYPE wicket_private.verdict AS (outcome text, reason text, approval_id uuid);
COMMENT ON TYPE wicket_private.verdict IS 'what became of a message that was not delivered';

-- Routing reads with no lock, so what it found may be gone by the time that it writes.
CREATE FUNCTION wicket_private.pin_route(group_id text, sender_id text, chat_id text, wiring_id text DEFAULT NULL) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT wicket_private.pin(ARRAY[group_id], ARRAY[sender_id]) THEN
        RETURN false;
    END IF;
    RETURN (chat_id IS NULL OR EXISTS (SELECT FROM wicket.messaging_groups WHERE id = chat_id FOR KEY SHARE))
       AND (wiring_id IS NULL OR EXISTS (SELECT FROM wicket.messaging_group_agents WHERE id = wiring_id FOR KEY SHARE));
END
$$;
COMMENT ON FUNCTION wicket_private.pin_route IS 'pins those of a message''s agent, sender, chat and wiring that are given; false if one is gone';

CREATE FUNCTION wicket_private.message_header(message jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN message - '{body,event,content_id}'::text[];
COMMENT ON FUNCTION wicket_private.message_header IS 'who wrote where: a message without its content';

CREATE FUNCTION wicket_private.message_summary(message jsonb) RETURNS jsonb
LANGUAGE sql STABLE
RETURN wicket_private.message_header(message) || jsonb_build_object('preview', left(message ->> 'body', 280));
COMMENT ON FUNCTION wicket_private.message_summary IS 'the header and the start of the text, for a card';

CREATE FUNCTION wicket_private.hold_message(payload jsonb, sender_id text, wiring_id text, message jsonb)
RETURNS wicket_private.verdict
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    draft constant wicket.approvals := wicket_private.draft_admission(payload, sender_id);
    chat_id constant text := payload ->> 'messaging_group_id';
    header constant jsonb := wicket_private.message_header(message);
    content_key constant uuid := (message ->> 'content_id')::uuid;
    swamped constant jsonb := wicket_private.swamped_approvers(payload, sender_id);
    decision wicket.decision;
BEGIN
    IF swamped IS NOT NULL THEN
        PERFORM wicket_private.report_flood(swamped, chat_id);
        RETURN ROW('drop', 'too_many_pending', NULL)::wicket_private.verdict;
    END IF;

    decision := wicket_private.guard_decide_for(draft.action, payload, NULL, draft.actor, draft.agent_group_id);
    IF decision.effect <> 'hold' THEN
        RETURN ROW('drop', decision.reason, NULL)::wicket_private.verdict;
    END IF;

    -- The approval is ours only if this transaction opened it, and has not yet held a message for it.
    INSERT INTO wicket_private.held_messages (approval_id, messaging_group_id, wiring_id, message, content_id)
    SELECT a.id, chat_id, wiring_id, header, content_key
    FROM wicket.approvals AS a WHERE a.id = decision.approval_id AND a.stored_at = now() AND a.status = 'pending'
    ON CONFLICT DO NOTHING;
    IF NOT FOUND THEN
        RETURN ROW('drop', 'approval_pending', decision.approval_id)::wicket_private.verdict;
    END IF;
    INSERT INTO wicket_private.held_contents (id, content)
    SELECT content_key, message - 'content_id' - ARRAY(SELECT jsonb_object_keys(header))
    WHERE NOT EXISTS (SELECT FROM wicket_private.held_contents WHERE id = content_key);

    -- The cards were made before there was a message to show.
    UPDATE wicket.notices AS n SET body = wicket_private.fit_notice_to_chat(a, n.kind, n.body)
    FROM wicket.approvals AS a WHERE a.id = decision.approval_id AND n.approval_id = a.id;
    RETURN ROW('hold', decision.reason, decision.approval_id)::wicket_private.verdict;
END
$$;
COMMENT ON FUNCTION wicket_private.hold_message IS 'asks the guard as the sender, and keeps the message if that opens an approval';

CREATE FUNCTION wicket_private.hold_sender(payload jsonb, sender_id text, wiring_id text, message jsonb)
RETURNS wicket_private.verdict
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT wicket_private.pin_route(payload ->> 'agent_group_id', sender_id, payload ->> 'messaging_group_id', wiring_id) THEN
        RETURN ROW('drop', 'deleted', NULL)::wicket_private.verdict;
    END IF;
    IF wicket_private.was_just_rejected(wicket_private.draft_admission(payload, sender_id)) THEN
        RETURN ROW('drop', 'sender_rejected', NULL)::wicket_private.verdict;
    END IF;
    RETURN wicket_private.hold_message(payload, sender_id, wiring_id, message);
END
$$;
COMMENT ON FUNCTION wicket_private.hold_sender IS 'asks the group''s admins to let a sender in, unless they lately said no';

CREATE FUNCTION wicket_private.lock_registration(chat_id text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.serialize_on('registration of ' || chat_id);
END
$$;
COMMENT ON FUNCTION wicket_private.lock_registration IS 'keeps others from wiring the chat, or asking for that, until commit';

-- Without the lock, a concurrent message could open a request that the new wiring does not settle.
CREATE FUNCTION wicket_private.lock_wired_chat() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF wicket_private.pin_route(NEW.agent_group_id, NULL, NEW.messaging_group_id) THEN
        PERFORM wicket_private.lock_registration(NEW.messaging_group_id);
    END IF;
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION wicket_private.lock_wired_chat IS 'trigger: takes lock_registration() for a new wiring';

-- Not for the trigger that carries out an approval. It holds a later lock, and others see its request until it commits.
CREATE TRIGGER lock_registration BEFORE INSERT ON wicket.messaging_group_agents FOR EACH ROW
WHEN (pg_trigger_depth() = 0) EXECUTE FUNCTION wicket_private.lock_wired_chat();

CREATE FUNCTION wicket_private.hold_channel(payload jsonb, sender_id text, message jsonb) RETURNS wicket_private.verdict
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    chat_id constant text := payload ->> 'messaging_group_id';
    open_id uuid;
BEGIN
    IF NOT wicket_private.pin_route(NULL, sender_id, chat_id) THEN
        RETURN ROW('drop', 'deleted', NULL)::wicket_private.verdict;
    END IF;

    -- The guard would make one approval for each sender; a chat gets one in all.
    PERFORM wicket_private.lock_registration(chat_id);
    SELECT (SELECT approval_id FROM wicket.pending_channel_approvals WHERE messaging_group_id = chat_id LIMIT 1) INTO open_id
    FROM wicket.messaging_groups
    WHERE id = chat_id AND denied_at IS NULL
      AND NOT EXISTS (SELECT FROM wicket.messaging_group_agents WHERE messaging_group_id = chat_id);
    IF NOT FOUND THEN
        RETURN NULL;
    ELSIF open_id IS NOT NULL THEN
        RETURN ROW('drop', 'approval_pending', open_id)::wicket_private.verdict;
    END IF;

    -- An earlier request may have run out as a rejection, which denies the chat.
    IF 'rejected' = ANY (ARRAY(
        SELECT wicket_private.end_approval(a.id)
        FROM wicket_private.held_messages AS h JOIN wicket.approvals AS a ON a.id = h.approval_id
        WHERE h.messaging_group_id = chat_id AND wicket_private.is_open(a.status)))
    THEN
        RETURN NULL;
    END IF;
    RETURN wicket_private.hold_message(payload, sender_id, NULL, message);
END
$$;
COMMENT ON FUNCTION wicket_private.hold_channel IS
    'asks the global admins to wire a chat; NULL if it has just been wired or denied';

CREATE FUNCTION wicket_private.decline_sender(chat_id text, sender_id text, group_id text, thread_id text, message jsonb)
RETURNS wicket_private.verdict
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    sender_name constant text := coalesce(message ->> 'sender_name', sender_id, 'An unnamed sender');
BEGIN
    IF NOT wicket_private.pin_route(group_id, sender_id, chat_id) THEN
        RETURN ROW('drop', 'deleted', NULL)::wicket_private.verdict;
    END IF;
    INSERT INTO wicket_private.declined_senders AS d (messaging_group_id, user_id) VALUES (chat_id, sender_id)
    ON CONFLICT ON CONSTRAINT declined_senders_key DO UPDATE SET declined_at = excluded.declined_at
    WHERE NOT wicket_private.decline_is_recent(d.declined_at);
    IF NOT FOUND THEN
        RETURN ROW('drop', 'unknown_sender', NULL)::wicket_private.verdict;
    END IF;

    INSERT INTO wicket.notices (kind, user_id, agent_group_id, messaging_group_id, body)
    VALUES ('sender_declined', sender_id, group_id, chat_id, jsonb_build_object(
        'text', 'Sorry, I can only help people whom my owner has added.', 'thread_id', thread_id));

    -- To one who may audit the group, as an owner may, or else to an admin.
    INSERT INTO wicket.notices (kind, user_id, agent_group_id, messaging_group_id, body)
    SELECT 'sender_fyi', told.user_id, group_id, told.messaging_group_id, jsonb_build_object(
        'text', format('%s wrote on %s and was declined.', sender_name, message ->> 'channel_type'),
        'user_id', sender_id, 'messaging_group_id', chat_id, 'message', wicket_private.message_summary(message))
    FROM (SELECT p.user_id, dm.messaging_group_id
          FROM wicket.pick_approvers(group_id) WITH ORDINALITY AS p
          LEFT JOIN LATERAL wicket_private.best_dm(p.user_id, message ->> 'channel_type', message ->> 'instance') AS dm ON true
          ORDER BY wicket_private.actor_holds(wicket_private.as_user(p.user_id), 'audit', group_id) DESC,
                   dm.on_channel DESC NULLS LAST, p.ordinality LIMIT 1) AS told
    WHERE wicket_private.count_fyi(told.user_id, 'decline', 100);
    RETURN ROW('decline', 'unknown_sender', NULL)::wicket_private.verdict;
END
$$;
COMMENT ON FUNCTION wicket_private.decline_sender IS 'tells a sender no and the owner so, at most once a day for each chat';

CREATE FUNCTION wicket_private.count_refusal(chat_id text, sender_id text, refusal text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    INSERT INTO wicket.dropped_messages AS d (messaging_group_id, user_id, reason)
    SELECT chat_id, sender_id, refusal WHERE wicket_private.pin_route(NULL, sender_id, chat_id)
    ON CONFLICT ON CONSTRAINT dropped_messages_key DO UPDATE
    SET message_count = d.message_count + 1, last_seen = excluded.last_seen;
END
$$;
COMMENT ON FUNCTION wicket_private.count_refusal IS 'adds one to a row of dropped_messages';

-- The sender could wire the chat directly, so a second person would add nothing.
CREATE FUNCTION wicket_private.is_own_to_answer(approval wicket.approvals) RETURNS boolean
LANGUAGE sql STABLE
RETURN (approval).action = 'channels.register' AND wicket_private.may_wire_requested_chat(approval, ((approval).actor).user_id);
COMMENT ON FUNCTION wicket_private.is_own_to_answer IS 'may the user who asked also answer?';
CALL wicket_private.set_hook('is_own_to_answer', 'wicket_private.is_own_to_answer');
