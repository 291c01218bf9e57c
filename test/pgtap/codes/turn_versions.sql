-- An old snapshot keeps every version of a row, so a row that each turn updated would make each turn slower.
SELECT no_plan();
CALL tests.add_people();
INSERT INTO wicket.owners VALUES ('t:owner', 'tenant');
SELECT FROM wicket.define_visitor_role('t:owner', 'guest') \gset
SELECT token FROM wicket.issue_code('t:owner', 'guest', max_turns => 1000),
     wicket_private.admit_visitor(code_id, wicket_private.code_hash(code)) \gset
CREATE VIEW versions AS SELECT sum(n_tup_upd + n_tup_del) AS ended FROM pg_stat_xact_all_tables WHERE schemaname ^@ 'wicket';

BEGIN;
SELECT ended FROM versions \gset
SELECT is(count(*) FILTER (WHERE tests.run('token ' || :'token', 'SELECT effect FROM wicket.take_turn()') = 'allow'), 200::bigint,
          'a visitor takes 200 turns')
FROM generate_series(1, 200);
SELECT cmp_ok(ended - :ended, '<', 5::numeric, 'turns leave no dead rows for an old snapshot to keep') FROM versions;
COMMIT;
SELECT * FROM finish();
