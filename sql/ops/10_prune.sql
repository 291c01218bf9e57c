-- Like the rooms' own pruning, these skip whatever someone else has locked.

CREATE FUNCTION wicket_private.prune_tokens() RETURNS bigint
LANGUAGE sql
BEGIN ATOMIC
    WITH pruned AS (
        DELETE FROM wicket_private.tokens
        WHERE hash IN (SELECT hash FROM wicket_private.tokens WHERE expires_at < (SELECT clock_timestamp())
                       FOR UPDATE SKIP LOCKED)
        RETURNING 1)
    SELECT count(*) FROM pruned;
END;
COMMENT ON FUNCTION wicket_private.prune_tokens IS 'removes expired tokens, and returns how many';

-- A row is what makes serialize_on() fail for a snapshot that is older than the
-- last holder's work, so it stays for as long as there is such a snapshot.
CREATE FUNCTION wicket_private.prune_locks() RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    pruned bigint;
BEGIN
    PERFORM pg_stat_clear_snapshot();
    DELETE FROM wicket_private.locks
    WHERE name IN (
        SELECT name FROM wicket_private.locks
        WHERE age(xmin) > (SELECT max(age(backend_xmin)) FROM pg_stat_activity
                           WHERE datname = current_database() AND backend_type <> 'autovacuum worker')
        FOR UPDATE SKIP LOCKED);
    GET DIAGNOSTICS pruned = ROW_COUNT;
    RETURN pruned;
END
$$;
COMMENT ON FUNCTION wicket_private.prune_locks IS 'removes the lock rows that every snapshot has seen, and returns how many';

-- A session that last looked at the log before the bound finds the row that is
-- left here, and empties its cache. Writers number their entries from 1.
CREATE FUNCTION wicket_private.prune_cache_changes(below bigint) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    pruned bigint;
BEGIN
    -- No session searches the log for its own xid, so this one must look now.
    PERFORM wicket_private.owner_epoch('');

    DELETE FROM wicket_private.cache_changes WHERE xid < below;
    GET DIAGNOSTICS pruned = ROW_COUNT;
    IF pruned > 0 THEN
        INSERT INTO wicket_private.cache_changes AS c (xid, seq, pruned_below)
        VALUES (pg_current_xact_id()::text::bigint, 0, below)
        ON CONFLICT (xid, seq) DO UPDATE SET pruned_below = greatest(c.pruned_below, below);
    END IF;
    RETURN pruned;
END
$$;
COMMENT ON FUNCTION wicket_private.prune_cache_changes IS
    'removes the change log below an xid under which every transaction has ended, and returns how many rows';
