-- Whoever changes a row holds its lock until commit, and a client chooses when
-- that is. So a client changes no row that someone must change to revoke its own
-- rights. The error ends the transaction or savepoint, and the lock with it.
-- A role's definition is no such row, since its grants are revoked without it.

CREATE FUNCTION wicket_private.refuse_own_row() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    me constant text := wicket_private.bound_user();
    changed constant jsonb := to_jsonb(coalesce(OLD, NEW));
    group_id constant text := changed ->> 'agent_group_id';
    is_own boolean;
BEGIN
    -- An INSERT locks the row that it conflicts with, so each test is for one that exists.
    is_own := CASE TG_TABLE_NAME
        WHEN 'users' THEN changed ->> 'id' = me
        WHEN 'agent_groups' THEN EXISTS (
            SELECT FROM wicket.agent_groups WHERE (id = changed ->> 'id' OR folder = changed ->> 'folder')
                                              AND wicket_private.may_manage(id) AND NOT wicket_private.may_manage(parent_id))
        WHEN 'team_members' THEN changed ->> 'user_id' = me AND EXISTS (
            SELECT FROM wicket.team_members WHERE user_id = me AND team_id = changed ->> 'team_id')
        ELSE EXISTS (SELECT FROM wicket.user_roles WHERE user_id = me AND id = (changed ->> 'id')::uuid) OR EXISTS (
            SELECT FROM wicket_private.role_grants AS g
            WHERE g.role = coalesce(changed ->> 'role', 'member') AND g.agent_group_id IS NOT DISTINCT FROM group_id
              AND ((g.user_id = me AND changed ->> 'user_id' = me)
                   OR (g.team_id = changed ->> 'team_id' AND g.team_id IN (
                       SELECT wicket_private.team_ancestry(m.team_id) FROM wicket.team_members AS m WHERE m.user_id = me))))
        END;

    -- A deleted group's grants go with it.
    IF is_own AND me IS NOT NULL
       AND (TG_OP <> 'DELETE' OR group_id IS NULL OR EXISTS (SELECT FROM wicket.agent_groups WHERE id = group_id))
    THEN
        RAISE insufficient_privilege USING
            MESSAGE = format('permission denied for a client to change its own row of table %s', TG_RELID::regclass),
            DETAIL = 'A client''s lock could delay a revocation.',
            HINT = 'Make the change through the host, or have another manager make it.';
    END IF;
    RETURN coalesce(NEW, OLD);
END
$$;
COMMENT ON FUNCTION wicket_private.refuse_own_row IS 'trigger: raises 42501 for a row on which the bound user''s own rights rest';
GRANT EXECUTE ON FUNCTION wicket_private.role_is_host TO wicket_client;

DO $$
DECLARE
    tbl regclass;
    events text;
BEGIN
    FOR tbl, events IN VALUES
        ('wicket.users', 'INSERT OR UPDATE OR DELETE'),
        ('wicket.agent_groups', 'INSERT OR UPDATE'),
        ('wicket.user_roles', 'INSERT OR UPDATE OR DELETE'),
        ('wicket.agent_group_members', 'INSERT OR UPDATE OR DELETE'),
        ('wicket.team_members', 'INSERT OR UPDATE OR DELETE'),
        ('wicket.team_roles', 'INSERT OR UPDATE OR DELETE')
    LOOP
        EXECUTE format('CREATE TRIGGER refuse_own_row BEFORE %s ON %s FOR EACH ROW
                        WHEN (NOT wicket_private.role_is_host()) EXECUTE FUNCTION wicket_private.refuse_own_row()', events, tbl);
    END LOOP;
END
$$;
