-- Only the operator's changes are stored. A restore installs the extension
-- afresh, and would bring back a built-in row that had been deleted.
CREATE TABLE wicket_private.slash_command_changes (
    command text PRIMARY KEY,
    kind text
);
COMMENT ON TABLE wicket_private.slash_command_changes IS 'changes to the built-in lists; a NULL kind takes a command off them';
CALL wicket_private.register_table('wicket_private.slash_command_changes');
CALL wicket_private.stamp_rows('wicket_private.slash_command_changes');
CALL wicket_private.audit_changes('wicket_private.slash_command_changes', 'command');

CREATE VIEW wicket.slash_commands AS
SELECT command, kind FROM wicket_private.slash_command_changes WHERE kind IS NOT NULL
UNION ALL
SELECT command, kind
FROM (VALUES ('filtered', '{/start,/help,/login,/logout,/doctor,/config,/remote-control}'::text[]),
             ('admin', '{/clear,/compact,/context,/cost,/files}')) AS built_in (kind, commands),
     unnest(commands) AS listed (command)
WHERE NOT EXISTS (SELECT FROM wicket_private.slash_command_changes AS c WHERE c.command = listed.command);
COMMENT ON VIEW wicket.slash_commands IS 'the commands that routing drops (filtered) or keeps for admins (admin)';
GRANT SELECT ON wicket.slash_commands TO wicket_host;

CREATE FUNCTION wicket_private.slash_command_kind(word text) RETURNS text
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    folded constant text := wicket_private.fold_name(word);
BEGIN
    RETURN (SELECT kind FROM wicket.slash_commands WHERE command = folded);
END
$$;
COMMENT ON FUNCTION wicket_private.slash_command_kind IS 'filtered, admin, or NULL for a word on neither list';

CREATE FUNCTION wicket_private.is_command_word(word text) RETURNS boolean
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_is_command_word';
COMMENT ON FUNCTION wicket_private.is_command_word IS 'would routing take all of this text for a command?';

CREATE FUNCTION wicket.set_slash_command(command text, kind text) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    word constant text := wicket_private.fold_name(command);
    new_kind constant text := wicket_private.fold_name(kind);
BEGIN
    PERFORM wicket_private.require_operator('change the slash commands'), wicket_private.check_id(word, 'command');
    -- Only ASCII is folded. A word that is listed can be taken off, however it is spelled.
    IF NOT (wicket_private.is_command_word(word) AND word ~ '^.[ -~]+$') AND wicket_private.slash_command_kind(word) IS NULL THEN
        RAISE invalid_parameter_value USING
            MESSAGE = 'command must be a slash and one word', HINT = 'Write it like "/deploy", in ASCII and with no @ or <.';
    ELSIF new_kind NOT IN ('filtered', 'admin') THEN
        RAISE invalid_parameter_value USING
            MESSAGE = 'kind must be "filtered", "admin" or NULL', HINT = 'NULL makes the command an ordinary message.';
    ELSIF wicket_private.slash_command_kind(word) IS NOT DISTINCT FROM new_kind THEN
        RETURN false;
    END IF;

    INSERT INTO wicket_private.slash_command_changes (command, kind) VALUES (word, new_kind)
    ON CONFLICT ON CONSTRAINT slash_command_changes_pkey DO UPDATE SET kind = excluded.kind;
    RETURN true;
END
$$;
COMMENT ON FUNCTION wicket.set_slash_command IS 'puts a command on a list, or with a NULL kind on neither; false if nothing changed';
GRANT EXECUTE ON FUNCTION wicket.set_slash_command TO wicket_admin;
