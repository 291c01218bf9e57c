-- guard_table.
SELECT no_plan();
CALL tests.add_people();

CREATE FUNCTION by_amount(actor wicket.actor, payload jsonb) RETURNS wicket.decision LANGUAGE sql STABLE
RETURN CASE WHEN (payload ->> 'cents')::integer < 0 THEN wicket.deny('negative')
            WHEN (payload ->> 'cents')::integer < 100 AND NOT payload ? '_op' THEN wicket.allow('small')
            ELSE wicket.hold('large') END;
SELECT wicket.define_action('pay', 'by_amount');

CREATE TABLE payments (euros integer, cents integer GENERATED ALWAYS AS (euros * 100) STORED,
                       due timestamptz, note text, _op text);
ALTER TABLE payments OWNER TO wicket_admin;
GRANT ALL ON payments TO wicket_host;

CREATE FUNCTION error_of(who text, statement text, OUT message text, OUT detail text) LANGUAGE plpgsql AS $$
BEGIN
    PERFORM tests.become(who);
    EXECUTE statement;
EXCEPTION WHEN insufficient_privilege THEN
    GET STACKED DIAGNOSTICS message = MESSAGE_TEXT, detail = PG_EXCEPTION_DETAIL;
END
$$;
CREATE PROCEDURE get_grant(payload jsonb, INOUT id uuid DEFAULT NULL) LANGUAGE plpgsql AS $$
BEGIN
    id := tests.run('agent a', format($q$SELECT approval_id FROM wicket.guard_decide('pay', %L)$q$, payload));
    COMMIT;
    PERFORM tests.run('user t:admin', format('SELECT wicket.approve(%L)', id));
END
$$;

SELECT tests.gives('operator', format('SELECT wicket.guard_table(%s)', arguments), 'ERROR ' || state)
FROM (VALUES ($$'payments', 'nothing', '{cents}'$$, 'P0002'), ($$'payments', 'pay', '{Cents}'$$, '22023'),
             ($$'payments', 'pay', '{_op}'$$, '22023'), ($$'payments', 'pay', '{ctid}'$$, '22023'),
             ($$'payments', 'pay', '{NULL}'$$, '22023'), ($$'payments', 'pay', NULL$$, '22023'),
             ($$'payments', NULL, '{cents}'$$, '22023'), ($$'wicket.users', 'pay', '{id}'$$, '22023')) AS t (arguments, state);
SELECT tests.gives('host', $$SELECT wicket.guard_table('payments', 'pay', '{cents}')$$, 'ERROR 42501');
SELECT tests.gives('operator', $$SELECT wicket.guard_table('payments', 'pay', '{cents,due}')$$, '');
SELECT tests.gives('operator', 'SELECT table_name, action, columns::text FROM wicket.guarded_tables', 'payments|pay|{cents,due}');

SELECT tests.gives('agent a', 'INSERT INTO payments (euros) VALUES (0)', '1 rows');
SELECT is(error_of('agent a', 'INSERT INTO payments (euros) VALUES (0), (-1)')::text,
          ROW('action "pay" is denied: negative', '')::text, 'a denial raises, with its reason');
SELECT is((error_of('host', 'INSERT INTO payments (euros) VALUES (0)')).message, 'action "pay" is denied: no_actor');
SELECT tests.gives('agent a', 'TRUNCATE payments', 'ERROR 42501');
SELECT tests.gives('operator', 'TRUNCATE payments', 'ERROR 42501');
SELECT throws_ok('DROP EXTENSION pg_wicket', '2BP01', NULL, 'the extension cannot be dropped from under a guarded table');

\set insert 'INSERT INTO payments (euros, due) VALUES (5, ''2030-01-02 12:00+00'')'
SET TimeZone = 'Asia/Tokyo';
SET DateStyle = 'German';
SELECT * FROM error_of('agent a', :'insert') \gset
RESET ALL;
SELECT is(:'message'::text, 'action "pay" needs approval: large',
          'a held write raises an error that names the action and the reason');
SELECT is(:'detail'::jsonb, '{"cents": 500, "due": "2030-01-02T12:00:00+00:00"}',
          'a held write''s error has the payload as stored, whatever the caller''s settings');
SELECT is_empty('TABLE wicket.approvals', 'a held write opens no approval');

CALL get_grant(:'detail') \gset
SELECT tests.gives('agent b', :'insert', 'ERROR 42501', 'a grant is no other actor''s');
SELECT tests.gives('agent a', :'insert' || ', (5, ''2030-01-02 12:00+00'')', 'ERROR 42501', 'a grant does not cover two rows');
CREATE FUNCTION inflate() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.euros := 50; RETURN NEW; END $$;
CREATE TRIGGER zz_inflate BEFORE INSERT ON payments FOR EACH ROW EXECUTE FUNCTION inflate();
SELECT tests.gives('agent a', :'insert', 'ERROR 42501', 'a grant does not cover a row that a trigger changes');
DROP TRIGGER zz_inflate ON payments;
SELECT tests.gives('agent a', :'insert', '1 rows', 'the write finds and spends the grant');
SELECT is(wicket.approval_status(:'id'), 'spent');
SELECT tests.gives('agent a', :'insert', 'ERROR 42501', 'a grant covers one write only');

CALL get_grant(:'detail') \gset
BEGIN;
SELECT tests.gives('agent a', format($$SELECT effect FROM wicket.guard_decide('pay', %L, %L)$$, :'detail', :'id'), 'allow',
                   'guard_decide can spend the grant before the write');
SELECT tests.gives('agent a', 'INSERT INTO payments (euros) VALUES (5)', 'ERROR 42501',
                   'a grant that was spent first covers no other payload');
SELECT tests.gives('agent a', :'insert', '1 rows', 'a grant that was spent first covers one row in the same transaction');
SELECT tests.gives('agent a', :'insert', 'ERROR 42501', 'a grant that was spent first covers no second row');
COMMIT;
CALL get_grant(:'detail') \gset
SELECT tests.run('agent a', format($$SELECT wicket.guard_decide('pay', %L, %L)$$, :'detail', :'id'));
SELECT tests.gives('agent a', :'insert', 'ERROR 42501', 'a grant that was spent first covers no row in a later transaction');

SELECT detail FROM error_of('agent a', 'UPDATE payments SET euros = 7 WHERE euros = 0') \gset
SELECT is(:'detail'::jsonb, '{"cents": 700, "due": null, "_op": "update", "_old": {"cents": 0, "due": null}}');
CALL get_grant(:'detail');
SELECT tests.gives('agent a', 'UPDATE payments SET euros = 7 WHERE euros = 0', '1 rows');
SELECT detail FROM error_of('agent a', 'DELETE FROM payments WHERE euros = 7') \gset
SELECT is(:'detail'::jsonb, '{"cents": 700, "due": null, "_op": "delete", "_old": {"cents": 700, "due": null}}');
CALL get_grant(:'detail');
SELECT tests.gives('agent a', 'DELETE FROM payments WHERE euros = 7', '1 rows');
ALTER TABLE payments ENABLE ROW LEVEL SECURITY;
CREATE POLICY blind ON payments FOR DELETE USING (true);
SELECT is(error_of('agent a', 'DELETE FROM payments')::text, ROW('action "pay" needs approval: large', '')::text,
          'a row that a policy hides is not shown');
ALTER TABLE payments DISABLE ROW LEVEL SECURITY;
REVOKE SELECT ON payments FROM wicket_host;
SELECT is((error_of('agent a', 'DELETE FROM payments')).detail, '', 'who may not read a row is not shown it');

ALTER TABLE payments RENAME due TO due_at;
SELECT tests.gives('agent a', 'INSERT INTO payments (euros) VALUES (0)', '1 rows', 'a renamed column is followed');
SELECT tests.gives('host', $$SELECT wicket.unguard_table('payments')$$, 'ERROR 42501');
SELECT tests.gives('operator', $$SELECT wicket.unguard_table('payments') FROM generate_series(1, 2)$$, 'true, false');
SELECT tests.gives('host', 'TRUNCATE payments', '0 rows');
SELECT results_eq($$SELECT event FROM wicket.audit_log WHERE subject = 'public.payments' ORDER BY id$$,
                  ARRAY['table.guard', 'table.unguard'], 'guarding and unguarding a table are audited');

CREATE TABLE parted (cents integer) PARTITION BY RANGE (cents);
CREATE TABLE early PARTITION OF parted FOR VALUES FROM (0) TO (1000);
CREATE TABLE parent (cents integer);
CREATE TABLE child () INHERITS (parent);
SELECT wicket.guard_table('parted', 'pay', '{}'), wicket.guard_table('parted', 'pay', '{cents}'),
       wicket.guard_table('parent', 'pay', '{cents}');
CREATE TABLE late PARTITION OF parted DEFAULT;
GRANT ALL ON parted, early, late, child TO wicket_host;
SELECT tests.gives('agent a', 'INSERT INTO early VALUES (5)', '1 rows');
SELECT tests.gives('agent a', statement, 'ERROR 42501')
FROM unnest(ARRAY['INSERT INTO parted VALUES (500)', 'INSERT INTO early VALUES (500)', 'INSERT INTO late VALUES (5000)',
                  'UPDATE parted SET cents = 5000', 'TRUNCATE early', 'INSERT INTO child VALUES (500)',
                  'TRUNCATE child']) AS statement;
SELECT wicket.unguard_table('parted'), wicket.unguard_table('parent');
SELECT is_empty($$SELECT FROM pg_trigger WHERE tgname LIKE 'wicket_guard%'$$, 'unguarding reaches partitions and children');

CREATE SCHEMA hidden;
CREATE TABLE hidden.ledger (cents integer);
CREATE VIEW ledger AS TABLE hidden.ledger;
GRANT INSERT ON ledger TO wicket_host;
SELECT wicket.guard_table('hidden.ledger', 'pay', '{cents}'), wicket.guard_table('parted', 'pay', '{cents}');
ALTER TABLE hidden.ledger RENAME TO "Old ledger";
SELECT tests.gives('agent a', 'INSERT INTO ledger VALUES (5)', '1 rows', 'a guarded table may be renamed, and out of sight');
SET client_min_messages = warning;
SELECT throws_ok('DROP EXTENSION ' || name || ' CASCADE', '2BP01', NULL, 'dropping ' || name || ' does not take the guard away')
FROM unnest('{pg_wicket,plpgsql}'::text[]) AS name;
SELECT wicket.unguard_table('parted'), wicket.unguard_table('hidden."Old ledger"');
SELECT lives_ok('DROP EXTENSION pg_wicket CASCADE', 'the extension can go once no table is guarded');

SELECT finish();
