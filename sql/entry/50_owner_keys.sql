CREATE FUNCTION wicket_private.new_key_pair(OUT public_key_pem text, OUT private_key_pem text)
LANGUAGE c PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_new_key_pair';
COMMENT ON FUNCTION wicket_private.new_key_pair IS 'a random Ed25519 key';

CREATE FUNCTION wicket_private.clean_public_key(pem text) RETURNS text
LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_clean_public_key';
COMMENT ON FUNCTION wicket_private.clean_public_key IS 'an Ed25519 public key as openssl writes it; raises for anything else';

CREATE FUNCTION wicket_private.signature_holds(signature bytea, message bytea, public_key_pem text) RETURNS boolean
LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_signature_holds';
COMMENT ON FUNCTION wicket_private.signature_holds IS 'verifies an Ed25519 signature; false for any NULL';

CREATE TABLE wicket.owner_keypairs (
    key_id text PRIMARY KEY DEFAULT 'key_' || wicket_private.random_hex(12),
    owner_id text NOT NULL REFERENCES wicket.owners ON DELETE CASCADE,
    label text NOT NULL CHECK (wicket_private.check_id(label, 'label')),
    public_key_pem text NOT NULL,
    allow_unbound boolean NOT NULL DEFAULT false,
    created_at timestamptz NOT NULL DEFAULT now(),
    last_used_at timestamptz,
    last_used_ip inet,
    last_used_user_agent text
);
COMMENT ON TABLE wicket.owner_keypairs IS 'the public half of each owner''s signing keys; deleting one ends its sessions';
COMMENT ON COLUMN wicket.owner_keypairs.allow_unbound IS 'accepts signatures that do not cover the request';
CREATE INDEX owner_keypairs_owner_id_idx ON wicket.owner_keypairs (owner_id);
CALL wicket_private.register_tenant_table(
    'wicket.owner_keypairs', 'key_id', '{key_id,public_key_pem,allow_unbound,created_at}',
    '{last_used_at,last_used_ip,last_used_user_agent}');
CALL wicket_private.restrict_to_site_owner('wicket.owner_keypairs');
REVOKE INSERT, UPDATE ON wicket.owner_keypairs FROM wicket_client, wicket_admin;
GRANT UPDATE (label) ON wicket.owner_keypairs TO wicket_client;

CREATE FUNCTION wicket.create_owner_key(
    owner_id text, label text, public_key_pem text DEFAULT NULL, allow_unbound boolean DEFAULT false,
    OUT key_id text, OUT private_key_pem text)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    public_half text := wicket_private.clean_public_key(public_key_pem);
BEGIN
    PERFORM wicket_private.require_writable('create an owner key');
    PERFORM wicket_private.require_site(owner_id, 'create an owner key', managers_may => false);
    PERFORM wicket_private.check_id(label, 'label');
    IF public_half IS NULL THEN
        SELECT made.* INTO public_half, private_key_pem FROM wicket_private.new_key_pair() AS made;
    END IF;
    INSERT INTO wicket.owner_keypairs AS k (owner_id, label, public_key_pem, allow_unbound)
    VALUES (owner_id, label, public_half, allow_unbound)
    RETURNING k.key_id INTO key_id;
END
$$;
COMMENT ON FUNCTION wicket.create_owner_key IS 'registers an Ed25519 key, or makes one and shows its private half once';
GRANT EXECUTE ON FUNCTION wicket.create_owner_key TO wicket_client;
