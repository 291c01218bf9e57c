# Budgets and a standing approval's bounds hold under fifty racing connections,
# and count just what was committed after a rollback, a crash and a restore.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Test::More;
use Wicket::Test;

my $node = new_node('counters');
$node->append_conf('postgresql.conf', "max_connections = 60\nmax_prepared_transactions = 1");
$node->restart;
$node->safe_psql(
	'postgres', q{
	CREATE ROLE app LOGIN IN ROLE wicket_host;
	SELECT wicket.create_agent_group('shop', 'Shop', 'shop', wicket.ensure_user('t', 'ana'));
	CREATE FUNCTION always_hold(wicket.actor, jsonb) RETURNS wicket.decision LANGUAGE sql STABLE RETURN wicket.hold('ask');
	CREATE FUNCTION always_allow(wicket.actor, jsonb) RETURNS wicket.decision LANGUAGE sql STABLE RETURN wicket.allow('fine');
	SELECT wicket.define_action(name, decide::regproc, amount_key => 'cents')
	FROM (VALUES ('pay', 'always_allow'), ('refund', 'always_allow'), ('tip', 'always_hold'), ('gift', 'always_hold')) AS t (name, decide);

	-- Only the guard's refusal is caught: a deadlock or a serialization failure stops the run.
	CREATE FUNCTION spend(tbl regclass, row_count integer) RETURNS void LANGUAGE plpgsql AS $$
	BEGIN
	    EXECUTE format('INSERT INTO %s SELECT 3 FROM generate_series(1, $1)', tbl) USING row_count;
	EXCEPTION WHEN insufficient_privilege THEN
	END $$;
	CREATE VIEW counted (sums) AS
	SELECT string_agg(used::text, '|' ORDER BY action)
	FROM (SELECT action, used FROM wicket.budget_usage JOIN wicket.budgets USING (name)
	      UNION SELECT action, used FROM wicket.standing_approvals) AS t});

my @tables = qw(gift pay refund tip);
my $bind = q{SELECT wicket.act_as_agent('shop')};
my $limits = '90|150|120|60';

my $written = 'SELECT ' . join ', ', map { "(SELECT sum(cents) FROM $_)" } @tables;
my $round = 0;

# Empty tables; two budgets each for pay and refund; a standing approval each for tip and gift.
sub start_over
{
	$round++;
	$node->safe_psql(
		'postgres', join('', map { qq{
		DROP TABLE IF EXISTS $_;
		CREATE TABLE $_ (cents integer);
		GRANT ALL ON $_ TO app;
		SELECT wicket.guard_table('$_', '$_', '{cents}');} } @tables) . qq{
		SELECT wicket.drop_budget(name) FROM wicket.budgets;
		SELECT wicket.revoke_standing_approval(id) FROM wicket.standing_approvals;
		SELECT wicket.define_budget(action || ' per ' || per, action, up_to, per, '1 day', 'deny')
		FROM (VALUES ('pay', 'agent', 150), ('pay', 'group', 200), ('refund', 'agent', 200), ('refund', 'group', 120)) AS t (action, per, up_to);
		SET ROLE app;
		BEGIN;
		$bind;
		SELECT (wicket.guard_decide('tip', '{"cents": 100$round}')).approval_id AS tip,
		       (wicket.guard_decide('gift', '{"cents": 100$round}')).approval_id AS gift \\gset
		COMMIT;
		BEGIN;
		SELECT wicket.act_as_user('t:ana');
		SELECT wicket.approve(:'tip', remember_for => '1 day', matching => '{}', max_uses => 20),
		       wicket.approve(:'gift', remember_for => '1 day', matching => '{}', up_to => 90);
		COMMIT});
	return;
}

sub spend
{
	my ($row_count, @order) = @_;
	return join '', map { "SELECT spend('$_', $row_count);\n" } @order;
}

# Offers more than any limit has left, a row at a time.
sub use_up
{
	my ($database) = @_;

	$node->safe_psql($database, "SET ROLE app; BEGIN; $bind; SELECT spend(name, 1) FROM unnest('{gift,pay,refund,tip}'::regclass[]) AS name, generate_series(1, 60); COMMIT");
	return $node->safe_psql($database, $written);
}

for my $level ('read committed', 'repeatable read', 'serializable')
{
	my $begin = "\\set rows random(1, 3)\nBEGIN ISOLATION LEVEL $level;\nSET LOCAL ROLE app;\n$bind;\n";

	start_over();
	$node->pgbench(
		'--no-vacuum --client=50 --transactions=2 --random-seed=1',
		0,
		[qr{processed: 100/100}],
		[qr/\A(?!.*error)/si],
		"$level: fifty connections meet no deadlock and no serialization failure",
		{
			"forward_$round" => $begin . spend(':rows', @tables) . 'COMMIT;',
			"backward_$round" => $begin . spend(':rows', reverse @tables) . 'COMMIT;',
			"undone_$round" => $begin . spend(':rows', @tables[ 2, 0, 3, 1 ]) . 'ROLLBACK;'
		});
	is($node->safe_psql('postgres', 'TABLE counted'), $node->safe_psql('postgres', $written), "$level: just what was committed is counted");
	is(use_up('postgres'), $limits, "$level: each limit is reached and none is passed");
}

# Each committed charge lists an earlier one that is still in progress.
start_over();
my $open = $node->background_psql('postgres');
my $charge = "SET ROLE app; BEGIN; $bind;";

$open->query_safe($charge . spend(5, @tables));
$node->safe_psql('postgres', $charge . spend(2, @tables) . q{PREPARE TRANSACTION 'undecided'});
$node->safe_psql('postgres', $charge . spend(1, @tables) . 'COMMIT');

my $dump = PostgreSQL::Test::Utils::tempdir() . '/dump';
$node->command_ok([ 'pg_dump', '--format=custom', '-f', $dump, 'postgres' ], 'a dump is taken beside charges in progress');
$node->stop('immediate');
$open->{run}->kill_kill;
$node->start;
is($node->safe_psql('postgres', 'TABLE counted'), '3|3|3|3', 'a crash gives back what was not committed');
$node->safe_psql('postgres', q{COMMIT PREPARED 'undecided'; SELECT wicket.sweep()});
is($node->safe_psql('postgres', 'TABLE counted'), '9|9|9|9', 'a prepared charge counts once it commits, and a sweep keeps it');
is(use_up('postgres'), $limits, 'after a crash each limit is reached and none is passed');

$node->safe_psql('postgres', 'CREATE DATABASE restored');
$node->command_ok([ 'pg_restore', '--exit-on-error', '-d', 'restored', $dump ], 'the dump is restored');
is($node->safe_psql('restored', 'TABLE counted'), '3|3|3|3', 'a dump holds just the committed charges');
is(use_up('restored'), $limits, 'after a restore each limit is reached and none is passed');

done_testing();
