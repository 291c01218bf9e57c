-- The decision table, and ids of every shape.
SELECT no_plan();
CALL tests.add_people();
INSERT INTO wicket.users (id, disabled_at) VALUES ('t:disabled', now());
SELECT wicket.grant_role('t:disabled', 'owner'), wicket.add_member('t:admin', 'a'), wicket.add_member('t:owner', 'a') \gset

SELECT tests.gives('host', format('SELECT *, wicket.can_access_agent_group(%1$L, %2$L)
                                   FROM wicket.explain_access(%1$L, %2$L)', user_id, group_id), expected)
FROM (VALUES
    ('t:nobody', 'missing', 'false|unknown_user|false'),
    ('t:disabled', 'missing', 'false|user_disabled|false'),
    ('t:disabled', 'a', 'false|user_disabled|false'),
    ('t:owner', 'missing', 'false|unknown_agent_group|false'),
    ('t:member', 'missing', 'false|unknown_agent_group|false'),
    ('t:owner', 'a', 'true|owner|true'),
    ('t:global', 'a', 'true|global_admin|true'),
    ('t:admin', 'a', 'true|admin_of_group|true'),
    ('t:admin_b', 'b', 'true|admin_of_group|true'),
    ('t:member', 'a', 'true|member|true'),
    ('t:member', 'b', 'false|not_member|false')) AS t (user_id, group_id, expected);

CREATE TABLE odd (label text, id text, write_error text);
INSERT INTO odd VALUES
    ('NULL', NULL, '22023'),
    ('empty', '', '22023'),
    ('256 bytes', 't:' || repeat('x', 254), '54000'),
    ('2 MB, toasted', 't:' || repeat('x', 2000000), '54000'),
    ('a line end', E't:owner\n', '22023'),
    ('a tab', E't:\towner', '22023'),
    ('DEL', E't:\x7f', '22023');
GRANT SELECT ON odd TO wicket_client;

SELECT tests.gives(who, format(query || ' FROM odd WHERE label = %L', label), coalesce(expected, 'ERROR ' || write_error))
FROM odd, (VALUES
    ('host', $$SELECT wicket.can_access_agent_group(id, 'a')$$, 'false'),
    ('host', $$SELECT wicket.can_access_agent_group('t:owner', id)$$, 'false'),
    ('host', $$SELECT wicket.can_access_agent_group('t:member', id)$$, 'false'),
    ('host', $$SELECT (wicket.explain_access(id, 'a')).reason$$, 'unknown_user'),
    ('host', $$SELECT (wicket.explain_access('t:owner', id)).reason$$, 'unknown_agent_group'),
    ('host', 'SELECT wicket.accessible_agent_groups(id)', ''),
    ('host', 'SELECT wicket.who_can_access(id)', ''),
    ('host', 'SELECT wicket.act_as_user(id)', 'ERROR 28000'),
    ('host', 'SELECT wicket.act_as_agent(id)', 'ERROR 28000'),
    ('client', 'SELECT wicket.act_as_token(id)', 'ERROR 28000'),
    ('client', 'SELECT wicket.revoke_token(id)', 'false'),
    ('host', $$SELECT wicket.ensure_user('t', id)$$, NULL),
    ('host', $$SELECT wicket.create_agent_group(id, 'N', 'n')$$, NULL),
    ('operator', $$SELECT wicket.add_member(id, 'a')$$, NULL),
    ('operator', $$SELECT wicket.remove_member('t:member', id)$$, NULL),
    ('operator', $$SELECT wicket.grant_role(id, 'owner')$$, NULL),
    ('operator', 'INSERT INTO wicket.users (id) SELECT id', NULL)) AS t (who, query, expected);

SELECT tests.gives('user t:owner', 'SELECT bool_or(wicket.can_access_agent_group(id)) FROM odd', 'false');
SELECT tests.gives('agent a', 'SELECT bool_or(wicket.can_access_agent_group(id)) FROM odd', 'false');
SELECT tests.gives('host', $$SELECT wicket.act_as_agent('a', NULL, '')$$, 'ERROR 28000');
SELECT tests.gives('host', $$SELECT wicket.act_as_agent('a', '')$$, 'ERROR 28000');

INSERT INTO wicket.users (id) VALUES ('t:José'), ('t:' || repeat('x', 253));
INSERT INTO wicket.agent_groups (id, name, folder) VALUES ('café', 'N', 'c1'), (repeat('g', 255), 'N', 'c2');
SELECT wicket.add_member('t:José', 'café'), wicket.add_member('t:' || repeat('x', 253), repeat('g', 255)) \gset
SELECT tests.gives('user t:José', $$SELECT (wicket.current_actor()).user_id, wicket.can_access_agent_group('café') AS own,
                                           wicket.can_access_agent_group('cafe') AS plain,
                                           wicket.can_access_agent_group('CAFÉ') AS upper$$, 't:José|true|false|false');
SELECT tests.gives('user t:' || repeat('x', 253),
                   $$SELECT wicket.can_access_agent_group(repeat('g', n)) FROM generate_series(254, 256) AS n$$,
                   'false, true, false', 'ids of exactly 255 bytes work, and are not cut short');
SELECT tests.gives('operator', $$INSERT INTO wicket.users (id) VALUES ('t:' || repeat('é', 254))$$, 'ERROR 54000');

SELECT * FROM finish();
