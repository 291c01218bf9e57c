# An oversized value, in any argument or column, is never stored and takes little time or memory.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Test::More;
use Wicket::Test;

my $MAX_MEGABYTES = $ENV{SANITIZE} ? 2000 : 500;

my $node = new_node('main');
load_fixtures($node);
$node->safe_psql('postgres', slurp_file("test/lib/$_.sql")) for qw(bad_arguments oversized);

my $host = 'SET LOCAL ROLE wicket_host; SELECT';
my %become = (
	'the operator' => 'SET LOCAL ROLE wicket_admin',
	'an admin' => "$host wicket.act_as_token(value) FROM kept WHERE name = 'admin token'",
	'a tenant' => "$host wicket.act_as_user('f:tenant')",
	'an agent' => "$host wicket.act_as_agent('one', 'lobby session')");

for my $who (sort keys %become)
{
	my @results = split /\n/, $node->safe_psql(
		'postgres', qq{
		SET statement_timeout = '5s';
		BEGIN;
		$become{$who} \\g /dev/null
		SELECT format('SELECT bad.try(%1\$L), %1\$L', statement) FROM bad.oversized_statements
		WHERE statement ^@ 'SELECT' OR current_user = 'wicket_admin' \\gexec
		ROLLBACK;
		SELECT substring(pg_read_file('/proc/self/status') FROM 'VmHWM:\\s*(\\d+)')::integer / 1024});
	my $megabytes = pop @results;

	note "$who: " . @results . " statements, $megabytes MB";
	is(join("\n", grep { /^(stored|echoed|57014|53|XX|54001|22003)/ } @results), '', "$who stores no oversized value, and waits for none");
	cmp_ok(scalar(grep { /^54000/ } @results), '>', 20, "$who reaches the limits");
	cmp_ok($megabytes, '<', $MAX_MEGABYTES, "$who takes little memory");
}

sub outcome { return last_line($node, undef, "SELECT bad.try(\$\$$_[0]\$\$)") }

my $nested = q{SELECT wicket.guard_decide('pay', (repeat('[', %1$d) || repeat(']', %1$d))::jsonb)};
is(outcome(sprintf $nested, 100) . ' ' . outcome(sprintf $nested, 101), 'answered 54000', 'a payload may be 100 deep');
is(outcome(q{SELECT wicket.route_message('f', 'lobby', 'new', 'Hi', event => to_jsonb(array_fill(1e131071, '{9}')))}),
	'54000', 'an event is measured as text');
is(last_line($node, undef, qq{BEGIN; $become{'a tenant'}; SELECT bad.try('SELECT wicket.issue_token(''101 years'')')}),
	'22023', 'a token lasts a century at most');
is(outcome(q{SELECT wicket.refill_gas('f:tenant', 9223372036854775807) FROM generate_series(1, 2)}),
	'54000', 'a tank holds a bigint at most');

$node->safe_psql(
	'postgres', q{
	INSERT INTO wicket.skills (owner_id, name, allowed_tools, stored_at)
	VALUES ('f:tenant', 'old', array_fill('x'::text, '{10001}'), now())});
is(last_line($node, undef, q{UPDATE wicket.skills SET name = 'kept' WHERE name = 'old' RETURNING cardinality(allowed_tools)}),
	10001, 'a row past a limit is restored, and its other columns can change');

done_testing();
