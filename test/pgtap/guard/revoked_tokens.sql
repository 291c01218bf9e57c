-- Revoking a token cancels what was asked for under it, and nothing else.
SELECT no_plan();
CALL tests.add_people();
CREATE FUNCTION always_hold(actor wicket.actor, payload jsonb) RETURNS wicket.decision LANGUAGE sql STABLE RETURN wicket.hold('always');
SELECT wicket.define_action('pay', 'always_hold');

SELECT tests.run('agent a', 'SELECT wicket.issue_token()') AS root \gset
SELECT tests.run('hosted ' || :'root', 'SELECT wicket.issue_token()') AS child \gset
SELECT tests.run('hosted ' || :'child', 'SELECT wicket.issue_token()') AS grandchild \gset
SELECT tests.run('hosted ' || :'root', $$SELECT wicket.guard_decide('pay', '{"by": "root"}')$$);
SELECT tests.run('hosted ' || :'child', $$SELECT wicket.guard_decide('pay', '{"by": "child"}')$$);
SELECT tests.run('hosted ' || :'grandchild', $$SELECT approval_id FROM wicket.guard_decide('pay', '{"by": "grandchild"}')$$) AS id \gset
SELECT tests.gives('user t:admin', format('SELECT wicket.approve(%L)', :'id'), 'approved', 'the grandchild gets a grant');

SELECT tests.gives('host', format('SELECT wicket.revoke_token(%L)', :'child'), 'true', 'the child is revoked');
SELECT results_eq($$SELECT payload ->> 'by', status FROM wicket.approvals ORDER BY 1$$,
                  $$VALUES ('child', 'cancelled'), ('grandchild', 'cancelled'), ('root', 'pending')$$,
                  'a revoked token''s request and its descendant''s grant are cancelled, and its parent''s request stays');

SELECT tests.gives('host', 'SELECT wicket.end_token(id) FROM wicket.tokens', 'true');
SELECT is_empty($$SELECT FROM wicket.approvals WHERE status <> 'cancelled'$$, 'end_token cancels requests too');
SELECT finish();
