-- Each organisation's part of the audit log. A row stays with the organisation in
-- which it was written, even if its group then moves or is deleted.

CREATE INDEX audit_log_agent_group_id_idx ON wicket.audit_log (agent_group_id, at) WHERE agent_group_id IS NOT NULL;
CREATE INDEX audit_log_organisation_id_idx ON wicket.audit_log (organisation_id) WHERE organisation_id IS NOT NULL;
CREATE INDEX audit_log_new_groups_idx ON wicket.audit_log (agent_group_id, at) WHERE event = 'agent_groups.insert';

-- A group's move or deletion is recorded while it still has its old place.
CREATE TRIGGER record_change BEFORE UPDATE OR DELETE ON wicket.agent_groups FOR EACH ROW
EXECUTE FUNCTION wicket_private.audit_change('id');

CREATE FUNCTION wicket_private.group_from_subject() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    NEW.agent_group_id := NEW.subject;
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION wicket_private.group_from_subject IS 'trigger: a record whose subject is a group belongs to that group';

CALL wicket_private.on_new_record('group_of_group', 'wicket_private.group_from_subject',
    $$starts_with(NEW.event, 'agent_groups.')$$);

-- Cascaded deletions are logged after the group is gone, so they take the organisation of its latest audit
-- row.
CREATE FUNCTION wicket_private.place_audit_row() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    NEW.organisation_id := wicket_private.organisation_of(NEW.agent_group_id);
    IF NEW.organisation_id IS NULL THEN
        NEW.organisation_id := (SELECT organisation_id FROM wicket.audit_log
                                WHERE agent_group_id = NEW.agent_group_id ORDER BY at DESC LIMIT 1);
    END IF;
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION wicket_private.place_audit_row IS 'trigger: notes the organisation of a new row of the audit log';

CALL wicket_private.on_new_record('place', 'wicket_private.place_audit_row', 'NEW.agent_group_id IS NOT NULL');

CREATE FUNCTION wicket_private.was_created_after(agent_group_id text, at timestamptz) RETURNS boolean
LANGUAGE plpgsql STABLE PARALLEL SAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN EXISTS (SELECT FROM wicket.audit_log AS l
                   WHERE l.event = 'agent_groups.insert'
                     AND l.agent_group_id = was_created_after.agent_group_id AND l.at > was_created_after.at);
END
$$;
COMMENT ON FUNCTION wicket_private.was_created_after IS 'did the id then belong to an earlier group, whose record is not this one''s?';

-- An id can be used again, so the caller says whether each still names the group that the record is of.
-- Those two arguments are used once each, or the planner would not inline this and find the indexes.
CREATE FUNCTION wicket_private.may_audit(
    agent_group_id text, organisation_id text, is_same_group boolean, is_same_organisation boolean)
RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN (wicket_private.holds('audit', organisation_id)
        OR (wicket_private.holds('audit', agent_group_id) AND wicket_private.organisation_of(agent_group_id) = organisation_id
            AND is_same_group))
   AND is_same_organisation;
COMMENT ON FUNCTION wicket_private.may_audit IS 'does the current actor audit a record''s organisation, or its group while that is there?';
GRANT EXECUTE ON FUNCTION wicket_private.was_created_after, wicket_private.organisation_of, wicket_private.may_audit TO wicket_client;

CREATE POLICY auditors_read ON wicket.audit_log FOR SELECT
USING (at >= CASE WHEN wicket_private.holds_globally('audit') THEN timestamptz '-infinity' END
       OR wicket_private.may_audit(agent_group_id, organisation_id, NOT wicket_private.was_created_after(agent_group_id, at),
                                   NOT wicket_private.was_created_after(organisation_id, at)));
