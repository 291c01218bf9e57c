-- A grant covers a row that spells its values in another way, and no other row.
SELECT no_plan();
CALL tests.add_people();
CREATE FUNCTION always(wicket.actor, jsonb) RETURNS wicket.decision LANGUAGE sql STABLE RETURN wicket.hold('ask');
SELECT wicket.define_action('put', 'always');
CREATE TABLE things (n numeric(6, 2), i integer, t text, c char(4), short varchar(3), at timestamptz, u uuid,
                     span interval, area box, doc jsonb, f float8);
GRANT SELECT, INSERT, UPDATE, DELETE ON things TO wicket_client;
SELECT wicket.guard_table('things', 'put', '{n,i,t,c,short,at,u,span,area,doc,f}');

CREATE TABLE cases (asked jsonb, write text, is_covered boolean);
INSERT INTO cases SELECT asked::jsonb, format('INSERT INTO things (%s) VALUES (%L)', col, value), is_covered FROM (VALUES
    ('{"n": "90.00"}', 'n', '90', true),
    ('{"n": 90, "t": null}', 'n', '90', true),
    ('{"i": "90.0"}', 'i', '90', true),
    ('{"t": 90}', 't', '90', true),
    ('{"c": "ab"}', 'c', 'ab', true),
    ('{"at": "2027-01-01T12:00+02:00"}', 'at', '2027-01-01 10:00Z', true),
    ('{"u": "A0EEBC999C0B4EF8BB6D6BB9BD380A11"}', 'u', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', true),
    ('{"span": "60 min"}', 'span', '1 hour', true),
    ('{"n": "90.004"}', 'n', '90.004', false),
    ('{"i": 90.4}', 'i', '90', false),
    ('{"n": "ninety"}', 'n', '90', false),
    ('{"n": 90, "other": null}', 'n', '90', false),
    ('{"n": 90, "t": ""}', 'n', '90', false),
    ('{}', 'n', '0', false),
    ('{"t": "090"}', 't', '90', false),
    ('{"t": "Ab"}', 't', 'ab', false),
    ('{"t": "ab "}', 't', 'ab', false),
    ('{"short": "abcd"}', 'short', 'abc', false),
    ('{"at": "2027-01-01T12:00+02:00"}', 'at', '2027-01-01 12:00Z', false),
    ('{"span": "1 month"}', 'span', '30 days', false),
    ('{"area": "(2,2),(0,0)"}', 'area', '(9,6),(5,5)', false),
    ('{"doc": {"k": "1"}}', 'doc', '{"k": 1}', false),
    ('{"f": 0.1}', 'f', '0.10000001', false),
    ('[90]', 'n', '90', false),
    ('{"n": 90, "_op": "delete"}', 'n', '90', false)) AS t (asked, col, value, is_covered);
INSERT INTO cases VALUES
    ('{"i": 91}', 'UPDATE things SET i = 91 WHERE i = 90', false),
    ('{"i": 91, "_op": "update"}', 'UPDATE things SET i = 91 WHERE i = 90', false),
    ('{"i": 91, "_op": "update", "_old": {"i": 89}}', 'UPDATE things SET i = 91 WHERE i = 90', false),
    ('{"i": "91", "_op": "update", "_old": {"i": "90"}}', 'UPDATE things SET i = 91 WHERE i = 90', true),
    ('{"i": 91, "_op": "update", "_old": {"i": 91}}', 'DELETE FROM things WHERE i = 91', false);

SELECT 'DELETE FROM wicket.approvals',
       format($$SELECT tests.run('agent a', %L)$$, format($$SELECT wicket.guard_decide('put', %L)$$, asked)),
       $$SELECT tests.run('user t:admin', 'SELECT wicket.approve(id) FROM wicket.approvals')$$,
       format($$SELECT tests.gives('agent a', %L, %L, %L)$$, write, CASE WHEN is_covered THEN '1 rows' ELSE 'ERROR 42501' END,
              format('a grant for %s %s %s', asked, CASE WHEN is_covered THEN 'covers' ELSE 'does not cover' END, write)),
       format($$SELECT is((SELECT status FROM wicket.approvals), %L, %L)$$, status, format('the grant for %s is left %s', asked, status))
FROM cases, LATERAL (SELECT CASE WHEN is_covered THEN 'spent' ELSE 'approved' END) AS expected (status) \gexec

-- A request that guard_decide allowed covers one row of its transaction.
SELECT wicket.create_agent_group(id, id, id, 't:admin'), wicket.grant_agent_role('a', 'member', id) FROM unnest('{7,07}'::text[]) AS id;
SELECT wicket.define_action('pay', 'always', group_key => 'team');
CREATE TABLE payments (team integer, cents integer);
GRANT INSERT ON payments TO wicket_client;
SELECT wicket.guard_table('payments', 'pay', '{team,cents}');
DELETE FROM wicket.approvals;
SELECT tests.run('agent a', $$SELECT wicket.guard_decide('pay', jsonb_build_object('team', team, 'cents', '5')) FROM unnest('{7,07}'::text[]) AS team$$);
SELECT tests.run('user t:admin', 'SELECT wicket.approve(id) FROM wicket.approvals');
BEGIN;
SELECT tests.gives('agent a', $$SELECT reason FROM (SELECT payload, id FROM wicket.approvals WHERE agent_group_id = '7') AS a,
                                wicket.guard_decide('pay', payload, id)$$, 'approved', 'guard_decide spends the grant');
SAVEPOINT before_the_row;
INSERT INTO payments SELECT 7, 5 WHERE tests.run('agent a', 'SELECT 1') = '1';
ROLLBACK TO before_the_row;
SELECT tests.gives('agent a', 'INSERT INTO payments VALUES (7, 5), (7, 5)', 'ERROR 42501', 'an allowed request does not cover two rows');
SELECT tests.gives('agent a', 'INSERT INTO payments VALUES (7, 5)', '1 rows', 'an allowed request covers its row, after a rollback too');
SELECT tests.gives('agent a', $$SELECT reason FROM (SELECT payload, id FROM wicket.approvals WHERE agent_group_id = '07') AS a,
                                wicket.guard_decide('pay', payload, id)$$, 'approved', 'guard_decide spends the other group''s grant');
SELECT tests.gives('agent a', 'INSERT INTO payments VALUES (7, 5)', 'ERROR 42501', 'a request in group 07 covers no row of group 7');
COMMIT;
SELECT tests.gives('agent a', 'INSERT INTO payments VALUES (7, 5)', 'ERROR 42501', 'an allowed request covers no row of a later transaction');

SELECT tests.run('agent a', $$SELECT approval_id FROM wicket.guard_decide('put', '{"span": "-1 2:00:00"}')$$) AS id \gset
SELECT tests.run('user t:admin', format('SELECT wicket.approve(%L)', :'id'));
BEGIN;
SET LOCAL IntervalStyle = sql_standard;
SELECT tests.run('agent a', format($$SELECT wicket.guard_decide('put', '{"span": "-1 2:00:00"}', %L)$$, :'id'));
SELECT tests.gives('agent a', $$INSERT INTO things (span) VALUES ('-1 day -2 hours')$$, 'ERROR 42501',
                   'the caller''s settings do not change which row an allowed request covers');
SELECT tests.gives('agent a', $$INSERT INTO things (span) VALUES ('-1 day +2 hours')$$, '1 rows',
                   'an allowed request covers the row that its grant would');
COMMIT;

SELECT finish();
