-- A step of an approval writes rows that refer to its groups, its requester and those who were asked.

CREATE FUNCTION wicket_private.groups_of(approval wicket.approvals) RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN ARRAY[(approval).agent_group_id, (approval).actor_group_id];
COMMENT ON FUNCTION wicket_private.groups_of IS 'the groups that an approval names';

CREATE FUNCTION wicket_private.parties_to(approval wicket.approvals) RETURNS text[]
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
BEGIN
    RETURN ARRAY[approval.actor_user_id, approval.approver_user_id]
        || ARRAY(SELECT user_id FROM wicket_private.prompts WHERE approval_id = approval.id);
END
$$;
COMMENT ON FUNCTION wicket_private.parties_to IS 'the users that an approval names or has a prompt with';

CREATE FUNCTION wicket_private.lock_approval(approval_id uuid) RETURNS wicket.approvals
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    approval wicket.approvals;
BEGIN
    -- If one of them is gone, its deletion has ended the approval or passed on the card.
    PERFORM wicket_private.pin(wicket_private.groups_of(a), wicket_private.parties_to(a))
    FROM wicket.approvals AS a WHERE a.id = approval_id;
    EXECUTE format('SELECT %s($1)', wicket_private.hook('pin_subject')) USING approval_id;
    SELECT * INTO approval FROM wicket.approvals WHERE id = approval_id FOR NO KEY UPDATE;
    RETURN approval;
END
$$;
COMMENT ON FUNCTION wicket_private.lock_approval IS 'pins an approval''s groups and users, and then locks and returns it';

-- The cost puts it after a query's other conditions.
CREATE FUNCTION wicket_private.try_pin_parties(approval wicket.approvals) RETURNS boolean
LANGUAGE plpgsql COST 1000 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN wicket_private.try_pin(wicket_private.groups_of(approval), wicket_private.parties_to(approval));
END
$$;
COMMENT ON FUNCTION wicket_private.try_pin_parties IS 'the condition for taking an approval with SKIP LOCKED';

CREATE TRIGGER pin_parties BEFORE DELETE ON wicket.agent_groups FOR EACH ROW
EXECUTE FUNCTION wicket_private.pin_groups_users(
    'SELECT unnest(wicket_private.parties_to(a)) FROM wicket.approvals AS a WHERE a.agent_group_id = $1 OR a.actor_group_id = $1');
