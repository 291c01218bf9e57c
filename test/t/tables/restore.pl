# However a dump is restored, its tables are protected and guarded as they were.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Test::More;
use Wicket::Test;

my $node = new_node('primary');
my $dump = PostgreSQL::Test::Utils::tempdir() . '/dump';

$node->safe_psql(
	'postgres', q{
	CREATE FUNCTION allow(wicket.actor, jsonb) RETURNS wicket.decision LANGUAGE sql STABLE RETURN wicket.allow('yes');
	CREATE TABLE events (g text, cents integer) PARTITION BY LIST (cents);
	CREATE TABLE pages (owner_id text, uri text, published boolean);
	CREATE TABLE old_pages () INHERITS (pages);
	CREATE TABLE own (g uuid);
	CREATE TABLE closed (g text);
	SELECT format('CREATE TABLE events_%s PARTITION OF events FOR VALUES IN (%1$s)', n) FROM generate_series(1, 12) AS n \gexec
	INSERT INTO events SELECT 'a', generate_series(1, 12);
	ALTER TABLE closed ENABLE ROW LEVEL SECURITY;
	SELECT wicket.define_action('pay', 'allow'), wicket.guard_table('events', 'pay', '{cents}'),
	       wicket.protect_by_agent_group('events', 'g'), wicket.protect_by_agent_group('own', 'g'),
	       wicket.protect_by_agent_group('closed', 'g'), wicket.protect_by_corpus('pages', 'owner_id', 'uri', 'published');
	CREATE ROLE "Old, app";
	CREATE TABLE tickets (gone text, id integer PRIMARY KEY, team bigint);
	ALTER TABLE tickets DROP gone;
	CREATE TABLE comments (id integer PRIMARY KEY, ticket_id integer REFERENCES tickets);
	CREATE TABLE attachments (comment_id integer REFERENCES comments) PARTITION BY LIST (comment_id);
	CREATE TABLE attachments_1 PARTITION OF attachments DEFAULT;
	SELECT wicket.protect_by_agent_group('tickets', 'team', 'tickets.read', 'tickets.write', true, ARRAY['"Old, app"'::regrole]),
	       wicket.protect_by_parent('comments', 'ticket_id'), wicket.protect_by_parent('attachments', 'comment_id');
	CREATE POLICY mine ON own USING (true);
	CREATE POLICY mine ON events_2 USING (false);
	CREATE POLICY narrow ON pages AS RESTRICTIVE USING (published);
	ALTER TABLE events RENAME cents TO amount;
	CREATE VIEW every_event AS TABLE events;
	CREATE VIEW totals AS SELECT count(*) FROM events;
	CREATE MATERIALIZED VIEW copy AS TABLE totals;
	SELECT wicket.declare_unprotected(name, 'public') FROM unnest('{totals,copy,events_3}'::regclass[]) AS name;
	GRANT SELECT ON copy TO wicket_client});

my $rules = q{
	SELECT * FROM wicket.protected_tables ORDER BY table_name::text;
	SELECT * FROM wicket.guarded_tables ORDER BY table_name::text;
	SELECT tablename, policyname, permissive, cmd, qual, with_check FROM pg_policies WHERE schemaname = 'public' ORDER BY 1, 2;
	SELECT pg_get_triggerdef(oid), tgenabled FROM pg_trigger WHERE tgname LIKE 'wicket%' ORDER BY 1;
	SELECT relname, relrowsecurity, relforcerowsecurity, reloptions, relacl FROM pg_class
	WHERE relnamespace = 'public'::regnamespace ORDER BY 1;
	SELECT object, reason FROM wicket.unprotected_objects ORDER BY object::text;
	SELECT count(*) FROM events;
	SELECT * FROM wicket.doctor() WHERE severity = 'error'};

# A restore closes the gap that a dropped column left among the parent's column numbers.
my $expected = $node->safe_psql('postgres', $rules) =~ s/(tickets'::regclass, )'\{2\}'/$1'{1}'/gr;

$node->command_ok([ 'pg_dump', "--format=$_", '-f', "$dump.$_", 'postgres' ], "the database dumps as $_") for qw(plain custom);
my @restore = ('pg_restore', '--exit-on-error', "$dump.custom");

# A parallel restore may take any order. Here the policies come backwards, and the foreign keys after them.
my @entries = split /^/, (run_command([ 'pg_restore', '--list', "$dump.custom" ]))[0] . "\n";
my $policy = qr/^[\d; ]+ POLICY /;
my $key = qr/^[\d; ]+ FK CONSTRAINT /;
append_to_file("$dump.list", join '', grep({ !/$policy|$key/ } @entries), reverse(grep { /$policy/ } @entries), grep { /$key/ } @entries);

for my $way (
	[ 'plain', 'psql', '-Xq', '-v', 'ON_ERROR_STOP=1', '-f', "$dump.plain" ],
	[ 'custom', @restore ],
	[ 'backwards', @restore, '-L', "$dump.list" ],
	[ 'parallel', @restore, '-j4' ])
{
	my ($name, @command) = @$way;

	$node->safe_psql('postgres', "CREATE DATABASE $name");
	$node->command_ok([ @command, '-d', $name ], "$name: the dump restores");
	is($node->safe_psql($name, $rules), $expected, "$name: a restore gives the same rules");
}
for my $options ([], [ '--if-exists', '-j4' ], ['--single-transaction'])
{
	$node->command_ok([ @restore, '--clean', @$options, '-d', 'custom' ], "--clean @$options: restores over the tables");
	is($node->safe_psql('custom', $rules), $expected, "--clean @$options: the same rules");
}

$node->safe_psql('postgres', 'CREATE DATABASE bare');
$node->command_ok([ @restore, '--schema-only', '-d', 'bare' ], 'the schema alone restores');
is( $node->safe_psql(
		'bare', q{
		SELECT count(*) FROM wicket.protected_tables;
		SELECT reloptions FROM pg_class WHERE relname = 'totals';
		SELECT has_table_privilege('wicket_client', 'copy', 'SELECT')}),
	"21\n{security_invoker=true}\nf",
	'with no declarations, everything is closed');

done_testing();
