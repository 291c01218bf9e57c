# What takes a server of its own: a crowd of connections, the log, NOTIFY, a standby.
use strict;
use warnings;

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;
use Wicket::Test;

my $racers = 50;
my $node = new_node('primary', allows_streaming => 1);
$node->append_conf('postgresql.conf', "max_connections = 60\nlog_statement = none");
$node->restart;
$node->safe_psql(
	'postgres', q{
	CREATE ROLE app LOGIN IN ROLE wicket_host;
	SELECT wicket.create_agent_group('a', 'A', 'a', wicket.ensure_user('t', 'ana'));
	CREATE FUNCTION decide(actor wicket.actor, payload jsonb) RETURNS wicket.decision LANGUAGE sql STABLE
	RETURN CASE sign((payload ->> 'cents')::integer)
	    WHEN 1 THEN wicket.hold('large') WHEN 0 THEN wicket.allow('free') ELSE wicket.deny(E'no\nway') END;
	SELECT wicket.define_action('pay', 'decide');
	CREATE TABLE payments (cents integer);
	GRANT INSERT ON payments TO app;
	SELECT wicket.guard_table('payments', 'pay', '{cents}');
	CREATE FUNCTION try_to_pay(cents integer) RETURNS void LANGUAGE plpgsql AS $$
	BEGIN
	    INSERT INTO payments VALUES (cents);
	    PERFORM pg_sleep(0.2);
	EXCEPTION WHEN insufficient_privilege OR serialization_failure THEN
	    NULL;
	END $$});

sub as_agent { return "BEGIN; SELECT wicket.act_as_agent('a'); $_[0]; COMMIT;" }

sub race
{
	my ($name, $isolation, $sql) = @_;

	local $ENV{PGOPTIONS} = '-c default_transaction_isolation=' . $isolation =~ s/ /\\ /r;
	return $node->pgbench("-n -U app -c $racers -t 1", 0, [qr{processed: $racers/$racers}], [qr/^$/],
		"$name, $isolation", { "$name-$isolation" =~ s/\W/_/gr => as_agent($sql) =~ s/; /;\n/gr });
}

my $cents = 0;
for my $isolation ('read committed', 'repeatable read', 'serializable')
{
	$cents++;
	race("ask $cents", 'read committed', qq{SELECT wicket.guard_decide('pay', '{"cents": $cents}'), pg_sleep(0.1)});
	is(last_line($node, 'app', q{BEGIN; SELECT wicket.act_as_user('t:ana');
		SELECT string_agg(wicket.approve(id), ' ') FROM wicket.pending_approvals; COMMIT}),
		'approved', 'racing requests open one approval');
	race('pay', $isolation, "SELECT try_to_pay($cents)");
	is(last_line($node, undef, "SELECT count(*) FROM payments WHERE cents = $cents"),
		1, "racing writes store one row under $isolation");
}

like(
	$node->safe_psql('postgres',
		'LISTEN wicket_notices; SET ROLE app;' . as_agent(q{SELECT wicket.guard_decide('pay', '{"cents": 9}')})),
	qr/^Asynchronous notification "wicket_notices" received from/m,
	'a notice wakes listeners, and tells them nothing');

# What one transaction of decisions, rolled back, adds to the log and shows the client.
sub logged
{
	my ($setting, @amounts) = @_;
	my $offset = -s $node->logfile;
	my (undef, undef, $messages) = $node->psql(
		'postgres',
		"SET wicket.log_decisions = '$setting'; SET client_min_messages = log; SET ROLE app;
		 BEGIN; SELECT wicket.act_as_agent('a');"
		  . join('', map { qq{SELECT wicket.guard_decide('pay', '{"cents": $_, "card": "s3cret"}');} } @amounts)
		  . 'ROLLBACK');

	is($messages, '', "the client is shown no log line under $setting");
	return slurp_file($node->logfile, $offset);
}

is(logged('none', -1, 0, 1), '', 'by default no decision is logged');
like(logged('deny', -1, 0, 1),
	qr/\A.*pg_wicket decision: deny action="pay" reason="no\\nway" actor=agent agent_group_id="a"\n\z/,
	'a denial is one line');
my $log = logged('all', -1, 0, 1);
is(join(' ', $log =~ /decision: (\w+)/g), 'deny allow hold', 'the setting all logs every decision');
unlike($log, qr/s3cret/, 'the log of decisions has no payloads or statements');
like(logged('none', '"x"'), qr/decide of action "pay" failed with 22P02/, 'a failure is always logged');
my $offset = -s $node->logfile;
$node->safe_psql('postgres', 'SET wicket.log_decisions = deny; SET ROLE app;' . as_agent(q{SELECT wicket.use_capability('search')}));
like(slurp_file($node->logfile, $offset), qr/deny action="search" reason="hidden"/, 'a denial by use_capability is logged too');
$offset = -s $node->logfile;
$node->safe_psql('postgres',
	q{GRANT SELECT, INSERT ON payments TO wicket_client; SET wicket.log_decisions = 'all'; SET ROLE app;}
	  . as_agent(q{SELECT wicket.run_sql('INSERT INTO payments VALUES (77)', allow_writes => true)}));
is(join(' ', slurp_file($node->logfile, $offset) =~ /decision: (\w+) action="pay"/g), 'hold', 'a row that run_sql holds is logged as held');
like(($node->psql('postgres', "SET ROLE app; SELECT wicket.guard_check('pay'); SET wicket.log_decisions = none"))[2],
	qr/permission denied/, 'a host cannot turn the log off');

my $dump = PostgreSQL::Test::Utils::tempdir() . '/dump';
my $built_in = $node->safe_psql('postgres', q{SELECT min(name) FROM wicket.actions WHERE origin = 'built_in'});
$node->safe_psql('postgres', "SELECT wicket.define_action('$built_in', 'decide'); CREATE DATABASE copy TEMPLATE template0");
$node->command_ok([ 'pg_dump', '-Fc', '-f', $dump, 'postgres' ], 'a redefined built-in action is dumped');
$node->command_ok([ 'pg_restore', '--exit-on-error', '-d', 'copy', $dump ], 'a redefined built-in action is restored');
like(
	$node->safe_psql(
		'copy',
		'SET ROLE app;'
		  . as_agent(qq{INSERT INTO payments VALUES (0); SELECT reason FROM wicket.guard_check('$built_in', '{"cents": 0}')})),
	qr/^free$/m,
	'a restored redefinition takes the place of the installed action');
like(($node->psql('copy', 'DROP EXTENSION pg_wicket CASCADE; INSERT INTO payments VALUES (1)'))[2],
	qr/ERROR: +cannot drop extension pg_wicket while table "payments"/,
	'a restored table still holds on to the extension');

$node->backup('base');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($node, 'base', has_streaming => 1);
$standby->start;
is( last_line(
		$standby, 'app', as_agent(q{
		SELECT (wicket.guard_decide('pay', '{"cents": 0}')).effect, (wicket.guard_check('pay', '{"cents": 7}')).effect})),
	'allow|hold',
	'a standby decides and checks');
like(($standby->psql('postgres', 'SET ROLE app;' . as_agent(q{SELECT wicket.guard_decide('pay', '{"cents": 7}')})))[2],
	qr/cannot open or spend an approval in a read-only transaction/, 'a standby says that it cannot open an approval');

done_testing();
