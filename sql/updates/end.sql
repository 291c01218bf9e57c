-- Binds the application's objects to the functions that took the retired ones' places.
DO $$
DECLARE
    call record;
BEGIN
    FOR call IN
        SELECT DISTINCT c.caller, c.statement, c.callee, p.proname
        FROM wicket_update.calls AS c JOIN pg_proc AS p ON p.oid = c.callee
        WHERE p.pronamespace = 'wicket_update'::regnamespace
          AND EXISTS (SELECT FROM pg_depend AS d
                      WHERE d.refclassid = p.tableoid AND d.refobjid = p.oid
                        AND pg_describe_object(d.classid, d.objid, 0) = c.caller)
    LOOP
        BEGIN
            IF call.statement IS NULL THEN
                RAISE feature_not_supported USING MESSAGE = 'an object of this kind cannot be bound to another function';
            END IF;
            PERFORM wicket_update.run_for_application(call.statement);
        EXCEPTION WHEN feature_not_supported OR syntax_error_or_access_rule_violation THEN
            RAISE dependent_objects_still_exist USING
                MESSAGE = format('cannot update pg_wicket while %s calls %s()', call.caller, call.proname),
                DETAIL = format('That function changes in this release, and %s.', SQLERRM),
                HINT = 'Drop the object, run the update, and create the object again.';
        END;
    END LOOP;
END
$$;

-- Repeats the application's own grants and revocations. Those on a retired function
-- pass to the one that has its name.
SELECT wicket_update.run_for_application(
    CASE WHEN c.is_granted
         THEN format('GRANT %s ON %s %s TO %s %s', c.privilege, c.kind, target.name, wicket_private.grantee_name(c.grantee),
                     CASE WHEN c.is_grantable THEN 'WITH GRANT OPTION' END)
         ELSE format('REVOKE %s ON %s %s FROM %s', c.privilege, c.kind, target.name, wicket_private.grantee_name(c.grantee))
    END)
FROM wicket_update.privileges AS c,
     LATERAL (SELECT c.name WHERE c.kind = 'SCHEMA' OR (c.kind = 'TABLE' AND to_regclass(c.name) IS NOT NULL)
              UNION ALL
              (SELECT p.oid::regprocedure::text FROM pg_proc AS p
               WHERE c.kind = 'ROUTINE' AND wicket_private.is_wicket_schema(p.pronamespace) AND wicket_private.function_name(p.oid) = c.name
                 AND starts_with(format('(%s', oidvectortypes(p.proargtypes)), rtrim(c.arguments, ')'))
               ORDER BY p.pronargs LIMIT 1)) AS target (name)
ORDER BY c.is_granted;

-- No CASCADE: whatever still calls a retired function must stop the update.
DROP TABLE wicket_update.privileges, wicket_update.calls;
DO $$
BEGIN
    EXECUTE (SELECT 'DROP ROUTINE ' || string_agg(oid::regprocedure::text, ', ')
             FROM pg_proc WHERE pronamespace = 'wicket_update'::regnamespace);
END
$$;
DROP SCHEMA wicket_update;

