-- Seeded properties, under a cache that is too small to hold everything.
SELECT no_plan();
\ir tenants.psql
SET wicket.cache_size = '64kB';
SELECT setseed(0.42) AS seeded \gset

CREATE FUNCTION some_of(prefix text, share float8) RETURNS text[] LANGUAGE sql
RETURN ARRAY(SELECT prefix || n FROM generate_series(1, 8) AS n WHERE random() < share);

INSERT INTO wicket.capabilities (id, always, requires)
SELECT id, id = 'c1', CASE WHEN id = 'c2' THEN '{mailbox}'::text[] END FROM unnest(some_of('c', 1)) AS id;
INSERT INTO wicket.skills (owner_id, name) SELECT 't:ana', unnest(some_of('s', 1));
INSERT INTO wicket.mcp_servers (owner_id, name, url) SELECT 't:ana', unnest(some_of('m', 1)), '';

CREATE PROCEDURE edit_role() LANGUAGE sql AS $$
    UPDATE wicket.skills SET allowed_tools = some_of('c', 0.2), prompt = random();
    UPDATE wicket.mcp_servers SET url = random();
    UPDATE wicket.prompts SET body = random();
    SELECT wicket.define_visitor_role('t:ana', 'guest', some_of('c', 0.3), some_of('s', 0.4), some_of('m', 0.4),
                                      some_of('wiki://', 0.4), 'polite', random() < 0.5, random() < 0.5);
$$;

CREATE PROCEDURE edit_live_settings() LANGUAGE sql AS $$
    UPDATE wicket.skills SET enabled = random() < 0.8;
    UPDATE wicket.mcp_servers SET enabled = random() < 0.8;
    DELETE FROM wicket.capability_settings;
    INSERT INTO wicket.capability_settings SELECT 't:ana', unnest(some_of('c', 0.3)), random() < 0.5;
    DELETE FROM wicket.connectors;
    INSERT INTO wicket.connectors VALUES ('t:ana', 'mailbox', random() < 0.5);
$$;

CREATE FUNCTION rights(code_id uuid) RETURNS text[] LANGUAGE sql
RETURN ARRAY(SELECT concat_ws(' ', kind, name, detail) FROM wicket.snapshot_effective(code_id) ORDER BY 1);

-- What a code issued now would give, from the role's own tables.
CREATE FUNCTION modelled(no_capabilities text[], no_skills text[]) RETURNS text[] LANGUAGE sql
RETURN ARRAY(
    WITH skill AS (
        SELECT s.* FROM wicket.skills AS s JOIN wicket.role_skills AS g ON g.skill_id = s.id
        WHERE s.owner_id = 't:ana' AND s.enabled AND s.name <> ALL (no_skills))
    SELECT 'skill ' || name || ' ' || jsonb_build_object('prompt', prompt)::text FROM skill
    UNION ALL
    SELECT 'mcp_server ' || name || ' ' || jsonb_build_object('url', url)::text
    FROM wicket.mcp_servers AS m JOIN wicket.role_mcp_servers AS g ON g.mcp_server_id = m.id
    WHERE m.owner_id = 't:ana' AND m.enabled
    UNION ALL
    SELECT 'capability ' || id FROM wicket.capabilities
    WHERE (always OR id IN (SELECT capability_id FROM wicket.role_capabilities WHERE owner_id = 't:ana')
           OR id IN (SELECT unnest(allowed_tools) FROM skill))
      AND id <> ALL (no_capabilities)
      AND id NOT IN (SELECT capability_id FROM wicket.capability_settings WHERE NOT enabled)
      AND requires <@ ARRAY(SELECT name FROM wicket.connectors WHERE connected)
    ORDER BY 1);

CREATE TABLE rounds (open text[], narrowed text[], narrower text[], model text[], after_edit text[], same_snapshot boolean);
DO $$
DECLARE
    no_capabilities text[];
    no_skills text[];
    code uuid;
    snapshot wicket.role_snapshots;
    round rounds;
BEGIN
    FOR i IN 1 .. 100 LOOP
        CALL edit_role();
        CALL edit_live_settings();
        no_capabilities := some_of('c', 0.25);
        no_skills := some_of('s', 0.25);
        code := (wicket.issue_code('t:ana', 'guest')).code_id;
        round.open := rights(code);
        code := (wicket.issue_code('t:ana', 'guest', NULL, no_capabilities || some_of('c', 0.2),
                                   no_skills || some_of('s', 0.2))).code_id;
        round.narrower := rights(code);
        code := (wicket.issue_code('t:ana', 'guest', NULL, no_capabilities, no_skills)).code_id;
        round.narrowed := rights(code);
        round.model := modelled(no_capabilities, no_skills);
        SELECT * INTO snapshot FROM wicket.role_snapshots WHERE code_id = code;
        COMMIT;

        CALL edit_live_settings();
        PERFORM rights(code);
        ROLLBACK;

        CALL edit_role();
        round.after_edit := rights(code);
        round.same_snapshot := snapshot::text = (SELECT s::text FROM wicket.role_snapshots AS s WHERE code_id = code);
        INSERT INTO rounds SELECT round.*;
    END LOOP;
END
$$;

SELECT is_empty('SELECT * FROM rounds WHERE narrowed <> model', 'the effective set equals the model');
SELECT is_empty('SELECT * FROM rounds WHERE NOT (narrower <@ narrowed AND narrowed <@ open)', 'a denial never adds anything');
SELECT is_empty('SELECT * FROM rounds WHERE after_edit <> narrowed OR same_snapshot IS NOT TRUE',
                'no edit of a role changes an issued code');
SELECT cmp_ok(count(*), '>', 50::bigint, 'most rounds'' denials took something away') FROM rounds WHERE narrowed <> open;

-- Two things are worked out both in SQL, for a row in hand, and in C, from the cache.
UPDATE wicket.skills SET enabled = true;
DELETE FROM wicket.capability_settings;
INSERT INTO wicket.connectors VALUES ('t:ana', 'mailbox', true) ON CONFLICT (owner_id, name) DO UPDATE SET connected = true;
SELECT code_id AS newest FROM wicket.issue_code('t:ana', 'guest') \gset
SELECT set_eq($$SELECT code_id, name FROM wicket.code_drift WHERE kind = 'capability'$$, format($$
    SELECT c.id, e.name FROM wicket.access_codes AS c, wicket.snapshot_effective(c.id) AS e
    WHERE e.kind = 'capability' AND e.name NOT IN (SELECT name FROM wicket.snapshot_effective(%L))$$, :'newest'),
    'a capability is drift if an old code opens it and a new one does not');

UPDATE wicket.access_codes SET expires_at = clock_timestamp() + CASE WHEN random() < 0.5 THEN interval '1 hour' ELSE '-1 hour' END
WHERE random() < 0.7;
SELECT count(wicket.revoke_code(id)) FROM wicket.access_codes WHERE random() < 0.3 \gset
SELECT set_eq($$SELECT wicket_private.code_status(c), (wicket_private.active_code(id)).generation IS NOT NULL FROM wicket.access_codes AS c$$,
              $$VALUES ('active', true), ('expired', false), ('revoked', false)$$, 'a code works exactly while its status is active');

SELECT * FROM finish();
