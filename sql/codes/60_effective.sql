CREATE FUNCTION wicket.snapshot_effective(code_id uuid) RETURNS TABLE (kind text, name text, detail jsonb)
LANGUAGE c STABLE PARALLEL SAFE ROWS 50 AS 'MODULE_PATHNAME', 'wicket_code_effective';
COMMENT ON FUNCTION wicket.snapshot_effective(uuid) IS 'the capabilities, skills and MCP servers that a code gives now';

CREATE FUNCTION wicket.explain_capability(code_id uuid, capability_id text, OUT allowed boolean, OUT reason text)
LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_explain_capability';
COMMENT ON FUNCTION wicket.explain_capability IS 'whether a code gives a capability now, and why';

GRANT EXECUTE ON FUNCTION wicket.snapshot_effective(uuid), wicket.explain_capability TO wicket_host;

CREATE FUNCTION wicket.snapshot_effective() RETURNS TABLE (kind text, name text, detail jsonb)
LANGUAGE c STABLE PARALLEL SAFE ROWS 50 AS 'MODULE_PATHNAME', 'wicket_visitor_effective';
COMMENT ON FUNCTION wicket.snapshot_effective() IS 'what the bound visitor has now; only the host sees detail';

CREATE FUNCTION wicket.can_use(capability_id text) RETURNS boolean
LANGUAGE c STABLE PARALLEL SAFE COST 5 AS 'MODULE_PATHNAME', 'wicket_can_use';
COMMENT ON FUNCTION wicket.can_use IS 'may the bound visitor use this capability now? Takes no quota';

GRANT EXECUTE ON FUNCTION wicket.snapshot_effective(), wicket.can_use TO wicket_client;

