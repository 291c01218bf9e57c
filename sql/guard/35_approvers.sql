-- Cards go to the lowest card_rank first. An org_admin keeps them in its
-- organisation: those with a global role may still answer, but have no rank.
CREATE FUNCTION wicket_private.group_approvers(agent_group_id text)
RETURNS TABLE (user_id text, reason text, place bigint, card_rank integer)
LANGUAGE plpgsql STABLE ROWS 10 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    global_distance constant integer := cardinality(wicket_private.ancestry(agent_group_id));
BEGIN
    RETURN QUERY
    WITH holder AS (
        SELECT h.*, row_number() OVER (ORDER BY h.distance, h.reason = 'owner', h.granted_at, h.user_id) AS place
        FROM wicket_private.holders('approve', agent_group_id) AS h)
    SELECT DISTINCT ON (nearest.user_id) nearest.user_id, nearest.reason, nearest.place,
           CASE WHEN EXISTS (SELECT FROM holder AS h, wicket.explain_grants(h.user_id, agent_group_id) AS held
                             WHERE h.reason = 'role' AND held.role = 'org_admin')
                THEN nullif(nearest.distance, global_distance) ELSE 0 END
    FROM holder AS nearest ORDER BY nearest.user_id, nearest.place;
END
$$;
COMMENT ON FUNCTION wicket_private.group_approvers IS
    'who may approve in the group: the nearest first, owners last, and then by the age of the grant';

CREATE FUNCTION wicket.pick_approvers(agent_group_id text) RETURNS TABLE (user_id text, reason text)
LANGUAGE plpgsql STABLE SECURITY DEFINER ROWS 10 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY
    SELECT a.user_id, a.reason FROM wicket_private.group_approvers(agent_group_id) AS a
    WHERE a.card_rank IS NOT NULL ORDER BY a.place;
END
$$;
COMMENT ON FUNCTION wicket.pick_approvers IS 'whom to ask about a request in the group, in order';
GRANT EXECUTE ON FUNCTION wicket.pick_approvers TO wicket_host;

CREATE FUNCTION wicket_private.run_may_answer(action text, approval wicket.approvals, user_id text) RETURNS boolean
LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'wicket_run_may_answer';
COMMENT ON FUNCTION wicket_private.run_may_answer IS
    'what the action''s may_answer says: true if it has none, false if that fails';

CREATE FUNCTION wicket_private.sole_approver(approver_user_id text, actor wicket.actor) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(approver_user_id, CASE WHEN (actor).kind = 'visitor' THEN (actor).owner_id END);
COMMENT ON FUNCTION wicket_private.sole_approver IS 'the user to whom a request is put in person, if any';

CREATE FUNCTION wicket_private.is_for_group(approver_user_id text, actor wicket.actor, agent_group_id text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN approver_user_id IS NULL AND ((actor).kind <> 'visitor' OR agent_group_id IS NOT NULL);
COMMENT ON FUNCTION wicket_private.is_for_group IS 'do those with a role in the request''s group, or above, answer and audit it?';

CREATE FUNCTION wicket_private.requester_may_answer(approval wicket.approvals) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    is_allowed boolean := (approval.actor).kind = 'agent';
BEGIN
    IF NOT is_allowed THEN
        EXECUTE format('SELECT %s($1)', wicket_private.hook('is_own_to_answer')) INTO is_allowed USING approval;
    END IF;
    RETURN is_allowed AND approval.quorum = 1;
END
$$;
COMMENT ON FUNCTION wicket_private.requester_may_answer IS 'may the user who asked, or whose agent did, be the approver?';

CREATE FUNCTION wicket_private.may_answer_as_bound(approval wicket.approvals, user_id text) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    sole constant text := wicket_private.sole_approver(approval.approver_user_id, approval.actor);
BEGIN
    IF approval.is_orphaned
       OR NOT wicket_private.user_is_enabled(user_id)
       OR (user_id = wicket_private.bound_user() AND NOT wicket_private.delegation_allows('approve', approval.agent_group_id))
       OR NOT (user_id IS NOT DISTINCT FROM sole
               OR (wicket_private.is_for_group(approval.approver_user_id, approval.actor, approval.agent_group_id)
                   AND wicket_private.actor_holds(wicket_private.as_user(user_id), 'approve', approval.agent_group_id)))
       OR (user_id = (approval.actor).user_id AND NOT wicket_private.requester_may_answer(approval))
    THEN
        RETURN false;
    END IF;
    RETURN wicket_private.run_may_answer(approval.action, approval, user_id);
END
$$;
COMMENT ON FUNCTION wicket_private.may_answer_as_bound IS
    'may the user answer the approval now? The bound user has only what its token leaves it';

-- A user's cards, answers and standing approvals do not depend on which of its tokens is bound.
CREATE FUNCTION wicket_private.may_answer(approval wicket.approvals, user_id text) RETURNS boolean
LANGUAGE c STABLE COST 100 AS 'MODULE_PATHNAME', 'wicket_may_answer';
COMMENT ON FUNCTION wicket_private.may_answer IS 'may_answer_as_bound(), by the user''s own rights';

CREATE FUNCTION wicket_private.approvers_of(approval wicket.approvals) RETURNS TABLE (user_id text, place bigint, card_rank integer)
LANGUAGE plpgsql STABLE ROWS 10 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    sole constant text := wicket_private.sole_approver(approval.approver_user_id, approval.actor);
BEGIN
    RETURN QUERY SELECT sole, 0::bigint, -1 WHERE sole IS NOT NULL AND wicket_private.may_answer(approval, sole);
    IF wicket_private.is_for_group(approval.approver_user_id, approval.actor, approval.agent_group_id) THEN
        RETURN QUERY
        SELECT p.user_id, p.place, p.card_rank
        FROM wicket_private.group_approvers(approval.agent_group_id) AS p
        WHERE p.user_id IS DISTINCT FROM sole AND wicket_private.may_answer(approval, p.user_id);
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.approvers_of IS 'everyone who may answer the approval, in order';

CREATE FUNCTION wicket_private.counted_answers(approval wicket.approvals) RETURNS TABLE (user_id text, at timestamptz)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT a.user_id, a.at FROM wicket.approval_answers AS a
    WHERE a.approval_id = (approval).id AND a.answer = 'approve' AND NOT a.is_orphaned AND wicket_private.may_answer(approval, a.user_id);
END;
COMMENT ON FUNCTION wicket_private.counted_answers IS 'those who approved, and still may';

CREATE FUNCTION wicket_private.has_quorum(approval wicket.approvals) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN approval.quorum <= (SELECT count(*) FROM wicket_private.counted_answers(approval));
END
$$;
COMMENT ON FUNCTION wicket_private.has_quorum IS 'may enough of those who approved still approve?';

CREATE FUNCTION wicket_private.answering_user() RETURNS text
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    user_id constant text := wicket_private.bound_user();
BEGIN
    IF user_id IS NULL THEN
        RAISE invalid_authorization_specification USING
            MESSAGE = 'the bound user was disabled, or its token ended, while it was answering', HINT = 'The request is still open to others.';
    END IF;
    RETURN user_id;
END
$$;
COMMENT ON FUNCTION wicket_private.answering_user IS 'whose answer is being stored; raises if the user was cut off in the course of it';

CREATE FUNCTION wicket_private.bound_user_may_answer(approval_id uuid) RETURNS boolean
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (SELECT wicket_private.may_answer_as_bound(a, wicket_private.bound_user())
            FROM wicket.approvals AS a WHERE a.id = approval_id) IS TRUE;
END
$$;
COMMENT ON FUNCTION wicket_private.bound_user_may_answer IS 'may the bound user answer the approval, within its token''s limits?';
GRANT EXECUTE ON FUNCTION wicket_private.bound_user_may_answer, wicket_private.is_for_group TO wicket_client;

CREATE INDEX approvals_actor_idx ON wicket.approvals (actor);

-- Where a few actors have made most requests, the planner would take every reader
-- for one of them, and run the policies below on each row.
ALTER TABLE wicket.approvals
    ALTER actor SET (n_distinct = 1000), ALTER actor_user_id SET (n_distinct = 1000),
    ALTER approver_user_id SET (n_distinct = 1000), ALTER agent_group_id SET (n_distinct = 1000);

-- A payload may show whatever its requester could read, in any group, so the limits decide and not the request's group.
-- They are usually equal, which is far quicker to tell.
CREATE FUNCTION wicket_private.is_own_request(approval wicket.approvals) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN NOT (approval).is_orphaned
   AND ((approval).actor = wicket.current_actor() OR ((approval).actor).user_id = wicket_private.bound_user()) IS TRUE
   AND ((approval).limits IS NOT DISTINCT FROM wicket_private.bound_limits()
        OR wicket_private.is_no_wider((approval).limits, wicket_private.bound_limits()));
COMMENT ON FUNCTION wicket_private.is_own_request IS 'did the current actor ask for it, or an agent on its behalf, within the current limits?';
GRANT EXECUTE ON FUNCTION wicket_private.is_own_request TO wicket_client;

CREATE FUNCTION wicket_private.may_withdraw(approval wicket.approvals) RETURNS boolean
LANGUAGE sql STABLE RETURN wicket_private.is_operator() OR wicket_private.is_own_request(approval);
COMMENT ON FUNCTION wicket_private.may_withdraw IS 'may the current actor give up the request, and what it was granted?';

CREATE POLICY requester_reads ON wicket.approvals FOR SELECT
USING ((actor = (SELECT wicket.current_actor()) OR actor_user_id = (SELECT wicket_private.bound_user()))
       AND wicket_private.is_own_request(approvals));

-- All but the last condition only find the candidates, by index.
CREATE POLICY approvers_read ON wicket.approvals FOR SELECT
USING ((wicket_private.holds('approve', agent_group_id)
        OR approver_user_id = (SELECT wicket_private.bound_user())
        OR actor_user_id = (SELECT wicket_private.bound_user())
        OR id >= CASE WHEN wicket_private.holds_globally('approve') THEN uuid '00000000-0000-0000-0000-000000000000' END)
       AND wicket_private.bound_user_may_answer(id));

-- A request has one group, but sql.write shows rows of any. A later room, query, sets the hook.
-- A table that has since been dropped or altered must not fail a whole listing.
CREATE FUNCTION wicket_private.changes_are_readable(approval_id uuid, OUT may boolean)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format($q$SELECT %s(NULL, payload -> 'changes') = '{}' FROM wicket.approvals WHERE id = $1 AND action = 'sql.write'$q$,
                   wicket_private.hook('unreadable_tables')) INTO may USING approval_id;
EXCEPTION WHEN syntax_error_or_access_rule_violation OR invalid_schema_name OR data_exception OR integrity_constraint_violation THEN
    may := false;
END
$$;
COMMENT ON FUNCTION wicket_private.changes_are_readable IS 'could the bound actor read each row that a request for sql.write shows?';

CREATE FUNCTION wicket_private.may_read_changes(approval_id uuid) RETURNS boolean
LANGUAGE c STABLE SECURITY DEFINER COST 100 SET search_path = pg_catalog, pg_temp AS 'MODULE_PATHNAME', 'wicket_may_read_changes';
COMMENT ON FUNCTION wicket_private.may_read_changes IS 'changes_are_readable(), under the pinned settings';
GRANT EXECUTE ON FUNCTION wicket_private.may_read_changes TO wicket_client;

CREATE POLICY auditors_read ON wicket.approvals FOR SELECT
USING ((wicket_private.holds('audit', agent_group_id)
        OR id >= CASE WHEN wicket_private.holds_globally('audit') THEN uuid '00000000-0000-0000-0000-000000000000' END)
       AND wicket_private.is_for_group(approver_user_id, actor, agent_group_id) AND NOT is_orphaned
       AND (action <> 'sql.write' OR wicket_private.holds_globally('audit') OR wicket_private.may_read_changes(id)));

-- The subquery is under the policies above.
CREATE POLICY read_with_approval ON wicket.approval_answers FOR SELECT
USING ((SELECT true FROM wicket.approvals AS a WHERE a.id = approval_id));

CREATE FUNCTION wicket_private.group_from_approval() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    NEW.agent_group_id := (SELECT agent_group_id FROM wicket.approvals WHERE id = NEW.subject::uuid);
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION wicket_private.group_from_approval IS 'trigger: the record of an answer belongs to its approval''s group';

CALL wicket_private.on_new_record('group_of_answer', 'wicket_private.group_from_approval',
    $$starts_with(NEW.event, 'approval_answers.')$$);
