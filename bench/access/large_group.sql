-- extends: access/members
-- One more group, with every user for a member, and its admin.
SET session_replication_role = replica;

INSERT INTO wicket.agent_groups (id, name, folder, stored_at) VALUES ('everyone', 'Everyone', 'everyone', now());
INSERT INTO wicket.agent_group_members (user_id, agent_group_id, stored_at) SELECT id, 'everyone', now() FROM wicket.users;
INSERT INTO wicket.user_roles (user_id, role, agent_group_id, stored_at) VALUES (bench.user_id(3), 'admin', 'everyone', now());
