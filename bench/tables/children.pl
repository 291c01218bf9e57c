# protect_by_parent, for a member of ten groups, against a policy that is an EXISTS on the parent.
use strict;
use warnings;
use List::Util 'pairs';
use Bench;

my $groups = scaled(10_000);
my $visible_note = "(:n % 20 * $groups + 3)";
my $user = "'web:narrow'";

my @queries = (
	'count all' => { sql => 'SELECT count(*) FROM COMMENTS' },
	'one row' => { calls => 100, sql => "SELECT (SELECT body FROM COMMENTS WHERE id = 2 * $visible_note)" },
	'join' => { sql => 'SELECT sum(octet_length(c.body)) FROM NOTES AS n JOIN COMMENTS AS c ON c.note_id = n.id' },
	'insert one row' => {
		calls => 100,
		rollback => 1,
		sql => "WITH added AS (INSERT INTO COMMENTS VALUES (-:n, $visible_note, 'new') RETURNING 1) SELECT count(*) FROM added"
	},
	'insert 1,000 rows, per row' => {
		per => 1000,
		rollback => 1,
		sql => qq{
			WITH added AS (INSERT INTO COMMENTS SELECT -i, i % 20 * $groups + 3, 'new' FROM generate_series(1, 1000) AS i RETURNING 1)
			SELECT count(*) FROM added}
	});

my @rows;
for my $query (pairs @queries)
{
	my %shared = %{ $query->value };
	my $sql = delete $shared{sql};
	my $side = sub {
		my ($login, $bind, $notes, $comments) = @_;

		return {
			login => $login,
			role => $login,
			before => "SELECT $bind",
			sql => $sql =~ s/NOTES/bench.$notes/r =~ s/COMMENTS/bench.$comments/r
		};
	};

	push @rows, row 'protect_by_parent, ' . $query->key, %shared,
	  data => 'tables/children',
	  warm_up => 0.02,
	  target => 2,
	  baselines => [
		'a parent under the array policy' =>
		  $side->('bench_array', "set_config('app.user_id', $user, true)", 'notes_by_hand', 'comments_by_hand'),
		'a parent under pg_wicket' => $side->('bench_host', "wicket.act_as_user($user)", 'notes', 'comments_mixed')
	  ],
	  ours => $side->('bench_host', "wicket.act_as_user($user)", 'notes', 'comments');
}
geometric_mean 'protect_by_parent, geometric mean', of => \@rows, target => 2;
