# The extension's own tables under their policies, against a query that names its rows.
use strict;
use warnings;
use List::Util 'pairs';
use Bench;

# User 25 is an admin of one group, and a member of ten.
my $admin = 'bench.user_id(25)';
my $its_members = qq{
	SELECT user_id FROM wicket.agent_group_members
	WHERE agent_group_id = ANY (ARRAY(SELECT agent_group_id FROM wicket.user_roles WHERE user_id = $admin))
	   OR user_id = $admin};
my $count_members = 'SELECT count(user_id) FROM wicket.agent_group_members';

my @views = (
	'an admin lists its members' => [ $admin, 20, $count_members, "SELECT count(*) FROM ($its_members) AS m" ],
	'an admin lists its members with their names' => [
		$admin, 20,
		'SELECT count(u.kind) FROM wicket.agent_group_members AS m JOIN wicket.users AS u ON u.id = m.user_id',
		"SELECT count(u.kind) FROM ($its_members) AS m JOIN wicket.users AS u ON u.id = m.user_id"
	],
	'an admin lists its groups' => [
		$admin, 20,
		'SELECT count(name) FROM wicket.agent_groups',
		qq{SELECT count(name) FROM wicket.agent_groups WHERE id IN (
		       SELECT agent_group_id FROM wicket.user_roles WHERE user_id = $admin
		       UNION ALL
		       SELECT agent_group_id FROM wicket.agent_group_members
		       WHERE user_id = $admin AND (expires_at IS NULL OR expires_at > now()))}
	],
	'an admin lists its roles' => [
		$admin, 20,
		'SELECT count(role) FROM wicket.user_roles',
		qq{SELECT count(role) FROM wicket.user_roles
		   WHERE agent_group_id = ANY (ARRAY(SELECT agent_group_id FROM wicket.user_roles WHERE user_id = $admin))
		      OR user_id = $admin}
	],
	'an admin lists its users' => [
		$admin, 2,
		'SELECT count(kind) FROM wicket.users',
		qq{SELECT count(kind) FROM wicket.users WHERE id IN (
		       $its_members
		       UNION ALL
		       SELECT user_id FROM wicket.user_roles
		       WHERE agent_group_id IN (SELECT agent_group_id FROM wicket.user_roles WHERE user_id = $admin))}
	],
	'the owner counts all members' =>
	  [ 'bench.user_id(1)', 1, "$count_members WHERE user_id <> 'spare:1'", "$count_members WHERE user_id <> 'spare:1'" ]);

for my $view (pairs @views)
{
	my ($user, $calls, $under_policies, $by_hand) = @{ $view->value };

	row 'admin views, ' . $view->key,
	  data => 'access/members',
	  calls => $calls,
	  baseline => { role => 'postgres', sql => $by_hand },
	  ours => { before => "SELECT wicket.act_as_user($user)", sql => $under_policies };
}

row 'admin views, the admin of everyone lists its users',
  data => 'access/large_group',
  baseline => {
	role => 'postgres',
	sql => q{SELECT count(kind) FROM wicket.users
	         WHERE id IN (SELECT user_id FROM wicket.agent_group_members WHERE agent_group_id = 'everyone')
	            OR id IN (SELECT user_id FROM wicket.user_roles WHERE agent_group_id = 'everyone')}
  },
  ours => { before => 'SELECT wicket.act_as_user(bench.user_id(3))', sql => 'SELECT count(kind) FROM wicket.users' };
