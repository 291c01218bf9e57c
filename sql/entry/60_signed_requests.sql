CREATE FUNCTION wicket_private.read_sigv1(
    header text, method text, path text, body bytea,
    OUT key_id text, OUT ts text, OUT nonce text, OUT binds_request boolean, OUT message bytea, OUT signature bytea)
LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_read_sigv1';
COMMENT ON FUNCTION wicket_private.read_sigv1 IS 'a request''s fields and the bytes that it must have signed; NULL if malformed';

-- Requests that share a key must neither wait for each other nor fail. One of them is on record.
CREATE FUNCTION wicket_private.note_key_use(used_key_id text, ip inet, user_agent text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    UPDATE wicket.owner_keypairs
    SET last_used_at = clock_timestamp(),
        last_used_ip = wicket_private.peer_address(ip),
        last_used_user_agent = wicket_private.printable_user_agent(user_agent)
    WHERE key_id = (SELECT key_id FROM wicket.owner_keypairs WHERE key_id = used_key_id FOR NO KEY UPDATE SKIP LOCKED);
EXCEPTION WHEN serialization_failure THEN
    RETURN;
END
$$;
COMMENT ON FUNCTION wicket_private.note_key_use IS 'sets a key''s last_used columns, unless another request is doing so';

CREATE FUNCTION wicket.verify_sigv1(header text, method text, path text, body bytea, ip inet, user_agent text DEFAULT NULL)
RETURNS wicket.admission
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    max_skew constant integer := 300;
    request record;
    signer wicket.owner_keypairs;
    nonce_status text;
    admitted wicket.admission;
BEGIN
    PERFORM wicket_private.require_writable('verify a signed request');
    SELECT * INTO request FROM wicket_private.read_sigv1(header, method, path, body);
    SELECT * INTO signer FROM wicket.owner_keypairs WHERE key_id = request.key_id;
    IF (ip IS NOT NULL
        AND (request.binds_request OR signer.allow_unbound)
        AND abs(request.ts::numeric - floor(extract(epoch FROM clock_timestamp()))) <= max_skew
        AND wicket_private.signature_holds(request.signature, request.message, signer.public_key_pem)) IS NOT TRUE
    THEN
        RETURN wicket_private.no_visit('invalid');
    END IF;

    -- After the signature, so that a stranger can spend no nonce.
    nonce_status := wicket_private.spend_nonce('key nonces', signer.key_id, request.nonce, to_timestamp(request.ts::float8 + max_skew));
    IF nonce_status <> 'ok' THEN
        RETURN wicket_private.no_visit(nonce_status);
    END IF;

    admitted := wicket_private.admit_owner(signer.owner_id, signer.key_id, ip, user_agent, '60 seconds');
    IF admitted.status = 'ok' THEN
        PERFORM wicket_private.note_key_use(signer.key_id, ip, user_agent);
    END IF;
    RETURN admitted;
END
$$;
COMMENT ON FUNCTION wicket.verify_sigv1 IS 'a 60-second token for the owner whose key signed the request';
GRANT EXECUTE ON FUNCTION wicket.verify_sigv1 TO wicket_host;
