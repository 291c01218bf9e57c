-- The included columns let a check that misses the cache read indexes alone.
-- Triggers stand in for a foreign key on each parent_id, since pg_dump would warn
-- of a key by which an extension's table refers to itself.

CREATE TABLE wicket.users (
    id text PRIMARY KEY CHECK (wicket_private.check_id(id, 'user id')),
    kind text NOT NULL CHECK (wicket_private.check_id(kind, 'user kind')),
    display_name text CHECK (display_name IS NULL OR wicket_private.check_id(display_name, 'display name')),
    disabled_at timestamptz,
    created_at timestamptz NOT NULL DEFAULT now()
);
COMMENT ON TABLE wicket.users IS 'people, each known by an id of the form <channel>:<handle>';
COMMENT ON COLUMN wicket.users.disabled_at IS 'any value cuts the user off everywhere';

CALL wicket_private.register_table('wicket.users');
CALL wicket_private.stamp_rows('wicket.users');
CALL wicket_private.fix_columns('wicket.users', 'id', 'created_at');
CALL wicket_private.feeds_cache('wicket.users', 'user', 'id', '{id,disabled_at}');
CALL wicket_private.audit_changes('wicket.users', 'id', '{display_name}');

CREATE TABLE wicket.agent_groups (
    id text PRIMARY KEY CHECK (wicket_private.check_id(id, 'agent group id')),
    name text NOT NULL CHECK (wicket_private.check_id(name, 'agent group name')),
    folder text UNIQUE CHECK (folder IS NULL OR wicket_private.check_id(folder, 'folder')),
    agent_provider text CHECK (agent_provider IS NULL OR wicket_private.check_id(agent_provider, 'agent provider')),
    created_at timestamptz NOT NULL DEFAULT now(),
    stored_at timestamptz NOT NULL,
    parent_id text
);
COMMENT ON TABLE wicket.agent_groups IS 'organisations, projects and agents: the tree in which roles are granted';
COMMENT ON COLUMN wicket.agent_groups.parent_id IS 'NULL for an organisation';
CREATE INDEX agent_groups_parent_id_idx ON wicket.agent_groups (parent_id) INCLUDE (id);

CALL wicket_private.register_table('wicket.agent_groups');
CALL wicket_private.stamp_rows('wicket.agent_groups');
CALL wicket_private.fix_columns('wicket.agent_groups', 'id', 'created_at');
CALL wicket_private.feeds_cache('wicket.agent_groups', 'agent_group', 'id', '{id,parent_id}');
CALL wicket_private.feeds_cache('wicket.agent_groups', 'child_groups', 'parent_id', '{id,parent_id}');
CALL wicket_private.feeds_cache('wicket.agent_groups', 'all_agent_groups', NULL, '{id}');
CALL wicket_private.audit_changes('wicket.agent_groups', 'id', events => 'INSERT');

CREATE TABLE wicket.role_definitions (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    name text NOT NULL CHECK (wicket_private.check_id(name, 'role name')),
    agent_group_id text REFERENCES wicket.agent_groups ON DELETE CASCADE,
    permissions text[] NOT NULL,
    CONSTRAINT role_definitions_name_key UNIQUE NULLS NOT DISTINCT (agent_group_id, name)
);
COMMENT ON TABLE wicket.role_definitions IS 'the application''s own roles, each for a group and those below it, or for all';

CALL wicket_private.register_table('wicket.role_definitions');
CALL wicket_private.stamp_rows('wicket.role_definitions');
CALL wicket_private.fix_columns('wicket.role_definitions', 'id', 'name', 'agent_group_id');
CALL wicket_private.feeds_cache('wicket.role_definitions', 'role', 'id');
CALL wicket_private.audit_changes('wicket.role_definitions', 'name');

-- granted_by and added_by are history, and outlive the user whom they name.
CREATE TABLE wicket.user_roles (
    user_id text NOT NULL REFERENCES wicket.users ON DELETE CASCADE,
    role text NOT NULL CONSTRAINT members_are_kept_apart CHECK (role <> 'member'),
    agent_group_id text REFERENCES wicket.agent_groups ON DELETE CASCADE,
    granted_by text,
    expires_at timestamptz,
    granted_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    stored_at timestamptz NOT NULL,
    role_id uuid REFERENCES wicket.role_definitions,
    CONSTRAINT user_roles_grant_key UNIQUE NULLS NOT DISTINCT (user_id, agent_group_id, role) INCLUDE (expires_at),
    CONSTRAINT owner_never_expires CHECK (role <> 'owner' OR expires_at IS NULL)
);
COMMENT ON TABLE wicket.user_roles IS 'users'' roles, other than member; a NULL agent_group_id is global';
CREATE INDEX user_roles_agent_group_id_idx ON wicket.user_roles (agent_group_id);
CREATE INDEX user_roles_global_idx ON wicket.user_roles (role) WHERE agent_group_id IS NULL;
CREATE INDEX user_roles_role_id_idx ON wicket.user_roles (role_id) WHERE role_id IS NOT NULL;

CREATE TABLE wicket.agent_group_members (
    user_id text REFERENCES wicket.users ON DELETE CASCADE,
    agent_group_id text REFERENCES wicket.agent_groups ON DELETE CASCADE,
    added_by text,
    expires_at timestamptz,
    added_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (user_id, agent_group_id) INCLUDE (expires_at)
);
COMMENT ON TABLE wicket.agent_group_members IS 'users who hold the role member';
CREATE INDEX agent_group_members_agent_group_id_idx ON wicket.agent_group_members (agent_group_id)
INCLUDE (user_id, expires_at);

CREATE TABLE wicket.agent_roles (
    agent_id text NOT NULL REFERENCES wicket.agent_groups ON DELETE CASCADE,
    role text NOT NULL,
    agent_group_id text REFERENCES wicket.agent_groups ON DELETE CASCADE,
    granted_by text,
    expires_at timestamptz,
    granted_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    role_id uuid REFERENCES wicket.role_definitions,
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    CONSTRAINT agent_roles_grant_key UNIQUE NULLS NOT DISTINCT (agent_id, agent_group_id, role)
);
COMMENT ON TABLE wicket.agent_roles IS 'agents'' roles; a NULL agent_group_id is global';
CREATE INDEX agent_roles_agent_group_id_idx ON wicket.agent_roles (agent_group_id);
CREATE INDEX agent_roles_role_id_idx ON wicket.agent_roles (role_id) WHERE role_id IS NOT NULL;

CREATE TABLE wicket.teams (
    id text PRIMARY KEY CHECK (wicket_private.check_id(id, 'team id')),
    agent_group_id text NOT NULL REFERENCES wicket.agent_groups ON DELETE CASCADE,
    parent_id text,
    created_at timestamptz NOT NULL DEFAULT now()
);
COMMENT ON TABLE wicket.teams IS 'sets of users, each run by a group''s managers; a child''s members are its parent''s too';
CREATE INDEX teams_agent_group_id_idx ON wicket.teams (agent_group_id);
CREATE INDEX teams_parent_id_idx ON wicket.teams (parent_id);

CALL wicket_private.register_table('wicket.teams');
CALL wicket_private.stamp_rows('wicket.teams');
CALL wicket_private.fix_columns('wicket.teams', 'id', 'agent_group_id', 'parent_id', 'created_at');
CALL wicket_private.feeds_cache('wicket.teams', 'team', 'id');
CALL wicket_private.audit_changes('wicket.teams', 'id');

CREATE TABLE wicket.team_members (
    user_id text REFERENCES wicket.users ON DELETE CASCADE,
    team_id text REFERENCES wicket.teams ON DELETE CASCADE,
    added_by text,
    expires_at timestamptz,
    added_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    agent_group_id text NOT NULL,
    PRIMARY KEY (user_id, team_id) INCLUDE (expires_at)
);
COMMENT ON TABLE wicket.team_members IS 'who is in each team';
COMMENT ON COLUMN wicket.team_members.agent_group_id IS 'set by a trigger, from the team: leave it out';
CREATE INDEX team_members_team_id_idx ON wicket.team_members (team_id);
CREATE INDEX team_members_agent_group_id_idx ON wicket.team_members (agent_group_id);

CREATE TABLE wicket.team_roles (
    team_id text REFERENCES wicket.teams ON DELETE CASCADE,
    role text,
    agent_group_id text REFERENCES wicket.agent_groups ON DELETE CASCADE,
    granted_by text,
    expires_at timestamptz,
    granted_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    role_id uuid REFERENCES wicket.role_definitions,
    PRIMARY KEY (team_id, agent_group_id, role)
);
COMMENT ON TABLE wicket.team_roles IS 'teams'' roles, each in the team''s own organisation';
CREATE INDEX team_roles_agent_group_id_idx ON wicket.team_roles (agent_group_id);
CREATE INDEX team_roles_role_id_idx ON wicket.team_roles (role_id) WHERE role_id IS NOT NULL;

-- Of a grant, only the expiry changes.
DO $$
DECLARE
    grants record;
BEGIN
    FOR grants IN
        SELECT tbl::regclass, cache_kind, grantee::name, fixed::name[] FROM (VALUES
            ('wicket.user_roles', 'user', 'user_id', '{id,role,role_id,granted_at}'),
            ('wicket.agent_group_members', 'user', 'user_id', '{added_at}'),
            ('wicket.agent_roles', 'agent', 'agent_id', '{id,role,role_id,granted_at}'),
            ('wicket.team_members', 'user', 'user_id', '{team_id,added_at}'),
            ('wicket.team_roles', 'team', 'team_id', '{role,role_id,granted_at}')) AS listed (tbl, cache_kind, grantee, fixed)
    LOOP
        CALL wicket_private.register_table(grants.tbl);
        CALL wicket_private.stamp_rows(grants.tbl);
        CALL wicket_private.fix_columns(grants.tbl, VARIADIC grants.fixed || ARRAY[grants.grantee, 'agent_group_id']);
        CALL wicket_private.feeds_cache(grants.tbl, grants.cache_kind, grants.grantee);
        CALL wicket_private.audit_changes(grants.tbl, grants.grantee);
    END LOOP;
END
$$;

-- An update runs this again.
DO $$
DECLARE
    tbl regclass;
    signer name;
BEGIN
    FOR tbl, signer IN
        SELECT attrelid, attname FROM pg_attribute JOIN pg_class AS c ON c.oid = attrelid
        WHERE c.relnamespace = 'wicket'::regnamespace AND c.relkind = 'r' AND attname IN ('granted_by', 'added_by')
    LOOP
        EXECUTE format($sql$ALTER TABLE %s DROP CONSTRAINT IF EXISTS %2$I,
            ADD CONSTRAINT %2$I CHECK (%3$I IS NULL OR wicket_private.check_id(%3$I, 'user id'))$sql$,
            tbl, format('%s_%s_check', (parse_ident(tbl::text))[2], signer), signer);
    END LOOP;
    FOR tbl IN VALUES ('wicket.user_roles'), ('wicket.agent_roles'), ('wicket.team_roles') LOOP
        EXECUTE format($sql$ALTER TABLE %s
            DROP CONSTRAINT IF EXISTS owner_is_global, DROP CONSTRAINT IF EXISTS org_admin_has_a_group,
            ADD CONSTRAINT owner_is_global CHECK (role <> 'owner' OR agent_group_id IS NULL),
            ADD CONSTRAINT org_admin_has_a_group CHECK (role <> 'org_admin' OR agent_group_id IS NOT NULL)$sql$, tbl);
    END LOOP;
END
$$;

CREATE VIEW wicket_private.role_grants AS
SELECT user_id, NULL AS team_id, role, role_id, agent_group_id, expires_at FROM wicket.user_roles
UNION ALL
SELECT user_id, NULL, 'member', NULL, agent_group_id, expires_at FROM wicket.agent_group_members
UNION ALL
SELECT NULL, NULL, role, role_id, agent_group_id, expires_at FROM wicket.agent_roles
UNION ALL
SELECT NULL, team_id, role, role_id, agent_group_id, expires_at FROM wicket.team_roles;
COMMENT ON VIEW wicket_private.role_grants IS 'every grant of a role; role_id is NULL for a built-in one';

CREATE VIEW wicket_private.user_grants WITH (security_invoker) AS
SELECT user_id, role, NULL AS team_id, agent_group_id, expires_at FROM wicket.user_roles
UNION ALL
SELECT user_id, 'member', NULL, agent_group_id, expires_at FROM wicket.agent_group_members
UNION ALL
SELECT user_id, NULL, team_id, agent_group_id, expires_at FROM wicket.team_members;
COMMENT ON VIEW wicket_private.user_grants IS 'each user''s own roles and teams, expired or not';

-- These are the writes that can change a user's rights. grant_event is INSERT for a trigger that
-- follows gains, and DELETE for losses; an UPDATE can be either. The trigger's arguments name the
-- columns with the user and the group that the row concerns, and '' is any.
CREATE PROCEDURE wicket_private.on_rights_change(trigger_name name, timing text, grant_event text, callback regproc)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    source record;
BEGIN
    FOR source IN
        SELECT * FROM (VALUES
            ('wicket.user_roles', grant_event || ' OR UPDATE', 'user_id', 'agent_group_id'),
            ('wicket.agent_group_members', grant_event || ' OR UPDATE', 'user_id', 'agent_group_id'),
            ('wicket.team_members', grant_event || ' OR UPDATE', 'user_id', 'agent_group_id'),
            ('wicket.team_roles', grant_event || ' OR UPDATE', '', 'agent_group_id'),
            ('wicket.users', 'UPDATE OF disabled_at', 'id', ''),
            ('wicket.role_definitions', 'UPDATE OF permissions', '', 'agent_group_id'),
            ('wicket.agent_groups', 'UPDATE OF parent_id', '', 'id')) AS listed (tbl, events, user_column, group_column)
    LOOP
        EXECUTE format('CREATE TRIGGER %I %s %s ON %s FOR EACH ROW EXECUTE FUNCTION %s(%L, %L)',
                       trigger_name, timing, source.events, source.tbl, callback, source.user_column, source.group_column);
    END LOOP;
END
$$;
COMMENT ON PROCEDURE wicket_private.on_rights_change IS 'install: puts a row trigger on each table that a user''s rights rest on';

-- A token must not come back to life when its id is used again.
ALTER TABLE wicket_private.tokens
    ADD CONSTRAINT tokens_user_id_fkey FOREIGN KEY (user_id) REFERENCES wicket.users ON DELETE CASCADE;
ALTER TABLE wicket_private.tokens
    ADD CONSTRAINT tokens_agent_group_id_fkey FOREIGN KEY (agent_group_id) REFERENCES wicket.agent_groups ON DELETE CASCADE;
CREATE INDEX tokens_user_id_idx ON wicket_private.tokens (user_id) WHERE user_id IS NOT NULL;
CREATE INDEX tokens_agent_group_id_idx ON wicket_private.tokens (agent_group_id) WHERE agent_group_id IS NOT NULL;

