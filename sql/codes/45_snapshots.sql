-- A snapshot is one row, so no grant can be added to it and it is never half there.
CREATE TABLE wicket_private.snapshots (
    id uuid PRIMARY KEY,
    code_id uuid UNIQUE REFERENCES wicket.access_codes ON DELETE CASCADE CHECK (code_id = id),
    owner_id text NOT NULL,
    role_id uuid NOT NULL,
    frozen_at timestamptz NOT NULL,
    role_name text NOT NULL,
    prompt text,
    published_only boolean NOT NULL,
    gas_metered boolean NOT NULL,
    capabilities text[] NOT NULL,
    skills jsonb NOT NULL,
    mcp_servers jsonb NOT NULL,
    corpus_uris text[] NOT NULL,
    denied_capabilities text[] NOT NULL,
    denied_skills uuid[] NOT NULL,
    denied_corpus text[] NOT NULL,
    FOREIGN KEY (owner_id, role_id) REFERENCES wicket.roles (owner_id, id) ON DELETE CASCADE,
    CHECK (wicket_private.check_glob_count(cardinality(corpus_uris) + cardinality(denied_corpus)))
);
COMMENT ON TABLE wicket_private.snapshots IS 'frozen roles: one for each code, under its id, and those of public sessions';
COMMENT ON COLUMN wicket_private.snapshots.skills IS 'an array of {id, name, prompt, allowed_tools}';
COMMENT ON COLUMN wicket_private.snapshots.mcp_servers IS 'an array of {id, name, url}';
CREATE INDEX snapshots_role_id_idx ON wicket_private.snapshots (role_id);
CREATE INDEX snapshots_public_idx ON wicket_private.snapshots (role_id, frozen_at) WHERE code_id IS NULL;
CALL wicket_private.register_table('wicket_private.snapshots');
CALL wicket_private.stamp_rows('wicket_private.snapshots');
CALL wicket_private.feeds_cache('wicket_private.snapshots', 'snapshot', 'id');
CALL wicket_private.show_to_site('wicket_private.snapshots');

CREATE FUNCTION wicket_private.only_adds_denials(before wicket_private.snapshots, after wicket_private.snapshots) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN before.code_id IS NOT NULL AND before IS DISTINCT FROM after
   AND after.denied_capabilities @> before.denied_capabilities
   AND after.denied_skills @> before.denied_skills
   AND after.denied_corpus @> before.denied_corpus
   AND to_jsonb(after) - '{denied_capabilities,denied_skills,denied_corpus}'::text[]
       = to_jsonb(before) - '{denied_capabilities,denied_skills,denied_corpus}'::text[];
COMMENT ON FUNCTION wicket_private.only_adds_denials IS 'is this the one change that a snapshot allows?';

CREATE TRIGGER only_narrows BEFORE UPDATE ON wicket_private.snapshots FOR EACH ROW
WHEN (wicket_private.only_adds_denials(OLD, NEW) IS NOT TRUE)
EXECUTE FUNCTION wicket_private.refuse_change('a snapshot cannot be changed', 'Revoke the code and issue a new one.');
CREATE TRIGGER immutable BEFORE TRUNCATE ON wicket_private.snapshots
EXECUTE FUNCTION wicket_private.refuse_change('a snapshot cannot be changed', 'Revoke the code and issue a new one.');

CREATE FUNCTION wicket_private.keep_snapshot() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF EXISTS (SELECT FROM wicket.roles WHERE id = OLD.role_id)
       AND (EXISTS (SELECT FROM wicket.access_codes WHERE id = OLD.code_id)
            OR (OLD.code_id IS NULL AND EXISTS (SELECT FROM wicket_private.visitor_sessions WHERE snapshot_id = OLD.id)))
    THEN
        RAISE integrity_constraint_violation USING
            MESSAGE = 'a snapshot cannot be changed', HINT = 'Revoke the code and issue a new one.';
    END IF;
    RETURN OLD;
END
$$;
COMMENT ON FUNCTION wicket_private.keep_snapshot IS 'trigger: a snapshot goes only with its code, its role or its last session';

CREATE TRIGGER keep BEFORE DELETE ON wicket_private.snapshots FOR EACH ROW
EXECUTE FUNCTION wicket_private.keep_snapshot();

-- One query, and so one view of the role at every isolation level.
CREATE VIEW wicket_private.roles_as_snapshots WITH (security_invoker) AS
SELECT NULL::uuid AS id, NULL::uuid AS code_id, r.owner_id, r.id AS role_id, NULL::timestamptz AS frozen_at, r.name AS role_name,
       (SELECT p.body FROM wicket.prompts AS p WHERE p.id = r.prompt_id) AS prompt,
       r.published_only, r.gas_metered,
       ARRAY(SELECT g.capability_id FROM wicket.role_capabilities AS g WHERE g.role_id = r.id ORDER BY 1) AS capabilities,
       to_jsonb(ARRAY(
           SELECT jsonb_build_object('id', s.id, 'name', s.name, 'prompt', s.prompt,
                                     'allowed_tools', ARRAY(SELECT DISTINCT unnest(s.allowed_tools) ORDER BY 1))
           FROM wicket.role_skills AS g JOIN wicket.skills AS s ON s.id = g.skill_id
           WHERE g.role_id = r.id ORDER BY s.name)) AS skills,
       to_jsonb(ARRAY(
           SELECT jsonb_build_object('id', m.id, 'name', m.name, 'url', m.url)
           FROM wicket.role_mcp_servers AS g JOIN wicket.mcp_servers AS m ON m.id = g.mcp_server_id
           WHERE g.role_id = r.id ORDER BY m.name)) AS mcp_servers,
       ARRAY(SELECT g.uri_pattern FROM wicket.role_corpus_uris AS g WHERE g.role_id = r.id ORDER BY 1) AS corpus_uris,
       '{}'::text[] AS denied_capabilities, '{}'::uuid[] AS denied_skills, '{}'::text[] AS denied_corpus, NULL::timestamptz AS stored_at
FROM wicket.roles AS r;
COMMENT ON VIEW wicket_private.roles_as_snapshots IS 'all that each role reaches now, with no id, time or denials yet';

CREATE FUNCTION wicket_private.granted_capabilities(capabilities text[], skills jsonb) RETURNS text[]
LANGUAGE sql STABLE PARALLEL SAFE
RETURN capabilities || ARRAY(SELECT unnest(f.allowed_tools) FROM jsonb_to_recordset(skills) AS f (allowed_tools text[]));
COMMENT ON FUNCTION wicket_private.granted_capabilities IS 'a snapshot''s own capabilities, and the tools of its skills';

-- What the snapshot grants may have left the catalog since, and may come back.
CREATE FUNCTION wicket_private.check_new_denials(frozen wicket_private.snapshots, capabilities text[], globs text[]) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF cardinality(capabilities) > 0 THEN
        PERFORM wicket_private.require_capabilities(
            wicket_private.added_to(wicket_private.granted_capabilities(frozen.capabilities, frozen.skills), capabilities), '22023');
    END IF;
    PERFORM wicket_private.check_glob_count(cardinality(frozen.corpus_uris) + cardinality(globs));
    PERFORM wicket_private.check_uri_pattern(pattern) FROM unnest(globs) AS pattern;
    PERFORM wicket_private.check_denials(globs, frozen.corpus_uris);
END
$$;
COMMENT ON FUNCTION wicket_private.check_new_denials IS 'raises for a denied capability or glob that looks like a typo';

CREATE FUNCTION wicket_private.freeze_code() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    frozen wicket_private.snapshots;
BEGIN
    SELECT * INTO STRICT frozen FROM wicket_private.roles_as_snapshots WHERE role_id = NEW.assumed_role_id;
    IF EXISTS (SELECT FROM unnest(NEW.deny_skill_ids) AS denied
               WHERE NOT EXISTS (SELECT FROM wicket.skills AS s WHERE s.owner_id = NEW.owner_id AND s.id = denied))
    THEN
        RAISE invalid_parameter_value USING
            MESSAGE = 'a denied skill does not exist',
            HINT = 'Use the ids of the owner''s rows in wicket.skills.';
    END IF;

    frozen.id := NEW.id;
    frozen.code_id := NEW.id;
    frozen.frozen_at := clock_timestamp();
    frozen.denied_capabilities := ARRAY(SELECT DISTINCT unnest(NEW.deny_capabilities) ORDER BY 1);
    frozen.denied_skills := ARRAY(SELECT DISTINCT unnest(NEW.deny_skill_ids) ORDER BY 1);
    frozen.denied_corpus := ARRAY(SELECT DISTINCT unnest(NEW.deny_corpus) ORDER BY 1);
    PERFORM wicket_private.check_new_denials(frozen, frozen.denied_capabilities, frozen.denied_corpus);
    INSERT INTO wicket_private.snapshots SELECT frozen.*;
    INSERT INTO wicket_private.code_secrets (code_id) VALUES (NEW.id);
    INSERT INTO wicket_private.code_usage (code_id) VALUES (NEW.id);
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.freeze_code IS 'trigger: freezes a new code''s role and denials';

CREATE TRIGGER freeze_snapshot AFTER INSERT ON wicket.access_codes FOR EACH ROW
EXECUTE FUNCTION wicket_private.freeze_code();

