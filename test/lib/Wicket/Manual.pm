# Reads the manual's pages, and runs the SQL in them.
package Wicket::Manual;

use strict;
use warnings;

use Exporter 'import';
use IPC::Run;
use List::Util qw(max);
use PostgreSQL::Test::Utils;
use Test::More;

our @EXPORT = qw(sections steps_in run_steps);

my $MARK = '== end of step';

# A page's text under each heading of one level, as [title, text].
sub sections
{
	my ($page, $hashes) = @_;
	my $text = slurp_file($page);
	my @sections;

	push @sections, [ $1, $2 ] while $text =~ /^$hashes ([^\n]+)\n(.*?)(?=^#+ |\z)/gms;
	return @sections;
}

# The SQL blocks of some Markdown, with the output that each shows. That is
# either a text block straight after it, as psql prints, or comment lines after
# a statement, which hold bare rows. A shell block that starts psql changes login.
sub steps_in
{
	my ($markdown) = @_;
	my @steps;

	while ($markdown =~ /^```(sql|sh)\n(.*?)^```\n(?:```text\n(.*?)^```\n)?/gms)
	{
		my ($language, $code, $printed) = ($1, $2, $3);

		if ($language eq 'sh')
		{
			push @steps, { sql => "\\connect $2 $1\n" } if $code =~ /^psql .*-U (\w+) (\w+)$/;
		}
		elsif (defined $printed)
		{
			push @steps, { sql => $code, shown => $printed, aligned => 1 };
		}
		else
		{
			while ($code =~ /\G((?:(?!-- ).*\n)+)((?:-- .*\n)*)/g)
			{
				my ($sql, $comments) = ($1, $2);
				my @statements = map { { sql => $_ } } $sql =~ /(.*?(?:;|\\gset)\n|.+)/gs;

				$statements[-1]{shown} = $comments =~ s/^-- //gmr;
				push @steps, @statements;
			}
		}
	}
	return @steps;
}

sub trimmed { return $_[0] =~ s/ +$//gmr =~ s/\A\n+|\n+\z//gr }

# Runs steps in one psql, which starts as the superuser. A text block may leave
# out a step's earlier output, but no error or warning.
sub run_steps
{
	my ($node, $name, @steps) = @_;
	my $script = join '', map {
		($_->{aligned} ? "\\pset format aligned\n\\t off\n" : "\\pset format unaligned\n\\t on\n") . "$_->{sql}\\echo $MARK\n"
	} @steps;
	my @psql = ('psql', '-Xq', '-P', 'footer=off', '-F', ' | ', '-d', $node->connstr('postgres'));

	IPC::Run::run(\@psql, '<', \$script, '>&', \my $output);
	my @outputs = split /^$MARK\n/m, $output, -1;
	my @complaints;

	is(scalar @outputs, @steps + 1, "$name runs to its end") or diag $output;

	for my $step (@steps)
	{
		my $printed = trimmed(shift(@outputs) // '');
		my $shown = trimmed($step->{shown} // '');
		my ($statement) = $step->{sql} =~ /(.*)\n\z/;

		if ($shown ne '')
		{
			my $start = $step->{aligned} ? max(0, length($printed) - length($shown)) : 0;

			is(substr($printed, $start, length $printed, ''), $shown, "$name shows the output of: $statement");
		}
		push @complaints, "$statement\n$printed" if $printed =~ /^(?:ERROR|FATAL|WARNING):|^invalid command|no rows returned/m;
	}
	is(join("\n", @complaints), '', "$name raises nothing else");
	return;
}

1;
