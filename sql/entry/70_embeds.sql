CREATE TABLE wicket.embeds (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    code_id uuid NOT NULL UNIQUE,
    owner_id text NOT NULL,
    key_id text NOT NULL UNIQUE DEFAULT 'embed_' || wicket_private.random_hex(12),
    public_key_pem text NOT NULL,
    allowed_origins text[] NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    FOREIGN KEY (owner_id, code_id) REFERENCES wicket.access_codes (owner_id, id) ON DELETE CASCADE
);
COMMENT ON TABLE wicket.embeds IS 'the sites that may admit visitors to a code by signing a JWT; deleting one ends its sessions';
CREATE INDEX embeds_owner_id_idx ON wicket.embeds (owner_id);
CALL wicket_private.register_tenant_table('wicket.embeds', 'id', '{id,code_id,key_id,public_key_pem,created_at}');
REVOKE INSERT, UPDATE ON wicket.embeds FROM wicket_client, wicket_admin;
GRANT UPDATE (allowed_origins) ON wicket.embeds TO wicket_client;

ALTER TABLE wicket_private.visitor_sessions
    ADD CONSTRAINT visitor_sessions_embed_id_fkey FOREIGN KEY (embed_id) REFERENCES wicket.embeds ON DELETE SET NULL;

CREATE FUNCTION wicket_private.plain_origin(origin text) RETURNS text
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    plain text COLLATE "C" := wicket_private.fold_name(origin);
BEGIN
    plain := CASE WHEN plain LIKE '%/' THEN left(plain, -1) ELSE plain END;
    RETURN CASE WHEN plain LIKE 'https://%:443' THEN left(plain, -4) WHEN plain LIKE 'http://%:80' THEN left(plain, -3) ELSE plain END;
END
$$;
COMMENT ON FUNCTION wicket_private.plain_origin IS 'an origin as a browser sends it: in lower case, with no trailing slash or default port';

CREATE FUNCTION wicket_private.clean_origins() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    how constant text := 'Write each as a browser sends it, like https://example.com or http://localhost:3000: '
                         'in ASCII, with no path or wildcard.';
BEGIN
    PERFORM wicket_private.check_list_length(NEW.allowed_origins, 'origin');
    NEW.allowed_origins := ARRAY(SELECT DISTINCT wicket_private.plain_origin(unnest(NEW.allowed_origins)) ORDER BY 1);
    PERFORM wicket_private.check_ids(NEW.allowed_origins, 'origin');

    IF NEW.allowed_origins = '{}' THEN
        RAISE invalid_parameter_value USING MESSAGE = 'an embed needs at least one origin', HINT = how;
    ELSIF EXISTS (SELECT FROM unnest(NEW.allowed_origins) AS origin
                  WHERE origin COLLATE "C" !~ E'^[a-z][a-z0-9+.-]*://([a-z0-9._-]+|\\[[0-9a-f:.]+\\])(:[0-9]{1,5})?$')
    THEN
        RAISE invalid_parameter_value USING MESSAGE = 'allowed_origins holds something that is no origin', HINT = how;
    END IF;
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION wicket_private.clean_origins IS 'trigger: refuses an origin that no browser would send';

CREATE TRIGGER clean_origins BEFORE INSERT OR UPDATE ON wicket.embeds FOR EACH ROW
EXECUTE FUNCTION wicket_private.clean_origins();

CREATE FUNCTION wicket.create_embed(
    code_id uuid, allowed_origins text[], OUT embed_id uuid, OUT key_id text, OUT private_key_pem text)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    own constant wicket.access_codes := wicket_private.lock_own_code(code_id, 'create an embed');
    public_half text;
BEGIN
    PERFORM wicket_private.require_unrevoked(own, 'embedded');
    SELECT made.* INTO public_half, private_key_pem FROM wicket_private.new_key_pair() AS made;
    INSERT INTO wicket.embeds AS e (code_id, owner_id, public_key_pem, allowed_origins)
    VALUES (own.id, own.owner_id, public_half, allowed_origins)
    ON CONFLICT ON CONSTRAINT embeds_code_id_key DO NOTHING
    RETURNING e.id, e.key_id INTO embed_id, key_id;
    IF NOT FOUND THEN
        RAISE unique_violation USING
            MESSAGE = 'the code has an embed already',
            HINT = 'Update its allowed_origins in wicket.embeds or, for a new key, delete that row first.';
    END IF;
END
$$;
COMMENT ON FUNCTION wicket.create_embed IS 'lets some sites admit visitors to a code; the private key is shown only once';
GRANT EXECUTE ON FUNCTION wicket.create_embed TO wicket_client;

CREATE FUNCTION wicket_private.delete_keys_and_embeds() RETURNS void
LANGUAGE sql
BEGIN ATOMIC
    DELETE FROM wicket.owner_keypairs;
    DELETE FROM wicket.embeds;
END;
COMMENT ON FUNCTION wicket_private.delete_keys_and_embeds IS 'deletes every owner key and embed, which ends their sessions';
