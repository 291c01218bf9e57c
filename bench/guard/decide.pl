# guard_decide, where the action's function allows or denies.
use strict;
use warnings;
use Bench;

sub sum_allowed
{
	my ($schema) = @_;

	return "SELECT sum(n) FROM bench.requests WHERE ($schema.guard_decide('post', payload)).effect = 'allow'";
}

row 'guard_decide, a PL/pgSQL function that checks access',
  data => 'guard/decide',
  before => 'SELECT wicket.act_as_user(bench.user_id(1))',
  per => 10_000,
  target => 5,
  baseline => sum_allowed('bench'),
  ours => sum_allowed('wicket');
