-- Takes the protected and guarded tables into the registry, and closes what was open.
DO $$
DECLARE
    relids constant oid[] := ARRAY(SELECT tgrelid FROM pg_trigger WHERE tgname IN ('wicket_protection', 'wicket_guard')
                                   UNION SELECT polrelid FROM pg_policy WHERE polname = 'wicket_protection');
    lost regclass;
BEGIN
    PERFORM wicket_private.adopt_rules(relid) FROM unnest(relids) AS relid;

    -- 0.1.0 kept in a trigger's arguments how row-level security had been set.
    UPDATE wicket_private.table_rules AS r
    SET was_enabled = 'was_enabled' = ANY (words), was_forced = 'was_forced' = ANY (words)
    FROM pg_trigger AS t, wicket_private.trigger_arguments(t.tgargs) AS words
    WHERE t.tgrelid = r.relid AND t.tgname = 'wicket_protection' AND r.purpose = 'protection';

    SELECT tgrelid INTO lost FROM pg_trigger
    WHERE tgname = 'wicket_protection' AND tgrelid NOT IN (SELECT table_name FROM wicket.protected_tables);
    IF FOUND THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('cannot update pg_wicket while protected table %s lacks its policy', lost),
            HINT = 'Drop its trigger wicket_protection, run the update, and protect the table again.';
    END IF;
    PERFORM wicket_private.enforce_rules(relids, expected => true);
END
$$;

-- A subscriber gets the publisher's.
INSERT INTO wicket_private.retired_ids
SELECT 'agent_group', subject FROM wicket.audit_log
WHERE event = 'agent_groups.delete' AND subject NOT IN (SELECT id FROM wicket.agent_groups)
  AND wicket_private.our_subscriptions() = '{}'
UNION
SELECT 'corpus', subject FROM wicket.audit_log
WHERE event = 'owners.delete' AND subject NOT IN (SELECT id FROM wicket.owners)
  AND wicket_private.our_subscriptions() = '{}';
