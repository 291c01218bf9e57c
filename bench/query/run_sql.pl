# A model's query as a whole transaction, against the same on a client's login.
use strict;
use warnings;
use Bench;

my %queries = (
	'one row' => 'SELECT body FROM bench.notes WHERE id = 100',
	'100 rows' => 'SELECT id, body FROM bench.notes WHERE id <= 10000');

# The baseline's token is issued once, where a host would issue one for each query. It
# needs a transaction block, since the model's text must be a statement of its own.
for my $size (sort keys %queries)
{
	row "run_sql, $size, against a second login",
	  data => 'query/notes',
	  pgbench => 1,
	  calls => 500,
	  target => 2,
	  baseline => {
		role => 'wicket_client',
		prepared => 0,
		answer => "SELECT bench.count_rows('$queries{$size}', false)",
		sql => qq{
			BEGIN READ ONLY;
			SELECT set_config('statement_timeout', '5s', true), wicket.act_as_token(token) FROM bench.tokens;
			$queries{$size};
			ROLLBACK;
			DISCARD ALL;} },
	  ours => {
		answer => "SELECT bench.count_rows('$queries{$size}', true)",
		sql => "SELECT wicket.run_sql('$queries{$size}') FROM wicket.act_as_agent(bench.group_id(1))" };
}
