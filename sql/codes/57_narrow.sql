-- A code's denials are in its row and in its snapshot. The snapshot's only grow, and the row must agree.
CREATE FUNCTION wicket_private.check_denials_are_frozen() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM wicket_private.snapshots AS s
                   WHERE s.id = OLD.id AND (s.denied_capabilities, s.denied_skills, s.denied_corpus)
                                           = (NEW.deny_capabilities, NEW.deny_skill_ids, NEW.deny_corpus))
    THEN
        RAISE integrity_constraint_violation USING
            MESSAGE = 'a code''s denials cannot be changed',
            HINT = 'Add to them with wicket.narrow_code(), or issue a new code.',
            SCHEMA = TG_TABLE_SCHEMA, TABLE = TG_TABLE_NAME;
    END IF;
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION wicket_private.check_denials_are_frozen IS 'trigger: only narrow_code() changes a code''s denials';

CREATE TRIGGER frozen_denials BEFORE UPDATE ON wicket.access_codes FOR EACH ROW
WHEN ((OLD.deny_capabilities, OLD.deny_skill_ids, OLD.deny_corpus)
      IS DISTINCT FROM (NEW.deny_capabilities, NEW.deny_skill_ids, NEW.deny_corpus))
EXECUTE FUNCTION wicket_private.check_denials_are_frozen();

-- A skill may have been renamed since it was frozen, so a name is looked up both ways.
CREATE FUNCTION wicket_private.skills_named(frozen wicket_private.snapshots, names text[]) RETURNS uuid[]
LANGUAGE sql STABLE
BEGIN ATOMIC
    WITH named AS (
        SELECT f.id, f.name FROM jsonb_to_recordset(frozen.skills) AS f (id uuid, name text) WHERE f.name = ANY (names)
        UNION
        SELECT k.id, k.name FROM wicket.skills AS k WHERE k.owner_id = frozen.owner_id AND k.name = ANY (names))
    SELECT array_agg(id) || wicket_private.ids_by_name(
        'wicket.skills', 'skill', frozen.owner_id, wicket_private.added_to(array_agg(name), names), '22023')
    FROM named;
END;
COMMENT ON FUNCTION wicket_private.skills_named IS 'the skills that have these names, now or in the snapshot; raises if one has none';

CREATE FUNCTION wicket.narrow_code(
    code_id uuid, deny_capabilities text[] DEFAULT '{}', deny_skills text[] DEFAULT '{}', deny_corpus text[] DEFAULT '{}')
RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    own constant wicket.access_codes := wicket_private.lock_own_code(code_id, 'narrow a code');
    frozen wicket_private.snapshots;
    new_capabilities text[];
    new_skills uuid[];
    new_globs text[];
BEGIN
    SELECT * INTO STRICT frozen FROM wicket_private.snapshots WHERE id = own.id;
    PERFORM wicket_private.check_glob_count(cardinality(deny_corpus));
    new_capabilities := wicket_private.added_to(frozen.denied_capabilities, deny_capabilities);
    new_skills := wicket_private.added_to(frozen.denied_skills, wicket_private.skills_named(frozen, deny_skills));
    new_globs := wicket_private.added_to(frozen.denied_corpus, deny_corpus);
    IF cardinality(new_capabilities) + cardinality(new_skills) + cardinality(new_globs) = 0 THEN
        RETURN false;
    END IF;

    PERFORM wicket_private.check_new_denials(frozen, new_capabilities, new_globs);
    UPDATE wicket_private.snapshots
    SET denied_capabilities = denied_capabilities || new_capabilities, denied_skills = denied_skills || new_skills,
        denied_corpus = denied_corpus || new_globs
    WHERE id = own.id
    RETURNING * INTO frozen;
    UPDATE wicket.access_codes
    SET deny_capabilities = frozen.denied_capabilities, deny_skill_ids = frozen.denied_skills, deny_corpus = frozen.denied_corpus
    WHERE id = own.id;
    PERFORM wicket_private.end_code_sessions(own.id);
    RETURN true;
END
$$;
COMMENT ON FUNCTION wicket.narrow_code IS 'adds denials to a code for good, and ends its sessions; false if it had them all';
GRANT EXECUTE ON FUNCTION wicket.narrow_code TO wicket_client;
