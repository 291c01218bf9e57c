-- What has been granted or revoked on the extension's objects since a script made
-- them. An update runs this file first, to carry those changes over.

CREATE FUNCTION wicket_private.grantee_name(grantee oid) RETURNS text
LANGUAGE sql STABLE RETURN coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC');
COMMENT ON FUNCTION wicket_private.grantee_name IS 'an ACL''s grantee, as GRANT names it';

CREATE FUNCTION wicket_private.function_name(func oid) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (SELECT format('%s.%I', pronamespace::regnamespace, proname) FROM pg_proc WHERE oid = func);
END
$$;
COMMENT ON FUNCTION wicket_private.function_name IS 'a function''s name with its schema, as the extension stores it';

CREATE FUNCTION wicket_private.changed_privileges()
RETURNS TABLE (is_granted boolean, privilege text, kind text, name text, arguments text, grantee oid, is_grantable boolean)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY
    WITH member AS (
        SELECT d.classid, d.objid FROM pg_depend AS d JOIN pg_extension AS e ON e.oid = d.refobjid
        WHERE d.refclassid = 'pg_extension'::regclass AND d.deptype = 'e' AND e.extname = 'pg_wicket'
    ), object (classid, objid, objsubid, kind, name, arguments, column_list, owner, acl) AS (
        SELECT n.tableoid, n.oid, 0, 'SCHEMA', n.oid::regnamespace::text, '', '', n.nspowner, n.nspacl
        FROM pg_namespace AS n WHERE (n.tableoid, n.oid) IN (TABLE member)
        UNION ALL
        SELECT p.tableoid, p.oid, 0, 'ROUTINE', wicket_private.function_name(p.oid),
               format('(%s)', oidvectortypes(p.proargtypes)), '', p.proowner, p.proacl
        FROM pg_proc AS p WHERE (p.tableoid, p.oid) IN (TABLE member)
        UNION ALL
        SELECT c.tableoid, c.oid, part.attnum, 'TABLE', c.oid::regclass::text, '', part.column_list, c.relowner, part.acl
        FROM pg_class AS c,
             LATERAL (SELECT 0, '', c.relacl
                      UNION ALL
                      SELECT a.attnum, format(' (%I)', a.attname), a.attacl FROM pg_attribute AS a
                      WHERE a.attrelid = c.oid AND NOT a.attisdropped AND a.attnum > 0) AS part (attnum, column_list, acl)
        WHERE (c.tableoid, c.oid) IN (TABLE member))
    SELECT change.is_granted, change.privilege_type || o.column_list, o.kind, o.name, o.arguments,
           change.grantee, change.is_grantable
    FROM object AS o
    LEFT JOIN pg_init_privs AS i ON (i.classoid, i.objoid, i.objsubid) = (o.classid, o.objid, o.objsubid),
    LATERAL (SELECT true, * FROM (SELECT * FROM aclexplode(o.acl) EXCEPT SELECT * FROM aclexplode(i.initprivs)) AS added
             UNION ALL
             SELECT false, * FROM (SELECT * FROM aclexplode(i.initprivs) EXCEPT SELECT * FROM aclexplode(o.acl)) AS removed
            ) AS change (is_granted)
    WHERE o.acl IS DISTINCT FROM i.initprivs AND change.grantee <> o.owner;
END
$$;
COMMENT ON FUNCTION wicket_private.changed_privileges IS 'the privileges that differ from those in pg_init_privs';
