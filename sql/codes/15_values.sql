-- Each check returns true or raises, so that a constraint gives a clear error.
-- Constraints run as the writer, who cannot name anything in wicket_private,
-- so those that call another private function are bound when they are created.

CREATE FUNCTION wicket_private.check_ids(ids text[], what text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (SELECT bool_and(wicket_private.check_id(id, what)) IS NOT FALSE FROM unnest(ids) AS id);
COMMENT ON FUNCTION wicket_private.check_ids IS 'true if every element is a valid id or name; raises otherwise';

CREATE FUNCTION wicket_private.check_glob_length(glob text) RETURNS void
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_check_glob_length';
COMMENT ON FUNCTION wicket_private.check_glob_length IS 'raises 54000 for a glob that is too long';

-- A denial with a stray space or line end would match nothing, and so leave its URIs open.
CREATE FUNCTION wicket_private.check_uri_pattern(pattern text) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.check_glob_length(pattern);
    IF pattern IS NULL OR pattern = '' OR wicket_private.has_control_character(pattern)
       OR octet_length(wicket_private.trim_space(pattern)) < octet_length(pattern)
    THEN
        RAISE invalid_parameter_value USING
            MESSAGE = 'glob must not be null or empty, start or end with a space, or contain control characters',
            HINT = 'Look for a space or a line end that was copied with it.';
    END IF;
    RETURN true;
END
$$;
COMMENT ON FUNCTION wicket_private.check_uri_pattern IS 'true for a glob that may be stored; raises for any other';

GRANT EXECUTE ON FUNCTION wicket_private.check_ids, wicket_private.check_uri_pattern TO wicket_client;

CREATE FUNCTION wicket_private.check_glob_count(globs integer) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    max_globs constant integer := 10000;
BEGIN
    IF globs > max_globs THEN
        RAISE program_limit_exceeded USING
            MESSAGE = 'too many globs',
            DETAIL = format('A role''s globs and a code''s denials may number %s together.', max_globs),
            HINT = 'Cover a whole folder with one glob that ends in "/**".';
    END IF;
    RETURN true;
END
$$;
COMMENT ON FUNCTION wicket_private.check_glob_count IS 'true if one snapshot can hold that many globs; raises otherwise';

CREATE FUNCTION wicket_private.check_denials(denied text[], granted text[]) RETURNS void
LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_check_denials';
COMMENT ON FUNCTION wicket_private.check_denials IS 'raises, with the likely spelling, for a denied glob that meets no granted one';

CREATE FUNCTION wicket_private.uncovered_globs(globs text[], granted text[], denied text[]) RETURNS text[]
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 100 AS 'MODULE_PATHNAME', 'wicket_uncovered_globs';
COMMENT ON FUNCTION wicket_private.uncovered_globs IS 'the globs that may match a URI which no single grant matches and no single denial hides';
GRANT EXECUTE ON FUNCTION wicket_private.uncovered_globs TO wicket_client;

CREATE FUNCTION wicket_private.refuse_negative_limit() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RAISE invalid_parameter_value USING MESSAGE = TG_ARGV[0] || ' must not be negative', HINT = 'Use NULL for no limit.';
END
$$;
COMMENT ON FUNCTION wicket_private.refuse_negative_limit IS 'trigger: raises for the limits that its argument names';

CREATE FUNCTION wicket_private.added_to(before anyarray, after anyarray) RETURNS anyarray
LANGUAGE sql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS 'SELECT ARRAY(SELECT unnest(after) EXCEPT SELECT unnest(before) ORDER BY 1)';
COMMENT ON FUNCTION wicket_private.added_to IS 'the elements that only the second array has, once each; NULL counts as empty';

CREATE FUNCTION wicket_private.new_slug() RETURNS text
LANGUAGE sql PARALLEL SAFE
BEGIN ATOMIC
    -- Eleven base-32 digits of the time in microseconds, then three at random.
    SELECT string_agg(
        substr('0123456789abcdefghjkmnpqrstvwxyz',
               CASE WHEN place >= 0 THEN ((micros >> (5 * place)) & 31)::integer
                    ELSE get_byte(uuid_send(gen_random_uuid()), 0) & 31 END + 1, 1),
        '' ORDER BY place DESC)
    FROM (SELECT (extract(epoch FROM clock_timestamp()) * 1000000)::bigint AS micros) AS clock,
         generate_series(-3, 10) AS place;
END;
COMMENT ON FUNCTION wicket_private.new_slug IS 'a short, URL-safe name that sorts by time';
GRANT EXECUTE ON FUNCTION wicket_private.new_slug TO wicket_client;
