CREATE FUNCTION wicket_private.qualified_name(func regproc) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    schema_id constant regnamespace := (SELECT pronamespace FROM pg_proc WHERE oid = func);
BEGIN
    IF schema_id IS NULL OR schema_id = pg_my_temp_schema() OR pg_is_other_temp_schema(schema_id) THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('function %s is temporary or does not exist', func),
            HINT = 'Create it in an ordinary schema.';
    END IF;
    RETURN wicket_private.function_name(func);
END
$$;
COMMENT ON FUNCTION wicket_private.qualified_name IS 'a function''s name, as an action stores it';

-- NULL takes a function away, so '-' stands for one that the call leaves out.
-- NULL keeps a key, and an empty string takes it away.
CREATE FUNCTION wicket.define_action(
    name text, decide regproc DEFAULT '-', quorum integer DEFAULT NULL, expires_in interval DEFAULT NULL,
    may_answer regproc DEFAULT '-', on_resolved regproc DEFAULT '-',
    group_key text DEFAULT NULL, permission text DEFAULT NULL, amount_key text DEFAULT NULL)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.require_operator('define an action'), wicket_private.check_id(name, 'action name');
    IF decide IS NULL THEN
        RAISE invalid_parameter_value USING
            MESSAGE = 'decide must not be null',
            HINT = 'Use wicket.declare_unguarded() for an action that needs no decision.';
    END IF;

    -- stamp_row() gives a NULL its column's default.
    INSERT INTO wicket.actions (name, decide, quorum, expires_in, may_answer, on_resolved, group_key, permission, amount_key)
    SELECT name, wicket_private.qualified_name(decide), quorum, expires_in,
           wicket_private.qualified_name(nullif(may_answer::oid, 0)), wicket_private.qualified_name(nullif(on_resolved::oid, 0)),
           nullif(group_key, ''), permission, nullif(amount_key, '')
    WHERE decide::oid <> 0
    ON CONFLICT DO NOTHING;
    IF FOUND THEN
        RETURN;
    END IF;

    -- The trigger looks up an owner that is NULL.
    UPDATE wicket.actions AS a
    SET decide = CASE define_action.decide::oid WHEN 0 THEN a.decide ELSE wicket_private.qualified_name(define_action.decide) END,
        decide_owner = CASE define_action.decide::oid WHEN 0 THEN a.decide_owner END,
        unguarded_reason = CASE define_action.decide::oid WHEN 0 THEN a.unguarded_reason END,
        may_answer = CASE define_action.may_answer::oid WHEN 0 THEN a.may_answer
                     ELSE wicket_private.qualified_name(define_action.may_answer) END,
        may_answer_owner = CASE define_action.may_answer::oid WHEN 0 THEN a.may_answer_owner END,
        on_resolved = CASE define_action.on_resolved::oid WHEN 0 THEN a.on_resolved
                      ELSE wicket_private.qualified_name(define_action.on_resolved) END,
        on_resolved_owner = CASE define_action.on_resolved::oid WHEN 0 THEN a.on_resolved_owner END,
        quorum = coalesce(define_action.quorum, a.quorum), expires_in = coalesce(define_action.expires_in, a.expires_in),
        group_key = nullif(coalesce(define_action.group_key, a.group_key), ''),
        permission = coalesce(define_action.permission, a.permission),
        amount_key = nullif(coalesce(define_action.amount_key, a.amount_key), '')
    WHERE a.name = define_action.name;
    IF NOT FOUND THEN
        RAISE invalid_parameter_value USING
            MESSAGE = 'a new action needs decide', HINT = 'Name its function, or use wicket.declare_unguarded().';
    END IF;
END
$$;
COMMENT ON FUNCTION wicket.define_action IS 'names an action and the function that decides it; a second call keeps what it leaves out';

CREATE FUNCTION wicket.declare_unguarded(name text, reason text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.require_operator('declare an action unguarded'),
            wicket_private.check_id(name, 'action name');
    INSERT INTO wicket.actions (name, unguarded_reason) VALUES (name, coalesce(reason, ''))
    ON CONFLICT ON CONSTRAINT actions_pkey DO UPDATE SET decide = NULL, unguarded_reason = excluded.unguarded_reason;
END
$$;
COMMENT ON FUNCTION wicket.declare_unguarded IS 'names an action that any bound actor may take, and says why';

CREATE FUNCTION wicket.drop_action(name text) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.require_operator('drop an action'), wicket_private.check_id(name, 'action name');
    DELETE FROM wicket.actions AS a WHERE a.name = drop_action.name;
    RETURN FOUND;
END
$$;
COMMENT ON FUNCTION wicket.drop_action IS 'removes an action with its budgets, and cancels its approvals; false if there was none';

GRANT EXECUTE ON FUNCTION wicket.define_action, wicket.declare_unguarded, wicket.drop_action TO wicket_admin;

-- A dump leaves out the built-in actions that are as installed. So one that was
-- redefined must take the installed one's place, and none can be deleted: a
-- restore would bring it back.

CREATE PROCEDURE wicket_private.define_built_in_action(
    name text, decide regproc, may_answer regproc DEFAULT NULL, on_resolved regproc DEFAULT NULL)
LANGUAGE sql SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    INSERT INTO wicket.actions (name, decide, may_answer, on_resolved, origin)
    SELECT name, wicket_private.qualified_name(decide), wicket_private.qualified_name(may_answer),
           wicket_private.qualified_name(on_resolved), 'built_in'
    WHERE NOT EXISTS (SELECT FROM wicket.actions AS a WHERE a.name = define_built_in_action.name);
END;
COMMENT ON PROCEDURE wicket_private.define_built_in_action IS 'install: defines an action that comes with the extension';

CREATE FUNCTION wicket_private.replace_built_in_action() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    DELETE FROM wicket.actions WHERE name = NEW.name AND origin = 'built_in';
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION wicket_private.replace_built_in_action IS
    'trigger: a restored or replicated action takes the place of the installed one';

CREATE TRIGGER replace_built_in BEFORE INSERT ON wicket.actions FOR EACH ROW
EXECUTE FUNCTION wicket_private.replace_built_in_action();
ALTER TABLE wicket.actions ENABLE REPLICA TRIGGER replace_built_in;

CREATE TRIGGER keep_built_in BEFORE DELETE ON wicket.actions FOR EACH ROW
WHEN (OLD.origin <> 'operator' AND pg_trigger_depth() = 0)
EXECUTE FUNCTION wicket_private.refuse_change(
    'a built-in action cannot be deleted', 'Define it again with a function that denies.');

