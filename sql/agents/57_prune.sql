-- Sessions and chats are records, so only the operator prunes them. Each function locks
-- first and then looks again, as a row may have come into use before its lock was taken.

CREATE FUNCTION wicket.prune_sessions(before timestamptz) RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    due text[];
    removed bigint;
BEGIN
    PERFORM wicket_private.begin_pruning('sessions', before);
    due := ARRAY(SELECT id FROM wicket.sessions
                 WHERE greatest(last_active, created_at) < before AND (status = 'closed' OR container_status = 'stopped')
                   AND wicket_private.try_pin(ARRAY[agent_group_id], '{}')
                 FOR UPDATE SKIP LOCKED);
    DELETE FROM wicket.sessions
    WHERE id IN (SELECT unnest(due)
                 EXCEPT SELECT wicket_private.referred_to('wicket.sessions', due)
                 EXCEPT SELECT session_id FROM wicket.notices)
      AND NOT wicket_private.session_has_remains(id);
    GET DIAGNOSTICS removed = ROW_COUNT;

    -- A shared session may never be idle, and a sweep keeps its threads sticky.
    DELETE FROM wicket_private.sticky_threads
    WHERE ctid = ANY (ARRAY(
        SELECT t.ctid FROM wicket_private.sticky_threads AS t JOIN wicket.messaging_group_agents AS w ON w.id = t.wiring_id
        WHERE t.stored_at < before AND w.session_mode <> 'per-thread' FOR UPDATE OF t SKIP LOCKED));

    RETURN wicket_private.end_pruning('sessions', before, removed);
END
$$;
COMMENT ON FUNCTION wicket.prune_sessions IS 'removes the agents'' sessions that have been idle since a time, records that, and returns how many';

CREATE FUNCTION wicket.prune_chats(before timestamptz) RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    due text[];
    removed bigint;
BEGIN
    PERFORM wicket_private.begin_pruning('chats', before);
    -- The next mention would add such a chat again, just as it is.
    due := ARRAY(SELECT id FROM wicket.messaging_groups AS c
                 WHERE created_at < before AND name IS NULL AND denied_at IS NULL
                   AND unknown_sender_policy = wicket_private.channel_context(channel_type, is_group) ->> 'unknownSenderPolicy'
                   AND NOT EXISTS (SELECT FROM wicket.messaging_group_agents WHERE messaging_group_id = c.id)
                 FOR UPDATE SKIP LOCKED);
    DELETE FROM wicket.messaging_groups
    WHERE id IN (SELECT unnest(due)
                 EXCEPT SELECT wicket_private.referred_to('wicket.messaging_groups', due, '{wicket_private.direct_chats}')
                 EXCEPT SELECT messaging_group_id FROM wicket.notices
                 EXCEPT SELECT messaging_group_id FROM wicket_private.direct_chats AS d
                        WHERE NOT EXISTS (SELECT FROM wicket_private.strangers AS s WHERE s.user_id = d.user_id)
                           OR wicket_private.holds_any_grant(d.user_id));
    GET DIAGNOSTICS removed = ROW_COUNT;
    RETURN wicket_private.end_pruning('messaging_groups', before, removed);
END
$$;
COMMENT ON FUNCTION wicket.prune_chats IS 'removes the unused chats that were added before a time, records that, and returns how many';

GRANT EXECUTE ON FUNCTION wicket.prune_sessions, wicket.prune_chats TO wicket_admin;
