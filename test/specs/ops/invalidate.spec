# invalidate_credentials() reaches a token that is being issued, and one in use.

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
	INSERT INTO wicket.owners VALUES ('t:ana', 'ana');
	SELECT FROM wicket.define_visitor_role('t:ana', 'public');
	CREATE TABLE coded AS SELECT code_id FROM wicket.issue_code('t:ana', 'public');
	CREATE FUNCTION always_hold(wicket.actor, jsonb) RETURNS wicket.decision LANGUAGE sql STABLE RETURN wicket.hold('ask');
	SELECT FROM wicket.define_action('act', 'always_hold');
	INSERT INTO wicket.users (id) VALUES ('t:bo');
	SELECT FROM wicket.grant_role('t:bo', 'owner');
	CREATE TABLE issued (token text);
	GRANT SELECT, INSERT ON issued, coded TO wicket_client;
}

teardown
{
	DROP TABLE issued, coded;
	DROP FUNCTION always_hold;
	DO $$ BEGIN IF to_regclass('is_last') IS NOT NULL THEN DROP TABLE is_last; DROP EXTENSION pg_wicket; END IF; END $$;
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

session holder
setup { SET ROLE wicket_host; BEGIN; }
step hold { SELECT wicket.act_as_token(token) FROM issued; }
step new_token { SELECT FROM wicket.issue_token(); }
step new_string { SELECT FROM coded, wicket.rotate_code(code_id); }
step new_code { SELECT FROM wicket.issue_code('t:ana', 'public'); }
step new_key { SELECT FROM wicket.create_owner_key('t:ana', 'laptop'); }
step new_request { SELECT effect FROM wicket.guard_decide('act'); }
step new_embed { SELECT FROM coded, wicket.create_embed(code_id, ARRAY['https://site.example']); }
teardown { ROLLBACK; }

session admin
setup { SET ROLE wicket_admin; }
step begin { BEGIN; }
step finish { COMMIT; }
step invalidate { SELECT tokens FROM wicket.invalidate_credentials(); }

session installer
step last_permutation { CREATE TABLE is_last (); }

permutation issue invalidate commit bind
permutation issue commit bind ask invalidate ask

# A call that waited for the invalidation makes no credential on the strength of an ended token.
permutation issue commit hold begin invalidate new_token finish
permutation issue commit hold begin invalidate new_string finish
permutation issue commit hold begin invalidate new_code finish
permutation issue commit hold begin invalidate new_key finish
permutation issue commit hold begin invalidate new_embed finish
permutation last_permutation issue commit hold begin invalidate new_request finish
