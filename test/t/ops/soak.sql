-- The work of soak.pl, and the model that judges it.
--
-- Other connections commit between any two statements. So each change adds a row to the journal
-- in its own transaction, and a check reads the subject's version, the model, the decisions, and
-- the version again. If that has not moved, there was one right answer throughout.
CREATE TABLE journal (subject text);
CREATE INDEX ON journal (subject);
CREATE TABLE tally (kind text, allowed integer, denied integer);
CREATE TABLE payments (approval_id uuid PRIMARY KEY);
CREATE TABLE codes (owner_id text, n integer, id uuid, code text, granted text[], denied text[], folders text[], PRIMARY KEY (owner_id, n));
CREATE TABLE visits (owner_id text, code text, token text);
CREATE INDEX ON visits (owner_id);

CREATE FUNCTION pick(n integer) RETURNS integer LANGUAGE sql VOLATILE RETURN floor(random() * n);
CREATE FUNCTION some_of(prefix text, n integer, share real) RETURNS text[] LANGUAGE sql VOLATILE
RETURN ARRAY(SELECT prefix || i FROM generate_series(0, n - 1) AS i WHERE random() < share);
CREATE FUNCTION version(of_subject text) RETURNS bigint LANGUAGE sql STABLE
RETURN (SELECT count(*) FROM journal WHERE subject = of_subject);

SELECT setseed(0);
INSERT INTO wicket.users (id) SELECT unnest(some_of('t:u', 12, 1) || some_of('t:o', 4, 1) || '{t:root}');
SELECT wicket.grant_role('t:root', 'owner');
SELECT wicket.create_agent_group(g, g, g) FROM unnest(some_of('g', 16, 1)) AS g;
CREATE TABLE notes AS SELECT id AS g FROM wicket.agent_groups;
CREATE INDEX ON notes (g);
SELECT wicket.protect_by_agent_group('notes', 'g');

INSERT INTO wicket.messaging_groups (id, channel_type, platform_id, is_group, unknown_sender_policy) VALUES ('chat', 't', 'chat', true, 'strict');
INSERT INTO wicket.messaging_group_agents (messaging_group_id, agent_group_id, engage_mode) SELECT 'chat', unnest(some_of('g', 4, 1)), 'mention';

CREATE FUNCTION decide(actor wicket.actor, payload jsonb) RETURNS wicket.decision LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN CASE WHEN payload ? 'cents' THEN wicket.hold('a payment')
                WHEN wicket.can_access_agent_group(actor.user_id, payload ->> 'group') THEN wicket.allow('in')
                ELSE wicket.deny('out') END;
END
$$;
SELECT wicket.define_action('act', 'decide');

INSERT INTO wicket.capabilities (id, always, requires)
SELECT 'c' || i, i = 0, CASE WHEN i < 6 THEN '{}' ELSE '{calendar}' END::text[] FROM generate_series(0, 7) AS i;
INSERT INTO wicket.owners SELECT 't:' || o, o FROM unnest(some_of('o', 4, 1)) AS o;
INSERT INTO codes SELECT id, generate_series(0, 1) FROM wicket.owners;
CREATE TABLE documents AS SELECT o.id AS owner_id, f AS folder, 'wiki://' || f || '/page' AS uri
FROM wicket.owners AS o, unnest(some_of('f', 8, 1)) AS f;
SELECT wicket.protect_by_corpus('documents', 'owner_id', 'uri');

CREATE ROLE worker LOGIN IN ROLE wicket_admin;
GRANT ALL ON ALL TABLES IN SCHEMA public TO worker;

-- The model.

CREATE FUNCTION model_groups(u text) RETURNS text[] LANGUAGE sql STABLE SECURITY DEFINER
RETURN ARRAY(
    SELECT g.id FROM wicket.agent_groups AS g, wicket.users
    WHERE users.id = u AND starts_with(g.id, 'g') AND disabled_at IS NULL
      AND (EXISTS (SELECT FROM wicket.user_roles
                   WHERE user_id = u AND coalesce(agent_group_id = g.id, true) AND coalesce(expires_at > now(), true))
           OR EXISTS (SELECT FROM wicket.agent_group_members
                      WHERE user_id = u AND agent_group_id = g.id AND coalesce(expires_at > now(), true))));

CREATE FUNCTION model_capabilities(c codes) RETURNS text[] LANGUAGE sql STABLE SECURITY DEFINER
RETURN ARRAY(
    SELECT k.id FROM wicket.capabilities AS k
    WHERE (k.always OR k.id = ANY ((c).granted)) AND k.id <> ALL ((c).denied)
      AND NOT EXISTS (SELECT FROM wicket.capability_settings WHERE owner_id = (c).owner_id AND capability_id = k.id AND NOT enabled)
      AND k.requires <@ ARRAY(SELECT name FROM wicket.connectors WHERE owner_id = (c).owner_id AND connected));

-- Each of the candidates is one decision.
CREATE PROCEDURE judge(kind text, subject text, seen_version bigint, candidates integer, expected text[], got text[])
LANGUAGE plpgsql AS $$
BEGIN
    IF version(subject) <> seen_version THEN
        RETURN;
    ELSIF (expected @> got AND got @> expected) IS NOT TRUE THEN
        RAISE 'wrong answer from % for %: % in place of %', kind, subject, got, expected;
    END IF;
    INSERT INTO tally VALUES (kind, cardinality(got), candidates - cardinality(got));
END
$$;

-- Checks.

CREATE PROCEDURE check_user(u text) LANGUAGE plpgsql AS $$
DECLARE
    seen constant bigint := version(u);
    expected constant text[] := model_groups(u);
    groups constant text[] := some_of('g', 16, 1);
    got text[] := ARRAY(SELECT g FROM unnest(groups) AS g WHERE wicket.can_access_agent_group(u, g));
BEGIN
    CALL judge('can_access_agent_group', u, seen, 16, expected, got);
    BEGIN
        PERFORM wicket.act_as_user(u);
    EXCEPTION WHEN invalid_authorization_specification THEN
        CALL judge('protected table', u, seen, 16, expected, '{}');
        RETURN;
    END;
    got := ARRAY(SELECT g FROM unnest(groups) AS g, wicket.guard_decide('act', jsonb_build_object('group', g)) WHERE effect = 'allow');
    CALL judge('guard_decide', u, seen, 16, expected, got);
    got := ARRAY(SELECT g FROM notes);
    CALL judge('protected table', u, seen, 16, expected, got);
END
$$;

CREATE PROCEDURE check_routing(u text) LANGUAGE plpgsql AS $$
DECLARE
    seen constant bigint := version(u);
    expected constant text[] := ARRAY(SELECT unnest(model_groups(u)) INTERSECT SELECT unnest(some_of('g', 4, 1)));
    got constant text[] := ARRAY(
        SELECT agent_group_id FROM wicket.route_message('t', 'chat', substr(u, 3), 'hello', true, true) WHERE outcome = 'engage');
BEGIN
    CALL judge('route_message', u, seen, 4, expected, got);
END
$$;

-- Under REPEATABLE READ the model sees the snapshot's grants, beyond which no row may show.
CREATE FUNCTION check_snapshot(seed integer) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    u constant text := 't:u' || seed % 12;
    expected constant text[] := model_groups(u);
BEGIN
    PERFORM pg_sleep(0.002), wicket.act_as_user(u);
    IF EXISTS (SELECT FROM notes WHERE g <> ALL (expected)) THEN
        RAISE 'wrong answer: % sees a row on the strength of a newer grant', u;
    END IF;
EXCEPTION WHEN invalid_authorization_specification THEN
    RETURN;
END
$$;

CREATE PROCEDURE check_visitor(o text, slot integer) LANGUAGE plpgsql AS $$
DECLARE
    seen constant bigint := version(o);
    c constant codes := (SELECT codes FROM codes WHERE owner_id = o AND n = slot);
    expected constant text[] := model_capabilities(c);
    got text[] := ARRAY(SELECT name FROM wicket.snapshot_effective(c.id));
    token text;
BEGIN
    CALL judge('snapshot_effective', o, seen, 8, expected, got);
    SELECT r.token INTO token FROM wicket.redeem_code(c.code, inet '10.0.0.0' + pick(10000000)) AS r;
    INSERT INTO visits SELECT o, c.code, token WHERE token IS NOT NULL;
    PERFORM wicket.act_as_token(token);
    got := ARRAY(SELECT k FROM unnest(some_of('c', 8, 1)) AS k WHERE wicket.can_use(k));
    CALL judge('can_use', o, seen, 8, expected, got);
    got := ARRAY(SELECT CASE WHEN owner_id = o THEN folder ELSE owner_id END FROM documents);
    CALL judge('corpus', o, seen, 8, c.folders, got);
    PERFORM wicket.take_turn(), wicket.use_capability('c' || pick(8));
EXCEPTION WHEN invalid_authorization_specification THEN
    IF version(o) = seen THEN
        RAISE 'wrong answer: a visitor of % was turned away', o;
    END IF;
END
$$;

CREATE PROCEDURE check_old_visit(o text) LANGUAGE plpgsql AS $$
DECLARE
    old_token text;
BEGIN
    DELETE FROM visits
    WHERE ctid = (SELECT ctid FROM visits WHERE owner_id = o AND code NOT IN (SELECT code FROM codes) LIMIT 1 FOR UPDATE SKIP LOCKED)
    RETURNING token INTO old_token;
    IF FOUND THEN
        BEGIN
            PERFORM wicket.act_as_token(old_token);
            RAISE 'wrong answer: a session of % outlived its code', o;
        EXCEPTION WHEN invalid_authorization_specification THEN
            RETURN;
        END;
    END IF;
END
$$;

-- Changes.

CREATE PROCEDURE change_user(u text, g text) LANGUAGE plpgsql AS $$
DECLARE
    expiry constant timestamptz := (ARRAY[NULL, now() - interval '1 day', now() + interval '1 day'])[pick(3) + 1];
    n constant integer := pick(24);
BEGIN
    INSERT INTO journal VALUES (u);
    CASE WHEN n < 6 THEN PERFORM wicket.add_member(u, g, expiry);
         WHEN n < 11 THEN PERFORM wicket.remove_member(u, g);
         WHEN n < 13 THEN PERFORM wicket.grant_role(u, 'admin', g, expires_at => expiry);
         WHEN n < 16 THEN PERFORM wicket.revoke_role(u, 'admin', g);
         WHEN n < 17 THEN PERFORM wicket.grant_role(u, 'admin', global => true, expires_at => expiry);
         WHEN n < 21 THEN DELETE FROM wicket.user_roles WHERE user_id = u AND agent_group_id IS NULL;
         ELSE UPDATE wicket.users SET disabled_at = CASE WHEN pick(6) = 0 THEN now() END WHERE id = u;
    END CASE;
END
$$;

CREATE PROCEDURE reissue(o text, slot integer) LANGUAGE plpgsql AS $$
DECLARE
    c codes := (SELECT codes FROM codes WHERE owner_id = o AND n = slot FOR UPDATE);
BEGIN
    PERFORM wicket.revoke_code(c.id) WHERE c.id IS NOT NULL;
    c.granted := some_of('c', 8, 0.7);
    c.denied := some_of('c', 8, 0.2);
    c.folders := some_of('f', 8, 0.5);
    PERFORM wicket.define_visitor_role(o, 'guest', c.granted, corpus_uris => ARRAY(SELECT 'wiki://' || unnest(c.folders) || '/**'));
    SELECT code_id, code INTO c.id, c.code FROM wicket.issue_code(o, 'guest', deny_capabilities => c.denied);
    UPDATE codes SET (id, code, granted, denied, folders) = (c.id, c.code, c.granted, c.denied, c.folders) WHERE owner_id = o AND n = slot;
END
$$;

CREATE PROCEDURE change_owner(o text, slot integer) LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO journal VALUES (o);
    PERFORM wicket.act_as_user(o);
    CASE pick(5)
    WHEN 0 THEN
        CALL reissue(o, slot);
    WHEN 1 THEN
        PERFORM FROM codes WHERE owner_id = o AND n = slot FOR UPDATE;
        UPDATE codes SET code = wicket.rotate_code(id) WHERE owner_id = o AND n = slot;
    WHEN 2 THEN
        PERFORM wicket.define_visitor_role(o, 'guest', some_of('c', 8, 0.5), corpus_uris => '{wiki://**}');
    WHEN 3 THEN
        INSERT INTO wicket.connectors VALUES (o, 'calendar', pick(3) > 0)
        ON CONFLICT (owner_id, name) DO UPDATE SET connected = excluded.connected;
    ELSE
        INSERT INTO wicket.capability_settings VALUES (o, 'c' || pick(8), pick(4) > 0)
        ON CONFLICT (owner_id, capability_id) DO UPDATE SET enabled = excluded.enabled;
    END CASE;
END
$$;

-- Everyone goes for the oldest approval. Spending one twice would break the key of payments.
CREATE PROCEDURE work_on_approvals() LANGUAGE plpgsql AS $$
DECLARE
    oldest constant wicket.approvals := (
        SELECT a FROM wicket.approvals AS a WHERE action = 'act' AND status IN ('pending', 'approved') ORDER BY created_at LIMIT 1);
BEGIN
    IF oldest.id IS NULL OR pick(4) = 0 THEN
        PERFORM wicket.act_as_agent('g' || pick(2)), wicket.guard_decide('act', jsonb_build_object('cents', pick(5)));
    ELSIF pick(8) = 0 THEN
        PERFORM wicket.cancel_approval(oldest.id);
    ELSIF oldest.status = 'pending' THEN
        PERFORM wicket.act_as_user('t:root'), CASE WHEN pick(6) = 0 THEN wicket.reject(oldest.id) ELSE wicket.approve(oldest.id) END;
    ELSE
        INSERT INTO payments
        SELECT oldest.id FROM wicket.act_as_requester(oldest.id) AS r, wicket.guard_decide(r.action, r.payload, oldest.id) AS d
        WHERE d.effect = 'allow';
    END IF;
EXCEPTION WHEN object_not_in_prerequisite_state OR no_data_found THEN
    RETURN;
END
$$;

CREATE FUNCTION step(seed integer) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    n integer;
    u text;
    o text;
BEGIN
    PERFORM setseed(seed / 1e9);
    SELECT pick(100), 't:u' || pick(12), 't:o' || pick(4) INTO n, u, o;
    CASE WHEN n < 30 THEN CALL check_user(u);
         WHEN n < 45 THEN CALL check_visitor(o, pick(2));
         WHEN n < 50 THEN CALL check_routing(u);
         WHEN n < 55 THEN CALL check_old_visit(o);
         WHEN n < 75 THEN CALL change_user(u, 'g' || pick(16));
         WHEN n < 83 THEN CALL change_owner(o, pick(2));
         WHEN n < 96 THEN CALL work_on_approvals();
         WHEN n < 97 THEN PERFORM wicket.claim_notices();
         WHEN n < 99 THEN PERFORM wicket.ack_notice(min(id)) FROM wicket.notices;
         ELSE PERFORM wicket.sweep();
    END CASE;
END
$$;

SELECT format('CALL reissue(%L, %s)', owner_id, n) FROM codes ORDER BY owner_id, n \gexec
