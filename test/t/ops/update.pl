# A database that a release's own build made is updated, and its dump restored,
# to what CREATE EXTENSION gives, with every row and decision kept.
use strict;
use warnings;

use File::Basename 'basename';
use File::Copy 'cp';
use PostgreSQL::Test::Utils;
use Test::More;
use Wicket::Replica;
use Wicket::Test;

my @releases = map { (split)[0] } split /\n/, slurp_file('test/releases/commits');
plan skip_all => 'the releases are built from git history, which this tree lacks'
  if grep { !-d "$ENV{RELEASES}/$_" } @releases;

my %staged = map { $_ => (run_command([ 'pg_config', "--$_" ]))[0] } qw(pkglibdir sharedir);
BAIL_OUT("$staged{sharedir} is not a scratch installation's") if index($staged{sharedir}, $ENV{SCRATCH_DIR}) != 0;

# Where each of a release's files goes.
sub files_of
{
	my ($release) = @_;
	my %files;

	for my $file (split /\n/, (run_command([ 'find', "$ENV{RELEASES}/$release", '-name', 'pg_wicket*', '-type', 'f' ]))[0])
	{
		$files{$file} = ($file =~ /\.so$/ ? $staged{pkglibdir} : "$staged{sharedir}/extension") . '/' . basename($file);
	}
	return %files;
}

my @replaced;

sub install_release
{
	my %files = files_of(shift);

	for my $file (keys %files)
	{
		push @replaced, $files{$file};
		rename $files{$file}, "$files{$file}.current";
		cp($file, $files{$file}) or die "cannot install $file: $!";
	}
	return;
}

sub install_current
{
	rename "$_.current", $_ or unlink $_ for splice @replaced;
	return;
}

END { install_current() }

# The objects, and the rows that the scripts insert, less their times and random keys.
sub installation
{
	my ($node, $database) = @_;
	my $rows = $node->safe_psql(
		$database, q{
		SELECT format('SELECT %1$L, to_jsonb(t) - %2$L::text[] FROM %1$s AS t ORDER BY 2', c.oid::regclass,
		              ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = c.oid AND atttypid = 'timestamptz'::regtype))
		FROM pg_extension, pg_class AS c
		WHERE c.oid = ANY (extconfig) AND c.relkind = 'r' AND c.relname NOT IN ('cache_changes', 'effect_key') ORDER BY 1 \gexec});

	return [ @{ extension_schema($node, $database) }, split /\n/, $rows ];
}

sub same_lines
{
	my ($got, $expected, $name) = @_;
	my $folder = PostgreSQL::Test::Utils::tempdir();

	append_to_file("$folder/got", join "\n", @$got, '');
	append_to_file("$folder/expected", join "\n", @$expected, '');
	return is((run_command([ 'diff', '-U2', "$folder/expected", "$folder/got" ]))[0], '', $name);
}

sub tour
{
	my ($node, $database) = @_;
	return $node->safe_psql($database, slurp_file('examples/tour.sql')) =~ s/[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/UUID/gr;
}

my $odd_installer = q{
	ALTER DEFAULT PRIVILEGES GRANT EXECUTE ON ROUTINES TO web WITH GRANT OPTION;
	ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO web, wicket_client, PUBLIC;
	ALTER DEFAULT PRIVILEGES GRANT ALL ON SEQUENCES TO web;
	ALTER DEFAULT PRIVILEGES GRANT ALL ON SCHEMAS TO web;};
my $odd_settings = q{
	CREATE ACCESS METHOD other TYPE TABLE HANDLER heap_tableam_handler;
	ALTER DEFAULT PRIVILEGES REVOKE USAGE ON TYPES FROM PUBLIC;
	SET default_table_access_method = other;
	SET escape_string_warning = off;
	SET standard_conforming_strings = off;
	SET session_replication_role = replica;
	SET quote_all_identifiers = on;
	SET array_nulls = off;
	SET transform_null_equals = on;
	SET DateStyle = 'German';
	SET IntervalStyle = sql_standard;};
my $installers_state = q{
	SELECT md5(string_agg(line, ',' ORDER BY line))
	FROM (SELECT name || setting FROM pg_settings WHERE name !~ '^(wicket|plpgsql)[.]'
	      UNION ALL SELECT current_user::text
	      UNION ALL SELECT defaclobjtype::text || a::text FROM pg_default_acl, aclexplode(defaclacl) AS a) AS state (line)};

# Runs a script between two looks at the settings and default privileges.
sub leaves_installer_alone
{
	my ($node, $database, $set_up, $script, $name) = @_;
	my @states = split /\n/, $node->safe_psql($database, "$set_up BEGIN; $installers_state; $script; $installers_state; COMMIT");

	return ok(@states == 2 && $states[0] eq $states[1], $name);
}

my $current = new_node('current');
my $fresh = installation($current, 'postgres');
my $tour = tour($current, 'postgres');

$current->safe_psql('postgres', 'CREATE ROLE web LOGIN IN ROLE wicket_client; CREATE DATABASE odd');
leaves_installer_alone($current, 'odd', $odd_installer . $odd_settings, 'CREATE EXTENSION pg_wicket',
	"installing puts the installer's settings and default privileges back");
same_lines(installation($current, 'odd'), $fresh, "the installer's settings and default privileges change nothing");

is_deeply([ map { basename($_) } glob 'sql/updates/[0-9]*' ], \@releases, 'every release has an update, and the reverse');

for my $release (@releases)
{
	my $decide = slurp_file("test/releases/$release/decisions.sql");
	my $dump = PostgreSQL::Test::Utils::tempdir() . '/dump';
	my $update = 'ALTER EXTENSION pg_wicket UPDATE';

	install_release($release);
	my $node = new_node("release_$release" =~ tr/./_/r);
	is($node->safe_psql('postgres', q{SELECT extversion FROM pg_extension WHERE extname = 'pg_wicket'}),
		$release, "$release: the release's own build is running");

	$node->safe_psql('template1', "CREATE DATABASE $_ TEMPLATE postgres") for qw(empty blocked);
	$node->safe_psql('postgres', 'CREATE ROLE web IN ROLE wicket_client; CREATE ROLE reporter IN ROLE wicket_host; CREATE ROLE dba SUPERUSER; CREATE DATABASE odd');
	$node->safe_psql('odd', "$odd_installer CREATE EXTENSION pg_wicket");
	$node->safe_psql('blocked', q{CREATE MATERIALIZED VIEW trimmed AS SELECT wicket_private.fold_name('A')});

	load_fixtures($node, "$ENV{RELEASES}/$release/fixtures");
	$node->safe_psql('postgres', slurp_file("test/releases/$release/application.sql"));
	my $decisions = $node->safe_psql('postgres', $decide);
	my $rows = extension_rows($node, 'postgres');
	is_deeply([ grep { $rows->{$_} eq '' } sort keys %$rows ], [], "$release: every table has a row");

	$node->safe_psql('postgres', 'CREATE TABLE app.stored (name, data) AS ' . all_rows(keys %$rows));
	$node->command_ok([ 'pg_dump', "--format=$_", '-f', "$dump.$_", 'postgres' ],
		"$release: the database dumps as $_") for qw(plain custom);

	$node->safe_psql(
		'postgres', q{
		INSERT INTO wicket.messaging_groups (channel_type, platform_id) VALUES ('Loud', 'C1'), ('spaced ', 'C1');
		CREATE TRIGGER welcome AFTER INSERT ON wicket.users EXECUTE FUNCTION app.welcome();
		CREATE POLICY reporter ON wicket.users FOR SELECT TO reporter USING (true);
		GRANT SELECT (name) ON wicket.actions TO reporter;
		GRANT EXECUTE ON FUNCTION wicket.can_access_agent_group(text, text) TO reporter;
		GRANT EXECUTE ON FUNCTION wicket.who_can_access TO reporter WITH GRANT OPTION;
		REVOKE EXECUTE ON FUNCTION wicket.approve FROM wicket_client});
	my $stale = $node->background_psql('postgres', on_error_stop => 0);
	$stale->query_safe(q{SELECT wicket.can_access_agent_group('f:admin', 'one')});
	install_current();

	like(($node->psql('postgres', q{SELECT wicket.guard_check('ping')}))[2],
		qr/has pg_wicket \Q$release\E.*\n.*HINT:  Run ALTER EXTENSION/, "$release: the new library decides nothing before the update");
	like(($node->psql('blocked', $update))[2], qr/materialized view public.trimmed calls fold_name.*HINT:  Drop the object/s,
		"$release: an object that cannot survive stops the update, and is named");

	$node->safe_psql('empty', $update);
	same_lines(installation($node, 'empty'), $fresh, "$release: the update gives a fresh installation");
	is(tour($node, 'empty'), $tour, "$release: the tour runs on an updated database");

	leaves_installer_alone($node, 'odd', "$odd_settings SET ROLE dba;", $update,
		"$release: updating puts the installer's settings and default privileges back");
	same_lines(installation($node, 'odd'), $fresh, "$release: the update gives the same for any installer, with no default privileges");

	$node->safe_psql('postgres', $update);
	$stale->query(q{SET ROLE wicket_host; SELECT wicket.act_as_user('f:admin')});
	like($stale->{stderr}, qr/could not find function/, "$release: a connection that still has the old library binds no one");
	$stale->quit;
	check_contents($node, "$release, updated", $decide, $decisions, keys %$rows);
	is($node->safe_psql('postgres', q{SELECT channel_type FROM wicket.messaging_groups WHERE channel_type <> wicket_private.channel_type_of(channel_type)}),
		'', "$release: every chat's channel type can still be named");
	is( $node->safe_psql(
			'postgres', q{
			SELECT tgname FROM pg_trigger WHERE tgfoid = 'app.welcome'::regproc;
			SELECT reloptions FROM pg_class WHERE oid = 'app.reach'::regclass AND 'security_barrier=true' = ANY (reloptions);
			SELECT has_function_privilege('reporter', 'wicket.who_can_access'::regproc, 'EXECUTE WITH GRANT OPTION'),
			       has_column_privilege('reporter', 'wicket.actions', 'name', 'SELECT'),
			       has_function_privilege('wicket_client', 'wicket.approve'::regproc, 'EXECUTE');
			SELECT DISTINCT proname FROM pg_proc, aclexplode(proacl) WHERE grantee = 'reporter'::regrole ORDER BY 1;
			SELECT polname FROM pg_policy WHERE 'reporter'::regrole = ANY (polroles)}) =~ s/\{.*\}/kept/r,
		"welcome\nkept\nt|t|f\ncan_access_agent_group\nwho_can_access\nreporter",
		"$release: the application's trigger, policy, grants and revocation survive");
	like((run_command([ 'pg_dump', '--schema-only', $node->connstr('postgres') ]))[0],
		qr/^GRANT ALL ON FUNCTION wicket.who_can_access.* TO reporter/m, "$release: the application's grants are still dumped");
	$node->stop;

	for my $restore ([ 'psql', '-Xq', '-v', 'ON_ERROR_STOP=1', '-f', "$dump.plain" ], [ 'pg_restore', '-j2', '--exit-on-error', "$dump.custom" ])
	{
		$current->safe_psql('template1', 'DROP DATABASE postgres; CREATE DATABASE postgres');
		$current->command_ok([ @$restore, '-d', 'postgres' ], "$release: $restore->[0] restores its dump");
		check_contents($current, "$release, restored by $restore->[0]", $decide, $decisions, keys %$rows);
	}
}

# The publisher is updated first, or the subscriber is.
for my $release (@releases)
{
	install_release($release);
	my $publisher = new_node("publisher_$release" =~ tr/./_/r, allows_streaming => 'logical');
	my %subscribers = map { $_ => new_node("${_}_$release" =~ tr/./_/r) } qw(early late);
	my $update = 'ALTER EXTENSION pg_wicket UPDATE';
	my $check = q{SELECT wicket.can_access_agent_group('f:member', 'one')};
	my $is_ready = q{SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel};

	$publisher->safe_psql(
		'postgres', q{
		SELECT wicket.create_agent_group(id, id, id) FROM unnest('{one,gone}'::text[]) AS id;
		SELECT wicket.add_member(wicket.ensure_user('f', 'member'), 'one');
		DELETE FROM wicket.agent_groups WHERE id = 'gone';
		INSERT INTO wicket.messaging_groups (channel_type, platform_id) VALUES ('Loud', 'C1');
		CREATE PUBLICATION wicket FOR TABLES IN SCHEMA wicket, wicket_private});
	for my $name (sort keys %subscribers)
	{
		$subscribers{$name}->append_conf('postgresql.conf', 'wal_retrieve_retry_interval = 10ms');
		$subscribers{$name}->reload;
		$subscribers{$name}->safe_psql(
			'postgres', qq{
			CREATE SUBSCRIPTION $name CONNECTION '@{[ $publisher->connstr('postgres') =~ s/'//gr ]}' PUBLICATION wicket WITH (disable_on_error);
			CREATE TABLE notes AS VALUES ('one'), ('gone');
			SELECT wicket.protect_by_agent_group('notes', 'column1')});
		$subscribers{$name}->poll_query_until('postgres', $is_ready) or die 'the copy did not end';
		$subscribers{$name}->safe_psql('postgres', "ALTER SUBSCRIPTION $name DISABLE");
	}
	install_current();

	$_->safe_psql('postgres', $update) for $subscribers{early}, $publisher, $subscribers{late};
	for my $name (sort keys %subscribers)
	{
		my $node = $subscribers{$name};

		like(error_of($node, $check), qr/^55000/, "$release: the $name subscriber decides nothing until it has the new tables");
		$node->safe_psql('postgres', "ALTER SUBSCRIPTION $name ENABLE; ALTER SUBSCRIPTION $name REFRESH PUBLICATION");
		$node->poll_query_until('postgres', "$is_ready UNION SELECT NOT subenabled FROM pg_subscription ORDER BY 1 DESC LIMIT 1");
		is($node->safe_psql('postgres', $check), 't', "$release: the $name subscriber decides again after a refresh");
	}
	$publisher->safe_psql('postgres', q{SELECT wicket.remove_member('f:member', 'one'), wicket.create_agent_group('two', 'Two', 'two')});
	for my $name (sort keys %subscribers)
	{
		$publisher->wait_for_catchup($name);
		is($subscribers{$name}->safe_psql('postgres', "$check; SELECT * FROM wicket.doctor() WHERE severity = 'error'"),
			'f', "$release: a revocation reaches the $name subscriber, and doctor finds no error");
	}
	$_->stop for values %subscribers, $publisher;
}

sub all_rows
{
	return join ' UNION ALL ', map { "SELECT '$_', to_jsonb(t) FROM $_ AS t" } @_;
}

sub check_contents
{
	my ($node, $name, $decide, $decisions, @tables) = @_;
	my $all_rows = all_rows(@tables);

	# A dump leaves out the built-in actions that are as installed.
	is( $node->safe_psql(
			'postgres', qq{
			SELECT * FROM app.stored AS old
			WHERE NOT data @> '{"origin": "built_in"}' AND NOT EXISTS (
			    SELECT FROM ($all_rows) AS new (name, data) WHERE new.name = old.name
			    AND new.data @> (old.data - CASE old.data ->> 'name' WHEN 'senders.admit' THEN '{may_answer,may_answer_owner}' ELSE '{}'::text[] END))}),
		'',
		"$name: no row or value is lost");
	is($node->safe_psql('postgres', q{SELECT origin, may_answer, may_answer_owner = decide_owner FROM wicket.actions WHERE name = 'senders.admit'}),
		'redefined|wicket_private.may_admit|t', "$name: a redefined admission is offered only to those who could add the member");
	same_lines([ $node->safe_psql('postgres', $decide) ], [$decisions], "$name: the decisions are the same");
	my ($closed, $refusal) = ($node->psql(
		'postgres', q{
		SELECT string_agg(table_name::text, ' ' ORDER BY table_name::text) FROM wicket.protected_tables WHERE table_name::text ~ '^app';
		BEGIN;
		SET LOCAL ROLE wicket_host;
		SELECT FROM wicket.act_as_agent('one');
		SELECT (SELECT count(*) FROM app.late), (SELECT count(*) FROM app.all_events), has_table_privilege('app.event_copy', 'SELECT');
		INSERT INTO app.late VALUES ('one', 500)}))[ 1, 2 ];
	like("$closed\n$refusal", qr/^app.early app.events app.late app.old_pages app.pages\n+1\|2\|f\n.*needs approval/,
		"$name: the partitions, children and views that were open are closed");
	like(($node->psql('postgres', q{SELECT wicket.create_agent_group('gone', 'New', 'new')}))[2], qr/app.early still carry it/,
		"$name: a deleted group's rows do not pass to a namesake");
	my $ask = q{SAVEPOINT asking; SET LOCAL ROLE wicket_host; SELECT FROM wicket.act_as_agent('one');
		SELECT (wicket.guard_check('sql.write')).effect;
		SELECT wicket.run_sql('UPDATE app.notes SET n = 2', allow_writes => true) #>> '{error,message}'; ROLLBACK TO asking;};
	is( $node->safe_psql(
			'postgres', qq{
			BEGIN;
			CREATE TABLE app.notes (team, n) AS VALUES ('one', 1);
			SELECT FROM wicket.protect_by_agent_group('app.notes', 'team');
			GRANT SELECT, UPDATE ON app.notes TO wicket_client;
			$ask SELECT FROM wicket.drop_action('sql.write'); $ask ROLLBACK}) =~ s/^\n//gmr,
		"allow\nthe write is denied: name_taken\ndeny\nthe change is waiting for approval",
		"$name: the application's own sql.write still works, decides no model's write, and gives way when dropped");
	is($node->safe_psql('postgres', q{SELECT * FROM wicket.doctor() WHERE severity = 'error'}), '', "$name: doctor finds no error");
	return;
}

done_testing();
