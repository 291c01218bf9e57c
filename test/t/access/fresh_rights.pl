# The freshness rules hold when a role's definition, a team or a group's parent
# changes: on a primary and on a standby, with a cache that is far too small.
use strict;
use warnings;

use PostgreSQL::Test::Cluster;
use Test::More;
use Wicket::Test;

my $primary = new_node('primary', allows_streaming => 1);
$primary->safe_psql(
	'postgres', q{
	INSERT INTO wicket.users (id) SELECT 't:' || n FROM generate_series(1, 600) AS n UNION ALL SELECT 't:ana';
	INSERT INTO wicket.agent_groups (id, name, parent_id)
	VALUES ('org', 'G', NULL), ('here', 'G', 'org'), ('away', 'G', 'org'), ('branch', 'G', 'here'),
	       ('twig', 'G', 'branch'), ('leaf', 'G', 'twig');
	SELECT wicket.define_role('clerk', '{read}', 'org'), wicket.create_team('outer', 'org'),
	       wicket.create_team('inner', 'org', 'outer'), wicket.add_team_member('t:ana', 'inner'),
	       wicket.grant_team_role('outer', 'clerk', 'here');
	CREATE TABLE notes AS SELECT 'leaf' AS g, 'old' AS body;
	CREATE INDEX ON notes (g);
	CREATE TABLE tally (n integer);
	GRANT ALL ON notes, tally TO wicket_host;
	SELECT wicket.protect_by_agent_group('notes', 'g')});

$primary->backup('base');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($primary, 'base', has_streaming => 1);
$standby->start;

my $writer = $primary->background_psql('postgres');
my %readers;
for my $node ($primary, $standby)
{
	for my $size ('64kB', '16MB')
	{
		my $reader = $node->background_psql('postgres');
		$reader->query_safe("SET wicket.cache_size = '$size'; SET lock_timeout = '10s'; SET ROLE wicket_host");
		$readers{ $node->name . " with $size" } = $reader;
	}
}

my $check = q{SELECT wicket.can_access_agent_group('t:ana', 'leaf')};
my $look = "$check, (SELECT string_agg(body, ',') FROM notes)";
my $churn = q{SELECT count(wicket.can_access_agent_group('t:' || n, 'leaf')) FROM generate_series(1, 600) AS n};

# The commit of a second transaction flushes whatever the writer has left open.
sub change
{
	my ($sql) = @_;
	$writer->query_safe($sql);
	$primary->safe_psql('postgres', 'INSERT INTO tally VALUES (0)');
	$primary->wait_for_catchup($standby, 'replay', $primary->lsn('flush'));
	return;
}

sub begin_all
{
	my ($level) = @_;
	$_->query_safe("BEGIN ISOLATION LEVEL $level READ ONLY; SELECT wicket.act_as_user('t:ana'); $look") for values %readers;
	return;
}

sub commit_all
{
	$_->query_safe('COMMIT') for values %readers;
	return;
}

# Before and after other users have pushed entries out of the small cache.
sub all_see
{
	my ($expected, $name) = @_;
	is($readers{$_}->query_safe("$look; $churn; $look"), "$expected\n600\n$expected", "$name, on the $_") for sort keys %readers;
	return;
}

for my $case (
	[ "a role's definition", q{SELECT wicket.define_role('clerk', '{x}', 'org')}, q{SELECT wicket.define_role('clerk', '{read}', 'org')} ],
	[ "a team's members", q{SELECT wicket.remove_team_member('t:ana', 'inner')}, q{SELECT wicket.add_team_member('t:ana', 'inner')} ],
	[   "a parent team's role",
		q{SELECT wicket.revoke_team_role('outer', 'clerk', 'here')},
		q{SELECT wicket.grant_team_role('outer', 'clerk', 'here')} ],
	[   "a group's parent",
		q{UPDATE wicket.agent_groups SET parent_id = 'away' WHERE id = 'leaf'},
		q{UPDATE wicket.agent_groups SET parent_id = 'twig' WHERE id = 'leaf'} ],
	[   "an ancestor's parent",
		q{UPDATE wicket.agent_groups SET parent_id = 'away' WHERE id = 'branch'},
		q{UPDATE wicket.agent_groups SET parent_id = 'here' WHERE id = 'branch'} ])
{
	my ($what, $take, $give) = @{$case};

	is( join('', grep { /^=/ } split /\n/, $writer->query_safe(
			"BEGIN; $check; SAVEPOINT s; $take; SELECT '=' || ($check); ROLLBACK TO s; SELECT '=' || ($check);
			 $take; ROLLBACK; SELECT '=' || ($check)")),
		'=false=true=true', "a transaction sees its own change to $what, and a rollback forgets it");

	for my $level ('READ COMMITTED', 'REPEATABLE READ')
	{
		begin_all($level);
		change("BEGIN; $take; INSERT INTO notes VALUES ('leaf', 'secret')");
		all_see('t|old', "under $level, a pending change to $what neither holds nor blocks");
		change('COMMIT');
		all_see('f|', "under $level, a committed change to $what holds at once");
		commit_all();

		begin_all($level);
		change("BEGIN; DELETE FROM notes WHERE body = 'secret'; $give; COMMIT");
		all_see($level eq 'READ COMMITTED' ? 't|old' : 't|', "under $level, a grant by $what shows no row that it withdrew");
		commit_all();
	}

	# With predicate locks on what the check reads, this would be write skew.
	my $reader = $readers{'primary with 64kB'};
	$reader->query_safe("BEGIN ISOLATION LEVEL SERIALIZABLE; $churn; $check");
	$writer->query_safe("BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT count(*) FROM tally; $take");
	$reader->query_safe('INSERT INTO tally VALUES (1)');
	$writer->query_safe('COMMIT');
	is($reader->query_safe("$check; COMMIT"), 'f', "a change to $what causes no serialization failure");
	change($give);
}

for my $expiring (q{add_team_member('t:ana', 'inner', %s)}, q{grant_team_role('outer', 'clerk', 'here', %s)})
{
	change('SELECT wicket.' . sprintf $expiring, q{clock_timestamp() + '1.5 seconds'});
	begin_all('REPEATABLE READ');
	$writer->query_safe(
		'SELECT pg_sleep_until(expires_at) FROM (SELECT expires_at FROM wicket.team_members UNION SELECT expires_at FROM wicket.team_roles) AS e');
	all_see('f|', 'a right through a team ends by the clock, within a transaction');
	commit_all();
	change('SELECT wicket.' . sprintf $expiring, 'NULL');
}

$_->quit for $writer, values %readers;
done_testing();
