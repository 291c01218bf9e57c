# Loads data sets. Each has a database, which starts as a copy of its parent's.
package Bench::Data;

use strict;
use warnings;
use Time::HiRes 'time';

use Bench::Settings qw($BENCH_DIR $SEED $IDS);

my %databases;

sub psql
{
	my ($database, @arguments) = @_;

	system('psql', '-Xq', '-v', 'ON_ERROR_STOP=1', '-o', '/dev/null', '-d', $database, @arguments) == 0
	  or die "psql failed\n";
	return;
}

sub parent_of
{
	my ($name) = @_;

	return if $name eq 'common';
	open my $file, '<', "$BENCH_DIR/$name.sql" or die "cannot read data set bench/$name.sql: $!\n";
	return <$file> =~ /^-- extends: *(\S+)/ ? $1 : 'common';
}

sub load
{
	my ($name, $scale) = @_;
	my $parent = parent_of($name);
	my $template = $parent ? database($parent, $scale) : 'template0';
	my $database = "$name at $scale";
	my $start = time;

	print STDERR "Loading $database" if $parent;
	psql('postgres', '-c', qq{CREATE DATABASE "$database" TEMPLATE "$template" STRATEGY file_copy});
	psql($database, '-v', "scale=$scale", '-v', "seed=$SEED", '-v', "ids=$IDS",
		'-f', "$BENCH_DIR/$name.sql", '-c', 'RESET ALL', '-c', 'RESET ROLE', '-c', 'VACUUM (FREEZE, ANALYZE)');
	printf STDERR ": %.1f s\n", time - $start if $parent;
	return $database;
}

sub database
{
	my ($name, $scale) = @_;

	return $databases{$name}{$scale} //= load($name, $scale);
}

1;
