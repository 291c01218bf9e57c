-- Where to reach a user about a request, and where to listen for its reason.

-- user_dms is the host's to write, and has room for only one bot on each channel.
CREATE TABLE wicket_private.direct_chats (
    messaging_group_id text REFERENCES wicket.messaging_groups ON DELETE CASCADE,
    user_id text REFERENCES wicket.users ON DELETE CASCADE,
    PRIMARY KEY (messaging_group_id, user_id)
);
COMMENT ON TABLE wicket_private.direct_chats IS 'the direct chats in which routing has seen each user write';
CREATE INDEX direct_chats_user_id_idx ON wicket_private.direct_chats (user_id);
CALL wicket_private.register_table('wicket_private.direct_chats');
CALL wicket_private.stamp_rows('wicket_private.direct_chats');
-- So that a user can be erased after its deletion.
CALL wicket_private.audit_changes('wicket_private.direct_chats', 'user_id', events => 'DELETE');

CREATE VIEW wicket_private.dm_users AS
SELECT messaging_group_id AS chat_id, user_id FROM wicket.user_dms
UNION ALL
SELECT messaging_group_id, user_id FROM wicket_private.direct_chats;
COMMENT ON VIEW wicket_private.dm_users IS 'whose direct chat each one is, by the host''s word or by who has written there';

CREATE FUNCTION wicket_private.is_someone_elses(chat_id text, user_ids text[]) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN EXISTS (SELECT FROM wicket_private.dm_users AS d LEFT JOIN wicket.linked_handles AS h ON h.id = d.user_id
                   WHERE d.chat_id = is_someone_elses.chat_id AND coalesce(h.user_id, d.user_id) <> ALL (user_ids));
END
$$;
COMMENT ON FUNCTION wicket_private.is_someone_elses IS 'is it the direct chat of anyone but these users and their linked handles?';

-- A command such as /start makes no chat otherwise, and is often all that an admin has sent.
CREATE FUNCTION wicket_private.remember_direct_chat(sender_id text, channel_type text, platform_id text, instance text)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT wicket_private.pin('{}', ARRAY[sender_id]) THEN
        RETURN;
    END IF;
    INSERT INTO wicket.messaging_groups (channel_type, platform_id, instance)
    SELECT channel_type, platform_id, instance
    WHERE EXISTS (SELECT FROM wicket_private.user_grants
                  WHERE user_id = sender_id AND role IS DISTINCT FROM 'member' AND wicket_private.is_unexpired(expires_at))
       OR EXISTS (SELECT FROM wicket_private.prompts WHERE user_id = sender_id)
    ON CONFLICT DO NOTHING;

    INSERT INTO wicket_private.direct_chats (messaging_group_id, user_id)
    SELECT c.id, sender_id FROM wicket.messaging_groups AS c
    WHERE (c.platform_id, c.channel_type, c.instance)
          = (remember_direct_chat.platform_id, remember_direct_chat.channel_type, remember_direct_chat.instance)
    FOR KEY SHARE
    ON CONFLICT DO NOTHING;
END
$$;
COMMENT ON FUNCTION wicket_private.remember_direct_chat IS 'notes that the user writes in the chat, which it adds for a user who has a role';

-- user_dms is taken at its word. A chat that routing has seen must be the user's alone.
CREATE FUNCTION wicket_private.best_dm(user_id text, channel_type text, instance text, namespace text DEFAULT NULL)
RETURNS TABLE (messaging_group_id text, on_channel boolean)
LANGUAGE sql STABLE ROWS 1
BEGIN ATOMIC
    SELECT chat.id, coalesce(chat.channel_type = best_dm.channel_type,
                             namespace IN (chat.channel_type, wicket_private.namespace_of(chat.channel_type, chat.instance)), false)
    FROM (SELECT d.messaging_group_id, d.channel_type, true, d.resolved_at
          FROM wicket.user_dms AS d WHERE d.user_id = best_dm.user_id
          UNION ALL
          SELECT c.id, c.channel_type, false, d.stored_at
          FROM wicket_private.direct_chats AS d JOIN wicket.messaging_groups AS c ON c.id = d.messaging_group_id
          WHERE d.user_id = best_dm.user_id AND NOT c.is_group AND NOT wicket_private.is_someone_elses(c.id, ARRAY[d.user_id])
         ) AS dm (id, channel_type, is_from_host, since)
    JOIN wicket.messaging_groups AS chat ON chat.id = dm.id
    WHERE (chat.channel_type = best_dm.channel_type AND chat.instance <> best_dm.instance) IS NOT TRUE
    ORDER BY 2 DESC, dm.is_from_host DESC, dm.since DESC, dm.channel_type, chat.id LIMIT 1;
END;
COMMENT ON FUNCTION wicket_private.best_dm IS 'the user''s direct chat with the bot or, if none is named, in the namespace; else its latest on another channel';

CREATE FUNCTION wicket_private.is_admission(action text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN action IN ('senders.admit', 'channels.register');
COMMENT ON FUNCTION wicket_private.is_admission IS 'is it one of the two actions that routing asks for?';
GRANT EXECUTE ON FUNCTION wicket_private.is_admission TO wicket_client;

CREATE FUNCTION wicket_private.origin_chat(action text, payload jsonb, actor wicket.actor)
RETURNS TABLE (channel_type text, instance text, platform_id text, name text)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT c.channel_type, c.instance, c.platform_id, c.name FROM wicket.messaging_groups AS c
    WHERE c.id = CASE WHEN wicket_private.is_admission(action) THEN payload ->> 'messaging_group_id'
                      WHEN (actor).kind = 'agent' THEN (SELECT messaging_group_id FROM wicket.sessions WHERE id = (actor).session_id) END;
END;
COMMENT ON FUNCTION wicket_private.origin_chat IS 'the chat that a request came from, if any';
GRANT EXECUTE ON FUNCTION wicket_private.origin_chat TO wicket_client;

CREATE FUNCTION wicket_private.approvers_dm(approval wicket.approvals, user_id text)
RETURNS TABLE (messaging_group_id text, on_requesters_channel boolean)
LANGUAGE plpgsql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    bot record;
BEGIN
    SELECT * INTO bot FROM wicket_private.origin_chat(approval.action, approval.payload, approval.actor);
    RETURN QUERY
    SELECT * FROM wicket_private.best_dm(user_id, bot.channel_type, bot.instance, wicket_private.id_namespace((approval.actor).user_id));
END
$$;
COMMENT ON FUNCTION wicket_private.approvers_dm IS 'the user''s direct chat, with the bot that was asked if it has one';
CALL wicket_private.set_hook('direct_chat', 'wicket_private.approvers_dm');

-- A prompt with no chat went to one that the host opened. Unless user_dms names
-- that, it is a chat with the bot that was asked, in which no other agent listens.
CREATE FUNCTION wicket_private.is_prompts_chat(approval wicket.approvals, chat_id text) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN coalesce(
        chat_id = (SELECT messaging_group_id FROM wicket_private.prompts WHERE approval_id = approval.id AND kind = 'reason_prompt'),
        chat_id = (SELECT messaging_group_id FROM wicket_private.approvers_dm(approval, approval.rejected_by)
                   JOIN wicket.user_dms USING (messaging_group_id) WHERE user_id = approval.rejected_by LIMIT 1),
        EXISTS (SELECT FROM wicket.messaging_groups AS c
                LEFT JOIN wicket_private.origin_chat(approval.action, approval.payload, approval.actor) AS bot ON true
                WHERE c.id = chat_id AND ((c.channel_type, c.instance) = (bot.channel_type, bot.instance)) IS NOT FALSE
                  AND NOT EXISTS (SELECT FROM wicket.messaging_group_agents AS w
                                  WHERE w.messaging_group_id = chat_id
                                    AND w.agent_group_id IS DISTINCT FROM wicket_private.agent_of(approval))));
END
$$;
COMMENT ON FUNCTION wicket_private.is_prompts_chat IS 'is this the chat in which the rejecter was asked for its reason?';

CREATE FUNCTION wicket_private.consume_reason(sender_id text, chat_id text, body text) RETURNS uuid
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    given constant text := left(wicket_private.trim_reason(body), 280);
    awaiting uuid;
BEGIN
    SELECT a.id INTO awaiting FROM wicket.approvals AS a
    WHERE a.rejected_by = sender_id AND a.status = 'awaiting_reason' AND given IS NOT NULL
      AND wicket_private.prompt_is_live(a.id, 'reason_prompt', sender_id) AND wicket_private.is_prompts_chat(a, chat_id)
    ORDER BY a.expires_at DESC LIMIT 1;
    PERFORM wicket_private.lock_approval(awaiting);
    UPDATE wicket.approvals SET status = 'rejected', reason = given WHERE id = awaiting AND status = 'awaiting_reason'
    RETURNING id INTO awaiting;
    RETURN awaiting;
END
$$;
COMMENT ON FUNCTION wicket_private.consume_reason IS
    'makes a message the reason that the user was last asked for in the chat; returns that approval, or NULL if none waits';
