-- Counting a visitor's turns: for a session that has no code, and then for a code's member.

CREATE TRIGGER check_public_turns AFTER INSERT OR UPDATE ON wicket.owners FOR EACH ROW
WHEN (NEW.max_public_turns < 0) EXECUTE FUNCTION wicket_private.refuse_negative_limit('max_public_turns');

CALL wicket_private.feeds_cache('wicket.owners', 'owner', 'id', '{max_public_turns}');

CREATE FUNCTION wicket_private.max_public_turns(owner_id text) RETURNS integer
LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_max_public_turns';
COMMENT ON FUNCTION wicket_private.max_public_turns IS 'a site''s latest limit, at any isolation level; NULL is none';

CREATE FUNCTION wicket_private.count_public_turn(visit wicket_private.visitor_sessions, has_gas boolean) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    taken bigint;
BEGIN
    SELECT turns_taken INTO taken FROM wicket_private.visitor_sessions WHERE id = visit.id FOR NO KEY UPDATE;

    -- The session may have ended while we waited.
    PERFORM wicket_private.require_actor();
    IF taken >= wicket_private.max_public_turns(visit.owner_id) THEN
        RETURN 'turn_quota_reached';
    ELSIF has_gas THEN
        UPDATE wicket_private.visitor_sessions SET turns_taken = turns_taken + 1 WHERE id = visit.id;
    END IF;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.count_public_turn IS 'count_turn() for a session that has no code';

-- A code's turns are in its counter "turns". These are older, and nothing adds to them.
CREATE TABLE wicket_private.code_turns (
    code_id uuid REFERENCES wicket.access_codes ON DELETE CASCADE,
    number bigint,
    taken_at timestamptz NOT NULL,
    PRIMARY KEY (code_id, number)
);
COMMENT ON TABLE wicket_private.code_turns IS 'the turns that release 0.1.0 counted, numbered up to code_usage.turns';
CREATE INDEX code_turns_taken_at_idx ON wicket_private.code_turns (code_id, taken_at, number);
CALL wicket_private.register_table('wicket_private.code_turns');
CALL wicket_private.stamp_rows('wicket_private.code_turns');

-- The member's count is a column that its site reads, so it is kept there.
CREATE FUNCTION wicket_private.count_turn(visit wicket_private.visitor_sessions, has_gas boolean) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
DECLARE
    member_turns bigint;
    member_row tid;
    up_to bigint;
    live record;
BEGIN
    -- In the order in which deleting a code or a member takes these locks.
    PERFORM FROM wicket.access_codes WHERE id = visit.code_id FOR KEY SHARE;
    -- An old snapshot keeps every version of this row. A backward scan meets the latest first.
    SELECT turns_taken, ctid INTO member_turns, member_row FROM wicket.code_members
    WHERE id BETWEEN visit.member_id AND visit.member_id ORDER BY id DESC LIMIT 1 FOR NO KEY UPDATE;

    -- The session may have ended, or the limits changed, while we waited.
    SELECT * INTO live FROM wicket_private.active_code(visit.code_id);
    PERFORM wicket_private.require_actor();
    IF member_turns >= live.max_turns THEN
        RETURN 'turn_quota_reached';
    ELSIF live.period IS NOT NULL THEN
        -- In UTC, as the counters are.
        up_to := live.turns_per_period - coalesce((
            SELECT (SELECT u.turns FROM wicket_private.code_usage AS u WHERE u.code_id = t.code_id) - t.number + 1
            FROM wicket_private.code_turns AS t
            WHERE t.code_id = visit.code_id AND t.taken_at > (SELECT (clock_timestamp() AT TIME ZONE 'UTC' - live.period) AT TIME ZONE 'UTC')
            ORDER BY t.taken_at, t.number LIMIT 1), 0);
    END IF;

    IF NOT has_gas THEN
        RETURN CASE WHEN wicket_private.counter_used(visit.code_id, 'turns', live.period) >= up_to THEN 'period_limit_reached' END;
    ELSIF NOT wicket_private.count_one(visit.code_id, 'turns', live.period, up_to) THEN
        RETURN 'period_limit_reached';
    END IF;

    -- Counting may have waited too.
    PERFORM wicket_private.require_actor();
    UPDATE wicket.code_members SET turns_taken = turns_taken + 1 WHERE ctid = member_row;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.count_turn IS 'names the limit that a turn would pass, or else counts it if it has gas';

CREATE FUNCTION wicket.take_turn() RETURNS wicket.decision
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    visit constant wicket_private.visitor_sessions := wicket_private.require_visitor('take a turn');
    has_gas boolean := true;
    limit_reached text;
    deadline timestamptz;
BEGIN
    PERFORM wicket_private.join_writers();
    IF visit.gas_metered THEN
        has_gas := wicket_private.gas_left(visit.owner_id) > 0;
    END IF;
    IF visit.code_id IS NULL THEN
        limit_reached := wicket_private.count_public_turn(visit, has_gas);
    ELSE
        limit_reached := wicket_private.count_turn(visit, has_gas);
    END IF;
    IF limit_reached IS NOT NULL THEN
        RETURN wicket.deny(limit_reached);
    ELSIF NOT has_gas THEN
        RETURN wicket.deny('gas_exhausted');
    END IF;

    -- Every renewal reaches each backend's cache, so one that gains next to nothing is skipped.
    deadline := wicket_private.visit_deadline(visit.created_at, clock_timestamp());
    IF deadline > visit.ends_at + interval '30 seconds' THEN
        UPDATE wicket_private.visitor_sessions SET ends_at = deadline WHERE id = visit.id AND ends_at < deadline;
    END IF;
    RETURN wicket.allow('granted');
END
$$;
COMMENT ON FUNCTION wicket.take_turn IS 'counts a turn for the bound visitor and renews its session, unless a limit is reached';
GRANT EXECUTE ON FUNCTION wicket.take_turn TO wicket_client;

