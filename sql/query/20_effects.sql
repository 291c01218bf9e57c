-- A write's effect is the payload of the action sql.write. It comes out the same
-- each time that the statement does the same, so an ordinary grant covers it.

CREATE TABLE wicket_private.effect_key (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    key text NOT NULL DEFAULT wicket_private.random_hex(32)
);
COMMENT ON TABLE wicket_private.effect_key IS 'keeps the digest of a hidden row from confirming a guess';
CALL wicket_private.register_table('wicket_private.effect_key', 'WHERE false');
INSERT INTO wicket_private.effect_key DEFAULT VALUES ON CONFLICT DO NOTHING;

CREATE FUNCTION wicket_private.client_finds_any(user_id text, query text) RETURNS boolean
LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'wicket_client_finds_any';
COMMENT ON FUNCTION wicket_private.client_finds_any IS 'does the query give wicket_client a row, for the user or else the bound actor?';

CREATE FUNCTION wicket_private.images_of(changes jsonb, tbl regclass) RETURNS SETOF jsonb
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT image FROM jsonb_to_recordset(changes) AS c ("table" text, before jsonb, after jsonb), unnest(ARRAY[before, after]) AS image
    WHERE to_regclass("table") = tbl AND image IS NOT NULL;
END;
COMMENT ON FUNCTION wicket_private.images_of IS 'a table''s changed rows, both as they were and as they are';

CREATE FUNCTION wicket_private.values_of(image jsonb, keys name[]) RETURNS jsonb[]
LANGUAGE sql IMMUTABLE
RETURN ARRAY(SELECT image -> key FROM unnest(keys) AS key);
COMMENT ON FUNCTION wicket_private.values_of IS 'the values of some of a row''s columns';

CREATE FUNCTION wicket_private.generated_id() RETURNS jsonb
LANGUAGE sql IMMUTABLE RETURN '{"generated": "id"}'::jsonb;
COMMENT ON FUNCTION wicket_private.generated_id IS 'what stands for an id that differs from run to run';

CREATE FUNCTION wicket_private.generated_time() RETURNS jsonb
LANGUAGE sql IMMUTABLE RETURN '{"generated": "now"}'::jsonb;
COMMENT ON FUNCTION wicket_private.generated_time IS 'what stands for a time from the clock';

-- A value that stands for a generated id or time is read as NULL.
CREATE FUNCTION wicket_private.policies_show(user_id text, tbl regclass, images jsonb, except_policy name) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    condition text;
    plain_rows jsonb;
BEGIN
    SELECT format('(%s) AND %s', coalesce(string_agg(qual, ' OR ') FILTER (WHERE polpermissive), 'false'),
                  coalesce(string_agg(qual, ' AND ') FILTER (WHERE NOT polpermissive), 'true'))
    INTO condition
    FROM pg_policy, LATERAL (SELECT '(' || pg_get_expr(polqual, polrelid) || ')') AS q (qual)
    WHERE polrelid = tbl AND polcmd IN ('*', 'r') AND polname IS DISTINCT FROM except_policy
      AND EXISTS (SELECT FROM unnest(polroles) AS role
                  WHERE CASE role WHEN 0 THEN true ELSE pg_has_role('wicket_client', role, 'USAGE') END);

    SELECT jsonb_agg((SELECT coalesce(jsonb_object_agg(key, value), '{}') FROM jsonb_each(image)
                      WHERE NOT (value @> wicket_private.generated_id() OR value @> wicket_private.generated_time())))
    INTO plain_rows
    FROM jsonb_array_elements(images) AS image;

    RETURN NOT wicket_private.client_finds_any(user_id, format(
        'SELECT FROM jsonb_populate_recordset(NULL::%s, %L) AS %I WHERE (%s) IS NOT TRUE',
        tbl, plain_rows, (SELECT relname FROM pg_class WHERE oid = tbl), condition));
END
$$;
COMMENT ON FUNCTION wicket_private.policies_show IS 'do the table''s policies show all of these rows to the user, or else the bound actor?';

-- A parent that is among the changes may not be stored, so it is judged there. A key with a NULL names none.
CREATE FUNCTION wicket_private.may_read_rows(user_id text, tbl regclass, changes jsonb) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    parent oid;
    keys name[];
    parent_keys name[];
    with_parent jsonb;
    alone jsonb;
BEGIN
    IF EXISTS (SELECT FROM pg_attribute WHERE attrelid = tbl AND attnum > 0 AND NOT attisdropped
                                          AND NOT wicket_private.clients_may_select(tbl, attnum)) THEN
        RETURN false;
    ELSIF NOT (SELECT relrowsecurity FROM pg_class WHERE oid = tbl) THEN
        RETURN true;
    END IF;

    SELECT s.parent, wicket_private.column_names(tbl, r.columns), wicket_private.column_names(s.parent, s.parent_columns)
    INTO parent, keys, parent_keys
    FROM wicket_private.table_rules AS r, jsonb_to_record(r.settings) AS s (parent oid, parent_columns smallint[])
    WHERE r.relid = tbl AND r.kind = 'parent';

    SELECT jsonb_agg(image) FILTER (WHERE has_parent), jsonb_agg(image) FILTER (WHERE NOT has_parent)
    INTO with_parent, alone
    FROM (SELECT image, ('null' <> ALL (wicket_private.values_of(image, keys)) AND wicket_private.values_of(image, keys) IN (
                     SELECT wicket_private.values_of(p, parent_keys) FROM wicket_private.images_of(changes, parent) AS p)) IS TRUE
          FROM wicket_private.images_of(changes, tbl) AS image) AS sorted (image, has_parent);

    IF with_parent IS NOT NULL AND NOT (wicket_private.may_read_rows(user_id, parent, changes)
                                        AND wicket_private.policies_show(user_id, tbl, with_parent, 'wicket_protection')) THEN
        RETURN false;
    END IF;
    RETURN wicket_private.policies_show(user_id, tbl, alone, NULL);
END
$$;
COMMENT ON FUNCTION wicket_private.may_read_rows IS 'could the user, or else the bound actor, read all of the table''s changed rows?';

CREATE FUNCTION wicket_private.unreadable_tables(user_id text, changes jsonb) RETURNS text[]
LANGUAGE sql STABLE
RETURN ARRAY(WITH shown AS MATERIALIZED (
                 SELECT DISTINCT "table" FROM jsonb_to_recordset(changes) AS c ("table" text, digest text) WHERE digest IS NULL)
             SELECT "table" FROM shown WHERE NOT wicket_private.may_read_rows(user_id, "table"::regclass, changes));
COMMENT ON FUNCTION wicket_private.unreadable_tables IS 'those with a changed row that the user, or else the bound actor, could not read';
CALL wicket_private.set_hook('unreadable_tables', 'wicket_private.unreadable_tables');

CREATE FUNCTION wicket_private.root_table(tbl oid) RETURNS regclass
LANGUAGE sql STABLE
RETURN coalesce(pg_partition_root(tbl), tbl::regclass);
COMMENT ON FUNCTION wicket_private.root_table IS 'the table itself, or the topmost one that it is a partition of';

-- A time with the transaction's own microseconds was computed from now().
CREATE FUNCTION wicket_private.mask_time(value jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    ahead constant numeric := extract(epoch FROM (value #>> '{}')::timestamptz) - extract(epoch FROM now());
BEGIN
    RETURN CASE WHEN ahead BETWEEN -1 AND extract(epoch FROM clock_timestamp() - now()) + 1 THEN wicket_private.generated_time()
                WHEN ahead = trunc(ahead) AND abs(ahead) < 1e12
                    THEN wicket_private.generated_time() || jsonb_build_object('plus_seconds', trunc(ahead))
                ELSE value END;
END
$$;
COMMENT ON FUNCTION wicket_private.mask_time IS 'a time, or what stands for it if it came from the clock';

-- A new id is one drawn from a sequence by a default, or at random: not one that the statement
-- chose, nor that of a row which moved to another partition. It is followed into the foreign keys
-- that refer to it, and into what a trigger wrote: an audit table's row_id, or a row's copy as JSON.
CREATE FUNCTION wicket_private.mask_generated(changes jsonb, given_columns jsonb) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off SET enable_nestloop = off AS $$
BEGIN
    RETURN (
        WITH change AS MATERIALIZED (
            SELECT n, wicket_private.root_table("table") AS tbl, before, after
            FROM ROWS FROM (jsonb_to_recordset(changes) AS ("table" oid, before jsonb, after jsonb))
                 WITH ORDINALITY AS c ("table", before, after, n)),
        given AS MATERIALIZED (
            SELECT wicket_private.root_table(g."table")::oid AS attrelid, g.key AS attname, bool_and(g.is_random) AS is_random
            FROM jsonb_to_recordset(given_columns) AS g ("table" oid, key name, is_random boolean) GROUP BY 1, 2),
        col AS MATERIALIZED (
            SELECT a.attrelid AS tbl, a.attname::text COLLATE "default" AS key,
                   g.is_random OR a.attidentity <> ''
                       OR pg_get_expr(d.adbin, d.adrelid) ~ '(nextval|uuid|random)[a-z0-9_]*[(]' AS draws_id,
                   ARRAY[t.oid, t.typbasetype] && ARRAY['timestamptz'::regtype, 'timestamp'::regtype]::oid[] AS is_time,
                   g.is_random IS FALSE AS is_given,
                   ARRAY(SELECT k.confrelid || '.' || (wicket_private.column_names(
                                    k.confrelid, ARRAY[k.confkey[array_position(k.conkey, a.attnum)]]))[1]
                         FROM pg_constraint AS k
                         WHERE k.conrelid = a.attrelid AND k.contype = 'f' AND a.attnum = ANY (k.conkey)) AS refers_to
            FROM pg_attribute AS a JOIN pg_type AS t ON t.oid = a.atttypid
            LEFT JOIN given AS g USING (attrelid, attname)
            LEFT JOIN pg_attrdef AS d ON (d.adrelid, d.adnum) = (a.attrelid, a.attnum)
            WHERE a.attrelid = ANY (ARRAY(SELECT DISTINCT tbl::oid FROM change)) AND a.attnum > 0),
        cell AS MATERIALIZED (
            SELECT e.*, is_time, is_given, refers_to,
                   is_inserted AND draws_id AND NOT is_given AND (e.tbl, e.key, value) NOT IN (
                       SELECT tbl::oid, (jsonb_each(before)).* FROM change WHERE after IS NULL) AS is_new_id
            FROM (SELECT n, tbl::oid, key, value, before IS NULL AS is_inserted, value = 'null' OR value = before -> key AS is_settled
                  FROM change, jsonb_each(after)) AS e
            JOIN col USING (tbl, key)),
        new_id AS (
            SELECT value, array_agg(tbl) AS tables, array_agg(tbl || '.' || key) AS columns FROM cell WHERE is_new_id GROUP BY value),
        copy AS (
            SELECT c.n, c.key, jsonb_object_agg(m.key, CASE
                       WHEN (m.key, m.value) IN (SELECT key, value FROM cell WHERE is_new_id) THEN wicket_private.generated_id()
                       WHEN m.key IN (SELECT key FROM col WHERE is_time) AND m.value #>> '{}' LIKE '____-__-__T__:__:__%'
                            AND (m.key, m.value) NOT IN (SELECT (jsonb_each(before)).* FROM change)
                           THEN wicket_private.mask_time(m.value)
                       ELSE m.value END) AS masked_copy
            FROM cell AS c, jsonb_each(c.value) AS m
            WHERE jsonb_typeof(c.value) = 'object' AND NOT c.is_given GROUP BY c.n, c.key),
        masked AS (
            SELECT n, jsonb_object_agg(key, CASE
                       WHEN is_settled THEN value
                       WHEN is_new_id OR refers_to && new_id.columns
                            OR (refers_to = '{}' AND NOT is_given AND key ~* 'id$' AND tbl <> ANY (new_id.tables))
                           THEN wicket_private.generated_id()
                       WHEN is_time THEN wicket_private.mask_time(value)
                       ELSE coalesce(masked_copy, value) END) AS after
            FROM cell LEFT JOIN new_id USING (value) LEFT JOIN copy USING (n, key) GROUP BY n)
        SELECT coalesce(jsonb_agg(jsonb_build_object('table', tbl, 'before', before, 'after', masked.after) ORDER BY n), '[]')
        FROM change LEFT JOIN masked USING (n));
END
$$;
COMMENT ON FUNCTION wicket_private.mask_generated IS 'changed rows, in order, without the ids and times that differ from run to run';

CREATE FUNCTION wicket_private.guarded_values(guard wicket_private.table_rules, image jsonb) RETURNS jsonb
LANGUAGE sql STABLE
RETURN (SELECT coalesce(jsonb_object_agg(key, image -> name), '{}')
        FROM ROWS FROM (jsonb_array_elements_text((guard).settings -> 'keys'),
                        unnest(wicket_private.column_names((guard).relid, (guard).columns))) AS guarded (key, name)
        HAVING image IS NOT NULL);
COMMENT ON FUNCTION wicket_private.guarded_values IS 'a row''s guarded columns, under their keys in a payload; NULL for no row';

-- Only may_answer needs a held row's payload. That is masked as its change is, and given only if the change is shown.
CREATE FUNCTION wicket_private.describe_holds(drafts wicket.approvals[], shown jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    holds jsonb;
BEGIN
    IF EXISTS (SELECT FROM unnest(drafts) AS d WHERE NOT wicket_private.takes_one_person(d)) THEN
        PERFORM wicket_private.refuse_statement('a row needs the approval of several people', 'Ask for its action first, and then write it.');
    END IF;

    WITH change AS MATERIALIZED (
        SELECT r.settings ->> 'action' AS action, wicket_private.guarded_values(r, c.masked) AS masked,
               jsonb_build_array(wicket_private.guarded_values(r, c.before), wicket_private.guarded_values(r, c.after)) AS versions
        FROM jsonb_to_recordset(shown) AS c ("table" oid, before jsonb, after jsonb, masked jsonb)
        JOIN wicket_private.table_rules AS r ON r.relid = c."table" AND r.purpose = 'guard'),
    held AS MATERIALIZED (
        SELECT d.*, CASE wicket_private.operation_of(d.payload) WHEN '"delete"' THEN jsonb_build_array(columns, NULL)
                         ELSE jsonb_build_array(d.payload -> '_old', columns) END AS versions
        FROM unnest(drafts) AS d, LATERAL (SELECT d.payload - wicket_private.reserved_payload_keys()) AS p (columns))
    SELECT coalesce(jsonb_agg(DISTINCT jsonb_strip_nulls(jsonb_build_object(
               'action', d.action, 'reason', d.reason, 'agent_group_id', d.agent_group_id, 'approver_user_id', d.approver_user_id))
               || CASE WHEN a.may_answer IS NULL THEN '{}'
                       WHEN c.action IS NULL THEN '{"payload": null}'
                       ELSE jsonb_build_object('payload', d.payload || coalesce(c.masked, '{}')) END), '[]')
    INTO holds
    FROM held AS d JOIN wicket.actions AS a ON a.name = d.action
    LEFT JOIN (SELECT DISTINCT * FROM change) AS c ON (c.action, c.versions) = (d.action, d.versions);

    IF holds @> '[{"payload": null}]' THEN
        PERFORM wicket_private.refuse_statement('a held row cannot be shown for approval', 'Ask for its action first, and then write it.');
    END IF;
    RETURN holds;
END
$$;
COMMENT ON FUNCTION wicket_private.describe_holds IS 'what decides who may approve the held rows of guarded tables';

-- The requester reads its request, so that cannot show a row which it may not read, and no one
-- approves a row unseen. Only an owner's own records are given as a digest: what a trigger adds,
-- or what changes in a table that is closed to clients. A view's trigger writes for the statement.
CREATE FUNCTION wicket_private.describe_effect(sql text, changes jsonb, given_columns jsonb, drafts wicket.approvals[])
RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    masked constant jsonb := wicket_private.mask_generated(changes, given_columns);
    hidden constant text[] := wicket_private.unreadable_tables(NULL, masked);
    shown constant jsonb := (SELECT jsonb_agg(changes -> n || jsonb_build_object('masked', masked -> n -> 'after'))
                             FROM generate_series(0, jsonb_array_length(changes) - 1) AS n WHERE masked -> n ->> 'table' <> ALL (hidden));
    digest_key constant text := (SELECT key FROM wicket_private.effect_key);
    unseen regclass;
BEGIN
    SELECT tbl INTO unseen FROM unnest(hidden::regclass[]) AS tbl
    WHERE ((has_any_column_privilege('wicket_client', tbl, 'SELECT, UPDATE') OR has_table_privilege('wicket_client', tbl, 'DELETE'))
           AND wicket_private.clients_may_name(tbl)
           AND EXISTS (SELECT FROM jsonb_to_recordset(masked) AS c ("table" regclass, before jsonb)
                       WHERE c."table" = tbl AND c.before IS NOT NULL))
       OR EXISTS (SELECT FROM jsonb_to_recordset(given_columns) AS g ("table" oid) JOIN pg_class AS c ON c.oid = g."table"
                  WHERE c.relkind = 'v' OR wicket_private.root_table(c.oid) = tbl);
    IF FOUND THEN
        PERFORM wicket_private.refuse_statement(
            format('the statement changes rows of table %s that cannot be shown for approval', unseen),
            'Change only rows that you can read in full.');
    END IF;
    RETURN (
        SELECT jsonb_build_object('sql', sql, 'changes', coalesce(jsonb_agg(entry ORDER BY entry::text COLLATE "C"), '[]'),
                                  'holds', wicket_private.describe_holds(drafts, shown))
        FROM jsonb_array_elements(masked) AS change,
             LATERAL (SELECT CASE WHEN change ->> 'table' <> ALL (hidden) THEN change ELSE jsonb_build_object(
                          'table', change -> 'table',
                          'digest', encode(wicket_private.secret_hash(concat(change, digest_key)), 'hex')) END) AS e (entry));
END
$$;
COMMENT ON FUNCTION wicket_private.describe_effect IS 'the payload of sql.write for a statement and the rows that it changed';

CREATE FUNCTION wicket_private.groups_named(changes jsonb) RETURNS TABLE (id text, is_origin boolean)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT image ->> (wicket_private.column_names(r.relid, r.columns))[1], image = coalesce(c.before, c.after)
    FROM jsonb_to_recordset(changes) AS c ("table" text, before jsonb, after jsonb)
    JOIN wicket_private.table_rules AS r ON r.relid = to_regclass(c."table") AND r.kind = 'agent_group',
         unnest(ARRAY[c.before, c.after]) AS image;
END;
COMMENT ON FUNCTION wicket_private.groups_named IS 'the group, if any, of each changed row before and after; its origin is the first of those';

CREATE FUNCTION wicket_private.group_of_effect(effect jsonb) RETURNS text
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN coalesce(effect #>> '{holds,0,agent_group_id}', (
        SELECT id FROM wicket_private.groups_named(effect -> 'changes') JOIN wicket.agent_groups USING (id)
        WHERE is_origin ORDER BY id COLLATE "C" LIMIT 1));
END
$$;
COMMENT ON FUNCTION wicket_private.group_of_effect IS 'whose approvers are asked: those of a held or changed row''s group, if there is one';

CREATE FUNCTION wicket_private.decide_sql_write(actor wicket.actor, payload jsonb) RETURNS wicket.decision
LANGUAGE sql STABLE
RETURN wicket.hold('changes_rows');
COMMENT ON FUNCTION wicket_private.decide_sql_write IS 'decides sql.write: a person must see the changes';

CREATE FUNCTION wicket_private.may_approve_effect(approval wicket.approvals, approver text) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN wicket_private.unreadable_tables(approver, approval.payload -> 'changes') = '{}'
       AND NOT EXISTS (
               SELECT FROM jsonb_to_recordset(approval.payload -> 'holds')
                           AS h (action text, reason text, agent_group_id text, approver_user_id text, payload jsonb)
               WHERE NOT wicket_private.may_answer_as_bound(wicket_private.draft_approval(
                   approval.actor, approval.limits, h.action, h.payload, h.agent_group_id, h.reason, h.approver_user_id), approver))
       AND NOT EXISTS (
               SELECT FROM wicket_private.groups_named(approval.payload -> 'changes') AS g
               WHERE g.id IS NOT NULL AND NOT wicket_private.actor_holds(wicket_private.as_user(approver), 'approve', g.id));
END
$$;
COMMENT ON FUNCTION wicket_private.may_approve_effect IS
    'may the user read each row on the card, approve in its group, and answer each held row?';

CREATE FUNCTION wicket_private.expire_with_holds() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    NEW.expires_at := least(NEW.expires_at, (
        SELECT min(NEW.created_at + a.expires_in)
        FROM jsonb_to_recordset(NEW.payload -> 'holds') AS h (action text) JOIN wicket.actions AS a ON a.name = h.action));
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION wicket_private.expire_with_holds IS 'trigger: a write''s request lasts no longer than one for any of its held rows';

CREATE TRIGGER expire_with_holds BEFORE INSERT ON wicket.approvals FOR EACH ROW
WHEN (NEW.action = 'sql.write') EXECUTE FUNCTION wicket_private.expire_with_holds();

CREATE PROCEDURE wicket_private.define_sql_write()
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    CALL wicket_private.define_built_in_action('sql.write', 'wicket_private.decide_sql_write', 'wicket_private.may_approve_effect');
END
$$;
COMMENT ON PROCEDURE wicket_private.define_sql_write IS 'defines sql.write, unless an action from 0.1.0 has the name';

CALL wicket_private.define_sql_write();

CREATE FUNCTION wicket_private.reclaim_sql_write() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    CALL wicket_private.define_sql_write();
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.reclaim_sql_write IS 'trigger: the built-in action takes the name once the application gives it up';

CREATE TRIGGER reclaim_sql_write AFTER DELETE ON wicket.actions FOR EACH ROW
WHEN (OLD.name = 'sql.write' AND OLD.origin = 'operator') EXECUTE FUNCTION wicket_private.reclaim_sql_write();

CREATE TRIGGER keep_effect_check BEFORE UPDATE ON wicket.actions FOR EACH ROW
WHEN (OLD.name = 'sql.write' AND OLD.origin <> 'operator' AND NEW.may_answer IS DISTINCT FROM OLD.may_answer)
EXECUTE FUNCTION wicket_private.refuse_change(
    'who may answer sql.write cannot be changed', 'Guard the table, and give its action a may_answer.');
