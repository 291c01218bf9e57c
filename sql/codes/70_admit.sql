-- Opening sessions, for the ways in. None of these functions checks who calls,
-- and none raises on bad input. A session that races a rotation, a revocation,
-- a switch-off or the disabling of its owner is refused or ends with it.

CREATE TYPE wicket.admission AS (
    status text,
    token text,
    session_id uuid,
    member_key text,
    expires_at timestamptz
);
COMMENT ON TYPE wicket.admission IS 'ok, with a token; or invalid, locked, banned or full, with NULLs';

CREATE FUNCTION wicket_private.no_visit(status text) RETURNS wicket.admission
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ROW(status, NULL, NULL, NULL, NULL)::wicket.admission;
COMMENT ON FUNCTION wicket_private.no_visit IS 'a refusal';

CREATE FUNCTION wicket_private.start_visit(visit wicket_private.visitor_sessions) RETURNS wicket.admission
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    started constant timestamptz := clock_timestamp();
    opened wicket.admission := wicket_private.no_visit('ok');
BEGIN
    INSERT INTO wicket_private.visitor_sessions (
        id, owner_id, snapshot_id, mode, code_id, code_generation, member_id, embed_id, by_embed,
        visitor_name, byoai_provider, gas_metered, owner_epoch, created_at, ends_at, ip)
    SELECT gen_random_uuid(), s.owner_id, s.id, visit.mode, s.code_id, visit.code_generation, visit.member_id,
           visit.embed_id, visit.embed_id IS NOT NULL, visit.visitor_name, visit.byoai_provider,
           s.gas_metered AND visit.mode <> 'byoai', visit.owner_epoch,
           started, wicket_private.visit_deadline(started, started), visit.ip
    FROM wicket_private.snapshots AS s
    WHERE s.id = visit.snapshot_id
    RETURNING * INTO STRICT visit;

    opened.session_id := visit.id;
    opened.expires_at := visit.ends_at;
    opened.token := wicket_private.mint_token(
        wicket_private.as_visitor(visit.id, visit.owner_id, visit.code_id), wicket_private.visit_deadline(started, 'infinity'));
    RETURN opened;
END
$$;
COMMENT ON FUNCTION wicket_private.start_visit IS 'completes and stores a session, and mints its token';

CREATE FUNCTION wicket_private.find_code(code_hash bytea, OUT code_id uuid, OUT owner_id text)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    SELECT c.id, c.owner_id INTO code_id, owner_id
    FROM wicket_private.code_secrets AS s JOIN wicket.access_codes AS c ON c.id = s.code_id
    WHERE s.hash = code_hash AND (wicket_private.active_code(s.code_id)).generation = s.generation;
END
$$;
COMMENT ON FUNCTION wicket_private.find_code IS 'the active code whose string has this code_hash(), or NULLs';

-- The visitor's proof is code_hash, which is checked again here together with
-- the generation; or embed_id, which the caller has checked. A member key that
-- is not one of this code's makes a new member, as a browser's stale key should.
CREATE FUNCTION wicket_private.admit_visitor(
    code_id uuid, code_hash bytea, visitor_name text DEFAULT NULL, member_key text DEFAULT NULL,
    embed_id uuid DEFAULT NULL, ip inet DEFAULT NULL)
RETURNS wicket.admission
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    given_name constant text := wicket_private.trim_to_null(visitor_name);
    kept_key text := wicket_private.trim_space(member_key);
    member wicket.code_members;
    visit wicket_private.visitor_sessions;
    seats_taken bigint;
    live record;
    opened wicket.admission;
BEGIN
    IF NOT wicket_private.is_valid_id(given_name) OR NOT wicket_private.credential_fits(member_key) THEN
        RETURN wicket_private.no_visit('invalid');
    END IF;

    SELECT c.owner_id, s.generation INTO visit.owner_id, visit.code_generation
    FROM wicket.access_codes AS c JOIN wicket_private.code_secrets AS s ON s.code_id = c.id
    WHERE c.id = admit_visitor.code_id
      AND (s.hash = code_hash OR (code_hash IS NULL AND embed_id IS NOT NULL))
    FOR KEY SHARE OF c;
    IF NOT FOUND THEN
        RETURN wicket_private.no_visit('invalid');
    END IF;

    SELECT * INTO member FROM wicket.code_members AS m
    WHERE m.code_id = admit_visitor.code_id AND m.key_hash = wicket_private.token_hash(kept_key)
    FOR KEY SHARE;
    IF NOT FOUND THEN
        SELECT u.members INTO seats_taken FROM wicket_private.code_usage AS u
        WHERE u.code_id = admit_visitor.code_id
        FOR NO KEY UPDATE;
    END IF;

    -- After every wait, so that the answer is as fresh as it can be.
    SELECT * INTO live FROM wicket_private.active_code(code_id);
    visit.owner_epoch := wicket_private.owner_epoch(visit.owner_id);
    IF live.admits IS NOT TRUE OR live.generation IS DISTINCT FROM visit.code_generation OR visit.owner_epoch IS NULL THEN
        RETURN wicket_private.no_visit('invalid');
    ELSIF member.blocked_at IS NOT NULL THEN
        RETURN wicket_private.no_visit('banned');
    ELSIF wicket_private.is_full(seats_taken, live.max_members) THEN
        RETURN wicket_private.no_visit('full');
    ELSIF member.id IS NULL THEN
        kept_key := wicket_private.new_secret('m');
        UPDATE wicket_private.code_usage AS u SET members = u.members + 1 WHERE u.code_id = admit_visitor.code_id;
        INSERT INTO wicket.code_members (code_id, owner_id, display_name, key_hash)
        VALUES (code_id, visit.owner_id, given_name, wicket_private.token_hash(kept_key))
        RETURNING * INTO member;
    ELSIF given_name IS NOT NULL AND given_name IS DISTINCT FROM member.display_name THEN
        UPDATE wicket.code_members SET display_name = given_name WHERE id = member.id;
    END IF;
    IF wicket_private.last_seen(member) < clock_timestamp() - interval '1 day' THEN
        UPDATE wicket.code_members SET returned_at = clock_timestamp() WHERE id = member.id;
    END IF;

    visit.mode := 'code';
    visit.snapshot_id := code_id;
    visit.member_id := member.id;
    visit.embed_id := embed_id;
    visit.ip := ip;
    visit.visitor_name := coalesce(given_name, member.display_name);
    opened := wicket_private.start_visit(visit);
    opened.member_key := kept_key;
    -- Only reported. check_visitor() enforces both, but asking it would load the new session into the cache.
    opened.expires_at := least(opened.expires_at, live.active_until);
    RETURN opened;
END
$$;
COMMENT ON FUNCTION wicket_private.admit_visitor IS 'seats or resumes a member of a code, and opens its session';

-- Two sessions that race may each store a copy, which is better than making one wait.
CREATE FUNCTION wicket_private.freeze_public_role(role_id uuid) RETURNS uuid
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    frozen wicket_private.snapshots;
    latest wicket_private.snapshots;
BEGIN
    -- It may have been renamed, and then widened, since the caller found it.
    SELECT * INTO frozen FROM wicket_private.roles_as_snapshots AS r
    WHERE r.role_id = freeze_public_role.role_id AND r.role_name = wicket_private.public_role_name();
    IF NOT FOUND THEN
        RETURN NULL;
    END IF;

    SELECT * INTO latest FROM wicket_private.snapshots AS s
    WHERE s.role_id = frozen.role_id AND s.code_id IS NULL
    ORDER BY s.frozen_at DESC LIMIT 1;
    frozen.id := latest.id;
    frozen.frozen_at := latest.frozen_at;
    latest.stored_at := NULL;
    IF frozen IS DISTINCT FROM latest THEN
        frozen.id := gen_random_uuid();
        frozen.frozen_at := clock_timestamp();
        INSERT INTO wicket_private.snapshots SELECT frozen.*;
    END IF;
    RETURN frozen.id;
END
$$;
COMMENT ON FUNCTION wicket_private.freeze_public_role IS 'the id of a snapshot of the role as it is, reusing the last if equal';

CREATE FUNCTION wicket_private.admit_public_visitor(owner_id text, byoai_provider text DEFAULT NULL, ip inet DEFAULT NULL)
RETURNS wicket.admission
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    public_role uuid;
    visit wicket_private.visitor_sessions;
BEGIN
    SELECT r.id,
           (SELECT min(listed) FROM unnest(o.byoai_providers) AS listed
            WHERE wicket_private.fold_name(listed) = wicket_private.fold_name(byoai_provider))
    INTO public_role, visit.byoai_provider
    FROM wicket.roles AS r JOIN wicket.owners AS o ON o.id = r.owner_id
    WHERE r.owner_id = admit_public_visitor.owner_id AND r.name = wicket_private.public_role_name()
    FOR KEY SHARE OF r;

    visit.owner_epoch := wicket_private.owner_epoch(owner_id);
    IF visit.owner_epoch IS NOT NULL AND (byoai_provider IS NULL OR visit.byoai_provider IS NOT NULL) THEN
        visit.snapshot_id := wicket_private.freeze_public_role(public_role);
    END IF;
    IF visit.snapshot_id IS NULL THEN
        RETURN wicket_private.no_visit('invalid');
    END IF;
    visit.mode := CASE WHEN byoai_provider IS NULL THEN 'public' ELSE 'byoai' END;
    visit.ip := ip;
    RETURN wicket_private.start_visit(visit);
END
$$;
COMMENT ON FUNCTION wicket_private.admit_public_visitor IS
    'opens a session on the owner''s role named public; with a listed provider, in mode byoai';

