-- Who may answer, and every change of status.
SELECT no_plan();
CALL tests.add_people();
CREATE TABLE policy (approver text);
INSERT INTO policy VALUES (NULL);
CREATE FUNCTION always(wicket.actor, jsonb) RETURNS wicket.decision LANGUAGE sql STABLE
RETURN wicket.hold('ask', (SELECT approver FROM policy));
SELECT wicket.define_action('one', 'always'), wicket.define_action('two', 'always', quorum => 2, expires_in => '1 hour');

-- Each approval has a name, which is its payload.
CREATE FUNCTION id_of(name text) RETURNS uuid LANGUAGE sql SECURITY DEFINER
RETURN (SELECT id FROM wicket.approvals WHERE payload = to_jsonb(name) ORDER BY created_at DESC LIMIT 1);
CREATE FUNCTION ask(name text, who text DEFAULT 'agent a', action text DEFAULT 'one') RETURNS text LANGUAGE sql
RETURN tests.run(who, format('SELECT reason FROM wicket.guard_decide(%L, %L)', action, to_jsonb(name)));
CREATE FUNCTION spend(name text, who text DEFAULT 'agent a', action text DEFAULT 'one') RETURNS text LANGUAGE sql
RETURN tests.run(who, format('SELECT reason FROM wicket.guard_decide(%L, %L, %L)', action, to_jsonb(name), id_of(name)));
CREATE FUNCTION click(who text, button text, name text) RETURNS text LANGUAGE sql
RETURN tests.run(who, format('SELECT wicket.%s(%L)', button, id_of(name)));
CREATE FUNCTION status_of(name text) RETURNS text LANGUAGE sql
RETURN (SELECT status FROM wicket.approvals WHERE id = id_of(name));
CREATE PROCEDURE expire(name text) LANGUAGE sql
BEGIN ATOMIC UPDATE wicket.approvals SET expires_at = clock_timestamp() WHERE id = id_of(name); END;

-- Every button on every status.
CREATE TABLE steps (before text, approve text, reject text, await_reason text, cancel_approval text);
INSERT INTO steps VALUES
    ('pending',         'approved',        'rejected',  'awaiting_reason', 'cancelled'),
    ('awaiting_reason', 'awaiting_reason', 'rejected',  'awaiting_reason', 'cancelled'),
    ('approved',        'approved',        'approved',  'approved',        'cancelled'),
    ('rejected',        'rejected',        'rejected',  'rejected',        'rejected'),
    ('cancelled',       'cancelled',       'cancelled', 'cancelled',       'cancelled'),
    ('spent',           'spent',           'spent',     'spent',           'spent'),
    ('expired',         'expired',         'expired',   'expired',         'expired'),
    ('expired grant',   'expired',         'expired',   'expired',         'expired'),
    ('reason overdue',  'rejected',        'rejected',  'rejected',        'rejected');
SELECT format('SELECT ask(%L)', name),
       CASE WHEN before IN ('approved', 'spent', 'expired grant') THEN format(answer, 'approve')
            WHEN before IN ('awaiting_reason', 'reason overdue') THEN format(answer, 'await_reason')
            WHEN before = 'rejected' THEN format(answer, 'reject')
            WHEN before = 'cancelled' THEN format($$SELECT click('operator', 'cancel_approval', %L)$$, name) END,
       CASE WHEN before = 'spent' THEN format('SELECT spend(%L)', name)
            WHEN before ~ 'expired|overdue' THEN format('CALL expire(%L)', name) END,
       format('SELECT is(click(%L, %L, %L), %L, %3$L)',
              CASE button WHEN 'cancel_approval' THEN 'agent a' ELSE 'user t:admin' END, button, name, after),
       format($$SELECT is(status_of(%L), %L, 'which is stored')$$, name, after),
       format($$SELECT is(spend(%L), %L, 'and only an approved one is a grant')$$, name,
              CASE after WHEN 'approved' THEN 'approved' WHEN 'spent' THEN 'already_spent' ELSE 'invalid_grant' END)
FROM steps, jsonb_each_text(to_jsonb(steps) - 'before') AS outcome (button, after),
     concat(button, ' on ', before) AS name, format($$SELECT click('user t:admin', %%L, %L)$$, name) AS answer \gexec

-- Who may answer.
SELECT ask('bystanders');
SELECT format($$SELECT is(click(%L, %L, 'bystanders'), 'ERROR P0002', %L)$$, who, button, who || ' cannot ' || button)
FROM unnest(ARRAY['user t:member', 'user t:admin_b', 'agent a', 'agent a - t:owner', 'operator']) AS who,
     unnest(ARRAY['approve', 'reject', 'await_reason']) AS button \gexec
SELECT format($$SELECT is(click(%L, 'cancel_approval', 'bystanders'), 'ERROR P0002', %L)$$, who, who || ' cannot cancel')
FROM unnest(ARRAY['user t:owner', 'agent b', 'agent a - t:member']) AS who \gexec
SELECT is(click('host', 'approve', 'bystanders'), 'ERROR 28000', 'answering takes an actor');
SELECT is(tests.run('user t:member', format('SELECT wicket.approve(%L)', id_of('bystanders')), true),
          tests.run('user t:member', 'SELECT wicket.approve(gen_random_uuid())', true),
          'an approval that the user may not answer looks like a missing one');
SELECT is(status_of('bystanders'), 'pending', 'the request stays open');

SELECT format('SELECT tests.gives(%L, %L, %L)', who,
              format('SELECT count(*) FROM wicket.%s WHERE payload = %L', relation, '"bystanders"'), sees)
FROM (VALUES ('agent a', 1), ('user t:admin', 1), ('user t:global', 1), ('user t:owner', 1), ('operator', 1),
             ('agent b', 0), ('agent a - t:member', 0), ('user t:member', 0), ('user t:admin_b', 0), ('host', 0))
         AS t (who, sees),
     unnest(ARRAY['approvals', 'pending_approvals']) AS relation \gexec
SELECT tests.gives('agent a', 'SELECT DISTINCT user_id FROM wicket.approval_answers', 't:admin');
SELECT tests.gives('user t:member', 'SELECT DISTINCT user_id FROM wicket.approval_answers', '');
SELECT tests.gives('operator', statement, 'ERROR 42501')
FROM unnest(ARRAY[$$UPDATE wicket.approvals SET status = 'approved'$$, 'DELETE FROM wicket.approvals',
                  'INSERT INTO wicket.approvals DEFAULT VALUES', 'INSERT INTO wicket.approval_answers DEFAULT VALUES',
                  'TRUNCATE wicket.approvals CASCADE']) AS statement;
SELECT throws_ok($$UPDATE wicket.approvals SET status = 'approved' WHERE status = 'spent'$$, '23514', NULL,
                 'not even a superuser unspends a grant');

SELECT ask('own', 'user t:global');
SELECT is(click('user t:global', 'approve', 'own'), 'ERROR P0002', 'no one answers its own request');
SELECT is(click('user t:admin', 'approve', 'own'), 'ERROR P0002', 'a user''s request has no group');
SELECT is(click('user t:owner', 'approve', 'own'), 'approved', 'a global admin or an owner answers a request that has no group');
SELECT ask('behalf', 'agent a - t:admin'), ask('behalf of two', 'agent a - t:admin', 'two');
SELECT is(click('user t:admin', 'approve', 'behalf'), 'approved', 'the user behind an agent may answer alone');
SELECT is(click('user t:admin', 'approve', 'behalf of two'), 'ERROR P0002',
          'the user behind an agent does not count toward a quorum of two');

SELECT results_eq($$SELECT user_id FROM wicket_private.approvers_of(
                      wicket_private.draft_approval('(visitor,,,s,t:member,)', NULL, 'one', '{}', NULL, 'ask', NULL))$$,
                  ARRAY['t:member'], 'a visitor is answered by the owner whom it visits, and no admin');

UPDATE policy SET approver = 't:stranger';
SELECT ask('named');
SELECT is(click('user t:owner', 'approve', 'named'), 'ERROR P0002', 'a named approver shuts out even an owner');
SELECT throws_ok($$DELETE FROM wicket.users WHERE id = 't:stranger'$$, '23503', NULL,
                 'the named approver of an open request cannot be deleted');
SELECT is(click('user t:stranger', 'approve', 'named'), 'approved', 'a named approver needs no role');
SELECT is(ask('named two', action => 'two'), 'no_approver', 'one named user makes no quorum of two');
UPDATE wicket.users SET disabled_at = now() WHERE id = 't:stranger';
SELECT is(spend('named'), 'invalid_grant', 'a disabled approver''s grant is void');
SELECT is(ask('disabled'), 'no_approver', 'a disabled named approver cannot be asked');
UPDATE wicket.users SET disabled_at = NULL;
UPDATE policy SET approver = 't:owner';
SELECT is(spend('named'), 'invalid_grant', 'a grant is void once decide names another approver');
UPDATE policy SET approver = 't:stranger';
SELECT is(spend('named'), 'approved');
UPDATE policy SET approver = NULL;

-- Authority is checked again at the spending.
SELECT ask('demoted');
SELECT click('user t:admin', 'approve', 'demoted'), id_of('demoted') AS first_grant \gset
SELECT wicket.grant_role('t:admin', 'admin', 'a', expires_at => clock_timestamp());
SELECT is(spend('demoted'), 'invalid_grant', 'the approver''s role has run out');
SELECT ask('demoted');
SELECT ok(id_of('demoted') <> :'first_grant', 'asking again opens a new approval');
SELECT is(wicket.approval_status(:'first_grant'), 'cancelled', 'asking again ends the old grant, lest both be spent');
SELECT wicket.grant_role('t:admin', 'admin', 'a');

-- A quorum.
SELECT ask('pair', action => 'two'), ask('vetoed', action => 'two');
SELECT is((SELECT expires_at - created_at FROM wicket.approvals WHERE id = id_of('pair')), '1 hour', 'expires_in');
SELECT is(click('user t:admin', 'approve', 'pair'), 'pending', 'one approval leaves a quorum of two pending');
SELECT is(click('user t:admin', 'approve', 'pair'), 'pending', 'an approver counts once toward a quorum');
SELECT is(click('user t:admin', 'reject', 'pair'), 'pending', 'a second click changes nothing');
SELECT wicket.revoke_role('t:admin', 'admin', 'a');
SELECT is(click('user t:global', 'approve', 'pair'), 'pending', 'a demoted approver no longer counts');
SELECT is(ask('too few', 'agent a - t:global', 'two'), 'no_approver', 'a quorum is not reached when too few approvers are left');
SELECT is(click('user t:owner', 'approve', 'pair'), 'approved', 'two approvals make a quorum of two');
SELECT wicket.grant_role('t:admin', 'admin', 'a'), wicket.define_action('two', 'always', quorum => 3);
SELECT is(spend('pair', action => 'two'), 'invalid_grant', 'the quorum has been raised since');
SELECT wicket.define_action('two', 'always', quorum => 2);
SELECT is(spend('pair', action => 'two'), 'approved');
SELECT click('user t:admin', 'approve', 'vetoed');
SELECT tests.gives('user t:owner', $$SELECT wicket.reject(id_of('vetoed'), E' too dear\r\n')$$, 'rejected');
SELECT results_eq($$SELECT reason, hold_reason, rejected_by FROM wicket.approvals WHERE id = id_of('vetoed')$$,
                  $$VALUES ('too dear', 'ask', 't:owner')$$, 'one rejection ends a request that needs a quorum');
SELECT results_eq($$SELECT user_id, answer FROM wicket.approval_answers WHERE approval_id = id_of('vetoed') ORDER BY at$$,
                  $$VALUES ('t:admin', 'approve'), ('t:owner', 'reject')$$, 'the answers are kept');
SELECT results_eq($$SELECT event FROM wicket.audit_log WHERE subject = id_of('behalf')::text ORDER BY id$$,
                  ARRAY['approval.pending', 'approval_answers.insert', 'approval.approved'], 'each step is audited');

-- An awaited reason.
INSERT INTO wicket.messaging_groups (id, channel_type, platform_id) VALUES ('dm', 't', 'dm');
SELECT ask('why'), ask('silence');
SELECT click('user t:global', 'await_reason', 'why'), click('user t:global', 'await_reason', 'silence');
SELECT is(click('user t:owner', 'approve', 'why'), 'awaiting_reason', 'no one else can approve it now');
CALL expire('silence');
SELECT is(wicket.approval_status(id_of('silence')), 'rejected', 'an overdue reason counts as none');
SELECT is(wicket_private.consume_reason('t:owner', 'dm', 'hello'), NULL, 'another user''s message is no reason');
SELECT is(wicket_private.consume_reason('t:global', 'dm', repeat(U&'\00E9', 300)), id_of('why'),
          'the rejecter''s message is taken as the reason');
SELECT results_eq($$SELECT status, reason FROM wicket.approvals WHERE id = id_of('why')$$,
                  $$VALUES ('rejected', repeat(U&'\00E9', 280))$$, 'a reason from a message is cut to 280 characters');
SELECT is(wicket_private.consume_reason('t:global', 'dm', 'late'), NULL, 'a late message is not taken as the reason');

-- Expiry needs no sweep.
SELECT ask('lapsed');
CALL expire('lapsed');
SELECT tests.gives('agent a', $$SELECT wicket.approval_status(id_of('lapsed'))$$, 'expired');
SELECT is_empty($$SELECT FROM wicket.pending_approvals WHERE id = id_of('lapsed')$$,
                'an expired request is no longer listed as pending');
SELECT is(wicket_private.close_expired_approvals(), 2::bigint, 'sweeping closes what is overdue');
SELECT is(ARRAY[status_of('lapsed'), status_of('silence'), status_of('bystanders')], '{expired,rejected,pending}');

SELECT tests.gives('host', $$SELECT r.*, (SELECT wicket.current_actor() WHERE r.action IS NOT NULL)::text
                             FROM wicket.act_as_requester(id_of('behalf')) AS r$$, 'one|behalf|(agent,t:admin,a,,,)');
SELECT tests.gives('host', 'SELECT wicket.act_as_requester(gen_random_uuid())', 'ERROR P0002');
SELECT tests.gives('client', $$SELECT wicket.act_as_requester(id_of('behalf'))$$, 'ERROR 42501');
SELECT tests.gives('agent b', $$SELECT wicket.act_as_requester(id_of('behalf'))$$, 'ERROR 55000');

-- An id that is used again inherits nothing.
SELECT ask('of b', 'agent b');
SELECT ask('of member', 'user t:member');
SELECT click('user t:owner', 'approve', 'of b'), click('user t:owner', 'approve', 'of member');
SELECT click('user t:admin', 'approve', 'bystanders');
DELETE FROM wicket.agent_groups WHERE id = 'b';
DELETE FROM wicket.users WHERE id IN ('t:member', 't:admin', 't:stranger');
SELECT wicket.create_agent_group('b', 'B', 'b'), wicket.ensure_user('t', 'member'),
       wicket.grant_role(wicket.ensure_user('t', 'admin'), 'admin', 'a');
SELECT is(spend('of b', 'agent b'), 'invalid_grant', 'a deleted group''s grant does not pass to a namesake');
SELECT is(spend('of member', 'user t:member'), 'invalid_grant', 'a deleted user''s grant does not pass to a namesake');
SELECT is(spend('bystanders'), 'invalid_grant', 'a deleted approver''s answer does not pass to a namesake');
SELECT tests.gives('agent b', 'SELECT id FROM wicket.approvals', '', 'a deleted group''s namesake does not see its requests');
SELECT tests.gives('host', $$SELECT wicket.act_as_requester(id_of('of b'))$$, 'ERROR P0002');
SELECT is(status_of('of b'), 'cancelled', 'the row is kept');

SELECT ok(wicket_private.end_all_approvals() > 0);
SELECT is_empty($$SELECT FROM wicket.approvals WHERE status IN ('pending', 'awaiting_reason', 'approved')$$,
                'everything open or unspent can be ended at once');

CREATE FUNCTION statuses_where(condition text) RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
    result text[];
BEGIN
    EXECUTE $q$SELECT array_agg(status) FROM unnest('{pending,awaiting_reason,approved,spent,rejected,expired,cancelled}'::text[]) AS status
               WHERE $q$ || condition INTO result;
    RETURN result;
END
$$;
SELECT is(statuses_where(pg_get_expr(indpred, indrelid)), statuses_where(format('wicket_private.%s(status)', test)),
          format('index %s has the approvals that pass %s', name, test))
FROM (VALUES ('request', 'is_live'), ('expires_at', 'is_live'), ('session', 'is_live'), ('open', 'is_open'), ('groups_open', 'is_open')) AS t (name, test)
JOIN pg_index ON indexrelid = format('wicket.approvals_%s_idx', name)::regclass;

SELECT finish();
