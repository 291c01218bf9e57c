-- The freshness rules that one session can show. The rest are isolation specs.
SELECT no_plan();
CALL tests.add_people();
CREATE TABLE notes AS SELECT 'a' AS g;
GRANT SELECT ON notes TO wicket_client;
SELECT wicket.protect_by_agent_group('notes', 'g') \gset
CREATE TABLE seen (n serial, what text, allowed boolean);
GRANT ALL ON seen, seen_n_seq TO wicket_client;
\set check 'SELECT wicket.can_access_agent_group(''t:stranger'', ''a'')'

SET ROLE wicket_admin;
BEGIN;
:check AS before \gset
SELECT wicket.add_member('t:stranger', 'a') \gset
:check AS own_change \gset
SAVEPOINT granted;
SELECT wicket.remove_member('t:stranger', 'a') \gset
:check AS in_savepoint \gset
ROLLBACK TO granted;
:check AS after_savepoint \gset
ROLLBACK;
:check AS after_rollback \gset

BEGIN;
SELECT wicket.add_member('t:stranger', 'a') \gset
:check AS before_prepare \gset
PREPARE TRANSACTION 'wicket_freshness';
:check AS prepared \gset
COMMIT PREPARED 'wicket_freshness';
:check AS committed \gset

BEGIN;
TRUNCATE wicket.agent_group_members;
:check AS truncated \gset
ROLLBACK;
DELETE FROM wicket.agent_group_members WHERE user_id = 't:stranger';
RESET ROLE;

SELECT is(ARRAY[:'before', :'own_change', :'in_savepoint', :'after_savepoint', :'after_rollback']::boolean[],
          '{f,t,f,t,f}', 'a transaction sees its own changes, and a rollback forgets them');
SELECT is(ARRAY[:'before_prepare', :'prepared', :'committed']::boolean[], '{t,f,t}',
          'a prepared transaction counts once it is committed');
SELECT is(:'truncated'::boolean, false, 'a TRUNCATE takes its grants away at once');

CREATE FUNCTION peek(fail boolean) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO seen (what) VALUES ('moves the command counter');
    PERFORM wicket.can_access_agent_group('t:stranger', 'a');
    RETURN 1 / (NOT fail)::integer;
END
$$;
SET wicket.cache_size = '1MB';
SELECT tests.gives('operator', $$INSERT INTO wicket.agent_group_members (user_id, agent_group_id)
                                 VALUES ('t:stranger', 'a') RETURNING peek(true)$$, 'ERROR 22012');
SELECT tests.gives('host', :'check', 'false', 'a grant that was read in mid-statement dies with the statement');
SELECT tests.gives('operator', $$INSERT INTO wicket.agent_group_members (user_id, agent_group_id)
                                 VALUES ('t:stranger', 'a') RETURNING wicket.can_access_agent_group(user_id, 'a')$$, 'false');
SELECT tests.gives('host', :'check', 'true', 'a refusal that was read in mid-statement does not outlive it');

SELECT tests.run('user t:member', $$SELECT wicket.issue_token('1.5 seconds')$$) AS token \gset
SET ROLE wicket_admin;
SELECT wicket.add_member('t:stranger', 'a', clock_timestamp() + '1.5 seconds') \gset
BEGIN;
SELECT wicket.act_as_token(:'token') \gset
DO $$
BEGIN
    FOR pass IN 1 .. 2 LOOP
        INSERT INTO seen (what, allowed)
        VALUES ('grant', wicket.can_access_agent_group('t:stranger', 'a')), ('token', (wicket.current_actor()).kind = 'user');
        PERFORM pg_sleep(1.5) WHERE pass = 1;
    END LOOP;
END
$$;
COMMIT;
RESET ROLE;
SELECT results_eq('SELECT what, allowed FROM seen ORDER BY n',
                  $$VALUES ('grant', true), ('token', true), ('grant', false), ('token', false)$$,
                  'expiry follows the clock inside one DO block');

SELECT tests.run('user t:member', 'SELECT wicket.issue_token()') AS token \gset
BEGIN READ ONLY;
SET LOCAL ROLE wicket_host;
SAVEPOINT unbound;
SELECT wicket.act_as_user('t:member') \gset
ROLLBACK TO unbound;
SELECT wicket.act_as_token(:'token') \gset
SELECT count(*) = 1 AND wicket.can_access_agent_group('t:owner', 'b') AND pg_current_xact_id_if_assigned() IS NULL AS ok
FROM notes \gset
COMMIT;
SELECT ok(:'ok', 'binding and checking write nothing');

SELECT * FROM finish();
