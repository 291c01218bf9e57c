-- The included columns let routing find a chat and its wirings in indexes alone.

CREATE TABLE wicket.messaging_groups (
    id text PRIMARY KEY DEFAULT gen_random_uuid() CHECK (wicket_private.check_id(id, 'messaging group id')),
    channel_type text NOT NULL CHECK (wicket_private.check_channel_name(channel_type, 'channel type')),
    platform_id text NOT NULL,
    instance text NOT NULL CHECK (wicket_private.check_id(instance, 'instance')),
    name text,
    is_group boolean NOT NULL DEFAULT false,
    unknown_sender_policy text NOT NULL
        CHECK (wicket_private.check_sender_policy(unknown_sender_policy, 'unknown_sender_policy')),
    denied_at timestamptz,
    created_at timestamptz NOT NULL DEFAULT now(),
    CONSTRAINT messaging_groups_address_key UNIQUE (platform_id, channel_type, instance)
        INCLUDE (id, is_group, unknown_sender_policy, denied_at)
);
ALTER TABLE wicket.messaging_groups ADD CONSTRAINT messaging_groups_platform_id_check
CHECK (wicket_private.check_platform_id(platform_id, 'platform id'));
COMMENT ON TABLE wicket.messaging_groups IS 'chats: one conversation window on one platform';
COMMENT ON COLUMN wicket.messaging_groups.denied_at IS 'if set, a mention in the unwired chat asks no one to wire it';

CREATE TABLE wicket.messaging_group_agents (
    id text PRIMARY KEY DEFAULT gen_random_uuid() CHECK (wicket_private.check_id(id, 'wiring id')),
    messaging_group_id text NOT NULL REFERENCES wicket.messaging_groups ON DELETE CASCADE,
    agent_group_id text NOT NULL REFERENCES wicket.agent_groups ON DELETE CASCADE,
    engage_mode text NOT NULL CHECK (wicket_private.check_engage_mode(engage_mode, 'engage_mode')),
    engage_pattern text CHECK (wicket_private.check_pattern(engage_pattern)),
    sender_scope text NOT NULL DEFAULT 'all'
        CHECK (wicket_private.check_choice(sender_scope, 'sender_scope', 'all', 'known')),
    ignored_message_policy text NOT NULL DEFAULT 'drop'
        CHECK (wicket_private.check_choice(ignored_message_policy, 'ignored_message_policy', 'drop', 'accumulate')),
    session_mode text NOT NULL CHECK (wicket_private.check_session_mode(session_mode, 'session_mode')),
    threads boolean,
    priority integer NOT NULL DEFAULT 0,
    created_at timestamptz NOT NULL DEFAULT now(),
    stored_at timestamptz NOT NULL,
    pattern_template text,
    CONSTRAINT messaging_group_agents_pair_key UNIQUE (messaging_group_id, agent_group_id)
        INCLUDE (id, engage_mode, engage_pattern, sender_scope, ignored_message_policy, session_mode, threads, priority)
);
COMMENT ON TABLE wicket.messaging_group_agents IS 'wirings: which agent listens in which chat, and how';
COMMENT ON COLUMN wicket.messaging_group_agents.threads IS 'NULL follows the channel''s declaration';
COMMENT ON COLUMN wicket.messaging_group_agents.pattern_template IS 'engage_pattern as it was given, if that had {name}';
CREATE INDEX messaging_group_agents_agent_group_id_idx ON wicket.messaging_group_agents (agent_group_id);

CREATE TABLE wicket.sessions (
    id text PRIMARY KEY DEFAULT gen_random_uuid() CHECK (wicket_private.check_id(id, 'session id')),
    agent_group_id text NOT NULL REFERENCES wicket.agent_groups ON DELETE CASCADE,
    messaging_group_id text REFERENCES wicket.messaging_groups ON DELETE CASCADE,
    thread_id text,
    agent_provider text CHECK (agent_provider IS NULL OR wicket_private.check_id(agent_provider, 'agent provider')),
    status text NOT NULL DEFAULT 'active' CHECK (wicket_private.check_choice(status, 'status', 'active', 'closed')),
    container_status text NOT NULL DEFAULT 'stopped'
        CHECK (wicket_private.check_choice(container_status, 'container_status', 'stopped', 'running', 'idle')),
    last_active timestamptz,
    created_at timestamptz NOT NULL DEFAULT now(),
    is_agent_shared boolean NOT NULL DEFAULT false,
    CONSTRAINT agent_shared_has_no_chat CHECK (NOT is_agent_shared OR (messaging_group_id, thread_id) IS NULL)
) WITH (fillfactor = 85);
ALTER TABLE wicket.sessions ADD CONSTRAINT sessions_thread_id_check
CHECK (thread_id IS NULL OR wicket_private.check_platform_id(thread_id, 'thread id'));
COMMENT ON TABLE wicket.sessions IS 'an agent''s conversations';
COMMENT ON COLUMN wicket.sessions.last_active IS 'routing moves it at most once a minute';
COMMENT ON COLUMN wicket.sessions.is_agent_shared IS 'the one session that the agent''s agent-shared wirings use';
CREATE UNIQUE INDEX sessions_active_in_chat_key ON wicket.sessions (messaging_group_id, agent_group_id, coalesce(thread_id, ''))
WHERE status = 'active';
CREATE UNIQUE INDEX sessions_active_agent_shared_key ON wicket.sessions (agent_group_id)
WHERE status = 'active' AND is_agent_shared;
CREATE INDEX sessions_agent_group_id_idx ON wicket.sessions (agent_group_id);
CREATE INDEX sessions_messaging_group_id_idx ON wicket.sessions (messaging_group_id);

CREATE TABLE wicket.user_dms (
    user_id text REFERENCES wicket.users ON DELETE CASCADE,
    channel_type text CHECK (wicket_private.check_channel_name(channel_type, 'channel type')),
    messaging_group_id text NOT NULL REFERENCES wicket.messaging_groups ON DELETE CASCADE,
    resolved_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (user_id, channel_type)
);
COMMENT ON TABLE wicket.user_dms IS 'the direct chat in which to reach a user on each channel';
CREATE INDEX user_dms_messaging_group_id_idx ON wicket.user_dms (messaging_group_id);

CREATE TABLE wicket.container_configs (
    agent_group_id text PRIMARY KEY REFERENCES wicket.agent_groups ON DELETE CASCADE,
    cli_scope text NOT NULL DEFAULT 'group'
        CHECK (wicket_private.check_choice(cli_scope, 'cli_scope', 'disabled', 'group', 'global')),
    created_at timestamptz NOT NULL DEFAULT now()
);
COMMENT ON TABLE wicket.container_configs IS 'how far an agent''s commands reach; no row means its own group';

CREATE TABLE wicket.agent_destinations (
    agent_group_id text REFERENCES wicket.agent_groups ON DELETE CASCADE,
    local_name text CHECK (wicket_private.check_id(local_name, 'local name')),
    target_type text NOT NULL CHECK (wicket_private.check_choice(target_type, 'target_type', 'channel', 'agent')),
    target_id text NOT NULL CHECK (wicket_private.check_id(target_id, 'target id')),
    created_at timestamptz NOT NULL DEFAULT now(),
    target_messaging_group_id text REFERENCES wicket.messaging_groups ON DELETE CASCADE
        GENERATED ALWAYS AS (CASE WHEN target_type = 'channel' THEN target_id END) STORED,
    target_agent_group_id text REFERENCES wicket.agent_groups ON DELETE CASCADE
        GENERATED ALWAYS AS (CASE WHEN target_type = 'agent' THEN target_id END) STORED,
    PRIMARY KEY (agent_group_id, local_name)
);
COMMENT ON TABLE wicket.agent_destinations IS 'the chats and agents that an agent may send to, by its own names for them';
CREATE INDEX agent_destinations_chat_idx ON wicket.agent_destinations (target_messaging_group_id)
WHERE target_messaging_group_id IS NOT NULL;
CREATE INDEX agent_destinations_agent_idx ON wicket.agent_destinations (target_agent_group_id, agent_group_id)
WHERE target_agent_group_id IS NOT NULL;

CREATE TABLE wicket.agent_message_policies (
    from_agent_group_id text REFERENCES wicket.agent_groups ON DELETE CASCADE,
    to_agent_group_id text REFERENCES wicket.agent_groups ON DELETE CASCADE,
    approver text NOT NULL REFERENCES wicket.users,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (from_agent_group_id, to_agent_group_id)
);
COMMENT ON TABLE wicket.agent_message_policies IS 'who must approve each message from one agent to another';
CREATE INDEX agent_message_policies_to_idx ON wicket.agent_message_policies (to_agent_group_id);
CREATE INDEX agent_message_policies_approver_idx ON wicket.agent_message_policies (approver);

CALL wicket_private.register_table('wicket.messaging_groups');
CALL wicket_private.stamp_rows('wicket.messaging_groups');
CALL wicket_private.fix_columns('wicket.messaging_groups', 'id', 'channel_type', 'created_at');
CALL wicket_private.audit_changes('wicket.messaging_groups', 'id', '{name}');

CALL wicket_private.register_table('wicket.messaging_group_agents');
CALL wicket_private.stamp_rows('wicket.messaging_group_agents');
CALL wicket_private.fix_columns('wicket.messaging_group_agents', 'id', 'messaging_group_id', 'agent_group_id', 'created_at');
CALL wicket_private.audit_changes('wicket.messaging_group_agents', 'id');

-- A session grants nothing and changes all the time, so it is not audited.
CALL wicket_private.register_table('wicket.sessions');
CALL wicket_private.stamp_rows('wicket.sessions');
CALL wicket_private.fix_columns('wicket.sessions', 'id', 'agent_group_id');
CALL wicket_private.feeds_cache('wicket.sessions', 'agent_session', 'id', '{id,agent_group_id,status}');

CALL wicket_private.register_table('wicket.user_dms');
CALL wicket_private.stamp_rows('wicket.user_dms');
CALL wicket_private.fix_columns('wicket.user_dms', 'user_id', 'channel_type');
CALL wicket_private.audit_changes('wicket.user_dms', 'user_id', '{resolved_at}');

CALL wicket_private.register_table('wicket.container_configs');
CALL wicket_private.stamp_rows('wicket.container_configs');
CALL wicket_private.fix_columns('wicket.container_configs', 'agent_group_id', 'created_at');
CALL wicket_private.audit_changes('wicket.container_configs', 'agent_group_id');

CALL wicket_private.register_table('wicket.agent_destinations');
CALL wicket_private.stamp_rows('wicket.agent_destinations');
CALL wicket_private.fix_columns('wicket.agent_destinations', 'agent_group_id', 'local_name', 'created_at');
CALL wicket_private.audit_changes(
    'wicket.agent_destinations', 'agent_group_id', '{target_messaging_group_id,target_agent_group_id}');

CALL wicket_private.register_table('wicket.agent_message_policies');
CALL wicket_private.stamp_rows('wicket.agent_message_policies');
CALL wicket_private.fix_columns('wicket.agent_message_policies', 'from_agent_group_id', 'to_agent_group_id', 'created_at');
CALL wicket_private.audit_changes('wicket.agent_message_policies', 'from_agent_group_id');

CALL wicket_private.on_new_record('group_of_message_policy', 'wicket_private.group_from_subject',
    $$starts_with(NEW.event, 'agent_message_policies.')$$);
