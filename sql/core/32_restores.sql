CREATE FUNCTION wicket_private.stamp_row() RETURNS trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'wicket_stamp_row';
COMMENT ON FUNCTION wicket_private.stamp_row IS 'trigger: sets stored_at, and defaults for NULLs, on a new row';

CREATE FUNCTION wicket_private.end_load() RETURNS trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'wicket_end_load';
COMMENT ON FUNCTION wicket_private.end_load IS 'trigger: turns triggers back on after restored rows';

-- Every dumped table with an INSERT trigger or a foreign key needs this: restored
-- rows then skip both (see src/core/restored_rows.c). The name makes it fire first.
-- A table that gains a column declares stored_at itself, before the new column,
-- so that the order is that of an updated database.
CREATE PROCEDURE wicket_private.stamp_rows(tbl regclass)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format('ALTER TABLE %s ADD COLUMN IF NOT EXISTS stored_at timestamptz NOT NULL', tbl);
    EXECUTE format('COMMENT ON COLUMN %s.stored_at IS %L', tbl,
                   'set by a trigger, to tell a restored row from a new one: leave it out');
    EXECUTE format('CREATE TRIGGER "0_stamp" BEFORE INSERT ON %s FOR EACH ROW
                    EXECUTE FUNCTION wicket_private.stamp_row()', tbl);
    EXECUTE format('CREATE TRIGGER end_load AFTER INSERT ON %s EXECUTE FUNCTION wicket_private.end_load()', tbl);
    EXECUTE format('ALTER TABLE %s ENABLE REPLICA TRIGGER end_load', tbl);
    CALL wicket_private.fix_columns(tbl, 'stored_at');
END
$$;
COMMENT ON PROCEDURE wicket_private.stamp_rows IS 'install: adds stored_at, by which restored rows skip triggers and foreign keys';
