-- Run as a superuser, in a new database.
CREATE EXTENSION pg_wicket;
CREATE EXTENSION vector;
CREATE ROLE notes_admin LOGIN IN ROLE wicket_admin;
CREATE ROLE notes_app LOGIN IN ROLE wicket_host;
GRANT CREATE ON SCHEMA public TO notes_admin;

SET ROLE notes_admin;

CREATE TABLE chunks (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    owner_id text NOT NULL,
    uri text NOT NULL,
    body text NOT NULL,
    embedding vector(64) NOT NULL,
    words tsvector NOT NULL GENERATED ALWAYS AS (to_tsvector('english', body)) STORED
);
CREATE INDEX chunks_owner ON chunks (owner_id, uri);
CREATE INDEX chunks_embedding ON chunks USING hnsw (embedding vector_cosine_ops);
CREATE INDEX chunks_words ON chunks USING gin (words);
GRANT SELECT, INSERT, DELETE ON chunks TO notes_app;
SELECT wicket.protect_by_corpus('chunks', 'owner_id', 'uri');

RESET ROLE;

-- Under row-level security @@ cannot use its index. This function's owner is
-- exempt, so the function applies the policy's own predicate, and returns
-- nothing but ids.
CREATE ROLE notes_search NOLOGIN BYPASSRLS IN ROLE wicket_client;
GRANT SELECT (id, owner_id, uri, words) ON chunks TO notes_search;

CREATE FUNCTION matching_chunks(query tsquery) RETURNS SETOF bigint
LANGUAGE plpgsql STABLE SECURITY DEFINER ROWS 100 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- Raises if no one is bound. Left to the query below, the error would
    -- come only when some row matched, and so tell that one did.
    PERFORM wicket.can_read_uri('', '');
    RETURN QUERY SELECT id FROM public.chunks WHERE words @@ query AND wicket.can_read_uri(owner_id, uri);
END
$$;
ALTER FUNCTION matching_chunks OWNER TO notes_search;
REVOKE EXECUTE ON FUNCTION matching_chunks FROM PUBLIC;
GRANT EXECUTE ON FUNCTION matching_chunks TO notes_app;
