-- extends: access/members
-- Twenty approvals in each group, two of them open.
CREATE FUNCTION bench.hold(wicket.actor, jsonb) RETURNS wicket.decision LANGUAGE sql STABLE RETURN wicket.hold('ask');
SELECT wicket.define_action('pay', 'bench.hold');
SET session_replication_role = replica;

INSERT INTO wicket.approvals (action, actor, payload, agent_group_id, actor_group_id, status, expires_at, stored_at)
SELECT 'pay', ROW('agent', NULL, id, NULL, NULL, NULL)::wicket.actor, jsonb_build_object('order', n), id, id,
       CASE WHEN n > 18 THEN 'pending' ELSE 'spent' END, now() + '1 day', now()
FROM generate_series(1, 20) AS n, generate_series(1, bench.scaled(10000)) AS g, bench.group_id(g) AS id
ORDER BY n;
