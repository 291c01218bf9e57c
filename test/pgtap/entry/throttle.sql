SELECT no_plan();

CREATE FUNCTION allowed(call text, times integer) RETURNS integer LANGUAGE sql
RETURN tests.run('host', format('SELECT count(*) FILTER (WHERE wicket.%s) FROM generate_series(1, %s) AS n', call, times))::integer;

BEGIN;
SELECT allowed($$throttle('a', 5, '1 hour')$$, 3) AS before_rollback \gset
ROLLBACK;
SELECT is(:before_rollback + allowed($$throttle('a', 5, '60 minutes')$$, 9), 5,
          'a throttle allows max_count calls, across a rollback');
SELECT is(allowed($$throttle('A', 5, '1 hour')$$, 9), 5, 'another key has its own count');
SELECT is(allowed($$throttle('a', 2, '1 day')$$, 9), 2, 'a key has its own count for each period');
SELECT is(allowed($$throttle('a', 7, '1 hour')$$, 9), 2, 'refused calls are not counted, and the limit is live');
SELECT is(allowed($$throttle('none', 0, '1 hour')$$, 2), 0, 'a throttle with a limit of 0 allows nothing');
SELECT is(allowed($$throttle(NULL, 5, '1 hour')$$, 2), 0, 'a throttle with a NULL key allows nothing');
SELECT is(allowed($$throttle(repeat('k', 100000) || n % 2, 1, '1 hour')$$, 4), 2, 'all of a long key counts');

SELECT is(allowed($$throttle('brief', 1, '20 ms')$$, 1), 1, 'a throttle with a short period allows its first call');
SELECT pg_sleep(0.03) AS slept \gset
SELECT is(allowed($$throttle('brief', 1, '20 ms')$$, 1), 1, 'a throttle starts again when its period ends');

SELECT tests.gives('host', format('SELECT wicket.throttle(''a'', %s)', arguments), 'ERROR 22023')
FROM unnest(ARRAY[$$-1, '1 hour'$$, $$NULL, '1 hour'$$, $$1, NULL$$, $$1, '0'$$, $$1, '-1 hour'$$, $$1, '100000 years'$$])
     AS arguments;

SELECT is(allowed($$allow_mail((ARRAY['ana@example.com', E' Ana@Example.COM\r\n'])[n % 2 + 1])$$, 40), 30,
          'an address gets thirty mails, however it is typed');
SELECT is(allowed($$allow_mail('bo@example.com')$$, 1), 1, 'each recipient has its own count of mails');
SELECT is(allowed($$throttle('ana@example.com', 1, '1 hour')$$, 1), 1, 'mail is counted apart from throttles');
SELECT is(allowed($$allow_mail((ARRAY[NULL, '', ' '])[n])$$, 3), 0, 'mail to a null or blank recipient is not allowed');

BEGIN READ ONLY;
SELECT allowed($$throttle('read only', 1, '1 hour')$$, 2) AS read_only \gset
COMMIT;
SELECT is(:read_only, 1, 'a throttle counts in a read-only transaction');

SELECT finish();
