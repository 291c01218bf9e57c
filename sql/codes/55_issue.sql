CREATE FUNCTION wicket_private.code_hashes(code text) RETURNS bytea[]
LANGUAGE c STRICT IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_code_hashes';
COMMENT ON FUNCTION wicket_private.code_hashes IS
    'the hashes that a typed code may be stored under, first that for a new code; NULL for NULL or an overlong one';

CREATE FUNCTION wicket_private.code_hash(code text) RETURNS bytea
LANGUAGE plpgsql STRICT STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    hashes constant bytea[] := wicket_private.code_hashes(code);
BEGIN
    RETURN coalesce((SELECT s.hash FROM wicket_private.code_secrets AS s WHERE s.hash = ANY (hashes) LIMIT 1), hashes[1]);
END
$$;
COMMENT ON FUNCTION wicket_private.code_hash IS 'the hash that a typed code is stored under, or would be';

CREATE FUNCTION wicket_private.set_code_string(code_id uuid, code text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    UPDATE wicket_private.code_secrets AS s SET hash = wicket_private.code_hash(code) WHERE s.code_id = set_code_string.code_id;
    PERFORM wicket_private.end_code_sessions(code_id);
END
$$;
COMMENT ON FUNCTION wicket_private.set_code_string IS 'ends a code''s sessions too; with NULL, it admits no one until it is rotated';

CREATE FUNCTION wicket_private.new_code_string(label text) RETURNS text
LANGUAGE c PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_new_code_string';
COMMENT ON FUNCTION wicket_private.new_code_string IS 'the start of the label, a dash and a random secret';

CREATE FUNCTION wicket_private.replace_code_string(code_id uuid, label text) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    code constant text := wicket_private.new_code_string(label);
BEGIN
    PERFORM wicket_private.set_code_string(code_id, code);
    RETURN code;
END
$$;
COMMENT ON FUNCTION wicket_private.replace_code_string IS 'gives a code a new string, which ends its sessions';

CREATE FUNCTION wicket.issue_code(
    owner_id text, role text, label text DEFAULT NULL, deny_capabilities text[] DEFAULT '{}',
    deny_skills text[] DEFAULT '{}', deny_corpus text[] DEFAULT '{}', expires_at timestamptz DEFAULT NULL,
    max_members integer DEFAULT NULL, max_turns integer DEFAULT NULL, turns_per_period integer DEFAULT NULL,
    period interval DEFAULT NULL, quotas jsonb DEFAULT '{}',
    OUT code_id uuid, OUT slug text, OUT code text)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    trimmed_label constant text := wicket_private.trim_to_null(label);
BEGIN
    PERFORM wicket_private.require_site(owner_id, 'issue a code');
    PERFORM wicket_private.check_glob_count(cardinality(deny_corpus));

    INSERT INTO wicket.access_codes AS c (
        owner_id, assumed_role_id, label, expires_at, max_members, max_turns, turns_per_period, period, quotas,
        deny_capabilities, deny_skill_ids, deny_corpus)
    VALUES (owner_id, (wicket_private.ids_by_name('wicket.roles', 'visitor role', owner_id, ARRAY[role], 'P0002'))[1],
            trimmed_label, expires_at, max_members, max_turns, turns_per_period, period, quotas,
            deny_capabilities, wicket_private.ids_by_name('wicket.skills', 'skill', owner_id, deny_skills, '22023'),
            deny_corpus)
    RETURNING c.id, c.slug INTO code_id, slug;
    code := wicket_private.replace_code_string(code_id, trimmed_label);
END
$$;
COMMENT ON FUNCTION wicket.issue_code IS 'freezes a role into a new code; the string is shown only once';

CREATE FUNCTION wicket_private.require_user_or_operator(
    action text, hint text DEFAULT 'Bind the site''s owner, or a manager of its group.') RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF wicket_private.bound_user() IS NULL AND NOT wicket_private.is_operator() THEN
        PERFORM wicket_private.refuse(action, hint);
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.require_user_or_operator IS 'raises for an actor of a kind that runs no site';

CREATE FUNCTION wicket_private.require_own_code(code_id uuid, action text) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    site text;
BEGIN
    PERFORM wicket_private.require_user_or_operator(action);
    SELECT c.owner_id INTO site FROM wicket.access_codes AS c WHERE c.id = code_id AND wicket_private.runs_site(c.owner_id);
    IF NOT FOUND THEN
        RAISE no_data_found USING MESSAGE = 'code does not exist', HINT = 'Pass the id of one of your own rows in wicket.codes.';
    END IF;
    RETURN site;
END
$$;
COMMENT ON FUNCTION wicket_private.require_own_code IS 'a code''s site owner; raises unless the actor runs that site';

CREATE FUNCTION wicket_private.lock_own_code(code_id uuid, action text) RETURNS wicket.access_codes
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    own wicket.access_codes;
BEGIN
    PERFORM wicket_private.require_writable(action);
    PERFORM wicket_private.require_user_or_operator(action);
    SELECT * INTO own FROM wicket.access_codes AS c
    WHERE c.id = code_id AND wicket_private.runs_site(c.owner_id)
    FOR NO KEY UPDATE;
    PERFORM wicket_private.require_own_code(own.id, action);
    RETURN own;
END
$$;
COMMENT ON FUNCTION wicket_private.lock_own_code IS 'locks and returns a code; raises unless the actor may change it';

CREATE FUNCTION wicket_private.require_unrevoked(code wicket.access_codes, done text) RETURNS void
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF code.status = 'revoked' THEN
        RAISE object_not_in_prerequisite_state USING MESSAGE = 'a revoked code cannot be ' || done, HINT = 'Issue a new code.';
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.require_unrevoked IS 'raises for a revoked code, which takes no new way in';

CREATE FUNCTION wicket.rotate_code(code_id uuid, free_seats boolean DEFAULT false) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    own constant wicket.access_codes := wicket_private.lock_own_code(code_id, 'rotate a code');
BEGIN
    PERFORM wicket_private.require_unrevoked(own, 'rotated');
    IF free_seats THEN
        -- This waits for those who are taking a seat with the old string.
        PERFORM FROM wicket.access_codes WHERE id = own.id FOR UPDATE;
        DELETE FROM wicket.code_members AS m WHERE m.code_id = own.id;
    END IF;
    PERFORM wicket_private.audit('access_codes.rotate', code_id::text, jsonb_build_object('owner_id', own.owner_id));
    RETURN wicket_private.replace_code_string(code_id, own.label);
END
$$;
COMMENT ON FUNCTION wicket.rotate_code IS 'replaces a code''s string and ends its sessions; with free_seats, deletes its members too';

CREATE FUNCTION wicket.revoke_code(code_id uuid) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.lock_own_code(code_id, 'revoke a code');
    UPDATE wicket.access_codes SET status = 'revoked' WHERE id = code_id AND status <> 'revoked';
    RETURN FOUND;
END
$$;
COMMENT ON FUNCTION wicket.revoke_code IS 'ends a code and its sessions for good; false if it was revoked already';

-- Another site's code is answered like a wrong guess, so there is nothing to count.
CREATE FUNCTION wicket.find_code(code text) RETURNS uuid
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.require_user_or_operator('look up a code');
    RETURN (SELECT c.id FROM wicket_private.code_secrets AS s JOIN wicket.access_codes AS c ON c.id = s.code_id
            WHERE s.hash = wicket_private.code_hash(code) AND wicket_private.runs_site(c.owner_id));
END
$$;
COMMENT ON FUNCTION wicket.find_code IS 'the code, active or not, that has this string, if the actor runs its site';

GRANT EXECUTE ON FUNCTION wicket.issue_code, wicket.rotate_code, wicket.revoke_code, wicket.find_code TO wicket_client;

CREATE FUNCTION wicket.locate_code(slug text) RETURNS TABLE (owner_id text, code_id uuid)
LANGUAGE sql STABLE PARALLEL SAFE SECURITY DEFINER ROWS 1 SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT c.owner_id, c.id FROM wicket.access_codes AS c
    WHERE c.slug = wicket_private.fold_name(locate_code.slug);
END;
COMMENT ON FUNCTION wicket.locate_code IS 'the code that a slug names, active or not';
GRANT EXECUTE ON FUNCTION wicket.locate_code TO wicket_host;

