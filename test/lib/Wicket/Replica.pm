# What the tests of standbys, subscribers and crashes share.
package Wicket::Replica;

use strict;
use warnings;

use Digest::SHA 'sha256_hex';
use Exporter 'import';
use PostgreSQL::Test::Utils;

use Wicket::Entry;

our @EXPORT = qw(signed_calls embed_call as_actor error_of fixture_checks writing_functions writing_calls);

# A call of verify_sigv1 for each nonce, signed with a new key of the owner's.
sub signed_calls
{
	my ($node, $owner, @nonces) = @_;
	my ($key_id, $pem) = split /\|/, $node->safe_psql('postgres', 'SELECT * FROM ' . call('create_owner_key', $owner, 'test'));
	my $now = time;
	my @signatures =
	  node_crypto('sign', map { [ $pem, join "\n", 'wicket-sigv1', $key_id, $now, $_, 'GET', '/', sha256_hex('') ] } @nonces);

	return map {
		call('verify_sigv1', "Sigv1 keyId=$key_id,ts=$now,nonce=$nonces[$_],v=2,sig=$signatures[$_]", 'GET', '/', undef, '192.0.2.1')
	} 0 .. $#nonces;
}

# A call of redeem_embed_token, for a new embed on a new code of the owner's public role.
sub embed_call
{
	my ($node, $owner) = @_;
	my $site = 'https://site.example';
	my (undef, $key_id, $pem) = split /\|/, $node->safe_psql('postgres',
		"SELECT e.* FROM wicket.issue_code('$owner', 'public') AS c, wicket.create_embed(c.code_id, '{$site}') AS e");
	my $jwt = node_crypto('jwt', [ $pem, { alg => 'EdDSA', kid => $key_id }, { origin => $site, exp => time + 590, jti => 'once' } ]);

	return call('redeem_embed_token', $jwt, $site, '192.0.2.1');
}

# A transaction of the host's, with an actor bound.
sub as_actor
{
	my ($binding, $sql) = @_;
	return "BEGIN; SET LOCAL ROLE wicket_host; SELECT FROM wicket.$binding; $sql; COMMIT;";
}

# The SQLSTATE and message with which a script fails, or 'none'.
sub error_of
{
	my ($node, $script) = @_;
	my (undef, undef, $errors) = $node->psql('postgres', $script, extra_params => [qw(-v VERBOSITY=verbose)]);

	return $errors =~ /ERROR:  (.*)/ ? $1 : 'none';
}

# The fixtures' decisions, less routing, which writes.
sub fixture_checks
{
	my ($node) = @_;
	my @scripts = map { slurp_file($_) =~ s/^SELECT[^;]*route_message[^;]*;//gmr } glob 'test/fixtures/*_decisions.sql';

	return join "\n", map { $node->safe_psql('postgres', $_) } @scripts;
}

# The public functions that write: every volatile one, less those that change only the connection or shared memory.
sub writing_functions
{
	my ($node) = @_;

	return split /\n/, $node->safe_psql(
		'postgres', q{
		SELECT DISTINCT proname FROM pg_proc
		WHERE pronamespace = 'wicket'::regnamespace AND provolatile = 'v' AND NOT starts_with(proname, 'act_as_')
		  AND proname NOT IN ('allow_mail', 'approval_status', 'cache_memory', 'clear_lockout', 'throttle')
		ORDER BY 1});
}

sub kept
{
	my ($name, $type) = @_;
	return "(SELECT value FROM kept WHERE name = '$name')::" . ($type // 'text');
}

# By function, a script that would change something in the fixtures' database. What it needs
# beyond the fixtures is made on the given node.
sub writing_calls
{
	my ($node) = @_;
	my ($signed) = signed_calls($node, 'f:signer', 'unspent');
	my $embedded = embed_call($node, 'f:signer');
	my $code = q{(SELECT id FROM wicket.access_codes WHERE label = 'Fixture')};
	my $pending = kept('approval 101', 'uuid');
	my $chat = $node->safe_psql('postgres', 'SELECT id FROM wicket.approvals WHERE (actor).user_id IS NOT NULL AND agent_group_id IS NULL LIMIT 1');
	my $visitor = "act_as_token('" . $node->safe_psql('postgres',
		q{SELECT token FROM wicket.issue_code('f:tenant', 'public') AS c, wicket.redeem_code(c.code, '192.0.2.1')}) . "')";
	my %calls_by_binding = (
		'' => [
			q{ack_notice((SELECT min(id) FROM wicket.notices))},
			q{add_member('f:admin', 'two')},
			q{add_team_member('f:admin', 'finance')},
			q{block_member((SELECT id FROM wicket.code_members LIMIT 1))},
			"cancel_approval($pending)",
			q{claim_notices()},
			q{create_agent_group('new', 'New', 'new')},
			"create_embed($code, '{https://site.example}')",
			q{create_owner_key('f:signer', 'new')},
			q{create_team('new', 'one')},
			q{declare_channel('new', true)},
			q{declare_unguarded('new', 'harmless')},
			q{define_action('new', 'decide_payment')},
			q{define_budget('new', 'pay', 1, 'agent', '1 day')},
			q{define_command('tasks-new', 'tasks', 'echo_args', true)},
			q{define_role('new', '{read}')},
			q{define_visitor_role('f:tenant', 'new')},
			q{disable_user('f:clerk')},
			q{drop_action('ping')},
			q{drop_budget('pings')},
			q{drop_command('tasks-echo')},
			q{drop_role('clerk', 'one')},
			q{enable_user('f:disabled')},
			q{end_token((SELECT id FROM wicket.tokens LIMIT 1))},
			q{end_visitor_session((SELECT id FROM wicket.visitors WHERE state = 'here' LIMIT 1))},
			q{ensure_user('f', 'new')},
			q{explain_route('f', 'lobby', 'newcomer', 'hello')},
			q{erase_user('f:clerk')},
			q{erase_visitor((SELECT id FROM wicket.code_members LIMIT 1))},
			q{grant_agent_role('two', 'viewer', 'one')},
			q{grant_role('f:member', 'admin', 'two')},
			q{grant_team_role('finance', 'viewer', 'one')},
			q{issue_code('f:tenant', 'guest')},
			"narrow_code($code, '{f.book}')",
			q{link_handle('f:admin', 'mail', 'admin')},
			q{label_table('web_pages', 'private')},
			q{mark_session((SELECT min(id) FROM wicket.sessions), 'private')},
			q{open_owner_session('f:signer', '192.0.2.1')},
			q{open_public_session('f:signer', '192.0.2.1')},
			q{prune_approvals(now())},
			q{prune_capability_calls(now())},
			q{prune_chats(now())},
			q{prune_code_members(now())},
			q{prune_sessions(now())},
			q{record_usage((SELECT id FROM wicket_private.visitor_sessions WHERE gas_metered LIMIT 1), 1)},
			'redeem_code(' . kept('visitor code') . ", '192.0.2.1')",
			$embedded =~ s/^wicket\.//r,
			q{refill_gas('f:tenant', 1)},
			q{remove_member('f:member', 'one')},
			q{remove_team_member('f:clerk', 'payables')},
			q{revoke_agent_role('two', 'clerk', 'one-billing')},
			"revoke_code($code)",
			q{revoke_role('f:admin', 'admin', 'one')},
			q{revoke_standing_approval((SELECT id FROM wicket.standing_approvals LIMIT 1))},
			q{revoke_team_role('finance', 'clerk', 'one')},
			'revoke_token(' . kept('admin token') . ')',
			"rotate_code($code)",
			q{route_message('f', 'lobby', 'newcomer', 'hello')},
			"approve_as('f:owner', $pending)",
			"reject_as('f:owner', $pending)",
			q{wire_chat('f', 'new', 'one')},
			q{unlabel_table('web_pages')},
			q{set_slash_command('/new', 'admin')},
			$signed =~ s/^wicket\.//r ],
		"act_as_user('f:owner')" => [
			"approve($pending)", "approve_channel('$chat', 'one')", "await_reason($pending)", "reject($pending)",
			'issue_token()' ],
		"act_as_user('f:signer')" => ['end_owner_session((SELECT id FROM wicket.owner_sessions LIMIT 1))'],
		"act_as_agent('one')" => [
			q{dispatch('groups-update', '{"name": "New"}')},
			q{guard_ask('pay', '{"cents": 9001}')},
			q{guard_call('pay', '{"cents": 9002}')},
			q{guard_decide('pay', '{"cents": 102}', } . kept('approval 102', 'uuid') . ')' ],
		$visitor => [ 'take_turn()', "use_capability('f.search')" ]);
	my %scripts;

	for my $binding (keys %calls_by_binding)
	{
		for my $call (@{ $calls_by_binding{$binding} })
		{
			$scripts{ $call =~ s/\(.*//sr } = $binding ? as_actor($binding, "SELECT wicket.$call") : "SELECT wicket.$call";
		}
	}
	return \%scripts;
}

1;
