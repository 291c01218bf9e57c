# The record of denials: what survives, who reads it, and what gives way.
use strict;
use warnings;

use Test::More;
use Wicket::Replica;
use Wicket::Test;

my $node = new_node('main');
load_fixtures($node);

sub sql { return $node->safe_psql('postgres', $_[0]); }
sub deny { return sql("BEGIN READ ONLY; SET LOCAL ROLE wicket_host; SELECT wicket.$_[0]; SELECT wicket.$_[1]; ROLLBACK"); }

sub seen_by
{
	my ($binding) = @_;
	return last_line($node, undef, as_actor($binding, q{SELECT 'saw:' || coalesce(string_agg(action, ' '), '') FROM wicket.denials WHERE action ~ '^t[.]'}));
}

sql(q{SELECT wicket.grant_role(wicket.ensure_user('f', 'auditor'), 'auditor', 'one'),
             wicket.define_action('t.keyed', 'decide_payment', group_key => 'group')});
deny("act_as_agent('one-billing', NULL, 'f:admin')", q{guard_decide('t.one', '{"card": "secret"}')});
deny("act_as_agent('two')", q{guard_check('t.two')});
deny("act_as_agent('one')", q{guard_decide('t.keyed', '{"group": "two"}')});

is( sql(q{SELECT actor, reason, agent_group_id FROM wicket.denials WHERE action = 't.one'}),
	'(agent,f:admin,one-billing,,,)|undefined_action|one-billing',
	'a read-only transaction that rolls back leaves its denial');
is(seen_by("act_as_user('f:owner')"), 'saw:t.one t.two t.keyed', 'an owner reads every denial');
is(seen_by("act_as_user('f:auditor')"), 'saw:t.one t.keyed', 'an auditor reads those of its organisation');
is(seen_by("act_as_user('f:clerk')"), 'saw:t.two', 'a stranger who names a group does not reach its record');
is(seen_by($_), 'saw:', "$_ reads no denial") for "act_as_user('f:member')", "act_as_agent('one')";

deny("act_as_token(value) FROM kept WHERE name = 'running visitor token'", "use_capability('t.tool')");
is(sql(q{SELECT (actor).owner_id, reason FROM wicket.denials WHERE action = 't.tool'}), 'f:tenant|hidden', 'a refused tool is on record');
deny("act_as_agent('two')", "guard_decide(repeat('x', 9000)), wicket.guard_decide(NULL)");
is(sql(q{SELECT max(length(action)) FROM wicket.denials}), 255, 'a long name is cut');

sql(q{BEGIN; SELECT wicket.explain_route('f', 'desk', 'explained', 'hello', true, true),
                    wicket.route_message('f', 'desk', 'routed', 'hello', true, true); COMMIT});
is(sql(q{SELECT (actor).user_id FROM wicket.denials WHERE action = 'senders.admit' AND at > (
             SELECT max(at) FROM wicket.denials WHERE action = 't.tool')}),
	'f:routed', 'routing a stranger leaves a denial, and explaining that does not');

sql('CREATE DATABASE other');
is( $node->safe_psql('other', q{
	CREATE EXTENSION pg_wicket; SELECT FROM wicket.guard_decide('t.other'); SELECT action FROM wicket.denials}) =~ s/^\n//r,
	't.other', 'another database has its own denials');

deny("act_as_agent('two')", "guard_check('flood' || n) FROM generate_series(1, 10000) AS n");
is(sql(q{SELECT count(*), bool_or(action = 'flood10000'), bool_or(action = 't.two') FROM wicket.denials}),
	'4095|t|f', 'a flood pushes out its own oldest denials');
is(seen_by("act_as_user('f:auditor')"), 'saw:t.one t.keyed', 'a flood leaves another organisation its denials');
$node->safe_psql('other', q{SELECT count(wicket.guard_check('flood' || n)) FROM generate_series(1, 10000) AS n});
cmp_ok(sql('SELECT count(*) FROM wicket.denials'), '>=', 2047, 'a flood leaves another database its half');

sql(q{DELETE FROM notes; DELETE FROM wicket.agent_groups WHERE id = 'two'; SELECT wicket.create_agent_group('two', 'New'), wicket.grant_role('f:member', 'auditor', 'two')});
is(last_line($node, undef, as_actor("act_as_user('f:member')", 'SELECT count(*) FROM wicket.denials')), 0, 'a group does not inherit its namesake\'s denials');

done_testing();
