-- extends: tables/partitions
SELECT format('SELECT wicket.protect_by_agent_group(%L, %L)', 'bench.events_' || parent, 'group_id')
FROM generate_series(1, bench.scaled(20)) AS parent \gexec
