-- What the prune functions share.

CREATE FUNCTION wicket_private.begin_pruning(what text, before timestamptz) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.require_operator('prune ' || what), wicket_private.require_writable('prune ' || what);
    IF before IS NULL THEN
        RAISE invalid_parameter_value USING
            MESSAGE = 'before must not be null', HINT = 'Pass the time of the oldest row to keep.';
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.begin_pruning IS 'raises unless the operator has given a time, and can write';

CREATE FUNCTION wicket_private.end_pruning(table_name text, before timestamptz, removed bigint, detail jsonb DEFAULT '{}')
RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.audit(table_name || '.prune', NULL, jsonb_build_object('before', before, 'removed', removed) || detail);
    RETURN removed;
END
$$;
COMMENT ON FUNCTION wicket_private.end_pruning IS 'records a pruning in the audit log, and returns removed';

-- The foreign keys come from the catalog, so that an application's own count too.
-- The caller locks the rows first, so that no new row can refer to them.
CREATE FUNCTION wicket_private.referred_to(tbl regclass, ids anyarray, ignored regclass[] DEFAULT '{}') RETURNS SETOF anyelement
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET row_security = off AS $$
DECLARE
    query text;
BEGIN
    FOR query IN
        SELECT format('SELECT t.id FROM %s AS t WHERE t.id = ANY ($1) AND EXISTS (SELECT FROM %s AS r WHERE %s)',
                      tbl, k.conrelid::regclass,
                      string_agg(format('r.%I = t.%I', referring.attname, referred.attname), ' AND '))
        FROM pg_constraint AS k CROSS JOIN unnest(k.conkey, k.confkey) AS pair (from_column, to_column)
        JOIN pg_attribute AS referring ON (referring.attrelid, referring.attnum) = (k.conrelid, pair.from_column)
        JOIN pg_attribute AS referred ON (referred.attrelid, referred.attnum) = (k.confrelid, pair.to_column)
        WHERE k.confrelid = tbl AND k.conparentid = 0 AND k.conrelid <> ALL (ignored)
        GROUP BY k.oid, k.conrelid
    LOOP
        RETURN QUERY EXECUTE query USING ids;
    END LOOP;
END
$$;
COMMENT ON FUNCTION wicket_private.referred_to IS 'those of a table''s ids to which a foreign key refers, from any table but those ignored';
