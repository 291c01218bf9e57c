-- src/guard/charges.c explains these columns, and relies on their order.
CREATE TABLE wicket_private.charges (
    counter_id uuid,
    subject text COLLATE "C",
    at timestamptz,
    amount numeric NOT NULL,
    settled numeric NOT NULL,
    pending_at timestamptz[] NOT NULL,
    pending_amounts numeric[] NOT NULL,
    lapsed_by timestamptz NOT NULL,
    lapsed numeric NOT NULL,
    PRIMARY KEY (counter_id, subject, at)
) WITH (toast_tuple_target = 8160);
COMMENT ON TABLE wicket_private.charges IS 'what budgets, standing approvals, quotas and turns have used, with running totals';
CALL wicket_private.register_table('wicket_private.charges');

CREATE FUNCTION wicket_private.max_amount_digits() RETURNS integer
LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_max_amount_digits';
COMMENT ON FUNCTION wicket_private.max_amount_digits IS 'how many digits an amount may have on each side of the point';

CREATE FUNCTION wicket_private.check_up_to(up_to numeric) RETURNS void
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    digits constant integer := wicket_private.max_amount_digits();
BEGIN
    IF (up_to >= 0 AND up_to < 10::numeric ^ digits AND scale(up_to) <= digits) IS NOT TRUE THEN
        RAISE invalid_parameter_value USING
            MESSAGE = 'up_to must be a number of 0 or more', HINT = format('It may have %s digits on each side of the point.', digits);
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.check_up_to IS 'raises unless it can be the limit of a budget or a standing approval';

CREATE FUNCTION wicket_private.counter_used(counter_id uuid, subject text, period interval DEFAULT NULL) RETURNS numeric
LANGUAGE c STABLE PARALLEL RESTRICTED AS 'MODULE_PATHNAME', 'wicket_counter_used';
COMMENT ON FUNCTION wicket_private.counter_used IS 'the sum that has committed, with this transaction''s own, in the period or ever';

CREATE FUNCTION wicket_private.count_one(counter_id uuid, subject text, period interval, up_to numeric) RETURNS boolean
LANGUAGE c AS 'MODULE_PATHNAME', 'wicket_count_one';
COMMENT ON FUNCTION wicket_private.count_one IS 'adds 1 to a counter; false if that would pass the limit';

CREATE FUNCTION wicket_private.delete_counters() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    DELETE FROM wicket_private.charges WHERE counter_id = OLD.id;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.delete_counters IS 'trigger: a row''s counters go with it';
