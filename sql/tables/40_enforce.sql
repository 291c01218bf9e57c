CREATE FUNCTION wicket_private.run_own_ddl(statements text) RETURNS void
LANGUAGE c STRICT SET client_min_messages = warning AS 'MODULE_PATHNAME', 'wicket_run_own_ddl';
COMMENT ON FUNCTION wicket_private.run_own_ddl IS 'runs statements that our event triggers let pass';

CREATE FUNCTION wicket_private.latest_faults(relids oid[]) RETURNS wicket_private.table_fault[]
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'wicket_latest_faults';
COMMENT ON FUNCTION wicket_private.latest_faults IS 'find_faults() on all that has committed, whatever the isolation level';

CREATE FUNCTION wicket_private.inherit_rule(child oid, kind text, columns name[], settings jsonb) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF (SELECT k.purpose FROM wicket_private.rule_kinds AS k WHERE k.kind = inherit_rule.kind) = 'guard'
       AND pg_relation_size(child) > 0
    THEN
        PERFORM wicket_private.require_operator(format('add the rows of %s to a guarded table', child::regclass));
    END IF;
    PERFORM wicket_private.register_rule(child, kind, columns, settings);

    -- A restore may have brought the child's base policy already.
    PERFORM wicket_private.adopt_rules(child);
END
$$;
COMMENT ON FUNCTION wicket_private.inherit_rule IS 'gives a child its parent''s rule; only the operator brings rows past a guard';

CREATE FUNCTION wicket_private.disable_base_policy(tbl oid) RETURNS void
LANGUAGE sql
BEGIN ATOMIC
    UPDATE wicket_private.table_rules SET has_base = false WHERE relid = tbl;
END;
COMMENT ON FUNCTION wicket_private.disable_base_policy IS 'notes that a table has a permissive policy of its own';

CREATE FUNCTION wicket_private.narrow_base_policy(tbl oid) RETURNS void
LANGUAGE sql
BEGIN ATOMIC
    UPDATE wicket_private.table_rules SET is_narrowed = true WHERE relid = tbl AND purpose = 'protection';
END;
COMMENT ON FUNCTION wicket_private.narrow_base_policy IS 'leaves a table''s permissive policy, and its children''s, to the operator';

-- One step's repairs can uncover or remove those of a later step, so each round runs only the earliest.
-- Repairs to a table that was just registered, or to any if expected is true, raise no warning. A restore
-- passes is_strict => false, since it may create a child's policies before its parent's.
CREATE FUNCTION wicket_private.enforce_rules(relids oid[], expected boolean DEFAULT false, is_strict boolean DEFAULT true)
RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    steps constant text[] := '{inherit,registry,key,surplus,parts,readers}'::text[];
    registered oid[] := ARRAY[]::oid[];
    locked oid[] := ARRAY[]::oid[];
    unlocked oid[];
    faults wicket_private.table_fault[];
    previous wicket_private.table_fault[];
    fault wicket_private.table_fault;
    earliest integer;
BEGIN
    LOOP
        faults := wicket_private.latest_faults(relids || registered);
        earliest := (SELECT min(array_position(steps, step)) FROM unnest(faults) WHERE repair IS NOT NULL);
        EXIT WHEN earliest IS NULL;

        -- The previous holder of a lock may have mended or declared the relation, so find the faults again
        -- after locking.
        unlocked := ARRAY(SELECT relid FROM unnest(faults) WHERE step = steps[earliest] AND repair IS NOT NULL
                          EXCEPT SELECT unnest(locked) ORDER BY 1);
        locked := locked || unlocked;
        CONTINUE WHEN (SELECT count(*) FILTER (WHERE wicket_private.lock_relation(relid)) FROM unnest(unlocked) AS relid) > 0;

        IF faults = previous THEN
            RAISE serialization_failure USING
                MESSAGE = 'could not keep a table protected, because of a concurrent change',
                HINT = 'Run the transaction again.';
        END IF;
        previous := faults;

        FOR fault IN SELECT * FROM unnest(faults) WHERE step = steps[earliest] AND repair IS NOT NULL ORDER BY relid LOOP
            PERFORM wicket_private.run_own_ddl(fault.repair);
            CONTINUE WHEN fault.step IN ('key', 'surplus', 'parts', 'registry') AND (expected OR fault.relid = ANY (registered));
            IF fault.step IN ('inherit', 'registry') THEN
                registered := registered || fault.relid;
                CONTINUE WHEN expected;
            ELSIF fault.step = 'key' THEN
                IF fault.hint IS NOT NULL THEN
                    RAISE WARNING 'pg_wicket has closed %: %', fault.relid::regclass, fault.problem USING HINT = fault.hint;
                END IF;
            ELSE
                RAISE WARNING 'pg_wicket has mended %: %', fault.relid::regclass, fault.problem
                    USING HINT = coalesce(fault.hint, 'Only wicket.unprotect() and wicket.unguard_table() take that off.');
            END IF;
            PERFORM wicket_private.audit('table.mend', fault.relid::regclass::text, jsonb_build_object('problem', fault.problem));
        END LOOP;
    END LOOP;

    IF is_strict AND cardinality(faults) > 0 THEN
        fault := faults[1];
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('cannot keep protection whole at %s: %s', fault.relid::regclass, fault.problem), HINT = fault.hint;
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.enforce_rules IS 'mends the faults of some relations, and raises for one that cannot be mended';

CREATE FUNCTION wicket_private.remove_rule(tbl regclass, rule_purpose text) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    rule wicket_private.table_rules;
    follower regclass;
BEGIN
    DELETE FROM wicket_private.table_rules WHERE relid = tbl AND purpose = rule_purpose RETURNING * INTO rule;
    IF NOT FOUND THEN
        RETURN false;
    END IF;

    follower := CASE rule_purpose WHEN 'protection' THEN wicket_private.follower_of(tbl) END;
    IF follower IS NOT NULL THEN
        RAISE dependent_objects_still_exist USING
            MESSAGE = format('table %s takes its protection from %s', follower, tbl),
            HINT = 'Call wicket.unprotect() on that table first.';
    END IF;
    PERFORM wicket_private.run_own_ddl(format('DROP %s %I ON %s', type, name, tbl))
    FROM wicket_private.present_parts(tbl, rule_purpose);

    IF rule_purpose = 'protection' THEN
        -- Policies added since then must not lose their effect.
        IF NOT rule.was_enabled AND NOT EXISTS (SELECT FROM pg_policy WHERE polrelid = tbl) THEN
            PERFORM wicket_private.run_own_ddl(format('ALTER TABLE ONLY %s DISABLE ROW LEVEL SECURITY', tbl));
        END IF;
        IF NOT rule.was_forced THEN
            PERFORM wicket_private.run_own_ddl(format('ALTER TABLE ONLY %s NO FORCE ROW LEVEL SECURITY', tbl));
        END IF;
    END IF;
    RETURN true;
END
$$;
COMMENT ON FUNCTION wicket_private.remove_rule IS 'takes the protection or the guard off one table; false if it had none';

CREATE FUNCTION wicket_private.remove_tree_rules(tbl regclass, rule_purpose text) RETURNS SETOF regclass
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    tree constant oid[] := ARRAY(SELECT wicket_private.covered_tree(tbl));
    part oid;
    edge record;
BEGIN
    SELECT i.inhrelid::regclass AS child, i.inhparent::regclass AS parent INTO edge
    FROM pg_inherits AS i JOIN wicket_private.table_rules AS r ON r.relid = i.inhparent AND r.purpose = rule_purpose
    WHERE i.inhrelid = ANY (tree) AND i.inhparent <> ALL (tree) AND NOT wicket_private.is_declared(i.inhrelid);
    IF FOUND THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('table %s takes its %s from its parent %s', edge.child, rule_purpose, edge.parent),
            HINT = 'Name the parent, or call wicket.declare_unprotected() on the child.';
    END IF;
    FOREACH part IN ARRAY tree LOOP
        IF wicket_private.remove_rule(part, rule_purpose) THEN
            RETURN NEXT part::regclass;
        END IF;
    END LOOP;
END
$$;
COMMENT ON FUNCTION wicket_private.remove_tree_rules IS 'takes the protection or the guard off a table and its children, and lists them';
