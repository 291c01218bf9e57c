-- A capability and an action of one name are one tool.
SELECT no_plan();
\i test/pgtap/codes/tenants.psql
CALL tests.add_people();

CREATE FUNCTION by_size(actor wicket.actor, payload jsonb) RETURNS wicket.decision LANGUAGE sql STABLE
RETURN CASE payload ->> 'seats' WHEN '9' THEN wicket.hold('many') WHEN '0' THEN wicket.deny('none') ELSE wicket.allow('few') END;
CREATE FUNCTION always_hold(wicket.actor, jsonb) RETURNS wicket.decision LANGUAGE sql STABLE RETURN wicket.hold('ask');
CREATE TABLE bookings (seats integer);
GRANT ALL ON bookings TO wicket_client;
SELECT count(wicket.define_action(name, 'by_size')) FROM unnest('{book,spare,plain}'::text[]) AS name \gset
SELECT FROM wicket.define_action('mail', 'always_hold') \gset
SELECT FROM wicket.guard_table('bookings', 'book', '{seats}') \gset

CREATE FUNCTION tests.with_quota(n integer) RETURNS text LANGUAGE sql
RETURN tests.visitor((SELECT code FROM wicket.issue_code('t:ana', 'guest', quotas => jsonb_build_object('book', n))));
CREATE VIEW calls AS SELECT count(*)::integer AS n FROM wicket.capability_calls;
\set decide 'SELECT effect, reason FROM wicket.guard_decide'

SELECT tests.with_quota(2) AS v \gset
SELECT tests.gives(:'v', format('SELECT effect, reason FROM wicket.%s(%L)', call, tool), verdict)
FROM (VALUES ('spare', 'deny|hidden'), ('mail', 'hold|ask')) AS t (tool, verdict),
     unnest('{guard_check,guard_decide,use_capability}'::text[]) AS call;
SELECT tests.gives(:'v', :'decide' || $$('book', '{"seats": 0}')$$, 'deny|none', 'decide may deny what the code gives');
SELECT tests.gives(:'v', $$SELECT effect FROM wicket.guard_check('book')$$, 'allow', 'guard_check allows what the code gives');
SELECT tests.gives(:'v', :'decide' || $$('plain')$$, 'allow|few', 'an action that is no capability is left to decide');
SELECT tests.gives('user t:cy', :'decide' || $$('spare')$$, 'allow|few', 'a user needs no code');
SELECT tests.gives(:'v', 'SELECT * FROM wicket.available_actions()', 'book, mail, plain, search', 'a visitor''s list follows its code');
SELECT is(n, 0, 'checks, lists, holds and denials count nothing') FROM calls;
SELECT tests.gives(:'v', :'decide' || $$('book')$$, 'allow|few', 'guard_decide takes the first unit of a quota');
SELECT tests.gives(:'v', $$SELECT effect, reason FROM wicket.use_capability('book')$$, 'allow|few',
                   'use_capability takes the second unit of a quota');
SELECT tests.gives(:'v', :'decide' || $$('book')$$, 'deny|hidden', 'a capability and the action of its name share one quota');
SELECT tests.gives(:'v', 'INSERT INTO bookings VALUES (1)', 'ERROR 42501', 'a guarded row needs quota too');
SELECT is(n, 2, 'each allow is on record once') FROM calls;
BEGIN READ ONLY;
SELECT tests.run(:'v', 'SELECT * FROM wicket.available_actions()') AS listed \gset
COMMIT;
SELECT is(:'listed'::text, 'mail, plain, search', 'the list leaves out a used-up tool, and writes nothing');
SELECT tests.gives('agent a', 'SELECT * FROM wicket.available_actions()', 'book, mail, plain, spare', 'an agent lists the application''s actions');
SELECT tests.gives('client', 'SELECT * FROM wicket.available_actions()', 'ERROR 28000', 'the list needs an actor');

SELECT tests.with_quota(2) AS v \gset
SELECT tests.gives(:'v', 'INSERT INTO bookings VALUES (1), (1), (1)', 'ERROR 42501', 'the rows of one statement cannot pass the quota');
SELECT tests.gives(:'v', 'INSERT INTO bookings VALUES (1), (1)', '2 rows', 'a rollback gives the quota back');

-- Each case has a quota of 1, and runs in one transaction.
SELECT format('SELECT tests.gives(%L, %L, %L, %L)', tests.with_quota(1), format('DO $do$ BEGIN %s; END $do$', steps), expected, what)
FROM format($$PERFORM wicket.guard_decide('book', '{"seats": 1}')$$) AS ask, format('INSERT INTO bookings VALUES (1)') AS write,
     format('BEGIN %%s; RAISE no_data_found; EXCEPTION WHEN no_data_found THEN END') AS undone, LATERAL (VALUES
    (concat_ws(';', ask, write), '0 rows', 'a row that carries out an allowed request is not counted again'),
    (concat_ws(';', $$PERFORM wicket.use_capability('book')$$, write), '0 rows', 'a row may carry out use_capability too'),
    (concat_ws(';', ask, write, write), 'ERROR 42501', 'one request pays for one row'),
    (concat_ws(';', ask, 'INSERT INTO bookings VALUES (2)'), 'ERROR 42501', 'a request pays for no different row'),
    (concat_ws(';', format(undone, ask), write, write), 'ERROR 42501', 'a request that was rolled back pays for nothing'),
    (concat_ws(';', ask, format(undone, write), write), '0 rows', 'a row that was rolled back leaves the request paid')
) AS t (steps, expected, what) \gexec

CREATE FUNCTION tests.granted(who text) RETURNS text LANGUAGE sql
RETURN tests.run(who, $$SELECT approval_id FROM wicket.guard_decide('book', '{"seats": 9}')$$);
DELETE FROM wicket.capability_calls;
SELECT tests.with_quota(1) AS v, tests.with_quota(1) AS w, tests.with_quota(1) AS x \gset
SELECT tests.granted(:'v') AS v_id \gset
SELECT tests.granted(:'w') AS w_id \gset
SELECT tests.granted(:'x') AS x_id \gset
SELECT tests.gives('user t:ana', 'SELECT DISTINCT wicket.approve(id) FROM wicket.approvals', 'approved', 'the site owner approves each hold');
SELECT tests.gives(:'v', format($f$DO $$ BEGIN PERFORM wicket.guard_decide('book', '{"seats": 9}', %L);
                                             INSERT INTO bookings VALUES (9); END $$$f$, :'v_id'),
                   '0 rows', 'one unit covers a hold, its grant and its row');
SELECT tests.gives(:'w', 'INSERT INTO bookings VALUES (9)', '1 rows', 'a row spends its own grant');
SELECT is(n, 2, 'each spent grant counts once') FROM calls;
SELECT tests.gives(:'x', :'decide' || $$('book')$$, 'allow|few', 'a waiting grant reserves no unit');
SELECT tests.gives(:'x', :'decide' || format($$('book', '{"seats": 9}', %L)$$, :'x_id'), 'deny|hidden', 'a grant does not lift the quota');
SELECT is(status, 'approved', 'a grant that the quota refuses is not spent') FROM wicket.approvals WHERE id = :'x_id';

\set book 'SELECT wicket.run_sql(''INSERT INTO bookings VALUES (9)'', allow_writes => true, approval_id => %L)'
SELECT replace(tests.with_quota(1), 'token ', 'hosted ') AS v \gset
DELETE FROM wicket.capability_calls;
SELECT tests.run(:'v', format(:'book', NULL))::jsonb #>> '{error,approval_id}' AS v_id \gset
SELECT is(n, 0, 'a row that run_sql holds is not on record') FROM calls;
SELECT FROM tests.run('user t:ana', format('SELECT wicket.approve(%L)', :'v_id')) \gset
SELECT is(tests.run(:'v', format(:'book', :'v_id'))::jsonb ->> 'changed', '1', 'run_sql writes a visitor''s approved row');
SELECT is(n, 1, 'a row that was approved through run_sql is on record once') FROM calls;

UPDATE wicket.owners SET agent_group_id = 'a' WHERE id = 't:ana';
SELECT tests.with_quota(1) AS v \gset
SELECT tests.gives(:'v', $f$DO $$ BEGIN PERFORM wicket.use_capability('book'); INSERT INTO bookings VALUES (1); END $$$f$, '0 rows',
                   'on a site in a group too, the last unit of a quota covers a request and its row');

SELECT tests.gives('operator', $$DELETE FROM wicket.capabilities WHERE id = 'spare'$$, 'ERROR 23001',
                   'deleting a capability cannot open its action to every visitor');

SELECT tests.with_quota(1) AS v \gset
SELECT tests.run(:'v', $$SELECT approval_id FROM wicket.guard_decide('mail')$$) AS v_id \gset
SELECT FROM tests.run('user t:ana', format('SELECT wicket.approve(%L)', :'v_id')) \gset
SELECT decide AS asks FROM wicket.actions WHERE name = 'mail' \gset
CREATE FUNCTION always(wicket.actor, jsonb) RETURNS wicket.decision LANGUAGE sql STABLE RETURN wicket.allow('always');
SELECT FROM wicket.define_action('mail', 'always');
SELECT tests.gives(:'v', :'decide' || $$('mail')$$, 'allow|always', 'a visitor who has a grant no longer needs it');
SELECT is(wicket.approval_status(:'v_id'), 'spent', 'a visitor''s allowed request spends its grant');
SELECT FROM wicket.define_action('mail', :'asks');

CREATE TABLE thrown_out AS
SELECT way, v.* FROM unnest('{end_visitor_session,block_member,revoke_token}'::text[]) AS way,
     LATERAL tests.visit((wicket.issue_code('t:ana', 'guest', way)).code) AS v;
SELECT format($$SELECT tests.gives(%L, %L, 'hold', 'a visitor asks')$$, 'token ' || token, $$SELECT effect FROM wicket.guard_decide('mail')$$)
FROM thrown_out \gexec
SELECT tests.gives('user t:ana', format('SELECT wicket.%s(%L)', way, CASE way WHEN 'revoke_token' THEN token ELSE v.member_id::text END), 'true', way)
FROM thrown_out JOIN wicket_private.visitor_sessions AS v ON v.id = session_id;
SELECT is((SELECT status FROM wicket.approvals WHERE (actor).session_id = t.session_id::text), 'cancelled', way || ' cancels what the visitor asked')
FROM thrown_out AS t;
UPDATE wicket_private.visitor_sessions SET ip = '192.0.2.9', visitor_name = 'Dee', ends_at = now() - interval '25 hours'
WHERE id IN (SELECT session_id FROM thrown_out);
SELECT FROM wicket.sweep();
SELECT is(array_agg(num_nonnulls(ip, visitor_name)), '{0,0,0}', 'a session that a request names is kept without its address and name')
FROM wicket_private.visitor_sessions WHERE id IN (SELECT session_id FROM thrown_out);

-- A turn that 0.1.0 counted, in a zone whose clocks went forward by 12 hours since.
SELECT code, code_id FROM wicket.issue_code('t:ana', 'guest', 'old', turns_per_period => 1, period => '10 days') \gset
SELECT tests.visitor(:'code') AS v \gset
UPDATE wicket_private.code_usage SET turns = 1 WHERE code_id = :'code_id';
INSERT INTO wicket_private.code_turns VALUES (:'code_id', 1, now() - interval '234 hours');
BEGIN;
SELECT FROM set_config('timezone', format('AAA0BBB-12,%s,%s', extract(doy FROM now() - interval '4 days')::integer - 1,
                                          extract(doy FROM now() + interval '30 days')::integer - 1), true);
SELECT tests.gives(:'v', 'SELECT reason FROM wicket.take_turn()', 'period_limit_reached', 'a caller''s time zone does not shorten a period');
COMMIT;

SELECT * FROM finish();
