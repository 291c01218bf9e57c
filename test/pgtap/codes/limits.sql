SELECT no_plan();
\ir tenants.psql
\set turn 'SELECT effect, reason FROM wicket.take_turn()'
\set book 'SELECT effect, reason FROM wicket.use_capability(''book'')'

SELECT tests.gives('client', :'turn', 'ERROR 28000');
SELECT tests.gives('user t:ana', :'turn', 'ERROR 42501');
SELECT tests.gives('user t:ana', :'book', 'deny|hidden');

-- Turns for each member
SELECT * FROM wicket.issue_code('t:ana', 'guest', max_turns => 2, quotas => '{"book": 1}') \gset
SELECT * FROM tests.visit(:'code') \gset
SELECT 'token ' || :'token' AS dee, 'token ' || (tests.visit(:'code', NULL, :'member_key')).token AS dee_again,
       tests.visitor(:'code') AS eve \gset
SELECT (SELECT count(*) FROM wicket.audit_log) AS audited, (SELECT count(*) FROM wicket_private.cache_changes) AS announced \gset
BEGIN;
SELECT tests.run(:'dee', :'turn') AS undone, tests.run(:'dee', :'book') AS also_undone \gset
ROLLBACK;
SELECT is(:'undone' || :'also_undone', 'allow|grantedallow|granted', 'a turn and a call, rolled back');
SELECT tests.gives(:'dee', :'turn', 'allow|granted');
SELECT tests.gives(:'dee_again', :'turn', 'allow|granted');
SELECT tests.gives(:'dee', :'turn', 'deny|turn_quota_reached', 'a member''s sessions share its turns');
SELECT tests.gives(:'eve', :'turn', 'allow|granted', 'each member has its own turns');
SELECT tests.gives(:'dee', :'book', 'allow|granted');
SELECT tests.gives(:'eve', :'book', 'deny|hidden', 'a quota is the whole code''s');
SELECT is(count(*), :audited::bigint, 'turns and calls stay out of the audit log') FROM wicket.audit_log;
SELECT is(count(*), :announced::bigint,
          'turns and calls evict nothing from other sessions'' caches') FROM wicket_private.cache_changes;
SELECT tests.gives('user t:ana', 'SELECT capability_id, session_id FROM wicket.capability_calls', 'book|' || :'session_id');

SELECT tests.gives('user t:ana', $$UPDATE wicket.access_codes SET max_turns = 3, quotas = '{"book": 2.0}'$$, '1 rows');
SELECT tests.gives(:'dee', :'turn', 'allow|granted', 'a raised limit holds for a running session');
SELECT tests.gives(:'eve', $$SELECT (wicket.use_capability('book')).effect FROM generate_series(1, 3)$$, 'allow, deny, deny',
                   'a quota holds within one statement');
SELECT wicket.rotate_code(:'code_id') AS code \gset
SELECT 'token ' || token AS dee, session_id FROM tests.visit(:'code', NULL, :'member_key') \gset
SELECT tests.gives(:'dee', :'turn', 'deny|turn_quota_reached', 'rotation keeps the turns');
SELECT tests.gives(:'dee', :'book', 'deny|hidden', 'rotation keeps the use of a quota');

-- The rolling window; four turns have been taken.
UPDATE wicket.access_codes SET max_turns = NULL, turns_per_period = 4, period = '1 hour';
SELECT tests.gives(:'dee', :'turn', 'deny|period_limit_reached', 'a new limit counts earlier turns');
CREATE PROCEDURE age_turns(span interval, up_to timestamptz) LANGUAGE sql AS $$
    UPDATE wicket_private.charges SET at = at - span, pending_at = ARRAY[at - span] WHERE subject = 'turns' AND at <= up_to;
$$;
CALL age_turns('59 min', 'infinity');
SELECT min(at) AS first_turn FROM wicket_private.charges WHERE subject = 'turns' \gset
CALL age_turns('2 min', :'first_turn');
SELECT tests.gives(:'dee', 'SELECT (wicket.take_turn()).effect FROM generate_series(1, 2)', 'allow, deny',
                   'each turn that leaves the window makes room for one');
UPDATE wicket.access_codes SET turns_per_period = 0;
SELECT tests.gives(:'dee', :'turn', 'deny|period_limit_reached', 'a limit of zero turns a period allows none');
UPDATE wicket.access_codes SET period = '30 days';
SELECT count((wicket_private.active_code(id)).period) FROM wicket.access_codes \gset
UPDATE wicket.access_codes SET period = '1 month';
SELECT set_eq('SELECT (wicket_private.active_code(id)).period::text FROM wicket.access_codes', ARRAY['1 mon'],
              'a new period takes effect though it compares equal to the old');
UPDATE wicket.access_codes SET turns_per_period = NULL, period = NULL;
CALL age_turns('30 days', 'infinity');
CALL age_turns('3 days', now() - interval '30 days 1 hour');
SELECT wicket.sweep() AS swept \gset
SELECT is(count(*), 4::bigint, 'turns are pruned after a month, and no sooner') FROM wicket_private.charges WHERE subject = 'turns';
SELECT tests.gives(:'dee', :'book', 'deny|hidden', 'pruning gives no quota back');
CALL age_turns('40 days', 'infinity');
SELECT wicket.sweep() AS swept \gset
SELECT is(turns, 5::bigint, 'an idle code keeps its count of turns') FROM wicket.codes;

-- Renewal
UPDATE wicket_private.visitor_sessions SET ends_at = now() + interval '5 minutes';
SELECT tests.gives(:'dee', :'turn', 'allow|granted');
SELECT ok(ends_at > now() + interval '59 minutes', 'a turn renews its session')
FROM wicket_private.visitor_sessions WHERE id = :'session_id';
UPDATE wicket_private.visitor_sessions SET created_at = now() - interval '23:50', ends_at = now() + interval '5 minutes';
SELECT tests.gives(:'dee', :'turn', 'allow|granted');
SELECT is(ends_at - created_at, interval '24 hours',
          'turns renew a session for a day at most') FROM wicket_private.visitor_sessions WHERE id = :'session_id';

-- Gas
\set unmetered :session_id
SELECT wicket.define_visitor_role('t:ana', 'guest', gas_metered => true) AS role \gset
SELECT * FROM wicket.issue_code('t:ana', 'guest', max_turns => 1) \gset
SELECT 'token ' || token AS metered, session_id FROM tests.visit(:'code') \gset
SELECT tests.gives(:'metered', :'turn', 'deny|gas_exhausted', 'the tank starts empty');
SELECT code_id AS daily_id, code AS daily_code FROM wicket.issue_code('t:ana', 'guest', 'daily', turns_per_period => 1, period => '1 day') \gset
SELECT tests.visitor(:'daily_code') AS daily \gset
SELECT tests.gives(:'daily', :'turn', 'deny|gas_exhausted', 'with no gas, a period that has room is not the reason');
SELECT ok(wicket_private.count_one(:'daily_id', 'turns', '1 day', 1), 'the period has room for one turn');
SELECT ok(NOT wicket_private.count_one(:'daily_id', 'turns', '1 day', 1), 'the period has room for no second turn');
SELECT tests.gives(:'daily', :'turn', 'deny|period_limit_reached', 'with no gas, a full period is the reason');
SELECT tests.gives('host', $$SELECT wicket.gas_balance('t:ana'), wicket.refill_gas('t:ana', 100)$$, '0|100');
SELECT tests.gives(:'metered', :'turn', 'allow|granted', 'a refused turn was not counted');
SELECT tests.gives('host', format('SELECT wicket.record_usage(%L, 30)', :'unmetered'), '',
                   'the host records the usage of an unmetered session');
SELECT tests.gives('user t:ana', $$SELECT wicket.gas_balance('t:ana')$$, '100');
SELECT tests.visitor(:'code') AS next \gset
SELECT tests.gives('host', format('SELECT wicket.record_usage(%L, 100)', :'session_id'), '',
                   'the host records the usage of a metered session');
SELECT tests.gives(:'next', :'turn', 'deny|gas_exhausted');
SELECT tests.gives('user t:ana', 'DELETE FROM wicket.access_codes', '3 rows');
SELECT tests.gives('host', format('SELECT wicket.record_usage(%L, 7)', :'session_id'), '', 'usage after its code is gone');
SELECT tests.gives('host', $$SELECT wicket.gas_balance('t:ana'), wicket.gas_balance('t:bo')$$, '-7|0');
SELECT tests.gives('host', 'SELECT wicket.' || call, 'ERROR ' || sqlstate)
FROM (VALUES ($$refill_gas('t:ana', -1)$$, '22023'), ($$refill_gas('t:ana', NULL)$$, '22023'),
             ($$refill_gas('t:cy', 1)$$, 'P0002'), ($$gas_balance('t:cy')$$, 'P0002'),
             ('record_usage(gen_random_uuid(), 1)', 'P0002'), ('record_usage(gen_random_uuid(), -1)', '22023'))
     AS cases (call, sqlstate);
SELECT tests.gives('operator', $$DELETE FROM wicket.owners WHERE id = 't:ana'$$, '1 rows', 'an owner without codes can go');

SELECT * FROM finish();
