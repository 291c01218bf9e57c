# META.json follows version 1.0.0 of the PGXN meta spec, and agrees with the tree.
use strict;
use warnings;

use JSON::PP;
use PostgreSQL::Test::Utils;
use Test::More;

my $meta = decode_json(slurp_file('META.json'));
my ($version) = slurp_file('pg_wicket.control') =~ /^default_version = '(.*)'/m;
my $extension = $meta->{provides}{pg_wicket};
my @required = qw(abstract license maintainer meta-spec name provides version);
my %is_known = map { $_ => 1 } @required, qw(description generated_by no_index prereqs release_status resources tags);

is_deeply([ grep { !$meta->{$_} } @required ], [], 'META.json has every required key');
is_deeply([ grep { !$is_known{$_} } keys %$meta ], [], 'META.json has no unknown key');
is($meta->{'meta-spec'}{version}, '1.0.0', 'META.json names the version of its specification');
like($version, qr/^(?:0|[1-9]\d*)(?:\.(?:0|[1-9]\d*)){2}$/, 'the version is a semantic one');
is($meta->{version}, $version, "the distribution has the control file's version");
is($extension->{version}, $version, "the extension in META.json has the control file's version");
like(slurp_file('CHANGELOG.md'), qr/^## \Q$version\E\b/m, 'the changelog has that version');
like(slurp_file('debian/changelog'), qr/\Apg-wicket \(\Q$version\E-/, "the Debian package has the control file's version");
ok(-f $extension->{$_}, "the extension's $_ exists") for qw(file docfile);

done_testing();
