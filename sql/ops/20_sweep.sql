CREATE TABLE wicket_private.last_sweep (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    at timestamptz NOT NULL DEFAULT now(),
    oldest_running_xid bigint NOT NULL DEFAULT 0
);
COMMENT ON TABLE wicket_private.last_sweep IS 'when this database was last swept, or else installed; sweeps take turns on the row';
CALL wicket_private.register_table('wicket_private.last_sweep', 'WHERE false');
INSERT INTO wicket_private.last_sweep DEFAULT VALUES ON CONFLICT DO NOTHING;

-- A sweep is one transaction, so a timeout would undo all of it. Each step gets a share of this time.
CREATE FUNCTION wicket_private.time_for_sweep() RETURNS interval
LANGUAGE sql STABLE
RETURN least(nullif(current_setting('statement_timeout')::interval, '0'),
             nullif(current_setting('transaction_timeout', true)::interval, '0'), interval '20 seconds');
COMMENT ON FUNCTION wicket_private.time_for_sweep IS 'the time within which a sweep must return';

-- SKIP LOCKED does not reach the rows that a deletion cascades to. Their holder
-- may be waiting for the sweep, which therefore gives up before it counts as a deadlock.
CREATE FUNCTION wicket_private.prune_unless_locked(call_text text, argument anyelement, OUT pruned bigint)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = '100ms' AS $$
BEGIN
    EXECUTE 'SELECT wicket_private.' || call_text INTO pruned USING argument;
EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
    pruned := 0;
END
$$;
COMMENT ON FUNCTION wicket_private.prune_unless_locked IS 'runs a pruning function with the argument as $1, and undoes it if it would wait';

-- The call takes the size of a batch as $1. Batches double, since each passes over the rows that the
-- earlier ones deleted, and so the last may take as long as all before it.
CREATE FUNCTION wicket_private.prune_in_batches(call_text text) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    stop_at constant timestamptz := clock_timestamp() + wicket_private.time_for_sweep() / 50;
    batch_size integer := 250;
    pruned bigint;
    total bigint := 0;
BEGIN
    LOOP
        pruned := wicket_private.prune_unless_locked(call_text, batch_size);
        total := total + pruned;
        EXIT WHEN pruned < batch_size OR clock_timestamp() >= stop_at;
        batch_size := least(batch_size * 2, 64000);
    END LOOP;
    RETURN total;
END
$$;
COMMENT ON FUNCTION wicket_private.prune_in_batches IS
    'runs a pruning function until it is done, has used its time or would wait; returns how many rows it removed';

CREATE TABLE wicket_private.charges_bookmark (
    counter_id uuid PRIMARY KEY,
    subject text COLLATE "C" NOT NULL,
    at timestamptz NOT NULL
);
COMMENT ON TABLE wicket_private.charges_bookmark IS 'the key at which the last sweep ran out of time, if it did';
CALL wicket_private.register_table('wicket_private.charges_bookmark', 'WHERE false');

-- A counter that is no budget's has a total that must last, and so keeps its latest row and those that this lists.
CREATE FUNCTION wicket_private.charges_needed_from(counter uuid, of_subject text) RETURNS timestamptz
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN coalesce(
        (SELECT wicket_private.earliest_start(period) FROM wicket.budgets WHERE id = counter),
        least((SELECT wicket_private.turns_needed_from(period) FROM wicket.access_codes WHERE id = counter AND of_subject = 'turns'),
              (SELECT pending_at[1] FROM wicket_private.charges
               WHERE counter_id = counter AND subject = of_subject ORDER BY at DESC LIMIT 1)));
END
$$;
COMMENT ON FUNCTION wicket_private.charges_needed_from IS 'the time of the oldest charge that a subject''s sum may need';

-- When a charge lapses depends on its counter, so no index can list those that are due. This walks the
-- primary key from subject to subject, and reads only the front of each, whatever the statistics say.
CREATE FUNCTION wicket_private.prune_charges(time_allowed interval) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET enable_sort = off
SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    batch_size constant integer := 2000;
    stop_at constant timestamptz := clock_timestamp() + time_allowed;
    place wicket_private.charges_bookmark;
    needed_from timestamptz;
    pruned bigint;
    total bigint := 0;
BEGIN
    DELETE FROM wicket_private.charges_bookmark WHERE true RETURNING * INTO place;
    IF NOT FOUND THEN
        place := ROW('00000000-0000-0000-0000-000000000000', '', '-infinity');
    END IF;
    LOOP
        SELECT counter_id, subject, at INTO place FROM wicket_private.charges
        WHERE (counter_id, subject, at) > (place.counter_id, place.subject, place.at) ORDER BY counter_id, subject, at LIMIT 1;
        IF NOT FOUND THEN
            RETURN total;
        END IF;

        needed_from := wicket_private.charges_needed_from(place.counter_id, place.subject COLLATE "default");
        IF place.at < needed_from THEN
            WITH removed AS (
                DELETE FROM wicket_private.charges WHERE ctid = ANY (ARRAY(
                    SELECT ctid FROM wicket_private.charges
                    WHERE counter_id = place.counter_id AND subject = place.subject AND at >= place.at AND at < needed_from
                    ORDER BY at LIMIT batch_size FOR UPDATE SKIP LOCKED))
                RETURNING at)
            SELECT count(*), CASE count(*) WHEN batch_size THEN max(at) ELSE 'infinity' END INTO pruned, place.at FROM removed;
            total := total + pruned;
        ELSE
            place.at := 'infinity';
        END IF;
        EXIT WHEN clock_timestamp() >= stop_at;
    END LOOP;
    INSERT INTO wicket_private.charges_bookmark VALUES (place.*);
    RETURN total;
END
$$;
COMMENT ON FUNCTION wicket_private.prune_charges IS
    'removes the charges that no sum needs any more, going on from where it last stopped; returns how many';

CREATE FUNCTION wicket.sweep(
    OUT approvals bigint, OUT visitor_sessions bigint, OUT tokens bigint, OUT nonces bigint, OUT bookkeeping bigint)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    previous_xid bigint;
BEGIN
    PERFORM wicket_private.require_writable('sweep');
    PERFORM wicket_private.require_unbound_host('sweep');

    SELECT 0, 0, 0, 0, 0 INTO approvals, visitor_sessions, tokens, nonces, bookkeeping;
    SELECT oldest_running_xid INTO previous_xid FROM wicket_private.last_sweep FOR UPDATE SKIP LOCKED;
    IF NOT FOUND THEN
        RETURN;
    END IF;

    IF NOT wicket_private.is_subscriber() THEN
        approvals := wicket_private.close_expired_approvals(wicket_private.time_for_sweep() / 4);
        PERFORM wicket_private.pass_on_stranded_cards(wicket_private.time_for_sweep() / 20);
        visitor_sessions := wicket_private.prune_in_batches('prune_visits(max_rows => $1)');
        PERFORM wicket_private.prune_in_batches('prune_visitors_details($1)');
        tokens := wicket_private.prune_in_batches('prune_tokens($1)');
        nonces := wicket_private.prune_in_batches('prune_nonces($1)');
        bookkeeping := wicket_private.prune_in_batches('prune_routing(max_rows => $1)')
                       + wicket_private.prune_in_batches('prune_turns($1)')
                       + wicket_private.prune_charges(wicket_private.time_for_sweep() / 10)
                       + wicket_private.prune_in_batches('prune_standing_approvals($1)')
                       + wicket_private.prune_in_batches('prune_revocations($1)')
                       + wicket_private.prune_unless_locked('prune_strangers($1)', wicket_private.time_for_sweep() / 10);
    END IF;

    -- A session that has made a check since the previous sweep keeps its cache.
    bookkeeping := bookkeeping + wicket_private.prune_in_batches(format('prune_cache_changes(%s, $1)', previous_xid));
    -- Last, because a writer that wants one of these rows waits until the sweep commits.
    bookkeeping := bookkeeping + wicket_private.prune_in_batches('prune_locks($1)');

    UPDATE wicket_private.last_sweep
    SET at = clock_timestamp(), oldest_running_xid = pg_snapshot_xmin(pg_current_snapshot())::text::bigint
    WHERE only_row;
END
$$;
COMMENT ON FUNCTION wicket.sweep IS
    'closes expired approvals, prunes what has ended, and counts both; does nothing while another sweep runs';
GRANT EXECUTE ON FUNCTION wicket.sweep TO wicket_host;
