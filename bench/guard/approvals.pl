# An approval's whole life, in three transactions.
use strict;
use warnings;
use Bench;

my $payload = q{jsonb_build_object('order', :n::bigint)};

# Each step is a binding and a statement. The tables start empty, and are to be
# read as they would be once they have grown.
sub life
{
	my ($schema, @steps) = @_;

	return (
		pgbench => 1,
		calls => 100,
		settings => { enable_seqscan => 'off' },
		answer => "SELECT bench.left_in_$schema(:n)",
		sql => join "\n", map { "BEGIN;\nSELECT $_->[0];\nSELECT $_->[1]\nCOMMIT;" } @steps);
}

my %ours = life(
	'wicket',
	[ "wicket.act_as_agent('shop')", "approval_id FROM wicket.guard_decide('pay', $payload) \\gset" ],
	[ 'wicket.act_as_user(bench.user_id(1))', 'wicket.approve(:approval_id);' ],
	[ "wicket.act_as_agent('shop')", "wicket.guard_decide('pay', $payload, :approval_id);" ]);
my %by_hand = life(
	'bench',
	[ "set_config('app.actor', 'shop', true)", "approval_id FROM bench.hold($payload) \\gset" ],
	[ "set_config('app.actor', bench.user_id(1), true)", 'bench.approve(:approval_id);' ],
	[ "set_config('app.actor', 'shop', true)", "bench.spend($payload, :approval_id);" ]);

row 'hold, approve and spend, against SQL',
  data => 'guard/approvals',
  target => 1,
  baseline => \%by_hand,
  ours => \%ours;

row 'hold, approve and spend, with old approvals against none', %ours,
  target => 0.5,
  baseline => { data => 'guard/no_approvals' },
  ours => { data => 'guard/old_approvals' };
