-- Whoever writes a message becomes a user. One who then leaves no trace is forgotten.

-- The name has been through tidy_name(), so the user stores it as it is.
CREATE FUNCTION wicket_private.record_sender(sender_id text, sender_name text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- The pin waits for a sweep that is removing the sender, who is then added again.
    PERFORM wicket_private.pin('{}', ARRAY[sender_id]);
    IF wicket_private.record_user(sender_id, sender_name) THEN
        INSERT INTO wicket_private.strangers (user_id, display_name) VALUES (sender_id, sender_name);
    ELSE
        UPDATE wicket_private.strangers SET noted_until = DEFAULT, display_name = coalesce(sender_name, display_name)
        WHERE user_id = (SELECT user_id FROM wicket_private.strangers WHERE user_id = sender_id FOR NO KEY UPDATE SKIP LOCKED);
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.record_sender IS 'adds a new sender as a stranger, or notes that a stranger still writes';

CREATE INDEX audit_log_subject_idx ON wicket.audit_log (subject) WHERE event NOT IN ('users.insert', 'users.delete');
CREATE INDEX audit_log_user_idx ON wicket.audit_log (((actor).user_id)) WHERE (actor).user_id IS NOT NULL;

CREATE FUNCTION wicket_private.users_on_record(user_ids text[]) RETURNS SETOF text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY
    SELECT u.id FROM wicket.users AS u JOIN wicket_private.strangers AS s ON s.user_id = u.id
    WHERE u.id = ANY (user_ids) AND coalesce(
        nullif(u.disabled_at IS NOT NULL OR u.display_name IS DISTINCT FROM s.display_name, false),
        (SELECT true FROM wicket.audit_log AS l
         WHERE l.subject = u.id AND l.event NOT IN ('users.insert', 'users.delete') AND l.event <> 'direct_chats.delete' LIMIT 1),
        (SELECT true FROM wicket.audit_log AS l WHERE (l.actor).user_id = u.id LIMIT 1))
    UNION ALL
    SELECT wicket_private.referred_to('wicket.users', user_ids, '{wicket_private.strangers,wicket_private.direct_chats}');
END
$$;
COMMENT ON FUNCTION wicket_private.users_on_record IS
    'those of the strangers who are disabled, renamed, in the audit log or referred to by a row';

-- Each deletion checks an application's foreign keys, which may have no index, so the clock is read after each.
-- The caller sets lock_timeout.
CREATE FUNCTION wicket_private.prune_strangers(time_allowed interval) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    stop_at constant timestamptz := clock_timestamp() + time_allowed;
    cutoff constant timestamptz := clock_timestamp() - wicket_private.routing_retention();
    due text[];
    kept text[];
    stranger_id text;
    pruned bigint := 0;
BEGIN
    IF NOT EXISTS (SELECT FROM wicket_private.strangers WHERE noted_until < cutoff) THEN
        RETURN 0;
    END IF;
    PERFORM wicket_private.lock_user_deletions();
    due := ARRAY(SELECT u.id FROM wicket_private.strangers AS s JOIN wicket.users AS u ON u.id = s.user_id
                 WHERE s.noted_until < cutoff ORDER BY s.noted_until LIMIT 2000 FOR UPDATE SKIP LOCKED);
    kept := ARRAY(SELECT wicket_private.users_on_record(due));
    UPDATE wicket_private.strangers SET noted_until = DEFAULT WHERE user_id = ANY (kept);

    FOR stranger_id IN SELECT unnest(due) EXCEPT SELECT unnest(kept) LOOP
        BEGIN
            DELETE FROM wicket.users WHERE id = stranger_id;
            pruned := pruned + 1;
        EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
            EXIT;
        WHEN OTHERS THEN
            -- An application's trigger wants the user kept, and must not fail every sweep.
            UPDATE wicket_private.strangers SET noted_until = DEFAULT WHERE user_id = stranger_id;
        END;
        EXIT WHEN clock_timestamp() >= stop_at;
    END LOOP;
    RETURN pruned;
END
$$;
COMMENT ON FUNCTION wicket_private.prune_strangers IS
    'removes a batch of the strangers who have been silent for routing_retention() and are on no record; returns how many';
