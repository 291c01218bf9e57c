CREATE FUNCTION wicket_private.unseal_problem(OUT problem text, OUT fix text)
LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_unseal_problem';
COMMENT ON FUNCTION wicket_private.unseal_problem IS 'why unseal() would raise on this machine, or NULL';

CREATE FUNCTION wicket_private.unseal(token text, envelope text) RETURNS text
LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_unseal';
COMMENT ON FUNCTION wicket_private.unseal IS 'the text that was sealed under a token, or NULL';

CREATE FUNCTION wicket.open_envelope(token text, envelope text) RETURNS text
LANGUAGE plpgsql STABLE PARALLEL SAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    visit_id constant uuid := wicket_private.live_visit_id(token)::uuid;
BEGIN
    IF NOT EXISTS (SELECT FROM wicket_private.visitor_sessions WHERE id = visit_id AND mode = 'byoai') THEN
        RETURN NULL;
    END IF;
    RETURN wicket_private.unseal(token, envelope);
END
$$;
COMMENT ON FUNCTION wicket.open_envelope IS 'the API key that a byoai session''s visitor sealed, or NULL for any fault';
GRANT EXECUTE ON FUNCTION wicket.open_envelope TO wicket_host;
