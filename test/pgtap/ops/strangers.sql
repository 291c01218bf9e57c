-- A sweep forgets the senders who left no trace, and no one else.
SELECT no_plan();
CALL tests.add_people();
INSERT INTO wicket.messaging_groups (id, channel_type, platform_id, is_group, unknown_sender_policy)
SELECT policy, 't', policy, true, policy FROM unnest('{strict,decline_notify,public,request_approval}'::text[]) AS policy;
INSERT INTO wicket.messaging_group_agents (messaging_group_id, agent_group_id) SELECT id, 'a' FROM wicket.messaging_groups;
CREATE FUNCTION write(chat text, sender text) RETURNS text LANGUAGE sql
RETURN tests.run('host', format($$SELECT outcome FROM wicket.route_message('t', %L, %L, 'hi', true, true)$$, chat, 's_' || sender));

SELECT wicket.ensure_user('t', 's_made') \gset
SELECT count(write(chat, chat || n)) FROM unnest('{strict,decline_notify,public}'::text[]) AS chat, generate_series(1, 20) AS n \gset
SELECT count(write('public', sender)), min(write('request_approval', 'asked'))
FROM unnest('{made,ensured,inserted,member,former,disabled,customer,vetoed,active,renamed}'::text[]) AS sender \gset
SELECT wicket.ensure_user('t', 's_ensured'), wicket.disable_user('t:s_disabled'), wicket.add_member('t:s_member', 'a') \gset
SELECT wicket.add_member('t:s_former', 'a'), wicket.remove_member('t:s_former', 'a') \gset
INSERT INTO wicket.users (id) VALUES ('t:s_inserted') ON CONFLICT DO NOTHING;
UPDATE wicket.users SET display_name = 'Our best customer' WHERE id = 't:s_renamed';
SELECT count(*) FROM unnest('{One,Two}'::text[]) AS name, wicket.route_message('t', 'public', 's_named', 'hi', sender_name => name) \gset
CREATE TABLE orders (id text REFERENCES wicket.users ON DELETE CASCADE);
INSERT INTO orders VALUES ('t:s_customer');
CREATE FUNCTION veto() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RAISE insufficient_privilege; END$$;
CREATE TRIGGER veto BEFORE DELETE ON wicket.users FOR EACH ROW WHEN (OLD.id = 't:s_vetoed') EXECUTE FUNCTION veto();
SELECT count(wicket.ack_notice(id)) FROM wicket.claim_notices() \gset

UPDATE wicket_private.strangers SET noted_until = noted_until - interval '30 days';
SELECT tests.run('host', 'SELECT wicket.sweep()') \gset
SELECT is(count(*), 72::bigint, 'every sender is a user for 30 days') FROM wicket.users WHERE id ^@ 't:s_';

UPDATE wicket_private.strangers SET noted_until = noted_until - interval '2 days';
UPDATE wicket.dropped_messages SET last_seen = last_seen - interval '32 days';
UPDATE wicket_private.declined_senders SET declined_at = declined_at - interval '32 days';
SELECT write('public', 'active'), write('public', 'renamed') AS again \gset
UPDATE wicket_private.strangers SET noted_until = now() - interval '32 days' WHERE user_id = 't:s_renamed';
SELECT tests.run('host', 'SELECT wicket.sweep()') \gset
SELECT set_eq($$SELECT substr(id, 5) FROM wicket.users WHERE id ^@ 't:s_'$$,
              '{made,ensured,inserted,member,former,disabled,customer,vetoed,active,renamed,asked}'::text[],
              'only the silent senders who are on no record are forgotten');
SELECT is_empty($$SELECT FROM wicket_private.strangers WHERE noted_until < now()$$,
                'the next sweep does not look at those who were kept');
SELECT is(write('public', 'public1'), 'engage', 'a forgotten sender can write again');

SELECT FROM wicket.wire_chat('t', 'direct', 'a', unknown_sender_policy => 'public');
SELECT tests.gives('host', $$SELECT outcome FROM wicket.route_message('t', 'direct', 's_direct', 'hi')$$, 'engage');
DELETE FROM wicket.messaging_groups WHERE platform_id = 'direct';
UPDATE wicket_private.strangers SET noted_until = now() - interval '32 days' WHERE user_id = 't:s_direct';
SELECT tests.run('host', 'SELECT wicket.sweep()') \gset
SELECT is_empty($$SELECT FROM wicket.users WHERE id = 't:s_direct'$$, 'a deleted direct chat keeps no sender on record');
SELECT * FROM finish();
