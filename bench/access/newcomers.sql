-- An organisation, its admin, a thousand users to let in, and that by hand.
INSERT INTO wicket.users (id) SELECT bench.user_id(u) FROM generate_series(0, 1000) AS u;
SELECT wicket.create_agent_group('acme', 'Acme'), wicket.create_agent_group('shop', 'Shop', parent_id => 'acme');
SELECT wicket.grant_role(bench.user_id(0), 'admin', 'shop');

CALL bench.copy_tables('wicket.agent_group_members', 'wicket.audit_log');

CREATE FUNCTION bench.add_members(user_ids text[], wanted text) RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    who constant text := current_setting('app.user_id');
    organisation text;
    added_count bigint;
BEGIN
    SELECT coalesce(g.parent_id, g.id) INTO STRICT organisation
    FROM wicket.user_roles AS r JOIN wicket.agent_groups AS g ON g.id = r.agent_group_id
    WHERE (r.user_id, r.agent_group_id, r.role) = (who, wanted, 'admin') AND r.expires_at IS NULL;

    WITH added AS (
        INSERT INTO bench.agent_group_members (user_id, agent_group_id, added_by) SELECT unnest(user_ids), wanted, who RETURNING *)
    INSERT INTO bench.audit_log (actor, event, subject, detail, agent_group_id, organisation_id)
    SELECT ROW('user', who, NULL, NULL, NULL, NULL)::wicket.actor, 'agent_group_members.insert', user_id,
           jsonb_build_object('new', to_jsonb(added) - 'stored_at'), wanted, organisation
    FROM added;
    GET DIAGNOSTICS added_count = ROW_COUNT;
    RETURN added_count;
END
$$;
