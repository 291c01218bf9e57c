CREATE FUNCTION wicket_private.check_id(id text, what text) RETURNS boolean
LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_check_id';
COMMENT ON FUNCTION wicket_private.check_id IS 'true for a valid id or name; raises for any other, NULL too';
GRANT EXECUTE ON FUNCTION wicket_private.check_id TO wicket_client;

CREATE FUNCTION wicket_private.is_valid_id(id text) RETURNS boolean
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_is_valid_id';
COMMENT ON FUNCTION wicket_private.is_valid_id IS 'would check_id() pass it? For where bad input must not raise';

CREATE FUNCTION wicket_private.has_control_character(string text) RETURNS boolean
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_has_control_character';
COMMENT ON FUNCTION wicket_private.has_control_character IS 'does the text hold a character that no id or name may?';

CREATE FUNCTION wicket_private.check_bytes(value text, max_bytes integer, what text) RETURNS boolean
LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_check_bytes';
COMMENT ON FUNCTION wicket_private.check_bytes IS 'true for NULL or a text within the limit; raises 54000 otherwise';
GRANT EXECUTE ON FUNCTION wicket_private.check_bytes TO wicket_client;

-- Months and days vary in length, so '1 month -29 days' can be negative although it equals '1 day'.
-- A month may be two days short of 30, and a change of the clocks takes an hour from it or from a day.
-- For the same reason a trigger compares intervals as text, to tell whether one has changed.
CREATE FUNCTION wicket_private.uncertain_seconds(duration interval) RETURNS numeric
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN 3600 * (49 * abs(12 * extract(year FROM duration) + extract(month FROM duration)) + abs(extract(day FROM duration)));
COMMENT ON FUNCTION wicket_private.uncertain_seconds IS 'the most by which an interval''s real length can differ from its epoch';

CREATE FUNCTION wicket_private.earliest_start(period interval) RETURNS timestamptz
LANGUAGE sql STABLE PARALLEL SAFE
RETURN now() - make_interval(secs => extract(epoch FROM period) + wicket_private.uncertain_seconds(period) + 3600);
COMMENT ON FUNCTION wicket_private.earliest_start IS 'a time before any rolling period that ends from an hour ago on, in any time zone';

CREATE FUNCTION wicket_private.check_duration(duration interval, what text, longest text DEFAULT '100 years') RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF (extract(epoch FROM duration) > wicket_private.uncertain_seconds(duration) AND duration <= longest::interval) IS NOT TRUE THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('%s must be a positive interval of at most %s', what, longest),
            HINT = 'Write it like ''7 days'' or ''90 minutes''.';
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.check_duration IS 'raises unless a lifetime or a period is positive from any date, and not too long';

CREATE FUNCTION wicket_private.quote_input(typed text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE RETURN coalesce(to_json(left(typed, 60))::text, 'null');
COMMENT ON FUNCTION wicket_private.quote_input IS 'the start of some bad input, quoted and escaped for a message';
GRANT EXECUTE ON FUNCTION wicket_private.quote_input TO wicket_admin;

CREATE FUNCTION wicket_private.trim_space(typed text) RETURNS text
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_trim_space';
COMMENT ON FUNCTION wicket_private.trim_space IS 'typed text, without the spaces and line ends around it';

CREATE FUNCTION wicket_private.trim_to_null(typed text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN nullif(wicket_private.trim_space(typed), '');
COMMENT ON FUNCTION wicket_private.trim_to_null IS 'trim_space(), but NULL for blank text';

CREATE FUNCTION wicket_private.fold_name(typed text) RETURNS text
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_fold_name';
COMMENT ON FUNCTION wicket_private.fold_name IS 'a typed name, trimmed and in lower case';

CREATE FUNCTION wicket_private.random_hex(bytes integer) RETURNS text
LANGUAGE c STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_random_hex';
COMMENT ON FUNCTION wicket_private.random_hex IS 'random bytes fit for a secret, in lower-case hex';

CREATE FUNCTION wicket_private.new_secret(letter text) RETURNS text
LANGUAGE sql PARALLEL SAFE RETURN 'wk' || letter || '_' || wicket_private.random_hex(32);
COMMENT ON FUNCTION wicket_private.new_secret IS 'a token (t) or a member key (m)';

CREATE FUNCTION wicket_private.new_secret_pattern() RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN '(?i)wk[tm]_[0-9a-f]{64}';
COMMENT ON FUNCTION wicket_private.new_secret_pattern IS 'a regular expression for what new_secret() makes';
GRANT EXECUTE ON FUNCTION wicket_private.new_secret_pattern TO wicket_admin;

CREATE FUNCTION wicket_private.credential_fits(credential text) RETURNS boolean
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_credential_fits';
COMMENT ON FUNCTION wicket_private.credential_fits IS 'is it short enough to be looked up?';

CREATE FUNCTION wicket_private.secret_hash(secret text) RETURNS bytea
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_secret_hash';
COMMENT ON FUNCTION wicket_private.secret_hash IS 'the form in which a secret is stored';

CREATE FUNCTION wicket_private.check_list_length(names text[], what text) RETURNS void
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    max_names constant integer := 1000;
BEGIN
    IF cardinality(names) > max_names THEN
        RAISE program_limit_exceeded USING
            MESSAGE = format('too many %ss', what), DETAIL = format('The limit is %s.', max_names);
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.check_list_length IS 'raises 54000 for a list that is too long for a role, a token or an embed';

CREATE FUNCTION wicket_private.is_permission_name(name text) RETURNS boolean
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_is_permission_name';
COMMENT ON FUNCTION wicket_private.is_permission_name IS 'can a role, an action or a token name this permission?';

CREATE FUNCTION wicket_private.permission_names(typed text[]) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    names text[];
BEGIN
    IF typed IS NULL THEN
        RAISE invalid_parameter_value USING
            MESSAGE = 'permissions must not be null', HINT = 'List them, like ''{read,invoices.write}''.';
    END IF;
    PERFORM wicket_private.check_list_length(typed, 'permission');

    names := ARRAY(SELECT DISTINCT name COLLATE "C" FROM unnest(typed) AS one, wicket_private.fold_name(one) AS name
                   WHERE wicket_private.check_id(name, 'permission') ORDER BY 1);
    IF EXISTS (SELECT FROM unnest(names) AS name WHERE NOT wicket_private.is_permission_name(name)) THEN
        RAISE invalid_parameter_value USING
            MESSAGE = 'a permission must not contain an asterisk or a comma',
            HINT = 'There are no wildcards. Give each permission as an element of its own.';
    END IF;
    RETURN names;
END
$$;
COMMENT ON FUNCTION wicket_private.permission_names IS 'permissions in lower case, in order and once each; raises for a bad one';
