-- Who sees a token, and may end it.

CREATE FUNCTION wicket_private.visible_tokens()
RETURNS TABLE (id uuid, parent_id uuid, actor wicket.actor, limits jsonb, created_at timestamptz, expires_at timestamptz)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT wicket_private.token_id(t.hash), wicket_private.token_id(t.parent_hash), holder, t.limits, t.created_at, t.expires_at
    FROM wicket_private.tokens AS t,
         LATERAL (SELECT ROW(t.kind, t.user_id, t.agent_group_id, t.session_id, NULL, NULL)::wicket.actor) AS h (holder)
    WHERE wicket_private.issues_tokens(t.kind) AND wicket_private.token_chain(t.hash) IS NOT NULL AND wicket_private.actor_is_valid(holder)
      AND (wicket_private.is_operator() OR wicket_private.is_unbound_host()
           OR wicket_private.holds('manage', t.agent_group_id)
           OR wicket_private.bound_token_hash() = ANY (wicket_private.token_chain(t.hash))
           OR (t.user_id = wicket_private.bound_user() AND NOT wicket_private.is_limited()
               AND NOT wicket_private.adds_own_rights(t.limits, wicket_private.bound_limits()))
           OR (holder = wicket.current_actor() AND wicket_private.bound_limits() -> 'token' IS NULL
               AND wicket_private.is_no_wider(t.limits, wicket_private.bound_limits())));
END;
COMMENT ON FUNCTION wicket_private.visible_tokens IS
    'the live tokens of the current actor and of the agents that it manages; under a token, those issued under it';

CREATE FUNCTION wicket_private.limit_names(limit_set jsonb) RETURNS text[]
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE RETURN ARRAY(SELECT name FROM jsonb_object_keys(limit_set) AS name ORDER BY name);
COMMENT ON FUNCTION wicket_private.limit_names IS 'one of a token''s limits as an array';

CREATE FUNCTION wicket_private.limits_cover_group(limits jsonb, agent_group_id text) RETURNS boolean
LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_limits_cover_group';
COMMENT ON FUNCTION wicket_private.limits_cover_group IS 'do a token''s limits leave it the group, which need not exist?';

CREATE FUNCTION wicket_private.covered_groups(limits jsonb) RETURNS text[]
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE WHEN limits ? 'groups' THEN ARRAY(
    SELECT DISTINCT id FROM jsonb_array_elements(limits -> 'groups') AS listed, jsonb_object_keys(listed) AS id
    WHERE wicket_private.limits_cover_group(limits, id) ORDER BY id) END;
COMMENT ON FUNCTION wicket_private.covered_groups IS 'the groups named in a chain of tokens that each of its lists covers';

CREATE VIEW wicket.tokens WITH (security_invoker) AS
SELECT id, parent_id, (actor).kind, (actor).user_id, (actor).agent_group_id, (actor).session_id,
       (limits ? 'own_rights') IS TRUE AS own_rights,
       wicket_private.limit_names(limits -> 'permissions') AS permissions,
       wicket_private.limit_names(limits -> 'actions') AS actions,
       wicket_private.covered_groups(limits) AS agent_group_ids,
       created_at, expires_at
FROM wicket_private.visible_tokens();
COMMENT ON VIEW wicket.tokens IS 'the live tokens of users and agents, without their secrets';
GRANT SELECT ON wicket.tokens TO wicket_client;
GRANT EXECUTE ON FUNCTION
    wicket_private.visible_tokens, wicket_private.limit_names, wicket_private.limits_cover_group, wicket_private.covered_groups
TO wicket_client;

CREATE FUNCTION wicket.end_token(id uuid) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN wicket_private.revoke_hash((
        SELECT hash FROM wicket_private.tokens
        WHERE wicket_private.token_id(hash) = (SELECT t.id FROM wicket.tokens AS t WHERE t.id = end_token.id)));
END
$$;
COMMENT ON FUNCTION wicket.end_token IS 'ends a token that wicket.tokens lists, and those issued under it; false for any other';
GRANT EXECUTE ON FUNCTION wicket.end_token TO wicket_client;
