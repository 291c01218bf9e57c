-- The registry says which tables are protected or guarded, and how. Each partition
-- and inheritance child has a row of its own, which it keeps when it is detached.
--
-- The rows hold OIDs and column numbers, so they follow renames and survive pg_upgrade.
-- They are neither dumped nor replicated. A dump of any kind carries the policies and
-- triggers, and 45_adopt.sql registers a table again as those are restored.

-- For each kind, the hook KIND_parts derives the policies and triggers from a rule and its column names.
CREATE TABLE wicket_private.rule_kinds (
    kind text PRIMARY KEY,
    purpose text NOT NULL CHECK (purpose IN ('protection', 'guard')),
    marker_functions text[] NOT NULL
);
COMMENT ON TABLE wicket_private.rule_kinds IS 'the ways to protect or guard a table; each room adds its own';
COMMENT ON COLUMN wicket_private.rule_kinds.marker_functions IS 'a restored policy or trigger that calls one of these is of this kind';
CALL wicket_private.register_table('wicket_private.rule_kinds', 'WHERE false');

CREATE TABLE wicket_private.table_rules (
    relid oid,
    purpose text,
    kind text NOT NULL,
    columns smallint[] NOT NULL,
    settings jsonb NOT NULL,
    is_child boolean NOT NULL,
    was_enabled boolean NOT NULL,
    was_forced boolean NOT NULL,
    has_base boolean NOT NULL,
    is_narrowed boolean NOT NULL DEFAULT false,
    PRIMARY KEY (relid, purpose)
);
COMMENT ON TABLE wicket_private.table_rules IS 'the protection and the guard of each of the application''s tables';
COMMENT ON COLUMN wicket_private.table_rules.is_child IS 'has_parent(), which cannot be asked once the table is dropped';
COMMENT ON COLUMN wicket_private.table_rules.was_enabled IS 'with was_forced, the row-level security that unprotect() goes back to';
COMMENT ON COLUMN wicket_private.table_rules.has_base IS 'the table needs a permissive policy of ours, having none of its own';
COMMENT ON COLUMN wicket_private.table_rules.is_narrowed IS 'our permissive policy, here and on each child, admits only the operator';
CALL wicket_private.register_table('wicket_private.table_rules', 'WHERE false');

CREATE TABLE wicket_private.declarations (
    name text PRIMARY KEY,
    reason text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
COMMENT ON TABLE wicket_private.declarations IS 'the views and tables that the operator leaves open on purpose';
CALL wicket_private.register_table('wicket_private.declarations');

CREATE TABLE wicket_private.declared_relations (
    relid oid PRIMARY KEY,
    name text NOT NULL UNIQUE
);
COMMENT ON TABLE wicket_private.declared_relations IS 'what each declaration names in this database';
CALL wicket_private.register_table('wicket_private.declared_relations', 'WHERE false');

-- SQL that decides by the registry's rows calls this first, once the relation is locked.
CREATE FUNCTION wicket_private.require_current_rules(relid oid) RETURNS void
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'wicket_require_current_rules';
COMMENT ON FUNCTION wicket_private.require_current_rules IS
    'raises 40001 if a rule or declaration of the relation, a parent or a descendant has changed since the snapshot';

CREATE FUNCTION wicket_private.has_parent(relid oid) RETURNS boolean
LANGUAGE sql STABLE RETURN EXISTS (SELECT FROM pg_inherits WHERE inhrelid = relid);
COMMENT ON FUNCTION wicket_private.has_parent IS 'is it a partition or an inheritance child?';

-- No event trigger fires when a temporary relation goes at the end of its session or transaction.
CREATE FUNCTION wicket_private.require_permanent(relid oid) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF (SELECT relpersistence FROM pg_class WHERE oid = relid) = 't' THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('%s is temporary, and cannot be protected, guarded or declared open', relid::regclass),
            HINT = 'Create it in an ordinary schema. A temporary table cannot have a protected or guarded parent either.';
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.require_permanent IS 'raises for a relation that the registry cannot hold';

CREATE FUNCTION wicket_private.is_declared(relid oid) RETURNS boolean
LANGUAGE sql STABLE RETURN EXISTS (SELECT FROM wicket_private.declared_relations AS d WHERE d.relid = is_declared.relid);
COMMENT ON FUNCTION wicket_private.is_declared IS 'is the relation left open on purpose?';

CREATE FUNCTION wicket_private.covered_tree(tbl regclass) RETURNS SETOF oid
LANGUAGE sql STABLE
BEGIN ATOMIC
    WITH RECURSIVE tree (relid) AS (
        SELECT tbl::oid
        UNION
        SELECT i.inhrelid FROM pg_inherits AS i JOIN tree ON i.inhparent = tree.relid
        WHERE NOT wicket_private.is_declared(i.inhrelid))
    SELECT relid FROM tree;
END;
COMMENT ON FUNCTION wicket_private.covered_tree IS 'a table with its partitions and children at any depth, less those left open';

CREATE FUNCTION wicket_private.column_names(relid oid, columns smallint[]) RETURNS name[]
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN ARRAY(SELECT (SELECT attname FROM pg_attribute WHERE attrelid = relid AND attnum = c.number AND NOT attisdropped)
                 FROM unnest(columns) WITH ORDINALITY AS c (number, place) ORDER BY c.place);
END
$$;
COMMENT ON FUNCTION wicket_private.column_names IS 'the present names of numbered columns; NULL for one that is gone';
GRANT EXECUTE ON FUNCTION wicket_private.column_names TO wicket_admin;

-- A restore forces row-level security on a protected table early, and enables it late.
-- So a child that has it forced gets no base policy, unless the dump brings one.
CREATE FUNCTION wicket_private.register_rule(tbl oid, rule_kind text, names name[], rule_settings jsonb) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.require_permanent(tbl);
    INSERT INTO wicket_private.table_rules
    SELECT tbl, k.purpose, k.kind,
           ARRAY(SELECT (SELECT attnum FROM pg_attribute WHERE attrelid = tbl AND attname = n.name)
                 FROM unnest(names) WITH ORDINALITY AS n (name, place) ORDER BY n.place),
           rule_settings, wicket_private.has_parent(tbl),
           c.relrowsecurity, c.relforcerowsecurity,
           k.purpose = 'protection' AND NOT (c.relrowsecurity OR c.relforcerowsecurity)
    FROM wicket_private.rule_kinds AS k, pg_class AS c
    WHERE k.kind = rule_kind AND c.oid = tbl
    ON CONFLICT (relid, purpose) DO UPDATE
    SET kind = excluded.kind, columns = excluded.columns, settings = excluded.settings;
    IF NOT FOUND THEN
        RAISE serialization_failure USING
            MESSAGE = format('table %s is newer than this transaction''s snapshot', tbl::regclass),
            HINT = 'Run the transaction again.';
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.register_rule IS 'writes one table''s row in the registry; enforce_rules() then applies it';
