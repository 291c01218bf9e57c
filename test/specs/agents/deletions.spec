# Deleting a group, a user or a chat beside routing, answers and spends: no deadlock, and no foreign key's error.
#
# The deleter locks the row and deletes it in a later step, which opens the gap
# that a DELETE has between its own row and its cascades.

# The permutations share one installation; see docs/development.md.
setup
{
	CREATE EXTENSION IF NOT EXISTS pg_wicket;
	SET LOCAL session_replication_role = replica;
	TRUNCATE wicket.users, wicket.agent_groups, wicket.audit_log, wicket_private.locks, wicket.messaging_groups
	RESTART IDENTITY CASCADE;
	DELETE FROM wicket.actions WHERE origin = 'operator';
}

setup
{
	INSERT INTO wicket.users (id) VALUES ('t:ana'), ('t:bo'), ('t:cy'), ('t:new');
	SELECT wicket.create_agent_group('a', 'A', admin_user_id => 't:ana');
	SELECT wicket.grant_role('t:bo', 'admin', 'a');
	INSERT INTO wicket.messaging_groups (id, channel_type, platform_id, unknown_sender_policy)
	VALUES ('chat', 't', 'chat', 'request_approval');
	INSERT INTO wicket.messaging_group_agents (messaging_group_id, agent_group_id) VALUES ('chat', 'a');
	SELECT wicket.route_message('t', 'chat', 'cy', 'hi');
	SELECT count(*) FROM wicket.claim_notices();
	CREATE FUNCTION always_hold(actor wicket.actor, payload jsonb) RETURNS wicket.decision LANGUAGE sql STABLE RETURN wicket.hold('always');
	DO $$ BEGIN PERFORM wicket.define_action('pay', 'always_hold'); END $$;
}

teardown
{
	DROP FUNCTION always_hold;
	DO $$ BEGIN IF to_regclass('is_last') IS NOT NULL THEN DROP TABLE is_last; DROP EXTENSION pg_wicket; END IF; END $$;
}

session deleter
setup { BEGIN; }
step lock_group { SELECT id FROM wicket.agent_groups FOR UPDATE; }
step delete_group { DELETE FROM wicket.agent_groups; COMMIT; }
step lock_ana { SELECT id FROM wicket.users WHERE id = 't:ana' FOR UPDATE; }
step delete_ana { DELETE FROM wicket.users WHERE id = 't:ana'; COMMIT; }
step lock_senders { SELECT id FROM wicket.users WHERE id IN ('t:cy', 't:new') ORDER BY id FOR UPDATE; }
step delete_senders { DELETE FROM wicket.users WHERE id IN ('t:cy', 't:new'); COMMIT; }
step lock_wiring { SELECT agent_group_id FROM wicket.messaging_group_agents FOR UPDATE; }
step delete_wiring { DELETE FROM wicket.messaging_group_agents; COMMIT; }
step lock_chat { SELECT id FROM wicket.messaging_groups FOR UPDATE; }
step delete_chat { DELETE FROM wicket.messaging_groups; COMMIT; }

session host
step wire { SELECT wicket.wire_chat('t', 'chat', 'a') IS NOT NULL AS is_wired; }
step member_writes { SELECT outcome, reason FROM wicket.route_message('t', 'chat', 'bo', 'hi'); }
step stranger_writes { SELECT outcome, reason FROM wicket.route_message('t', 'chat', 'new', 'hi', true, true); }
step approve { SELECT wicket.approve_as('t:bo', id) FROM wicket.approvals; }
step reject { SELECT wicket.reject_as('t:bo', id) FROM wicket.approvals; }
step add { SELECT wicket.add_member('t:new', 'a'); }
step ask { SET LOCAL ROLE wicket_host; SELECT wicket.act_as_agent('a'); SELECT effect, reason FROM wicket.guard_decide('pay'); }
step grant { SELECT wicket.approve_as('t:bo', id) FROM wicket.approvals WHERE action = 'pay'; }
step spend
{
	SELECT set_config('test.grant', id::text, true) IS NOT NULL AS found FROM wicket.approvals WHERE action = 'pay';
	SET LOCAL ROLE wicket_host;
	SELECT wicket.act_as_agent('a');
	SELECT effect, reason FROM wicket.guard_decide('pay', jsonb_build_object(), current_setting('test.grant')::uuid);
}
step remove_group { DELETE FROM wicket.agent_groups; }
step cards { SELECT user_id FROM wicket.notices WHERE kind = 'approval_card' ORDER BY id; }

session installer
step last_permutation { CREATE TABLE is_last (); }

# A message for a deleted group, or from a deleted user, is dropped.
permutation lock_group member_writes delete_group
permutation lock_group stranger_writes delete_group
permutation lock_senders stranger_writes delete_senders

# A card passes over an approver who is being deleted.
permutation lock_ana stranger_writes delete_ana cards

# An answer waits before it locks the approval, for its group, its requester or whoever has its card.
permutation lock_group approve delete_group
permutation lock_senders reject delete_senders
permutation lock_ana reject delete_ana

# So do a request, a spend and a grant.
permutation lock_group ask delete_group
permutation ask grant lock_group spend delete_group
permutation lock_group add delete_group

# Deleting a group waits for the deletion of a user with whom it shares rows.
permutation lock_senders remove_group delete_senders

# A wiring's deletion does not wait for a group's that waits for it.
permutation lock_wiring remove_group delete_wiring cards

# A chat that is deleted meanwhile is added again.
permutation last_permutation lock_chat wire delete_chat
