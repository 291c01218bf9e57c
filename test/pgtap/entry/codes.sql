-- redeem_code and open_public_session: lockouts, bans, seats and rights.
SELECT no_plan();

INSERT INTO wicket.users (id) VALUES ('t:ana'), ('t:bo');
INSERT INTO wicket.owners (id, handle, byoai_providers) VALUES ('t:ana', 'ana', '{acme}'), ('t:bo', 'bo', '{}');
SELECT wicket.define_visitor_role('t:ana', 'guest') AS guest, wicket.define_visitor_role('t:ana', 'public') AS public,
       wicket.define_visitor_role('t:bo', 'guest') AS bos_guest \gset
SELECT code, code_id FROM wicket.issue_code('t:ana', 'guest', 'Job fair') \gset
SELECT code FROM wicket.issue_code('t:bo', 'guest') \gset bo_

CREATE FUNCTION try(code text, ip inet) RETURNS text LANGUAGE sql
RETURN tests.run('host', format('SELECT status FROM wicket.redeem_code(%L, %L)', code, ip));

CREATE FUNCTION guess(ip inet, first integer, last integer) RETURNS text LANGUAGE sql
RETURN (SELECT string_agg(DISTINCT try('WRONG-' || n, ip), ',') FROM generate_series(first, last) AS n);

CREATE FUNCTION open_public(owner_id text, ip inet, provider text DEFAULT NULL) RETURNS text LANGUAGE sql
RETURN tests.run('host', format('SELECT status FROM wicket.open_public_session(%L, %L, %L)', owner_id, ip, provider));

-- A right code
SELECT * FROM wicket.redeem_code(:'code', '192.0.2.1', 'Vi') \gset first_
SELECT tests.gives('token ' || :'first_token', 'SELECT kind, owner_id, code_id, session_id FROM wicket.current_actor()',
                   concat_ws('|', 'visitor', 't:ana', :'code_id', :'first_session_id'));
SELECT ok(:'first_expires_at'::timestamptz - now() BETWEEN '59 minutes' AND '60 minutes', 'an admission lasts 60 idle minutes');
SELECT is(try(typed, '192.0.2.1'), 'ok', 'a code typed ' || how)
FROM (VALUES (lower(:'code'), 'in lower case'), (' ' || replace(:'code', '-', ' - ') || E'\r\n', 'with spaces'),
             (replace(:'code', '-', tests.unicode('\2013', '-')), 'with an en dash'), (replace(:'code', '-', ''), 'with no dash'),
             (tests.unicode('\FEFF', ' ') || :'code' || tests.unicode('\00A0', ' '), 'with invisible marks')) AS t (typed, how);

-- The last two are stored as release 0.1.0 stored them.
CREATE TABLE printed AS
SELECT code, is_old, (SELECT code_id FROM wicket.issue_code('t:ana', 'guest', code))
FROM (VALUES ('OIL20101101L-01AB01CD01EF0011', false), ('EXPO2010HALL-01AB01CD01EF0011', true),
             ('JOBFAIR-01AB01CD01EF0011', true)) AS t (code, is_old);
UPDATE wicket_private.code_secrets AS s
SET hash = CASE WHEN is_old THEN wicket_private.secret_hash(replace(code, '-', '')) ELSE wicket_private.code_hash(code) END
FROM printed WHERE s.code_id = printed.code_id;
SELECT is(try(typed, '192.0.2.1'), 'ok', format('%s typed %s', code, how))
FROM printed, LATERAL (VALUES
    (code, 'as printed'), (translate(code, '01', 'Ol'), 'with O and l'), (translate(code, '01', 'oI'), 'with o and I'),
    (translate(code, 'OIL', '011'), 'with digits for letters'), (code || '.', 'with a full stop'), ('("' || code || '"),', 'in quotes'),
    (tests.unicode('\300C', '') || code || tests.unicode('\300D\3002', ''), 'in Japanese quotes'),
    ((SELECT string_agg(tests.unicode('\' || to_hex(ascii(c) + 65248), c), '') FROM string_to_table(lower(code), NULL) AS c),
     'in full-width characters')) AS t (typed, how);
SELECT is(try(typed, '192.0.2.29'), 'invalid', format('%s is another code', typed))
FROM unnest(ARRAY['JOBFAIR-01AB01CD01EF001O', 'JOBFAIT-01AB01CD01EF0011', '01AB01CD01EF0011']) AS typed;

-- Bad input
SELECT is(wicket.redeem_code(bad, '192.0.2.2')::text, '(invalid,,,,)', 'a bad code gives nothing but its status')
FROM unnest(ARRAY[NULL, '', '-', E'\x01', left(:'code', -1), :'code' || '0', :'code' || repeat(' ', 8192)]) AS bad;
SELECT is(try(:'code', NULL), 'invalid', 'a code with no address is invalid');
SELECT is((wicket.redeem_code(:'code', '192.0.2.1', name)).status, 'invalid', 'a code with a bad visitor name is invalid')
FROM unnest(ARRAY[repeat('x', 256), E'a\nb']) AS name;

-- Codes that have ended
SELECT code, code_id FROM wicket.issue_code('t:ana', 'guest') \gset rotated_
SELECT code, code_id FROM wicket.issue_code('t:ana', 'guest') \gset revoked_
SELECT code, code_id FROM wicket.issue_code('t:ana', 'guest') \gset expired_
SELECT wicket.rotate_code(:'rotated_code_id') AS new_code, wicket.revoke_code(:'revoked_code_id') AS revoked \gset
UPDATE wicket.access_codes SET expires_at = now() WHERE id = :'expired_code_id';
SELECT is(try(:'rotated_code', '192.0.2.3'), 'invalid', 'a rotated code''s old string is invalid');
SELECT is(try(:'revoked_code', '192.0.2.3'), 'invalid', 'a revoked code is invalid');
SELECT is(try(:'expired_code', '192.0.2.3'), 'invalid', 'an expired code is invalid');
SELECT is(guess('192.0.2.3', 1, 6), 'invalid', 'six more wrong codes are still answered as invalid');
SELECT is(try(:'new_code', '192.0.2.3'), 'ok', 'nine failures do not lock');
SELECT is(guess('192.0.2.3', 7, 7), 'invalid', 'the tenth is still answered');
SELECT is(try(:'new_code', '192.0.2.3'), 'locked', 'ended codes counted, and the success reset nothing');
SELECT is(guess('192.0.2.3', 1, 12), 'locked', 'wrong codes are locked too, old or new');
SELECT is(try(:'code', '192.0.2.4'), 'ok', 'the neighbour of a locked address is not locked');
SELECT is(try(:'code', '::ffff:192.0.2.3'), 'locked', 'a locked address is locked in IPv6 form too');
SELECT is(try(:'code', '192.0.2.3/24'), 'locked', 'a locked address is locked with a netmask too');
SELECT is(try(:'code', '::ffff:192.0.2.4'), 'ok', 'IPv4 addresses in IPv6 form are not one /64');
SELECT tests.gives('host', $$SELECT wicket.clear_lockout('192.0.2.3')$$, 'true');
SELECT tests.gives('host', $$SELECT wicket.clear_lockout('192.0.2.3')$$, 'false');
SELECT tests.gives('host', $$SELECT wicket.clear_lockout(NULL)$$, 'false');
SELECT is(guess('192.0.2.3', 1, 10), 'invalid', 'a cleared address has ten tries again');
SELECT is(try(:'code', '192.0.2.3'), 'locked', 'a cleared address is locked again after ten tries');

SELECT is(string_agg(DISTINCT try('stale' || repeat(' ', n), '192.0.2.5'), ','), 'invalid',
          'one wrong string, tried 30 times, does not lock the address')
FROM generate_series(1, 30) AS n;
SELECT is(guess('192.0.2.5', 1, 8) || try(:'code', '192.0.2.5'), 'invalidok', 'a repeated wrong string is counted once');

SELECT is(string_agg(DISTINCT guess(format('2001:db8:0:1:%s::1', n)::inet, n, n), ','), 'invalid', 'ten addresses of a /64')
FROM generate_series(1, 10) AS n;
SELECT is(try(:'code', '2001:db8:0:1:ffff::'), 'locked', 'wrong codes from one IPv6 /64 lock all of it');
SELECT is(try(:'code', '2001:db8:0:2::1'), 'ok', 'a locked IPv6 /64 does not lock the next');

DO $$
BEGIN
    FOR n IN 1 .. 10 LOOP
        PERFORM guess('192.0.2.6', n, n);
        ROLLBACK;
    END LOOP;
END
$$;
SELECT is(try(:'code', '192.0.2.6'), 'locked', 'ten failures, each rolled back, lock the eleventh attempt');

-- The first failure sets the window, which later ones do not move.
SELECT wicket_private.settle_attempt(wicket_private.counted_address('192.0.2.7'), 'first', '50 ms') AS counted \gset
SELECT guess('192.0.2.7', 1, 9) AS guessed, pg_sleep(0.06) AS slept \gset
SELECT is(try(:'code', '192.0.2.7'), 'ok', 'a lockout ends with the window of its first failure');

-- Seats and members
SELECT code, code_id FROM wicket.issue_code('t:ana', 'guest', max_members => 1) \gset one_
SELECT member_key FROM wicket.redeem_code(:'one_code', '192.0.2.8', 'Vi') \gset
SELECT is(string_agg(DISTINCT wicket.redeem_code(:'one_code', '192.0.2.8', 'Vi')::text, ','), '(full,,,,)',
          'a name resumes no member, and full is no failure')
FROM generate_series(1, 12);
SELECT is((wicket.redeem_code(:'one_code', '192.0.2.9', member_key => :'member_key')).status, 'ok',
          'a member key gets its holder into a full code');
SELECT is((wicket.redeem_code(:'one_code', '192.0.2.9', member_key => :'first_member_key')).status, 'full',
          'a member key from another code gets no one into a full code');

CREATE FUNCTION resume(code text, member_key text) RETURNS text LANGUAGE sql
RETURN tests.run('host', format($$SELECT status FROM wicket.redeem_code(%L, '192.0.2.30', NULL, %L)$$, code, member_key));

SELECT guess('192.0.2.30', 1, 10) AS guessed \gset
SELECT is(resume(:'one_code', :'member_key'), 'ok', 'a seated member with the right code enters at a locked address');
SELECT is(resume(:'code', :'member_key'), 'locked', 'a member key passes a lockout for its own code alone');
SELECT is(resume(:'one_code', key), 'locked', 'a key of no member passes no lockout')
FROM unnest(ARRAY['', 'wkm_' || repeat('0', 64), :'member_key' || repeat(' ', 8192)]) AS key;
SELECT is(string_agg(DISTINCT resume('WRONG-' || n, :'member_key'), ',') || resume(:'one_code', :'member_key'), 'lockedok',
          'a member''s own few typos do not shut it out')
FROM generate_series(1, 8) AS n;
SELECT is(resume(NULL, :'member_key') || resume(:'one_code', :'member_key'), 'lockedlocked', 'a member has ten tries of its own');
SELECT is(resume(:'code', :'first_member_key'), 'ok', 'one member''s failures do not lock another');

SET wicket.max_wrong_codes = 25;
SELECT is(guess('192.0.2.31', 1, 24) || guess('192.0.2.31', 20, 24) || try(:'code', '192.0.2.31'), 'invalidinvalidok',
          'a higher limit allows more wrong codes, and a repeated one counts once');
SELECT is(guess('192.0.2.31', 25, 25) || try(:'code', '192.0.2.31'), 'invalidlocked', 'the higher limit locks');
RESET wicket.max_wrong_codes;
SELECT tests.gives('host', $$SELECT set_config('wicket.max_wrong_codes', '99', true)$$, 'ERROR 42501');

-- Bans
SELECT tests.gives('user t:ana', $$
    INSERT INTO wicket.banned_ips (owner_id, ip, reason, expires_at)
    VALUES ('t:ana', '198.51.100.0/25', 'spam', NULL), ('t:ana', '2001:db8:bad::/48', NULL, now() + '1 day'),
           ('t:ana', '::ffff:203.0.113.0/126', NULL, NULL), ('t:ana', '203.0.113.9', NULL, now())$$, '4 rows');
SELECT is(try(:'code', ip) || ' ' || open_public('t:ana', ip), status || ' ' || status, format('%s is %s', ip, status))
FROM (VALUES ('198.51.100.127'::inet, 'banned'), ('198.51.100.128', 'ok'), ('::ffff:198.51.100.1', 'banned'),
             ('198.51.100.1/8', 'banned'), ('2001:db8:bad:1::1', 'banned'), ('2001:db8:bae::1', 'ok'),
             ('203.0.113.3', 'banned'), ('203.0.113.4', 'ok'), ('203.0.113.9', 'ok')) AS t (ip, status);
SELECT is(try(:'bo_code', '198.51.100.1'), 'ok', 'a ban is one owner''s');
SELECT is(try('WRONG', '198.51.100.1'), 'invalid', 'the status invalid comes before banned');
SELECT is(try(:'one_code', '198.51.100.1'), 'banned', 'the status banned comes before full');
SELECT tests.gives('user t:bo', 'SELECT count(*) FROM wicket.banned_ips', '0');
SELECT tests.gives('user t:bo', $$INSERT INTO wicket.banned_ips VALUES ('t:ana', '198.51.100.0/25')$$, 'ERROR 42501');
SELECT tests.gives('token ' || :'first_token', 'DELETE FROM wicket.banned_ips', '0 rows');
SELECT tests.gives('user t:ana', 'DELETE FROM wicket.banned_ips', '4 rows');
SELECT is(try(:'code', '198.51.100.1'), 'ok', 'an address whose ban is lifted is admitted');
SELECT is(count(*), 8::bigint, 'bans are audited') FROM wicket.audit_log WHERE event LIKE 'banned_ips.%';

-- No code
SELECT token FROM wicket.open_public_session('t:ana', '192.0.2.20') \gset public_
SELECT token FROM wicket.open_public_session('t:ana', '192.0.2.20', 'acme') \gset byoai_
BEGIN;
SET LOCAL ROLE wicket_host;
SELECT wicket.act_as_token(:'public_token') AS bound, wicket.session_meta() #>> '{pg-wicket/visitor,mode}' AS public_mode \gset
ROLLBACK AND CHAIN;
SET LOCAL ROLE wicket_host;
SELECT wicket.act_as_token(:'byoai_token') AS bound, wicket.session_meta() #>> '{pg-wicket/visitor,mode}' AS byoai_mode \gset
ROLLBACK;
SELECT is(:'public_mode' || ' ' || :'byoai_mode', 'public byoai',
          'a session with no code has the mode public, or byoai with a provider');
SELECT is(open_public(owner_id, ip, provider), 'invalid', why)
FROM (VALUES ('t:bo', '192.0.2.20'::inet, NULL, 'no public role'), ('t:none', '192.0.2.20', NULL, 'no such owner'),
             (NULL, '192.0.2.20', NULL, 'a NULL owner'), (repeat('x', 9000), '192.0.2.20', NULL, 'a huge owner'),
             ('t:ana', NULL, NULL, 'no address'), ('t:ana', '192.0.2.20', 'other', 'an unlisted provider'))
     AS t (owner_id, ip, provider, why);
BEGIN;
SELECT count(*) FILTER (WHERE open_public('t:ana', format('2001:db8:7::%s', n)::inet) = 'ok') AS opened
FROM generate_series(1, 125) AS n \gset
ROLLBACK;
SELECT is(:opened, 120, 'an address opens 120 public sessions a minute');
SELECT is(open_public('t:ana', '2001:db8:7::'), 'locked',
          'public sessions count against an address even if they are rolled back');
SELECT is(try(:'code', '2001:db8:7::'), 'ok', 'too many public sessions do not lock an address out of codes');

UPDATE wicket.users SET disabled_at = now() WHERE id = 't:ana';
SELECT is(try(:'code', '192.0.2.21') || open_public('t:ana', '192.0.2.21'), 'invalidinvalid',
          'a disabled owner admits no one, with a code or without');

SELECT tests.gives('client', 'SELECT wicket.' || call, 'ERROR 42501')
FROM unnest(ARRAY[
    $$redeem_code('x', '192.0.2.1')$$, $$open_public_session('t:bo', '192.0.2.1')$$, $$clear_lockout('192.0.2.1')$$,
    $$throttle('x', 1, '1 hour')$$, $$allow_mail('x')$$, $$open_envelope('x', 'x')$$,
    $$open_owner_session('t:bo', '192.0.2.1')$$, $$verify_sigv1('x', 'GET', '/', '', '192.0.2.1')$$,
    $$redeem_embed_token('x', 'x', '192.0.2.1')$$]) AS call;

SELECT finish();
