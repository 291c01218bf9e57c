# Usage: perl scripts/rooms.pl
#
# Prints, one a line, each use of a later room and whatever nothing uses. It
# reads the sources, since the catalog records no dependencies of PL/pgSQL or C.
use strict;
use warnings;

sub read_file {
	my ($path) = @_;
	open my $file, '<', $path or die "could not read $path: $!\n";
	local $/;
	return scalar <$file>;
}

my @rooms = split ' ', (read_file('Makefile') =~ /^ROOMS = (.*)/m)[0];
my %rank = map { $rooms[$_] => $_ } 0 .. $#rooms;

# What stands outside the rooms, such as sql/finish.sql, comes after them all.
sub rank_of { return $rank{ (split '/', $_[0])[1] } // scalar @rooms }

# Comments and hints may name anything, and describing or granting is no use.
my %sql = map { $_ => read_file($_) } qw(sql/finish.sql sql/end.sql sql/updates/begin.sql), map { glob "sql/$_/*.sql" } @rooms;
for (values %sql) {
	s/^\s*--.*//mg;
	s/^(?:COMMENT ON|GRANT) .*?;$//msg;
	s/'[A-Z][a-z](?:[^'\n]|'')*\.'//g;
}
my %c = map { $_ => read_file($_) =~ s{/\*.*?\*/}{}sgr } glob 'src/*.c src/*/*.[ch]';

# The file that first creates each SQL object.
my %home;
for my $path (sort { rank_of($b) <=> rank_of($a) } keys %sql) {
	$home{$_} = $path for $sql{$path} =~ /^CREATE (?:FUNCTION|PROCEDURE|TABLE|VIEW|TYPE) (\w+\.\w+)/mg;
}

my (%findings, %uses);

# A script is parsed whole before it can set standard_conforming_strings, and a
# function's body under its caller's value.
for my $path (keys %sql) {
	while ($sql{$path} =~ /(E?)'((?:[^']|'')*)'/g) {
		$findings{"$path: a literal with a backslash must be written as E'...'"} = 1 if !$1 && index($2, '\\') >= 0;
	}
}

sub check_order {
	my ($user, $name, $home) = @_;
	$findings{"$user: uses $name, which is in a later room ($home)"} = 1 if rank_of($home) > rank_of($user);
	return;
}

sub note_use {
	my ($user, $name) = @_;
	return unless $home{$name};
	$uses{$name}++;
	return check_order($user, $name, $home{$name});
}

my %c_home;
for my $path (keys %c) {
	$c_home{$_} = $path for $c{$path} =~ /^PG_FUNCTION_INFO_V1\((\w+)\)/mg;
}

for my $path (keys %sql) {
	note_use($path, $_) for $sql{$path} =~ /\b(wicket(?:_private)?\.\w+)/g;
	note_use($path, "wicket_private.$_") for $sql{$path} =~ /'(\w+)\([^']*\)'/g;
	for my $symbol ($sql{$path} =~ /'MODULE_PATHNAME', '(\w+)'/g) {
		$uses{$symbol}++;
		check_order($path, $symbol, $c_home{$symbol}) if $c_home{$symbol};
	}
}

for my $path (keys %c) {
	for my $header (grep { $c{"src/$_"} } $c{$path} =~ /^#include "(.*)"/mg) {
		check_order($path, $header, "src/$header");
	}
	note_use($path, $_) for $c{$path} =~ /\b(wicket_private\.\w+)/g;

	# C names a function bare. A later room's namesake is a mere word, unless it is called.
	for my $name (grep { $home{$_} } map { "wicket_private.$_" } $c{$path} =~ /"(\w+)"/g) {
		$uses{$name}++ if rank_of($home{$name}) <= rank_of($path);
	}
	note_use($path, "wicket_private.$_") for $c{$path} =~ /(?:_workflow\(|_function_oid\(|_private_call\(|WRITE\(\s*routing,)\s*"(\w+)"/g;

	next unless $path =~ /(.*)\.h$/;
	my $own = "$1.c";
	for my $name ($c{$path} =~ /\bextern [^;(]*?(\w+)\(/g) {
		my $count = () = join('', @c{ grep { $_ ne $own } keys %c }, map { read_file($_) } glob 'test/fuzz/*.c') =~ /\b$name\b/g;
		$findings{"$path: nothing outside $own uses $name"} = 1 if $count < 2;
	}
}

# Creating an SQL object names it once.
$findings{"$home{$_}: nothing uses $_"} = 1 for grep { /^wicket_private/ && $uses{$_} < 2 } keys %home;
$findings{"$c_home{$_}: no SQL function calls $_"} = 1 for grep { !$uses{$_} } keys %c_home;

print "$_\n" for sort keys %findings;
exit(%findings ? 1 : 0);
