# What the Perl tests share.
package Wicket::Test;

use strict;
use warnings;

use Exporter 'import';
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;

our @EXPORT = qw(new_node last_line extension_rows extension_schema load_fixtures fixture_decisions);

# A running server with pg_wicket in database postgres, unless bare is set.
sub new_node
{
	my ($name, %options) = @_;
	my $bare = delete $options{bare};
	my $node = PostgreSQL::Test::Cluster->new($name);

	# Copying is much quicker than initdb. Cluster.pm can do so itself only from PostgreSQL 17 on.
	my $run = \&PostgreSQL::Test::Utils::system_or_bail;
	local *PostgreSQL::Test::Utils::system_or_bail = sub {
		return $run->($_[0] eq 'initdb' && !$options{extra} ? ('cp', '-RPp', $ENV{NODE_TEMPLATE}, $node->data_dir) : @_);
	};
	$node->init(%options);

	# Cluster.pm gives a primary 1 MB, which the extension's catalog rows alone overflow. In PostgreSQL 15
	# each table that a subscriber has copied keeps a replication origin until the apply worker drops
	# it, and max_replication_slots bounds those.
	$node->append_conf('postgresql.conf', "shared_buffers = 32MB\nmax_replication_slots = 100");
	$node->start;
	$node->safe_psql('postgres', 'CREATE EXTENSION pg_wicket') unless $bare;
	return $node;
}

# The last line of a script's output, run as a login, or undef for the superuser.
sub last_line
{
	my ($node, $role, $script) = @_;
	my $output = $node->safe_psql('postgres', $script, extra_params => [ $role ? ('-U', $role) : () ]);

	return (split /\n/, $output)[-1] // '';
}

# Every row that a dump should hold, by table; the catalog says which tables.
sub extension_rows
{
	my ($node, $database) = @_;
	my $output = $node->safe_psql(
		$database, q{
		SELECT format('SELECT %L', '-- ' || c.oid::regclass), format('SELECT t::text FROM %s AS t %s ORDER BY 1', c.oid::regclass, t.filter)
		FROM pg_class AS c
		LEFT JOIN (SELECT unnest(extconfig), unnest(extcondition) FROM pg_extension) AS t (oid, filter) USING (oid)
		WHERE c.relkind = 'r' AND c.relnamespace::regnamespace::text IN ('wicket', 'wicket_private')
		  AND t.filter IS DISTINCT FROM 'WHERE false' \gexec});
	my (undef, %rows) = split /^-- (wicket\S+)(?:\n|\z)/m, $output, -1;

	chomp for values %rows;
	return \%rows;
}

# The extension's objects as pg_dump writes them, and what it registers for dumps.
# pg_dump leaves out an extension's members, so a copy of the database disowns them.
sub extension_schema
{
	my ($node, $database) = @_;
	my $file = PostgreSQL::Test::Utils::tempdir() . '/schema';

	$node->safe_psql('template1', "CREATE DATABASE disowned TEMPLATE $database");
	my $members = $node->safe_psql(
		'disowned', q{
		SELECT t.oid::regclass::text, filter FROM pg_extension, unnest(extconfig, extcondition) AS t (oid, filter) ORDER BY 1;
		DELETE FROM pg_init_privs WHERE privtype = 'e';
		WITH member AS (DELETE FROM pg_depend WHERE deptype = 'e' RETURNING *)
		SELECT pg_describe_object(classid, objid, 0) FROM member ORDER BY 1});
	$node->run_log([ 'pg_dump', '--schema-only', '--schema=wicket|wicket_private', '-f', $file, $node->connstr('disowned') ]);
	$node->safe_psql('template1', 'DROP DATABASE disowned');
	return [ grep { !/^(--|\\(un)?restrict|$)/ } split /\n/, "$members\n" . slurp_file($file) ];
}

sub run_fixture_files
{
	my ($node, $suffix, $folder) = @_;
	$folder //= 'test/fixtures';
	my @files = grep { -e } map { "$folder/$_$suffix.sql" } qw(access guard agents codes entry query);

	return join "\n", map { $node->safe_psql('postgres', slurp_file($_)) } @files;
}

# Fills the extension's tables through its own functions.
sub load_fixtures
{
	my ($node, $folder) = @_;
	return run_fixture_files($node, '', $folder);
}

# What the fixtures' actors may do, as text. It changes nothing.
sub fixture_decisions
{
	my ($node, $folder) = @_;
	return run_fixture_files($node, '_decisions', $folder);
}

1;
