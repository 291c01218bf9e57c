-- Defining actions.
SELECT no_plan();
CALL tests.add_people();

CREATE FUNCTION yes(wicket.actor, jsonb) RETURNS wicket.decision LANGUAGE sql STABLE RETURN wicket.allow('yes');
CREATE FUNCTION ask(wicket.actor, jsonb) RETURNS wicket.decision LANGUAGE sql STABLE RETURN wicket.hold('ask');
CREATE SCHEMA "Odd. ""one""";
GRANT USAGE ON SCHEMA "Odd. ""one""" TO PUBLIC;
CREATE FUNCTION "Odd. ""one"""."No.pe"(wicket.actor, jsonb) RETURNS wicket.decision
LANGUAGE sql IMMUTABLE RETURN wicket.deny('no');
CREATE FUNCTION is_volatile(wicket.actor, jsonb) RETURNS wicket.decision LANGUAGE sql RETURN wicket.allow('');
CREATE FUNCTION takes_json(wicket.actor, json) RETURNS wicket.decision LANGUAGE sql STABLE RETURN wicket.allow('');
CREATE FUNCTION gives_text(wicket.actor, jsonb) RETURNS text LANGUAGE sql STABLE RETURN 'allow';
CREATE FUNCTION gives_set(wicket.actor, jsonb) RETURNS SETOF wicket.decision LANGUAGE sql STABLE RETURN wicket.allow('');
CREATE FUNCTION pg_temp.fleeting(wicket.actor, jsonb) RETURNS wicket.decision LANGUAGE sql STABLE RETURN wicket.allow('');
CREATE FUNCTION withheld(wicket.actor, jsonb) RETURNS wicket.decision LANGUAGE sql STABLE RETURN wicket.allow('');
REVOKE EXECUTE ON FUNCTION withheld FROM PUBLIC;

CREATE FUNCTION reason_for(action text) RETURNS text LANGUAGE sql
RETURN tests.run('agent a', format('SELECT reason FROM wicket.guard_decide(%L)', action));

SELECT tests.gives('operator', format('SELECT wicket.define_action(%s)', arguments), 'ERROR ' || state)
FROM (VALUES ($$'x', 'is_volatile'$$, '22023'), ($$'x', 'takes_json'$$, '22023'), ($$'x', 'gives_text'$$, '22023'),
             ($$'x', 'gives_set'$$, '22023'), ($$'x', 'pg_temp.fleeting'$$, '22023'), ($$'x', NULL$$, '22023'),
             ($$'x', 'withheld'$$, '42501'), ($$'', 'yes'$$, '22023'), ($$NULL, 'yes'$$, '22023'),
             ($$repeat('x', 256), 'yes'$$, '54000'), ($$'x', 'yes', 0$$, '22023'), ($$'x', 'yes', -1$$, '22023'),
             ($$'x', 'yes', 1, '0'$$, '22023'), ($$'x', 'yes', may_answer => 'yes'$$, '22023'),
             ($$'x', 'yes', on_resolved => 'yes'$$, '22023')) AS bad (arguments, state);
SELECT tests.gives('operator', format($$SELECT wicket.declare_unguarded('x', %L)$$, reason), 'ERROR 22023')
FROM unnest(ARRAY[NULL, '', E' \n']) AS reason;
SELECT tests.gives('host', statement, 'ERROR 42501')
FROM unnest(ARRAY[$$SELECT wicket.define_action('x', 'yes')$$, $$SELECT wicket.declare_unguarded('x', 'why')$$,
                  'TABLE wicket.actions', 'TABLE wicket.unguarded_actions', 'DELETE FROM wicket.actions']) AS statement;
BEGIN;
SET LOCAL ROLE wicket_admin;
SELECT wicket.act_as_user('t:owner');
SELECT throws_ok($$SELECT wicket.define_action('x', 'yes')$$, '42501', NULL, 'an operator who has bound a user is none');
COMMIT;

SELECT tests.run('operator', $$SELECT wicket.declare_unguarded('x', 'harmless')$$);
SELECT tests.gives('operator', 'SELECT name, reason FROM wicket.unguarded_actions', 'x|harmless');
SELECT tests.run('operator', $$SELECT wicket.define_action('x', 'yes')$$);
SELECT is(reason_for('x'), 'yes', 'an unguarded action can become guarded');
SELECT is_empty('TABLE wicket.unguarded_actions');
SELECT tests.run('operator', $$SELECT wicket.define_action('x', '"Odd. ""one"""."No.pe"')$$);
SELECT is(reason_for('x'), 'no', 'defining again replaces, whatever the function is called');

SELECT tests.gives('operator', statement, expected)
FROM (VALUES ($$SELECT wicket.declare_unguarded('x', 'why')$$, 'ERROR 23000'),
             ($$UPDATE wicket.actions SET decide = NULL, unguarded_reason = 'why' WHERE name = 'x'$$, 'ERROR 23000'),
             ($$UPDATE wicket.actions SET unguarded_reason = 'why' WHERE name = 'x'$$, 'ERROR 23514'),
             ($$UPDATE wicket.actions SET decide = 'public.is_volatile' WHERE name = 'x'$$, 'ERROR 22023'),
             ($$UPDATE wicket.actions SET decide = 'yes' WHERE name = 'x'$$, 'ERROR 22023'),
             ($$UPDATE wicket.actions SET expires_in = '-1 year 367 days' WHERE name = 'x'$$, 'ERROR 22023'),
             ($$UPDATE wicket.actions SET permission = 'a,b' WHERE name = 'x'$$, 'ERROR 22023'),
             ($$UPDATE wicket.actions SET quorum = 0 WHERE name = 'x'$$, 'ERROR 22023'),
             (format($$INSERT INTO wicket.actions (name, unguarded_reason) VALUES ('y', %L)$$, tests.unicode('\200B', ' ')),
              'ERROR 22023'),
             ($$UPDATE wicket.actions SET decide_owner = 'wicket_host'$$, 'ERROR 42501'),
             ($$INSERT INTO wicket.actions (name) VALUES ('neither')$$, 'ERROR 23514'),
             ($$UPDATE wicket.actions SET decide = 'public.yes' WHERE name = 'x'$$, '1 rows')) AS t (statement, expected);
SELECT is(reason_for('x'), 'yes', 'a plain UPDATE takes effect');

BEGIN;
SELECT wicket.define_action('x', 'ask');
SELECT reason_for('x') AS inside \gset
ROLLBACK;
SELECT is(ARRAY[:'inside', reason_for('x')], ARRAY['ask', 'yes'], 'a transaction sees its own change, until it rolls back');

CREATE OR REPLACE FUNCTION yes(wicket.actor, jsonb) RETURNS wicket.decision LANGUAGE sql STABLE RETURN wicket.allow('new');
SELECT is(reason_for('x'), 'new', 'a replaced function is used at once');
ALTER FUNCTION yes VOLATILE;
SELECT is(reason_for('x'), 'guard_failure', 'a decide function that has become volatile is not used');
DROP FUNCTION yes;
SELECT is(reason_for('x'), 'guard_failure', 'a dropped function denies');
CREATE FUNCTION yes(wicket.actor, jsonb) RETURNS wicket.decision LANGUAGE sql STABLE RETURN wicket.allow('back');
SELECT is(reason_for('x'), 'back', 'the owner of a dropped decide function can create it again');
ALTER FUNCTION yes OWNER TO wicket_host;
SELECT is(reason_for('x'), 'guard_failure', 'another owner''s function of that name is not used');
UPDATE wicket.actions SET quorum = 2 WHERE name = 'x';
SELECT is(reason_for('x'), 'guard_failure', 'a change to another column does not adopt another owner''s function');
SELECT wicket.define_action('x', 'yes');
SELECT is(reason_for('x'), 'back', 'defining the action again adopts another owner''s function');

SELECT wicket.define_action('gone', 'ask');
SELECT reason_for('gone');
SELECT tests.gives('operator', $$DELETE FROM wicket.actions WHERE name = 'gone'$$, '1 rows');
SELECT is(reason_for('gone'), 'undefined_action', 'a deleted action denies');
SELECT results_eq('SELECT status FROM wicket.approvals', ARRAY['cancelled'], 'a deleted action''s approvals have ended');
SELECT results_eq($$SELECT event FROM wicket.audit_log WHERE subject = 'gone' ORDER BY id$$,
                  ARRAY['actions.insert', 'actions.delete'], 'changes to actions are audited');

CALL wicket_private.define_built_in_action('built.in', 'ask');
SELECT is_empty($$SELECT FROM wicket.audit_log WHERE subject = 'built.in'$$, 'installing an action is not audited');
SELECT tests.gives('operator', $$DELETE FROM wicket.actions WHERE name = 'built.in'$$, 'ERROR 23000');
SELECT tests.run('operator', $$SELECT wicket.define_action('built.in', 'yes')$$);
SELECT is(reason_for('built.in'), 'back', 'a built-in action can be redefined');
SELECT results_eq($$SELECT origin FROM wicket.actions WHERE name = 'built.in'$$, ARRAY['redefined'],
                  'a built-in action that is redefined is marked for dumps');

CALL wicket_private.define_built_in_action('restored', 'ask');
INSERT INTO wicket.actions
SELECT (jsonb_populate_record(a, '{"name": "restored"}')).* FROM wicket.actions AS a WHERE name = 'built.in';
SELECT is(reason_for('restored'), 'back', 'a restored redefinition replaces the installed action');
SELECT is_empty($$SELECT FROM wicket.audit_log WHERE subject = 'restored'$$, 'a restored redefinition adds no audit row');

SELECT finish();
