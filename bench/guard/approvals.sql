-- An action that is always held, an agent to ask for it, and an admin to approve.
INSERT INTO wicket.users (id) VALUES (bench.user_id(1));
SELECT wicket.create_agent_group('shop', 'Shop', 'shop', bench.user_id(1));

CREATE FUNCTION bench.decide(actor wicket.actor, payload jsonb) RETURNS wicket.decision
LANGUAGE plpgsql STABLE AS $$ BEGIN RETURN wicket.hold('always'); END $$;
SELECT wicket.define_action('pay', 'bench.decide');

-- For checking the answers.
CREATE INDEX ON wicket.approvals (payload);
CREATE FUNCTION bench.status_of(n bigint) RETURNS text LANGUAGE sql STABLE SECURITY DEFINER
RETURN (SELECT status FROM wicket.approvals WHERE payload = jsonb_build_object('order', n));
