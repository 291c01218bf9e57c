-- The checks read the catalogs from PL/pgSQL. A view or an SQL body would tie
-- itself to this version's catalog columns, and could stop a pg_upgrade.
CREATE TYPE wicket_private.finding AS (severity text, problem text, object text, fix text);
COMMENT ON TYPE wicket_private.finding IS 'a row of wicket.doctor()';

-- A role's settings apply only to its own sessions, so each scope is judged apart.
CREATE FUNCTION wicket_private.diagnose_logging() RETURNS SETOF wicket_private.finding
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY
    WITH risk (name, harmless, safe_value, limited_by) AS (VALUES
        ('log_statement', '^(none|ddl|mod)$', 'ddl', 'log_parameter_max_length'),
        ('log_min_duration_statement', '^-1', '-1', 'log_parameter_max_length'),
        ('log_min_duration_sample', '^-1', '-1', 'log_parameter_max_length'),
        ('log_transaction_sample_rate', '^[0.]+$', '0', 'log_parameter_max_length'),
        ('log_parameter_max_length_on_error', E'^0\\D*$', '0', NULL),
        ('auto_explain.log_min_duration', '^-1', '-1', NULL),
        ('debug_print_plan', '^(of|f|n|0)', 'off', NULL)
    ), scope (role_id, settings) AS (
        SELECT 0::oid, '{}'::jsonb
        UNION ALL
        SELECT s.setrole, jsonb_object_agg(lower(split_part(pair, '=', 1)), split_part(pair, '=', 2) ORDER BY s.setdatabase)
        FROM pg_db_role_setting AS s, unnest(s.setconfig) AS pair
        WHERE s.setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))
          AND s.setrole IN (SELECT login FROM wicket_private.untrusted_logins())
        GROUP BY s.setrole)
    SELECT 'warning', 'the server log would record codes and tokens',
           name || CASE WHEN role_id <> 0 THEN ' of role ' || role_id::regrole ELSE '' END,
           format('Set %s to %s%s.', name, safe_value, ', or ' || limited_by || ' to 0')
    FROM scope, risk
    WHERE (role_id = 0 OR settings ? name OR settings ? limited_by)
      AND coalesce(settings ->> name, nullif(current_setting(name, true), '')) !~* harmless
      AND (limited_by IS NULL OR coalesce(settings ->> limited_by, current_setting(limited_by)) !~ E'^0\\D*$');
END
$$;
COMMENT ON FUNCTION wicket_private.diagnose_logging IS 'doctor: settings that put bind parameters in the server log';

CREATE FUNCTION wicket_private.diagnose_libsodium() RETURNS SETOF wicket_private.finding
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT 'warning', problem, 'wicket.open_envelope()', fix FROM wicket_private.unseal_problem() WHERE problem IS NOT NULL;
END;
COMMENT ON FUNCTION wicket_private.diagnose_libsodium IS 'doctor: what libsodium cannot do on this machine';

CREATE FUNCTION wicket_private.diagnose_rows() RETURNS SETOF wicket_private.finding
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY
    SELECT 'warning', 'no user is an owner', 'wicket.user_roles', 'Call wicket.grant_role(user_id, ''owner'').'
    WHERE NOT wicket_private.has_enabled_owner()
    UNION ALL
    SELECT 'error', format('the %s''s %s function is gone', f.what, f.kind), f.name,
           format('Create %s again, owned by %I, or name another with wicket.define_%s().', f.func, f.owner_name, f.what)
    FROM (SELECT 'action', a.name, one.*
          FROM wicket.actions AS a,
               LATERAL (VALUES ('decide', a.decide, a.decide_owner), ('may_answer', a.may_answer, a.may_answer_owner),
                               ('on_resolved', a.on_resolved, a.on_resolved_owner)) AS one
          UNION ALL
          SELECT 'command', name, 'handler', handler, handler_owner FROM wicket.commands) AS f (what, name, kind, func, owner_name)
    WHERE NOT wicket_private.callback_is_usable(f.kind, f.func, f.owner_name)
    UNION ALL
    SELECT DISTINCT 'warning', 'the code grants what its role no longer does', code_id::text,
           'See wicket.code_drift. Narrow the code with wicket.narrow_code(), or revoke it and issue a new one.'
    FROM wicket.code_drift
    UNION ALL
    SELECT 'warning', 'notices have waited for over an hour', kind,
           format('Have the host deliver these %s with wicket.claim_notices() and wicket.ack_notice().', count(*))
    FROM wicket.notices
    WHERE created_at < now() - interval '1 hour'
    GROUP BY kind
    UNION ALL
    (SELECT 'warning', CASE claimed_until WHEN 'infinity' THEN 'a notice is too large or too deep to deliver'
                       ELSE 'a notice is claimed again and again, and never acknowledged' END,
            format('%s %s', kind, id), format('Deliver it in another way, or give it up, and call wicket.ack_notice(%s).', id)
     FROM wicket.notices
     WHERE attempts >= 5 OR claimed_until = 'infinity'
     ORDER BY id LIMIT 100)
    UNION ALL
    SELECT 'warning', 'no sweep has run for two days', 'wicket.sweep()', 'Schedule SELECT wicket.sweep() every minute or so.'
    WHERE NOT EXISTS (SELECT FROM wicket_private.last_sweep WHERE at > now() - interval '2 days');
END
$$;
COMMENT ON FUNCTION wicket_private.diagnose_rows IS 'doctor: what the extension''s own rows show';

-- The cache's log is pruned up to the cluster's oldest running writer, and lock rows up to this database's oldest snapshot.
CREATE FUNCTION wicket_private.diagnose_old_transactions(older_than interval) RETURNS SETOF wicket_private.finding
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY
    SELECT 'warning', 'an old transaction holds back pruning', 'process ' || pid,
           format('Have it commit or roll back, or end it with pg_terminate_backend(%s).', pid)
    FROM pg_stat_activity
    WHERE xact_start < statement_timestamp() - older_than AND pid <> pg_backend_pid() AND backend_type <> 'autovacuum worker'
      AND (backend_xid IS NOT NULL OR (backend_xmin IS NOT NULL AND datname = current_database()))
    UNION ALL
    SELECT 'warning', 'an old transaction holds back pruning', format('prepared transaction %L', gid),
           format('In database %I, end it with COMMIT PREPARED or ROLLBACK PREPARED.', database)
    FROM pg_prepared_xacts
    WHERE prepared < statement_timestamp() - older_than;
END
$$;
COMMENT ON FUNCTION wicket_private.diagnose_old_transactions IS 'doctor: the transactions that keep a sweep from pruning';

CREATE FUNCTION wicket_private.diagnose_counters() RETURNS SETOF wicket_private.finding
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY
    SELECT 'warning', 'the room for a kind of counter is nearly full', kind,
           (SELECT format('ALTER DATABASE %I SET %s = %s', current_database(), name, least(2 * setting::integer, max_val::integer))
            FROM pg_settings WHERE name = 'wicket.counter_slots')
    FROM wicket_private.share_of_slots_taken() WHERE share >= 0.75;
END
$$;
COMMENT ON FUNCTION wicket_private.diagnose_counters IS 'the kinds of counter that will soon have to refuse newcomers';
