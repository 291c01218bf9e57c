CREATE FUNCTION wicket_private.protection_installed() RETURNS boolean
LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_protection_installed';
COMMENT ON FUNCTION wicket_private.protection_installed IS
    'true; ties a permissive policy to the extension, so that a table restored without it is closed';

-- A protection is restrictive policies, which can only narrow, and a permissive one where
-- row-level security would otherwise admit nothing. may_write is asked of a row that is changed or
-- locked, and of a new row too unless may_store is given.
CREATE FUNCTION wicket_private.protection_parts(rule wicket_private.table_rules, may_read text, may_write text, may_store text DEFAULT NULL)
RETURNS SETOF wicket_private.table_part
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN NEXT wicket_private.trigger_part('wicket_protection', 'BEFORE TRUNCATE ON %s', 'wicket_private.truncate_by_operator_only');
    RETURN NEXT wicket_private.trigger_part('wicket_protection_cascade', 'BEFORE UPDATE OR DELETE ON %s', 'wicket_private.cascade_needs_actor');
    RETURN NEXT wicket_private.policy_part('wicket_protection', 'ALL', may_read, coalesce(may_store, may_write));
    RETURN NEXT wicket_private.policy_part('wicket_protection_update', 'UPDATE', may_write, 'true');
    RETURN NEXT wicket_private.policy_part('wicket_protection_delete', 'DELETE', may_write, NULL);
    IF rule.has_base THEN
        RETURN NEXT wicket_private.policy_part(
            'wicket_protection_base', 'ALL',
            CASE WHEN rule.is_narrowed THEN 'wicket_private.is_operator()' ELSE 'wicket_private.protection_installed()' END, NULL, true);
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.protection_parts IS 'the policies and triggers that put a table under predicates, given as SQL';

CREATE VIEW wicket.protected_tables AS
SELECT r.relid::regclass AS table_name,
       (SELECT pg_get_expr(polqual, polrelid) FROM pg_policy WHERE polrelid = r.relid AND polname = 'wicket_protection')
       COLLATE "default" AS predicate
FROM wicket_private.table_rules AS r JOIN pg_class AS c ON c.oid = r.relid
WHERE r.purpose = 'protection';
COMMENT ON VIEW wicket.protected_tables IS 'the application''s tables and partitions that are protected, and how';
GRANT SELECT ON wicket.protected_tables TO wicket_admin;

CREATE FUNCTION wicket_private.protect(tbl regclass, rule_kind text, names name[], rule_settings jsonb DEFAULT '{}') RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    tree constant oid[] := ARRAY(SELECT wicket_private.covered_tree(tbl));
    changed oid[] := ARRAY[]::oid[];
    part regclass;
    earlier wicket_private.table_rules;
BEGIN
    FOREACH part IN ARRAY tree LOOP
        PERFORM wicket_private.begin_table_change(part, 'protect');
        SELECT * INTO earlier FROM wicket_private.table_rules WHERE relid = part AND purpose = 'protection';
        IF (earlier.kind, wicket_private.column_names(part, earlier.columns)) <> (rule_kind, names) AND FOUND THEN
            RAISE object_not_in_prerequisite_state USING
                MESSAGE = format('table %s is already protected, by %s',
                                 part, (SELECT predicate FROM wicket.protected_tables WHERE table_name = part)),
                HINT = 'Call wicket.unprotect() first, in the same transaction.';
        ELSIF earlier.settings IS DISTINCT FROM rule_settings THEN
            PERFORM wicket_private.register_rule(part, rule_kind, names, rule_settings);
            changed := changed || part::oid;
        END IF;
    END LOOP;
    UPDATE wicket_private.table_rules SET has_base = has_base OR NOT was_enabled, is_narrowed = was_enabled AND NOT has_base
    WHERE relid = ANY (tree) AND purpose = 'protection';
    PERFORM wicket_private.forget_declaration(tbl);
    PERFORM wicket_private.enforce_rules(tree, expected => true);

    PERFORM wicket_private.audit('table.protect', table_name::text, jsonb_build_object('predicate', predicate) || rule_settings)
    FROM wicket.protected_tables WHERE table_name::oid = ANY (changed);
    IF NOT EXISTS (SELECT FROM pg_policy WHERE polrelid = tbl AND polpermissive) THEN
        RAISE NOTICE 'table % stays closed: it has row-level security on, and no permissive policy', tbl
            USING HINT = format('To open it as far as the protection allows: CREATE POLICY open ON %s USING (true).', tbl);
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.protect IS 'registers and applies the protection of a table and its children';

CREATE FUNCTION wicket.unprotect(tbl regclass) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.begin_table_change(tbl, 'unprotect');
    PERFORM wicket_private.audit('table.unprotect', part::text) FROM wicket_private.remove_tree_rules(tbl, 'protection') AS part;
    RETURN FOUND;
END
$$;
COMMENT ON FUNCTION wicket.unprotect IS 'takes the protection off a table and its partitions; false if it had none';

GRANT EXECUTE ON FUNCTION wicket.unprotect TO wicket_admin;
