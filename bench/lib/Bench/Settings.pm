# The benchmark's settings, from the environment.
package Bench::Settings;

use strict;
use warnings;
use Exporter 'import';
use File::Basename 'dirname';

our @EXPORT_OK = qw($BENCH_DIR $SEED $SCALE $IDS $ONLY $ROUNDS $PREPARED $WRITES);

# "die" would add Perl's own complaints about a module that did not load.
sub refuse
{
	print STDERR "bench: @_\n";
	exit 1;
}

sub setting
{
	my ($name, $default, $pattern, $expected) = @_;
	my $value = ($ENV{$name} // '') =~ s/^\s+|\s+$//gr;

	return $default if $value eq '';
	return lc $value if $value =~ /^(?:$pattern)$/i;
	return refuse("$name must be $expected, not \"$value\"");
}

our $BENCH_DIR = dirname(__FILE__) . '/../..';
our $SEED = setting('SEED', 1, '\d{1,15}', 'a whole number of up to 15 digits');
our $SCALE = setting('SCALE', 1, '\d*\.?\d+', 'a number such as 0.1, 1 or 10');
our $IDS = setting('IDS', 'short', 'short|uuid|uuid-column', 'short, uuid or uuid-column');
our $PREPARED = setting('PREPARED', 1, '0|1', '0 or 1');
our $WRITES = setting('WRITES', 0, '0|1', '0 or 1');
our $ROUNDS = setting('ROUNDS', 5, '[1-9]\d{0,3}', 'a number from 1 to 9999');
our $ONLY = eval { my $pattern = $ENV{ONLY} // ''; qr/$pattern/i }
  // refuse("ONLY must be a regular expression, not \"$ENV{ONLY}\"");

refuse('SCALE must be at least 0.01') if $SCALE < 0.01;

1;
