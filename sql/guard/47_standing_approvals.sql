-- A standing approval covers the same actor's later requests too.

-- max_uses and up_to are the limits of two counters. Each has its column's name, by which C charges it and the view reads it.
CREATE TABLE wicket_private.standing_approvals (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    approval_id uuid NOT NULL REFERENCES wicket.approvals ON DELETE CASCADE,
    action text NOT NULL REFERENCES wicket.actions ON DELETE CASCADE,
    actor wicket.actor NOT NULL,
    agent_group_id text,
    approved_by text NOT NULL REFERENCES wicket.users ON DELETE CASCADE,
    matching jsonb NOT NULL,
    operation jsonb,
    max_uses numeric,
    up_to numeric,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    expires_at timestamptz NOT NULL
);
COMMENT ON TABLE wicket_private.standing_approvals IS 'approvals that cover later requests too';
COMMENT ON COLUMN wicket_private.standing_approvals.operation IS 'the approved payload''s _op: approving an insert approves no delete';
CREATE INDEX standing_approvals_actor_idx ON wicket_private.standing_approvals (actor, action);
CREATE INDEX standing_approvals_session_idx ON wicket_private.standing_approvals (((actor).session_id));
CREATE INDEX standing_approvals_approval_id_idx ON wicket_private.standing_approvals (approval_id);
CREATE INDEX standing_approvals_expires_at_idx ON wicket_private.standing_approvals (expires_at);
CREATE INDEX standing_approvals_approved_by_idx ON wicket_private.standing_approvals (approved_by);

CALL wicket_private.register_table('wicket_private.standing_approvals');
CALL wicket_private.stamp_rows('wicket_private.standing_approvals');
CALL wicket_private.audit_changes('wicket_private.standing_approvals', 'id', '{matching}');

CREATE TRIGGER delete_counters AFTER DELETE ON wicket_private.standing_approvals FOR EACH ROW
EXECUTE FUNCTION wicket_private.delete_counters();

CREATE FUNCTION wicket_private.is_guards_own_hold(hold_reason text) RETURNS boolean
LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_is_guards_own_hold';
COMMENT ON FUNCTION wicket_private.is_guards_own_hold IS 'is this the reason of a budget or a taint, and not a decide function''s?';

CREATE FUNCTION wicket_private.operation_of(payload jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN payload -> '_op';
COMMENT ON FUNCTION wicket_private.operation_of IS 'what is done to a guarded row, unless it is inserted';

CREATE FUNCTION wicket_private.takes_one_person(approval wicket.approvals) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN (approval).quorum = 1;
COMMENT ON FUNCTION wicket_private.takes_one_person IS 'only such a request can be answered by way of another';

CREATE FUNCTION wicket_private.standing_is_valid(standing wicket_private.standing_approvals) RETURNS boolean
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN standing.expires_at > clock_timestamp() AND NOT wicket_private.is_revoked(jsonb_build_object(standing.id, true))
       AND wicket_private.may_answer((SELECT a FROM wicket.approvals AS a WHERE a.id = standing.approval_id), standing.approved_by);
END
$$;
COMMENT ON FUNCTION wicket_private.standing_is_valid IS 'is it unexpired, and may its approver still approve?';

CREATE FUNCTION wicket_private.standing_covers(standing wicket_private.standing_approvals, request wicket.approvals) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN request.actor = standing.actor AND request.action = standing.action AND NOT wicket_private.has_lost_requester(request)
       AND wicket_private.takes_one_person(request) AND NOT wicket_private.is_guards_own_hold(request.hold_reason)
       AND request.payload @> standing.matching AND wicket_private.operation_of(request.payload) IS NOT DISTINCT FROM standing.operation
       AND wicket_private.standing_is_valid(standing) AND wicket_private.may_answer(request, standing.approved_by);
END
$$;
COMMENT ON FUNCTION wicket_private.standing_covers IS 'does it cover this request, max_uses and up_to aside?';

CREATE FUNCTION wicket_private.standing_approvals_for(draft wicket.approvals) RETURNS wicket_private.standing_approvals[]
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN ARRAY(SELECT s FROM wicket_private.standing_approvals AS s
                 WHERE s.actor = draft.actor AND wicket_private.standing_covers(s, draft)
                 ORDER BY s.expires_at);
END
$$;
COMMENT ON FUNCTION wicket_private.standing_approvals_for IS 'those that cover a request, the first to expire first';

CREATE FUNCTION wicket_private.use_standing_approval(standing wicket_private.standing_approvals, payload jsonb, amount_key text)
RETURNS boolean
LANGUAGE c AS 'MODULE_PATHNAME', 'wicket_use_standing_approval';
COMMENT ON FUNCTION wicket_private.use_standing_approval IS 'counts one use and its amount; false if that would pass a bound';

CREATE FUNCTION wicket_private.settle_open_requests(standing wicket_private.standing_approvals) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    amount_key constant text := (SELECT a.amount_key FROM wicket.actions AS a WHERE a.name = standing.action);
    request wicket.approvals;
BEGIN
    -- One that is locked is being answered already.
    FOR request IN
        SELECT * FROM wicket.approvals AS a
        WHERE a.actor = standing.actor AND wicket_private.is_pending_at(a.status, a.expires_at, clock_timestamp())
          AND wicket_private.standing_covers(standing, a) AND wicket_private.try_pin_parties(a)
        ORDER BY a.created_at FOR NO KEY UPDATE SKIP LOCKED
    LOOP
        IF wicket_private.use_standing_approval(standing, request.payload, amount_key) THEN
            PERFORM wicket_private.record_answer(request, 'approve');
            UPDATE wicket.approvals SET status = 'approved', standing_approval_id = standing.id WHERE id = request.id;
        END IF;
    END LOOP;
END
$$;
COMMENT ON FUNCTION wicket_private.settle_open_requests IS 'approves the open requests that a new standing approval covers';

CREATE FUNCTION wicket_private.create_standing_approval(
    approval wicket.approvals, remember_for interval, matching jsonb, max_uses integer, up_to numeric)
RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    standing wicket_private.standing_approvals;
    problem constant text := CASE
        WHEN NOT wicket_private.takes_one_person(approval) THEN 'an approval that takes several people cannot stand'
        WHEN NOT approval.payload @> matching THEN 'matching must be part of the approved payload'
        WHEN max_uses < 1 THEN 'max_uses must be at least 1'
        WHEN up_to IS NOT NULL AND (SELECT a.amount_key FROM wicket.actions AS a WHERE a.name = approval.action) IS NULL
            THEN 'up_to needs an action that has an amount_key' END;
BEGIN
    PERFORM wicket_private.check_duration(remember_for, 'remember_for', '30 days');
    PERFORM wicket_private.check_up_to(coalesce(up_to, 0));
    IF problem IS NOT NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = problem, HINT = 'Leave remember_for out to approve this request alone.';
    ELSIF wicket_private.bound_limits() ? 'groups' THEN
        PERFORM wicket_private.refuse('let an approval stand', 'It would reach past the groups that the token is limited to.');
    END IF;
    -- This raises for the requests of routing and dispatch, which must each be checked and answered singly.
    PERFORM wicket_private.redraft(approval, approval.payload);

    INSERT INTO wicket_private.standing_approvals (
        approval_id, action, actor, agent_group_id, approved_by, matching, operation, max_uses, up_to, expires_at)
    VALUES (approval.id, approval.action, approval.actor, approval.agent_group_id, wicket_private.answering_user(),
            coalesce(matching, approval.payload), wicket_private.operation_of(approval.payload), max_uses, up_to,
            clock_timestamp() + remember_for)
    RETURNING * INTO standing;
    PERFORM wicket_private.settle_open_requests(standing);
END
$$;
COMMENT ON FUNCTION wicket_private.create_standing_approval IS 'makes the bound user''s approval a standing one';

CREATE FUNCTION wicket_private.end_lapsed_standing_approvals(actor wicket.actor) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    DELETE FROM wicket_private.standing_approvals
    WHERE id = ANY (ARRAY(SELECT s.id FROM wicket_private.standing_approvals AS s
                          WHERE s.actor = end_lapsed_standing_approvals.actor AND NOT wicket_private.standing_is_valid(s)
                          FOR UPDATE SKIP LOCKED));
END
$$;
COMMENT ON FUNCTION wicket_private.end_lapsed_standing_approvals IS
    'removes an actor''s standing approvals that have expired or lost their approver';

CREATE FUNCTION wicket_private.prune_standing_approvals(max_rows integer) RETURNS bigint
LANGUAGE sql
BEGIN ATOMIC
    WITH pruned AS (
        DELETE FROM wicket_private.standing_approvals
        WHERE id = ANY (ARRAY(SELECT id FROM wicket_private.standing_approvals WHERE expires_at <= (SELECT clock_timestamp())
                              ORDER BY expires_at LIMIT max_rows FOR UPDATE SKIP LOCKED))
        RETURNING 1)
    SELECT count(*) FROM pruned;
END;
COMMENT ON FUNCTION wicket_private.prune_standing_approvals IS 'removes expired standing approvals, and returns how many';

-- An approver's right can expire with no write, but only a write can restore it, so this runs before each
-- such write. The arguments are those of on_rights_change().
CREATE FUNCTION wicket_private.delete_lapsed_standing() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    written constant jsonb := to_jsonb(NEW);
    approver constant text := written ->> TG_ARGV[0];
    group_id constant text := written ->> TG_ARGV[1];
    candidates constant uuid[] := CASE
        WHEN approver IS NULL THEN ARRAY(SELECT id FROM wicket_private.standing_approvals)
        ELSE ARRAY(SELECT id FROM wicket_private.standing_approvals WHERE approved_by = approver) END;
    lapsed uuid[];
BEGIN
    IF candidates <> '{}' THEN
        lapsed := ARRAY(SELECT s.id FROM wicket_private.standing_approvals AS s
                        WHERE s.id = ANY (candidates) AND wicket_private.in_same_organisation(s.agent_group_id, group_id) IS NOT FALSE
                          AND NOT wicket_private.standing_is_valid(s));
    END IF;
    IF lapsed <> '{}' THEN
        -- Whoever is deleting one may wait for this transaction, and may yet roll back.
        DELETE FROM wicket_private.standing_approvals
        WHERE id = ANY (ARRAY(SELECT id FROM wicket_private.standing_approvals WHERE id = ANY (lapsed) FOR UPDATE SKIP LOCKED));
        PERFORM wicket_private.record_revocation(id::text, expires_at - clock_timestamp())
        FROM wicket_private.standing_approvals WHERE id = ANY (lapsed);
    END IF;
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION wicket_private.delete_lapsed_standing IS
    'trigger: removes the standing approvals that have lost their approver, before a write that could restore its right';

CALL wicket_private.on_rights_change('standing_approvals', 'BEFORE', 'INSERT', 'wicket_private.delete_lapsed_standing');
CREATE TRIGGER standing_approvals BEFORE UPDATE OF may_answer ON wicket.actions FOR EACH ROW
EXECUTE FUNCTION wicket_private.delete_lapsed_standing('', '');

CREATE FUNCTION wicket.revoke_standing_approval(id uuid) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.require_actor();
    DELETE FROM wicket_private.standing_approvals AS s USING wicket.approvals AS a
    WHERE s.id = revoke_standing_approval.id AND a.id = s.approval_id
      AND (wicket_private.may_withdraw(a) OR wicket_private.bound_user_may_answer(a.id));
    RETURN FOUND;
END
$$;
COMMENT ON FUNCTION wicket.revoke_standing_approval IS 'ends a standing approval; false if there is none, or it is not the actor''s to end';
GRANT EXECUTE ON FUNCTION wicket.revoke_standing_approval TO wicket_client;

-- The subquery is under the policies of approvals.
CREATE POLICY read_with_approval ON wicket_private.standing_approvals FOR SELECT
USING ((SELECT true FROM wicket.approvals AS a WHERE a.id = approval_id));

CREATE VIEW wicket.standing_approvals WITH (security_invoker) AS
SELECT id, action, actor, agent_group_id, approved_by, matching,
       wicket_private.counter_used(id, 'max_uses')::bigint AS uses, max_uses::integer,
       wicket_private.counter_used(id, 'up_to') AS used, up_to, created_at, expires_at, approval_id
FROM wicket_private.standing_approvals AS s
WHERE wicket_private.standing_is_valid(s);
COMMENT ON VIEW wicket.standing_approvals IS 'the approvals that cover later requests, with what they have covered so far';

GRANT SELECT ON wicket.standing_approvals, wicket_private.standing_approvals TO wicket_client;
GRANT EXECUTE ON FUNCTION wicket_private.counter_used, wicket_private.standing_is_valid TO wicket_client;

