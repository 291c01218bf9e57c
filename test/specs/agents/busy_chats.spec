# Messages wait for each other only to create something, and never in a circle.

setup
{
	CREATE EXTENSION pg_wicket;
	INSERT INTO wicket.users (id) VALUES ('t:ana'), ('t:bo');
	INSERT INTO wicket.agent_groups (id, name, folder) VALUES ('a', 'A', 'a'), ('b', 'B', 'b'), ('c', 'C', 'c');
	INSERT INTO wicket.messaging_groups (id, channel_type, platform_id, unknown_sender_policy)
	VALUES ('up', 't', 'up', 'public'), ('down', 't', 'down', 'public');
	INSERT INTO wicket.messaging_group_agents (messaging_group_id, agent_group_id, session_mode, priority)
	SELECT chat.id, g.id, 'agent-shared', ascii(g.id) * CASE chat.id WHEN 'up' THEN -1 ELSE 1 END
	FROM wicket.messaging_groups AS chat, wicket.agent_groups AS g;
}

teardown { DROP EXTENSION pg_wicket; }

session keeper
step open_b { BEGIN; INSERT INTO wicket.sessions (agent_group_id, is_agent_shared) VALUES ('b', true); }
step give_up { ROLLBACK; }
step idle { INSERT INTO wicket.sessions (agent_group_id, is_agent_shared) SELECT id, true FROM wicket.agent_groups; }
step start { UPDATE wicket.sessions SET container_status = 'running'; }
step close_up { UPDATE wicket.messaging_groups SET unknown_sender_policy = 'strict' WHERE id = 'up'; }
step sessions { SELECT count(*) AS sessions, count(last_active) AS used FROM wicket.sessions; }

session one
setup { SET ROLE wicket_host; }
step begin_one { BEGIN; }
step repeatable { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM wicket.sessions; }
step up { SELECT agent_group_id, outcome FROM wicket.route_message('t', 'up', 'ana', 'hi'); }
step count_one { SELECT count(*) AS sessions, count(last_active) AS used FROM wicket.sessions; }
step commit_one { COMMIT; }

session two
setup { SET ROLE wicket_host; }
step down { SELECT agent_group_id, outcome FROM wicket.route_message('t', 'down', 'bo', 'hi'); }

# Taken by priority, one message would hold session a and want c, and the other the reverse.
permutation open_b up down(up) give_up sessions

# No message waits to move last_active.
permutation idle begin_one up down commit_one sessions

# Nor does it rewrite a row that its snapshot cannot see, and so see the session twice.
permutation idle repeatable start up count_one commit_one

# An old snapshot does not admit by a policy that has since changed.
permutation idle repeatable close_up up commit_one
