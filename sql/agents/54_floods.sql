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

CREATE FUNCTION wicket_private.report_flood(approvers jsonb, chat_id text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    INSERT INTO wicket.notices (kind, user_id, messaging_group_id, body)
    SELECT 'sender_fyi', approver.id, approver.direct_chat_id, jsonb_build_object(
        'text', 'Too many unknown senders are waiting. New ones are turned away until you answer some.',
        'messaging_group_id', chat_id)
    FROM jsonb_each_text(approvers) AS approver (id, direct_chat_id)
    WHERE wicket_private.count_fyi(approver.id, 'flood', 1);
END
$$;
COMMENT ON FUNCTION wicket_private.report_flood IS 'tells swamped approvers, once a day, that senders are being turned away';

CREATE FUNCTION wicket_private.draft_admission(payload jsonb, sender_id text) RETURNS wicket.approvals
LANGUAGE sql STABLE
RETURN wicket_private.draft_approval(
    wicket_private.as_user(sender_id), NULL, CASE WHEN payload ->> 'agent_group_id' IS NULL THEN 'channels.register' ELSE 'senders.admit' END,
    payload, payload ->> 'agent_group_id', NULL, NULL);
COMMENT ON FUNCTION wicket_private.draft_admission IS 'the request to let a sender talk to the payload''s agent, or with none to wire its chat';

CREATE FUNCTION wicket_private.swamped_approvers(payload jsonb, sender_id text) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    max_in_chat constant integer := 50;
    max_for_approver constant integer := 100;
    senders text[];
    requests uuid[];
BEGIN
    SELECT array_agg(DISTINCT w.sender_id), array_agg(w.approval_id) INTO senders, requests
    FROM wicket_private.waiting_senders AS w WHERE w.messaging_group_id = payload ->> 'messaging_group_id';
    IF cardinality(senders) >= max_in_chat AND sender_id <> ALL (senders) THEN
        RETURN (SELECT coalesce(jsonb_object_agg(user_id, chat_id), '{}')
                FROM (SELECT user_id, min(messaging_group_id) AS chat_id FROM wicket_private.prompts
                      WHERE approval_id = ANY (requests) GROUP BY user_id) AS asked);
    END IF;
    RETURN (SELECT jsonb_object_agg(approver.user_id, approver.messaging_group_id)
            FROM wicket_private.next_to_ask(wicket_private.draft_admission(payload, sender_id)) AS approver
            WHERE max_for_approver <= (
                SELECT count(DISTINCT w.sender_id)
                FROM wicket_private.prompts AS p JOIN wicket_private.waiting_senders AS w USING (approval_id)
                WHERE p.user_id = approver.user_id AND w.sender_id <> swamped_approvers.sender_id));
END
$$;
COMMENT ON FUNCTION wicket_private.swamped_approvers IS
    'if too many others wait in the chat, or for whoever would get the card, those approvers and their direct chats; else NULL';
