-- Listing approvals does not read those of others, however many one actor has.
SELECT no_plan();
CALL tests.add_people();

INSERT INTO wicket.approvals (
    action, payload, actor, agent_group_id, actor_user_id, approver_user_id, status, expires_at, resolved_at, stored_at)
SELECT 'old', to_jsonb(n), ROW('user', 't:member_b', NULL, NULL, NULL, NULL)::wicket.actor, 'b', 't:member_b', 't:admin_b',
       'spent', now(), now(), now()
FROM generate_series(1, 5000) AS n;
ANALYZE wicket.approvals;

SELECT doesnt_match(tests.run(who, 'EXPLAIN ANALYZE TABLE wicket.approvals'), 'Seq Scan on approvals|Rows Removed',
                    who || ' lists approvals by index')
FROM unnest(ARRAY['user t:member', 'user t:admin', 'agent a']) AS who;
SELECT tests.gives('user t:member_b', 'SELECT count(*) FROM wicket.approvals', '5000', 'a requester sees all of its requests');

SELECT * FROM finish();
