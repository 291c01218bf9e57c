CREATE FUNCTION wicket.glob_match(pattern text, uri text) RETURNS boolean
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 5 AS 'MODULE_PATHNAME', 'wicket_glob_match';
COMMENT ON FUNCTION wicket.glob_match IS
    'does the glob match the whole URI? ** is any run, * any run without a slash, ? one character but a slash';
GRANT EXECUTE ON FUNCTION wicket.glob_match TO wicket_client;


CALL wicket_private.feeds_cache('wicket_private.snapshots', 'corpus_scope', 'id');

CREATE FUNCTION wicket.can_read_uri(owner_id text, uri text, published boolean DEFAULT false) RETURNS boolean
LANGUAGE c STABLE PARALLEL SAFE COST 5 SUPPORT wicket_private.predicate_support
AS 'MODULE_PATHNAME', 'wicket_can_read_uri';
COMMENT ON FUNCTION wicket.can_read_uri IS 'may the current actor read this document of this owner? For use in policies';

CREATE FUNCTION wicket.can_write_corpus(owner_id text) RETURNS boolean
LANGUAGE c STABLE PARALLEL SAFE COST 2 SUPPORT wicket_private.predicate_support
AS 'MODULE_PATHNAME', 'wicket_can_write_corpus';
COMMENT ON FUNCTION wicket.can_write_corpus IS 'may the current actor change this owner''s documents? For use in policies';

CREATE FUNCTION wicket_private.actor_tenants(permission text) RETURNS text[]
LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_actor_tenants';
COMMENT ON FUNCTION wicket_private.actor_tenants IS 'the sites whose documents the bound actor might reach, for an index scan';

CREATE FUNCTION wicket_private.visited_site() RETURNS text
LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_visited_site';
COMMENT ON FUNCTION wicket_private.visited_site IS 'the bound visitor''s site, for an index scan of ranges of its URIs';

CREATE FUNCTION wicket_private.uri_bound(range integer, range_count integer, is_end boolean) RETURNS bytea
LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_uri_bound';
COMMENT ON FUNCTION wicket_private.uri_bound IS 'a bound of one of the ranges that hold the bound visitor''s URIs, for an index scan';

CREATE FUNCTION wicket_private.refuse_corpus_row() RETURNS boolean
LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_refuse_corpus_row';
COMMENT ON FUNCTION wicket_private.refuse_corpus_row IS 'false; raises instead, with the fix, for a user who may write in no site';

CREATE FUNCTION wicket_private.published_expression(columns name[]) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN coalesce(quote_ident(columns[3]), 'false');
COMMENT ON FUNCTION wicket_private.published_expression IS 'whether a row of a corpus is published; with no column for that, none is';

CREATE FUNCTION wicket_private.corpus_parts(rule wicket_private.table_rules, columns name[])
RETURNS SETOF wicket_private.table_part
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT * FROM wicket_private.protection_parts(
        rule,
        may_read => format('wicket.can_read_uri(%I, %I, %s)', columns[1], columns[2], wicket_private.published_expression(columns)),
        may_write => format('wicket.can_write_corpus(%I)', columns[1]),
        may_store => format('wicket.can_write_corpus(%I) OR wicket_private.refuse_corpus_row()', columns[1]));
END;
COMMENT ON FUNCTION wicket_private.corpus_parts IS 'the policies and trigger of a table that is protected as a corpus';

INSERT INTO wicket_private.rule_kinds
VALUES ('corpus', 'protection', '{wicket.can_read_uri}') ON CONFLICT DO NOTHING;
CALL wicket_private.set_hook('corpus_parts', 'wicket_private.corpus_parts');
CALL wicket_private.retire_deleted_ids('wicket.owners', 'corpus');

CREATE FUNCTION wicket.protect_by_corpus(
    tbl regclass, owner_column name, uri_column name, published_column name DEFAULT NULL)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    columns name[];
BEGIN
    PERFORM wicket_private.begin_table_change(tbl, 'protect');
    columns := ARRAY[wicket_private.check_column(tbl, owner_column, 'text', 'varchar'),
                     wicket_private.check_column(tbl, uri_column, 'text', 'varchar')];
    IF published_column IS NOT NULL THEN
        columns := columns || wicket_private.check_column(tbl, published_column, 'boolean');
    END IF;
    PERFORM wicket_private.protect(tbl, 'corpus', columns);
END
$$;
COMMENT ON FUNCTION wicket.protect_by_corpus IS
    'limits a site''s rows to its owner and its group, and visitors to reading those that their code opens';
GRANT EXECUTE ON FUNCTION wicket.protect_by_corpus TO wicket_admin;

