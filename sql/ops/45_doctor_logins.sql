-- Unlike reaches_actors(), this has to find a client that is a superuser, whom pg_has_role() counts as a
-- member of every role. A login that may become the operator is trusted anyway.
CREATE FUNCTION wicket_private.untrusted_logins() RETURNS TABLE (login regrole, roles regrole[])
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY
    WITH RECURSIVE membership (member, roleid) AS (
        SELECT member, roleid FROM pg_auth_members
        UNION ALL
        SELECT datdba, 'pg_database_owner'::regrole::oid FROM pg_database WHERE datname = current_database()
    ), reach (login_id, role_id) AS (
        SELECT oid, oid FROM pg_roles WHERE rolcanlogin AND has_database_privilege(oid, current_database(), 'CONNECT')
        UNION
        SELECT r.login_id, m.roleid FROM reach AS r JOIN membership AS m ON m.member = r.role_id)
    SELECT login_id::regrole, array_agg(role_id::regrole)
    FROM reach
    GROUP BY login_id
    HAVING bool_or(role_id = 'wicket_client'::regrole) AND NOT bool_or(role_id = 'wicket_admin'::regrole);
END
$$;
COMMENT ON FUNCTION wicket_private.untrusted_logins IS 'the host and client logins, each with every role that it is in';

CREATE FUNCTION wicket_private.unsafe_right(login regrole) RETURNS text
LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'wicket_unsafe_right';
COMMENT ON FUNCTION wicket_private.unsafe_right IS 'the right that bars a login from binding an actor, or NULL';

CREATE FUNCTION wicket_private.diagnose_logins() RETURNS SETOF wicket_private.finding
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY
    SELECT 'error', 'a host or client login can bypass row-level security', l.login::text,
           CASE WHEN r.oid = l.login THEN format('ALTER ROLE %s NOSUPERUSER NOBYPASSRLS NOCREATEROLE NOREPLICATION', l.login)
                ELSE format('Take it out of role %I.', r.rolname) END
    FROM wicket_private.untrusted_logins() AS l JOIN pg_roles AS r ON r.oid = ANY (l.roles)
    WHERE r.rolsuper OR r.rolbypassrls OR r.rolreplication
       OR (r.rolcreaterole AND current_setting('server_version_num')::integer < 160000) -- may join any role
       OR r.rolname IN ('pg_read_server_files', 'pg_write_server_files', 'pg_execute_server_program');

    RETURN QUERY
    SELECT 'error', 'a host or client login has a right that no policy limits', l.login::text,
           format('Revoke %s from it and from its roles. Until then it cannot bind an actor.', unsafe_right)
    FROM wicket_private.untrusted_logins() AS l, wicket_private.unsafe_right(l.login)
    WHERE unsafe_right IS NOT NULL;

    RETURN QUERY
    SELECT 'error', 'a host or client login owns a protected or guarded table', c.oid::regclass::text,
           format('Give the table to a role that %s is not in: an owner can take the protection off.', l.login)
    FROM wicket_private.untrusted_logins() AS l JOIN pg_class AS c ON c.relowner = ANY (l.roles)
    WHERE c.oid IN (SELECT table_name FROM wicket.protected_tables UNION SELECT table_name FROM wicket.guarded_tables);

    -- Temporary objects are no danger: see src/core/leftovers.c.
    RETURN QUERY
    SELECT DISTINCT 'error', 'a client login may create objects', l.login::text,
           format('Revoke CREATE on %s from it, from its roles and from PUBLIC.', place.name)
    FROM wicket_private.untrusted_logins() AS l, unnest(l.roles) AS role_id,
         LATERAL (SELECT format('schema %I', nspname) FROM pg_namespace
                  WHERE nspname !~ '^pg_(toast_)?temp_' AND has_schema_privilege(role_id, oid, 'CREATE')
                  UNION ALL
                  SELECT format('database %I', current_database())
                  WHERE has_database_privilege(role_id, current_database(), 'CREATE')) AS place (name)
    WHERE wicket_private.is_client(l.login)
      AND NOT EXISTS (SELECT FROM pg_roles WHERE oid = role_id AND rolsuper);
END
$$;
COMMENT ON FUNCTION wicket_private.diagnose_logins IS 'doctor: logins with more rights than their part allows';
