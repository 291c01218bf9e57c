# Revoking a token waits for none of its requests, and none of them survives it.

setup
{
	CREATE EXTENSION pg_wicket;
	INSERT INTO wicket.users (id) VALUES ('t:ana');
	INSERT INTO wicket.agent_groups (id, name) VALUES ('a', 'A');
	INSERT INTO wicket.user_roles (user_id, role, agent_group_id) VALUES ('t:ana', 'admin', 'a');
	CREATE FUNCTION ask(wicket.actor, jsonb) RETURNS wicket.decision LANGUAGE sql STABLE RETURN wicket.hold('ask');
	INSERT INTO wicket.actions (name, decide) VALUES ('pay', 'public.ask');
	CREATE TABLE issued AS SELECT wicket_private.mint_token('(agent,,a,,,)', 'infinity') AS token;
	GRANT SELECT ON issued TO wicket_client;
	CREATE FUNCTION request() RETURNS uuid LANGUAGE sql STABLE SECURITY DEFINER RETURN (SELECT id FROM wicket.approvals);
}

teardown
{
	DROP FUNCTION ask, request;
	DROP TABLE issued;
	DROP EXTENSION pg_wicket;
}

session thief
setup { SET ROLE wicket_client; }
step ask { BEGIN; SELECT wicket.act_as_token(token) FROM issued; SELECT reason FROM wicket.guard_decide('pay'); }
step lock_grant { BEGIN; SELECT wicket.act_as_token(token) FROM issued; SELECT wicket.cancel_approval(request()); }
step commit { COMMIT; }
step rollback { ROLLBACK; }

session host
setup { SET ROLE wicket_host; }
step revoke { SELECT wicket.revoke_token(token) FROM issued; }
step approve { BEGIN; SELECT wicket.act_as_user('t:ana'); SELECT wicket.approve(request()); COMMIT; }
step remember
{
	BEGIN;
	SELECT wicket.act_as_agent('a');
	SELECT reason FROM wicket.guard_decide('pay', jsonb_build_object('again', true));
	COMMIT;
	BEGIN;
	SELECT wicket.act_as_user('t:ana');
	SELECT wicket.approve(id, remember_for => '1 hour', matching => jsonb_build_object()) FROM wicket.approvals WHERE payload ? 'again';
	SELECT payload, status FROM wicket.approvals ORDER BY created_at;
	COMMIT;
}
step ask_again { BEGIN; SELECT action FROM wicket.act_as_requester(request()); SELECT reason FROM wicket.guard_decide('pay'); COMMIT; }
step cards { SELECT FROM wicket.sweep(); SELECT count(*) AS cards FROM wicket.claim_notices(); }
step deliver { SELECT kind, wicket.ack_notice(id) FROM wicket.claim_notices(); }
step sweep { SELECT FROM wicket.sweep(); }
step resume
{
	BEGIN;
	SELECT action FROM wicket.act_as_requester(request());
	SELECT reason FROM wicket.guard_decide('pay', approval_id => request());
	COMMIT;
}

session sweeper
step sweep_later
{
	UPDATE wicket_private.revoked_credentials SET kept_until = '-infinity';
	SELECT FROM wicket.sweep();
	SELECT count(*) AS revocations FROM wicket_private.revoked_credentials;
}

permutation ask revoke commit sweep_later approve sweep_later
permutation ask revoke commit remember
permutation ask commit deliver lock_grant revoke rollback sweep deliver
permutation ask revoke commit ask_again cards
permutation ask commit approve lock_grant revoke rollback resume
