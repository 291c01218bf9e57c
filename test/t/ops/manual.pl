# Every SQL block in the README and the manual works as printed. PAGES may name some, as "guard routing".
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Test::More;
use Wicket::Manual;
use Wicket::Test;

my $node = new_node('primary', bare => 1);
my %is_chosen = map { $_ => 1 } split ' ', $ENV{PAGES} // '';

sub is_wanted { return !%is_chosen || grep { $is_chosen{$_} } @_ }
sub sql { return $node->safe_psql('postgres', @_) }

# Roles belong to the cluster, so each page's are dropped with its databases.
sub start_over
{
	sql(q{SELECT format('DROP DATABASE %I WITH (FORCE)', datname) FROM pg_database WHERE oid >= 16384 \gexec
		  SELECT format('DROP OWNED BY %1$I; DROP ROLE %1$I', rolname) FROM pg_roles WHERE oid >= 16384 \gexec
		  CREATE DATABASE page});
	return { sql => "\\connect page\n" };
}

# The reference's examples run on what the tutorial has made.
if (is_wanted('tutorial', 'reference-functions'))
{
	my @examples = grep { @$_ } map { [ steps_in($_->[1]) ] } sections('docs/reference-functions.md', '###');

	run_steps($node, 'the tutorial', steps_in(slurp_file('docs/tutorial.md')), { sql => "SHOW is_superuser;\n", shown => 'off' });
	ok(@examples && !grep({ !$_->[-1]{shown} } @examples), 'each example in the reference shows a result');
	run_steps(
		$node, 'the reference',
		{ sql => "\\connect shop shopkeeper\n" },
		map { ({ sql => "BEGIN;\n" }, @$_, { sql => "ROLLBACK;\n" }) } @examples);
}

# Any other page starts as the superuser in a new database, with the extension unless it installs that itself.
# The page on replication needs several servers, so manual_replication.pl runs it.
for my $page ('README.md', grep { !/tutorial|reference-functions|replication/ } glob 'docs/*.md')
{
	my $text = slurp_file($page);
	my @steps = steps_in($text);

	next unless $text =~ /^```sql/m && is_wanted($page =~ /([\w-]+)\.md/);
	ok((grep { $_->{shown} } @steps), "$page shows a result");
	unshift @steps, { sql => "CREATE EXTENSION pg_wicket;\n" } unless grep { $_->{sql} =~ /^CREATE EXTENSION pg_wicket/m } @steps;
	run_steps($node, $page, start_over(), @steps);
}

done_testing();
