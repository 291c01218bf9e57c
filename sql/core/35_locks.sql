CREATE TABLE wicket_private.locks (
    name text PRIMARY KEY
);
COMMENT ON TABLE wicket_private.locks IS 'rows that exist to be updated, so that writers take turns';
CALL wicket_private.register_table('wicket_private.locks', 'WHERE false');

-- Under READ COMMITTED the caller's next query sees the previous holder's work.
-- Under a stricter level it could not, and the update fails with 40001 instead.
-- An advisory lock gives neither that, nor safety from a client that takes it.
CREATE FUNCTION wicket_private.serialize_on(lock_name text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.join_writers();
    INSERT INTO wicket_private.locks VALUES (lock_name)
    ON CONFLICT (name) DO UPDATE SET name = excluded.name;
END
$$;
COMMENT ON FUNCTION wicket_private.serialize_on IS 'waits for, and then holds until commit, the named lock';

-- A row is what makes serialize_on() fail for a snapshot that is older than the
-- last holder's work, so it stays for as long as there is such a snapshot.
CREATE FUNCTION wicket_private.prune_locks(max_rows integer DEFAULT NULL) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    pruned bigint;
BEGIN
    PERFORM pg_stat_clear_snapshot();
    DELETE FROM wicket_private.locks
    WHERE name = ANY (ARRAY(
        SELECT name FROM wicket_private.locks
        WHERE age(xmin) > (SELECT max(age(backend_xmin)) FROM pg_stat_activity
                           WHERE datname = current_database() AND backend_type <> 'autovacuum worker')
        LIMIT max_rows FOR UPDATE SKIP LOCKED));
    GET DIAGNOSTICS pruned = ROW_COUNT;
    RETURN pruned;
END
$$;
COMMENT ON FUNCTION wicket_private.prune_locks IS 'removes the lock rows that every snapshot has seen, and returns how many';
