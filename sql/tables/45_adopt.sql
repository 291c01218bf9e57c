-- A dump has no registry, so a restored table is registered from its own parts: a
-- protection from its main policy, which must show every setting, and a guard from either trigger.
-- They come in any order. enforce_rules() then makes the others, and the dump's copies take their place.

CREATE FUNCTION wicket_private.expression_terms(
    stored pg_node_tree, OUT functions oid[], OUT columns smallint[], OUT constants text[], OUT parent oid, OUT parent_columns smallint[])
LANGUAGE c IMMUTABLE STRICT AS 'MODULE_PATHNAME', 'wicket_expression_terms';
COMMENT ON FUNCTION wicket_private.expression_terms IS 'what a policy''s expression is made of, in order, and what its subquery reads';

CREATE FUNCTION wicket_private.kind_calling(functions oid[]) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (SELECT min(k.kind) FROM unnest(functions) AS f
            JOIN wicket_private.rule_kinds AS k ON wicket_private.function_name(f) = ANY (k.marker_functions));
END
$$;
COMMENT ON FUNCTION wicket_private.kind_calling IS 'the kind of rule whose parts call one of these functions';

CREATE FUNCTION wicket_private.adopt_rules(tbl oid) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    purposes constant text[] := ARRAY(SELECT purpose FROM wicket_private.table_rules WHERE relid = tbl);
BEGIN
    IF 'protection' <> ALL (purposes) THEN
        PERFORM wicket_private.register_rule(
            tbl, kind, wicket_private.column_names(tbl, CASE kind WHEN 'agent_group' THEN t.columns[:1] ELSE t.columns END),
            CASE kind WHEN 'agent_group' THEN wicket_private.agent_group_settings(polqual, polwithcheck)
                      WHEN 'parent' THEN wicket_private.parent_settings(t.parent, t.parent_columns)
                      ELSE '{}' END)
        FROM pg_policy, wicket_private.expression_terms(polqual) AS t, wicket_private.kind_calling(t.functions) AS kind
        WHERE polrelid = tbl AND polname = 'wicket_protection' AND kind IS NOT NULL;
    END IF;
    UPDATE wicket_private.table_rules
    SET has_base = true, was_enabled = false, was_forced = false,
        is_narrowed = 'wicket_private.is_operator'::regproc = ANY (t.functions)
    FROM pg_policy, wicket_private.expression_terms(polqual) AS t
    WHERE relid = tbl AND purpose = 'protection' AND NOT has_base AND polrelid = tbl AND polname = 'wicket_protection_base';

    -- The arguments are the action and the columns, then an empty string and the keys if those differ.
    -- Dumps fix that form. The trigger reads it in place for each row, and this only to restore a table.
    IF 'guard' <> ALL (purposes) THEN
        PERFORM wicket_private.register_rule(
            tbl, kind, words[2:gap - 1]::name[],
            jsonb_build_object('action', words[1], 'keys', coalesce(nullif(words[gap + 1:], '{}'), words[2:gap - 1])))
        FROM (SELECT tgfoid, tgargs FROM pg_trigger
              WHERE tgrelid = tbl AND wicket_private.purpose_of_name(tgname) = 'guard' AND tgnargs > 0 LIMIT 1) AS t,
             wicket_private.kind_calling(ARRAY[t.tgfoid]) AS kind, wicket_private.trigger_arguments(t.tgargs) AS words,
             array_position(words || ''::text, '') AS gap
        WHERE kind IS NOT NULL;
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.adopt_rules IS 'registers a table that has our policies or triggers';
