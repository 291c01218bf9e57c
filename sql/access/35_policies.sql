-- What plain DML may read and change. The triggers of the files that follow hold
-- the rules that compare rows or times, for DML and for the functions alike.

GRANT SELECT, INSERT, UPDATE, DELETE
ON wicket.users, wicket.agent_groups, wicket.user_roles, wicket.agent_group_members, wicket.agent_roles,
   wicket.teams, wicket.team_members, wicket.team_roles
TO wicket_client;
REVOKE UPDATE ON wicket.teams FROM wicket_client;
GRANT SELECT ON wicket.role_definitions, wicket_private.user_grants TO wicket_client;
GRANT TRUNCATE ON wicket.user_roles, wicket.agent_group_members TO wicket_admin;

CREATE FUNCTION wicket_private.refuse_row() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RAISE insufficient_privilege USING
        MESSAGE = format('permission denied to add this row to table %s', TG_RELID::regclass),
        HINT = TG_ARGV[0];
END
$$;
COMMENT ON FUNCTION wicket_private.refuse_row IS 'trigger: raises 42501, with the given hint';

-- In these three procedures, key_column leads an index, and is never NULL.
CREATE PROCEDURE wicket_private.kept_by_host(tbl regclass, key_column name)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format('CREATE POLICY host ON %1$s USING (%2$I >= wicket_private.lowest_id_if(wicket_private.is_unbound_host()));
                    DROP TRIGGER needs_an_actor ON %1$s', tbl, key_column);
END
$$;
COMMENT ON PROCEDURE wicket_private.kept_by_host IS 'install: an unbound host reads and writes the table';

CREATE PROCEDURE wicket_private.admit_managers(tbl regclass, group_column name, key_column name)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format('CREATE POLICY managers ON %s USING (%s %I >= wicket_private.lowest_id_if(wicket_private.manages_everything()))',
                   tbl, 'wicket_private.holds(''manage'', ' || quote_ident(group_column) || ') OR', key_column);
END
$$;
COMMENT ON PROCEDURE wicket_private.admit_managers IS
    'install: whoever manages a row''s group, or with no group_column everything, reads and writes the row';

-- Policies are checked after triggers, so a trigger refuses first: no later one may
-- then tell a stranger what exists.
CREATE PROCEDURE wicket_private.run_by_managers(tbl regclass, group_column name, key_column name)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    CALL wicket_private.admit_managers(tbl, group_column, key_column);
    EXECUTE format($trigger$
        CREATE TRIGGER check_manager BEFORE INSERT ON %1$s FOR EACH ROW
        WHEN (row_security_active(%1$L::regclass) AND NOT wicket_private.may_manage(NEW.%2$I))
        EXECUTE FUNCTION wicket_private.refuse_row('That takes "manage" in its group.')$trigger$, tbl, group_column);
END
$$;
COMMENT ON PROCEDURE wicket_private.run_by_managers IS 'install: admit_managers(), and refuses anyone else''s INSERT at once';

-- These have USING clauses, so that an actor cannot lock a row that it could not change.
CREATE PROCEDURE wicket_private.changed_only_if(tbl regclass, condition text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format('CREATE POLICY may_insert ON %1$s AS RESTRICTIVE FOR INSERT WITH CHECK (%2$s);
                    CREATE POLICY may_update ON %1$s AS RESTRICTIVE FOR UPDATE USING (%2$s);
                    CREATE POLICY may_delete ON %1$s AS RESTRICTIVE FOR DELETE USING (%2$s)', tbl, condition);
END
$$;
COMMENT ON PROCEDURE wicket_private.changed_only_if IS 'install: narrows who writes a table''s rows';

-- A group is made and deleted by the managers of its parent.
CALL wicket_private.run_by_managers('wicket.agent_groups', 'parent_id', 'id');
CREATE POLICY members_read ON wicket.agent_groups FOR SELECT
USING (wicket_private.holds('read', id) OR wicket_private.holds('manage', id));
CREATE POLICY managers_rename ON wicket.agent_groups FOR UPDATE USING (wicket_private.holds('manage', id));

DO $$
DECLARE
    tbl regclass;
    grantee name;
    role_expression text;
BEGIN
    FOR tbl, grantee, role_expression IN VALUES
        ('wicket.user_roles', 'user_id', 'role'), ('wicket.agent_group_members', 'user_id', quote_literal('member')),
        ('wicket.agent_roles', 'agent_id', 'role'), ('wicket.team_roles', 'team_id', 'role')
    LOOP
        CALL wicket_private.run_by_managers(tbl, 'agent_group_id', grantee);
        CALL wicket_private.changed_only_if(
            tbl, format('wicket_private.may_revoke((SELECT wicket.current_actor()), %s, agent_group_id)', role_expression));
    END LOOP;

    FOR tbl IN VALUES ('wicket.user_roles'), ('wicket.agent_group_members'), ('wicket.team_members') LOOP
        EXECUTE format($policy$
            CREATE POLICY self_reads ON %s FOR SELECT
            USING (user_id = (SELECT wicket_private.bound_user()) AND wicket_private.delegation_allows('read', agent_group_id))$policy$, tbl);
    END LOOP;
END
$$;

CALL wicket_private.run_by_managers('wicket.teams', 'agent_group_id', 'id');
CREATE POLICY may_delete ON wicket.teams AS RESTRICTIVE FOR DELETE
USING (wicket_private.may_change_team((SELECT wicket.current_actor()), id));

-- The group of a new member's row comes from its team, whose trigger refuses a stranger.
CALL wicket_private.admit_managers('wicket.team_members', 'agent_group_id', 'user_id');
CALL wicket_private.changed_only_if(
    'wicket.team_members', 'wicket_private.may_change_team((SELECT wicket.current_actor()), team_id)');

CREATE POLICY self_reads ON wicket.users FOR SELECT USING (id = (SELECT wicket_private.bound_user()));

CREATE POLICY members_read ON wicket.teams FOR SELECT
USING (wicket_private.is_among(id, ARRAY(
    SELECT team_id FROM wicket.team_members WHERE user_id = (SELECT wicket_private.bound_user()))));

CALL wicket_private.admit_managers('wicket.users', NULL, 'id');

CREATE POLICY managers_read ON wicket.users FOR SELECT
USING (wicket_private.is_among(id, ARRAY(
    SELECT user_id FROM wicket_private.user_grants
    WHERE wicket_private.holds('manage', agent_group_id) AND NOT wicket_private.manages_everything())));

-- A manager sees the roles that it could grant, wherever above it they are defined.
CREATE POLICY managers_read ON wicket.role_definitions FOR SELECT
USING ((SELECT wicket_private.manages_everything())
       OR coalesce(agent_group_id, '') IN (
           SELECT unnest(wicket_private.ancestry(id) || ''::text) FROM unnest(wicket_private.held_groups('manage')) AS id));

