-- Views to read in psql. The widths of each one's columns add up to a line of 120.

-- A character of three bytes or more may be wide, and so counts as two columns.
CREATE FUNCTION wicket_private.clip(value text, width integer) RETURNS text
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN (SELECT CASE WHEN max(ends_at) <= width THEN string_agg(letter, '' ORDER BY ends_at)
                    ELSE string_agg(letter, '' ORDER BY ends_at) FILTER (WHERE ends_at <= width - 3) || '...' END
        FROM (SELECT letter, sum(CASE WHEN octet_length(letter) > 2 THEN 2 ELSE 1 END) OVER (ORDER BY place) AS ends_at
              FROM string_to_table(left(wicket_private.tidy_name(value), width + 1), NULL)
                   WITH ORDINALITY AS letters (letter, place)) AS measured);
COMMENT ON FUNCTION wicket_private.clip IS 'the text on one line, cut with an ellipsis if it is wider than this';
GRANT EXECUTE ON FUNCTION wicket_private.clip, wicket_private.tidy_name TO wicket_client;

CREATE VIEW wicket.inbox WITH (security_invoker) AS
SELECT a.id AS approval_id,
       wicket_private.clip(CASE a.action
           WHEN 'senders.admit' THEN format('Let them talk to %s?', coalesce(g.name, a.agent_group_id))
           WHEN 'channels.register' THEN 'Connect this chat to an agent?'
           WHEN 'commands.run' THEN format('Run %s?', a.payload ->> 'command')
           ELSE format('Allow %s?%s', a.action, ' (' || a.reason || ')') END, 35) AS request,
       wicket_private.clip(coalesce(agent.name, (a.actor).agent_group_id, u.display_name, h.message ->> 'sender_name',
                                    (a.actor).user_id, (a.actor).kind), 14) AS sender,
       wicket_private.clip(coalesce(chat.name, chat.platform_id, h.message ->> 'platform_id'), 11) AS chat,
       date_trunc(CASE WHEN a.expires_at - statement_timestamp() >= '1 day' THEN 'day' ELSE 'second' END,
                  a.expires_at - statement_timestamp()) AS time_left
FROM wicket.pending_approvals AS a
LEFT JOIN wicket_private.held_messages AS h ON h.approval_id = a.id
LEFT JOIN wicket.agent_groups AS g ON g.id = a.agent_group_id
LEFT JOIN wicket.agent_groups AS agent ON agent.id = (a.actor).agent_group_id
LEFT JOIN wicket.users AS u ON u.id = (a.actor).user_id
LEFT JOIN wicket_private.origin_chat(a.action, a.payload, a.actor) AS chat ON true
WHERE a.status = 'pending' AND (wicket_private.is_operator() OR wicket_private.bound_user_may_answer(a.id))
  AND NOT EXISTS (SELECT FROM wicket.approval_answers AS answer
                  WHERE answer.approval_id = a.id AND answer.user_id = wicket_private.bound_user())
ORDER BY a.created_at;
COMMENT ON VIEW wicket.inbox IS 'the requests that wait for the bound user''s answer, or for the operator all, the oldest first';

CREATE VIEW wicket.people WITH (security_invoker) AS
SELECT wicket_private.clip(u.id, 32) AS user_id,
       wicket_private.clip(u.display_name, 16) AS name,
       (SELECT string_agg(wicket_private.clip(h.id, 21), E'\n' ORDER BY h.id)
        FROM wicket.linked_handles AS h WHERE h.user_id = u.id) AS handles,
       (SELECT string_agg(wicket_private.clip(concat_ws(' of ', held.role, coalesce(g.name, held.agent_group_id)), 26), E'\n'
                          ORDER BY held.agent_group_id NULLS FIRST, held.role)
        FROM (SELECT coalesce(role, 'in team ' || team_id), CASE WHEN team_id IS NULL THEN agent_group_id END
              FROM wicket_private.user_grants WHERE user_id = u.id AND wicket_private.is_unexpired(expires_at)
             ) AS held (role, agent_group_id)
        LEFT JOIN wicket.agent_groups AS g ON g.id = held.agent_group_id) AS roles,
       u.disabled_at IS NOT NULL AS is_disabled
FROM wicket.users AS u
ORDER BY u.id;
COMMENT ON VIEW wicket.people IS 'each user, with its linked handles and its unexpired roles and teams, one on a line';

CREATE VIEW wicket.chats WITH (security_invoker) AS
SELECT wicket_private.clip(concat_ws('/', c.channel_type, nullif(c.instance, c.channel_type)), 16) AS channel,
       wicket_private.clip(c.platform_id, 20) AS platform_id,
       wicket_private.clip(c.name, 16) AS name,
       wicket_private.clip(coalesce(g.name, w.agent_group_id), 16) AS agent,
       wicket_private.clip(CASE
           WHEN w.engage_mode <> 'pattern' THEN w.engage_mode
           WHEN w.engage_pattern = '.' THEN 'always'
           WHEN w.id IS NOT NULL THEN regexp_replace(w.engage_pattern, '^ | $', '[ ]', 'g')
           WHEN c.denied_at IS NOT NULL THEN 'never: rejected'
           ELSE 'never: not wired' END, 18) AS engages,
       CASE WHEN c.unknown_sender_policy = 'public' AND w.sender_scope = 'known' THEN 'strict'
            WHEN w.id IS NOT NULL THEN c.unknown_sender_policy END AS strangers
FROM wicket.messaging_groups AS c
LEFT JOIN wicket.messaging_group_agents AS w ON w.messaging_group_id = c.id
LEFT JOIN wicket.agent_groups AS g ON g.id = w.agent_group_id
ORDER BY c.channel_type, c.instance, c.platform_id, w.priority DESC, w.agent_group_id;
COMMENT ON VIEW wicket.chats IS 'each chat, once for each agent in it: when that engages, and what becomes of strangers';

GRANT SELECT ON wicket.inbox, wicket.people, wicket.chats TO wicket_client;
