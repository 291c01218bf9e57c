CREATE TABLE wicket.roles (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    owner_id text NOT NULL REFERENCES wicket.owners ON DELETE CASCADE,
    name text NOT NULL CHECK (wicket_private.check_id(name, 'role name')),
    prompt_id uuid,
    published_only boolean NOT NULL DEFAULT false,
    gas_metered boolean NOT NULL DEFAULT false,
    UNIQUE (owner_id, name),
    UNIQUE (owner_id, id),
    FOREIGN KEY (owner_id, prompt_id) REFERENCES wicket.prompts (owner_id, id) ON DELETE SET NULL (prompt_id)
);
COMMENT ON TABLE wicket.roles IS 'what an owner offers to visitors; a code freezes a copy of it';
CALL wicket_private.register_tenant_table('wicket.roles', 'id', '{id}');

CREATE FUNCTION wicket_private.public_role_name() RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN 'public';
COMMENT ON FUNCTION wicket_private.public_role_name IS 'the name of the visitor role that needs no code';
GRANT EXECUTE ON FUNCTION wicket_private.public_role_name TO wicket_client;

CREATE FUNCTION wicket_private.restrict_public_role() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    NEW.published_only := true;
    NEW.gas_metered := true;
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION wicket_private.restrict_public_role IS
    'trigger: the role that needs no code is always metered, and reads only what is published';

CREATE TRIGGER restrict_public BEFORE INSERT OR UPDATE ON wicket.roles FOR EACH ROW
WHEN (NEW.name = wicket_private.public_role_name()) EXECUTE FUNCTION wicket_private.restrict_public_role();

CREATE TABLE wicket.role_capabilities (
    role_id uuid,
    capability_id text REFERENCES wicket.capabilities ON DELETE CASCADE,
    owner_id text NOT NULL,
    PRIMARY KEY (role_id, capability_id),
    FOREIGN KEY (owner_id, role_id) REFERENCES wicket.roles (owner_id, id) ON DELETE CASCADE
);
COMMENT ON TABLE wicket.role_capabilities IS 'the capabilities that a role grants directly';
CREATE INDEX role_capabilities_capability_id_idx ON wicket.role_capabilities (capability_id);

CREATE TABLE wicket.role_skills (
    role_id uuid,
    skill_id uuid,
    owner_id text NOT NULL,
    PRIMARY KEY (role_id, skill_id),
    FOREIGN KEY (owner_id, role_id) REFERENCES wicket.roles (owner_id, id) ON DELETE CASCADE,
    FOREIGN KEY (owner_id, skill_id) REFERENCES wicket.skills (owner_id, id) ON DELETE CASCADE
);
COMMENT ON TABLE wicket.role_skills IS 'the skills that a role grants, and with them their tools';
CREATE INDEX role_skills_skill_id_idx ON wicket.role_skills (skill_id);

CREATE TABLE wicket.role_mcp_servers (
    role_id uuid,
    mcp_server_id uuid,
    owner_id text NOT NULL,
    PRIMARY KEY (role_id, mcp_server_id),
    FOREIGN KEY (owner_id, role_id) REFERENCES wicket.roles (owner_id, id) ON DELETE CASCADE,
    FOREIGN KEY (owner_id, mcp_server_id) REFERENCES wicket.mcp_servers (owner_id, id) ON DELETE CASCADE
);
COMMENT ON TABLE wicket.role_mcp_servers IS 'the MCP servers that a role grants';
CREATE INDEX role_mcp_servers_mcp_server_id_idx ON wicket.role_mcp_servers (mcp_server_id);

CREATE TABLE wicket.role_corpus_uris (
    role_id uuid,
    uri_pattern text CHECK (wicket_private.check_uri_pattern(uri_pattern)),
    owner_id text NOT NULL,
    PRIMARY KEY (role_id, uri_pattern),
    FOREIGN KEY (owner_id, role_id) REFERENCES wicket.roles (owner_id, id) ON DELETE CASCADE
);
COMMENT ON TABLE wicket.role_corpus_uris IS 'the globs of the URIs that a role may read';

CREATE FUNCTION wicket_private.count_role_globs() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.serialize_on('globs of ' || role_id) FROM (SELECT DISTINCT role_id FROM added ORDER BY role_id) AS grown;
    PERFORM wicket_private.check_glob_count(count(*)::integer) FROM wicket.role_corpus_uris
    WHERE role_id = ANY (ARRAY(SELECT DISTINCT role_id FROM added)) GROUP BY role_id;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.count_role_globs IS 'trigger: a role with too many globs could not be frozen for a visitor';

CREATE TRIGGER count_globs AFTER INSERT ON wicket.role_corpus_uris REFERENCING NEW TABLE AS added
EXECUTE FUNCTION wicket_private.count_role_globs();

-- It refuses another's role before the primary key can tell what that role holds.
-- The role is locked before its grants, as define_visitor_role() does.
CREATE FUNCTION wicket_private.take_owner_from_role() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    SELECT r.owner_id INTO NEW.owner_id FROM wicket.roles AS r
    WHERE r.id = NEW.role_id AND wicket_private.runs_site(r.owner_id) FOR NO KEY UPDATE;
    IF NOT FOUND THEN
        RAISE foreign_key_violation USING
            MESSAGE = 'visitor role does not exist',
            HINT = 'Use the id of one of your own rows in wicket.roles.',
            SCHEMA = TG_TABLE_SCHEMA, TABLE = TG_TABLE_NAME;
    END IF;
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION wicket_private.take_owner_from_role IS 'trigger: a role''s grant belongs to the role''s owner';

DO $$
DECLARE
    tbl regclass;
BEGIN
    FOREACH tbl IN ARRAY
        '{wicket.role_capabilities,wicket.role_skills,wicket.role_mcp_servers,wicket.role_corpus_uris}'::regclass[]
    LOOP
        EXECUTE format('COMMENT ON COLUMN %s.owner_id IS %L', tbl, 'set by a trigger, from the role: leave it out');
        CALL wicket_private.register_tenant_table(tbl, 'role_id', '{role_id}');
        EXECUTE format('CREATE TRIGGER take_owner BEFORE INSERT ON %s FOR EACH ROW
                        EXECUTE FUNCTION wicket_private.take_owner_from_role()', tbl);
    END LOOP;
END
$$;

