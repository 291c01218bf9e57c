-- A sweep's work, beside ten times as many rows that it must leave.
CREATE FUNCTION bench.hold(wicket.actor, jsonb) RETURNS wicket.decision LANGUAGE sql STABLE RETURN wicket.hold('ask');
SELECT wicket.define_action('pay', 'bench.hold');
SELECT wicket.define_budget('daily', 'pay', 1e9, 'user', '1 day');
SET session_replication_role = replica;

-- One in eleven is past its time.
CREATE FUNCTION bench.ends(n bigint) RETURNS timestamptz LANGUAGE sql STABLE
RETURN now() + CASE n % 11 WHEN 0 THEN interval '-2 days' ELSE interval '2 days' END + n * interval '1 ms';

INSERT INTO wicket_private.charges
SELECT id, bench.user_id(n % bench.scaled(1000)), bench.ends(n), 1, 0, ARRAY[bench.ends(n)], '{1}', '-infinity', 0
FROM wicket.budgets, generate_series(1, bench.scaled(1100000)) AS n;

INSERT INTO wicket_private.nonces SELECT int8send(n), bench.ends(n) FROM generate_series(1, bench.scaled(110000)) AS n;
INSERT INTO wicket_private.deliveries SELECT int8send(n), bench.ends(n), now() FROM generate_series(1, bench.scaled(110000)) AS n;

INSERT INTO wicket.approvals (action, actor, payload, agent_group_id, actor_group_id, status, expires_at, stored_at)
SELECT 'pay', '(agent,,spare,,,)', jsonb_build_object('order', n), 'spare', 'spare',
       CASE n % 11 WHEN 0 THEN 'pending' ELSE 'cancelled' END, bench.ends(n), now()
FROM generate_series(1, bench.scaled(11000)) AS n;
