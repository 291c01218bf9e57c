-- guard_ask and guard_call, the two steps of an agent framework.
SELECT no_plan();
CALL tests.add_people();
CREATE FUNCTION decide_pay(actor wicket.actor, payload jsonb) RETURNS wicket.decision LANGUAGE sql STABLE
RETURN CASE WHEN payload ? 'banned' THEN wicket.deny('banned')
            WHEN (payload ->> 'cents')::integer > 20 THEN wicket.hold('large')
            ELSE wicket.allow('small') END;
SELECT wicket.define_action('pay', 'decide_pay', amount_key => 'cents'), wicket.define_action('tip', 'decide_pay');
SELECT wicket.define_budget('daily', 'pay', 1000, 'agent', '1 day');
CREATE TABLE payments (cents integer);
GRANT INSERT ON payments TO wicket_host;
SELECT wicket.guard_table('payments', 'pay', '{cents}');

CREATE FUNCTION used() RETURNS numeric LANGUAGE sql RETURN (SELECT coalesce(sum(used), 0) FROM wicket.budget_usage);
CREATE FUNCTION tool_call(action text, cents integer, approval_id text DEFAULT NULL) RETURNS text LANGUAGE sql
RETURN format('SELECT effect, reason, payload FROM wicket.guard_call(%L, %L, %L)',
              action, jsonb_build_object('cents', cents), approval_id);

SELECT tests.gives('agent a', $$SELECT effect, reason FROM wicket.guard_ask('pay', '{"cents": 5}')$$, 'allow|small',
                   'guard_ask allows what the rule allows');
SELECT is(used(), 0::numeric, 'an allow from guard_ask charges nothing');
SELECT tests.gives('agent a', $$INSERT INTO payments SELECT 5 FROM wicket.guard_ask('pay', '{"cents": 5}')$$, '1 rows',
                   'a guarded row may follow guard_ask in its transaction');
SELECT is(used(), 5::numeric, 'a guarded row that follows guard_ask is charged');
SELECT tests.gives('agent a', $$SELECT effect, reason FROM wicket.guard_ask('pay', '{"cents": 5, "banned": 1}')$$, 'deny|banned',
                   'guard_ask denies what the rule denies');
SELECT tests.gives('agent a', $$INSERT INTO payments SELECT (payload ->> 'cents')::integer FROM wicket.guard_call('pay', '{"cents": 7}')$$,
                   '1 rows', 'guard_call with no approval returns the payload passed');
SELECT is(used(), 12::numeric, 'guard_call and the guarded row that carries it out are charged once');

SELECT tests.run('agent a', $$SELECT approval_id FROM wicket.guard_ask('pay', '{"cents": 90}')$$) AS id \gset
SELECT is(wicket.approval_status(:'id'), 'pending', 'a hold from guard_ask opens an approval');
SELECT tests.gives('agent a', $$SELECT effect, approval_id, payload FROM wicket.guard_call('pay', '{"cents": 90}')$$,
                   format('hold|%s|NULL', :'id'), 'a held call gets the same approval, and nothing to run');
SELECT tests.gives('agent a', tool_call('pay', 90, :'id'), 'deny|invalid_grant|NULL', 'a pending approval runs nothing');

SELECT tests.gives('user t:admin', format($$SELECT wicket.approve(%L, '{"cents": 10}')$$, :'id'), 'approved',
                   'the approver edits the request to one that the rule allows');
SELECT tests.run('agent a', $$SELECT wicket.guard_ask('pay', '{"cents": 10}')$$);
SELECT is(wicket.approval_status(:'id'), 'approved', 'an allow from guard_ask does not spend the grant that covers it');
SELECT tests.gives('agent b', tool_call('pay', 90, :'id'), 'deny|invalid_grant|NULL', 'another agent cannot run the edit');
SELECT tests.gives('agent a', tool_call('tip', 90, :'id'), 'deny|invalid_grant|NULL', 'another action cannot run the edit');
SELECT tests.gives('user t:admin', tool_call('pay', 1, :'id'), 'allow|small|{"cents": 1}',
                   'an approver who can read the approval is judged on its own payload');

SELECT tests.run('agent a', $$SELECT wicket.issue_token(actions => '{pay}')$$) AS token \gset
SELECT tests.gives('token ' || :'token', tool_call('pay', 90, :'id'), 'deny|invalid_grant|NULL',
                   'a limited token is not given the payload of a request with no limits');
SELECT tests.gives('agent a', tool_call('pay', 90, :'id'), 'allow|small|{"cents": 10}', 'the requester gets the edited payload');
SELECT tests.gives('agent a', tool_call('pay', 90, :'id'), 'deny|already_spent|NULL', 'an edited call runs once');

SELECT tests.run('token ' || :'token', $$SELECT approval_id FROM wicket.guard_ask('pay', '{"cents": 70}')$$) AS id \gset
SELECT tests.run('user t:admin', format($$SELECT wicket.approve(%L, '{"cents": 12}')$$, :'id'));
SELECT tests.gives('token ' || :'token', tool_call('pay', 70, :'id'), 'allow|small|{"cents": 12}',
                   'a client with a limited token gets the edited payload of its own request');

SELECT tests.run('agent a', $$SELECT approval_id FROM wicket.guard_call('pay', '{"cents": 80}')$$) AS id \gset
SELECT tests.run('user t:admin', format($$SELECT wicket.approve(%L, '{"cents": 15}')$$, :'id'));
SELECT tests.gives('agent a', format('SELECT wicket.cancel_approval(%L)', :'id'), 'cancelled', 'an edited grant is cancelled');
SELECT tests.gives('agent a', tool_call('pay', 80, :'id'), 'deny|invalid_grant|NULL', 'a cancelled edit is not run');

SELECT tests.gives('host', tool_call('pay', 1, :'id'), 'deny|no_actor|NULL', 'guard_call denies when no actor is bound');
SELECT tests.gives('agent a', $$SELECT wicket.guard_call('pay', NULL)$$, 'ERROR 22023', 'guard_call refuses a NULL payload');
SELECT finish();
