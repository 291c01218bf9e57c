-- A restore or pg_upgrade can forget a subscription's tables, but keeps its
-- comment. src/core/subscriber.c looks there for this mark.
CREATE FUNCTION wicket_private.subscription_mark() RETURNS text
LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_subscription_mark';
COMMENT ON FUNCTION wicket_private.subscription_mark IS 'what the comment on a subscription to the extension''s tables holds';

CREATE FUNCTION wicket_private.replicated_tables() RETURNS oid[]
LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'wicket_replicated_tables';
COMMENT ON FUNCTION wicket_private.replicated_tables IS 'the tables that a subscriber must receive';

CREATE PROCEDURE wicket_private.mark_subscriptions()
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    mark constant text := wicket_private.subscription_mark();
    sub record;
BEGIN
    FOR sub IN
        SELECT s.subname, coalesce(obj_description(s.oid, 'pg_subscription'), '') AS comment,
               bool_or(r.srrelid IN (SELECT unnest(wicket_private.replicated_tables()))) AS carries
        FROM pg_subscription AS s JOIN pg_subscription_rel AS r ON r.srsubid = s.oid
        GROUP BY s.oid, s.subname
    LOOP
        IF sub.carries <> (strpos(sub.comment, mark) > 0) THEN
            EXECUTE format('COMMENT ON SUBSCRIPTION %I IS %L', sub.subname,
                           trim(CASE WHEN sub.carries THEN sub.comment || ' ' || mark ELSE replace(sub.comment, mark, '') END));
        END IF;
    END LOOP;
END
$$;
COMMENT ON PROCEDURE wicket_private.mark_subscriptions IS 'marks the subscriptions that have a table of the extension, and no other that has tables';
CALL wicket_private.mark_subscriptions();

CREATE FUNCTION wicket_private.keep_subscriptions_marked() RETURNS event_trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF EXISTS (SELECT FROM pg_subscription_rel) THEN
        CALL wicket_private.mark_subscriptions();
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.keep_subscriptions_marked IS 'event trigger: calls mark_subscriptions()';

CREATE EVENT TRIGGER wicket_subscriptions ON ddl_command_end
WHEN TAG IN ('CREATE SUBSCRIPTION', 'ALTER SUBSCRIPTION', 'COMMENT')
EXECUTE FUNCTION wicket_private.keep_subscriptions_marked();
COMMENT ON EVENT TRIGGER wicket_subscriptions IS 'marks a subscription to the extension''s tables';
ALTER EVENT TRIGGER wicket_subscriptions ENABLE ALWAYS;
