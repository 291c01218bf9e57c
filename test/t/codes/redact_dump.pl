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
like($restored, qr/\|1\|\[REDACTED\] \[REDACTED\]$/, "the built-in patterns and the operator's both work after a restore");
is($restored, $node->safe_psql('postgres', $summary), 'a restored database has as many patterns as before');

done_testing();
