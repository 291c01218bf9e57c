CREATE INDEX code_members_key_hash_idx ON wicket.code_members (key_hash);

-- A crowd's typos must not shut out those who have a seat. A member's tries are counted for the member, since one
-- whose code was rotated could otherwise guess the new string for ever.
CREATE FUNCTION wicket_private.is_locked_out(ip inet, member_key text, code_id uuid, guess bytea) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    member wicket.code_members;
    is_wrong boolean;
BEGIN
    IF ip IS NULL OR wicket_private.settle_attempt(wicket_private.counted_address(ip), CASE WHEN code_id IS NULL THEN guess END) THEN
        RETURN false;
    END IF;
    SELECT * INTO member FROM wicket.code_members AS m WHERE m.key_hash = wicket_private.token_hash(member_key);
    is_wrong := guess IS NOT NULL AND member.code_id IS DISTINCT FROM code_id;
    RETURN NOT wicket_private.settle_attempt('member ' || member.id, CASE WHEN is_wrong THEN guess END) OR is_wrong;
END
$$;
COMMENT ON FUNCTION wicket_private.is_locked_out IS
    'counts a wrong guess, if there is one; true unless the address has tries left, or a member who is entering its own code';

-- A NULL code_id means that the guess was wrong. The caller must not learn that before it has been counted.
CREATE FUNCTION wicket_private.screen_attempt(code_id uuid, owner_id text, ip inet, guess bytea, member_key text) RETURNS text
LANGUAGE sql
RETURN CASE WHEN wicket_private.is_locked_out(ip, member_key, code_id, coalesce(guess, '')) THEN 'locked'
            ELSE wicket_private.address_status(owner_id, ip) END;
COMMENT ON FUNCTION wicket_private.screen_attempt IS 'the status of an attempt on a code, before its seats are counted';

CREATE FUNCTION wicket.redeem_code(code text, ip inet, visitor_name text DEFAULT NULL, member_key text DEFAULT NULL)
RETURNS wicket.admission
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    guess bytea;
    found_code record;
    status text;
BEGIN
    PERFORM wicket_private.require_writable('redeem a code');
    -- A locked address's guess is not looked up, so the time taken tells it nothing.
    IF wicket_private.is_locked_out(ip, member_key, NULL, NULL) THEN
        RETURN wicket_private.no_visit('locked');
    END IF;

    guess := wicket_private.code_hash(code);
    found_code := wicket_private.find_code(guess);
    status := wicket_private.screen_attempt(found_code.code_id, found_code.owner_id, ip, guess, member_key);
    IF status <> 'ok' THEN
        RETURN wicket_private.no_visit(status);
    END IF;
    RETURN wicket_private.admit_visitor(found_code.code_id, guess, visitor_name, member_key, ip => wicket_private.peer_address(ip));
END
$$;
COMMENT ON FUNCTION wicket.redeem_code IS 'opens a visitor session for a typed code; too many wrong ones lock the address';

CREATE FUNCTION wicket.open_public_session(owner_id text, ip inet, byoai_provider text DEFAULT NULL)
RETURNS wicket.admission
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    status text;
BEGIN
    PERFORM wicket_private.require_writable('open a public session');
    status := CASE WHEN NOT wicket_private.count_use('openings', wicket_private.counted_address(ip), 120, '1 minute') THEN 'locked'
                   ELSE wicket_private.address_status(owner_id, ip) END;
    IF status <> 'ok' THEN
        RETURN wicket_private.no_visit(status);
    END IF;
    RETURN wicket_private.admit_public_visitor(owner_id, byoai_provider, wicket_private.peer_address(ip));
END
$$;
COMMENT ON FUNCTION wicket.open_public_session IS 'opens a visitor session, with no code, on the owner''s role named public';

GRANT EXECUTE ON FUNCTION wicket.redeem_code, wicket.open_public_session TO wicket_host;
