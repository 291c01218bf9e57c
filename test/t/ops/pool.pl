# Tenants take turns on one server connection, through PgBouncer and behind a gateway.
use strict;
use warnings;

use IPC::Run ();
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes 'usleep';
use Wicket::Replica;
use Wicket::Test;

my $node = new_node('primary');
my ($gateway_setup) = slurp_file('docs/replication.md') =~ /^## Gateways$(.*)/ms;
sub sql { return last_line($node, undef, @_) }

sql(join '', $gateway_setup =~ /^```sql\n(CREATE .*?)^```/gms);
sql(q{
	CREATE ROLE app LOGIN IN ROLE wicket_client;
	CREATE ROLE model_sql LOGIN IN ROLE wicket_client;
	CREATE TABLE notes AS SELECT unnest('{ana,bo,cy,di}'::text[]) AS tenant;
	CREATE TABLE documents AS SELECT 't:' || tenant AS owner_id, 'wiki://a' AS uri, tenant FROM notes;
	SELECT wicket.create_agent_group(tenant, tenant, tenant, wicket.ensure_user('t', tenant)) FROM notes;
	INSERT INTO wicket.owners SELECT 't:' || tenant, tenant FROM notes;
	SELECT wicket.define_visitor_role('t:' || tenant, 'guest', corpus_uris => '{wiki://**}') FROM notes;
	SELECT wicket.protect_by_agent_group('notes', 'tenant'), wicket.protect_by_corpus('documents', 'owner_id', 'uri');
	CREATE VIEW seen WITH (security_invoker) AS
	SELECT string_agg(DISTINCT tenant, ',') AS tenants FROM (TABLE notes UNION ALL SELECT tenant FROM documents) AS t;
	GRANT SELECT ON notes, documents, seen TO wicket_client});

my %token = (
	ana => sql(as_actor("act_as_user('t:ana')", 'SELECT wicket.issue_token()')),
	bo => sql(as_actor("act_as_agent('bo')", 'SELECT wicket.issue_token()')),
	map { $_ => sql("SELECT token FROM wicket.issue_code('t:$_', 'guest') AS c, wicket.redeem_code(c.code, '192.0.2.1')") } qw(cy di));
my @tenants = sort keys %token;
sub bind_as { return "SELECT FROM wicket.act_as_token('$token{$_[0]}');" }

my $folder = PostgreSQL::Test::Utils::tempdir_short();
my $pool = "host=$folder port=6432 dbname=postgres";
my $bouncer;

sub stop_pool
{
	$bouncer->kill_kill if $bouncer;
	undef $bouncer;
	return;
}
END { local $? = $?; stop_pool() }

sub start_pool
{
	my ($settings) = @_;
	my $program = (grep { -x } map { "$_/pgbouncer" } split(/:/, $ENV{PATH}), '/usr/sbin')[0] or die 'pgbouncer is not installed';

	stop_pool();
	unlink "$folder/pool.ini", "$folder/users";
	append_to_file("$folder/users", qq{"app" ""\n"model_sql" ""\n"authenticator" ""\n});
	append_to_file("$folder/pool.ini", <<~"END");
		[databases]
		postgres = host=@{[ $node->host ]} port=@{[ $node->port ]}
		[pgbouncer]
		unix_socket_dir = $folder
		listen_port = 6432
		auth_type = trust
		auth_file = $folder/users
		logfile = $PostgreSQL::Test::Utils::log_path/pgbouncer.log
		pool_mode = transaction
		default_pool_size = 1
		$settings
		END
	$bouncer = IPC::Run::start([ $program, '--quiet', "$folder/pool.ini" ]);
	for (1 .. 10 * $PostgreSQL::Test::Utils::timeout_default)
	{
		return if run_log([ 'pg_isready', '-q', '-d', "$pool user=app" ]);
		usleep(100_000);
	}
	die 'pgbouncer did not start';
}

sub psql_command
{
	my ($login, @statements) = @_;
	return [ 'psql', '-XqAt', '-v', 'VERBOSITY=sqlstate', '-d', "$pool user=$login", map { ('-c', $_) } @statements ];
}

# What a new client of the pool gets for its statements: rows and SQLSTATEs.
sub client
{
	IPC::Run::run(psql_command(@_), \undef, '>&', \my $output, IPC::Run::timeout($PostgreSQL::Test::Utils::timeout_default));
	return join ' ', split ' ', $output =~ s/ERROR://gr;
}

start_pool('');
my $backend = client('app', 'SELECT pg_backend_pid()');
client('app', 'PREPARE look AS TABLE seen');

sub nothing_crosses
{
	my ($after) = @_;

	is( client('app', 'SELECT pg_backend_pid(), (wicket.current_actor()).kind', 'EXECUTE look', map { bind_as($_) . 'EXECUTE look' } reverse @tenants),
		"$backend|none 28000 di cy bo ana", "nothing crosses after $after");
	return;
}

for my $tenant (@tenants)
{
	my @look = ('BEGIN', bind_as($tenant), 'EXECUTE look');
	my $sleep = "DO \$\$ BEGIN PERFORM wicket.act_as_token('$token{$tenant}'); PERFORM pg_sleep(180) FROM seen; END \$\$";

	is(client('app', @look, 'COMMIT'), $tenant, "$tenant sees its own rows");
	nothing_crosses('a commit');
	is(client('app', @look, 'SAVEPOINT s', 'SELECT 1 / 0', 'COMMIT'), "$tenant 22012", "a transaction of $tenant fails");
	nothing_crosses('an error');

	my $sleeper = IPC::Run::start(psql_command('app', $sleep), \undef, '>&', \my $output);
	$node->poll_query_until('postgres', "SELECT wait_event = 'PgSleep' FROM pg_stat_activity WHERE pid = $backend") or die 'no sleep';
	$sleeper->signal('INT');
	$sleeper->finish;
	like($output, qr/57014/, "a statement of $tenant is cancelled");
	nothing_crosses('a cancel');
}

append_to_file("$folder/$_.sql", "BEGIN;\n" . bind_as($_) . "\nSELECT 1 / (tenants IS NOT DISTINCT FROM '$_')::integer FROM seen;\nCOMMIT;\n")
  for @tenants;
command_like([ qw(pgbench -n -M extended -c 8 -t 100), (map { "-f$folder/$_.sql" } @tenants), "$pool user=app" ],
	qr{processed: 800/800}, 'eight clients at once each see their own rows');
nothing_crosses('a crowd');

is(client('app', 'BEGIN', bind_as('ana')), '', 'a client leaves in the middle of a transaction');
is(client('app', 'TABLE seen', bind_as('bo') . 'TABLE seen'), '28000 bo',
	'the client after one that left mid-transaction has no actor');

my %leftovers = ('a temporary table' => 'CREATE TEMP TABLE seen AS TABLE seen', 'a held cursor' => 'DECLARE c CURSOR WITH HOLD FOR TABLE seen');
for my $left (sort keys %leftovers)
{
	client('app', bind_as('ana') . $leftovers{$left});
	is(client('app', bind_as('bo') . 'TABLE seen', 'DISCARD ALL', bind_as('bo') . 'TABLE seen'), '55000 bo', "$left keeps the next tenant out");
}

sub request
{
	my ($function, $setting, $json) = @_;
	return client('authenticator', 'BEGIN READ ONLY', 'SET LOCAL ROLE web_user', "SELECT FROM set_config('$setting', '$json', true)",
		"SELECT FROM $function()", 'TABLE seen', 'COMMIT');
}

is(request('bind_token', 'request.headers', qq{{"x-wicket-token": "$token{$_}"}}), $_, "a gateway binds $_ by token") for @tenants;
is(request('bind_subject', 'request.jwt.claims', qq{{"sub": "t:$_"}}), $_, "a gateway binds $_ by a claim") for qw(ana bo);
is(request('bind_token', 'request.headers', '{}'), '28000 25P02', 'a request with no token fails');
is(request('bind_subject', 'request.jwt.claims', $_), '28000 25P02',
	"a request with the claims $_ fails") for '{}', '{"sub": "t:nobody"}';
is(client('authenticator', 'SET LOCAL ROLE web_user; TABLE seen'), '28000', 'a request that skips the binding function fails');

# What a tenant gets on the server connection where another has just left things.
sub after_leftovers
{
	my ($login) = @_;
	my $pid = client($login, bind_as('ana') . join(';', values %leftovers), 'SELECT pg_backend_pid()');

	return client($login, "SELECT pg_backend_pid() = $pid", bind_as('bo') . 'TABLE seen');
}

my ($reset_all_pools, $reset_one_pool) = slurp_file('docs/replication.md') =~ /^```ini\n(.*?)^```/gms;
start_pool($reset_all_pools);
is(after_leftovers($_), 't bo', "the manual's reset query clears what a tenant leaves in the pool of $_") for qw(app model_sql);
start_pool($reset_one_pool);
is(after_leftovers('model_sql'), 't bo', "the manual's session pool clears what a tenant leaves");
is(after_leftovers('app'), 't 55000', "the manual's session pool leaves the other pools without a reset");

stop_pool();
done_testing();
