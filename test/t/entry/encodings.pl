# The ways in, on databases that are not in UTF-8, or not in English.
use strict;
use warnings;

use Digest::SHA 'sha256_hex';
use PostgreSQL::Test::Utils;
use Test::More;
use Wicket::Entry;
use Wicket::Test;

my $IP = '192.0.2.1';
my $SITE = 'https://site.example';
my $node = new_node('primary', extra => [qw(--encoding=WIN1252 --no-locale)]);
my $issued = add_owner($node);

sub sql { return last_line($node, undef, @_) }

# Arguments are in the database's encoding, and Node writes UTF-8.
my $key = node_crypto('keyPair', [1]);
my $key_id = sql('SELECT key_id FROM ' . call('create_owner_key', 't:ana', 'test', $key->{public}));

sub verdict
{
	my ($nonce, $signed_path, $path) = @_;
	my $ts = time;
	my $sig = node_crypto('sign', [ $key->{private}, join "\n", 'wicket-sigv1', $key_id, $ts, $nonce, 'GET', $signed_path, sha256_hex('') ]);

	return status($node, 'verify_sigv1', "Sigv1 keyId=$key_id,ts=$ts,nonce=$nonce,v=2,sig=$sig", 'GET', $path, '', $IP);
}

is(verdict("\xe9", "/\x{20ac}", "/\x80"), 'ok', 'a nonce and a path are signed as UTF-8');
is(verdict('n', '/', "/\x81"), 'invalid', 'a byte that is no character is no error, and does not end the path');

my ($kid, $pem) = split /\|/,
  $node->safe_psql('postgres', 'SELECT key_id, private_key_pem FROM ' . call('create_embed', $issued->{code_id}, "{$SITE}"));
my @jwts = node_crypto('jwt',
	map { [ $pem, { alg => 'EdDSA', kid => $kid }, { exp => time + 300, origin => $SITE, jti => $_ } ] } "\x{20ac}", "\x{674e}");
is(join(' ', statuses($node, map { call('redeem_embed_token', $_, $SITE, $IP) } @jwts)),
	'ok invalid', 'a JWT with a character that the encoding has, and one that it lacks');

is(status($node, 'redeem_code', $issued->{code} =~ s/-/$_->[0]/gr, $IP), 'ok', "a code with $_->[1]")
  for [ "\xa0", 'a no-break space' ], [ "\x96", 'an en dash' ];
is(status($node, 'redeem_code', "$issued->{code}\x81", $IP), 'invalid', 'a code with a byte that is no character');

SKIP:
{
	skip 'the server has no ICU', 1 unless sql(q{SELECT count(*) FROM pg_collation WHERE collname = 'tr-x-icu'});
	sql(q{CREATE DATABASE turkish TEMPLATE template0 ENCODING 'UTF8' LOCALE_PROVIDER icu ICU_LOCALE 'tr'});
	is( $node->safe_psql('turkish', q{
		CREATE EXTENSION pg_wicket;
		SELECT count(*) FILTER (WHERE wicket.allow_mail(recipient))
		FROM unnest(ARRAY[U&'info@\00E7.example', U&'INFO@\00C7.example']) AS recipient, generate_series(1, 20)}),
		30, 'a recipient in either case is one, in Turkish too');
}

done_testing();
