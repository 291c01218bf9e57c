-- See src/core/size_limits.c. sql/finish.sql attaches the trigger.

CREATE FUNCTION wicket_private.check_size(value anyelement, what text) RETURNS void
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_check_size';
COMMENT ON FUNCTION wicket_private.check_size IS 'raises 54000 for a text, an array or JSON that is past the general limits';

CREATE FUNCTION wicket_private.limit_row() RETURNS trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'wicket_limit_row';
COMMENT ON FUNCTION wicket_private.limit_row IS 'trigger: check_size() for each new value';
