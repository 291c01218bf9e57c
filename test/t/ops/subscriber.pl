# A logical subscriber decides as its publisher does, stays fresh, and spends nothing.
use strict;
use warnings;

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;
use Wicket::Replica;
use Wicket::Test;

my $publisher = new_node('publisher', allows_streaming => 'logical');
load_fixtures($publisher);
my $writes = writing_calls($publisher);
my ($publish) = slurp_file('docs/replication.md') =~ /^(CREATE ROLE replicator.*?)^```/ms;
$publisher->safe_psql('postgres', "$publish CREATE PUBLICATION everything FOR ALL TABLES");

sub subscribe
{
	my ($node, $publication) = @_;
	my ($name, $source) = ($node->name, $publisher->connstr . ' dbname=postgres user=replicator options=-crow_security=off');

	$node->append_conf('postgresql.conf', "wal_retrieve_retry_interval = 10ms\nmax_worker_processes = 16\nmax_logical_replication_workers = 8");
	$node->restart;
	$node->safe_psql('postgres', "CREATE SUBSCRIPTION $name CONNECTION '$source' PUBLICATION $publication WITH (disable_on_error)");
	$node->poll_query_until('postgres',
		q{SELECT bool_and(srsubstate = 'r') OR NOT bool_and(subenabled) FROM pg_subscription_rel, pg_subscription});
	is($node->safe_psql('postgres', 'SELECT subenabled FROM pg_subscription'), 't', "$publication: the first copy succeeds")
	  or die 'replication has stopped';
	return;
}

sub replicate
{
	my ($node, $sql) = @_;
	$publisher->safe_psql('postgres', $sql);
	$publisher->wait_for_catchup($node->name);
	return;
}

my $copy = new_node('whole', bare => 1);
my $schema = PostgreSQL::Test::Utils::tempdir() . '/schema.sql';
system_or_bail('pg_dump', '--schema-only', '--no-publications', '-f', $schema, $publisher->connstr('postgres'));
$copy->safe_psql('postgres', slurp_file($schema));
subscribe($copy, 'everything');
is_deeply(extension_rows($copy, 'postgres'), extension_rows($publisher, 'postgres'),
	'a subscriber holds the same rows, and no new ones');
is(fixture_checks($copy), fixture_checks($publisher), 'a subscriber gives the same answers');

like(error_of($copy, $writes->{$_}), qr/^25006: cannot write to table "\w+" on a logical subscriber$/,
	"$_ is refused on a subscriber")
  for sort keys %$writes;
like(error_of($copy, 'SELECT wicket.invalidate_credentials()'), qr/^25006/, 'invalidate_credentials is refused on a subscriber');
like(error_of($copy, 'TRUNCATE wicket.capability_settings'), qr/^25006/, 'a plain write is refused on a subscriber');

# Some of these fail, because an earlier one has taken what they need.
error_of($publisher, $writes->{$_}) for sort keys %$writes;
replicate(
	$copy, q{
	UPDATE wicket.actions SET expires_in = '1 day';
	SELECT wicket.revoke_code(id) FROM wicket.access_codes;
	DELETE FROM wicket.owners WHERE id = 'f:signer';
	SELECT wicket.prune_audit(now())});
is_deeply(extension_rows($copy, 'postgres'), extension_rows($publisher, 'postgres'), 'every kind of change arrives');

$copy->safe_psql('postgres', 'DROP SUBSCRIPTION whole');
my ($take_over) = slurp_file('docs/replication.md') =~ /^(SELECT setval.*?)^```/ms;
$copy->safe_psql('postgres', $take_over);
like(last_line($copy, undef, as_actor("act_as_agent('one')", q{SELECT effect FROM wicket.guard_decide('pay', '{"cents": 999}')})),
	qr/^hold$/, "without its subscription a subscriber can take the publisher's place");
$copy->stop;

# The shard has written to its own audit log, locks and change log before it subscribes.
my $shard = new_node('shard');
my $protect = q{
	CREATE TABLE NAME AS SELECT * FROM (VALUES ('one', 'first'), ('two', 'second')) AS t (g, body);
	GRANT SELECT ON NAME TO wicket_client;
	SELECT wicket.protect_by_agent_group('NAME', 'g');};
$shard->safe_psql('postgres', $protect =~ s/NAME/orders/gr . q{SELECT wicket_private.serialize_on('shared')});
$publisher->safe_psql('postgres', q{SELECT wicket_private.serialize_on('shared'), wicket.ensure_user('f', 'late')});
subscribe($shard, 'wicket');
is(error_of($shard, $protect =~ s/NAME/invoices/gr), 'none', 'a subscriber protects tables of its own');

my $reader = $shard->background_psql('postgres');
sub orders { return $reader->query_safe(q{SELECT coalesce(string_agg(body, ',' ORDER BY body), 'none') FROM orders}) }

$reader->query_safe(q{BEGIN; SET LOCAL ROLE wicket_host; SELECT wicket.act_as_user('f:late')});
is(orders(), 'none', 'a user with no grant sees nothing');
for my $step (
	[ q{SELECT wicket.add_member('f:late', 'one'), wicket.add_member('f:late', 'two')}, 'first,second', 'an insertion' ],
	[ q{UPDATE wicket.agent_group_members SET expires_at = now() WHERE agent_group_id = 'one'}, 'second', 'an update' ],
	[ q{SELECT wicket.remove_member('f:late', 'two')}, 'none', 'a deletion' ],
	[ q{SELECT wicket.add_member('f:late', 'two')}, 'second', 'a new grant' ],
	[ q{TRUNCATE wicket.agent_group_members}, 'none', 'a truncation' ],
	[ q{SELECT wicket.add_member('f:late', 'one')}, 'first', 'a grant after it' ])
{
	replicate($shard, $step->[0]);
	is(orders(), $step->[1], "$step->[2] reaches an open transaction");
}

# Two servers' transaction ids meet sooner or later. Here the publisher logs, and then prunes,
# the very entries that the reader has yet to see.
replicate($shard, q{SELECT wicket.remove_member('f:late', 'one')});
my $unread = $shard->safe_psql('postgres', 'SELECT max(xid) FROM wicket_private.cache_changes');
replicate(
	$shard, qq{
	INSERT INTO wicket_private.cache_changes (xid, seq) VALUES ($unread, 1) ON CONFLICT DO NOTHING;
	DELETE FROM wicket_private.cache_changes; DELETE FROM wicket_private.locks});
is(orders(), 'none', "the publisher's change log does not touch the subscriber's");
is($shard->safe_psql('postgres', 'SELECT FROM wicket.sweep(); SELECT tokens, bookkeeping > 0 FROM wicket.sweep()'),
	'0|t', "a subscriber's sweep prunes its own bookkeeping alone");
is($shard->safe_psql('postgres', q{SELECT count(*) FROM wicket.audit_log WHERE subject ~ 'orders|invoices'}),
	2, "the subscriber's own events are on record");

$reader->quit;
done_testing();
