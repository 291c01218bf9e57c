-- extends: agents/chats
-- More patterns than the server keeps compiled.
SET session_replication_role = replica;
UPDATE wicket.messaging_group_agents
SET engage_mode = 'pattern', engage_pattern = format('\b(%s|hello)\b', agent_group_id);
