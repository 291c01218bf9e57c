CREATE TABLE wicket.actions (
    name text PRIMARY KEY CHECK (wicket_private.check_id(name, 'action name')),
    decide text,
    unguarded_reason text,
    quorum integer NOT NULL DEFAULT 1,
    expires_in interval NOT NULL DEFAULT '7 days',
    may_answer text,
    on_resolved text,
    decide_owner text,
    may_answer_owner text,
    on_resolved_owner text,
    origin text NOT NULL DEFAULT 'operator' CHECK (origin IN ('operator', 'built_in', 'redefined')),
    created_at timestamptz NOT NULL DEFAULT now(),
    stored_at timestamptz NOT NULL,
    group_key text CHECK (group_key IS NULL OR wicket_private.check_id(group_key, 'group_key')),
    permission text NOT NULL DEFAULT 'write',
    amount_key text CHECK (amount_key IS NULL OR wicket_private.check_id(amount_key, 'amount_key')),
    CONSTRAINT has_function_or_reason CHECK ((decide IS NULL) <> (unguarded_reason IS NULL))
);
COMMENT ON TABLE wicket.actions IS 'what can be asked of the guard; functions are named as schema.function';
COMMENT ON COLUMN wicket.actions.decide_owner IS 'a function of that name with another owner is not used';
COMMENT ON COLUMN wicket.actions.origin IS 'built_in as installed, redefined once it is changed, else operator';

CALL wicket_private.register_table('wicket.actions', $$WHERE origin <> 'built_in'$$);
CALL wicket_private.stamp_rows('wicket.actions');
CALL wicket_private.fix_columns('wicket.actions', 'name', 'created_at');
CALL wicket_private.feeds_cache('wicket.actions', 'action', 'name');
CALL wicket_private.audit_changes('wicket.actions', 'name', events => 'UPDATE OR DELETE');

-- Installing a built-in action is no event.
CREATE TRIGGER audit_insert AFTER INSERT ON wicket.actions FOR EACH ROW
WHEN (NEW.origin <> 'built_in') EXECUTE FUNCTION wicket_private.audit_change('name');

GRANT SELECT, DELETE,
      INSERT (name, decide, unguarded_reason, quorum, expires_in, may_answer, on_resolved, group_key, permission, amount_key),
      UPDATE (decide, unguarded_reason, quorum, expires_in, may_answer, on_resolved, group_key, permission, amount_key)
ON wicket.actions TO wicket_admin;

CREATE VIEW wicket.unguarded_actions WITH (security_invoker) AS
SELECT name, unguarded_reason AS reason, created_at FROM wicket.actions WHERE decide IS NULL;
COMMENT ON VIEW wicket.unguarded_actions IS 'every action that any bound actor may take, and why';
GRANT SELECT ON wicket.unguarded_actions TO wicket_admin;

CREATE FUNCTION wicket_private.require_action(action text) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM wicket.actions WHERE name = action) THEN
        RAISE no_data_found USING
            MESSAGE = format('action "%s" is not defined', action), HINT = 'Call wicket.define_action() first.';
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.require_action IS 'raises P0002 for an unknown action';

CREATE FUNCTION wicket_private.callback_owner(kind text, qualified_name text) RETURNS text
LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'wicket_callback_owner';
COMMENT ON FUNCTION wicket_private.callback_owner IS
    'who owns the function; raises unless it can serve as an action''s decide, may_answer or on_resolved';

CREATE FUNCTION wicket_private.callback_is_usable(kind text, qualified_name text, owner_name text) RETURNS boolean
LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'wicket_callback_is_usable';
COMMENT ON FUNCTION wicket_private.callback_is_usable IS 'false if the function was dropped, made unfit or given another owner';

-- An owner is looked up only for a function that is named anew, so that a change
-- to another column does not adopt a function that took the old one's place.
-- Likewise a reason or expires_in is checked only if it is new, so that a stored action can still change.
CREATE FUNCTION wicket_private.prepare_action() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NEW.quorum < 1 THEN
        RAISE invalid_parameter_value USING
            MESSAGE = 'quorum must be at least 1', HINT = 'It is the number of people who must approve.';
    ELSIF wicket_private.trim_space(NEW.unguarded_reason) = '' AND NEW.unguarded_reason IS DISTINCT FROM OLD.unguarded_reason THEN
        RAISE invalid_parameter_value USING
            MESSAGE = 'an unguarded action needs a reason', HINT = 'Say why any actor may take it.';
    END IF;
    PERFORM wicket_private.check_duration(NEW.expires_in, 'expires_in')
    WHERE NEW.expires_in::text IS DISTINCT FROM OLD.expires_in::text;
    NEW.permission := (wicket_private.permission_names(ARRAY[NEW.permission]))[1];

    IF NEW.decide_owner IS NULL OR NEW.decide IS DISTINCT FROM OLD.decide THEN
        NEW.decide_owner := wicket_private.callback_owner('decide', NEW.decide);
    END IF;
    IF NEW.may_answer_owner IS NULL OR NEW.may_answer IS DISTINCT FROM OLD.may_answer THEN
        NEW.may_answer_owner := wicket_private.callback_owner('may_answer', NEW.may_answer);
    END IF;
    IF NEW.on_resolved_owner IS NULL OR NEW.on_resolved IS DISTINCT FROM OLD.on_resolved THEN
        NEW.on_resolved_owner := wicket_private.callback_owner('on_resolved', NEW.on_resolved);
    END IF;
    IF OLD.origin = 'built_in' AND NEW IS DISTINCT FROM OLD THEN
        NEW.origin := 'redefined';
    END IF;
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION wicket_private.prepare_action IS 'trigger: checks an action''s terms and functions, and notes the functions'' owners';

CREATE TRIGGER prepare BEFORE INSERT OR UPDATE ON wicket.actions FOR EACH ROW
EXECUTE FUNCTION wicket_private.prepare_action();

CREATE TRIGGER stays_guarded BEFORE UPDATE ON wicket.actions FOR EACH ROW
WHEN (OLD.decide IS NOT NULL AND NEW.decide IS NULL)
EXECUTE FUNCTION wicket_private.refuse_change(
    'a guarded action cannot become unguarded', 'Give the unguarded action another name.');

