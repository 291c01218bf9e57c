# protect_by_corpus: a visitor's full scan, for three shapes of glob.
use strict;
use warnings;
use Bench;

my $visitor = sub {
	+{  sql => 'SELECT count(*) FROM bench.docs',
		before => "SELECT wicket.act_as_token(token) FROM bench.visitors WHERE name = '$_[0]'"
	};
};

for my $shape (qw(prefix suffix infix))
{
	my $ending = $shape eq 'suffix' ? '.md' : '';

	row "corpus scan, 20 $shape globs, against LIKE ANY",
	  data => 'codes/corpus',
	  target => 4,
	  baseline => {
		sql => 'SELECT count(*) FROM bench.docs_like',
		before => "SELECT set_config('app.scope', '$shape 20', true), set_config('app.owner_id', bench.user_id(1), true)"
	  },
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
