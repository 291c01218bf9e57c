# Routing moves last_active below the executor. Logical replication must see an ordinary UPDATE.
use strict;
use warnings;

use Test::More;
use Wicket::Test;

my $node = new_node('publisher', allows_streaming => 'logical');
$node->safe_psql(
	'postgres', q{
	CREATE ROLE host LOGIN IN ROLE wicket_host;
	INSERT INTO wicket.agent_groups (id, name, folder) VALUES ('a', 'A', 'a');
	INSERT INTO wicket.messaging_groups (id, channel_type, platform_id, unknown_sender_policy) VALUES ('dm', 't', 'dm', 'public');
	INSERT INTO wicket.messaging_group_agents (messaging_group_id, agent_group_id) VALUES ('dm', 'a');
	INSERT INTO wicket.sessions (id, agent_group_id, messaging_group_id) VALUES ('s', 'a', 'dm');
	CREATE PUBLICATION sessions FOR TABLE wicket.sessions;
	SELECT pg_create_logical_replication_slot('slot', 'pgoutput')});

my $route = "SELECT session_id FROM wicket.route_message('t', 'dm', NULL, 'hi')";

# The messages between each BEGIN and COMMIT, less those that describe a table.
sub published
{
	return $node->safe_psql(
		'postgres', q{
		SELECT encode(data, 'escape')
		FROM pg_logical_slot_get_binary_changes('slot', NULL, NULL, 'proto_version', '1', 'publication_names', 'sessions')
		WHERE chr(get_byte(data, 0)) NOT IN ('B', 'C', 'R')});
}

is(last_line($node, 'host', $route), 's', 'a message finds the idle session');
my $moved = published();
like($moved, qr/\AU/, 'an update is published');
$node->safe_psql('postgres', 'UPDATE wicket.sessions SET last_active = last_active');
is($moved, published(), 'the same one as an UPDATE gives');

$node->safe_psql(
	'postgres', q{
	UPDATE wicket.sessions SET last_active = NULL;
	ALTER PUBLICATION sessions SET TABLE wicket.sessions (agent_group_id, last_active)});
my (undef, undef, $error) = $node->psql('postgres', $route, extra_params => [ '-U', 'host' ]);
like($error, qr/does not cover the replica identity/, 'a publication that refuses an UPDATE refuses this too');

done_testing();
