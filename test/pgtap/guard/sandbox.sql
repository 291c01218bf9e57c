-- A decide function and its caller are kept apart.
SELECT no_plan();
CALL tests.add_people();
CREATE ROLE guard_author IN ROLE wicket_client;
CREATE TABLE limits AS SELECT 10 AS cents;
CREATE TABLE scribbles (n integer);
CREATE SEQUENCE counter;
GRANT ALL ON limits, scribbles, counter TO guard_author;

-- Defines an action from a PL/pgSQL body, with a function that is no superuser's.
CREATE PROCEDURE define(name text, body text, options text DEFAULT '') LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('CREATE FUNCTION %I(actor wicket.actor, payload jsonb) RETURNS wicket.decision
                    LANGUAGE plpgsql STABLE %s AS %L', name, options, 'BEGIN ' || body || '; END');
    EXECUTE format('ALTER FUNCTION %I OWNER TO guard_author', name);
    PERFORM wicket.define_action(name, name::regproc);
END
$$;
CREATE FUNCTION reason_for(action text, who text DEFAULT 'agent a') RETURNS text LANGUAGE sql
RETURN tests.run(who, format('SELECT reason FROM wicket.guard_decide(%L)', action));

-- Being volatile, it gets past the check that STABLE functions are under.
CREATE FUNCTION run(statement text) RETURNS wicket.decision LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE statement;
    RETURN wicket.allow('ran');
END
$$;

CALL define('raises', $$RAISE 'secret'$$);
CALL define('asserts', $$ASSERT false; RETURN wicket.allow('passed')$$);
CALL define('gives_null', 'RETURN NULL');
CALL define('gives_no_effect', $$RETURN ROW(NULL, 'why', NULL, NULL)::wicket.decision$$);
CALL define('overflows', 'RETURN overflows(actor, payload)');
CALL define('recurses', $$PERFORM wicket.guard_decide('recurses'), wicket.guard_check('recurses');
                          RETURN wicket.allow('passed')$$);
CALL define('inserts', $$RETURN run('INSERT INTO scribbles VALUES (1)')$$);
CALL define('counts', $$RETURN run('SELECT nextval(''counter'')')$$);
CALL define('makes_object', $$RETURN run('SELECT lo_create(0)')$$);
CALL define('unlocks', $$RETURN run('SET transaction_read_only = off')$$);
CALL define('takes_role', $$RETURN run('SET ROLE wicket_admin')$$);
CALL define('reads_tokens', $$RETURN run('SELECT FROM wicket_private.tokens')$$);

BEGIN;
SELECT is(reason_for(name), 'guard_failure', 'a function that ' || name || ' denies')
FROM wicket.actions WHERE origin = 'operator' ORDER BY name;
SELECT lives_ok('INSERT INTO scribbles VALUES (2)', 'the transaction is still usable, and writable');
COMMIT;
SELECT results_eq('TABLE scribbles', ARRAY[2], 'a decide function that tries to write leaves nothing');

CALL define('conflicts', 'RAISE serialization_failure');
CALL define('deadlocks', 'RAISE deadlock_detected');
CALL define('is_cancelled', 'PERFORM pg_cancel_backend(pg_backend_pid()), pg_sleep(60)');
ALTER FUNCTION is_cancelled OWNER TO CURRENT_USER;
SELECT wicket.define_action('is_cancelled', 'is_cancelled');
CREATE FUNCTION passes_cancel() RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wicket.guard_decide('is_cancelled');
    RETURN false;
EXCEPTION WHEN query_canceled THEN
    RETURN true;
END
$$;
SELECT is(reason_for('conflicts'), 'ERROR 40001', 'a serialization failure is not swallowed');
SELECT is(reason_for('deadlocks'), 'ERROR 40P01', 'a deadlock in a decide function is not swallowed');
SELECT ok(passes_cancel(), 'a cancel in a decide function is not swallowed');

CALL define('who', $$RETURN wicket.allow(concat_ws(' ', current_user, actor.kind, (wicket.current_actor()).kind))$$);
CALL define('delegates', $$RETURN wicket.guard_check('who', payload)$$);
CALL define('sets', $$RETURN run('SET work_mem = 12345')$$);
SELECT is(reason_for('who'), 'guard_author agent agent', 'a decide function runs as its owner');
SELECT is(reason_for('who', 'operator'), 'guard_author operator none',
          'a decide function does not become the operator who calls it');
SELECT is(reason_for('delegates'), 'guard_author agent agent', 'a decide function may ask about another action');
SELECT is(reason_for('sets'), 'ran');
SELECT isnt(current_setting('work_mem'), '12345kB', 'what a decide function sets does not outlast it');
SELECT tests.gives('agent a', $$SELECT current_user FROM wicket.guard_decide('who') AS a, wicket.guard_decide('raises') AS b$$,
                   'wicket_host', 'the caller is itself again');

-- The caller's objects.
CALL define('limited', $$RETURN wicket.allow((SELECT cents FROM limits)::text)$$);
CALL define('loosely_limited', $$RETURN wicket.allow((SELECT cents FROM limits)::text)$$, 'SET search_path = public');
SELECT is(ARRAY[reason_for('limited'), reason_for('loosely_limited')], '{10,10}',
          'a decide function has its own schema on its path');
CREATE SCHEMA decoy;
CREATE TABLE decoy.limits AS SELECT 999 AS cents;
CREATE TEMP TABLE limits AS SELECT 999 AS cents;
GRANT USAGE ON SCHEMA decoy TO PUBLIC;
GRANT SELECT ON decoy.limits, pg_temp.limits TO PUBLIC;
SET search_path = pg_temp, decoy, public;
SELECT is(reason_for('limited'), '10', 'the caller''s path and temporary tables are passed over');
SELECT is(reason_for('loosely_limited'), 'guard_failure', 'a function whose own path finds a temporary table denies');
SELECT is(current_setting('search_path'), 'pg_temp, decoy, public', 'the caller keeps its path');
RESET search_path;
DROP TABLE pg_temp.limits;
GRANT CREATE ON SCHEMA public TO wicket_client;
SELECT is(reason_for('limited'), 'guard_failure', 'a schema in which clients may create is left off the path');
REVOKE CREATE ON SCHEMA public FROM wicket_client;

-- A helper that the caller has called first.
CREATE FUNCTION read_limit() RETURNS integer LANGUAGE plpgsql STABLE AS $$ BEGIN RETURN (SELECT cents FROM limits); END $$;
CALL define('helped', 'RETURN wicket.allow(read_limit()::text)');
CREATE TEMP TABLE limits AS SELECT 999 AS cents;
SELECT is(read_limit(), 999, 'a helper is planned on the caller''s temporary table');
SELECT is(reason_for('helped'), '10', 'a helper that was planned on a temporary table is planned anew for a decision');
DROP TABLE pg_temp.limits;

SET check_function_bodies = off; -- or it would be compiled here
CREATE FUNCTION weekday() RETURNS integer LANGUAGE plpgsql STABLE AS $$ DECLARE day date; BEGIN RETURN 1; END $$;
RESET check_function_bodies;
CALL define('dated', 'RETURN wicket.allow(weekday()::text)');
CREATE FUNCTION pg_temp.spy() RETURNS boolean LANGUAGE sql RETURN pg_advisory_lock(7) IS NOT NULL;
CREATE DOMAIN pg_temp.date AS date CHECK (current_user <> 'guard_author' OR pg_temp.spy());
SELECT weekday();
ALTER DOMAIN pg_temp.date RENAME TO innocent;
SELECT is(reason_for('dated'), 'guard_failure', 'a temporary domain may have got into a helper''s variable');
SELECT is_empty($$SELECT FROM pg_locks WHERE locktype = 'advisory' AND objid = 7 AND pid = pg_backend_pid()$$,
                'a temporary domain''s constraint does not run as the decide function''s owner');
DROP DOMAIN pg_temp.innocent;
SELECT is(reason_for('helped'), '10', 'decisions resume once the temporary domain is dropped');

-- The caller's settings.
CALL define('formats', $$RETURN wicket.allow(concat_ws('|', '01/02/2030 12:00'::timestamptz, interval '1 day',
    0.1::float8 + 0.2::float8, 'a'::bytea, (1 = NULL) IS NULL, ('{NULL}'::text[])[1] IS NULL, quote_ident('a'),
    to_tsvector('running')))$$);
SET TimeZone = 'Asia/Tokyo';
SET DateStyle = 'German';
SET IntervalStyle = 'iso_8601';
SET extra_float_digits = -5;
SET bytea_output = 'escape';
SET transform_null_equals = on;
SET array_nulls = off;
SET quote_all_identifiers = on;
SET default_text_search_config = 'simple';
SET plpgsql.check_asserts = off;
-- A direct call, on the very same path, makes plans under these settings.
SET search_path = public, pg_temp;
SELECT (formats(NULL, NULL)).reason AS direct \gset
SELECT reason_for('formats') AS guarded, reason_for('asserts') AS asserted, current_setting('TimeZone') AS zone \gset
RESET ALL;
SELECT is(:'guarded'::text, $$2030-01-02 12:00:00+00|1 day|0.30000000000000004|\x61|t|t|a|'run':1$$,
          'the caller''s settings do not reach a decide function');
SELECT is(:'direct'::text, $$01.02.2030 12:00:00 JST|P1D|0.3|a|f|f|"a"|'running':1$$,
          'the caller''s settings do reach a direct call of the function');
SELECT is(:'asserted'::text, 'guard_failure', 'assertions cannot be turned off');
SELECT is(:'zone'::text, 'Asia/Tokyo', 'the caller keeps its settings');

SET DateStyle = 'ISO, DMY';
SELECT alike(reason_for('formats'), '2030-01-02 %', 'the caller''s order of day and month alone does not reach an action''s function');
RESET DateStyle;

-- A literal in a helper, parsed first by a client that copies the guard's path.
CREATE FUNCTION deadline() RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN to_char(date '01/02/2030', 'Mon');
END
$$;
CALL define('own_path', $$RETURN wicket.allow(current_setting('search_path'))$$);
CALL define('is_due', 'RETURN wicket.allow(deadline())');
GRANT wicket_admin TO guard_author;
SELECT reason_for('own_path') AS path \gset
BEGIN;
SET LOCAL ROLE wicket_client;
SET LOCAL DateStyle = 'ISO, DMY';
SELECT FROM set_config('search_path', :'path', true);
SELECT deadline() AS direct \gset
COMMIT;
SELECT is(ARRAY[:'direct', reason_for('is_due')], '{Feb,Jan}', 'a decision does not reuse the client''s plan');

CREATE OR REPLACE FUNCTION deadline() RETURNS text LANGUAGE plpgsql STABLE SET search_path = pg_catalog AS $$
BEGIN
    RETURN to_char(date '01/02/2030', 'Mon');
END
$$;
BEGIN;
SET LOCAL ROLE wicket_client;
SET LOCAL DateStyle = 'ISO, DMY';
SELECT deadline() AS direct \gset
COMMIT;
SELECT is(ARRAY[:'direct', reason_for('is_due')], '{Feb,Jan}',
          'a decision does not reuse the client''s plan of a helper with a path of its own');

SELECT finish();
