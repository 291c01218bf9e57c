-- No key to the signer: a row is harmless without it, and is soon pruned.
CREATE TABLE wicket_private.nonces (
    hash bytea PRIMARY KEY,
    kept_until timestamptz NOT NULL
);
COMMENT ON TABLE wicket_private.nonces IS 'spent nonces, for after a crash or a failover; see src/entry/nonces.c';
CREATE INDEX nonces_kept_until_idx ON wicket_private.nonces (kept_until);
CALL wicket_private.register_table('wicket_private.nonces');

CREATE FUNCTION wicket_private.claim_nonce(kind text, hash bytea, kept_until timestamptz) RETURNS text
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'wicket_claim_nonce';
COMMENT ON FUNCTION wicket_private.claim_nonce IS 'the shared-memory half of spend_nonce(), which alone may call it';

CREATE FUNCTION wicket_private.spend_nonce(kind text, key_id text, nonce text, accepted_until timestamptz) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    nonce_hash constant bytea := wicket_private.secret_hash(key_id || E'\n' || nonce);
    -- A nonce outlasts its message. The minimum keeps that of a short-lived one from being used again at once.
    deadline constant timestamptz := greatest(accepted_until + interval '1 minute', clock_timestamp() + interval '13 minutes');
    status constant text := wicket_private.claim_nonce(kind, nonce_hash, deadline);
BEGIN
    IF status <> 'ok' THEN
        RETURN status;
    END IF;
    INSERT INTO wicket_private.nonces AS n VALUES (nonce_hash, deadline)
    ON CONFLICT (hash) DO UPDATE SET kept_until = deadline WHERE n.kept_until <= clock_timestamp();
    RETURN CASE WHEN FOUND THEN 'ok' ELSE 'invalid' END;
END
$$;
COMMENT ON FUNCTION wicket_private.spend_nonce IS 'ok the first time for a key, then invalid; locked if there is no room';

CREATE FUNCTION wicket_private.prune_nonces(max_rows integer DEFAULT NULL) RETURNS bigint
LANGUAGE sql
BEGIN ATOMIC
    WITH pruned AS (
        DELETE FROM wicket_private.nonces
        WHERE hash = ANY (ARRAY(SELECT hash FROM wicket_private.nonces WHERE kept_until < (SELECT clock_timestamp())
                                ORDER BY kept_until LIMIT max_rows FOR UPDATE SKIP LOCKED))
        RETURNING 1)
    SELECT count(*) FROM pruned;
END;
COMMENT ON FUNCTION wicket_private.prune_nonces IS 'removes expired nonces, waiting for no one, and returns how many';
