# The SQL in the README, the tutorial, the multi-tenant app and the reference works as printed.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Test::More;
use Wicket::Manual;
use Wicket::Test;

my $node = new_node('primary', bare => 1);
my @readme = steps_in(slurp_file('README.md'));
my @tutorial = steps_in(slurp_file('docs/tutorial.md'));
my @examples = grep { @$_ } map { [ steps_in($_->[1]) ] } sections('docs/reference-functions.md', '###');

ok((grep { $_->{shown} } @readme), 'the README shows a result');
run_steps($node, 'the README', @readme);

my $not_a_superuser = { sql => "SHOW is_superuser;\n", shown => 'off' };
run_steps($node, 'the tutorial', @tutorial, $not_a_superuser);

ok(@examples && !grep({ !$_->[-1]{shown} } @examples), 'each example in the reference shows a result');
run_steps(
	$node, 'the reference',
	{ sql => "\\connect shop shopkeeper\n" },
	map { ({ sql => "BEGIN;\n" }, @$_, { sql => "ROLLBACK;\n" }) } @examples);

run_steps($node, 'the multi-tenant app', steps_in(slurp_file('docs/multi-tenant.md')));
$node->safe_psql('postgres', 'CREATE DATABASE searching');
run_steps($node, 'searching', { sql => "\\connect searching\n" }, steps_in(slurp_file('docs/retrieval.md')));

done_testing();
