# Delegation and budgets, on top of a decision.
use strict;
use warnings;
use Bench;

my $as_user = 'SELECT wicket.act_as_user(bench.user_id(1))';

sub insert_spends
{
	my ($table, $count) = @_;

	return "INSERT INTO bench.$table VALUES (bench.group_id(:n % 50 * 2 + 1), :n) RETURNING cents" if $count == 1;
	return qq{
		WITH added AS (
		    INSERT INTO bench.$table SELECT bench.group_id(n % 50 * 2 + 1), n FROM generate_series(1, $count) AS n RETURNING cents)
		SELECT sum(cents) FROM added};
}

row 'guard_decide, with its permission check and a chain of three tokens',
  data => 'guard/budgets',
  before => 'SELECT wicket.act_as_token(secret) FROM bench.tokens WHERE id = 3',
  per => 10_000,
  target => 5,
  baseline => q{SELECT sum(n) FROM bench.permitted_requests WHERE (bench.guard_delegated('ask', payload)).effect = 'allow'},
  ours => q{SELECT sum(n) FROM bench.permitted_requests WHERE (wicket.guard_decide('ask', payload)).effect = 'allow'};

for my $count (1, 20, 1000)
{
	row "a guarded insert of $count with a budget, against a counter row",
	  data => 'guard/budgets',
	  before => $as_user,
	  calls => $count < 100 ? 100 / $count : 1,
	  per => $count,
	  target => 2,
	  baseline => insert_spends('spends_by_hand', $count),
	  ours => insert_spends('spends', $count);
}

row 'a guarded insert with a budget, after a million charges against none',
  before => $as_user,
  per => 1000,
  rollback => 1,
  target => 0.8,
  sql => insert_spends('spends', 1000),
  baseline => { data => 'guard/budgets' },
  ours => { data => 'guard/old_charges' };
