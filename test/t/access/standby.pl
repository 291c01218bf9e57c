# A standby binds actors and checks, and a change holds there once it is replayed.
use strict;
use warnings;

use PostgreSQL::Test::Cluster;
use Test::More;
use Wicket::Test;

my $primary = new_node('primary', allows_streaming => 1);
$primary->safe_psql(
	'postgres', q{
	SELECT wicket.ensure_user('t', 'ana'), wicket.create_agent_group('a', 'A', 'a');
	SELECT wicket.add_member('t:ana', 'a');
	CREATE TABLE notes AS SELECT 'a' AS g, 'old' AS body;
	CREATE TABLE filler (n integer);
	GRANT SELECT ON notes TO wicket_client;
	SELECT wicket.protect_by_agent_group('notes', 'g')});
my $token = last_line($primary, undef,
	q{BEGIN; SET ROLE wicket_host; SELECT wicket.act_as_user('t:ana'); SELECT wicket.issue_token(); COMMIT});

$primary->backup('base');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($primary, 'base', has_streaming => 1);
$standby->start;

my $writer = $primary->background_psql('postgres');
my $reader = $standby->background_psql('postgres');

sub replay
{
	my ($sql) = @_;
	$primary->safe_psql('postgres', $sql);
	$primary->wait_for_catchup($standby, 'replay', $primary->lsn('flush'));
	return;
}

sub notes
{
	return $reader->query_safe(q{SELECT coalesce(string_agg(body, ',' ORDER BY body), 'none') FROM notes});
}

$reader->query_safe(qq{SET ROLE wicket_client; BEGIN; SELECT wicket.act_as_token('$token')});
is(notes(), 'old', 'a token binds on a standby');

replay(q{SELECT wicket.remove_member('t:ana', 'a')});
is(notes(), 'none', 'a revocation reaches an open transaction');
replay(q{SELECT wicket.add_member('t:ana', 'a')});
is(notes(), 'old', 'a grant reaches an open transaction on a standby');

# On pages that are all visible, a miss reads the indexes alone.
for my $step ([ 'remove_member', 'none' ], [ 'add_member', 'old' ])
{
	replay("VACUUM wicket.agent_group_members; SELECT wicket.$step->[0]('t:ana', 'a')");
	is(notes(), $step->[1], "$step->[0] holds on a page that was all visible");
}

# The standby looks while the writer, which has too many subtransactions to list, is still running.
$writer->query_safe(
	q{BEGIN;
	DO $$ BEGIN FOR n IN 1 .. 100 LOOP
		BEGIN INSERT INTO filler VALUES (n); EXCEPTION WHEN unique_violation THEN NULL; END;
	END LOOP; END $$;
	SAVEPOINT last; SELECT wicket.remove_member('t:ana', 'a'); INSERT INTO notes VALUES ('a', 'secret')});
replay('INSERT INTO filler VALUES (0)');
is(notes(), 'old', 'a pending change does not hold');
$writer->query_safe('COMMIT');
replay('INSERT INTO filler VALUES (0)');
is(notes(), 'none', 'a change holds once it commits, even after a younger transaction');

$reader->query_safe(qq{COMMIT; BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT wicket.act_as_token('$token')});
replay(q{DELETE FROM notes WHERE body = 'secret'; SELECT wicket.add_member('t:ana', 'a')});
is(notes(), 'none', 'a snapshot gains no rows from a newer grant');

replay(qq{SELECT wicket.revoke_token('$token')});
is($reader->query_safe('SELECT (wicket.current_actor()).kind'), 'none', 'a revoked token ends its binding');

$reader->quit;
$writer->quit;
done_testing();
