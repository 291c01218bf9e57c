SELECT no_plan();
CALL tests.add_people();
CREATE FUNCTION always_hold(wicket.actor, jsonb) RETURNS wicket.decision LANGUAGE sql STABLE RETURN wicket.hold('ask');
SELECT wicket.define_action('brief', 'always_hold', expires_in => '1 ms'), wicket.define_action('long', 'always_hold') \gset

SELECT tests.gives('client', 'SELECT wicket.sweep()', 'ERROR 42501');
SELECT tests.gives('user t:owner', 'SELECT wicket.sweep()', 'ERROR 42501');
BEGIN READ ONLY;
SELECT tests.run('host', 'SELECT wicket.sweep()') AS read_only \gset
COMMIT;
SELECT is(:'read_only', 'ERROR 25006'::text, 'a sweep must write');

SELECT tests.gives('agent a', $$SELECT (wicket.guard_decide('brief')).effect, (wicket.guard_decide('long')).effect AS e$$, 'hold|hold');
INSERT INTO wicket.owners VALUES ('t:owner', 'tenant');
SELECT FROM wicket.define_visitor_role('t:owner', 'public') \gset
SELECT count(wicket_private.admit_public_visitor('t:owner')) FROM generate_series(1, 1100) \gset
UPDATE wicket_private.visitor_sessions SET ends_at = now() - interval '25 hours';
SELECT FROM wicket.open_owner_session('t:owner', '192.0.2.1') \gset
UPDATE wicket_private.tokens SET expires_at = now();
SELECT token AS visitor FROM wicket_private.admit_public_visitor('t:owner') \gset
INSERT INTO wicket_private.nonces VALUES ('old', now()), ('new', now() + interval '1 minute');
INSERT INTO wicket.messaging_groups (id, channel_type, platform_id) VALUES ('chat', 't', 'chat');
INSERT INTO wicket.dropped_messages (messaging_group_id, reason, last_seen)
VALUES ('chat', 'old', now() - interval '31 days'), ('chat', 'new', now());
SELECT max(xid) AS last_change FROM wicket_private.cache_changes \gset

SELECT tests.gives('host', 'SELECT approvals, visitor_sessions, tokens, nonces FROM wicket.sweep()', '1|1100|1101|1');
SELECT results_eq('SELECT action, status FROM wicket.approvals ORDER BY 1', $$VALUES ('brief', 'expired'), ('long', 'pending')$$);
SELECT results_eq($$SELECT body ->> 'status' FROM wicket.notices WHERE kind = 'approval_resolved'$$, ARRAY['expired']);
SELECT results_eq('SELECT reason FROM wicket.dropped_messages', ARRAY['new']);
SELECT results_eq('SELECT hash FROM wicket_private.nonces', ARRAY['new'::bytea]);
SELECT is_empty('TABLE wicket_private.owner_logins');
SELECT is_empty('SELECT FROM wicket_private.cache_changes WHERE xid > ' || :last_change, 'pruning empties no one''s cache');
SELECT tests.gives('token ' || :'visitor', 'SELECT (wicket.current_actor()).kind', 'visitor');

SELECT tests.gives('operator', 'SELECT approvals, visitor_sessions, tokens, nonces FROM wicket.sweep()', '0|0|0|0');
SELECT is_empty('TABLE wicket_private.locks');
SELECT results_eq('SELECT seq, pruned_below > ' || :last_change || ' FROM wicket_private.cache_changes', 'VALUES (0, true)',
                  'the second sweep leaves only its mark in the change log');

CREATE VIEW notices_read AS SELECT seq_tup_read AS tuples FROM pg_stat_xact_all_tables WHERE relid = 'wicket.notices'::regclass;
SELECT tests.run('agent a', $$SELECT count(wicket.guard_decide('brief', jsonb_build_object('n', n))) FROM generate_series(1, 90) AS n$$) \gset
SELECT pg_sleep(0.002) \gset
DELETE FROM wicket.notices;
VACUUM ANALYZE wicket.notices;
BEGIN;
SELECT tuples FROM notices_read \gset
SELECT is(approvals, 90::bigint, 'a sweep closes a backlog') FROM wicket.sweep();
SELECT cmp_ok(tuples - :tuples, '<', 500::bigint, 'closing an approval does not read the whole queue of notices') FROM notices_read;
COMMIT;

SELECT is_empty($$
    SELECT period, ending FROM unnest('{1 hour,1 day,30 days,1 month,2 months 3 days,1 year}'::interval[]) AS period,
         generate_series(timestamp '2027-01-01', '2029-01-01', '7 hours') AS ending
    WHERE ending - (ending - period) >= now() - wicket_private.earliest_start(period)$$,
    'a sweep keeps the charges of a period as long as any calendar makes it');

-- Three subjects, each with 2,500 lapsed charges and 10,000 that count.
SELECT wicket.define_budget('daily', 'long', 1e6, 'user', '1 day') \gset
INSERT INTO wicket_private.charges
SELECT id, subject, at, 1, n - 1, ARRAY[at], '{1}', '-infinity', 0
FROM wicket.budgets, unnest('{a,b,c}'::text[]) AS subject, generate_series(1, 12500) AS n,
     LATERAL (SELECT now() - CASE WHEN n <= 2500 THEN interval '2 days' ELSE interval '1 hour' END + n * interval '1 ms') AS made (at);
SELECT results_eq($$SELECT wicket_private.prune_charges('0') FROM generate_series(1, 7)$$, ARRAY[2000, 500, 2000, 500, 2000, 500, 0]::bigint[],
                  'pruning that has no time does one batch, and goes on from there');
CREATE VIEW charges_read AS
SELECT seq_tup_read + idx_tup_fetch AS tuples FROM pg_stat_xact_all_tables WHERE relid = 'wicket_private.charges'::regclass;
BEGIN;
SELECT tuples FROM charges_read \gset
SELECT FROM wicket.sweep() \gset
SELECT cmp_ok(tuples - :tuples, '<', 100::bigint, 'a sweep does not read the charges that count') FROM charges_read;
COMMIT;
SELECT is(count(*), 30000::bigint, 'the charges that count are kept') FROM wicket_private.charges;

BEGIN;
DELETE FROM wicket.agent_group_members;
SELECT lives_ok('SELECT wicket.sweep() FROM generate_series(1, 3)', 'sweeps can share a transaction with a change');
COMMIT;
SELECT * FROM finish();
