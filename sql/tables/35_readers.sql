-- Views, materialized views and rules reach a table with their owner's rights, and an
-- owner may bypass row-level security. Who the owner is does not matter here, because
-- ALTER ROLE and REASSIGN OWNED fire no event trigger.

-- No dependency leads from a table to a function's text, so any materialized view may read it.
CREATE FUNCTION wicket_private.readers_of(relids oid[]) RETURNS SETOF oid
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY
    WITH RECURSIVE reader (relid) AS (
        SELECT unnest(relids)
        UNION
        SELECT oid FROM pg_class
        WHERE relkind = 'm' AND EXISTS (SELECT FROM wicket_private.table_rules AS r
                                        WHERE r.relid = ANY (relids) AND r.purpose = 'protection' AND NOT r.is_child)
        UNION
        SELECT (SELECT ev_class FROM pg_rewrite WHERE oid = d.objid)
        FROM reader AS r,
             LATERAL (SELECT objid FROM pg_depend
                      WHERE refclassid = 'pg_class'::regclass AND refobjid = r.relid AND classid = 'pg_rewrite'::regclass
                      OFFSET 0) AS d)
    SELECT relid FROM reader WHERE EXISTS (SELECT FROM pg_rewrite WHERE ev_class = relid OFFSET 0) ORDER BY relid;
END
$$;
COMMENT ON FUNCTION wicket_private.readers_of IS 'the relations with rules that are among these, or refer to them at any depth';

CREATE FUNCTION wicket_private.sources_of(reader oid) RETURNS TABLE (rule_name name, relid oid)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY
    SELECT DISTINCT w.rulename, d.refobjid
    FROM pg_rewrite AS w JOIN pg_depend AS d ON d.classid = 'pg_rewrite'::regclass AND d.objid = w.oid
    WHERE w.ev_class = reader AND d.refclassid = 'pg_class'::regclass AND (w.ev_type <> '1' OR d.refobjid <> reader);
END
$$;
COMMENT ON FUNCTION wicket_private.sources_of IS 'the relations that each rule of a relation refers to';

CREATE FUNCTION wicket_private.names_in(source text) RETURNS name[]
LANGUAGE sql IMMUTABLE
RETURN ARRAY(SELECT lower(m[1])::name FROM regexp_matches(source COLLATE "C", E'(?:[\\w$]|[^\\x01-\\x7f])+', 'g') AS m
             UNION
             SELECT lower(m[1])::name FROM regexp_matches(source COLLATE "C", E'(?:\\w|[^\\x01-\\x7f])+', 'g') AS m
             UNION
             SELECT replace(piece, E'\x01', '"')::name FROM string_to_table(replace(source, '""', E'\x01'), '"') AS piece);
COMMENT ON FUNCTION wicket_private.names_in IS 'all that may be an identifier in a function''s text';

-- This errs toward too much. PostgreSQL records nothing about a body that is given as a
-- string, so each word in one stands for every relation and function of that name.
CREATE FUNCTION wicket_private.objects_used_by(catalog oid, object oid) RETURNS TABLE (classid oid, objid oid)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    runs_a_string constant text := '^(execute|dblink.*|crosstab.?|connectby|ts_stat|ts_rewrite|.*_to_xml.*)$';
    names name[];
    is_opaque boolean;
BEGIN
    IF catalog = 'pg_class'::regclass THEN
        SELECT 'pg_rewrite'::regclass, w.oid,
               EXISTS (SELECT FROM regexp_matches(w.ev_action::text, ':funcid ([0-9]+)', 'g') AS m
                       WHERE (SELECT proname FROM pg_proc WHERE oid = m[1]::oid) ~ runs_a_string)
        INTO catalog, object, is_opaque
        FROM pg_rewrite AS w WHERE w.ev_class = object AND w.rulename = '_RETURN';
    ELSIF catalog = 'pg_proc'::regclass THEN
        SELECT wicket_private.names_in(coalesce(pg_get_function_sqlbody(p.oid), p.prosrc)), l.lanname NOT IN ('sql', 'plpgsql')
        INTO names, is_opaque
        FROM pg_proc AS p JOIN pg_language AS l ON l.oid = p.prolang
        WHERE p.oid = object AND l.lanname NOT IN ('c', 'internal') AND p.pronamespace <> 'pg_catalog'::regnamespace
          AND NOT EXISTS (SELECT FROM pg_depend AS d WHERE (d.classid, d.objid, d.deptype) = (catalog, object, 'e'));
    END IF;

    RETURN QUERY
    SELECT d.refclassid, d.refobjid FROM pg_depend AS d
    WHERE (d.classid, d.objid) = (catalog, object)
      AND d.refclassid IN ('pg_class'::regclass, 'pg_proc'::regclass, 'pg_operator'::regclass)
    UNION ALL
    SELECT tableoid, oid FROM pg_class WHERE relname = ANY (names)
    UNION ALL
    SELECT tableoid, oid FROM pg_proc WHERE proname = ANY (names) AND pronamespace <> 'pg_catalog'::regnamespace
    UNION ALL
    (SELECT 'pg_class'::regclass, relid FROM wicket_private.table_rules
     WHERE purpose = 'protection' AND (is_opaque OR EXISTS (SELECT FROM unnest(names) AS word WHERE word ~ runs_a_string))
     LIMIT 1);
END
$$;
COMMENT ON FUNCTION wicket_private.objects_used_by IS 'what a view, function or operator may read or call; a protected table if that could be anything';

CREATE FUNCTION wicket_private.holds_protected_rows(relation oid) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN EXISTS (
        WITH RECURSIVE source (classid, objid) AS (
            SELECT 'pg_class'::regclass::oid, relation
            UNION
            SELECT used.* FROM source, wicket_private.objects_used_by(source.classid, source.objid) AS used
            WHERE (SELECT relkind FROM pg_class WHERE oid = relation) = 'm' AND NOT wicket_private.is_declared(relation))
        SELECT FROM source
        WHERE classid = 'pg_class'::regclass
          AND EXISTS (SELECT FROM wicket_private.table_rules AS r WHERE r.relid = objid AND r.purpose = 'protection' OFFSET 0));
END
$$;
COMMENT ON FUNCTION wicket_private.holds_protected_rows IS 'is it a protected table, or a materialized view that copies one?';

CREATE FUNCTION wicket_private.reaches_actors(role_id oid) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN role_id = 0 OR EXISTS (
        SELECT FROM pg_roles
        WHERE pg_has_role(oid, role_id, 'MEMBER')
          AND pg_has_role(oid, 'wicket_client', 'MEMBER') AND NOT pg_has_role(oid, 'wicket_admin', 'MEMBER'));
END
$$;
COMMENT ON FUNCTION wicket_private.reaches_actors IS 'does a host or a client have this role''s privileges? Zero is PUBLIC';

CREATE FUNCTION wicket_private.is_invoker_view(relid oid) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN EXISTS (SELECT FROM pg_class, pg_options_to_table(reloptions)
                   WHERE oid = relid AND CASE WHEN option_name = 'security_invoker' THEN option_value::boolean END);
END
$$;
COMMENT ON FUNCTION wicket_private.is_invoker_view IS 'is security_invoker set on it?';

-- A view over a security_invoker view needs nothing: the inner one still reads as the caller.
CREATE FUNCTION wicket_private.reader_faults(reader oid) RETURNS SETOF wicket_private.table_fault
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    relation record;
BEGIN
    IF wicket_private.is_declared(reader) THEN
        RETURN;
    END IF;
    SELECT relkind, relowner, relacl INTO relation FROM pg_class WHERE oid = reader;

    RETURN QUERY
    SELECT DISTINCT reader, 'readers',
           CASE s.rule_name WHEN '_RETURN' THEN 'a view reads a protected table with its owner''s rights'
                            ELSE format('rule %I reaches a protected table with its owner''s rights', s.rule_name) END,
           CASE s.rule_name WHEN '_RETURN' THEN format('ALTER VIEW %s SET (security_invoker = true)', reader::regclass) END,
           CASE s.rule_name
               WHEN '_RETURN' THEN 'Create it WITH (security_invoker), or call wicket.declare_unprotected() to leave it open on purpose.'
               ELSE 'Use a trigger in place of the rule, or call wicket.declare_unprotected() on the view or table that has it.' END
    FROM wicket_private.sources_of(reader) AS s
    WHERE (s.rule_name <> '_RETURN' OR (relation.relkind = 'v' AND NOT wicket_private.is_invoker_view(reader)))
      AND wicket_private.holds_protected_rows(s.relid);

    IF relation.relkind = 'm' AND wicket_private.holds_protected_rows(reader) THEN
        RETURN QUERY
        SELECT reader, 'readers', 'a host or client owns a materialized view of a protected table', NULL,
               'Let an operator own it, or have the operator call wicket.declare_unprotected() on it.'
        WHERE wicket_private.reaches_actors(relation.relowner)
        UNION ALL
        -- Any role may be granted to a client later, so only one that can read every row
        -- keeps its grant. A grant that a role passed on goes with that role's grant option.
        SELECT DISTINCT reader, 'readers', 'a role that row-level security binds may read a materialized view of a protected table',
               format(CASE WHEN a.grantor = relation.relowner THEN 'REVOKE ALL ON %1$s FROM %2$s CASCADE'
                           ELSE 'REVOKE GRANT OPTION FOR ALL ON %1$s FROM %3$s CASCADE' END,
                      reader::regclass, wicket_private.grantee_name(a.grantee), a.grantor::regrole),
               'To leave it open on purpose, call wicket.declare_unprotected().'
        FROM (SELECT relation.relacl UNION ALL SELECT attacl FROM pg_attribute WHERE attrelid = reader) AS acls (acl),
             aclexplode(acls.acl) AS a
        WHERE a.privilege_type = 'SELECT' AND a.grantee <> relation.relowner
          AND (wicket_private.reaches_actors(a.grantee) OR NOT EXISTS (
                   SELECT FROM pg_roles WHERE oid = a.grantee AND (rolbypassrls OR pg_has_role(oid, 'wicket_admin', 'USAGE'))));
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.reader_faults IS 'how a view, a materialized view or a rule gets round a table''s protection';
