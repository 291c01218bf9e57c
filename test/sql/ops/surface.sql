-- Who may reach what. Read every changed line before you accept it.
CREATE EXTENSION pg_wicket;
\pset format unaligned
\pset fieldsep '  '
\pset tuples_only on

-- Each role includes the one before it, so the first that has a right is enough.
CREATE TEMP VIEW ladder (rank, role) AS
VALUES (1, 'public'), (2, 'wicket_client'), (3, 'wicket_host'), (4, 'wicket_admin');
CREATE TEMP VIEW functions AS
SELECT p.*, (SELECT role FROM ladder WHERE has_function_privilege(role, p.oid, 'EXECUTE') ORDER BY rank LIMIT 1),
       concat_ws(' ', CASE provolatile WHEN 'i' THEN 'immutable' WHEN 's' THEN 'stable' ELSE 'volatile' END,
                 CASE proparallel WHEN 's' THEN 'parallel' WHEN 'r' THEN 'leader' END,
                 CASE WHEN prosecdef THEN 'definer' END) AS traits
FROM pg_proc AS p;

SELECT format('%s(%s) -> %s', proname, pg_get_function_arguments(oid), pg_get_function_result(oid)), role, traits
FROM functions WHERE pronamespace = 'wicket'::regnamespace ORDER BY 1;

-- The private functions that policies, constraints, views and invoker functions use.
SELECT proname, role, traits FROM functions
WHERE pronamespace = 'wicket_private'::regnamespace AND role IS NOT NULL ORDER BY 1, 2, 3;

SELECT c.oid::regclass::text, role, string_agg(privilege || coalesce(' (' || columns || ')', ''), ', ' ORDER BY privilege)
FROM pg_class AS c,
     LATERAL (SELECT grantee::regrole::text, privilege_type, NULL FROM aclexplode(c.relacl) WHERE grantee <> c.relowner
              UNION ALL
              SELECT grantee::regrole::text, privilege_type, string_agg(attname, ' ' ORDER BY attnum)
              FROM pg_attribute, aclexplode(attacl) WHERE attrelid = c.oid GROUP BY 1, 2) AS acl (role, privilege, columns)
WHERE c.relnamespace IN ('wicket'::regnamespace, 'wicket_private'::regnamespace)
GROUP BY 1, 2 ORDER BY 1, 2;

-- What a dump leaves out.
SELECT t.oid::regclass::text, filter FROM pg_extension, unnest(extconfig, extcondition) AS t (oid, filter)
WHERE extname = 'pg_wicket' AND filter <> '' ORDER BY 1;

DROP EXTENSION pg_wicket;
