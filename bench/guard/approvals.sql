-- An action that is always held, an agent to ask for it, and an admin to approve.
INSERT INTO wicket.users (id) VALUES (bench.user_id(1));
SELECT wicket.create_agent_group('shop', 'Shop', 'shop', bench.user_id(1));

CREATE FUNCTION bench.decide(actor wicket.actor, payload jsonb) RETURNS wicket.decision
LANGUAGE plpgsql STABLE AS $$ BEGIN RETURN wicket.hold('always'); END $$;
SELECT wicket.define_action('pay', 'bench.decide');

-- The same steps by hand, with the actor in a setting.
CALL bench.copy_tables('wicket.approvals', 'wicket.approval_answers', 'wicket.notices', 'wicket.audit_log');

CREATE FUNCTION bench.actor(kind text) RETURNS wicket.actor LANGUAGE sql STABLE
RETURN ROW(kind, CASE kind WHEN 'user' THEN current_setting('app.actor') END,
           CASE kind WHEN 'agent' THEN current_setting('app.actor') END, NULL, NULL, NULL)::wicket.actor;

CREATE VIEW bench.approvers AS
SELECT r.user_id, r.agent_group_id FROM wicket.user_roles AS r JOIN wicket.users AS u ON u.id = r.user_id
WHERE r.role = 'admin' AND (r.expires_at IS NULL OR r.expires_at > now()) AND u.disabled_at IS NULL;

CREATE FUNCTION bench.hold(asked jsonb, OUT approval_id uuid)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    agent constant wicket.actor := bench.actor('agent');
    payload_hash constant bigint := jsonb_hash_extended(asked, 0);
BEGIN
    PERFORM pg_advisory_xact_lock(hashtext(agent.agent_group_id));
    SELECT id INTO approval_id FROM bench.approvals
    WHERE actor = agent AND jsonb_hash_extended(payload, 0) = payload_hash AND payload = asked
      AND status IN ('pending', 'awaiting_reason', 'approved') AND expires_at > now();
    IF FOUND OR (bench.decide(agent, asked)).effect <> 'hold' THEN
        RETURN;
    END IF;

    WITH held AS (
        INSERT INTO bench.approvals (action, actor, payload, agent_group_id, actor_group_id, expires_at)
        VALUES ('pay', agent, asked, agent.agent_group_id, agent.agent_group_id, now() + '1 day') RETURNING id, agent_group_id),
    cards AS (
        INSERT INTO bench.notices (kind, user_id, agent_group_id, approval_id, body)
        SELECT 'approval_card', user_id, agent_group_id, id, jsonb_build_object('action', 'pay', 'actor', agent, 'payload', asked)
        FROM held JOIN bench.approvers USING (agent_group_id))
    INSERT INTO bench.audit_log (actor, event, subject, detail, agent_group_id, organisation_id)
    SELECT agent, 'approval.pending', id, '{"action": "pay"}', agent_group_id, agent_group_id FROM held
    RETURNING subject INTO approval_id;
    NOTIFY wicket_notices;
END
$$;

CREATE FUNCTION bench.approve(wanted uuid) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    approver constant wicket.actor := bench.actor('user');
BEGIN
    WITH approved AS (
        UPDATE bench.approvals AS a SET status = 'approved', resolved_at = now()
        WHERE id = wanted AND status = 'pending' AND expires_at > now()
          AND EXISTS (SELECT FROM bench.approvers WHERE user_id = approver.user_id AND agent_group_id = a.agent_group_id)
        RETURNING id, actor, agent_group_id),
    answer AS (INSERT INTO bench.approval_answers (approval_id, user_id, answer) SELECT id, approver.user_id, 'approve' FROM approved),
    cards AS (DELETE FROM bench.notices WHERE approval_id = (SELECT id FROM approved)),
    notice AS (
        INSERT INTO bench.notices (kind, agent_group_id, approval_id, body)
        SELECT 'approval_resolved', agent_group_id, id, jsonb_build_object('action', 'pay', 'actor', actor, 'status', 'approved')
        FROM approved)
    INSERT INTO bench.audit_log (actor, event, subject, detail, agent_group_id, organisation_id)
    SELECT approver, event, id, '{"action": "pay"}', agent_group_id, agent_group_id
    FROM approved, unnest(ARRAY['approval_answers.insert', 'approval.approved']) AS event;
    NOTIFY wicket_notices;
    RETURN FOUND;
END
$$;

CREATE FUNCTION bench.spend(asked jsonb, wanted uuid) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    agent constant wicket.actor := bench.actor('agent');
BEGIN
    WITH spent AS (
        UPDATE bench.approvals AS a SET status = 'spent', spent_at = now(), spent_in = pg_current_xact_id()
        WHERE id = wanted AND status = 'approved' AND expires_at > now() AND actor = agent AND payload = asked
          AND (bench.decide(agent, asked)).effect <> 'deny'
          AND EXISTS (SELECT FROM bench.approval_answers JOIN bench.approvers USING (user_id)
                      WHERE approval_id = wanted AND agent_group_id = a.agent_group_id)
        RETURNING id, agent_group_id)
    INSERT INTO bench.audit_log (actor, event, subject, detail, agent_group_id, organisation_id)
    SELECT agent, 'approval.spent', id, '{"action": "pay"}', agent_group_id, agent_group_id FROM spent;
    RETURN FOUND;
END
$$;

-- For checking that both sides leave the same rows.
CREATE INDEX ON wicket.approvals (payload);
CREATE INDEX ON bench.approvals (payload);
SELECT format($$
    CREATE FUNCTION bench.left_in_%1$s(n bigint) RETURNS text LANGUAGE sql STABLE SECURITY DEFINER
    RETURN (SELECT ROW(status, ARRAY(SELECT answer FROM %1$s.approval_answers WHERE approval_id = a.id),
                       ARRAY(SELECT kind FROM %1$s.notices WHERE approval_id = a.id ORDER BY 1),
                       (SELECT count(*) FROM %1$s.audit_log WHERE subject = a.id::text AND event NOT IN ('users.insert', 'users.delete')))::text
            FROM %1$s.approvals AS a WHERE payload = jsonb_build_object('order', n))$$, schema)
FROM unnest('{wicket,bench}'::text[]) AS schema \gexec
