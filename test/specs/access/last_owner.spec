# No two transactions, at any isolation level, leave no owner or grant twice.

# The permutations share one installation; see docs/development.md.
setup
{
	CREATE EXTENSION IF NOT EXISTS pg_wicket;
	SET LOCAL session_replication_role = replica;
	TRUNCATE wicket.users, wicket.agent_groups, wicket.audit_log, wicket_private.locks
	RESTART IDENTITY CASCADE;
}

setup
{
	INSERT INTO wicket.users (id) VALUES ('t:ana'), ('t:bo'), ('t:cy');
	INSERT INTO wicket.agent_groups (id, name, folder) VALUES ('a', 'A', 'a');
	INSERT INTO wicket.user_roles (user_id, role) VALUES ('t:ana', 'owner'), ('t:bo', 'owner');
}

teardown
{
	DO $$ BEGIN IF to_regclass('is_last') IS NOT NULL THEN DROP TABLE is_last; DROP EXTENSION pg_wicket; END IF; END $$;
}

session one
setup { SET ROLE wicket_admin; BEGIN; }
step revoke_ana { SELECT wicket.revoke_role('t:ana', 'owner'); }
step hand_to_cy
{
	INSERT INTO wicket.user_roles (user_id, role) VALUES ('t:cy', 'owner');
	DELETE FROM wicket.user_roles WHERE user_id <> 't:cy';
}
step grant_one { SELECT wicket.grant_role('t:cy', 'admin', global => true), wicket.add_member('t:cy', 'a'); }
step delete_group { DELETE FROM wicket.agent_groups; }
step suspend_bo { UPDATE wicket.users SET disabled_at = now() WHERE id = 't:bo'; COMMIT; BEGIN; }
step hand_to_bo
{
	UPDATE wicket.users SET disabled_at = NULL WHERE id = 't:bo';
	DELETE FROM wicket.user_roles WHERE user_id = 't:ana';
}
step lend_to_cy { INSERT INTO wicket.user_roles (user_id, role, expires_at) VALUES ('t:cy', 'admin', now() + '1 day'); COMMIT; BEGIN; }
step renew_cy { UPDATE wicket.user_roles SET expires_at = NULL WHERE user_id = 't:cy'; }
step lock_cys_role { SELECT role FROM wicket.user_roles WHERE user_id = 't:cy' FOR UPDATE; }
step commit_one { COMMIT; }

session two
setup { SET ROLE wicket_admin; }
step committed { BEGIN ISOLATION LEVEL READ COMMITTED; }
step repeatable { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM wicket.user_roles; }
step revoke_bo { SELECT wicket.revoke_role('t:bo', 'owner'); }
step disable_bo { UPDATE wicket.users SET disabled_at = now() WHERE id = 't:bo'; }
step delete_bo { DELETE FROM wicket.users WHERE id = 't:bo'; }
step delete_cy { DELETE FROM wicket.users WHERE id = 't:cy'; }
step disable_cy { UPDATE wicket.users SET disabled_at = now() WHERE id = 't:cy'; }
step grant_two { SELECT wicket.grant_role('t:cy', 'admin', global => true), wicket.add_member('t:cy', 'a'); }
step grant_in_group { SELECT wicket.grant_role('t:cy', 'admin', 'a'); }
step commit_two { COMMIT; }
teardown
{
	SELECT user_id, role, agent_group_id FROM wicket.user_roles AS r
	JOIN wicket.users AS u ON u.id = r.user_id WHERE u.disabled_at IS NULL ORDER BY 1;
}

session installer
step last_permutation { CREATE TABLE is_last (); }

permutation committed revoke_ana revoke_bo commit_one commit_two
permutation committed revoke_ana disable_bo commit_one commit_two
permutation committed revoke_ana delete_bo commit_one commit_two
permutation repeatable revoke_ana commit_one revoke_bo commit_two
permutation repeatable revoke_ana commit_one disable_bo commit_two
permutation committed hand_to_cy disable_cy commit_one commit_two
permutation repeatable hand_to_cy commit_one disable_cy commit_two
permutation lend_to_cy committed renew_cy disable_cy commit_one commit_two
permutation lend_to_cy committed lock_cys_role delete_cy renew_cy commit_one commit_two
permutation suspend_bo committed revoke_bo hand_to_bo commit_two commit_one
permutation suspend_bo committed hand_to_bo revoke_bo commit_one commit_two
permutation suspend_bo repeatable hand_to_bo commit_one revoke_bo commit_two
permutation committed grant_one grant_two commit_one commit_two
permutation last_permutation committed delete_group grant_in_group commit_one commit_two
