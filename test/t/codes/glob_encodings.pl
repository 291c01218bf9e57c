# Globs and masks work by the character in every kind of server encoding.
use strict;
use warnings;

use Test::More;
use Wicket::Test;

my $node = new_node('encodings', bare => 1);

# In the EUC encodings, a character's last byte and the next one's first spell a third.
my %characters = (
	EUC_JP => [qw(a4a2 a2a4 a4a4 8eb1 8fb0a4)],
	EUC_TW => [qw(c4c5 c5c4 c4c4 8ea2c4c5)],
	LATIN1 => [qw(e9 c3 a9)],
	SQL_ASCII => [qw(e9 c3 a9)]);

for my $encoding (sort keys %characters)
{
	my $letters = join ', ', map { "convert_from('\\x$_', '$encoding')" } @{ $characters{$encoding} };

	$node->safe_psql('postgres', "CREATE DATABASE \"$encoding\" TEMPLATE template0 ENCODING '$encoding' LOCALE 'C'");
	my $output = $node->safe_psql(
		$encoding, qq{
		CREATE EXTENSION pg_wicket;
		CREATE SCHEMA tests;
		\\i test/pgtap/codes/glob_model.psql
		SELECT FROM setseed(0.3) \\gset
		SELECT count(*) FILTER (WHERE ours <> model), count(*) FILTER (WHERE model) > 1000
		FROM (SELECT tests.random_text(ARRAY[$letters, '/', '*', '**', '?'], 5) FROM generate_series(1, 300)) AS g (glob),
		     LATERAL (SELECT wicket.glob_match(glob, uri) AS ours, uri ~ (SELECT tests.glob_regex(glob)) AS model
		              FROM (SELECT tests.random_text(ARRAY[$letters, '/'], 5) FROM generate_series(1, 100)) AS u (uri)
		              OFFSET 0) AS t;
		SELECT wicket.redact_secrets(around || 'wkt_' || repeat('0', 64) || around) = around || '[REDACTED]' || around
		FROM concat($letters) AS around;});

	is($output, "0|t\nt", $encoding);
}

done_testing();
