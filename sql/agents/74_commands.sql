CREATE TABLE wicket_private.defined_commands (
    name text PRIMARY KEY,
    resource text NOT NULL,
    handler text NOT NULL,
    handler_owner text NOT NULL,
    needs_approval boolean NOT NULL
);
COMMENT ON TABLE wicket_private.defined_commands IS 'the host''s own commands; a handler is named as schema.function';
COMMENT ON COLUMN wicket_private.defined_commands.handler_owner IS 'a function of that name with another owner is not used';
CALL wicket_private.register_table('wicket_private.defined_commands');
CALL wicket_private.stamp_rows('wicket_private.defined_commands');
CALL wicket_private.audit_changes('wicket_private.defined_commands', 'name');

CREATE FUNCTION wicket_private.only_reads(command_name text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN command_name ~ '-(list|get)$';
COMMENT ON FUNCTION wicket_private.only_reads IS 'does a command''s name say that it changes nothing?';
GRANT EXECUTE ON FUNCTION wicket_private.only_reads TO wicket_host;

CREATE VIEW wicket.commands AS
SELECT r.name || '-' || verb AS name, r.name AS resource, verb, NOT wicket_private.only_reads(r.name || '-' || verb) AS needs_approval,
       NULL AS handler, NULL AS handler_owner
FROM wicket_private.resources AS r, unnest('{list,get,create,update,delete}'::text[]) AS verb
WHERE r.tbl IS NOT NULL
UNION ALL
SELECT name, resource, NULL, needs_approval, handler, handler_owner FROM wicket_private.defined_commands;
COMMENT ON VIEW wicket.commands IS 'what wicket.dispatch() runs: a built-in command has a verb, the host''s a handler';
GRANT SELECT ON wicket.commands TO wicket_host;

CREATE FUNCTION wicket_private.begin_command_change(name text) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    folded constant text := wicket_private.fold_name(name);
BEGIN
    PERFORM wicket_private.require_operator('change the commands'), wicket_private.check_id(folded, 'command name');
    IF EXISTS (SELECT FROM wicket.commands AS c WHERE c.name = folded AND c.handler IS NULL) THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('command "%s" is built in', folded), HINT = 'Give your own command another name.';
    END IF;
    RETURN folded;
END
$$;
COMMENT ON FUNCTION wicket_private.begin_command_change IS 'checks the actor''s right and the name; returns it as stored';

CREATE FUNCTION wicket.define_command(name text, resource text, handler regproc, needs_approval boolean) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    command_name constant text := wicket_private.begin_command_change(name);
    resource_name constant text := wicket_private.fold_name(resource);
    handler_name constant text := wicket_private.qualified_name(handler);
BEGIN
    PERFORM wicket_private.check_id(resource_name, 'resource name');
    IF handler IS NULL OR needs_approval IS NULL THEN
        RAISE invalid_parameter_value USING
            MESSAGE = 'handler and needs_approval must not be null',
            HINT = 'Name a function, and pass true if it changes anything.';
    END IF;

    INSERT INTO wicket_private.defined_commands (name, resource, handler, handler_owner, needs_approval)
    VALUES (command_name, resource_name, handler_name, wicket_private.callback_owner('handler', handler_name), needs_approval)
    ON CONFLICT ON CONSTRAINT defined_commands_pkey DO UPDATE
    SET resource = excluded.resource, handler = excluded.handler, handler_owner = excluded.handler_owner,
        needs_approval = excluded.needs_approval;
END
$$;
COMMENT ON FUNCTION wicket.define_command IS 'adds a command of the host''s own to wicket.dispatch(), or replaces it';

CREATE FUNCTION wicket.drop_command(name text) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    command_name constant text := wicket_private.begin_command_change(name);
BEGIN
    DELETE FROM wicket_private.defined_commands AS c WHERE c.name = command_name;
    IF NOT FOUND THEN
        RETURN false;
    END IF;
    PERFORM wicket_private.end_approval(a.id) FROM wicket.approvals AS a
    WHERE wicket_private.is_live(a.status) AND a.action = 'commands.run' AND a.payload ->> 'command' = command_name;
    RETURN true;
END
$$;
COMMENT ON FUNCTION wicket.drop_command IS 'removes one of the host''s commands and ends its approvals; false if there was none';

GRANT EXECUTE ON FUNCTION wicket.define_command, wicket.drop_command TO wicket_admin;

CREATE FUNCTION wicket_private.run_handler(handler text, handler_owner text, actor wicket.actor, args jsonb) RETURNS jsonb
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'wicket_run_handler';
COMMENT ON FUNCTION wicket_private.run_handler IS 'calls a command''s handler, as the handler''s owner';
