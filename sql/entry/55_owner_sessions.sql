CREATE TABLE wicket_private.owner_logins (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    owner_id text NOT NULL REFERENCES wicket.owners ON DELETE CASCADE,
    key_id text REFERENCES wicket.owner_keypairs ON DELETE CASCADE,
    token_hash bytea NOT NULL UNIQUE REFERENCES wicket_private.tokens ON DELETE CASCADE,
    ip inet NOT NULL,
    user_agent text,
    created_at timestamptz NOT NULL,
    expires_at timestamptz NOT NULL
);
COMMENT ON TABLE wicket_private.owner_logins IS 'the sessions of owners; a row and its token are deleted together';
CREATE INDEX owner_logins_owner_id_idx ON wicket_private.owner_logins (owner_id);
CREATE INDEX owner_logins_key_id_idx ON wicket_private.owner_logins (key_id) WHERE key_id IS NOT NULL;
CALL wicket_private.register_table('wicket_private.owner_logins');
CALL wicket_private.stamp_rows('wicket_private.owner_logins');
CALL wicket_private.show_to_site('wicket_private.owner_logins');
CALL wicket_private.restrict_to_site_owner('wicket_private.owner_logins');
CALL wicket_private.tokens_end_with('wicket_private.owner_logins', 'token.hash = ended.token_hash');

-- A request outlives its token, so its limits name the key. Deleting the user ends its requests by itself.
CREATE FUNCTION wicket_private.end_keys_approvals() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.end_approvals_under(wicket_private.as_user(id), OLD.key_id) FROM wicket.users WHERE id = OLD.owner_id;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.end_keys_approvals IS 'trigger: cancels what was asked in a deleted key''s sessions';

CREATE TRIGGER end_approvals AFTER DELETE ON wicket.owner_keypairs FOR EACH ROW
EXECUTE FUNCTION wicket_private.end_keys_approvals();

CREATE VIEW wicket.owner_sessions WITH (security_invoker) AS
SELECT id, ip, user_agent, created_at, expires_at,
       (token_hash = wicket_private.bound_token_hash()) IS TRUE AS is_current, owner_id, key_id
FROM wicket_private.owner_logins
WHERE wicket_private.is_unexpired(expires_at);
COMMENT ON VIEW wicket.owner_sessions IS 'the bound owner''s running sessions; key_id marks a signed request''s';
GRANT SELECT ON wicket.owner_sessions TO wicket_client;

CREATE FUNCTION wicket_private.printable_user_agent(user_agent text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN regexp_replace(left(user_agent, 512) COLLATE "C", '[^ -~]', '?', 'g');
COMMENT ON FUNCTION wicket_private.printable_user_agent IS 'a stranger''s header, cut short and made safe for a terminal';

CREATE FUNCTION wicket_private.admit_owner(owner_id text, key_id text, ip inet, user_agent text, lifetime interval)
RETURNS wicket.admission
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    started timestamptz;
    admitted wicket.admission;
BEGIN
    -- The locks make a deletion wait, and then take this session along.
    PERFORM FROM wicket.owners AS o WHERE o.id = owner_id FOR KEY SHARE;
    IF FOUND AND key_id IS NOT NULL THEN
        PERFORM FROM wicket.owner_keypairs AS k WHERE k.key_id = admit_owner.key_id FOR KEY SHARE;
    END IF;
    admitted.status := CASE WHEN FOUND THEN wicket_private.address_status(owner_id, ip) ELSE 'invalid' END;
    IF admitted.status <> 'ok' THEN
        RETURN wicket_private.no_visit(admitted.status);
    END IF;

    started := clock_timestamp();
    admitted.expires_at := started + lifetime;
    admitted.token := wicket_private.mint_token(wicket_private.as_user(owner_id), admitted.expires_at,
                                                limits => CASE WHEN key_id IS NOT NULL THEN jsonb_build_object(key_id, true) END);
    INSERT INTO wicket_private.owner_logins (owner_id, key_id, token_hash, ip, user_agent, created_at, expires_at)
    VALUES (owner_id, key_id, wicket_private.token_hash(admitted.token), wicket_private.peer_address(ip),
            wicket_private.printable_user_agent(user_agent), started, admitted.expires_at)
    RETURNING id INTO admitted.session_id;
    RETURN admitted;
END
$$;
COMMENT ON FUNCTION wicket_private.admit_owner IS 'opens a session for an owner whose proof the caller has checked';

CREATE FUNCTION wicket.open_owner_session(owner_id text, ip inet, user_agent text DEFAULT NULL) RETURNS wicket.admission
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.require_writable('open an owner session');
    RETURN wicket_private.admit_owner(owner_id, NULL, ip, user_agent, '24 hours');
END
$$;
COMMENT ON FUNCTION wicket.open_owner_session IS 'a 24-hour token for an owner whom the host has logged in';
GRANT EXECUTE ON FUNCTION wicket.open_owner_session TO wicket_host;

CREATE FUNCTION wicket.end_owner_session(id uuid) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.require_writable('end an owner session');
    PERFORM wicket_private.require_user_or_operator('end an owner session', 'Bind the session''s owner.');
    RETURN wicket_private.revoke_hash((SELECT l.token_hash FROM wicket_private.owner_logins AS l
                                       WHERE l.id = end_owner_session.id AND wicket_private.acts_as_site_owner(l.owner_id)));
END
$$;
COMMENT ON FUNCTION wicket.end_owner_session IS 'ends one of the bound owner''s sessions; false if it has no such one';
GRANT EXECUTE ON FUNCTION wicket.end_owner_session TO wicket_client;
