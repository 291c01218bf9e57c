-- What a site owner looks at each day.

CREATE FUNCTION wicket_private.code_state(code wicket.access_codes, OUT state text, OUT seats bigint, OUT turns bigint)
LANGUAGE sql STABLE PARALLEL RESTRICTED SECURITY DEFINER SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT CASE WHEN (wicket_private.active_code(code.id)).admits IS NOT TRUE
                THEN coalesce(nullif(wicket_private.code_status(code), 'active'), 'suspended')
                WHEN wicket_private.is_full(u.members, code.max_members) THEN 'full'
                ELSE 'active' END,
           u.members, u.turns + wicket_private.counter_used(code.id, 'turns')::bigint
    FROM wicket_private.code_usage AS u
    WHERE u.code_id = code.id;
END;
COMMENT ON FUNCTION wicket_private.code_state IS 'what view codes takes from tables that no client reads';

CREATE FUNCTION wicket_private.code_label(code wicket.access_codes) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN coalesce(code.label, code.slug COLLATE "default");
COMMENT ON FUNCTION wicket_private.code_label IS 'the name by which a code is listed';
GRANT EXECUTE ON FUNCTION wicket_private.code_state, wicket_private.code_label TO wicket_client;

CREATE VIEW wicket.codes WITH (security_invoker) AS
SELECT c.id, o.handle AS site, wicket_private.code_label(c) AS label, r.name AS role, live.state,
       concat_ws('/', live.seats, c.max_members) AS seats, live.turns, coalesce(used.calls, 0) AS calls
FROM wicket.access_codes AS c
JOIN wicket.owners AS o ON o.id = c.owner_id
JOIN wicket.roles AS r ON r.id = c.assumed_role_id
CROSS JOIN LATERAL wicket_private.code_state(c) AS live
LEFT JOIN (SELECT code_id, count(*) AS calls FROM wicket.capability_calls GROUP BY code_id) AS used ON used.code_id = c.id;
COMMENT ON VIEW wicket.codes IS 'each code, with its role, state, seats and usage';

CREATE VIEW wicket.visitors WITH (security_invoker) AS
WITH visits AS (
    SELECT *, wicket_private.actor_is_valid(wicket_private.as_visitor(id, owner_id, code_id)) AS is_running
    FROM wicket_private.visitor_sessions),
everyone (id, owner_id, name, code, state, ip, turns) AS (
    SELECT m.id, m.owner_id, m.display_name, wicket_private.code_label(c),
           CASE WHEN m.blocked_at IS NOT NULL THEN 'blocked' WHEN latest.is_running THEN 'here' ELSE 'away' END,
           latest.ip, m.turns_taken
    FROM wicket.code_members AS m
    JOIN wicket.access_codes AS c ON c.id = m.code_id
    LEFT JOIN (SELECT DISTINCT ON (member_id) member_id, is_running, ip FROM visits
               ORDER BY member_id, is_running DESC, created_at DESC) AS latest ON latest.member_id = m.id
    UNION ALL
    SELECT id, owner_id, NULL, NULL, 'here', ip, turns_taken FROM visits WHERE code_id IS NULL AND is_running)
SELECT e.id, o.handle AS site, wicket_private.clip(e.name, 20) AS name, e.code, e.state, e.ip, e.turns,
       coalesce(used.calls, 0) AS calls
FROM everyone AS e
JOIN wicket.owners AS o ON o.id = e.owner_id
LEFT JOIN (SELECT coalesce(member_id, session_id) AS id, count(*) AS calls FROM wicket.capability_calls GROUP BY 1) AS used
    ON used.id = e.id;
COMMENT ON VIEW wicket.visitors IS 'each member of a code, by its id, and each running session that has no code, by the session''s';

GRANT EXECUTE ON FUNCTION wicket_private.actor_is_valid, wicket_private.as_visitor TO wicket_client;
GRANT SELECT ON wicket.codes, wicket.visitors TO wicket_client;
