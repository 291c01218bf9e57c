# Calls in the manual's order close no cycle over a lapsed standing approval.

setup
{
	CREATE EXTENSION pg_wicket;
	INSERT INTO wicket.users (id) VALUES ('t:ana');
	INSERT INTO wicket.agent_groups (id, name) VALUES ('a', 'A');
	INSERT INTO wicket.user_roles (user_id, role, agent_group_id) VALUES ('t:ana', 'admin', 'a');
	INSERT INTO wicket.teams (id, agent_group_id) VALUES ('team', 'a');
	CREATE FUNCTION ask(wicket.actor, jsonb) RETURNS wicket.decision LANGUAGE sql STABLE RETURN wicket.hold('ask');
	INSERT INTO wicket.actions (name, decide) VALUES ('pay', 'public.ask');
}

teardown
{
	DROP FUNCTION ask;
	DROP EXTENSION pg_wicket;
}

session host
setup { SET ROLE wicket_host; }
step ask { BEGIN; SELECT wicket.act_as_agent('a'); SELECT reason FROM wicket.guard_decide('pay', jsonb_build_object('n', (SELECT count(*) FROM wicket.approvals))); COMMIT; }
step remember
{
	BEGIN;
	SELECT wicket.act_as_user('t:ana');
	SELECT wicket.approve(id, remember_for => '1 hour', matching => jsonb_build_object()) FROM wicket.approvals;
	COMMIT;
}

session one
setup { SET ROLE wicket_admin; }
step lapse { RESET ROLE; SET session_replication_role = replica; UPDATE wicket.user_roles SET expires_at = now(); RESET ALL; SET ROLE wicket_admin; }
step grant_user { BEGIN; SELECT wicket.grant_role('t:ana', 'viewer', 'a'); }
step rollback { ROLLBACK; }

session two
setup { SET ROLE wicket_admin; }
step restore_right { SELECT wicket.add_team_member('t:ana', 'team'), wicket.grant_team_role('team', 'admin', 'a'); }

# The right comes back with no wait, and the standing approval does not.
permutation ask remember ask lapse grant_user restore_right rollback ask
