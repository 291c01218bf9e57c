-- Who is asked, what the host is told, and the action's hooks.
SELECT no_plan();
CALL tests.add_people();
SELECT wicket.grant_role('t:stranger', 'admin', 'a'), wicket.grant_role('t:global', 'owner'),
       wicket.grant_role('t:member', 'admin', 'a', expires_at => now()), wicket.grant_role('t:member_b', 'owner');
UPDATE wicket.users SET disabled_at = now() WHERE id = 't:member_b';

SELECT tests.gives('host', $$SELECT * FROM wicket.pick_approvers('a')$$,
                   't:admin|admin_of_group, t:stranger|admin_of_group, t:global|global_admin, t:owner|owner');
SELECT tests.gives('host', 'SELECT user_id FROM wicket.pick_approvers(NULL)', 't:global, t:owner');
SELECT tests.gives('client', statement, 'ERROR 42501')
FROM unnest(ARRAY[$$SELECT wicket.pick_approvers('a')$$, 'SELECT wicket.claim_notices()', 'SELECT wicket.ack_notice(1)',
                  'TABLE wicket.notices']) AS statement;

CREATE FUNCTION always(wicket.actor, jsonb) RETURNS wicket.decision LANGUAGE sql STABLE RETURN wicket.hold('ask');
SELECT wicket.define_action('one', 'always'), wicket.define_action('two', 'always', quorum => 2);
CREATE FUNCTION ask(action text, payload jsonb) RETURNS uuid LANGUAGE sql
RETURN tests.run('agent a', format('SELECT approval_id FROM wicket.guard_decide(%L, %L)', action, payload))::uuid;
CREATE FUNCTION cards(id uuid) RETURNS text LANGUAGE sql
RETURN (SELECT string_agg(concat_ws(' in ', user_id, messaging_group_id), ', ' ORDER BY n.id)
        FROM wicket.notices AS n WHERE approval_id = cards.id AND kind = 'approval_card');
CREATE FUNCTION click(who text, button text, id uuid) RETURNS text LANGUAGE sql
RETURN tests.run(who, format('SELECT wicket.%s(%L)', button, id));

SELECT ask('one', '{"n": 1}') AS id, ask('one', '{"n": 1}') \gset
SELECT is(cards(:'id'), 't:admin', 'a request makes one card, to the first approver, however often it is asked');
SELECT results_eq($$SELECT body -> 'payload', body -> 'buttons', agent_group_id FROM wicket.notices$$,
                  $$VALUES ('{"n": 1}'::jsonb, '["approve", "reject", "await_reason"]'::jsonb, 'a')$$,
                  'a card has the payload, the buttons and the group');
SELECT click('user t:admin', 'await_reason', :'id');
SELECT tests.gives('host', 'SELECT kind, user_id FROM wicket.notices', 'reason_prompt|t:admin', 'the rejecter is asked why');
SELECT tests.run('user t:admin', format($$SELECT wicket.reject(%L, 'no')$$, :'id'));
SELECT ask('two', '1');
SELECT tests.gives('host', $$SELECT kind, user_id, body ->> 'status' AS status, body ->> 'reason' AS reason
                             FROM wicket.notices ORDER BY id$$,
                   'approval_resolved|NULL|rejected|no, approval_card|t:admin|NULL|ask, approval_card|t:stranger|NULL|ask');
SELECT tests.gives('agent a', 'TABLE wicket.notices', '', 'an actor sees no notices');

SELECT tests.gives('host', 'SELECT id, attempts FROM wicket.claim_notices(2)', '3|1, 4|1',
                   'the oldest notices are claimed first');
SELECT tests.gives('host', $$SELECT id FROM wicket.claim_notices(lease => '1 microsecond')$$, '5', 'claimed notices are skipped');
SELECT tests.gives('host', 'SELECT id, attempts FROM wicket.claim_notices()', '5|2',
                   'a claimed notice comes back when its lease ends');
SELECT tests.gives('host', 'SELECT wicket.ack_notice(n) FROM unnest(ARRAY[3, 5, 5, NULL]) AS n', 'true, true, false, false');
SELECT results_eq('SELECT id FROM wicket.notices', ARRAY[4::bigint], 'acknowledged ones are gone');
SELECT tests.gives('host', format('SELECT wicket.claim_notices(%s)', arguments), 'ERROR 22023')
FROM unnest(ARRAY['0', 'NULL', $$1, '0'$$, '1, NULL']) AS arguments;

SELECT ask('two', '2') AS id \gset
SELECT is(cards(:'id'), 't:admin, t:stranger', 'a quorum sends that many cards');
UPDATE wicket.approvals SET expires_at = now() WHERE id = :'id';
SELECT wicket_private.close_expired_approvals(), wicket_private.close_expired_approvals();
SELECT results_eq(format($$SELECT body ->> 'status' FROM wicket.notices
                           WHERE approval_id = %L AND kind = 'approval_resolved'$$, :'id'),
                  ARRAY['expired'], 'an expiry is told once');

CREATE FUNCTION some_chat(approval wicket.approvals, user_id text)
RETURNS TABLE (messaging_group_id text, on_requesters_channel boolean) LANGUAGE sql STABLE
AS $$ SELECT 'near', true WHERE user_id = 't:owner' UNION ALL SELECT 'far', false WHERE user_id = 't:global' $$;
CALL wicket_private.set_hook('direct_chat', 'some_chat');
SELECT wicket.define_action('three', 'always', quorum => 3);
SELECT ask('three', '3') AS id \gset
SELECT is(cards(:'id'), 't:owner in near, t:global in far, t:admin',
          'cards go first to the requester''s channel, then to any chat, then to none');

-- Hooks.
CREATE FUNCTION not_target(approval wicket.approvals, user_id text) RETURNS boolean LANGUAGE sql STABLE
RETURN user_id <> approval.payload ->> 'target';
CREATE TABLE outcomes (payload jsonb, status text);
CREATE FUNCTION note_outcome(approval wicket.approvals) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO outcomes VALUES (approval.payload, approval.status);
    PERFORM 1 / (NOT approval.payload ? 'raise')::integer;
END
$$;
SELECT wicket.define_action('hooked', 'always', may_answer => 'not_target', on_resolved => 'note_outcome');

SELECT ask('hooked', '{"target": "t:admin"}') AS id \gset
SELECT is(cards(:'id'), 't:owner in near');
SELECT is(click('user t:admin', 'approve', :'id'), 'ERROR P0002', 'may_answer narrows who may approve');
SELECT tests.gives('user t:admin', $$SELECT id FROM wicket.approvals WHERE action = 'hooked'$$, '',
                   'may_answer narrows who sees the request');
SELECT is(click('user t:admin_b', 'approve', :'id'), 'ERROR P0002', 'may_answer never widens who may approve');
SELECT tests.gives('agent a', $$SELECT reason FROM wicket.guard_decide('hooked')$$, 'no_approver',
                   'a NULL from may_answer counts as a no');
SELECT is(click('user t:owner', 'approve', :'id'), 'approved');
SELECT is(click('user t:owner', 'approve', :'id'), 'approved');
SELECT results_eq('SELECT status FROM outcomes', ARRAY['approved'], 'on_resolved runs once, as its owner');

SELECT ask('hooked', '{"target": "", "raise": 1}') AS failing \gset
SELECT is(click('user t:owner', 'approve', :'failing'), 'ERROR 22012', 'an approval fails with its hook');
SELECT is(click('user t:owner', 'reject', :'failing'), 'rejected', 'a rejection does not');
SELECT ask('hooked', '{"target": ""}') AS cancelled \gset
SELECT click('agent a', 'cancel_approval', :'cancelled');
SELECT results_eq('SELECT status FROM outcomes', ARRAY['approved', 'cancelled'], 'a failed hook leaves nothing');

DROP FUNCTION not_target;
SELECT tests.gives('agent a', format($$SELECT reason FROM wicket.guard_decide('hooked', '{"target": "t:admin"}', %L)$$, :'id'),
                   'invalid_grant', 'may_answer is asked again at the spending, and a dropped one says no');

SELECT finish();
