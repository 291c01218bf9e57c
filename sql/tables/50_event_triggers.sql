-- The event triggers keep the registry true, whoever runs the DDL. src/tables/event_triggers.c
-- reads each command's parse tree, and calls these functions.

-- This runs on all that has committed. named holds the relations that pg_event_trigger_ddl_commands() does not list.
CREATE FUNCTION wicket_private.relations_of_command(named oid[], effect text) RETURNS oid[]
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    relids constant oid[] := named || ARRAY(
        SELECT CASE classid WHEN 'pg_class'::regclass THEN objid
                            WHEN 'pg_policy'::regclass THEN (SELECT polrelid FROM pg_policy WHERE oid = objid)
                            WHEN 'pg_trigger'::regclass THEN (SELECT tgrelid FROM pg_trigger WHERE oid = objid)
                            WHEN 'pg_rewrite'::regclass THEN (SELECT ev_class FROM pg_rewrite WHERE oid = objid) END
        FROM pg_event_trigger_ddl_commands());
BEGIN
    IF effect = 'grants in a schema' THEN
        RETURN ARRAY(SELECT oid FROM pg_class WHERE relkind = 'm');
    ELSIF effect IN ('renames a column', 'replaces a trigger') THEN
        -- These reach the children too, and from a composite type the tables of that type.
        RETURN ARRAY(
            SELECT wicket_private.covered_tree(tbl)
            FROM unnest(relids || ARRAY(
                SELECT d.objid FROM pg_class AS c JOIN pg_depend AS d ON d.refclassid = 'pg_type'::regclass AND d.refobjid = c.reltype
                WHERE c.oid = ANY (relids) AND d.classid = 'pg_class'::regclass)) AS tbl);
    ELSIF effect = 'renames' THEN
        RETURN relids || ARRAY(SELECT relid FROM wicket_private.declared_relations WHERE name <> relid::regclass::text);
    END IF;
    RETURN relids;
END
$$;
COMMENT ON FUNCTION wicket_private.relations_of_command IS 'the relations that a command has made or altered';

CREATE FUNCTION wicket_private.after_command(relids oid[], effect text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    PERFORM wicket_private.require_current_rules(relid) FROM unnest(relids) AS relid;
    IF effect = 'restores a part' THEN
        PERFORM wicket_private.adopt_rules(relid) FROM unnest(relids) AS relid;
    ELSIF effect = 'renames' THEN
        PERFORM wicket_private.rename_declarations(relids);
    END IF;

    IF wicket_private.may_have_faults(relids) THEN
        UPDATE wicket_private.table_rules SET is_child = NOT is_child
        WHERE relid = ANY (relids) AND is_child <> wicket_private.has_parent(relid);

        -- A parent with no permissive policy hides every row. So does one that is half
        -- restored, which is why find_faults() cannot go by that.
        PERFORM wicket_private.narrow_base_policy(r.relid)
        FROM pg_inherits AS i JOIN wicket_private.table_rules AS r ON r.relid = i.inhparent
        WHERE effect = 'connects' AND i.inhrelid = ANY (relids) AND r.purpose = 'protection' AND NOT (r.has_base OR r.is_narrowed);
        PERFORM wicket_private.enforce_rules(relids, expected => effect IN ('restores a part', 'renames a column'),
                                             is_strict => effect = 'connects');
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.after_command IS 'mends what a command has made or altered';

CREATE FUNCTION wicket_private.may_have_faults(relids oid[]) RETURNS boolean
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'wicket_may_have_faults';
COMMENT ON FUNCTION wicket_private.may_have_faults IS 'has any of the relations a row in the registry, a parent that has, or a rule?';

CREATE FUNCTION wicket_private.rule_reading(relid oid, column_number smallint) RETURNS text
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'wicket_rule_reading';
COMMENT ON FUNCTION wicket_private.rule_reading IS 'protection or guard if such a rule reads the column, by all that has committed';

CREATE FUNCTION wicket_private.after_drop() RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    dropped record;
    purpose text;
    stripped oid[] := ARRAY[]::oid[];
BEGIN
    FOR dropped IN
        SELECT * FROM pg_event_trigger_dropped_objects()
        WHERE object_type IN ('table', 'foreign table', 'view', 'materialized view', 'table column', 'policy', 'trigger',
                              'table constraint')
    LOOP
        IF dropped.object_type IN ('policy', 'trigger', 'table constraint') THEN
            CONTINUE WHEN dropped.object_type <> 'table constraint' AND wicket_private.purpose_of_name(dropped.address_names[3]) IS NULL;
            stripped := stripped || to_regclass(format('%I.%I', dropped.address_names[1], dropped.address_names[2]))::oid;
        ELSIF dropped.object_type = 'table column' THEN
            purpose := wicket_private.rule_reading(dropped.objid, dropped.objsubid::smallint);
            IF purpose IS NOT NULL THEN
                RAISE dependent_objects_still_exist USING
                    MESSAGE = format('cannot drop column %s, because the table''s %s reads it', dropped.object_identity, purpose),
                    HINT = format('Call wicket.%s() first, in the same transaction.',
                                  CASE purpose WHEN 'guard' THEN 'unguard_table' ELSE 'unprotect' END);
            END IF;
            stripped := stripped || dropped.objid;
        ELSE
            PERFORM wicket_private.forget_relation(dropped.objid, dropped.object_identity);
        END IF;
    END LOOP;
    IF wicket_private.may_have_faults(stripped) THEN
        PERFORM wicket_private.enforce_rules(stripped, is_strict => false);
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.after_drop IS 'puts back a dropped part, refuses the loss of a column, and forgets a dropped table';

CREATE FUNCTION wicket_private.forget_relation(dropped oid, identity text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    rule wicket_private.table_rules;
BEGIN
    PERFORM wicket_private.require_current_rules(dropped);
    FOR rule IN DELETE FROM wicket_private.table_rules WHERE relid = dropped RETURNING * LOOP
        PERFORM wicket_private.audit('table.drop', identity, jsonb_build_object('had', rule.purpose));
        IF NOT rule.is_child THEN
            RAISE WARNING 'the % of table % is dropped with it', rule.purpose, identity
                USING HINT = 'A table that takes its place is open until you protect or guard it.';
        END IF;
    END LOOP;
    PERFORM wicket_private.forget_declaration(dropped);
END
$$;
COMMENT ON FUNCTION wicket_private.forget_relation IS 'takes a dropped relation out of the registry';

-- ALTER COLUMN TYPE ... USING writes every row, past policies and triggers.
CREATE FUNCTION wicket_private.before_rewrite() RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    column_rewrite constant integer := 4; -- AT_REWRITE_COLUMN_REWRITE
    tbl constant regclass := pg_event_trigger_table_rewrite_oid();
BEGIN
    IF pg_event_trigger_table_rewrite_reason() & column_rewrite <> 0 THEN
        PERFORM wicket_private.require_operator(format('rewrite a column of protected or guarded table %s', tbl));
        PERFORM wicket_private.audit('table.rewrite', tbl::text);
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.before_rewrite IS 'leaves rewriting a column of a protected or guarded table to the operator';

CREATE FUNCTION wicket_private.on_command_start() RETURNS event_trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'wicket_on_command_start';
COMMENT ON FUNCTION wicket_private.on_command_start IS 'event trigger: makes way for a restored policy or trigger';

CREATE FUNCTION wicket_private.on_schema_change() RETURNS event_trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'wicket_on_schema_change';
COMMENT ON FUNCTION wicket_private.on_schema_change IS 'event trigger: keeps protected and guarded tables so';

CREATE EVENT TRIGGER wicket_command_start ON ddl_command_start EXECUTE FUNCTION wicket_private.on_command_start();
CREATE EVENT TRIGGER wicket_command_end ON ddl_command_end EXECUTE FUNCTION wicket_private.on_schema_change();
CREATE EVENT TRIGGER wicket_drop ON sql_drop EXECUTE FUNCTION wicket_private.on_schema_change();
CREATE EVENT TRIGGER wicket_rewrite ON table_rewrite EXECUTE FUNCTION wicket_private.on_schema_change();
COMMENT ON EVENT TRIGGER wicket_command_start IS 'pg_wicket: makes way for a restored policy or trigger';
COMMENT ON EVENT TRIGGER wicket_command_end IS 'pg_wicket: carries protection to new children and views, and puts it back';
COMMENT ON EVENT TRIGGER wicket_drop IS 'pg_wicket: keeps what protection needs from being dropped';
COMMENT ON EVENT TRIGGER wicket_rewrite IS 'pg_wicket: leaves rewriting a protected column to the operator';
ALTER EVENT TRIGGER wicket_command_start ENABLE ALWAYS;
ALTER EVENT TRIGGER wicket_command_end ENABLE ALWAYS;
ALTER EVENT TRIGGER wicket_drop ENABLE ALWAYS;
ALTER EVENT TRIGGER wicket_rewrite ENABLE ALWAYS;
