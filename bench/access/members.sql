-- At scale 1: 100,000 users, 10,000 agent groups and a million memberships.
-- Every 100th user is disabled, and every 50th is an admin of one group. One
-- membership in ten has an expiry, and a tenth of those have passed.
SET session_replication_role = replica;

-- Ten distinct groups for each user, and as many members in a group at any scale.
CREATE FUNCTION bench.group_of(user_number bigint, nth bigint) RETURNS bigint
LANGUAGE sql IMMUTABLE
RETURN (user_number * 7919 + :seed + nth * (bench.scaled(10000) / 10)) % bench.scaled(10000) + 1;

INSERT INTO wicket.users (id, kind, disabled_at, stored_at)
SELECT bench.user_id(u), 'web', CASE WHEN u % 100 = 0 THEN now() END, now()
FROM generate_series(1, bench.scaled(100000)) AS u;

INSERT INTO wicket.agent_groups (id, name, folder, stored_at)
SELECT bench.group_id(g), 'Group ' || g, 'group-' || g, now()
FROM generate_series(1, bench.scaled(10000)) AS g;

INSERT INTO wicket.agent_group_members (user_id, agent_group_id, expires_at, stored_at)
SELECT bench.user_id(u), bench.group_id(bench.group_of(u, nth)),
       CASE WHEN nth = 10 THEN now() + CASE WHEN u % 10 = 3 THEN interval '-1 day' ELSE '1 year' END END, now()
FROM generate_series(1, bench.scaled(100000)) AS u, generate_series(1, 10) AS nth
ORDER BY u;

-- User 1 is the owner and user 2 a global admin.
INSERT INTO wicket.user_roles (user_id, role, agent_group_id, stored_at)
VALUES (bench.user_id(1), 'owner', NULL, now()), (bench.user_id(2), 'admin', NULL, now());

INSERT INTO wicket.user_roles (user_id, role, agent_group_id, stored_at)
SELECT bench.user_id(u), 'admin', bench.group_id(bench.pick(u, 2, bench.scaled(10000))), now()
FROM generate_series(25, bench.scaled(100000), 50) AS u;

CREATE FUNCTION bench.who_can_access(wanted text) RETURNS SETOF text
LANGUAGE plpgsql STABLE SECURITY DEFINER AS $$
BEGIN
    RETURN QUERY
    SELECT granted.user_id
    FROM (SELECT user_id FROM wicket.agent_group_members
          WHERE agent_group_id = wanted AND (expires_at IS NULL OR expires_at > now())
          UNION
          SELECT user_id FROM wicket.user_roles
          WHERE (agent_group_id = wanted OR agent_group_id IS NULL) AND (expires_at IS NULL OR expires_at > now())
         ) AS granted
    WHERE (SELECT disabled_at IS NULL FROM wicket.users WHERE id = granted.user_id)
      AND EXISTS (SELECT FROM wicket.agent_groups WHERE id = wanted);
END
$$;
