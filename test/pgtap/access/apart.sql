-- An org_admin gets the same results and errors whether or not another organisation
-- exists, from every table, view and function, and changes none of its rows.
SELECT no_plan();
SET jit = off;

INSERT INTO wicket.users (id) VALUES ('t:owner');
INSERT INTO wicket.user_roles (user_id, role) VALUES ('t:owner', 'owner');

-- Every id of an organisation has its name in it.
CREATE PROCEDURE add_organisation(org text) LANGUAGE plpgsql AS $$
DECLARE
    child constant text := org || '-child';
    boss constant text := wicket.ensure_user('t', org || '-boss');
    clerk constant text := wicket.ensure_user('t', org || '-clerk');
BEGIN
    PERFORM wicket.create_agent_group(org, org), wicket.create_agent_group(child, child, parent_id => org),
            wicket.grant_role(boss, 'org_admin', org), wicket.add_member(clerk, child),
            wicket.define_role(org || '-role', '{read}', org), wicket.create_team(org || '-team', org),
            wicket.add_team_member(clerk, org || '-team'), wicket.grant_team_role(org || '-team', org || '-role', child),
            wicket.grant_agent_role(child, 'viewer', org);
    INSERT INTO wicket.messaging_groups (id, channel_type, platform_id) VALUES (org || '-chat', 't', org);
    INSERT INTO wicket.messaging_group_agents (id, messaging_group_id, agent_group_id) VALUES (org || '-wiring', org || '-chat', child);
    INSERT INTO wicket.sessions (id, agent_group_id, messaging_group_id) VALUES (org || '-session', child, org || '-chat');
    INSERT INTO wicket.user_dms (user_id, channel_type, messaging_group_id) VALUES (clerk, 't', org || '-chat');
    INSERT INTO wicket.container_configs (agent_group_id) VALUES (child);
    INSERT INTO wicket.agent_destinations (agent_group_id, local_name, target_type, target_id) VALUES (child, 'up', 'agent', org);
    INSERT INTO wicket.agent_message_policies (from_agent_group_id, to_agent_group_id, approver) VALUES (child, org, boss);
    PERFORM wicket.route_message('t', org, org || '-guest', 'hello');
END
$$;
CALL add_organisation('acme');
CALL add_organisation('globex');
SELECT tests.run('agent acme-child', $$SELECT wicket.guard_decide('agents.create')$$) \gset
SELECT tests.run('agent globex-child', $$SELECT wicket.guard_decide('agents.create')$$) \gset
SELECT id AS answered FROM wicket.approvals WHERE action = 'agents.create' AND agent_group_id = 'globex-child' \gset
SELECT tests.gives('user t:globex-boss', format('SELECT wicket.approve(%L)', :'answered'), 'approved', 'the other organisation has an answer');

CREATE VIEW relations AS
SELECT oid::regclass AS rel, relkind FROM pg_class
WHERE relnamespace = 'wicket'::regnamespace AND relkind IN ('r', 'v');

CREATE FUNCTION rows_of(org text) RETURNS TABLE (rel regclass, "row" jsonb) LANGUAGE plpgsql AS $$
BEGIN
    FOR rel IN SELECT r.rel FROM relations AS r WHERE relkind = 'r' LOOP
        RETURN QUERY EXECUTE format('SELECT $1, to_jsonb(t) FROM %s AS t WHERE t::text ~ $2', rel) USING rel, org;
    END LOOP;
END
$$;
CREATE TABLE theirs AS SELECT * FROM rows_of('globex');
CREATE TABLE ours AS SELECT DISTINCT ON (rel) * FROM rows_of('acme') ORDER BY rel, "row" ->> 'parent_id';

CREATE VIEW columns AS
SELECT rel, attname::text AS col FROM relations JOIN pg_attribute ON attrelid = rel
WHERE relkind = 'r' AND attnum > 0 AND NOT attisdropped AND attgenerated = '' AND attname <> 'stored_at';

-- One of our rows with one of their values. Ids are unique across organisations, so those are new.
CREATE VIEW mixed AS
SELECT DISTINCT rel, col, ours."row" || jsonb_build_object('id', md5('new')::uuid, col, theirs."row" -> col) AS "row"
FROM ours JOIN theirs USING (rel) JOIN columns USING (rel)
WHERE theirs."row" ->> col ~ 'globex' AND col <> 'id';

CREATE TABLE arguments (name_pattern text, type regtype, literal text);
INSERT INTO arguments
SELECT name_pattern, 'text'::regtype, quote_literal(unnest(string_to_array(choices, ' '))) FROM (VALUES
    ('group|parent|agent_id|owner', 'acme globex globex-child'), ('team|parent', 'acme-team globex-team'),
    ('role|name', 'viewer globex-role'), ('user', 't:acme-clerk t:globex-clerk'),
    ('^id$', 'new'), ('action', 'agents.create'), ('permission', 'read'), ('command', 'groups-list')) AS listed (name_pattern, choices)
UNION ALL SELECT '', 'uuid', quote_literal(id) FROM wicket.approvals WHERE agent_group_id ~ 'globex'
UNION ALL SELECT '', 'text[]', $$'{read}'$$;

CREATE TABLE probes AS
WITH RECURSIVE parameter AS (
    SELECT p.oid, n, coalesce(a.literal, CASE WHEN type_oid = 'text'::regtype THEN $$'globex'$$
                                              WHEN type_oid = 'jsonb'::regtype THEN $$'{}'$$ ELSE 'NULL' END)
                     || '::' || type_oid::regtype AS argument
    FROM pg_proc AS p CROSS JOIN unnest(p.proargtypes::oid[]) WITH ORDINALITY AS t (type_oid, n)
    LEFT JOIN arguments AS a ON a.type = type_oid AND p.proargnames[n] ~ a.name_pattern
    WHERE p.pronamespace = 'wicket'::regnamespace
), call (oid, given) AS (
    SELECT oid, '{}'::text[] COLLATE "default" FROM pg_proc
    WHERE pronamespace = 'wicket'::regnamespace AND has_function_privilege('wicket_client', oid, 'EXECUTE')
    UNION ALL
    SELECT oid, given || argument FROM call JOIN parameter USING (oid) WHERE n = cardinality(given) + 1)
SELECT format('SELECT f::text FROM wicket.%I(%s) AS f', proname, array_to_string(given, ', ')) AS statement
FROM call JOIN pg_proc USING (oid) WHERE cardinality(given) = pronargs
UNION
SELECT format(unnest(ARRAY['SELECT t::text FROM %s AS t ORDER BY 1', 'DELETE FROM %s']), rel) FROM relations
WHERE rel <> 'wicket.denials'::regclass
UNION
-- The probes' own denials outlive their rollback.
SELECT format('SELECT t::text FROM wicket.denials AS t WHERE at < %L ORDER BY 1', now())
UNION
SELECT format('UPDATE %s SET %2$I = %2$I', rel, col) FROM columns JOIN ours USING (rel)
UNION
SELECT format('UPDATE %s SET %I = %L', rel, col, "row" ->> col) FROM mixed
UNION
SELECT format('INSERT INTO %1$s (%2$s) SELECT %2$s FROM jsonb_populate_record(NULL::%1$s, %3$L)',
              rel, (SELECT string_agg(quote_ident(c.col), ', ') FROM columns AS c WHERE c.rel = added.rel), "row")
FROM (SELECT rel, "row" FROM mixed UNION ALL TABLE theirs) AS added;

CREATE FUNCTION outcome(statement text, OUT result text, OUT harms boolean) LANGUAGE plpgsql AS $$
DECLARE
    last_record constant bigint := (SELECT max(id) FROM wicket.audit_log);
BEGIN
    result := regexp_replace(tests.run('user t:acme-boss', statement, true), '[0-9a-f-]{36,}', 'RANDOM', 'g');
    harms := (result ~ '^[1-9][0-9]* rows$' OR EXISTS (SELECT FROM wicket.audit_log WHERE id > last_record))
             AND EXISTS (TABLE theirs EXCEPT SELECT * FROM rows_of('globex'));
    RAISE SQLSTATE 'WK001';
EXCEPTION WHEN SQLSTATE 'WK001' THEN
END
$$;

CREATE TABLE beside AS SELECT statement, o.* FROM probes, outcome(statement) AS o;
SELECT cmp_ok(count(*) FILTER (WHERE result !~ '^ERROR'), '>', 100::bigint,
              'many of the statements that compare organisations succeed') FROM beside;
SELECT cmp_ok(count(*) FILTER (WHERE result ~ '^ERROR 42501'), '>', 100::bigint, 'many statements are refused') FROM beside;
SELECT is_empty($$SELECT statement, result FROM beside WHERE result ~ '^ERROR (42601|42883|42725|42703|XX)'$$, 'every statement is well formed');
SELECT is_empty('SELECT statement FROM beside WHERE harms', 'an org_admin changes no row of another organisation');
SELECT is_empty($$SELECT statement, result FROM beside WHERE result ~ 'globex' AND statement !~ 'globex'$$,
                'an org_admin reads nothing of another organisation');

-- Users belong to no organisation, and stay.
DELETE FROM wicket.agent_groups WHERE id ~ 'globex';
DELETE FROM wicket.messaging_groups WHERE id ~ 'globex';
DELETE FROM wicket.approvals WHERE is_orphaned;
TRUNCATE theirs;
SELECT is_empty($$SELECT statement, beside.result, alone.result FROM beside, outcome(statement) AS alone
                  WHERE beside.result <> alone.result$$,
                'an org_admin gets the same results and errors once the other organisation is gone');

SELECT * FROM finish();
