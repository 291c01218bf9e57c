-- The decision table, row by row.
SELECT no_plan();
CALL tests.add_people();

-- Decides as its payload says.
CREATE FUNCTION obey(actor wicket.actor, payload jsonb) RETURNS wicket.decision LANGUAGE sql STABLE
RETURN CASE payload ->> 'do'
    WHEN 'allow' THEN wicket.allow('fine')
    WHEN 'deny' THEN wicket.deny('never')
    WHEN 'forge' THEN ROW('allow', 'forged', gen_random_uuid(), 't:owner')::wicket.decision
    ELSE wicket.hold('ask', payload ->> 'approver') END;
SELECT wicket.define_action('act', 'obey'), wicket.define_action('other', 'obey'),
       wicket.declare_unguarded('ping', 'harmless');

-- guard_check and guard_decide must agree, so every case asks both.
CREATE FUNCTION decides(who text, arguments text, expected text, description text) RETURNS text LANGUAGE sql
RETURN tests.gives(who, format('SELECT effect, reason FROM wicket.guard_check(%1$s) UNION ALL
                                SELECT effect, reason FROM wicket.guard_decide(%1$s)', arguments),
                   expected || ', ' || expected, description);

SELECT decides('host', $$'act'$$, 'deny|no_actor', 'an unbound host is no actor');
SELECT decides('client', $$'ping'$$, 'deny|no_actor', 'an unguarded action needs an actor too');
SELECT decides('client', $$'nothing'$$, 'deny|no_actor', 'no_actor comes before undefined_action');
SELECT decides('agent a', name, 'deny|undefined_action', 'undefined: ' || name)
FROM unnest(ARRAY[$$'nothing'$$, 'NULL', $$''$$, $$'ACT'$$, $$repeat('a', 100000)$$]) AS name;
SELECT decides('agent a', $$'ping'$$, 'allow|harmless', 'an unguarded action allows, with its reason');
SELECT decides('agent a', $$'act', '{"do": "allow"}'$$, 'allow|fine', 'the guard passes on a decide function''s allow');
SELECT decides('operator', $$'act', '{"do": "deny"}'$$, 'deny|never', 'a decide function''s denial holds for the operator too');
SELECT tests.gives('agent a', $$SELECT * FROM wicket.guard_decide('act', '{"do": "forge"}')$$,
                   'allow|forged|NULL|NULL', 'a decide function cannot name an approval');
SELECT tests.gives('agent a', $$SELECT wicket.guard_decide('act', NULL)$$, 'ERROR 22023');
SELECT decides('agent a', $$'act', '{"approver": "t:nobody"}'$$, 'deny|no_approver', 'a hold for an unknown approver is denied');
SELECT decides('user t:admin', $$'act', '{"approver": "t:admin"}'$$, 'deny|no_approver',
               'a hold that names the requester as approver is denied');
SELECT decides('agent a', $$'act', '{}', gen_random_uuid()$$, 'deny|invalid_grant', 'an unknown grant is denied');
SELECT tests.gives('agent a', $$SELECT * FROM wicket.guard_check('act')$$, 'hold|ask|NULL|NULL');
SELECT is((SELECT count(*) FROM wicket.approvals), 0::bigint, 'no allowed, denied or checked request opened an approval');

SELECT tests.run('agent a', $$SELECT wicket.issue_token()$$) AS token \gset
SELECT decides('token ' || :'token', $$'ping'$$, 'allow|harmless', 'a client with a token can ask the guard');
BEGIN;
SELECT tests.become('token ' || :'token');
SELECT wicket.revoke_token(:'token');
SELECT reason FROM wicket.guard_decide('ping') \gset
ROLLBACK;
SELECT is(:'reason'::text, 'no_actor', 'a token that has ended is denied');

SELECT tests.run('agent a', $$SELECT approval_id FROM wicket.guard_decide('act', '{"n": 1, "m": [2]}')$$) AS id \gset
SELECT format($$'act', '{"n": 1, "m": [2]}', %L$$, :'id') AS granted \gset
SELECT tests.gives('agent a', $$SELECT * FROM wicket.guard_decide('act', '{"m":[2.0],"n":1}')$$,
                   'hold|ask|' || :'id' || '|NULL', 'an equal payload gets the same approval');
SELECT decides('agent a', :'granted', 'deny|invalid_grant', 'a pending approval is no grant');
SELECT tests.gives('user t:admin', format('SELECT wicket.approve(%L)', :'id'), 'approved',
                   'an admin approves an agent''s request');
SELECT tests.gives('agent a', $$SELECT approval_id FROM wicket.guard_decide('act', '{"n": 1, "m": [2]}')$$,
                   :'id', 'asking again while the grant is valid gives the same id');

SELECT decides('agent a', format($$'act', '{"n": 2, "m": [2]}', %L$$, :'id'), 'deny|invalid_grant',
               'a grant does not cover another payload');
SELECT decides('agent a', format($$'act', '{"n": 1}', %L$$, :'id'), 'deny|invalid_grant',
               'a grant does not cover a part of its payload');
SELECT decides('agent a', format($$'other', '{"n": 1, "m": [2]}', %L$$, :'id'), 'deny|invalid_grant',
               'a grant does not cover another action');
SELECT decides('agent b', :'granted', 'deny|invalid_grant', 'another agent cannot spend a grant');
SELECT decides('agent a - t:member', :'granted', 'deny|invalid_grant', 'the agent cannot spend its grant on someone''s behalf');
SELECT decides('user t:admin', :'granted', 'deny|invalid_grant', 'the approver cannot spend the grant');
SELECT decides('agent a', format($$'act', '{"do": "allow"}', %L$$, :'id'), 'allow|fine', 'an allow ignores a grant');
SELECT decides('agent a', format($$'act', '{"do": "deny"}', %L$$, :'id'), 'deny|never', 'a grant does not beat a deny');
SELECT results_eq('SELECT status FROM wicket.approvals', ARRAY['approved'],
                  'no denied use of a grant spent it or opened an approval');

BEGIN READ ONLY;
SELECT tests.run('agent a', format('SELECT reason FROM wicket.guard_check(%s)', :'granted')) AS checked,
       tests.run('agent a', $$SELECT effect FROM wicket.guard_decide('act', '{"do": "allow"}')$$) AS allowed,
       tests.run('agent a', format('SELECT wicket.guard_decide(%s)', :'granted')) AS spent,
       pg_current_xact_id_if_assigned() IS NULL AS wrote_nothing \gset
COMMIT;
SELECT is(ARRAY[:'checked', :'allowed', :'spent', :'wrote_nothing'], ARRAY['approved', 'allow', 'ERROR 25006', 't'],
          'a read-only transaction can check and be allowed, but not spend');

BEGIN;
SELECT tests.run('agent a', format('SELECT * FROM wicket.guard_decide(%s)', :'granted')) AS undone \gset
ROLLBACK;
SELECT is(:'undone'::text, 'allow|approved|' || :'id' || '|NULL', 'a valid grant allows');
SELECT decides('agent a', :'granted', 'allow|approved', 'a rollback unspends a grant');
SELECT decides('agent a', :'granted', 'deny|already_spent', 'a grant is spent once');
SELECT decides('agent b', :'granted', 'deny|invalid_grant', 'another actor does not learn that a grant was spent');
SELECT tests.gives('agent a', format($$SELECT effect, approval_id <> %L FROM wicket.guard_decide('act', '{"n": 1, "m": [2]}')$$, :'id'),
                   'hold|true', 'asking after a grant is spent opens a new approval');

-- The cap on open requests.
SELECT tests.gives('agent b', $$SELECT reason, count(*) FROM generate_series(1, 101) AS n,
                                wicket.guard_decide('act', to_jsonb(n)) GROUP BY 1 ORDER BY 1$$,
                   'ask|100, too_many_pending|1', 'an actor has at most 100 open requests');
SELECT decides('agent b', $$'other'$$, 'deny|too_many_pending', 'the limit on open requests is over all actions');
SELECT decides('agent b', $$'act', '7'$$, 'hold|ask', 'an actor at the limit can still ask about an open request');
SELECT decides('agent b - t:member_b', $$'act'$$, 'hold|ask', 'each actor has its own limit on open requests');
UPDATE wicket.approvals SET expires_at = now() WHERE payload = '7';
SELECT decides('agent b', $$'other'$$, 'hold|ask', 'an expired request makes room for another, before any sweep');

-- The limit on payloads, which is on their JSON text.
CREATE FUNCTION of_bytes(size integer) RETURNS jsonb LANGUAGE sql
RETURN jsonb_build_object('x', repeat('a', size - length('{"x":""}')));
SELECT tests.gives('agent a', format($$SELECT wicket.guard_decide('ping', %s)$$, payload), 'ERROR 54000')
FROM unnest(ARRAY['of_bytes(1048577)', 'of_bytes(20000000)']) AS payload;
SELECT tests.gives('agent a', $$SELECT wicket.guard_decide('act', to_jsonb(array_fill(1e100000, '{20}')))$$,
                   'ERROR 54000', 'numbers that are huge only as text cannot be held');
SELECT decides('agent a', $$'ping', to_jsonb(array_fill(1, '{500000}'))$$, 'allow|harmless',
               'a payload that is past the limit only as jsonb passes');
SELECT tests.run('agent a', $$SELECT approval_id FROM wicket.guard_decide('act', of_bytes(1048576))$$) AS big \gset
SELECT tests.gives('agent a', $$SELECT approval_id FROM wicket.guard_decide('act', of_bytes(1048576))$$, :'big',
                   'the largest payload is held once');
SELECT tests.run('user t:admin', format('SELECT wicket.approve(%L)', :'big'));
SELECT decides('agent a', format($$'act', of_bytes(1048576), %L$$, :'big'), 'allow|approved',
               'the grant for the largest payload can be spent');

-- Asking for an actor that is not bound, as routing does.
CREATE FUNCTION routed(actor wicket.actor, payload jsonb) RETURNS wicket.decision LANGUAGE sql STABLE
RETURN CASE WHEN wicket.asked_directly() THEN wicket.deny('direct') ELSE wicket.hold(actor.user_id) END;
SELECT wicket.define_action('routed', 'routed');
SELECT * FROM wicket_private.guard_decide_for('routed', '{}', NULL, '(user,t:stranger,,,,)', 'b') \gset
SELECT is(:'reason'::text, 't:stranger', 'decide sees the given actor, and that it is not asked directly');
SELECT results_eq(format('SELECT user_id FROM wicket.notices WHERE approval_id = %L', :'approval_id'),
                  ARRAY['t:admin_b'], 'the given group''s admin gets the card');
SELECT decides('user t:stranger', $$'routed'$$, 'deny|direct', 'a direct call is known as one');
SELECT is((wicket_private.guard_decide_for('ping', '{}', NULL, '(user,t:nobody,,,,)', 'b')).reason, 'no_actor',
          'the given actor must be valid');
SELECT tests.gives('operator', $$SELECT wicket_private.guard_decide_for('ping', '{}', NULL, NULL, NULL)$$, 'ERROR 42501');

SELECT finish();
