# What a login can do from its first statement on, before and after it loads the library.
use strict;
use warnings;

use Test::More;
use Wicket::Test;

my $node = new_node('clients');
$node->safe_psql(
	'postgres', q{
	CREATE ROLE client LOGIN IN ROLE wicket_client;
	CREATE ROLE host LOGIN IN ROLE wicket_host;
	CREATE ROLE admin LOGIN IN ROLE wicket_admin;
	INSERT INTO wicket.users (id) VALUES ('t:bo'), ('t:cy');
	INSERT INTO wicket.agent_groups (id, name, folder) VALUES ('a', 'A', 'a'), ('b', 'B', 'b');
	INSERT INTO wicket.user_roles (user_id, role, agent_group_id) VALUES ('t:bo', 'admin', 'a');
	INSERT INTO wicket.agent_group_members (user_id, agent_group_id) VALUES ('t:cy', 'a');
	CREATE TABLE teams (id integer PRIMARY KEY);
	CREATE TABLE pay (salary integer PRIMARY KEY, g text, team integer REFERENCES teams ON DELETE CASCADE)
	WITH (autovacuum_enabled = off);
	INSERT INTO teams VALUES (1), (2);
	INSERT INTO pay VALUES (1, 'a', NULL), (73412, 'b', 1);
	GRANT ALL ON pay, teams TO wicket_client;
	SELECT wicket.protect_by_agent_group('pay', 'g');
	CREATE PROCEDURE sign_in() LANGUAGE plpgsql AS $$ BEGIN PERFORM wicket.act_as_user('t:bo'); END $$});

sub new_token { return last_line($node, 'host', q{BEGIN; SELECT wicket.act_as_user('t:bo'); SELECT wicket.issue_token(); COMMIT}) }

# The SQLSTATEs of a script's errors and warnings, on a new connection.
sub states
{
	my ($login, $script) = @_;
	my (undef, undef, $errors) =
	  $node->psql('postgres', $script, extra_params => [ '-U', $login, '-v', 'VERBOSITY=sqlstate' ]);

	return join ' ', $errors =~ /(?:ERROR|WARNING): +(\w{5})/g;
}

my $token = new_token();
my $bind = "BEGIN; SELECT wicket.act_as_token('$token');";
my $probe = 'SELECT FROM pay WHERE salary = 73412';

for my $statement (
	"EXPLAIN $probe",
	"EXPLAIN ANALYZE $probe",
	"EXPLAIN ANALYZE CREATE TEMP TABLE copy AS $probe",
	"PREPARE p AS $probe; EXPLAIN ANALYZE EXECUTE p",
	"DO \$\$ BEGIN EXECUTE 'EXPLAIN ANALYZE $probe'; END \$\$",
	"SET debug_print_plan = on; SET client_min_messages = log; $probe",
	q{EXPLAIN ANALYZE SELECT FROM wicket.users WHERE id = 't:cy'})
{
	is(states('client', $statement), '42501', "a client with no actor is refused: $statement");
	is(states('client', "$bind $statement"), '42501', "a bound client is refused: $statement");
}
is(states('client', "$bind EXPLAIN (ANALYZE, BUFFERS) SELECT query_to_xml('$probe', true, true, '')"),
	'42501', 'a client cannot explain a function that reads a protected table');
is(states('client', "$bind TABLE pg_stat_xact_user_tables"), '42501', "a client cannot read its transaction's counters");
is(states('client', "$bind EXPLAIN ANALYZE TABLE teams"), '', 'a client may explain a query of an open table');
is(states('host', "$bind EXPLAIN ANALYZE $probe; TABLE pg_stat_xact_user_tables"), '', 'a host gets plans and counters');

sub index_counts_after
{
	my ($login, $ending) = @_;

	$node->safe_psql('postgres', q{SELECT pg_stat_reset_single_table_counters('pay_pkey'::regclass)});
	return last_line($node, $login, qq{
		SET enable_seqscan = off; $bind $probe; $ending; SELECT pg_stat_force_next_flush();
		SELECT idx_scan, idx_tup_read, idx_tup_fetch FROM pg_stat_user_indexes WHERE indexrelname = 'pay_pkey'});
}
is(index_counts_after('client', $_), '1|0|0', "after $_, statistics count a client's scan but not its rows")
  for qw(COMMIT ROLLBACK);
is(index_counts_after('host', 'COMMIT'), '1|1|1', "statistics count a host's rows");

$node->safe_psql(
	'postgres', q{
	CREATE TABLE companies (id text PRIMARY KEY);
	CREATE TABLE articles (g text REFERENCES companies ON DELETE SET NULL);
	INSERT INTO companies VALUES ('a');
	INSERT INTO articles VALUES ('a');
	GRANT ALL ON companies TO admin;
	SELECT wicket.protect_by_agent_group('articles', 'g', shared_rows => true)});
is(states('admin', 'DELETE FROM companies'), '42501', 'a cascade shares no row on a new connection');
is(states('client', 'DELETE FROM teams WHERE id = 1'), '28000', 'a cascade needs an actor on a new connection');
is(states('admin', "DELETE FROM teams WHERE id = 2; $bind DELETE FROM teams WHERE id = 1"),
	'42501', 'a cascade that was planned before the library was loaded is checked after a binding');

my @relations = split /\n/, $node->safe_psql('postgres',
	q{SELECT oid::regclass FROM pg_class WHERE relnamespace = 'wicket'::regnamespace AND relkind IN ('r', 'v')});
for my $mode ('SHARE UPDATE EXCLUSIVE', 'SHARE', 'SHARE ROW EXCLUSIVE', 'EXCLUSIVE', 'ACCESS EXCLUSIVE')
{
	my $script = join '', map { "BEGIN; LOCK $_ IN $mode MODE; ROLLBACK;\n" } @relations;

	is(states('client', "\\set ON_ERROR_STOP off\n$script"), join(' ', ('42501') x @relations),
		"a client can lock none of the extension's tables in $mode mode");
}
is(states('client', "$bind LOCK wicket.users IN SHARE MODE"), '42501', 'a bound client cannot lock the users');
is(states('client', "$bind LOCK pay IN SHARE MODE"), '42501', "a bound client cannot lock the application's table");
is(states('client', "$bind LOCK pay IN ROW EXCLUSIVE MODE"), '', 'a client may take the lock that a write takes');
is(states('host', "$bind LOCK pay"), '', "a host may lock the application's table");
$node->safe_psql('postgres', 'CREATE ROLE preloaded LOGIN IN ROLE wicket_client; ALTER ROLE preloaded SET session_preload_libraries = pg_wicket');
is(states('preloaded', 'BEGIN; LOCK pay'), '42501', 'a client whose login loads the library cannot lock a table before it binds');
is(states('client', "$bind SELECT FROM wicket.agent_group_members FOR $_"), '42501', "a client cannot lock rows FOR $_")
  for 'UPDATE', 'NO KEY UPDATE', 'SHARE', 'KEY SHARE';
is( last_line($node, 'client', qq{
		$bind UPDATE wicket.agent_group_members SET expires_at = 'infinity';
		DELETE FROM wicket.agent_group_members RETURNING user_id}),
	't:cy', 'a client still updates and deletes what its actor may');
is(states('client', "$bind DELETE FROM wicket.channels"), '42501', "a client cannot delete from the operator's tables");

is(states('client', 'CREATE DOMAIN pg_temp.d AS text'), '42501', 'a client cannot create a temporary domain');
is(states('client', 'SET search_path = pg_temp; CREATE DOMAIN d AS text'), '42501', 'a client cannot create a temporary domain by its search path');

$node->safe_psql(
	'postgres', q{
	ALTER DATABASE postgres SET app.cap = '100';
	CREATE FUNCTION own_cap() RETURNS text LANGUAGE sql STABLE SET app.own = 'own' RETURN current_setting('app.own');
	CREATE FUNCTION capped(wicket.actor, jsonb) RETURNS wicket.decision LANGUAGE plpgsql STABLE
	AS $$ BEGIN RETURN wicket.allow(concat_ws('/', own_cap(), current_setting('app.cap'), current_setting('app.other', true))); END $$;
	SELECT wicket.define_action('capped', 'capped')});
my $reason = q{SELECT reason, current_setting('app.cap') FROM wicket.guard_check('capped');};
my $sway = 'SET app.cap = 999; SET app.other = 1; SET app.own = 2;';
is(last_line($node, 'client', "$sway $bind $reason"), 'own/100/|999', "a client's custom settings do not reach a first decision");
is(last_line($node, 'client', "$bind $reason $sway $reason"), 'own/100/|999', "a client's custom settings do not reach a later decision");
is(last_line($node, 'host', "$sway $bind $reason"), 'own/999/1|999', "a host's custom settings reach a decision");

my $as_bo = q{SELECT wicket.act_as_user('t:bo')};
is(states('admin', "$as_bo; TABLE pay"), '25P01', 'binding a user outside a transaction block warns');
is(states('client', "SELECT wicket.act_as_token('$token')"), '25P01', 'binding a token outside a transaction block warns');
is(states('host', $_), '', "no warning comes from: $_")
  for "BEGIN; $as_bo; COMMIT", "$as_bo \\; SELECT 1", "$as_bo, wicket.issue_token()", 'CALL sign_in()',
  q{DO $$ BEGIN PERFORM wicket.act_as_user('t:bo'); END $$};
my $as_agent = q{SELECT wicket.act_as_agent('a')};
for my $case ([ "\\startpipeline\n$as_agent;\nSELECT 1;\n\\endpipeline", qr/\A(?!.*WARNING)/s, 'a pipeline does not warn' ],
	[ "$as_agent;", qr/outside a transaction block/, 'a lone binding in the extended protocol warns' ])
{
	my ($script, $expected, $name) = @$case;

	$node->pgbench('-n -t 1 -M extended -U host', 0, [qr{processed: 1/1}], [$expected], $name,
		{ ($name =~ s/\W/_/gr) => $script });
}

my $second = new_token();
is(states('host', "BEGIN; $as_bo; SELECT wicket.act_as_token('$token')"), '55000', 'a token cannot follow act_as_user');
is(states('host', "$bind $as_bo"), '55000', 'act_as_user cannot follow a token');
is(states('client', "$bind SELECT wicket.act_as_token('$second')"), '55000', "a token cannot follow the same user's other one");
is(states('client', "$bind SELECT wicket.act_as_token('$token')"), '', 'the same token may be shown again');

$node->safe_psql('postgres', 'CREATE ROLE extra NOINHERIT; GRANT extra TO client');
for my $right ('pg_read_all_data', 'pg_write_all_data', 'SET ON PARAMETER session_replication_role')
{
	for my $grantee (qw(client extra))
	{
		$node->safe_psql('postgres', "GRANT $right TO $grantee");
		is(states('client', "SET ROLE wicket_client; $bind"), '42501', "a login cannot bind after GRANT $right TO $grantee");
		is(last_line($node, undef, q{SELECT object FROM wicket.doctor() WHERE problem ~ 'no policy limits'}),
			'client', "doctor reports the login after GRANT $right TO $grantee");
		$node->safe_psql('postgres', "REVOKE $right FROM $grantee");
	}
}
is(states('client', $bind), '', 'the login binds again once the right is revoked');

done_testing();
