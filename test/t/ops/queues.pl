# Sweeps and the queue of notices make progress, whatever is in their way.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Test::More;
use Wicket::Test;

my $node = new_node('queues');
$node->append_conf('postgresql.conf', 'max_prepared_transactions = 1');
$node->restart;

sub sql { return $node->safe_psql('postgres', shift); }

sub ask
{
	my ($action, $count) = @_;
	return qq{SET LOCAL ROLE wicket_host; SELECT FROM wicket.act_as_agent('a');
		SELECT FROM generate_series(1, $count) AS n, wicket.guard_decide('$action', jsonb_build_object('n', n));};
}

sql(q{
	INSERT INTO wicket.users (id) VALUES ('t:owner');
	SELECT wicket.grant_role('t:owner', 'owner'), wicket.create_agent_group('a', 'A', 'a');
	CREATE TABLE tally AS SELECT 0 AS calls;
	CREATE FUNCTION hold(wicket.actor, jsonb) RETURNS wicket.decision LANGUAGE sql STABLE RETURN wicket.hold('ask');
	CREATE FUNCTION count_call(wicket.approvals) RETURNS void LANGUAGE sql AS 'UPDATE public.tally SET calls = calls + 1';
	CREATE FUNCTION dawdle(wicket.approvals) RETURNS void LANGUAGE sql AS 'SELECT pg_sleep(0.05)';
	SELECT wicket.define_action('plain', 'hold'), wicket.define_action('counted', 'hold', on_resolved => 'count_call'),
	       wicket.define_action('slow', 'hold', on_resolved => 'dawdle')});

sql('SET wicket.notify = off; BEGIN;' . ask('plain', 1) . q{PREPARE TRANSACTION 'held'; COMMIT PREPARED 'held'});
is(sql('SELECT kind FROM wicket.notices'), 'approval_card', 'with wicket.notify off, a hold can be prepared');

sql('BEGIN;' . ask('counted', 1) . 'COMMIT; UPDATE wicket.approvals SET expires_at = now()');
sql(q{BEGIN; SELECT FROM tally FOR UPDATE; PREPARE TRANSACTION 'locker'});
is(sql('SELECT approvals FROM wicket.sweep()'), 1, 'a sweep passes over an approval whose on_resolved needs a locked row');
is( sql(q{SELECT object FROM wicket_private.diagnose_old_transactions('0')}),
	q{prepared transaction 'locker'},
	'doctor names a transaction that holds back pruning');
sql(q{ROLLBACK PREPARED 'locker'});
is(sql('SELECT approvals FROM wicket.sweep(); TABLE tally'), "1\n1", 'the next sweep closes it, and on_resolved runs once');

sql('BEGIN;' . ask('slow', 60) . 'COMMIT; UPDATE wicket.approvals SET expires_at = now()');
is(sql(q{SET statement_timeout = '2s'; SELECT approvals BETWEEN 1 AND 59 FROM wicket.sweep()}),
	't', 'a sweep with more work than its timeout allows does a part');

sql(q{DELETE FROM wicket.approvals; DELETE FROM wicket.notices; INSERT INTO wicket.notices (kind) VALUES ('failing');
	UPDATE wicket.notices SET attempts = 5;
	INSERT INTO wicket.notices (kind, body)
	VALUES ('huge', ('[' || repeat('1e131071,', 9000) || '0]')::jsonb),
	       ('deep', (repeat('[', 2000) || repeat(']', 2000))::jsonb), ('new', '{}')});
is(sql('SELECT kind FROM wicket.claim_notices(1)'), 'new', 'a new notice goes before failing and undeliverable ones');
is( sql(q{SELECT kind, round(extract(epoch FROM claimed_until - now()) / 60) FROM wicket.claim_notices()}),
	'failing|32', 'the lease of a failing notice doubles with each attempt');
is( sql(q{SELECT split_part(object, ' ', 1) FROM wicket.doctor() WHERE problem LIKE 'a notice %' ORDER BY 1}),
	"deep\nfailing\nhuge", 'doctor names the stuck notices');

done_testing();
