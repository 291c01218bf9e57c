CREATE TABLE wicket.owners (
    id text PRIMARY KEY REFERENCES wicket.users,
    handle text NOT NULL UNIQUE CHECK (wicket_private.check_id(handle, 'handle')),
    byoai_providers text[] NOT NULL DEFAULT '{}' CHECK (wicket_private.check_ids(byoai_providers, 'provider')),
    created_at timestamptz NOT NULL DEFAULT now(),
    stored_at timestamptz NOT NULL,
    agent_group_id text REFERENCES wicket.agent_groups ON DELETE SET NULL,
    max_public_turns integer DEFAULT 50
);
COMMENT ON TABLE wicket.owners IS 'users who share an agent with visitors; each is a tenant';
COMMENT ON COLUMN wicket.owners.byoai_providers IS 'the providers whose models a visitor may bring';
COMMENT ON COLUMN wicket.owners.agent_group_id IS 'the group whose permissions reach this site too';
COMMENT ON COLUMN wicket.owners.max_public_turns IS 'for each session that has no code; NULL is no limit';
CREATE INDEX owners_agent_group_id_idx ON wicket.owners (agent_group_id) INCLUDE (id);
CALL wicket_private.register_table('wicket.owners');
CALL wicket_private.stamp_rows('wicket.owners');
CALL wicket_private.fix_columns('wicket.owners', 'id', 'created_at');
CALL wicket_private.feeds_cache('wicket.owners', 'site', 'id', '{id,agent_group_id}');
CALL wicket_private.audit_changes('wicket.owners', 'id');
GRANT SELECT, UPDATE ON wicket.owners TO wicket_client;
GRANT INSERT ON wicket.owners TO wicket_host;
GRANT DELETE ON wicket.owners TO wicket_admin;
CREATE POLICY tenant ON wicket.owners FOR SELECT USING (wicket_private.is_among(id, (SELECT wicket_private.sites_run())));
CREATE POLICY tenant_updates ON wicket.owners FOR UPDATE USING (wicket_private.is_among(id, (SELECT wicket_private.sites_run())));
CREATE POLICY host_reads ON wicket.owners FOR SELECT
USING (id >= wicket_private.lowest_id_if(wicket_private.is_unbound_host() OR (wicket.current_actor()).kind = 'host'));
CREATE POLICY host_updates ON wicket.owners FOR UPDATE
USING (id >= wicket_private.lowest_id_if((wicket.current_actor()).kind = 'host'));
CREATE POLICY host_inserts ON wicket.owners FOR INSERT WITH CHECK ((SELECT wicket_private.is_unbound_host()));
CALL wicket_private.needs_an_actor('wicket.owners', 'UPDATE OR DELETE');

CREATE FUNCTION wicket_private.check_owner_is_user() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM wicket.users WHERE id = NEW.id) THEN
        PERFORM wicket_private.check_id(NEW.id, 'owner id');
        RAISE foreign_key_violation USING
            MESSAGE = format('user "%s" does not exist', NEW.id),
            HINT = 'An owner is a user. Add it with wicket.ensure_user() first, and use the id that this returns.',
            SCHEMA = TG_TABLE_SCHEMA, TABLE = TG_TABLE_NAME;
    END IF;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.check_owner_is_user IS 'trigger: says how to satisfy the foreign key';

-- The name makes it fire before the foreign key's trigger.
CREATE TRIGGER "0_is_user" AFTER INSERT ON wicket.owners FOR EACH ROW
EXECUTE FUNCTION wicket_private.check_owner_is_user();

CREATE FUNCTION wicket_private.keep_site_owner() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF EXISTS (SELECT FROM wicket.owners WHERE id = OLD.id) THEN
        RAISE foreign_key_violation USING
            MESSAGE = format('user "%s" is a site owner, and cannot be deleted', OLD.id),
            HINT = 'Close the site with wicket.disable_user(). To remove it, have the operator revoke its codes '
                   'and delete its row in wicket.owners first.',
            SCHEMA = TG_TABLE_SCHEMA, TABLE = TG_TABLE_NAME;
    END IF;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.keep_site_owner IS 'trigger: says how to delete a user who has a site';

CREATE TRIGGER "0_keep_site_owner" AFTER DELETE ON wicket.users FOR EACH ROW
EXECUTE FUNCTION wicket_private.keep_site_owner();

CREATE TABLE wicket.capabilities (
    id text PRIMARY KEY CHECK (wicket_private.check_id(id, 'capability id')),
    always boolean NOT NULL DEFAULT false,
    requires text[] NOT NULL DEFAULT '{}' CHECK (wicket_private.check_ids(requires, 'connector name')),
    created_at timestamptz NOT NULL DEFAULT now()
);
COMMENT ON TABLE wicket.capabilities IS 'the operator''s catalog of the tools that a visitor can be given';
COMMENT ON COLUMN wicket.capabilities.always IS 'needs no grant, though it can be denied or switched off';
COMMENT ON COLUMN wicket.capabilities.requires IS 'the connectors that the owner must have connected';
CALL wicket_private.register_table('wicket.capabilities');
CALL wicket_private.stamp_rows('wicket.capabilities');
CALL wicket_private.fix_columns('wicket.capabilities', 'id', 'created_at');
CALL wicket_private.feeds_cache('wicket.capabilities', 'capabilities');
CALL wicket_private.audit_changes('wicket.capabilities', 'id');
GRANT SELECT ON wicket.capabilities TO wicket_client;
GRANT INSERT, UPDATE, DELETE ON wicket.capabilities TO wicket_admin;
CREATE POLICY owners_read ON wicket.capabilities FOR SELECT
USING ((SELECT cardinality(wicket_private.sites_run()) > 0));

-- No key to the catalog: codes still name a capability that has left it, so its
-- switch must still be off when it comes back.
CREATE TABLE wicket.capability_settings (
    owner_id text REFERENCES wicket.owners ON DELETE CASCADE,
    capability_id text,
    enabled boolean NOT NULL,
    PRIMARY KEY (owner_id, capability_id)
);
COMMENT ON TABLE wicket.capability_settings IS 'each owner''s global switches; no row means enabled';
CALL wicket_private.register_tenant_table('wicket.capability_settings', 'owner_id', '{capability_id}');
CALL wicket_private.feeds_cache('wicket.capability_settings', 'owner', 'owner_id');

CREATE FUNCTION wicket_private.check_switch() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.require_capabilities(ARRAY[NEW.capability_id], '23503');
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.check_switch IS 'trigger: a misspelt switch would leave the real capability on';

CREATE TRIGGER check_switch AFTER INSERT ON wicket.capability_settings FOR EACH ROW
EXECUTE FUNCTION wicket_private.check_switch();

CREATE TABLE wicket.connectors (
    owner_id text REFERENCES wicket.owners ON DELETE CASCADE,
    name text CHECK (wicket_private.check_id(name, 'connector name')),
    connected boolean NOT NULL,
    PRIMARY KEY (owner_id, name)
);
COMMENT ON TABLE wicket.connectors IS 'the outside services that each owner has connected';
CALL wicket_private.register_tenant_table('wicket.connectors', 'owner_id', '{name}');
CALL wicket_private.feeds_cache('wicket.connectors', 'owner', 'owner_id', '{connected}');
CALL wicket_private.kept_by_host('wicket.connectors', 'owner_id');

CREATE TABLE wicket.prompts (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    owner_id text NOT NULL REFERENCES wicket.owners ON DELETE CASCADE,
    name text NOT NULL CHECK (wicket_private.check_id(name, 'prompt name')),
    body text NOT NULL,
    UNIQUE (owner_id, name),
    UNIQUE (owner_id, id)
);
COMMENT ON TABLE wicket.prompts IS 'system prompts for visitor roles';
CALL wicket_private.register_tenant_table('wicket.prompts', 'id', '{id}', '{body}');
CALL wicket_private.audit_without_values('wicket.prompts', 'body');

CREATE TABLE wicket.skills (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    owner_id text NOT NULL REFERENCES wicket.owners ON DELETE CASCADE,
    name text NOT NULL CHECK (wicket_private.check_id(name, 'skill name')),
    prompt text,
    allowed_tools text[] NOT NULL DEFAULT '{}' CHECK (wicket_private.check_ids(allowed_tools, 'capability id')),
    enabled boolean NOT NULL DEFAULT true,
    UNIQUE (owner_id, name),
    UNIQUE (owner_id, id)
);
COMMENT ON TABLE wicket.skills IS 'a prompt together with the capabilities that it needs';
CALL wicket_private.register_tenant_table('wicket.skills', 'id', '{id}', '{prompt}');
CALL wicket_private.audit_without_values('wicket.skills', 'prompt');
CALL wicket_private.feeds_cache('wicket.skills', 'owner', 'owner_id', '{enabled}');

-- Only tools that are added: the others may have left the catalog since.
CREATE FUNCTION wicket_private.check_skill_tools() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.require_capabilities(wicket_private.added_to(OLD.allowed_tools, NEW.allowed_tools), '22023');
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.check_skill_tools IS 'trigger: a misspelt tool would be missing from every code that is issued';

CREATE TRIGGER check_tools AFTER INSERT OR UPDATE ON wicket.skills FOR EACH ROW
EXECUTE FUNCTION wicket_private.check_skill_tools();

-- A URL often carries a key, so it stays out of the audit log.
CREATE TABLE wicket.mcp_servers (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    owner_id text NOT NULL REFERENCES wicket.owners ON DELETE CASCADE,
    name text NOT NULL CHECK (wicket_private.check_id(name, 'server name')),
    url text NOT NULL CHECK (wicket_private.check_bytes(url, 8192, 'URL')),
    enabled boolean NOT NULL DEFAULT true,
    UNIQUE (owner_id, name),
    UNIQUE (owner_id, id)
);
COMMENT ON TABLE wicket.mcp_servers IS 'the MCP servers that an owner can open to visitors';
CALL wicket_private.register_tenant_table('wicket.mcp_servers', 'id', '{id}', '{url}');
CALL wicket_private.audit_without_values('wicket.mcp_servers', 'url');
CALL wicket_private.feeds_cache('wicket.mcp_servers', 'owner', 'owner_id', '{enabled}');

