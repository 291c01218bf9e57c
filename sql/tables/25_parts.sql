-- A rule's parts are the policies and triggers that it gives its table. purpose_of_name() lists
-- their names. Dumps hold those names, so they never change, and SQL spells them out.

CREATE TYPE wicket_private.table_part AS (
    type text,
    name name,
    event text,
    is_permissive boolean,
    qual text,
    with_check text,
    function regproc,
    arguments text[]
);
COMMENT ON TYPE wicket_private.table_part IS 'a POLICY or a TRIGGER, as a table should have it';

CREATE FUNCTION wicket_private.policy_part(name name, command text, qual text, with_check text, is_permissive boolean DEFAULT false)
RETURNS wicket_private.table_part
LANGUAGE sql IMMUTABLE RETURN ROW('POLICY', name, command, is_permissive, qual, with_check, NULL, NULL)::wicket_private.table_part;
COMMENT ON FUNCTION wicket_private.policy_part IS 'describes a policy';

CREATE FUNCTION wicket_private.trigger_part(name name, event text, function regproc, arguments text[] DEFAULT '{}')
RETURNS wicket_private.table_part
LANGUAGE sql IMMUTABLE RETURN ROW('TRIGGER', name, event, NULL, NULL, NULL, function, arguments)::wicket_private.table_part;
COMMENT ON FUNCTION wicket_private.trigger_part IS 'describes a trigger; the event is as in CREATE TRIGGER, with %s for the table';

CREATE FUNCTION wicket_private.parts_of(rule wicket_private.table_rules) RETURNS SETOF wicket_private.table_part
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY EXECUTE format('SELECT * FROM %s($1, $2)', wicket_private.hook(rule.kind || '_parts'))
    USING rule, wicket_private.column_names(rule.relid, rule.columns);
END
$$;
COMMENT ON FUNCTION wicket_private.parts_of IS 'the policies and triggers that a row of the registry calls for';

CREATE FUNCTION wicket_private.present_parts(relid oid, purpose text) RETURNS TABLE (type text, name name)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY
    SELECT 'POLICY', polname FROM pg_policy WHERE polrelid = relid AND wicket_private.purpose_of_name(polname) = purpose
    UNION ALL
    SELECT 'TRIGGER', tgname FROM pg_trigger
    WHERE tgrelid = relid AND wicket_private.purpose_of_name(tgname) = purpose AND tgparentid = 0;
END
$$;
COMMENT ON FUNCTION wicket_private.present_parts IS 'a table''s policies and triggers that have one of our names';

CREATE FUNCTION wicket_private.purpose_of_name(name name) RETURNS text
LANGUAGE c IMMUTABLE STRICT AS 'MODULE_PATHNAME', 'wicket_purpose_of_name';
COMMENT ON FUNCTION wicket_private.purpose_of_name IS 'protection or guard for the name of a part, else NULL';

CREATE FUNCTION wicket_private.expression_is(stored pg_node_tree, relid oid, source text) RETURNS boolean
LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'wicket_expression_is';
COMMENT ON FUNCTION wicket_private.expression_is IS 'does the SQL parse to the policy''s expression? True if both are NULL';

CREATE FUNCTION wicket_private.trigger_arguments(packed bytea) RETURNS text[]
LANGUAGE c IMMUTABLE STRICT AS 'MODULE_PATHNAME', 'wicket_trigger_arguments';
COMMENT ON FUNCTION wicket_private.trigger_arguments IS 'pg_trigger.tgargs as an array';

CREATE FUNCTION wicket_private.has_part(relid oid, part wicket_private.table_part) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF part.type = 'POLICY' THEN
        RETURN (SELECT polpermissive = part.is_permissive AND polroles = '{0}'
                       AND polcmd::text = CASE part.event WHEN 'ALL' THEN '*' WHEN 'SELECT' THEN 'r' WHEN 'INSERT' THEN 'a'
                                                          WHEN 'UPDATE' THEN 'w' WHEN 'DELETE' THEN 'd' END
                       AND wicket_private.expression_is(polqual, relid, part.qual)
                       AND wicket_private.expression_is(polwithcheck, relid, part.with_check)
                FROM pg_policy WHERE polrelid = relid AND polname = part.name) IS TRUE;
    END IF;
    RETURN (SELECT tgenabled = 'A' AND tgfoid = part.function AND tgqual IS NULL AND tgattr = '' AND tgconstraint = 0
                   AND tgtype = (SELECT sum(flag) FROM (VALUES ('ROW', 1), ('BEFORE', 2), ('INSERT', 4), ('DELETE', 8), ('UPDATE', 16),
                                                               ('TRUNCATE', 32)) AS flags (word, flag)
                                 WHERE strpos(part.event, word) > 0)
                   AND wicket_private.trigger_arguments(tgargs) = part.arguments
            FROM pg_trigger WHERE tgrelid = relid AND tgname = part.name) IS TRUE;
END
$$;
COMMENT ON FUNCTION wicket_private.has_part IS 'does the table have the policy or trigger, exactly as described?';

CREATE FUNCTION wicket_private.create_part_sql(tbl regclass, part wicket_private.table_part) RETURNS text
LANGUAGE sql STABLE
RETURN format('DROP %s IF EXISTS %I ON %s; ', (part).type, (part).name, tbl) || CASE (part).type
    WHEN 'POLICY' THEN format(
        'CREATE POLICY %I ON %s AS %s FOR %s %s %s', (part).name, tbl,
        CASE WHEN (part).is_permissive THEN 'PERMISSIVE' ELSE 'RESTRICTIVE' END, (part).event,
        'USING (' || (part).qual || ')', 'WITH CHECK (' || (part).with_check || ')')
    ELSE format(
        'CREATE TRIGGER %1$I %5$s EXECUTE FUNCTION %3$s(%4$s); ALTER TABLE ONLY %2$s ENABLE ALWAYS TRIGGER %1$I',
        (part).name, tbl, (part).function, array_to_string(ARRAY(SELECT quote_literal(unnest((part).arguments))), ', '),
        format((part).event, tbl))
    END;
COMMENT ON FUNCTION wicket_private.create_part_sql IS 'the statements that give a table the policy or trigger';
