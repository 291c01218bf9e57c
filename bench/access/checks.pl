# can_access_agent_group: warm, beside writes, on a miss, and over a round trip.
use strict;
use warnings;
use List::Util 'min';
use Bench;

my ($users, $groups) = (scaled(100_000), scaled(10_000));
my $active_users = min($users, 10_000);

my $check = 'wicket.can_access_agent_group(user_id, group_id)';
my $plpgsql_check = 'bench.can_access(user_id, group_id)';

# The planner hashes the three short lists, which leaves one index probe a check.
my $inline_check = q{
	(EXISTS (SELECT FROM wicket.agent_group_members AS m
	         WHERE m.user_id = c.user_id AND m.agent_group_id = c.group_id
	           AND (m.expires_at IS NULL OR m.expires_at > now()))
	 OR (user_id, group_id) IN (SELECT user_id, agent_group_id FROM wicket.user_roles
	                            WHERE agent_group_id IS NOT NULL AND (expires_at IS NULL OR expires_at > now()))
	 OR (user_id IN (SELECT user_id FROM wicket.user_roles
	                 WHERE agent_group_id IS NULL AND (expires_at IS NULL OR expires_at > now()))
	     AND EXISTS (SELECT FROM wicket.agent_groups AS g WHERE g.id = c.group_id)))
	AND user_id NOT IN (SELECT id FROM wicket.users WHERE disabled_at IS NOT NULL)};

sub sum_allowed
{
	my ($table, $condition) = @_;

	return "SELECT sum(n) FROM bench.$table AS c WHERE $condition";
}

sub churn
{
	my ($checks) = @_;
	my $passes = int($checks / $active_users);

	return {
		per => $passes * $active_users,
		sql => qq{
			SELECT count(*) > 0 FROM generate_series(1, $passes) AS pass, bench.active_checks AS c
			WHERE wicket.can_access_agent_group(
			    CASE WHEN (n + pass) % 20 = 0 THEN concat(user_id, pass, '.', :n) ELSE user_id END, group_id)}
	};
}

my $unrelated_writes = { rate => 1000, sql => 'INSERT INTO bench.unrelated VALUES (:n)' };

# Each write changes an active user's grants, and so evicts an entry that is in use.
my $permission_writes = {
	rate => 100,
	sql => qq{
		\\set user abs(hash(:n, :seed) % $active_users) + 1
		SELECT wicket.remove_member(bench.user_id(:user), 'spare') OR wicket.add_member(bench.user_id(:user), 'spare')}
};

my %warm = (
	data => 'access/checks',
	per => $active_users,
	calls => 10,
	warm_up => 0.3,
	target => 20,
	memory => 1,
	baseline => { role => 'postgres', sql => sum_allowed('active_checks', $inline_check) },
	ours => sum_allowed('active_checks', $check));

row 'check, warm', %warm;

row 'check, every one a miss (256kB cache)',
  data => 'access/checks',
  per => $active_users,
  target => 0.9,
  memory => 1,
  baseline => sum_allowed('active_checks', $plpgsql_check),
  ours => { settings => { 'wicket.cache_size' => '256kB' }, sql => sum_allowed('active_checks', $check) };

# Six million checks in six rounds, one in twenty of them a stranger's.
row 'check, millions of times with evictions, against the first 100,000',
  data => 'access/checks',
  memory => 1,
  expect => 'SELECT true',
  baseline => churn(100_000),
  ours => churn(1_000_000);

row 'check, the first on a new connection',
  data => 'access/checks',
  pgbench => 1,
  reconnect => 1,
  calls => 30,
  baseline => "SELECT bench.can_access(bench.user_id(:n), bench.group_id(:n))",
  ours => {
	sql => 'SELECT wicket.can_access_agent_group(bench.user_id(:n), bench.group_id(:n))',
	answer => 'SELECT wicket.can_access_agent_group(bench.user_id(:n), bench.group_id(:n))'
  },
  expect => 'SELECT bench.can_access(bench.user_id(:n), bench.group_id(:n))';

# pgbench cannot make a string, so both sides build the two ids in the server.
my $pick_numbers = "\\set user :n * 7919 % $active_users + 1\n\\set group :n % $groups + 1\n";
my $picked_ids = "bench.user_id(:n * 7919 % $active_users + 1), bench.group_id(:n % $groups + 1)";
my %round_trip = (
	data => 'access/checks',
	pgbench => 1,
	calls => 5000,
	baseline => "$pick_numbers SELECT bench.user_id(:user) = bench.group_id(:group)",
	ours => {
		setup => sum_allowed('active_checks', $check),
		sql => "$pick_numbers SELECT wicket.can_access_agent_group(bench.user_id(:user), bench.group_id(:group))",
		answer => "SELECT wicket.can_access_agent_group($picked_ids)"
	},
	expect => "SELECT bench.can_access($picked_ids)");

row 'check, one a round trip', %round_trip, target => 0.9;

# These come last, because their writes cost the baselines their index-only scans.
row 'check, warm, beside writes', %warm, load => [ $unrelated_writes, $permission_writes ];
