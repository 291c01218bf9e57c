-- Budgets. test/t/guard/counters.pl has the races, the crash and the dump.
SELECT no_plan();
CALL tests.add_people();
SELECT count(wicket.create_agent_group(id, id, id, parent_id => 'a')) FROM unnest('{a1,a2}'::text[]) AS id \gset
INSERT INTO wicket.agent_group_members (user_id, agent_group_id) VALUES ('t:member', 'b');
INSERT INTO wicket.sessions (id, agent_group_id) VALUES ('s1', 'a'), ('s2', 'a'), ('s3', 'a1');

CREATE FUNCTION by_cents(actor wicket.actor, payload jsonb) RETURNS wicket.decision LANGUAGE sql STABLE
RETURN CASE payload ->> 'cents' WHEN '13' THEN wicket.deny('unlucky') WHEN '77' THEN wicket.hold('odd') ELSE wicket.allow('fine') END;
SELECT FROM wicket.define_action('pay', 'by_cents', amount_key => 'cents'), wicket.declare_unguarded('ping', 'harmless') \gset
CREATE TABLE payments (cents numeric);
GRANT ALL ON payments TO wicket_client;
SELECT FROM wicket.guard_table('payments', 'pay', '{cents}') \gset

-- Leaves one budget on "pay", of 100 a day, with nothing used.
CREATE PROCEDURE start_over(per text, when_exceeded text DEFAULT 'deny') LANGUAGE sql AS $$
    SELECT wicket.drop_budget(name) FROM wicket.budgets;
    SELECT wicket.define_budget('daily', 'pay', 100, per, '1 day', when_exceeded);
$$;
CREATE FUNCTION pay(cents numeric, approval_id uuid DEFAULT NULL) RETURNS text LANGUAGE sql
RETURN format($$SELECT effect, reason FROM wicket.guard_decide('pay', '{"cents": %s}', %L)$$, cents, approval_id);
CREATE FUNCTION used() RETURNS text LANGUAGE sql
RETURN tests.run('operator', 'SELECT name, subject, trim_scale(used) FROM wicket.budget_usage ORDER BY 1, 2');
CREATE PROCEDURE let_pass(span interval) LANGUAGE sql AS $$
    UPDATE wicket_private.charges
    SET at = at - span, lapsed_by = lapsed_by - span, pending_at = ARRAY(SELECT unnest(pending_at) - span);
$$;

-- Subjects
SELECT format('CALL start_over(%L)', per),
       format('SELECT tests.gives(%L, pay(60), %L, %L)', first, 'allow|fine', per || ': a request within the limit is allowed'),
       format('SELECT tests.gives(%L, pay(41), %L, %L)', same, 'deny|over_budget', per || ': the same subject shares the limit'),
       format('SELECT tests.gives(%L, pay(100), %L, %L)', other, 'allow|fine', per || ': another subject has its own'),
       format('SELECT is(used(), %L, %L)', usage, per || ': budget_usage lists both')
FROM (VALUES ('agent', 'agent a', 'agent a - t:member', 'agent a1', 'daily|a|60, daily|a1|100'),
             ('user', 'user t:member', 'agent b - t:member', 'user t:admin', 'daily|t:admin|100, daily|t:member|60'),
             ('session', 'agent a s1', 'agent a s1 t:member', 'agent a s2', 'daily|s1|60, daily|s2|100'),
             ('group', 'agent a1', 'agent a1 s3', 'agent a2', 'daily|a1|60, daily|a2|100'),
             ('organisation', 'agent a1', 'agent a2', 'agent b', 'daily|a|60, daily|b|100'),
             ('agent', 'user t:member', 'user t:admin', 'agent a', 'daily|a|100, daily|NULL|60'))
     AS t (per, first, same, other, usage) \gexec

CALL start_over('token');
SELECT tests.run('agent a', 'SELECT wicket.issue_token()') AS root \gset
SELECT tests.run('agent a', 'SELECT wicket.issue_token()') AS unrelated \gset
SELECT tests.run('hosted ' || :'root', 'SELECT wicket.issue_token(''1 min'')') AS child \gset
SELECT tests.gives('token ' || :'child', pay(60), 'allow|fine', 'a child token is charged');
SELECT tests.gives('token ' || :'root', pay(41), 'deny|over_budget', 'a token shares its limit with its descendants');
SELECT tests.gives('token ' || :'unrelated', pay(100), 'allow|fine', 'an unrelated token has its own limit');

SELECT wicket.define_budget('pings', 'ping', 2, 'agent', '1 day', 'deny') AS defined \gset
SELECT tests.gives('agent a', $$SELECT (wicket.guard_decide('ping')).effect FROM generate_series(1, 3)$$, 'allow, allow, deny',
                   'an action without an amount is counted by its calls');

-- What is charged
CALL start_over('agent');
SELECT tests.gives('agent a', $$SELECT effect FROM wicket.guard_check('pay', '{"cents": 100}')$$, 'allow', 'guard_check allows what fits');
SELECT tests.gives('agent a', $$SELECT reason FROM wicket.guard_check('pay', '{"cents": 101}')$$, 'over_budget', 'guard_check knows the limit');
SELECT tests.gives('agent a', pay(13), 'deny|unlucky', 'a budget lifts no deny');
SELECT tests.gives('agent a', pay(77), 'hold|odd', 'a budget lifts no hold');
SELECT tests.gives('agent a', pay(-5), 'deny|invalid_amount', 'a negative amount gives nothing back');
SELECT tests.gives('agent a', 'INSERT INTO payments VALUES (40), (40), (21)', 'ERROR 42501', 'the rows of one statement cannot pass the limit');
BEGIN;
SELECT tests.run('agent a', pay(100)) AS undone \gset
ROLLBACK;
BEGIN READ ONLY;
SELECT tests.run('agent a', pay(1)) AS read_only \gset
COMMIT;
SELECT is(:'read_only'::text, 'ERROR 25006', 'a read-only transaction is not allowed for free');
SELECT is(used(), '', 'checks, denials, holds, failures and rollbacks charge nothing');
SELECT tests.gives('agent a', 'INSERT INTO payments SELECT 0.1 FROM generate_series(1, 1000)', '1000 rows', 'fractions reach the limit exactly');
SELECT tests.gives('agent a', pay(1e-30), 'deny|over_budget', 'the smallest amount passes a limit that is reached');
SELECT tests.gives('agent a', pay(0), 'allow|fine', 'an amount of 0 still fits');
SELECT is(max(cardinality(pending_at)), 1, 'a long transaction''s rows do not grow') FROM wicket_private.charges;

SELECT $$CALL start_over('agent')$$,
       format('SELECT tests.gives(%L, %L, %L, %L)', 'agent a', format('DO $do$ BEGIN %s; END $do$', steps), '0 rows', 'no error: ' || what),
       format('SELECT is(used(), %L, %L)', 'daily|a|' || expected, what)
FROM format($$PERFORM wicket.guard_decide('pay', '{"cents": 10}')$$) AS ask, format('INSERT INTO payments VALUES (10.0)') AS write,
     format('BEGIN %%s; RAISE no_data_found; EXCEPTION WHEN no_data_found THEN END') AS undone,
     format('BEGIN %%s; EXCEPTION WHEN no_data_found THEN END') AS kept, LATERAL (VALUES
    (concat_ws(';', ask, write), 10, 'a request and its row are charged once'),
    (concat_ws(';', ask, write, write), 20, 'one request pays for one row'),
    (concat_ws(';', ask, 'INSERT INTO payments VALUES (11)'), 21, 'a request pays for no different row'),
    (concat_ws(';', format(undone, ask), write), 10, 'a request that was rolled back pays for no row'),
    (concat_ws(';', ask, format(undone, write), write), 10, 'a row that was rolled back leaves its request paid'),
    (concat_ws(';', write, format(undone, concat_ws(';', write, format(kept, write), write)), write), 20,
     'rolling back a savepoint gives back what it contains, and no more'),
    (concat_ws(';', format(kept, write), format(kept, concat_ws(';', write, format(undone, write))), format(undone, write)), 20,
     'released savepoints stay charged when a later one is rolled back')
) AS t (steps, expected, what) \gexec

-- Approvals, and several budgets
CALL start_over('agent', 'hold');
SELECT wicket.define_budget('hard', 'pay', 250, 'organisation', '1 day', 'deny') AS defined \gset
SELECT tests.gives('agent a', pay(101), 'hold|over_budget', 'a request past a holding budget is held');
SELECT tests.gives('agent a', pay(150), 'hold|over_budget', 'a second request past it is held too');
SELECT tests.gives('agent a', pay(251), 'deny|over_budget', 'a denying budget beats a holding one');
SELECT is(used(), '', 'a request that one budget refuses is charged to none');
SELECT (SELECT id FROM wicket.approvals WHERE payload = '{"cents": 101}') AS first,
       (SELECT id FROM wicket.approvals WHERE payload = '{"cents": 150}') AS second \gset
SELECT tests.gives('user t:admin', format('SELECT wicket.approve(%L), wicket.approve(%L)', :'first', :'second'), 'approved|approved',
                   'a hold for a budget is approved like any other');
SELECT tests.gives('agent a', 'INSERT INTO payments VALUES (101)', '1 rows', 'an approval lifts a holding budget');
SELECT is(used(), 'daily|a|101, hard|a|101', 'an approved request is charged to every budget');
SELECT tests.gives('agent a', pay(150, :'second'), 'deny|over_budget', 'an approval does not lift a denying budget');
SELECT is(status, 'approved', 'a grant that a budget refuses stays unspent') FROM wicket.approvals WHERE id = :'second';

-- The rolling period, and pruning
CALL start_over('agent');
SELECT tests.run('agent a', pay(90)) AS result \gset
CALL let_pass('25 hours');
SELECT tests.run('agent a', 'INSERT INTO payments VALUES (50), (30)') AS result \gset
SELECT tests.gives('agent a', pay(21), 'deny|over_budget', 'what has lapsed is taken off once');
SELECT tests.run('operator', $$SELECT wicket.define_budget('daily', 'pay', 180, 'agent', '1 week', 'deny')$$) AS result \gset
SELECT tests.gives('agent a', pay(11), 'deny|over_budget', 'a longer period counts again what had lapsed');
SELECT tests.gives('agent a', pay(10), 'allow|fine', 'a longer period allows up to its limit');

CALL start_over('agent');
SELECT tests.run('agent a', 'INSERT INTO payments VALUES (20), (40)') AS result \gset
CALL let_pass('23 hours');
SELECT tests.gives('agent a', pay(41), 'deny|over_budget', 'a charge counts until its period ends');
SELECT tests.run('agent a', pay(30)) AS result \gset
CALL let_pass('3 hours');
SELECT is(used(), 'daily|a|30', 'each charge leaves the period in its own time');
SELECT tests.run('host', 'SELECT wicket.sweep()') AS result \gset
SELECT is(array_agg(amount), '{30}', 'sweep removes the charges that have left their period') FROM wicket_private.charges;
SELECT tests.gives('agent a', pay(71), 'deny|over_budget', 'pruning gives nothing back');
SELECT tests.gives('agent a', pay(70), 'allow|fine', 'what has left the period can be used again');
SELECT tests.run('operator', $$SELECT wicket.define_budget('daily', 'pay', 120, 'agent', '1 week', 'deny')$$) AS result \gset
CALL let_pass('2 days');
SELECT tests.run('host', 'SELECT wicket.sweep()') AS result \gset
SELECT is(used(), 'daily|a|100', 'a longer period keeps what was used, through a sweep too');
CALL let_pass('6 days');
SELECT is(used(), '', 'budget_usage leaves out a subject with nothing in the period');
SELECT tests.gives('agent a', pay(120), 'allow|fine', 'a new limit applies at once');
SELECT tests.gives('operator', $$SELECT wicket.drop_budget('daily'), wicket.drop_budget('daily')$$, 'true|false', 'the operator drops a budget');
SELECT is(count(*), 0::bigint, 'a dropped budget leaves no charges') FROM wicket_private.charges;

-- Managers
CALL start_over('agent');
SELECT tests.gives(who, format($$SELECT wicket.define_budget(%L, 'pay', 10, 'agent', '1 day', 'deny', %L)$$, name, place), expected, what)
FROM (VALUES ('user t:admin', 'team', 'a1', '', 'a manager defines a budget below its group')) AS t (who, name, place, expected, what);
SELECT format('SELECT tests.gives(%L, %L, %L, %L)', who, statement, 'ERROR 42501', what)
FROM format($$SELECT wicket.define_budget(%%L, 'pay', 999, 'agent', '1 day', 'deny', %%L)$$) AS define, LATERAL (VALUES
    ('user t:admin', format(define, 'new', NULL), 'a manager defines no budget for everyone'),
    ('user t:admin', format(define, 'new', 'b'), 'a manager defines no budget in another group'),
    ('user t:admin', format(define, 'daily', 'a'), 'a manager cannot take over the operator''s budget'),
    ('user t:admin_b', format(define, 'team', 'b'), 'a manager cannot take over another group''s budget'),
    ('user t:member', format(define, 'new', 'a'), 'a member defines no budget'),
    ('agent a1 - t:admin', format(define, 'team', 'a1'), 'an agent cannot raise its budget, even for a manager'),
    ('user t:admin', $$SELECT wicket.drop_budget('daily')$$, 'a manager cannot drop the operator''s budget'),
    ('user t:admin_b', $$SELECT wicket.drop_budget('team')$$, 'a manager cannot drop another group''s budget'),
    ('user t:admin', 'UPDATE wicket.budgets SET up_to = -1', 'a manager cannot write the table')
) AS t (who, statement, what) \gexec
SELECT tests.gives('agent a1', pay(11), 'deny|over_budget', 'a group''s budget covers its requests');
SELECT tests.gives('agent a2', pay(11), 'allow|fine', 'a group''s budget covers no other group''s');
SELECT tests.run('agent a1', pay(4)) AS result \gset
SELECT tests.gives('user t:admin', 'TABLE wicket.budget_usage', 'team|a1|4|10', 'a manager sees the usage of its own budgets');
SELECT tests.gives('user t:admin_b', 'TABLE wicket.budget_usage', '', 'another group''s manager sees no usage');
SELECT tests.gives('agent a1', 'TABLE wicket.budget_usage', '', 'an agent sees no usage');
SELECT tests.gives('user t:admin', $$SELECT wicket.drop_budget('team')$$, 'true', 'a manager drops its own budget');

-- Bad input
SELECT tests.gives('operator', format('SELECT wicket.define_budget(%s)', arguments), 'ERROR ' || state)
FROM (SELECT format($$'x', 'pay', %L, 'agent', '1 day'$$, up_to), '22023' FROM unnest('{-1,NaN,Infinity,1e30,1e-31,NULL}'::text[]) AS up_to
      UNION ALL
      SELECT format($$'x', 'pay', 1, 'agent', %L$$, period), '22023'
      FROM unnest('{0,-1 day,1 month -29 days,1 day -23 hours,101 years,NULL}'::text[]) AS period
      UNION ALL
      VALUES ($$'x', 'pay', 1, 'team', '1 day'$$, '22023'), ($$'x', 'pay', 1, NULL, '1 day'$$, '22023'),
             ($$'x', 'pay', 1, 'agent', '1 day', 'allow'$$, '22023'), ($$'x', 'pay', 1, 'agent', '1 day', NULL$$, '22023'),
             ($$'', 'pay', 1, 'agent', '1 day'$$, '22023'), ($$NULL, 'pay', 1, 'agent', '1 day'$$, '22023'),
             ($$'x', 'nothing', 1, 'agent', '1 day'$$, 'P0002'), ($$'x', 'pay', 1, 'agent', '1 day', 'deny', 'nowhere'$$, 'P0002'))
     AS t (arguments, state);
SET IntervalStyle = sql_standard;
SELECT tests.gives('operator', $$SELECT wicket.define_budget('x', 'pay', 1, ' Organization ', '1 month', 'DENY')$$, '',
                   'case, spaces and IntervalStyle do not matter');

SELECT * FROM finish();
