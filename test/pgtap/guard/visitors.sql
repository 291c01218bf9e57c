-- A visitor's session as the requester.
SELECT no_plan();
CALL tests.add_people();
CREATE FUNCTION always(wicket.actor, jsonb) RETURNS wicket.decision LANGUAGE sql STABLE RETURN wicket.hold('ask');
INSERT INTO wicket.owners VALUES ('t:member', 'member');
SELECT wicket.define_action('book', 'always'), wicket.define_visitor_role('t:member', 'guest');
SELECT code, code_id FROM wicket.issue_code('t:member', 'guest') \gset
SELECT 'token ' || token AS visitor FROM wicket.redeem_code(:'code', '192.0.2.1', 'One') \gset
SELECT 'token ' || token AS other FROM wicket.redeem_code(:'code', '192.0.2.1', 'Two') \gset

SELECT tests.run(:'visitor', $$SELECT approval_id FROM wicket.guard_decide('book')$$) AS id \gset
SELECT format($$SELECT reason FROM wicket.guard_decide('book', '{}', %L)$$, :'id') AS spend,
       format('SELECT wicket.approve(%L)', :'id') AS approve \gset
SELECT results_eq('SELECT user_id FROM wicket.notices', ARRAY['t:member'], 'the visited owner gets the card');
SELECT tests.gives(:'visitor', 'SELECT id FROM wicket.approvals', :'id', 'the visitor sees its request');
SELECT tests.gives(:'other', 'SELECT id FROM wicket.approvals', '', 'another visitor on the same code does not see the request');
SELECT tests.gives(:'visitor', :'approve', 'ERROR P0002', 'a visitor cannot approve its own request');
SELECT tests.gives('user t:owner', :'approve', 'ERROR P0002', 'a user with the owner role cannot approve a visitor''s request');
SELECT tests.gives('user t:member', :'approve', 'approved', 'the visited owner can');
SELECT tests.gives(:'other', :'spend', 'invalid_grant', 'the grant is no other visitor''s');
SELECT tests.gives('host', format($$SELECT (wicket.guard_check(action, payload, %1$L)).reason
                                    FROM wicket.act_as_requester(%1$L)$$, :'id'), 'approved',
                                    'a worker can resume a visitor''s request');
SELECT tests.gives(:'visitor', :'spend', 'approved', 'the visitor spends its grant');
SELECT tests.gives(:'visitor', :'spend', 'already_spent', 'a visitor''s grant is spent once');

SELECT wicket.revoke_code(:'code_id');
SELECT tests.gives('host', format('SELECT wicket.act_as_requester(%L)', :'id'), 'ERROR 28000',
                   'a session that has ended cannot be resumed');

SELECT finish();
