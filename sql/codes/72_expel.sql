-- Throwing one visitor out.

CREATE FUNCTION wicket_private.require_own_visitor(site text, action text) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.require_user_or_operator(action);
    IF site IS NULL OR NOT wicket_private.runs_site(site) THEN
        RAISE no_data_found USING
            MESSAGE = 'visitor does not exist',
            HINT = 'Pass the id of one of your own rows in wicket.visitors. Only a visitor with a code can be blocked or erased.';
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.require_own_visitor IS 'raises alike for another site''s visitor and for one who has no site';

-- The row stays for record_usage(). Moving ends_at would not do: a turn that is under way could renew it.
CREATE FUNCTION wicket_private.end_visit(session_id uuid) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    UPDATE wicket_private.visitor_sessions SET snapshot_id = NULL
    WHERE id = session_id AND wicket_private.actor_is_valid(wicket_private.as_visitor(id, owner_id, code_id));
    RETURN FOUND;
END
$$;
COMMENT ON FUNCTION wicket_private.end_visit IS 'ends a visitor session; false if it was not running';

CREATE FUNCTION wicket_private.visits_of(visitor_id uuid) RETURNS uuid[]
LANGUAGE sql STABLE
RETURN ARRAY(SELECT id FROM wicket_private.visitor_sessions WHERE visitor_id IN (id, member_id) ORDER BY id);
COMMENT ON FUNCTION wicket_private.visits_of IS 'a member''s sessions, or the session with that id';

-- A request outlives a visit that merely times out, since on_resolved may still act on it.
CREATE FUNCTION wicket_private.cancel_visitors_requests(visitor_id uuid) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.end_approvals_under(wicket_private.as_visitor(id, owner_id, code_id), id::text)
    FROM wicket_private.visitor_sessions WHERE id = ANY (wicket_private.visits_of(visitor_id));
END
$$;
COMMENT ON FUNCTION wicket_private.cancel_visitors_requests IS 'cancels the open requests and unspent grants of one who is thrown out';

-- For a request that a block or a site's move could not see.
CREATE FUNCTION wicket_private.has_lost_visitor(approval wicket.approvals) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN approval.agent_group_id IS DISTINCT FROM wicket_private.site_group((approval.actor).owner_id) OR EXISTS (
        SELECT FROM wicket_private.visitor_sessions AS v JOIN wicket.code_members AS m ON m.id = v.member_id
        WHERE v.id = (approval.actor).session_id::uuid AND m.blocked_at IS NOT NULL);
END
$$;
COMMENT ON FUNCTION wicket_private.has_lost_visitor IS 'has the site left the request''s group, or is the visitor blocked?';
CALL wicket_private.set_hook('has_lost_visitor', 'wicket_private.has_lost_visitor');

CREATE FUNCTION wicket.end_visitor_session(id uuid) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    given_id constant uuid := id;
    site constant text := coalesce((SELECT m.owner_id FROM wicket.code_members AS m WHERE m.id = given_id),
                                   (SELECT v.owner_id FROM wicket_private.visitor_sessions AS v WHERE v.id = given_id));
    was_running boolean;
BEGIN
    PERFORM wicket_private.require_own_visitor(site, 'end a visitor''s session');
    was_running := bool_or(wicket_private.end_visit(visit)) IS TRUE FROM unnest(wicket_private.visits_of(given_id)) AS visit;
    PERFORM wicket_private.audit('visitor_sessions.end', given_id::text, jsonb_build_object('owner_id', site)) WHERE was_running;
    PERFORM wicket_private.cancel_visitors_requests(given_id);
    RETURN was_running;
END
$$;
COMMENT ON FUNCTION wicket.end_visitor_session IS 'ends a session, or all of a member''s; false if none was running';

CREATE FUNCTION wicket_private.end_tokens_visit() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- The visitor may hold the row, and has lost its token either way.
    PERFORM FROM wicket_private.visitor_sessions WHERE id = OLD.session_id::uuid FOR NO KEY UPDATE SKIP LOCKED;
    PERFORM wicket_private.end_visit(OLD.session_id::uuid) WHERE FOUND;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.end_tokens_visit IS 'trigger: a visitor''s session ends with its token';

CREATE TRIGGER end_visit AFTER DELETE ON wicket_private.tokens FOR EACH ROW
WHEN (OLD.kind = 'visitor' AND wicket_private.is_unexpired(OLD.expires_at)) EXECUTE FUNCTION wicket_private.end_tokens_visit();

CREATE FUNCTION wicket.block_member(member_id uuid) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    site constant text := (SELECT owner_id FROM wicket.code_members WHERE id = member_id);
    has_changed boolean;
BEGIN
    PERFORM wicket_private.require_own_visitor(site, 'block a member');
    UPDATE wicket.code_members SET blocked_at = clock_timestamp() WHERE id = member_id AND blocked_at IS NULL;
    has_changed := FOUND;
    PERFORM wicket_private.audit('code_members.block', member_id::text, jsonb_build_object('owner_id', site)) WHERE has_changed;
    PERFORM wicket_private.cancel_visitors_requests(member_id);
    RETURN has_changed;
END
$$;
COMMENT ON FUNCTION wicket.block_member IS 'ends a member''s sessions and refuses its key, and keeps its seat taken; false if it was blocked';

GRANT EXECUTE ON FUNCTION wicket.end_visitor_session, wicket.block_member TO wicket_client;

CREATE TRIGGER blocked_is_final BEFORE UPDATE ON wicket.code_members FOR EACH ROW
WHEN (OLD.blocked_at IS NOT NULL AND NEW.blocked_at IS NULL)
EXECUTE FUNCTION wicket_private.refuse_change('a blocked member cannot be let in again', 'Delete the member, which frees its seat.');
