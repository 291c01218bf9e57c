# The event triggers' work must not grow with the registry.
use strict;
use warnings;
use Bench;

my $migrate = 'SELECT bench.migrate()';

row 'DDL on an unrelated table, beside 2,000 protected partitions',
  calls => 20,
  rollback => 1,
  ours => { data => 'tables/protected_partitions', sql => $migrate },
  baseline => { data => 'tables/partitions', sql => $migrate },
  target => 0.9;
