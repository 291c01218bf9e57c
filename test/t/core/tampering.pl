# No way of setting a parameter makes, changes or drops a binding, and one
# client's leftovers bar the next. These need logins and new connections.
use strict;
use warnings;

use Test::More;
use Wicket::Test;

my $node = new_node('tampering');
$node->safe_psql(
	'postgres', q{
	CREATE ROLE app LOGIN IN ROLE wicket_host;
	CREATE ROLE model LOGIN IN ROLE wicket_client;
	GRANT CREATE ON SCHEMA public TO model;
	INSERT INTO wicket.users (id) VALUES ('t:ana'), ('t:bo');
});

my %token = map {
	$_ => last_line($node, 'app',
		"BEGIN; SELECT wicket.act_as_user('t:$_'); SELECT wicket.issue_token(); COMMIT")
} qw(ana bo);

# A real value, so that only the refusal stands between it and a binding.
my $forged = last_line($node, undef,
	"BEGIN; SET ROLE app; SELECT wicket.act_as_user('t:bo'); RESET ROLE; SHOW wicket.actor; COMMIT"
);
like($forged, qr/^\d[0-9a-f.]+$/, 'a binding has a value to forge');

my $who = 'SELECT coalesce((wicket.current_actor()).user_id, $$no one$$);';
my $in_worker = q{
	SELECT set_config(name, 'on', false) FROM pg_settings
	WHERE name IN ('force_parallel_mode', 'debug_parallel_query');} . $who;
my @attempts = (
	"SET wicket.actor = '$forged'",
	"SET LOCAL wicket.actor = '$forged'",
	"SET wicket.actor = ''",
	"SET wicket.actor TO DEFAULT",
	"SELECT set_config('wicket.actor', '$forged', true)",
	"SELECT set_config('wicket.actor', NULL, false)",
	'RESET wicket.actor',
	'RESET ALL',
	"CREATE FUNCTION pg_temp.f() RETURNS int SET wicket.actor = '$forged' RETURN 1; SELECT pg_temp.f()",
);

# Each failed attempt is rolled back alone, and the transaction goes on.
sub outcome
{
	my ($role, $script, @options) = @_;
	my (undef, $out) = $node->psql(
		'postgres', "\\set ON_ERROR_ROLLBACK on\n$script",
		on_error_stop => 0,
		extra_params => [ $role ? ('-U', $role) : (), @options ]);
	return (split /\n/, $out)[-1];
}

for my $role ('model', undef)
{
	my $name = $role // 'a superuser';
	for my $attempt (@attempts)
	{
		is(outcome($role, "BEGIN; $attempt; $who"), 'no one', "$name, before loading: $attempt");
		is(outcome($role, "BEGIN; $attempt; $in_worker"), 'no one', "$name, in a worker: $attempt");
		is(outcome($role, "$who BEGIN; $attempt; $who"), 'no one', "$name, after loading: $attempt");
		is( outcome(
				$role,
				"BEGIN; SET ROLE model; SELECT wicket.act_as_token('$token{ana}'); RESET ROLE; $attempt; $in_worker"),
			't:ana',
			"$name, bound: $attempt");
	}
}

# DDL loads the library, which refuses the clause, so this one is written into the catalog.
$node->safe_psql(
	'postgres', qq{
	CREATE FUNCTION forged() RETURNS text LANGUAGE plpgsql AS 'BEGIN RETURN (wicket.current_actor()).user_id; END';
	UPDATE pg_proc SET proconfig = '{wicket.actor=$forged}' WHERE oid = 'forged'::regproc});
is(outcome(undef, q{SELECT coalesce(forged(), 'no one')}), 'no one', 'a SET clause that was stored before loading binds no one');

{
	local $ENV{PGOPTIONS} = "-c wicket.actor=$forged";
	is(outcome($_, $in_worker), 'no one', 'a start-up option binds no one') for 'model', undef;
}

$node->safe_psql('postgres', "ALTER ROLE model SET wicket.actor = '$forged'");
is(outcome('model', $who), 'no one', 'ALTER ROLE SET binds no one');
is(outcome('model', $in_worker), 'no one', 'ALTER ROLE SET binds no one in a parallel worker');
$node->safe_psql('postgres', 'ALTER ROLE model RESET ALL');

my $as_ana = "SELECT wicket.act_as_token('$token{ana}');";
my $as_bo = "SELECT wicket.act_as_token('$token{bo}');";
is(outcome('model', "BEGIN; SAVEPOINT s; $as_ana ROLLBACK TO s; $who"),
	'no one', 'rolling back to an earlier savepoint drops the binding');
is(outcome('model', "BEGIN; SAVEPOINT s; $as_ana RELEASE s; SAVEPOINT t; ROLLBACK TO t; $who"),
	't:ana', 'rolling back to a later savepoint keeps the binding');
is(outcome('model', "BEGIN; $as_ana COMMIT AND CHAIN; $who"), 'no one', 'a commit drops the binding');

for my $leftover (
	'CREATE TEMP TABLE kept ()',
	'CREATE FUNCTION pg_temp.kept() RETURNS int RETURN 1',
	'DECLARE kept CURSOR WITH HOLD FOR SELECT 1')
{
	my $left = "BEGIN; $as_ana $leftover; COMMIT;";
	is(outcome('model', "$left BEGIN; $as_bo\n\\echo :SQLSTATE"), '55000', "another actor is barred by: $leftover");
	is(outcome('model', "$left BEGIN; $as_ana $who"), 't:ana', 'an actor is not barred by its own leftovers');
	is(outcome('model', "$left DISCARD ALL; BEGIN; $as_bo $who"), 't:bo', 'no actor is barred after DISCARD ALL');
	is(outcome('app', "$left BEGIN; $as_bo $who"), 't:bo', 'leftovers do not bar the host from binding another actor');
	is(outcome('app', "$left $as_bo SET ROLE wicket_client; $as_bo\n\\echo :SQLSTATE"),
		'55000', 'whose binding does not make them the next actor\'s own');
}
is( outcome(
		'model',
		"BEGIN; $as_ana CREATE TEMP TABLE kept (); COMMIT;
		 BEGIN; DROP TABLE kept; $as_bo ROLLBACK; $as_bo\n\\echo :SQLSTATE"),
	'55000',
	'dropping them and rolling back does not help');

done_testing();
