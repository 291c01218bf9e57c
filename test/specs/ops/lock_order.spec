# Work that locks its own row first, or waits for all writers, beside deletions and idle transactions.

setup
{
	CREATE EXTENSION pg_wicket;
	INSERT INTO wicket.users (id) VALUES ('t:ana'), ('t:bo');
	SELECT wicket.create_agent_group('org', 'Org');
	SELECT wicket.create_agent_group('a', 'A', admin_user_id => 't:ana', parent_id => 'org');
	INSERT INTO wicket.sessions (id, agent_group_id) VALUES ('s', 'a');
	CREATE TABLE pages (g text);
	DO $$ BEGIN PERFORM wicket.protect_by_agent_group('pages', 'g'); END $$;
}

teardown { DROP TABLE pages; DROP EXTENSION pg_wicket; }

session one
step ask
{
	BEGIN;
	SET LOCAL ROLE wicket_host;
	SELECT effect FROM wicket.act_as_agent('a', 's'), wicket.issue_token(), wicket.guard_decide('agents.create');
	COMMIT;
}
step lock_session { BEGIN; SELECT id FROM wicket.sessions FOR UPDATE; }
step delete_session { DELETE FROM wicket.sessions; COMMIT; }
step expire { UPDATE wicket.approvals SET expires_at = now(); }
step write_page { BEGIN; INSERT INTO pages VALUES ('org'); }
step add_group { SELECT wicket.create_agent_group('b', 'B', parent_id => 'org'); COMMIT; }
step idle { BEGIN; DELETE FROM wicket.user_dms; }
step first_message { BEGIN; SELECT reason FROM wicket.route_message('t', 'room', 'new', 'hi'); }
step end { COMMIT; }

session two
step begin { BEGIN; }
step delete_group { DELETE FROM wicket.agent_groups WHERE id = 'a'; }
step ask_again { SET ROLE wicket_host; SELECT effect FROM wicket.act_as_agent('a', 's'), wicket.guard_decide('agents.create'); }
step reset { RESET ROLE; }
step commit { COMMIT; }
step erase { SELECT wicket.erase_user('t:bo') IS NOT NULL AS erased, current_setting('lock_timeout') AS later_waits; }
step ensure { SELECT wicket.ensure_user('t', 'new'); }

session three
step recreate { SELECT wicket.create_agent_group('a', 'A', parent_id => 'org'); }
step grant { SELECT wicket.add_member('t:ana', 'org'); }
step requests { SELECT status FROM wicket.approvals; }
step strangers { SELECT count(*) FROM wicket_private.strangers; }

# A session's deletion does not wait for a group's that waits for it.
permutation ask lock_session delete_group delete_session requests

# A request that replaces an expired one waits for its session before it locks that.
permutation ask expire lock_session ask_again delete_session reset requests

# An id whose deletion had yet to commit waits for a table's writer with no lock on the tree.
permutation write_page begin delete_group recreate commit add_group

# An erasure that waits for an idle writer holds up no one else.
permutation idle erase grant end

# A user whom the application adds during its first message is no stranger.
permutation first_message ensure end strangers
