-- Tables have labels, and a session gains the label of each table that it reads.

CREATE FUNCTION wicket_private.labels() RETURNS text[]
LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_labels';
COMMENT ON FUNCTION wicket_private.labels IS 'every label';

CREATE FUNCTION wicket_private.marks_taint(marks text[]) RETURNS boolean
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_marks_taint';
COMMENT ON FUNCTION wicket_private.marks_taint IS 'is a session with these marks tainted?';

CREATE FUNCTION wicket_private.check_label(label text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN wicket_private.check_choice(coalesce(wicket_private.fold_name(label), ''), 'label', VARIADIC wicket_private.labels())
            THEN wicket_private.fold_name(label) END;
COMMENT ON FUNCTION wicket_private.check_label IS 'a label as it is stored; raises for any other text';

CREATE TABLE wicket.table_labels (
    table_name regclass,
    label text CHECK (label = wicket_private.check_label(label)),
    PRIMARY KEY (table_name, label)
);
COMMENT ON TABLE wicket.table_labels IS 'the tables that hold untrusted text, or private data';
CALL wicket_private.register_table('wicket.table_labels', 'WHERE table_name IN (SELECT oid FROM pg_catalog.pg_class)');
CALL wicket_private.stamp_rows('wicket.table_labels');
CALL wicket_private.feeds_cache('wicket.table_labels', 'table_labels');
CALL wicket_private.audit_changes('wicket.table_labels', 'table_name');
GRANT SELECT ON wicket.table_labels TO wicket_admin;

CREATE FUNCTION wicket.label_table(tbl regclass, label text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.require_operator('label a table');
    IF wicket_private.run_sql_admits('relation', tbl) IS NOT TRUE THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('cannot label %s', coalesce(tbl::text, 'NULL')), HINT = 'Name one of the application''s own tables or views.';
    END IF;
    INSERT INTO wicket.table_labels (table_name, label) VALUES (tbl, wicket_private.check_label(label)) ON CONFLICT DO NOTHING;
END
$$;
COMMENT ON FUNCTION wicket.label_table IS 'says that a table holds untrusted text, or private data';

CREATE FUNCTION wicket.unlabel_table(tbl regclass, label text DEFAULT NULL) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    only_label constant text := CASE WHEN label IS NOT NULL THEN wicket_private.check_label(label) END;
BEGIN
    PERFORM wicket_private.require_operator('unlabel a table');
    DELETE FROM wicket.table_labels AS l WHERE l.table_name = tbl AND l.label = coalesce(only_label, l.label);
    RETURN FOUND;
END
$$;
COMMENT ON FUNCTION wicket.unlabel_table IS 'takes one label, or both, off a table; false if it had none';
GRANT EXECUTE ON FUNCTION wicket.label_table, wicket.unlabel_table TO wicket_admin;

ALTER TABLE wicket.sessions
    ADD COLUMN IF NOT EXISTS marks text[] NOT NULL DEFAULT '{}',
    ADD COLUMN IF NOT EXISTS marked_by jsonb NOT NULL DEFAULT '{}';
COMMENT ON COLUMN wicket.sessions.marks IS 'the labels of all that the session has read';
COMMENT ON COLUMN wicket.sessions.marked_by IS 'for each mark, the tables that gave it, or "host"';
CALL wicket_private.feeds_cache('wicket.sessions', 'session_marks', 'id', '{marks}');

CREATE TRIGGER marks_only_grow BEFORE UPDATE ON wicket.sessions FOR EACH ROW
WHEN (NOT (NEW.marks @> OLD.marks AND NEW.marked_by @> OLD.marked_by))
EXECUTE FUNCTION wicket_private.refuse_change('a session can only gain marks', 'Start a new session.');

CREATE FUNCTION wicket_private.note_new_marks() RETURNS trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'wicket_note_new_marks';
COMMENT ON FUNCTION wicket_private.note_new_marks IS 'trigger: a mark is a label, and opens no table before it has committed';

CREATE TRIGGER note_new_marks AFTER UPDATE ON wicket.sessions FOR EACH ROW
WHEN (NEW.marks <> OLD.marks) EXECUTE FUNCTION wicket_private.note_new_marks();
CREATE TRIGGER note_first_marks AFTER INSERT ON wicket.sessions FOR EACH ROW
WHEN (NEW.marks <> '{}') EXECUTE FUNCTION wicket_private.note_new_marks();

CREATE FUNCTION wicket_private.add_mark(session_id text, label text, source text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- A second update of the row checks its foreign keys, which would pin these after the session's lock.
    PERFORM wicket_private.pin_route(agent_group_id, NULL, messaging_group_id) FROM wicket.sessions
    WHERE id = session_id AND (label = ANY (marks) AND marked_by -> label ? source) IS NOT TRUE;
    IF FOUND THEN
        UPDATE wicket.sessions
        SET marks = ARRAY(SELECT DISTINCT unnest(marks || label) ORDER BY 1),
            marked_by = jsonb_set(marked_by, ARRAY[label], (coalesce(marked_by -> label, '[]') - source) || to_jsonb(source))
        WHERE id = session_id;
    END IF;
    IF NOT FOUND AND NOT EXISTS (SELECT FROM wicket.sessions WHERE id = session_id) THEN
        RAISE no_data_found USING
            MESSAGE = format('session "%s" does not exist', session_id), HINT = 'Give the id of a row of wicket.sessions.';
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.add_mark IS 'gives a session a mark, and notes where that came from';

CREATE FUNCTION wicket.mark_session(session_id text, label text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.check_id(session_id, 'session id');
    PERFORM wicket_private.add_mark(session_id, wicket_private.check_label(label), 'host');
END
$$;
COMMENT ON FUNCTION wicket.mark_session IS 'marks a session for what it has read outside the database';
GRANT EXECUTE ON FUNCTION wicket.mark_session TO wicket_host;

CREATE FUNCTION wicket_private.add_marks_to_card() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    NEW.body := NEW.body || coalesce((SELECT jsonb_build_object('marks', marked_by) FROM wicket.sessions
                                      WHERE id = NEW.session_id AND wicket_private.marks_taint(marks)), '{}');
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION wicket_private.add_marks_to_card IS 'trigger: a tainted session''s card says which tables gave the marks';

CREATE TRIGGER add_marks BEFORE INSERT ON wicket.notices FOR EACH ROW
WHEN (NEW.kind = 'approval_card' AND NEW.session_id IS NOT NULL)
EXECUTE FUNCTION wicket_private.add_marks_to_card();
