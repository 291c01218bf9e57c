CREATE FUNCTION wicket_private.require_team_in(team_id text, agent_group_id text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.check_id(team_id, 'team id');
    PERFORM wicket_private.pin(ARRAY[t.agent_group_id, require_team_in.agent_group_id], '{}') FROM wicket.teams AS t WHERE t.id = team_id;
    PERFORM FROM wicket.teams WHERE id = team_id FOR KEY SHARE;
    PERFORM wicket_private.lock_organisations(agent_group_id);
    IF NOT EXISTS (SELECT FROM wicket.teams AS t
                   WHERE t.id = team_id AND wicket_private.in_same_organisation(t.agent_group_id, require_team_in.agent_group_id))
    THEN
        RAISE no_data_found USING
            MESSAGE = format('there is no team "%s" in this organisation', team_id),
            HINT = 'A team holds roles, and has child teams, only in its own organisation. Ids are case-sensitive.';
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.require_team_in IS 'raises P0002, alike for a missing team and another organisation''s';

CREATE FUNCTION wicket_private.prepare_team() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    max_depth constant integer := wicket_private.max_tree_depth();
BEGIN
    -- A parent exists before its child and never changes, so there is no cycle.
    PERFORM wicket_private.require_team_in(NEW.parent_id, NEW.agent_group_id);
    PERFORM wicket_private.require_right(
        wicket_private.may_change_team_until(wicket.current_actor(), NEW.parent_id), 'add a child to this team');
    IF (SELECT count(*) FROM wicket_private.team_ancestry(NEW.parent_id)) >= max_depth THEN
        RAISE program_limit_exceeded USING
            MESSAGE = format('teams cannot be nested more than %s deep', max_depth),
            HINT = 'Choose a parent nearer to the top.';
    END IF;
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION wicket_private.prepare_team IS 'trigger: a child team joins its parent, as a member would';

CREATE TRIGGER prepare BEFORE INSERT ON wicket.teams FOR EACH ROW
WHEN (NEW.parent_id IS NOT NULL) EXECUTE FUNCTION wicket_private.prepare_team();

CREATE TRIGGER lock_tree BEFORE DELETE ON wicket.teams FOR EACH ROW
EXECUTE FUNCTION wicket_private.lock_for_deletion('agent_group_id');
CREATE TRIGGER check_children AFTER DELETE ON wicket.teams FOR EACH ROW
EXECUTE FUNCTION wicket_private.check_has_no_children('team');

CREATE FUNCTION wicket.create_team(id text, agent_group_id text, parent_id text DEFAULT NULL) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.check_id(id, 'team id'), wicket_private.check_id(agent_group_id, 'agent group id');
    IF NOT wicket_private.may_manage(agent_group_id) THEN
        PERFORM wicket_private.refuse('create this team', 'That takes "manage" in the group.');
    END IF;
    PERFORM wicket_private.require_agent_group(agent_group_id);
    INSERT INTO wicket.teams (id, agent_group_id, parent_id) VALUES (id, agent_group_id, parent_id);
    RETURN id;
END
$$;
COMMENT ON FUNCTION wicket.create_team IS 'adds a team, which the managers of a group run';

-- Only one who could change any team learns that this one does not exist.
CREATE FUNCTION wicket_private.begin_team_change(team_id text, expires_at timestamptz DEFAULT '-infinity') RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    home constant text := (SELECT t.agent_group_id FROM wicket.teams AS t WHERE t.id = team_id);
    own_term constant timestamptz := wicket_private.may_change_team_until(wicket.current_actor(), team_id);
BEGIN
    PERFORM wicket_private.check_id(team_id, 'team id');
    IF home IS NULL AND wicket_private.manages_everything() THEN
        RAISE no_data_found USING
            MESSAGE = format('team "%s" does not exist', team_id),
            HINT = 'Ids are case-sensitive. Add a team with wicket.create_team().';
    END IF;
    PERFORM wicket_private.check_term(own_term, expires_at), wicket_private.require_right(own_term, 'change who is in this team');
    PERFORM wicket_private.require_agent_group(home);
    RETURN home;
END
$$;
COMMENT ON FUNCTION wicket_private.begin_team_change IS 'checks the actor''s right and term; pins and returns the team''s group';

CREATE FUNCTION wicket_private.set_members_group() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    NEW.agent_group_id := wicket_private.begin_team_change(NEW.team_id, NEW.expires_at);
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION wicket_private.set_members_group IS
    'trigger: a team''s member is added within the actor''s rights and term, and takes the team''s group';

CREATE TRIGGER set_group BEFORE INSERT OR UPDATE ON wicket.team_members FOR EACH ROW
EXECUTE FUNCTION wicket_private.set_members_group();

CREATE FUNCTION wicket.add_team_member(user_id text, team_id text, expires_at timestamptz DEFAULT NULL) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.begin_team_change(team_id), wicket_private.require_user(user_id);
    INSERT INTO wicket.team_members AS m (user_id, team_id, expires_at) VALUES (user_id, team_id, expires_at)
    ON CONFLICT ON CONSTRAINT team_members_pkey DO UPDATE
    SET expires_at = excluded.expires_at, added_by = excluded.added_by
    WHERE m.expires_at IS DISTINCT FROM excluded.expires_at;
    RETURN FOUND;
END
$$;
COMMENT ON FUNCTION wicket.add_team_member IS 'puts a user in a team, or moves the expiry; false if nothing changed';

CREATE FUNCTION wicket.remove_team_member(user_id text, team_id text) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.begin_team_change(team_id), wicket_private.check_id(user_id, 'user id');
    PERFORM wicket_private.pin('{}', ARRAY[user_id]);
    DELETE FROM wicket.team_members AS m
    WHERE m.user_id = remove_team_member.user_id AND m.team_id = remove_team_member.team_id;
    RETURN FOUND;
END
$$;
COMMENT ON FUNCTION wicket.remove_team_member IS 'takes a user out of a team; false if it was not in it';

CREATE FUNCTION wicket_private.check_team_organisation() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.require_team_in(NEW.team_id, NEW.agent_group_id);
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION wicket_private.check_team_organisation IS 'trigger: a team holds roles only in its own organisation';

CREATE TRIGGER find_team BEFORE INSERT ON wicket.team_roles FOR EACH ROW
EXECUTE FUNCTION wicket_private.check_team_organisation();

CREATE FUNCTION wicket.grant_team_role(team_id text, role text, agent_group_id text, expires_at timestamptz DEFAULT NULL)
RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    role_name constant text := wicket_private.begin_role_change(role, agent_group_id);
BEGIN
    PERFORM wicket_private.require_agent_group(agent_group_id);
    INSERT INTO wicket.team_roles AS r (team_id, role, agent_group_id, expires_at)
    VALUES (team_id, role_name, agent_group_id, expires_at)
    ON CONFLICT ON CONSTRAINT team_roles_pkey DO UPDATE
    SET expires_at = excluded.expires_at, granted_by = excluded.granted_by
    WHERE r.expires_at IS DISTINCT FROM excluded.expires_at;
    RETURN wicket_private.end_role_change(role_name, agent_group_id, FOUND);
END
$$;
COMMENT ON FUNCTION wicket.grant_team_role IS 'gives a team a role, or moves the expiry; false if nothing changed';

CREATE FUNCTION wicket.revoke_team_role(team_id text, role text, agent_group_id text) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    role_name constant text := wicket_private.begin_role_change(role, agent_group_id);
BEGIN
    PERFORM wicket_private.check_id(team_id, 'team id'), wicket_private.check_id(agent_group_id, 'agent group id');
    PERFORM wicket_private.pin(ARRAY[agent_group_id, (SELECT t.agent_group_id FROM wicket.teams AS t WHERE t.id = team_id)], '{}');
    DELETE FROM wicket.team_roles AS r
    WHERE r.team_id = revoke_team_role.team_id AND r.role = role_name AND r.agent_group_id = revoke_team_role.agent_group_id;
    RETURN FOUND;
END
$$;
COMMENT ON FUNCTION wicket.revoke_team_role IS 'takes a role from a team; false if it had none';

GRANT EXECUTE ON FUNCTION
    wicket.create_team, wicket.add_team_member, wicket.remove_team_member, wicket.grant_team_role, wicket.revoke_team_role
TO wicket_client;

