CREATE FUNCTION wicket_private.check_choice(value text, what text, VARIADIC choices text[]) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF value <> ALL (choices) THEN
        RAISE check_violation USING
            MESSAGE = format('%s cannot be %s', what, wicket_private.quote_input(value)),
            HINT = format('Write one of these, in lower case: %s.', array_to_string(choices, ', '));
    END IF;
    RETURN true;
END
$$;
COMMENT ON FUNCTION wicket_private.check_choice IS 'true for NULL or a listed value; raises, with the list, for any other';

-- A declaration and a row share these three lists.

CREATE FUNCTION wicket_private.check_engage_mode(value text, what text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN wicket_private.check_choice(value, what, 'pattern', 'mention', 'mention-sticky');
COMMENT ON FUNCTION wicket_private.check_engage_mode IS 'raises for a value that is no engage mode';

CREATE FUNCTION wicket_private.check_session_mode(value text, what text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN wicket_private.check_choice(value, what, 'shared', 'per-thread', 'agent-shared');
COMMENT ON FUNCTION wicket_private.check_session_mode IS 'raises for a value that is no session mode';

CREATE FUNCTION wicket_private.check_sender_policy(value text, what text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN wicket_private.check_choice(value, what, 'strict', 'request_approval', 'decline_notify', 'public');
COMMENT ON FUNCTION wicket_private.check_sender_policy IS 'raises for a value that is no unknown-sender policy';

CREATE FUNCTION wicket_private.check_channel_name(value text, what text) RETURNS boolean
LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_check_channel_name';
COMMENT ON FUNCTION wicket_private.check_channel_name IS 'raises unless the value is an id with no colon';

CREATE FUNCTION wicket_private.check_platform_id(value text, what text) RETURNS boolean
LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_check_platform_id';
COMMENT ON FUNCTION wicket_private.check_platform_id IS 'check_id, with room for the longer ids of chats and threads';

CREATE FUNCTION wicket_private.check_pattern(pattern text) RETURNS boolean
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_check_pattern';
COMMENT ON FUNCTION wicket_private.check_pattern IS
    'raises for an engage pattern that is too long, does not compile or would not match in linear time';

CREATE FUNCTION wicket_private.tidy_name(name text) RETURNS text
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_tidy_name';
COMMENT ON FUNCTION wicket_private.tidy_name IS 'a name from a chat platform, on one line and cut to fit; NULL if it is blank';

GRANT EXECUTE ON FUNCTION
    wicket_private.check_choice,
    wicket_private.check_engage_mode,
    wicket_private.check_session_mode,
    wicket_private.check_sender_policy,
    wicket_private.check_channel_name,
    wicket_private.check_platform_id,
    wicket_private.check_pattern
TO wicket_client;
