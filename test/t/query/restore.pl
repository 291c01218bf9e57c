# Labels and marks bind in a restored database as they did before.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Test::More;
use Wicket::Replica;
use Wicket::Test;

my $node = new_node('primary');
my $dump = PostgreSQL::Test::Utils::tempdir() . '/dump';

$node->safe_psql(
	'postgres', q{
	INSERT INTO wicket.agent_groups (id, name, folder) VALUES ('a', 'A', 'a');
	INSERT INTO wicket.sessions (id, agent_group_id, thread_id) VALUES ('clean', 'a', '1'), ('tainted', 'a', '2');
	CREATE TABLE "Pay roll" AS SELECT 'a' AS team;
	CREATE TABLE dropped ();
	GRANT ALL ON "Pay roll" TO wicket_client;
	SELECT wicket.protect_by_agent_group('"Pay roll"', 'team'),
	       wicket.label_table('"Pay roll"', 'private'), wicket.label_table('dropped', 'private'),
	       wicket.mark_session('tainted', 'private'), wicket.mark_session('tainted', 'untrusted');
	DROP TABLE dropped;
	CREATE DATABASE restored;
});
$node->command_ok([ 'pg_dump', '-Fc', '-f', $dump, 'postgres' ], 'the database is dumped');
$node->command_ok([ 'pg_restore', '--exit-on-error', '-d', 'restored', $dump ], 'the dump is restored');

sub errors_in
{
	my ($session, $sql) = @_;
	return ($node->psql('restored', as_actor("act_as_agent('a', '$session')", $sql)))[2];
}

is($node->safe_psql('restored', 'SELECT table_name, label FROM wicket.table_labels'),
	'"Pay roll"|private', 'the label names its table, and that of a dropped table is gone');
like(errors_in('clean', 'COPY "Pay roll" TO STDOUT'), qr/has no mark/, 'a session with no mark cannot copy the table');
like(errors_in('clean', 'TABLE "Pay roll"'), qr/has no mark/, 'a session with no mark cannot read a restored labelled table');
is(errors_in('tainted', 'TABLE "Pay roll"'), '', 'a session with the mark can read a restored labelled table');
like(errors_in('tainted', 'DELETE FROM "Pay roll"'), qr/tainted session cannot write/, 'a tainted session is still tainted');

done_testing();
