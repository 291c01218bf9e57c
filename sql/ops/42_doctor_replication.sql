CREATE FUNCTION wicket_private.our_subscriptions() RETURNS oid[]
LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'wicket_our_subscriptions';
COMMENT ON FUNCTION wicket_private.our_subscriptions IS 'the subscriptions that carry tables of the extension, or should';

CREATE FUNCTION wicket_private.diagnose_subscriptions() RETURNS SETOF wicket_private.finding
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY
    SELECT 'error', 'the subscription has stopped, so no revocation arrives', s.subname::text,
           CASE WHEN s.subenabled THEN 'The server log says why its worker is not running.'
                ELSE format('ALTER SUBSCRIPTION %I ENABLE', s.subname) END
    FROM pg_subscription AS s
    WHERE s.oid = ANY (wicket_private.our_subscriptions())
      AND NOT (s.subenabled AND (pg_is_in_recovery() OR EXISTS (
                   SELECT FROM pg_stat_subscription AS w WHERE w.subid = s.oid AND w.relid IS NULL AND w.pid IS NOT NULL)));
END
$$;
COMMENT ON FUNCTION wicket_private.diagnose_subscriptions IS 'doctor: a subscriber whose rights are stale';

CREATE FUNCTION wicket_private.subscriber_lacks_tables() RETURNS boolean
LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'wicket_subscriber_lacks_tables';
COMMENT ON FUNCTION wicket_private.subscriber_lacks_tables IS 'is this a subscriber on which every check raises, as a table is not ready?';

CREATE FUNCTION wicket_private.diagnose_copy() RETURNS SETOF wicket_private.finding
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY
    SELECT 'error', 'the subscriber lacks tables, so every check raises',
           (SELECT string_agg(subname, ', ' ORDER BY subname) FROM pg_subscription WHERE oid = ANY (wicket_private.our_subscriptions())),
           CASE WHEN EXISTS (SELECT unnest(wicket_private.replicated_tables()) EXCEPT SELECT srrelid FROM pg_subscription_rel)
                THEN 'Publish both schemas whole, and refresh the subscription as the manual''s page on replicas shows.'
                ELSE 'Wait for the first copy to end.' END
    WHERE wicket_private.subscriber_lacks_tables();
END
$$;
COMMENT ON FUNCTION wicket_private.diagnose_copy IS 'doctor: a subscriber whose rights are incomplete';
