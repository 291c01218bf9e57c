-- Nothing is open to PUBLIC but what policies on applications' tables call.
REVOKE ALL ON ALL ROUTINES IN SCHEMA wicket, wicket_private FROM PUBLIC;

GRANT EXECUTE ON FUNCTION
    wicket.can(text, text),
    wicket.can(text, uuid),
    wicket.can(text, integer),
    wicket.can(text, bigint),
    wicket.can_access_agent_group(text),
    wicket.can_access_agent_group(uuid),
    wicket.can_read_uri,
    wicket.can_write_corpus,
    wicket_private.permitted_keys,
    wicket_private.actor_tenants,
    wicket_private.visited_site,
    wicket_private.uri_bound,
    wicket_private.protection_installed(),
    wicket_private.is_exempt,
    wicket_private.is_unrestricted,
    wicket_private.may_write_parent,
    wicket_private.reads_shared_rows,
    wicket_private.visible_keys,
    wicket_private.cascade_is_exempt(),
    wicket_private.cascade_follows_group,
    wicket_private.refuse_hidden_row(regclass),
    wicket_private.refuse_corpus_row()
TO PUBLIC;

-- UPDATE or DELETE on a whole table would let a client LOCK it. So a client updates
-- by column, and src/tables/client_locks.c lets it delete where the host may.
DO $$
DECLARE
    statement text;
BEGIN
    FOR statement IN
        SELECT format('REVOKE %1$s ON %2$s FROM wicket_client; GRANT %1$s ON %2$s TO wicket_host;', privilege, c.oid::regclass)
               || CASE privilege WHEN 'DELETE' THEN '' ELSE format(
                      'GRANT UPDATE (%s) ON %s TO wicket_client',
                      (SELECT string_agg(quote_ident(attname), ', ') FROM pg_attribute
                       WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped), c.oid::regclass) END
        FROM pg_class AS c, unnest('{UPDATE,DELETE}'::text[]) AS privilege
        WHERE c.relnamespace = 'wicket'::regnamespace AND has_table_privilege('wicket_client', c.oid, privilege)
    LOOP
        EXECUTE statement;
    END LOOP;
END
$$;

-- A function that may write and returns one row must not run once for each column.
DO $$
DECLARE
    routine regprocedure;
BEGIN
    FOR routine IN
        SELECT p.oid FROM pg_proc AS p JOIN pg_type AS t ON t.oid = p.prorettype
        WHERE p.pronamespace = 'wicket'::regnamespace AND p.prokind = 'f' AND p.provolatile = 'v' AND NOT p.proretset
          AND (t.typtype = 'c' OR t.oid = 'record'::regtype)
    LOOP
        EXECUTE format('ALTER FUNCTION %s SUPPORT wicket_private.call_once', routine);
    END LOOP;
END
$$;

-- Every table that can be written directly has the general limits. The trigger's
-- name puts it after "0_stamp", so that restored rows skip it, and before the rest.
DO $$
DECLARE
    tbl regclass;
BEGIN
    FOR tbl IN
        SELECT c.oid FROM pg_class AS c JOIN pg_attribute AS a ON a.attrelid = c.oid AND a.attname = 'stored_at'
        WHERE c.relnamespace = 'wicket'::regnamespace AND c.relkind = 'r'
          AND has_any_column_privilege('wicket_admin', c.oid, 'INSERT, UPDATE')
    LOOP
        EXECUTE format('CREATE TRIGGER "0_values_fit" BEFORE INSERT OR UPDATE ON %s FOR EACH ROW
                        EXECUTE FUNCTION wicket_private.limit_row()', tbl);
    END LOOP;
END
$$;

CALL wicket_private.record_triggers();
