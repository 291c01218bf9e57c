CREATE VIEW wicket.role_snapshots WITH (security_invoker) AS
SELECT code_id, owner_id, role_id, frozen_at, role_name, prompt, published_only, gas_metered,
       capabilities, skills, mcp_servers, corpus_uris
FROM wicket_private.snapshots
WHERE code_id IS NOT NULL;
COMMENT ON VIEW wicket.role_snapshots IS 'each code''s role, as it was when the code was issued';

CREATE VIEW wicket.code_capability_denials WITH (security_invoker) AS
SELECT code_id, unnest(denied_capabilities) AS capability_id FROM wicket_private.snapshots;
COMMENT ON VIEW wicket.code_capability_denials IS 'the capabilities that each code takes away';

CREATE VIEW wicket.code_skill_denials WITH (security_invoker) AS
SELECT code_id, unnest(denied_skills) AS skill_id FROM wicket_private.snapshots;
COMMENT ON VIEW wicket.code_skill_denials IS 'the skills that each code takes away';

CREATE VIEW wicket.code_corpus_denials WITH (security_invoker) AS
SELECT code_id, unnest(denied_corpus) AS uri_pattern FROM wicket_private.snapshots;
COMMENT ON VIEW wicket.code_corpus_denials IS 'the globs that each code takes away';

-- What is only switched off, disabled or disconnected still counts: it can come back.
CREATE VIEW wicket.code_drift WITH (security_invoker) AS
SELECT s.code_id, drift.kind, drift.name
FROM wicket_private.snapshots AS s,
     -- OFFSET keeps each of the role's lists from being built again wherever it is named.
     LATERAL (SELECT * FROM wicket_private.roles_as_snapshots WHERE role_id = s.role_id OFFSET 0) AS r, LATERAL (
    WITH frozen_skills AS (
        SELECT f.* FROM jsonb_to_recordset(s.skills) AS f (id uuid, name text, allowed_tools text[])
        WHERE f.id <> ALL (s.denied_skills) AND EXISTS (SELECT FROM wicket.skills AS k WHERE k.id = f.id)),
    -- Not r.skills, which would read every prompt again for each code.
    current_skills AS (
        SELECT k.id, k.allowed_tools FROM wicket.role_skills AS g JOIN wicket.skills AS k ON k.id = g.skill_id
        WHERE g.role_id = s.role_id)
    SELECT 'capability', c.id
    FROM (SELECT unnest(wicket_private.granted_capabilities(s.capabilities, (SELECT jsonb_agg(f) FROM frozen_skills AS f)))
          EXCEPT SELECT unnest(s.denied_capabilities || wicket_private.granted_capabilities(
              r.capabilities, (SELECT jsonb_agg(k) FROM current_skills AS k)))) AS lost (id)
    JOIN wicket.capabilities AS c ON c.id = lost.id AND NOT c.always
    UNION ALL
    SELECT 'skill', f.name FROM frozen_skills AS f WHERE f.id NOT IN (SELECT id FROM current_skills)
    UNION ALL
    SELECT 'mcp_server', f.name FROM jsonb_to_recordset(s.mcp_servers) AS f (id uuid, name text, url text)
    WHERE EXISTS (SELECT FROM wicket.mcp_servers AS m WHERE m.id = f.id)
      AND NOT r.mcp_servers @> jsonb_build_array(jsonb_build_object('id', f.id, 'url', f.url))
    UNION ALL
    SELECT 'corpus', unnest(wicket_private.uncovered_globs(
        ARRAY(SELECT unnest(s.corpus_uris) EXCEPT SELECT unnest(r.corpus_uris || s.denied_corpus)), r.corpus_uris, s.denied_corpus))
    UNION ALL
    SELECT 'flag', 'published_only' WHERE r.published_only AND NOT s.published_only
    UNION ALL
    SELECT 'flag', 'gas_metered' WHERE r.gas_metered AND NOT s.gas_metered
) AS drift (kind, name)
WHERE (wicket_private.active_code(s.code_id)).generation IS NOT NULL;
COMMENT ON VIEW wicket.code_drift IS 'what active codes still grant that their role no longer does';

GRANT EXECUTE ON FUNCTION wicket_private.active_code, wicket_private.granted_capabilities TO wicket_client;
GRANT SELECT
ON wicket.role_snapshots, wicket.code_capability_denials, wicket.code_skill_denials, wicket.code_corpus_denials,
   wicket.code_drift, wicket_private.roles_as_snapshots
TO wicket_client;

