-- A guard's settings are its action, and the payload's key for each column: the name
-- that the column had when it was guarded, which the decide function goes on reading.

CREATE FUNCTION wicket_private.reserved_payload_keys() RETURNS text[]
LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_reserved_payload_keys';
COMMENT ON FUNCTION wicket_private.reserved_payload_keys IS 'those of a guarded row''s payload that are no columns';

CREATE FUNCTION wicket_private.guard_write() RETURNS trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'wicket_guard_write';
COMMENT ON FUNCTION wicket_private.guard_write IS 'trigger: puts a row before the guard, and refuses TRUNCATE';

-- A partitioned table's row trigger would be cloned, and the clone lost on DETACH. So
-- each table that stores rows has its own.
CREATE FUNCTION wicket_private.guard_parts(rule wicket_private.table_rules, columns name[])
RETURNS SETOF wicket_private.table_part
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    keys constant text[] := ARRAY(SELECT jsonb_array_elements_text(rule.settings -> 'keys'));
    arguments constant text[] := (rule.settings ->> 'action') || columns::text[]
                                 || CASE WHEN keys <> columns::text[] THEN ''::text || keys END;
BEGIN
    RETURN NEXT wicket_private.trigger_part('wicket_guard_truncate', 'BEFORE TRUNCATE ON %s', 'wicket_private.guard_write', arguments);
    IF (SELECT relkind FROM pg_class WHERE oid = rule.relid) = 'r' THEN
        RETURN NEXT wicket_private.trigger_part(
            'wicket_guard', 'AFTER INSERT OR UPDATE OR DELETE ON %s FOR EACH ROW', 'wicket_private.guard_write', arguments);
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.guard_parts IS 'the triggers of a guarded table';

INSERT INTO wicket_private.rule_kinds
VALUES ('action', 'guard', '{wicket_private.guard_write}') ON CONFLICT DO NOTHING;
CALL wicket_private.set_hook('action_parts', 'wicket_private.guard_parts');

CREATE VIEW wicket.guarded_tables AS
SELECT r.relid::regclass AS table_name, r.settings ->> 'action' AS action, wicket_private.column_names(r.relid, r.columns) AS columns
FROM wicket_private.table_rules AS r JOIN pg_class AS c ON c.oid = r.relid
WHERE r.purpose = 'guard';
COMMENT ON VIEW wicket.guarded_tables IS 'the application''s tables and partitions whose writes pass the guard';
GRANT SELECT ON wicket.guarded_tables TO wicket_admin;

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
        IF col = ANY (wicket_private.reserved_payload_keys()) THEN
            RAISE invalid_parameter_value USING
                MESSAGE = format('column "%s" cannot be part of a payload', col),
                HINT = 'The guard uses that key for updates and deletions. Rename the column, or leave it out.';
        END IF;
        PERFORM wicket_private.check_column(tbl, col, VARIADIC NULL::regtype[]);
        IF EXISTS (SELECT FROM pg_attribute WHERE attrelid = tbl AND attname = col AND attgenerated = 'v') THEN
            RAISE invalid_parameter_value USING
                MESSAGE = format('column "%s" of table %s is virtual', col, tbl), HINT = 'Name the columns that it is computed from.';
        END IF;
    END LOOP;
END
$$;
COMMENT ON FUNCTION wicket_private.check_guarded_columns IS 'raises unless the columns can make up a payload';

CREATE FUNCTION wicket.guard_table(tbl regclass, action text, columns name[]) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.begin_table_change(tbl, 'guard'), wicket_private.check_id(action, 'action name');
    PERFORM wicket_private.check_size(columns, 'columns'), wicket_private.check_guarded_columns(tbl, columns);
    PERFORM wicket_private.require_action(action);

    PERFORM wicket_private.begin_table_change(part, 'guard'),
            wicket_private.register_rule(part, 'action', columns, jsonb_build_object('action', action, 'keys', columns))
    FROM wicket_private.covered_tree(tbl) AS part;
    PERFORM wicket_private.enforce_rules(ARRAY(SELECT wicket_private.covered_tree(tbl)), expected => true);
    PERFORM wicket_private.audit('table.guard', tbl::text, jsonb_build_object('action', action, 'columns', columns));
END
$$;
COMMENT ON FUNCTION wicket.guard_table IS 'puts every INSERT, UPDATE and DELETE on a table before the guard';

CREATE FUNCTION wicket.payload_for(tbl regclass, args jsonb) RETURNS jsonb
LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'wicket_payload_for';
COMMENT ON FUNCTION wicket.payload_for IS 'the payload that inserting these values into a guarded table would ask about';
GRANT EXECUTE ON FUNCTION wicket.payload_for TO wicket_client;

CREATE FUNCTION wicket.unguard_table(tbl regclass) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.begin_table_change(tbl, 'unguard');
    PERFORM FROM wicket_private.remove_tree_rules(tbl, 'guard');
    IF NOT FOUND THEN
        RETURN false;
    END IF;
    PERFORM wicket_private.audit('table.unguard', tbl::text);
    RETURN true;
END
$$;
COMMENT ON FUNCTION wicket.unguard_table IS 'takes the guard off a table and its partitions; false if it had none';

GRANT EXECUTE ON FUNCTION wicket.guard_table, wicket.unguard_table, wicket_private.guard_write TO wicket_admin;
