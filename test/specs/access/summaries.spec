# What the cache answers for many keys at once follows other sessions' changes,
# and keeps to a transaction's snapshot.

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
	INSERT INTO wicket.users (id) VALUES ('t:owner'), ('t:global'), ('t:ana');
	INSERT INTO wicket.users (id, disabled_at) VALUES ('t:off', now());
	INSERT INTO wicket.agent_groups (id, name, folder) VALUES (md5('old')::uuid, 'Old', 'old'), ('a', 'A', 'a');
	INSERT INTO wicket.user_roles (user_id, role) VALUES ('t:owner', 'owner'), ('t:global', 'admin');
	INSERT INTO wicket.agent_group_members (user_id, agent_group_id)
	VALUES ('t:ana', md5('old')::uuid), ('t:off', md5('old')::uuid);
	CREATE TABLE by_uuid AS SELECT md5(name)::uuid AS g FROM generate_series(1, 400), unnest(ARRAY['old', 'new']) AS name;
	CREATE TABLE by_text AS SELECT g::text FROM by_uuid;
	GRANT SELECT ON by_text, by_uuid TO wicket_host;
	DO $$ BEGIN PERFORM wicket.protect_by_agent_group('by_text', 'g'), wicket.protect_by_agent_group('by_uuid', 'g'); END $$;
}

teardown
{
	DROP TABLE by_text, by_uuid;
	DO $$ BEGIN IF to_regclass('is_last') IS NOT NULL THEN DROP TABLE is_last; DROP EXTENSION pg_wicket; END IF; END $$;
}

session reader
setup { SET ROLE wicket_host; }
step committed { BEGIN ISOLATION LEVEL READ COMMITTED; }
step repeatable { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1 AS snapshot; }
step as_global { DO $$ BEGIN PERFORM wicket.act_as_user('t:global'); END $$; }
step as_ana { DO $$ BEGIN PERFORM wicket.act_as_user('t:ana'); END $$; }
step as_off { DO $$ BEGIN PERFORM wicket.act_as_user('t:off'); END $$; }
step look { SELECT (SELECT count(*) FROM by_text) AS by_text, (SELECT count(*) FROM by_uuid) AS by_uuid; }
step no_scan { SELECT wicket.can_access_agent_group(md5('old')::uuid) AS allowed; }
step done { ROLLBACK; }

session writer
step add_group { INSERT INTO wicket.agent_groups (id, name, folder) VALUES (md5('new')::uuid, 'New', 'new'); }
step drop_group { DELETE FROM wicket.agent_groups WHERE folder = 'old'; }
step demote { DELETE FROM wicket.user_roles WHERE user_id = 't:global'; }
step promote { INSERT INTO wicket.user_roles (user_id, role) VALUES ('t:ana', 'admin'); }
step disable { UPDATE wicket.users SET disabled_at = now() WHERE id IN ('t:ana', 't:global'); }
step enable { UPDATE wicket.users SET disabled_at = NULL; }

session installer
step last_permutation { CREATE TABLE is_last (); }

permutation committed as_global look add_group look drop_group look demote look done
permutation committed as_global look no_scan demote no_scan done
permutation committed as_global look disable look done
permutation repeatable as_global look add_group look look drop_group look done
permutation add_group repeatable as_ana promote look look done
permutation last_permutation repeatable enable as_off look done
