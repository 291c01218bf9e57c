-- What is kept of approvals that have ended.

-- The foreign key then removes the other answers, which are votes that no longer count.
CREATE FUNCTION wicket_private.keep_answers() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    UPDATE wicket.approval_answers AS answer SET is_orphaned = true
    FROM wicket.approvals AS a
    WHERE answer.live_user_id = OLD.id AND a.id = answer.approval_id AND a.status <> 'pending';
    RETURN OLD;
END
$$;
COMMENT ON FUNCTION wicket_private.keep_answers IS 'trigger: who settled an approval stays on record after the user is deleted';

CREATE TRIGGER keep_answers BEFORE DELETE ON wicket.users FOR EACH ROW EXECUTE FUNCTION wicket_private.keep_answers();

CREATE FUNCTION wicket.prune_approvals(before timestamptz) RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    removed bigint;
BEGIN
    PERFORM wicket_private.begin_pruning('approvals', before);

    -- One that is busy, or whose group or user is being deleted, is left for the next call.
    DELETE FROM wicket.approvals WHERE id IN (
        SELECT a.id FROM wicket.approvals AS a
        WHERE NOT wicket_private.is_live(a.status)
          AND CASE a.status WHEN 'expired' THEN a.expires_at ELSE coalesce(a.spent_at, a.resolved_at) END < before
          AND NOT wicket_private.rejection_blocks(a, clock_timestamp())
          AND NOT EXISTS (SELECT FROM wicket.notices AS n WHERE n.approval_id = a.id AND n.kind = 'replay_message')
          AND NOT EXISTS (SELECT FROM wicket_private.standing_approvals AS s
                          WHERE s.approval_id = a.id AND s.expires_at > clock_timestamp())
          AND wicket_private.try_pin(
              wicket_private.groups_of(a),
              wicket_private.parties_to(a) || ARRAY(SELECT live_user_id FROM wicket.approval_answers WHERE approval_id = a.id
                                                    UNION ALL SELECT user_id FROM wicket.notices WHERE approval_id = a.id))
        FOR UPDATE OF a SKIP LOCKED);
    GET DIAGNOSTICS removed = ROW_COUNT;

    RETURN wicket_private.end_pruning('approvals', before, removed);
END
$$;
COMMENT ON FUNCTION wicket.prune_approvals IS 'removes the approvals that ended before a time, records that, and returns how many';
GRANT EXECUTE ON FUNCTION wicket.prune_approvals TO wicket_admin;
