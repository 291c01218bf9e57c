CREATE TABLE wicket.dropped_messages (
    messaging_group_id text NOT NULL REFERENCES wicket.messaging_groups ON DELETE CASCADE,
    user_id text REFERENCES wicket.users ON DELETE CASCADE,
    reason text NOT NULL,
    message_count bigint NOT NULL DEFAULT 1,
    first_seen timestamptz NOT NULL DEFAULT clock_timestamp(),
    last_seen timestamptz NOT NULL DEFAULT clock_timestamp(),
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    CONSTRAINT dropped_messages_key UNIQUE NULLS NOT DISTINCT (messaging_group_id, user_id, reason)
);
COMMENT ON TABLE wicket.dropped_messages IS 'how many messages routing has refused, by chat, sender and reason';
CREATE INDEX dropped_messages_user_id_idx ON wicket.dropped_messages (user_id);
CREATE INDEX dropped_messages_last_seen_idx ON wicket.dropped_messages (last_seen);
CALL wicket_private.register_table('wicket.dropped_messages');
CALL wicket_private.stamp_rows('wicket.dropped_messages');

CALL wicket_private.show_to_host_and_global_managers('wicket.dropped_messages');

CREATE TABLE wicket_private.declined_senders (
    messaging_group_id text NOT NULL REFERENCES wicket.messaging_groups ON DELETE CASCADE,
    user_id text REFERENCES wicket.users ON DELETE CASCADE,
    declined_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    CONSTRAINT declined_senders_key UNIQUE NULLS NOT DISTINCT (messaging_group_id, user_id)
);
COMMENT ON TABLE wicket_private.declined_senders IS 'when each sender was last told no in each chat';
CREATE INDEX declined_senders_user_id_idx ON wicket_private.declined_senders (user_id);
CREATE INDEX declined_senders_declined_at_idx ON wicket_private.declined_senders (declined_at);
CALL wicket_private.register_table('wicket_private.declined_senders');
CALL wicket_private.stamp_rows('wicket_private.declined_senders');

CREATE TABLE wicket_private.sent_fyis (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    user_id text NOT NULL REFERENCES wicket.users ON DELETE CASCADE,
    topic text NOT NULL,
    sent_at timestamptz NOT NULL DEFAULT clock_timestamp()
);
COMMENT ON TABLE wicket_private.sent_fyis IS 'when each approver was lately told about strangers';
CREATE INDEX sent_fyis_user_id_idx ON wicket_private.sent_fyis (user_id, topic);
CREATE INDEX sent_fyis_sent_at_idx ON wicket_private.sent_fyis (sent_at);
CALL wicket_private.register_table('wicket_private.sent_fyis', 'WHERE false');

CREATE TABLE wicket_private.sticky_threads (
    wiring_id text REFERENCES wicket.messaging_group_agents ON DELETE CASCADE,
    thread_id text,
    PRIMARY KEY (wiring_id, thread_id)
);
COMMENT ON TABLE wicket_private.sticky_threads IS 'the threads in which a mention-sticky wiring has admitted a mention';
CALL wicket_private.register_table('wicket_private.sticky_threads');
CALL wicket_private.stamp_rows('wicket_private.sticky_threads');

CREATE TABLE wicket_private.deliveries (
    digest bytea PRIMARY KEY,
    expires_at timestamptz NOT NULL DEFAULT clock_timestamp() + interval '24 hours'
);
COMMENT ON TABLE wicket_private.deliveries IS 'the messages that came with an id, to know a second delivery by';
COMMENT ON COLUMN wicket_private.deliveries.digest IS 'of the chat''s address and the id, which may name a person';
CREATE INDEX deliveries_expires_at_idx ON wicket_private.deliveries (expires_at);
CALL wicket_private.register_table('wicket_private.deliveries');
CALL wicket_private.stamp_rows('wicket_private.deliveries');

CREATE FUNCTION wicket_private.decline_period() RETURNS interval
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN interval '24 hours';
COMMENT ON FUNCTION wicket_private.decline_period IS 'for how long a decline, or word of one, counts';

CREATE FUNCTION wicket_private.decline_is_recent(declined_at timestamptz) RETURNS boolean
LANGUAGE sql RETURN declined_at > clock_timestamp() - wicket_private.decline_period();
COMMENT ON FUNCTION wicket_private.decline_is_recent IS 'is it too soon to tell the sender no again?';

CREATE FUNCTION wicket_private.routing_retention() RETURNS interval
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN interval '30 days';
COMMENT ON FUNCTION wicket_private.routing_retention IS 'for how long a sweep keeps what routing has noted of a sender or a thread';

-- Locked rows are skipped, so that pruning never waits for a message.
-- A plan that was kept from when the tables were empty would join them in nested scans.
CREATE FUNCTION wicket_private.prune_routing(keep_for interval DEFAULT wicket_private.routing_retention(), max_rows integer DEFAULT NULL)
RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    cutoff constant timestamptz := clock_timestamp() - keep_for;
    declined_by constant timestamptz := clock_timestamp() - wicket_private.decline_period();
    pruned bigint;
BEGIN
    WITH counts AS (
        DELETE FROM wicket.dropped_messages
        WHERE id = ANY (ARRAY(SELECT id FROM wicket.dropped_messages WHERE last_seen < cutoff
                              ORDER BY last_seen LIMIT max_rows FOR UPDATE SKIP LOCKED))
        RETURNING 1
    ), declines AS (
        DELETE FROM wicket_private.declined_senders
        WHERE id = ANY (ARRAY(SELECT id FROM wicket_private.declined_senders WHERE declined_at <= declined_by
                              ORDER BY declined_at LIMIT max_rows FOR UPDATE SKIP LOCKED))
        RETURNING 1
    ), fyis AS (
        DELETE FROM wicket_private.sent_fyis
        WHERE id = ANY (ARRAY(SELECT id FROM wicket_private.sent_fyis WHERE sent_at <= declined_by
                              ORDER BY sent_at LIMIT max_rows FOR UPDATE SKIP LOCKED))
        RETURNING 1
    ), deliveries AS (
        DELETE FROM wicket_private.deliveries
        WHERE digest = ANY (ARRAY(SELECT digest FROM wicket_private.deliveries WHERE expires_at <= now()
                                  ORDER BY expires_at LIMIT max_rows FOR UPDATE SKIP LOCKED))
        RETURNING 1
    ), threads AS (
        -- A thread stays sticky for as long as the session that it feeds is active. Asking session_for() in
        -- route.c for each thread would take far longer than these joins. prune_sessions() has the rest of the rule.
        DELETE FROM wicket_private.sticky_threads
        WHERE ctid = ANY (ARRAY(
            SELECT t.ctid
            FROM wicket_private.sticky_threads AS t JOIN wicket.messaging_group_agents AS w ON w.id = t.wiring_id
            WHERE t.stored_at < cutoff
              AND NOT EXISTS (SELECT FROM wicket.sessions AS s
                              WHERE s.status = 'active' AND s.agent_group_id = w.agent_group_id
                                AND s.is_agent_shared AND w.session_mode = 'agent-shared')
              AND NOT EXISTS (SELECT FROM wicket.sessions AS s
                              WHERE s.status = 'active' AND s.agent_group_id = w.agent_group_id
                                AND s.messaging_group_id = w.messaging_group_id AND w.session_mode <> 'agent-shared'
                                AND coalesce(s.thread_id, '') = CASE w.session_mode WHEN 'per-thread' THEN t.thread_id ELSE '' END)
            LIMIT max_rows FOR UPDATE OF t SKIP LOCKED))
        RETURNING 1
    ), messages AS (
        -- Left behind if it was locked when its approval ended, or the action has lost its on_resolved.
        DELETE FROM wicket_private.held_messages
        WHERE approval_id = ANY (ARRAY(
            SELECT h.approval_id FROM wicket_private.held_messages AS h
            WHERE (SELECT NOT wicket_private.is_open(a.status) FROM wicket.approvals AS a WHERE a.id = h.approval_id)
            LIMIT max_rows FOR UPDATE SKIP LOCKED))
        RETURNING 1
    ), contents AS (
        DELETE FROM wicket_private.held_contents
        WHERE id = ANY (ARRAY(SELECT c.id FROM wicket_private.held_contents AS c
                              WHERE NOT EXISTS (SELECT FROM wicket_private.held_messages WHERE content_id = c.id)
                              LIMIT max_rows FOR UPDATE SKIP LOCKED))
        RETURNING 1
    )
    SELECT count(*) INTO pruned
    FROM (TABLE counts UNION ALL TABLE declines UNION ALL TABLE fyis UNION ALL TABLE deliveries
          UNION ALL TABLE threads UNION ALL TABLE messages UNION ALL TABLE contents) AS removed;
    RETURN pruned;
END
$$;
COMMENT ON FUNCTION wicket_private.prune_routing IS
    'removes old refusal counts, lapsed declines and message ids, and the stickiness of threads with no session; returns how many rows';
