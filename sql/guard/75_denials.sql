-- The guard's latest denials, which src/guard/denial_log.c keeps in shared memory.

CREATE FUNCTION wicket_private.recorded_denials()
RETURNS TABLE (at timestamptz, actor wicket.actor, action text, reason text, agent_group_id text, organisation_id text)
LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_recorded_denials';
COMMENT ON FUNCTION wicket_private.recorded_denials IS 'all of this database''s denials that this server still has';

CREATE FUNCTION wicket_private.begin_trial() RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'wicket_begin_trial';
COMMENT ON FUNCTION wicket_private.begin_trial IS 'records no denial until this subtransaction is rolled back';

CREATE FUNCTION wicket_private.if_reason_code(reason text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN CASE WHEN reason ~ '^[a-z_]+$' THEN reason END;
COMMENT ON FUNCTION wicket_private.if_reason_code IS 'the reason, or NULL if it is free text, which may tell of a person';

-- The audit log's policy dates a group by the log itself,
-- but a denial can outlast a pruning of the log, so here stored_at does that.
-- An erasure cannot reach a standby's memory, nor undo a change to ours, so a user who
-- is gone is left out here instead.
CREATE FUNCTION wicket_private.visible_denials()
RETURNS TABLE (at timestamptz, actor wicket.actor, action text, reason text, agent_group_id text)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT d.at,
           CASE WHEN is_gone THEN ROW((d.actor).kind, NULL, (d.actor).agent_group_id, NULL, NULL, NULL)::wicket.actor ELSE d.actor END,
           d.action, CASE WHEN is_gone THEN wicket_private.if_reason_code(d.reason) ELSE d.reason END, d.agent_group_id
    FROM wicket_private.recorded_denials() AS d
    LEFT JOIN wicket.agent_groups AS g ON g.id = d.agent_group_id AND g.stored_at <= d.at
    LEFT JOIN wicket.agent_groups AS o ON o.id = d.organisation_id AND o.stored_at <= d.at
    LEFT JOIN wicket.users AS u ON u.id = wicket_private.person_behind(d.actor) AND u.stored_at <= d.at,
    LATERAL (SELECT u.id IS NULL AND wicket_private.person_behind(d.actor) IS NOT NULL) AS person (is_gone)
    WHERE (SELECT wicket_private.is_operator() OR wicket_private.holds_globally('audit'))
       OR wicket_private.may_audit(d.agent_group_id, d.organisation_id, g.id IS NOT NULL, o.id IS NOT NULL)
    ORDER BY d.at;
END;
COMMENT ON FUNCTION wicket_private.visible_denials IS 'the denials that the current actor may audit, oldest first';

CREATE VIEW wicket.denials WITH (security_invoker) AS SELECT * FROM wicket_private.visible_denials();
COMMENT ON VIEW wicket.denials IS 'the guard''s latest denials on this server, without their payloads';

GRANT SELECT ON wicket.denials TO wicket_client;
GRANT EXECUTE ON FUNCTION wicket_private.visible_denials TO wicket_client;
