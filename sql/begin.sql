\echo Use "CREATE EXTENSION pg_wicket" or "ALTER EXTENSION pg_wicket UPDATE" to load this file. \quit

SET LOCAL search_path = pg_catalog, pg_temp;

-- The result must not depend on who runs the script, on its settings or on its
-- default privileges. sql/end.sql runs the statements that put those back.
DO $$
DECLARE
    undo text := '';
    lifted jsonb := '[]';
    setting record;
    change record;
BEGIN
    FOR setting IN
        SELECT * FROM (VALUES
            ('array_nulls', 'on'),
            ('DateStyle', 'ISO, MDY'),
            ('default_table_access_method', 'heap'),
            ('default_tablespace', ''),
            ('extra_float_digits', '1'),
            ('IntervalStyle', 'postgres'),
            ('quote_all_identifiers', 'off'),
            ('session_replication_role', 'origin'),
            ('standard_conforming_strings', 'on'),
            ('transform_null_equals', 'off')) AS pinned (name, value)
        UNION ALL
        SELECT 'role', pg_get_userbyid(extowner) FROM pg_extension
        WHERE extname = 'pg_wicket' AND pg_get_userbyid(extowner) <> current_user
    LOOP
        undo := format('SELECT set_config(%L, %L, true);', setting.name, current_setting(setting.name)) || undo;
        PERFORM set_config(setting.name, setting.value, true);
    END LOOP;

    -- A schema's entry adds to the global one, which replaces the built-in defaults.
    FOR change IN
        SELECT a.is_granted,
               format('ALTER DEFAULT PRIVILEGES %s', 'IN SCHEMA ' || nullif(d.defaclnamespace, 0)::regnamespace) AS command,
               format('%s ON %s', a.privilege_type, k.objects) AS privilege,
               coalesce(nullif(a.grantee, 0)::regrole::text, 'PUBLIC') AS grantee,
               CASE WHEN a.is_grantable THEN 'WITH GRANT OPTION' END AS grant_option
        FROM pg_default_acl AS d
        JOIN (VALUES ('r', 'r', 'TABLES'), ('S', 's', 'SEQUENCES'), ('f', 'f', 'ROUTINES'), ('T', 'T', 'TYPES'),
                     ('n', 'n', 'SCHEMAS')) AS k (objtype, default_type, objects) ON k.objtype::"char" = d.defaclobjtype,
        LATERAL (SELECT CASE WHEN d.defaclnamespace = 0 THEN acldefault(k.default_type::"char", d.defaclrole) END) AS b (acl),
        LATERAL (SELECT true, * FROM (SELECT * FROM aclexplode(nullif(d.defaclacl, '{}')) EXCEPT SELECT * FROM aclexplode(b.acl)) AS added
                 UNION ALL
                 SELECT false, * FROM (SELECT * FROM aclexplode(b.acl) EXCEPT SELECT * FROM aclexplode(nullif(d.defaclacl, '{}'))) AS removed
                ) AS a (is_granted)
        WHERE pg_get_userbyid(d.defaclrole) = current_user
          AND d.defaclnamespace IN (0, to_regnamespace('wicket'), to_regnamespace('wicket_private'))
        ORDER BY a.is_granted DESC
    LOOP
        DECLARE
            give constant text := format('%s GRANT %s TO %s %s;', change.command, change.privilege, change.grantee, change.grant_option);
            take constant text := format('%s REVOKE %s FROM %s;', change.command, change.privilege, change.grantee);
        BEGIN
            EXECUTE CASE WHEN change.is_granted THEN take ELSE give END;
            undo := CASE WHEN change.is_granted THEN give ELSE take END || undo;
            lifted := lifted || to_jsonb(change);
        END;
    END LOOP;

    PERFORM set_config('pg_wicket_script.undo', undo, true), set_config('pg_wicket_script.lifted', lifted::text, true);
END
$$;

