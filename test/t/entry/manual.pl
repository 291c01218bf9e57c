# The JavaScript in docs/entry.md works as printed.
use strict;
use warnings;

use JSON::PP;
use PostgreSQL::Test::Utils;
use Test::More;
use Wicket::Entry;
use Wicket::Test;

my $IP = '192.0.2.1';
my $SITE = 'https://site.example';
my $node = new_node('primary');
my $code_id = add_owner($node)->{code_id};
my %examples = map { /function (\w+)/ => $_ } slurp_file('docs/entry.md') =~ /^```js\n(.*?)^```/gms;

sub example
{
	my ($function, @arguments) = @_;
	my $webcrypto = q{const { webcrypto: crypto } = await import('node:crypto');};

	return run_tool("$webcrypto\n$examples{$function}\nprocess.stdout.write(await $function(..." . encode_json(\@arguments) . '));',
		'node', '--input-type=module');
}

sub key_from { return split /\|/, $node->safe_psql('postgres', 'SELECT key_id, private_key_pem FROM ' . call(@_)) }

my @request = ('post', '/codes?role=guest', 'a body');
my $header = example('signRequest', key_from('create_owner_key', 't:ana', 'laptop'), @request);
is(status($node, 'verify_sigv1', $header, @request, $IP), 'ok', 'signRequest');

my $jwt = example('signEmbedToken', key_from('create_embed', $code_id, "{$SITE}"), $SITE);
is(status($node, 'redeem_embed_token', $jwt, $SITE, $IP), 'ok', 'signEmbedToken');

my $token = last_line($node, 'host', 'SELECT token FROM ' . call('open_public_session', 't:ana', $IP, 'acme'));
my (undef, $opened, $error) = $node->psql('postgres', 'SELECT ' . call('open_envelope', $token, example('sealApiKey', $token, 'sk-1')));
SKIP:
{
	skip 'libsodium has no AES-GCM for this processor', 1 if $error =~ /no AES-GCM/;
	is($opened, 'sk-1', 'sealApiKey');
}

done_testing();
