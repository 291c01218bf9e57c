-- A row outlives the code, the member and the session that it names, so those have no foreign keys.
CREATE TABLE wicket.capability_calls (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    owner_id text NOT NULL REFERENCES wicket.owners ON DELETE CASCADE,
    code_id uuid,
    member_id uuid,
    session_id uuid NOT NULL,
    capability_id text NOT NULL,
    called_at timestamptz NOT NULL DEFAULT clock_timestamp()
);
COMMENT ON TABLE wicket.capability_calls IS 'every allowed use of a capability; deleting rows gives no quota back';
CREATE INDEX capability_calls_owner_id_idx ON wicket.capability_calls (owner_id, called_at);
CALL wicket_private.register_table('wicket.capability_calls');
CALL wicket_private.stamp_rows('wicket.capability_calls');
CALL wicket_private.show_to_site('wicket.capability_calls');
GRANT DELETE ON wicket.capability_calls TO wicket_admin;

CREATE FUNCTION wicket_private.record_call(capability_id text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    visit constant wicket_private.visitor_sessions := wicket_private.require_visitor('use a capability');
BEGIN
    INSERT INTO wicket.capability_calls (owner_id, code_id, member_id, session_id, capability_id)
    VALUES (visit.owner_id, visit.code_id, visit.member_id, visit.id, capability_id);
END
$$;
COMMENT ON FUNCTION wicket_private.record_call IS 'records a use by the bound visitor; raises if its session has ended meanwhile';

CREATE FUNCTION wicket.prune_capability_calls(before timestamptz) RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    removed bigint;
BEGIN
    PERFORM wicket_private.begin_pruning('capability calls', before);
    DELETE FROM wicket.capability_calls
    WHERE id IN (SELECT id FROM wicket.capability_calls WHERE called_at < before FOR UPDATE SKIP LOCKED);
    GET DIAGNOSTICS removed = ROW_COUNT;
    RETURN wicket_private.end_pruning('capability_calls', before, removed);
END
$$;
COMMENT ON FUNCTION wicket.prune_capability_calls IS 'removes the calls made before a time, records that, and returns how many';
GRANT EXECUTE ON FUNCTION wicket.prune_capability_calls TO wicket_admin;
