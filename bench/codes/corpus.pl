# protect_by_corpus: a visitor's scan of half of the corpus, for three shapes of glob, and of a thousandth.
use strict;
use warnings;
use Bench;

my $visitor = sub {
	my ($scope, $result) = (@_, 'count(*)');

	return {
		sql => "SELECT $result FROM bench.docs",
		before => "SELECT wicket.act_as_token(token) FROM bench.visitors WHERE name = '$scope'"
	};
};

my $by_ranges = sub {
	my ($scope, $result) = (@_, 'count(*)');

	return {
		sql => "SELECT $result FROM bench.docs_ranges",
		role => 'bench_ranges_' . ($scope =~ s/\D//gr),
		before => "SELECT bench.set_ranges('$scope')"
	};
};

# The index alone answers a count; a sum needs the rows.
for my $scope ('narrow 1', 'narrow 16')
{
	for my $result ('count(*)', 'sum(id)')
	{
		my $title = sprintf 'corpus, 0.1%% by %d prefix globs, %s', $scope =~ /(\d+)/, $result;
		my %shared = (data => 'codes/corpus', calls => 100, ours => $visitor->($scope, $result));

		row "$title, against the limit", %shared,
		  target => 0.33,
		  baseline => "SELECT $result FROM bench." . ($scope =~ tr/ /_/r);
		row "$title, against a policy", %shared, baseline => $by_ranges->($scope, $result);
	}
}

for my $shape (qw(prefix suffix infix))
{
	my $ending = $shape eq 'suffix' ? '.md' : '';
	my $by_like = {
		sql => 'SELECT count(*) FROM bench.docs_like',
		before => "SELECT set_config('app.scope', '$shape 20', true), set_config('app.owner_id', bench.user_id(1), true)"
	};

	row "corpus scan, 20 $shape globs, against a policy",
	  data => 'codes/corpus',
	  target => $shape eq 'prefix' ? 2 : 4,
	  baselines => [ 'LIKE ANY' => $by_like, $shape eq 'prefix' ? (ranges => $by_ranges->('prefix 20')) : () ],
	  ours => $visitor->("$shape 20");

	row "corpus scan, 1,000 $shape globs, against 20",
	  data => 'codes/corpus',
	  target => 0.5,
	  expect => qq{
		SELECT count(*) FROM bench.docs_unprotected
		WHERE split_part(uri, '/', 3) IN (SELECT bench.id('project-', n * 4) FROM generate_series(1, 1000) AS n)
		  AND uri LIKE '%$ending' AND uri NOT LIKE 'wiki://' || bench.id('project-', 4) || '/private/%'},
	  baseline => $visitor->("$shape 20"),
	  ours => $visitor->("$shape 1000");
}
