CREATE FUNCTION wicket_private.require_writable(action text) RETURNS void
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'wicket_require_writable';
COMMENT ON FUNCTION wicket_private.require_writable IS 'raises 25006 on a standby and in a read-only transaction';

CREATE FUNCTION wicket_private.keeps_snapshot() RETURNS boolean
LANGUAGE sql STABLE RETURN current_setting('transaction_isolation') IN ('repeatable read', 'serializable');
COMMENT ON FUNCTION wicket_private.keeps_snapshot IS 'do all of the transaction''s statements use one snapshot?';

CREATE FUNCTION wicket_private.require_read_committed(action text, detail text) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF wicket_private.keeps_snapshot() THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('cannot %s at this isolation level', action), DETAIL = detail,
            HINT = 'Call it after BEGIN ISOLATION LEVEL READ COMMITTED.';
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.require_read_committed IS 'raises 55000 unless each statement takes a new snapshot';

-- Writing to a dumped table does this too, and so does require_writable().
CREATE FUNCTION wicket_private.join_writers() RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'wicket_join_writers';
COMMENT ON FUNCTION wicket_private.join_writers IS 'takes the first lock of the lock order, which writers share';

CREATE FUNCTION wicket_private.exclude_writers() RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'wicket_exclude_writers';
COMMENT ON FUNCTION wicket_private.exclude_writers IS 'waits for every writer, and keeps new ones waiting until commit; checks go on';

CREATE FUNCTION wicket_private.is_subscriber() RETURNS boolean
LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'wicket_is_subscriber';
COMMENT ON FUNCTION wicket_private.is_subscriber IS 'do the extension''s rows come from another database?';

CREATE FUNCTION wicket_private.refuse_on_subscriber() RETURNS trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'wicket_refuse_on_subscriber';
COMMENT ON FUNCTION wicket_private.refuse_on_subscriber IS 'trigger: a subscribed table is written on its publisher only';

CREATE FUNCTION wicket_private.call_once(internal) RETURNS internal
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'wicket_call_once';
COMMENT ON FUNCTION wicket_private.call_once IS 'planner support: refuses (f()).*, which would call f once for each column';
