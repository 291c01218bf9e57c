-- Edits, standing approvals and remembered rejections, and what none of them gets past.
SELECT no_plan();
CALL tests.add_people();
SELECT wicket.grant_agent_role('a', 'member', 'b'), wicket.grant_role(wicket.ensure_user('t', 'second'), 'admin', 'a');
CREATE FUNCTION by_payload(actor wicket.actor, payload jsonb) RETURNS wicket.decision LANGUAGE sql STABLE
RETURN CASE WHEN (payload ->> 'cents')::numeric > 1000 THEN wicket.deny('too much')
            WHEN (payload ->> 'cents')::numeric < 10 THEN wicket.allow('small')
            ELSE wicket.hold('ask', payload ->> 'approver') END;
SELECT wicket.define_action('pay', 'by_payload', group_key => 'team', amount_key => 'cents'),
       wicket.define_action('two', 'by_payload', quorum => 2);

-- A request is known by its tag. Its other keys have defaults.
CREATE FUNCTION payload(tag text, more jsonb DEFAULT '{}') RETURNS jsonb LANGUAGE sql
RETURN jsonb_build_object('tag', tag, 'team', 'a', 'cents', 100) || more;
CREATE FUNCTION id_of(tag text) RETURNS uuid LANGUAGE sql SECURITY DEFINER
RETURN (SELECT id FROM wicket.approvals WHERE payload ->> 'tag' = tag ORDER BY created_at DESC LIMIT 1);
CREATE FUNCTION ask(tag text, more jsonb DEFAULT '{}', who text DEFAULT 'agent a', action text DEFAULT 'pay') RETURNS text LANGUAGE sql
RETURN tests.run(who, format('SELECT reason FROM wicket.guard_decide(%L, %L)', action, payload(tag, more)));
CREATE FUNCTION spend(tag text, more jsonb DEFAULT '{}', action text DEFAULT 'pay') RETURNS text LANGUAGE sql
RETURN tests.run('agent a', format('SELECT reason FROM wicket.guard_decide(%L, %L, %L)', action, payload(tag, more), id_of(tag)));
CREATE FUNCTION click(button text, tag text, who text DEFAULT 'user t:admin') RETURNS text LANGUAGE sql
RETURN tests.run(who, format('SELECT wicket.%s(%L)', button, id_of(tag)));
CREATE FUNCTION edit(tag text, more jsonb, who text DEFAULT 'user t:admin') RETURNS text LANGUAGE sql
RETURN tests.run(who, format('SELECT wicket.approve(%L, %L)', id_of(tag), payload(tag, more)));
CREATE FUNCTION stand(tag text, terms text DEFAULT $$matching => '{}'$$, who text DEFAULT 'user t:admin') RETURNS text LANGUAGE sql
RETURN tests.run(who, format($$SELECT wicket.approve(%L, remember_for => '1 hour', %s)$$, id_of(tag), terms));
CREATE FUNCTION status_of(tag text) RETURNS text LANGUAGE sql RETURN wicket.approval_status(id_of(tag));
CREATE PROCEDURE start_again() LANGUAGE sql AS 'DELETE FROM wicket.approvals; DELETE FROM wicket.budgets';

-- An edit.
SELECT ask('edited');
SELECT is(edit('edited', '{"cents": 5000}'), 'ERROR 42501', 'an edit cannot get past a deny');
SELECT is(edit('edited', '{"cents": -1}'), 'ERROR 42501', 'an edit cannot make the amount invalid');
SELECT is(edit('edited', '{"team": "b"}'), 'ERROR 42501', 'an edit cannot move to a group where the approver has no say');
SELECT is(edit('edited', '{"team": "b", "cents": 1}'), 'ERROR 42501', 'an edit that the rule allows cannot move there either');
SELECT is(edit('edited', '{"approver": "t:owner"}'), 'ERROR 42501', 'an edit cannot get past a named approver');
SELECT is(edit('edited', '{"cents": 50}', 'user t:member'), 'ERROR P0002', 'only an approver edits');
SELECT tests.gives('user t:admin', $$SELECT wicket.approve(id_of('edited'), '[]')$$, 'ERROR 42501', 'an edit that names no group is refused');
SELECT results_eq($$SELECT status, payload, original_payload FROM wicket.approvals$$,
                  $$SELECT 'pending', payload('edited'), NULL::jsonb$$, 'a refused edit changes nothing');
SELECT is(edit('edited', '{"cents": 50}'), 'approved', 'an approver may approve another payload');
SELECT results_eq($$SELECT payload, original_payload, edited_by FROM wicket.approvals$$,
                  $$SELECT payload('edited', '{"cents": 50}'), payload('edited'), 't:admin'$$, 'the record has both payloads and the editor');
SELECT results_eq($$SELECT event FROM wicket.audit_log WHERE subject = id_of('edited')::text ORDER BY id$$,
                  ARRAY['approval.pending', 'approval.edited', 'approval_answers.insert', 'approval.approved'], 'an edit is audited');
SELECT is(edit('edited', '{"cents": 60}'), 'ERROR 55000', 'a grant cannot be edited');
SELECT is(spend('edited'), 'invalid_grant', 'the grant of an edit does not cover what was asked for');
SELECT is(spend('edited', '{"cents": 50}'), 'approved', 'the grant of an edit covers the edit');

SELECT ask('named', '{"approver": "t:stranger"}');
SELECT is(edit('named', '{}', 'user t:stranger'), 'ERROR 42501', 'a named approver cannot edit a request into one for the admins');
SELECT is(edit('named', '{"team": "b", "cents": 1}', 'user t:stranger'), 'ERROR 42501', 'a named approver has no say in another group');
SELECT is(edit('named', '{"cents": 1}', 'user t:stranger'), 'approved', 'a named approver may cut a request down to one that is allowed');

SELECT tests.run('agent a', $$SELECT wicket.issue_token(agent_group_ids => '{a}')$$) AS agent_in_a \gset
SELECT tests.run('user t:global', $$SELECT wicket.issue_token(agent_group_ids => '{a}')$$) AS global_in_a \gset
SELECT tests.run('user t:admin', $$SELECT wicket.issue_token(permissions => '{read}')$$) AS reader \gset
SELECT ask('limited', who => 'token ' || :'agent_in_a');
SELECT ask('for member', who => 'agent a - t:member');
SELECT ask('moved');
SELECT is(edit('limited', '{"team": "b"}', 'user t:global'), 'ERROR 42501', 'an edit cannot get past the requester''s token');
SELECT is(edit('for member', '{"team": "b"}', 'user t:global'), 'ERROR 42501', 'an edit cannot get past the rights of the agent''s user');
SELECT is(edit('moved', '{"team": "b"}', 'token ' || :'global_in_a'), 'ERROR 42501', 'an edit cannot get past the approver''s token');
SELECT is(edit('moved', '{"cents": 50}', 'token ' || :'reader'), 'ERROR P0002', 'a token that only reads cannot edit');
SELECT is(edit('moved', '{"team": "b"}', 'user t:global'), 'approved', 'an edit may move to a group where both have a say');
SELECT is((SELECT agent_group_id FROM wicket.approvals WHERE id = id_of('moved')), 'b', 'a moved approval belongs to its new group');

SELECT wicket.define_budget('cap', 'pay', 200, 'agent', '1 day', 'deny');
SELECT ask('raised'), ask('charged');
SELECT edit('raised', '{"cents": 900}'), edit('charged', '{"cents": 150}');
SELECT is(spend('raised', '{"cents": 900}'), 'over_budget', 'an edit cannot get past a budget that denies');
SELECT spend('charged', '{"cents": 150}');
SELECT is((SELECT used FROM wicket.budget_usage), 150::numeric, 'a budget is charged the edited amount');

CALL start_again();
SELECT ask('pair', action => 'two');
SELECT click('approve', 'pair');
SELECT is(edit('pair', '{"cents": 900}', 'user t:second'), 'pending', 'an edit starts the quorum again');
SELECT results_eq('SELECT user_id FROM wicket.approval_answers', ARRAY['t:second'], 'only the editor''s answer counts after an edit');
SELECT results_eq($$SELECT user_id, body -> 'payload' FROM wicket.notices WHERE approval_id = id_of('pair')$$,
                  $$SELECT 't:admin', payload('pair', '{"cents": 900}')$$, 'the other approver gets a card for the edit');
SELECT is(click('approve', 'pair'), 'ERROR 55000', 'an answer that names no payload does not approve another''s edit');
SELECT is(edit('pair', '{"cents": 1}', 'user t:second'), 'pending', 'one person makes no quorum by editing twice');
SELECT is(edit('pair', '{}'), 'pending', 'an answer to the old card does not approve the edit');
SELECT is(stand('pair', $$payload => payload('pair')$$, 'user t:second'), 'ERROR 22023', 'an approval with a quorum cannot stand');
SELECT is(edit('pair', '{}', 'user t:second'), 'approved', 'two answers to one payload make the quorum');
SELECT is(click('approve', 'pair'), 'approved', 'a late answer to an edited request gets its status');
SELECT wicket.define_budget('none', 'two', 0, 'agent', '1 day');
SELECT ask('dear pair', action => 'two');
SELECT edit('dear pair', '{"cents": 900}');
SELECT is(body ->> 'reason', 'over_budget', 'the card for an edit still says that the request is over budget')
FROM wicket.notices WHERE approval_id = id_of('dear pair');

-- A standing approval.
CALL start_again();
SELECT ask('first');
SELECT format($$SELECT tests.gives('user t:admin', %L, 'ERROR 22023')$$, format($$SELECT wicket.approve(id_of('first'), %s)$$, terms))
FROM unnest(ARRAY[$$remember_for => '31 days'$$, $$remember_for => '0'$$, $$remember_for => '-1 year 364 days'$$,
                  'max_uses => 1', $$remember_for => '1 h', max_uses => 0$$,
                  $$remember_for => '1 h', up_to => 'NaN'$$, $$remember_for => '1 h', up_to => -1$$, $$remember_for => '1 h', up_to => 1e-31$$,
                  $$remember_for => '1 h', matching => '{"team": "b"}'$$]) AS terms \gexec
SELECT is(stand('first', who => 'token ' || :'global_in_a'), 'ERROR 42501', 'a token for some groups lets no approval stand');
SELECT is(stand('first', 'matching => NULL'), 'approved', 'an approval can stand');
SELECT is(ask('first'), 'ask', 'an unspent grant comes before its standing approval');
SELECT spend('first');
SELECT is(ask('first'), 'standing_approval', 'a standing approval covers the same payload again');
SELECT is(ask('first', '{"cents": 101}'), 'ask', 'by default a standing approval covers no other value');

CALL start_again();
SELECT ask('wide'), ask('open'), ask('open in b', '{"team": "b"}'), ask('open named', '{"approver": "t:owner"}'),
       ask('refused');
SELECT ask('open for a user', who => 'agent a - t:member');
SELECT click('reject', 'refused'), stand('wide');
SELECT is(status_of('open'), 'approved', 'a standing approval settles an open request that it covers');
SELECT is(status_of(tag), 'pending', format('a standing approval leaves the request "%s" open', tag))
FROM unnest(ARRAY['open in b', 'open named', 'open for a user']) AS tag;
SELECT is(ask('later'), 'standing_approval', 'a standing approval covers what contains its matching');
SELECT is(ask('later', '{"cents": 5000}'), 'too much', 'a standing approval beats no deny');
SELECT is(ask('refused'), 'rejected', 'a standing approval beats no rejection');
SELECT is(ask('later', '{"team": "b"}'), 'ask', 'a standing approval covers no group where its approver has no say');
SELECT is(ask('later', '{"approver": "t:owner"}'), 'ask', 'a standing approval does not answer for a named approver');
SELECT is(ask('later', '{"_op": "delete"}'), 'ask', 'an approved insert covers no deletion');
SELECT is(ask('later', action => 'two'), 'ask', 'a standing approval covers no other action');
SELECT is(ask('later', who => 'agent a - t:member'), 'ask', 'a standing approval covers no other actor');
SELECT tests.run('agent a', $$SELECT wicket.issue_token(permissions => '{read}')$$) AS agent_reader \gset
SELECT is(ask('later', who => 'token ' || :'agent_reader'), 'not_permitted', 'a standing approval does not widen a token');
SELECT wicket.define_action('pay', 'by_payload', quorum => 2);
SELECT is(ask('after the raise'), 'ask', 'a standing approval does not meet a quorum that was raised');
SELECT wicket.define_action('pay', 'by_payload', quorum => 1), wicket.define_budget('cap', 'pay', 150, 'agent', '1 day');
SELECT is(ask('within'), 'standing_approval', 'a standing approval works within a budget');
SELECT is(ask('past'), 'over_budget', 'a standing approval is charged to a budget, and does not lift it');
SELECT is(spend('open'), 'invalid_grant', 'a request that a standing approval settled does not lift a budget');
SELECT ask('over too');
SELECT stand('past');
SELECT is(status_of('over too'), 'pending', 'a standing approval settles no request that a budget holds');

CALL start_again();
SELECT ask('bounded'), ask('older'), ask('dear', '{"cents": 900}');
SELECT stand('bounded', $$matching => '{}', max_uses => 3, up_to => 250$$);
SELECT is(ARRAY[status_of('older'), status_of('dear')], '{approved,pending}', 'open requests are settled within up_to');
SELECT tests.run('agent a', $$SELECT wicket.guard_check('pay', payload('checked'))$$);
SELECT is(ask('one over', '{"cents": 151}'), 'ask', 'a standing approval stops at up_to');
SELECT is(ARRAY[ask('2nd'), ask('3rd', '{"cents": 10}'), ask('4th', '{"cents": 10}')], '{standing_approval,standing_approval,ask}',
          'a standing approval stops at max_uses');
SELECT tests.gives('user t:admin', 'SELECT uses, used FROM wicket.standing_approvals', '3|210');
SELECT tests.gives('agent a', 'SELECT uses, used FROM wicket.standing_approvals', '3|210');

-- Another organisation learns nothing of it, or of a budget.
SELECT wicket.define_budget('in a', 'pay', 1000, 'agent', '1 day', agent_group_id => 'a'), wicket.define_budget('all', 'pay', 1000, 'agent', '1 day');
SELECT ask('small', '{"cents": 1}');
SELECT tests.gives('user t:admin', 'SELECT name, used FROM wicket.budget_usage', 'in a|1');
SELECT id AS standing FROM wicket.standing_approvals \gset
SELECT format('SELECT tests.gives(%L, %L, %L)', who, statement, result)
FROM unnest(ARRAY['user t:admin_b', 'agent b', 'client']) AS who,
     (VALUES ('SELECT * FROM wicket.standing_approvals', ''), ('SELECT * FROM wicket.budget_usage', ''),
             ('SELECT * FROM wicket_private.standing_approvals', 'ERROR 42501'),
             ('SELECT wicket_private.standing_is_valid(NULL)', 'ERROR 42501'),
             ('SELECT wicket_private.subjects_of(gen_random_uuid())', 'ERROR 42501'),
             ($$SELECT wicket_private.counter_used(gen_random_uuid(), 'up_to')$$, 'ERROR 42501')) AS t (statement, result) \gexec
SELECT tests.gives('user t:admin_b', format('SELECT wicket.revoke_standing_approval(%L)', :'standing'), 'false',
                   'another organisation cannot revoke a standing approval');

-- How a standing approval ends. Nothing is asked between the loss of a right and its return.
SELECT wicket.ensure_user('t', 'temp'), wicket.create_team('leads', 'a'), wicket.define_role('signer', '{read,approve}', 'a');
CREATE FUNCTION no_one(wicket.approvals, text) RETURNS boolean LANGUAGE sql STABLE RETURN false;
CREATE TABLE endings (name text, give text, take text, give_back text);
INSERT INTO endings VALUES
    ('a revoked role', $$grant_role('t:temp', 'admin', 'a')$$, $$revoke_role('t:temp', 'admin', 'a')$$, NULL),
    ('an expired role', $$grant_role('t:temp', 'admin', 'a')$$, $$grant_role('t:temp', 'admin', 'a', expires_at => clock_timestamp())$$, NULL),
    ('a disabled user', $$grant_role('t:temp', 'admin', 'a')$$, $$disable_user('t:temp')$$, $$enable_user('t:temp')$$),
    ('a changed may_answer', $$grant_role('t:temp', 'admin', 'a')$$, $$define_action('pay', 'by_payload', may_answer => 'no_one')$$,
     $$define_action('pay', 'by_payload', may_answer => NULL)$$),
    ('a narrowed role', $$grant_role('t:temp', 'signer', 'a')$$, $$define_role('signer', '{read}', 'a')$$,
     $$define_role('signer', '{read,approve}', 'a')$$),
    ('leaving a team', $$add_team_member('t:temp', 'leads'), wicket.grant_team_role('leads', 'admin', 'a')$$,
     $$remove_team_member('t:temp', 'leads')$$, $$add_team_member('t:temp', 'leads')$$),
    ('a team''s lost role', $$grant_team_role('leads', 'admin', 'a')$$, $$revoke_team_role('leads', 'admin', 'a')$$, NULL);
CREATE FUNCTION would(tag text) RETURNS text LANGUAGE sql
RETURN tests.run('agent a', format($$SELECT effect = 'allow' FROM wicket.guard_check('pay', %L)$$, payload(tag)));
SELECT 'CALL start_again()', $$DELETE FROM wicket.user_roles WHERE user_id = 't:temp'$$, 'SELECT wicket.' || give,
       $$SELECT ask('lasting')$$, $$SELECT stand('lasting', who => 'user t:temp')$$, 'SELECT wicket.' || give,
       format($$SELECT is(would('next'), 'true', %L)$$, 'a standing approval holds before ' || name),
       'SELECT wicket.' || take,
       format($$SELECT is(would('next'), 'false', %L)$$, 'a standing approval ends with ' || name),
       'SELECT wicket.' || coalesce(give_back, give),
       format($$SELECT is(would('next'), 'false', %L)$$, 'a standing approval does not come back after ' || name)
FROM endings \gexec

SELECT ask('revoked'), ask('timed');
SELECT stand('revoked', 'matching => NULL'), stand('timed', 'matching => NULL');
SELECT spend('revoked'), spend('timed');
SELECT tests.gives('user t:second', $$SELECT wicket.revoke_standing_approval(id) FROM wicket.standing_approvals
                                      WHERE approval_id = id_of('revoked')$$, 'true', 'any approver may revoke a standing approval');
SELECT is(ARRAY[would('revoked'), would('timed')], '{false,true}', 'revoking ends one standing approval');
UPDATE wicket_private.standing_approvals SET expires_at = clock_timestamp();
SELECT is(would('timed'), 'false', 'a standing approval ends with its time');

CALL start_again();
SELECT ask('kept');
SELECT stand('kept');
SELECT wicket.create_team('idle', 'a'),
       tests.run('user t:admin', $$SELECT wicket.issue_token(permissions => '{read,manage}')$$) AS cannot_approve \gset
SELECT tests.gives('hosted ' || :'cannot_approve', $$SELECT wicket.grant_team_role('idle', 'viewer', 'a')$$, 'true');
SELECT is(would('later'), 'true', 'a token that cannot approve does not end its user''s standing approval');

-- A rejection.
CALL start_again();
SELECT ask('no'), ask('withdrawn'), ask('cut', action => 'two');
SELECT click('reject', 'no'), click('await_reason', 'withdrawn'), edit('cut', '{"cents": 50}');
SELECT is(ask('no'), 'rejected', 'a rejection is remembered');
SELECT is((SELECT count(*) FROM wicket.approvals), 3::bigint, 'a remembered rejection opens no request');
SELECT is(ask('no', '{"cents": 99}'), 'ask', 'a rejection covers no other payload');
SELECT is(ask('no', who => 'agent a - t:member'), 'ask', 'a rejection covers no other actor');
SELECT is(click('cancel_approval', 'withdrawn', 'agent a'), 'cancelled', 'a requester may cancel while a reason is awaited');
SELECT is(ask('withdrawn'), 'rejected', 'cancelling does not wipe out a rejection');
SELECT click('reject', 'cut', 'user t:second');
SELECT is(ask('cut', action => 'two'), 'rejected', 'the rejection of an edit covers what was asked for');
UPDATE wicket.approvals SET resolved_at = resolved_at - interval '1 hour';
SELECT is(ask('no'), 'ask', 'a rejection is forgotten after an hour');

-- The user for whom an agent acts.
CALL start_again();
SELECT ask('mine', who => 'agent a - t:member');
SELECT ask('not mine');
BEGIN;
SET LOCAL ROLE wicket_host;
SELECT wicket.act_as_agent('a', NULL, 't:member', own_rights => true);
SELECT wicket.guard_decide('pay', payload('about me'));
COMMIT;
SELECT tests.gives('user t:member', $$SELECT payload ->> 'tag' FROM wicket.approvals$$, 'mine', 'a user sees the requests made on its behalf');
SELECT is(click('approve', 'mine', 'user t:member'), 'ERROR P0002', 'seeing its agent''s request does not let a user approve it');
SELECT is(click('cancel_approval', tag, 'user t:member'), 'ERROR P0002', format('a user cannot cancel the request "%s"', tag))
FROM unnest(ARRAY['not mine', 'about me']) AS tag;
SELECT tests.run('user t:member', $$SELECT wicket.issue_token(permissions => '{read}')$$) AS member_reader \gset
SELECT is(click('cancel_approval', 'mine', 'token ' || :'member_reader'), 'ERROR P0002', 'a token that only reads cannot cancel');
SELECT is(click('cancel_approval', 'mine', 'user t:member'), 'cancelled', 'a user may cancel a request made on its behalf');

SELECT finish();
