# No role can crash the server or get an internal error by what it passes to a function.
# After a crash, the server's log ends with the call.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Test::More;
use Wicket::Test;

my $node = new_node('main');
load_fixtures($node);
$node->safe_psql('postgres', slurp_file('test/lib/bad_arguments.sql'));

my $token = 'SET LOCAL ROLE wicket_client; SELECT wicket.act_as_token(value) FROM kept WHERE name =';
my $host = 'SET LOCAL ROLE wicket_host; SELECT';
my %become = (
	'a superuser' => 'SELECT',
	'the operator' => 'SET LOCAL ROLE wicket_admin',
	'the host' => $host,
	'a client' => 'SET LOCAL ROLE wicket_client',
	'an admin' => "$token 'admin token'",
	'a tenant' => "$host wicket.act_as_user('f:tenant')",
	'an agent' => "$host wicket.act_as_agent('one', 'lobby session')",
	'a visitor' => "$host wicket.act_as_token(value) FROM kept WHERE name = 'running visitor token'");

for my $who (sort keys %become)
{
	my $output = $node->safe_psql(
		'postgres', qq{
		BEGIN;
		$become{$who} \\g /dev/null
		SELECT state, statement, replace(left(message, 100), E'\\n', ' ') FROM bad.call_all();
		ROLLBACK});
	my @results = split /\n/, $output;
	my $accepted = grep { /^T0000/ } @results;

	note "$who: " . @results . " calls, $accepted accepted";

	# A syntax error is an argument that became SQL. Private functions may trust their callers
	# with that, and those that only a superuser can call need only not crash.
	my @faults = grep { /SELECT wicket\./ ? /^(XX|P0004|42601)/ : /^XX/ && $who ne 'a superuser' } @results;
	is(join("\n", @faults), '', "$who gets no internal error");
	cmp_ok($accepted, '>', 50, "$who reaches the functions");
}

done_testing();
