-- A fault is a difference between the registry and the catalog. These functions only
-- read. enforce_rules() mends what they find, and doctor() reports it.

CREATE TYPE wicket_private.table_fault AS (relid oid, step text, problem text, repair text, hint text);
COMMENT ON TYPE wicket_private.table_fault IS 'what is wrong with a relation, with the SQL that mends it or else a hint';

-- A table that follows a foreign key has other policies while that key is gone. Changing
-- from one set to the other is a single fault, and only closing has anything to tell.
CREATE FUNCTION wicket_private.key_faults(rule wicket_private.table_rules) RETURNS SETOF wicket_private.table_fault
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    keyless wicket_private.table_rules := rule;
    is_closed boolean;
    repair text;
BEGIN
    keyless.settings := '{}';
    is_closed := (SELECT bool_and(wicket_private.has_part(rule.relid, p)) FROM wicket_private.parts_of(keyless) AS p);
    IF is_closed = (wicket_private.followed_key(rule) IS NULL) THEN
        RETURN;
    END IF;

    repair := (SELECT string_agg(wicket_private.create_part_sql(rule.relid, p), '; ')
               FROM wicket_private.parts_of(rule) AS p WHERE NOT wicket_private.has_part(rule.relid, p));
    RETURN QUERY
    SELECT rule.relid, 'key',
           CASE WHEN is_closed THEN 'a protected table is closed, though the foreign key to its parent is back'
                ELSE 'a protected table has no valid foreign key to its parent' END,
           repair,
           CASE WHEN NOT (is_closed OR relispartition) THEN 'Only the operator reaches its rows until that key is back.' END
    FROM pg_class WHERE oid = rule.relid;
END
$$;
COMMENT ON FUNCTION wicket_private.key_faults IS 'whether a table that is protected by its parent has to be closed or opened';

CREATE FUNCTION wicket_private.rule_faults(rule wicket_private.table_rules) RETURNS SETOF wicket_private.table_fault
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    tbl constant regclass := rule.relid;
    subject constant text := CASE rule.purpose WHEN 'guard' THEN 'a guarded table' ELSE 'a protected table' END;
BEGIN
    IF array_position(wicket_private.column_names(tbl, rule.columns), NULL) IS NOT NULL THEN
        RETURN NEXT ROW(rule.relid, 'parts'::text, subject || ' has lost a column that its rule reads', NULL::text,
                        'Call wicket.unprotect() or wicket.unguard_table(), and name its present columns.'::text);
        RETURN;
    END IF;

    -- Permissive policies add up, so ours would cancel the application's. It does not
    -- come back when that one is dropped, which would widen what an actor reaches.
    IF rule.has_base AND EXISTS (SELECT FROM pg_policy WHERE polrelid = tbl AND polpermissive
                                                         AND wicket_private.purpose_of_name(polname) IS NULL) THEN
        RETURN NEXT ROW(rule.relid, 'registry'::text, 'a protected table has a permissive policy of its own'::text,
                        format('SELECT wicket_private.disable_base_policy(%s)', rule.relid), NULL::text);
        rule.has_base := false;
    END IF;

    IF rule.kind = 'parent' THEN
        RETURN QUERY SELECT * FROM wicket_private.key_faults(rule);
        IF FOUND THEN
            RETURN;
        END IF;
    END IF;

    RETURN QUERY
    WITH wanted AS (SELECT p AS part, p.type, p.name FROM wicket_private.parts_of(rule) AS p)
    SELECT rule.relid, 'surplus', format('%s has a %s %s that its rule does not call for', subject, lower(p.type), p.name),
           format('DROP %s %I ON %s', p.type, p.name, tbl), NULL
    FROM wicket_private.present_parts(tbl, rule.purpose) AS p
    WHERE (p.type, p.name) NOT IN (SELECT type, name FROM wanted)
    UNION ALL
    SELECT rule.relid, 'parts', format('%s %s of %s is missing or changed', lower(type), name, subject),
           wicket_private.create_part_sql(tbl, part), NULL
    FROM wanted WHERE NOT wicket_private.has_part(tbl, part)
    UNION ALL
    SELECT rule.relid, 'parts', 'a protected table has row-level security off, or not forced',
           format('ALTER TABLE ONLY %s ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY', tbl), NULL
    FROM pg_class WHERE oid = tbl AND rule.purpose = 'protection' AND NOT (relrowsecurity AND relforcerowsecurity);
END
$$;
COMMENT ON FUNCTION wicket_private.rule_faults IS 'how a table differs from its row in the registry';

CREATE FUNCTION wicket_private.narrows_children(rule wicket_private.table_rules) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN rule.purpose = 'protection' AND (rule.is_narrowed OR EXISTS (
        SELECT FROM pg_policy WHERE polrelid = rule.relid AND wicket_private.purpose_of_name(polname) IS NULL));
END
$$;
COMMENT ON FUNCTION wicket_private.narrows_children IS 'may the table hide a row that its protection alone would give?';

-- A query obeys only the policies of the table that it names, so a parent and its child
-- need the same protection. The parent's own policies cannot be copied, since they may
-- refer to it by name, so a child that would escape them is left to the operator.
-- Row triggers fire on the child, however it is reached.
CREATE FUNCTION wicket_private.inheritance_faults(parent oid, child oid) RETURNS SETOF wicket_private.table_fault
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    above wicket_private.table_rules;
    below wicket_private.table_rules;
    rule_purpose text;
    state text;
BEGIN
    FOREACH rule_purpose IN ARRAY ARRAY['protection', 'guard'] LOOP
        state := CASE rule_purpose WHEN 'guard' THEN 'guarded' ELSE 'protected' END;
        SELECT * INTO above FROM wicket_private.table_rules WHERE relid = parent AND purpose = rule_purpose;
        SELECT * INTO below FROM wicket_private.table_rules WHERE relid = child AND purpose = rule_purpose;
        IF above.relid IS NULL THEN
            RETURN QUERY
            SELECT parent, 'inherit', 'the parent of a protected table is not protected', NULL,
                   format('Protect the parent first: the rows of %s would be open through it.', child::regclass)
            WHERE below.purpose = 'protection';
        ELSIF below.relid IS NOT NULL THEN
            RETURN QUERY
            SELECT child, 'inherit', format('a child table is not %s as its parent is', state), NULL,
                   format('Give it the same %s as %s, or none.', rule_purpose, parent::regclass)
            WHERE (above.kind, above.settings, wicket_private.column_names(parent, above.columns))
                  <> (below.kind, below.settings, wicket_private.column_names(child, below.columns))
            UNION ALL
            SELECT child, 'registry', 'a child table gives rows that its parent''s own policies may hide',
                   format('SELECT wicket_private.narrow_base_policy(%s)', child), NULL
            WHERE NOT below.is_narrowed AND wicket_private.narrows_children(above);
        ELSIF NOT wicket_private.is_declared(child) THEN
            RETURN QUERY
            SELECT child, 'inherit', format('a child of a %s table is not %1$s', state),
                   CASE WHEN relkind <> 'f' THEN format(
                       'SELECT wicket_private.inherit_rule(%s, %L, %L, %L)',
                       child, above.kind, wicket_private.column_names(parent, above.columns), above.settings) END,
                   format('A foreign table cannot be %s. Call wicket.declare_unprotected() on it before it is attached.', state)
            FROM pg_class WHERE oid = child;
        END IF;
    END LOOP;
END
$$;
COMMENT ON FUNCTION wicket_private.inheritance_faults IS 'how a partition or child differs from its parent';

CREATE FUNCTION wicket_private.find_faults(relids oid[]) RETURNS wicket_private.table_fault[]
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    -- A foreign key comes to a partitioned table and its partitions at once.
    relids := relids || ARRAY(SELECT wicket_private.covered_tree(relid) FROM wicket_private.table_rules
                              WHERE relid = ANY (relids) AND kind = 'parent');
    RETURN ARRAY(
        SELECT f FROM wicket_private.table_rules AS r, wicket_private.rule_faults(r) AS f
        WHERE r.relid = ANY (relids) AND EXISTS (SELECT FROM pg_class WHERE oid = r.relid OFFSET 0)
        UNION ALL
        SELECT f
        FROM (SELECT inhparent, inhrelid FROM pg_inherits WHERE inhrelid = ANY (relids)
              UNION
              SELECT i.inhparent, i.inhrelid
              FROM wicket_private.table_rules AS r JOIN pg_inherits AS i ON i.inhparent = r.relid
              WHERE r.relid = ANY (relids)
                AND NOT EXISTS (SELECT FROM wicket_private.table_rules AS c
                                WHERE (c.relid, c.purpose) = (i.inhrelid, r.purpose)
                                  AND (c.is_narrowed OR NOT wicket_private.narrows_children(r)))
             ) AS edge, wicket_private.inheritance_faults(edge.inhparent, edge.inhrelid) AS f
        UNION ALL
        SELECT f FROM wicket_private.readers_of(relids) AS reader, wicket_private.reader_faults(reader) AS f);
END
$$;
COMMENT ON FUNCTION wicket_private.find_faults IS 'the faults of some relations, of their children, and of whatever reads them';
