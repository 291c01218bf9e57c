-- extends: agents/chats
-- Every message finds its session idle, and so must move last_active.
UPDATE wicket.sessions SET last_active = now() - interval '1 day';
