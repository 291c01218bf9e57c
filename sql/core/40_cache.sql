-- src/core/change_log.c relies on the order of these columns.
CREATE TABLE wicket_private.cache_changes (
    xid bigint,
    seq integer,
    kind text,
    key bytea,
    pruned_below bigint,
    PRIMARY KEY (xid, seq)
);
COMMENT ON TABLE wicket_private.cache_changes IS
    'what each transaction changed, for other sessions'' caches; a NULL kind is everything';
COMMENT ON COLUMN wicket_private.cache_changes.pruned_below IS
    'if set, the row only says that entries with a lower xid may be gone';
CALL wicket_private.register_table('wicket_private.cache_changes', 'WHERE false');

CREATE FUNCTION wicket_private.announce_change() RETURNS trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'wicket_announce_change';
COMMENT ON FUNCTION wicket_private.announce_change IS 'trigger: evicts a row''s key from every session''s cache';

CREATE FUNCTION wicket_private.require_cache_kind(kind text) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'wicket_require_cache_kind';
COMMENT ON FUNCTION wicket_private.require_cache_kind IS 'raises 22023 unless the library caches entries of this kind';

-- The triggers fire on a logical replica too, and by their names before any
-- other AFTER trigger can ask the cache. cached_rows is a condition that starts with
-- a column's name, for a loader that reads only some rows.
CREATE PROCEDURE wicket_private.feeds_cache(
    tbl regclass, kind text, key_column name DEFAULT NULL, cached_columns name[] DEFAULT NULL,
    expiry_column name DEFAULT NULL, cached_rows text DEFAULT NULL)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    row_trigger constant name := '0_announce_' || kind;
    was_cached constant text := 'OLD.' || cached_rows;
    is_cached constant text := 'NEW.' || cached_rows;
BEGIN
    PERFORM wicket_private.require_cache_kind(kind);
    EXECUTE format(
        'CREATE TRIGGER %I AFTER INSERT ON %s FOR EACH ROW %s
         EXECUTE FUNCTION wicket_private.announce_change(%s)',
        row_trigger, tbl, 'WHEN (' || is_cached || ')', concat_ws(', ', quote_literal(kind), quote_literal(key_column)));

    -- A cached copy of an expired row allows nothing, so pruning need not evict it.
    EXECUTE format(
        'CREATE TRIGGER %I AFTER DELETE ON %s FOR EACH ROW WHEN (%s)
         EXECUTE FUNCTION wicket_private.announce_change(%s)',
        row_trigger || '_delete', tbl,
        coalesce('OLD.' || quote_ident(expiry_column) || ' > clock_timestamp()', was_cached, 'true'),
        concat_ws(', ', quote_literal(kind), quote_literal(key_column)));

    -- UPDATE OF would miss a change that a BEFORE trigger makes.
    EXECUTE format(
        'CREATE TRIGGER %I AFTER UPDATE ON %s FOR EACH ROW WHEN (%s)
         EXECUTE FUNCTION wicket_private.announce_change(%s)',
        row_trigger || '_update', tbl,
        coalesce((SELECT string_agg(format('OLD.%1$I IS DISTINCT FROM NEW.%1$I', col), ' OR ')
                  FROM unnest(cached_columns) AS col), was_cached || ' OR ' || is_cached, 'true'),
        concat_ws(', ', quote_literal(kind), quote_literal(key_column)));

    EXECUTE format(
        'CREATE OR REPLACE TRIGGER "0_announce_truncate" AFTER TRUNCATE ON %s
         EXECUTE FUNCTION wicket_private.announce_change()', tbl);
    EXECUTE format(
        'ALTER TABLE %s ENABLE ALWAYS TRIGGER %I, ENABLE ALWAYS TRIGGER %I,
                        ENABLE ALWAYS TRIGGER %I, ENABLE ALWAYS TRIGGER "0_announce_truncate"',
        tbl, row_trigger, row_trigger || '_update', row_trigger || '_delete');
END
$$;
COMMENT ON PROCEDURE wicket_private.feeds_cache IS
    'install: a change to the table (or, by UPDATE, to cached_columns) evicts the cache entry that key_column names';

CREATE FUNCTION wicket.cache_memory() RETURNS bigint
LANGUAGE c PARALLEL RESTRICTED AS 'MODULE_PATHNAME', 'wicket_cache_memory';
COMMENT ON FUNCTION wicket.cache_memory IS 'the bytes that this session''s permission cache holds';
GRANT EXECUTE ON FUNCTION wicket.cache_memory TO wicket_host;

-- A session that has not read the pruned rows finds the pruned_below row instead, and empties its cache. That
-- row has seq 0, since writers number theirs from 1.
CREATE FUNCTION wicket_private.prune_cache_changes(below bigint, max_rows integer DEFAULT NULL) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    pruned bigint;
BEGIN
    -- A session skips the log rows that have its own xid, so it would miss the row inserted below. Any check
    -- makes it read the log first.
    PERFORM wicket.current_actor();

    DELETE FROM wicket_private.cache_changes
    WHERE ctid = ANY (ARRAY(SELECT ctid FROM wicket_private.cache_changes WHERE xid < below LIMIT max_rows));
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
