-- What every table of the extension has in common.

CREATE FUNCTION wicket_private.is_wicket_schema(schema_id oid) RETURNS boolean
LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_is_wicket_schema';
COMMENT ON FUNCTION wicket_private.is_wicket_schema IS 'is all that this schema holds the extension''s?';

CREATE FUNCTION wicket_private.truncate_by_operator_only() RETURNS trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'wicket_truncate_by_operator_only';
COMMENT ON FUNCTION wicket_private.truncate_by_operator_only IS 'trigger: leaves TRUNCATE, which RLS does not cover, to the operator and replication';
GRANT EXECUTE ON FUNCTION wicket_private.truncate_by_operator_only TO wicket_admin;

CREATE FUNCTION wicket_private.refuse_unbound_host() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RAISE invalid_authorization_specification USING
        MESSAGE = 'no actor is bound',
        HINT = 'Run BEGIN, then wicket.act_as_user() or, to sign people up and take them off, wicket.act_as_host().';
END
$$;
COMMENT ON FUNCTION wicket_private.refuse_unbound_host IS 'trigger: policies alone would let such a write pass as a change to no rows';

CREATE PROCEDURE wicket_private.needs_an_actor(tbl regclass, events text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format('CREATE OR REPLACE TRIGGER needs_an_actor BEFORE %2$s ON %1$s
                    WHEN (row_security_active(%1$L::regclass) AND wicket_private.is_unbound_host()
                          AND NOT wicket_private.is_operator())
                    EXECUTE FUNCTION wicket_private.refuse_unbound_host()', tbl, events);
END
$$;
COMMENT ON PROCEDURE wicket_private.needs_an_actor IS 'install: these writes, and no others, raise for an unbound host';

CREATE FUNCTION wicket_private.skip_row() RETURNS trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'wicket_skip_row';
COMMENT ON FUNCTION wicket_private.skip_row IS 'trigger: discards a change that logical replication brings';

CREATE FUNCTION wicket_private.is_dumped(dump_filter text) RETURNS boolean
LANGUAGE sql IMMUTABLE RETURN dump_filter <> 'WHERE false';
COMMENT ON FUNCTION wicket_private.is_dumped IS 'can a dump have rows of a table that was registered with this filter?';

-- A table that is never dumped means something in its own database only. A
-- publication of the whole schema sends it all the same, so the subscriber
-- discards it: another server's keys would clash with its own, or delete them.
CREATE PROCEDURE wicket_private.register_table(tbl regclass, dump_filter text DEFAULT '')
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    owned_sequence regclass;
BEGIN
    EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', tbl);
    EXECUTE format('CREATE POLICY operator ON %s TO wicket_admin USING ((SELECT wicket_private.is_operator()))', tbl);
    EXECUTE format('CREATE TRIGGER truncate_by_operator_only BEFORE TRUNCATE ON %s
                    EXECUTE FUNCTION wicket_private.truncate_by_operator_only()', tbl);
    IF NOT wicket_private.is_dumped(dump_filter) THEN
        EXECUTE format('CREATE TRIGGER not_replicated BEFORE INSERT OR UPDATE OR DELETE ON %s FOR EACH ROW
                        EXECUTE FUNCTION wicket_private.skip_row()', tbl);
        EXECUTE format('ALTER TABLE %s ENABLE REPLICA TRIGGER not_replicated', tbl);
    ELSE
        EXECUTE format('CREATE TRIGGER publisher_only BEFORE INSERT OR UPDATE OR DELETE OR TRUNCATE ON %s
                        EXECUTE FUNCTION wicket_private.refuse_on_subscriber()', tbl);
        CALL wicket_private.needs_an_actor(tbl, 'INSERT OR UPDATE OR DELETE');
    END IF;

    PERFORM pg_extension_config_dump(tbl, dump_filter);
    FOR owned_sequence IN
        SELECT d.objid
        FROM pg_depend AS d
        JOIN pg_class AS c ON c.oid = d.objid AND c.relkind = 'S'
        WHERE d.classid = 'pg_class'::regclass AND d.refobjid = tbl
    LOOP
        PERFORM pg_extension_config_dump(owned_sequence, '');
    END LOOP;
END
$$;
COMMENT ON PROCEDURE wicket_private.register_table IS
    'install: turns RLS on, admits the operator where it has privileges, and readies the rows for dumps and replication';

CREATE FUNCTION wicket_private.refuse_change() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RAISE integrity_constraint_violation USING
        MESSAGE = TG_ARGV[0], HINT = TG_ARGV[1], SCHEMA = TG_TABLE_SCHEMA, TABLE = TG_TABLE_NAME;
END
$$;
COMMENT ON FUNCTION wicket_private.refuse_change IS 'trigger: raises 23000 with the given message and hint';

CREATE PROCEDURE wicket_private.fix_columns(tbl regclass, VARIADIC columns name[])
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    col name;
BEGIN
    FOREACH col IN ARRAY columns LOOP
        EXECUTE format(
            'CREATE TRIGGER %I BEFORE UPDATE ON %s FOR EACH ROW
             WHEN (OLD.%3$I IS DISTINCT FROM NEW.%3$I)
             EXECUTE FUNCTION wicket_private.refuse_change(%4$L, %5$L)',
            'fixed_' || col, tbl, col,
            format('column "%s" of %s cannot be changed', col, tbl),
            'Add a new row instead.');
    END LOOP;
END
$$;
COMMENT ON PROCEDURE wicket_private.fix_columns IS 'install: makes columns unchangeable';
