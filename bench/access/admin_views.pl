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

my @views = (
	'an admin lists its members' => [ 'SELECT count(user_id) FROM wicket.agent_group_members', "SELECT count(*) FROM ($its_members) AS m" ],
	'an admin lists its groups' => [
		'SELECT count(name) FROM wicket.agent_groups',
		qq{SELECT count(name) FROM wicket.agent_groups WHERE id IN (
		       SELECT agent_group_id FROM wicket.user_roles WHERE user_id = $admin
		       UNION ALL
		       SELECT agent_group_id FROM wicket.agent_group_members
		       WHERE user_id = $admin AND (expires_at IS NULL OR expires_at > now()))}
	],
	'an admin lists its users' => [
		'SELECT count(kind) FROM wicket.users',
		qq{SELECT count(kind) FROM wicket.users WHERE id IN (
		       $its_members
		       UNION ALL
		       SELECT user_id FROM wicket.user_roles
		       WHERE agent_group_id IN (SELECT agent_group_id FROM wicket.user_roles WHERE user_id = $admin))}
	],
	'an admin lists its approvals' => [
		'SELECT count(payload) FROM wicket.approvals',
		qq{SELECT count(payload) FROM wicket.approvals
		   WHERE agent_group_id = ANY (ARRAY(SELECT agent_group_id FROM wicket.user_roles WHERE user_id = $admin))
		      OR approver_user_id = $admin OR actor_user_id = $admin}
	]);

for my $view (pairs @views)
{
	my ($under_policies, $by_hand) = @{ $view->value };

	row 'admin views, ' . $view->key,
	  data => 'access/requests',
	  calls => 20,
	  under => 0.001,
	  baseline => { role => 'postgres', sql => $by_hand },
	  ours => { before => "SELECT wicket.act_as_user($admin)", sql => $under_policies };
}
