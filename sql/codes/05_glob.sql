CREATE FUNCTION wicket.glob_match(pattern text, uri text) RETURNS boolean
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 5 AS 'MODULE_PATHNAME', 'wicket_glob_match';
COMMENT ON FUNCTION wicket.glob_match IS
    'does the glob match the whole URI? ** is any run, * any run without a slash, ? one character but a slash';
GRANT EXECUTE ON FUNCTION wicket.glob_match TO wicket_client;

