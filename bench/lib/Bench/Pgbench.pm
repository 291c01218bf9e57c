# Runs pgbench, to time round trips or as a write load in the background.
package Bench::Pgbench;

use strict;
use warnings;
use File::Temp;
use List::Util 'max';

use Bench::Session;
use Bench::Settings qw($SEED);

sub start
{
	my ($class, $side, $script, @options) = @_;
	local %ENV = (%ENV, Bench::Session::environment($side));
	my $self = bless { folder => File::Temp->newdir(DIR => $ENV{SCRATCH_DIR}) }, $class;

	open my $file, '>', "$self->{folder}/script" or die "cannot write a script: $!\n";
	print $file "\\set n :n + 1\n$script\n";
	close $file;

	$self->{pid} = open $self->{out}, '-|', 'pgbench', '--no-vacuum', "--file=$self->{folder}/script",
	  '--protocol=' . ($side->{prepared} ? 'prepared' : 'extended'),
	  "--define=seed=$SEED", '--log', "--log-prefix=$self->{folder}/log", @options
	  or die "cannot run pgbench: $!\n";
	return $self;
}

# Returns the mean seconds from the end of one transaction to the end of the next.
# The clock starts when every client has ended its first.
sub finish
{
	my ($self) = @_;
	my $pid = delete $self->{pid};
	my @summary = readline $self->{out};

	close $self->{out} or die "pgbench failed\n", @summary;
	open my $log, '<', "$self->{folder}/log.$pid" or die "cannot read pgbench's log: $!\n";
	my (%first_end, @ends);
	while (my $line = <$log>)
	{
		my ($client, undef, undef, undef, $seconds, $microseconds) = split ' ', $line;

		push @ends, $seconds - $^T + $microseconds / 1e6;
		$first_end{$client} //= $ends[-1];
	}
	my $start = max(values %first_end);
	@ends = grep { $_ > $start } @ends;
	die "pgbench ran too briefly to be timed\n" unless @ends;
	return ($ends[-1] - $start) / @ends;
}

# The alarm is how pgbench learns that its time is up.
sub stop
{
	my ($self) = @_;

	kill 'ALRM', $self->{pid};
	return $self->finish;
}

sub DESTROY
{
	my ($self) = @_;

	kill 'TERM', $self->{pid} if $self->{pid};
	return;
}

# Waking an idle processor takes longer than a short query, and would hide its
# cost. So pgbench and its backend share one, the last that we may use.
sub pinning_commands
{
	my ($cpu) = `taskset --cpu-list --pid $$` =~ /(\d+)$/ or die "cannot run taskset\n";

	return <<~"SCRIPT";
		SELECT pg_backend_pid() AS backend \\gset
		\\shell taskset --cpu-list --pid $cpu :backend && taskset --cpu-list --pid $cpu \$PPID
		SCRIPT
}

# An extra transaction, which is not timed, sets the new connection up.
sub time_calls
{
	my ($side, $first, $last) = @_;
	my $before_first = $first - 1;
	my ($setup, $script) = map { s/([^;\s])\s*\z/$1;/r =~ s/(\\gset\w*);\z/$1/r } @$side{qw(setup sql)};
	my $pin = $side->{clients} == 1 ? pinning_commands() : '';

	return __PACKAGE__->start(
		$side, "\\if :n = $before_first\n$pin$setup\n\\else\n$script\n\\endif",
		'--define=n=' . ($before_first - 1), "--client=$side->{clients}", $side->{reconnect} ? '--connect' : (),
		'--transactions=' . ($last - $before_first + 1))->finish * ($last - $before_first);
}

sub start_load
{
	my ($side, $load) = @_;

	return __PACKAGE__->start(
		{ %$side, login => 'postgres', settings => {}, prepared => 1, role => $load->{role} // 'wicket_admin' },
		$load->{sql}, '--define=n=0', "--rate=$load->{rate}", '--time=86400');
}

1;
