-- Each row of the manual's table of decisions, through guard_check, a guarded row and guard_decide.
SELECT no_plan();
CALL tests.add_people();
CREATE TABLE rule (says text);
INSERT INTO rule VALUES ('hold');
CREATE FUNCTION by_rule(wicket.actor, jsonb) RETURNS wicket.decision LANGUAGE plpgsql STABLE AS $$
BEGIN
    CASE (SELECT says FROM rule)
        WHEN 'allow' THEN RETURN wicket.allow('routine');
        WHEN 'hold' THEN RETURN wicket.hold('ask');
        WHEN 'deny' THEN RETURN wicket.deny('never');
        WHEN 'ask a ghost' THEN RETURN wicket.hold('ask', 't:ghost');
        WHEN 'nothing' THEN RETURN NULL;
        WHEN 'no effect' THEN RETURN ROW(NULL, 'so', NULL, NULL)::wicket.decision;
    END CASE;
END
$$;
SELECT wicket.define_action('pay', 'by_rule', group_key => 'team', amount_key => 'cents'),
       wicket.declare_unguarded('look', 'harmless'), wicket.declare_unguarded('dropped', 'harmless');
CREATE TABLE pay (team text, cents integer);
CREATE TABLE look (LIKE pay);
CREATE TABLE dropped (LIKE pay);
GRANT INSERT ON pay, look, dropped TO wicket_client;
SELECT wicket.guard_table(t::regclass, t, '{team,cents}') FROM unnest('{pay,look,dropped}'::text[]) AS t;
SELECT wicket.drop_action('dropped');

CREATE FUNCTION payload(cents integer, team text DEFAULT 'a') RETURNS jsonb LANGUAGE sql
RETURN jsonb_build_object('team', team, 'cents', cents);
CREATE FUNCTION id_of(cents integer) RETURNS uuid LANGUAGE sql SECURITY DEFINER
RETURN (SELECT id FROM wicket.approvals WHERE payload = payload(cents) ORDER BY created_at DESC LIMIT 1);

-- Asks in one of the three ways, and rolls back. A row that is allowed has no reason.
CREATE FUNCTION verdict(way text, who text, action text, payload jsonb, grant_id uuid) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    result text;
    field text;
BEGIN
    PERFORM tests.become(who);
    IF way = 'a guarded row' THEN
        EXECUTE format('INSERT INTO %1$I SELECT * FROM jsonb_populate_record(NULL::%1$I, $1)', action) USING payload;
        result := 'allow';
    ELSE
        EXECUTE format($q$SELECT effect || ' ' || reason FROM wicket.%I($1, $2, $3)$q$, way) INTO result USING action, payload, grant_id;
    END IF;
    RAISE transaction_rollback;
EXCEPTION WHEN transaction_rollback THEN
    RETURN result;
WHEN insufficient_privilege THEN
    GET STACKED DIAGNOSTICS field = CONSTRAINT_NAME;
    RETURN CASE field WHEN 'wicket_hold' THEN 'hold ' WHEN 'wicket_deny' THEN 'deny ' END || split_part(SQLERRM, ': ', 2);
END
$$;

-- A row cannot pass a grant, so it is asked only where it would find the same one.
CREATE FUNCTION decides(name text, expected text, payload jsonb, grant_id uuid DEFAULT NULL,
                        who text DEFAULT 'agent a', action text DEFAULT 'pay', by_row boolean DEFAULT true)
RETURNS SETOF text LANGUAGE sql
BEGIN ATOMIC
    SELECT is(verdict(way, who, action, payload, grant_id),
              CASE WHEN way = 'a guarded row' AND expected ~ '^allow' THEN 'allow' ELSE expected END, name || ', through ' || way)
    FROM unnest(ARRAY['guard_check', 'guard_decide', CASE WHEN by_row THEN 'a guarded row' END]) AS way WHERE way IS NOT NULL;
END;
CREATE FUNCTION ask(cents integer, grant_id uuid DEFAULT NULL) RETURNS text LANGUAGE sql
RETURN tests.run('agent a', format('SELECT reason FROM wicket.guard_decide(''pay'', payload(%s), %L)', cents, grant_id));
CREATE FUNCTION answer(cents integer, button text, more text DEFAULT '') RETURNS text LANGUAGE sql
RETURN tests.run('user t:admin', format('SELECT wicket.%s(id_of(%s) %s)', button, cents, more));

-- 1 and 6 to 8 are grants, 2 is spent, 3 rejected, 4 open, and 5 stands.
SELECT ask(cents) FROM generate_series(1, 8) AS cents;
SELECT answer(cents, 'approve') FROM unnest('{1,2,6,7,8}'::integer[]) AS cents;
SELECT answer(3, 'reject'), answer(5, 'approve', $$, remember_for => '1 hour'$$);
SELECT ask(2, id_of(2)), ask(5, id_of(5));
SELECT tests.run('agent a', $$SELECT wicket.issue_token(actions => '{look}')$$) AS looker \gset

SELECT decides('with no actor it is denied', 'deny no_actor', payload(10), who => 'host');
SELECT decides('an unknown action is denied', 'deny undefined_action', payload(10), action => 'dropped');
SELECT decides('another''s group is not permitted', 'deny not_permitted', payload(-1, 'b'));
SELECT decides('a missing group is not permitted', 'deny not_permitted', payload(10, NULL));
SELECT decides('what the agent''s user lacks is not permitted', 'deny not_permitted', payload(10), who => 'agent a - t:member_b');
SELECT decides('what the token lacks is not permitted, grant or no grant', 'deny not_permitted', payload(1), id_of(1), 'token ' || :'looker');
SELECT decides('a negative amount is denied', 'deny invalid_amount', payload(-1));
SELECT decides('a missing amount is denied', 'deny invalid_amount', payload(NULL));
SELECT decides('an amount that is no number is denied', 'deny invalid_amount', '{"team": "a", "cents": "NaN"}', by_row => false);
UPDATE rule SET says = 'an error';
SELECT decides('a function that fails denies', 'deny guard_failure', payload(1), id_of(1));
UPDATE rule SET says = 'nothing';
SELECT decides('a function that returns NULL denies', 'deny guard_failure', payload(10));
UPDATE rule SET says = 'no effect';
SELECT decides('a function that returns no effect denies', 'deny guard_failure', payload(10));
ALTER FUNCTION by_rule RENAME TO elsewhere;
SELECT decides('a function that is gone denies', 'deny guard_failure', payload(10));
ALTER FUNCTION elsewhere RENAME TO by_rule;

UPDATE rule SET says = 'deny';
SELECT decides('a deny beats a grant', 'deny never', payload(1), id_of(1));
SELECT decides('a deny beats a standing approval', 'deny never', payload(5));
SELECT ask(1, id_of(1));
SELECT is(wicket.approval_status(id_of(1)), 'approved', 'a denied request leaves its grant unspent');

UPDATE rule SET says = 'allow';
SELECT decides('a spent grant is refused though the rule allows', 'deny already_spent', payload(2), id_of(2), by_row => false);
SELECT decides('what the function allows is allowed', 'allow routine', payload(10));
SELECT decides('an unguarded action is allowed', 'allow harmless', payload(10), action => 'look');
SELECT decides('an allow needs no valid grant', 'allow routine', payload(10), id_of(2));
SELECT decides('an allow beats a rejection', 'allow routine', payload(3));
SELECT tests.run('agent a', $$SELECT wicket.guard_check('pay', payload(6))$$);
SELECT is(wicket.approval_status(id_of(6)), 'approved', 'guard_check spends no grant');
SELECT ask(6), ask(7, gen_random_uuid()), tests.run('agent a', $$INSERT INTO pay VALUES ('a', 8)$$);
SELECT is(wicket.approval_status(id_of(6)), 'spent', 'an allowed request spends the grant that it did not pass');
SELECT is(wicket.approval_status(id_of(7)), 'spent', 'an allowed request spends its grant though it passed another id');
SELECT is(wicket.approval_status(id_of(8)), 'spent', 'an allowed row spends its grant');
SELECT is(ask(8, id_of(8)), 'already_spent', 'the grant of an allowed row does not pay again');
UPDATE rule SET says = 'hold';
SELECT tests.run('user t:member', $$SELECT wicket.guard_decide('pay', payload(9))$$);
SELECT answer(9, 'approve');
UPDATE rule SET says = 'allow';
SELECT tests.run('user t:member', $$SELECT wicket.guard_decide('pay', payload(9))$$);
SELECT is(wicket.approval_status(id_of(9)), 'spent', 'a user''s allowed request spends its grant too');

UPDATE rule SET says = 'hold';
SELECT decides('a spent grant is refused', 'deny already_spent', payload(2), id_of(2), by_row => false);
SELECT decides('another request''s grant is invalid', 'deny invalid_grant', payload(10), id_of(1), by_row => false);
SELECT decides('an open request is no grant', 'deny invalid_grant', payload(4), id_of(4), by_row => false);
SELECT decides('a valid grant allows', 'allow approved', payload(1), id_of(1));
SELECT decides('a rejected request is denied', 'deny rejected', payload(3));
SELECT decides('an open request is held', 'hold ask', payload(4));
SELECT decides('a grant that is not passed leaves the request held', 'hold ask', payload(1), by_row => false);
SELECT tests.gives('agent a', format($$SELECT approval_id FROM wicket.%s('pay', payload(%s))$$, way, cents), id_of(cents)::text,
                   format('%s names the %s approval again', way, wicket.approval_status(id_of(cents))))
FROM unnest('{guard_check,guard_decide}'::text[]) AS way, unnest('{1,4}'::integer[]) AS cents;
SELECT decides('a standing approval allows', 'allow standing_approval', payload(5));
SELECT decides('what the function holds is held', 'hold ask', payload(10));
SELECT tests.gives('agent a', $$SELECT approval_id FROM wicket.guard_check('pay', payload(10))$$, 'NULL', 'guard_check opens no approval');
UPDATE rule SET says = 'ask a ghost';
SELECT decides('a hold that no one may answer is denied', 'deny no_approver', payload(10));

SELECT wicket.define_budget('cap', 'pay', 0, 'agent', '1 day', 'deny');
UPDATE rule SET says = 'allow';
SELECT decides('a budget denies what the function allows', 'deny over_budget', payload(10));
UPDATE rule SET says = 'hold';
SELECT decides('an invalid grant is reported before a budget', 'deny invalid_grant', payload(10), id_of(1), by_row => false);
SELECT decides('a budget that denies beats a grant', 'deny over_budget', payload(1), id_of(1));
SELECT decides('a budget that denies beats a standing approval', 'deny over_budget', payload(5));
SELECT decides('a budget that denies is reported before a rejection', 'deny over_budget', payload(3));

SELECT wicket.define_budget('cap', 'pay', 0, 'agent', '1 day', 'hold');
SELECT decides('a grant lifts a budget that holds', 'allow approved', payload(1), id_of(1));
SELECT decides('a budget that holds beats a standing approval', 'hold over_budget', payload(5));
SELECT decides('a budget that holds gives the reason for a hold', 'hold over_budget', payload(10));
UPDATE rule SET says = 'allow';
SELECT decides('a budget holds what the function allows', 'hold over_budget', payload(10));
SELECT decides('a grant lifts a budget''s hold of an allow', 'allow approved', payload(1), id_of(1));
SELECT decides('a rejection denies what a budget would hold', 'deny rejected', payload(3));
SELECT wicket.drop_budget('cap');

UPDATE rule SET says = 'hold';
CREATE FUNCTION cut_off() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER AS $$
BEGIN
    UPDATE wicket.users SET disabled_at = now() WHERE id = NEW.user_id;
    RETURN NULL;
END
$$;
CREATE TRIGGER cut_off AFTER INSERT ON wicket.approval_answers FOR EACH ROW EXECUTE FUNCTION cut_off();
ALTER FUNCTION cut_off SET session_replication_role = replica;
SELECT is(answer(4, button, more), 'ERROR 28000', 'an approver who is cut off in the course of an answer is told so: ' || button)
FROM (VALUES ('approve', $$, remember_for => '1 hour'$$), ('reject', ''), ('await_reason', '')) AS answers (button, more);
DROP FUNCTION cut_off CASCADE;

SELECT count(ask(cents)) FROM generate_series(101, 199) AS cents;
SELECT decides('a request past the hundredth is denied', 'deny too_many_pending', payload(10));
SELECT decides('one of the hundred is still held', 'hold ask', payload(4));
SELECT decides('a standing approval needs no room among the hundred', 'allow standing_approval', payload(5));

SELECT finish();
