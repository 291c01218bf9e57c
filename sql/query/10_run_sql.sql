CREATE FUNCTION wicket.run_sql(
    sql text, max_rows integer DEFAULT 1000, timeout interval DEFAULT '5 s', allow_writes boolean DEFAULT false,
    max_changed_rows integer DEFAULT 0, approval_id uuid DEFAULT NULL)
RETURNS jsonb
LANGUAGE c COST 1000 AS 'MODULE_PATHNAME', 'wicket_run_sql';
COMMENT ON FUNCTION wicket.run_sql IS 'runs one statement that a model wrote, as a client with the bound actor''s rights, and replies';

CREATE FUNCTION wicket_private.run_sql_admits(kind text, object oid) RETURNS boolean
LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'wicket_run_sql_admits';
COMMENT ON FUNCTION wicket_private.run_sql_admits IS 'may a statement use this function, operator''s function, type or relation?';

CREATE FUNCTION wicket_private.refuse_statement(message text, hint text) RETURNS void
LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'wicket_refuse_statement';
COMMENT ON FUNCTION wicket_private.refuse_statement IS 'raises the error that run_sql replies to with "refused"';

CREATE FUNCTION wicket_private.measured_support(internal) RETURNS internal
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'wicket_measured_support';
COMMENT ON FUNCTION wicket_private.measured_support IS 'removes measured() from a constant, and from an index''s key';

CREATE FUNCTION wicket_private.measured(value anyelement, function oid, place integer, condition integer) RETURNS anyelement
LANGUAGE c STABLE STRICT SUPPORT wicket_private.measured_support AS 'MODULE_PATHNAME', 'wicket_measured';
COMMENT ON FUNCTION wicket_private.measured IS 'the value, unless it is too large beside the function''s other arguments';

CREATE FUNCTION wicket_private.measured_json(value anyelement, path jsonpath, is_variable boolean) RETURNS anyelement
LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'wicket_measured_json';
COMMENT ON FUNCTION wicket_private.measured_json IS 'the value, unless the path could compare too many pairs of its items';

CREATE FUNCTION wicket_private.clients_may_name(tbl oid) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN has_schema_privilege('wicket_client', (SELECT relnamespace FROM pg_class WHERE oid = tbl), 'USAGE');
COMMENT ON FUNCTION wicket_private.clients_may_name IS 'may wicket_client use the table''s schema? If not, no grant on the table counts';

CREATE FUNCTION wicket_private.clients_may_select(tbl oid, column_number smallint) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN has_column_privilege('wicket_client', tbl, column_number, 'SELECT') AND wicket_private.clients_may_name(tbl);
COMMENT ON FUNCTION wicket_private.clients_may_select IS 'do the privileges of wicket_client let it read the column?';

CREATE FUNCTION wicket.describe_tables() RETURNS jsonb
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT coalesce(jsonb_agg(jsonb_strip_nulls(jsonb_build_object(
               'schema', n.nspname, 'name', c.relname, 'comment', obj_description(c.oid, 'pg_class'),
               'columns', readable.columns,
               'keys', (SELECT jsonb_agg(pg_get_constraintdef(k.oid) ORDER BY k.contype DESC, k.conname) FROM pg_constraint AS k
                        WHERE k.conrelid = c.oid AND k.contype IN ('p', 'u', 'f') AND k.conparentid = 0
                          AND k.conkey <@ readable.numbers
                          AND true = ALL (SELECT wicket_private.clients_may_select(k.confrelid, unnest(k.confkey))))))
               ORDER BY n.nspname, c.relname), '[]')
    FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = c.relnamespace,
         LATERAL (SELECT jsonb_agg(jsonb_build_object(
                             'name', a.attname, 'type', format_type(a.atttypid, a.atttypmod), 'nullable', NOT a.attnotnull,
                             'comment', col_description(c.oid, a.attnum)) ORDER BY a.attnum),
                         array_agg(a.attnum)
                  FROM pg_attribute AS a
                  WHERE a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
                    AND wicket_private.clients_may_select(c.oid, a.attnum)) AS readable (columns, numbers)
    WHERE wicket_private.run_sql_admits('relation', c.oid) AND NOT c.relispartition AND readable.columns IS NOT NULL;
END;
COMMENT ON FUNCTION wicket.describe_tables IS 'the tables, columns, keys and comments that run_sql can read, for a prompt';

GRANT EXECUTE ON FUNCTION wicket.run_sql, wicket.describe_tables, wicket_private.measured, wicket_private.measured_json TO wicket_client;
