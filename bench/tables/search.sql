-- 400,000 documents in 10,000 groups: under pg_wicket, under a hand-written policy, and open.
CREATE EXTENSION pg_trgm;
SET session_replication_role = replica;
INSERT INTO wicket.agent_groups (id, name, stored_at) SELECT bench.group_id(g), g, now() FROM generate_series(1, bench.scaled(10000)) AS g;
INSERT INTO wicket.users (id, kind, stored_at) VALUES ('web:member', 'web', now()), ('web:owner', 'web', now());
RESET session_replication_role;
SELECT wicket.grant_role('web:owner', 'owner');
SELECT wicket.add_member('web:member', bench.group_id(g)) FROM generate_series(1, 10) AS g;

CREATE TABLE bench.documents AS
SELECT id, bench.group_id((id - 1) % bench.scaled(10000) + 1) AS group_id, format('%s@Example.org', left(md5(id::text), 12)) AS email,
       format('common topic%s word%s', id % 100, id / 3)::tsvector AS words, jsonb_build_object('kind', id % 5, 'order', id / 3) AS meta
FROM generate_series(1, bench.scaled(400000)) AS id;
CREATE TABLE bench.documents_open AS TABLE bench.documents;

SELECT format('CREATE INDEX ON bench.%s %s', tbl, keys)
FROM unnest('{documents,documents_open}'::text[]) AS tbl,
     unnest(ARRAY['(group_id)', '(lower(email))', 'USING gin (words)', 'USING gin (meta jsonb_path_ops)', 'USING gin (email gin_trgm_ops)']) AS keys \gexec
SELECT wicket.protect_by_agent_group('bench.documents', 'group_id');

-- No index can answer these searches under it, and an owner passes it at once.
CREATE TABLE bench.documents_by_hand AS TABLE bench.documents_open;
ALTER TABLE bench.documents_by_hand ENABLE ROW LEVEL SECURITY;
CREATE POLICY owners ON bench.documents_by_hand USING ((SELECT current_setting('app.user_id') = 'web:owner'));

SELECT 'CREATE ROLE bench_host LOGIN IN ROLE wicket_host' WHERE to_regrole('bench_host') IS NULL \gexec
