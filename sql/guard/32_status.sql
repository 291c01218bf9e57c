-- An approval's status, as stored and by the clock.

CREATE FUNCTION wicket_private.is_open(status text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN status IN ('pending', 'awaiting_reason');
COMMENT ON FUNCTION wicket_private.is_open IS 'is the approval waiting for a person?';

CREATE FUNCTION wicket_private.is_live(status text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN status IN ('pending', 'awaiting_reason', 'approved');
COMMENT ON FUNCTION wicket_private.is_live IS 'is the approval open, or approved and unspent?';

CREATE FUNCTION wicket_private.is_overdue(status text, expires_at timestamptz, at timestamptz) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN wicket_private.is_live(status) AND expires_at <= at;
COMMENT ON FUNCTION wicket_private.is_overdue IS 'is the approval stored as live, though its time is up by then?';

-- These two say what status_now() would at that time, in a form that the indexes can answer.
CREATE FUNCTION wicket_private.is_open_at(status text, expires_at timestamptz, at timestamptz) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN wicket_private.is_open(status) AND expires_at > at;
COMMENT ON FUNCTION wicket_private.is_open_at IS 'is the approval open, and unexpired at that time?';

CREATE FUNCTION wicket_private.is_pending_at(status text, expires_at timestamptz, at timestamptz) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN status = 'pending' AND wicket_private.is_open_at(status, expires_at, at);
COMMENT ON FUNCTION wicket_private.is_pending_at IS 'can the approval be answered at that time?';

CREATE FUNCTION wicket_private.status_now(status text, expires_at timestamptz) RETURNS text
LANGUAGE sql PARALLEL SAFE
RETURN CASE WHEN NOT wicket_private.is_overdue(status, expires_at, clock_timestamp()) THEN status
            WHEN status = 'awaiting_reason' THEN 'rejected'
            ELSE 'expired' END;
COMMENT ON FUNCTION wicket_private.status_now IS 'an approval''s status, by the clock';

CREATE FUNCTION wicket_private.status_if_ended(status text, expires_at timestamptz) RETURNS text
LANGUAGE sql PARALLEL SAFE
RETURN CASE WHEN wicket_private.is_live(wicket_private.status_now(status, expires_at)) THEN 'cancelled'
            ELSE wicket_private.status_now(status, expires_at) END;
COMMENT ON FUNCTION wicket_private.status_if_ended IS 'cancelled, unless the approval is over already';

CREATE FUNCTION wicket.approval_status(approval_id uuid) RETURNS text
LANGUAGE sql
RETURN (SELECT wicket_private.status_now(status, expires_at) FROM wicket.approvals WHERE id = approval_id);
COMMENT ON FUNCTION wicket.approval_status IS 'an approval''s status at this moment; NULL if the actor cannot see it';

CREATE VIEW wicket.pending_approvals WITH (security_invoker) AS
SELECT id, action, actor, payload, agent_group_id, approver_user_id, status, reason, created_at, expires_at, quorum
FROM wicket.approvals
WHERE wicket_private.is_open_at(status, expires_at, clock_timestamp());
COMMENT ON VIEW wicket.pending_approvals IS 'the approvals that are waiting for a person';

GRANT SELECT ON wicket.pending_approvals TO wicket_client;
GRANT EXECUTE ON FUNCTION wicket.approval_status, wicket_private.is_open, wicket_private.is_open_at,
    wicket_private.is_live, wicket_private.is_overdue, wicket_private.status_now TO wicket_client;

CREATE FUNCTION wicket_private.session_has_ended(actor wicket.actor) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN (actor).kind = 'agent' AND (actor).session_id IS NOT NULL
   AND NOT wicket_private.actor_is_valid(ROW('agent', NULL, (actor).agent_group_id, (actor).session_id, NULL, NULL));
COMMENT ON FUNCTION wicket_private.session_has_ended IS 'is the actor an agent in a session that is closed or deleted?';

-- A revocation waits for no one, or a stolen token could put it off. So it may miss a request that is locked
-- or uncommitted, which is then found here when it is answered or spent.
CREATE TABLE wicket_private.revoked_credentials (
    id text,
    kept_until timestamptz,
    PRIMARY KEY (id, kept_until)
);
COMMENT ON TABLE wicket_private.revoked_credentials IS 'the tokens, keys, visits and standing approvals that were revoked, while anything may rest on them';
CREATE INDEX revoked_credentials_kept_until_idx ON wicket_private.revoked_credentials (kept_until);
CALL wicket_private.register_table('wicket_private.revoked_credentials');

-- The time is part of the key, so two who revoke the same thing do not wait for each other. The day is
-- for a request that is made before this commits.
CREATE FUNCTION wicket_private.record_revocation(id text, lifetime interval) RETURNS void
LANGUAGE sql
BEGIN ATOMIC
    INSERT INTO wicket_private.revoked_credentials VALUES (id, clock_timestamp() + lifetime + '1 day'::interval)
    ON CONFLICT DO NOTHING;
END;
COMMENT ON FUNCTION wicket_private.record_revocation IS 'notes a revocation for as long as what rests on it can last';

CREATE FUNCTION wicket_private.credentials_of(approval wicket.approvals) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE WHEN ((approval).actor).kind = 'visitor'
            THEN coalesce((approval).limits, '{}') || jsonb_build_object(((approval).actor).session_id, true)
            ELSE (approval).limits END;
COMMENT ON FUNCTION wicket_private.credentials_of IS 'an object whose keys include the tokens, key and visit that a request was made under';

CREATE FUNCTION wicket_private.is_revoked(credentials jsonb) RETURNS boolean
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
BEGIN
    RETURN EXISTS (SELECT FROM wicket_private.revoked_credentials WHERE id = ANY (ARRAY(SELECT jsonb_object_keys(credentials))));
END
$$;
COMMENT ON FUNCTION wicket_private.is_revoked IS 'was any of a request''s credentials revoked? NULL if it has none';

CREATE FUNCTION wicket_private.has_lost_requester(approval wicket.approvals) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    is_lost boolean := wicket_private.session_has_ended(approval.actor) OR wicket_private.is_revoked(wicket_private.credentials_of(approval));
BEGIN
    IF (approval.actor).kind = 'visitor' AND NOT is_lost THEN
        EXECUTE format('SELECT %s($1)', wicket_private.hook('has_lost_visitor')) INTO is_lost USING approval;
    END IF;
    RETURN is_lost IS TRUE;
END
$$;
COMMENT ON FUNCTION wicket_private.has_lost_requester IS 'has the session or the credential that asked ended? Then nothing approves or spends it';
