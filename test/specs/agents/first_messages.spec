# Simultaneous first messages make one user, one chat, one session and one card.

# The permutations share one installation; see docs/development.md.
setup
{
	CREATE EXTENSION IF NOT EXISTS pg_wicket;
	SET LOCAL session_replication_role = replica;
	TRUNCATE wicket.users, wicket.agent_groups, wicket.audit_log, wicket_private.locks, wicket.messaging_groups
	RESTART IDENTITY CASCADE;
}

setup
{
	INSERT INTO wicket.users (id) VALUES ('t:owner'), ('t:ana'), ('t:bo');
	INSERT INTO wicket.user_roles (user_id, role) VALUES ('t:owner', 'owner');
	INSERT INTO wicket.agent_groups (id, name, folder) VALUES ('a', 'A', 'a');
	INSERT INTO wicket.messaging_groups (id, channel_type, platform_id, unknown_sender_policy)
	SELECT policy, 't', policy, policy FROM unnest(ARRAY['public', 'request_approval', 'decline_notify']) AS policy;
	INSERT INTO wicket.messaging_group_agents (messaging_group_id, agent_group_id, engage_mode)
	SELECT id, 'a', 'mention-sticky' FROM wicket.messaging_groups;
}

teardown
{
	DO $$ BEGIN IF to_regclass('is_last') IS NOT NULL THEN DROP TABLE is_last; DROP EXTENSION pg_wicket; END IF; END $$;
}

session one
setup { SET ROLE wicket_host; BEGIN; }
step new_one { SELECT outcome, reason FROM wicket.route_message('t', 'new', 'cy', 'hi'); }
step public_one { SELECT outcome FROM wicket.route_message('t', 'public', 'ana', 'hi'); }
step ask_one { SELECT outcome, reason FROM wicket.route_message('t', 'request_approval', 'ana', 'hi'); }
step decline_one { SELECT outcome, reason FROM wicket.route_message('t', 'decline_notify', 'ana', 'hi'); }
step commit_one { COMMIT; }
step rollback_one { ROLLBACK; }

session two
setup { SET ROLE wicket_host; }
step repeatable { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM wicket.sessions; }
step same_sender { SELECT outcome, reason FROM wicket.route_message('t', 'new', 'cy', 'hi'); }
step other_sender { SELECT outcome, reason FROM wicket.route_message('t', 'new', 'bo', 'hi'); }
step public_two { SELECT outcome FROM wicket.route_message('t', 'public', 'bo', 'hi'); }
step ask_two { SELECT outcome, reason FROM wicket.route_message('t', 'request_approval', 'ana', 'hi'); }
step decline_two { SELECT outcome, reason FROM wicket.route_message('t', 'decline_notify', 'ana', 'hi'); }
step end_two { COMMIT; }

session wirer
setup { SET ROLE wicket_admin; }
step add_chat { INSERT INTO wicket.messaging_groups (id, channel_type, platform_id) VALUES ('new', 't', 'new'); }
step wire { BEGIN; INSERT INTO wicket.messaging_group_agents (messaging_group_id, agent_group_id) VALUES ('new', 'a'); }
step commit_wiring { COMMIT; }
step requests { SELECT action, status FROM wicket.approvals; }

session watcher
step made
{
	SELECT (SELECT count(*) - 3 FROM wicket.users) AS users, (SELECT count(*) - 3 FROM wicket.messaging_groups) AS chats,
	       (SELECT count(*) FROM wicket.sessions) AS sessions,
	       (SELECT string_agg(kind, ' ' ORDER BY id) FROM wicket.notices) AS notices;
}

session installer
step last_permutation { CREATE TABLE is_last (); }

permutation new_one same_sender commit_one made
permutation new_one other_sender commit_one made
permutation new_one same_sender rollback_one made
permutation public_one public_two commit_one made
permutation public_one public_two rollback_one made
permutation ask_one ask_two commit_one made
permutation decline_one decline_two commit_one made

# A chat that is being wired is left with no request to wire it.
permutation add_chat wire other_sender commit_wiring requests commit_one
permutation add_chat new_one wire commit_one commit_wiring requests

# A stricter level is told to retry, whether it waited or its snapshot is merely old.
permutation repeatable new_one other_sender commit_one end_two made
permutation repeatable new_one commit_one other_sender end_two made
permutation repeatable public_one public_two commit_one end_two made
permutation last_permutation repeatable ask_one ask_two commit_one end_two made
