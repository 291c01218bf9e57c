CREATE FUNCTION wicket_private.is_exempt_support(internal) RETURNS internal
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'wicket_is_exempt_support';
COMMENT ON FUNCTION wicket_private.is_exempt_support IS 'takes is_exempt() out of a bound actor''s plan';

-- Roles go by name, since a dump could hand the OID of a dropped one to another.
CREATE FUNCTION wicket_private.is_exempt(roles name[]) RETURNS boolean
LANGUAGE c STABLE STRICT PARALLEL SAFE SUPPORT wicket_private.is_exempt_support AS 'MODULE_PATHNAME', 'wicket_is_exempt';
COMMENT ON FUNCTION wicket_private.is_exempt IS 'has the session the rights of one of the roles, while it is unbound and no client?';

CREATE FUNCTION wicket_private.reads_shared_rows(permission text) RETURNS boolean
LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_reads_shared_rows';
COMMENT ON FUNCTION wicket_private.reads_shared_rows IS 'is the current actor a user or an agent, and has no token left out this permission?';

CREATE FUNCTION wicket_private.cascade_keeps_group() RETURNS trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'wicket_cascade_keeps_group';
COMMENT ON FUNCTION wicket_private.cascade_keeps_group IS 'trigger: a foreign key''s action cannot make a row shared, whoever starts it';
GRANT EXECUTE ON FUNCTION wicket_private.cascade_keeps_group TO wicket_admin;

CREATE FUNCTION wicket_private.agent_group_parts(rule wicket_private.table_rules, columns name[])
RETURNS SETOF wicket_private.table_part
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    roles constant text[] := ARRAY(SELECT jsonb_array_elements_text(rule.settings -> 'exempt_roles'));
    exempt constant text := CASE WHEN cardinality(roles) > 0 THEN format('wicket_private.is_exempt(%L) OR ', roles) END;
    read_permission constant text := rule.settings ->> 'read_permission';
    shared constant text := CASE WHEN rule.settings -> 'shared_rows' = 'true'
                                 THEN format(' OR (%I IS NULL AND wicket_private.reads_shared_rows(%L))', columns[1], read_permission) END;
BEGIN
    RETURN QUERY SELECT * FROM wicket_private.protection_parts(
        rule,
        may_read => format('%swicket.can(%L, %I)%s', exempt, read_permission, columns[1], shared),
        may_write => format('%swicket.can(%L, %I)', exempt, rule.settings ->> 'write_permission', columns[1]));
    IF shared IS NOT NULL AND (SELECT relkind FROM pg_class WHERE oid = rule.relid) = 'r' THEN
        RETURN NEXT wicket_private.trigger_part(
            'wicket_protection_shared', 'BEFORE UPDATE ON %s FOR EACH ROW', 'wicket_private.cascade_keeps_group', columns::text[]);
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.agent_group_parts IS 'the policies and triggers of a table that is protected by agent group';

-- The policies of 0.1.0 call can_access_agent_group(), and have no constants.
INSERT INTO wicket_private.rule_kinds
VALUES ('agent_group', 'protection', '{wicket.can,wicket.can_access_agent_group}') ON CONFLICT DO NOTHING;
CALL wicket_private.set_hook('agent_group_parts', 'wicket_private.agent_group_parts');
CALL wicket_private.retire_deleted_ids('wicket.agent_groups', 'agent_group');

CREATE FUNCTION wicket_private.agent_group_settings(qual pg_node_tree, with_check pg_node_tree) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (SELECT jsonb_build_object(
                'read_permission', coalesce(r.constants[cardinality(r.constants)], 'read'),
                'write_permission', coalesce(w.constants[cardinality(w.constants)], 'write'),
                'shared_rows', 'wicket_private.reads_shared_rows'::regproc = ANY (r.functions),
                'exempt_roles', CASE WHEN 'wicket_private.is_exempt'::regproc = ANY (r.functions)
                                     THEN r.constants[1] ELSE '{}' END::text[])
            FROM wicket_private.expression_terms(qual) AS r, wicket_private.expression_terms(with_check) AS w);
END
$$;
COMMENT ON FUNCTION wicket_private.agent_group_settings IS 'reads back the settings that agent_group_parts() wrote into the main policy';

CREATE FUNCTION wicket_private.exemptible_names(roles regrole[]) RETURNS name[]
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    role_id regrole;
BEGIN
    FOREACH role_id IN ARRAY roles LOOP
        IF NOT EXISTS (SELECT FROM pg_roles WHERE oid = role_id) THEN
            RAISE invalid_parameter_value USING
                MESSAGE = 'exempt_roles must list roles that exist', HINT = 'Pass ''{}'' to exempt none.';
        ELSIF wicket_private.is_client(role_id) THEN
            RAISE invalid_parameter_value USING
                MESSAGE = format('role %s is a client, and cannot be exempt', role_id),
                HINT = 'A client would see every row by not binding. Exempt a host, or a role that is neither.';
        END IF;
    END LOOP;
    RETURN ARRAY(SELECT rolname FROM pg_roles WHERE oid = ANY (roles::oid[]) ORDER BY 1);
END
$$;
COMMENT ON FUNCTION wicket_private.exemptible_names IS 'the names of roles, in order and once each; raises for a client';

CREATE FUNCTION wicket.protect_by_agent_group(
    tbl regclass, agent_group_column name, read_permission text DEFAULT NULL, write_permission text DEFAULT NULL,
    shared_rows boolean DEFAULT NULL, exempt_roles regrole[] DEFAULT NULL)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    defaults constant jsonb := '{"read_permission": "read", "write_permission": "write", "shared_rows": false, "exempt_roles": []}'::jsonb;
    earlier jsonb;
BEGIN
    PERFORM wicket_private.begin_table_change(tbl, 'protect');
    PERFORM wicket_private.check_column(tbl, agent_group_column, 'text', 'varchar', 'uuid', 'integer', 'bigint');

    SELECT settings INTO earlier FROM wicket_private.table_rules WHERE relid = tbl AND kind = 'agent_group';
    PERFORM wicket_private.protect(
        tbl, 'agent_group', ARRAY[agent_group_column],
        coalesce(earlier, defaults) || jsonb_strip_nulls(jsonb_build_object(
            'read_permission', (wicket_private.permission_names(array_remove(ARRAY[read_permission], NULL)))[1],
            'write_permission', (wicket_private.permission_names(array_remove(ARRAY[write_permission], NULL)))[1],
            'shared_rows', shared_rows,
            'exempt_roles', wicket_private.exemptible_names(exempt_roles))));
END
$$;
COMMENT ON FUNCTION wicket.protect_by_agent_group IS 'limits each actor to the rows of the groups in which it holds a permission';

GRANT EXECUTE ON FUNCTION wicket.protect_by_agent_group TO wicket_admin;
