-- Protected rows outlive the group or site owner whose id they carry, and must not pass
-- to a namesake. A deletion is a revocation, so it never waits or fails. It leaves the id
-- here, and using the id again is what is refused.

CREATE TABLE wicket_private.retired_ids (
    kind text,
    id text,
    PRIMARY KEY (kind, id)
);
COMMENT ON TABLE wicket_private.retired_ids IS 'the ids of deleted groups and site owners, by the kind of protection that reads them';
CALL wicket_private.register_table('wicket_private.retired_ids');

CREATE FUNCTION wicket_private.retire_id() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF TG_OP = 'TRUNCATE' THEN
        EXECUTE format('INSERT INTO wicket_private.retired_ids SELECT $1, id FROM %s ON CONFLICT DO NOTHING', TG_RELID::regclass)
        USING TG_ARGV[0];
    ELSE
        INSERT INTO wicket_private.retired_ids VALUES (TG_ARGV[0], OLD.id) ON CONFLICT DO NOTHING;
    END IF;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.retire_id IS 'trigger: notes a deleted id';

CREATE FUNCTION wicket_private.table_carrying(kind text, id text, waits boolean DEFAULT true) RETURNS regclass
LANGUAGE c STRICT SET search_path = pg_catalog, pg_temp AS 'MODULE_PATHNAME', 'wicket_table_carrying';
COMMENT ON FUNCTION wicket_private.table_carrying IS 'a protected table that has a row with this id; with waits, once its writers have ended';

-- A dump of 0.1.0 has its deletions only in the audit log.
CREATE INDEX audit_log_deleted_id_idx ON wicket.audit_log (subject) WHERE event IN ('agent_groups.delete', 'owners.delete');

CREATE FUNCTION wicket_private.is_logged_as_deleted(table_name name, deleted_id text) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off AS $$
DECLARE
    deleted_at constant timestamptz := (
        SELECT max(at) FROM (SELECT at, event FROM wicket.audit_log
                             WHERE event IN ('agent_groups.delete', 'owners.delete') AND subject = deleted_id OFFSET 0) AS deletions
        WHERE event = table_name || '.delete');
BEGIN
    -- A restore may load the log first, and then an id that was rightly used again.
    RETURN deleted_at IS NOT NULL AND NOT EXISTS (
        SELECT FROM wicket.audit_log
        WHERE at > deleted_at AND at < now() AND event = table_name || '.insert' AND subject = deleted_id);
END
$$;
COMMENT ON FUNCTION wicket_private.is_logged_as_deleted IS 'was the id deleted, by the audit log, and not used since?';

-- This waits for the protected tables' writers in a BEFORE trigger. After the insertion it would hold locks
-- that they may be waiting for.
CREATE FUNCTION wicket_private.release_id() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- A deletion that has yet to commit would retire the id too late for this.
    EXECUTE format('SELECT FROM %s WHERE id = $1 FOR KEY SHARE', TG_RELID::regclass) USING NEW.id;
    PERFORM FROM wicket_private.retired_ids WHERE kind = TG_ARGV[0] AND id = NEW.id FOR UPDATE;
    IF FOUND AND wicket_private.table_carrying(TG_ARGV[0], NEW.id) IS NULL THEN
        DELETE FROM wicket_private.retired_ids WHERE kind = TG_ARGV[0] AND id = NEW.id;
    END IF;
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION wicket_private.release_id IS 'trigger: forgets a deleted id that no protected row carries any more';

CREATE FUNCTION wicket_private.check_id_is_free() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    holder regclass;
BEGIN
    -- A query would miss a deletion that is newer than the snapshot. This raises 40001.
    INSERT INTO wicket_private.retired_ids VALUES (TG_ARGV[0], NEW.id) ON CONFLICT DO NOTHING;
    IF NOT FOUND THEN
        -- Waits only if the id was deleted since release_id() looked.
        holder := coalesce(wicket_private.table_carrying(TG_ARGV[0], NEW.id, waits => false),
                           wicket_private.table_carrying(TG_ARGV[0], NEW.id));
    ELSIF wicket_private.is_logged_as_deleted(TG_TABLE_NAME, NEW.id) THEN
        holder := wicket_private.table_carrying(TG_ARGV[0], NEW.id, waits => false);
    END IF;
    IF holder IS NOT NULL THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('id "%s" was deleted from %s, and rows of table %s still carry it', NEW.id, TG_RELID::regclass, holder),
            HINT = 'Choose another id, or have the operator delete those rows or give them another id first.';
    END IF;
    DELETE FROM wicket_private.retired_ids WHERE kind = TG_ARGV[0] AND id = NEW.id;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.check_id_is_free IS 'trigger: refuses a deleted id while protected rows carry it';

CREATE PROCEDURE wicket_private.retire_deleted_ids(tbl regclass, kind text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format('CREATE TRIGGER id_retire AFTER DELETE ON %1$s FOR EACH ROW EXECUTE FUNCTION wicket_private.retire_id(%2$L);
                    CREATE TRIGGER id_retire_all BEFORE TRUNCATE ON %1$s EXECUTE FUNCTION wicket_private.retire_id(%2$L);
                    CREATE TRIGGER id_release BEFORE INSERT ON %1$s FOR EACH ROW EXECUTE FUNCTION wicket_private.release_id(%2$L);
                    CREATE TRIGGER id_is_free AFTER INSERT ON %1$s FOR EACH ROW EXECUTE FUNCTION wicket_private.check_id_is_free(%2$L)',
                   tbl, kind);
END
$$;
COMMENT ON PROCEDURE wicket_private.retire_deleted_ids IS 'install: keeps a table''s ids from being reused while protected rows carry them';
