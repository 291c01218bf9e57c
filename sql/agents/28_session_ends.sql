-- Tokens, requests, grants and standing approvals do not outlive their session.
--
-- Closing one waits for no one, or an agent could put off its own end. What it
-- misses, as locked or uncommitted, is of no use while the session is closed.
-- Reopening or deleting the session waits for all of that, and ends it.

CREATE INDEX tokens_session_id_idx ON wicket_private.tokens (session_id) WHERE kind = 'agent';

-- FOR KEY SHARE does not block an update of the session's status.
CREATE FUNCTION wicket_private.pin_session(kind text, session_id text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    actor constant wicket.actor := wicket_private.responsible_actor();
BEGIN
    IF (kind = 'agent' AND session_id = actor.session_id) IS NOT TRUE THEN
        RETURN;
    END IF;
    PERFORM FROM wicket.sessions WHERE id = actor.session_id FOR KEY SHARE;
    -- Under READ COMMITTED a missing row was deleted, though a new session may have its id by now.
    IF wicket_private.session_has_ended(actor) OR NOT (FOUND OR wicket_private.keeps_snapshot()) THEN
        RAISE invalid_authorization_specification USING
            MESSAGE = 'the agent''s session has ended', HINT = 'Start a new transaction in an open session.';
    ELSIF NOT FOUND THEN
        RAISE serialization_failure USING
            MESSAGE = 'could not serialize access to a session that is newer than the snapshot', HINT = 'Run the transaction again.';
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.pin_session IS 'if this is the bound agent''s session, whoever reopens or deletes it waits until commit';
CALL wicket_private.set_hook('pin_session', 'wicket_private.pin_session');

CREATE FUNCTION wicket_private.pin_tokens_session() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.pin_session(NEW.kind::text, NEW.session_id);
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION wicket_private.pin_tokens_session IS 'trigger: pins the session of a new token';

CREATE TRIGGER pin_session BEFORE INSERT ON wicket_private.tokens FOR EACH ROW
WHEN (NEW.kind = 'agent') EXECUTE FUNCTION wicket_private.pin_tokens_session();

-- A visitor's session may have the same id.
CREATE FUNCTION wicket_private.is_of_sessions(actor wicket.actor, session_ids text[]) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN (actor).kind = 'agent' AND (actor).session_id = ANY (session_ids);
COMMENT ON FUNCTION wicket_private.is_of_sessions IS 'is the actor an agent in one of these sessions?';

CREATE FUNCTION wicket_private.requests_of_sessions(session_ids text[]) RETURNS SETOF wicket.approvals
LANGUAGE plpgsql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY SELECT * FROM wicket.approvals WHERE wicket_private.is_of_sessions(actor, session_ids) AND wicket_private.is_live(status);
END
$$;
COMMENT ON FUNCTION wicket_private.requests_of_sessions IS 'the open requests and unspent grants of agents in these sessions';

CREATE FUNCTION wicket_private.session_has_remains(session_id text) RETURNS boolean
LANGUAGE sql STABLE
RETURN EXISTS (SELECT FROM wicket_private.tokens AS t WHERE t.kind = 'agent' AND t.session_id = session_has_remains.session_id)
    OR EXISTS (SELECT FROM wicket_private.requests_of_sessions(ARRAY[session_id]))
    OR EXISTS (SELECT FROM wicket_private.standing_approvals WHERE wicket_private.is_of_sessions(actor, ARRAY[session_id]));
COMMENT ON FUNCTION wicket_private.session_has_remains IS 'does a token, request, grant or standing approval name the session?';

CREATE FUNCTION wicket_private.require_no_remains(session_id text) RETURNS void
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'wicket_require_no_remains';
COMMENT ON FUNCTION wicket_private.require_no_remains IS 'raises 40001 if the session has any that the snapshot could not see';

-- Unlike end_approval(), this does not pin the session's own group, whose deletion may be waiting for the
-- session.
CREATE FUNCTION wicket_private.pin_sessions_parties(session_id text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    requests constant wicket.approvals[] := ARRAY(SELECT wicket_private.requests_of_sessions(ARRAY[session_id]));
BEGIN
    PERFORM wicket_private.pin(ARRAY(SELECT nullif(a.agent_group_id, a.actor_group_id) FROM unnest(requests) AS a), '{}');
    PERFORM wicket_private.pin('{}', ARRAY(
        SELECT t.user_id FROM wicket_private.tokens AS t WHERE t.kind = 'agent' AND t.session_id = pin_sessions_parties.session_id
        UNION SELECT unnest(wicket_private.parties_to(a)) FROM unnest(requests) AS a));
END
$$;
COMMENT ON FUNCTION wicket_private.pin_sessions_parties IS 'pins the users and the other groups that share rows with a session';

CREATE FUNCTION wicket_private.clear_session(session_id text, waits boolean) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    if_locked constant text := CASE WHEN waits THEN '' ELSE 'SKIP LOCKED' END;
BEGIN
    PERFORM wicket_private.pin_sessions_parties(session_id) WHERE waits;
    EXECUTE $sql$DELETE FROM wicket_private.tokens WHERE hash IN (
        SELECT hash FROM wicket_private.tokens WHERE kind = 'agent' AND session_id = $1 FOR UPDATE $sql$ || if_locked || ')'
    USING session_id;
    EXECUTE $sql$UPDATE wicket.approvals SET status = wicket_private.status_if_ended(status, expires_at) WHERE id = ANY (ARRAY(
        SELECT id FROM wicket.approvals AS a
        WHERE wicket_private.is_of_sessions(actor, ARRAY[$1]) AND wicket_private.is_live(status)
          AND ($2 OR wicket_private.try_pin_parties(a))
        ORDER BY id FOR NO KEY UPDATE $sql$ || if_locked || '))'
    USING session_id, waits;
    EXECUTE $sql$DELETE FROM wicket_private.standing_approvals WHERE id IN (
        SELECT id FROM wicket_private.standing_approvals WHERE wicket_private.is_of_sessions(actor, ARRAY[$1])
        FOR UPDATE $sql$ || if_locked || ')'
    USING session_id;
    PERFORM wicket_private.require_no_remains(session_id) WHERE waits;
END
$$;
COMMENT ON FUNCTION wicket_private.clear_session IS 'ends the tokens, requests, grants and standing approvals of a session';

CREATE FUNCTION wicket_private.end_session() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF TG_OP = 'TRUNCATE' THEN
        PERFORM wicket_private.clear_session(s.id, waits => true) FROM wicket.sessions AS s;
    ELSIF NEW.status = 'closed' THEN
        PERFORM wicket_private.clear_session(OLD.id, waits => false);
    -- Deleting its group ends them by foreign keys instead.
    ELSIF EXISTS (SELECT FROM wicket.agent_groups WHERE id = OLD.agent_group_id) THEN
        PERFORM FROM wicket.sessions WHERE id = OLD.id FOR UPDATE;
        PERFORM wicket_private.clear_session(OLD.id, waits => true);
    END IF;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.end_session IS 'trigger: clears a session that is closed, reopened or deleted';

CREATE TRIGGER end_on_delete AFTER DELETE ON wicket.sessions FOR EACH ROW EXECUTE FUNCTION wicket_private.end_session();
CREATE TRIGGER end_on_status AFTER UPDATE ON wicket.sessions FOR EACH ROW
WHEN (NEW.status <> OLD.status) EXECUTE FUNCTION wicket_private.end_session();
CREATE TRIGGER end_on_truncate BEFORE TRUNCATE ON wicket.sessions EXECUTE FUNCTION wicket_private.end_session();
