CREATE FUNCTION wicket_private.preview_query(code_id uuid, tbl regclass) RETURNS text
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    site constant text := wicket_private.require_own_code(code_id, 'preview a code');
    columns constant name[] := (SELECT wicket_private.column_names(r.relid, r.columns) FROM wicket_private.table_rules AS r
                                WHERE r.relid = tbl AND r.kind = 'corpus');
BEGIN
    IF columns IS NULL THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('table %s is not a corpus', tbl),
            HINT = 'Name a table that wicket.protect_by_corpus() has protected.';
    END IF;

    -- The column's own collation may serve an index, and may take another owner's id for this one.
    RETURN format('SELECT t.%1$I::text COLLATE "C", %2$s FROM %3$s AS t
                   WHERE t.%4$I = %5$L AND t.%4$I COLLATE "C" = %5$L ORDER BY 1',
                  columns[2], wicket_private.published_expression(columns), tbl, columns[1], site);
END
$$;
COMMENT ON FUNCTION wicket_private.preview_query IS 'the query for the documents of a code''s site; raises unless the actor runs it';

CREATE FUNCTION wicket_private.preview_rows(code_id uuid, query text, granted text[], denied text[])
RETURNS TABLE (uri text, allowed boolean, glob text)
LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'wicket_preview_rows';
COMMENT ON FUNCTION wicket_private.preview_rows IS 'runs the query, and judges each of its URIs as for a visitor of the code';

-- No definer: the table is read with the caller's own rights.
CREATE FUNCTION wicket.preview_code(code_id uuid, tbl regclass) RETURNS TABLE (uri text, allowed boolean, glob text)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT * FROM wicket_private.preview_rows(
        code_id, wicket_private.preview_query(code_id, tbl),
        (SELECT s.corpus_uris FROM wicket_private.snapshots AS s WHERE s.id = preview_code.code_id),
        (SELECT s.denied_corpus FROM wicket_private.snapshots AS s WHERE s.id = preview_code.code_id));
END;
COMMENT ON FUNCTION wicket.preview_code IS 'each of the site''s documents, whether the code opens it, and the glob that opens or hides it';
GRANT EXECUTE ON FUNCTION wicket.preview_code, wicket_private.preview_query, wicket_private.preview_rows TO wicket_client;
