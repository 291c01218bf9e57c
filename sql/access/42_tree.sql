-- The tree of groups: making, moving and deleting them.

CREATE FUNCTION wicket_private.require_agent_group(agent_group_id text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.check_id(agent_group_id, 'agent group id');
    IF NOT wicket_private.pin(ARRAY[agent_group_id], '{}') THEN
        RAISE no_data_found USING
            MESSAGE = format('agent group "%s" does not exist', agent_group_id),
            HINT = 'Ids are case-sensitive. Add a group with wicket.create_agent_group().';
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.require_agent_group IS 'pins an agent group; raises P0002 for an unknown one';

-- Taken by whatever rests on the shape of a tree, so that no two changes together
-- make a cycle, or a grant that crosses organisations. A group may move while we wait.
CREATE FUNCTION wicket_private.lock_organisations(VARIADIC agent_group_ids text[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    locked text[] := ARRAY[]::text[];
    organisation text;
BEGIN
    PERFORM wicket_private.pin(agent_group_ids, '{}');
    LOOP
        SELECT min(root COLLATE "C") INTO organisation
        FROM unnest(agent_group_ids) AS id, wicket_private.organisation_of(id) AS root
        WHERE root <> ALL (locked);
        EXIT WHEN organisation IS NULL;
        PERFORM wicket_private.serialize_on('tree of ' || organisation);
        locked := locked || organisation;
    END LOOP;
END
$$;
COMMENT ON FUNCTION wicket_private.lock_organisations IS 'keeps the trees of these groups as they are, until commit';

CREATE FUNCTION wicket_private.max_tree_depth() RETURNS integer
LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_max_tree_depth';
COMMENT ON FUNCTION wicket_private.max_tree_depth IS 'how many levels a tree of groups or of teams may have';

CREATE FUNCTION wicket_private.subtree(agent_group_id text) RETURNS TABLE (id text, depth integer)
LANGUAGE sql STABLE PARALLEL SAFE ROWS 10
BEGIN ATOMIC
    WITH RECURSIVE down (id, depth) AS (
        SELECT agent_group_id, 0
        UNION ALL
        SELECT g.id, down.depth + 1 FROM down JOIN wicket.agent_groups AS g ON g.parent_id = down.id
        WHERE g.id <> agent_group_id)
    SELECT * FROM down;
END;
COMMENT ON FUNCTION wicket_private.subtree IS 'a group and all below it, with how far below';

CREATE FUNCTION wicket_private.require_roles_unchanged(agent_group_ids text[], change text) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    held record;
BEGIN
    SELECT g.role, g.agent_group_id INTO held
    FROM (SELECT DISTINCT role, role_id, agent_group_id FROM wicket_private.role_grants
          WHERE agent_group_id = ANY (agent_group_ids) AND role_id IS NOT NULL) AS g
    WHERE g.role_id IS DISTINCT FROM (wicket_private.find_role(g.role, g.agent_group_id)).id
    LIMIT 1;
    IF FOUND THEN
        RAISE restrict_violation USING
            MESSAGE = format('%s would change what role "%s" means in group "%s", where it is granted',
                             change, held.role, held.agent_group_id),
            HINT = 'Revoke the role there first.';
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.require_roles_unchanged IS
    'raises unless each grant in these groups is still of the nearest role of its name';

CREATE FUNCTION wicket_private.require_teams_in_organisation(agent_group_ids text[]) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    stray text;
BEGIN
    -- Each team that has a role or a child in these groups, or is in one itself.
    WITH tie (team_id, home, other) AS NOT MATERIALIZED (
        SELECT t.id, t.agent_group_id, r.agent_group_id FROM wicket.teams AS t JOIN wicket.team_roles AS r ON r.team_id = t.id
        UNION ALL
        SELECT t.id, t.agent_group_id, c.agent_group_id FROM wicket.teams AS t JOIN wicket.teams AS c ON c.parent_id = t.id)
    SELECT team_id INTO stray
    FROM (SELECT * FROM tie WHERE home = ANY (agent_group_ids)
          UNION ALL
          SELECT * FROM tie WHERE other = ANY (agent_group_ids)) AS touched
    WHERE NOT wicket_private.in_same_organisation(home, other)
    LIMIT 1;
    IF FOUND THEN
        RAISE restrict_violation USING
            MESSAGE = format('the move would leave team "%s" with a role or a child team in another organisation', stray),
            HINT = 'Revoke that role, or delete that child team, first.';
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.require_teams_in_organisation IS 'raises if these groups tie a team to another organisation';

-- This reads the table, since the AFTER triggers of the statement's later rows have not yet invalidated the
-- cache.
CREATE FUNCTION wicket_private.check_tree() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    max_depth constant integer := wicket_private.max_tree_depth();
    above text[] := ARRAY[]::text[];
    next_id text := NEW.parent_id;
    moved text[];
    height integer;
BEGIN
    IF NOT wicket_private.pin(ARRAY[NEW.parent_id], '{}') THEN
        RAISE foreign_key_violation USING
            MESSAGE = format('the parent of group "%s" does not exist', NEW.id),
            HINT = 'Ids are case-sensitive. Add the parent first, or in the same statement.';
    END IF;
    -- prepare_group() locked nothing for a parent that had yet to commit.
    PERFORM wicket_private.lock_organisations(NEW.parent_id);

    WHILE next_id IS NOT NULL AND cardinality(above) < max_depth LOOP
        above := above || next_id;
        SELECT parent_id INTO next_id FROM wicket.agent_groups WHERE id = next_id;
    END LOOP;
    IF NEW.id = ANY (above) THEN
        RAISE check_violation USING
            MESSAGE = format('group "%s" cannot be below itself', NEW.id),
            HINT = 'Choose a parent outside its own subtree.';
    END IF;

    SELECT array_agg(id), max(depth) INTO moved, height FROM wicket_private.subtree(NEW.id);
    IF cardinality(above) + 1 + height > max_depth THEN
        RAISE program_limit_exceeded USING
            MESSAGE = format('a tree of groups cannot be more than %s deep', max_depth),
            HINT = 'Choose a parent nearer to the organisation.';
    END IF;

    IF TG_OP = 'UPDATE' THEN
        PERFORM wicket_private.require_roles_unchanged(moved, 'the move'), wicket_private.require_teams_in_organisation(moved);
    END IF;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.check_tree IS 'trigger: the groups stay a tree, and a move keeps every grant''s meaning';

CREATE TRIGGER check_tree AFTER INSERT ON wicket.agent_groups FOR EACH ROW
WHEN (NEW.parent_id IS NOT NULL) EXECUTE FUNCTION wicket_private.check_tree();
CREATE TRIGGER check_move AFTER UPDATE ON wicket.agent_groups FOR EACH ROW
WHEN (OLD.parent_id IS DISTINCT FROM NEW.parent_id) EXECUTE FUNCTION wicket_private.check_tree();

CREATE FUNCTION wicket_private.check_has_no_children() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    has_children boolean;
BEGIN
    EXECUTE format('SELECT EXISTS (SELECT FROM %s WHERE parent_id = $1)', TG_RELID::regclass) INTO has_children USING OLD.id;
    IF has_children THEN
        RAISE foreign_key_violation USING
            MESSAGE = format('%s "%s" still has children', TG_ARGV[0], OLD.id),
            HINT = 'Delete them first, or in the same statement.';
    END IF;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.check_has_no_children IS 'trigger: a parent is deleted only with its children';

CREATE FUNCTION wicket_private.lock_for_deletion() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.lock_organisations(to_jsonb(OLD) ->> TG_ARGV[0]);
    RETURN OLD;
END
$$;
COMMENT ON FUNCTION wicket_private.lock_for_deletion IS 'trigger: no child is added meanwhile; takes the column that names the group';

CREATE TRIGGER lock_tree BEFORE DELETE ON wicket.agent_groups FOR EACH ROW
EXECUTE FUNCTION wicket_private.lock_for_deletion('id');
CREATE TRIGGER check_children AFTER DELETE ON wicket.agent_groups FOR EACH ROW
EXECUTE FUNCTION wicket_private.check_has_no_children('group');

CREATE FUNCTION wicket_private.may_change_group(manager wicket.actor, agent_group_id text, changes jsonb) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN changes - 'name' = '{}' OR (
    wicket_private.actor_manages(manager, (wicket_private.ancestry(agent_group_id))[2])
    AND (NOT changes ? 'parent_id' OR wicket_private.actor_manages(manager, changes ->> 'parent_id')));
COMMENT ON FUNCTION wicket_private.may_change_group IS 'may one of the group''s managers give these columns these values?';

-- This reads the table, since the statement may have moved the new parent too.
CREATE FUNCTION wicket_private.may_take_agents_along(mover wicket.actor, agent_group_id text, new_parent_id text) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN NOT EXISTS (
    WITH RECURSIVE above AS (
        SELECT id, parent_id FROM wicket.agent_groups WHERE id = new_parent_id
        UNION
        SELECT g.id, g.parent_id FROM wicket.agent_groups AS g JOIN above ON g.id = above.parent_id)
    SELECT FROM wicket.agent_roles AS r, coalesce((SELECT id FROM above WHERE parent_id IS NULL), may_take_agents_along.agent_group_id) AS destination
    WHERE destination <> wicket_private.organisation_of(may_take_agents_along.agent_group_id)
      AND r.agent_group_id = ANY (ARRAY(SELECT id FROM wicket_private.subtree(may_take_agents_along.agent_group_id)))
      AND wicket_private.is_unexpired(r.expires_at) AND NOT wicket_private.may_place_agent(mover, r.agent_id, destination));
COMMENT ON FUNCTION wicket_private.may_take_agents_along IS
    'could the mover grant, in another organisation, the roles that agents hold in the group and below it?';

-- A move hands the group to everyone with a role above its new place, so the mover
-- must be able to grant each of those roles in it.
CREATE FUNCTION wicket_private.may_move(mover wicket.actor, agent_group_id text, new_parent_id text) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN wicket_private.may_change_group(mover, agent_group_id, jsonb_build_object('parent_id', new_parent_id))
   AND wicket_private.may_take_agents_along(mover, agent_group_id, new_parent_id)
   AND NOT EXISTS (
       SELECT FROM (SELECT g.role, g.agent_group_id AS granted_in, max(coalesce(g.expires_at, 'infinity')) AS expires_at
                    FROM wicket_private.role_grants AS g
                    WHERE g.agent_group_id = ANY (wicket_private.ancestry(new_parent_id))
                      AND g.agent_group_id <> ALL (wicket_private.ancestry(may_move.agent_group_id))
                    GROUP BY 1, 2) AS gained
       WHERE wicket_private.is_unexpired(expires_at) AND wicket_private.outlasts(expires_at, wicket_private.may_grant_until(
                 mover, wicket_private.permissions_of(role, granted_in), agent_group_id)));
COMMENT ON FUNCTION wicket_private.may_move IS 'may the actor put the group under that parent, or for NULL make it an organisation?';

CREATE FUNCTION wicket_private.may_delete_group(actor wicket.actor, agent_group_id text) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
RETURN wicket_private.actor_manages(actor, (wicket_private.ancestry(agent_group_id))[2])
   AND ((actor).kind = 'host' OR wicket_private.actor_holds(actor, 'write', agent_group_id))
   AND NOT EXISTS (SELECT FROM wicket.teams AS t, wicket_private.live_team_roles(t.id) AS r
                   WHERE t.agent_group_id = may_delete_group.agent_group_id AND r.agent_group_id <> t.agent_group_id
                     AND NOT wicket_private.may_revoke(actor, r.role, r.agent_group_id));
COMMENT ON FUNCTION wicket_private.may_delete_group IS
    'may the actor delete the group, and with it its rows and what its teams hold elsewhere?';
GRANT EXECUTE ON FUNCTION wicket_private.may_delete_group TO wicket_client;

CREATE POLICY may_delete ON wicket.agent_groups AS RESTRICTIVE FOR DELETE
USING (wicket_private.may_delete_group((SELECT wicket.current_actor()), id));

CREATE FUNCTION wicket_private.prepare_group() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    is_checked constant boolean := TG_OP = 'UPDATE' AND wicket_private.is_user_or_host();
BEGIN
    IF is_checked AND NOT wicket_private.may_change_group(wicket.current_actor(), OLD.id, (
        SELECT coalesce(jsonb_object_agg(key, value), '{}') FROM jsonb_each(to_jsonb(NEW)) WHERE value <> to_jsonb(OLD) -> key))
    THEN
        PERFORM wicket_private.refuse(
            'change this group', 'Its own managers change only its name. The rest takes "manage" in its parent, old and new.');
    END IF;

    IF NEW.parent_id IS DISTINCT FROM OLD.parent_id THEN
        PERFORM wicket_private.lock_organisations(OLD.id, NEW.parent_id);
        IF is_checked AND NOT wicket_private.may_move(wicket.current_actor(), OLD.id, NEW.parent_id) THEN
            PERFORM wicket_private.refuse(
                'move this group', 'Those with a role above its new place would gain more in it than you could grant them, '
                                   'or an agent that you do not manage would keep a role in another organisation.');
        END IF;
    END IF;
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION wicket_private.prepare_group IS 'trigger: checks the right to change a group, and locks the trees that it changes';

CREATE TRIGGER prepare BEFORE INSERT OR UPDATE ON wicket.agent_groups FOR EACH ROW
EXECUTE FUNCTION wicket_private.prepare_group();

CREATE FUNCTION wicket.create_agent_group(
    id text, name text, folder text DEFAULT NULL, admin_user_id text DEFAULT NULL, parent_id text DEFAULT NULL)
RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    -- Signing up an organisation needs no actor. The host also carries out what an agent or a visitor was allowed.
    is_hosts_own constant boolean := parent_id IS NULL AND (
        wicket_private.is_unbound_host()
        OR ((wicket.current_actor()).kind IN ('agent', 'visitor') AND wicket_private.role_is_host() AND NOT wicket_private.is_limited()));
BEGIN
    IF NOT (is_hosts_own OR wicket_private.may_manage(parent_id)) THEN
        PERFORM wicket_private.require_actor() WHERE wicket_private.role_is_host();
        RAISE insufficient_privilege USING
            MESSAGE = 'permission denied to create this group',
            HINT = 'That takes "manage" in its parent. An organisation is made by the host or a global manager.';
    END IF;
    PERFORM wicket_private.check_id(id, 'agent group id'), wicket_private.check_id(name, 'agent group name');
    PERFORM wicket_private.require_agent_group(parent_id) WHERE parent_id IS NOT NULL;

    INSERT INTO wicket.agent_groups (id, name, folder, parent_id) VALUES (id, name, folder, parent_id);
    IF admin_user_id IS NOT NULL THEN
        -- Check the right before the grant too: the grant may be to the caller, and give it that right.
        PERFORM wicket_private.begin_role_change('admin', id) WHERE NOT is_hosts_own;
        PERFORM wicket_private.require_user(admin_user_id);
        INSERT INTO wicket.user_roles (user_id, role, agent_group_id) VALUES (admin_user_id, 'admin', id);
        PERFORM wicket_private.begin_role_change('admin', id) WHERE NOT is_hosts_own;
    END IF;
    RETURN id;
END
$$;
COMMENT ON FUNCTION wicket.create_agent_group IS 'adds a group, with its first admin if one is named';
GRANT EXECUTE ON FUNCTION wicket.create_agent_group TO wicket_client;

