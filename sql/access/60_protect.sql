-- Protection lives in the catalog alone, so it is dumped and dropped with its
-- table. It is a restrictive policy, which can only narrow; a permissive one
-- where RLS would otherwise admit nothing; and a TRUNCATE trigger, whose
-- arguments remember how RLS was set before.

CREATE FUNCTION wicket_private.protection_installed() RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN true;
COMMENT ON FUNCTION wicket_private.protection_installed IS
    'true; ties a permissive policy to the extension, so that DROP EXTENSION CASCADE leaves the table closed';

CREATE FUNCTION wicket_private.table_tree(tbl regclass) RETURNS SETOF regclass
LANGUAGE sql STABLE
BEGIN ATOMIC
    WITH RECURSIVE tree (relid) AS (
        SELECT tbl::oid
        UNION
        SELECT i.inhrelid FROM pg_inherits AS i JOIN tree ON i.inhparent = tree.relid)
    SELECT relid::regclass FROM tree;
END;
COMMENT ON FUNCTION wicket_private.table_tree IS 'a table with its partitions and children, at any depth';

CREATE FUNCTION wicket_private.begin_table_change(tbl regclass, verb text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    target record;
BEGIN
    PERFORM wicket_private.require_operator(verb || ' a table');
    SELECT relkind, relowner, relnamespace INTO target FROM pg_class WHERE oid = tbl;
    IF NOT FOUND OR target.relkind NOT IN ('r', 'p')
       OR target.relnamespace IN ('wicket'::regnamespace, 'wicket_private'::regnamespace)
    THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('cannot %s %s', verb, coalesce(tbl::text, 'NULL')),
            HINT = 'Name one of the application''s own tables, ordinary or partitioned.';
    END IF;
    IF NOT pg_has_role(target.relowner, 'USAGE') THEN
        RAISE insufficient_privilege USING
            MESSAGE = format('must be owner of table %s', tbl),
            HINT = 'Use a role that owns the table and is a member of wicket_admin.';
    END IF;
    EXECUTE format('LOCK TABLE %s', tbl);
END
$$;
COMMENT ON FUNCTION wicket_private.begin_table_change IS 'checks that an operator owns the table, and locks it';

CREATE FUNCTION wicket_private.quote_column(tbl regclass, col name, VARIADIC types regtype[]) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    column_type regtype;
BEGIN
    SELECT coalesce(nullif(t.typbasetype, 0), t.oid) INTO column_type
    FROM pg_attribute AS a JOIN pg_type AS t ON t.oid = a.atttypid
    WHERE a.attrelid = tbl AND a.attname = col AND a.attnum > 0;
    IF NOT FOUND THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('table %s has no column "%s"', tbl, col),
            HINT = 'Give the name as it is stored: case matters, and quotes are not needed.';
    ELSIF column_type <> ALL (types) THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('column "%s" of table %s has type %s', col, tbl, column_type),
            HINT = format('It must be one of: %s.', array_to_string(types, ', '));
    END IF;
    RETURN quote_ident(col);
END
$$;
COMMENT ON FUNCTION wicket_private.quote_column IS 'a column''s name as SQL; raises unless it has one of the types';

CREATE FUNCTION wicket_private.protection_of(tbl regclass) RETURNS text
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
RETURN (SELECT pg_get_expr(polqual, polrelid) FROM pg_policy WHERE polrelid = tbl AND polname = 'wicket_protection');
COMMENT ON FUNCTION wicket_private.protection_of IS 'the predicate that protects a table, or NULL';

CREATE VIEW wicket.protected_tables AS
SELECT t.tgrelid::regclass AS table_name, wicket_private.protection_of(t.tgrelid) AS predicate
FROM pg_trigger AS t
WHERE t.tgname = 'wicket_protection';
COMMENT ON VIEW wicket.protected_tables IS 'the application''s tables and partitions that are protected, and how';
GRANT SELECT ON wicket.protected_tables TO wicket_admin;

-- Protecting runs with the caller's rights, which do not reach the audit log.
CREATE FUNCTION wicket_private.audit_protection(tbl regclass) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    predicate constant text := wicket_private.protection_of(tbl);
BEGIN
    PERFORM wicket_private.audit(
        CASE WHEN predicate IS NULL THEN 'table.unprotect' ELSE 'table.protect' END,
        tbl::text, jsonb_strip_nulls(jsonb_build_object('predicate', predicate)));
END
$$;
COMMENT ON FUNCTION wicket_private.audit_protection IS 'records how a table is protected now';

CREATE FUNCTION wicket_private.drop_protection_policies(tbl regclass) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    policy name;
BEGIN
    FOR policy IN
        SELECT polname FROM pg_policy
        WHERE polrelid = tbl AND polname ~ '^wicket_protection(_(base|insert|update|delete))?$'
    LOOP
        EXECUTE format('DROP POLICY %I ON %s', policy, tbl);
    END LOOP;
END
$$;
COMMENT ON FUNCTION wicket_private.drop_protection_policies IS 'drops the policies that protect() made';

CREATE FUNCTION wicket_private.protect_one(tbl regclass, may_read text, may_write text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    earlier constant text := wicket_private.protection_of(tbl);
    rls record;
BEGIN
    SELECT relrowsecurity AS enabled, relforcerowsecurity AS forced INTO rls FROM pg_class WHERE oid = tbl;
    IF NOT EXISTS (SELECT FROM wicket.protected_tables WHERE table_name = tbl) THEN
        EXECUTE format('CREATE TRIGGER wicket_protection BEFORE TRUNCATE ON %s
                        EXECUTE FUNCTION wicket_private.truncate_by_operator_only(%L, %L)',
                       tbl,
                       CASE WHEN rls.enabled THEN 'was_enabled' ELSE 'was_disabled' END,
                       CASE WHEN rls.forced THEN 'was_forced' ELSE 'was_unforced' END);
    END IF;

    PERFORM wicket_private.drop_protection_policies(tbl);
    EXECUTE format('CREATE POLICY wicket_protection ON %s AS RESTRICTIVE USING (%s)', tbl, may_read);
    IF earlier <> wicket_private.protection_of(tbl) THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('table %s is already protected, by %s', tbl, earlier),
            HINT = 'Call wicket.unprotect() first, in the same transaction.';
    END IF;
    IF may_write IS NOT NULL THEN
        EXECUTE format('CREATE POLICY wicket_protection_insert ON %1$s AS RESTRICTIVE FOR INSERT WITH CHECK (%2$s);
                        CREATE POLICY wicket_protection_update ON %1$s AS RESTRICTIVE FOR UPDATE USING (%2$s);
                        CREATE POLICY wicket_protection_delete ON %1$s AS RESTRICTIVE FOR DELETE USING (%2$s)',
                       tbl, may_write);
    END IF;

    IF NOT EXISTS (SELECT FROM pg_policy WHERE polrelid = tbl AND polpermissive) THEN
        IF wicket_private.before_protection(tbl, 'was_disabled') THEN
            EXECUTE format('CREATE POLICY wicket_protection_base ON %s
                            USING (wicket_private.protection_installed())', tbl);
        ELSE
            RAISE NOTICE 'table % stays closed: it has row-level security on, and no permissive policy', tbl
                USING HINT = format('To open it as far as the protection allows: CREATE POLICY open ON %s USING (true).', tbl);
        END IF;
    END IF;

    EXECUTE format('ALTER TABLE ONLY %s ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY', tbl);
    IF earlier IS NULL OR NOT (rls.enabled AND rls.forced) THEN
        PERFORM wicket_private.audit_protection(tbl);
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.protect_one IS 'protects one table or partition, or repairs its protection';

CREATE FUNCTION wicket_private.before_protection(tbl regclass, state text) RETURNS boolean
LANGUAGE sql STABLE
RETURN EXISTS (SELECT FROM pg_trigger
               WHERE tgrelid = tbl AND tgname = 'wicket_protection' AND strpos(encode(tgargs, 'escape'), state) > 0);
COMMENT ON FUNCTION wicket_private.before_protection IS 'was RLS in this state before the table was protected?';

CREATE FUNCTION wicket_private.protect(tbl regclass, may_read text, may_write text DEFAULT NULL) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    child regclass;
    open_parent regclass;
BEGIN
    PERFORM wicket_private.begin_table_change(part, 'protect'), wicket_private.protect_one(part, may_read, may_write)
    FROM wicket_private.table_tree(tbl) AS part;

    -- A query obeys only the policies of the table that it names.
    SELECT inhrelid, inhparent INTO child, open_parent FROM pg_inherits
    WHERE inhrelid IN (SELECT wicket_private.table_tree(tbl)) AND wicket_private.protection_of(inhparent) IS NULL;
    IF FOUND THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('the rows of table %s would stay open through its parent %s', child, open_parent),
            HINT = 'Protect the parent, which covers its partitions and children.';
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.protect IS 'puts a table and its partitions under predicates, given as SQL';

CREATE FUNCTION wicket.protect_by_agent_group(tbl regclass, agent_group_column name) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.begin_table_change(tbl, 'protect');
    PERFORM wicket_private.protect(tbl, format(
        'wicket.can_access_agent_group(%s)',
        wicket_private.quote_column(tbl, agent_group_column, 'text', 'varchar', 'uuid')));
END
$$;
COMMENT ON FUNCTION wicket.protect_by_agent_group IS
    'limits each actor to the rows of its agent groups; run it again after adding a partition';

CREATE FUNCTION wicket.unprotect(tbl regclass) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    part regclass;
BEGIN
    PERFORM wicket_private.begin_table_change(tbl, 'unprotect');
    FOR part IN
        SELECT table_name FROM wicket.protected_tables
        WHERE table_name IN (SELECT wicket_private.table_tree(tbl))
    LOOP
        PERFORM wicket_private.drop_protection_policies(part);
        -- Policies added since then must not lose their effect.
        IF NOT EXISTS (SELECT FROM pg_policy WHERE polrelid = part)
           AND wicket_private.before_protection(part, 'was_disabled')
        THEN
            EXECUTE format('ALTER TABLE ONLY %s DISABLE ROW LEVEL SECURITY', part);
        END IF;
        IF wicket_private.before_protection(part, 'was_unforced') THEN
            EXECUTE format('ALTER TABLE ONLY %s NO FORCE ROW LEVEL SECURITY', part);
        END IF;
        EXECUTE format('DROP TRIGGER wicket_protection ON %s', part);
        PERFORM wicket_private.audit_protection(part);
    END LOOP;
    RETURN FOUND;
END
$$;
COMMENT ON FUNCTION wicket.unprotect IS 'takes the protection off a table and its partitions; false if it had none';

GRANT EXECUTE ON FUNCTION
    wicket.protect_by_agent_group,
    wicket.unprotect,
    wicket_private.audit_protection,
    wicket_private.before_protection,
    wicket_private.begin_table_change,
    wicket_private.drop_protection_policies,
    wicket_private.protect,
    wicket_private.protect_one,
    wicket_private.protection_of,
    wicket_private.quote_column,
    wicket_private.table_tree
TO wicket_admin;

