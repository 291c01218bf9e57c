# protect_by_agent_group, against the two usual policies and the limit.
use strict;
use warnings;
use List::Util qw(min pairs);
use Bench;

my ($rows, $groups) = (scaled(1_000_000), scaled(10_000));
my $range = min(10_000, int($rows / 10));

my %actors = (narrow => 'member of 10', wide => 'member of ' . int($groups / 5), org_admin => 'org_admin', owner => 'owner');

# Every round asks for the same keys, so that no side is timed on pages that are not yet in memory.
my $range_start = "bench.pick(:n % 3, 9, $rows - $range - $groups)";
my $in_range = "a.id > $range_start AND a.id <= $range_start + $range";
my $visible_key = ":n % 20 * $groups + 3";

my $count_all = { calls => 1, sql => 'SELECT count(*) FROM NOTES' };
my $key_range = { calls => 3, sql => "SELECT sum(octet_length(body)) FROM NOTES AS a WHERE $in_range" };
my $one_row = { calls => 20, sql => "SELECT (SELECT body FROM NOTES WHERE id = $visible_key)" };
my $join = { calls => 3, sql => "SELECT count(*) FROM NOTES AS a JOIN NOTES AS b ON b.id = a.id + $groups WHERE $in_range" };

# A side's login, its binding, and its copy of each table that the query names in capitals.
sub peer
{
	my ($login, $bind, $user, $sql, $suffix) = @_;

	return (
		login => $login,
		role => $login,
		before => "SELECT " . ($bind =~ s/USER/$user/r),
		sql => $sql =~ s/\b(NOTES|EVENTS|PROJECTS)\b/bench.\L$1\E$suffix/gr);
}

my $set_user = "set_config('app.user_id', USER, true)";
my $bind_user = 'wicket.act_as_user(USER)';

sub cell
{
	my ($actor, $title, $query, %more) = @_;
	my $side = sub { +{ peer(@_[ 0, 1 ], "'web:$actor'", $query->{sql}, $_[2]) } };

	# Over a range, the array policy would compare each row with every group in turn, for seconds.
	my @policies = $actor eq 'owner' && $query->{sql} =~ /\Q$in_range/ ? 'hash' : qw(array hash);

	return row "protect, $actors{$actor}, $title",
	  data => 'access/protect',
	  calls => $query->{calls},
	  warm_up => 0.02,
	  baselines => [ map { ("$_ policy" => $side->("bench_$_", $set_user, '_by_hand')) } @policies ],
	  limit => $side->('bench_host', 'true', "_of_$actor"),
	  ours => $side->('bench_host', $bind_user, ''),
	  %more;
}

my @cells;
for my $actor (qw(narrow wide org_admin owner))
{
	push @cells, cell($actor, @$_, target => 0.67)
	  for pairs('count all' => $count_all, 'key range' => $key_range, 'one row' => $one_row, 'join' => $join);
}
geometric_mean 'protect, the grid, geometric mean', of => \@cells, target => 2;
worst_row 'protect, the grid, worst cell', of => \@cells, target => 0.67;

my %on_events = map { $_ => { %$_, sql => $_->{sql} =~ s/NOTES/EVENTS/r } } $count_all, $one_row;
cell('narrow', '16 partitions, count all', $on_events{$count_all});
cell('narrow', '16 partitions, one row', $on_events{$one_row});
cell('owner', '16 partitions, count all', $on_events{$count_all});

my $three_tables = {
	calls => 1,
	sql => qq{
		SELECT count(*) FROM PROJECTS AS p JOIN EVENTS AS e ON e.group_id = p.group_id JOIN NOTES AS n ON n.id = e.id
		WHERE p.id <= 100}
};
cell($_, 'a join of three tables', $three_tables) for qw(narrow wide);

cell('narrow', 'key range, generic plan', $key_range, settings => { plan_cache_mode => 'force_generic_plan' });
cell('narrow', 'key range, planned each time', $key_range, prepared => 0);
cell('narrow', 'newest 20', { calls => 3, sql => 'SELECT sum(id) FROM (SELECT id FROM NOTES ORDER BY id DESC LIMIT 20) AS newest' });
cell('narrow', 'insert one row',
	{ calls => 20, sql => "INSERT INTO NOTES SELECT -:n, group_id, body FROM NOTES WHERE id = $visible_key RETURNING body" },
	rollback => 1);

# Whole transactions, as a pool runs them: the actors take turns on one prepared statement.
sub transactions
{
	my ($title, $user, $query, $policies, %more) = @_;
	my $side = sub {
		my %side = peer(@_[ 0, 1 ], $user, $query, $_[2]);
		my $quoted = "'$side{sql}'" =~ s/:n/' || :n || '/r;
		my $bind = delete $side{before};

		return { %side, sql => "BEGIN;\n$bind;\n$side{sql};\nCOMMIT;", answer => "SELECT bench.answer_for($user, $quoted)" };
	};

	return row "protect, $title",
	  data => 'access/protect',
	  pgbench => 1,
	  calls => 200,
	  baselines => [ map { ("$_ policy" => $side->("bench_$_", $set_user, '_by_hand')) } @$policies ],
	  ours => $side->('bench_host', $bind_user, ''),
	  %more;
}

my $any_user = 'bench.user_id(:n::bigint % 90 + 1)';
my $owner = "'web:' || 'owner'";    # pgbench would take :owner for a variable
my $in_turn = "CASE WHEN :n::bigint % 10 = 0 THEN $owner ELSE $any_user END";
my $read_one = 'SELECT body FROM NOTES WHERE id = :n';

transactions('bind a user and read one row', $any_user, $read_one, [qw(array hash)]);
transactions('bind a user and read one row, 100 connections', $any_user, $read_one, ['hash'], clients => 100, calls => 50);
transactions('bind a user and count its rows', $any_user, $count_all->{sql}, ['array']);
transactions('bind users and the owner in turn, 1,000 keys', $in_turn, "$count_all->{sql} WHERE id <= 1000", [qw(array hash)]);

# PL/pgSQL's SELECT INTO never starts workers.
transactions('owner, a parallel scan', $owner, 'SELECT sum(octet_length(body)) FROM NOTES', ['hash'],
	calls => 2, settings => { max_parallel_workers_per_gather => 2, min_parallel_table_scan_size => 0 });
