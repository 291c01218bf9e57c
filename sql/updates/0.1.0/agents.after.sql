-- A channel type with capitals or outer spaces keeps them only if it is declared. This declaration changes no default.
-- A subscriber gets the publisher's.
INSERT INTO wicket.channels (channel_type, supports_threads, defaults, user_namespace, stored_at)
SELECT DISTINCT chat.channel_type, true, '{}'::jsonb, chat.channel_type, now()
FROM wicket.messaging_groups AS chat
WHERE chat.channel_type <> wicket_private.fold_name(chat.channel_type)
  AND wicket_private.our_subscriptions() = '{}'
ON CONFLICT DO NOTHING;
