CREATE TABLE wicket.notices (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    kind text NOT NULL,
    user_id text REFERENCES wicket.users ON DELETE CASCADE,
    agent_group_id text,
    session_id text,
    messaging_group_id text,
    approval_id uuid REFERENCES wicket.approvals ON DELETE CASCADE,
    body jsonb NOT NULL DEFAULT '{}',
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    claimed_until timestamptz,
    attempts integer NOT NULL DEFAULT 0
);
COMMENT ON TABLE wicket.notices IS 'what the host has yet to deliver';
CREATE INDEX notices_queue_idx ON wicket.notices (attempts, id);
CREATE INDEX notices_user_id_idx ON wicket.notices (user_id) WHERE user_id IS NOT NULL;
CREATE INDEX notices_approval_id_idx ON wicket.notices (approval_id) WHERE approval_id IS NOT NULL;

CALL wicket_private.register_table('wicket.notices');
CALL wicket_private.stamp_rows('wicket.notices');

GRANT SELECT ON wicket.notices TO wicket_host;
CREATE POLICY host_reads ON wicket.notices FOR SELECT USING ((SELECT wicket_private.is_unbound_host()));

CREATE FUNCTION wicket_private.status_prompted_in(kind text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN CASE kind WHEN 'approval_card' THEN 'pending' WHEN 'reason_prompt' THEN 'awaiting_reason' END;
COMMENT ON FUNCTION wicket_private.status_prompted_in IS 'the status in which a notice of this kind can be answered, if any';

CREATE FUNCTION wicket_private.is_prompt(kind text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN wicket_private.status_prompted_in(kind) IS NOT NULL;
COMMENT ON FUNCTION wicket_private.is_prompt IS 'does a notice of this kind ask its user for an answer?';

CREATE TABLE wicket_private.delivered_prompts (
    approval_id uuid REFERENCES wicket.approvals ON DELETE CASCADE,
    kind text,
    user_id text REFERENCES wicket.users ON DELETE CASCADE,
    messaging_group_id text,
    PRIMARY KEY (approval_id, kind, user_id)
);
COMMENT ON TABLE wicket_private.delivered_prompts IS 'the acknowledged cards and reason prompts that await an answer';
CREATE INDEX delivered_prompts_user_id_idx ON wicket_private.delivered_prompts (user_id);
CALL wicket_private.register_table('wicket_private.delivered_prompts');
CALL wicket_private.stamp_rows('wicket_private.delivered_prompts');

-- Any session may listen, so the notification says nothing.
CREATE FUNCTION wicket_private.wake_hosts() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF current_setting('wicket.notify', true) IS DISTINCT FROM 'off' THEN
        NOTIFY wicket_notices;
    END IF;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.wake_hosts IS 'trigger: tells listeners that there is a new notice';

CREATE TRIGGER wake_hosts AFTER INSERT ON wicket.notices FOR EACH ROW
EXECUTE FUNCTION wicket_private.wake_hosts();

-- A body that cannot be sent or parsed would fail every claim that includes it. Numbers are measured
-- first and one by one, since a short one such as 1e100000 is printed in full.
CREATE FUNCTION wicket_private.is_deliverable(body jsonb) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    max_bytes constant integer := 64 * 1024 * 1024;
    digits bigint := 0;
    number jsonb;
BEGIN
    IF body @? 'strict $.**{500}' THEN
        RETURN false;
    END IF;
    FOR number IN SELECT jsonb_path_query(body, 'strict $.** ? (@.type() == "number")') LOOP
        digits := digits + octet_length(number::text);
        IF digits > max_bytes THEN
            RETURN false;
        END IF;
    END LOOP;
    RETURN octet_length(body::text) <= max_bytes;
EXCEPTION WHEN program_limit_exceeded THEN
    RETURN false;
END
$$;
COMMENT ON FUNCTION wicket_private.is_deliverable IS 'is a notice''s body within 64 MB as text, and under 500 levels deep?';

CREATE FUNCTION wicket.claim_notices(max_count integer DEFAULT 100, lease interval DEFAULT '1 minute')
RETURNS SETOF wicket.notices
LANGUAGE plpgsql SECURITY DEFINER ROWS 100 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    claimed_at constant timestamptz := clock_timestamp();
    wanted integer := max_count;
    last_attempts integer := 0;
    last_id bigint := 0;
    notice wicket.notices;
BEGIN
    PERFORM wicket_private.join_writers();
    PERFORM wicket_private.check_duration(lease, 'lease');
    IF (max_count > 0) IS NOT TRUE THEN
        RAISE invalid_parameter_value USING MESSAGE = 'max_count must be positive', HINT = 'Leave it out for the default.';
    END IF;

    -- Hosts claim more often than they sweep, so this keeps approvals.status close to the clock.
    IF wicket_private.is_unbound_host() THEN
        PERFORM wicket_private.close_expired_approvals('100 ms', 100);
    END IF;

    -- One at a time, so that a card that is passed on comes in the same batch.
    WHILE wanted > 0 LOOP
        SELECT * INTO notice FROM wicket.notices
        WHERE (attempts, id) > (last_attempts, last_id) AND (claimed_until IS NULL OR claimed_until <= claimed_at)
        ORDER BY attempts, id LIMIT 1 FOR UPDATE SKIP LOCKED;
        EXIT WHEN NOT FOUND;
        last_attempts := notice.attempts;
        last_id := notice.id;

        IF wicket_private.is_prompt(notice.kind)
           AND NOT wicket_private.prompt_is_live(notice.approval_id, notice.kind, notice.user_id)
        THEN
            PERFORM wicket_private.try_pass_on_cards(notice.approval_id);
        ELSIF NOT wicket_private.is_deliverable(notice.body) THEN
            UPDATE wicket.notices SET claimed_until = 'infinity' WHERE id = notice.id;
        ELSE
            -- The lease doubles with each attempt, up to an hour.
            UPDATE wicket.notices
            SET attempts = attempts + 1,
                claimed_until = claimed_at + greatest(lease, least(least(lease, '1 hour') * 2 ^ least(attempts, 12), '1 hour'))
            WHERE id = notice.id
            RETURNING * INTO notice;
            RETURN NEXT notice;
            wanted := wanted - 1;
        END IF;
    END LOOP;
END
$$;
COMMENT ON FUNCTION wicket.claim_notices IS 'takes notices, new ones first; each comes back after the lease unless acknowledged';

CREATE FUNCTION wicket.ack_notice(id bigint) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    notice wicket.notices;
BEGIN
    PERFORM wicket_private.join_writers();
    -- The user before the notice, as one who deletes the user locks them.
    PERFORM FROM wicket.notices AS n JOIN wicket.users AS u ON u.id = n.user_id
    WHERE n.id = ack_notice.id AND wicket_private.is_prompt(n.kind) FOR KEY SHARE OF u;

    DELETE FROM wicket.notices AS n WHERE n.id = ack_notice.id RETURNING * INTO notice;
    IF wicket_private.is_prompt(notice.kind) THEN
        INSERT INTO wicket_private.delivered_prompts (approval_id, kind, user_id, messaging_group_id)
        VALUES (notice.approval_id, notice.kind, notice.user_id, notice.messaging_group_id) ON CONFLICT DO NOTHING;
    END IF;
    RETURN notice.id IS NOT NULL;
END
$$;
COMMENT ON FUNCTION wicket.ack_notice IS 'removes a delivered notice; false if it was gone already';

GRANT EXECUTE ON FUNCTION wicket.claim_notices, wicket.ack_notice TO wicket_host;

