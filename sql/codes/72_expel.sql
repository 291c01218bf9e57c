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
CREATE FUNCTION wicket.end_visitor_session(id uuid) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    given_id constant uuid := id;
    site constant text := coalesce((SELECT m.owner_id FROM wicket.code_members AS m WHERE m.id = given_id),
                                   (SELECT v.owner_id FROM wicket_private.visitor_sessions AS v WHERE v.id = given_id));
BEGIN
    PERFORM wicket_private.require_own_visitor(site, 'end a visitor''s session');
    UPDATE wicket_private.visitor_sessions AS v SET snapshot_id = NULL
    WHERE given_id IN (v.id, v.member_id) AND wicket_private.actor_is_valid(wicket_private.as_visitor(v.id, v.owner_id, v.code_id));
    IF NOT FOUND THEN
        RETURN false;
    END IF;
    PERFORM wicket_private.audit('visitor_sessions.end', given_id::text, jsonb_build_object('owner_id', site));
    RETURN true;
END
$$;
COMMENT ON FUNCTION wicket.end_visitor_session IS 'ends a session, or all of a member''s; false if none was running';

CREATE FUNCTION wicket_private.end_tokens_visit() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    UPDATE wicket_private.visitor_sessions SET snapshot_id = NULL WHERE id = OLD.session_id::uuid;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.end_tokens_visit IS 'trigger: a visitor''s session ends with its token';

CREATE TRIGGER end_visit AFTER DELETE ON wicket_private.tokens FOR EACH ROW
WHEN (OLD.kind = 'visitor' AND wicket_private.actor_is_valid(wicket_private.as_visitor(OLD.session_id::uuid, OLD.owner_id, OLD.code_id)))
EXECUTE FUNCTION wicket_private.end_tokens_visit();

CREATE FUNCTION wicket.block_member(member_id uuid) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    site constant text := (SELECT owner_id FROM wicket.code_members WHERE id = member_id);
BEGIN
    PERFORM wicket_private.require_own_visitor(site, 'block a member');
    UPDATE wicket.code_members SET blocked_at = clock_timestamp() WHERE id = member_id AND blocked_at IS NULL;
    IF NOT FOUND THEN
        RETURN false;
    END IF;
    PERFORM wicket_private.audit('code_members.block', member_id::text, jsonb_build_object('owner_id', site));
    RETURN true;
END
$$;
COMMENT ON FUNCTION wicket.block_member IS 'ends a member''s sessions and refuses its key, and keeps its seat taken; false if it was blocked';

GRANT EXECUTE ON FUNCTION wicket.end_visitor_session, wicket.block_member TO wicket_client;

CREATE TRIGGER blocked_is_final BEFORE UPDATE ON wicket.code_members FOR EACH ROW
WHEN (OLD.blocked_at IS NOT NULL AND NEW.blocked_at IS NULL)
EXECUTE FUNCTION wicket_private.refuse_change('a blocked member cannot be let in again', 'Delete the member, which frees its seat.');
