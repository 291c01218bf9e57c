# Racing changes keep the groups a tree and teams within their organisation, and no
# check joins a state from before a commit with one from after it.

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
	INSERT INTO wicket.users (id) VALUES ('t:ana');
	INSERT INTO wicket.agent_groups (id, name, parent_id) VALUES ('a', 'A', NULL), ('a1', 'A', 'a'), ('b', 'B', NULL), ('b1', 'B', 'b');
	INSERT INTO wicket.teams (id, agent_group_id) VALUES ('team', 'a');
	INSERT INTO wicket.team_members (user_id, team_id) VALUES ('t:ana', 'team');
}

teardown
{
	DO $$ BEGIN IF to_regclass('is_last') IS NOT NULL THEN DROP TABLE is_last; DROP EXTENSION pg_wicket; END IF; END $$;
}

session one
setup { SET ROLE wicket_admin; }
step begin_one { BEGIN; }
step a_under_b { UPDATE wicket.agent_groups SET parent_id = 'b1' WHERE id = 'a'; }
step a1_to_b { UPDATE wicket.agent_groups SET parent_id = 'b' WHERE id = 'a1'; }
step grant_b { SELECT wicket.add_member('t:ana', 'b'); }
step add_child { INSERT INTO wicket.agent_groups (id, name, parent_id) VALUES ('b2', 'B', 'b1'); }
step move_b1 { UPDATE wicket.agent_groups SET parent_id = 'a' WHERE id = 'b1'; }
step hold_up { SELECT pg_advisory_xact_lock(1); }
step commit_one { COMMIT; }

session two
setup { SET ROLE wicket_admin; }
step repeatable { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1 AS snapshot; }
step b_under_a { UPDATE wicket.agent_groups SET parent_id = 'a1' WHERE id = 'b'; }
step grant_team { SELECT wicket.grant_team_role('team', 'viewer', 'a1'); }
step grant_agent { SELECT wicket.grant_agent_role('a', 'viewer', 'a1'); }
step b1_to_a { UPDATE wicket.agent_groups SET parent_id = 'a' WHERE id = 'b1'; }
step begin_two { BEGIN; }
step add_grandchild { INSERT INTO wicket.agent_groups (id, name, parent_id) VALUES ('b3', 'B', 'b2') RETURNING pg_advisory_xact_lock(1); }
step commit_two { COMMIT; }
step drop_b1 { DELETE FROM wicket.agent_groups WHERE id = 'b1'; }
step end_two { ROLLBACK; }

session reader
setup { SET ROLE wicket_host; }
step load_user { BEGIN; SELECT wicket.act_as_user('t:ana'); COMMIT; }
step ask_b2 { SELECT wicket.can_access_agent_group('t:ana', 'b2'); }
step ask_b3 { SELECT wicket.can_access_agent_group('t:ana', 'b3'); }
step ask { SELECT wicket.can_access_agent_group('t:ana', 'a'); }

session locker
step lock_groups { BEGIN; LOCK wicket.agent_groups; }
step swap_and_commit { DELETE FROM wicket.team_members; SELECT wicket.grant_team_role('team', 'viewer', 'a'); COMMIT; }

session installer
step last_permutation { CREATE TABLE is_last (); }

permutation begin_one a_under_b b_under_a commit_one
permutation repeatable a_under_b b_under_a end_two
permutation begin_one a1_to_b grant_team commit_one
permutation begin_two grant_agent a1_to_b commit_two
permutation begin_one add_child drop_b1 commit_one
permutation repeatable add_child drop_b1 end_two

# A move evicts a descendant that was added while it waited.
permutation grant_b begin_two begin_one add_child b1_to_a commit_one ask_b2 commit_two ask_b2

# So it does if the descendant's parent committed only in the course of the INSERT.
permutation grant_b begin_one hold_up add_child begin_two add_grandchild commit_one begin_one move_b1 commit_two ask_b3 commit_one ask_b3

# Ana is in the team only while it has no role. The reader has her cached, and waits
# for her group, after which it loads the team.
permutation last_permutation load_user lock_groups ask swap_and_commit
