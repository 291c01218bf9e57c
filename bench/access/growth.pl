# Work whose cost must not grow with the tables.
use strict;
use warnings;
use Bench;

my $any_group = 'bench.group_id(bench.pick(:n, 3, bench.scaled(10000)))';
my %list = (
	data => 'access/members',
	calls => 200,
	ours => "SELECT sum(hashtext(user_id)) FROM wicket.who_can_access($any_group)");
my $list_by_hand = "SELECT sum(hashtext(user_id)) FROM bench.who_can_access($any_group) AS user_id";

row 'who_can_access, 100 members, against SQL', %list, baseline => $list_by_hand;
row 'who_can_access, 100 members, as the tables grow', %list, expect => $list_by_hand, flat => 1, target => 0.5;

# One INSERT, with every trigger, of ten memberships for each of some new users.
sub load_members
{
	my ($rows) = @_;

	return {
		per => $rows,
		before => "INSERT INTO wicket.users (id) SELECT bench.user_id(-u) FROM generate_series(1, $rows / 10) AS u",
		sql => qq{
			WITH added AS (
			    INSERT INTO wicket.agent_group_members (user_id, agent_group_id)
			    SELECT bench.user_id(-u), bench.group_id(bench.group_of(u, nth))
			    FROM generate_series(1, $rows / 10) AS u, generate_series(1, 10) AS nth
			    RETURNING 1)
			SELECT count(*) = $rows FROM added}
	};
}

row 'loading members, per row, as the tables grow',
  data => 'access/members',
  role => 'wicket_admin',
  rollback => 1,
  target => 0.5,
  flat => 1,
  ours => load_members(1000),
  expect => 'SELECT true';
