-- extends: access/members
-- The same million rows under pg_wicket and under each of the two usual policies.

SELECT CASE :'ids' WHEN 'uuid-column' THEN 'uuid' ELSE 'text' END AS group_type \gset

INSERT INTO wicket.users (id) VALUES ('web:narrow'), ('web:wide');
INSERT INTO wicket.agent_group_members (user_id, agent_group_id)
SELECT 'web:narrow', bench.group_id(nth * (bench.scaled(10000) / 10)) FROM generate_series(1, 10) AS nth
UNION ALL
SELECT 'web:wide', bench.group_id(g) FROM generate_series(5, bench.scaled(10000), 5) AS g;

-- The groups take turns, so each one's rows are spread over the whole table.
CREATE TABLE bench.notes AS
SELECT id, bench.group_id((id - 1) % bench.scaled(10000) + 1):: :group_type AS group_id,
       'note ' || bench.pick(id, 8, 1000000) AS body
FROM generate_series(1, bench.scaled(1000000)) AS id;
ALTER TABLE bench.notes ADD PRIMARY KEY (id);
CREATE INDEX ON bench.notes (group_id);

-- Indexes that are built after the rows are as compact as the first table's.
CREATE TABLE bench.notes_any AS TABLE bench.notes;
ALTER TABLE bench.notes_any ADD PRIMARY KEY (id), ENABLE ROW LEVEL SECURITY;
CREATE INDEX ON bench.notes_any (group_id);

CREATE TABLE bench.notes_in AS TABLE bench.notes;
ALTER TABLE bench.notes_in ADD PRIMARY KEY (id), ENABLE ROW LEVEL SECURITY;
CREATE INDEX ON bench.notes_in (group_id);

CREATE FUNCTION bench.is_global() RETURNS boolean
LANGUAGE plpgsql STABLE SECURITY DEFINER AS $$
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
LANGUAGE plpgsql STABLE SECURITY DEFINER AS $$
DECLARE
    who constant text := current_setting('app.user_id');
BEGIN
    RETURN ARRAY(
        SELECT agent_group_id
        FROM (SELECT agent_group_id, expires_at FROM wicket.agent_group_members WHERE user_id = who
              UNION ALL
              SELECT agent_group_id, expires_at FROM wicket.user_roles WHERE user_id = who AND agent_group_id IS NOT NULL
             ) AS grants
        WHERE (expires_at IS NULL OR expires_at > now())
          AND EXISTS (SELECT FROM wicket.users WHERE id = who AND disabled_at IS NULL));
END
$$;

CREATE FUNCTION bench.my_groups() RETURNS text[]
LANGUAGE plpgsql STABLE SECURITY DEFINER AS $$
BEGIN
    IF bench.is_global() THEN
        RETURN ARRAY(SELECT id FROM wicket.agent_groups WHERE id <> 'spare');
    END IF;
    RETURN bench.granted_groups();
END
$$;

SELECT wicket.protect_by_agent_group('bench.notes', 'group_id');
CREATE POLICY by_array ON bench.notes_any USING (group_id = ANY ((SELECT bench.my_groups():: :group_type[]):: :group_type[]));
CREATE POLICY by_hash ON bench.notes_in
USING ((SELECT bench.is_global()) OR group_id IN (SELECT unnest(bench.granted_groups()):: :group_type));

-- An application's login. One that could become the operator has its plans made again in each transaction.
SELECT 'CREATE ROLE bench_host LOGIN IN ROLE wicket_host' WHERE to_regrole('bench_host') IS NULL \gexec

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
