# Usage: scripts/bench, which provides the server.
#
# Measures the chosen rows and prints the table. With --check it only reads the
# settings and the rows, so that a mistake shows before anything is built.
use strict;
use warnings;
use utf8;
use FindBin;
use lib "$FindBin::RealBin/lib";
use List::Util qw(all min sum uniq);
use Time::HiRes 'time';

use Bench ();
use Bench::Data;
use Bench::Pgbench;
use Bench::Session;
use Bench::Settings qw($SEED $SCALE $IDS $ONLY $ROUNDS $PREPARED $WRITES);

# A load must run this long for its rate to mean something.
my $MIN_LOAD_SECONDS = 1;

# A baseline that takes so many times as long as another is timed only once.
my $OUTCLASSED = 10;

# What WRITES=1 runs beside every row that has no load of its own.
my @STEADY_WRITES = (
	{ rate => 1000, sql => 'INSERT INTO bench.unrelated VALUES (:n)' },
	{
		rate => 100,
		sql => q{SELECT wicket.remove_member('spare:1', 'spare') OR wicket.add_member('spare:1', 'spare')}
	});

sub print_line
{
	printf "%s\n", sprintf('%-68s %10s %10s %8s %7s  %s', map { $_ // '' } @_[ 0 .. 5 ]) =~ s/ +$//r;
	return;
}

sub three_digits
{
	my ($number) = @_;

	return sprintf '%.*f', $number >= 100 ? 0 : $number >= 10 ? 1 : 2, $number;
}

sub duration
{
	my ($seconds) = @_;

	return three_digits($seconds * 1e9) . ' ns' if $seconds < 1e-6;
	return three_digits($seconds * 1e6) . ' µs' if $seconds < 1e-3;
	return three_digits($seconds * 1e3) . ' ms' if $seconds < 1;
	return three_digits($seconds) . ' s';
}

sub print_ratio
{
	my ($row, $baseline, $ours) = @_;
	my ($ratio, $target) = ($baseline / $ours, $row->{target});

	print_line($row->{name}, duration($baseline), duration($ours), three_digits($ratio) . '×',
		$target ? ("$target×", $ratio >= $target ? 'met' : 'MISSED') : ());
	return;
}

sub print_limit
{
	my ($limit, $ours) = @_;

	print_line('    the limit', duration($limit), '', three_digits($limit / $ours) . '×');
	return;
}

sub backend_memory
{
	my ($session) = @_;

	return $session->query(
		"SET ROLE postgres; SELECT sum(total_bytes) FROM pg_backend_memory_contexts; RESET ROLE");
}

sub print_memory
{
	my ($session, $when_warm) = @_;
	my ($used, $cap) = split /\|/, $session->query(
		"RESET ROLE; SELECT wicket.cache_memory(), pg_size_bytes(current_setting('wicket.cache_size'))");

	print_line('    cache memory', '', three_digits($used / 2**20) . ' MB', '',
		sprintf('%.3g MB', $cap / 2**20), $used <= $cap ? 'met' : 'MISSED');
	print_line('    all of the backend\'s memory, after the first round and the last',
		map { three_digits($_ / 2**20) . ' MB' } $when_warm, backend_memory($session));
	return;
}

sub median
{
	my @sorted = sort { $a <=> $b } @_;

	return ($sorted[ $#sorted / 2 ] + $sorted[ @sorted / 2 ]) / 2;
}

# Returns the seconds for each unit of work, and the answer if it counts.
sub run_side
{
	my ($row, $side, $session, $round) = @_;
	my @range = ($round * $side->{calls} + 1, ($round + 1) * $side->{calls});
	my $warm_at = time + $side->{warm_up};

	$session->run($side->{sql}, @range) while time < $warm_at;
	my ($seconds, $answer) =
	  $side->{pgbench} ? Bench::Pgbench::time_calls($side, @range) : $session->run($side->{sql}, @range);

	$answer = ($session->run($side->{answer}, @range))[1] if $side->{answer};
	if ($row->{expect} && $side->{is_ours})
	{
		my (undef, $expected) = $session->run($row->{expect}, @range);
		die "the answer is $answer, but should be $expected\n" if $answer ne $expected;
	}
	return ($seconds / $side->{calls} / $side->{per}, $row->{expect} ? () : $answer);
}

sub is_outclassed
{
	my ($sides, $times, $i) = @_;
	my @baselines = grep { defined $sides->[$_]{label} } keys @$sides;

	return defined $sides->[$i]{label}
	  && min(@{ $times->[$i] }) > $OUTCLASSED * min(map { @{ $times->[$_] } } @baselines);
}

sub measure
{
	my ($row) = @_;
	my @sides = @{ $row->{sides} };
	my @sessions = map { Bench::Session->new($_) } @sides;
	my @loads = map { Bench::Pgbench::start_load($sides[-1], $_) } @{ $row->{load} // ($WRITES ? \@STEADY_WRITES : []) };
	my $start = time;
	my (@times, $memory_when_warm);

	# Round 0 warms up. The sides take turns to go first.
	for (my $round = 0; $round <= $ROUNDS || (@loads && time - $start < $MIN_LOAD_SECONDS); $round++)
	{
		my @answers;

		for my $i (map { ($_ + $round) % @sides } keys @sides)
		{
			next if $round > 1 && is_outclassed(\@sides, \@times, $i);

			my ($seconds, @answer) = run_side($row, $sides[$i], $sessions[$i], $round);

			push @{ $times[$i] }, $seconds if $round > 0;
			push @answers, @answer;
		}
		die 'the answers differ: ', join(' and ', uniq @answers), "\n" if uniq(@answers) > 1;
		$memory_when_warm //= backend_memory($sessions[-1]) if $row->{memory};
	}
	my @rates = map { sprintf '%.0f', 1 / $_->stop } @loads;

	# Noise only adds time, but the best round under load is the one with the least load.
	$sides[$_]{seconds} = @loads || $sides[$_]{pgbench} ? median(@{ $times[$_] }) : min(@{ $times[$_] })
	  for keys @sides;

	my $ours = (pop @sides)->{seconds};
	$row->{limit_seconds} = (pop @sides)->{seconds} if $row->{limit};
	$row->{seconds} = [ min(map { $_->{seconds} } @sides), $ours ];
	print_ratio($row, @{ $row->{seconds} });
	if (@sides > 1)
	{
		print_line("    $_->{label}", duration($_->{seconds}), '', three_digits($_->{seconds} / $ours) . '×') for @sides;
	}
	print_limit($row->{limit_seconds}, $ours) if $row->{limit};
	print_line('    its time', '', duration($ours), '', duration($row->{under}), $ours < $row->{under} ? 'met' : 'MISSED')
	  if $row->{under};
	print_line('    writes a second: ' . join ' and ', @rates) if @rates;
	print_memory($sessions[-1], $memory_when_warm) if $row->{memory};
	return;
}

sub geometric_mean
{
	my @numbers = @_;

	return exp(sum(map { log } @numbers) / @numbers);
}

sub summarize
{
	my ($summary) = @_;
	my @rows = @{ $summary->{of} };

	return unless all { $_->{seconds} } @rows;
	if ($summary->{summary} eq 'worst')
	{
		my ($worst) = sort { $a->[0] / $a->[1] <=> $b->[0] / $b->[1] } map { $_->{seconds} } @rows;
		return print_ratio($summary, @$worst);
	}

	my $ours = geometric_mean(map { $_->{seconds}[1] } @rows);
	print_ratio($summary, geometric_mean(map { $_->{seconds}[0] } @rows), $ours);
	print_limit(geometric_mean(map { $_->{limit_seconds} } @rows), $ours) if all { $_->{limit} } @rows;
	return;
}

my @declared = Bench::declared_rows();
my @chosen = grep { $_->{name} =~ $ONLY } @declared;
my %summarized = map { $_ => 1 } map { @{ $_->{of} // [] } } @chosen;
my @rows = grep { $_->{name} =~ $ONLY || $summarized{$_} } @declared;

binmode $_, ':encoding(UTF-8)' for *STDOUT, *STDERR;
die "bench: ONLY matches none of these rows:\n", map { "  $_->{name}\n" } @declared unless @rows;
exit if "@ARGV" eq '--check';

$_->autoflush for *STDOUT, *STDERR;
local $SIG{PIPE} = sub { die "a connection or the output was closed\n" };

# All are loaded first, so that no data set is copied after a row has written to it.
Bench::Data::database($_->{data}, $_->{scale}) for map { @{ $_->{sides} // [] } } @rows;

printf "\n%s, SCALE=%s IDS=%s SEED=%s ROUNDS=%s PREPARED=%s WRITES=%s\n\n", `postgres --version` =~ s/^.*?\) (\S+).*/PostgreSQL $1/sr,
  $SCALE, $IDS, $SEED, $ROUNDS, $PREPARED, $WRITES;
print_line(qw(Work Baseline pg_wicket Ratio Target));

my $failures = 0;
for my $row (@rows)
{
	next if eval { $row->{summary} ? summarize($row) : measure($row); 1 };
	print "$row->{name}: FAILED: $@";
	$failures++;
}
printf STDERR "\nTook %d s\n", time - $^T;
exit($failures > 0);
