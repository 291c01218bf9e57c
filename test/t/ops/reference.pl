# The reference lists what the catalog and the source hold, no more and no less.
use strict;
use warnings;

use List::Util qw(uniq);
use PostgreSQL::Test::Utils;
use Test::More;
use Wicket::Manual;
use Wicket::Test;

my $node = new_node('primary');

# Signatures are printed with short type names, and defaults without casts.
sub from_catalog
{
	my $rows = $node->safe_psql('postgres', "SET intervalstyle = postgres_verbose; LOAD 'pg_wicket'; $_[0]");

	$rows =~ s/timestamp with time zone/timestamptz/g;
	$rows =~ s/::\w+(?:\[\])?|@ //g;
	return split /\n/, $rows;
}

sub same_set
{
	my ($documented, $real, $name) = @_;
	my %is_documented = map { $_ => 1 } @$documented;
	my %is_real = map { $_ => 1 } @$real;
	my @faults = (
		(map { "not in the reference: $_" } grep { !$is_documented{$_} } uniq @$real),
		(map { "only in the reference: $_" } grep { !$is_real{$_} } @$documented));

	ok(@$real && !@faults, $name) or diag join "\n", @faults;
	return;
}

# An entry's signatures, each on one line. Those under another's heading do not count.
sub signatures
{
	my ($name, $text) = @{ $_[0] };
	my ($block) = $text =~ /^```\n(.*?)^```/ms;

	return grep { /^\Q$name\E\(/ } split /\n/, ($block // '') =~ s/\n +/ /gr =~ s/→/->/gr;
}

my @functions = sections('docs/reference-functions.md', '###');
my @relations = sections('docs/reference-tables.md', '###');
my @types = sections('docs/reference.md', '###');

same_set(
	[ map { signatures($_) } @functions ],
	[ from_catalog(q{
		SELECT format('%s(%s) -> %s', proname, regexp_replace(pg_get_function_arguments(oid), '(, )?OUT .*', ''),
		              coalesce('(' || replace(substring(pg_get_function_arguments(oid) FROM 'OUT .*'), 'OUT ', '') || ')',
		                       pg_get_function_result(oid)))
		FROM pg_proc WHERE pronamespace = 'wicket'::regnamespace}) ],
	'the reference lists every function with its signature');

same_set(
	[ map { my ($name, $text) = @$_; map { "$name|$_" } ($text =~ /^- Who: (.*)/m)[0] =~ /`(PUBLIC|wicket_\w+)`/g } @functions ],
	[ from_catalog(q{
		SELECT proname, (SELECT replace(role, 'public', 'PUBLIC')
		                 FROM unnest('{public,wicket_client,wicket_host,wicket_admin}'::text[]) WITH ORDINALITY AS r (role, rank)
		                 WHERE has_function_privilege(role, p.oid, 'EXECUTE') ORDER BY rank LIMIT 1)
		FROM pg_proc AS p WHERE pronamespace = 'wicket'::regnamespace}) ],
	'the reference gives the least role that may call each function');

is_deeply(
	[ map { $_->[0] } grep { $_->[1] !~ /\A\n[^`].*\n```\n\n- Who: .*\n- Result: .*\n(?:- Example: \[|\n```sql\n)/s } @functions ],
	[], 'each function has a purpose, a signature, a caller, a result and an example');

my $columns = q{
	SELECT format('%s(%s)', relname, string_agg(attname || ' ' || atttypid::regtype, ', ' ORDER BY attnum))
	FROM pg_class AS c JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND attname <> 'stored_at'
	WHERE relnamespace = 'wicket'::regnamespace AND relkind = ANY ('KINDS') GROUP BY relname;};

same_set([ map { signatures($_) } @relations ], [ from_catalog($columns =~ s/KINDS/{r,p,v,m}/r) ],
	'the reference lists every table and view with its columns');

same_set(
	[ map { signatures($_) } @types ],
	[ from_catalog($columns =~ s/KINDS/{c}/r . q{
		SELECT format('%s(%s)', typname, string_agg(quote_literal(enumlabel), ', ' ORDER BY enumsortorder))
		FROM pg_type AS t LEFT JOIN pg_enum ON enumtypid = t.oid
		WHERE typnamespace = 'wicket'::regnamespace AND typtype IN ('d', 'e', 'r') GROUP BY typname}) ],
	'types');

my %part = map { @$_ } sections('docs/reference.md', '##');

same_set(
	[ map { s/` \| `/|/r } $part{Settings} =~ /^\| `(wicket\.\w+` \| `\w+)`/gm ],
	[ from_catalog(q{SELECT name, current_setting(name) FROM pg_settings WHERE name LIKE 'wicket.%'}) ],
	'the reference lists every setting with its default');

# Each pattern is one of the ways in which the source gives a reason.
my $source = join '', map { slurp_file($_) } glob 'src/*/*.c src/guard/decision.h sql/*/*.sql';
my @reasons = map { /["']([a-z_-]+)["']/g } map { $source =~ /$_/g } (
	qr/\b(?:denial|verdict_of)(\((?:[^()]|(?1))*\))/,
	qr/^(?:check_by_cache|refusal_if_reserved)(.*?^\})/ms,
	qr/^#define \w+_REASON (.*)/m,
	qr/\{EFFECT_(?:ALLOW|HOLD),\s*bytes_of_cstring(\("\w+"\))/,
	qr/\b(?:reason_names|reasons|statuses)\[\] = (\{.*?\})/s,
	qr/\breserved_actions\[\] = (\{.*?\});/s,
	qr/\b(?:wicket\.(?:allow|deny|hold)|no_visit|command_error)\(\s*('[^']*')/,
	qr/\bcommand_error\(\s*(CASE .*? END)/s,
	qr/\bROW\('(?:allow|deny|hold|drop|decline)', ('[^']*')/,
	qr/\bRETURN ('\w+_reached')/);

my @documented = $part{'Reason codes'} =~ /^\| `(\w+)`/gm;
while ($part{'Reason codes'} =~ /^\| \[.*?\]\(([\w.-]+).*? \| (.*) \|$/gm)
{
	my ($page, $list) = ($1, $2);
	my @codes = $list =~ /`([\w-]+)`/g;
	my $text = slurp_file("docs/$page");

	is_deeply([ grep { $text !~ /`$_`/ } @codes ], [], "$page explains the reasons that lead to it");
	push @documented, @codes;
}
same_set(\@documented, \@reasons, 'the manual lists just the reason codes that exist');

done_testing();
