# An old snapshot's rows are never shown to a code, an owner or a group that came later.

# The permutations share one installation; see docs/development.md.
setup
{
	CREATE EXTENSION IF NOT EXISTS pg_wicket;
	SET LOCAL session_replication_role = replica;
	TRUNCATE wicket.users, wicket.agent_groups, wicket.audit_log, wicket_private.locks, wicket_private.retired_ids
	RESTART IDENTITY CASCADE;
}

setup
{
	INSERT INTO wicket.users (id) VALUES ('t:ana'), ('t:bo');
	INSERT INTO wicket.owners (id, handle) VALUES ('t:ana', 'ana');
	INSERT INTO wicket.agent_groups (id, name) VALUES ('a', 'A');
	CREATE TABLE docs (owner_id text, uri text);
	INSERT INTO docs VALUES ('t:ana', 'wiki://secret'), ('t:ana', 'wiki://open'), ('t:bo', 'wiki://secret');
	GRANT SELECT ON docs TO wicket_client;
	DO $$
	BEGIN
		PERFORM wicket.protect_by_corpus('docs', 'owner_id', 'uri'),
				wicket.define_visitor_role('t:ana', 'guest', corpus_uris => ARRAY['wiki://**']);
	END
	$$;

	-- The reader cannot be handed a token, so the next one is made known.
	CREATE PROCEDURE let_in() LANGUAGE plpgsql AS $$
	BEGIN
		PERFORM FROM wicket.issue_code('t:ana', 'guest') AS issued,
					 wicket_private.admit_visitor(issued.code_id, wicket_private.code_hash(issued.code));
		UPDATE wicket_private.tokens SET hash = wicket_private.token_hash('wkt_' || repeat('0', 64));
	END
	$$;
}

teardown
{
	DROP TABLE docs;
	DROP PROCEDURE let_in;
	DO $$ BEGIN IF to_regclass('is_last') IS NOT NULL THEN DROP TABLE is_last; DROP EXTENSION pg_wicket; END IF; END $$;
}

session reader
setup { SET ROLE wicket_host; BEGIN ISOLATION LEVEL REPEATABLE READ; }
step look { SELECT 'snapshot taken' AS now; }
step as_visitor { SELECT wicket.act_as_token('wkt_' || repeat('0', 64)); }
step as_bo { SELECT wicket.act_as_user('t:bo'); }
step as_agent { SELECT wicket.act_as_agent('a'); }
step list { SELECT uri FROM docs; }
teardown { ROLLBACK; }

session operator
step share { DELETE FROM docs WHERE uri = 'wiki://secret'; CALL let_in(); }
step promote { DELETE FROM docs WHERE uri = 'wiki://secret'; INSERT INTO wicket.owners (id, handle) VALUES ('t:bo', 'bo'); }
step place { DELETE FROM docs WHERE uri = 'wiki://secret'; UPDATE wicket.owners SET agent_group_id = 'a'; }
step take_out { UPDATE wicket.owners SET agent_group_id = NULL; }
step narrow
{
	SELECT wicket.narrow_code(id, deny_corpus => ARRAY['wiki://secret']) FROM wicket.access_codes;
	UPDATE wicket_private.visitor_sessions SET code_generation = code_generation + 1;
}
step let_in { CALL let_in(); }
step revoke { SELECT wicket.revoke_code(id) FROM wicket.access_codes; }

session installer
step last_permutation { CREATE TABLE is_last (); }

permutation look share as_visitor list
permutation share as_visitor list revoke list
permutation as_bo promote list
permutation as_agent place list
permutation place as_agent list take_out list

# A session that is as new as the narrowing gets the narrower rules, even under an older snapshot.
permutation last_permutation let_in look narrow as_visitor list
