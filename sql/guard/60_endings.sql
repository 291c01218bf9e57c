-- The ways in which an approval ends with no answer.

CREATE FUNCTION wicket_private.end_approval(approval_id uuid) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.lock_approval(id) FROM wicket.approvals WHERE id = approval_id AND wicket_private.is_live(status);
    UPDATE wicket.approvals SET status = wicket_private.status_if_ended(status, expires_at)
    WHERE id = approval_id AND wicket_private.is_live(status);
    RETURN (SELECT status FROM wicket.approvals WHERE id = approval_id);
END
$$;
COMMENT ON FUNCTION wicket_private.end_approval IS 'cancels an approval, or closes it if its time is up; returns the status';

-- One whose on_resolved would wait for a lock stays as it is, for the next call. A batch is a random part of
-- the oldest, so that such approvals cannot keep the others waiting. Each takes memory until the commit.
CREATE FUNCTION wicket_private.close_expired_approvals(time_allowed interval DEFAULT '5 seconds', max_count integer DEFAULT 1000)
RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = '20ms' AS $$
DECLARE
    started_at constant timestamptz := clock_timestamp();
    due_id uuid;
    closed bigint := 0;
BEGIN
    FOR due_id IN
        SELECT id FROM (SELECT id FROM wicket.approvals WHERE wicket_private.is_overdue(status, expires_at, started_at)
                        ORDER BY expires_at LIMIT max_count * 10) AS oldest
        ORDER BY random() LIMIT max_count
    LOOP
        BEGIN
            PERFORM FROM wicket.approvals AS a
            WHERE id = due_id AND wicket_private.is_overdue(status, expires_at, started_at) AND wicket_private.try_pin_parties(a)
            FOR NO KEY UPDATE SKIP LOCKED;
            CONTINUE WHEN NOT FOUND;
            PERFORM wicket_private.end_approval(due_id);
            closed := closed + 1;
        EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
            NULL;
        END;
        EXIT WHEN clock_timestamp() >= started_at + time_allowed;
    END LOOP;
    RETURN closed;
END
$$;
COMMENT ON FUNCTION wicket_private.close_expired_approvals IS
    'closes a batch of the approvals whose time is up, waiting for no one; returns how many';

CREATE FUNCTION wicket_private.end_all_approvals(only_action text DEFAULT NULL) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (SELECT count(wicket_private.end_approval(live.id))
            FROM (SELECT id FROM wicket.approvals
                  WHERE wicket_private.is_live(status) AND (only_action IS NULL OR action = only_action)
                  ORDER BY id) AS live);
END
$$;
COMMENT ON FUNCTION wicket_private.end_all_approvals IS 'ends every open approval and unspent grant; returns how many';

CREATE FUNCTION wicket_private.end_actions_approvals() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.end_all_approvals(OLD.name);
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.end_actions_approvals IS 'trigger: a grant does not outlive its action';

CREATE TRIGGER end_approvals AFTER DELETE ON wicket.actions FOR EACH ROW
WHEN (OLD.origin = 'operator') EXECUTE FUNCTION wicket_private.end_actions_approvals();

-- ON DELETE SET NULL fires this, since a foreign key sees the approvals of concurrent transactions too. The
-- row stays, as history that no actor inherits.
CREATE FUNCTION wicket_private.orphan_approval() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF OLD.approver_user_id IS DISTINCT FROM NEW.approver_user_id
       AND wicket_private.is_live(wicket_private.status_now(OLD.status, OLD.expires_at))
    THEN
        RAISE foreign_key_violation USING
            MESSAGE = format('user "%s" is the named approver of an approval that has not ended', OLD.approver_user_id),
            HINT = 'Disable the user instead, or have the approval answered or cancelled first.';
    END IF;
    NEW.status := wicket_private.status_if_ended(OLD.status, OLD.expires_at);
    NEW.is_orphaned := true;
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION wicket_private.orphan_approval IS 'trigger: ends an approval when a user or group that it names is deleted';

CREATE TRIGGER orphan BEFORE UPDATE ON wicket.approvals FOR EACH ROW
WHEN ((OLD.agent_group_id, OLD.approver_user_id, OLD.actor_user_id, OLD.actor_group_id)
      IS DISTINCT FROM (NEW.agent_group_id, NEW.approver_user_id, NEW.actor_user_id, NEW.actor_group_id)
      AND OLD.payload = NEW.payload)
EXECUTE FUNCTION wicket_private.orphan_approval();

-- A request outlives a token that merely expires, since a person may take days to answer.
CREATE FUNCTION wicket_private.end_approvals_under(holder wicket.actor, credential_id text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.record_revocation(credential_id, max(expires_in)) FROM wicket.actions HAVING count(*) > 0;

    PERFORM wicket_private.end_approval(live.id)
    FROM (SELECT id FROM wicket.approvals AS a
          WHERE actor = holder AND wicket_private.is_live(status) AND wicket_private.credentials_of(a) ? credential_id
            AND wicket_private.try_pin_parties(a)
          ORDER BY id FOR NO KEY UPDATE SKIP LOCKED) AS live;
END
$$;
COMMENT ON FUNCTION wicket_private.end_approvals_under IS 'cancels the requests and grants of a revoked token, key or visit, and its descendants';
CALL wicket_private.set_hook('token_revoked', 'wicket_private.end_approvals_under');

CREATE FUNCTION wicket_private.prune_revocations(max_rows integer) RETURNS bigint
LANGUAGE sql
BEGIN ATOMIC
    WITH pruned AS (
        DELETE FROM wicket_private.revoked_credentials
        WHERE id = ANY (ARRAY(
            SELECT r.id FROM wicket_private.revoked_credentials AS r
            WHERE r.kept_until < (SELECT clock_timestamp())
              -- A request keeps its deadline when its action is given a shorter one.
              AND NOT EXISTS (SELECT FROM wicket.approvals AS a, jsonb_object_keys(wicket_private.credentials_of(a)) AS credential_id
                              WHERE wicket_private.is_live(a.status) AND credential_id = r.id)
            ORDER BY r.kept_until LIMIT max_rows FOR UPDATE SKIP LOCKED))
        RETURNING 1)
    SELECT count(*) FROM pruned;
END;
COMMENT ON FUNCTION wicket_private.prune_revocations IS 'removes the revocations that no request can need, and returns how many';
