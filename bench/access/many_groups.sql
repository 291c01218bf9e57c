-- extends: access/protect
-- A user in 50,000 groups, of which a fifth hold every protected row.
SET session_replication_role = replica;

INSERT INTO wicket.users (id, kind, stored_at) VALUES ('web:many', 'web', now());
INSERT INTO wicket.agent_groups (id, name, folder, stored_at)
SELECT bench.group_id(g), 'Group ' || g, 'group-' || g, now()
FROM generate_series(bench.scaled(10000) + 1, bench.scaled(50000)) AS g;
INSERT INTO wicket.agent_group_members (user_id, agent_group_id, stored_at)
SELECT 'web:many', bench.group_id(g), now() FROM generate_series(1, bench.scaled(50000)) AS g;
