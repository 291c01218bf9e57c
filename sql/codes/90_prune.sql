CREATE INDEX visitor_sessions_ends_at_idx ON wicket_private.visitor_sessions (ends_at);
CREATE INDEX approvals_visitor_idx ON wicket.approvals (((actor).session_id)) WHERE (actor).kind = 'visitor';
CREATE INDEX audit_log_visitor_idx ON wicket.audit_log (((actor).session_id)) WHERE (actor).kind = 'visitor';

CREATE FUNCTION wicket_private.visit_retention() RETURNS interval
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN interval '1 day';
COMMENT ON FUNCTION wicket_private.visit_retention IS 'how long a visitor session is kept whole after it ends';

-- A session is kept for a while after it times out, so that record_usage can
-- still charge it. One that ended sooner has its ends_at within the hour. Locked
-- rows are skipped: callers neither wait for each other nor for a visitor.
CREATE FUNCTION wicket_private.prune_visits(keep_for interval DEFAULT wicket_private.visit_retention(), max_rows integer DEFAULT NULL)
RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
DECLARE
    cutoff constant timestamptz := clock_timestamp() - keep_for;
    sessions_pruned bigint;
BEGIN
    -- Only its session ties a request, or the record of one, to a member, who may yet be erased.
    DELETE FROM wicket_private.visitor_sessions
    WHERE id = ANY (ARRAY(
        SELECT v.id FROM wicket_private.visitor_sessions AS v
        WHERE v.ends_at < cutoff
          AND (v.member_id IS NULL OR (
               SELECT true FROM (SELECT actor FROM wicket.approvals UNION ALL SELECT actor FROM wicket.audit_log) AS named
               WHERE (actor).kind = 'visitor' AND (actor).session_id = v.id::text LIMIT 1) IS NULL)
        ORDER BY v.ends_at LIMIT max_rows FOR UPDATE SKIP LOCKED));
    GET DIAGNOSTICS sessions_pruned = ROW_COUNT;

    -- A role's latest stays, as the next public session may be about to reuse it.
    -- A join would compare each of a role's snapshots with all the others.
    DELETE FROM wicket_private.snapshots
    WHERE id = ANY (ARRAY(
        SELECT s.id FROM wicket_private.snapshots AS s
        WHERE s.code_id IS NULL AND s.frozen_at < cutoff
          AND (SELECT true FROM wicket_private.visitor_sessions AS v WHERE v.snapshot_id = s.id LIMIT 1) IS NULL
          AND s.frozen_at < (SELECT newer.frozen_at FROM wicket_private.snapshots AS newer
                             WHERE newer.role_id = s.role_id AND newer.code_id IS NULL AND newer.frozen_at < cutoff
                             ORDER BY newer.frozen_at DESC LIMIT 1)
        LIMIT max_rows FOR UPDATE SKIP LOCKED));
    RETURN sessions_pruned;
END
$$;
COMMENT ON FUNCTION wicket_private.prune_visits IS
    'removes long-ended visitor sessions and their snapshots; returns the number of sessions';

CREATE FUNCTION wicket_private.prune_visitors_details(max_rows integer) RETURNS bigint
LANGUAGE sql
BEGIN ATOMIC
    WITH cleared AS (
        UPDATE wicket_private.visitor_sessions SET ip = NULL, visitor_name = NULL
        WHERE id = ANY (ARRAY(SELECT id FROM wicket_private.visitor_sessions
                              WHERE ends_at < (SELECT clock_timestamp() - wicket_private.visit_retention()) AND num_nonnulls(ip, visitor_name) > 0
                              ORDER BY ends_at LIMIT max_rows FOR NO KEY UPDATE SKIP LOCKED))
        RETURNING 1)
    SELECT count(*) FROM cleared;
END;
COMMENT ON FUNCTION wicket_private.prune_visitors_details IS 'clears the address and name of the sessions that prune_visits() keeps; returns how many';

-- A month is kept whatever the period, as the owner may set or lengthen one.
CREATE FUNCTION wicket_private.turns_needed_from(period interval) RETURNS timestamptz
LANGUAGE sql STABLE PARALLEL SAFE RETURN least(wicket_private.earliest_start(period), wicket_private.earliest_start('1 month'));
COMMENT ON FUNCTION wicket_private.turns_needed_from IS 'the time of the oldest turn that a code with this period keeps';

CREATE FUNCTION wicket_private.prune_turns(max_rows integer) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    pruned bigint;
BEGIN
    DELETE FROM wicket_private.code_turns
    WHERE ctid = ANY (ARRAY(
        SELECT due.ctid FROM wicket.access_codes AS c, LATERAL (
            SELECT t.ctid FROM wicket_private.code_turns AS t
            WHERE t.code_id = c.id AND t.taken_at < wicket_private.turns_needed_from(c.period)
            ORDER BY t.taken_at LIMIT max_rows FOR UPDATE SKIP LOCKED) AS due
        WHERE EXISTS (SELECT FROM wicket_private.code_turns) LIMIT max_rows));
    GET DIAGNOSTICS pruned = ROW_COUNT;
    RETURN pruned;
END
$$;
COMMENT ON FUNCTION wicket_private.prune_turns IS 'removes the turns that no limit counts any more, and returns how many';

-- Anyone with such a code can come as a new member, so no limit rests on the row.
-- One with a visit or a call on record stays, since erase_visitor() finds those by it.
CREATE FUNCTION wicket.prune_code_members(before timestamptz) RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    due uuid[];
    removed bigint;
BEGIN
    PERFORM wicket_private.begin_pruning('members', before);
    due := ARRAY(SELECT m.id FROM wicket.code_members AS m
                 JOIN wicket.access_codes AS c ON c.id = m.code_id JOIN wicket_private.code_usage AS u ON u.code_id = c.id
                 WHERE wicket_private.last_seen(m) < before AND m.blocked_at IS NULL AND c.max_members IS NULL
                 FOR KEY SHARE OF c SKIP LOCKED FOR NO KEY UPDATE OF u SKIP LOCKED FOR UPDATE OF m SKIP LOCKED);
    DELETE FROM wicket.code_members
    WHERE id IN (SELECT unnest(due)
                 EXCEPT SELECT wicket_private.referred_to('wicket.code_members', due)
                 EXCEPT SELECT member_id FROM wicket.capability_calls);
    GET DIAGNOSTICS removed = ROW_COUNT;
    RETURN wicket_private.end_pruning('code_members', before, removed);
END
$$;
COMMENT ON FUNCTION wicket.prune_code_members IS
    'removes the members of unlimited codes who have not come since a time, records that, and returns how many';
GRANT EXECUTE ON FUNCTION wicket.prune_code_members TO wicket_admin;
