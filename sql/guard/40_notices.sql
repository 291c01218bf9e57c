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
CREATE INDEX notices_user_id_idx ON wicket.notices (user_id) WHERE user_id IS NOT NULL;
CREATE INDEX notices_approval_id_idx ON wicket.notices (approval_id) WHERE approval_id IS NOT NULL;

CALL wicket_private.register_table('wicket.notices');
CALL wicket_private.stamp_rows('wicket.notices');

GRANT SELECT ON wicket.notices TO wicket_host;
CREATE POLICY host_reads ON wicket.notices FOR SELECT USING ((SELECT wicket_private.is_unbound_host()));

-- Any session may listen, so the notification says nothing.
CREATE FUNCTION wicket_private.wake_hosts() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    NOTIFY wicket_notices;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.wake_hosts IS 'trigger: tells listeners that there is a new notice';

CREATE TRIGGER wake_hosts AFTER INSERT ON wicket.notices FOR EACH ROW
EXECUTE FUNCTION wicket_private.wake_hosts();

CREATE FUNCTION wicket.claim_notices(max_count integer DEFAULT 100, lease interval DEFAULT '1 minute')
RETURNS SETOF wicket.notices
LANGUAGE plpgsql SECURITY DEFINER ROWS 100 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    claimed_at constant timestamptz := clock_timestamp();
BEGIN
    IF (max_count > 0 AND lease > '0') IS NOT TRUE THEN
        RAISE invalid_parameter_value USING
            MESSAGE = 'max_count and lease must be positive',
            HINT = 'Leave them out for 100 notices and one minute.';
    END IF;

    RETURN QUERY
    WITH claimed AS (
        UPDATE wicket.notices SET claimed_until = claimed_at + lease, attempts = attempts + 1
        WHERE id = ANY (ARRAY(
            SELECT id FROM wicket.notices
            WHERE claimed_until IS NULL OR claimed_until <= claimed_at
            ORDER BY id LIMIT max_count FOR UPDATE SKIP LOCKED))
        RETURNING *)
    SELECT * FROM claimed ORDER BY id;
END
$$;
COMMENT ON FUNCTION wicket.claim_notices IS 'takes the oldest notices; each comes back after the lease unless acknowledged';

CREATE FUNCTION wicket.ack_notice(id bigint) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    DELETE FROM wicket.notices AS n WHERE n.id = ack_notice.id;
    RETURN FOUND;
END
$$;
COMMENT ON FUNCTION wicket.ack_notice IS 'removes a delivered notice; false if it was gone already';

GRANT EXECUTE ON FUNCTION wicket.claim_notices, wicket.ack_notice TO wicket_host;

