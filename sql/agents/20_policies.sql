-- What users and the host may read and change.

GRANT SELECT, INSERT, UPDATE, DELETE
ON wicket.messaging_groups, wicket.messaging_group_agents, wicket.sessions, wicket.user_dms,
   wicket.container_configs, wicket.agent_destinations, wicket.agent_message_policies
TO wicket_client;

DO $$
DECLARE
    tbl regclass;
    key_column name;
    group_column name;
    is_kept_by_host boolean;
BEGIN
    FOR tbl, key_column, group_column, is_kept_by_host IN VALUES
        ('wicket.messaging_groups', 'id', NULL, true),
        ('wicket.sessions', 'id', 'agent_group_id', true),
        ('wicket.user_dms', 'user_id', NULL, true),
        ('wicket.container_configs', 'agent_group_id', 'agent_group_id', false),
        ('wicket.agent_destinations', 'agent_group_id', 'agent_group_id', false),
        ('wicket.agent_message_policies', 'from_agent_group_id', 'from_agent_group_id', false)
    LOOP
        CALL wicket_private.admit_managers(tbl, NULL, key_column);
        IF group_column IS NOT NULL THEN
            EXECUTE format($policy$CREATE POLICY managers_read ON %s FOR SELECT
                                   USING (wicket_private.holds('manage', %I))$policy$, tbl, group_column);
        END IF;
        IF is_kept_by_host THEN
            CALL wicket_private.kept_by_host(tbl, key_column);
        END IF;
    END LOOP;
END
$$;

CREATE POLICY managers_read ON wicket.messaging_groups FOR SELECT
USING (wicket_private.is_among(id, ARRAY(
    SELECT messaging_group_id FROM wicket.messaging_group_agents
    WHERE wicket_private.holds('manage', agent_group_id) AND NOT wicket_private.manages_everything())));

CALL wicket_private.run_by_managers('wicket.messaging_group_agents', 'agent_group_id', 'id');

-- A chat belongs to those who manage an agent in it. One with no agent is no organisation's yet.
CREATE FUNCTION wicket_private.may_wire(actor wicket.actor, chat_id text, agent_group_id text) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
RETURN wicket_private.actor_manages(actor, NULL) OR (
    wicket_private.actor_holds(actor, 'manage', agent_group_id)
    AND EXISTS (SELECT FROM wicket.messaging_group_agents AS w
                WHERE w.messaging_group_id = chat_id AND wicket_private.actor_holds(actor, 'manage', w.agent_group_id)));
COMMENT ON FUNCTION wicket_private.may_wire IS 'may the actor have the group''s agent listen in the chat?';
GRANT EXECUTE ON FUNCTION wicket_private.may_wire TO wicket_client;

CREATE TRIGGER check_right BEFORE INSERT ON wicket.messaging_group_agents FOR EACH ROW
WHEN (row_security_active('wicket.messaging_group_agents'::regclass)
      AND NOT wicket_private.may_wire(wicket.current_actor(), NEW.messaging_group_id, NEW.agent_group_id))
EXECUTE FUNCTION wicket_private.refuse_row('That takes "manage" in an agent that is already in the chat, or globally.');
