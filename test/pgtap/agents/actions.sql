-- The built-in actions that agents ask for.
SELECT no_plan();
CALL tests.add_people();
INSERT INTO wicket.agent_groups (id, name, folder) VALUES ('c', 'C', 'c'), ('7', 'Seven', '7');
INSERT INTO wicket.messaging_groups (id, channel_type, platform_id) VALUES ('c', 't', 'c');
INSERT INTO wicket.agent_destinations (agent_group_id, local_name, target_type, target_id)
VALUES ('a', 'bee', 'agent', 'b'), ('a', 'chat', 'channel', 'c'), ('a', 'seven', 'agent', '7');

CREATE FUNCTION decides(who text, action text, payload jsonb, expected text) RETURNS text LANGUAGE sql
RETURN tests.gives(who, format('SELECT effect, reason, approver_user_id FROM wicket.guard_decide(%L, %L)', action, payload), expected);

SELECT decides('user t:owner', action, '{"to": "b"}', 'deny|not_an_agent|NULL')
FROM unnest('{a2a.send,agents.create,self_mod.install_packages,self_mod.add_mcp_server}'::text[]) AS action;
SELECT decides('operator', 'a2a.send', '{"to": "b"}', 'deny|not_an_agent|NULL');

SELECT decides('agent a', 'a2a.send', '{"to": "a"}', 'allow|self|NULL');
SELECT decides('agent a', 'a2a.send', '{"to": "b"}', 'allow|destination|NULL');
SELECT decides('agent b', 'a2a.send', '{"to": "a"}', 'deny|no_destination|NULL');
SELECT decides('agent a', 'a2a.send', payload, 'deny|no_destination|NULL')
FROM jsonb_array_elements('[{"to": "c"}, {"to": "missing"}, {"to": "B"}, {"to": "bee"}, {"to": 7}, {"to": ["b"]}, {"to": null}, {}, []]') AS payload;

INSERT INTO wicket.agent_message_policies (from_agent_group_id, to_agent_group_id, approver)
VALUES ('a', 'b', 't:member_b'), ('a', 'c', 't:owner');
SELECT decides('agent a', 'a2a.send', '{"to": "b"}', 'hold|message_policy|t:member_b');
SELECT decides('agent a', 'a2a.send', '{"to": "c"}', 'deny|no_destination|NULL');
SELECT id AS held FROM wicket.approvals \gset
SELECT tests.gives('user t:owner', format('SELECT wicket.approve(%L)', :'held'), 'ERROR P0002', 'only the policy''s approver answers');
SELECT tests.gives('user t:member_b', format('SELECT wicket.approve(%L)', :'held'), 'approved',
                   'the policy''s approver can approve the message');
DELETE FROM wicket.agent_destinations WHERE local_name = 'bee';
SELECT tests.gives('agent a', format($$SELECT reason FROM wicket.guard_decide('a2a.send', '{"to": "b"}', %L)$$, :'held'),
                   'no_destination', 'a grant does not outlive the destination');

SELECT decides('agent a', 'agents.create', '{"name": "x"}', 'hold|new_agent|NULL');
INSERT INTO wicket.container_configs (agent_group_id, cli_scope) VALUES ('a', 'global');
SELECT decides('agent a', 'agents.create', '{"name": "x"}', 'allow|global_scope|NULL');
SELECT decides('agent a - t:admin', 'agents.create', '{"name": "x"}', 'allow|global_scope|NULL');
SELECT decides('agent a - t:member', 'agents.create', '{"name": "x"}', 'hold|new_agent|NULL');
BEGIN;
SET LOCAL ROLE wicket_host;
SELECT wicket.act_as_agent('a', on_behalf_of => 't:stranger', own_rights => true) \gset
SELECT is((wicket.guard_check('agents.create', '{"name": "x"}')).effect, 'hold', 'an agent that serves a stranger on its own rights makes no agent unasked');
COMMIT;
SELECT decides('agent a - t:admin_b', 'agents.create', '{"name": "x"}', 'deny|not_permitted|NULL');
SELECT decides('agent a', 'self_mod.install_packages', '{"apt": ["jq"]}', 'hold|self_modification|NULL');
SELECT decides('agent a', 'self_mod.add_mcp_server', '{"name": "x"}', 'hold|self_modification|NULL');
SELECT * FROM finish();
