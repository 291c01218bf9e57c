# A grant pays once after the rule has turned to allow, and one that a standing
# approval made does not lift a budget that a racing transaction fills.

# The permutations share one installation; see docs/development.md.
setup
{
	CREATE EXTENSION IF NOT EXISTS pg_wicket;
	SET LOCAL session_replication_role = replica;
	TRUNCATE wicket.users, wicket.agent_groups, wicket.audit_log, wicket_private.locks
	RESTART IDENTITY CASCADE;
	DELETE FROM wicket.actions WHERE origin = 'operator';
}

setup
{
	INSERT INTO wicket.users (id) VALUES ('t:ana');
	INSERT INTO wicket.agent_groups (id, name, folder) VALUES ('a', 'A', 'a');
	INSERT INTO wicket.user_roles (user_id, role, agent_group_id) VALUES ('t:ana', 'admin', 'a');
	CREATE TABLE rule AS SELECT false AS allows;
	CREATE FUNCTION by_rule(wicket.actor, jsonb) RETURNS wicket.decision LANGUAGE sql STABLE
	RETURN (SELECT CASE WHEN allows THEN wicket.allow('routine') ELSE wicket.hold('ask') END FROM rule);
	INSERT INTO wicket.actions (name, decide) VALUES ('pay', 'public.by_rule');
	CREATE FUNCTION id_of(n integer) RETURNS uuid LANGUAGE sql STABLE SECURITY DEFINER
	RETURN (SELECT id FROM wicket.approvals WHERE payload = jsonb_build_object('n', n));
	CREATE FUNCTION pay(n integer, grant_id uuid DEFAULT NULL) RETURNS text LANGUAGE plpgsql AS $$
	BEGIN
		PERFORM wicket.act_as_agent('a');
		RETURN (SELECT reason FROM wicket.guard_decide('pay', jsonb_build_object('n', n), grant_id));
	END $$;
}

teardown
{
	DROP FUNCTION by_rule, id_of, pay;
	DROP TABLE rule;
	DO $$ BEGIN IF to_regclass('is_last') IS NOT NULL THEN DROP TABLE is_last; DROP EXTENSION pg_wicket; END IF; END $$;
}

session first
setup { SET ROLE wicket_host; }
step ask1 { BEGIN; SELECT pay(1), pay(2); COMMIT; }
step approve1 { BEGIN; SELECT wicket.act_as_user('t:ana'); SELECT wicket.approve(id_of(2)); COMMIT; }
step stand1 { BEGIN; SELECT wicket.act_as_user('t:ana'); SELECT wicket.approve(id_of(1), NULL, '1 hour', jsonb_build_object()); COMMIT; }
step pay1 { BEGIN; SELECT pay(2); }
step fill1 { BEGIN; SELECT pay(3); }
step commit1 { COMMIT; }
step rollback1 { ROLLBACK; }

session second
setup { SET ROLE wicket_host; }
step committed { BEGIN ISOLATION LEVEL READ COMMITTED; }
step repeatable { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step pay2 { SELECT pay(2); }
step spend2 { SELECT pay(2, id_of(2)); }
step commit2 { COMMIT; }

session operator
step allow { UPDATE rule SET allows = true; }
step budget { SELECT wicket.define_budget('one', 'pay', 1, 'agent', '1 day'); }
step outcome { SELECT wicket.approval_status(id_of(2)); }

session installer
step last_permutation { CREATE TABLE is_last (); }

permutation ask1 approve1 allow pay1 committed spend2 commit1 commit2 outcome
permutation ask1 approve1 allow pay1 repeatable spend2 commit1 commit2 outcome
permutation ask1 approve1 allow pay1 committed spend2 rollback1 commit2 outcome

# The second connection has cached that there is no grant.
permutation ask1 allow committed pay2 commit2 approve1 committed pay2 commit2 outcome

permutation ask1 stand1 budget fill1 committed spend2 commit1 commit2 outcome
permutation last_permutation ask1 stand1 budget fill1 committed spend2 rollback1 commit2 outcome
