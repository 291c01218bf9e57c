CALL wicket_private.feeds_cache('wicket_private.snapshots', 'corpus_scope', 'id');
CALL wicket_private.feeds_cache('wicket.owners', 'corpus_owner', 'id', '{id}');

CREATE FUNCTION wicket.can_read_uri(owner_id text, uri text, published boolean DEFAULT false) RETURNS boolean
LANGUAGE c STABLE PARALLEL SAFE COST 5 SUPPORT wicket_private.predicate_support
AS 'MODULE_PATHNAME', 'wicket_can_read_uri';
COMMENT ON FUNCTION wicket.can_read_uri IS 'may the current actor read this document of this owner? For use in policies';

CREATE FUNCTION wicket.can_write_corpus(owner_id text) RETURNS boolean
LANGUAGE c STABLE PARALLEL SAFE COST 2 SUPPORT wicket_private.predicate_support
AS 'MODULE_PATHNAME', 'wicket_can_write_corpus';
COMMENT ON FUNCTION wicket.can_write_corpus IS 'is the current actor this owner, or the operator? For use in policies';

CREATE FUNCTION wicket_private.actor_tenant() RETURNS text
LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_actor_tenant';
COMMENT ON FUNCTION wicket_private.actor_tenant IS 'the one owner whose rows the bound actor might reach, for an index scan';

CREATE FUNCTION wicket_private.refuse_corpus_row() RETURNS boolean
LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_refuse_corpus_row';
COMMENT ON FUNCTION wicket_private.refuse_corpus_row IS 'false; raises instead, with the fix, for a user who is not an owner';

CREATE FUNCTION wicket.protect_by_corpus(
    tbl regclass, owner_column name, uri_column name, published_column name DEFAULT NULL)
RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    owner_id text;
    published text := 'false';
BEGIN
    PERFORM wicket_private.begin_table_change(tbl, 'protect');
    owner_id := wicket_private.quote_column(tbl, owner_column, 'text', 'varchar');
    IF published_column IS NOT NULL THEN
        published := wicket_private.quote_column(tbl, published_column, 'boolean');
    END IF;
    PERFORM wicket_private.protect(
        tbl,
        may_read => format('wicket.can_read_uri(%s, %s, %s)',
                           owner_id, wicket_private.quote_column(tbl, uri_column, 'text', 'varchar'), published),
        may_write => format('wicket.can_write_corpus(%s)', owner_id),
        refusal => 'wicket_private.refuse_corpus_row()');
END
$$;
COMMENT ON FUNCTION wicket.protect_by_corpus IS
    'limits owners to their own rows, and visitors to reading those that their code opens; run it again after adding a partition';
GRANT EXECUTE ON FUNCTION wicket.protect_by_corpus TO wicket_admin;

