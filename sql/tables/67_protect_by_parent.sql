-- The rule's columns are those of a foreign key, and its settings say what that key referred
-- to when the operator chose it. While no such key is valid, a new row of the parent could
-- claim an orphan, so the table is closed. Its policies then name no other table, which is
-- what lets pg_restore --clean drop the parent first.

CREATE FUNCTION wicket_private.is_unrestricted(parent regclass) RETURNS boolean
LANGUAGE c STABLE PARALLEL SAFE SUPPORT wicket_private.predicate_support AS 'MODULE_PATHNAME', 'wicket_is_unrestricted';
COMMENT ON FUNCTION wicket_private.is_unrestricted IS 'is the session the operator, or exempt from this table''s protection?';

CREATE FUNCTION wicket_private.may_write_parent(tbl regclass, parent regclass, parent_columns smallint[], VARIADIC key "any")
RETURNS boolean
LANGUAGE c STABLE STRICT PARALLEL SAFE COST 100 AS 'MODULE_PATHNAME', 'wicket_may_write_parent';
COMMENT ON FUNCTION wicket_private.may_write_parent IS 'may the current actor write the row that this foreign key refers to?';

CREATE FUNCTION wicket_private.visible_keys(parent regclass, parent_column smallint, key_type anyelement) RETURNS anyarray
LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_visible_keys';
COMMENT ON FUNCTION wicket_private.visible_keys IS 'a column''s values in the rows that the caller sees, for an index scan';

-- The one writer of this form. Whatever asks for a parent by these keys only reads it.
CREATE FUNCTION wicket_private.parent_settings(parent oid, parent_columns smallint[]) RETURNS jsonb
LANGUAGE sql STABLE RETURN jsonb_build_object('parent', parent, 'parent_columns', parent_columns);
COMMENT ON FUNCTION wicket_private.parent_settings IS 'the settings of a rule that follows a key to these columns';

CREATE FUNCTION wicket_private.parent_of(rule wicket_private.table_rules) RETURNS oid
LANGUAGE sql STABLE RETURN ((rule).settings ->> 'parent')::oid;
COMMENT ON FUNCTION wicket_private.parent_of IS 'the table that a rule follows; NULL for another kind';

CREATE FUNCTION wicket_private.follower_of(parent oid) RETURNS regclass
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'wicket_follower_of';
COMMENT ON FUNCTION wicket_private.follower_of IS 'a table that is protected by this one, by all that has committed';

-- Only PostgreSQL 18 and later have the column conenforced.
CREATE FUNCTION wicket_private.followed_key(rule wicket_private.table_rules, only_valid boolean DEFAULT true) RETURNS oid
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (SELECT min(k.oid) FROM pg_constraint AS k
            WHERE k.conrelid = rule.relid AND k.contype = 'f' AND k.conkey = rule.columns
              AND wicket_private.parent_settings(k.confrelid, k.confkey) = rule.settings
              AND (k.convalidated OR NOT (only_valid OR to_jsonb(k) @> '{"conenforced": false}')));
END
$$;
COMMENT ON FUNCTION wicket_private.followed_key IS 'the enforced foreign key that a rule follows, or NULL';

-- One that is NOT VALID will do: it holds for every later change.
CREATE FUNCTION wicket_private.lacks_key(tbl oid) RETURNS boolean
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN EXISTS (SELECT FROM wicket_private.table_rules AS r JOIN pg_class AS c ON c.oid = r.relid
                   WHERE r.relid = tbl AND r.kind = 'parent' AND wicket_private.followed_key(r, only_valid => false) IS NULL);
END
$$;
COMMENT ON FUNCTION wicket_private.lacks_key IS 'could a change to the table''s parent leave an orphan?';

CREATE FUNCTION wicket_private.parent_from_clause(parent oid) RETURNS text
LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'wicket_parent_from_clause';
COMMENT ON FUNCTION wicket_private.parent_from_clause IS 'the rows that a foreign key can refer to, as FROM names them';

CREATE FUNCTION wicket_private.parent_parts(rule wicket_private.table_rules, columns name[])
RETURNS SETOF wicket_private.table_part
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    tbl constant regclass := rule.relid;
    key_id constant oid := wicket_private.followed_key(rule);
    unrestricted text;
    is_visible text;
    is_writable text;
BEGIN
    SELECT format('wicket_private.is_unrestricted(%L)', k.confrelid::regclass),
           format('EXISTS (SELECT FROM %s AS parent WHERE %s)', wicket_private.parent_from_clause(k.confrelid), pairs.condition),
           format('wicket_private.may_write_parent(%L, %L, %L, %s)', tbl, k.confrelid::regclass, k.confkey, pairs.key)
    INTO unrestricted, is_visible, is_writable
    FROM pg_constraint AS k,
         LATERAL (SELECT string_agg(format('parent.%I OPERATOR(%s.%s) %s.%I %s', a.attname, o.oprnamespace::regnamespace, o.oprname,
                                           tbl, pair.name, 'COLLATE ' || nullif(a.attcollation, 0)::regcollation),
                                    ' AND ' ORDER BY pair.place),
                         string_agg(quote_ident(pair.name), ', ' ORDER BY pair.place)
                  FROM unnest(columns, k.confkey, k.conpfeqop) WITH ORDINALITY AS pair (name, attnum, operator, place)
                  JOIN pg_attribute AS a ON (a.attrelid, a.attnum) = (k.confrelid, pair.attnum)
                  JOIN pg_operator AS o ON o.oid = pair.operator) AS pairs (condition, key)
    WHERE k.oid = key_id;

    unrestricted := coalesce(unrestricted, 'wicket_private.is_unrestricted(NULL)');
    RETURN QUERY SELECT * FROM wicket_private.protection_parts(
        rule,
        may_read => concat_ws(' OR ', unrestricted, is_visible),
        may_write => concat_ws(' OR ', unrestricted, is_writable),
        may_store => concat_ws(' OR ', unrestricted, is_visible || ' AND ' || is_writable));
END
$$;
COMMENT ON FUNCTION wicket_private.parent_parts IS 'the policies and triggers of a table that is protected by its parent';

INSERT INTO wicket_private.rule_kinds
VALUES ('parent', 'protection', '{wicket_private.is_unrestricted}') ON CONFLICT DO NOTHING;
CALL wicket_private.set_hook('parent_parts', 'wicket_private.parent_parts');

CREATE FUNCTION wicket.protect_by_parent(tbl regclass, column_name name) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    keys oid[];
    key record;
BEGIN
    PERFORM wicket_private.begin_table_change(tbl, 'protect');
    PERFORM wicket_private.check_column(tbl, column_name, VARIADIC NULL::regtype[]);

    -- A key to a partitioned table has a further row for each partition. The lock holds off unprotect().
    keys := ARRAY(
        SELECT k.oid FROM pg_constraint AS k
        JOIN pg_attribute AS a ON a.attrelid = tbl AND a.attname = column_name AND a.attnum = ANY (k.conkey)
        JOIN wicket_private.table_rules AS r ON r.relid = k.confrelid AND r.purpose = 'protection'
        WHERE k.conrelid = tbl AND k.contype = 'f' AND k.convalidated AND k.confrelid <> tbl
          AND NOT EXISTS (SELECT FROM pg_constraint AS whole WHERE whole.oid = k.conparentid AND whole.conrelid = tbl)
        FOR SHARE OF r);
    IF cardinality(keys) = 0 THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('column "%s" of table %s has no valid foreign key to another table that is protected', column_name, tbl),
            HINT = 'Protect the parent first, and add or validate the key.';
    ELSIF (SELECT count(DISTINCT (conkey, confrelid, confkey)) FROM pg_constraint WHERE oid = ANY (keys)) > 1 THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('column "%s" of table %s has several foreign keys to protected tables', column_name, tbl),
            HINT = 'Name a column that is in only one of them.';
    END IF;

    SELECT conkey, confrelid, confkey INTO key FROM pg_constraint WHERE oid = keys[1];
    IF tbl IN (WITH RECURSIVE above (relid) AS (
                   SELECT key.confrelid
                   UNION
                   SELECT wicket_private.parent_of(r) FROM wicket_private.table_rules AS r JOIN above USING (relid))
               SELECT relid FROM above) THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('table %s takes its protection from %s', key.confrelid::regclass, tbl),
            HINT = 'Protect one of them by agent group or as a corpus.';
    END IF;
    PERFORM wicket_private.protect(tbl, 'parent', wicket_private.column_names(tbl, key.conkey),
                                   wicket_private.parent_settings(key.confrelid, key.confkey));
END
$$;
COMMENT ON FUNCTION wicket.protect_by_parent IS 'has each row read and written as the row that its foreign key refers to';

GRANT EXECUTE ON FUNCTION wicket.protect_by_parent TO wicket_admin;
