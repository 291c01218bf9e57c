# A standby decides as its primary does, refuses to write, and once promoted spends nothing again.
use strict;
use warnings;

use PostgreSQL::Test::Cluster;
use Test::More;
use Wicket::Entry;
use Wicket::Replica;
use Wicket::Test;

my $primary = new_node('primary', allows_streaming => 1);
$primary->backup('base');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($primary, 'base', has_streaming => 1);
$standby->start;

sub replay
{
	my $result = $primary->safe_psql('postgres', @_);
	$primary->wait_for_catchup($standby, 'replay', $primary->lsn('flush'));
	return $result;
}

sub kept { return $primary->safe_psql('postgres', "SELECT value FROM kept WHERE name = '$_[0]'") }

load_fixtures($primary);
my $writes = writing_calls($primary);
replay('CREATE ROLE host LOGIN IN ROLE wicket_host');
is(fixture_checks($standby), fixture_checks($primary), 'users, agents and visitors get the same answers on a standby');

my %on_standby = (
	%$writes,
	guard_table => q{SELECT wicket.guard_table('notes', 'pay', '{body}')},
	unguard_table => q{SELECT wicket.unguard_table('payments')},
	protect_by_agent_group => q{SELECT wicket.protect_by_agent_group('kept', 'name')},
	protect_by_corpus => q{SELECT wicket.protect_by_corpus('kept', 'name', 'value')},
	protect_by_parent => q{SELECT wicket.protect_by_parent('kept', 'name')},
	declare_unprotected => q{SELECT wicket.declare_unprotected('kept_count', 'harmless')},
	unprotect => q{SELECT wicket.unprotect('notes')},
	sweep => q{SELECT wicket.sweep()},
	invalidate_credentials => q{SELECT wicket.invalidate_credentials()},
	prune_audit => q{SELECT wicket.prune_audit(now())});
like(error_of($standby, $on_standby{$_}), qr/^25006: cannot .* (in a read-only transaction|during recovery)$/, "$_ says that it must write")
  for sort keys %on_standby;

is(join(' ', grep { !$on_standby{$_} } writing_functions($standby)), 'run_sql', 'no other function writes, but for run_sql if it is asked to');
is( $standby->safe_psql('postgres', q{SELECT wicket.throttle('k', 1, '1 hour') FROM generate_series(1, 2)}),
	"t\nf", 'a standby throttles for itself');

my $reader = $standby->background_psql('postgres', on_error_stop => 0);
my $look = q{SELECT (wicket.current_actor()).kind, wicket.can_use('f.book'), (SELECT string_agg(uri, ' ') FROM documents)};
my $token = replay("SELECT token FROM wicket.issue_code('f:tenant', 'guest', 'Late') AS c, wicket.redeem_code(c.code, '192.0.2.1')");

$reader->query_safe("BEGIN; SET LOCAL ROLE wicket_client; SELECT wicket.act_as_token('$token')");
is($reader->query_safe($look), 'visitor|f|blog://c', 'a visitor reads its corpus on a standby');
replay(q{SELECT wicket.rotate_code(id) FROM wicket.access_codes WHERE label = 'Late'});
$reader->query($look);
like($reader->{stderr}, qr/no longer valid/, "a replayed rotation ends a visitor's session on a standby");
$reader->{stderr} = '';
is($reader->query_safe("ROLLBACK; SELECT wicket.can_access_agent_group('f:member', 'one')"), 't', 'a member is cached');

# Each of these is spent on the primary.
my ($signed, $unspent) = signed_calls($primary, 'f:signer', 'first', 'second');
my $embedded = embed_call($primary, 'f:signer');
my $seat = call('redeem_code', replay(q{SELECT code FROM wicket.issue_code('f:signer', 'public', max_members => 1)}), '192.0.2.1');
my $spend = as_actor("act_as_agent('one')",
	q{SELECT reason FROM wicket.guard_decide('pay', '{"cents": 102}', '} . kept('approval 102') . "')");

is(join(' ', statuses($primary, $signed, $embedded, $seat), last_line($primary, undef, $spend)),
	'ok ok ok approved', 'a nonce, a jti, a seat and a grant are spent');
replay('SELECT');
$primary->stop('immediate');
$standby->promote;

is(join(' ', statuses($standby, $signed, $embedded, $seat), last_line($standby, undef, $spend)),
	'invalid invalid full already_spent', 'a nonce, a jti, a seat and a grant stay spent after a promotion');
like(error_of($standby, as_actor("act_as_agent('one')", 'INSERT INTO payments VALUES (102)')),
	qr/^42501/, 'a spent grant covers no row after a promotion');
is((statuses($standby, $unspent))[0], 'ok', 'an unspent nonce works');

$standby->safe_psql('postgres', q{SELECT wicket.remove_member('f:member', 'one')});
is($reader->query_safe(q{SELECT wicket.can_access_agent_group('f:member', 'one')}),
	'f', 'a session from before the promotion sees a revocation from after it');

$reader->quit;
done_testing();
