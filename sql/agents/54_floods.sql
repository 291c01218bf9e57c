-- Strangers can make only so much work for a person. The counts take no lock,
-- so racing messages may each pass a limit by one.

CREATE VIEW wicket_private.waiting_senders AS
SELECT h.approval_id, h.messaging_group_id, a.actor_user_id AS sender_id
FROM wicket_private.held_messages AS h JOIN wicket.approvals AS a ON a.id = h.approval_id
WHERE wicket_private.is_open_at(a.status, a.expires_at, clock_timestamp());
COMMENT ON VIEW wicket_private.waiting_senders IS 'who is held in which chat';

CREATE FUNCTION wicket_private.count_fyi(user_id text, topic text, max_daily integer) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT wicket_private.pin('{}', ARRAY[user_id]) THEN
        RETURN false;
    END IF;
    INSERT INTO wicket_private.sent_fyis (user_id, topic)
    SELECT user_id, topic
    WHERE max_daily > (SELECT count(*) FROM wicket_private.sent_fyis AS s
                       WHERE s.user_id = count_fyi.user_id AND s.topic = count_fyi.topic
                         AND wicket_private.decline_is_recent(s.sent_at));
    RETURN FOUND;
END
$$;
COMMENT ON FUNCTION wicket_private.count_fyi IS 'counts one sender_fyi on the topic, unless the user has had enough for a day';

CREATE FUNCTION wicket_private.report_flood(approver_id text, direct_chat_id text, chat_id text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF wicket_private.count_fyi(approver_id, 'flood', 1) THEN
        INSERT INTO wicket.notices (kind, user_id, messaging_group_id, body)
        VALUES ('sender_fyi', approver_id, direct_chat_id, jsonb_build_object(
            'text', 'Too many unknown senders are waiting. New ones are turned away until you answer some.',
            'messaging_group_id', chat_id));
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.report_flood IS 'tells an approver, once a day, that senders are being turned away';

CREATE FUNCTION wicket_private.chat_is_flooded(chat_id text, sender_id text) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    max_senders constant integer := 50;
    senders text[];
    requests uuid[];
BEGIN
    SELECT array_agg(DISTINCT w.sender_id), array_agg(w.approval_id) INTO senders, requests
    FROM wicket_private.waiting_senders AS w WHERE w.messaging_group_id = chat_id;
    IF (cardinality(senders) >= max_senders AND sender_id <> ALL (senders)) IS NOT TRUE THEN
        RETURN false;
    END IF;
    PERFORM wicket_private.report_flood(p.user_id, min(p.messaging_group_id), chat_id)
    FROM wicket_private.prompts AS p WHERE p.approval_id = ANY (requests) GROUP BY p.user_id;
    RETURN true;
END
$$;
COMMENT ON FUNCTION wicket_private.chat_is_flooded IS 'are too many others waiting in the chat? If so, tells their approvers';

CREATE FUNCTION wicket_private.draft_admission(payload jsonb, sender_id text) RETURNS wicket.approvals
LANGUAGE sql STABLE
RETURN wicket_private.draft_approval(
    wicket_private.as_user(sender_id), NULL, CASE WHEN payload ->> 'agent_group_id' IS NULL THEN 'channels.register' ELSE 'senders.admit' END,
    payload, payload ->> 'agent_group_id', NULL, NULL);
COMMENT ON FUNCTION wicket_private.draft_admission IS 'the request to let a sender talk to the payload''s agent, or with none to wire its chat';

CREATE FUNCTION wicket_private.is_flooded(payload jsonb, sender_id text) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    max_senders constant integer := 100;
    chat_id constant text := payload ->> 'messaging_group_id';
BEGIN
    IF wicket_private.chat_is_flooded(chat_id, sender_id) THEN
        RETURN true;
    END IF;
    PERFORM wicket_private.report_flood(approver.user_id, approver.messaging_group_id, chat_id)
    FROM wicket_private.next_to_ask(wicket_private.draft_admission(payload, sender_id)) AS approver
    WHERE max_senders <= (SELECT count(DISTINCT w.sender_id)
                          FROM wicket_private.prompts AS p JOIN wicket_private.waiting_senders AS w USING (approval_id)
                          WHERE p.user_id = approver.user_id AND w.sender_id <> is_flooded.sender_id);
    RETURN FOUND;
END
$$;
COMMENT ON FUNCTION wicket_private.is_flooded IS 'do too many others wait in the chat, or for whoever would get the card? If so, says so';
