# protect_by_agent_group: three actors by three queries, against the two usual policies.
use strict;
use warnings;
use List::Util qw(min pairs);
use Bench;

my ($rows, $groups) = (scaled(1_000_000), scaled(10_000));
my $range = min(10_000, int($rows / 10));

# Every round asks for the same keys, so that no side is timed on pages that are not yet in memory.
my ($range_calls, $key_calls) = (5, 100);
my $range_start = "bench.pick(:n % $range_calls, 9, $rows - $range)";

# Every actor sees these rows.
my $visible_key = "bench.pick(:n % $key_calls, 10, 1000) * " . int($groups / 10);

my @actors = (
	'member of 10' => q{'web:narrow'},
	'member of ' . int($groups / 5) => q{'web:wide'},
	'owner' => 'bench.user_id(1)');
my @queries = (
	'count all' => { calls => 2, sql => 'SELECT count(*) FROM NOTES' },
	'key range' => {
		calls => $range_calls,
		sql => "SELECT sum(octet_length(body)) FROM NOTES WHERE id > $range_start AND id <= $range_start + $range"
	},
	'one row' => { calls => $key_calls, sql => "SELECT (SELECT body FROM NOTES WHERE id = $visible_key)" });

sub cell
{
	my ($actor_name, $user, $query_name, $query) = @_;
	my $on = sub { +{ sql => $query->{sql} =~ s/NOTES/bench.$_[0]/r, before => "SELECT $_[1]" } };
	my $set_user = "set_config('app.user_id', $user, true)";

	return row "protect, $actor_name, $query_name",
	  data => 'access/protect',
	  calls => $query->{calls},
	  target => 0.8,
	  baselines => [ 'array policy' => $on->('notes_any', $set_user), 'hash policy' => $on->('notes_in', $set_user) ],
	  ours => $on->('notes', "wicket.act_as_user($user)");
}

my @cells;
for my $actor (pairs @actors)
{
	push @cells, cell(@$actor, @$_) for pairs @queries;
}

geometric_mean "protect, geometric mean against the $_", of => \@cells, against => $_, target => 2
  for 'array policy', 'hash policy';
worst_row 'protect, worst cell', of => \@cells, target => 0.8;
