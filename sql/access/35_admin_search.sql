-- These policies hide nothing that the permissive ones show. No index can answer
-- those, and these let a user of a few groups list what it sees without reading
-- every row.

CREATE FUNCTION wicket_private.search_floor_support(internal) RETURNS internal
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'wicket_search_floor_support';
COMMENT ON FUNCTION wicket_private.search_floor_support IS 'marks a plan as made for one size of actor';

CREATE FUNCTION wicket_private.search_floor(sought text) RETURNS text
LANGUAGE c STABLE STRICT PARALLEL SAFE SUPPORT wicket_private.search_floor_support
AS 'MODULE_PATHNAME', 'wicket_search_floor';
COMMENT ON FUNCTION wicket_private.search_floor IS
    'NULL if search_keys lists all that the actor sees; else the empty string, which sorts before every id';

CREATE FUNCTION wicket_private.search_keys(sought text) RETURNS text[]
LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_search_keys';
COMMENT ON FUNCTION wicket_private.search_keys IS
    'if they are few, the bound user''s groups, those that it administers, or it and the users with a grant in those';

GRANT EXECUTE ON FUNCTION wicket_private.search_floor, wicket_private.search_keys TO wicket_client;

CREATE POLICY by_index ON wicket.users AS RESTRICTIVE FOR SELECT
USING (id >= wicket_private.search_floor('users') OR id = ANY (wicket_private.search_keys('users')));

CREATE POLICY by_index ON wicket.agent_groups AS RESTRICTIVE FOR SELECT
USING (id >= wicket_private.search_floor('groups') OR id = ANY (wicket_private.search_keys('groups')));

CREATE POLICY by_index ON wicket.agent_group_members AS RESTRICTIVE FOR SELECT
USING (agent_group_id >= wicket_private.search_floor('administered groups')
       OR agent_group_id = ANY (wicket_private.search_keys('administered groups'))
       OR user_id = (SELECT wicket_private.bound_user()));

CREATE POLICY by_index ON wicket.user_roles AS RESTRICTIVE FOR SELECT
USING (user_id >= wicket_private.search_floor('administered groups')
       OR agent_group_id = ANY (wicket_private.search_keys('administered groups'))
       OR user_id = (SELECT wicket_private.bound_user()));
