-- A view, so that the built-in patterns are never dumped, edited or lost.
--
-- The regex engine tries each possible start in turn, so a pattern takes linear
-- time only if a start that fails late cannot overlap one that succeeds. Hence
-- whatever follows an unbounded run here is optional, or ends all such starts.
-- None has a lookbehind, which would read the text from its start for each match.
CREATE VIEW wicket.builtin_secret_patterns (name, pattern) AS VALUES
    ('wicket_token', wicket_private.new_secret_pattern()),
    -- A key that is cut short ends with its JSON string.
    ('private_key', E'-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?:-{0,4}(?:[^-"]|"(?![]}]|, ?"\\w{1,30}":)))*'
                    '(?:-{5,6}END [A-Z0-9 ]{1,50}-----)?'),
    ('jwt', E'eyJ[\\w-]{8,}(?:\\.[\\w-]*){2}(?:\\.[\\w-]+){0,2}'),
    -- Too many words end in "sk" for it to count anywhere but at a word's start, or after an escape.
    ('openai_anthropic', E'(?:\\m(?:[bfnrt]|(?:u[0-9A-Fa-f]{3}|[0-9])[0-9A-Fa-f])?|_|%[A-Fa-f][0-9A-Fa-f])sk-[\\w-]{20,}'),
    ('stripe', '(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}'),
    ('github', E'gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\\w{22,}'),
    ('gitlab', E'glpat-[\\w-]{20,}'),
    ('slack', '(?:xox[abeoprs]|xapp)-[A-Za-z0-9-]{10,}'),
    ('telegram', E'[0-9]{6,16}(?::|%3[Aa])(?:A[\\w-]{33,}|[\\w-]{35}(?![\\w-]))'),
    ('discord', E'[MNO][\\w-]{23,27}\\.[\\w-]{6}\\.[\\w-]{27,}'),
    ('chat_webhook', E'(?:hooks\\.slack\\.com/services|discord(?:app)?\\.com/api/webhooks)/[\\w/-]{30,}'),
    ('aws', '(?:AKIA|ASIA)[A-Z0-9]{16,}'),
    ('google', E'AIza[\\w-]{35,}|ya29(?:\\.[\\w-]{1,3})?\\.[\\w-]{20,}(?:\\.[\\w-]+)*|1//0[\\w-]{40,}|GOCSPX-[\\w-]{20,}'),
    ('hugging_face', 'hf_[A-Za-z0-9]{30,}'),
    ('groq_xai', '(?:gsk_|xai-)[A-Za-z0-9]{40,}'),
    ('npm', 'npm_[A-Za-z0-9]{36,}'),
    ('sendgrid', E'SG\\.[\\w-]{22}\\.[\\w-]{43,}');
COMMENT ON VIEW wicket.builtin_secret_patterns IS 'the regular expressions that redact_secrets always applies';
GRANT SELECT ON wicket.builtin_secret_patterns TO wicket_admin;

-- The messages leave the pattern out: it may spell a secret.
CREATE FUNCTION wicket_private.check_secret_pattern(pattern text) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.check_bytes(pattern, 1024, 'secret pattern');
    IF '' ~ (pattern COLLATE "C") THEN
        RAISE invalid_parameter_value USING
            MESSAGE = 'secret pattern matches empty text',
            HINT = 'Make it require at least one character.';
    END IF;
    RETURN true;
EXCEPTION WHEN invalid_regular_expression THEN
    RAISE invalid_parameter_value USING
        MESSAGE = SQLERRM,
        HINT = 'A secret pattern is a regular expression, as for the ~ operator.';
END
$$;
COMMENT ON FUNCTION wicket_private.check_secret_pattern IS 'true for a usable secret pattern; raises for any other';
GRANT EXECUTE ON FUNCTION wicket_private.check_secret_pattern TO wicket_admin;

CREATE TABLE wicket.secret_patterns (
    name text PRIMARY KEY CHECK (wicket_private.check_id(name, 'a secret pattern''s name')),
    pattern text NOT NULL CHECK (wicket_private.check_secret_pattern(pattern))
);
COMMENT ON TABLE wicket.secret_patterns IS 'the operator''s further regular expressions for redact_secrets';
CALL wicket_private.register_table('wicket.secret_patterns');
GRANT SELECT, INSERT, UPDATE, DELETE, TRUNCATE ON wicket.secret_patterns TO wicket_admin;

CREATE FUNCTION wicket_private.mask_matches(input text, patterns text[]) RETURNS text
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 100 AS 'MODULE_PATHNAME', 'wicket_mask_matches';
COMMENT ON FUNCTION wicket_private.mask_matches IS 'replaces each access code, and each stretch that the regular expressions cover, with a mask';

CREATE FUNCTION wicket_private.mask_json_matches(input jsonb, patterns text[]) RETURNS jsonb
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 100 AS 'MODULE_PATHNAME', 'wicket_mask_json_matches';
COMMENT ON FUNCTION wicket_private.mask_json_matches IS 'mask_matches() for each string and key';

CREATE VIEW wicket_private.all_secret_patterns AS
SELECT pattern FROM wicket.builtin_secret_patterns
UNION ALL
SELECT pattern FROM wicket.secret_patterns;
COMMENT ON VIEW wicket_private.all_secret_patterns IS 'the built-in patterns and the operator''s';

CREATE FUNCTION wicket.redact_secrets(text text) RETURNS text
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN wicket_private.mask_matches($1, ARRAY(TABLE wicket_private.all_secret_patterns));
END
$$;
COMMENT ON FUNCTION wicket.redact_secrets(text) IS 'the text with tokens, codes, private keys, JWTs and API keys masked';

CREATE FUNCTION wicket.redact_secrets(document jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN wicket_private.mask_json_matches(document, ARRAY(TABLE wicket_private.all_secret_patterns));
END
$$;
COMMENT ON FUNCTION wicket.redact_secrets(jsonb) IS 'the document with the secrets in its strings and keys masked';

GRANT EXECUTE ON FUNCTION wicket.redact_secrets(text), wicket.redact_secrets(jsonb) TO wicket_client;
