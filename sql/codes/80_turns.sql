-- Turns are numbered, so one look-up tells whether the last N fall within the period.
CREATE TABLE wicket_private.code_turns (
    code_id uuid REFERENCES wicket.access_codes ON DELETE CASCADE,
    number bigint,
    taken_at timestamptz NOT NULL,
    PRIMARY KEY (code_id, number)
);
COMMENT ON TABLE wicket_private.code_turns IS 'when each of a code''s recent turns was taken';
CALL wicket_private.register_table('wicket_private.code_turns');
CALL wicket_private.stamp_rows('wicket_private.code_turns');

CREATE FUNCTION wicket_private.lock_turns(visit wicket_private.visitor_sessions) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    member_turns bigint;
    code_turns bigint;
    live record;
BEGIN
    -- In the order in which deleting a code or a member takes these locks.
    PERFORM FROM wicket.access_codes WHERE id = visit.code_id FOR KEY SHARE;
    SELECT turns_taken INTO member_turns FROM wicket.code_members WHERE id = visit.member_id FOR NO KEY UPDATE;
    SELECT turns INTO code_turns FROM wicket_private.code_usage WHERE code_id = visit.code_id FOR NO KEY UPDATE;

    -- The session may have ended, or the limits changed, while we waited.
    SELECT * INTO live FROM wicket_private.active_code(visit.code_id);
    PERFORM wicket_private.require_actor();

    IF member_turns >= live.max_turns THEN
        RETURN 'turn_quota_reached';
    ELSIF live.turns_per_period = 0
          OR (SELECT taken_at FROM wicket_private.code_turns AS t
              WHERE t.code_id = visit.code_id AND t.number = code_turns + 1 - live.turns_per_period)
             > clock_timestamp() - live.period
    THEN
        RETURN 'period_limit_reached';
    END IF;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.lock_turns IS 'locks a member''s and its code''s counts, and names the limit reached, if any';

CREATE FUNCTION wicket.take_turn() RETURNS wicket.decision
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    visit constant wicket_private.visitor_sessions := wicket_private.require_visitor('take a turn');
    limit_reached text;
    deadline timestamptz;
BEGIN
    IF visit.code_id IS NOT NULL THEN
        limit_reached := wicket_private.lock_turns(visit);
    END IF;
    IF limit_reached IS NOT NULL THEN
        RETURN wicket.deny(limit_reached);
    ELSIF visit.gas_metered AND wicket_private.gas_left(visit.owner_id) <= 0 THEN
        RETURN wicket.deny('gas_exhausted');
    END IF;

    IF visit.code_id IS NOT NULL THEN
        UPDATE wicket.code_members SET turns_taken = turns_taken + 1 WHERE id = visit.member_id;
        WITH counted AS (
            UPDATE wicket_private.code_usage SET turns = turns + 1 WHERE code_id = visit.code_id RETURNING turns)
        INSERT INTO wicket_private.code_turns SELECT visit.code_id, turns, clock_timestamp() FROM counted;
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

