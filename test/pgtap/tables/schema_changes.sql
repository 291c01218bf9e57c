-- One schema change at a time. random_ddl.sql mixes them.
SELECT no_plan();
SET client_min_messages = error;
CALL tests.add_people();
CREATE ROLE regress_owner IN ROLE wicket_host;
CREATE ROLE regress_reports;
GRANT CREATE ON SCHEMA public TO regress_owner;
ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO wicket_client;
CREATE FOREIGN DATA WRAPPER nowhere;
CREATE SERVER nowhere FOREIGN DATA WRAPPER nowhere;

CREATE DOMAIN team AS text;
CREATE TABLE notes (g team, author text, n integer);
CREATE TABLE events (g text, n integer) PARTITION BY LIST (n);
CREATE TABLE events_1 PARTITION OF events FOR VALUES IN (1);
CREATE TYPE refund AS (cents integer);
CREATE TABLE typed OF refund;
CREATE TABLE refunds (cents integer);
CREATE TABLE ledger (cents integer) PARTITION BY RANGE (cents);
CREATE TABLE ledger_all PARTITION OF ledger FOR VALUES FROM (0) TO (1000);
INSERT INTO notes VALUES ('a', 'me', 1), ('a', 'you', 2), ('b', 'me', 3);
INSERT INTO events VALUES ('a', 1), ('b', 1);
CREATE VIEW earlier AS TABLE notes;
CREATE MATERIALIZED VIEW earlier_copy AS TABLE earlier;
CREATE FUNCTION small(wicket.actor, payload jsonb) RETURNS wicket.decision LANGUAGE sql STABLE
RETURN CASE WHEN (payload ->> 'cents')::integer >= 100 THEN wicket.hold('large') ELSE wicket.allow('small') END;
SELECT wicket.define_action('refund', 'small'), wicket.protect_by_agent_group('notes', 'g'), wicket.protect_by_agent_group('events', 'g') \gset
SELECT count(wicket.guard_table(name, 'refund', '{cents}')) FROM unnest('{refunds,ledger,typed}'::regclass[]) AS name \gset
ALTER TABLE ledger OWNER TO regress_owner;
ALTER TABLE ledger_all OWNER TO regress_owner;

-- What a statement gives after a change, which is then undone.
CREATE FUNCTION after(change text, statement text, expected text, who text DEFAULT 'user t:member') RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    result text;
BEGIN
    BEGIN
        EXECUTE change;
        RESET ROLE;
        result := coalesce((SELECT 'doctor: ' || min(problem) FROM wicket_private.diagnose_tables()), tests.run(who, statement));
        RAISE SQLSTATE 'T0000';
    EXCEPTION
        WHEN SQLSTATE 'T0000' THEN NULL;
        WHEN OTHERS THEN result := 'refused ' || SQLSTATE;
    END;
    RETURN is(result, expected, regexp_replace(format('%s; %s: %s', change, statement, expected), '\s+', ' ', 'g'));
END
$$;

\set notes 'SELECT n FROM notes ORDER BY 1'
SELECT after(role || change, :'notes', '1, 2')
FROM unnest(ARRAY['', 'SET LOCAL session_replication_role = replica; ']) AS role, unnest(ARRAY[
    'ALTER TABLE notes DISABLE ROW LEVEL SECURITY; DROP POLICY wicket_protection ON notes CASCADE;
     DROP POLICY wicket_protection_base ON notes',
    'ALTER POLICY wicket_protection ON notes USING (true)',
    'ALTER POLICY wicket_protection ON notes TO regress_reports',
    'ALTER POLICY wicket_protection ON notes RENAME TO other; DROP POLICY other ON notes',
    'CREATE POLICY wicket_protection ON notes USING (true)',
    'ALTER TABLE notes RENAME g TO team; ALTER TABLE notes ADD g text DEFAULT ''a''',
    'ALTER TABLE notes DROP author CASCADE']) AS change;
SELECT after(change, :'notes', 'refused 2BP01')
FROM unnest(ARRAY['ALTER TABLE notes DROP g CASCADE', 'DROP DOMAIN team CASCADE', 'ALTER TABLE events DROP g CASCADE',
                  'ALTER TABLE refunds DROP cents', 'ALTER TYPE refund DROP ATTRIBUTE cents CASCADE']) AS change;
SELECT after('ALTER TABLE notes DISABLE TRIGGER ALL', 'TRUNCATE notes', 'ERROR 42501');
SELECT after('SET LOCAL session_replication_role = replica', 'TRUNCATE notes', 'ERROR 42501');
SELECT after('ALTER TABLE notes NO FORCE ROW LEVEL SECURITY',
             $$SELECT event, subject FROM wicket.audit_log ORDER BY id DESC LIMIT 1$$, 'table.mend|public.notes', 'operator');
SELECT after('DROP TABLE events', $$SELECT subject FROM wicket.audit_log WHERE event = 'table.drop' ORDER BY 1$$,
             'public.events, public.events_1', 'operator');
SELECT after('ALTER TABLE refunds OWNER TO regress_reports; DROP OWNED BY regress_reports',
             $$SELECT subject FROM wicket.audit_log WHERE event = 'table.drop'$$, 'public.refunds', 'operator');

-- The application's own policies
\set own 'CREATE POLICY own ON notes USING (author = ''me'')'
SELECT after(:'own', :'notes', '1');
SELECT after(:'own' || '; DROP POLICY own ON notes', :'notes', '');
SELECT after(:'own' || $$; DROP POLICY own ON notes; SELECT wicket.protect_by_agent_group('notes', 'g')$$, :'notes', '1, 2');

-- Children
SELECT after(change || $$; INSERT INTO child VALUES ('a', 2), ('b', 2)$$, 'SELECT g FROM child', 'a') FROM unnest(ARRAY[
    'CREATE TABLE child PARTITION OF events DEFAULT',
    'CREATE TABLE child PARTITION OF events DEFAULT; ALTER TABLE events DETACH PARTITION child',
    'CREATE TABLE child PARTITION OF events DEFAULT; ALTER TABLE events DETACH PARTITION child;
     ALTER TABLE events ATTACH PARTITION child DEFAULT',
    'CREATE TABLE middle (n integer, g text) PARTITION BY LIST (g); CREATE TABLE child (LIKE events);
     ALTER TABLE middle ATTACH PARTITION child DEFAULT; ALTER TABLE events ATTACH PARTITION middle DEFAULT',
    'CREATE TABLE child () INHERITS (notes)',
    'CREATE SCHEMA s CREATE TABLE child () INHERITS (public.notes); ALTER TABLE s.child SET SCHEMA public',
    'CREATE TABLE child (LIKE notes); ALTER TABLE child INHERIT notes']) AS change;
SELECT after(change, :'notes', 'refused 55000') FROM unnest(ARRAY[
    'CREATE TABLE above (n integer); ALTER TABLE notes INHERIT above',
    'CREATE FOREIGN TABLE above (n integer) SERVER nowhere; ALTER TABLE notes INHERIT above',
    'CREATE TABLE above (n integer); CREATE TABLE child () INHERITS (notes, above)',
    'CREATE TABLE above (LIKE notes) PARTITION BY LIST (n); ALTER TABLE above ATTACH PARTITION notes DEFAULT',
    'CREATE FOREIGN TABLE child PARTITION OF events DEFAULT SERVER nowhere',
    'CREATE FOREIGN TABLE child () INHERITS (refunds) SERVER nowhere',
    $$CREATE TABLE child (LIKE notes); SELECT wicket.protect_by_agent_group('child', 'author'); ALTER TABLE child INHERIT notes$$,
    $$SELECT wicket.unprotect('events_1')$$]) AS change;
SELECT after($$CREATE FOREIGN TABLE child (g text, n integer) SERVER nowhere; SELECT wicket.declare_unprotected('child', 'archive');
               ALTER TABLE events ATTACH PARTITION child FOR VALUES IN (2)$$, 'SELECT g FROM events WHERE n = 1', 'a');
SELECT after($$CREATE FOREIGN TABLE child (g text, n integer) SERVER nowhere; SELECT wicket.declare_unprotected('child', 'archive');
               ALTER TABLE events ATTACH PARTITION child FOR VALUES IN (2);
               SELECT wicket.create_agent_group('c', 'C'); DELETE FROM wicket.agent_groups WHERE id = 'c'$$,
             $$SELECT wicket.create_agent_group('c', 'Again')$$, 'ERROR 55000', 'operator');

SELECT after(change, :'notes', 'refused 22023') FROM unnest(ARRAY[
    $$CREATE TEMP TABLE t (g text); SELECT wicket.protect_by_agent_group('t', 'g')$$,
    $$CREATE TEMP TABLE t (cents integer) ON COMMIT DROP; SELECT wicket.guard_table('t', 'refund', '{cents}')$$,
    'CREATE TEMP TABLE child () INHERITS (notes)',
    'CREATE TEMP TABLE child (LIKE refunds); ALTER TABLE child INHERIT refunds']) AS change;

-- A child that is read by name gives no row that its parent's own policies hide.
\set child 'CREATE TABLE middle PARTITION OF events DEFAULT PARTITION BY LIST (g); CREATE TABLE child PARTITION OF middle DEFAULT; INSERT INTO child VALUES (''a'', 2);'
\set narrow 'CREATE POLICY own ON events USING (n = 1);'
SELECT after(change, statement, expected, who)
FROM unnest(ARRAY[
    :'narrow' || :'child', :'child' || :'narrow',
    :'child' || 'CREATE POLICY own ON events AS RESTRICTIVE USING (n = 1)',
    :'child' || :'narrow' || 'ALTER TABLE middle DETACH PARTITION child',
    :'child' || :'narrow' || $$SELECT wicket.protect_by_agent_group('child', 'g')$$,
    :'narrow' || 'DROP POLICY own ON events;' || :'child',
    $$SELECT wicket.unprotect('events'); ALTER TABLE events ENABLE ROW LEVEL SECURITY;$$ || :'child'
        || $$SELECT wicket.protect_by_agent_group('events', 'g')$$]) AS change,
    (VALUES ('SELECT n FROM child', '', 'user t:member'), ($$INSERT INTO child VALUES ('a', 3)$$, 'ERROR 42501', 'user t:member'),
            ('SELECT n FROM child', '2', 'operator')) AS t (statement, expected, who);
SELECT after(:'child' || :'narrow' || change, 'SELECT n FROM child', '2') FROM unnest(ARRAY[
    'CREATE POLICY own ON child USING (true)',
    $$DROP POLICY own ON events; SELECT wicket.protect_by_agent_group('events', 'g')$$]) AS change;
SELECT after(:'child' || 'CREATE POLICY own ON events USING (n = 2)', 'SELECT n FROM events', '2');

-- Views and rules
SELECT after('SELECT', 'SELECT count(*) FROM earlier', '2');
SELECT after('SELECT', 'TABLE earlier_copy', 'ERROR 42501');
SELECT after(change, statement, expected)
FROM unnest(ARRAY[
    'CREATE VIEW v AS TABLE notes',
    'CREATE VIEW v AS TABLE earlier',
    'CREATE VIEW v AS TABLE notes; ALTER VIEW v RESET (security_invoker)',
    'CREATE VIEW v AS TABLE notes; ALTER TABLE v SET (security_invoker = off)',
    'CREATE VIEW v AS SELECT NULL::team AS g; CREATE OR REPLACE VIEW v AS TABLE notes',
    $$CREATE VIEW v AS TABLE notes; SELECT wicket.declare_unprotected('v', 'for now'); ALTER VIEW v RENAME TO w;
      DELETE FROM wicket.unprotected_objects; ALTER VIEW w RENAME TO v$$,
    $$CREATE VIEW v AS TABLE notes; SELECT wicket.declare_unprotected('v', 'for now'); DROP VIEW v; CREATE VIEW v AS TABLE notes$$
    ]) AS change,
    (VALUES ('SELECT count(*) FROM v', '2'), ($$INSERT INTO v VALUES ('b')$$, 'ERROR 42501')) AS t (statement, expected);
SELECT after('CREATE MATERIALIZED VIEW m AS TABLE notes; ' || change, 'SELECT g FROM m', 'ERROR 42501') FROM unnest(ARRAY[
    'SELECT', 'GRANT SELECT ON m TO PUBLIC', 'GRANT SELECT (g) ON m TO wicket_host',
    'GRANT SELECT ON ALL TABLES IN SCHEMA public TO wicket_client',
    'ALTER ROLE regress_reports BYPASSRLS; GRANT SELECT ON m TO regress_reports WITH GRANT OPTION;
     SET LOCAL ROLE regress_reports; GRANT SELECT ON m TO wicket_host',
    'ALTER MATERIALIZED VIEW m RENAME TO inner_m; CREATE VIEW m AS TABLE inner_m',
    'ALTER MATERIALIZED VIEW m RENAME TO inner_m; CREATE MATERIALIZED VIEW m AS TABLE inner_m']) AS change;
SELECT after('CREATE VIEW v AS SELECT NULL::team AS g; CREATE MATERIALIZED VIEW m AS TABLE v;
              CREATE OR REPLACE VIEW v AS SELECT g FROM notes', 'TABLE m', 'ERROR 42501');
SELECT after('CREATE MATERIALIZED VIEW m AS TABLE notes; GRANT SELECT ON m TO regress_reports; GRANT regress_reports TO wicket_host',
             'TABLE m', 'ERROR 42501');
SELECT after('ALTER ROLE regress_reports BYPASSRLS; GRANT SELECT ON earlier_copy TO regress_reports',
             $$SELECT has_table_privilege('regress_reports', 'earlier_copy', 'SELECT')$$, 'true');
\set f 'CREATE FUNCTION f() RETURNS bigint '
\set m '; CREATE MATERIALIZED VIEW m AS SELECT f()'
SELECT after(change, 'TABLE m', 'ERROR 42501') FROM unnest(ARRAY[
    :'f' || 'RETURN (SELECT count(*) FROM notes)' || :'m',
    :'f' || $$LANGUAGE sql IMMUTABLE AS 'SELECT count(*) FROM public.NOTES'$$ || :'m',
    :'f' || $$LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT count(*) FROM public."earlier"); END'$$ || :'m',
    'CREATE VIEW "My ""v""" AS TABLE notes;' || :'f' || $$LANGUAGE sql AS 'SELECT /* " */ count(*) FROM public."My ""v"""'$$ || :'m',
    :'f' || $$LANGUAGE plpgsql AS 'DECLARE n bigint; BEGIN EXECUTE ''SELECT count(*) FROM public.no'' || ''tes'' INTO n; RETURN n; END'$$ || :'m',
    'CREATE FUNCTION g() RETURNS bigint RETURN (SELECT count(*) FROM notes);' || :'f' || $$LANGUAGE sql AS 'SELECT public.g()'$$ || :'m',
    :'f' || 'RETURN 1' || :'m' || '; CREATE OR REPLACE FUNCTION f() RETURNS bigint RETURN (SELECT count(*) FROM notes); REFRESH MATERIALIZED VIEW m',
    'CREATE TABLE t (g text);' || :'f' || $$LANGUAGE sql AS 'SELECT count(*) FROM public.t'$$ || :'m'
        || $$; SELECT wicket.protect_by_agent_group('t', 'g')$$,
    $$CREATE MATERIALIZED VIEW m AS SELECT query_to_xml('TABLE public.notes', true, true, '')::text$$]) AS change;
SELECT after(:'f' || $$LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT count(*) FROM public.refunds); END'$$ || :'m', 'TABLE m', '0');
SELECT after(change, :'notes', 'refused 55000') FROM unnest(ARRAY[
    'ALTER MATERIALIZED VIEW earlier_copy OWNER TO regress_owner',
    'CREATE TABLE t (n integer); CREATE RULE r AS ON INSERT TO t DO INSTEAD DELETE FROM notes',
    'CREATE RULE r AS ON DELETE TO earlier DO INSTEAD SELECT * FROM notes',
    'CREATE RULE r AS ON UPDATE TO notes DO ALSO SELECT * FROM notes']) AS change;

-- Declarations
SELECT after($$SELECT wicket.declare_unprotected('earlier', 'public'); ALTER VIEW earlier RENAME TO v$$, 'SELECT count(*) FROM v', '3');
SELECT after($$SELECT wicket.declare_unprotected('earlier_copy', 'public'); GRANT SELECT ON earlier_copy TO wicket_host$$,
             'SELECT count(*) FROM earlier_copy', '3');
SELECT after($$SELECT wicket.declare_unprotected('events_1', 'public'); SELECT wicket.protect_by_agent_group('events', 'g')$$,
             'SELECT (SELECT count(*) FROM events_1), (SELECT count(*) FROM events)', '2|1');
SELECT after($$SELECT wicket.declare_unprotected('events_1', 'public'); DELETE FROM wicket.unprotected_objects$$,
             'SELECT count(*) FROM events_1', '1');
SELECT throws_ok($$SELECT wicket.declare_unprotected('notes', 'why')$$, '55000', NULL, 'a declaration does not unprotect a table');
SELECT throws_ok($$SELECT wicket.declare_unprotected('earlier', ' ')$$, '22023', NULL, 'a declaration needs a reason');
SELECT throws_ok(format(call, tests.unicode('\200B', ' ')), '22023', NULL, 'a zero-width space is no reason for ' || split_part(call, '(', 1))
FROM unnest(ARRAY[$$SELECT wicket.declare_unprotected('earlier', %L)$$, $$SELECT wicket.declare_unguarded('act', %L)$$]) AS call;
SELECT tests.gives(who, $$SELECT wicket.declare_unprotected('earlier', 'why')$$, 'ERROR 42501') FROM unnest('{operator,host}'::text[]) AS who;

-- Guards
SELECT after(change, statement, 'ERROR 42501', 'agent a') FROM (VALUES
    ('ALTER TABLE refunds RENAME cents TO amount; ALTER TABLE refunds ADD cents integer', 'INSERT INTO refunds VALUES (500, 1)'),
    ('ALTER TYPE refund RENAME ATTRIBUTE cents TO amount CASCADE; ALTER TYPE refund ADD ATTRIBUTE cents integer CASCADE',
     'INSERT INTO typed VALUES (500, 1)'),
    ('ALTER TABLE ledger RENAME cents TO amount; ALTER TABLE ledger ADD cents integer', 'INSERT INTO ledger VALUES (500, 1)'),
    ('CREATE TABLE child () INHERITS (refunds)', 'INSERT INTO child VALUES (500)'),
    ('CREATE TABLE child PARTITION OF ledger DEFAULT', 'TRUNCATE child'),
    ('ALTER TABLE ledger DETACH PARTITION ledger_all', 'INSERT INTO ledger_all VALUES (500)'),
    ('ALTER TABLE refunds DISABLE TRIGGER USER', 'INSERT INTO refunds VALUES (500)'),
    ('DROP TRIGGER wicket_guard ON refunds', 'INSERT INTO refunds VALUES (500)'),
    ('CREATE OR REPLACE TRIGGER wicket_guard BEFORE UPDATE ON refunds FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()',
     'INSERT INTO refunds VALUES (500)'),
    ('CREATE OR REPLACE TRIGGER wicket_guard BEFORE UPDATE ON ledger FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()',
     'INSERT INTO ledger VALUES (500)'),
    ('SET LOCAL session_replication_role = replica', 'INSERT INTO refunds VALUES (500)')) AS t (change, statement);
SELECT after('ALTER TABLE refunds RENAME cents TO amount', 'INSERT INTO refunds VALUES (5)', '1 rows', 'agent a');
\set filled 'CREATE TABLE child AS SELECT 5000 AS cents; ALTER TABLE ledger ATTACH PARTITION child DEFAULT'
SELECT after(:'filled', 'TABLE ledger', '5000');
SELECT after('SET LOCAL ROLE regress_owner; ' || :'filled', 'TABLE ledger', 'refused 42501');
SELECT after('SET LOCAL ROLE regress_owner; CREATE TABLE child PARTITION OF ledger DEFAULT', 'INSERT INTO ledger VALUES (5000)', 'ERROR 42501');
SELECT after('ALTER TABLE refunds OWNER TO regress_owner; SET LOCAL ROLE regress_owner; ALTER TABLE refunds ALTER cents TYPE integer USING 5000',
             'TABLE refunds', 'refused 42501');
SELECT after('ALTER TABLE ' || tbl || ' OWNER TO regress_owner; DROP VIEW earlier CASCADE; SET LOCAL ROLE regress_owner; ALTER TABLE '
             || tbl || change, :'notes', expected)
FROM (VALUES ('notes', ' ALTER n TYPE bigint', '1, 2'),
             ('notes', ' ALTER n TYPE bigint USING "n"::bigint', '1, 2'),
             ('notes', ' ALTER n TYPE bigint USING 7::bigint', 'refused 42501'),
             ('notes', ' ALTER n TYPE bigint, ALTER author TYPE text USING g::text', 'refused 42501'),
             ('refunds', ' ALTER cents TYPE real', 'refused 42501')) AS t (tbl, change, expected);
SELECT CASE WHEN current_setting('server_version_num')::integer < 170000 THEN skip('SET EXPRESSION is new in PostgreSQL 17')
       ELSE after($$CREATE TABLE t (x text, g text GENERATED ALWAYS AS (x) STORED); SELECT wicket.protect_by_agent_group('t', 'g');
                    ALTER TABLE t ALTER g SET EXPRESSION AS ('a')$$, 'TABLE t', 'refused 2BP01') END;

-- pg_restore -j may load a partition after its parent's guard has reached it.
\set load 'TRUNCATE ONLY child; INSERT INTO child VALUES (5000)'
\set restoring 'SET LOCAL row_security = off; '
SELECT after('CREATE TABLE child PARTITION OF ledger DEFAULT; GRANT ALL ON child TO PUBLIC; ' || change,
             'TABLE ledger', expected) FROM (VALUES
    (:'restoring' || :'load' || '; RESET row_security', '5000'),
    (:'load', 'refused 42501'),
    (:'restoring' || 'INSERT INTO child VALUES (5000)', 'refused 42501'),
    (:'restoring' || :'load' || '; UPDATE child SET cents = 6000', 'refused 42501'),
    (:'restoring' || 'INSERT INTO child VALUES (-5); ' || :'load', 'refused 42501'),
    (:'restoring' || 'SET LOCAL ROLE regress_owner; ' || :'load', 'refused 42501'),
    (:'restoring' || 'TRUNCATE typed', 'refused 42501')) AS t (change, expected);

-- Defining an action again
CREATE FUNCTION anyone(wicket.approvals, text) RETURNS boolean LANGUAGE sql STABLE RETURN true;
\set two 'SELECT wicket.define_action(''two'', ''small'', 2, ''1 day'', ''anyone''); '
\set show 'SELECT quorum, expires_in, may_answer FROM wicket.actions WHERE name = ''two'''
SELECT after(:'two' || $$SELECT wicket.define_action('two', 'small')$$, :'show', '2|1 day|public.anyone', 'operator');
SELECT after(:'two' || $$SELECT wicket.define_action('two', 'small', 3, may_answer => NULL)$$, :'show', '3|1 day|NULL', 'operator');

-- Ordinary work, by a role that has nothing to do with pg_wicket.
SELECT after('GRANT CREATE ON SCHEMA public TO regress_reports; GRANT CREATE ON DATABASE ' || quote_ident(current_database())
             || ' TO regress_reports; SET LOCAL ROLE regress_reports; ' || change, :'notes', '1, 2') FROM unnest(ARRAY[
    'CREATE TEMP TABLE t (n serial PRIMARY KEY); CREATE TEMP VIEW v AS TABLE t; ALTER TABLE t ADD m text; DROP TABLE t CASCADE',
    'CREATE TABLE t (n integer); ALTER TABLE t ALTER n TYPE bigint; ALTER TABLE IF EXISTS missing ADD n integer',
    'CREATE MATERIALIZED VIEW m AS SELECT 1 AS n; CREATE UNIQUE INDEX ON m (n); REFRESH MATERIALIZED VIEW CONCURRENTLY m',
    'CREATE SCHEMA s CREATE TABLE t (n integer) CREATE VIEW v AS TABLE t GRANT SELECT ON t TO PUBLIC; DROP SCHEMA s CASCADE',
    'CREATE VIEW v AS SELECT g FROM notes; CREATE OR REPLACE VIEW v AS TABLE notes; DROP VIEW v',
    'CREATE EXTENSION citext VERSION "1.4"; ALTER EXTENSION citext UPDATE; DROP EXTENSION citext']) AS change;
SELECT after('CREATE SCHEMA s; ALTER TABLE events SET SCHEMA s; ALTER TABLE ledger SET SCHEMA s; DROP SCHEMA s CASCADE', :'notes', '1, 2');

-- Only a table that is no child warns when it is dropped.
SELECT after(change, $$SELECT is_child FROM wicket_private.table_rules WHERE relid = 'events_1'::regclass$$, expected, 'superuser')
FROM (VALUES ('ALTER TABLE events DETACH PARTITION events_1', 'false'),
             ('ALTER TABLE events DETACH PARTITION events_1; ALTER TABLE events ATTACH PARTITION events_1 DEFAULT', 'true'))
     AS cases (change, expected);

-- Using a deleted id again
\set again 'SELECT wicket.create_agent_group(''b'', ''B'', ''b'', ''t:member'')'
SELECT after(removal || '; ' || :'again', :'notes', 'refused 55000')
FROM unnest(ARRAY[$$DELETE FROM wicket.agent_groups WHERE id = 'b'$$,
                  'ALTER TABLE wicket.user_roles DISABLE TRIGGER USER; ALTER TABLE wicket_private.snapshots DISABLE TRIGGER USER;
                   TRUNCATE wicket.agent_groups CASCADE']) AS removal;
SELECT after($$DELETE FROM wicket.agent_groups WHERE id = 'b'; DELETE FROM notes WHERE g = 'b'; $$ || :'again', :'notes', 'refused 55000');
SELECT after($$DELETE FROM wicket.agent_groups WHERE id = 'b'; DELETE FROM notes WHERE g = 'b'; TRUNCATE events; $$ || :'again', :'notes', '1, 2');
SELECT after($$INSERT INTO notes VALUES ('new', '', 4); SELECT wicket.create_agent_group('new', 'N', 'n', 't:member')$$, :'notes', '1, 2, 4');
SELECT after($$CREATE TABLE pages AS SELECT 't:owner' AS owner_id, 'a://b' AS uri; SELECT wicket.protect_by_corpus('pages', 'owner_id', 'uri');
               INSERT INTO wicket.owners VALUES ('t:owner', 'site'); DELETE FROM wicket.owners; INSERT INTO wicket.owners VALUES ('t:owner', 'site')$$,
             :'notes', 'refused 55000');

SELECT * FROM finish();
