-- A logical subscriber records its own events, such as protecting a table, beside
-- the publisher's. Both count from 1, so the key needs the time too.
CREATE TABLE wicket.audit_log (
    id bigint GENERATED ALWAYS AS IDENTITY,
    at timestamptz NOT NULL DEFAULT clock_timestamp(),
    actor wicket.actor NOT NULL DEFAULT wicket_private.responsible_actor(),
    db_role text NOT NULL DEFAULT session_user,
    event text NOT NULL,
    subject text,
    detail jsonb NOT NULL DEFAULT '{}',
    agent_group_id text,
    organisation_id text,
    PRIMARY KEY (id, at)
);
COMMENT ON TABLE wicket.audit_log IS 'every change of who may do what; append-only';
COMMENT ON COLUMN wicket.audit_log.agent_group_id IS 'the group that the event belongs to, if any';
COMMENT ON COLUMN wicket.audit_log.organisation_id IS 'the organisation that this group was in at the time';
CREATE INDEX audit_log_at_idx ON wicket.audit_log (at);
CALL wicket_private.register_table('wicket.audit_log');
DROP TRIGGER publisher_only ON wicket.audit_log;
GRANT SELECT ON wicket.audit_log TO wicket_client;

CREATE FUNCTION wicket_private.audit(event text, subject text, detail jsonb DEFAULT '{}', agent_group_id text DEFAULT NULL)
RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    INSERT INTO wicket.audit_log (event, subject, detail, agent_group_id) VALUES (event, subject, detail, agent_group_id);
END
$$;
COMMENT ON FUNCTION wicket_private.audit IS 'appends a row to the audit log';

-- Arguments: the subject's column, then the columns to keep out of the log.
CREATE FUNCTION wicket_private.audit_change() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    hidden constant text[] := TG_ARGV[1:] || 'stored_at'::text;
    old_row constant jsonb := to_jsonb(OLD) - hidden;
    new_row constant jsonb := to_jsonb(NEW) - hidden;
BEGIN
    IF TG_OP <> 'UPDATE' OR old_row <> new_row THEN
        INSERT INTO wicket.audit_log (event, subject, detail, agent_group_id)
        VALUES (TG_TABLE_NAME || '.' || lower(TG_OP),
                coalesce(new_row, old_row) ->> TG_ARGV[0],
                CASE TG_OP
                    WHEN 'INSERT' THEN jsonb_build_object('new', new_row)
                    WHEN 'UPDATE' THEN jsonb_build_object('old', old_row, 'new', new_row)
                    WHEN 'DELETE' THEN jsonb_build_object('old', old_row)
                    ELSE '{}'
                END,
                coalesce(new_row, old_row) ->> 'agent_group_id');
    END IF;
    RETURN coalesce(NEW, OLD);
END
$$;
COMMENT ON FUNCTION wicket_private.audit_change IS 'trigger: records a changed row as event <table>.<operation>';

CREATE PROCEDURE wicket_private.audit_changes(
    tbl regclass, subject_column name, hidden_columns name[] DEFAULT '{}', events text DEFAULT 'INSERT OR UPDATE OR DELETE')
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    run constant text := format(
        'EXECUTE FUNCTION wicket_private.audit_change(%s)',
        (SELECT string_agg(quote_literal(col), ', ') FROM unnest(subject_column || hidden_columns) AS col));
BEGIN
    EXECUTE format('CREATE TRIGGER audit_change AFTER %s ON %s FOR EACH ROW %s', events, tbl, run);
    EXECUTE format('CREATE TRIGGER audit_truncate AFTER TRUNCATE ON %s %s', tbl, run);
END
$$;
COMMENT ON PROCEDURE wicket_private.audit_changes IS 'install: audits the changes to a table that has stored_at';

-- A restored row is older than the transaction, and stays as it is.
CREATE PROCEDURE wicket_private.on_new_record(trigger_name name, func regproc, condition text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format('CREATE TRIGGER %I BEFORE INSERT ON wicket.audit_log FOR EACH ROW
                    WHEN (NEW.at >= now() AND (%s)) EXECUTE FUNCTION %s()', trigger_name, condition, func);
END
$$;
COMMENT ON PROCEDURE wicket_private.on_new_record IS 'install: runs a trigger function on each new audit row that meets the condition';

CREATE TRIGGER append_only BEFORE UPDATE OR TRUNCATE ON wicket.audit_log
EXECUTE FUNCTION wicket_private.refuse_change(
    'the audit log is append-only', 'Use wicket.prune_audit() to remove old rows.');

-- A deletion passes only if this transaction has put it on record.
CREATE FUNCTION wicket_private.check_audit_pruned() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT EXISTS (
        SELECT FROM wicket.audit_log AS pruning
        WHERE pruning.at >= now() AND pruning.event = 'audit_log.prune'
          AND pruning.detail ->> 'xid' = pg_current_xact_id()::text
          AND (pruning.detail ->> 'removed')::bigint = (SELECT count(*) FROM removed))
    THEN
        RAISE integrity_constraint_violation USING
            MESSAGE = 'the audit log is append-only',
            HINT = 'Use wicket.prune_audit() to remove old rows.';
    END IF;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.check_audit_pruned IS 'trigger: only prune_audit deletes from the audit log';

CREATE TRIGGER prune_only AFTER DELETE ON wicket.audit_log REFERENCING OLD TABLE AS removed
EXECUTE FUNCTION wicket_private.check_audit_pruned();

CREATE FUNCTION wicket.prune_audit(before timestamptz) RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    removed_count bigint;
BEGIN
    PERFORM wicket_private.begin_pruning('the audit log', before);

    -- A locked row is being pruned or erased, in an order of its own.
    WITH removed AS (
        DELETE FROM wicket.audit_log
        WHERE at < before AND (id, at) IN (SELECT id, at FROM wicket.audit_log WHERE at < before FOR UPDATE SKIP LOCKED)
        RETURNING id)
    SELECT wicket_private.end_pruning('audit_log', before, count(*), jsonb_build_object('xid', pg_current_xact_id()))
    INTO removed_count FROM removed;
    RETURN removed_count;
END
$$;
COMMENT ON FUNCTION wicket.prune_audit IS 'removes audit rows older than a time, records that, and returns how many';
GRANT EXECUTE ON FUNCTION wicket.prune_audit TO wicket_admin;

