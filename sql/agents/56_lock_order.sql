-- Deleting a chat, a wiring or a session locks its row before any pin. These keep that from
-- closing a cycle; see "The lock order" in docs/architecture.md.

CREATE FUNCTION wicket_private.pin_requested_chat(approval_id uuid) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM FROM wicket_private.held_messages AS h JOIN wicket.messaging_groups AS c ON c.id = h.messaging_group_id
    WHERE h.approval_id = pin_requested_chat.approval_id AND h.wiring_id IS NULL FOR KEY SHARE OF c;
END
$$;
COMMENT ON FUNCTION wicket_private.pin_requested_chat IS 'pins the chat that an answer would wire or deny, if there is one';
CALL wicket_private.set_hook('pin_subject', 'wicket_private.pin_requested_chat');

-- Whoever deletes a group or a user needs no chat's row, so this can wait for them.
CREATE FUNCTION wicket_private.pin_chats_parties() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    session_ids constant text[] := ARRAY(SELECT id FROM wicket.sessions WHERE messaging_group_id = OLD.id);
    requests constant uuid[] := ARRAY(
        SELECT approval_id FROM wicket_private.held_messages WHERE messaging_group_id = OLD.id
        UNION ALL SELECT id FROM wicket_private.requests_of_sessions(session_ids));
BEGIN
    -- Two calls, since pin() skips the users if a group is gone.
    PERFORM wicket_private.pin(ARRAY(
        SELECT agent_group_id FROM wicket.messaging_group_agents WHERE messaging_group_id = OLD.id
        UNION SELECT agent_group_id FROM wicket.sessions WHERE messaging_group_id = OLD.id
        UNION SELECT agent_group_id FROM wicket.agent_destinations WHERE target_messaging_group_id = OLD.id
        UNION SELECT unnest(wicket_private.groups_of(a)) FROM wicket.approvals AS a WHERE a.id = ANY (requests)), '{}');
    PERFORM wicket_private.pin('{}', ARRAY(
        SELECT user_id FROM wicket.dropped_messages WHERE messaging_group_id = OLD.id
        UNION SELECT user_id FROM wicket_private.declined_senders WHERE messaging_group_id = OLD.id
        UNION SELECT user_id FROM wicket_private.dm_users WHERE chat_id = OLD.id
        UNION SELECT user_id FROM wicket_private.tokens WHERE kind = 'agent' AND session_id = ANY (session_ids)
        UNION SELECT unnest(wicket_private.parties_to(a)) FROM wicket.approvals AS a WHERE a.id = ANY (requests)));
    RETURN OLD;
END
$$;
COMMENT ON FUNCTION wicket_private.pin_chats_parties IS 'trigger: pins the groups and users that share rows with a chat';

CREATE TRIGGER pin_parties BEFORE DELETE ON wicket.messaging_groups FOR EACH ROW
EXECUTE FUNCTION wicket_private.pin_chats_parties();

-- Argument: the table.
CREATE FUNCTION wicket_private.lock_groups_rows() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format('SELECT FROM wicket.%I WHERE agent_group_id = $1 ORDER BY id FOR UPDATE', TG_ARGV[0]) USING OLD.id;
    RETURN OLD;
END
$$;
COMMENT ON FUNCTION wicket_private.lock_groups_rows IS 'trigger: a group''s deletion waits for its sessions or wirings before it cascades';

-- The name makes it fire before lock_tree: a session's deletion may be waiting for another group's, which needs the tree.
CREATE TRIGGER lock_sessions BEFORE DELETE ON wicket.agent_groups FOR EACH ROW
EXECUTE FUNCTION wicket_private.lock_groups_rows('sessions');
CREATE TRIGGER lock_wirings BEFORE DELETE ON wicket.agent_groups FOR EACH ROW
EXECUTE FUNCTION wicket_private.lock_groups_rows('messaging_group_agents');

-- The cascade would lock each message before its approval. Unlike end_approval(), this does not pin the
-- group, whose deletion may be waiting for this wiring.
CREATE FUNCTION wicket_private.end_wirings_holds() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    requests constant uuid[] := ARRAY(SELECT approval_id FROM wicket_private.held_messages WHERE wiring_id = OLD.id);
BEGIN
    PERFORM wicket_private.pin('{}', ARRAY(
        SELECT unnest(wicket_private.parties_to(a)) FROM wicket.approvals AS a WHERE a.id = ANY (requests)));
    UPDATE wicket.approvals SET status = wicket_private.status_if_ended(status, expires_at)
    WHERE id = ANY (requests) AND wicket_private.is_open(status);
    RETURN OLD;
END
$$;
COMMENT ON FUNCTION wicket_private.end_wirings_holds IS 'trigger: ends the requests of the senders that a wiring holds';

CREATE TRIGGER end_holds BEFORE DELETE ON wicket.messaging_group_agents FOR EACH ROW
EXECUTE FUNCTION wicket_private.end_wirings_holds();
