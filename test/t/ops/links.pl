# Every link in the manual leads somewhere, and the README leads to every page.
use strict;
use warnings;

use File::Basename;
use PostgreSQL::Test::Utils;
use Test::More;

sub prose_of { return slurp_file($_[0]) =~ s/^```.*?^```//gmsr }

sub has_heading
{
	my ($page, $anchor) = @_;

	return grep { lc =~ s/[^\w -]//gr =~ tr/ /-/r eq $anchor } prose_of($page) =~ /^#+ (.*)/gm;
}

sub leads_somewhere
{
	my ($page, $link) = @_;
	my ($path, $anchor) = split /#/, $link;
	my $target = $path eq '' ? $page : dirname($page) . "/$path";

	return -e $target && (!defined $anchor || has_heading($target, $anchor));
}

for my $page (glob '*.md docs/*.md examples/*/*.md')
{
	my @links = prose_of($page) =~ /\]\((?!https?:)([^)]+)\)/g;

	is(join(' ', grep { !leads_somewhere($page, $_) } @links), '', "$page has no broken link");
}

my $readme = slurp_file('README.md');
is(join(' ', grep { $readme !~ /\]\(\Q$_\E\)/ } glob('docs/*.md'), grep { -d } glob 'examples/*'),
	'', 'the README lists every page and example');

done_testing();
