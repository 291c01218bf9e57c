-- The by_index policies hide no row that is visible both before and after a
-- change of rank in mid-statement.
SELECT no_plan();
CALL tests.add_people();

CREATE FUNCTION set_rank(who text, group_id text) RETURNS void LANGUAGE sql SECURITY DEFINER AS $$
    DELETE FROM wicket.user_roles WHERE user_id = who;
    INSERT INTO wicket.user_roles (user_id, role, agent_group_id) VALUES (who, 'admin', group_id);
$$;

SET jit = off;
SET enable_seqscan = off;
SET enable_indexscan = off;

-- Each row of the cursor scans the table again, with the array of the first scan.
BEGIN;
SELECT tests.become('user t:global') \gset
DECLARE looks CURSOR FOR
SELECT (SELECT concat(string_agg(id, ',')) FROM wicket.agent_groups WHERE name = 'A' AND n > 0) AS groups,
       (SELECT concat(string_agg(user_id, ',')) FROM wicket.agent_group_members WHERE user_id || n LIKE 't:member_') AS members
FROM generate_series(1, 2) AS n;
FETCH looks \gset before_
SELECT set_rank('t:global', 'a') \gset
FETCH looks \gset after_
COMMIT;
SELECT is(ARRAY[:'before_groups', :'before_members'], '{a,t:member}', 'a global admin sees a group and its member');
SELECT is(ARRAY[:'after_groups', :'after_members'], '{a,t:member}', 'and still does when left with that group alone');

-- The floor is asked for before the promotion, and the keys after it.
BEGIN;
SELECT tests.become('user t:admin') \gset
RESET ROLE;
SELECT wicket_private.search_floor('groups') IS NULL AS is_narrow, set_rank('t:admin', NULL),
       wicket_private.search_keys('groups') AS groups \gset
COMMIT;
SELECT ok(:'is_narrow' AND 'a' = ANY (:'groups'), 'a promotion between the floor and the keys loses no group');

BEGIN;
SELECT tests.become('host') \gset
SELECT count(*) FROM wicket.agent_groups \gset
SELECT wicket.act_as_user('t:admin_b') \gset
RESET ROLE;
SELECT wicket_private.search_floor('groups') IS NULL AS is_narrow \gset
COMMIT;
SELECT ok(:'is_narrow', 'a search before the binding has no effect on one after it');

SELECT * FROM finish();
