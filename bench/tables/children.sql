-- extends: access/protect
-- Two comments on each of the first quarter of the notes: under protect_by_parent, under an
-- EXISTS on the hand-written notes, and under an EXISTS on pg_wicket's.
CREATE TABLE bench.comments AS
SELECT id, (id + 1) / 2 AS note_id, 'comment ' || id AS body FROM generate_series(1, bench.scaled(500000)) AS id;
CREATE TABLE bench.comments_by_hand AS TABLE bench.comments;
CREATE TABLE bench.comments_mixed AS TABLE bench.comments;

SELECT format('ALTER TABLE bench.%1$s ADD PRIMARY KEY (id), ADD FOREIGN KEY (note_id) REFERENCES bench.%2$s; '
              'CREATE INDEX ON bench.%1$s (note_id)', child, parent)
FROM (VALUES ('comments', 'notes'), ('comments_by_hand', 'notes_by_hand'), ('comments_mixed', 'notes')) AS t (child, parent) \gexec

SELECT wicket.protect_by_parent('bench.comments', 'note_id');

ALTER TABLE bench.comments_by_hand ENABLE ROW LEVEL SECURITY;
CREATE POLICY by_parent ON bench.comments_by_hand USING (EXISTS (SELECT FROM bench.notes_by_hand WHERE id = note_id));

ALTER TABLE bench.comments_mixed ENABLE ROW LEVEL SECURITY;
CREATE POLICY by_parent ON bench.comments_mixed USING (EXISTS (SELECT FROM bench.notes WHERE id = note_id))
WITH CHECK (EXISTS (SELECT FROM bench.notes WHERE id = note_id AND wicket.can('write', group_id)));
