CREATE FUNCTION wicket_private.mend(relation regclass) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.require_operator('mend a table');
    PERFORM wicket_private.enforce_rules(ARRAY[relation::oid], is_strict => false);
END
$$;
COMMENT ON FUNCTION wicket_private.mend IS 'doctor''s fix: does for a relation what the event triggers would have done';
GRANT EXECUTE ON FUNCTION wicket_private.mend TO wicket_admin;

-- The event triggers leave no fault. One can still come from a change of roles, from an
-- old dump, or from DDL that ran while they were off.
CREATE FUNCTION wicket_private.diagnose_tables() RETURNS SETOF wicket_private.finding
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY
    SELECT 'error', f.problem, f.relid::regclass::text,
           CASE WHEN f.repair IS NULL THEN f.hint ELSE format('SELECT wicket_private.mend(%L)', f.relid::regclass) END
    FROM unnest(wicket_private.find_faults(ARRAY(SELECT relid FROM wicket_private.table_rules))) AS f;

    RETURN QUERY
    SELECT 'error', 'a table that is protected by its parent has lost the foreign key, and is closed', r.relid::regclass::text,
           'Add or validate the key. To follow another, call wicket.unprotect() and wicket.protect_by_parent().'
    FROM wicket_private.table_rules AS r WHERE r.kind = 'parent' AND wicket_private.followed_key(r) IS NULL
    UNION ALL
    SELECT 'error', 'a table is protected by a parent that is not protected', r.relid::regclass::text,
           format('Protect %s.', wicket_private.parent_of(r)::regclass)
    FROM wicket_private.table_rules AS r
    WHERE r.kind = 'parent' AND wicket_private.followed_key(r) IS NOT NULL
      AND wicket_private.parent_of(r) NOT IN (SELECT table_name FROM wicket.protected_tables)
    UNION ALL
    SELECT 'warning', 'a protected table exempts a role', format('%I on %s', role_name, r.relid::regclass),
           format('SELECT wicket.protect_by_agent_group(%L, %L, exempt_roles => ''{}'')',
                  r.relid::regclass, (wicket_private.column_names(r.relid, r.columns))[1])
    FROM wicket_private.table_rules AS r, jsonb_array_elements_text(r.settings -> 'exempt_roles') AS role_name
    WHERE NOT r.is_child;

    RETURN QUERY
    SELECT 'error', 'the action of a guarded table is not defined', g.table_name::text,
           format('Define action "%s" again, or call wicket.unguard_table().', g.action)
    FROM wicket.guarded_tables AS g
    WHERE NOT EXISTS (SELECT FROM wicket.actions AS a WHERE a.name = g.action);
END
$$;
COMMENT ON FUNCTION wicket_private.diagnose_tables IS 'doctor: protected and guarded tables that are not as registered';

-- A protection's first column holds the group, the site owner or the parent. A partition's keys are its parent's.
CREATE FUNCTION wicket_private.diagnose_keys() RETURNS SETOF wicket_private.finding
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY
    WITH protected AS (
        SELECT r.relid, r.columns[1] AS attnum, (wicket_private.column_names(r.relid, r.columns))[1] AS attname, c.relkind,
               wicket_private.followed_key(r) AS followed_key, wicket_private.parent_of(r) AS follows,
               ARRAY(SELECT unnest(partattrs) FROM pg_partitioned_table WHERE partrelid = r.relid) AS partition_key
        FROM wicket_private.table_rules AS r JOIN pg_class AS c ON c.oid = r.relid
        WHERE r.purpose = 'protection')
    SELECT 'warning', 'a protected table has no index on its column', p.relid::regclass::text,
           format('CREATE INDEX ON %s (%I)', p.relid::regclass, p.attname)
    FROM protected AS p
    WHERE p.relkind = 'r' AND p.attname IS NOT NULL
      AND NOT EXISTS (SELECT FROM pg_index AS i
                      WHERE i.indrelid = p.relid AND i.indkey[0] = p.attnum AND i.indisvalid AND i.indpred IS NULL)
    UNION ALL
    -- A clash on a key that the database generates tells nothing about a row. PostgreSQL
    -- makes a partitioned table add its partition key to that.
    SELECT 'warning', 'a unique key of a protected table can cross groups', i.indexrelid::regclass::text,
           format('Add column %I to the key: a clash tells an actor that a hidden row has the value.', p.attname)
    FROM protected AS p JOIN pg_index AS i ON i.indrelid = p.relid,
         LATERAL (SELECT (i.indkey::smallint[])[:i.indnkeyatts - 1]) AS k (columns)
    WHERE (i.indisunique OR i.indisexclusion) AND p.attnum <> ALL (k.columns)
      AND NOT wicket_private.has_parent(i.indexrelid)
      AND NOT (i.indisprimary AND EXISTS (SELECT FROM pg_attribute AS a
                                          WHERE a.attrelid = p.relid AND a.attnum = ANY (k.columns)
                                            AND k.columns <@ (a.attnum || p.partition_key)
                                            AND (a.atthasdef OR a.attidentity <> '')))
    UNION ALL
    SELECT 'warning', 'a foreign key between protected tables can cross groups', format('%I on %s', k.conname, k.conrelid::regclass),
           CASE WHEN child.follows IS NOT DISTINCT FROM parent.follows
                THEN format('Add column %I to the key, referring to %I', child.attname, parent.attname)
                ELSE 'Protect both tables by a column for the group, and add it to the key'
           END || ': a row can now refer to a hidden one.'
    FROM pg_constraint AS k JOIN protected AS child ON child.relid = k.conrelid JOIN protected AS parent ON parent.relid = k.confrelid
    WHERE k.contype = 'f' AND k.conparentid = 0 AND k.oid IS DISTINCT FROM child.followed_key
      AND (child.attnum, parent.attnum) NOT IN (SELECT * FROM unnest(k.conkey, k.confkey))
      -- A key that contains the followed one refers to the same row.
      AND NOT EXISTS (SELECT FROM pg_constraint AS f
                      WHERE f.oid = child.followed_key AND f.confrelid = k.confrelid
                        AND NOT EXISTS (SELECT * FROM unnest(f.conkey, f.confkey)
                                        EXCEPT SELECT * FROM unnest(k.conkey, k.confkey)))
    UNION ALL
    SELECT DISTINCT 'warning', 'an open table refers to a protected one', k.conrelid::regclass::text,
           'Protect it, revoke SELECT from hosts and clients, or call wicket.declare_unprotected().'
    FROM pg_constraint AS k JOIN protected AS parent ON parent.relid = k.confrelid
    WHERE k.contype = 'f' AND k.conparentid = 0 AND k.conrelid NOT IN (SELECT relid FROM protected)
      AND NOT wicket_private.is_declared(k.conrelid)
      AND EXISTS (SELECT FROM pg_roles AS r
                  WHERE has_any_column_privilege(r.oid, k.conrelid, 'SELECT') AND wicket_private.reaches_actors(r.oid));
END
$$;
COMMENT ON FUNCTION wicket_private.diagnose_keys IS 'doctor: keys that are missing from a protected table, or reach past its protection';
