-- These policies hide nothing that the permissive ones show. No index can answer
-- those, and these let a user of a few groups list what it sees without reading
-- every row.

CREATE FUNCTION wicket_private.search_floor_support(internal) RETURNS internal
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'wicket_search_floor_support';
COMMENT ON FUNCTION wicket_private.search_floor_support IS 'marks a plan as made for one size of actor';

CREATE FUNCTION wicket_private.search_floor(for_users boolean) RETURNS text
LANGUAGE c STABLE STRICT PARALLEL SAFE SUPPORT wicket_private.search_floor_support
AS 'MODULE_PATHNAME', 'wicket_search_floor';
COMMENT ON FUNCTION wicket_private.search_floor IS
    'NULL for a bound user who sees few groups, or few users; else the empty string, which sorts before every id';

CREATE FUNCTION wicket_private.groups_to_search(as_admin boolean) RETURNS text[]
LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_groups_to_search';
COMMENT ON FUNCTION wicket_private.groups_to_search IS
    'for a bound user who sees few groups, those in which it has a grant, or a role';

CREATE FUNCTION wicket_private.users_to_search() RETURNS text[]
LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_users_to_search';
COMMENT ON FUNCTION wicket_private.users_to_search IS 'the bound user, and those with a grant in the few groups that it administers';

GRANT EXECUTE ON FUNCTION
    wicket_private.search_floor, wicket_private.groups_to_search, wicket_private.users_to_search
TO wicket_client;

CREATE POLICY by_index ON wicket.users AS RESTRICTIVE FOR SELECT
USING (id >= wicket_private.search_floor(for_users => true)
       OR id = ANY (wicket_private.users_to_search()));

CREATE POLICY by_index ON wicket.agent_groups AS RESTRICTIVE FOR SELECT
USING (id >= wicket_private.search_floor(for_users => false)
       OR id = ANY (wicket_private.groups_to_search(as_admin => false)));

CREATE POLICY by_index ON wicket.agent_group_members AS RESTRICTIVE FOR SELECT
USING (agent_group_id >= wicket_private.search_floor(for_users => false)
       OR agent_group_id = ANY (wicket_private.groups_to_search(as_admin => true))
       OR user_id = (SELECT wicket_private.bound_user()));

CREATE POLICY by_index ON wicket.user_roles AS RESTRICTIVE FOR SELECT
USING (user_id >= wicket_private.search_floor(for_users => false)
       OR agent_group_id = ANY (wicket_private.groups_to_search(as_admin => true))
       OR user_id = (SELECT wicket_private.bound_user()));
