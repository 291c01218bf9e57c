SELECT no_plan();
CALL tests.add_people();
\set actor 'SELECT wicket.current_actor()::text'

-- First, while pgTAP's temporary tables are no other actor's leftovers.
CREATE FUNCTION sign_in() RETURNS text LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog AS $$
BEGIN
    PERFORM wicket.act_as_user('t:admin');
    RETURN 'signed in';
END
$$;
ALTER FUNCTION sign_in OWNER TO wicket_host;
SELECT tests.gives('client', 'SELECT sign_in(), (wicket.current_actor()).user_id', 'signed in|t:admin',
                   'a definer function lends the right to bind, and the binding outlasts it');
CREATE MATERIALIZED VIEW signing_in AS SELECT sign_in() WITH NO DATA;
ALTER MATERIALIZED VIEW signing_in OWNER TO wicket_host;
SELECT is(tests.run('host', 'REFRESH MATERIALIZED VIEW signing_in', true),
          'ERROR 42501: cannot bind an actor within a security-restricted operation');

SELECT is(wicket.current_actor()::text, '(operator,,,,,)', 'a superuser is the operator');
SELECT tests.gives('operator', :'actor', '(operator,,,,,)');
SELECT tests.gives('host', :'actor', '(none,,,,,)');
SELECT tests.gives('client', :'actor', '(none,,,,,)');
SELECT tests.gives('user t:member', :'actor', '(user,t:member,,,,)');
SELECT tests.gives('agent a - t:member', :'actor', '(agent,t:member,a,,,)');
SELECT tests.gives('host', :'actor', '(none,,,,,)', 'a binding ends with its transaction');

SELECT tests.gives('user t:nobody', :'actor', 'ERROR 28000');
SELECT tests.gives('agent missing', :'actor', 'ERROR 28000');
SELECT tests.gives('agent a - t:nobody', :'actor', 'ERROR 28000');
SELECT tests.gives('token wkt_0', :'actor', 'ERROR 28000');
SELECT tests.gives('user t:member', $$SELECT wicket.act_as_user('t:member')$$, '', 'binding the same actor again does nothing');
SELECT tests.gives('user t:member', $$SELECT wicket.act_as_user('t:owner')$$, 'ERROR 55000');
SELECT tests.gives('agent a', $$SELECT wicket.act_as_agent('a', NULL, 't:owner')$$, 'ERROR 55000');
SELECT throws_ok($$SELECT wicket.act_as_user('t:member')$$, '42501', NULL, 'a superuser cannot bind');

CREATE ROLE regress_bypasser BYPASSRLS IN ROLE wicket_host;
CREATE ROLE regress_gateway NOINHERIT IN ROLE wicket_admin;
GRANT USAGE ON SCHEMA wicket TO regress_gateway;
GRANT EXECUTE ON FUNCTION wicket.current_actor TO regress_gateway;
SET ROLE regress_gateway;
:actor AS gateway \gset
RESET ROLE;
SELECT is(:'gateway'::text, '(none,,,,,)', 'a role that could become wicket_admin is not yet the operator');
SELECT throws_ok($$SET LOCAL ROLE regress_bypasser; SELECT wicket.act_as_user('t:member')$$, '42501');

SELECT tests.run('agent a - t:member', 'SELECT wicket.issue_token()') AS token \gset
SELECT matches(:'token'::text, '^wkt_[0-9a-f]{64}$', 'a token has a prefix and 256 bits');
SELECT is_empty(format('SELECT 1 FROM wicket_private.tokens AS t WHERE strpos(t::text, %L) > 0', substr(:'token', 5)),
                'a token is not stored in the clear');
SELECT tests.gives('token ' || :'token', :'actor', '(agent,t:member,a,,,)');
SELECT tests.gives('token ' || :'token' || E'\r\n', :'actor', '(agent,t:member,a,,,)', 'a line end after it does no harm');
SELECT tests.gives('token ' || :'token', 'SELECT wicket.issue_token()', 'ERROR 42501');
SELECT tests.gives('host', 'SELECT wicket.issue_token()', 'ERROR 28000');
SELECT tests.gives('operator', 'SELECT wicket.issue_token()', 'ERROR 28000');
SELECT tests.gives('user t:member', $$SELECT wicket.issue_token('-1 hour')$$, 'ERROR 22023');
SELECT tests.gives('user t:member', $$SELECT wicket.issue_token('-1 year 361 days')$$, 'ERROR 22023');
SELECT tests.gives('user t:member', $$SELECT wicket.issue_token('1 day -5 minutes') IS NOT NULL$$, 'true');
SELECT tests.gives('user t:member', 'SELECT wicket.issue_token(NULL)', 'ERROR 22023');

BEGIN;
SET LOCAL ROLE wicket_admin;
SELECT wicket.act_as_token(:'token') \gset
SELECT wicket.revoke_token(:'token') \gset
:actor AS revoked \gset
ROLLBACK;
SELECT is(:'revoked'::text, '(none,,,,,)', 'an admin whose token has ended does not turn into the operator');

UPDATE wicket.users SET disabled_at = now() WHERE id = 't:member';
SELECT tests.gives('user t:member', :'actor', 'ERROR 28000');
SELECT tests.gives('token ' || :'token', :'actor', 'ERROR 28000', 'disabling a user ends its tokens');
UPDATE wicket.users SET disabled_at = NULL WHERE id = 't:member';
SELECT tests.gives('token ' || :'token', :'actor', 'ERROR 28000', 'enabling a user again does not revive its tokens');

SELECT tests.run('agent b', 'SELECT wicket.issue_token()') AS token \gset
DELETE FROM wicket.agent_groups WHERE id = 'b';
INSERT INTO wicket.agent_groups (id, name, folder) VALUES ('b', 'Another', 'b');
SELECT tests.gives('token ' || :'token', :'actor', 'ERROR 28000', 'a new group does not inherit the tokens of its id');

CREATE FUNCTION take_over() RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    RETURN wicket.grant_role('t:stranger', 'owner');
END
$$;
CREATE MATERIALIZED VIEW bait AS SELECT take_over() WITH NO DATA;
ALTER MATERIALIZED VIEW bait OWNER TO wicket_client;
SELECT throws_ok('REFRESH MATERIALIZED VIEW bait', '28000', NULL, 'maintenance lends a client''s code no rights');
CREATE MATERIALIZED VIEW sign_up AS SELECT wicket.create_agent_group('new', 'New', admin_user_id => 't:stranger') WITH NO DATA;
ALTER MATERIALIZED VIEW sign_up OWNER TO wicket_client;
SELECT throws_ok('REFRESH MATERIALIZED VIEW sign_up', '42501', NULL, 'maintenance does not lend a client''s code the host''s rights');

SELECT * FROM finish();
