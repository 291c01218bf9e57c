-- Prints plpgsql_check's findings on the extension's PL/pgSQL, one a line.

CREATE EXTENSION pg_wicket;
CREATE EXTENSION plpgsql_check;

-- Stands in for a user's table, of whose columns a trigger can assume nothing.
CREATE TABLE any_table ();

SELECT DISTINCT format('%s%s, line %s: %s: %s',
                       p.oid::regprocedure, ' on ' || t.tgrelid::regclass,
                       coalesce(c.lineno, 0), c.level,
                       concat_ws('; ', c.message, c.detail, c.hint))
FROM pg_proc p
JOIN pg_language l ON l.oid = p.prolang
LEFT JOIN pg_trigger t ON t.tgfoid = p.oid
CROSS JOIN LATERAL plpgsql_check_function_tb(
    p.oid,
    relid => CASE WHEN p.prorettype = 'trigger'::regtype
                  THEN coalesce(t.tgrelid, 'any_table'::regclass) ELSE 0 END,
    oldtable => t.tgoldtable,
    newtable => t.tgnewtable,
    fatal_errors => false) c
WHERE l.lanname = 'plpgsql'
  AND p.pronamespace IN ('wicket'::regnamespace, 'wicket_private'::regnamespace)
ORDER BY 1;
