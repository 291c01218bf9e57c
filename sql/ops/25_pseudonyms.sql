-- Putting a pseudonym in an id's place. The tables and their columns come from the
-- catalog, so a new one is covered without being named here.

-- "slack:ana" is not mentioned in "slack:ana.b", nor in any other user's id.
CREATE FUNCTION wicket_private.mention_pattern(words text[]) RETURNS text
LANGUAGE sql STABLE
RETURN (
    SELECT '(?<![[:alnum:]_]|[[:alnum:]][.+-])(?:' || string_agg(concat(
               (SELECT string_agg(format('(?!(?<=%s)%s)', wicket_private.literal_pattern(left(u.id, place - 1)),
                                         wicket_private.literal_pattern(substr(u.id, place))), '')
                FROM (SELECT id FROM wicket.users UNION ALL SELECT id FROM wicket.linked_handles) AS u, strpos(u.id, word) AS place
                WHERE place > 0 AND u.id <> ALL (words)
                  AND left(u.id, place - 1) !~ '[[:alnum:]]$' AND substr(u.id, place + length(word)) !~ '^[[:alnum:]]'),
               wicket_private.literal_pattern(word)), '|') || ')(?![[:alnum:]_]|[.@+-][[:alnum:]])'
    FROM (SELECT DISTINCT unnest(words)) AS listed (word) WHERE word <> '' AND wicket_private.check_id(word, 'id or name'));
COMMENT ON FUNCTION wicket_private.mention_pattern IS 'a regular expression for any of the words, standing alone; NULL for none';

CREATE FUNCTION wicket_private.replace_in_json(document jsonb, pattern text, replacement text) RETURNS jsonb
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN (
    SELECT string_agg(CASE WHEN starts_with(token[1], '"')
                           THEN to_jsonb(regexp_replace(token[1]::jsonb #>> '{}', pattern, replacement, 'g'))::text
                           ELSE token[1] END, '' ORDER BY place)::jsonb
    FROM regexp_matches(document::text, E'"(?:[^"\\\\]|\\\\.)*"|[^"]+', 'g') WITH ORDINALITY AS t (token, place));
COMMENT ON FUNCTION wicket_private.replace_in_json IS 'regexp_replace() on each string and key, at any depth';

-- The first test is cheap, and spares nearly every row the second.
CREATE FUNCTION wicket_private.mentions(document jsonb, words text[], pattern text) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    printed constant text := document::text;
    word text;
BEGIN
    FOREACH word IN ARRAY words LOOP
        IF strpos(printed, left(substr(to_jsonb(word)::text, 2), -1)) > 0 THEN
            RETURN wicket_private.replace_in_json(document, pattern, '') <> document;
        END IF;
    END LOOP;
    RETURN false;
END
$$;
COMMENT ON FUNCTION wicket_private.mentions IS 'does the document match the words'' mention_pattern()?';

CREATE FUNCTION wicket_private.dumped_tables() RETURNS TABLE (tbl regclass, is_private boolean, columns text, key_columns text)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT c.oid::regclass, c.relnamespace::regnamespace::text = 'wicket_private',
           string_agg(quote_ident(a.attname), ', ') FILTER (WHERE a.attgenerated = '' AND a.attidentity = ''),
           string_agg(quote_ident(a.attname), ', ') FILTER (WHERE EXISTS (
               SELECT FROM pg_constraint AS k WHERE k.conrelid = c.oid AND k.contype IN ('p', 'u', 'f') AND a.attnum = ANY (k.conkey)))
    FROM pg_extension AS e, unnest(e.extconfig, e.extcondition) AS t (oid, filter)
    JOIN pg_class AS c ON c.oid = t.oid AND c.relkind = 'r'
    JOIN pg_attribute AS a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
    WHERE e.extname = 'pg_wicket' AND wicket_private.is_dumped(t.filter)
    GROUP BY c.oid, c.relnamespace;
END;
COMMENT ON FUNCTION wicket_private.dumped_tables IS 'the tables whose rows a dump has, with their writable columns and their keys';

-- The triggers that keep history from changing do not fire here. Those that feed the cache do.
CREATE FUNCTION wicket_private.rewrite_history(statement text, ids text[], pseudonym text, pattern text DEFAULT NULL) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET session_replication_role = replica AS $$
BEGIN
    EXECUTE statement USING ids, pseudonym, pattern;
END
$$;
COMMENT ON FUNCTION wicket_private.rewrite_history IS 'runs an UPDATE of no key, as a logical replica would; the rest are its parameters';

-- A key cannot change. A private row that has the id in one is bookkeeping, and goes.
-- A public one is something that the application named, and is for it to remove.
CREATE FUNCTION wicket_private.replace_ids(ids text[], pseudonym text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    pattern constant text := wicket_private.mention_pattern(ids);
    dumped record;
    keyed text;
    named text;
BEGIN
    FOR dumped IN SELECT * FROM wicket_private.dumped_tables() ORDER BY tbl::text LOOP
        keyed := format('FROM %s WHERE wicket_private.mentions(jsonb_build_array(%s), $1, $2)', dumped.tbl, dumped.key_columns);
        IF dumped.is_private THEN
            EXECUTE 'DELETE ' || keyed USING ids, pattern;
        ELSIF dumped.tbl <> 'wicket.audit_log'::regclass THEN
            EXECUTE format('SELECT ROW(%s)::text %s LIMIT 1', dumped.key_columns, keyed) INTO named USING ids, pattern;
        END IF;
        IF named IS NOT NULL THEN
            RAISE object_not_in_prerequisite_state USING
                MESSAGE = format('a row of %s is named after the person', dumped.tbl),
                DETAIL = format('It has (%s)=%s.', dumped.key_columns, named), HINT = 'Delete that row first.';
        END IF;
    END LOOP;

    -- A second loop, since the deletions above may add to the audit log.
    FOR dumped IN SELECT * FROM wicket_private.dumped_tables() ORDER BY tbl::text LOOP
        PERFORM wicket_private.rewrite_history(format(
            'UPDATE %1$s AS t SET (%2$s) = (SELECT %2$s FROM jsonb_populate_record(t, (
                 SELECT jsonb_object_agg(key, wicket_private.replace_in_json(value, $3, $2))
                 FROM jsonb_each(to_jsonb(t)) WHERE wicket_private.mentions(value, $1, $3))))
             WHERE wicket_private.mentions(to_jsonb(t), $1, $3)', dumped.tbl, dumped.columns), ids, pseudonym, pattern);
    END LOOP;
END
$$;
COMMENT ON FUNCTION wicket_private.replace_ids IS 'puts the pseudonym wherever a dumped table still mentions one of the ids';
