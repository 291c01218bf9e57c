# A committed change holds for the next statement of an open transaction, a
# pending one blocks nothing, and a snapshot gains no rows from a newer grant.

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
	INSERT INTO wicket.agent_groups (id, name, folder) VALUES ('a', 'A', 'a'), ('b', 'B', 'b');
	INSERT INTO wicket.agent_group_members (user_id, agent_group_id) VALUES ('t:ana', 'a');
	CREATE TABLE notes (g text, body text);
	CREATE INDEX ON notes (g);
	INSERT INTO notes VALUES ('a', 'old note'), ('b', 'withdrawn before the grant');
	GRANT ALL ON notes TO wicket_host;
	DO $$ BEGIN PERFORM wicket.protect_by_agent_group('notes', 'g'); END $$;
}

teardown
{
	DROP TABLE notes;
	DO $$ BEGIN IF to_regclass('is_last') IS NOT NULL THEN DROP TABLE is_last; DROP EXTENSION pg_wicket; END IF; END $$;
}

session reader
setup
{
	SET ROLE wicket_host;
	PREPARE look AS
	SELECT wicket.can_access_agent_group('t:ana', 'a') AS a, wicket.can_access_agent_group('t:ana', 'b') AS b,
	       (SELECT string_agg(body, ', ' ORDER BY body) FROM notes) AS notes;
}
step committed { BEGIN ISOLATION LEVEL READ COMMITTED; DO $$ BEGIN PERFORM wicket.act_as_user('t:ana'); END $$; }
step repeatable { BEGIN ISOLATION LEVEL REPEATABLE READ; DO $$ BEGIN PERFORM wicket.act_as_user('t:ana'); END $$; }
step serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; DO $$ BEGIN PERFORM wicket.act_as_user('t:ana'); END $$; }
step by_index { SET LOCAL enable_seqscan = off; }
step unbound { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT wicket.can_access_agent_group('t:ana', 'a'); }
step bind { DO $$ BEGIN PERFORM wicket.act_as_user('t:ana'); END $$; }
step look { EXECUTE look; }
step loop
{
	DO $$
	BEGIN
		FOR pass IN 1 .. 2 LOOP
			RAISE NOTICE 'allowed: %', wicket.can_access_agent_group('t:ana', 'a');
			PERFORM pg_advisory_xact_lock(1);
		END LOOP;
	END $$;
}
step check_only { SELECT wicket.can_access_agent_group('t:ana', 'a'); }
step write_note { INSERT INTO notes VALUES ('a', 'new note'); }
step done { COMMIT; }
teardown { DEALLOCATE look; }

session writer
setup { SET ROLE wicket_admin; }
step begin { BEGIN; }
step begin_serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT count(*) FROM notes; }
step hold_loop { DO $$ BEGIN PERFORM pg_advisory_xact_lock(1); END $$; }
step revoke { DELETE FROM wicket.agent_group_members; INSERT INTO notes VALUES ('a', 'secret'); }
step grant_b { DELETE FROM notes WHERE g = 'b'; SELECT wicket.add_member('t:ana', 'b'); }
step make_owner { DELETE FROM notes WHERE g = 'b'; SELECT wicket.grant_role('t:ana', 'owner'); }
step extend { SELECT wicket.add_member('t:ana', 'a', '2999-01-01'); }
step grant_only { SELECT wicket.add_member('t:ana', 'b'); }
step disable { UPDATE wicket.users SET disabled_at = now() WHERE id = 't:ana'; }
step enable { UPDATE wicket.users SET disabled_at = NULL; }
step many_changes
{
	INSERT INTO wicket.users (id) SELECT 't:' || n FROM generate_series(1, 1100) AS n;
	DELETE FROM wicket.agent_group_members;
}
step commit { COMMIT; }

session other
setup { SET ROLE wicket_admin; }
step other_user { SELECT wicket.add_member('t:bo', 'a'), wicket.grant_role('t:bo', 'admin', 'a'); }

session installer
step last_permutation { CREATE TABLE is_last (); }

permutation committed look revoke look done
permutation repeatable look revoke look done
permutation serializable look revoke look done
permutation committed look disable look done
permutation committed look many_changes look done
permutation begin hold_loop repeatable loop revoke commit done

# The reader looks at the log while the revocation is still in progress.
permutation committed look begin revoke other_user look commit look done

permutation committed look grant_b look done
permutation repeatable look grant_b look done
permutation repeatable by_index look grant_b look done
permutation repeatable look make_owner look done
permutation repeatable look extend look done
permutation disable unbound enable bind look done

# With predicate locks on the grants, this would be write skew.
permutation last_permutation serializable check_only begin_serializable grant_only write_note commit done
