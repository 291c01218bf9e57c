-- What protecting and guarding an application's table have in common.

CREATE FUNCTION wicket_private.lock_relation(relid oid) RETURNS boolean
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'wicket_lock_relation';
COMMENT ON FUNCTION wicket_private.lock_relation IS 'locks one relation of any kind in ACCESS EXCLUSIVE mode; false if it was so locked already';

CREATE FUNCTION wicket_private.begin_table_change(tbl regclass, verb text, kinds "char"[] DEFAULT '{r,p}') RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    caller constant name := coalesce(nullif(current_setting('role'), 'none'), session_user);
    target record;
BEGIN
    PERFORM wicket_private.require_operator(verb || ' a table'), wicket_private.require_writable(verb || ' a table');
    SELECT relkind, relowner, relnamespace INTO target FROM pg_class WHERE oid = tbl;
    IF NOT FOUND OR target.relkind <> ALL (kinds) OR wicket_private.is_wicket_schema(target.relnamespace) THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('cannot %s %s', verb, coalesce(tbl::text, 'NULL')),
            HINT = 'Name one of the application''s own tables, ordinary or partitioned.';
    END IF;
    IF NOT pg_has_role(caller, target.relowner, 'USAGE') THEN
        RAISE insufficient_privilege USING
            MESSAGE = format('must be owner of table %s', tbl),
            HINT = 'Use a role that owns the table and is a member of wicket_admin.';
    END IF;
    PERFORM wicket_private.lock_relation(tbl), wicket_private.require_current_rules(tbl);
END
$$;
COMMENT ON FUNCTION wicket_private.begin_table_change IS 'checks that an operator owns the table, and locks it';

CREATE FUNCTION wicket_private.check_column(tbl regclass, col name, VARIADIC types regtype[]) RETURNS name
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    column_type regtype;
BEGIN
    WITH RECURSIVE layer (type, base) AS (
        SELECT 0::oid, atttypid FROM pg_attribute WHERE attrelid = tbl AND attname = col AND attnum > 0
        UNION ALL
        SELECT t.oid, t.typbasetype FROM pg_type AS t JOIN layer ON t.oid = layer.base)
    SELECT type INTO column_type FROM layer WHERE base = 0 AND type <> 0;
    IF NOT FOUND THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('table %s has no column "%s"', tbl, col),
            HINT = 'Give the name as it is stored: case matters, and quotes are not needed.';
    ELSIF column_type <> ALL (types) THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('column "%s" of table %s has type %s', col, tbl, column_type),
            HINT = format('It must be one of: %s.', array_to_string(types, ', '));
    END IF;
    RETURN col;
END
$$;
COMMENT ON FUNCTION wicket_private.check_column IS 'returns the name; raises unless the column exists, and has one of the types or a domain over one; NULL is any type';
