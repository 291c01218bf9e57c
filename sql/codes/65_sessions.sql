CREATE TABLE wicket.code_members (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    code_id uuid NOT NULL,
    display_name text CHECK (display_name IS NULL OR wicket_private.check_id(display_name, 'display name')),
    owner_id text NOT NULL,
    turns_taken bigint NOT NULL DEFAULT 0,
    key_hash bytea NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    stored_at timestamptz NOT NULL,
    blocked_at timestamptz,
    returned_at timestamptz,
    UNIQUE (code_id, key_hash),
    FOREIGN KEY (owner_id, code_id) REFERENCES wicket.access_codes (owner_id, id) ON DELETE CASCADE
);
COMMENT ON TABLE wicket.code_members IS 'the visitors who hold a seat on a code; deleting one ends its sessions';
COMMENT ON COLUMN wicket.code_members.blocked_at IS 'since when it has kept its seat and been refused entry';
COMMENT ON COLUMN wicket.code_members.returned_at IS 'when it last came back with its key, to within a day';
CREATE INDEX code_members_owner_id_idx ON wicket.code_members (owner_id, code_id);
CALL wicket_private.register_table('wicket.code_members');
CALL wicket_private.stamp_rows('wicket.code_members');
CALL wicket_private.fix_columns('wicket.code_members', 'id', 'code_id', 'owner_id');
-- Every turn updates its member. Only block_member() changes its rights, and records that.
CALL wicket_private.audit_changes('wicket.code_members', 'code_id', '{display_name,turns_taken,key_hash,returned_at}', 'INSERT OR DELETE');
CALL wicket_private.feeds_cache('wicket.code_members', 'blocked_member', 'id', cached_rows => 'blocked_at IS NOT NULL');
CALL wicket_private.show_to_site('wicket.code_members');
GRANT UPDATE (display_name), DELETE ON wicket.code_members TO wicket_client;
CREATE TRIGGER trim_display_name BEFORE UPDATE OF display_name ON wicket.code_members FOR EACH ROW
EXECUTE FUNCTION wicket_private.trim_display_name();

CREATE FUNCTION wicket_private.last_seen(member wicket.code_members) RETURNS timestamptz
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN greatest(member.returned_at, member.created_at);
COMMENT ON FUNCTION wicket_private.last_seen IS 'when a member last entered, as far as is recorded';

CREATE FUNCTION wicket_private.is_full(seats_taken bigint, max_members integer) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN seats_taken >= max_members;
COMMENT ON FUNCTION wicket_private.is_full IS 'has a code no seat left? NULL if it has no limit';

CREATE FUNCTION wicket_private.free_seats() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    UPDATE wicket_private.code_usage AS u SET members = u.members - freed.seats
    FROM (SELECT code_id, count(*) AS seats FROM removed GROUP BY code_id) AS freed
    WHERE u.code_id = freed.code_id AND EXISTS (SELECT FROM wicket.access_codes AS c WHERE c.id = u.code_id);
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.free_seats IS 'trigger: a deleted member gives its seat back';

CREATE TRIGGER free_seats AFTER DELETE ON wicket.code_members REFERENCING OLD TABLE AS removed
EXECUTE FUNCTION wicket_private.free_seats();

-- The row outlives its snapshot, member and embed, because its last turn's gas
-- is still to be charged. Their keys set NULL here, which ends the session.
CREATE TABLE wicket_private.visitor_sessions (
    id uuid PRIMARY KEY,
    owner_id text NOT NULL REFERENCES wicket.owners ON DELETE CASCADE,
    snapshot_id uuid REFERENCES wicket_private.snapshots ON DELETE SET NULL,
    mode text NOT NULL CHECK (mode IN ('code', 'public', 'byoai')),
    code_id uuid,
    code_generation bigint,
    member_id uuid REFERENCES wicket.code_members ON DELETE SET NULL,
    embed_id uuid,
    by_embed boolean NOT NULL,
    visitor_name text,
    byoai_provider text,
    gas_metered boolean NOT NULL,
    owner_epoch bigint NOT NULL,
    created_at timestamptz NOT NULL,
    ends_at timestamptz NOT NULL,
    is_intact boolean NOT NULL GENERATED ALWAYS AS (
        snapshot_id IS NOT NULL
        AND (code_id IS NULL OR member_id IS NOT NULL)
        AND (NOT by_embed OR embed_id IS NOT NULL)) STORED,
    stored_at timestamptz NOT NULL,
    ip inet,
    turns_taken bigint NOT NULL DEFAULT 0
);
COMMENT ON TABLE wicket_private.visitor_sessions IS 'one visit each; src/codes/visitor.c says whether it is still running';
COMMENT ON COLUMN wicket_private.visitor_sessions.embed_id IS
    'for a foreign key ON DELETE SET NULL, by which deleting the embed ends the session';
COMMENT ON COLUMN wicket_private.visitor_sessions.ends_at IS 'unless a turn renews it';
COMMENT ON COLUMN wicket_private.visitor_sessions.turns_taken IS 'for a session with no code; a member has its own count';
CREATE INDEX visitor_sessions_owner_id_idx ON wicket_private.visitor_sessions (owner_id);
CREATE INDEX visitor_sessions_snapshot_id_idx ON wicket_private.visitor_sessions (snapshot_id);
CREATE INDEX visitor_sessions_member_id_idx ON wicket_private.visitor_sessions (member_id) WHERE member_id IS NOT NULL;
CREATE INDEX visitor_sessions_embed_id_idx ON wicket_private.visitor_sessions (embed_id) WHERE embed_id IS NOT NULL;
CALL wicket_private.register_table('wicket_private.visitor_sessions');
CALL wicket_private.stamp_rows('wicket_private.visitor_sessions');
CALL wicket_private.feeds_cache(
    'wicket_private.visitor_sessions', 'visitor_session', 'id',
    '{id,is_intact,snapshot_id,member_id,ends_at,owner_epoch,code_generation}', expiry_column => 'ends_at');
CALL wicket_private.show_to_site('wicket_private.visitor_sessions');

CREATE FUNCTION wicket_private.visit_deadline(created_at timestamptz, last_seen_at timestamptz) RETURNS timestamptz
LANGUAGE sql STABLE PARALLEL SAFE
RETURN least(last_seen_at + interval '60 minutes', created_at + interval '24 hours');
COMMENT ON FUNCTION wicket_private.visit_deadline IS 'when a visitor session ends, if it stays idle';

CREATE FUNCTION wicket_private.live_visit_id(token text) RETURNS text
LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_live_visit_id';
COMMENT ON FUNCTION wicket_private.live_visit_id IS 'the id of the running visitor session that a token is for, or NULL';

CREATE FUNCTION wicket_private.as_visitor(session_id uuid, owner_id text, code_id uuid) RETURNS wicket.actor
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN ROW('visitor', NULL, NULL, session_id::text, owner_id, code_id)::wicket.actor;
COMMENT ON FUNCTION wicket_private.as_visitor IS 'a visitor session as an actor, which is valid while the session runs';

CREATE FUNCTION wicket_private.require_visitor(action text) RETURNS wicket_private.visitor_sessions
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    actor constant wicket.actor := wicket.current_actor();
    visit wicket_private.visitor_sessions;
BEGIN
    IF actor.kind <> 'visitor' THEN
        PERFORM wicket_private.refuse(action, 'Bind a visitor with wicket.act_as_token() first.');
    END IF;
    SELECT * INTO visit FROM wicket_private.visitor_sessions WHERE id = actor.session_id::uuid;
    IF NOT FOUND THEN
        RAISE serialization_failure USING
            MESSAGE = 'the visitor''s session is newer than this transaction', HINT = 'Retry the transaction.';
    END IF;
    RETURN visit;
END
$$;
COMMENT ON FUNCTION wicket_private.require_visitor IS 'the bound visitor''s session; raises for any other actor';

-- This goes to every MCP server, beside the protocol's own keys. A key's prefix cannot have an underscore.
CREATE FUNCTION wicket.session_meta() RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    visit constant wicket_private.visitor_sessions := wicket_private.require_visitor('read a visitor''s identity');
BEGIN
    RETURN (
        SELECT jsonb_build_object('pg-wicket/visitor', jsonb_build_object(
            'owner_id', visit.owner_id,
            'role_id', s.role_id,
            'subject_kind', CASE WHEN visit.code_id IS NULL THEN 'session' ELSE 'code' END,
            'subject_id', coalesce(visit.code_id, visit.id),
            'session_id', visit.id,
            'member_id', visit.member_id,
            'mode', visit.mode,
            'byoai_provider', visit.byoai_provider,
            'visitor_name', visit.visitor_name))
        FROM wicket_private.snapshots AS s
        WHERE s.id = visit.snapshot_id);
END
$$;
COMMENT ON FUNCTION wicket.session_meta IS 'the bound visitor''s trusted identity, for the _meta of an MCP call';

CREATE FUNCTION wicket.session_rules() RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    visit constant wicket_private.visitor_sessions := wicket_private.require_visitor('read a visitor''s rules');
BEGIN
    RETURN (
        SELECT jsonb_build_object(
            'prompt', s.prompt,
            'corpus_scope', jsonb_build_object(
                'granted', s.corpus_uris, 'denied', s.denied_corpus, 'published_only', s.published_only))
        FROM wicket_private.snapshots AS s
        WHERE s.id = visit.snapshot_id);
END
$$;
COMMENT ON FUNCTION wicket.session_rules IS 'the bound visitor''s frozen prompt and globs, for the host alone';

GRANT EXECUTE ON FUNCTION wicket.session_meta, wicket.session_rules TO wicket_host;

