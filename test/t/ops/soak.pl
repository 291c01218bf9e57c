# Mixed work from several connections, with each decision checked against a plain-SQL model.
# SOAK_DECISIONS says how many, and SEED which. Then SOAK_CLIENTS connections do the same for
# 600 transactions or SOAK_SECONDS, beside deletions and every public function that writes.
use strict;
use warnings;

use IPC::Run ();
use PostgreSQL::Test::Utils;
use Test::More;
use Wicket::Replica;
use Wicket::Test;

my $wanted = $ENV{SOAK_DECISIONS} || 50_000;
my $seed = $ENV{SEED} || 1;
my $writers = $ENV{SOAK_CLIENTS} || 10;
my $seconds = $ENV{SOAK_SECONDS} || 0;
die 'SEED and the SOAK_ variables must be whole numbers' if "$wanted$seed$writers$seconds" =~ /\D/;

my ($CLIENTS, $STEPS) = (6, 300);
my $folder = PostgreSQL::Test::Utils::tempdir();
my $node = new_node('primary');
sub sql { return $node->safe_psql('postgres', @_) }

$node->append_conf('postgresql.conf', "log_statement = none\nlog_lock_waits = on\nmax_connections = " . ($writers + 10));
$node->restart;
sql(slurp_file('test/t/ops/soak.sql'));

my $draw = "\\set seed random(0, 999999999)\n";
append_to_file("$folder/step", "$draw SELECT step(:seed);");
append_to_file("$folder/undone", "$draw BEGIN;\n SELECT step(:seed);\n ROLLBACK;");
append_to_file("$folder/snapshot", "$draw BEGIN ISOLATION LEVEL REPEATABLE READ;\n SELECT check_snapshot(:seed);\n COMMIT;");
append_to_file("$folder/sweep", 'SELECT wicket.sweep();');

# A step makes more than ten decisions on average.
my ($decisions, $rounds, $failure) = (0, 0, '');
while ($decisions < $wanted && !$failure && ++$rounds <= 2 + $wanted / ($CLIENTS * $STEPS))
{
	sql('VACUUM ANALYZE; ALTER ROLE worker SET wicket.cache_size = ' . ($rounds % 2 ? "'16MB'" : "'64kB'"));
	IPC::Run::run(
		[
			qw(pgbench -n -M prepared -U worker --verbose-errors), "-c$CLIENTS", "-t$STEPS", '--random-seed=' . ($seed * 1_000_000 + $rounds),
			"-f$folder/step\@18", "-f$folder/undone\@1", "-f$folder/snapshot\@1", "-f$folder/sweep\@1",
			$node->connstr('postgres')
		],
		\undef, '>&', \my $output, IPC::Run::timeout($PostgreSQL::Test::Utils::timeout_default));
	$failure = $output if $? || $output !~ /^number of failed transactions: 0 /m;
	$decisions = sql('SELECT coalesce(sum(allowed + denied), 0) FROM tally');
}

is($failure, '', 'the soak meets no wrong answer, error or deadlock');
cmp_ok($decisions, '>=', $wanted, "$decisions decisions were checked");
is( sql('SELECT string_agg(kind, \', \' ORDER BY kind) FROM (SELECT kind FROM tally GROUP BY 1 HAVING least(sum(allowed), sum(denied)) > sum(allowed + denied) / 20) AS t'),
	'can_access_agent_group, can_use, corpus, guard_decide, protected table, route_message, snapshot_effective',
	'each kind of check both allowed and denied');
is( sql(q{SELECT count(*) > 0, bool_and(status IS NOT DISTINCT FROM 'spent' AND approval_id IS NOT NULL)
		  FROM payments FULL JOIN (SELECT id, status FROM wicket.approvals WHERE status = 'spent') AS a ON id = approval_id}),
	't|t', 'each spent grant made one payment');

sql(slurp_file('test/t/ops/soak_writes.sql'));
append_to_file("$folder/$_", "$draw SELECT $_(:seed);") for qw(call_in_order call_alone);

my @functions = writing_functions($node);

# The writing functions that no call in a table names.
sub missing_from
{
	my ($table) = @_;
	my $calls = sql("SELECT DISTINCT call FROM $table");
	return grep { $calls !~ /\bwicket\.$_\(/ } @functions;
}

is(join(' ', missing_from('calls')), '', 'soak_writes.sql calls every public function that writes');

# Each round has new signatures, and a budget to use up.
my $round_count = $seconds ? 2 * (1 + int($seconds / 41)) : 2;
my $length = $seconds ? '-T' . (int($seconds / $round_count) || 1) : '-t' . (1 + int(300 / $writers));

sub write_at_random
{
	my ($round) = @_;
	my @proofs = (signed_calls($node, 't:site', 1 .. 5), embed_call($node, 't:site'));

	sql('CALL begin_round(ARRAY[' . join(', ', map { "\$\$$_\$\$" } @proofs) . ']); ANALYZE');
	IPC::Run::run(
		[
			qw(pgbench -n -M prepared -U worker --verbose-errors), "-c$writers", $length, '--random-seed=' . ($seed * 1_000_000 - $round),
			"-f$folder/call_in_order\@8", "-f$folder/call_alone\@11", "-f$folder/step\@1", $node->connstr('postgres')
		],
		\undef, '>&', \my $output);
	return $? || $output !~ /^number of failed transactions: 0 /m ? $output : sql('TABLE wrong_answers');
}

# Half of the rounds, beside an idle old snapshot.
sub write_beside_snapshot
{
	my ($first) = @_;
	my ($input, $held) = ("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 'held' FROM wicket.users LIMIT 1;\n", '');
	my $idler = IPC::Run::start([ qw(psql -XAtq), $node->connstr('postgres') ], \$input, \$held);

	$idler->pump until $held =~ /held/;
	my $problems = join '', map { write_at_random($first + $_) } 1 .. $round_count / 2;
	$idler->finish;
	return $problems;
}

is(write_beside_snapshot(0), '', 'beside deletions, calls in the documented order meet no deadlock, constraint error or wrong answer');
$node->stop('immediate');
$node->start;
is(write_beside_snapshot($round_count), '',
	'after a crash, calls in the documented order meet no deadlock, constraint error or wrong answer');

# A short run draws some calls too seldom for each to find something to work on.
my @unmade = missing_from('calls_made');
my $made = sql('SELECT count(*) FROM calls_made');
cmp_ok(scalar @unmade, '<=', $seconds >= 300 ? 0 : @functions / 3, "$made calls went through, of all functions but (@unmade)");

done_testing();
