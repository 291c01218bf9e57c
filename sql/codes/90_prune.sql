CREATE INDEX visitor_sessions_ends_at_idx ON wicket_private.visitor_sessions (ends_at);
CREATE INDEX approvals_visitor_idx ON wicket.approvals (((actor).session_id)) WHERE (actor).kind = 'visitor';

-- A session is kept for a while after it times out, so that record_usage can
-- still charge it. One that ended sooner has its ends_at within the hour. Locked
-- rows are skipped: callers neither wait for each other nor for a visitor.
CREATE FUNCTION wicket_private.prune_visits(keep_for interval DEFAULT '1 day', max_rows integer DEFAULT NULL) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    cutoff constant timestamptz := clock_timestamp() - keep_for;
    sessions_pruned bigint;
BEGIN
    -- Only its session ties a request to a member, who may yet be erased.
    DELETE FROM wicket_private.visitor_sessions
    WHERE id = ANY (ARRAY(
        SELECT v.id FROM wicket_private.visitor_sessions AS v
        WHERE v.ends_at < cutoff
          AND (v.member_id IS NULL OR (SELECT true FROM wicket.approvals AS a
                                       WHERE (a.actor).kind = 'visitor' AND (a.actor).session_id = v.id::text LIMIT 1) IS NULL)
        ORDER BY v.ends_at LIMIT max_rows FOR UPDATE SKIP LOCKED));
    GET DIAGNOSTICS sessions_pruned = ROW_COUNT;

    -- A role's latest stays, as the next public session may be about to reuse it.
    DELETE FROM wicket_private.snapshots
    WHERE id IN (
        SELECT s.id FROM wicket_private.snapshots AS s
        WHERE s.code_id IS NULL
          AND NOT EXISTS (SELECT FROM wicket_private.visitor_sessions AS v WHERE v.snapshot_id = s.id)
          AND EXISTS (SELECT FROM wicket_private.snapshots AS newer
                      WHERE newer.role_id = s.role_id AND newer.code_id IS NULL
                        AND newer.frozen_at > s.frozen_at AND newer.frozen_at < cutoff)
        LIMIT max_rows FOR UPDATE SKIP LOCKED);
    RETURN sessions_pruned;
END
$$;
COMMENT ON FUNCTION wicket_private.prune_visits IS
    'removes long-ended visitor sessions and their snapshots; returns the number of sessions';

-- A month is kept whatever the period, as the owner may set or lengthen one.
CREATE FUNCTION wicket_private.prune_turns(max_rows integer) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    pruned bigint;
BEGIN
    DELETE FROM wicket_private.code_turns
    WHERE ctid = ANY (ARRAY(
        SELECT due.ctid FROM wicket.access_codes AS c, LATERAL (
            SELECT t.ctid FROM wicket_private.code_turns AS t
            WHERE t.code_id = c.id AND t.taken_at < now() - interval '1 day' - greatest(c.period, interval '31 days')
            ORDER BY t.taken_at LIMIT max_rows FOR UPDATE SKIP LOCKED) AS due
        WHERE EXISTS (SELECT FROM wicket_private.code_turns) LIMIT max_rows));
    GET DIAGNOSTICS pruned = ROW_COUNT;
    RETURN pruned;
END
$$;
COMMENT ON FUNCTION wicket_private.prune_turns IS 'removes the turns that no limit counts any more, and returns how many';
