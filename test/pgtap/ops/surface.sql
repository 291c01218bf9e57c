-- Rules for every object of the extension. test/sql/ops/surface.sql lists the grants.
SELECT no_plan();

CREATE VIEW members AS
SELECT classid, objid FROM pg_depend
WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'pg_wicket');
CREATE VIEW functions AS
SELECT p.oid::regprocedure AS name, l.lanname, p.*,
       coalesce('search_path=pg_catalog, pg_temp' = ANY (p.proconfig), false) AS pins_path
FROM pg_proc AS p JOIN pg_language AS l ON l.oid = p.prolang
WHERE ('pg_proc'::regclass, p.oid) IN (TABLE members);
CREATE VIEW relations AS
SELECT c.oid::regclass AS name, c.* FROM pg_class AS c WHERE ('pg_class'::regclass, c.oid) IN (TABLE members);
CREATE VIEW dumped AS
SELECT t.* FROM pg_extension, unnest(extconfig, extcondition) AS t (oid, filter) WHERE extname = 'pg_wicket';

SELECT cmp_ok((SELECT count(*) FROM functions), '>', 100::bigint, 'the rules see the functions');
SELECT cmp_ok((SELECT count(*) FROM relations), '>', 40::bigint, 'the rules see the tables');

SELECT is_empty($$SELECT pg_describe_object(classid, objid, 0) FROM members AS m
                  WHERE NOT EXISTS (SELECT FROM pg_description WHERE (classoid, objoid, objsubid) = (classid, objid, 0))
                    AND NOT EXISTS (SELECT FROM pg_depend AS d WHERE (d.classid, d.objid, d.deptype) = (m.classid, m.objid, 'i'))$$,
                'every object has a comment');
SELECT is_empty($$SELECT identity FROM members, pg_identify_object(classid, objid, 0)
                  WHERE type <> 'event trigger' AND coalesce(schema, name) NOT IN ('wicket', 'wicket_private')$$, 'every object is in our schemas');
SELECT schema_privs_are('wicket', 'public', '{}');
SELECT schema_privs_are('wicket', 'wicket_admin', '{USAGE}');
SELECT schema_privs_are('wicket_private', 'wicket_admin', '{USAGE}');
SELECT schema_privs_are('wicket_private', 'wicket_host', '{}');
SELECT is_empty($$SELECT rolname FROM pg_roles WHERE rolname IN ('wicket_client', 'wicket_host', 'wicket_admin')
                  AND (rolcanlogin OR rolsuper OR rolbypassrls OR rolcreaterole OR rolcreatedb OR rolreplication)$$,
                'the roles have no attributes');

-- Functions
SELECT is_empty('SELECT name FROM functions WHERE prosecdef AND NOT pins_path', 'every definer pins its search_path');
SELECT is_empty($$SELECT name FROM functions WHERE lanname <> 'c' AND prosqlbody IS NULL AND NOT pins_path
                  AND oid::regproc::text NOT IN (SELECT decide FROM wicket.actions WHERE decide IS NOT NULL)$$,
                'every body that is parsed when it runs pins its search_path, unless the guard does it');
SELECT is_empty($$SELECT name FROM functions WHERE prosecdef AND has_function_privilege('public', oid, 'EXECUTE')$$,
                'PUBLIC may run no definer');
SELECT is_empty($$SELECT name FROM functions WHERE has_function_privilege('public', oid, 'EXECUTE')
                  AND (provolatile = 'v' OR proparallel <> 's')$$, 'what policies call is stable and parallel safe');
SELECT is_empty('SELECT name FROM functions WHERE proleakproof', 'nothing claims to be leakproof');
SELECT is_empty($$SELECT name FROM functions WHERE provolatile = 'i' AND prosrc ~* 'clock_timestamp|now\(\)|current_actor|\mFROM wicket\.'$$,
                'no immutable body reads the clock, the actor or a table');
SELECT is_empty($$SELECT name FROM functions
                  WHERE (provolatile <> 'v' OR proparallel <> 'u') AND lanname <> 'c'
                    AND coalesce(pg_get_function_sqlbody(oid), prosrc) ~ '(INSERT INTO|DELETE FROM|UPDATE) wicket'$$,
                'whatever writes is volatile and parallel unsafe');
SELECT is_empty($$SELECT name FROM functions WHERE proparallel <> 'u' AND prosrc ~ 'EXCEPTION\s+WHEN'$$,
                'nothing starts a subtransaction in parallel mode');
SELECT is_empty($$SELECT f.name, callee.name FROM functions AS f, functions AS callee
                  WHERE f.proparallel = 's' AND callee.proparallel <> 's'
                    AND strpos(coalesce(pg_get_function_sqlbody(f.oid), f.prosrc), callee.oid::regproc || '(') > 0$$,
                'what is parallel safe calls only what is');
SELECT is_empty($$SELECT name FROM functions WHERE pronamespace = 'wicket'::regnamespace
                  AND (NOT has_function_privilege('wicket_admin', oid, 'EXECUTE')
                       OR (pronargs > 0 AND (proargnames IS NULL OR '' = ANY (proargnames))))$$,
                'the operator may run every public function, with named arguments');

-- Tables
SELECT is_empty($$SELECT name FROM relations WHERE relkind = 'r' AND NOT relrowsecurity$$, 'every table has row-level security');
SELECT is_empty($$SELECT name FROM relations AS r WHERE relkind = 'r'
                  AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = r.oid AND indisprimary)$$,
                  'every table has a primary key');
SELECT is_empty($$SELECT name FROM relations WHERE relkind IN ('r', 'S') AND oid NOT IN (SELECT oid FROM dumped)$$,
                'every table and sequence is registered for dumps');
SELECT is_empty($$SELECT name FROM relations WHERE relpersistence <> 'p'$$, 'every table survives a crash');
SELECT is_empty($$SELECT name FROM relations AS r WHERE relkind = 'r'
                  AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = r.oid AND tgname = 'truncate_by_operator_only')$$,
                'only the operator truncates');
SELECT is_empty($$SELECT name FROM relations WHERE relkind IN ('r', 'v')
                  AND (has_any_column_privilege('public', oid, 'SELECT, INSERT, UPDATE') OR has_table_privilege('public', oid, 'DELETE')
                       OR has_table_privilege('wicket_admin', oid, 'TRIGGER, REFERENCES')
                       OR has_table_privilege('wicket_host', oid, 'TRUNCATE'))$$,
                'PUBLIC has no table, no role may attach code to one, and no host may truncate');
SELECT is_empty($$SELECT name FROM relations WHERE relkind = 'v' AND has_any_column_privilege('wicket_client', oid, 'SELECT')
                  AND ('security_invoker=true' = ANY (reloptions)) IS NOT TRUE$$, 'a client''s views read with its own rights');
SELECT is_empty($$SELECT r.name, a.attname FROM relations AS r JOIN pg_attribute AS a ON a.attrelid = r.oid
                  WHERE r.relkind = 'r' AND a.atttypid::regtype::text ~ '^(reg|oid)' AND a.attnum > 0
                    AND a.atttypid <> 'regclass'::regtype AND r.oid NOT IN (SELECT oid FROM dumped WHERE filter = 'WHERE false')$$,
                'no dumped table stores an oid, which a restore would change; a regclass is dumped as a name');
SELECT * FROM finish();
