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
