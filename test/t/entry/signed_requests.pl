# Owner keys and Sigv1, against openssl and Node.
use strict;
use warnings;

use Digest::SHA 'sha256_hex';
use MIME::Base64;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;
use Wicket::Entry;
use Wicket::Test;

my $IP = '192.0.2.1';
my $folder = PostgreSQL::Test::Utils::tempdir();
my $node = new_node('primary', allows_streaming => 1);
$node->append_conf('postgresql.conf', "log_statement = none\nmax_connections = 20\nmax_prepared_transactions = 1");
$node->restart;
add_owner($node);
srand 1;

sub sql { return $node->safe_psql('postgres', @_) }

sub register
{
	my ($pem, $allow_unbound) = @_;
	return sql('SELECT key_id FROM ' . call('create_owner_key', 't:ana', 'test', $pem, $allow_unbound // 'f'));
}

sub make_key
{
	my ($seed, $allow_unbound) = @_;
	my $key = node_crypto('keyPair', [$seed]);
	return { %$key, id => register($key->{public}, $allow_unbound) };
}

my $key = make_key('first');
my $other = make_key('second', 't');
my $nonces = 0;

sub request
{
	my %r = (key => $key, ts => time, nonce => 'n' . ++$nonces, v => 2, method => 'POST', path => '/a?b=c', body => '{}', @_);
	my @lines = ('wicket-sigv1', $r{key}{id}, $r{ts}, $r{nonce}, $r{v} ? (uc $r{method}, $r{path}, sha256_hex($r{body})) : ());
	return { %r, message => join("\n", @lines) };
}

sub signed
{
	my @requests = @_;
	my @signatures = node_crypto('sign', map { [ ($_->{signer} // $_->{key})->{private}, $_->{message} ] } @requests);

	$_->{sig} = shift @signatures for @requests;
	return wantarray ? @requests : $requests[0];
}

sub header
{
	my ($r) = @_;
	return "Sigv1 keyId=$r->{key}{id},ts=$r->{ts},nonce=$r->{nonce}," . ($r->{v} ? "v=$r->{v}," : '') . "sig=$r->{sig}";
}

# The call that verifies a request, as it arrives with some changes.
sub arriving
{
	my ($request, %changes) = @_;
	my %r = (ip => $IP, %$request, %changes);

	return call('verify_sigv1', exists $r{header} ? $r{header} : header(\%r),
		@r{qw(method path)}, defined $r{body} ? '\x' . unpack('H*', $r{body}) : undef, @r{qw(ip agent)});
}

sub verdict { return (statuses($node, arriving(@_)))[0] }
sub fresh { return scalar signed(request(@_)) }

sub all_invalid
{
	my ($description, @calls) = @_;
	return is_deeply([ statuses($node, @calls) ], [ ('invalid') x @calls ], $description);
}

sub openssl_signed
{
	my ($request) = @_;
	my $file = "$folder/$request->{nonce}";

	append_to_file("$file.pem", $request->{key}{private});
	append_to_file($file, $request->{message});
	my $signature = run_tool('', qw(openssl pkeyutl -sign -rawin -inkey), "$file.pem", '-in', $file);
	return { %$request, sig => encode_base64($signature, '') };
}

# Keys from other tools, and for them

my %theirs = (private => run_tool('', qw(openssl genpkey -algorithm ed25519)));
$theirs{public} = run_tool($theirs{private}, qw(openssl pkey -pubout));
$theirs{id} = register($theirs{public});
is(verdict(openssl_signed(request(key => \%theirs))), 'ok', 'a key and a signature from openssl are accepted');

my %ours;
@ours{qw(id private)} = split /\|/, sql(q{SELECT key_id, private_key_pem || '|' FROM wicket.create_owner_key('t:ana', 'made')});
my $stored = sql("SELECT public_key_pem FROM wicket.owner_keypairs WHERE key_id = '$ours{id}'");
is(run_tool($ours{private}, qw(openssl pkey)), $ours{private}, 'openssl writes our private key as we do');
is(run_tool($ours{private}, qw(openssl pkey -pubout)), $stored, 'openssl derives the public key that we stored');
is(scalar node_crypto('publicKey', [ $ours{private} ]), $stored, 'Node derives the public key that we stored');
is(verdict(openssl_signed(request(key => \%ours))) . verdict(fresh(key => \%ours)), 'okok',
	'openssl and Node both sign with our private key');

sub random_text
{
	my ($longest, @alphabet) = @_;
	return join '', map { $alphabet[ rand @alphabet ] } 0 .. rand $longest;
}

my @keys = map { make_key($_) } 1 .. 5;
my @random = signed(
	map {
		request(key => $keys[ $_ % @keys ], method => random_text(7, 'a' .. 'z'), nonce => $_ . random_text(300, 'a' .. 'z', qw(+ / =)),
			path => random_text(200, map { chr } 32 .. 126), body => random_text(2000, map { chr } 0 .. 255))
	} 1 .. 100);
all_invalid('one flipped bit spoils each of 100 random signatures', map {
	my $signature = decode_base64($_->{sig});
	vec($signature, rand 512, 1) ^= 1;
	arriving($_, sig => encode_base64($signature, ''))
} @random);
is_deeply([ statuses($node, map { arriving($_) } @random) ], [ ('ok') x @random ],
	'the random requests are accepted when nothing is changed');
is(verdict(fresh(body => 'x' x 2_500_000)), 'ok', 'a request with a body of several megabytes is accepted');

# The header

my $good = fresh();
my $header = header($good);
my @fields = split /,/, $header =~ s/^Sigv1 //r;

sub with_header { return map { arriving($good, header => $_) } @_ }

all_invalid('a missing field', with_header(map { my $gone = $_; 'Sigv1 ' . join ',', grep { $_ ne $gone } @fields } @fields));
all_invalid('a repeated field', with_header(map { ("$header,$_", "$header," . s/=.*/=/r) } @fields));
all_invalid('a control character in the header', with_header(
	map { my $control = $_; map { substr($header, 0, $_) . $control . substr($header, $_) } 0, 5, 6, length $header }
	  map({ chr } 1 .. 31, 127), "\xc2\x85"));
all_invalid('a signed control character', map { arriving($_) } signed(
	request(nonce => "a\tb"), request(path => "/a\n/b"), request(method => "GET\r"), request(key => $other, v => 0, path => "\n")));
all_invalid('other shapes', with_header(
	undef, '', 'Sigv1', 'Sigv1 ', "$header,", "$header,x=1", "Bearer $header", $header =~ s/1 /1/r, $header =~ s/v1/v2/r,
	$header . ' ' x 8192, substr($header, 0, -1), "$header="));
all_invalid('every other length of signature',
	map { arriving($good, sig => encode_base64(substr(decode_base64($good->{sig}) x 3, 0, $_), '')) } 0 .. 63, 65 .. 130);
all_invalid('a signed version or time that is malformed', map { arriving($_) } signed(
	map({ request(v => $_) } 1, 3, '02'), request(nonce => ''), map { request(ts => $_) } '', '+' . time, time . '.0', '9' x 18, '9' x 40));
all_invalid('a request that was changed', map { arriving($good, @$_) }
	  [ method => 'PUT' ], [ path => '/a' ], [ path => '/A?b=c' ], [ body => '{ }' ], [ ts => $good->{ts} + 1 ], [ nonce => 'z' ],
	[ key => $other ], [ key => { id => 'unknown' } ], [ key => { id => 'k' x 5000 } ], map { [ $_ => undef ] } qw(method path body ip));
is(verdict($good, header => '  sigv1  ' . join(' , ', reverse @fields) . ' ', method => 'post'),
	'ok', 'none of that spent the nonce; order, spaces and the method\'s case are free');

is(verdict(fresh(signer => $other)), 'invalid', 'a request that another key signed is invalid');
is(verdict(fresh(body => ''), body => undef), 'ok', 'a NULL body is an empty one');
is(verdict(fresh(ts => time + $_->[0])), $_->[1], "$_->[0] seconds from now is $_->[1]")
  for [ -301, 'invalid' ], [ -270, 'ok' ], [ 300, 'ok' ], [ 330, 'invalid' ];
is(verdict(fresh(v => 0)), 'invalid', 'an unbound signature needs allow_unbound');
is(verdict(fresh(v => 0, key => $other), path => '/any', body => 'other'), 'ok',
	'with allow_unbound, an unbound signature is accepted for any request');
is(verdict(fresh(key => $other), v => 0), 'invalid', 'a bound signature cannot pass for an unbound one');

# Nonces

is(verdict($good), 'invalid', 'a replayed request is invalid');
is(verdict(fresh(nonce => $good->{nonce}, path => '/new')), 'invalid', 'a nonce works once');
is(verdict(fresh(nonce => $good->{nonce}, key => $other)), 'ok', 'each key has its own nonces');
is_deeply(race($node, (arriving(fresh())) x 8), { ok => 1, invalid => 7 }, 'a nonce works once under a race');

my $rolled_back = fresh();
is(sql('BEGIN; SELECT status FROM ' . arriving($rolled_back) . '; ROLLBACK') . verdict($rolled_back), 'okinvalid',
	'a nonce stays spent after a rollback');

my $prepared = fresh();
sql('BEGIN; SELECT ' . arriving($prepared) . q{; PREPARE TRANSACTION 'held'});
is(verdict($prepared), 'invalid', 'a replay does not wait for the first transaction');
is(verdict(fresh()), 'ok', 'nor does the key\'s next request');
sql(q{ROLLBACK PREPARED 'held'});

$node->safe_psql('postgres', q{ALTER ROLE host SET default_transaction_isolation = 'repeatable read'});
is_deeply(race($node, map { arriving($_) } signed(map { request() } 1 .. 8)), { ok => 8 },
	'parallel requests share one key at REPEATABLE READ');

$node->stop('immediate');
$node->start;
is(verdict($good), 'invalid', 'a committed nonce survives a crash');

# Sessions

sub acting
{
	my ($token, $query) = @_;
	my ($failed, $output) = $node->psql('postgres', "BEGIN; SELECT FROM wicket.act_as_token('$token'); $query; COMMIT",
		extra_params => [qw(-U host)]);
	return $failed ? 'refused' : $output =~ s/^\n//r;
}

my $token = sql('SELECT token FROM ' . arriving(fresh(key => \%ours), ip => '::ffff:192.0.2.7', agent => "curl\e[2J"));
is(acting($token, 'SELECT kind, user_id FROM wicket.current_actor()'), 'user|t:ana', 'the token is the owner\'s');
is(acting($token, 'SELECT expires_at - created_at, key_id FROM wicket.owner_sessions WHERE is_current'),
	"00:01:00|$ours{id}", "a signed request's session lasts 60 seconds");
is( sql(qq{SELECT last_used_at > now() - interval '1 minute', last_used_ip, last_used_user_agent
           FROM wicket.owner_keypairs WHERE key_id = '$ours{id}'}),
	't|192.0.2.7|curl?[2J', 'the key\'s use is on record');
is(sql(q{SELECT count(*) FROM wicket.audit_log WHERE event = 'owner_keypairs.update'}), 0,
	"a key's use stays out of the audit log");

my $other_token = sql('SELECT token FROM ' . arriving(fresh()));
acting($other_token, "DELETE FROM wicket.owner_keypairs WHERE key_id = '$ours{id}'");
is(acting($token, 'SELECT 1') . acting($other_token, 'SELECT 1'), 'refused1', 'deleting a key ends its sessions alone');
is(verdict(fresh(key => \%ours)), 'invalid', 'a deleted key signs no more');

sql(q{INSERT INTO wicket.banned_ips VALUES ('t:ana', '198.51.100.0/24')});
my $banned = fresh();
is(verdict($banned, ip => '198.51.100.1') . verdict($banned), 'bannedinvalid', 'a banned request is spent too');

# A standby

$node->backup('backup');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($node, 'backup', has_streaming => 1);
$standby->start;

for my $call (arriving($good), call('redeem_code', 'SECRET-CODE', $IP), call('redeem_embed_token', 'SECRET-JWT', 'x', $IP),
	call('open_public_session', 't:ana', $IP), call('open_owner_session', 't:ana', $IP))
{
	my (undef, undef, $error) = $standby->psql('postgres', "SELECT $call");
	like($error, qr/in a read-only transaction\nHINT:  This server is a standby/, 'a standby refuses ' . $call =~ s/\(.*//sr);
}
unlike(slurp_file($standby->logfile), qr/SECRET-|sig=/, 'a standby keeps a refused statement out of its log');
is($standby->safe_psql('postgres', q{SELECT wicket.throttle('a', 1, '1 hour') FROM generate_series(1, 2)}), "t\nf",
	'a standby throttles');

my $replicated = fresh();
is(verdict($replicated), 'ok', 'a request just before a failover is accepted');
$node->wait_for_catchup($standby);
$standby->promote;
is_deeply([ statuses($standby, arriving($replicated), arriving(fresh())) ], [qw(invalid ok)],
	'a nonce stays spent after a failover');

# Secrets

my (undef, undef, $error) = $node->psql('postgres', 'SELECT ' . call('create_owner_key', 't:ana', 'oops', $ours{private}));
like($error, qr/public_key_pem holds a private key/, 'a private key in place of the public one is refused');
my $secret = (split /\n/, $ours{private})[1];
unlike($_->[1], qr/\Q$secret\E|$other_token/, "no secret is in $_->[0]")
  for [ 'the error', $error ], [ 'the server log', slurp_file($node->logfile) ],
  [ 'a dump, with its audit log', run_tool('', 'pg_dump', $node->connstr('postgres')) ];

sql(q{UPDATE wicket.users SET disabled_at = now()});
is(verdict(fresh()), 'invalid', "a disabled owner's request is invalid");

done_testing();
