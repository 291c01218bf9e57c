-- extends: guard/approvals
-- The same agent's past: mostly spent, and a tenth expired but never swept.
SET session_replication_role = replica;

INSERT INTO wicket.approvals (
    action, actor, payload, agent_group_id, actor_group_id, status, expires_at, spent_in, stored_at)
SELECT 'pay', '(agent,,shop,,,)', jsonb_build_object('order', -n), 'shop', 'shop',
       CASE n % 10 WHEN 0 THEN 'pending' ELSE 'spent' END, now() - n * interval '1 second',
       CASE WHEN n % 10 > 0 THEN (n + 1e9)::bigint::text::xid8 END, now()
FROM generate_series(1, bench.scaled(250000)) AS n;

INSERT INTO wicket.approval_answers (approval_id, user_id, answer, stored_at)
SELECT id, bench.user_id(1), 'approve', now() FROM wicket.approvals WHERE status = 'spent';
