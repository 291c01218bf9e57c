-- At scale 1: 100,000 public group chats, each with one wiring and one session,
-- and 10,000 members who write in them. User -1 is a member of nothing.
SET session_replication_role = replica;

CREATE FUNCTION bench.sender_of(chat bigint) RETURNS bigint LANGUAGE sql IMMUTABLE RETURN chat % 10000;
CREATE FUNCTION bench.agent_of(chat bigint) RETURNS text LANGUAGE sql IMMUTABLE RETURN bench.group_id(chat % 1000);

INSERT INTO wicket.users (id, kind, display_name, stored_at)
SELECT bench.user_id(u), 'web', 'Name', now() FROM generate_series(-1, 9999) AS u;
INSERT INTO wicket.agent_groups (id, name, folder, stored_at)
SELECT bench.group_id(g), 'Group ' || g, 'group-' || g, now() FROM generate_series(0, 999) AS g;
INSERT INTO wicket.agent_group_members (user_id, agent_group_id, stored_at)
SELECT bench.user_id(u), bench.agent_of(u), now() FROM generate_series(0, 9999) AS u;

CREATE TEMP TABLE chats AS
SELECT bench.id('c', c) AS id, bench.agent_of(c) AS agent_group_id
FROM generate_series(1, bench.scaled(100000)) AS c;

INSERT INTO wicket.messaging_groups (id, channel_type, platform_id, instance, is_group, unknown_sender_policy, stored_at)
SELECT id, 'web', id, 'web', true, 'public', now() FROM chats;
INSERT INTO wicket.messaging_group_agents (id, messaging_group_id, agent_group_id, engage_mode, session_mode, stored_at)
SELECT id, id, agent_group_id, 'mention', 'shared', now() FROM chats;

-- A time ahead keeps each session live for the whole run.
INSERT INTO wicket.sessions (id, agent_group_id, messaging_group_id, last_active, stored_at)
SELECT id, agent_group_id, id, now() + interval '1 day', now() FROM chats;

-- The baseline's table has no trigger, policy or second index.
CREATE TABLE bench.sessions (id text PRIMARY KEY, last_active timestamptz);
INSERT INTO bench.sessions SELECT id, now() FROM chats;
