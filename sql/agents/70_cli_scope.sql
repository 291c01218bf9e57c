-- How far an agent reaches. Commands and policies are both made from this list.

CREATE VIEW wicket_private.resources AS
SELECT name, tbl::regclass, key_columns::text[], group_column, in_group_scope, target_column, signer_column,
       CASE name WHEN 'sessions' THEN '(SELECT wicket_private.sees_other_users()) OR id = (wicket.current_actor()).session_id'
                 WHEN 'members' THEN '(SELECT wicket_private.sees_other_users()) OR user_id = (wicket.current_actor()).user_id'
                 WHEN 'destinations' THEN '(SELECT wicket_private.sees_other_users())'
                 ELSE 'true' END AS is_shown
FROM (VALUES
    ('groups', 'wicket.agent_groups', '{id}', 'id', true, NULL, NULL),
    ('sessions', 'wicket.sessions', '{id}', 'agent_group_id', true, NULL, NULL),
    ('destinations', 'wicket.agent_destinations', '{agent_group_id,local_name}', 'agent_group_id', true, NULL, NULL),
    ('members', 'wicket.agent_group_members', '{agent_group_id,user_id}', 'agent_group_id', true, 'user_id', 'added_by'),
    ('tasks', NULL, NULL, 'agent_group_id', true, NULL, NULL),
    ('configs', 'wicket.container_configs', '{agent_group_id}', 'agent_group_id', false, NULL, NULL),
    ('user-roles', 'wicket.user_roles', '{user_id,role,agent_group_id}', 'agent_group_id', false, 'user_id', 'granted_by'),
    ('users', 'wicket.users', '{id}', NULL, false, 'id', NULL),
    ('wirings', 'wicket.messaging_group_agents', '{id}', 'agent_group_id', false, NULL, NULL),
    ('messaging-groups', 'wicket.messaging_groups', '{id}', NULL, false, NULL, NULL),
    ('policies', 'wicket.agent_message_policies', '{from_agent_group_id,to_agent_group_id}', NULL, false, NULL, NULL)
) AS listed (name, tbl, key_columns, group_column, in_group_scope, target_column, signer_column);
COMMENT ON VIEW wicket_private.resources IS 'what commands act on; one with no table is the host''s to supply';
COMMENT ON COLUMN wicket_private.resources.target_column IS 'names the user whom a change is about';
COMMENT ON COLUMN wicket_private.resources.signer_column IS 'records the user who approved a change';
COMMENT ON COLUMN wicket_private.resources.is_shown IS 'a condition on the rows in scope that an agent reads or changes';

CALL wicket_private.feeds_cache('wicket.container_configs', 'cli_scope', 'agent_group_id');

CREATE FUNCTION wicket_private.cli_scope_of(agent_group_id text) RETURNS text
LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_cli_scope_of';
COMMENT ON FUNCTION wicket_private.cli_scope_of IS 'the group''s cli_scope: the narrower of the last committed and the snapshot''s';

CREATE FUNCTION wicket_private.scope_of(actor wicket.actor) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE WHEN (actor).kind IS DISTINCT FROM 'agent' THEN NULL
            WHEN NOT wicket_private.delegation_allows('read', (actor).agent_group_id) THEN 'disabled'
            WHEN wicket_private.delegation_allows('manage', NULL) THEN wicket_private.cli_scope_of((actor).agent_group_id)
            ELSE replace(wicket_private.cli_scope_of((actor).agent_group_id), 'global', 'group') END;
COMMENT ON FUNCTION wicket_private.scope_of IS 'the bound agent''s cli_scope, as far as its user and token reach; NULL for any other actor';

CREATE FUNCTION wicket_private.reaches_all_groups() RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN wicket_private.scope_of(wicket.current_actor()) IS NOT DISTINCT FROM 'global';
COMMENT ON FUNCTION wicket_private.reaches_all_groups IS 'is the current actor an agent with global scope?';

CREATE FUNCTION wicket_private.scoped_group() RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE WHEN wicket_private.scope_of(wicket.current_actor()) = 'group' THEN (wicket.current_actor()).agent_group_id END;
COMMENT ON FUNCTION wicket_private.scoped_group IS 'the current actor''s group if it is an agent with group scope, else NULL';

CREATE FUNCTION wicket_private.sees_other_users() RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE RETURN wicket_private.user_allows('manage', (wicket.current_actor()).agent_group_id);
COMMENT ON FUNCTION wicket_private.sees_other_users IS 'false for an agent whose user may not see the group''s destinations, other members and sessions';

CREATE FUNCTION wicket.in_cli_scope(agent_group_id text) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN wicket_private.reaches_all_groups() OR (agent_group_id = wicket_private.scoped_group()) IS TRUE;
COMMENT ON FUNCTION wicket.in_cli_scope IS
    'is the current actor an agent whose commands reach this group? For policies on the host''s tables';

GRANT EXECUTE ON FUNCTION
    wicket.in_cli_scope,
    wicket_private.cli_scope_of,
    wicket_private.scope_of,
    wicket_private.sees_other_users,
    wicket_private.reaches_all_groups,
    wicket_private.scoped_group
TO wicket_client;

CREATE FUNCTION wicket_private.refuse_agents_write() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.refuse(
        format('change table %s', TG_RELID::regclass), 'An agent asks for changes through wicket.dispatch().');
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.refuse_agents_write IS
    'trigger: refuses an agent''s plain write, which policies alone would let pass as a change to no rows';

DO $$
DECLARE
    resource wicket_private.resources;
BEGIN
    FOR resource IN SELECT * FROM wicket_private.resources WHERE tbl IS NOT NULL LOOP
        EXECUTE format('CREATE POLICY global_agents_read ON %s FOR SELECT
                        USING ((SELECT wicket_private.reaches_all_groups())
                               AND %I >= wicket_private.lowest_id_if(wicket_private.reaches_all_groups()))',
                       resource.tbl, resource.key_columns[1]);
        IF resource.in_group_scope THEN
            EXECUTE format('CREATE POLICY own_agent_reads ON %s FOR SELECT
                            USING (%I = (SELECT wicket_private.scoped_group()) AND (%s))',
                           resource.tbl, resource.group_column, resource.is_shown);
        END IF;
        EXECUTE format($trigger$
            CREATE TRIGGER refuse_agents BEFORE INSERT OR UPDATE OR DELETE ON %1$s
            WHEN (row_security_active(%1$L::regclass) AND (wicket.current_actor()).kind = 'agent')
            EXECUTE FUNCTION wicket_private.refuse_agents_write()$trigger$, resource.tbl);
    END LOOP;
END
$$;
