# A token or request that is made while its session is being closed is never of use.

# The permutations share one installation; see docs/development.md.
setup
{
	CREATE EXTENSION IF NOT EXISTS pg_wicket;
	SET LOCAL session_replication_role = replica;
	TRUNCATE wicket.users, wicket.agent_groups, wicket.audit_log, wicket_private.locks
	RESTART IDENTITY CASCADE;
}

setup
{
	INSERT INTO wicket.users (id) VALUES ('t:ana');
	SELECT wicket.create_agent_group('a', 'A', admin_user_id => 't:ana');
	INSERT INTO wicket.sessions (id, agent_group_id) VALUES ('s', 'a');
}

teardown
{
	DO $$ BEGIN IF to_regclass('is_last') IS NOT NULL THEN DROP TABLE is_last; DROP EXTENSION pg_wicket; END IF; END $$;
}

session agent
setup { SET ROLE wicket_host; BEGIN; DO $$ BEGIN PERFORM wicket.act_as_agent('a', 's'); END $$; }
step issue { SELECT wicket.issue_token() IS NOT NULL AS issued; }
step ask { SELECT effect FROM wicket.guard_decide('agents.create'); }
step commit { COMMIT; }

session host
setup { SET ROLE wicket_admin; }
step close { UPDATE wicket.sessions SET status = 'closed'; }
step reopen { UPDATE wicket.sessions SET status = 'active'; }
step delete { DELETE FROM wicket.sessions; }
step add { INSERT INTO wicket.sessions (id, agent_group_id) VALUES ('s', 'a'); }
step begin { BEGIN; }
step repeatable { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step end { COMMIT; }
step remains { SELECT (SELECT count(*) FROM wicket.tokens) AS tokens, (SELECT status FROM wicket.approvals) AS request; }
step approve
{
	BEGIN;
	SET LOCAL ROLE wicket_host;
	SELECT wicket.act_as_user('t:ana');
	SELECT wicket.approve(id) FROM wicket.approvals;
	COMMIT;
}

session other
step stand
{
	BEGIN;
	SET LOCAL ROLE wicket_host;
	SELECT wicket.act_as_user('t:ana');
	SELECT wicket.approve(id, remember_for => '1 day') FROM wicket.approvals;
	COMMIT;
}
step spend
{
	BEGIN;
	SET LOCAL ROLE wicket_host;
	SELECT wicket.act_as_agent('a', 's');
	SELECT d.reason FROM wicket.approvals AS a, wicket.guard_decide(a.action, a.payload, a.id) AS d;
	COMMIT;
}

session installer
step last_permutation { CREATE TABLE is_last (); }

# Closing waits for no one, and what it missed cannot be approved.
permutation issue ask close commit remains approve

# Reopening and deleting wait.
permutation issue ask close reopen commit remains
permutation issue ask delete commit remains

# A snapshot that misses them cannot reopen the session.
permutation issue close repeatable reopen commit end

# Nor can one that misses only a standing approval delete it.
permutation repeatable remains ask commit stand spend delete end

# An agent that comes second finds its session gone, even if the id is in use again.
permutation last_permutation begin delete add issue end commit remains
