-- Each site is a tenant. Policies hide other sites' rows, and keys that include
-- owner_id keep rows from referring to them. See src/codes/site.c for who runs one.

CREATE FUNCTION wicket_private.runs_site(owner_id text) RETURNS boolean
LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_runs_site';
COMMENT ON FUNCTION wicket_private.runs_site IS 'is the current actor this site''s owner, a manager of its group, or the operator?';

CREATE FUNCTION wicket_private.sites_run() RETURNS text[]
LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_sites_run';
COMMENT ON FUNCTION wicket_private.sites_run IS 'the sites that the bound user runs, for policies';
GRANT EXECUTE ON FUNCTION wicket_private.runs_site, wicket_private.sites_run TO wicket_client;

-- A site owner's key logs in with all of its rights, so a limited token must not make one.
CREATE FUNCTION wicket_private.acts_as_site_owner(owner_id text) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN wicket_private.is_operator()
    OR (owner_id = wicket_private.bound_user() AND wicket_private.runs_site(owner_id) AND NOT wicket_private.is_limited()) IS TRUE;
COMMENT ON FUNCTION wicket_private.acts_as_site_owner IS 'is the current actor this site owner itself, or the operator?';
GRANT EXECUTE ON FUNCTION wicket_private.acts_as_site_owner TO wicket_client;

CREATE PROCEDURE wicket_private.show_to_site(tbl regclass)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format('CREATE POLICY tenant ON %s USING (wicket_private.is_among(owner_id, (SELECT wicket_private.sites_run())))', tbl);
    EXECUTE format('GRANT SELECT ON %s TO wicket_client', tbl);
END
$$;
COMMENT ON PROCEDURE wicket_private.show_to_site IS 'install: whoever runs a site reads its rows';

CREATE PROCEDURE wicket_private.restrict_to_site_owner(tbl regclass)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format('ALTER POLICY tenant ON %s
                    USING (owner_id = (SELECT wicket_private.bound_user()) AND wicket_private.acts_as_site_owner(owner_id))', tbl);
END
$$;
COMMENT ON PROCEDURE wicket_private.restrict_to_site_owner IS
    'install: takes a table from the site''s managers, since its rows let one log in as the site owner or lock it out';

-- An owner cannot supply id or slug. They are unique across tenants, so the
-- error for one that is taken would give away another's row.
CREATE PROCEDURE wicket_private.register_tenant_table(
    tbl regclass, subject_column name, fixed_columns name[], unaudited_columns name[] DEFAULT '{}')
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    fixed constant name[] := fixed_columns || 'owner_id'::name;
BEGIN
    CALL wicket_private.register_table(tbl);
    CALL wicket_private.stamp_rows(tbl);
    CALL wicket_private.fix_columns(tbl, VARIADIC fixed);
    CALL wicket_private.audit_changes(tbl, subject_column, unaudited_columns);
    CALL wicket_private.show_to_site(tbl);
    EXECUTE format('GRANT INSERT ON %s TO wicket_admin', tbl);
    EXECUTE format(
        'GRANT INSERT (%s), UPDATE, DELETE ON %s TO wicket_client',
        (SELECT string_agg(quote_ident(attname), ', ') FROM pg_attribute
         WHERE attrelid = tbl AND attnum > 0 AND attname NOT IN ('id', 'slug')),
        tbl);
END
$$;
COMMENT ON PROCEDURE wicket_private.register_tenant_table IS
    'install: an audited table in which whoever runs a site reads and writes its rows';

CREATE FUNCTION wicket_private.audit_hidden_change() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.audit(format('%s.change_%s', TG_TABLE_NAME, TG_ARGV[0]), NEW.id::text,
                                 jsonb_build_object('owner_id', NEW.owner_id, 'name', NEW.name));
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.audit_hidden_change IS 'trigger: records event <table>.change_<column>';

CREATE PROCEDURE wicket_private.audit_without_values(tbl regclass, col name)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format('CREATE TRIGGER %I AFTER UPDATE ON %s FOR EACH ROW WHEN (OLD.%3$I IS DISTINCT FROM NEW.%3$I)
                    EXECUTE FUNCTION wicket_private.audit_hidden_change(%3$L)', 'audit_' || col, tbl, col);
END
$$;
COMMENT ON PROCEDURE wicket_private.audit_without_values IS
    'install: audits the changes of a column whose values stay out of the log';

CREATE FUNCTION wicket_private.require_owner(owner_id text) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.check_id(owner_id, 'owner id');
    IF NOT EXISTS (SELECT FROM wicket.owners AS o WHERE o.id = owner_id) THEN
        RAISE no_data_found USING
            MESSAGE = format('owner "%s" does not exist', owner_id),
            HINT = 'Ids are case-sensitive. Insert the user into wicket.owners first.';
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.require_owner IS 'raises P0002 for an unknown owner';

-- A user is told that it is no site owner, but nothing about anyone else.
CREATE FUNCTION wicket_private.require_site(owner_id text, action text, managers_may boolean DEFAULT true) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.check_id(owner_id, 'owner id');
    IF wicket_private.is_operator() OR owner_id = wicket_private.bound_user() THEN
        PERFORM wicket_private.require_owner(owner_id);
    END IF;
    IF NOT managers_may AND NOT wicket_private.acts_as_site_owner(owner_id) THEN
        PERFORM wicket_private.refuse(action, 'Only that owner, bound as a user, or the operator may.');
    ELSIF NOT wicket_private.runs_site(owner_id) THEN
        PERFORM wicket_private.refuse(action, 'That takes the site''s owner, or "manage" and "read" in its group.');
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.require_site IS 'raises unless the site exists and the current actor runs it';
