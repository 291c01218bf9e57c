# invalidate_credentials() reaches a token that is being issued, and one in use.

setup
{
	CREATE EXTENSION pg_wicket;
	INSERT INTO wicket.users (id) VALUES ('t:ana');
	CREATE TABLE issued (token text);
	GRANT SELECT, INSERT ON issued TO wicket_client;
}

teardown
{
	DROP TABLE issued;
	DROP EXTENSION pg_wicket;
}

session host
setup { SET ROLE wicket_host; BEGIN; }
step issue { SELECT wicket.act_as_user('t:ana'); INSERT INTO issued VALUES (wicket.issue_token()); }
step commit { COMMIT; }

session client
setup { SET ROLE wicket_client; BEGIN; }
step bind { SELECT wicket.act_as_token(token) FROM issued; }
step ask { SELECT wicket.can_access_agent_group('a'); }
teardown { ROLLBACK; }

session admin
setup { SET ROLE wicket_admin; }
step invalidate { SELECT tokens FROM wicket.invalidate_credentials(); }

permutation issue invalidate commit bind
permutation issue commit bind ask invalidate ask
