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
