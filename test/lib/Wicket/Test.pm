# What the Perl tests share.
package Wicket::Test;

use strict;
use warnings;

use Exporter 'import';
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;

our @EXPORT = qw(new_node last_line extension_rows load_fixtures fixture_decisions);

# A running server with pg_wicket in database postgres, unless bare is set.
sub new_node
{
	my ($name, %options) = @_;
	my $bare = delete $options{bare};
	my $node = PostgreSQL::Test::Cluster->new($name);

	$node->init(extra => [ '--no-locale', '--encoding', $ENV{ENCODING} ], %options);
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
	my %rows;
	my $tables = $node->safe_psql(
		$database, q{
		SELECT c.oid::regclass, t.filter FROM pg_class AS c
		LEFT JOIN (SELECT unnest(extconfig), unnest(extcondition) FROM pg_extension) AS t (oid, filter) USING (oid)
		WHERE c.relkind = 'r' AND c.relnamespace::regnamespace::text IN ('wicket', 'wicket_private')
		  AND t.filter IS DISTINCT FROM 'WHERE false'});

	for my $line (split /\n/, $tables)
	{
		my ($table, $filter) = split /\|/, $line, 2;

		$rows{$table} = $node->safe_psql($database, "SELECT t::text FROM $table AS t $filter ORDER BY 1");
	}
	return \%rows;
}

sub run_fixture_files
{
	my ($node, $suffix) = @_;
	my @files = grep { -e } map { "test/fixtures/$_$suffix.sql" } qw(access guard agents codes entry);

	return join "\n", map { $node->safe_psql('postgres', slurp_file($_)) } @files;
}

# Fills the extension's tables through its own functions.
sub load_fixtures
{
	my ($node) = @_;
	return run_fixture_files($node, '');
}

# What the fixtures' actors may do, as text. It changes nothing.
sub fixture_decisions
{
	my ($node) = @_;
	return run_fixture_files($node, '_decisions');
}

1;
