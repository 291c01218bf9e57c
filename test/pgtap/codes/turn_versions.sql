-- An old snapshot keeps every version of a row, as a transaction does with its own. A turn must not read them all.
SELECT no_plan();
CALL tests.add_people();
INSERT INTO wicket.owners VALUES ('t:owner', 'tenant');
SELECT FROM wicket.define_visitor_role('t:owner', 'guest') \gset
SELECT token FROM wicket.issue_code('t:owner', 'guest', max_turns => 10000),
     wicket_private.admit_visitor(code_id, wicket_private.code_hash(code)) \gset

CREATE VIEW pages AS
SELECT sum(pg_stat_get_xact_blocks_fetched(oid)) AS fetched FROM pg_class WHERE relnamespace::regnamespace::text ^@ 'wicket';
CREATE FUNCTION pages_for(turns integer, token text) RETURNS numeric LANGUAGE plpgsql AS $$
DECLARE
    before constant numeric := (TABLE pages);
BEGIN
    ASSERT tests.run('token ' || token, format(
        $q$SELECT count(*) FROM generate_series(1, %s) WHERE (wicket.take_turn()).effect = 'allow'$q$, turns)) = turns::text;
    RETURN (TABLE pages) - before;
END
$$;

BEGIN;
SELECT pages_for(200, :'token') AS early \gset
SELECT pages_for(5000, :'token') \gset
SELECT cmp_ok(pages_for(200, :'token'), '<', 2 * :early::numeric, 'a turn reads under twice as many pages after 5,000 unpruned ones');
COMMIT;
SELECT * FROM finish();
