# Immediate shutdowns amid concurrent work lose nothing that committed, and spend nothing twice.
use strict;
use warnings;

use IPC::Run ();
use List::Util 'uniq';
use PostgreSQL::Test::Utils;
use Test::More;
use Wicket::Entry;
use Wicket::Replica;
use Wicket::Test;

my ($ROUNDS, $WORKERS, $STEPS, $LIMIT_PER_ROUND) = (3, 4, 1000, 10);
my $folder = PostgreSQL::Test::Utils::tempdir();
my $node = new_node('primary');
sub sql { return $node->safe_psql('postgres', $_[0], extra_params => [qw(-U worker)]) }

$node->append_conf('postgresql.conf', 'log_statement = none');
$node->reload;
add_owner($node);
$node->safe_psql('postgres', slurp_file('test/t/ops/crash.sql'));
srand 1;

# Every worker of every round presents the same signed requests, in the same order.
my @signed = signed_calls($node, 't:ana', 1 .. $STEPS);
my @acknowledged;

sub start_worker
{
	my ($name) = @_;
	my @work = qw(ask approve spend enter book rotate);

	append_to_file("$folder/$name.sql", join '', map {
		my $step = $_;
		(map { "SELECT $work[rand @work](" . int(rand 1e9) . ");\n" } 1 .. 6), "SELECT done('signed', '$step') FROM $signed[$step] WHERE status = 'ok';\n"
	} 0 .. $#signed);
	return IPC::Run::start([ qw(psql -XqAt -v ON_ERROR_STOP=1 -U worker -d), $node->connstr('postgres'), '-f', "$folder/$name.sql" ],
		\undef, '>', "$folder/$name.out", '2>', "$folder/$name.err");
}

sub acknowledged { my ($kind) = @_; return uniq map { /^$kind (.*)/ } @acknowledged }
sub array_of { return "'{" . join(',', acknowledged(@_)) . "}'" }

for my $round (1 .. $ROUNDS)
{
	my $limit = $round * $LIMIT_PER_ROUND;
	my @names = map { "$round.$_" } 1 .. $WORKERS;

	sql(qq{UPDATE wicket.access_codes SET max_members = $limit + 1, quotas = '{"book": $limit}' WHERE max_members IS NOT NULL});
	my @workers = map { start_worker($_) } @names;
	$node->poll_query_until('postgres', qq{
		SELECT count(*) FILTER (WHERE kind IN ('limited', 'booked')) >= 2 * $limit
		   AND count(*) FILTER (WHERE kind = 'spent') >= 3 * $limit AND count(*) FILTER (WHERE kind = 'signed') >= 3 * $limit
		FROM ledger}) or die 'the workers made no progress: ', map { slurp_file("$folder/$_.err") } @names;
	$node->stop('immediate');
	$_->finish for @workers;
	$node->start;

	is(join(' ', map { $_->result } @workers), join(' ', (2) x $WORKERS), "round $round: every worker is cut off at work")
	  or diag map { slurp_file("$folder/$_.err") } @names;
	push @acknowledged, map { split /\n/, slurp_file("$folder/$_.out") } @names;

	my %in_ledger = map { $_ => 1 } split /\n/, sql(q{SELECT kind || ' ' || item FROM ledger});
	is(join(', ', grep { /^(?!asked|approved)./ && !$in_ledger{$_} } @acknowledged), '', 'every acknowledged commit is there');
	is(sql('SELECT kind, item FROM ledger GROUP BY 1, 2 HAVING count(*) > 1'), '', 'no grant or nonce was spent twice');
	is(sql('SELECT count(*) FROM wicket.approvals WHERE id = ANY (' . array_of('asked') . ')'),
		scalar acknowledged('asked'), 'no request is lost');
	is(sql(q{SELECT count(*) FROM wicket.approvals WHERE status IN ('approved', 'spent') AND id = ANY (} . array_of('approved') . ')'),
		scalar acknowledged('approved'), 'no acknowledged answer is lost');
	is( sql(q{
			SELECT a.id, l.item FROM (SELECT id::text FROM wicket.approvals WHERE status = 'spent') AS a
			FULL JOIN (SELECT item FROM ledger WHERE kind = 'spent') AS l ON l.item = a.id
			WHERE a.id IS NULL OR l.item IS NULL OR NOT EXISTS (SELECT FROM wicket.audit_log WHERE event = 'approval.spent' AND subject = a.id)}),
		'', 'a grant is spent, and on record, exactly if its work committed');
	is(sql(q{SELECT count(*) FILTER (WHERE kind = 'limited'), count(*) FILTER (WHERE kind = 'booked') FROM ledger}),
		"$limit|$limit", 'seats and quotas are used up exactly');
	is(sql(join '', map { "SELECT spend('$_'::uuid);" } acknowledged('spent')) =~ s/\s//gr, '', 'spent grants stay spent');
	is(join(' ', uniq statuses($node, @signed[ acknowledged('signed') ])), 'invalid', 'spent nonces stay spent');
	is(sql(q{SELECT DISTINCT status FROM ledger, wicket.redeem_code(item, any_address()) WHERE kind = 'retired'}),
		'invalid', 'rotated strings stay dead');
	is(sql(q{SELECT status FROM codes, wicket.redeem_code(code, any_address()) ORDER BY name}), "full\nok",
		'the latest strings of rotated codes still work');
}

done_testing();
