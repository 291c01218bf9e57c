CREATE FUNCTION wicket_private.split_jwt(
    jwt text, OUT header bytea, OUT claims bytea, OUT message bytea, OUT signature bytea)
LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_split_jwt';
COMMENT ON FUNCTION wicket_private.split_jwt IS 'a JWT''s decoded parts and the bytes that it must have signed; NULL if malformed';

CREATE FUNCTION wicket_private.json_or_null(utf8 bytea) RETURNS jsonb
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN convert_from(utf8, 'UTF8')::jsonb;
EXCEPTION WHEN data_exception OR program_limit_exceeded OR feature_not_supported THEN
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.json_or_null IS 'parses JSON; NULL if it is malformed or past what jsonb can hold';

-- In a strict path a missing claim, or one of another type, makes the answer unknown.
CREATE FUNCTION wicket_private.claims_accepted_until(claims jsonb) RETURNS timestamptz
LANGUAGE plpgsql PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    max_skew constant integer := 60;
    now constant numeric := extract(epoch FROM clock_timestamp());
BEGIN
    IF jsonb_path_match(claims,
                        'strict $.exp.type() == "number" && $.exp > $now - $skew && $.exp <= $now + 600 + $skew
                                && $.origin.type() == "string" && $.jti.type() == "string" && $.jti != ""',
                        jsonb_build_object('now', now, 'skew', max_skew), silent => true)
       AND (NOT claims ? 'nbf' OR (jsonb_typeof(claims -> 'nbf') = 'number' AND claims -> 'nbf' <= to_jsonb(now + max_skew)))
    THEN
        RETURN to_timestamp((claims -> 'exp')::float8 + max_skew);
    END IF;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.claims_accepted_until IS 'NULL unless the JWT has an origin and a jti, and is within its lifetime';

CREATE FUNCTION wicket.redeem_embed_token(
    jwt text, origin text, ip inet, visitor_name text DEFAULT NULL, member_key text DEFAULT NULL)
RETURNS wicket.admission
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    site constant text := wicket_private.plain_origin(origin);
    parts record;
    header jsonb;
    claims jsonb;
    embed wicket.embeds;
    accepted_until timestamptz;
    status text;
BEGIN
    PERFORM wicket_private.require_writable('redeem an embed token');
    SELECT * INTO parts FROM wicket_private.split_jwt(jwt);
    header := wicket_private.json_or_null(parts.header);
    -- As text, a number such as 1e131071 would be written out in full.
    IF jsonb_typeof(header -> 'kid') = 'string' THEN
        SELECT * INTO embed FROM wicket.embeds WHERE key_id = header ->> 'kid';
    END IF;

    -- RFC 7515 has us refuse a critical extension that we do not know.
    IF header -> 'alg' IN ('"EdDSA"', '"Ed25519"') AND NOT header ? 'crit'
       AND wicket_private.signature_holds(parts.signature, parts.message, embed.public_key_pem)
    THEN
        claims := wicket_private.json_or_null(parts.claims);
    END IF;
    IF (ip IS NOT NULL
        AND wicket_private.claims_accepted_until(claims) IS NOT NULL
        AND (NOT claims ? 'aud' OR claims -> 'aud' @> '"pg_wicket"')
        AND wicket_private.plain_origin(claims ->> 'origin') = site
        AND (wicket_private.active_code(embed.code_id)).admits) IS NOT TRUE
    THEN
        RETURN wicket_private.no_visit('invalid');
    END IF;

    -- The code first, as its deletion locks the two. A change of origins waits too.
    PERFORM FROM wicket.access_codes WHERE id = embed.code_id FOR KEY SHARE;
    PERFORM FROM wicket.embeds WHERE id = embed.id AND site = ANY (allowed_origins) FOR SHARE;
    -- A replay could have waited there until its jti was forgotten.
    accepted_until := wicket_private.claims_accepted_until(claims);
    status := CASE WHEN FOUND AND accepted_until IS NOT NULL
                   THEN wicket_private.spend_nonce('embed nonces', embed.key_id, claims ->> 'jti', accepted_until)
                   ELSE 'invalid' END;
    IF status = 'ok' THEN
        status := wicket_private.screen_attempt(embed.code_id, embed.owner_id, ip, NULL, member_key);
    END IF;
    IF status <> 'ok' THEN
        RETURN wicket_private.no_visit(status);
    END IF;
    RETURN wicket_private.admit_visitor(embed.code_id, NULL, visitor_name, member_key, embed.id, wicket_private.peer_address(ip));
END
$$;
COMMENT ON FUNCTION wicket.redeem_embed_token IS 'opens a visitor session for a JWT that an embedding site signed';
GRANT EXECUTE ON FUNCTION wicket.redeem_embed_token TO wicket_host;
