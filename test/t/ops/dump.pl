# A dump restores, on a fresh cluster, to the same rows and the same decisions.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Test::More;
use Wicket::Test;

my $origin = new_node('origin');
load_fixtures($origin);
my $decisions = fixture_decisions($origin);
my $rows = extension_rows($origin, 'postgres');
like($decisions, qr/^\(user,f:admin,,,,\)\|first$/m, 'the fixtures decide something');
is_deeply([ grep { $rows->{$_} eq '' } sort keys %$rows ], [], 'test/fixtures fills every dumped table');

my $sequences = 'SELECT schemaname, sequencename, last_value FROM pg_sequences ORDER BY 1, 2';
my $doctor = 'SELECT * FROM wicket.doctor()';

is( $origin->safe_psql(
		'postgres', q{
		SELECT DISTINCT t.tgrelid::regclass
		FROM pg_extension, unnest(extconfig, extcondition) AS dumped (oid, filter)
		JOIN pg_trigger AS t ON t.tgrelid = dumped.oid AND t.tgenabled = 'O' AND t.tgtype & 4 <> 0
		                  AND t.tgname NOT IN ('publisher_only', 'needs_an_actor') AND strpos(pg_get_triggerdef(t.oid), 'new.at >= now()') = 0
		WHERE dumped.filter <> 'WHERE false'
		  AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = t.tgrelid AND tgname = '0_stamp')}),
	'',
	'every table with a foreign key or an INSERT trigger knows a restored row');

is( last_line(
		$origin, undef, q{
		BEGIN;
		INSERT INTO wicket.users (id, kind, created_at, stored_at) VALUES ('f:loaded', 'f', now(), '2020-01-01');
		INSERT INTO wicket.users (id) VALUES ('f:new');
		SELECT string_agg(subject, ' ') FROM wicket.audit_log WHERE at > now();
		ROLLBACK}),
	'f:new',
	'a load ends with its statement');

my $dump = PostgreSQL::Test::Utils::tempdir() . '/dump';
my %restore_with = (
	plain => [ 'psql', '-Xq', '-v', 'ON_ERROR_STOP=1', '-f' ],
	custom => [ 'pg_restore', '-j2', '--exit-on-error' ]);

for my $format (sort keys %restore_with)
{
	my $copy = new_node($format, bare => 1);

	$origin->command_checks_all([ 'pg_dump', "--format=$format", '-f', $dump, 'postgres' ],
		0, [], [qr/\A\z/], "$format: dumps with no warning");
	$copy->command_ok([ @{ $restore_with{$format} }, $dump, '-d', 'postgres' ], "$format: the dump restores");

	is_deeply(extension_rows($copy, 'postgres'), $rows, "$format: a restore gives the same rows, and no new ones");
	is(last_line($copy, undef, "SELECT array_agg(s) FROM ($_) AS s"),
		last_line($origin, undef, "SELECT array_agg(s) FROM ($_) AS s"), "$format: a restore gives the same $_")
	  for $sequences, $doctor;
	is(fixture_decisions($copy), $decisions, "$format: a restore gives the same decisions");
	is(last_line($copy, undef, q{SELECT wicket.add_member('f:admin', 'two')}), 't', "$format: sequences go on");
	$copy->stop;
}

# The flag is not needed, and it leaves the triggers that feed the cache off on a replica.
my $copy = new_node('triggers_off', bare => 1);
my $mend = q{SELECT fix FROM wicket.doctor() WHERE problem = 'a trigger of the extension is not as installed'};

$origin->command_ok([ 'pg_dump', '--format=custom', '-f', $dump, 'postgres' ], 'the database dumps a second time');
$copy->command_ok([ 'pg_restore', '--exit-on-error', @$_, '-d', 'postgres', $dump ], "the dump restores with @$_")
  for ['--section=pre-data'], [ '--data-only', '--disable-triggers' ], ['--section=post-data'];
like($copy->safe_psql('postgres', $mend), qr/ENABLE ALWAYS TRIGGER/, 'doctor finds the triggers that this has reset');
$copy->safe_psql('postgres', "$mend \\gexec");
is($copy->safe_psql('postgres', $doctor), $origin->safe_psql('postgres', $doctor),
	"doctor's fixes mend the triggers that a restore has reset");
is(fixture_decisions($copy), $decisions, 'a mended restore gives the same decisions');

done_testing();
