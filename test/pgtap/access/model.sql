-- The check, both lists, protected tables and the room's own against plain SQL, over random changes.
SELECT no_plan();

CREATE VIEW model AS
SELECT u.id AS user_id, g.id AS agent_group_id,
       CASE WHEN u.disabled_at IS NOT NULL THEN NULL
            WHEN EXISTS (SELECT FROM wicket.user_roles AS r WHERE r.user_id = u.id AND r.role = 'owner') THEN 'owner'
            WHEN EXISTS (SELECT FROM wicket.user_roles AS r WHERE r.user_id = u.id AND r.agent_group_id IS NULL
                           AND coalesce(r.expires_at > now(), true)) THEN 'global_admin'
            WHEN EXISTS (SELECT FROM wicket.user_roles AS r WHERE r.user_id = u.id AND r.agent_group_id = g.id
                           AND coalesce(r.expires_at > now(), true)) THEN 'admin_of_group'
            WHEN EXISTS (SELECT FROM wicket.agent_group_members AS m WHERE m.user_id = u.id AND m.agent_group_id = g.id
                           AND coalesce(m.expires_at > now(), true)) THEN 'member'
       END AS reason
FROM wicket.users AS u, wicket.agent_groups AS g;

-- Ids this long overflow the smallest cache, and one user's entry in it.
CREATE FUNCTION user_name(n integer) RETURNS text RETURN rpad('t:' || n, 240, '.');
CREATE FUNCTION group_name(n integer) RETURNS text
RETURN CASE WHEN n % 9 = 0 THEN md5(n::text)::uuid::text ELSE rpad('g' || n, 240, '.') END;
CREATE FUNCTION pick(n integer) RETURNS integer LANGUAGE sql VOLATILE RETURN floor(random() * n);

INSERT INTO wicket.users (id) SELECT user_name(n) FROM generate_series(0, 20) AS n;
INSERT INTO wicket.agent_groups (id, name, folder) SELECT group_name(n), 'G', n FROM generate_series(0, 79) AS n;
SELECT wicket.grant_role(user_name(20), 'owner') \gset
INSERT INTO wicket.agent_group_members (user_id, agent_group_id)
SELECT user_name(u), group_name(g) FROM generate_series(0, 19) AS u, generate_series(0, 79) AS g WHERE (g + u) % 20 < u;

CREATE TABLE notes AS SELECT n, CASE WHEN n < 90 THEN group_name(n) END AS g FROM generate_series(0, 90) AS n;
CREATE INDEX ON notes (g);
GRANT SELECT ON notes TO wicket_host;
SELECT wicket.protect_by_agent_group('notes', 'g') \gset

-- With rows enough that a scan comes to use the set of all groups.
CREATE TABLE uuid_notes AS SELECT g::uuid FROM generate_series(1, 40), notes WHERE n % 9 = 0;
GRANT SELECT ON uuid_notes TO wicket_host;
SELECT wicket.protect_by_agent_group('uuid_notes', 'g') \gset

CREATE VIEW all_grants AS
SELECT 'member' AS kind, user_id, agent_group_id FROM wicket.agent_group_members
UNION ALL
SELECT role, user_id, agent_group_id FROM wicket.user_roles;
CREATE VIEW visible_grants WITH (security_invoker) AS
SELECT 'member' AS kind, user_id, agent_group_id FROM wicket.agent_group_members
UNION ALL
SELECT role, user_id, agent_group_id FROM wicket.user_roles;
GRANT SELECT ON visible_grants TO wicket_host;

CREATE PROCEDURE change(u text, g text) LANGUAGE plpgsql AS $$
DECLARE
    expiry constant timestamptz := (ARRAY[NULL, now() - interval '1 day', now() + interval '1 day'])[pick(3) + 1];
BEGIN
    SET LOCAL ROLE wicket_admin;
    INSERT INTO wicket.users (id) VALUES (u) ON CONFLICT DO NOTHING;
    INSERT INTO wicket.agent_groups (id, name, folder) VALUES (g, 'G', g) ON CONFLICT DO NOTHING;
    CASE pick(14)
        WHEN 0, 1, 2 THEN PERFORM wicket.add_member(u, g, expiry);
        WHEN 3, 4 THEN PERFORM wicket.remove_member(u, g);
        WHEN 5 THEN PERFORM wicket.grant_role(u, 'admin', g, false, expiry);
        WHEN 6 THEN PERFORM wicket.grant_role(u, 'admin', NULL, true, expiry);
        WHEN 7 THEN PERFORM wicket.grant_role(u, 'owner') WHERE pick(3) = 0;
        WHEN 8, 9 THEN DELETE FROM wicket.user_roles WHERE user_id = u;
        WHEN 10 THEN UPDATE wicket.agent_group_members SET expires_at = expiry WHERE agent_group_id = g;
        WHEN 11 THEN UPDATE wicket.users SET disabled_at = CASE WHEN pick(3) = 0 THEN now() END WHERE id = u;
        WHEN 12 THEN DELETE FROM wicket.users WHERE id = u AND pick(4) = 0;
        WHEN 13 THEN DELETE FROM wicket.agent_groups WHERE id = g;
    END CASE;
    RESET ROLE;
END
$$;

CREATE PROCEDURE compare(u text, g text) LANGUAGE plpgsql AS $$
DECLARE
    groups constant text[] := ARRAY(SELECT agent_group_id FROM model WHERE user_id = u AND reason IS NOT NULL ORDER BY 1);
    by_user constant text[] := ARRAY(SELECT agent_group_id || reason FROM model WHERE user_id = u AND reason IS NOT NULL ORDER BY 1);
    by_group constant text[] := ARRAY(SELECT user_id || reason FROM model WHERE agent_group_id = g AND reason IS NOT NULL ORDER BY 1);
    enabled constant boolean := EXISTS (SELECT FROM wicket.users WHERE id = u AND disabled_at IS NULL);
    is_global constant boolean := EXISTS (SELECT FROM model WHERE user_id = u AND reason IN ('owner', 'global_admin'));
    administered constant text[] := ARRAY(SELECT agent_group_id FROM model WHERE user_id = u AND reason = 'admin_of_group');
    seen_grants constant text[] := ARRAY(
        SELECT concat(kind, user_id, agent_group_id) FROM all_grants
        WHERE is_global OR user_id = u OR agent_group_id = ANY (administered) ORDER BY 1);
    seen_users constant text[] := ARRAY(
        SELECT id FROM wicket.users
        WHERE is_global OR id = u OR id IN (SELECT user_id FROM all_grants WHERE agent_group_id = ANY (administered)) ORDER BY 1);
BEGIN
    SET LOCAL ROLE wicket_host;
    ASSERT groups = ARRAY(SELECT group_name(n) FROM generate_series(0, 89) AS n
                          WHERE wicket.can_access_agent_group(u, group_name(n)) ORDER BY 1), 'the check differs';
    ASSERT groups = ARRAY(SELECT group_name(n % 90) FROM generate_series(0, 359) AS n
                          WHERE wicket.can_access_agent_group(u, group_name(n % 90)) GROUP BY 1 HAVING count(*) = 4 ORDER BY 1),
           'the check differs once all groups are cached';
    ASSERT by_user = ARRAY(SELECT agent_group_id || reason FROM wicket.accessible_agent_groups(u) ORDER BY 1), 'groups differ';
    ASSERT by_group = ARRAY(SELECT user_id || reason FROM wicket.who_can_access(g) ORDER BY 1), 'users differ';
    IF enabled THEN
        PERFORM wicket.act_as_user(u), set_config('enable_seqscan', (pick(2) = 0)::text, true);
        ASSERT groups = ARRAY(SELECT id FROM wicket.agent_groups ORDER BY 1), 'the table of groups differs';
        ASSERT groups = ARRAY(SELECT notes.g FROM notes ORDER BY 1), 'the protected table differs';
        ASSERT ARRAY(SELECT id FROM unnest(groups) AS id, generate_series(1, 40) WHERE length(id) = 36 ORDER BY 1)
               = ARRAY(SELECT uuid_notes.g::text FROM uuid_notes ORDER BY 1), 'the table with uuids differs';
        ASSERT seen_grants = ARRAY(SELECT concat(kind, user_id, agent_group_id) FROM visible_grants ORDER BY 1), 'grants differ';
        ASSERT seen_users = ARRAY(SELECT id FROM wicket.users ORDER BY 1), 'the table of users differs';
    END IF;

    -- Misses enough that the next change finds the filter of notable users loaded.
    PERFORM wicket.can_access_agent_group('no:' || random(), g) FROM generate_series(1, 260 * pick(2));
    RAISE SQLSTATE 'UNDO0';
EXCEPTION WHEN SQLSTATE 'UNDO0' THEN
    NULL;
END
$$;

CREATE TABLE runs (steps integer, peak_memory bigint);
CREATE PROCEDURE run(seed float8, steps integer) LANGUAGE plpgsql AS $$
DECLARE
    u text;
    g text;
    peak bigint := 0;
BEGIN
    PERFORM setseed(seed);
    FOR step IN 1 .. steps LOOP
        u := user_name(pick(20));
        g := group_name(pick(80));
        BEGIN
            CALL change(u, g);
            CALL compare(u, g);
            IF pick(5) = 0 THEN
                RAISE SQLSTATE 'UNDO1';
            END IF;
        EXCEPTION WHEN SQLSTATE 'UNDO1' THEN
            CALL compare(u, g);
        END;
        CASE pick(4) WHEN 0 THEN ROLLBACK; WHEN 1, 2 THEN COMMIT; ELSE CONTINUE; END CASE;
        peak := greatest(peak, wicket.cache_memory());
        CALL compare(u, g);
    END LOOP;
    INSERT INTO runs VALUES (steps, peak);
END
$$;

SET jit = off;
CALL run(0.25, 150);
-- From here some pages are all-visible, and are not read.
VACUUM;
SET wicket.cache_size = '64kB';
CALL run(0.5, 200);
SET default_transaction_isolation = 'repeatable read';
CALL run(0.75, 100);

SELECT results_eq('SELECT steps FROM runs', 'VALUES (150), (200), (100)', 'every answer agreed with the model');
SELECT cmp_ok(peak_memory, '>', 65536::bigint, 'the data overflows the smallest cache') FROM runs WHERE steps = 150;
SELECT cmp_ok(peak_memory, '<=', 65536::bigint, 'which stays within its cap') FROM runs WHERE steps <> 150;
SELECT * FROM finish();
