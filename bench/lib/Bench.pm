# What the files bench/ROOM/*.pl call to declare rows; see docs/performance.md.
package Bench;

use strict;
use warnings;
use Exporter 'import';
use List::Util qw(max pairmap);

use Bench::Settings qw($BENCH_DIR $SCALE $PREPARED);

our @EXPORT = qw(row geometric_mean worst_row scaled);

my @ROW_KEYS = qw(target under ours baseline baselines limit flat expect load memory);
my %SIDE_DEFAULTS = (
	data => undef,
	sql => undef,
	answer => undef,
	setup => '',
	before => '',
	elsewhere => '',
	login => 'postgres',
	role => 'wicket_host',
	settings => {},
	calls => 1,
	per => 1,
	prepared => $PREPARED,
	clients => 1,
	reconnect => 0,
	rollback => 0,
	warm_up => 0,
	pgbench => 0);

my ($room, @rows);

sub scaled
{
	return max(1, int($_[0] * $SCALE + 0.5));
}

sub side
{
	my ($name, $row, $given, %fixed) = @_;
	my %side = (%SIDE_DEFAULTS, %$row, ref $given ? %$given : (sql => $given));

	exists $SIDE_DEFAULTS{$_} or die "$name: unknown key \"$_\"\n" for keys %side;
	defined $side{$_} or die "$name: \"$_\" is missing\n" for qw(data sql);
	return { %side, scale => $SCALE, %fixed };
}

sub row
{
	my ($title, %shared) = @_;
	my $name = "$room: $title";
	my %row = (name => $name, map { $_ => delete $shared{$_} } @ROW_KEYS);
	my $ours = side($name, \%shared, $row{ours}, is_ours => 1);
	my @baselines =
	  $row{flat}
	  ? { %$ours, label => 'a tenth of the data', scale => $SCALE / 10 }
	  : pairmap { side($name, \%shared, $b, label => $a) } @{ $row{baselines} // [ '', $row{baseline} ] };
	my @limit = $row{limit} ? side($name, \%shared, $row{limit}, is_limit => 1) : ();

	die "$name: a pgbench script needs an \"answer\"\n"
	  if grep { $_->{pgbench} && !$_->{answer} && ($_->{is_ours} || !$row{expect}) } $ours, @baselines, @limit;
	push @rows, { %row, sides => [ @baselines, @limit, $ours ] };
	return $rows[-1];
}

sub summary
{
	my ($kind, $title, %summary) = @_;

	push @rows, { %summary, name => "$room: $title", summary => $kind };
	return;
}

sub geometric_mean { return summary('mean', @_) }
sub worst_row { return summary('worst', @_) }

sub declared_rows
{
	for my $file (glob "'$BENCH_DIR'/*/*.pl")
	{
		($room) = $file =~ m{([^/]+)/[^/]+$};
		do $file;
		die "bench: $@" if $@;
	}
	return @rows;
}

1;
