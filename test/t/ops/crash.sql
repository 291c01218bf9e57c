-- The work that crash.pl interrupts. Each function is one transaction, and returns what its
-- caller may rely on from then on. The tables have no keys, so that a double spend would show.
CREATE TABLE ledger (kind text, item text);
CREATE TABLE codes (name text, id uuid, code text);
CREATE TABLE tokens (token text);

CREATE FUNCTION decide(actor wicket.actor, payload jsonb) RETURNS wicket.decision LANGUAGE sql STABLE RETURN wicket.hold('always');
SELECT wicket.define_action('pay', 'decide'), wicket.create_agent_group('shop', 'Shop', 'shop', 't:ana');

INSERT INTO wicket.capabilities (id) VALUES ('book');
SELECT wicket.define_visitor_role('t:ana', 'guest', '{book}');
INSERT INTO codes SELECT 'rotating', code_id, code FROM wicket.issue_code('t:ana', 'guest');
INSERT INTO codes SELECT 'limited', code_id, code FROM wicket.issue_code('t:ana', 'guest', max_members => 1, quotas => '{"book": 1}');
INSERT INTO tokens SELECT token FROM codes, wicket.redeem_code(code, '192.0.2.1') WHERE name = 'limited';

CREATE ROLE worker LOGIN IN ROLE wicket_admin;
GRANT ALL ON ledger, codes, tokens TO worker;

CREATE FUNCTION done(kind text, item text) RETURNS text LANGUAGE sql
BEGIN ATOMIC
    INSERT INTO ledger SELECT kind, item WHERE item IS NOT NULL RETURNING kind || ' ' || item;
END;

CREATE FUNCTION oldest(wanted text) RETURNS uuid LANGUAGE sql STABLE
RETURN (SELECT id FROM wicket.approvals WHERE status = wanted ORDER BY created_at LIMIT 1);

CREATE FUNCTION any_address() RETURNS inet LANGUAGE sql RETURN inet '10.0.0.0' + (random() * 1e7)::integer;

CREATE FUNCTION ask(n integer) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wicket.act_as_agent('shop');
    RETURN (SELECT 'asked ' || approval_id FROM wicket.guard_decide('pay', jsonb_build_object('n', n)));
END
$$;

CREATE FUNCTION approve(n integer) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    id constant uuid := oldest('pending');
BEGIN
    PERFORM wicket.act_as_user('t:ana');
    RETURN CASE WHEN id IS NULL THEN NULL WHEN wicket.approve(id) = 'approved' THEN 'approved ' || id END;
EXCEPTION WHEN object_not_in_prerequisite_state THEN
    RETURN NULL;
END
$$;

CREATE FUNCTION spend(id uuid) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    RETURN CASE WHEN id IS NOT NULL THEN
        (SELECT done('spent', id::text)
         FROM wicket.act_as_requester(id) AS r, wicket.guard_decide(r.action, r.payload, id) AS d WHERE d.effect = 'allow') END;
END
$$;

CREATE FUNCTION spend(n integer) RETURNS text LANGUAGE sql RETURN spend(oldest('approved'));

CREATE FUNCTION enter(n integer) RETURNS text LANGUAGE sql
RETURN (SELECT done(name, session_id::text) FROM codes, wicket.redeem_code(code, any_address())
        WHERE name = CASE WHEN n % 2 = 0 THEN 'rotating' ELSE 'limited' END);

CREATE FUNCTION book(n integer) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wicket.act_as_token(token) FROM tokens;
    RETURN (SELECT done('booked', gen_random_uuid()::text) FROM wicket.use_capability('book') WHERE effect = 'allow');
END
$$;

CREATE FUNCTION rotate(n integer) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    retired constant text := (SELECT code FROM codes WHERE name = 'rotating' FOR UPDATE);
BEGIN
    UPDATE codes SET code = wicket.rotate_code(id) WHERE name = 'rotating';
    RETURN done('retired', retired);
END
$$;
