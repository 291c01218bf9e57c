# open_envelope, against Node's HKDF and AES-GCM.
use strict;
use warnings;

use MIME::Base64 qw(decode_base64url encode_base64url);
use PostgreSQL::Test::Utils;
use Test::More;
use Wicket::Entry;
use Wicket::Test;

my $node = new_node('primary', extra => [qw(--encoding=UTF8 --no-locale)]);
my $code = add_owner($node)->{code};
srand 1;

sub token_from { return last_line($node, 'host', 'SELECT token FROM ' . call(@_)) }
sub byoai_token { return token_from('open_public_session', 't:ana', '192.0.2.1', 'acme') }
sub seal { return node_crypto('seal', map { [ $_->[0], unpack('H*', $_->[1]), $_->[2] // () ] } @_) }

# What each pair of a token and an envelope opens to, in hex.
sub opened
{
	my $script = join '', map { 'SELECT coalesce(encode(textsend(' . call('open_envelope', @$_) . "), 'hex'), 'NULL');\n" } @_;
	return [ split /\n/, $node->safe_psql('postgres', "BEGIN READ ONLY; $script", extra_params => [qw(-U host)]) ];
}

sub all_null
{
	my ($description, @pairs) = @_;
	return is_deeply(opened(@pairs), [ ('NULL') x @pairs ], $description);
}

my @tokens = map { byoai_token() } 1 .. 5;
my $token = $tokens[0];
my $envelope = seal([ $token, 'sk-secret' ]);

my (undef, undef, $error) = $node->psql('postgres', 'SELECT ' . call('open_envelope', $token, $envelope));
plan skip_all => 'libsodium has no AES-GCM for this processor' if $error =~ /no AES-GCM/;

my @random = map { [ $tokens[ $_ % @tokens ], join '', map { chr(1 + rand 0xd000) } 0 .. rand 100 ] } 1 .. 100;
utf8::encode($_->[1]) for @random;
my @sealed = seal(@random);
is_deeply(opened(map { [ $random[$_][0], $sealed[$_] ] } 0 .. $#random), [ map { unpack 'H*', $_->[1] } @random ],
	'100 random keys come out of their envelopes whole');
is_deeply(opened([ "$token\n", " $envelope\r\n" ]), [ unpack 'H*', 'sk-secret' ],
	'white space around a token or an envelope does not matter');

my $bytes = decode_base64url($envelope);
all_null('every flipped bit', map {
	my $changed = $bytes;
	vec($changed, $_, 1) ^= 1;
	[ $token, encode_base64url($changed) ]
} 0 .. 8 * length($bytes) - 1);
all_null('every shorter length', map { [ $token, substr $envelope, 0, $_ ] } 0 .. length($envelope) - 1);
all_null('other framing', map { [ $token, $_ ] } undef, "$envelope==", "${envelope}A", "\xc3\xa9" x 30);
all_null('another token', map { [ $_, $envelope ] } $tokens[1], undef, '', 'wkt_unknown');
all_null('another purpose, no text, or too long',
	map { [ $token, $_ ] } seal([ $token, 'sk', 'other-v1' ], [ $token, "a\0b" ], [ $token, "sk-\xff" ], [ $token, 'k' x 6200 ]));
all_null('a session of another kind', map { [ $_, scalar seal([ $_, 'sk' ]) ] }
	  token_from('open_public_session', 't:ana', '192.0.2.1'), token_from('redeem_code', $code, '192.0.2.1'),
	token_from('open_owner_session', 't:ana', '192.0.2.1'));

unlike(slurp_file($node->logfile) . run_tool('', 'pg_dump', $node->connstr('postgres')), qr/sk-secret/, 'the key is not logged or stored');

$node->safe_psql('postgres', 'UPDATE wicket_private.visitor_sessions SET ends_at = now()');
all_null('a session that has ended', [ $token, $envelope ]);

done_testing();
