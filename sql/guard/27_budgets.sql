CREATE TABLE wicket.budgets (
    name text PRIMARY KEY CHECK (wicket_private.check_id(name, 'budget name')),
    action text NOT NULL REFERENCES wicket.actions ON DELETE CASCADE,
    up_to numeric NOT NULL,
    per text NOT NULL,
    period interval NOT NULL,
    when_exceeded text NOT NULL,
    agent_group_id text REFERENCES wicket.agent_groups ON DELETE CASCADE,
    id uuid NOT NULL UNIQUE DEFAULT gen_random_uuid()
);
COMMENT ON TABLE wicket.budgets IS 'how much of an action is allowed in a period; one with a group covers the requests in and below it';
COMMENT ON COLUMN wicket.budgets.id IS 'names its counters';
CREATE INDEX budgets_action_idx ON wicket.budgets (action);
CREATE INDEX budgets_agent_group_id_idx ON wicket.budgets (agent_group_id);

CALL wicket_private.register_table('wicket.budgets');
CALL wicket_private.stamp_rows('wicket.budgets');
CALL wicket_private.feeds_cache('wicket.budgets', 'action', 'action');
CALL wicket_private.audit_changes('wicket.budgets', 'name');
CALL wicket_private.run_by_managers('wicket.budgets', 'agent_group_id', 'name');
GRANT SELECT ON wicket.budgets TO wicket_client;

CREATE TRIGGER delete_counters AFTER DELETE ON wicket.budgets FOR EACH ROW
EXECUTE FUNCTION wicket_private.delete_counters();

CREATE FUNCTION wicket_private.may_change_budget(agent_group_id text) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN wicket_private.is_operator()
    OR (agent_group_id IS NOT NULL AND wicket_private.bound_user() IS NOT NULL AND wicket_private.may_manage(agent_group_id));
COMMENT ON FUNCTION wicket_private.may_change_budget IS 'is the current actor the operator, or a user who manages the group?';

CREATE FUNCTION wicket_private.budget_subjects() RETURNS text[]
LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_budget_subjects';
COMMENT ON FUNCTION wicket_private.budget_subjects IS 'what a budget''s "per" can be';

CREATE FUNCTION wicket.define_budget(
    name text, action text, up_to numeric, per text, period interval,
    when_exceeded text DEFAULT 'hold', agent_group_id text DEFAULT NULL)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    subject constant text := replace(wicket_private.fold_name(per), 'organization', 'organisation');
    outcome constant text := wicket_private.fold_name(when_exceeded);
    problem constant text := CASE
        WHEN (subject = ANY (wicket_private.budget_subjects())) IS NOT TRUE
            THEN 'per must be one of ' || array_to_string(wicket_private.budget_subjects(), ', ')
        WHEN (outcome IN ('hold', 'deny')) IS NOT TRUE THEN 'when_exceeded must be hold or deny' END;
    earlier wicket.budgets;
BEGIN
    PERFORM wicket_private.check_id(name, 'budget name'), wicket_private.check_id(action, 'action name');
    PERFORM wicket_private.serialize_on('budget ' || name) WHERE wicket_private.may_change_budget(agent_group_id);
    SELECT * INTO earlier FROM wicket.budgets AS b WHERE b.name = define_budget.name;
    IF NOT wicket_private.may_change_budget(agent_group_id)
       OR (FOUND AND NOT wicket_private.may_change_budget(earlier.agent_group_id))
    THEN
        PERFORM wicket_private.refuse('define this budget',
            'That takes the operator, or "manage" in the budget''s group. No two budgets have one name.');
    ELSIF problem IS NOT NULL THEN
        RAISE invalid_parameter_value USING
            MESSAGE = problem, HINT = 'For example: up_to => 100000, per => ''agent'', period => ''1 day''.';
    END IF;
    PERFORM wicket_private.check_up_to(up_to), wicket_private.check_duration(period, 'period'), wicket_private.require_action(action);
    PERFORM wicket_private.require_agent_group(agent_group_id) WHERE agent_group_id IS NOT NULL;

    -- What was used stays counted, unless it was of another action, subject or group.
    UPDATE wicket.budgets AS b SET up_to = define_budget.up_to, period = define_budget.period, when_exceeded = outcome
    WHERE b.id = earlier.id
      AND (b.action, b.per, b.agent_group_id) IS NOT DISTINCT FROM (define_budget.action, subject, define_budget.agent_group_id);
    IF NOT FOUND THEN
        DELETE FROM wicket.budgets AS b WHERE b.id = earlier.id;
        INSERT INTO wicket.budgets (name, action, up_to, per, period, when_exceeded, agent_group_id)
        VALUES (name, action, up_to, subject, period, outcome, agent_group_id);
    END IF;
END
$$;
COMMENT ON FUNCTION wicket.define_budget IS 'limits the sum of an action''s amounts, or its calls, over a rolling period';

CREATE FUNCTION wicket.drop_budget(name text) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.require_actor(), wicket_private.check_id(name, 'budget name');
    DELETE FROM wicket.budgets AS b WHERE b.name = drop_budget.name AND wicket_private.may_change_budget(b.agent_group_id);
    IF NOT FOUND AND NOT wicket_private.is_operator() THEN
        PERFORM wicket_private.refuse('drop this budget', 'It must exist, in a group that you manage.');
    END IF;
    RETURN FOUND;
END
$$;
COMMENT ON FUNCTION wicket.drop_budget IS 'removes a budget and its counts; false for the operator if there was none';

GRANT EXECUTE ON FUNCTION wicket.define_budget, wicket.drop_budget TO wicket_client;

-- One index probe for each subject, however many charges it has.
CREATE FUNCTION wicket_private.subjects_of(counter_id uuid) RETURNS SETOF text
LANGUAGE sql STABLE SECURITY DEFINER ROWS 10 SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    WITH RECURSIVE found (subject) AS (
        SELECT min(c.subject) FROM wicket_private.charges AS c WHERE c.counter_id = subjects_of.counter_id
        UNION ALL
        SELECT (SELECT min(c.subject) FROM wicket_private.charges AS c
                WHERE c.counter_id = subjects_of.counter_id AND c.subject > found.subject)
        FROM found WHERE subject IS NOT NULL)
    SELECT subject COLLATE "default" FROM found WHERE subject IS NOT NULL;
END;
COMMENT ON FUNCTION wicket_private.subjects_of IS 'the subjects that have charges in a counter';

CREATE VIEW wicket.budget_usage WITH (security_invoker) AS
SELECT b.name, nullif(subject, '') AS subject, used, b.up_to
FROM wicket.budgets AS b, wicket_private.subjects_of(b.id) AS subject, wicket_private.counter_used(b.id, subject, b.period) AS used
WHERE used > 0;
COMMENT ON VIEW wicket.budget_usage IS 'what each subject has used of each budget, in its period';
GRANT SELECT ON wicket.budget_usage TO wicket_client;
GRANT EXECUTE ON FUNCTION wicket_private.subjects_of TO wicket_client;

