# A sweep's time must grow no faster than its work.
use strict;
use warnings;
use Bench;

# Linear time is a ratio of 0.1.
row 'sweep, as its work and the tables grow tenfold',
  data => 'ops/backlog',
  rollback => 1,
  flat => 1,
  target => 0.08,
  ours => 'SELECT least(approvals, nonces, bookkeeping) > 0 FROM wicket.sweep()',
  expect => 'SELECT true';
