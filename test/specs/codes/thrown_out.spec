# No request of a visitor who is thrown out survives, and throwing it out closes no cycle of locks.

setup
{
	CREATE EXTENSION pg_wicket;
	INSERT INTO wicket.users (id) VALUES ('t:ana');
	INSERT INTO wicket.owners VALUES ('t:ana', 'ana');
	INSERT INTO wicket.capabilities (id) VALUES ('mail');
	CREATE FUNCTION ask(wicket.actor, jsonb) RETURNS wicket.decision LANGUAGE sql STABLE RETURN wicket.hold('ask');
	INSERT INTO wicket.actions (name, decide) VALUES ('mail', 'public.ask');
	DO $$ BEGIN PERFORM wicket.define_visitor_role('t:ana', 'guest', ARRAY['mail']); END $$;
	CREATE TABLE issued AS SELECT * FROM wicket.issue_code('t:ana', 'guest');
	CREATE TABLE visit AS SELECT v.token, v.member_key FROM issued, wicket_private.admit_visitor(code_id, wicket_private.code_hash(code)) AS v;
	GRANT SELECT ON visit TO wicket_client;
}

teardown
{
	DROP FUNCTION ask;
	DROP TABLE issued, visit;
	DROP EXTENSION pg_wicket;
}

session visitor
setup { SET ROLE wicket_host; }
step return
{
	RESET ROLE;
	UPDATE visit SET token = (SELECT v.token FROM issued, wicket_private.admit_visitor(code_id, wicket_private.code_hash(code), NULL, visit.member_key) AS v);
	SET ROLE wicket_host;
}
step bind { BEGIN; SELECT wicket.act_as_token(token) FROM visit; }
step turn { SELECT effect FROM wicket.take_turn(); }
step ask { SELECT effect FROM wicket.guard_decide('mail'); }
step spend { SELECT effect FROM wicket.guard_decide('mail', approval_id => (SELECT id FROM wicket.approvals)); }
step commit { COMMIT; }

session owner
setup { SET ROLE wicket_host; }
step block { BEGIN; SELECT wicket.act_as_user('t:ana'); SELECT wicket.block_member(id) FROM wicket.code_members; COMMIT; }
step old_snapshot { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT wicket.act_as_user('t:ana'); }
step block_late { SELECT wicket.block_member(id) FROM wicket.code_members; COMMIT; }
step end_visit { BEGIN; SELECT wicket.act_as_user('t:ana'); SELECT wicket.end_visitor_session(id) FROM wicket.code_members; COMMIT; }
step approve { BEGIN; SELECT wicket.act_as_user('t:ana'); SELECT wicket.approve(id) FROM wicket.approvals; COMMIT; }

session operator
step move_site { UPDATE wicket.owners SET agent_group_id = wicket.create_agent_group('a', 'A'); }

permutation bind ask move_site commit approve
permutation old_snapshot return bind ask commit block_late approve
permutation bind ask block commit approve
permutation bind ask end_visit commit approve
permutation bind ask commit approve bind turn block spend commit
