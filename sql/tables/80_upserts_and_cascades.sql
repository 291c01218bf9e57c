-- What src/tables/upsert.c and src/tables/cascade.c add to a plan.

CREATE FUNCTION wicket_private.refuse_hidden_row(tbl regclass) RETURNS boolean
LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_refuse_hidden_row';
COMMENT ON FUNCTION wicket_private.refuse_hidden_row IS 'raises 42501: a statement reached a row that the actor may not write';

CREATE FUNCTION wicket_private.cascade_is_exempt() RETURNS boolean
LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_cascade_is_exempt';
COMMENT ON FUNCTION wicket_private.cascade_is_exempt IS 'may the running statement''s foreign key actions change any row?';

CREATE FUNCTION wicket_private.cascade_follows_group(agent_group_id text, is_new_row boolean) RETURNS boolean
LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_cascade_follows_group';
COMMENT ON FUNCTION wicket_private.cascade_follows_group IS 'has the running statement deleted the group of this row?';

CREATE FUNCTION wicket_private.cascade_needs_actor() RETURNS trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'wicket_cascade_needs_actor';
COMMENT ON FUNCTION wicket_private.cascade_needs_actor IS 'trigger: a foreign key''s action raises 28000 if there is no actor';
GRANT EXECUTE ON FUNCTION wicket_private.cascade_needs_actor TO wicket_admin;
