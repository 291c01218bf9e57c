SELECT no_plan();
\ir tenants.psql
SELECT wicket.grant_role('t:cy', 'owner') AS granted \gset
INSERT INTO wicket.capability_settings VALUES ('t:ana', 'spare', false);
INSERT INTO wicket.connectors VALUES ('t:ana', 'mailbox', true);
SELECT * FROM wicket.issue_code('t:ana', 'guest', NULL, '{mail}', '{research}', '{wiki://private/**}') \gset
SELECT tests.visitor(:'code') AS visitor \gset
SELECT tests.gives(:'visitor', $$SELECT (wicket.use_capability('book')).effect$$, 'allow');
SELECT id AS own_role FROM wicket.roles WHERE owner_id = 't:bo' \gset

CREATE VIEW relations AS
SELECT 'wicket.' || name AS name,
       CASE WHEN name = 'owners' THEN $$id = 't:ana'$$
            WHEN name LIKE '%denials' THEN 'true'
            ELSE $$owner_id = 't:ana'$$ END AS of_ana
FROM unnest('{owners,capability_settings,connectors,prompts,skills,mcp_servers,roles,role_capabilities,role_skills,
              role_mcp_servers,role_corpus_uris,access_codes,role_snapshots,code_capability_denials,code_skill_denials,
              code_corpus_denials,code_members,capability_calls}'::text[]) AS name;

CREATE FUNCTION readable(who text) RETURNS text LANGUAGE sql
RETURN (SELECT coalesce(string_agg(name, ' '), '') FROM relations
        WHERE tests.run(who, format('SELECT count(*) FROM %s WHERE %s', name, of_ana)) <> '0');

SELECT is(readable('user t:ana'), (SELECT string_agg(name, ' ') FROM relations), 'an owner has rows in every relation');
SELECT tests.gives('user t:ana', format('SELECT count(*) > 0 FROM %s', name), 'true') FROM relations;
SELECT is(readable('user t:bo'), '', 'another site owner reads none of a site''s rows');
SELECT is(readable('user t:cy'), '', 'a user with the owner role reads none of a site''s rows');
SELECT is(readable(:'visitor'), '', 'a visitor reads none of a site''s rows');
SELECT is(readable('client'), '', 'an unbound client reads none of a site''s rows');
SELECT is(readable('host'), 'wicket.owners wicket.connectors', 'the unbound host reads what it keeps');
SELECT tests.gives(:'visitor', 'SELECT count(*) FROM wicket.capabilities', '0');
SELECT tests.gives('user t:bo', 'SELECT count(*) FROM wicket.capabilities', '4');
SELECT matches(tests.run('user t:bo', format('DELETE FROM %s WHERE %s', name, of_ana)), '^(0 rows|ERROR (42501|55000))$',
               'another owner deletes nothing from ' || name)
FROM relations;

-- Everything that a client is told, with the value that it supplied taken out.
CREATE FUNCTION answer(statement text, value text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    detail text;
    hint text;
    broken text;
BEGIN
    PERFORM tests.become('user t:bo');
    EXECUTE format(statement, value);
    RESET ROLE;
    RETURN 'accepted ' || value;
EXCEPTION WHEN OTHERS THEN
    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT, broken = CONSTRAINT_NAME;
    RETURN replace(concat_ws('|', SQLSTATE, SQLERRM, detail, hint, broken), value, '?');
END
$$;

CREATE TABLE probes AS
SELECT replace(statement, 'OWN_ROLE', quote_literal(:'own_role')) AS statement, sqlstate, taken,
       CASE WHEN taken = 't:ana' THEN 't:nobody' ELSE gen_random_uuid()::text END AS missing
FROM (SELECT (SELECT id::text FROM wicket.roles WHERE owner_id = 't:ana') AS role,
             (SELECT id::text FROM wicket.skills WHERE owner_id = 't:ana') AS skill,
             (SELECT id::text FROM wicket.prompts WHERE owner_id = 't:ana') AS prompt,
             (SELECT id::text FROM wicket.mcp_servers WHERE owner_id = 't:ana') AS server) AS ana,
LATERAL (VALUES
    ($$INSERT INTO wicket.roles (id, owner_id, name) VALUES (%L, 't:bo', 'new')$$, '42501', role),
    ($$UPDATE wicket.roles SET id = %L$$, '23000', role),
    ($$INSERT INTO wicket.skills (id, owner_id, name) VALUES (%L, 't:bo', 'new')$$, '42501', skill),
    ($$INSERT INTO wicket.roles (owner_id, name) VALUES (%L, 'guest')$$, '42501', 't:ana'),
    ($$INSERT INTO wicket.connectors VALUES (%L, 'mailbox', true) ON CONFLICT DO NOTHING$$, '42501', 't:ana'),
    ($$INSERT INTO wicket.capability_settings VALUES (%L, 'spare', false)$$, '42501', 't:ana'),
    ($$UPDATE wicket.roles SET prompt_id = %L$$, '23503', prompt),
    ($$INSERT INTO wicket.role_capabilities VALUES (%L, 'book')$$, '23503', role),
    ($$INSERT INTO wicket.role_corpus_uris VALUES (%L, 'wiki://**', 't:bo') ON CONFLICT DO NOTHING$$, '23503', role),
    ($$UPDATE wicket.role_corpus_uris SET role_id = %L$$, '23000', role),
    ($$INSERT INTO wicket.role_skills VALUES (OWN_ROLE, %L)$$, '23503', skill),
    ($$UPDATE wicket.role_mcp_servers SET mcp_server_id = %L$$, '23503', server),
    ($$INSERT INTO wicket.access_codes (owner_id, assumed_role_id) VALUES ('t:bo', %L)$$, '23503', role),
    ($$INSERT INTO wicket.access_codes (owner_id, assumed_role_id, deny_skill_ids)
       VALUES ('t:bo', OWN_ROLE, ARRAY[%L::uuid])$$, '22023', skill),
    ($$INSERT INTO wicket.access_codes (id, owner_id, assumed_role_id) VALUES (%L, 't:bo', OWN_ROLE)$$, '42501', :'code_id'),
    ($$INSERT INTO wicket.access_codes (slug, owner_id, assumed_role_id) VALUES (%L, 't:bo', OWN_ROLE)$$, '42501', :'slug'),
    ($$INSERT INTO wicket.code_members (code_id) VALUES (%L)$$, '42501', :'code_id'),
    ($$SELECT wicket.rotate_code(%L)$$, 'P0002', :'code_id'),
    ($$SELECT wicket.revoke_code(%L)$$, 'P0002', :'code_id'),
    ($$SELECT wicket.issue_code(%L, 'guest')$$, '42501', 't:ana'),
    ($$SELECT wicket.define_visitor_role(%L, 'guest')$$, '42501', 't:ana')
) AS probe (statement, sqlstate, taken);

SELECT is(answer(statement, taken), sqlstate || substr(answer(statement, missing), 6),
          'another''s is like none: ' || regexp_replace(statement, '\s+', ' ', 'g'))
FROM probes;

SELECT tests.gives('user t:bo', format($$INSERT INTO wicket.role_capabilities VALUES (%L, 'spare')$$, :'own_role'), '1 rows');
SELECT tests.gives('user t:bo', format($$INSERT INTO wicket.access_codes (owner_id, assumed_role_id) VALUES ('t:bo', %L)$$,
                                       :'own_role'), '1 rows');
SELECT is(tests.effective(id), 'book files mail research search spare', 'a plain INSERT freezes a code too')
FROM wicket.access_codes WHERE owner_id = 't:bo';
SELECT tests.gives('operator', format($$INSERT INTO wicket.access_codes (owner_id, assumed_role_id, stored_at)
                                        VALUES ('t:bo', %L, now())$$, :'own_role'), 'ERROR 42501',
                                        'a site owner''s INSERT cannot pass for a restore');
SELECT tests.gives('operator', format($$INSERT INTO wicket.role_skills SELECT %L, id FROM wicket.skills WHERE owner_id = 't:ana'$$,
                                      :'own_role'), 'ERROR 23503', 'not even the operator links two tenants');

SELECT tests.gives('user t:cy', $$INSERT INTO wicket.owners VALUES ('t:cy', 'cy')$$, 'ERROR 42501');
SELECT tests.gives('host', $$INSERT INTO wicket.owners VALUES ('t:cy', 'cy')$$, '1 rows');
SELECT tests.gives('host', $$INSERT INTO wicket.connectors VALUES ('t:ana', 'mailbox', false)
                             ON CONFLICT (owner_id, name) DO UPDATE SET connected = excluded.connected$$, '1 rows');
SELECT tests.gives('host', $$UPDATE wicket.owners SET handle = handle$$, 'ERROR 28000');
SELECT tests.gives('host', $$SELECT wicket.issue_code('t:ana', 'guest')$$, 'ERROR 28000');
SELECT tests.gives('user t:bo', $$UPDATE wicket.owners SET byoai_providers = '{acme}'$$, '1 rows');
SELECT tests.gives('user t:bo', $$INSERT INTO wicket.capabilities VALUES ('mine', true)$$, 'ERROR 42501');

SELECT tests.gives(:'visitor', format(statement, :'code_id'), 'ERROR 42501', 'visitor: ' || statement)
FROM unnest(ARRAY['SELECT wicket.snapshot_effective(%L)', $$SELECT wicket.explain_capability(%L, 'mail')$$,
                  'SELECT wicket.rotate_code(%L)', 'SELECT wicket.revoke_code(%L)', 'SELECT wicket.session_meta()',
                  'SELECT wicket.session_rules()', 'SELECT wicket.narrow_code(%L)', $$SELECT wicket.find_code('a')$$,
                  'SELECT wicket.end_visitor_session(%L)', 'SELECT wicket.block_member(%L)',
                  $$SELECT wicket.preview_code(%L, 'wicket.users')$$,
                  $$SELECT wicket.issue_code('t:ana', 'guest')$$, $$SELECT wicket.locate_code('a')$$,
                  $$SELECT wicket.refill_gas('t:ana', 1)$$, $$SELECT wicket.gas_balance('t:ana')$$,
                  'SELECT wicket.record_usage(%L, 1)']) AS statement;

SELECT * FROM finish();
