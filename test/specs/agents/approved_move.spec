# An approved move is judged by the grants that commit while it waits.

setup
{
	CREATE EXTENSION pg_wicket;
	INSERT INTO wicket.users (id) VALUES ('t:ana');
	INSERT INTO wicket.agent_groups (id, name, parent_id) VALUES ('a', 'A', NULL), ('fees', 'F', 'a'), ('b', 'B', NULL), ('side', 'S', NULL);
	INSERT INTO wicket.user_roles (user_id, role, agent_group_id) VALUES ('t:ana', 'admin', 'a'), ('t:ana', 'admin', 'side');
	INSERT INTO wicket.container_configs (agent_group_id, cli_scope) VALUES ('a', 'global');
	CREATE FUNCTION move() RETURNS text LANGUAGE sql
	RETURN wicket.dispatch('groups-update', jsonb_build_object('id', 'fees', 'parent_id', 'side'), (SELECT id FROM wicket.approvals)) -> 'error' ->> 'code';
}

teardown
{
	DROP FUNCTION move;
	DROP EXTENSION pg_wicket;
}

session host
setup { SET ROLE wicket_host; }
step move { BEGIN; SELECT wicket.act_as_agent('a'); SELECT move() AS error; COMMIT; }
step approve { BEGIN; SELECT wicket.act_as_user('t:ana'); SELECT wicket.approve(id) FROM wicket.approvals; COMMIT; }

session operator
setup { SET ROLE wicket_admin; }
step lend { BEGIN; SELECT wicket.grant_agent_role('b', 'viewer', 'fees'); }
step commit { COMMIT; }
step rollback { ROLLBACK; }
step parent { SELECT parent_id FROM wicket.agent_groups WHERE id = 'fees'; }

permutation move approve lend move commit parent
permutation move approve lend move rollback parent
