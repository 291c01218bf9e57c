# The counters under parallel guesses, floods, a restart and a standby.
use strict;
use warnings;

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;
use Wicket::Entry;
use Wicket::Test;

my $node = new_node('primary', allows_streaming => 1);
$node->append_conf('postgresql.conf', 'max_connections = 40');
$node->restart;
my $code = add_owner($node)->{code};

sub sql { return last_line($node, undef, @_) }
sub redeem { return status($node, 'redeem_code', @_) }

is_deeply(
	race($node, map { call('redeem_code', "WRONG-$_", '192.0.2.1') } 1 .. 24),
	{ invalid => 10, locked => 14 },
	'a burst gets ten guesses, even as the first use of the store');

redeem("WRONG-$_", '192.0.2.2') for 1 .. 9;
is_deeply(race($node, (call('redeem_code', $code, '192.0.2.2')) x 16), { ok => 16 }, 'a crowd with right codes is not locked');

my $three_seats = sql(q{SELECT code FROM wicket.issue_code('t:ana', 'public', max_members => 3)});
is_deeply(race($node, (call('redeem_code', $three_seats, '192.0.2.3')) x 8), { ok => 3, full => 5 },
	'a race takes no more seats than there are');

sql('CREATE DATABASE other');
is( $node->safe_psql('other', q{CREATE EXTENSION pg_wicket; SELECT status FROM wicket.redeem_code('x', '192.0.2.1')}),
	'invalid', 'another database counts for itself');

my $FLOOD = 'generate_series(1, 100000) AS n';

sql(q{SELECT wicket.throttle('lowered', 5, '1 hour'), wicket.throttle('lowered', 1, '1 hour')});
cmp_ok(sql(qq{SELECT min(n) FILTER (WHERE NOT wicket.throttle(n::text, 1, '1 hour')) FROM $FLOOD}),
	'>', 55000, 'throttles at their limit fill most of the store before one is refused');
is(sql(qq{SELECT bool_or(wicket.throttle(n::text, 1, '1 hour')) FROM $FLOOD}), 'f',
	'a flood evicts no throttle that is at its limit');
is(sql(q{SELECT count(*) FILTER (WHERE wicket.throttle('lowered', 5, '1 hour')) FROM generate_series(1, 9)}),
	4, 'a flood does not evict a throttle whose limit was lowered to its count');
is( join(' ', redeem($code, '192.0.2.4'), status($node, 'open_public_session', 't:ana', '192.0.2.4'), sql(q{SELECT wicket.allow_mail('a')})),
	'ok ok t',
	'the other kinds of counter are untouched');

is($node->safe_psql('other', q{SELECT bool_and(wicket.throttle(n::text, 1, '1 hour')) FROM generate_series(1, 40000) AS n}),
	't', "a flood leaves another database's throttles untouched");

my $FINDING = q{FROM wicket.doctor() WHERE problem ~ 'counter'};
is($node->safe_psql('other', "SELECT object $FINDING"), '', 'doctor is silent while there is room');
is(sql("SELECT object $FINDING"), 'throttles', 'doctor names a kind of counter that is nearly full');
sql("SELECT fix $FINDING \\gexec");
is(sql(q{SELECT bool_or(wicket.throttle(n::text, 1, '1 hour')) FROM generate_series(1, 50000) AS n}),
	'f', "doctor's fix for a full store keeps every count");
is(sql(q{SELECT bool_and(wicket.throttle('new' || n, 1, '1 hour')) FROM generate_series(1, 20000) AS n}),
	't', "doctor's fix makes room with no restart");
is(sql("SELECT object $FINDING"), '', "doctor's fix ends the finding");
sql('ALTER DATABASE postgres RESET wicket.counter_slots');

sql('DROP DATABASE other; CREATE DATABASE third');
is($node->safe_psql('third', q{CREATE EXTENSION pg_wicket; SELECT wicket.throttle('1', 1, '1 hour')})
	  . sql(q{SELECT wicket.throttle('1', 1, '1 hour')}),
	'tf', "freeing a dropped database's counters leaves the others'");

redeem("WRONG-$_", '192.0.2.6') for 1 .. 7;
is(sql('SET wicket.max_wrong_codes = 5; SELECT status FROM ' . call('redeem_code', $code, '192.0.2.6')),
	'locked', 'a lowered limit locks an address that is past it');

is(sql(qq{SELECT bool_and(wicket_private.settle_attempt(n::text, 'x')) FROM $FLOOD}), 't', 'single failures evict each other');
is(redeem($code, '192.0.2.1'), 'locked', 'single failures do not evict a locked address');
is(redeem('WRONG-10', '192.0.2.2') . redeem($code, '192.0.2.2'), 'invalidlocked',
	'single failures do not evict an address with more failures');

sql(qq{SELECT count(wicket_private.settle_attempt(n::text, int4send(guess)))
       FROM (SELECT n, generate_series(1, 10) AS guess FROM $FLOOD) AS attempts});
is(redeem($code, '192.0.2.1'), 'locked', 'a flood of lockouts lifts none');
is(sql(q{SELECT wicket_private.forget_failures(wicket_private.counted_address('192.0.2.6'))}), 't',
	'a flood does not evict an address that a lowered limit has locked');
is(redeem('WRONG', '192.0.2.5') . redeem($code, '192.0.2.5'), 'lockedlocked', 'with no room, right and wrong codes are alike');

sub spend_nonces
{
	my ($kind) = @_;
	return qq{SELECT string_agg(DISTINCT wicket_private.spend_nonce('$kind nonces', '$kind', n::text, now()), ' ') FROM $FLOOD};
}

is(sql('BEGIN; SAVEPOINT s;' . spend_nonces('embed') . '; ROLLBACK TO s; COMMIT'), 'locked ok', 'rolled-back nonces fill the store');
is(sql(spend_nonces('embed')), 'invalid locked', 'no rolled-back nonce is evicted');

my $spend_half = q{SELECT string_agg(DISTINCT wicket_private.spend_nonce('key nonces', 'key', n::text, now()), ' ')
                   FROM generate_series(%d, %d + 39999) AS n};
is(sql(sprintf $spend_half, $_, $_), 'ok', 'committed nonces make room for more') for 1, 40001;
is(sql(sprintf $spend_half, 1, 1), 'invalid', 'committed nonces stay spent when they make room');

$node->restart;
is(redeem($code, '192.0.2.1'), 'ok', 'a restart starts the counters afresh');

done_testing();
