SELECT no_plan();

-- What doctor() finds after some damage, which is then undone.
CREATE FUNCTION findings_after(damage text, columns text DEFAULT 'problem, object') RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    result text;
BEGIN
    EXECUTE damage;
    result := tests.run('operator', format('SELECT %s FROM wicket.doctor()', columns), true);
    RAISE SQLSTATE 'T0000';
EXCEPTION WHEN SQLSTATE 'T0000' THEN
    RETURN result;
END
$$;
CREATE FUNCTION finds(damage text, expected text) RETURNS text LANGUAGE sql
RETURN is(findings_after(damage), expected, regexp_replace(damage, '\s+', ' ', 'g'));

-- There are findings, and running each one's fix as SQL leaves none.
CREATE FUNCTION fix_mends(damage text) RETURNS text LANGUAGE sql
RETURN ok(findings_after(damage) <> '' AND findings_after(damage || $$;
    DO 'DECLARE one text; BEGIN FOR one IN SELECT fix FROM wicket.doctor() LOOP EXECUTE one; END LOOP; END'$$) = '',
    'the fix mends: ' || damage);

SELECT is(findings_after('SELECT'), 'no user is an owner|wicket.user_roles', 'a new database lacks only an owner');
CALL tests.add_people();
CREATE ROLE backend LOGIN IN ROLE wicket_host;
CREATE ROLE model LOGIN NOINHERIT IN ROLE wicket_client;
CREATE ROLE migrator LOGIN BYPASSRLS IN ROLE wicket_admin;
CREATE ROLE reporter LOGIN BYPASSRLS;

CREATE TABLE notes ("Group, (id)" varchar PRIMARY KEY, body text);
CREATE TABLE documents (uri text, owner_id text) PARTITION BY LIST (owner_id);
CREATE TABLE documents_a PARTITION OF documents FOR VALUES IN ('a');
CREATE INDEX documents_owner ON documents (owner_id, uri);
CREATE VIEW own_notes WITH (security_invoker = on) AS TABLE notes;
CREATE VIEW over_own_notes AS TABLE own_notes;
CREATE MATERIALIZED VIEW private_copy AS TABLE over_own_notes;
CREATE TABLE payments (cents integer) PARTITION BY LIST (cents);
CREATE TABLE payments_1 PARTITION OF payments FOR VALUES IN (1);
CREATE FUNCTION decide(wicket.actor, jsonb) RETURNS wicket.decision LANGUAGE sql STABLE RETURN wicket.allow('yes');
INSERT INTO wicket.owners VALUES ('t:owner', 'tenant');
DO $$
BEGIN
    PERFORM wicket.protect_by_agent_group('notes', 'Group, (id)'), wicket.protect_by_corpus('documents', 'owner_id', 'uri');
    PERFORM wicket.define_action('pay', 'decide'), wicket.guard_table('payments', 'pay', '{cents}');
    PERFORM wicket.define_visitor_role('t:owner', 'guest', corpus_uris => '{a://**,b://**}');
END
$$;
SELECT code_id FROM wicket.issue_code('t:owner', 'guest') \gset
INSERT INTO wicket.notices (kind) VALUES ('fresh');

SELECT finds('SELECT', '');
SELECT finds('SET TRANSACTION READ ONLY', '');
SELECT tests.gives('host', 'SELECT wicket.doctor()', 'ERROR 42501');
SELECT is(findings_after($$SELECT tests.become('user t:owner')$$), 'ERROR 42501: permission denied to examine the database');

-- Logins
SELECT finds('ALTER ROLE backend BYPASSRLS', 'a host or client login can bypass row-level security|backend');
SELECT finds('DROP MATERIALIZED VIEW private_copy; ALTER ROLE model SUPERUSER', 'a host or client login can bypass row-level security|model');
SELECT finds('GRANT reporter TO model', 'a host or client login can bypass row-level security|model');
SELECT finds('GRANT pg_read_server_files TO backend', 'a host or client login can bypass row-level security|backend');
SELECT fix_mends('ALTER ROLE backend BYPASSRLS');
SELECT finds('ALTER TABLE notes OWNER TO backend', 'a host or client login owns a protected or guarded table|public.notes');
SELECT finds(format('ALTER DATABASE %I OWNER TO backend; ALTER TABLE notes OWNER TO pg_database_owner', current_database()),
             'a host or client login owns a protected or guarded table|public.notes');
SELECT set_eq('SELECT login::oid AS login, unnest(roles)::oid AS role FROM wicket_private.untrusted_logins()',
              $$SELECT l.oid AS login, r.oid FROM pg_roles AS l JOIN pg_roles AS r ON pg_has_role(l.oid, r.oid, 'MEMBER')
                WHERE l.rolcanlogin AND wicket_private.reaches_actors(l.oid)$$,
              'the logins that doctor examines are those that schema changes are checked against');
SELECT finds('GRANT CREATE ON SCHEMA public TO PUBLIC', 'a client login may create objects|model');
SELECT finds('GRANT CREATE ON SCHEMA public TO wicket_client', 'a client login may create objects|model');
SELECT finds(format('GRANT CREATE ON DATABASE %I TO model', current_database()), 'a client login may create objects|model');
SELECT finds('GRANT CREATE ON SCHEMA public TO backend', '');

-- Protected tables. Only DDL that the event triggers did not see can do this damage.
CREATE FUNCTION unseen(damage text) RETURNS text LANGUAGE sql
RETURN format('ALTER EVENT TRIGGER wicket_command_end DISABLE; ALTER EVENT TRIGGER wicket_drop DISABLE; %s; '
              'ALTER EVENT TRIGGER wicket_command_end ENABLE ALWAYS; ALTER EVENT TRIGGER wicket_drop ENABLE ALWAYS', damage);
SET client_min_messages = error;
SELECT finds('ALTER EVENT TRIGGER wicket_drop ENABLE', 'an event trigger of the extension is not as installed|wicket_drop');
SELECT fix_mends('ALTER EVENT TRIGGER wicket_drop DISABLE');
SELECT fix_mends('ALTER EVENT TRIGGER wicket_subscriptions DISABLE');
SELECT finds(unseen('ALTER TABLE notes ' || change || ' ROW LEVEL SECURITY'),
             'a protected table has row-level security off, or not forced|public.notes')
FROM unnest('{DISABLE,NO FORCE}'::text[]) AS change;
SELECT finds(unseen(damage), 'policy wicket_protection of a protected table is missing or changed|public.notes')
FROM unnest(ARRAY['DROP POLICY wicket_protection ON notes', 'ALTER POLICY wicket_protection ON notes USING (true)',
                  'ALTER POLICY wicket_protection ON notes USING (wicket.can_access_agent_group(body))',
                  'ALTER POLICY wicket_protection ON notes WITH CHECK (true)',
                  'ALTER POLICY wicket_protection ON notes TO backend']) AS damage;
SELECT finds(unseen($$CREATE TABLE documents_b PARTITION OF documents FOR VALUES IN ('b')$$),
             'a child of a protected table is not protected|public.documents_b');
SELECT finds(unseen('CREATE TABLE above (body text); ALTER TABLE notes INHERIT above'),
             'the parent of a protected table is not protected|public.above');
SELECT finds('DROP INDEX documents_owner; CREATE INDEX ON documents (uri, owner_id)',
             'a protected table has no index on its column|public.documents_a');
SELECT fix_mends('ALTER TABLE notes DROP CONSTRAINT notes_pkey');
SELECT finds(unseen('ALTER VIEW own_notes SET (security_invoker = off, check_option = local)'),
             'a view reads a protected table with its owner''s rights|public.own_notes');
SELECT fix_mends(unseen(damage))
FROM unnest(ARRAY['CREATE VIEW all_notes AS TABLE notes', 'ALTER POLICY wicket_protection ON notes USING (true)',
                  'CREATE TABLE payments_2 PARTITION OF payments FOR VALUES IN (2)']) AS damage;
SELECT finds('GRANT SELECT (body) ON private_copy TO reporter; ALTER ROLE reporter NOBYPASSRLS; GRANT reporter TO model',
             'a role that row-level security binds may read a materialized view of a protected table|public.private_copy');

-- Keys
SELECT finds('CREATE UNIQUE INDEX one_body ON notes (body)', 'a unique key of a protected table can cross groups|public.one_body');
SELECT finds('ALTER TABLE documents ADD CONSTRAINT note FOREIGN KEY (uri) REFERENCES notes',
             'a foreign key between protected tables can cross groups|note on public.documents');
SELECT finds('ALTER TABLE documents ADD FOREIGN KEY (owner_id) REFERENCES notes', '');
\set replies 'CREATE TABLE replies (note varchar REFERENCES notes); GRANT SELECT ON replies TO model'
SELECT finds(:'replies', 'an open table refers to a protected one|public.replies');
SELECT finds('CREATE TABLE replies (note varchar REFERENCES notes); CREATE ROLE readers IN ROLE wicket_client; GRANT SELECT ON replies TO readers',
             'an open table refers to a protected one|public.replies');
SELECT finds(:'replies' || $$; SELECT wicket.declare_unprotected('replies', 'public anyway')$$, '');
\set visits 'CREATE TABLE pets (id serial PRIMARY KEY, g text, UNIQUE (g, id));'
\set visits :visits 'CREATE TABLE visits (id serial, pet integer REFERENCES pets, g text, day date) PARTITION BY RANGE (day);'
\set visits :visits 'SELECT wicket.protect_by_agent_group(''pets'', ''g''), wicket.protect_by_parent(''visits'', ''pet'');'
SELECT is(findings_after(:'visits' || 'ALTER TABLE visits ADD ' || key, 'fix'), fix, name)
FROM (VALUES ('PRIMARY KEY (id, day)', '', 'a generated primary key may have the partition key too'),
             ('PRIMARY KEY (g, day)', 'Add column pet to the key: a clash tells an actor that a hidden row has the value.',
              'a partitioned table''s primary key that is not generated can cross groups'),
             ('FOREIGN KEY (g, pet) REFERENCES pets (g, id)', '', 'a key that contains the followed one stays in its group'),
             ('FOREIGN KEY (id) REFERENCES pets',
              'Protect both tables by a column for the group, and add it to the key: a row can now refer to a hidden one.',
              'the fix does not pair a parent''s key with a group')) AS cases (key, fix, name);

-- Actions and guarded tables
SELECT finds(damage, 'the action''s decide function is gone|pay')
FROM unnest(ARRAY['DROP FUNCTION decide', 'ALTER FUNCTION decide VOLATILE', 'ALTER FUNCTION decide OWNER TO reporter',
                  'REVOKE ALL ON FUNCTION decide FROM PUBLIC; ALTER FUNCTION decide OWNER TO reporter']) AS damage;
SELECT finds('REVOKE ALL ON FUNCTION decide FROM PUBLIC', '');
SELECT is(findings_after($$UPDATE wicket.actions SET decide_owner = 'renamed' WHERE name = 'a2a.send'$$), '',
          'a built-in function is not gone because its owner has another name');
SELECT is(findings_after($$CREATE FUNCTION handle(wicket.actor, jsonb) RETURNS jsonb LANGUAGE sql RETURN $2;
                           SELECT wicket.define_command('cache-clear', 'cache', 'handle', false); DROP FUNCTION handle$$),
          'the command''s handler function is gone|cache-clear', 'doctor finds a command whose handler was dropped');
SELECT finds($$DELETE FROM wicket.actions WHERE name = 'pay'$$,
             'the action of a guarded table is not defined|public.payments, '
             'the action of a guarded table is not defined|public.payments_1');
SELECT finds(unseen('CREATE TABLE payments_2 PARTITION OF payments FOR VALUES IN (2)'),
             'a child of a guarded table is not guarded|public.payments_2');
SELECT finds(unseen(damage), 'trigger wicket_guard of a guarded table is missing or changed|public.payments_1')
FROM unnest(ARRAY['DROP TRIGGER wicket_guard ON payments_1', 'ALTER TABLE payments_1 ENABLE TRIGGER wicket_guard']) AS damage;
SELECT fix_mends(unseen('ALTER TABLE notes DISABLE TRIGGER ALL'));

-- The extension's own tables
SELECT finds('ALTER TABLE wicket.users DISABLE TRIGGER audit_change',
             'a trigger of the extension is not as installed|audit_change on wicket.users');
SELECT finds('DROP TRIGGER append_only ON wicket.audit_log',
             'a trigger of the extension is not as installed|append_only on wicket.audit_log');
SELECT fix_mends('ALTER TABLE wicket.user_roles DISABLE TRIGGER ALL');
SELECT fix_mends('ALTER TABLE wicket.user_roles ENABLE TRIGGER ALL');
SELECT matches(findings_after('ALTER TABLE wicket.user_roles DISABLE TRIGGER ALL'), 'a foreign key of the extension is disabled');
SELECT fix_mends('ALTER TABLE wicket.users DISABLE ROW LEVEL SECURITY');

-- Neglect
SELECT finds($$SELECT wicket.define_visitor_role('t:owner', 'guest', corpus_uris => '{}')$$,
             'the code grants what its role no longer does|' || :'code_id');
SELECT finds($$UPDATE wicket.notices SET created_at = now() - interval '61 min'$$, 'notices have waited for over an hour|fresh');
SELECT finds($$UPDATE wicket_private.last_sweep SET at = now() - interval '49 h'$$, 'no sweep has run for two days|wicket.sweep()');
SELECT finds($$UPDATE wicket_private.last_sweep SET at = now() - interval '49 h'; SELECT wicket.sweep()$$, '');

-- Logging
SELECT finds(format('SET LOCAL %s = %L', name, value), 'the server log would record codes and tokens|' || name)
FROM (VALUES ('log_statement', 'all'), ('log_min_duration_statement', '10s'), ('log_min_duration_sample', '10s'),
             ('log_transaction_sample_rate', '0.01'), ('log_parameter_max_length_on_error', '-1'),
             ('auto_explain.log_min_duration', '10s')) AS setting (name, value);
SELECT finds($$SET LOCAL log_statement = 'all'; SET LOCAL log_parameter_max_length = 0$$, '');
SELECT finds($$ALTER ROLE backend SET log_statement = 'ALL'$$,
             'the server log would record codes and tokens|log_statement of role backend');
SELECT finds('ALTER ROLE model SET debug_print_plan = on', 'the server log would record codes and tokens|debug_print_plan of role model');
SELECT finds($$ALTER ROLE reporter SET log_statement = 'all'$$, '');

SELECT is(findings_after(unseen('ALTER TABLE notes DROP CONSTRAINT notes_pkey, DISABLE ROW LEVEL SECURITY'), 'severity'),
          'error, warning', 'doctor lists errors before warnings');
SELECT is(findings_after('GRANT EXECUTE ON FUNCTION wicket.act_as_user TO model', 'severity, object'),
          'error|ROUTINE wicket.act_as_user(text)', 'a grant that gives a client more than was installed is an error');
SELECT is(findings_after('GRANT SELECT (name) ON wicket.actions TO backend', 'severity, object'),
          'warning|TABLE wicket.actions', 'a grant that gives a host more than was installed is a warning');
SELECT is(findings_after('GRANT wicket_host TO model; GRANT SELECT (name) ON wicket.actions TO model', 'severity'),
          'error', 'a role that does not inherit the host''s rights counts as a client');
SELECT fix_mends('GRANT ALL ON wicket_private.tokens TO PUBLIC; GRANT USAGE ON SCHEMA wicket_private TO model');
SELECT * FROM finish();
