# Searches with few hits, whose conditions are not leakproof.
use strict;
use warnings;
use Bench;

# Every search has a hit in the member's groups.
my $id = '(:n % 10 + 1 + :n % 40 * ' . scaled(10_000) . ')';
my %searches = (
	'full text' => "words @@ ('word' || $id / 3)::tsquery",
	'jsonb' => "meta @> jsonb_build_object('order', $id / 3)",
	'an expression' => "lower(email) = left(md5(${id}::text), 12) || '\@example.org'",
	'trigrams' => "email ILIKE '%' || substr(md5(${id}::text), 3, 8) || '%'");
my %limits = (member => 'group_id IN (' . join(', ', map { "bench.group_id($_)" } 1 .. 10) . ')', owner => 'true');

for my $kind (sort keys %searches)
{
	my $search = sub { "SELECT sum(id) FROM bench.$_[0] WHERE $searches{$kind}" };

	for my $who (sort keys %limits)
	{
		row "search by $kind, $who, against the limit",
		  data => 'tables/search',
		  login => 'bench_host',
		  before => "SELECT wicket.act_as_user('web:$who')",
		  calls => 200,
		  target => 0.67,
		  baseline => $search->('documents_open') . " AND $limits{$who}",
		  ours => $search->('documents');
	}
	row "search by $kind, owner, against a policy",
	  data => 'tables/search',
	  login => 'bench_host',
	  before => "SELECT wicket.act_as_user('web:owner'), set_config('app.user_id', 'web:owner', true)",
	  calls => 2,
	  target => 100,
	  baseline => $search->('documents_by_hand'),
	  ours => $search->('documents');
}
