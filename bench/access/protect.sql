-- extends: access/teams
-- A million rows under pg_wicket, and a copy with each of the two usual policies for a login of its own.

SELECT CASE :'ids' WHEN 'uuid-column' THEN 'uuid' ELSE 'text' END AS group_type \gset

-- All four may read group 3. The members' groups are leaves.
INSERT INTO wicket.users (id) VALUES ('web:narrow'), ('web:wide'), ('web:org_admin'), ('web:owner');
INSERT INTO wicket.agent_group_members (user_id, agent_group_id)
SELECT 'web:narrow', bench.group_in(nth * (bench.scaled(1000) / 10), 3) FROM generate_series(0, 9) AS nth
UNION ALL
SELECT 'web:wide', bench.group_id(g) FROM generate_series(3, bench.scaled(10000), 5) AS g;
SELECT wicket.grant_role('web:org_admin', 'org_admin', bench.group_in(0, 0)), wicket.grant_role('web:owner', 'owner');

-- The groups take turns, so each one's rows are spread over the whole table.
CREATE TABLE bench.notes AS
SELECT id, bench.group_id(id % bench.scaled(10000)):: :group_type AS group_id, 'note ' || bench.pick(id, 8, 1000000) AS body
FROM generate_series(1, bench.scaled(1000000)) AS id;
CREATE TABLE bench.notes_by_hand AS TABLE bench.notes;

-- A fifth as many, in 16 partitions.
CREATE TABLE bench.events (LIKE bench.notes) PARTITION BY HASH (id);
CREATE TABLE bench.events_by_hand (LIKE bench.notes) PARTITION BY HASH (id);
SELECT format('CREATE TABLE %1$s_%2$s PARTITION OF %1$s FOR VALUES WITH (MODULUS 16, REMAINDER %2$s)', tbl, n)
FROM unnest('{bench.events,bench.events_by_hand}'::text[]) AS tbl, generate_series(0, 15) AS n \gexec
INSERT INTO bench.events SELECT * FROM bench.notes WHERE id <= bench.scaled(200000);
INSERT INTO bench.events_by_hand TABLE bench.events;

CREATE TABLE bench.projects AS SELECT * FROM bench.notes WHERE id <= bench.scaled(10000);
CREATE TABLE bench.projects_by_hand AS TABLE bench.projects;

CREATE INDEX ON bench.group_closure (ancestor_id, group_id);

CREATE FUNCTION bench.is_global() RETURNS boolean
LANGUAGE plpgsql STABLE PARALLEL SAFE SECURITY DEFINER AS $$
BEGIN
    PERFORM FROM wicket.user_roles
    WHERE user_id = current_setting('app.user_id') AND agent_group_id IS NULL
      AND (expires_at IS NULL OR expires_at > now());
    IF FOUND THEN
        PERFORM FROM wicket.users WHERE id = current_setting('app.user_id') AND disabled_at IS NULL;
    END IF;
    RETURN FOUND;
END
$$;

CREATE FUNCTION bench.granted_groups() RETURNS text[]
LANGUAGE plpgsql STABLE PARALLEL SAFE SECURITY DEFINER SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    who constant text := current_setting('app.user_id');
BEGIN
    RETURN ARRAY(
        SELECT group_id FROM bench.group_closure
        WHERE EXISTS (SELECT FROM wicket.users WHERE id = who AND disabled_at IS NULL) AND ancestor_id = ANY (ARRAY(
            SELECT agent_group_id
            FROM (SELECT agent_group_id, expires_at FROM wicket.agent_group_members WHERE user_id = who
                  UNION ALL
                  SELECT agent_group_id, expires_at FROM wicket.user_roles WHERE user_id = who AND role <> 'auditor'
                  UNION ALL
                  SELECT r.agent_group_id, least(m.expires_at, r.expires_at)
                  FROM wicket.team_members AS m JOIN wicket.team_roles AS r USING (team_id)
                  WHERE m.user_id = who AND r.role <> 'auditor') AS grants
            WHERE expires_at IS NULL OR expires_at > now())));
END
$$;

CREATE FUNCTION bench.my_groups() RETURNS text[]
LANGUAGE plpgsql STABLE PARALLEL SAFE SECURITY DEFINER AS $$
BEGIN
    IF bench.is_global() THEN
        RETURN ARRAY(SELECT id FROM wicket.agent_groups WHERE id <> 'spare');
    END IF;
    RETURN bench.granted_groups();
END
$$;

-- An application's logins. One that could become the operator has its plans made again in each transaction.
SELECT format('CREATE ROLE %I LOGIN IN ROLE wicket_host', login)
FROM unnest('{bench_host,bench_array,bench_hash}'::text[]) AS login WHERE to_regrole(login) IS NULL \gexec

SELECT format('ALTER TABLE bench.%1$s ADD PRIMARY KEY (id); CREATE INDEX ON bench.%1$s (group_id)', tbl || suffix)
FROM unnest('{notes,events,projects}'::text[]) AS tbl, unnest('{"",_by_hand}'::text[]) AS suffix \gexec

SELECT format($$
    SELECT wicket.protect_by_agent_group('bench.%1$s', 'group_id');
    ALTER TABLE bench.%1$s_by_hand ENABLE ROW LEVEL SECURITY;
    CREATE POLICY by_array ON bench.%1$s_by_hand TO bench_array USING (group_id = ANY ((SELECT bench.my_groups()::%2$s[])::%2$s[]));
    CREATE POLICY by_hash ON bench.%1$s_by_hand TO bench_hash
    USING ((SELECT bench.is_global()) OR group_id IN (SELECT unnest(bench.granted_groups())::%2$s))$$, tbl, :'group_type')
FROM unnest('{notes,events,projects}'::text[]) AS tbl \gexec

-- The limit: the superuser's views are under no policy, and have an actor's groups written in.
SELECT format('CREATE VIEW bench.%1$s_of_%2$s AS SELECT * FROM bench.%1$s_by_hand %3$s', tbl, actor,
              CASE WHEN actor <> 'owner' THEN format('WHERE group_id = ANY (%L)', ARRAY(
                  SELECT agent_group_id FROM wicket.accessible_agent_groups('web:' || actor) ORDER BY 1)) END)
FROM unnest('{notes,events,projects}'::text[]) AS tbl, unnest('{narrow,wide,org_admin,owner}'::text[]) AS actor \gexec

-- A query's answer for one user, under any of the policies, with the binding undone.
CREATE FUNCTION bench.answer_for(who text, query text, OUT answer text) LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wicket.act_as_user(who), set_config('app.user_id', who, true);
    EXECUTE query INTO answer;
    RAISE SQLSTATE 'UNDO0';
EXCEPTION WHEN SQLSTATE 'UNDO0' THEN
    NULL;
END
$$;
