-- A site in a group: who may put it there, and what goes with it.

CREATE FUNCTION wicket_private.site_group(owner_id text) RETURNS text
LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_site_group';
COMMENT ON FUNCTION wicket_private.site_group IS 'the group that a site is in now, or NULL';

-- A move gives the site to one group and takes it from another. So the site owner,
-- and a manager of each group, must all agree: they must be the one who moves it.
CREATE FUNCTION wicket_private.check_site_change() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    is_host constant boolean := (wicket.current_actor()).kind = 'host';
BEGIN
    IF NEW.handle <> OLD.handle THEN
        PERFORM wicket_private.require_site(OLD.id, 'change this site''s handle', managers_may => false);
    END IF;
    IF (NEW.byoai_providers, NEW.max_public_turns) IS DISTINCT FROM (OLD.byoai_providers, OLD.max_public_turns) THEN
        PERFORM wicket_private.require_site(OLD.id, 'change this site''s settings');
    END IF;
    IF NEW.agent_group_id IS DISTINCT FROM OLD.agent_group_id AND NOT is_host
       AND NOT (wicket_private.acts_as_site_owner(OLD.id)
                AND (OLD.agent_group_id IS NULL OR wicket_private.may_manage(OLD.agent_group_id))
                AND (NEW.agent_group_id IS NULL OR wicket_private.may_manage(NEW.agent_group_id)))
    THEN
        PERFORM wicket_private.refuse(
            'move this site', 'That takes its owner, with "manage" in the old group and the new, or wicket.act_as_host().');
    END IF;
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION wicket_private.check_site_change IS 'trigger: no one takes a site over, or hands it away';

-- Row-level security is off for the foreign key, when it clears a deleted group.
CREATE TRIGGER check_change BEFORE UPDATE ON wicket.owners FOR EACH ROW
WHEN (row_security_active('wicket.owners'::regclass)) EXECUTE FUNCTION wicket_private.check_site_change();

CREATE FUNCTION wicket_private.leave_group() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.audit('owners.leave', OLD.id, '{}', OLD.agent_group_id) WHERE OLD.agent_group_id IS NOT NULL;

    -- Those of a deleted group are ended by its deletion.
    PERFORM wicket_private.end_approval(a.id) FROM wicket.approvals AS a
    WHERE a.actor_user_id = OLD.id AND (a.actor).kind = 'visitor' AND wicket_private.is_live(a.status)
      AND (OLD.agent_group_id IS NULL OR EXISTS (SELECT FROM wicket.agent_groups WHERE id = OLD.agent_group_id));
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.leave_group IS 'trigger: tells the old group''s auditors, and cancels what its approvers were asked';

CREATE TRIGGER leave_group AFTER UPDATE ON wicket.owners FOR EACH ROW
WHEN (OLD.agent_group_id IS DISTINCT FROM NEW.agent_group_id) EXECUTE FUNCTION wicket_private.leave_group();

CREATE FUNCTION wicket_private.site_of_event(event text, subject text, detail jsonb) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN event = 'gas.refill' OR starts_with(event, 'owners.') THEN subject
    WHEN split_part(event, '.', 2) IN ('insert', 'update') THEN detail -> 'new' ->> 'owner_id'
    WHEN split_part(event, '.', 2) = 'delete' THEN detail -> 'old' ->> 'owner_id'
    ELSE detail ->> 'owner_id'
END;
COMMENT ON FUNCTION wicket_private.site_of_event IS 'the site that a row of the audit log is about, if any';

CREATE FUNCTION wicket_private.note_site_group() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    NEW.agent_group_id := wicket_private.site_group(wicket_private.site_of_event(NEW.event, NEW.subject, NEW.detail));
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION wicket_private.note_site_group IS 'trigger: a site''s events belong to its group';

-- The name makes it fire before "place", which finds the group's organisation.
CALL wicket_private.on_new_record('note_site_group', 'wicket_private.note_site_group', 'NEW.agent_group_id IS NULL');
