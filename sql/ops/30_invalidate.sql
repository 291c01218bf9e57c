CREATE FUNCTION wicket.invalidate_credentials(OUT tokens bigint, OUT approvals bigint, OUT codes bigint)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.require_operator('invalidate credentials');
    -- Waits for the credentials that are being made.
    PERFORM wicket_private.exclude_writers();
    PERFORM wicket_private.require_writable('invalidate credentials');
    PERFORM wicket_private.require_read_committed(
        'invalidate credentials', 'Those made since the transaction began would stay valid.');

    -- First, as an action's on_resolved may do anything.
    approvals := wicket_private.end_all_approvals();
    DELETE FROM wicket_private.standing_approvals;

    DELETE FROM wicket_private.tokens;
    GET DIAGNOSTICS tokens = ROW_COUNT;
    PERFORM wicket_private.delete_keys_and_embeds();
    PERFORM wicket_private.end_visitor_sessions(id) FROM wicket.owners;
    PERFORM wicket_private.set_code_string(code_id, NULL) FROM wicket_private.code_secrets WHERE hash IS NOT NULL;
    GET DIAGNOSTICS codes = ROW_COUNT;

    PERFORM wicket_private.audit(
        'credentials.invalidate', NULL, jsonb_build_object('tokens', tokens, 'approvals', approvals, 'codes', codes));
END
$$;
COMMENT ON FUNCTION wicket.invalidate_credentials IS
    'after restoring an old backup: ends every token, session, approval, key and embed, and suspends every code';
GRANT EXECUTE ON FUNCTION wicket.invalidate_credentials TO wicket_admin;

-- A call that was permitted, and then waited for the lock above, would otherwise
-- turn an ended token into a credential that outlives the invalidation.
CREATE FUNCTION wicket_private.refuse_ended_token() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF (wicket_private.responsible_actor()).kind <> (wicket.current_actor()).kind THEN
        PERFORM wicket_private.require_actor();
    END IF;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.refuse_ended_token IS 'trigger: raises 28000 if the bound token has ended by now';

CREATE TRIGGER refuse_ended_token BEFORE INSERT ON wicket.approvals
EXECUTE FUNCTION wicket_private.refuse_ended_token();
CREATE TRIGGER refuse_ended_token BEFORE INSERT ON wicket_private.standing_approvals
EXECUTE FUNCTION wicket_private.refuse_ended_token();
CREATE TRIGGER refuse_ended_token BEFORE INSERT ON wicket.owner_keypairs
EXECUTE FUNCTION wicket_private.refuse_ended_token();
CREATE TRIGGER refuse_ended_token BEFORE INSERT ON wicket.embeds
EXECUTE FUNCTION wicket_private.refuse_ended_token();
CREATE TRIGGER refuse_ended_token BEFORE INSERT OR UPDATE ON wicket_private.code_secrets
EXECUTE FUNCTION wicket_private.refuse_ended_token();
CREATE TRIGGER refuse_ended_token BEFORE INSERT ON wicket_private.tokens
EXECUTE FUNCTION wicket_private.refuse_ended_token();
