CREATE FUNCTION wicket_private.require_capabilities(ids text[], missing_sqlstate text) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    missing text;
BEGIN
    PERFORM wicket_private.check_size(ids, 'capabilities'), wicket_private.check_ids(ids, 'capability id');
    SELECT wanted INTO missing FROM unnest(ids) AS wanted
    WHERE NOT EXISTS (SELECT FROM wicket.capabilities AS c WHERE c.id = wanted);
    IF FOUND THEN
        RAISE USING
            ERRCODE = missing_sqlstate,
            MESSAGE = format('capability "%s" does not exist', missing),
            HINT = 'Ids are case-sensitive. See wicket.capabilities.';
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.require_capabilities IS 'raises unless every id is in the catalog';

CREATE FUNCTION wicket_private.ids_by_name(tbl regclass, what text, owner_id text, names text[], missing_sqlstate text)
RETURNS uuid[]
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    ids uuid[];
    missing text;
BEGIN
    IF cardinality(names) = 0 THEN
        RETURN '{}'::uuid[];
    END IF;
    PERFORM wicket_private.check_size(names, 'list of ' || what || 's'), wicket_private.check_ids(names, what || ' name');
    EXECUTE format('SELECT array_agg(DISTINCT t.id), min(wanted) FILTER (WHERE t.id IS NULL)
                    FROM unnest($2) AS wanted LEFT JOIN %s AS t ON t.owner_id = $1 AND t.name = wanted', tbl)
    INTO ids, missing USING owner_id, names;
    IF missing IS NOT NULL THEN
        RAISE USING
            ERRCODE = missing_sqlstate,
            MESSAGE = format('%s "%s" does not exist', what, missing),
            HINT = format('Give the name of one of the owner''s rows in %s. Names are case-sensitive.', tbl);
    END IF;
    RETURN ids;
END
$$;
COMMENT ON FUNCTION wicket_private.ids_by_name IS 'the ids of an owner''s named rows; raises if one is missing';

-- Rows that stay are not touched, so the audit log shows only the difference.
CREATE FUNCTION wicket_private.set_role_grants(tbl regclass, col name, role_id uuid, wanted anyarray) RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format('DELETE FROM %s WHERE role_id = $1 AND %I <> ALL ($2)', tbl, col) USING role_id, wanted;
    EXECUTE format('INSERT INTO %s (role_id, %I) SELECT $1, unnest($2) ON CONFLICT DO NOTHING', tbl, col)
    USING role_id, wanted;
END
$$;
COMMENT ON FUNCTION wicket_private.set_role_grants IS 'makes one of a role''s lists equal to an array, unless that is NULL';

CREATE FUNCTION wicket.define_visitor_role(
    owner_id text, name text, capabilities text[] DEFAULT NULL, skills text[] DEFAULT NULL,
    mcp_servers text[] DEFAULT NULL, corpus_uris text[] DEFAULT NULL, prompt text DEFAULT NULL,
    published_only boolean DEFAULT NULL, gas_metered boolean DEFAULT NULL)
RETURNS uuid
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    named_prompt uuid;
    role_id uuid;
BEGIN
    PERFORM wicket_private.require_site(owner_id, 'define a visitor role');
    PERFORM wicket_private.check_id(name, 'role name'),
            wicket_private.check_glob_count(cardinality(corpus_uris)),
            wicket_private.require_capabilities(capabilities, 'P0002');
    PERFORM wicket_private.check_uri_pattern(pattern) FROM unnest(corpus_uris) AS pattern;
    IF prompt <> '' THEN
        named_prompt := (wicket_private.ids_by_name('wicket.prompts', 'prompt', owner_id, ARRAY[prompt], 'P0002'))[1];
    END IF;

    -- This also locks the role, so that two definitions cannot interleave.
    INSERT INTO wicket.roles AS r (owner_id, name, prompt_id, published_only, gas_metered)
    VALUES (owner_id, name, named_prompt, published_only IS TRUE, gas_metered IS TRUE)
    ON CONFLICT ON CONSTRAINT roles_owner_id_name_key DO UPDATE
    SET prompt_id = CASE WHEN prompt IS NULL THEN r.prompt_id ELSE named_prompt END,
        published_only = coalesce(define_visitor_role.published_only, r.published_only),
        gas_metered = coalesce(define_visitor_role.gas_metered, r.gas_metered)
    RETURNING r.id INTO role_id;

    PERFORM wicket_private.set_role_grants('wicket.role_capabilities', 'capability_id', role_id, capabilities),
            wicket_private.set_role_grants(
                'wicket.role_skills', 'skill_id', role_id,
                wicket_private.ids_by_name('wicket.skills', 'skill', owner_id, skills, 'P0002')),
            wicket_private.set_role_grants(
                'wicket.role_mcp_servers', 'mcp_server_id', role_id,
                wicket_private.ids_by_name('wicket.mcp_servers', 'MCP server', owner_id, mcp_servers, 'P0002')),
            wicket_private.set_role_grants('wicket.role_corpus_uris', 'uri_pattern', role_id, corpus_uris);
    RETURN role_id;
END
$$;
COMMENT ON FUNCTION wicket.define_visitor_role IS
    'creates or changes a role by names and returns its id; an argument left out keeps its value';
GRANT EXECUTE ON FUNCTION wicket.define_visitor_role TO wicket_client;

