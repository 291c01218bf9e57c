# An open transaction loses a scope or a destination at once, and a grant runs its command once.

setup
{
    CREATE EXTENSION pg_wicket;
    INSERT INTO wicket.users (id) VALUES ('t:owner');
    INSERT INTO wicket.user_roles (user_id, role) VALUES ('t:owner', 'owner');
    INSERT INTO wicket.agent_groups (id, name, folder) VALUES ('a', 'A', 'a'), ('b', 'B', 'b');
    INSERT INTO wicket.container_configs (agent_group_id, cli_scope) VALUES ('a', 'global');
    INSERT INTO wicket.agent_destinations (agent_group_id, local_name, target_type, target_id) VALUES ('a', 'b', 'agent', 'b');
}

teardown { DROP EXTENSION pg_wicket; }

session agent
step begin_old { BEGIN ISOLATION LEVEL REPEATABLE READ; SET LOCAL ROLE wicket_host; SELECT wicket.act_as_agent('a'); }
step begin     { BEGIN; SET LOCAL ROLE wicket_host; SELECT wicket.act_as_agent('a'); }
step look
{
    SELECT (SELECT count(*) FROM wicket.agent_groups) AS selected,
           jsonb_array_length(wicket.dispatch('groups-list') -> 'data') AS listed,
           (wicket.guard_check('a2a.send', jsonb_build_object('to', 'b'))).effect AS send;
}
step ask    { SELECT wicket.dispatch('sessions-create', jsonb_build_object('agent_group_id', 'a')) -> 'error' ->> 'code' AS code; }
step replay { SELECT wicket.dispatch('sessions-create', payload -> 'args', id) -> 'ok' AS ok FROM wicket.approvals; }
step commit { COMMIT; }

session other
step narrow { UPDATE wicket.container_configs SET cli_scope = 'group'; DELETE FROM wicket.agent_destinations; }
step approve
{
    BEGIN; SET LOCAL ROLE wicket_host; SELECT wicket.act_as_user('t:owner');
    SELECT wicket.approve(id) FROM wicket.approvals; COMMIT;
}
step replay_too
{
    BEGIN; SET LOCAL ROLE wicket_host; SELECT wicket.act_as_agent('a');
    SELECT wicket.dispatch('sessions-create', payload -> 'args', id) -> 'error' ->> 'message' AS refusal FROM wicket.approvals;
    COMMIT;
}
step count { SELECT count(*) FROM wicket.sessions; }

permutation begin_old look narrow look commit
permutation begin ask commit approve begin replay replay_too commit count
