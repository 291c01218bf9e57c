-- What src/guard/approvals.c calls to find, spend and open approvals. A draft is the
-- row that a request would become.

-- may_have_grant() in C looks up an actor's grants by the same id.
CREATE FUNCTION wicket_private.person_behind(actor wicket.actor) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN coalesce((actor).user_id, (actor).owner_id);
COMMENT ON FUNCTION wicket_private.person_behind IS 'the actor''s user, or the site owner whom it visits';

CREATE FUNCTION wicket_private.draft_approval(
    actor wicket.actor, limits jsonb, action text, payload jsonb, agent_group_id text, reason text, approver_user_id text)
RETURNS wicket.approvals
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    draft wicket.approvals;
BEGIN
    draft.id := gen_random_uuid();
    draft.action := action;
    draft.actor := actor;
    draft.limits := limits;
    draft.payload := payload;
    draft.agent_group_id := agent_group_id;
    draft.approver_user_id := approver_user_id;
    draft.status := 'pending';
    draft.reason := reason;
    draft.hold_reason := reason;
    draft.created_at := clock_timestamp();
    draft.actor_user_id := wicket_private.person_behind(actor);
    draft.actor_group_id := actor.agent_group_id;
    draft.is_orphaned := false;
    SELECT a.quorum, draft.created_at + a.expires_in INTO draft.quorum, draft.expires_at
    FROM wicket.actions AS a WHERE a.name = action;
    RETURN draft;
END
$$;
COMMENT ON FUNCTION wicket_private.draft_approval IS 'the approval that a held request would open';

-- A value is read under the pinned settings, as its column's type with no precision or length, so that nothing is rounded.
-- Equal values must also print alike, padding aside: two boxes of one area are equal, as are a month and 30 days.
CREATE FUNCTION wicket_private.is_respelling(asked jsonb, stored jsonb, types jsonb) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    differing record;
    is_same boolean;
BEGIN
    FOR differing IN
        SELECT key, nullif(a.value, 'null') AS asked, nullif(s.value, 'null') AS stored, s.value IS NOT NULL AS is_column
        FROM jsonb_each(asked) AS a FULL JOIN jsonb_each(stored) AS s USING (key)
        WHERE a.value IS DISTINCT FROM s.value
    LOOP
        IF differing.key = '_old' THEN
            is_same := wicket_private.is_respelling(differing.asked, differing.stored, types) AND differing.asked IS NOT NULL;
        ELSIF differing.asked IS NULL OR differing.stored IS NULL OR types ->> differing.key IS NULL THEN
            is_same := differing.asked IS NULL AND differing.stored IS NULL;
        ELSE
            EXECUTE format('SELECT asked = stored AND (to_jsonb(asked) = to_jsonb(stored) OR pg_typeof(asked) = ''bpchar''::regtype) '
                           'FROM jsonb_to_record($1) AS r (asked %1$s, stored %1$s)',
                           format_type((types ->> differing.key)::oid, -1))
            INTO is_same USING to_jsonb(differing);
        END IF;
        IF (is_same AND differing.is_column) IS NOT TRUE THEN
            RETURN false;
        END IF;
    END LOOP;
    RETURN true;
EXCEPTION WHEN data_exception OR undefined_function OR datatype_mismatch THEN
    RETURN false;
END
$$;
COMMENT ON FUNCTION wicket_private.is_respelling IS 'does a payload differ from a guarded row''s only in how its values are written?';

CREATE FUNCTION wicket_private.has_same_requester(approval wicket.approvals, draft wicket.approvals) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (approval).actor = (draft).actor AND (approval).action = (draft).action AND NOT (approval).is_orphaned
   AND (approval).agent_group_id IS NOT DISTINCT FROM (draft).agent_group_id;
COMMENT ON FUNCTION wicket_private.has_same_requester IS 'did the same actor ask for the same action, in the same group?';

CREATE FUNCTION wicket_private.is_same_request(approval wicket.approvals, draft wicket.approvals, types jsonb)
RETURNS boolean
LANGUAGE sql STABLE
RETURN CASE WHEN NOT wicket_private.has_same_requester(approval, draft) THEN false
            WHEN (approval).payload = (draft).payload THEN true
            ELSE types IS NOT NULL AND wicket_private.is_respelling((approval).payload, (draft).payload, types) END;
COMMENT ON FUNCTION wicket_private.is_same_request IS
    'has_same_requester(), with the same payload; given a guarded row''s types, its values may be written differently';

CREATE FUNCTION wicket_private.is_still_valid(approval wicket.approvals, draft wicket.approvals) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    status constant text := wicket_private.status_now(approval.status, approval.expires_at);
BEGIN
    RETURN approval.approver_user_id IS NOT DISTINCT FROM draft.approver_user_id
       AND approval.quorum >= draft.quorum AND NOT wicket_private.has_lost_requester(approval)
       AND (approval.standing_approval_id IS NULL OR NOT wicket_private.is_guards_own_hold(draft.hold_reason))
       AND (wicket_private.is_open(status) OR (status = 'approved' AND wicket_private.has_quorum(approval)));
END
$$;
COMMENT ON FUNCTION wicket_private.is_still_valid IS 'is the approval open or a valid grant, on the terms that hold now?';

CREATE FUNCTION wicket_private.live_approvals_for(draft wicket.approvals, types jsonb) RETURNS SETOF wicket.approvals
LANGUAGE plpgsql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    payload_hash constant bigint := jsonb_hash_extended(draft.payload, 0);
BEGIN
    RETURN QUERY
    SELECT * FROM wicket.approvals AS a
    WHERE a.actor = draft.actor AND jsonb_hash_extended(a.payload, 0) = payload_hash
      AND wicket_private.is_live(a.status) AND wicket_private.is_same_request(a, draft, NULL);

    IF types IS NOT NULL THEN
        RETURN QUERY
        SELECT * FROM wicket.approvals AS a
        WHERE a.actor = draft.actor AND a.status = 'approved' AND a.payload <> draft.payload
          AND wicket_private.is_same_request(a, draft, types);
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.live_approvals_for IS
    'the earlier approvals of the same request that were not closed; with types, grants in other spellings too';

-- A request that is allowed anyway spends its grant on any terms, so that it is not used again.
CREATE FUNCTION wicket_private.is_spendable(approval wicket.approvals, draft wicket.approvals, is_held boolean) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN wicket_private.status_now(approval.status, approval.expires_at) = 'approved'
       AND (NOT is_held OR (wicket_private.is_still_valid(approval, draft) AND NOT wicket_private.has_lost_requester(draft)));
END
$$;
COMMENT ON FUNCTION wicket_private.is_spendable IS 'is the approval a grant that the request can spend?';

CREATE FUNCTION wicket_private.judge_grant(draft wicket.approvals, grant_id uuid, types jsonb, is_held boolean)
RETURNS wicket.decision
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    approval wicket.approvals;
BEGIN
    IF grant_id IS NULL THEN
        SELECT * INTO approval FROM wicket_private.live_approvals_for(draft, types) AS a
        WHERE wicket_private.is_spendable(a, draft, is_held) LIMIT 1;
    ELSE
        SELECT * INTO approval FROM wicket.approvals AS a WHERE id = grant_id AND wicket_private.is_same_request(a, draft, types);
    END IF;

    IF approval.status = 'spent' THEN
        RETURN wicket.deny('already_spent');
    ELSIF FOUND AND (grant_id IS NULL OR wicket_private.is_spendable(approval, draft, is_held)) THEN
        RETURN ROW('allow', 'approved', approval.id, NULL)::wicket.decision;
    END IF;
    RETURN wicket.deny('invalid_grant');
END
$$;
COMMENT ON FUNCTION wicket_private.judge_grant IS 'allows if the grant, or with no id any grant, could be spent on the request';

CREATE FUNCTION wicket_private.lock_grant(draft wicket.approvals, grant_id uuid, types jsonb, is_held boolean)
RETURNS wicket.decision
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- Judged after the wait, in which it may be spent, expire or lose its approver.
    PERFORM wicket_private.lock_approval(grant_id);
    RETURN wicket_private.judge_grant(draft, grant_id, types, is_held);
END
$$;
COMMENT ON FUNCTION wicket_private.lock_grant IS 'locks a grant, and allows unless a racing caller has spent it';

CREATE FUNCTION wicket_private.mark_spent(grant_id uuid) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    UPDATE wicket.approvals SET status = 'spent', spent_in = pg_current_xact_id() WHERE id = grant_id AND status = 'approved';
END
$$;
COMMENT ON FUNCTION wicket_private.mark_spent IS 'spends a grant that the caller has locked';

CREATE FUNCTION wicket_private.rejection_blocks(approval wicket.approvals, at timestamptz) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN (approval).rejected_by IS NOT NULL AND coalesce((approval).resolved_at, (approval).expires_at)
    > at - CASE (approval).action WHEN 'senders.admit' THEN interval '7 days' ELSE interval '1 hour' END;
COMMENT ON FUNCTION wicket_private.rejection_blocks IS 'was it rejected too lately for its requester to ask again at that time?';

-- A rejection counts even if the requester cancelled while its reason was awaited. The group
-- is not compared, since an edit can change it.
CREATE FUNCTION wicket_private.was_just_rejected(draft wicket.approvals) RETURNS boolean
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    payload_hash constant bigint := jsonb_hash_extended(draft.payload, 0);
BEGIN
    RETURN EXISTS (
        SELECT FROM wicket.approvals AS a
        WHERE a.actor = draft.actor AND jsonb_hash_extended(coalesce(a.original_payload, a.payload), 0) = payload_hash
          AND coalesce(a.original_payload, a.payload) = draft.payload AND a.action = draft.action AND NOT a.is_orphaned
          AND wicket_private.rejection_blocks(a, draft.created_at) AND NOT wicket_private.is_open_at(a.status, a.expires_at, draft.created_at));
END
$$;
COMMENT ON FUNCTION wicket_private.was_just_rejected IS 'was the same request rejected too lately to ask again?';

CREATE FUNCTION wicket_private.judge_hold(draft wicket.approvals) RETURNS wicket.decision
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    max_open constant integer := 100;
    asked_at constant timestamptz := clock_timestamp();
    verdict wicket.decision := wicket.hold(draft.reason, draft.approver_user_id);
BEGIN
    IF wicket_private.has_lost_requester(draft) THEN
        RETURN wicket.deny('not_permitted');
    ELSIF ((SELECT count(*) FROM wicket_private.approvers_of(draft)) >= draft.quorum) IS NOT TRUE THEN
        RETURN wicket.deny('no_approver');
    END IF;

    -- The host resumes a request under its approval's limits, so a wider one must not stand in for it.
    SELECT a.id INTO verdict.approval_id
    FROM wicket_private.live_approvals_for(draft, NULL) AS a
    WHERE wicket_private.is_still_valid(a, draft) AND wicket_private.is_no_wider(a.limits, draft.limits);
    IF NOT FOUND AND max_open <= (
        SELECT count(*) FROM wicket.approvals AS a
        WHERE a.actor = draft.actor AND wicket_private.is_open_at(a.status, a.expires_at, asked_at))
    THEN
        RETURN wicket.deny('too_many_pending');
    END IF;
    RETURN verdict;
END
$$;
COMMENT ON FUNCTION wicket_private.judge_hold IS 'the verdict, with no write; a hold with no approval_id needs a new approval';

CREATE FUNCTION wicket_private.lock_requester(actor wicket.actor) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.serialize_on('approvals of ' || actor::text);
END
$$;
COMMENT ON FUNCTION wicket_private.lock_requester IS 'keeps others from opening an approval for the actor, until commit';

CREATE FUNCTION wicket_private.open_approval(draft wicket.approvals) RETURNS wicket.decision
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    verdict wicket.decision;
    superseded uuid;
BEGIN
    IF NOT wicket_private.pin(wicket_private.groups_of(draft), wicket_private.parties_to(draft)) THEN
        RETURN wicket.deny('no_approver');
    END IF;
    EXECUTE format('SELECT %s($1, $2)', wicket_private.hook('pin_session')) USING (draft.actor).kind::text, (draft.actor).session_id;
    PERFORM wicket_private.lock_requester(draft.actor);
    verdict := wicket_private.judge_hold(draft);
    IF verdict.effect = 'hold' AND verdict.approval_id IS NULL THEN
        -- Left alone, an old grant or standing approval could turn valid again, and a wider request be spent as well.
        FOR superseded IN SELECT id FROM wicket_private.live_approvals_for(draft, NULL) LOOP
            PERFORM wicket_private.end_approval(superseded);
        END LOOP;
        PERFORM wicket_private.end_lapsed_standing_approvals(draft.actor);
        INSERT INTO wicket.approvals SELECT draft.*;
        verdict.approval_id := draft.id;
    END IF;
    RETURN verdict;
END
$$;
COMMENT ON FUNCTION wicket_private.open_approval IS 'opens an approval, unless a racing caller has';

