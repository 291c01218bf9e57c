# A check in an open transaction finds the indexes that were rebuilt meanwhile.

setup
{
	CREATE EXTENSION pg_wicket;
	INSERT INTO wicket.users (id) VALUES ('t:ana'), ('t:bo');
	INSERT INTO wicket.agent_groups (id, name, folder) VALUES ('a', 'A', 'a');
	INSERT INTO wicket.agent_group_members (user_id, agent_group_id) VALUES ('t:ana', 'a');
}

teardown { DROP EXTENSION pg_wicket; }

session reader
setup { SET ROLE wicket_host; BEGIN; }
step ask_for_ana { SELECT wicket.can_access_agent_group('t:ana', 'a'); }
step ask_for_bo { SELECT wicket.can_access_agent_group('t:bo', 'a'); }
teardown { COMMIT; }

session maintainer
step rebuild { REINDEX INDEX CONCURRENTLY wicket_private.cache_changes_pkey; }

# The second check is the first to read the change log.
permutation ask_for_ana rebuild ask_for_bo rebuild ask_for_ana
