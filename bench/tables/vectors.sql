-- 100,000 embeddings of 64 dimensions around 100 topics, in 1,000 groups, with an HNSW index.
CREATE EXTENSION vector;
SELECT setseed(0.5);
INSERT INTO wicket.agent_groups (id, name) SELECT bench.group_id(g), g FROM generate_series(0, 999) AS g;
INSERT INTO wicket.users (id) SELECT 'web:' || groups FROM unnest('{1,10,100,500,1000}'::integer[]) AS groups;
INSERT INTO wicket.agent_group_members (user_id, agent_group_id)
SELECT 'web:' || groups, bench.group_id(g) FROM unnest('{1,10,100,500,1000}'::integer[]) AS groups, generate_series(0, groups - 1) AS g;

CREATE FUNCTION bench.any_vector() RETURNS vector LANGUAGE sql RETURN ARRAY(SELECT random() - 0.5 FROM generate_series(1, 64));
CREATE TABLE bench.topics AS SELECT topic, bench.any_vector() AS centre FROM generate_series(1, 100) AS topic;
CREATE TABLE bench.questions AS SELECT topic AS n, centre + bench.any_vector() AS target FROM bench.topics;

-- The limit is the same table read by a superuser, so both sides have one graph.
CREATE TABLE bench.chunks AS
SELECT id, id % 1000 AS group_number, bench.group_id(id % 1000) AS group_id, (centre + bench.any_vector())::vector(64) AS embedding
FROM generate_series(1, bench.scaled(100000)) AS id JOIN bench.topics ON topic = bench.pick(id, 31, 100) ORDER BY id;
CREATE INDEX ON bench.chunks (group_id);
CREATE INDEX ON bench.chunks (group_number);
CREATE INDEX ON bench.chunks USING hnsw (embedding vector_l2_ops);
SELECT wicket.protect_by_agent_group('bench.chunks', 'group_id');

SELECT 'CREATE ROLE bench_host LOGIN IN ROLE wicket_host' WHERE to_regrole('bench_host') IS NULL \gexec
