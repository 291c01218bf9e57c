-- The denials are columns, so that they arrive in the row whose insertion freezes them.
CREATE TABLE wicket.access_codes (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    owner_id text NOT NULL,
    assumed_role_id uuid NOT NULL,
    slug text COLLATE "C" NOT NULL UNIQUE DEFAULT wicket_private.new_slug()
        CONSTRAINT slug_is_url_safe CHECK (slug ~ '^[a-z0-9_-]{1,64}$'),
    label text CHECK (label IS NULL OR wicket_private.check_id(label, 'label')),
    status text NOT NULL DEFAULT 'active' CONSTRAINT status_is_known CHECK (status IN ('active', 'revoked')),
    expires_at timestamptz,
    max_members integer,
    max_turns integer,
    turns_per_period integer,
    period interval,
    quotas jsonb NOT NULL DEFAULT '{}',
    deny_capabilities text[] NOT NULL DEFAULT '{}',
    deny_skill_ids uuid[] NOT NULL DEFAULT '{}',
    deny_corpus text[] NOT NULL DEFAULT '{}',
    created_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (owner_id, id),
    FOREIGN KEY (owner_id, assumed_role_id) REFERENCES wicket.roles (owner_id, id) ON DELETE CASCADE
);
COMMENT ON TABLE wicket.access_codes IS 'a frozen role, less some denials, that visitors reach with a secret string';
COMMENT ON COLUMN wicket.access_codes.slug IS 'a public name for links; it admits no one';
COMMENT ON COLUMN wicket.access_codes.max_turns IS 'per member, over all its sessions';
COMMENT ON COLUMN wicket.access_codes.turns_per_period IS 'for the whole code, in any window of length period';
COMMENT ON COLUMN wicket.access_codes.quotas IS 'how often the whole code may use a capability, like {"mail.send": 2}';
CREATE INDEX access_codes_assumed_role_id_idx ON wicket.access_codes (assumed_role_id);
CALL wicket_private.register_tenant_table(
    'wicket.access_codes', 'id', '{id,assumed_role_id,slug,created_at}');
CALL wicket_private.feeds_cache('wicket.access_codes', 'code', 'id');

CREATE TABLE wicket_private.code_secrets (
    code_id uuid PRIMARY KEY REFERENCES wicket.access_codes ON DELETE CASCADE,
    hash bytea UNIQUE,
    generation bigint NOT NULL DEFAULT 0
);
COMMENT ON TABLE wicket_private.code_secrets IS 'the hash of each code''s string; with none, the code admits no one';
COMMENT ON COLUMN wicket_private.code_secrets.generation IS 'moving it ends the code''s sessions';
CALL wicket_private.register_table('wicket_private.code_secrets');
CALL wicket_private.stamp_rows('wicket_private.code_secrets');
CALL wicket_private.feeds_cache('wicket_private.code_secrets', 'code', 'code_id');

CREATE TRIGGER delete_counters AFTER DELETE ON wicket.access_codes FOR EACH ROW
EXECUTE FUNCTION wicket_private.delete_counters();

CREATE TABLE wicket_private.code_usage (
    code_id uuid PRIMARY KEY REFERENCES wicket.access_codes ON DELETE CASCADE,
    members bigint NOT NULL DEFAULT 0,
    turns bigint NOT NULL DEFAULT 0
);
COMMENT ON TABLE wicket_private.code_usage IS 'each code''s seats, and the turns that release 0.1.0 counted; those who enter queue on its row';
CALL wicket_private.register_table('wicket_private.code_usage');
CALL wicket_private.stamp_rows('wicket_private.code_usage');

CREATE TABLE wicket_private.capability_usage (
    code_id uuid REFERENCES wicket.access_codes ON DELETE CASCADE,
    capability_id text,
    used bigint NOT NULL,
    PRIMARY KEY (code_id, capability_id)
);
COMMENT ON TABLE wicket_private.capability_usage IS 'the uses that release 0.1.0 counted; later ones are in charges';
CALL wicket_private.register_table('wicket_private.capability_usage');
CALL wicket_private.stamp_rows('wicket_private.capability_usage');

-- For a row in hand, such as a trigger's. active_code() answers from the cache, for the latest version.
CREATE FUNCTION wicket_private.code_status(code wicket.access_codes) RETURNS text
LANGUAGE sql PARALLEL SAFE
RETURN CASE WHEN code.status = 'active' AND NOT wicket_private.is_unexpired(code.expires_at) THEN 'expired' ELSE code.status END;
COMMENT ON FUNCTION wicket_private.code_status IS 'active, expired or revoked';
GRANT EXECUTE ON FUNCTION wicket_private.code_status TO wicket_client;

-- A code with no string is still active: it keeps what it grants, for when it is rotated.
CREATE FUNCTION wicket_private.active_code(
    code_id uuid, OUT generation bigint, OUT admits boolean, OUT active_until timestamptz, OUT max_members integer,
    OUT max_turns integer, OUT turns_per_period integer, OUT period interval)
LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_active_code';
COMMENT ON FUNCTION wicket_private.active_code IS
    'a code''s latest limits, at any isolation level; NULL if it is unknown, revoked or expired, or its owner disabled';

CREATE FUNCTION wicket_private.check_code_limits() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF TG_OP = 'INSERT' AND wicket_private.code_status(NEW) = 'expired' THEN
        RAISE invalid_parameter_value USING
            MESSAGE = 'expires_at must be in the future',
            DETAIL = format('It was read as %s.', NEW.expires_at),
            HINT = 'A date alone means the start of that day. Use NULL for a code that does not expire.';
    ELSIF (NEW.turns_per_period IS NULL) <> (NEW.period IS NULL) THEN
        RAISE invalid_parameter_value USING
            MESSAGE = 'turns_per_period and period must be given together',
            HINT = 'For 100 turns a day, use 100 and ''1 day''.';
    ELSIF jsonb_typeof(NEW.quotas) <> 'object' OR jsonb_path_exists(
        NEW.quotas, 'strict $.* ? (@.type() != "number" || @ < 0 || @ > 2147483647 || @ != @.floor())', silent => true)
    THEN
        RAISE invalid_parameter_value USING
            MESSAGE = 'quotas must map capability ids to whole numbers from 0 to 2147483647',
            HINT = 'Write it like {"calendar.book": 2}.';
    END IF;
    PERFORM wicket_private.check_duration(NEW.period, 'period') WHERE nullif(NEW.period::text, OLD.period::text) IS NOT NULL;

    -- A misspelt quota would leave the real capability unlimited.
    PERFORM wicket_private.require_capabilities(
        ARRAY(SELECT id FROM jsonb_object_keys(NEW.quotas) AS id WHERE (OLD.quotas ? id) IS NOT TRUE), '22023');
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.check_code_limits IS 'trigger: refuses limits that make no sense';

-- An AFTER trigger, so that the policies refuse another site's user before these errors can tell it anything.
CREATE TRIGGER check_limits AFTER INSERT OR UPDATE ON wicket.access_codes FOR EACH ROW
EXECUTE FUNCTION wicket_private.check_code_limits();
CREATE TRIGGER check_signs AFTER INSERT OR UPDATE ON wicket.access_codes FOR EACH ROW
WHEN (least(NEW.max_members, NEW.max_turns, NEW.turns_per_period) < 0)
EXECUTE FUNCTION wicket_private.refuse_negative_limit('max_members, max_turns and turns_per_period');

CREATE TRIGGER revoked_is_final BEFORE UPDATE ON wicket.access_codes FOR EACH ROW
WHEN (OLD.status = 'revoked' AND NEW.status <> 'revoked')
EXECUTE FUNCTION wicket_private.refuse_change('a revoked code cannot be made active again', 'Issue a new code.');

CREATE FUNCTION wicket_private.end_code_sessions(code uuid) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    UPDATE wicket_private.code_secrets SET generation = generation + 1 WHERE code_id = code;
END
$$;
COMMENT ON FUNCTION wicket_private.end_code_sessions IS 'ends a code''s sessions, and keeps its string';

CREATE FUNCTION wicket_private.end_expired_sessions() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.end_code_sessions(NEW.id);
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.end_expired_sessions IS 'trigger: extending an expired code revives none of its sessions';

CREATE TRIGGER end_expired_sessions AFTER UPDATE ON wicket.access_codes FOR EACH ROW
WHEN (NEW.expires_at IS DISTINCT FROM OLD.expires_at AND wicket_private.code_status(OLD) = 'expired')
EXECUTE FUNCTION wicket_private.end_expired_sessions();

-- On the code rather than the role: the cascade has locked the code's latest version.
CREATE FUNCTION wicket_private.keep_role_of_active_code() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM wicket.roles WHERE id = OLD.assumed_role_id) THEN
        RAISE foreign_key_violation USING
            MESSAGE = 'a role with active codes cannot be deleted',
            DETAIL = format('Code %s is active.', OLD.id),
            HINT = 'Revoke its codes with wicket.revoke_code() first.';
    END IF;
    RETURN OLD;
END
$$;
COMMENT ON FUNCTION wicket_private.keep_role_of_active_code IS 'trigger: only inactive codes go with their role';

CREATE TRIGGER keep_role BEFORE DELETE ON wicket.access_codes FOR EACH ROW
WHEN (wicket_private.code_status(OLD) = 'active')
EXECUTE FUNCTION wicket_private.keep_role_of_active_code();

