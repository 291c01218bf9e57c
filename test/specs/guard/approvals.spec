# Races over one approval: it is opened once, answered once and spent once.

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
	INSERT INTO wicket.users (id) VALUES ('t:ana'), ('t:bo');
	INSERT INTO wicket.agent_groups (id, name, folder) VALUES ('a', 'A', 'a');
	INSERT INTO wicket.user_roles (user_id, role, agent_group_id) VALUES ('t:ana', 'admin', 'a'), ('t:bo', 'admin', 'a');
	CREATE FUNCTION always(wicket.actor, jsonb) RETURNS wicket.decision LANGUAGE sql STABLE RETURN wicket.hold('ask');
	INSERT INTO wicket.actions (name, decide) VALUES ('pay', 'public.always');
	CREATE FUNCTION the_id() RETURNS uuid LANGUAGE sql STABLE SECURITY DEFINER RETURN (SELECT id FROM wicket.approvals);
	CREATE FUNCTION remembered_id() RETURNS uuid LANGUAGE sql RETURN current_setting('test.id')::uuid;
	CREATE PROCEDURE be(who text) LANGUAGE plpgsql AS $$
	BEGIN
		IF who = 'agent' THEN PERFORM wicket.act_as_agent('a'); ELSE PERFORM wicket.act_as_user(who); END IF;
	END $$;
}

teardown
{
	DROP ROUTINE always, the_id, remembered_id, be;
	DO $$ BEGIN IF to_regclass('is_last') IS NOT NULL THEN DROP TABLE is_last; DROP EXTENSION pg_wicket; END IF; END $$;
}

session first
setup { SET ROLE wicket_host; }
step ask1 { BEGIN; CALL be('agent'); SELECT effect FROM wicket.guard_decide('pay'); }
step approve1 { BEGIN; CALL be('t:ana'); SELECT wicket.approve(the_id()); }
step reject1 { BEGIN; CALL be('t:ana'); SELECT wicket.reject(the_id()); }
step cancel1 { BEGIN; CALL be('agent'); SELECT wicket.cancel_approval(the_id()); }
step spend1 { BEGIN; CALL be('agent'); SELECT reason FROM wicket.guard_decide('pay', approval_id => the_id()); }
step claim1 { BEGIN; SELECT id FROM wicket.claim_notices(1); }
step ack1 { BEGIN; SELECT wicket.ack_notice(min(id)) FROM wicket.notices; }
step sweep1 { BEGIN; SET LOCAL ROLE NONE; SELECT wicket_private.close_expired_approvals(); }
step commit1 { COMMIT; }
step rollback1 { ROLLBACK; }

session second
setup { SET ROLE wicket_host; }
step committed { BEGIN ISOLATION LEVEL READ COMMITTED; }
step repeatable { BEGIN ISOLATION LEVEL REPEATABLE READ; DO $$ BEGIN PERFORM the_id(); END $$; }
step serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; DO $$ BEGIN PERFORM the_id(); END $$; }
step ask2 { CALL be('agent'); SELECT effect, approval_id IS NOT NULL AS has_id FROM wicket.guard_decide('pay'); }
step approve2 { CALL be('t:bo'); SELECT wicket.approve(the_id()); }
step reject2 { CALL be('t:bo'); SELECT wicket.reject(the_id()); }
step cancel2 { CALL be('agent'); SELECT wicket.cancel_approval(the_id()); }
step check2 { CALL be('agent'); SELECT reason FROM wicket.guard_check('pay', approval_id => the_id()); }
step spend2 { CALL be('agent'); SELECT reason FROM wicket.guard_decide('pay', approval_id => the_id()); }
step spend_remembered2 { CALL be('agent'); SELECT reason FROM wicket.guard_decide('pay', approval_id => remembered_id()); }
step claim2 { SELECT id FROM wicket.claim_notices(); }
step sweep2 { RESET ROLE; SELECT wicket_private.close_expired_approvals(); }
step commit2 { COMMIT; }

session operator
step quorum { UPDATE wicket.actions SET quorum = 2 WHERE name = 'pay'; }
step expire { UPDATE wicket.approvals SET expires_at = now(); }
step demote { DELETE FROM wicket.user_roles WHERE user_id = 't:ana'; }
step delete_group { DELETE FROM wicket.agent_groups; }
step replace { CREATE OR REPLACE FUNCTION always(wicket.actor, jsonb) RETURNS wicket.decision
               LANGUAGE sql STABLE RETURN wicket.deny('replaced'); }
step remember { DO $$ BEGIN
                EXECUTE format('ALTER FUNCTION remembered_id SET test.id = %L', the_id()); END $$; }
step outcome { SELECT status, (SELECT count(*) FROM wicket.notices) AS notices FROM wicket.approvals; }

session installer
step last_permutation { CREATE TABLE is_last (); }

# Two identical requests.
permutation ask1 committed ask2 commit1 commit2 outcome
permutation ask1 committed ask2 rollback1 commit2 outcome
permutation ask1 repeatable ask2 commit1 commit2 outcome
permutation repeatable ask1 commit1 ask2 commit2 outcome

# Two answers.
permutation ask1 commit1 approve1 committed reject2 commit1 commit2 outcome
permutation ask1 commit1 reject1 committed approve2 commit1 commit2 outcome
permutation ask1 commit1 cancel1 committed approve2 commit1 commit2 outcome
permutation ask1 commit1 approve1 committed cancel2 commit1 commit2 outcome
permutation quorum ask1 commit1 approve1 committed approve2 commit1 commit2 outcome
permutation quorum ask1 commit1 approve1 repeatable approve2 commit1 commit2 outcome

# Two spenders.
permutation ask1 commit1 approve1 commit1 spend1 committed spend2 commit1 commit2 outcome
permutation ask1 commit1 approve1 commit1 spend1 repeatable spend2 commit1 commit2 outcome
permutation ask1 commit1 approve1 commit1 spend1 serializable spend2 commit1 commit2 outcome
permutation ask1 commit1 approve1 commit1 spend1 committed spend2 rollback1 commit2 outcome
permutation ask1 commit1 approve1 commit1 spend1 repeatable check2 commit1 check2 spend2 commit2
permutation ask1 commit1 approve1 commit1 spend1 committed cancel2 commit1 commit2 outcome

# The approver is demoted after the spender's snapshot, or while it waits.
permutation ask1 commit1 approve1 commit1 repeatable check2 demote spend2 commit2 outcome
permutation ask1 commit1 approve1 commit1 spend1 committed spend2 demote rollback1 commit2 outcome

# The function is replaced, or the group deleted, under an open transaction.
permutation ask1 commit1 repeatable check2 replace check2 commit2
permutation ask1 delete_group commit1 outcome

# Two workers claim notices.
permutation quorum ask1 commit1 claim1 claim2 commit1 claim2
permutation quorum ask1 commit1 claim1 claim2 rollback1 claim2

# An answer closes a card that is being claimed or acknowledged.
permutation ask1 commit1 claim1 committed approve2 commit1 commit2 outcome
permutation ask1 commit1 ack1 committed approve2 commit1 commit2 outcome

# A snapshot that still shows a cancelled request, or does not yet show a grant.
permutation ask1 commit1 repeatable cancel1 commit1 ask2 commit2 outcome
permutation repeatable ask1 commit1 approve1 commit1 remember spend_remembered2 commit2 outcome

# An expired approval is closed once, and a sweep waits for no one.
permutation ask1 commit1 expire sweep1 committed sweep2 commit1 commit2 outcome
permutation ask1 commit1 expire sweep1 committed approve2 commit1 commit2 outcome
permutation last_permutation ask1 commit1 expire approve1 committed sweep2 commit1 commit2 outcome
