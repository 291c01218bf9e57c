# An admin adds a thousand members in one statement, each with its row in the audit log.
use strict;
use warnings;
use Bench;

my $newcomers = 'SELECT bench.user_id(u) FROM generate_series(1, 1000) AS u';

row 'granting in bulk, per row, against SQL',
  data => 'access/newcomers',
  per => 1000,
  rollback => 1,
  target => 1,
  baseline => {
	before => "SELECT set_config('app.user_id', bench.user_id(0), true)",
	sql => "SELECT bench.add_members(ARRAY($newcomers), 'shop')"
  },
  ours => {
	before => 'SELECT wicket.act_as_user(bench.user_id(0))',
	sql => qq{
		WITH added AS (
		    INSERT INTO wicket.agent_group_members (user_id, agent_group_id) SELECT *, 'shop' FROM ($newcomers) AS u RETURNING 1)
		SELECT count(*) FROM added}
  };
