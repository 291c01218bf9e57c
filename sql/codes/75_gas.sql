CREATE TABLE wicket_private.gas_tanks (
    owner_id text PRIMARY KEY REFERENCES wicket.owners ON DELETE CASCADE,
    balance bigint NOT NULL
);
COMMENT ON TABLE wicket_private.gas_tanks IS 'the tokens that each owner''s metered visitors may still spend; no row is none';
CALL wicket_private.register_table('wicket_private.gas_tanks');
CALL wicket_private.stamp_rows('wicket_private.gas_tanks');

CREATE FUNCTION wicket_private.gas_left(owner_id text) RETURNS bigint
LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_gas_left';
COMMENT ON FUNCTION wicket_private.gas_left IS 'the latest balance, at any isolation level';

CREATE FUNCTION wicket_private.check_gas_amount(tokens bigint) RETURNS void
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF (tokens >= 0) IS NOT TRUE THEN
        RAISE invalid_parameter_value USING
            MESSAGE = 'tokens must not be null or negative', HINT = 'Pass the number of tokens, 0 or more.';
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.check_gas_amount IS 'raises 22023 unless the amount is 0 or more';

CREATE FUNCTION wicket_private.as_balance(tokens numeric) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF abs(tokens) > 9223372036854775807 THEN
        RAISE program_limit_exceeded USING
            MESSAGE = 'gas balance would be out of range', HINT = 'Pass fewer tokens: a balance is a bigint.';
    END IF;
    RETURN tokens;
END
$$;
COMMENT ON FUNCTION wicket_private.as_balance IS 'the amount, if a tank can hold it; raises 54000 otherwise';

CREATE FUNCTION wicket_private.add_gas(owner_id text, tokens bigint) RETURNS bigint
LANGUAGE sql
BEGIN ATOMIC
    INSERT INTO wicket_private.gas_tanks AS t VALUES (add_gas.owner_id, tokens)
    ON CONFLICT ON CONSTRAINT gas_tanks_pkey DO UPDATE SET balance = wicket_private.as_balance(t.balance::numeric + excluded.balance)
    RETURNING t.balance;
END;
COMMENT ON FUNCTION wicket_private.add_gas IS 'moves a balance either way, and returns it';

CREATE FUNCTION wicket.refill_gas(owner_id text, tokens bigint) RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.check_gas_amount(tokens), wicket_private.require_owner(owner_id);
    PERFORM wicket_private.audit('gas.refill', owner_id, jsonb_build_object('tokens', tokens));
    RETURN wicket_private.add_gas(owner_id, tokens);
END
$$;
COMMENT ON FUNCTION wicket.refill_gas IS 'adds to an owner''s tank and returns the new balance';

CREATE FUNCTION wicket.record_usage(session_id uuid, tokens bigint) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    visit wicket_private.visitor_sessions;
BEGIN
    PERFORM wicket_private.check_gas_amount(tokens);
    SELECT * INTO visit FROM wicket_private.visitor_sessions WHERE id = session_id;
    IF NOT FOUND THEN
        RAISE no_data_found USING
            MESSAGE = 'visitor session does not exist',
            HINT = 'Pass the session_id of the admission. A session is pruned some time after it ends.';
    ELSIF visit.gas_metered THEN
        PERFORM wicket_private.add_gas(visit.owner_id, -tokens);
    END IF;
END
$$;
COMMENT ON FUNCTION wicket.record_usage IS 'drains the owner''s tank if the session, running or ended, is metered';

GRANT EXECUTE ON FUNCTION wicket.refill_gas, wicket.record_usage TO wicket_host;

CREATE FUNCTION wicket.gas_balance(owner_id text) RETURNS bigint
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF wicket_private.role_is_host() THEN
        PERFORM wicket_private.require_owner(owner_id);
    ELSE
        PERFORM wicket_private.require_site(owner_id, 'read a gas balance');
    END IF;
    RETURN wicket_private.gas_left(owner_id);
END
$$;
COMMENT ON FUNCTION wicket.gas_balance IS 'an owner''s tokens, for the host or whoever runs the site; negative after an overrun';
GRANT EXECUTE ON FUNCTION wicket.gas_balance TO wicket_client;
