# pg_upgrade to a newer major version keeps every row and every decision.
use strict;
use warnings;

use File::Basename 'dirname';
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;
use Wicket::Test;

my $new_bindir = $ENV{SCRATCH_NEW_BINDIR}
  or plan skip_all => 'set WICKET_NEW_PG_CONFIG to the pg_config of the PostgreSQL to upgrade to';

my $old = new_node('old', allows_streaming => 'logical');
load_fixtures($old);
$old->safe_psql('postgres', 'SELECT wicket.sweep()');
my $decisions = fixture_decisions($old);
my $rows = extension_rows($old, 'postgres');
my $findings = $old->safe_psql('postgres', 'SELECT * FROM wicket.doctor()');

# A second database subscribes to the first.
$old->safe_psql(
	'postgres', q{
	CREATE DATABASE shard;
	CREATE PUBLICATION wicket FOR TABLES IN SCHEMA wicket, wicket_private});
$old->safe_psql('shard',
	"CREATE EXTENSION pg_wicket; CREATE SUBSCRIPTION shard CONNECTION '@{[ $old->connstr ]} dbname=postgres' PUBLICATION wicket WITH (create_slot = false, enabled = false)");

my $old_bindir = dirname((grep { -x } map { "$_/postgres" } split /:/, $ENV{PATH})[0]);
my $had_checksums = $old->safe_psql('postgres', 'SHOW data_checksums') eq 'on';

# Recent minor releases, such as 15.20, give every column an option that earlier ones
# of a later major version, such as 18.6, refuse. No table at all could be upgraded.
if (slurp_file("$new_bindir/pg_dump") !~ /pg_attver/)
{
	$old->safe_psql($_, q{UPDATE pg_attribute SET attoptions = NULL WHERE attoptions::text ~ '^.pg_attver=[0-9]+.$'})
	  for qw(postgres template1 shard);
}
$old->stop;

my $new = PostgreSQL::Test::Cluster->new('new', install_path => dirname($new_bindir));
my @checksums = $had_checksums ? '--data-checksums' : $new->pg_version >= 18 ? '--no-data-checksums' : ();
$new->init(extra => [ '--no-locale', '--encoding', $ENV{ENCODING}, @checksums ]);
command_ok(
	[   "$new_bindir/pg_upgrade", '--no-sync', '--socketdir', $new->host,
		'-b', $old_bindir, '-d', $old->data_dir, '-p', $old->port,
		'-B', $new_bindir, '-D', $new->data_dir, '-P', $new->port
	],
	'upgrades from ' . $old->pg_version . ' to ' . $new->pg_version);
diag(slurp_file($_) =~ /^.*error.*\n/gim) for glob $new->data_dir . '/pg_upgrade_output.d/*/log/*.log';
$new->start;

is_deeply(extension_rows($new, 'postgres'), $rows, 'the upgraded database has the same rows');
is(fixture_decisions($new), $decisions, 'the upgraded database gives the same decisions');
is($new->safe_psql('postgres', 'SELECT * FROM wicket.doctor()'), $findings, 'doctor finds nothing new');

is( last_line(
		$new, undef, q{
		SELECT wicket.can_access_agent_group('f:member', 'one') AS before \gset
		SELECT wicket.remove_member('f:member', 'one');
		SELECT wicket.sweep();
		SELECT :'before', wicket.can_access_agent_group('f:member', 'one')}),
	't|f',
	'changes and sweeps go on');

# IPC::Run remembers where it first found a program, which may be the old installation.
like(($new->psql('shard', q{SELECT wicket.can_access_agent_group('f:member', 'one')}))[2],
	qr/this subscriber does not have all of pg_wicket's tables/, 'a subscriber that has lost its tables answers no check');

my $dump = PostgreSQL::Test::Utils::tempdir() . '/dump';
$new->command_ok([ $new->installed_command('pg_dump'), '-f', $dump, 'postgres' ], 'the upgraded database dumps');
$new->safe_psql('postgres', 'CREATE DATABASE restored');
$new->command_ok([ $new->installed_command('psql'), '-Xq', '-v', 'ON_ERROR_STOP=1', '-f', $dump, 'restored' ],
	"the upgraded database's dump restores");
is_deeply(extension_rows($new, 'restored'), extension_rows($new, 'postgres'), "the upgraded database's dump has all of its rows");

done_testing();
