-- A declaration holds a name, which is what a dump or a publisher can send. Triggers look
-- it up and open the object, since a parallel restore may have closed it before the row came.

CREATE VIEW wicket.unprotected_objects AS
SELECT (SELECT r.relid::regclass FROM wicket_private.declared_relations AS r WHERE r.name = d.name) AS object, reason, created_at
FROM wicket_private.declarations AS d;
COMMENT ON VIEW wicket.unprotected_objects IS 'every view and table that is left open on purpose, and why; delete a row to close it';
GRANT SELECT, DELETE ON wicket.unprotected_objects TO wicket_admin;

CREATE FUNCTION wicket_private.open_declared() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET session_replication_role = origin AS $$
DECLARE
    object constant regclass := to_regclass(NEW.name);
BEGIN
    IF object IS NULL THEN
        RETURN NULL;
    END IF;
    PERFORM wicket_private.lock_relation(object);
    INSERT INTO wicket_private.declared_relations VALUES (object, NEW.name) ON CONFLICT DO NOTHING;
    PERFORM wicket_private.remove_rule(part, r.purpose)
    FROM pg_inherits AS i JOIN wicket_private.table_rules AS r ON r.relid = i.inhparent, wicket_private.covered_tree(object) AS part
    WHERE i.inhrelid = object;
    IF wicket_private.is_invoker_view(object) THEN
        PERFORM wicket_private.run_own_ddl(format('ALTER VIEW %s RESET (security_invoker)', object));
    END IF;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.open_declared IS 'trigger: finds a declared object in this database, and opens it';

-- A subscriber must go on replicating, so there doctor() reports what cannot be closed.
CREATE FUNCTION wicket_private.close_declared() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET session_replication_role = origin AS $$
DECLARE
    object oid;
BEGIN
    DELETE FROM wicket_private.declared_relations WHERE name = OLD.name RETURNING relid INTO object;
    PERFORM wicket_private.enforce_rules(ARRAY[object], is_strict => NOT wicket_private.is_subscriber());
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.close_declared IS 'trigger: closes an object that is no longer declared';

CREATE TRIGGER open AFTER INSERT OR UPDATE OF reason ON wicket_private.declarations FOR EACH ROW
EXECUTE FUNCTION wicket_private.open_declared();
CREATE TRIGGER close AFTER DELETE ON wicket_private.declarations FOR EACH ROW EXECUTE FUNCTION wicket_private.close_declared();
ALTER TABLE wicket_private.declarations ENABLE ALWAYS TRIGGER open;
ALTER TABLE wicket_private.declarations ENABLE ALWAYS TRIGGER close;
CREATE TRIGGER audit_change AFTER DELETE ON wicket_private.declarations FOR EACH ROW
EXECUTE FUNCTION wicket_private.audit_change('name');

-- DDL is not replicated, so here and in a renaming a subscriber changes only declared_relations.
CREATE FUNCTION wicket_private.forget_declaration(object oid) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    declared text;
BEGIN
    DELETE FROM wicket_private.declared_relations WHERE relid = object RETURNING name INTO declared;
    IF FOUND AND NOT wicket_private.is_subscriber() THEN
        DELETE FROM wicket_private.declarations WHERE name = declared;
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.forget_declaration IS 'ends the declaration of a relation that is dropped or protected';

CREATE FUNCTION wicket_private.rename_declarations(relids oid[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET session_replication_role = origin AS $$
DECLARE
    renamed record;
BEGIN
    FOR renamed IN
        SELECT relid, name AS old_name, relid::regclass::text AS new_name FROM wicket_private.declared_relations
        WHERE relid = ANY (relids) AND name <> relid::regclass::text
    LOOP
        UPDATE wicket_private.declared_relations SET name = renamed.new_name WHERE relid = renamed.relid;
        IF NOT wicket_private.is_subscriber() THEN
            UPDATE wicket_private.declarations SET name = renamed.new_name WHERE name = renamed.old_name;
        END IF;
    END LOOP;
END
$$;
COMMENT ON FUNCTION wicket_private.rename_declarations IS 'has the declarations follow renamed relations';

CREATE FUNCTION wicket.declare_unprotected(object regclass, reason text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.begin_table_change(object, 'leave open', '{r,p,f,v,m}'), wicket_private.check_size(reason, 'reason');
    PERFORM wicket_private.require_permanent(object);
    IF wicket_private.trim_to_null(reason) IS NULL THEN
        RAISE invalid_parameter_value USING
            MESSAGE = 'an unprotected object needs a reason', HINT = 'Say why whoever has privileges on it may reach every row.';
    -- is_child is not enough: a guarded child may have a parent with no guard.
    ELSIF EXISTS (SELECT FROM wicket_private.table_rules AS r WHERE r.relid = object AND NOT EXISTS (
                      SELECT FROM pg_inherits AS i JOIN wicket_private.table_rules AS p ON p.relid = i.inhparent
                      WHERE i.inhrelid = object AND p.purpose = r.purpose)) THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('table %s is protected or guarded in its own right', object),
            HINT = 'Call wicket.unprotect() or wicket.unguard_table().';
    END IF;

    INSERT INTO wicket_private.declarations (name, reason) VALUES (object::text, reason)
    ON CONFLICT (name) DO UPDATE SET reason = excluded.reason;
    PERFORM wicket_private.audit('table.declare_unprotected', object::text, jsonb_build_object('reason', reason));
END
$$;
COMMENT ON FUNCTION wicket.declare_unprotected IS 'leaves a view, a materialized view or a child table open on purpose, and says why';
GRANT EXECUTE ON FUNCTION wicket.declare_unprotected TO wicket_admin;
