# Two visitors want the last seat, the last turn and the last unit of a quota.

# The permutations share one installation; see docs/development.md.
setup
{
	CREATE EXTENSION IF NOT EXISTS pg_wicket;
	SET LOCAL session_replication_role = replica;
	TRUNCATE wicket.users, wicket.agent_groups, wicket.audit_log, wicket_private.locks, wicket.capabilities
	RESTART IDENTITY CASCADE;
	DELETE FROM wicket.actions WHERE origin = 'operator';
}

setup
{
	INSERT INTO wicket.users (id) VALUES ('t:ana');
	INSERT INTO wicket.owners VALUES ('t:ana', 'ana');
	INSERT INTO wicket.capabilities (id) VALUES ('book');
	DO $$ BEGIN PERFORM wicket.define_visitor_role('t:ana', 'guest', ARRAY['book']); END $$;
	CREATE TABLE issued AS SELECT * FROM wicket.issue_code(
		't:ana', 'guest', max_members => 3, turns_per_period => 1, period => '1 day', quotas => jsonb_build_object('book', 1));
	CREATE VIEW admit AS
	SELECT v.* FROM issued, wicket_private.admit_visitor(code_id, wicket_private.code_hash(code)) AS v;
	CREATE TABLE visits AS SELECT 1 AS n, token FROM admit UNION ALL SELECT 2, token FROM admit;
	GRANT SELECT ON visits TO wicket_client;
}

teardown
{
	DROP TABLE issued, visits CASCADE;
	DO $$ BEGIN IF to_regclass('is_last') IS NOT NULL THEN DROP TABLE is_last; DROP EXTENSION pg_wicket; END IF; END $$;
}

session first
setup { BEGIN; }
step seat1 { SELECT status FROM admit; }
step bind1 { SET LOCAL ROLE wicket_client; SELECT wicket.act_as_token(token) FROM visits WHERE n = 1; }
step turn1 { SELECT wicket.take_turn(); }
step use1 { SELECT wicket.use_capability('book'); }
step decide1 { SELECT wicket.guard_decide('book'); }
step commit1 { COMMIT; }
step rollback1 { ROLLBACK; }

session second
setup { BEGIN; }
step repeatable { SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; }
step seat2 { SELECT status FROM admit; }
step bind2 { SET LOCAL ROLE wicket_client; SELECT wicket.act_as_token(token) FROM visits WHERE n = 2; }
step turn2 { SELECT wicket.take_turn(); }
step use2 { SELECT wicket.use_capability('book'); }
step decide2 { SELECT wicket.guard_decide('book'); }
step end2 { ROLLBACK; }

session owner
setup { SET ROLE wicket_admin; }
step define { SELECT wicket.declare_unguarded('book', 'harmless'); }
step lower { UPDATE wicket.access_codes SET max_turns = 0; }
step revoke { UPDATE wicket.access_codes SET status = 'revoked'; }

session installer
step last_permutation { CREATE TABLE is_last (); }

permutation seat1 seat2 commit1 end2
permutation seat1 seat2 rollback1 end2
permutation repeatable seat1 seat2 commit1 end2
permutation bind1 bind2 turn1 turn2 commit1 end2
permutation bind1 bind2 turn1 turn2 rollback1 end2
permutation repeatable bind1 bind2 turn1 turn2 commit1 end2
permutation bind1 bind2 use1 use2 commit1 end2
permutation bind1 bind2 use1 use2 rollback1 end2
permutation repeatable bind1 bind2 use1 use2 commit1 end2
permutation define bind1 bind2 decide1 use2 commit1 end2
permutation define bind1 bind2 use1 decide2 rollback1 end2

# The owner waits for no visitor, and a visitor's old snapshot does not keep an old limit.
permutation repeatable bind2 lower turn2 commit1 end2
permutation last_permutation bind1 bind2 turn1 turn2 revoke rollback1 end2
