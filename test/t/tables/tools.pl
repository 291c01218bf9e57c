# drizzle-kit and pg_partman work on protected and guarded tables, and open nothing.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Test::More;
use Wicket::Test;

my $node = new_node('primary');

$node->safe_psql(
	'postgres', q{
	CREATE ROLE migrator LOGIN IN ROLE wicket_admin;
	GRANT CREATE ON SCHEMA public TO migrator;
	GRANT CREATE ON DATABASE postgres TO migrator;
	ALTER DEFAULT PRIVILEGES FOR ROLE migrator, CURRENT_USER IN SCHEMA public GRANT ALL ON TABLES TO wicket_host;
	SELECT wicket.create_agent_group('a', 'A', 'a', wicket.ensure_user('t', 'admin'));
	CREATE FUNCTION small(wicket.actor, payload jsonb) RETURNS wicket.decision LANGUAGE sql STABLE
	RETURN CASE WHEN (payload ->> 'cents')::integer >= 100 THEN wicket.hold('large') ELSE wicket.allow('small') END;
	SELECT wicket.define_action('pay', 'small')});

# The table has one row of group a and one of b, and its first columns are the group and the amount.
sub holds
{
	my ($table, $name, $more_values) = @_;
	my $agent = q{BEGIN; SET LOCAL ROLE wicket_host; SELECT FROM wicket.act_as_agent('a');};

	$more_values //= '';
	is(last_line($node, undef, "$agent SELECT count(*) FROM $table"), 1, "$name: an agent reads only its own row");
	like(($node->psql('postgres', "$agent INSERT INTO $table VALUES ('a', 500 $more_values)"))[2],
		qr/needs approval/, "$name: the guard holds a large amount");
	is($node->safe_psql('postgres', q{SELECT * FROM wicket.doctor() WHERE severity = 'error'}), '', "$name: doctor finds no error");
	return;
}

sub set_schema
{
	my ($columns) = @_;

	unlink 'schema.js';
	append_to_file('schema.js',
		"const { pgTable, text, integer } = require('drizzle-orm/pg-core');\nexports.notes = pgTable('notes', { $columns });\n");
	return;
}

sub drizzle
{
	return join "\n", run_command([ 'node', 'node_modules/drizzle-kit/bin.cjs', @_ ]);
}

{
	my $columns = q{g: text('g'), cents: integer('cents')};
	my ($host, $port) = ($node->host, $node->port);

	chdir PostgreSQL::Test::Utils::tempdir() or die "cannot change directory: $!";
	symlink $ENV{DRIZZLE_MODULES}, 'node_modules' or die "cannot link the modules: $!";
	append_to_file(
		'drizzle.config.json', qq({"dialect": "postgresql", "schema": "schema.js", "out": "migrations",
		"dbCredentials": {"host": "$host", "port": $port, "user": "migrator", "database": "postgres", "ssl": false}}));

	set_schema($columns);
	drizzle('generate');
	drizzle('generate', '--custom', '--name=protect');
	append_to_file(
		'migrations/0001_protect.sql', q{
		INSERT INTO notes VALUES ('a', 1), ('b', 1);
		SELECT wicket.protect_by_agent_group('notes', 'g'), wicket.guard_table('notes', 'pay', '{cents}');});
	like(drizzle('migrate'), qr/applied successfully/, 'drizzle-kit migrate creates and protects a table');
	holds('notes', 'migrate');

	like(drizzle('push', '--force', '--verbose'), qr/DISABLE ROW LEVEL SECURITY.*DROP POLICY.*Changes applied/s,
		'drizzle-kit push of the same schema tries to take the protection off');
	holds('notes', 'push');
	isnt($node->safe_psql('postgres', q{SELECT count(*) FROM wicket.audit_log WHERE event = 'table.mend'}), 0, 'the repairs are audited');

	set_schema("$columns, body: text('body')");
	drizzle('generate');
	drizzle('migrate');
	holds('notes', 'a migration that adds a column', q{, 'body'});

	set_schema(q{cents: integer('cents'), body: text('body')});
	like(drizzle('push', '--force'), qr/cannot drop column public.notes.g|cannot drop column g/, 'a push that drops the column fails');
	holds('notes', 'a failed push');
	chdir $ENV{TESTDIR} or die "cannot change directory: $!";
}

SKIP:
{
	skip 'pg_partman is not installed for this server', 1
	  unless $node->safe_psql('postgres', q{SELECT 1 FROM pg_available_extensions WHERE name = 'pg_partman'});

	$node->safe_psql(
		'postgres', q{
		CREATE SCHEMA partman;
		CREATE EXTENSION pg_partman SCHEMA partman;
		CREATE TABLE events (g text, cents integer, n integer NOT NULL) PARTITION BY RANGE (n);
		SELECT wicket.protect_by_agent_group('events', 'g'), wicket.guard_table('events', 'pay', '{cents}');
		SELECT partman.create_parent(p_parent_table => 'public.events', p_control => 'n', p_interval => '10', p_premake => 2,
		                             p_type => CASE WHEN extversion < '5' THEN 'native' ELSE 'range' END)
		FROM pg_extension WHERE extname = 'pg_partman';
		INSERT INTO events SELECT g, 1, n FROM unnest('{a,b}'::text[]) AS g, unnest('{5,25}'::integer[]) AS n});
	holds('events_p0', 'create_parent', ', 5');

	$node->safe_psql(
		'postgres', q{
		SELECT partman.run_maintenance();
		INSERT INTO events SELECT g, 1, n FROM unnest('{a,b}'::text[]) AS g, unnest('{45,95}'::integer[]) AS n});
	holds('events_p40', 'run_maintenance', ', 45');

	$node->safe_psql('postgres', q{SELECT partman.partition_data_id('public.events')});
	holds('events_p90', 'rows moved from the default partition', ', 95');

	$node->safe_psql('postgres', q{SELECT partman.drop_partition_id('public.events', 60, p_keep_table => true)});
	is($node->safe_psql('postgres', q{SELECT relispartition FROM pg_class WHERE relname = 'events_p0'}), 'f',
		"pg_partman's retention detaches a protected partition");
	holds('events_p0', 'a detached partition', ', 5');
}

done_testing();
