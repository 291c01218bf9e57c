# A dump, and so the audit log, holds no code, member key or token.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Test::More;
use Wicket::Test;

my $node = new_node('secrets');
load_fixtures($node);
$node->safe_psql(
	'postgres', q{
	INSERT INTO kept SELECT 'rotated visitor code', wicket.rotate_code(id) FROM wicket.access_codes WHERE label = 'Fixture'});

my %secrets = split /[|\n]/, $node->safe_psql('postgres', q{SELECT name, value FROM kept WHERE name LIKE '%visitor%'});
my ($dump) = run_command([ 'pg_dump', '--exclude-table-data=kept', '-d', $node->connstr('postgres') ]);

like($dump, qr/\taccess_codes\.rotate\t/, 'the dump holds the audit log');
like($dump, qr/^COPY wicket_private\.code_secrets /m, 'the dump holds the hashes of codes');
cmp_ok(scalar keys %secrets, '>=', 6, 'there are secrets to look for');
for my $name (sort keys %secrets)
{
	my $random = substr $secrets{$name}, -16;
	my $as_bytea = unpack 'H*', $random;

	ok($dump !~ /\Q$random\E|$as_bytea/i, "the dump does not hold the $name");
}

done_testing();
