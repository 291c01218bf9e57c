-- What the model does not reach: input, patterns, threads, commands, limits and writes.
SELECT no_plan();
CALL tests.add_people();
SELECT wicket.declare_channel('t', true), wicket.declare_channel('sms', false, NULL, 't'),
       wicket.declare_channel('forum', true, '{"group": {"threads": false}}', 't');
INSERT INTO wicket.messaging_groups (id, channel_type, platform_id, is_group, unknown_sender_policy)
VALUES ('room', 't', 'room', true, 'strict'), ('dm', 't', 'dm', false, 'public'),
       ('sms', 'sms', 'room', true, 'strict'), ('forum', 'forum', 'room', true, 'strict');
INSERT INTO wicket.messaging_group_agents (id, messaging_group_id, agent_group_id)
SELECT id, id, 'a' FROM wicket.messaging_groups;

CREATE FUNCTION route(arguments text, columns text DEFAULT 'outcome, reason') RETURNS text LANGUAGE sql
RETURN tests.run('host', format('SELECT %s FROM wicket.route_message(%s)', columns, arguments));

SELECT tests.gives('client', $$SELECT wicket.route_message('t', 'dm', 'member', 'hi')$$, 'ERROR 42501');
SELECT is(route($$'t', 'dm', 'member', 'hi'$$, 'agent_group_id, outcome, reason, user_id, (wicket.current_actor()).kind'),
          'a|engage|member|t:member|none', 'routing binds no actor');
SELECT is(route($$'t', 'nowhere', 'passerby', 'hi', false, true$$, '*'), 'NULL|NULL|drop|no_agent_wired|t:passerby|NULL|NULL');
SELECT results_eq($$SELECT (SELECT count(*) FROM wicket.users WHERE id = 't:passerby'), count(*)
                    FROM wicket.messaging_groups WHERE platform_id = 'nowhere'$$, 'VALUES (1::bigint, 0::bigint)',
                  'a dropped message leaves a user, and no chat');
SELECT is(route($$'sms', 'room', 'member', 'hi', true$$, 'user_id, outcome'), 't:member|engage', 'channels can share a namespace');
SELECT is(route($$'t', 'room', 't:owner', 'hi', true$$, 'user_id, outcome'), 't:t:owner|drop', 'a sender cannot spell a whole id');
SELECT is(route($$'t', 'room', 'member', 'hi', instance => 'other', is_group => true$$), 'drop|no_agent_wired', 'an instance is another chat');
SELECT is(route($$'t', 'room', 'member', 'hi'$$), 'drop|not_engaged', 'a stored group is no direct chat, whatever the flag');
SELECT is(route($$'t', 'dm', '', NULL, NULL, NULL, '', ''$$, 'outcome, user_id, thread_id'), 'engage|NULL|NULL', 'empty values are missing ones');

SELECT is(route(arguments), 'ERROR ' || state, arguments) FROM (VALUES
    ($$NULL, 'dm', 'x', ''$$, '22023'), ($$'t:x', 'dm', 'x', ''$$, '22023'), ($$'t', '', 'x', ''$$, '22023'),
    ($$'t', 'dm', E'x\n', ''$$, '22023'), ($$'t', 'dm', repeat('x', 254), ''$$, '54000'),
    ($$'t', 'dm', 'x', '', thread_id => repeat('x', 1025)$$, '54000'),
    ($$'t', 'dm', 'x', repeat('x', 1048577)$$, '54000'),
    ($$'t', 'dm', 'x', '', event => to_jsonb(repeat('x', 1048577))$$, '54000')) AS bad (arguments, state);

CREATE FUNCTION name_after(given text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    PERFORM wicket.route_message('t', 'dm', 'named', 'hi', sender_name => given);
    RETURN (SELECT display_name FROM wicket.users WHERE id = 't:named');
END
$$;
SELECT is(name_after(E' Ana\r\nB\u0085C\u00a0\x1b'), 'Ana  B C', 'control characters in a name become spaces');
SELECT is(name_after(repeat(U&'\00E9', 1000000)), repeat(U&'\00E9', 255 / octet_length(U&'\00E9')), 'a long name is cut between characters');
SELECT is(name_after(E'\t \n'), repeat(U&'\00E9', 255 / octet_length(U&'\00E9')), 'a blank name keeps the old one');

-- Each case starts with the name in the cache.
INSERT INTO wicket.users (id, display_name) VALUES ('t:renamed', 'Ana'), ('t:cleared', 'Ana'), ('t:deleted', 'Ana');
\set as_ana 'SELECT count(*) FROM unnest(''{renamed,cleared,deleted}''::text[]) AS sender, wicket.route_message(''t'', ''dm'', sender, ''hi'', sender_name => ''Ana'')'
:as_ana \gset
UPDATE wicket.users SET display_name = 'Other' WHERE id = 't:renamed';
UPDATE wicket.users SET display_name = NULL WHERE id = 't:cleared';
DELETE FROM wicket.users WHERE id = 't:deleted';
:as_ana \gset
SELECT is(count(*), 3::bigint, 'a message restores a name that was changed by hand') FROM wicket.users WHERE display_name = 'Ana';

-- Threads
SELECT is(route($$'t', 'room', 'member', 'hi', true, true, 'x'$$, 'thread_id'), 'x');
SELECT is(route($$'sms', 'room', 'member', 'hi', true, true, 'x'$$, 'thread_id'), 'NULL',
          'a channel without threads gives no thread id');
SELECT is(route($$'forum', 'room', 'member', 'hi', true, true, 'x'$$, 'thread_id'), 'NULL',
          'a channel that declares threads off gives no thread id');
UPDATE wicket.messaging_group_agents SET threads = (id <> 'room');
SELECT is(route($$'forum', 'room', 'member', 'hi', true, true, 'x'$$, 'thread_id'), 'x', 'a wiring can turn threads on');
SELECT is(route($$'sms', 'room', 'member', 'hi', true, true, 'x'$$, 'thread_id'), 'NULL',
          'a wiring cannot turn threads on in a channel that has none');
SELECT is(route($$'t', 'room', 'member', 'hi', true, true, 'x'$$, 'thread_id'), 'NULL', 'a wiring can turn threads off');
UPDATE wicket.messaging_group_agents SET threads = NULL;
SELECT is(route($$'t', 'room', 'stranger', 'hi', true, true, 'y'$$), 'drop|unknown_sender');
SELECT is(route($$'t', 'room', 'member', 'hi', false, true, 'y'$$), 'drop|not_engaged', 'a refused mention makes nothing sticky');
SELECT is(route($$'t', 'room', 'admin', 'hi', false, true, 'x'$$), 'engage|admin_of_group', 'a sticky thread is so for everyone');
SELECT is(route($$'sms', 'room', 'member', 'hi', false, true, 'x'$$), 'drop|not_engaged', 'a chat without threads never turns sticky');
SELECT is(route($$'t', 'room', 'member', 'hi', true, true$$), 'engage|member');
SELECT is(route($$'t', 'room', 'member', 'hi', false, true$$), 'drop|not_engaged',
          'talk outside a chat''s threads never turns sticky');

-- Sessions
SELECT route($$'t', 'dm', 'member', 'hi'$$, 'session_id') AS first_session \gset
UPDATE wicket.messaging_group_agents SET session_mode = 'agent-shared' WHERE id = 'dm';
INSERT INTO wicket.sessions (id, agent_group_id) VALUES ('task', 'a');
SELECT is(route($$'t', 'dm', 'member', 'hi'$$, format($$session_id IN (%L, 'task')$$, :'first_session')), 'false',
          'agent-shared takes no session that was made otherwise');
UPDATE wicket.messaging_group_agents SET session_mode = 'shared' WHERE id = 'dm';
SELECT is(route($$'t', 'dm', 'member', 'hi'$$, 'session_id'), :'first_session');
UPDATE wicket.sessions SET status = 'closed' WHERE id = :'first_session';
SELECT is(route($$'t', 'dm', 'member', 'hi'$$, format('session_id <> %L', :'first_session')), 'true', 'a closed session is replaced');

SELECT is(route($$'t', 'dm', 'member', 'hi'$$, 'outcome, pg_current_xact_id_if_assigned()'), 'engage|NULL',
          'a message into a live session writes nothing');
UPDATE wicket.sessions SET last_active = now() - interval '61 seconds';
CREATE VIEW logged AS SELECT (SELECT count(*) FROM wicket.audit_log) +
    (SELECT count(*) FROM wicket_private.cache_changes WHERE kind IS DISTINCT FROM 'user_name') AS n;
SELECT n AS logged FROM logged \gset
SELECT route($$'t', 'dm', 'member', 'hi', sender_name => 'New Name'$$, 'session_id') AS session \gset
SELECT ok(last_active > now() - interval '30 seconds', 'last_active moves once it is a minute old') FROM wicket.sessions WHERE id = :'session';
SELECT is(n, :logged::bigint, 'a moved last_active or a new name is not audited, and evicts no permission') FROM logged;

-- An index on the column forces the rewritten row to get new index entries.
CREATE INDEX by_last_active ON wicket.sessions (last_active);
UPDATE wicket.sessions SET last_active = NULL;
SELECT is(route($$'t', 'dm', 'member', 'hi'$$, 'session_id'), :'session') FROM generate_series(1, 2);
SET enable_seqscan = off;
SELECT is((SELECT string_agg(id, ' ') FROM wicket.sessions WHERE last_active > now() - interval '1 hour'), :'session',
          'a session that has moved is found by its indexes');
RESET enable_seqscan;
DROP INDEX wicket.by_last_active;

INSERT INTO wicket.messaging_group_agents (messaging_group_id, agent_group_id, priority, sender_scope) VALUES ('dm', 'b', 5, 'known');
SELECT is(route($$'t', 'dm', 'member', 'hi'$$, 'agent_group_id, outcome, reason'), 'b|drop|sender_scope, a|engage|member',
          'each wiring decides for itself, highest priority first');
DELETE FROM wicket.messaging_group_agents WHERE agent_group_id = 'b';

-- Commands
SELECT is(route(format($$'t', 'dm', 'member', %L$$, body)), verdict, to_json(left(body, 30))::text) FROM (VALUES
    ('/CLEAR', 'decline|admin_command'), (E' \n/clear\tnow', 'decline|admin_command'), ('/Compact@my_bot all', 'decline|admin_command'),
    (tests.unicode('\00A0\FEFF/clear\3000x', U&'\00A0/clear\00A0x'), 'decline|admin_command'), (repeat(' ', 500000) || '/files', 'decline|admin_command'),
    ('/clear@' || repeat('b', 1000), 'decline|admin_command'), ('/remote-control', 'drop|filtered_command'),
    ('/start@bot', 'drop|filtered_command'), ('/clearly', 'engage|member'), ('say /clear', 'engage|member'),
    ('/', 'engage|member'), ('/' || repeat('x', 1000), 'engage|member'), ('', 'engage|member')) AS commands (body, verdict);
SELECT tests.gives('operator', $$SELECT wicket.set_slash_command(' /Deploy', 'Admin'), wicket.set_slash_command('/help', NULL),
                                        wicket.set_slash_command('/clear', 'admin')$$, 'true|true|false');
SELECT is(route($$'t', 'dm', 'member', '/deploy'$$), 'decline|admin_command',
          'a slash command that was added is kept for admins');
SELECT is(route($$'t', 'dm', 'member', '/help'$$), 'engage|member', 'a slash command that was removed is an ordinary message');
SELECT tests.gives('operator', $$SELECT wicket.set_slash_command('deploy', 'admin')$$, 'ERROR 22023');
SELECT tests.gives('operator', format($$SELECT wicket.set_slash_command(%L, 'admin')$$, word), 'ERROR 22023')
FROM unnest('{/,/a<b,/a@b,/a b,@a /b}'::text[]) AS word;
SELECT tests.gives('operator', $$SELECT wicket.set_slash_command('/deploy', 'owner')$$, 'ERROR 22023');
SELECT tests.gives('host', $$SELECT wicket.set_slash_command('/clear', NULL)$$, 'ERROR 42501');

-- Patterns
CREATE FUNCTION engages(pattern text, body text) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    UPDATE wicket.messaging_group_agents SET engage_pattern = pattern WHERE id = 'dm';
    RETURN (SELECT outcome = 'engage' FROM wicket.route_message('t', 'dm', 'member', body));
END
$$;
SELECT is(engages(pattern, body), expected, format('%s on %s', pattern, to_json(left(body, 20)))) FROM (VALUES
    ('\bbot\b', 'a bot.', true), ('\bbot\b', 'robot', false), ('\Bbot', 'robot', true), ('\Bbot', 'bot', false),
    ('\\b', '\b', true), ('\\b', 'a', false), ('[\b]', E'\b', true), ('[]\b[]\b', E'\bx', true), ('[[:alpha:]\b]\b', 'a', true),
    ('(?#[)\bx', 'x', true), ('***=\b', '\b', true), ('(?iq)\b', '\B', true), ('(?i)\bBOT\b', 'bot', true), ('BOT', 'bot', false),
    ('^@?bot', E'x\nbot', false), ('^(?!bot)', 'bot', false), ('助手', '你好助手', true), ('.', '', true), ('..?', '', false),
    ('(a+)+$', repeat('a', 1048575) || '!', false), ('(a|aa)*(a*)*b', repeat('a', 1048576), false),
    ('(.*a){40}\bz', repeat('a', 1048576), false)) AS patterns (pattern, body, expected);

SELECT is(engages(E'(?x) # [ or ( \n \\bbot \\b', 'a bot'), true, 'a comment hides no word boundary');

SELECT throws_like(format('SELECT engages(%L, %L)', pattern, ''), '%lookahead of unlimited length', to_json(pattern)::text)
FROM unnest(ARRAY['(?=.*x)a', 'a(?!a+b)', '(?=a{2,}b)', '(?=(a|b)*c)', '^a|(?=.*x)', '^.*(?=.*x)', '^(?=a)|(?=.*x)', '(?n)^(?=\D*x)',
                  '(?=[)].*x)', '(?=\).*x)', '(?=\c).*x)', '(?=(?#c).*x)', E'(?x)(?= # )\n a{1, } b)']) AS pattern;
SELECT throws_like(format('SELECT engages(%L, %L)', pattern, ''), '%lookaround inside another', pattern)
FROM unnest(ARRAY['^(?=.*(?=.*x))', '(?=..(?<=ab))', '(?<=a(?=bc))']) AS pattern;
SELECT is(engages(pattern, repeat('a', 1048570) || ' x'), expected, pattern || ' is linear') FROM (VALUES
    ('^(?=.*x)(?=.*a)', true), ('(?i)^(?=.*X)(?!.*A)', false), ('a(?=\s{0,20}x)', true), ('(?=[*+]\+)a*', false),
    ('(?<=b.*)a', false), ('^((?!ax).)*$', true), ('(?=(ab))a+', false), ('***=(?=.*x)', false)) AS patterns (pattern, expected);

-- A thousand steps at each of a million places.
CREATE FUNCTION can_be_cancelled(pattern text) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    PERFORM engages(pattern, repeat('a', 1048576));
    RETURN false;
EXCEPTION WHEN query_canceled THEN
    RETURN true;
END
$$;
SET statement_timeout = '300ms';
SELECT ok(can_be_cancelled('(?=(.{250}){4}x)a'), 'a slow match can be cancelled');
RESET statement_timeout;

-- Once vacuumed, a chat and its wirings are read from their indexes, where a long pattern is compressed.
UPDATE wicket.messaging_group_agents SET engage_pattern = repeat('nothing|', 127) || 'hello' WHERE id = 'dm';
VACUUM (FREEZE) wicket.messaging_groups, wicket.messaging_group_agents;
SELECT is(route($$'t', 'dm', 'stranger', 'hello'$$), 'engage|public', 'a vacuumed chat routes as before');
SELECT is(route($$'t', 'dm', 'stranger', 'bye'$$), 'drop|not_engaged');
BEGIN ISOLATION LEVEL REPEATABLE READ;
SELECT is(route($$'t', 'dm', 'stranger', 'hello'$$), 'engage|public', 'a vacuumed chat routes under REPEATABLE READ');
COMMIT;
UPDATE wicket.messaging_groups SET unknown_sender_policy = 'strict' WHERE id = 'dm';
SELECT is(route($$'t', 'dm', 'stranger', 'hello'$$), 'drop|unknown_sender', 'a change to a vacuumed chat holds at once');

SELECT is(pg_get_function_arguments('wicket.explain_route'::regproc), pg_get_function_arguments('wicket.route_message'::regproc),
          'explain_route takes a message as route_message does');

-- Pruning
SELECT is(wicket_private.prune_routing(), 0::bigint, 'nothing recent is pruned');
UPDATE wicket.messaging_group_agents SET threads = true WHERE id = 'forum';
SELECT is(route($$'forum', 'room', 'member', 'hi', false, true, 'x'$$), 'engage|member');
UPDATE wicket.sessions SET status = 'closed' WHERE messaging_group_id = 'forum';
SELECT ok(wicket_private.prune_routing('0') > 0);
SELECT is_empty('TABLE wicket.dropped_messages', 'old counts are pruned');
SELECT is(route($$'forum', 'room', 'member', 'hi', false, true, 'x'$$), 'drop|not_engaged',
          'a sticky thread with no session is pruned');
SELECT is(route($$'t', 'room', 'member', 'hi', false, true, 'x'$$), 'engage|member',
          'a sticky thread with a session is not pruned');
UPDATE wicket.messaging_group_agents SET session_mode = 'agent-shared';
UPDATE wicket.sessions SET status = 'closed' WHERE is_agent_shared;
SELECT wicket_private.prune_routing('0') \gset
SELECT is_empty('TABLE wicket_private.sticky_threads', 'a session that a wiring no longer feeds keeps no thread sticky');

-- Pruning finds the session that routing gave a thread.
CREATE FUNCTION sticks(mode text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    session_id text;
    while_active bigint;
BEGIN
    UPDATE wicket.messaging_group_agents SET session_mode = mode WHERE id = 'room';
    session_id := route($r$'t', 'room', 'member', 'hi', true, true, 'x'$r$, 'session_id');
    PERFORM wicket_private.prune_routing('-1 hour');
    while_active := count(*) FROM wicket_private.sticky_threads;
    UPDATE wicket.sessions SET status = 'closed' WHERE id = session_id;
    PERFORM wicket_private.prune_routing('-1 hour');
    RETURN format('%s, then %s', while_active, (SELECT count(*) FROM wicket_private.sticky_threads));
END
$$;
SELECT is(sticks(mode), '1, then 0', 'a thread is sticky until its session closes: ' || mode)
FROM unnest('{shared,per-thread,agent-shared}'::text[]) AS mode;

-- Before its declaration, a channel has the defaults, and users whom the declaration must not lose.
SELECT wicket.add_member(wicket.ensure_user('late', 'ana'), 'a') \gset
SELECT wicket.wire_chat('late', 'chat ' || is_group, 'a', is_group) FROM unnest('{t,f}'::boolean[]) AS is_group;
CREATE VIEW late_routes AS
SELECT route(format($$'late', %L, 'ana', 'hi', true, %L, 'x'$$, 'chat ' || is_group, is_group), 'outcome, user_id, thread_id')
FROM unnest('{t,f}'::boolean[]) AS is_group;
SELECT results_eq('TABLE late_routes', '{engage|late:ana|x,engage|late:ana|x}'::text[], 'an undeclared channel has threads');
SELECT wicket.declare_channel('late', true, '{}', 't') \gset
SELECT results_eq('TABLE late_routes', '{engage|late:ana|x,engage|late:ana|x}'::text[], 'its declaration keeps its threads and its users');
SELECT * FROM finish();
