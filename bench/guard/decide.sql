-- An action whose PL/pgSQL function checks access, and the guard as written by hand.
INSERT INTO wicket.users (id) VALUES (bench.user_id(1));
INSERT INTO wicket.agent_groups (id, name, folder) SELECT bench.group_id(g), g, g FROM generate_series(1, 100) AS g;
SELECT wicket.add_member(bench.user_id(1), bench.group_id(g)) FROM generate_series(1, 100, 2) AS g;

CREATE TABLE bench.requests AS
SELECT n, jsonb_build_object('group', bench.group_id(bench.pick(n, 1, 100)), 'cents', n) AS payload
FROM generate_series(1, 10000) AS n;

CREATE FUNCTION bench.decide(actor wicket.actor, payload jsonb) RETURNS wicket.decision
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF wicket.can_access_agent_group(actor.user_id, payload ->> 'group') THEN
        RETURN wicket.allow('member');
    END IF;
    RETURN wicket.deny('not a member');
END
$$;
SELECT wicket.define_action('post', 'bench.decide');

CREATE TABLE bench.actions (name text PRIMARY KEY, statement text NOT NULL);
INSERT INTO bench.actions VALUES ('post', 'SELECT * FROM bench.decide($1, $2)');

-- It pins no setting but search_path, and does not stop its function from writing.
CREATE FUNCTION bench.guard_decide(action text, payload jsonb) RETURNS wicket.decision
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    actor constant wicket.actor := wicket.current_actor();
    decide text;
    decision wicket.decision;
BEGIN
    IF actor.kind = 'none' THEN
        RETURN wicket.deny('no_actor');
    END IF;
    SELECT statement INTO decide FROM bench.actions WHERE name = action;
    IF NOT FOUND THEN
        RETURN wicket.deny('undefined_action');
    END IF;
    EXECUTE decide INTO STRICT decision USING actor, payload;
    RETURN CASE WHEN decision.effect IS NULL THEN wicket.deny('guard_failure') ELSE decision END;
EXCEPTION WHEN OTHERS THEN
    RETURN wicket.deny('guard_failure');
END
$$;

CREATE TABLE bench.posts ("group" text, cents integer);
SELECT wicket.guard_table('bench.posts', 'post', '{group,cents}');

CREATE FUNCTION bench.guard_post() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF (bench.guard_decide('post', to_jsonb(NEW))).effect <> 'allow' THEN
        RAISE insufficient_privilege;
    END IF;
    RETURN NULL;
END
$$;
CREATE TABLE bench.posts_by_hand (LIKE bench.posts);
CREATE TRIGGER guard AFTER INSERT ON bench.posts_by_hand FOR EACH ROW EXECUTE FUNCTION bench.guard_post();
