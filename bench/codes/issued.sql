-- 200 owners with ten codes each. A role has 40 capabilities of its own and ten
-- skills that add one each; a code denies one of them and its owner switches one off.
INSERT INTO wicket.users (id) SELECT bench.user_id(o) FROM generate_series(1, bench.scaled(200)) AS o;
INSERT INTO wicket.owners (id, handle) SELECT id, id FROM wicket.users;
INSERT INTO wicket.capabilities (id, always, requires)
SELECT bench.id('tool', n), n = 100, CASE WHEN n % 10 = 0 THEN '{calendar}'::text[] END FROM generate_series(1, 100) AS n;
INSERT INTO wicket.connectors SELECT id, 'calendar', true FROM wicket.owners;
INSERT INTO wicket.capability_settings SELECT id, bench.id('tool', 1), false FROM wicket.owners;
INSERT INTO wicket.skills (owner_id, name, prompt, allowed_tools)
SELECT id, bench.id('skill', n), repeat('Do it well. ', 10), ARRAY[bench.id('tool', n), bench.id('tool', 40 + n)]
FROM wicket.owners, generate_series(1, 10) AS n;
SELECT count(wicket.define_visitor_role(
    id, 'guest', ARRAY(SELECT bench.id('tool', generate_series(1, 40))), ARRAY(SELECT bench.id('skill', generate_series(1, 10)))))
FROM wicket.owners;

CREATE TABLE bench.codes AS
SELECT n, c.* FROM generate_series(1, 10 * bench.scaled(200)) AS n,
     wicket.issue_code(bench.user_id((n + 9) / 10), 'guest', NULL, ARRAY[bench.id('tool', bench.pick(n, 1, 50))],
                       max_turns => 1000000, turns_per_period => 1000000, period => '1 day') AS c;
ALTER TABLE bench.codes ADD PRIMARY KEY (n);

-- For the baseline, the snapshots as one would store them for a join: a row for
-- each grant, with the denials already taken out and the detail ready.
CREATE TABLE bench.frozen AS
SELECT s.code_id, f.*
FROM wicket_private.snapshots AS s, LATERAL (
    SELECT 'capability', id, CASE WHEN count(skill_id) = count(*) THEN array_agg(skill_id) END, NULL::jsonb
    FROM (SELECT unnest(s.capabilities), NULL::uuid
          UNION ALL SELECT id, NULL FROM wicket.capabilities WHERE always
          UNION ALL SELECT unnest(allowed_tools), id FROM jsonb_to_recordset(s.skills) AS k (id uuid, allowed_tools text[])
    ) AS grants (id, skill_id)
    WHERE id <> ALL (s.denied_capabilities) GROUP BY id
    UNION ALL
    SELECT 'skill', name, ARRAY[id], jsonb_build_object('prompt', prompt)
    FROM jsonb_to_recordset(s.skills) AS k (id uuid, name text, prompt text)
) AS f (kind, name, skill_ids, detail);
CREATE INDEX ON bench.frozen (code_id);
