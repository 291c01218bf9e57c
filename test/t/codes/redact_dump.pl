# A restore keeps the operator's secret patterns and does not repeat the built-in ones.
use strict;
use warnings;

use Test::More;
use Wicket::Test;

my $node = new_node('patterns');
my $dump = $node->basedir . '/dump.sql';
my $summary = q{
	SELECT (SELECT count(*) FROM wicket.builtin_secret_patterns), (SELECT count(*) FROM wicket.secret_patterns),
	       wicket.redact_secrets('acme_12 wkt_' || repeat('0', 64))};

$node->safe_psql('postgres', q{INSERT INTO wicket.secret_patterns VALUES ('acme', 'acme_\d+'); CREATE DATABASE copy});
$node->command_ok([ 'pg_dump', '-f', $dump, 'postgres' ], 'dumps');
$node->command_ok([ 'psql', '-Xq', '-v', 'ON_ERROR_STOP=1', '-f', $dump, 'copy' ], 'restores');

my $restored = $node->safe_psql('copy', $summary);
like($restored, qr/\|1\|\[REDACTED\] \[REDACTED\]$/, 'both kinds of pattern work');
is($restored, $node->safe_psql('postgres', $summary), 'and there are as many as before');

done_testing();
