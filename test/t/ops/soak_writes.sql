-- The second part of soak.pl: writing calls, on a few groups and users that keep being deleted and made again.
--
-- A call with a place shares its transaction with others, in the order of docs/operations.md. One with none is alone.
-- In a call, $1 is a user, $2 a group and $3 a chat. Calls that follow one another have different ones.
CREATE TABLE calls (actor text, place integer, call text, weight integer DEFAULT 1);
CREATE TABLE calls_made (call text);
-- What was allowed. A key here makes an error of anything that is spent twice.
CREATE TABLE spends (approval_id uuid PRIMARY KEY);
CREATE TABLE tips (agent text);
CREATE TABLE proofs (call text);
CREATE TABLE spent_proofs (call text PRIMARY KEY);
-- The secrets that calls have returned.
CREATE TABLE secrets (id serial PRIMARY KEY, kind text, secret text);
GRANT ALL ON calls, calls_made, spends, tips, proofs, spent_proofs, secrets, secrets_id_seq TO worker;

SELECT wicket.create_agent_group('org', 'org'), wicket.define_role('helper', '{read}', 'org');
SELECT wicket.define_action('buy', 'decide'), wicket.define_budget('buys', 'buy', 1000000, 'agent', '1 hour');
SELECT wicket.define_action('rush', 'decide', expires_in => '50 ms');
INSERT INTO wicket.users (id) VALUES ('t:site');
INSERT INTO wicket.owners VALUES ('t:site', 'site');
SELECT wicket.define_visitor_role('t:site', unnest('{guest,public}'::text[]), '{c1,c2}');
SELECT wicket.declare_unguarded('tip', 'only its budget limits it');
CREATE FUNCTION echo(actor wicket.actor, args jsonb) RETURNS jsonb LANGUAGE sql RETURN args;

-- Agents write to pages and orders. The other tables gain and lose their protection.
CREATE TABLE pages (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), g text);
CREATE TABLE orders (cents integer);
CREATE TABLE folders (id integer PRIMARY KEY, g text);
CREATE TABLE drafts (g text, uri text, folder_id integer REFERENCES folders);
CREATE TABLE leaflets (body text);
SELECT wicket.protect_by_agent_group('pages', 'g', write_permission => 'read'), wicket.protect_by_agent_group('folders', 'g');
GRANT SELECT, INSERT ON pages, leaflets TO wicket_client;
SELECT format('ALTER TABLE %I OWNER TO worker', unnest('{orders,folders,drafts,leaflets}'::text[])) \gexec

CREATE PROCEDURE begin_round(new_proofs text[]) LANGUAGE plpgsql AS $$
BEGIN
    TRUNCATE tips, proofs, pages;
    INSERT INTO proofs SELECT unnest(new_proofs);
    PERFORM wicket.drop_budget('tips'), wicket.prune_audit(now());
    PERFORM wicket.define_budget('tips', 'tip', 3, 'agent', '1 day', 'deny');
    INSERT INTO secrets (kind, secret) SELECT 'code', code FROM wicket.issue_code('t:site', 'guest', max_turns => 2, quotas => '{"c1": 3}');
    INSERT INTO secrets (kind, secret) SELECT 'visit', token FROM wicket.redeem_code(recent('code'), any_address());
END
$$;

CREATE FUNCTION any_address() RETURNS inet LANGUAGE sql RETURN inet '10.0.0.0' + pick(10000000);
CREATE FUNCTION recent(of_kind text) RETURNS text LANGUAGE sql
RETURN (SELECT secret FROM (SELECT secret FROM secrets WHERE kind = of_kind ORDER BY id DESC LIMIT 2) AS s ORDER BY random() LIMIT 1);
CREATE FUNCTION keep(kind text, secret text) RETURNS void LANGUAGE sql
BEGIN ATOMIC
    INSERT INTO secrets (kind, secret) SELECT kind, secret WHERE secret IS NOT NULL;
END;

CREATE FUNCTION use_proof(prefix text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    proof constant text := (SELECT call FROM proofs WHERE starts_with(call, prefix) ORDER BY random() LIMIT 1);
BEGIN
    EXECUTE format('INSERT INTO spent_proofs SELECT $1 FROM %s WHERE status = ''ok''', proof) USING proof;
END
$$;

-- The first part's codes get new strings in the same transaction, as its model expects.
CREATE FUNCTION before_invalidation() RETURNS void LANGUAGE sql
AS 'LOCK TABLE codes IN EXCLUSIVE MODE; INSERT INTO journal SELECT owner_id FROM codes';

-- In SQL, planning a call would already lock the table for writing.
CREATE FUNCTION after_invalidation() RETURNS void LANGUAGE plpgsql AS 'BEGIN UPDATE codes SET code = wicket.rotate_code(id); END';

-- The application's own upserts would wait for each other in an order of their own.
CREATE FUNCTION bring_back(u text, g text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    -- In a statement of its own, so that the next one sees the last holder's work.
    IF NOT pg_try_advisory_xact_lock(1) THEN
        RETURN;
    END IF;
    -- With no look first, so that it meets deletions that have yet to commit.
    BEGIN
        PERFORM wicket.create_agent_group(g, g, admin_user_id => u, parent_id => 'org');
    EXCEPTION WHEN unique_violation THEN
        RETURN;
    END;
    PERFORM wicket.create_team(g, g);
    INSERT INTO wicket.sessions (id, agent_group_id) VALUES (g, g);
END
$$;
SELECT wicket.ensure_user('c', unnest(some_of('', 6, 1)));
SELECT bring_back('c:' || i, 'x' || i), wicket.wire_chat('c', 'room' || i, 'x' || i, true, unknown_sender_policy => 'request_approval')
FROM generate_series(0, 2) AS i;

CREATE FUNCTION any_request(of_status text, of_action text DEFAULT '%') RETURNS uuid LANGUAGE sql
RETURN (SELECT id FROM wicket.approvals WHERE status = of_status AND action <> 'act' AND action LIKE of_action ORDER BY random() LIMIT 1);
CREATE FUNCTION any_code() RETURNS uuid LANGUAGE sql
RETURN (SELECT id FROM wicket.access_codes WHERE owner_id = 't:site' ORDER BY created_at DESC LIMIT 1);
CREATE FUNCTION any_visit() RETURNS wicket_private.visitor_sessions LANGUAGE sql SECURITY DEFINER
RETURN (SELECT v FROM wicket_private.visitor_sessions AS v WHERE owner_id = 't:site' ORDER BY created_at DESC OFFSET pick(3) LIMIT 1);
CREATE FUNCTION any_member() RETURNS uuid LANGUAGE sql
RETURN (SELECT id FROM wicket.code_members WHERE owner_id = 't:site' ORDER BY created_at DESC OFFSET pick(2) LIMIT 1);

INSERT INTO calls VALUES
    ('agent', 2, $$SELECT wicket.guard_decide('buy', jsonb_build_object('cents', pick(50)))$$),
    ('agent', 2, $$SELECT wicket.guard_ask('buy', jsonb_build_object('cents', pick(50)))$$),
    ('agent', 2, $$SELECT wicket.guard_call('rush', jsonb_build_object('cents', pick(50)))$$),
    ('agent', 2, $$SELECT wicket.guard_decide('rush', jsonb_build_object('cents', pick(50)))$$),
    ('agent', 2, $$SELECT keep('token', wicket.issue_token())$$),
    ('agent', 1, $$INSERT INTO tips SELECT (wicket.current_actor()).agent_group_id FROM wicket.guard_decide('tip') WHERE effect = 'allow'$$),
    ('agent', 2, $$SELECT wicket.guard_decide('spare', jsonb_build_object('cents', pick(5)))$$),
    ('agent', 2, $$SELECT wicket.dispatch('groups-update', jsonb_build_object('name', 'name ' || pick(3)))$$),
    ('agent', 2, $$SELECT wicket.dispatch('tasks-echo')$$),
    ('agent', 2, $$SELECT wicket.run_sql(format('INSERT INTO pages (g) VALUES (%L)', (wicket.current_actor()).agent_group_id), allow_writes => true)$$),
    ('agent', 3, $$SELECT wicket.run_sql(payload ->> 'sql', allow_writes => true, approval_id => id)
                   FROM wicket.approvals WHERE id = (SELECT any_request('approved', 'sql.write'))$$),
    ('agent', 3, $$SELECT wicket.dispatch(payload ->> 'command', payload -> 'args', id)
                   FROM wicket.approvals WHERE id = (SELECT any_request('approved', 'commands.run'))$$),
    ('visitor', 1, $$SELECT wicket.take_turn()$$),
    ('visitor', 2, $$SELECT wicket.use_capability('c' || 1 + pick(2)), wicket.use_capability('c' || 1 + pick(2))$$),
    ('visitor', 3, $$SELECT wicket.guard_decide('buy', jsonb_build_object('cents', pick(50)))$$),
    ('user', 3, $$SELECT wicket.approve_channel(any_request('pending', 'channels.register'), $2)$$),
    ('agent', 3, $$INSERT INTO spends SELECT a.id FROM wicket.approvals AS a, wicket.guard_decide(a.action, a.payload, a.id) AS d
                   WHERE a.id = (SELECT any_request('approved', 'buy')) AND (d.effect, d.approval_id) = ('allow', a.id)$$),
    ('agent', 3, $$SELECT wicket.cancel_approval(any_request('pending'))$$),
    ('user', 2, $$SELECT wicket.guard_decide('buy', jsonb_build_object('cents', pick(50)))$$),
    ('user', 3, $$SELECT wicket.approve(any_request('pending'))$$),
    ('user', 3, $$SELECT wicket.approve(any_request('pending', 'buy'), remember_for => '1 hour', max_uses => 2)$$),
    ('user', 3, $$SELECT wicket.reject(any_request('pending', 'buy'))$$),
    ('user', 3, $$SELECT wicket.await_reason(any_request('pending', 'buy'))$$),
    ('user', 4, $$SELECT wicket.add_member($1, $2)$$),
    ('user', 4, $$SELECT wicket.remove_member($1, $2)$$),
    ('operator', 1, $$SELECT wicket.ensure_user('c', substr($1, 3), 'name ' || pick(3))$$),
    ('operator', 3, $$SELECT wicket.approve_as('t:root', any_request('pending', 'senders.admit'))$$),
    ('operator', 3, $$SELECT wicket.approve_as('t:root', any_request('pending', 'channels.register'), $2)$$),
    ('operator', 3, $$SELECT wicket.approve_as('t:root', any_request('pending', 'buy'))$$),
    ('operator', 3, $$SELECT wicket.reject_as('t:root', any_request('pending'))$$),
    ('operator', 4, $$SELECT wicket.add_member($1, $2)$$),
    ('operator', 4, $$SELECT wicket.remove_member($1, $2)$$),
    ('operator', 4, $$SELECT wicket.grant_role($1, 'admin', $2)$$),
    ('operator', 4, $$SELECT wicket.revoke_role($1, 'admin', $2)$$),
    ('operator', 4, $$SELECT wicket.add_team_member($1, $2)$$),
    ('operator', 4, $$SELECT wicket.remove_team_member($1, $2)$$),
    ('operator', 5, $$SELECT wicket.grant_agent_role('x' || pick(3), 'viewer', $2)$$),
    ('operator', 5, $$SELECT wicket.revoke_agent_role('x' || pick(3), 'viewer', $2)$$),
    ('operator', 5, $$SELECT wicket.define_role('helper', CASE pick(2) WHEN 0 THEN '{read}' ELSE '{read,write}' END::text[], 'org')$$),
    ('operator', 5, $$SELECT wicket.define_role('spare', '{read}', $2)$$),
    ('operator', 5, $$SELECT wicket.create_agent_group('y' || gen_random_uuid(), 'spare', parent_id => 'org')$$),
    ('operator', 5, $$SELECT wicket.create_team('y' || gen_random_uuid(), $2)$$),
    ('operator', 5, $$SELECT wicket.drop_role('spare', $2)$$),
    ('operator', 5, $$SELECT wicket.grant_role($1, 'helper', $2)$$),
    ('operator', 5, $$SELECT wicket.grant_team_role('x' || pick(3), 'viewer', $2)$$),
    ('operator', 5, $$SELECT wicket.revoke_team_role('x' || pick(3), 'viewer', $2)$$);

INSERT INTO calls (call, weight) VALUES
    ($$DELETE FROM wicket.agent_groups WHERE id = $2$$, 2),
    ($$DELETE FROM wicket.sessions WHERE id = $2$$, 2),
    ($$INSERT INTO wicket.sessions (id, agent_group_id)
       SELECT id, id FROM wicket.agent_groups WHERE id = $2 FOR KEY SHARE ON CONFLICT DO NOTHING$$, 6),
    ($$DELETE FROM wicket.users WHERE id = $1$$, 3),
    ($$DELETE FROM wicket.messaging_groups WHERE channel_type = 'c' AND platform_id = $3$$, 2),
    ($$DELETE FROM wicket.messaging_group_agents
       WHERE id = (SELECT id FROM wicket.messaging_group_agents WHERE agent_group_id = $2 ORDER BY random() LIMIT 1)$$, 2),
    ($$SELECT wicket.approve_as('t:root', any_request('pending'))$$, 4),
    ($$SELECT keep('code', code) FROM wicket.issue_code('t:site', 'guest', max_members => 3, max_turns => 2, quotas => '{"c1": 3}')$$, 3),
    ($$SELECT keep('visit', token) FROM wicket.redeem_code(recent('code'), any_address())$$, 5),
    ($$SELECT bring_back($1, $2)$$, 10),
    ($$SELECT wicket.route_message('c', $3, substr($1, 3), 'hi', true, true, message_id => pick(1000)::text)$$, 14),
    ($$SELECT wicket.route_message('c', substr($1, 3), substr($1, 3), 'hi', sender_name => 'name ' || pick(3))$$, 4),
    ($$SELECT wicket.wire_chat('c', $3, $2, unknown_sender_policy => (ARRAY['request_approval', 'decline_notify', 'public'])[pick(3) + 1])$$, 4),
    ($$SELECT wicket.claim_notices(10)$$, 2),
    ($$SELECT wicket.ack_notice(max(id)) FROM wicket.notices$$, 2),
    ($$SELECT wicket.enable_user($1)$$, 3);
INSERT INTO calls (call) VALUES
    ($$DELETE FROM wicket.agent_groups WHERE id = (SELECT min(id) FROM wicket.agent_groups WHERE name = 'spare')$$),
    ($$SELECT wicket.disable_user($1)$$),
    ($$SELECT wicket.link_handle($1, 'mail', $1)$$),
    ($$SELECT wicket.sweep()$$),
    ($$SELECT wicket.mark_session($2, 'untrusted')$$),
    ($$SELECT wicket.end_token(id) FROM (SELECT id FROM wicket.tokens WHERE agent_group_id = $2 LIMIT 1) AS t$$),
    ($$SELECT wicket.revoke_standing_approval(id) FROM (SELECT id FROM wicket.standing_approvals LIMIT 1) AS s$$),
    ($$SELECT wicket.define_budget($2, 'buy', 1000 + pick(9), 'agent', '1 hour', agent_group_id => $2)$$),
    ($$SELECT wicket.drop_budget($2)$$),
    ($$SELECT wicket.narrow_code(any_code(), '{c1}')$$),
    ($$SELECT keep('code', wicket.rotate_code(any_code(), free_seats => pick(2) = 0))$$),
    ($$SELECT wicket.open_owner_session('t:site', '10.0.0.1')$$),
    ($$SELECT wicket.refill_gas('t:site', 10)$$),
    ($$SELECT wicket.revoke_code(any_code())$$),
    ($$SELECT wicket.define_visitor_role('t:site', 'public', some_of('c', 4, 0.7))$$),
    ($$SELECT keep('visit', token) FROM wicket.open_public_session('t:site', any_address())$$),
    ($$SELECT wicket.record_usage((any_visit()).id, 1)$$),
    ($$SELECT wicket.end_visitor_session((any_visit()).id)$$),
    ($$SELECT wicket.block_member(any_member())$$),
    ($$SELECT wicket.revoke_token(recent('token'))$$),
    ($$SELECT wicket.create_owner_key('t:site', 'spare')$$),
    ($$SELECT wicket.end_owner_session(id) FROM (SELECT id FROM wicket.owner_sessions LIMIT 1) AS s$$),
    ($$SELECT wicket.create_embed(code_id, '{https://site.example}') FROM wicket.issue_code('t:site', 'guest')$$),
    ($$SELECT use_proof('wicket.verify_sigv1(')$$),
    ($$SELECT use_proof('wicket.redeem_embed_token(')$$),
    ($$SELECT wicket.explain_route('c', $3, substr($1, 3), 'hi', true, true)$$),
    ($$SELECT wicket.declare_channel('c', pick(2) = 0)$$),
    ($$SELECT wicket.set_slash_command('/spare', (ARRAY['admin', 'filtered'])[pick(3)])$$),
    ($$SELECT wicket.define_command('tasks-echo', 'tasks', 'echo', true)$$),
    ($$SELECT wicket.drop_command('tasks-echo')$$),
    ($$SELECT wicket.dispatch('groups-update', jsonb_build_object('id', $2, 'name', 'name ' || pick(3)))$$),
    ($$SELECT wicket.define_action('spare', 'decide', quorum => 1 + pick(2))$$),
    ($$SELECT wicket.drop_action('spare')$$),
    ($$SELECT wicket.declare_unguarded('wave', 'reason ' || pick(2))$$),
    ($$SELECT wicket.label_table('leaflets', (ARRAY['untrusted', 'private'])[pick(2) + 1])$$),
    ($$SELECT wicket.unlabel_table('leaflets')$$),
    ($$SELECT wicket.act_as_agent($2, $2), wicket.run_sql('SELECT * FROM leaflets')$$),
    ($$SELECT wicket.declare_unprotected('leaflets', 'they are public')$$),
    ($$SELECT wicket.protect_by_agent_group('drafts', 'g')$$),
    ($$SELECT wicket.unprotect('drafts'), wicket.protect_by_corpus('drafts', 'g', 'uri')$$),
    ($$SELECT wicket.unprotect('drafts'), wicket.protect_by_parent('drafts', 'folder_id')$$),
    ($$SELECT wicket.unprotect('drafts')$$),
    ($$SELECT wicket.guard_table('orders', 'wave', '{cents}')$$),
    ($$SELECT wicket.unguard_table('orders')$$),
    ($$INSERT INTO orders SELECT pick(5) FROM wicket.act_as_agent($2)$$),
    ($$SELECT wicket.prune_audit(now() - interval '1 second')$$),
    ($$SELECT wicket.prune_approvals(now() - interval '1 second')$$),
    ($$SELECT wicket.prune_capability_calls(now() - interval '1 second')$$),
    ($$SELECT wicket.prune_chats(now() - interval '1 second')$$),
    ($$SELECT wicket.prune_code_members(now() - interval '1 second')$$),
    ($$SELECT wicket.prune_sessions(now() - interval '1 second')$$),
    ($$SELECT wicket.erase_user($1)$$),
    ($$SELECT wicket.erase_visitor(any_member())$$),
    ($$SELECT before_invalidation(), wicket.invalidate_credentials(), after_invalidation()$$);

-- These three read or end nearly everything, so they come a quarter as often.
UPDATE calls SET weight = weight * 4 WHERE call !~ 'erase_|invalidate_';

CREATE VIEW wrong_answers (problem, subject) AS
SELECT 'a budget was passed', agent FROM tips GROUP BY agent HAVING count(*) > 3
UNION ALL
SELECT 'a standing approval passed its bound', id::text FROM wicket.standing_approvals WHERE uses > max_uses
UNION ALL
SELECT 'a standing approval settled too many', standing_approval_id::text FROM wicket.approvals
GROUP BY standing_approval_id HAVING count(standing_approval_id) > 2
UNION ALL
SELECT 'a used grant is not spent', id::text FROM spends JOIN wicket.approvals ON id = approval_id WHERE status <> 'spent'
UNION ALL
SELECT 'an ended request has a card', id::text FROM wicket_private.prompts JOIN wicket.approvals ON id = approval_id
WHERE NOT wicket_private.is_open(status)
UNION ALL
SELECT 'a hold has outlived its message', id::text FROM wicket.approvals
WHERE action IN ('senders.admit', 'channels.register') AND wicket_private.is_open(status)
  AND id NOT IN (SELECT approval_id FROM wicket_private.held_messages)
UNION ALL
SELECT 'a request has outlived its party', id::text FROM wicket.approvals WHERE is_orphaned AND wicket_private.is_live(status)
UNION ALL
SELECT 'seats are miscounted or too many', c.id::text FROM wicket.access_codes AS c JOIN wicket_private.code_usage AS u ON u.code_id = c.id
WHERE u.members > c.max_members OR u.members <> (SELECT count(*) FROM wicket.code_members AS m WHERE m.code_id = c.id)
UNION ALL
SELECT 'a member took too many turns', m.id::text FROM wicket.code_members AS m JOIN wicket.access_codes AS c ON c.id = m.code_id
WHERE m.turns_taken > c.max_turns
UNION ALL
SELECT 'a quota was passed', c.id::text FROM wicket.capability_calls AS k JOIN wicket.access_codes AS c ON c.id = k.code_id
GROUP BY c.id, k.capability_id HAVING count(*) > (c.quotas -> k.capability_id)::integer
UNION ALL
SELECT problem, object FROM wicket.doctor() WHERE severity = 'error';

-- What a call names may be gone, or no longer the actor's. Any other error ends the run.
CREATE PROCEDURE attempt(call text) LANGUAGE plpgsql AS $$
DECLARE
    made bigint;
    reply record;
BEGIN
    -- These two return their errors.
    IF call ~ 'dispatch|run_sql' THEN
        EXECUTE call INTO reply USING 'c:' || pick(6), 'x' || pick(3);
        GET DIAGNOSTICS made = ROW_COUNT;
        IF reply::text ~ 'violates (?!row-level)|deadlock' THEN
            RAISE '% replied %', call, reply;
        END IF;
    ELSE
        EXECUTE call USING 'c:' || pick(6), 'x' || pick(3), 'room' || pick(3);
        GET DIAGNOSTICS made = ROW_COUNT;
    END IF;
    INSERT INTO calls_made SELECT call WHERE made > 0;
EXCEPTION WHEN no_data_found OR invalid_authorization_specification OR insufficient_privilege
            OR object_not_in_prerequisite_state OR invalid_parameter_value OR null_value_not_allowed THEN
    RETURN;
END
$$;

CREATE FUNCTION call_in_order(seed integer) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    kind constant text := (ARRAY['agent', 'user', 'operator', 'agent', 'operator', 'visitor', 'operator'])[seed % 7 + 1];
    g constant text := 'x' || seed % 3;
    next_call text;
BEGIN
    PERFORM setseed(seed / 1e9);
    BEGIN
        PERFORM wicket.act_as_agent(g, CASE WHEN pick(2) = 0 THEN g END) WHERE kind = 'agent';
        PERFORM wicket.act_as_user(CASE WHEN pick(2) = 0 THEN 't:root' ELSE 'c:' || pick(6) END) WHERE kind = 'user';
        PERFORM wicket.act_as_token(recent('visit')) WHERE kind = 'visitor';
    EXCEPTION WHEN invalid_authorization_specification THEN
        RETURN;
    END;
    FOR next_call IN SELECT DISTINCT ON (place) call FROM calls WHERE actor = kind ORDER BY place, random() LOOP
        CONTINUE WHEN pick(5) = 0;
        CALL attempt(next_call);
    END LOOP;
END
$$;

CREATE FUNCTION call_alone(seed integer) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    chosen text;
BEGIN
    PERFORM setseed(seed / 1e9);
    SELECT call INTO chosen FROM calls, generate_series(1, weight) WHERE place IS NULL ORDER BY random() LIMIT 1;
    CALL attempt(chosen);
END
$$;
