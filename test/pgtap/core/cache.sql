-- What empties the cache, and what may feed it.
SELECT no_plan();
CALL tests.add_people();

CREATE FUNCTION index_scans() RETURNS bigint LANGUAGE sql
RETURN (SELECT sum(pg_stat_get_xact_numscans(oid)) FROM pg_class WHERE relnamespace = 'wicket'::regnamespace AND relkind = 'i');
CREATE FUNCTION reads_to_check(OUT allowed boolean, OUT scans bigint) LANGUAGE plpgsql AS $$
BEGIN
    scans := index_scans();
    allowed := wicket.can_access_agent_group('t:member', 'a');
    scans := index_scans() - scans;
END
$$;
SELECT cmp_ok(scans, '>', 0::bigint, 'the first check reads the tables') FROM reads_to_check();

-- A check after a commit reads the change log.
INSERT INTO wicket.users (id) VALUES ('t:new');
SELECT is(reads_to_check()::text, '(t,0)', 'a later check is answered from the cache');
ANALYZE wicket_private.cache_changes;
SELECT is(reads_to_check()::text, '(t,0)', 'analyzing the change log keeps the cache');
VACUUM (ANALYZE) wicket.users, wicket.agent_group_members;
SELECT is(reads_to_check()::text, '(t,0)', 'vacuuming a cached table keeps the cache');

BEGIN;
SAVEPOINT before_grant;
INSERT INTO wicket.agent_group_members (user_id, agent_group_id) VALUES ('t:new', 'a');
SELECT wicket.can_access_agent_group('t:new', 'a') AS in_savepoint \gset
ROLLBACK TO before_grant;
SELECT is(reads_to_check()::text, '(t,0)', 'rolling back to a savepoint keeps what was cached before it');
SELECT is(ARRAY[:'in_savepoint', wicket.can_access_agent_group('t:new', 'a')], '{t,f}', 'it forgets what was read inside');
COMMIT;
BEGIN;
INSERT INTO wicket.agent_group_members (user_id, agent_group_id) VALUES ('t:new', 'a');
SELECT wicket.can_access_agent_group('t:new', 'a') \gset
ROLLBACK;
SELECT is(reads_to_check()::text, '(t,0)', 'rolling back a transaction keeps what was cached before it');

ALTER TABLE wicket.agent_group_members DISABLE TRIGGER "0_announce_user_delete";
DELETE FROM wicket.agent_group_members WHERE user_id = 't:member';
ALTER TABLE wicket.agent_group_members ENABLE ALWAYS TRIGGER "0_announce_user_delete";
SELECT is(allowed, false, 'a change made while the trigger was disabled is seen') FROM reads_to_check();

CREATE TABLE feeder (id text);
SELECT throws_ok($$CALL wicket_private.feeds_cache('feeder', 'usr', 'id')$$, '22023', 'there is no kind of cache entry "usr"',
                 'a table cannot feed a kind that the library does not know');
SELECT throws_ok($$CALL wicket_private.feeds_cache('feeder', NULL, 'id')$$, '22023', 'there is no kind of cache entry ""',
                 'a table cannot feed a NULL kind');

SELECT * FROM finish();
