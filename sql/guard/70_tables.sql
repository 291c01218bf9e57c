-- A table's guard is three triggers, so it is dumped and dropped with the table.

CREATE FUNCTION wicket_private.guard_write() RETURNS trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'wicket_guard_write';
COMMENT ON FUNCTION wicket_private.guard_write IS 'trigger: puts a row before the guard, and refuses TRUNCATE';

-- The arguments are stored one after another, each ended by a zero byte.
CREATE FUNCTION wicket_private.trigger_arguments(packed bytea) RETURNS text[]
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    arguments text[] := ARRAY[]::text[];
    rest bytea := packed;
    ends_at integer;
BEGIN
    WHILE length(rest) > 0 LOOP
        ends_at := position(decode('00', 'hex') IN rest);
        arguments := arguments || convert_from(substr(rest, 1, ends_at - 1), getdatabaseencoding());
        rest := substr(rest, ends_at + 1);
    END LOOP;
    RETURN arguments;
END
$$;
COMMENT ON FUNCTION wicket_private.trigger_arguments IS 'pg_trigger.tgargs as an array';

CREATE VIEW wicket.guarded_tables AS
SELECT t.tgrelid::regclass AS table_name, arguments[1] AS action, arguments[2:]::name[] AS columns
FROM pg_trigger AS t, wicket_private.trigger_arguments(t.tgargs) AS arguments
WHERE t.tgname = 'wicket_guard';
COMMENT ON VIEW wicket.guarded_tables IS 'the application''s tables and partitions whose writes pass the guard';
GRANT SELECT ON wicket.guarded_tables TO wicket_admin;

-- Guarding runs with the caller's rights, which do not reach the audit log.
CREATE FUNCTION wicket_private.audit_guard(tbl regclass) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    guard constant jsonb := (SELECT to_jsonb(g) - 'table_name' FROM wicket.guarded_tables AS g WHERE table_name = tbl);
BEGIN
    PERFORM wicket_private.audit(
        CASE WHEN guard IS NULL THEN 'table.unguard' ELSE 'table.guard' END, tbl::text, coalesce(guard, '{}'));
END
$$;
COMMENT ON FUNCTION wicket_private.audit_guard IS 'records how a table is guarded now';

CREATE FUNCTION wicket_private.check_guarded_columns(tbl regclass, columns name[]) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    col name;
BEGIN
    IF columns IS NULL THEN
        RAISE invalid_parameter_value USING
            MESSAGE = 'columns must not be null', HINT = 'List the columns that make up the payload.';
    END IF;
    FOREACH col IN ARRAY columns LOOP
        IF col IN ('_op', '_old') THEN
            RAISE invalid_parameter_value USING
                MESSAGE = format('column "%s" cannot be part of a payload', col),
                HINT = 'The guard uses that key for updates and deletions. Rename the column, or leave it out.';
        ELSIF NOT EXISTS (SELECT FROM pg_attribute
                          WHERE attrelid = tbl AND attname = col AND attnum > 0 AND attgenerated IN ('', 's'))
        THEN
            RAISE invalid_parameter_value USING
                MESSAGE = format('table %s has no stored column "%s"', tbl, col),
                HINT = 'Give the name as it is stored: case matters, and quotes are not needed.';
        END IF;
    END LOOP;
END
$$;
COMMENT ON FUNCTION wicket_private.check_guarded_columns IS 'raises unless the columns can make up a payload';

-- DROP EXTENSION CASCADE takes every trigger that uses the extension. This one
-- uses only built-in functions, so it stays, and raises once its sibling is gone.
-- Looking that up takes USAGE on the schema, which who writes through a view may
-- lack: then it asks for the extension, and its function refuses to be called so.
CREATE FUNCTION wicket_private.add_guard_latch(tbl regclass) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format($trigger$
        CREATE OR REPLACE TRIGGER wicket_guard_latch BEFORE INSERT OR UPDATE OR DELETE OR TRUNCATE ON %1$s
        WHEN (CASE WHEN has_schema_privilege(to_regnamespace(quote_ident(%2$s[1])), 'USAGE')
                   THEN pg_get_object_address('trigger', %2$s || 'wicket_guard_truncate'::text, '{}') IS NULL
                   ELSE to_regnamespace('wicket_private') IS NULL END)
        EXECUTE FUNCTION suppress_redundant_updates_trigger()$trigger$,
        tbl, format($name$(pg_identify_object_as_address('pg_class'::regclass, %L::regclass, 0)).object_names$name$, tbl));
END
$$;
COMMENT ON FUNCTION wicket_private.add_guard_latch IS 'makes a table refuse all writes if its guard is dropped';

CREATE FUNCTION wicket.guard_table(tbl regclass, action text, columns name[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    part regclass;
BEGIN
    PERFORM wicket_private.begin_table_change(tbl, 'guard'), wicket_private.check_id(action, 'action name');
    PERFORM wicket_private.check_guarded_columns(tbl, columns);
    IF NOT EXISTS (SELECT FROM wicket.actions WHERE name = action) THEN
        RAISE no_data_found USING
            MESSAGE = format('action "%s" is not defined', action), HINT = 'Call wicket.define_action() first.';
    END IF;

    FOR part IN SELECT wicket_private.table_tree(tbl) LOOP
        PERFORM wicket_private.begin_table_change(part, 'guard');
        -- Partitions take a row trigger from their parent, future ones too.
        IF part = tbl OR NOT (SELECT relispartition FROM pg_class WHERE oid = part) THEN
            EXECUTE format(
                'CREATE OR REPLACE TRIGGER wicket_guard AFTER INSERT OR UPDATE OR DELETE ON %s FOR EACH ROW
                 EXECUTE FUNCTION wicket_private.guard_write(%s)',
                part, (SELECT string_agg(quote_literal(word), ', ') FROM unnest(action || columns::text[]) AS word));
        END IF;
        EXECUTE format('CREATE OR REPLACE TRIGGER wicket_guard_truncate BEFORE TRUNCATE ON %s
                        EXECUTE FUNCTION wicket_private.guard_write()', part);
        PERFORM wicket_private.add_guard_latch(part);
    END LOOP;
    PERFORM wicket_private.audit_guard(tbl);
END
$$;
COMMENT ON FUNCTION wicket.guard_table IS 'puts every INSERT, UPDATE and DELETE on a table before the guard';

CREATE FUNCTION wicket.unguard_table(tbl regclass) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    guard record;
BEGIN
    PERFORM wicket_private.begin_table_change(tbl, 'unguard');
    -- A partition's copy goes with its parent's trigger; naming the partition itself raises.
    FOR guard IN
        SELECT tgname, tgrelid::regclass AS part FROM pg_trigger
        WHERE tgname IN ('wicket_guard', 'wicket_guard_truncate', 'wicket_guard_latch')
          AND (tgparentid = 0 OR tgrelid = tbl)
          AND tgrelid IN (SELECT wicket_private.table_tree(tbl))
    LOOP
        EXECUTE format('DROP TRIGGER %I ON %s', guard.tgname, guard.part);
    END LOOP;
    IF NOT FOUND THEN
        RETURN false;
    END IF;
    PERFORM wicket_private.audit_guard(tbl);
    RETURN true;
END
$$;
COMMENT ON FUNCTION wicket.unguard_table IS 'takes the guard off a table and its partitions; false if it had none';

GRANT EXECUTE ON FUNCTION
    wicket.guard_table,
    wicket.unguard_table,
    wicket_private.add_guard_latch,
    wicket_private.audit_guard,
    wicket_private.check_guarded_columns,
    wicket_private.guard_write,
    wicket_private.trigger_arguments
TO wicket_admin;

