-- The counters by which an owner's sessions end; see src/codes/visitor.c.

CREATE TABLE wicket_private.owner_epochs (
    owner_id text PRIMARY KEY REFERENCES wicket.owners ON DELETE CASCADE,
    epoch bigint NOT NULL DEFAULT 0,
    oldest_live_epoch bigint NOT NULL DEFAULT 0
);
COMMENT ON TABLE wicket_private.owner_epochs IS 'counts the changes that end some or all of an owner''s visitor sessions';
CALL wicket_private.register_table('wicket_private.owner_epochs');
CALL wicket_private.stamp_rows('wicket_private.owner_epochs');
CALL wicket_private.feeds_cache('wicket_private.owner_epochs', 'owner', 'owner_id');

-- No key to the catalog: removing a capability must not revive a session.
CREATE TABLE wicket_private.switch_offs (
    owner_id text REFERENCES wicket.owners ON DELETE CASCADE,
    capability_id text,
    epoch bigint NOT NULL,
    epoch_while_always bigint NOT NULL,
    PRIMARY KEY (owner_id, capability_id)
);
COMMENT ON TABLE wicket_private.switch_offs IS
    'the epoch at which a capability was last switched off, and last so while it needed no grant';
CALL wicket_private.register_table('wicket_private.switch_offs');
CALL wicket_private.stamp_rows('wicket_private.switch_offs');
CALL wicket_private.feeds_cache('wicket_private.switch_offs', 'owner', 'owner_id');

CREATE FUNCTION wicket_private.owner_epoch(owner_id text) RETURNS bigint
LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_owner_epoch';
COMMENT ON FUNCTION wicket_private.owner_epoch IS
    'the latest epoch, at any isolation level; NULL if the owner is unknown or disabled';

CREATE FUNCTION wicket_private.start_epochs() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    INSERT INTO wicket_private.owner_epochs (owner_id) VALUES (NEW.id);
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.start_epochs IS 'trigger: gives a new owner its counters';

CREATE TRIGGER start_epochs AFTER INSERT ON wicket.owners FOR EACH ROW
EXECUTE FUNCTION wicket_private.start_epochs();

CREATE FUNCTION wicket_private.record_switch_off() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    WITH moved AS (
        UPDATE wicket_private.owner_epochs SET epoch = epoch + 1 WHERE owner_id = NEW.owner_id RETURNING epoch)
    INSERT INTO wicket_private.switch_offs AS s
    SELECT NEW.owner_id, c.id, moved.epoch, CASE WHEN c.always THEN moved.epoch ELSE 0 END
    FROM moved, wicket.capabilities AS c
    WHERE c.id = NEW.capability_id
    ON CONFLICT (owner_id, capability_id) DO UPDATE
    SET epoch = excluded.epoch, epoch_while_always = greatest(s.epoch_while_always, excluded.epoch_while_always);
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.record_switch_off IS 'trigger: ends the sessions that had the capability';

CREATE TRIGGER end_sessions_on_insert AFTER INSERT ON wicket.capability_settings FOR EACH ROW
WHEN (NOT NEW.enabled) EXECUTE FUNCTION wicket_private.record_switch_off();
CREATE TRIGGER end_sessions_on_update AFTER UPDATE ON wicket.capability_settings FOR EACH ROW
WHEN (OLD.enabled AND NOT NEW.enabled) EXECUTE FUNCTION wicket_private.record_switch_off();

CREATE FUNCTION wicket_private.end_visitor_sessions(owner_id text) RETURNS void
LANGUAGE sql
BEGIN ATOMIC
    UPDATE wicket_private.owner_epochs AS e SET epoch = e.epoch + 1, oldest_live_epoch = e.epoch + 1
    WHERE e.owner_id = end_visitor_sessions.owner_id;
END;
COMMENT ON FUNCTION wicket_private.end_visitor_sessions IS
    'ends all of an owner''s visitor sessions, those being opened too';

CREATE FUNCTION wicket_private.end_users_visitors() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.end_visitor_sessions(NEW.id);
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.end_users_visitors IS 'trigger: enabling an owner again revives none of its visitors';

-- On enabling too, for a session that was opened while the owner was being disabled.
CREATE TRIGGER end_visitors AFTER UPDATE ON wicket.users FOR EACH ROW
WHEN ((OLD.disabled_at IS NULL) <> (NEW.disabled_at IS NULL))
EXECUTE FUNCTION wicket_private.end_users_visitors();

