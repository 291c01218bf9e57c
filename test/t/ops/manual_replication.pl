# Every SQL block in docs/replication.md works as printed, on the server that the page names for it.
use strict;
use warnings;

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;
use Wicket::Manual;
use Wicket::Test;

my $primary = new_node('primary', allows_streaming => 'logical');
my $source = $primary->connstr . ' dbname=postgres';
my @blocks = slurp_file('docs/replication.md') =~ s/host=publisher dbname=app/$source/r =~ /^(```sql\n.*?^```\n(?:```text\n.*?^```\n)?)/gms;

sub run_next_block
{
	my ($node, $name) = @_;

	run_steps($node, $name, steps_in(shift @blocks // die "the page has no block for $name"));
	return;
}

sub new_subscriber
{
	my $node = new_node($_[0], bare => 1);

	$node->append_conf('postgresql.conf', 'wal_retrieve_retry_interval = 10ms');
	$node->reload;
	return $node;
}

sub wait_for_copy
{
	$_[0]->poll_query_until('postgres', q{SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel}) or die 'the copy did not end';
	return;
}

sub is_member { return $_[0]->safe_psql('postgres', "SELECT wicket.can_access_agent_group('$_[1]', 'support')") }

$primary->backup('base');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($primary, 'base', has_streaming => 1);
$standby->start;
$primary->append_conf('postgresql.conf', "synchronous_standby_names = 'standby'\nsynchronous_commit = local");
$primary->reload;
$primary->poll_query_until('postgres', q{SELECT sync_state = 'sync' FROM pg_stat_replication}) or die 'the standby is not synchronous';

run_next_block($primary, 'granting on the primary');
$primary->wait_for_catchup($standby);
run_next_block($standby, 'checking on the standby');
run_next_block($primary, 'revoking synchronously');
is(is_member($standby, 'slack:cy'), 'f', 'the revocation holds on the standby once it has committed');
$standby->stop;

my $shard = new_subscriber('shard');
run_next_block($primary, 'publishing');
run_next_block($shard, 'subscribing');
wait_for_copy($shard);
run_next_block($shard, 'reading on the subscriber');

my $dump = PostgreSQL::Test::Utils::tempdir() . '/dump.sql';
system_or_bail('pg_dump', '-f', $dump, $shard->connstr('postgres'));
$shard->stop;
$shard = new_subscriber('restored');
$shard->safe_psql('postgres', slurp_file($dump));
run_next_block($shard, 'copying the tables again');
wait_for_copy($shard);
is(is_member($shard, 'slack:bo'), 't', 'a restored subscriber answers after the new copy');

run_next_block($shard, 'promoting the subscriber');
is($shard->safe_psql('postgres', q{SELECT wicket.add_member('slack:cy', 'support')}), 't', 'a promoted subscriber takes writes');

run_next_block($primary, $_) for 'binding by token', 'binding by a claim', "a gateway's request";

is(join('', @blocks), '', 'no block of the page goes unrun');

done_testing();
