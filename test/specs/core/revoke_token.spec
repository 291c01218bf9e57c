# Revoking a token ends it in a transaction that it has already bound.

setup
{
	CREATE EXTENSION pg_wicket;
	INSERT INTO wicket.users (id) VALUES ('t:ana');
	CREATE TABLE issued AS SELECT wicket_private.mint_token('(user,t:ana,,,,)', 'infinity') AS token;
	GRANT SELECT ON issued TO wicket_client;
}

teardown
{
	DROP TABLE issued;
	DROP EXTENSION pg_wicket;
}

session client
setup { SET ROLE wicket_client; BEGIN ISOLATION LEVEL REPEATABLE READ; }
step bind { SELECT wicket.act_as_token(token) FROM issued; }
step who { SELECT wicket.current_actor(); }
step ask { SELECT wicket.can_access_agent_group('a'); }
teardown { ROLLBACK; }

session host
setup { SET ROLE wicket_host; }
step revoke { SELECT wicket.revoke_token(token) FROM issued; }

permutation bind who ask revoke who ask
permutation who revoke bind
