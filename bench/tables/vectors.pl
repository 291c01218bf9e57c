# The ten nearest permitted rows, where pgvector 0.8 is installed.
use strict;
use warnings;
use Bench;

my $has_pgvector = -e `@{[ $ENV{PG_CONFIG} // 'pg_config' ]} --sharedir` =~ s/\n\z//r . '/extension/vector.control';

sub nearest
{
	my ($condition, $exact) = @_;

	return qq{
		SELECT count(*) FROM (SELECT FROM bench.chunks WHERE $condition
		                      ORDER BY (embedding <-> (SELECT target FROM bench.questions WHERE n = :n % 100 + 1)) $exact LIMIT 10) AS found};
}

for my $groups ($has_pgvector ? (1, 10, 100, 500, 1000) : ())
{
	my %open = (role => 'postgres');

	row 'nearest ten vectors, ' . $groups / 10 . '% visible, against the limit',
	  data => 'tables/vectors',
	  calls => 20,
	  target => 0.67,
	  baselines => [
		'exact' => { %open, sql => nearest("group_number < $groups", '+ 0') },
		'by index, iterating' => {
			%open,
			settings => { 'hnsw.iterative_scan' => 'strict_order', 'hnsw.max_scan_tuples' => 1e6, 'hnsw.scan_mem_multiplier' => 100 },
			sql => nearest("group_number + 0 < $groups", '')
		}
	  ],
	  ours => { login => 'bench_host', before => "SELECT wicket.act_as_user('web:$groups')", sql => nearest('true', '') };
}
