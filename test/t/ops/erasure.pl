# An erased person leaves no trace in a dump, and history still says that someone approved.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Test::More;
use Wicket::Replica;
use Wicket::Test;

my $node = new_node('main');
load_fixtures($node);

sub sql { return $node->safe_psql('postgres', $_[0]); }
sub run_as { return last_line($node, undef, as_actor(@_)); }
sub operator { return sql("SET ROLE wicket_admin; $_[0]"); }

sub ask
{
	my ($binding, $payload) = @_;
	return run_as($binding, "SELECT approval_id FROM wicket.guard_decide('pay', '$payload')");
}

# The tables, from the catalog, and the lines of a real dump.
sub traces
{
	my ($pattern) = @_;
	my $rows = extension_rows($node, 'postgres');
	my ($dump) = run_command([ 'pg_dump', '--data-only', $node->connstr('postgres') ]);

	return [ (grep { $rows->{$_} =~ $pattern } sort keys %$rows), grep { $_ =~ $pattern } split /\n/, $dump ];
}

# Every id, name, address and message of the person has "zelda" in it.
my $zelda = "act_as_user('f:zelda')";
my $agent = "act_as_agent('one')";
sql(q{
	SELECT wicket.ensure_user('f', 'zelda', 'Zelda "Z" Quill'), wicket.grant_role('f:zelda', 'admin', 'one'),
	       wicket.define_budget('each', 'ping', 9, 'user', '1 day');
	INSERT INTO wicket.messaging_groups (id, channel_type, platform_id, name) VALUES ('zelda dm', 'f', 'D-zelda', 'Zelda');
	INSERT INTO wicket.user_dms (user_id, channel_type, messaging_group_id) VALUES ('f:zelda', 'f', 'zelda dm');
	INSERT INTO wicket.messaging_group_agents (messaging_group_id, agent_group_id) VALUES ('zelda dm', 'one');
	INSERT INTO wicket.sessions (id, agent_group_id, messaging_group_id) VALUES ('private', 'one', 'zelda dm');
	INSERT INTO wicket.owners (id, handle) VALUES ('f:zelda', 'zeldas-site');
	SELECT wicket.define_visitor_role('f:zelda', 'public'), wicket.issue_code('f:zelda', 'public', 'from Zelda'),
	       wicket.create_owner_key('f:zelda', 'Zelda''s laptop'), wicket.open_owner_session('f:zelda', '192.0.2.77', 'Zelda''s phone');
	SELECT wicket.route_message('f', 'other-D-zelda', 'zelda', '/start', true, false),
	       wicket.route_message('f', 'lobby', 'zelda2', 'zelda asks One', false, true, sender_name => 'Zelda Two'),
	       wicket.route_message('f', 'desk', 'zelda2', 'zelda is declined', true, true, sender_name => 'Zelda Two'),
	       wicket.route_message('f', 'D-zelda2', 'zelda2', 'zelda writes first', true, false)});
sql(q{
	SELECT wicket.route_message('mail', 'inbox-zelda', 'zelda@example.com', 'zelda by mail', true, false, message_id => 'zelda-1');
	SELECT wicket.link_handle('f:zelda', 'mail', 'zelda@example.com'), wicket.link_handle('f:zelda', 'sms', 'zelda-old');
	DELETE FROM wicket.linked_handles WHERE id = 'sms:zelda-old'});
ask($agent, '{"cents": 199, "receipt": "<zelda@example.com>"}');
ask($zelda, '{"cents": 200, "for": "zelda rent"}');
ask("act_as_agent('one', NULL, 'f:zelda')", '{"cents": 201, "for": "zelda food"}');
ask("act_as_agent('one', 'private')", '{"cents": 202, "for": "zelda pills"}');
my $about = ask($agent, '{"cents": 203, "to": {"f:zelda": ["pay\nf:zelda, or Zelda \"Z\" Quill."]}}');
my ($approved, $edited, $rejected, $awaited) = map { ask($agent, qq({"cents": $_})) } 204 .. 207;
run_as(
	$zelda, qq{
	SELECT wicket.approve('$approved', remember_for => '1 day'), wicket.approve('$edited', '{"cents": 300, "by": "f:zelda"}'),
	       wicket.reject('$rejected', 'zelda says no'), wicket.await_reason('$awaited'), wicket.add_member('f:clerk', 'one'),
	       wicket.issue_token(), wicket.guard_decide('ping'), wicket.guard_decide('missing')});

like(error_of($node, as_actor("act_as_user('f:owner')", "SELECT wicket.erase_user('f:zelda')")), qr/^42501/, 'an owner cannot erase a user');
like(error_of($node, "SELECT wicket.erase_user('f:nobody')"), qr/^P0002/, 'an unknown user is refused');
like(error_of($node, "SELECT wicket.erase_user('f:owner')"), qr/^23503/, 'the approver of a message policy is refused');
like(error_of($node, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT wicket.erase_user('f:zelda')"), qr/^55000/, 'an old snapshot is refused');
like(error_of($node, "BEGIN; SELECT wicket.create_agent_group('f:zelda', 'Hers'); SELECT wicket.erase_user('f:zelda')"),
	qr/^55000: a row of wicket.agent_groups/, 'a group that is named after the user is refused');
like(error_of($node, "BEGIN; INSERT INTO documents VALUES ('f:zelda', 'wiki://z'); SELECT wicket.erase_user('f:zelda')"),
	qr/^55000: rows of table public.documents/, 'a site that still has a corpus is refused');
cmp_ok(scalar(grep { /^wicket/ } @{ traces(qr/zelda/i) }), '>=', 20, 'the person is in many tables');

my $rights = q{SELECT u.id, g.id, wicket.can_access_agent_group(u.id, g.id)
               FROM wicket.users AS u, wicket.agent_groups AS g WHERE u.id !~ 'zelda' ORDER BY 1, 2};
my $rights_before = sql($rights);
my $pseudonym = operator("SELECT wicket.erase_user('f:zelda')");
is(sql("SELECT count(*) FROM wicket.pending_approvals WHERE (actor).user_id = 'f:zelda2'"), 2, 'a user with a longer id keeps its requests');
sql(q{
	SELECT wicket.add_member('f:zelda2', 'one'), wicket.wire_chat('f', 'wired-D-zelda2', 'one', name => 'Zelda Two');
	SELECT wicket.route_message('f', 'wired-D-zelda2', 'zelda2', 'hello', true, false);
	SELECT wicket.ensure_user('sms', 'zelda2', 'Zelda by phone'), wicket.link_handle('f:zelda2', 'sms', 'zelda2');
	SELECT wicket.link_handle('f:zelda2', 'sms', handle) FROM unnest('{given-up,passed-on,reused}'::text[]) AS handle;
	DELETE FROM wicket.linked_handles WHERE id = 'sms:given-up';
	SELECT wicket.ensure_user('sms', 'given-up')});
operator("DELETE FROM wicket.users WHERE id = 'f:zelda2'");
sql("SELECT wicket.link_handle('f:clerk', 'sms', 'passed-on'), wicket.ensure_user('sms', 'reused')");
operator("SELECT wicket.erase_user('f:zelda2')");
is(sql("SELECT count(*) FROM wicket.audit_log WHERE subject IN ('sms:given-up', 'sms:reused') OR (subject = 'f:clerk' AND detail::text ~ 'passed-on')"),
	3, "a handle that is now someone else's is left alone");
sql("DELETE FROM wicket.users WHERE id IN ('sms:given-up', 'sms:reused')");
is_deeply(traces(qr/zelda|192\.0\.2\.77/i), [], 'no trace is left of a user, nor of one that was deleted first');
is(sql("SELECT count(*), count(*) FILTER (WHERE d::text ~ 'zelda') FROM wicket.denials AS d WHERE action = 'missing'"),
	'1|0', 'a denial stays, without the user');
is(sql($rights), $rights_before, 'everyone else has the same rights');
is(sql("SELECT user_id, answer FROM wicket.approval_answers WHERE approval_id = '$approved'"), "$pseudonym|approve", 'the answer has the pseudonym');
is(sql("SELECT (actor).user_id FROM wicket.audit_log WHERE event = 'approval.approved' AND subject = '$approved'"),
	$pseudonym, 'the audit log shows that the pseudonym approved');
is( sql("SELECT status, payload -> 'to' FROM wicket.approvals WHERE id = '$about'"),
	qq(cancelled|{"$pseudonym": ["pay\\n$pseudonym, or $pseudonym."]}),
	'a request about the user is cancelled, and keeps the rest of its payload');
is(sql("SELECT status FROM wicket.approvals WHERE id = '$awaited'"), 'rejected', 'a rejection that awaited its reason stands');
like(error_of($node, "UPDATE wicket.audit_log SET subject = 'x'"), qr/append-only/, 'the audit log is still append-only');

sql(q{SELECT wicket.ensure_user('f', handle) FROM unnest('{a(b, a(b c, x f:a(b}'::text[]) AS handle});
operator("SELECT wicket.erase_user('f:a(b')");
is(sql("SELECT string_agg(subject, '/' ORDER BY id) FROM wicket.audit_log WHERE subject ~ 'a.b' AND subject ~ '^f:'"),
	'f:a(b c/f:x f:a(b', 'ids that contain the erased one are left alone');

# A change that was permitted before the erasure, and reaches the audit log after it.
sql("SELECT wicket.grant_role(wicket.ensure_user('f', 'zelda3'), 'admin', 'one')");
my ($eraser, $writer) = map { $node->background_psql('postgres', on_error_stop => 0) } 1, 2;
$writer->query_safe("BEGIN; SET LOCAL ROLE wicket_host; SELECT wicket.act_as_user('f:zelda3')");
$eraser->query_safe("BEGIN; SELECT wicket.erase_user('f:zelda3')");
$writer->query_until(qr/sent/, "\\echo sent\nSELECT wicket.add_member('f:signer', 'one');\n");
ok($node->poll_query_until('postgres', 'SELECT count(*) = 1 FROM pg_locks WHERE NOT granted'), 'a change of rights waits for an erasure');
$eraser->query_safe('COMMIT');
$writer->query('COMMIT');
$_->quit for $eraser, $writer;
is_deeply(traces(qr/zelda/i), [], 'a transaction that waited for the erasure leaves no trace');

sql(q{INSERT INTO wicket.capabilities (id) VALUES ('f.order');
      SELECT wicket.define_action('f.order', 'decide_payment'), wicket.define_visitor_role('f:tenant', 'buyer', '{f.order,f.search}')});
my $code = sql(q{SELECT code FROM wicket.issue_code('f:tenant', 'buyer')});
my ($token, $other) = map { sql("SELECT token FROM wicket.redeem_code('$code', '192.0.2.$_->[0]', '$_->[1]')") } [ 88, 'Yorick' ], [ 89, 'Kit' ];
my ($member, $visit) = split /\|/, sql("SELECT member_id, id FROM wicket_private.visitor_sessions WHERE visitor_name = 'Yorick'");
my $order = run_as("act_as_token('$token')",
	q{SELECT wicket.take_turn(); SELECT approval_id FROM wicket.guard_decide('f.order', '{"cents": 500, "to": "Yorick"}')});
run_as("act_as_user('f:tenant')", "SELECT wicket.approve('$order')");
sql(qq{SELECT wicket.route_message('f', 'D-twin', 'twin', 'hi');
       INSERT INTO wicket.sessions (id, agent_group_id, messaging_group_id)
       SELECT '$visit', 'one', id FROM wicket.messaging_groups WHERE platform_id = 'D-twin'});
operator("SELECT wicket.erase_user('f:twin')");
is(sql("SELECT status FROM wicket.approvals WHERE id = '$order'"), 'approved', 'an erased agent session takes no request of a visit with its id');
sql("UPDATE wicket_private.visitor_sessions SET ends_at = now() - interval '2 days' WHERE id = '$visit'; SELECT wicket.sweep()");

my ($passer, $passing) = split /\|/, sql("SELECT token, session_id FROM wicket.redeem_code('$code', '192.0.2.90', 'Osric')");
my $passers_seat = sql("SELECT member_id FROM wicket_private.visitor_sessions WHERE id = '$passing'");
run_as("act_as_token('$passer')", q{SELECT wicket.cancel_approval(approval_id) FROM wicket.guard_decide('f.order', '{"cents": 500}')});
sql(qq{DELETE FROM wicket.approvals WHERE (actor).session_id = '$passing';
       UPDATE wicket_private.visitor_sessions SET ends_at = now() - interval '2 days' WHERE id = '$passing'; SELECT wicket.sweep()});
run_as("act_as_user('f:tenant')", "SELECT wicket.erase_visitor('$passers_seat')");
is_deeply(traces(qr/Osric|$passing/), [], 'no trace is left of a visit whose request was pruned');

like(error_of($node, as_actor("act_as_user('f:signer')", "SELECT wicket.erase_visitor('$member')")), qr/^P0002/, 'another site cannot erase a visitor');
isnt(scalar @{ traces(qr/Yorick/) }, 0, 'the visitor is in the dump');
run_as("act_as_user('f:tenant')", "SELECT wicket.erase_visitor('$member')");
is_deeply(traces(qr/Yorick|$member|$visit|192\.0\.2\.88/), [], 'no trace is left of a visitor, even of a visit long past');
is(sql("SELECT (actor).user_id FROM wicket.audit_log WHERE event = 'approval.approved' AND subject = '$order'"),
	'f:tenant', 'the audit log shows who approved its request');
is(run_as("act_as_token('$other')", "SELECT effect FROM wicket.use_capability('f.search')"), 'allow', 'the other visitor goes on');

done_testing();
