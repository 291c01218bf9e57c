# ALTER EXTENSION UPDATE gives what CREATE EXTENSION does, and keeps the data: from
# each release in test/releases, and to a version that exists only in this test.
use strict;
use warnings;

use File::Basename 'basename';
use File::Copy 'copy';
use File::Path 'make_path';
use PostgreSQL::Test::Utils;
use Test::More;
use Wicket::Test;

my $node = new_node('main', bare => 1);
my ($current) = slurp_file('pg_wicket.control') =~ /^default_version = '(.*)'/m;
my $extension_dir = (run_command([ 'pg_config', '--sharedir' ]))[0] . '/extension';
my @added;

BAIL_OUT("$extension_dir is not a scratch installation's") if index($extension_dir, $ENV{SCRATCH_DIR}) != 0;
END { unlink @added }

sub add_script
{
	my ($file) = @_;
	push @added, "$extension_dir/" . basename($file);
	copy($file, $added[-1]) or die "cannot install $file: $!";
	return;
}

sub create_database
{
	my ($name, $version) = @_;
	$node->safe_psql('template1', "DROP DATABASE IF EXISTS $name; CREATE DATABASE $name");
	$node->safe_psql($name, "CREATE EXTENSION pg_wicket VERSION '$version'");
	return;
}

# The objects, and the rows that the scripts insert, less their times.
sub installation
{
	my ($database) = @_;
	my $rows = $node->safe_psql(
		$database, q{
		SELECT format('SELECT %1$L, to_jsonb(t) - %2$L::text[] FROM %1$s AS t ORDER BY 2', c.oid::regclass,
		              ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = c.oid AND atttypid = 'timestamptz'::regtype))
		FROM pg_extension, pg_class AS c
		WHERE c.oid = ANY (extconfig) AND c.relkind = 'r' AND c.relname <> 'cache_changes' ORDER BY 1 \gexec});

	return [ @{ extension_schema($node, $database) }, split /\n/, $rows ];
}

sub updated_and_fresh
{
	my ($from, $to) = @_;
	create_database('fresh', $to);
	create_database('updated', $from);
	$node->safe_psql('updated', "ALTER EXTENSION pg_wicket UPDATE TO '$to'");
	return installation('updated'), installation('fresh');
}

sub check_update
{
	my ($from, $to, $fixtures) = @_;
	my ($updated, $fresh) = updated_and_fresh($from, $to);

	is_deeply($updated, $fresh, "$from to $to: the same as a fresh installation");

	create_database('postgres', $from);
	load_fixtures($node, $fixtures);
	my $decisions = fixture_decisions($node, $fixtures);
	my @tables = sort keys %{ extension_rows($node, 'postgres') };
	my $all_rows = join ' UNION ALL ', map { "SELECT '$_', to_jsonb(t) FROM $_ AS t" } @tables;

	is( $node->safe_psql(
			'postgres', qq{
			CREATE TEMP TABLE old (name, data) AS $all_rows;
			ALTER EXTENSION pg_wicket UPDATE TO '$to';
			SELECT * FROM old WHERE NOT EXISTS (
			    SELECT FROM ($all_rows) AS new (name, data) WHERE new.name = old.name AND new.data @> old.data)}),
		'',
		"$from to $to: no row or value is lost");
	is(fixture_decisions($node, $fixtures), $decisions, "$from to $to: the same decisions");
	return;
}

my @releases = map { basename($_) } glob 'test/releases/*';
is_deeply([ sort map { basename($_, '.sql') } glob 'sql/updates/*.sql' ],
	[ sort grep { $_ ne $current } @releases ], 'every earlier release has an update, and the reverse');
for my $release (grep { $_ ne $current } @releases)
{
	add_script("test/releases/$release/pg_wicket--$release.sql");
	check_update($release, $current, "test/releases/$release");
}

# Builds version 100.0.0 with the real Makefile. Its update comes in two steps,
# by way of a release 99.0.0.
sub build_next_version
{
	my ($in_sources, @steps) = @_;
	my $tree = PostgreSQL::Test::Utils::tempdir();
	my @scripts = ('pg_wicket--100.0.0.sql', "pg_wicket--$current--100.0.0.sql");

	system_or_bail('cp', '-R', 'Makefile', 'scripts', 'sql', $tree);
	make_path("$tree/sql/updates");
	append_to_file("$tree/pg_wicket.control", "default_version = '100.0.0'\n");
	append_to_file("$tree/sql/ops/99_next.sql", $in_sources);
	append_to_file("$tree/sql/updates/0.0.1.sql", "SELECT 'a step before the installed version'::integer;\n");
	append_to_file("$tree/sql/updates/$current.sql", $steps[0]);
	append_to_file("$tree/sql/updates/99.0.0.sql", $steps[1]);
	system_or_bail('make', '-s', '-C', $tree, @scripts);
	add_script("$tree/$_") for @scripts;
	return;
}

my $tables = q{
ALTER TABLE wicket.users ADD COLUMN locale text NOT NULL DEFAULT 'en';
CREATE TABLE wicket.teams (id text PRIMARY KEY, lead text REFERENCES wicket.users);
CALL wicket_private.register_table('wicket.teams');
CALL wicket_private.stamp_rows('wicket.teams');
};
my $functions = q{
CREATE FUNCTION wicket.team_count() RETURNS bigint LANGUAGE sql STABLE RETURN (SELECT count(*) FROM wicket.teams);
GRANT EXECUTE ON FUNCTION wicket.team_count TO wicket_host;
};

build_next_version($tables . $functions, $tables, $functions);
check_update($current, '100.0.0', 'test/fixtures');
is(last_line($node, undef, q{SELECT has_function_privilege('wicket_client', 'wicket.team_count()', 'EXECUTE')}),
	'f', 'a new function is not open to PUBLIC');

my %slips = (
	'a grant' => 'REVOKE ALL ON FUNCTION wicket.team_count FROM wicket_host;',
	'a dump filter' => q{SELECT pg_extension_config_dump('wicket.teams', 'WHERE false');},
	'an installed row' => q{DELETE FROM wicket_private.last_sweep;});
for my $slip (sort keys %slips)
{
	build_next_version($tables . $functions, $tables, $functions . $slips{$slip});
	my ($updated, $fresh) = updated_and_fresh($current, '100.0.0');
	ok("@$updated" ne "@$fresh", "the comparison notices $slip");
}

done_testing();
