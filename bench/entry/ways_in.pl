# Each way in costs the same beside a million sessions and nonces as beside none.
# The commonest is also compared with SQL.
use strict;
use warnings;
use Bench;

my $ip = 'bench.address(:n)';

sub way_in
{
	my ($name, $sql, %more) = @_;

	return row "$name, a million sessions against none",
	  calls => 200,
	  rollback => 1,
	  target => 0.5,
	  expect => q{SELECT 'ok'},
	  baseline => { data => 'entry/empty', sql => $sql },
	  ours => { data => 'entry/million', sql => $sql },
	  %more;
}

sub with_credentials
{
	my ($name, $kind, $result) = @_;

	return way_in(
		$name,
		"SELECT $result FROM bench.credentials AS c WHERE c.n = :n % 200",
		before => "SELECT bench.make_credentials('$kind')");
}

way_in('redeem_code', "SELECT (wicket.redeem_code(c.code, $ip)).status FROM bench.codes AS c WHERE c.n = :n % 200");
way_in('a wrong code', "SELECT status FROM wicket.redeem_code('CODE-' || :n, $ip)", expect => q{SELECT 'invalid'});
way_in('open_public_session', "SELECT status FROM wicket.open_public_session(bench.user_id(1), $ip)");
way_in('open_owner_session', "SELECT status FROM wicket.open_owner_session(bench.user_id(1), $ip)");
with_credentials('verify_sigv1', 'request', "(wicket.verify_sigv1(credential, 'GET', '/', '', $ip)).status");
with_credentials('redeem_embed_token', 'jwt', "(wicket.redeem_embed_token(credential, 'https://site.example', $ip)).status");
with_credentials('open_envelope', 'envelope',
	q{wicket.open_envelope((SELECT secret FROM bench.signers WHERE kind = 'envelope'), credential)});

# The tables start empty, and are to be read as they would be once they have grown.
row 'redeem_code, against SQL',
  data => 'entry/by_hand',
  settings => { enable_seqscan => 'off' },
  calls => 200,
  rollback => 1,
  target => 1,
  baseline => "SELECT (bench.redeem_code(c.code, $ip)).status FROM bench.codes AS c WHERE c.n = :n % 200",
  ours => "SELECT (wicket.redeem_code(c.code, $ip)).status FROM bench.codes AS c WHERE c.n = :n % 200";
