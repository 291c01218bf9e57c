# A check through a team and four levels of groups, alone and while another organisation changes.
use strict;
use warnings;
use List::Util 'min';
use Bench;

my $through_team = q{
	SELECT FROM wicket.team_members AS m
	JOIN wicket.team_roles AS r USING (team_id)
	JOIN bench.group_closure AS up ON up.ancestor_id = r.agent_group_id
	WHERE m.user_id = c.user_id AND up.group_id = c.group_id AND r.role <> 'auditor'
	  AND (m.expires_at IS NULL OR m.expires_at > now()) AND (r.expires_at IS NULL OR r.expires_at > now())};
my $as_member = q{
	SELECT FROM wicket.agent_group_members AS m
	JOIN bench.group_closure AS up ON up.ancestor_id = m.agent_group_id
	WHERE m.user_id = c.user_id AND up.group_id = c.group_id AND (m.expires_at IS NULL OR m.expires_at > now())};

# OFFSET 0 keeps the planner from hashing every grant, which pays only while there are few.
sub by_hand
{
	my ($fence) = @_;

	return {
		role => 'postgres',
		settings => { enable_mergejoin => 'off' },
		sql => qq{
			SELECT sum(n) FROM bench.team_checks AS c
			WHERE (EXISTS ($through_team $fence) OR EXISTS ($as_member $fence))
			  AND user_id NOT IN (SELECT id FROM wicket.users WHERE disabled_at IS NOT NULL)}
	};
}

my $ours = 'SELECT sum(n) FROM bench.team_checks WHERE wicket.can_access_agent_group(user_id, group_id)';
my %checks = (data => 'access/teams', per => min(scaled(100_000), 10_000));

row 'check, warm, through a team and four levels', %checks,
  calls => 3,
  warm_up => 0.3,
  target => 40,
  memory => 1,
  baselines => [ 'as planned' => by_hand(''), 'by index' => by_hand('OFFSET 0') ],
  ours => $ours;

my $team = 'bench.team_in(-1, 0)';
my @changes = (
	[
		'change a large team\'s roles',
		"SELECT wicket.revoke_team_role($team, 'viewer', bench.group_in(-1, 0))
		        OR wicket.grant_team_role($team, 'viewer', bench.group_in(-1, 0))"
	],
	[
		'change 10,000 team members',
		"UPDATE wicket.team_members SET expires_at = clock_timestamp() + '1 day' WHERE team_id = $team"
	],
	[
		'move a subtree',
		'UPDATE wicket.agent_groups
		 SET parent_id = bench.group_in(-1, CASE parent_id WHEN bench.group_in(-1, 0) THEN 6 ELSE 0 END)
		 WHERE id = bench.group_in(-1, 1)'
	]);

# Another connection commits the change before each round, and each user is then checked once.
# The time includes reading the log.
for (@changes)
{
	my ($what, $change) = @$_;

	row "check, warm, after others $what", %checks,
	  baseline => { sql => $ours, elsewhere => 'INSERT INTO bench.unrelated VALUES (0)' },
	  ours => { sql => $ours, elsewhere => $change };
}
