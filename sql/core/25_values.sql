CREATE FUNCTION wicket_private.check_id(id text, what text) RETURNS boolean
LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_check_id';
COMMENT ON FUNCTION wicket_private.check_id IS 'true for a valid id or name; raises for any other, NULL too';
GRANT EXECUTE ON FUNCTION wicket_private.check_id TO wicket_client;

CREATE FUNCTION wicket_private.random_hex(bytes integer) RETURNS text
LANGUAGE c STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_random_hex';
COMMENT ON FUNCTION wicket_private.random_hex IS 'random bytes fit for a secret, in lower-case hex';

CREATE FUNCTION wicket_private.secret_hash(secret text) RETURNS bytea
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_secret_hash';
COMMENT ON FUNCTION wicket_private.secret_hash IS 'the form in which a secret is stored';

