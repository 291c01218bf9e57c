# Embeds and their JWTs, against a JWT library.
use strict;
use warnings;

use IPC::Run ();
use JSON::PP;
use MIME::Base64 qw(decode_base64url encode_base64url);
use PostgreSQL::Test::Utils;
use Test::More;
use Wicket::Entry;
use Wicket::Test;

my $IP = '192.0.2.1';
my $SITE = 'https://site.example';
my $node = new_node('primary');
my $issued = add_owner($node);
srand 1;

sub sql { return $node->safe_psql('postgres', @_) }

sub create_embed
{
	my ($code_id) = @_;
	my %embed;

	@embed{qw(id kid pem)} = split /\|/, sql("SELECT * FROM wicket.create_embed('$code_id', '{$SITE/,http://localhost:3000}')");
	return \%embed;
}

my $embed = create_embed($issued->{code_id});
my $tokens = 0;

# A claim that is set to undef is left out.
sub claims
{
	my %claims = (exp => time + 300, origin => $SITE, jti => 'j' . ++$tokens, @_);
	return { map { defined $claims{$_} ? ($_ => $claims{$_}) : () } keys %claims };
}

sub jwts { return node_crypto('jwt', map { [ $embed->{pem}, { alg => 'EdDSA', kid => $embed->{kid} }, $_ ] } @_) }
sub jwt { return scalar jwts(claims(@_)) }
sub raw_jwts { return node_crypto('rawJwt', map { [ $embed->{pem}, @$_ ] } @_) }
sub redeem { return status($node, 'redeem_embed_token', $_[0], $_[1] // $SITE, $_[2] // $IP) }

sub all_give
{
	my ($status, $description, @jwts) = @_;
	return is_deeply([ statuses($node, map { call('redeem_embed_token', $_, $SITE, $IP) } @jwts) ], [ ($status) x @jwts ], $description);
}

sub is_running
{
	my ($token) = @_;
	my ($status, undef, $error) =
	  $node->psql('postgres', "SELECT wicket.act_as_token('$token')", extra_params => [qw(-U host -v VERBOSITY=verbose)]);

	die $error if $status != 0 && $error !~ /ERROR:  28000/;
	return $status == 0;
}

sub session { return sql('SELECT token FROM ' . call('redeem_embed_token', jwt(), $SITE, $IP)) }

my $characters = $ENV{ENCODING} eq 'UTF8' ? 0xd000 : 0x7f;
my @random = jwts(map { claims(note => join '', map { chr(1 + rand $characters) } 0 .. rand 200) } 1 .. 50);
all_give('invalid', 'one flipped bit spoils each of 50 random JWTs', map {
	my @parts = map { decode_base64url($_) } split /\./;
	my $part = int rand 3;
	vec($parts[$part], rand 8 * length $parts[$part], 1) ^= 1;
	join '.', map { encode_base64url($_) } @parts
} @random);
all_give('ok', 'which are accepted otherwise', @random);
all_give('invalid', 'but only once', @random);

all_give('ok', 'lifetimes that are allowed',
	jwts(claims(exp => time + 600), claims(exp => time + 60.5), claims(nbf => time), claims(nbf => 0)));
all_give('ok', 'a signer whose clock is under a minute off',
	jwts(map { (claims(iat => time + $_, nbf => time + $_, exp => time + $_ + 600), claims(exp => time + $_)) } 2, 55, -30));
all_give('ok', 'a JWT for pg_wicket', jwts(map { claims(aud => $_) } 'pg_wicket', [ 'https://api.example', 'pg_wicket' ]));
all_give('invalid', 'a JWT for another audience',
	jwts(map { claims(aud => $_) } 'https://api.example', $SITE, '', [], ['other'], [ ['pg_wicket'] ], { pg_wicket => 1 }, 7));
all_give('invalid', 'lifetimes that are not allowed', jwts(
	map({ claims(exp => $_) } undef, time - 60, time + 720, 1000 * time, '' . (time + 300), [ time + 300 ], JSON::PP::true),
	map { claims(nbf => $_) } time + 120, '0', [0], JSON::PP::false));
all_give('invalid', 'a jti that is no text', jwts(map { claims(jti => $_) } undef, '', 7, ['a'], {}));
all_give('invalid', 'another origin in the claim',
	jwts(map { claims(origin => $_) } undef, [$SITE], 'http://localhost:3000', "$SITE.evil.example", "$SITE//", "$SITE:8443"));
is(redeem(jwt(origin => $_), $_), 'invalid', "$_ is not on the list") for 'http://site.example', 'https://a.site.example', 'null';
is(redeem(jwt(origin => uc "$SITE/")) . redeem(jwt(), uc "$SITE/"), 'okok',
	'an origin matches, letter case and a trailing slash aside');
is(redeem(jwt(origin => "$SITE:443")), 'ok', 'a JWT may claim its origin with the default port');

my $header = qq{"alg":"EdDSA","kid":"$embed->{kid}"};
sub with_header { return raw_jwts(map { [ $_, encode_json(claims()) ] } @_) }
sub with_claim { return raw_jwts(map { [ "{$header}", encode_json(claims()) =~ s/}$/,$_}/r ] } @_) }

all_give('ok', 'JSON as other libraries write it', with_header(qq{ {"typ": "JWT",\r\n $header} }), with_claim('"a":"\u0041"'));
all_give('ok', 'the name that RFC 9864 gives the algorithm', with_header("{$header}" =~ s/EdDSA/Ed25519/r));
all_give('invalid', 'another alg', with_header(map { "{$header}" =~ s/"EdDSA"/$_/r } qw("none" "HS256" "eddsa" "Ed448" ["EdDSA"] null)));
all_give('invalid', 'other headers',
	with_header('{"alg":"EdDSA"}', '{"alg":"EdDSA","kid":"other"}', qq{{$header,"crit":["x"]}}, "[{$header}]", '1', '{'));

my @hostile = ('"a":"\u0000"', '"a":"\ud800"', qq{"a":"\xff"}, qq{"a":"\0"}, '"a":1e999999', '"a":' . '[' x 5000, '');
all_give('invalid', 'JSON that cannot be read', with_header(map { "{$header,$_}" } @hostile), with_claim(@hostile, '"nbf":null', '"aud":null'),
	raw_jwts(map { [ "{$header}", $_ ] } 'null', '"text"', '[' . encode_json(claims()) . ']'));

SKIP:
{
	skip 'the peak of memory is read from /proc', 1 unless -r '/proc/self/status';
	my $peak = q{SELECT substring(pg_read_file('/proc/self/status') FROM 'VmHWM:\s*(\d+) kB');};
	my @kids = ('"other"', '[' . '1e131071,' x 650 . '1]');
	my @peaks = split /\n/,
	  sql(join '', map { 'SELECT FROM ' . call('redeem_embed_token', $_, $SITE, $IP) . "; $peak" } with_header(map { qq{{"kid":$_}} } @kids))
	  =~ s/^\n//gmr;
	cmp_ok($peaks[1] - $peaks[0], '<', 20_000, 'a kid of huge numbers is not written out');
}

my $good = jwt();
my ($signed, $signature) = $good =~ /(.*)\.(.*)/;
all_give('invalid', 'other framing', undef, '', '..', $signed, "$good.", ".$good", "$good==", $good =~ s/\./ ./r, jwt(pad => 'x' x 6200));
all_give('invalid', 'every other length of signature',
	map { "$signed." . encode_base64url(substr decode_base64url($signature) x 3, 0, $_) } 0 .. 63, 65 .. 130);
all_give('invalid', 'the wrong key',
	node_crypto('rawJwt', [ node_crypto('keyPair', [1])->{private}, "{$header}", encode_json(claims()) ]));
is(join(' ', statuses($node, map { call('redeem_embed_token', $good, @$_) } [ undef, $IP ], [ $SITE, undef ])),
	'invalid invalid', 'a JWT with no origin or no address is invalid');
is(redeem("$good\r\n"), 'ok', 'no invalid attempt spent the jti or locked the address');

is_deeply(race($node, (call('redeem_embed_token', jwt(), $SITE, $IP)) x 8), { ok => 1, invalid => 7 }, 'a jti is spent once under a race');
my $rolled_back = jwt();
is(sql('BEGIN; SELECT status FROM ' . call('redeem_embed_token', $rolled_back, $SITE, $IP) . '; ROLLBACK') . redeem($rolled_back),
	'okinvalid', 'a jti stays spent after a rollback');
$node->stop('immediate');
$node->start;
is(redeem($good), 'invalid', 'a jti stays spent after a crash');

is(sql(q{SELECT max(kept_until) > now() + interval '12 minutes' FROM wicket_private.nonces}), 't', 'a jti outlasts the longest lifetime');

{
	my $exp = time + 3;
	my $brief = jwt(exp => $exp - 60);
	my $hold = "SELECT FROM wicket.embeds FOR UPDATE; SELECT pg_sleep_until(to_timestamp($exp))";
	my $holder = IPC::Run::start([ 'psql', '-XqAt', '-d', $node->connstr('postgres'), '-c', $hold ], \undef, \my $output);

	$node->poll_query_until('postgres', qq{SELECT bool_or(wait_event = 'PgSleep') OR now() > to_timestamp($exp) FROM pg_stat_activity});
	is(redeem($brief), 'invalid', 'a JWT that expires while it waits for a lock is invalid');
	$holder->finish;
}

# It goes on as redeem_code.
statuses($node, map { call('redeem_code', "WRONG-$_", '192.0.2.2') } 1 .. 10);
is(redeem(jwt(), $SITE, '192.0.2.2'), 'locked', 'a JWT from a locked address is refused');
sql(q{INSERT INTO wicket.banned_ips VALUES ('t:ana', '192.0.2.3')});
is(redeem(jwt(), $SITE, '192.0.2.3'), 'banned', 'a JWT from a banned address is refused');
my $member_key = sql('SELECT member_key FROM ' . call('redeem_embed_token', jwt(), $SITE, $IP, 'Vi'));
sql('UPDATE wicket.access_codes SET max_members = 1');
is(redeem(jwt()), 'full', 'a JWT for a full code is refused');
is(status($node, 'redeem_embed_token', jwt(), $SITE, $IP, undef, $member_key), 'ok', 'a member resumes through an embed');
is(status($node, 'redeem_embed_token', jwt(), $SITE, '192.0.2.2', undef, $member_key), 'ok', 'a member resumes at a locked address');
sql('UPDATE wicket.access_codes SET max_members = NULL');

my $before_rotation = session();
my $code = sql("SELECT wicket.rotate_code('$issued->{code_id}')");
my $by_embed = session();
my $by_code = sql('SELECT token FROM ' . call('redeem_code', $code, $IP));
ok(!is_running($before_rotation) && is_running($by_embed), 'the embed survives a rotation, which ends its sessions');

sql(q{UPDATE wicket.embeds SET allowed_origins = '{https://new.example}'});
is(redeem(jwt()) . redeem(jwt(origin => 'https://new.example'), 'https://new.example'), 'invalidok', 'the list is live');
sql('DELETE FROM wicket.embeds');
ok(!is_running($by_embed) && is_running($by_code), 'deleting the embed ends its sessions alone');

my $of_deleted = jwt();
$embed = create_embed($issued->{code_id});
is(redeem($of_deleted) . redeem(jwt()), 'invalidok', 'a new embed has a new key');

my $secret = (split /\n/, $embed->{pem})[1];
unlike(run_tool('', 'pg_dump', $node->connstr('postgres')), qr/\Q$secret\E|$code|$by_code|$member_key/, 'a dump holds no secret');

sql("SELECT wicket.revoke_code('$issued->{code_id}')");
is(redeem(jwt()), 'invalid', 'a JWT for a revoked code is invalid');

done_testing();
