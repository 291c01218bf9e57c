-- Who may ask for a command, and who may approve it.

-- A handler may read any key, so every spelling of a group's id counts as one.
CREATE FUNCTION wicket_private.bare_key(key text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN translate(wicket_private.fold_name(key), '_- ', '');
COMMENT ON FUNCTION wicket_private.bare_key IS 'an argument''s name in lower case, with nothing between its words';

CREATE FUNCTION wicket_private.group_keys(resource wicket_private.resources, args jsonb) RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ARRAY(
    SELECT key FROM jsonb_object_keys(args) AS key
    WHERE wicket_private.bare_key(key) IN (
        'group', 'groupid', 'agentgroup', 'agentgroupid', wicket_private.bare_key((resource).group_column)));
COMMENT ON FUNCTION wicket_private.group_keys IS 'the arguments that could be taken to name an agent group';

-- Reads no row that the arguments name, so a refusal tells nothing of what exists.
CREATE FUNCTION wicket_private.command_refusal(actor wicket.actor, command wicket.commands, args jsonb) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    scope constant text := wicket_private.scope_of(actor);
    resource wicket_private.resources;
BEGIN
    -- A command of the host's may write with no approval, so only its name can show that it reads.
    IF scope <> 'disabled' AND (command.needs_approval OR (command.handler IS NOT NULL AND NOT wicket_private.only_reads(command.name)))
       AND NOT wicket_private.delegation_allows('write', actor.agent_group_id)
    THEN
        RETURN 'the agent''s user or token may not write';
    ELSIF actor.kind = 'operator' OR scope = 'global' THEN
        RETURN NULL;
    ELSIF scope IS NULL THEN
        RETURN 'only the operator and agents may run commands';
    ELSIF scope <> 'group' THEN
        RETURN 'commands are disabled for this agent';
    END IF;

    SELECT * INTO resource FROM wicket_private.resources AS r WHERE r.name = command.resource AND r.in_group_scope;
    IF NOT FOUND THEN
        RETURN format('an agent with group scope cannot reach %s', command.resource);
    ELSIF EXISTS (SELECT FROM unnest(wicket_private.group_keys(resource, args)) AS key
                  WHERE args -> key <> to_jsonb(actor.agent_group_id))
          OR command.name = 'groups-create' OR (command.name = 'groups-update' AND args ? 'parent_id')
    THEN
        RETURN 'an agent with group scope reaches only its own group';
    ELSIF EXISTS (SELECT FROM jsonb_object_keys(args) AS key WHERE wicket_private.bare_key(key) = 'cliscope') THEN
        RETURN 'an agent with group scope cannot reach cli_scope';
    ELSIF command.name = 'sessions-create' AND args ? 'id' THEN
        -- A clash would show that another group has the id.
        RETURN 'an agent with group scope cannot choose a session''s id';
    END IF;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.command_refusal IS 'why the command is outside the actor''s scope, or NULL';

CREATE FUNCTION wicket_private.command_is_held(actor wicket.actor, command wicket.commands) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN (actor).kind = 'agent' AND (command).needs_approval;
COMMENT ON FUNCTION wicket_private.command_is_held IS 'does the actor need an approval for a command in its scope?';

CREATE FUNCTION wicket_private.decide_command(actor wicket.actor, payload jsonb) RETURNS wicket.decision
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    command wicket.commands;
    refusal text;
BEGIN
    SELECT * INTO STRICT command FROM wicket.commands WHERE name = payload ->> 'command';
    refusal := wicket_private.command_refusal(actor, command, payload -> 'args');
    RETURN CASE WHEN refusal IS NOT NULL THEN wicket.deny(refusal)
                WHEN wicket_private.command_is_held(actor, command) THEN wicket.hold(command.name)
                ELSE wicket.allow('in_scope') END;
END
$$;
COMMENT ON FUNCTION wicket_private.decide_command IS 'decides commands.run';

-- The guard asks again when the grant is spent, so the right must last until then.
-- A policy cannot be asked about a user who is not bound, so this calls what each table's policies and
-- triggers call, with the column that its admit_managers() names. A test compares the two.
CREATE FUNCTION wicket_private.may_approve_command(approval wicket.approvals, approver text) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    args constant jsonb := approval.payload -> 'args';
    changes constant jsonb := args - 'id' - ARRAY(SELECT key FROM jsonb_each(approval.payload -> 'old') WHERE value = args -> key);
    command wicket.commands;
    resource wicket_private.resources;
    approving constant wicket.actor := wicket_private.as_user(approver);
    group_id text;
BEGIN
    SELECT * INTO command FROM wicket.commands WHERE name = approval.payload ->> 'command';
    SELECT * INTO resource FROM wicket_private.resources WHERE name = command.resource;
    group_id := args ->> resource.group_column;
    IF approver = args ->> resource.target_column THEN
        RETURN false;
    END IF;

    IF command.handler IS NULL AND command.resource IN ('members', 'user-roles') THEN
        RETURN wicket_private.may_revoke(approving, coalesce(args ->> 'role', 'member'), group_id)
           AND (command.verb = 'delete'
                OR NOT wicket_private.outlasts((args ->> 'expires_at')::timestamptz, wicket_private.may_grant_role_until(
                       approving, coalesce(args ->> 'role', 'member'), group_id)));
    END IF;

    RETURN CASE
        WHEN command.handler IS NOT NULL THEN
            wicket_private.actor_manages(approving, CASE WHEN resource.in_group_scope THEN group_id END)
        WHEN command.name = 'users-delete' OR (command.name = 'users-update' AND changes ? 'disabled_at') THEN
            wicket_private.may_remove_user(approving, args ->> 'id')
        WHEN command.name = 'groups-update' AND changes ? 'parent_id' THEN
            wicket_private.may_move(approving, group_id, args ->> 'parent_id')
        WHEN command.name = 'groups-update' THEN
            wicket_private.actor_manages(approving, group_id) AND wicket_private.may_change_group(approving, group_id, changes)
        WHEN command.name = 'groups-create' THEN
            wicket_private.actor_manages(approving, args ->> 'parent_id')
        WHEN command.name = 'groups-delete' THEN
            wicket_private.may_delete_group(approving, group_id)
        WHEN command.name = 'wirings-create' THEN
            wicket_private.may_wire(approving, args ->> 'messaging_group_id', group_id)
        WHEN command.resource = 'wirings' THEN
            wicket_private.actor_manages(
                approving, (SELECT w.agent_group_id FROM wicket.messaging_group_agents AS w WHERE w.id = args ->> 'id'))
        ELSE wicket_private.actor_manages(approving, NULL) END;
END
$$;
COMMENT ON FUNCTION wicket_private.may_approve_command IS 'could the user make the change directly, and is it about another?';

CALL wicket_private.define_built_in_action(
    'commands.run', 'wicket_private.decide_command', 'wicket_private.may_approve_command');
