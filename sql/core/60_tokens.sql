CREATE TABLE wicket_private.tokens (
    hash bytea PRIMARY KEY,
    kind text NOT NULL,
    user_id text,
    agent_group_id text,
    session_id text,
    owner_id text,
    code_id uuid,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    expires_at timestamptz NOT NULL,
    stored_at timestamptz NOT NULL,
    parent_hash bytea,
    limits jsonb
);
COMMENT ON TABLE wicket_private.tokens IS 'the hash of each token, and its actor; deleting the row ends it';
COMMENT ON COLUMN wicket_private.tokens.parent_hash IS 'the token under which it was issued, and with which it ends';
COMMENT ON COLUMN wicket_private.tokens.limits IS 'its own and its ancestors''; src/core/token_limits.c has the form';
CREATE INDEX tokens_expires_at_idx ON wicket_private.tokens (expires_at);
CALL wicket_private.register_table('wicket_private.tokens');
CALL wicket_private.stamp_rows('wicket_private.tokens');
CALL wicket_private.feeds_cache('wicket_private.tokens', 'token', 'hash', expiry_column => 'expires_at');

-- The argument is the condition that pairs a "token" with the "ended" row.
CREATE FUNCTION wicket_private.end_tokens() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format('DELETE FROM wicket_private.tokens AS token USING %s AS ended WHERE %s',
                   CASE TG_OP WHEN 'TRUNCATE' THEN TG_RELID::regclass::text ELSE '(SELECT ($1).*)' END, TG_ARGV[0])
    USING OLD;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.end_tokens IS 'trigger: deletes the tokens that rest on a row, so that nothing can revive them';

-- For a table to which the tokens can have no foreign key.
CREATE PROCEDURE wicket_private.tokens_end_with(tbl regclass, condition text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format('CREATE TRIGGER end_tokens AFTER DELETE ON %1$s FOR EACH ROW
                    EXECUTE FUNCTION wicket_private.end_tokens(%2$L);
                    CREATE TRIGGER end_all_tokens BEFORE TRUNCATE ON %1$s
                    EXECUTE FUNCTION wicket_private.end_tokens(%2$L)', tbl, condition);
END
$$;
COMMENT ON PROCEDURE wicket_private.tokens_end_with IS 'install: removing a row ends the tokens that meet the condition';

CREATE FUNCTION wicket_private.token_hash(token text) RETURNS bytea
LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_token_hash';
COMMENT ON FUNCTION wicket_private.token_hash IS 'the key under which a token or a member key is stored';

CREATE FUNCTION wicket_private.bound_token_hash() RETURNS bytea
LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_bound_token_hash';
COMMENT ON FUNCTION wicket_private.bound_token_hash IS 'the hash of the token that bound the current actor, if one did';

CREATE FUNCTION wicket_private.max_token_depth() RETURNS integer
LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_max_token_depth';
COMMENT ON FUNCTION wicket_private.max_token_depth IS 'how many tokens a chain may have';

CREATE FUNCTION wicket_private.token_chain(hash bytea) RETURNS bytea[]
LANGUAGE c STABLE STRICT PARALLEL SAFE COST 5 AS 'MODULE_PATHNAME', 'wicket_token_chain';
COMMENT ON FUNCTION wicket_private.token_chain IS 'a token and those above it; NULL if one of them has ended';

CREATE FUNCTION wicket_private.token_id(hash bytea) RETURNS uuid
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_token_id';
COMMENT ON FUNCTION wicket_private.token_id IS 'the name by which a token is listed, which cannot bind it';

CREATE FUNCTION wicket_private.bound_limits() RETURNS jsonb
LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_bound_limits';
COMMENT ON FUNCTION wicket_private.bound_limits IS 'the limits under which the current actor is bound, if any';

CREATE FUNCTION wicket_private.limit_set(names text[], what text, within jsonb DEFAULT NULL) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF names IS NULL THEN
        RETURN within;
    END IF;
    PERFORM wicket_private.check_list_length(names, what);
    RETURN (SELECT coalesce(jsonb_object_agg(name, true) FILTER (WHERE within IS NULL OR within ? name), '{}')
            FROM unnest(names) AS name WHERE wicket_private.check_id(name, what));
END
$$;
COMMENT ON FUNCTION wicket_private.limit_set IS 'those of the names that are within a set, as a set; NULL is everything';

CREATE FUNCTION wicket_private.narrow_limits(limits jsonb, permissions text[], actions text[], agent_group_ids text[])
RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN nullif(coalesce(limits, '{}') || jsonb_strip_nulls(jsonb_build_object(
    'permissions', wicket_private.limit_set(
        CASE WHEN permissions IS NOT NULL THEN wicket_private.permission_names(permissions) END, 'permission', limits -> 'permissions'),
    'actions', wicket_private.limit_set(actions, 'action name', limits -> 'actions'),
    'groups', coalesce(limits -> 'groups', '[]') || wicket_private.limit_set(agent_group_ids, 'agent group id'))), '{}');
COMMENT ON FUNCTION wicket_private.narrow_limits IS 'what is left of some limits under further ones';

CREATE FUNCTION wicket_private.adds_own_rights(limits jsonb, than jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN limits -> 'own_rights' IS NOT NULL AND than -> 'own_rights' IS NULL;
COMMENT ON FUNCTION wicket_private.adds_own_rights IS 'do the first limits free an agent of its user, where the second do not?';

CREATE FUNCTION wicket_private.is_no_wider(limits jsonb, than jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN NOT wicket_private.adds_own_rights(limits, than)
   AND NOT EXISTS (SELECT FROM jsonb_each(than) AS allowed
                   WHERE jsonb_typeof(allowed.value) = 'object' AND (allowed.value @> (limits -> allowed.key)) IS NOT TRUE)
   AND NOT EXISTS (SELECT jsonb_array_elements(than -> 'groups') EXCEPT SELECT jsonb_array_elements(limits -> 'groups'));
COMMENT ON FUNCTION wicket_private.is_no_wider IS 'do the first limits leave an actor no more than the second, in any tree of groups?';

-- The first test spares an actor with no token the subqueries of the second.
CREATE FUNCTION wicket_private.is_limited() RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN wicket_private.bound_limits() IS NOT NULL AND NOT wicket_private.is_no_wider('{}', wicket_private.bound_limits());
COMMENT ON FUNCTION wicket_private.is_limited IS 'does a token leave the current actor less than it would hold?';

CREATE FUNCTION wicket_private.mint_token(
    actor wicket.actor, expires_at timestamptz, parent_hash bytea DEFAULT NULL, limits jsonb DEFAULT NULL)
RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    token constant text := wicket_private.new_secret('t');
BEGIN
    INSERT INTO wicket_private.tokens (
        hash, kind, user_id, agent_group_id, session_id, owner_id, code_id, expires_at, parent_hash, limits)
    VALUES (wicket_private.token_hash(token), actor.kind, actor.user_id, actor.agent_group_id,
            actor.session_id, actor.owner_id, actor.code_id, expires_at, parent_hash, limits);
    RETURN token;
END
$$;
COMMENT ON FUNCTION wicket_private.mint_token IS 'stores a new token for any actor and returns it';

CREATE FUNCTION wicket_private.issues_tokens(actor_kind text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN actor_kind IN ('user', 'agent');
COMMENT ON FUNCTION wicket_private.issues_tokens IS 'do such actors issue, list and end tokens of their own?';

CREATE FUNCTION wicket.issue_token(
    expires_in interval DEFAULT '1 hour', permissions text[] DEFAULT NULL, actions text[] DEFAULT NULL,
    agent_group_ids text[] DEFAULT NULL)
RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    actor constant wicket.actor := wicket.current_actor();
    parent constant bytea := wicket_private.bound_token_hash();
BEGIN
    IF actor.kind = 'visitor' THEN
        PERFORM wicket_private.refuse('issue a token for a visitor', 'A visitor has its session''s token.');
    ELSIF NOT wicket_private.issues_tokens(actor.kind) THEN
        RAISE invalid_authorization_specification USING
            MESSAGE = 'no user or agent is bound',
            HINT = 'Call wicket.act_as_user() or wicket.act_as_agent() first, in the same transaction.';
    END IF;
    PERFORM wicket_private.check_duration(expires_in, 'expires_in');
    IF cardinality(wicket_private.token_chain(parent)) >= wicket_private.max_token_depth() THEN
        RAISE program_limit_exceeded USING
            MESSAGE = format('tokens cannot be nested more than %s deep', wicket_private.max_token_depth()),
            HINT = 'Issue it under a token nearer to the first.';
    END IF;
    RETURN wicket_private.mint_token(
        actor, least(clock_timestamp() + expires_in, (SELECT t.expires_at FROM wicket_private.tokens AS t WHERE t.hash = parent)),
        parent, wicket_private.narrow_limits(wicket_private.bound_limits(), permissions, actions, agent_group_ids));
END
$$;
COMMENT ON FUNCTION wicket.issue_token IS 'makes a token for the bound user or agent, with its rights or fewer; it is shown only once';

CREATE FUNCTION wicket_private.revoke_hash(revoked bytea) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    holder wicket.actor;
BEGIN
    DELETE FROM wicket_private.tokens WHERE hash = revoked
    RETURNING kind, user_id, agent_group_id, session_id, owner_id, code_id INTO holder;
    IF FOUND THEN
        EXECUTE format('SELECT %s($1, $2)', wicket_private.hook('token_revoked')) USING holder, wicket_private.token_id(revoked)::text;
    END IF;
    RETURN holder.kind IS NOT NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.revoke_hash IS 'ends a token, and what was asked for under it; false if there was none';

CREATE FUNCTION wicket.revoke_token(token text) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN wicket_private.revoke_hash(wicket_private.token_hash(token));
END
$$;
COMMENT ON FUNCTION wicket.revoke_token IS 'ends a token and those issued under it, in open transactions too; false if there was none';

CREATE FUNCTION wicket.act_as_token(token text) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'wicket_bind_token';
COMMENT ON FUNCTION wicket.act_as_token IS 'binds the token''s actor until the transaction ends';

GRANT EXECUTE ON FUNCTION wicket.issue_token TO wicket_host;
GRANT EXECUTE ON FUNCTION
    wicket.act_as_token, wicket.revoke_token, wicket_private.bound_limits, wicket_private.bound_token_hash,
    wicket_private.is_limited, wicket_private.is_no_wider, wicket_private.adds_own_rights
TO wicket_client;

CREATE FUNCTION wicket_private.prune_tokens(max_rows integer DEFAULT NULL) RETURNS bigint
LANGUAGE sql
BEGIN ATOMIC
    WITH pruned AS (
        DELETE FROM wicket_private.tokens
        WHERE hash = ANY (ARRAY(SELECT hash FROM wicket_private.tokens WHERE expires_at < (SELECT clock_timestamp())
                                ORDER BY expires_at LIMIT max_rows FOR UPDATE SKIP LOCKED))
        RETURNING 1)
    SELECT count(*) FROM pruned;
END;
COMMENT ON FUNCTION wicket_private.prune_tokens IS 'removes expired tokens, waiting for no one, and returns how many';
