-- pg_restore --disable-triggers ends with ENABLE TRIGGER ALL, which forgets that a
-- trigger was to fire ALWAYS or on a REPLICA. Nothing else in the catalog remembers.
CREATE TABLE wicket_private.installed_triggers (
    table_name text,
    trigger_name name,
    firing "char" NOT NULL,
    PRIMARY KEY (table_name, trigger_name)
);
COMMENT ON TABLE wicket_private.installed_triggers IS 'the extension''s triggers, with pg_trigger.tgenabled as installed';
CALL wicket_private.register_table('wicket_private.installed_triggers', 'WHERE false');

CREATE PROCEDURE wicket_private.record_triggers()
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    INSERT INTO wicket_private.installed_triggers
    SELECT t.tgrelid::regclass::text, t.tgname, t.tgenabled
    FROM pg_trigger AS t JOIN pg_class AS c ON c.oid = t.tgrelid JOIN pg_proc AS p ON p.oid = t.tgfoid
    WHERE wicket_private.is_wicket_schema(c.relnamespace) AND wicket_private.is_wicket_schema(p.pronamespace);
END
$$;
COMMENT ON PROCEDURE wicket_private.record_triggers IS 'install: notes the triggers, for doctor() to compare with';

CREATE FUNCTION wicket_private.diagnose_installation() RETURNS SETOF wicket_private.finding
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY
    SELECT 'error', 'a trigger of the extension is not as installed', format('%I on %s', i.trigger_name, i.table_name),
           CASE WHEN t.oid IS NULL THEN 'It was dropped. Dump the database, and restore it into a new one.'
                ELSE format('ALTER TABLE %s ENABLE %sTRIGGER %I', i.table_name,
                            CASE i.firing WHEN 'A' THEN 'ALWAYS ' WHEN 'R' THEN 'REPLICA ' END, i.trigger_name) END
    FROM wicket_private.installed_triggers AS i
    LEFT JOIN pg_trigger AS t ON t.tgrelid = to_regclass(i.table_name) AND t.tgname = i.trigger_name
    WHERE t.tgenabled IS DISTINCT FROM i.firing;

    RETURN QUERY
    SELECT 'error', 'a foreign key of the extension is disabled', format('%I on %s', k.conname, t.tgrelid::regclass),
           format('ALTER TABLE %s ENABLE TRIGGER %I', t.tgrelid::regclass, t.tgname)
    FROM pg_trigger AS t JOIN pg_constraint AS k ON k.oid = t.tgconstraint
    WHERE wicket_private.is_wicket_schema(k.connamespace)
      AND t.tgisinternal AND t.tgenabled <> 'O';

    RETURN QUERY
    SELECT 'error', 'a table of the extension has row-level security off', c.oid::regclass::text,
           format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', c.oid::regclass)
    FROM pg_class AS c
    WHERE wicket_private.is_wicket_schema(c.relnamespace) AND c.relkind = 'r' AND NOT c.relrowsecurity;

    RETURN QUERY
    SELECT 'error', 'an event trigger of the extension is not as installed', e.evtname::text,
           format('ALTER EVENT TRIGGER %I ENABLE ALWAYS', e.evtname)
    FROM pg_event_trigger AS e JOIN pg_proc AS p ON p.oid = e.evtfoid
    WHERE wicket_private.is_wicket_schema(p.pronamespace) AND e.evtenabled <> 'A';

    -- PUBLIC's oid is zero.
    RETURN QUERY
    SELECT CASE WHEN grantee = 0 OR wicket_private.is_client(grantee) THEN 'error' ELSE 'warning' END,
           'an object of the extension has a grant that was not installed', kind || ' ' || name || arguments,
           format('REVOKE %s ON %s %s%s FROM %s', privilege, kind, name, arguments, wicket_private.grantee_name(grantee))
    FROM wicket_private.changed_privileges()
    WHERE is_granted;
END
$$;
COMMENT ON FUNCTION wicket_private.diagnose_installation IS 'doctor: the extension''s own defences, where they are off';

-- Restored rows skip foreign keys, and so do rows that a superuser copies back.
CREATE FUNCTION wicket_private.diagnose_orphans() RETURNS SETOF wicket_private.finding
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    key record;
    has_orphans boolean;
BEGIN
    FOR key IN
        SELECT format('%I on %s', k.conname, k.conrelid::regclass) AS name,
               format('FROM %s AS r WHERE ROW(%s) IS NOT NULL AND NOT EXISTS (SELECT FROM %s AS p WHERE ROW(%s) = ROW(%2$s))',
                      k.conrelid::regclass, string_agg(format('r.%I', r.attname), ', '),
                      k.confrelid::regclass, string_agg(format('p.%I', p.attname), ', ')) AS orphans
        FROM pg_constraint AS k CROSS JOIN unnest(k.conkey, k.confkey) AS pair (referring, referred)
        JOIN pg_attribute AS r ON (r.attrelid, r.attnum) = (k.conrelid, pair.referring)
        JOIN pg_attribute AS p ON (p.attrelid, p.attnum) = (k.confrelid, pair.referred)
        WHERE k.contype = 'f' AND wicket_private.is_wicket_schema(k.connamespace)
        GROUP BY k.conname, k.conrelid, k.confrelid
    LOOP
        EXECUTE format('SELECT EXISTS (SELECT %s)', key.orphans) INTO has_orphans;
        IF has_orphans THEN
            RETURN NEXT ROW('error', 'rows of the extension refer to one that is gone', key.name,
                            'DELETE ' || key.orphans)::wicket_private.finding;
        END IF;
    END LOOP;
END
$$;
COMMENT ON FUNCTION wicket_private.diagnose_orphans IS 'doctor: rows that break one of the extension''s foreign keys';
