-- Counters in shared memory; see src/entry/shared_counters.c. They write no table.

CREATE FUNCTION wicket_private.count_use(kind text, key text, max_count integer, per interval) RETURNS boolean
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'wicket_count_use';
COMMENT ON FUNCTION wicket_private.count_use IS 'counts one use; false at the limit, or if there is no room to count';

CREATE FUNCTION wicket_private.settle_attempt(address text, wrong_guess bytea, per interval DEFAULT '15 minutes')
RETURNS boolean
LANGUAGE c AS 'MODULE_PATHNAME', 'wicket_settle_attempt';
COMMENT ON FUNCTION wicket_private.settle_attempt IS
    'false if the address is locked; else counts the guess, unless it is NULL or counted already';

CREATE FUNCTION wicket_private.forget_failures(address text) RETURNS boolean
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'wicket_forget_failures';
COMMENT ON FUNCTION wicket_private.forget_failures IS 'removes an address''s failures; false if it had none';

CREATE FUNCTION wicket_private.share_of_slots_taken() RETURNS TABLE (kind text, share float8)
LANGUAGE c AS 'MODULE_PATHNAME', 'wicket_share_of_slots_taken';
COMMENT ON FUNCTION wicket_private.share_of_slots_taken IS 'how full this database''s room for each kind of counter is, from 0 to 1';

CREATE FUNCTION wicket.clear_lockout(ip inet) RETURNS boolean
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
RETURN wicket_private.forget_failures(wicket_private.counted_address(ip)) IS TRUE;
COMMENT ON FUNCTION wicket.clear_lockout IS 'forgets an address''s wrong codes, whatever the transaction does; false if none';

CREATE FUNCTION wicket.throttle(key text, max_count integer, per interval) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.check_duration(per, 'per');
    IF (max_count >= 0) IS NOT TRUE THEN
        RAISE invalid_parameter_value USING
            MESSAGE = 'max_count must be 0 or more', HINT = 'For five calls a minute, use 5 and ''1 minute''.';
    END IF;
    RETURN wicket_private.count_use('throttles', key, max_count, per) IS TRUE;
END
$$;
COMMENT ON FUNCTION wicket.throttle IS 'true for a key''s first max_count calls in each period; a rollback gives none back';

-- ASCII first: in Turkish the lower case of I is not i.
CREATE FUNCTION wicket.allow_mail(recipient text) RETURNS boolean
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
RETURN wicket_private.count_use(
    'mail', nullif(lower(wicket_private.fold_name(recipient)), ''), 30, '1 hour') IS TRUE;
COMMENT ON FUNCTION wicket.allow_mail IS 'true for the first 30 mails to an address in an hour';

GRANT EXECUTE ON FUNCTION wicket.clear_lockout, wicket.throttle, wicket.allow_mail TO wicket_host;
