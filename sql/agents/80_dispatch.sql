CREATE FUNCTION wicket_private.run_command(
    actor wicket.actor, command wicket.commands, resource wicket_private.resources, args jsonb)
RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF command.handler IS NULL THEN
        RETURN wicket_private.run_verb(command.verb, resource, args);
    END IF;
    RETURN wicket_private.run_handler(command.handler, command.handler_owner, actor, args);
END
$$;
COMMENT ON FUNCTION wicket_private.run_command IS 'does the work of a command, with no check of rights';

-- Whether a user, chat, agent or folder exists elsewhere is not for a confined
-- agent to learn, nor is a row that its user may not see. Such a request is held
-- like a sound one and fails only once approved. Those constraints are checked
-- last, so they hide no other fault.
CREATE FUNCTION wicket_private.try_command(
    actor wicket.actor, command wicket.commands, resource wicket_private.resources, args jsonb, is_confined boolean)
RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.run_command(actor, command, resource, args);
    RAISE SQLSTATE 'WK001' USING MESSAGE = 'the trial is over';
EXCEPTION
    WHEN SQLSTATE 'WK001' THEN
        RETURN;
    WHEN foreign_key_violation OR unique_violation THEN
        IF NOT (is_confined AND (SQLSTATE = '23503' OR command.name = 'groups-update' OR NOT wicket_private.sees_other_users())) THEN
            RAISE;
        END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.try_command IS 'raises what the command would raise, and undoes its work';

CREATE FUNCTION wicket_private.granter_argument(command wicket.commands, resource wicket_private.resources, grant_id uuid)
RETURNS jsonb
LANGUAGE sql STABLE
RETURN CASE WHEN (command).verb IN ('create', 'update') AND (resource).signer_column IS NOT NULL
    THEN jsonb_build_object((resource).signer_column, (
        SELECT answer.user_id FROM wicket.approvals AS a, wicket_private.counted_answers(a) AS answer
        WHERE a.id = grant_id ORDER BY answer.at LIMIT 1))
    ELSE '{}' END;
COMMENT ON FUNCTION wicket_private.granter_argument IS 'the argument that records the approver as the granter of a role or membership';

CREATE FUNCTION wicket_private.command_error(
    code text, message text, hint text DEFAULT NULL, approval_id uuid DEFAULT NULL, more jsonb DEFAULT '{}')
RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN jsonb_build_object('ok', false, 'error', more || jsonb_build_object(
    'code', code, 'message', message, 'hint', nullif(hint, ''), 'approval_id', approval_id));
COMMENT ON FUNCTION wicket_private.command_error IS 'the reply to a command, or a model''s statement, that did not run';

CREATE FUNCTION wicket_private.guard_command(
    actor wicket.actor, name text, args jsonb, old_values jsonb, grant_id uuid, check_only boolean)
RETURNS wicket.decision
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    payload constant jsonb := jsonb_build_object('command', name, 'args', args)
        || CASE WHEN old_values IS NULL THEN '{}' ELSE jsonb_build_object('old', old_values) END;
BEGIN
    -- guard_decide_for() does not accept the operator.
    IF actor.kind = 'operator' THEN
        RETURN wicket.guard_decide('commands.run', payload, grant_id);
    END IF;
    RETURN wicket_private.guard_decide_for('commands.run', payload, grant_id, actor, actor.agent_group_id, check_only);
END
$$;
COMMENT ON FUNCTION wicket_private.guard_command IS 'puts a command before the guard';

CREATE FUNCTION wicket_private.guard_and_run(command wicket.commands, given jsonb, grant_id uuid) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    actor constant wicket.actor := wicket.current_actor();
    -- Read before the scope is judged, so that one widened meanwhile still has its group filled in.
    is_confined constant boolean := actor.kind = 'agent' AND NOT wicket_private.reaches_all_groups();
    refusal constant text := wicket_private.command_refusal(actor, command, given);
    resource wicket_private.resources;
    args jsonb := given;
    old_values jsonb;
    decision wicket.decision;
BEGIN
    SELECT * INTO resource FROM wicket_private.resources WHERE name = command.resource;
    IF refusal IS NOT NULL THEN
        -- For the guard's log. A redefined action cannot widen the scope.
        PERFORM wicket_private.guard_command(actor, command.name, args, NULL, NULL, check_only => true);
        RETURN wicket_private.command_error('forbidden', refusal);
    END IF;

    IF is_confined THEN
        args := (args - wicket_private.group_keys(resource, args)) || jsonb_build_object(resource.group_column, actor.agent_group_id);
    END IF;
    IF command.handler IS NULL THEN
        args := wicket_private.normalize_arguments(command, resource, args);
    END IF;
    IF wicket_private.command_is_held(actor, command) THEN
        IF grant_id IS NULL THEN
            PERFORM wicket_private.try_command(actor, command, resource, args, is_confined);
        ELSIF resource.name = 'users' THEN
            -- The approver's right depends on the user's roles: wait for one that is being granted.
            PERFORM FROM wicket.users WHERE id = args ->> 'id' FOR NO KEY UPDATE;
        ELSIF command.name = 'groups-update' AND args ? 'parent_id' THEN
            -- Likewise on the roles in the tree.
            PERFORM wicket_private.pin(ARRAY[args ->> 'id', args ->> 'parent_id'], '{}');
            PERFORM wicket_private.lock_organisations(args ->> 'id', args ->> 'parent_id');
        END IF;
        IF command.verb = 'update' THEN
            old_values := CASE WHEN grant_id IS NULL THEN wicket_private.values_to_replace('get', resource, args)
                               ELSE (SELECT a.payload -> 'old' FROM wicket.approvals AS a WHERE a.id = grant_id) END;
        END IF;
    END IF;

    decision := wicket_private.guard_command(actor, command.name, args, old_values, grant_id, check_only => false);
    IF decision.effect = 'allow' AND old_values IS NOT NULL THEN
        IF old_values <> wicket_private.values_to_replace('lock', resource, args) THEN
            RETURN wicket_private.command_error(
                'stale', 'a value has changed since the request was made', 'Read the row again, and ask anew.');
        END IF;
    END IF;
    RETURN CASE decision.effect
        WHEN 'allow' THEN jsonb_build_object('ok', true, 'data', wicket_private.run_command(
            actor, command, resource, args || wicket_private.granter_argument(command, resource, decision.approval_id)))
        WHEN 'hold' THEN wicket_private.command_error(
            'approval-pending', format('%s is waiting for approval', command.name),
            'Once it is approved, repeat the command with the approval_id.', decision.approval_id)
        ELSE wicket_private.command_error('forbidden', decision.reason) END;
END
$$;
COMMENT ON FUNCTION wicket_private.guard_and_run IS 'checks scope, then the arguments, then asks the guard, and replies';

CREATE FUNCTION wicket.dispatch(command text, args jsonb DEFAULT '{}', approval_id uuid DEFAULT NULL) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    folded constant text := wicket_private.fold_name(command);
    known wicket.commands;
    hint text;
BEGIN
    SELECT * INTO known FROM wicket.commands WHERE name = folded;
    IF NOT FOUND THEN
        RETURN wicket_private.command_error(
            'unknown-command', format('unknown command %s', wicket_private.quote_input(command)),
            'A command has the form <resource>-<verb>, like sessions-list.');
    ELSIF jsonb_typeof(args) <> 'object' THEN
        RETURN wicket_private.command_error('invalid-args', 'args must be a JSON object', 'Its keys are column names.');
    END IF;
    RETURN wicket_private.guard_and_run(known, coalesce(args, '{}'), approval_id);
EXCEPTION
    -- This also unspends the grant. An error's detail stays out, since it may show other rows.
    WHEN data_exception OR integrity_constraint_violation OR program_limit_exceeded OR raise_exception
         OR no_data_found OR insufficient_privilege
    THEN
        GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
        RETURN wicket_private.command_error(
            CASE SQLSTATE WHEN 'P0002' THEN 'not-found' WHEN '42501' THEN 'forbidden' ELSE 'invalid-args' END, SQLERRM, hint);
END
$$;
COMMENT ON FUNCTION wicket.dispatch IS 'runs a command as the operator or the bound agent; an agent''s write waits for approval';
GRANT EXECUTE ON FUNCTION wicket.dispatch TO wicket_client;
