-- Every combination of switch, grant, denial, connector and quota, one capability each.
SELECT no_plan();
\ir tenants.psql

CREATE TABLE cells AS
SELECT concat_ws('/', switch, granted, denied, connector, quota) AS id, *,
       CASE WHEN switch = 'off' THEN 'disabled_globally'
            WHEN granted IN ('no', 'denied_skill', 'disabled_skill', 'deleted_skill') THEN 'not_granted'
            WHEN denied THEN 'denied_by_code'
            WHEN connector IN ('disconnected', 'absent', 'one_of_two') THEN 'connector_missing'
            WHEN quota IN ('zero', 'spent') THEN 'quota_exhausted'
            ELSE 'granted' END AS expected
FROM unnest('{unset,on,off}'::text[]) AS switch,
     unnest('{no,direct,always,skill,denied_skill,disabled_skill,deleted_skill}'::text[]) AS granted,
     unnest('{f,t}'::boolean[]) AS denied,
     unnest('{unneeded,connected,disconnected,absent,one_of_two}'::text[]) AS connector,
     unnest('{none,left,zero,spent}'::text[]) AS quota;
GRANT SELECT ON cells TO wicket_client;

INSERT INTO wicket.capabilities (id, always, requires)
SELECT id, granted = 'always',
       CASE connector WHEN 'unneeded' THEN '{}' WHEN 'one_of_two' THEN '{absent,connected}' ELSE ARRAY[connector] END
FROM cells;
INSERT INTO wicket.capability_settings SELECT 't:ana', id, switch = 'on' FROM cells WHERE switch <> 'unset';
INSERT INTO wicket.capability_settings SELECT 't:bo', id, switch = 'off' FROM cells;
INSERT INTO wicket.connectors
VALUES ('t:ana', 'connected', true), ('t:ana', 'disconnected', false), ('t:bo', 'absent', true);
INSERT INTO wicket.skills (owner_id, name, allowed_tools)
SELECT 't:ana', granted, array_agg(id) FROM cells WHERE granted LIKE '%skill' GROUP BY granted;
SELECT wicket.define_visitor_role('t:ana', 'all', ARRAY(SELECT id FROM cells WHERE granted = 'direct'),
                                  '{skill,denied_skill,disabled_skill,deleted_skill}') AS role \gset
SELECT * FROM wicket.issue_code(
    't:ana', 'all', NULL, ARRAY(SELECT id FROM cells WHERE denied), '{denied_skill}',
    quotas => (SELECT jsonb_object_agg(id, CASE quota WHEN 'left' THEN 2 WHEN 'spent' THEN 1 ELSE 0 END)
               FROM cells WHERE quota <> 'none')) \gset
UPDATE wicket.skills SET enabled = false WHERE name = 'disabled_skill';
DELETE FROM wicket.skills WHERE name = 'deleted_skill';
SELECT tests.visitor(:'code') AS visitor \gset

SELECT tests.gives(:'visitor', $$
    SELECT count(*) FILTER (WHERE (wicket.use_capability(id)).effect = 'allow') FROM cells WHERE quota IN ('left', 'spent')
    $$, '24', 'one unit of each quota is used');

SELECT is(count(*), 840::bigint, 'the matrix is whole') FROM cells;
SELECT tests.gives('host', format($$
    SELECT id, e.* FROM cells, wicket.explain_capability(%L, id) AS e
    WHERE (e.allowed, e.reason) IS DISTINCT FROM (expected = 'granted', expected)$$, :'code_id'),
    '', 'explain_capability names the first reason in every cell');
SELECT bag_eq(format($$SELECT name FROM wicket.snapshot_effective(%L) WHERE kind = 'capability'$$, :'code_id'),
              $$SELECT id FROM cells WHERE expected = 'granted'$$, 'snapshot_effective lists the allowed cells');
SELECT tests.gives(:'visitor', $$SELECT id FROM cells WHERE wicket.can_use(id) IS DISTINCT FROM (expected = 'granted')$$,
                   '', 'can_use agrees with every cell of the matrix');
SELECT tests.gives(:'visitor', $$
    SELECT name FROM wicket.snapshot_effective() FULL JOIN (SELECT id FROM cells WHERE expected = 'granted') AS c ON id = name
    WHERE id IS DISTINCT FROM name$$, 'skill', 'the visitor''s list agrees with the matrix, and has the one live skill too');
SELECT tests.gives(:'visitor', $$
    SELECT DISTINCT wicket.use_capability(id)::text
    FROM (SELECT id FROM cells WHERE expected <> 'granted'
          UNION ALL VALUES ('no.such'), (''), (NULL), (repeat('x', 100000)), (E'a\n')) AS refused
    $$, '(deny,hidden,,)', 'what is refused looks like what does not exist');
SELECT is(count(*), 24::bigint, 'only allowed calls are recorded') FROM wicket.capability_calls;

SELECT tests.gives('host', format('SELECT * FROM wicket.explain_capability(%L, %L)', code, capability), expected,
                   'explain_capability: ' || expected)
FROM (VALUES (:'code_id', 'no.such', 'false|unknown_capability'), (:'code_id', NULL, 'false|unknown_capability'),
             (NULL, 'book', 'false|code_inactive'), (:'role', 'no.such', 'false|code_inactive'))
     AS cases (code, capability, expected);

SELECT * FROM finish();
