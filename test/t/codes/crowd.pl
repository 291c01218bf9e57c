# Eight connections at once overshoot no limit, and freeze no half-edited role.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Test::More;
use Wicket::Test;

my $node = new_node('crowd');
$node->safe_psql(
	'postgres', q{
	INSERT INTO wicket.users (id) VALUES ('t:ana');
	INSERT INTO wicket.owners VALUES ('t:ana', 'ana');
	INSERT INTO wicket.capabilities (id) VALUES ('book'), ('0'), ('1');
	SELECT wicket.define_visitor_role('t:ana', 'guest', '{book}'), wicket.define_visitor_role('t:ana', 'edited');
	CREATE TABLE issued (name text, code_id uuid, slug text, code text);
	CREATE TABLE visits (name text, token text);
	CREATE TABLE allowed (name text, what text);
	GRANT SELECT, INSERT ON visits, allowed TO wicket_client});

# Serialization failures are retried; a deadlock or any other error fails the test.
sub crowd
{
	my ($title, %scripts) = @_;

	$node->pgbench('--no-vacuum --client=8 --transactions=15 --max-tries=1000 --random-seed=1 --verbose-errors',
		0, [qr{processed: 120/120}], [qr/\A(?!.*deadlock)/s], $title, \%scripts);
	return;
}

for my $level ('read committed', 'repeatable read', 'serializable')
{
	(my $name = $level) =~ tr/ /_/;

	$node->safe_psql(
		'postgres', qq{
		INSERT INTO issued SELECT '$name', * FROM wicket.issue_code('t:ana', 'guest', max_members => 5,
			turns_per_period => 20, period => '1 day', quotas => '{"book": 7}')});
	crowd(
		"$level: entering",
		"enter_$name" => qq{
		BEGIN ISOLATION LEVEL $level;
		INSERT INTO visits SELECT name, token FROM issued, wicket_private.admit_visitor(code_id, wicket_private.code_hash(code))
		WHERE name = '$name' AND status = 'ok';
		COMMIT;});
	is(last_line($node, undef, "SELECT count(*) FROM visits WHERE name = '$name'"), 5, "$level: a crowd takes just the five seats");

	my $chat = qq{
		\\set member random(0, MEMBERS - 1)
		BEGIN ISOLATION LEVEL $level;
		SET LOCAL ROLE wicket_client;
		SELECT wicket.act_as_token((SELECT token FROM visits WHERE name = '$name' ORDER BY token OFFSET :member LIMIT 1));
		INSERT INTO allowed SELECT '$name', 'turn' FROM wicket.take_turn() WHERE effect = 'allow';
		INSERT INTO allowed SELECT '$name', 'call' FROM wicket.use_capability('book') WHERE effect = 'allow';
		COMMIT;};
	my $tally = "SELECT count(*) FILTER (WHERE what = 'turn'), count(*) FILTER (WHERE what = 'call')
	             FROM allowed WHERE name = '$name'";

	crowd("$level: chatting", "chat_$name" => $chat =~ s/MEMBERS/5/r);
	is(last_line($node, undef, $tally), '20|7', "$level: a crowd gets just twenty turns and seven calls");

	$node->safe_psql('postgres',
		"DELETE FROM allowed; UPDATE wicket.access_codes SET turns_per_period = NULL, period = NULL, max_turns = 30");
	my $left = last_line(
		$node, undef, qq{
		SELECT 30 - m.turns_taken FROM visits AS v
		JOIN wicket_private.tokens AS t ON t.hash = wicket_private.token_hash(v.token)
		JOIN wicket_private.visitor_sessions AS s ON s.id = t.session_id::uuid
		JOIN wicket.code_members AS m ON m.id = s.member_id
		WHERE v.name = '$name' ORDER BY v.token LIMIT 1});
	crowd("$level: one member", "alone_$name" => $chat =~ s/MEMBERS/1/r);
	is(last_line($node, undef, $tally), "$left|0", "$level: one member gets just the rest of its turns");
}

$node->safe_psql(
	'postgres', q{
	SELECT wicket.define_visitor_role('t:ana', 'two tools', '{0,1}');
	INSERT INTO visits SELECT 'two tools', token
	FROM wicket.issue_code('t:ana', 'two tools'), generate_series(1, 2) AS seat,
	     wicket_private.admit_visitor(code_id, wicket_private.code_hash(code), 'Visitor ' || seat)});
my @visitors = map { $node->background_psql('postgres') } 0, 1;
$visitors[$_]->query_safe(
	qq{BEGIN; SET LOCAL lock_timeout = '5s'; SET LOCAL ROLE wicket_client;
	SELECT wicket.act_as_token((SELECT token FROM visits WHERE name = 'two tools' ORDER BY token OFFSET $_ LIMIT 1));
	SELECT wicket.use_capability('$_'), wicket.take_turn()}) for 0, 1;
is($visitors[$_]->query_safe(qq{SELECT effect FROM wicket.use_capability((1 - $_)::text)}),
	'allow', "visitor $_ waits for no one when two use tools in opposite orders") for 0, 1;
$_->quit for @visitors;

crowd(
	'editing and issuing',
	edit => q{
		\set side random(0, 1)
		SELECT wicket.define_visitor_role('t:ana', 'edited', ARRAY[(:side)::text], corpus_uris => ARRAY[(:side)::text]);},
	issue => q{SELECT wicket.issue_code('t:ana', 'edited');});
is( last_line(
		$node, undef,
		q{SELECT count(*) > 20, bool_and(capabilities = corpus_uris) FROM wicket.role_snapshots WHERE role_name = 'edited'}),
	't|t',
	'every snapshot is of one version of its role');

done_testing();
