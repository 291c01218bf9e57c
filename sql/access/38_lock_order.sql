-- Whoever deletes a group or a user locks its row, and then the rows that refer to it.
-- So a workflow pins the row first, with the lock that a foreign key would take too late.
-- See "The lock order" in docs/architecture.md.

CREATE FUNCTION wicket_private.pin(agent_group_ids text[], user_ids text[]) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.join_writers();
    RETURN (array_remove(agent_group_ids, NULL)
            <@ ARRAY(SELECT id FROM wicket.agent_groups WHERE id = ANY (agent_group_ids) ORDER BY id FOR KEY SHARE))
       AND (array_remove(user_ids, NULL)
            <@ ARRAY(SELECT id FROM wicket.users WHERE id = ANY (user_ids) ORDER BY id FOR KEY SHARE));
END
$$;
COMMENT ON FUNCTION wicket_private.pin IS 'keeps these groups and users from being deleted until commit; false if one is gone';

CREATE FUNCTION wicket_private.try_pin(agent_group_ids text[], user_ids text[]) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    wanted text;
BEGIN
    PERFORM wicket_private.join_writers();
    FOREACH wanted IN ARRAY array_remove(agent_group_ids, NULL) LOOP
        PERFORM FROM wicket.agent_groups WHERE id = wanted FOR KEY SHARE SKIP LOCKED;
        CONTINUE WHEN FOUND;
        IF EXISTS (SELECT FROM wicket.agent_groups WHERE id = wanted) THEN
            RETURN false;
        END IF;
    END LOOP;
    FOREACH wanted IN ARRAY array_remove(user_ids, NULL) LOOP
        PERFORM FROM wicket.users WHERE id = wanted FOR KEY SHARE SKIP LOCKED;
        CONTINUE WHEN FOUND;
        IF EXISTS (SELECT FROM wicket.users WHERE id = wanted) THEN
            RETURN false;
        END IF;
    END LOOP;
    RETURN true;
END
$$;
COMMENT ON FUNCTION wicket_private.try_pin IS 'pins with no wait; false if another transaction is deleting one of them';

-- Argument: a query for the users who share a row with group $1.
CREATE FUNCTION wicket_private.pin_groups_users() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format('SELECT FROM wicket.users WHERE id IN (%s) FOR KEY SHARE', TG_ARGV[0]) USING OLD.id;
    RETURN OLD;
END
$$;
COMMENT ON FUNCTION wicket_private.pin_groups_users IS 'trigger: deleting a group and deleting a user do not meet in their cascades';

CREATE TRIGGER pin_grantees BEFORE DELETE ON wicket.agent_groups FOR EACH ROW
EXECUTE FUNCTION wicket_private.pin_groups_users(
    'SELECT user_id FROM wicket_private.user_grants WHERE agent_group_id = $1
     UNION ALL SELECT user_id FROM wicket_private.tokens WHERE agent_group_id = $1');

CREATE FUNCTION wicket_private.lock_user_deletions() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.serialize_on('deletion of users');
END
$$;
COMMENT ON FUNCTION wicket_private.lock_user_deletions IS 'keeps other transactions from deleting users, until commit';

-- Deleting a user ends its requests, and tells other users so. A row trigger would
-- come after the row's lock. One who may delete no user must not hold up those who may.
CREATE FUNCTION wicket_private.queue_user_deletions() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT wicket_private.is_user_or_host() OR wicket_private.manages_everything() THEN
        PERFORM wicket_private.lock_user_deletions();
    END IF;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.queue_user_deletions IS 'trigger: one transaction at a time deletes users';

CREATE TRIGGER queue_deletions BEFORE DELETE ON wicket.users EXECUTE FUNCTION wicket_private.queue_user_deletions();

CREATE FUNCTION wicket_private.pin_token_holder() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT wicket_private.pin(ARRAY[NEW.agent_group_id], ARRAY[NEW.user_id]) THEN
        RAISE invalid_authorization_specification USING
            MESSAGE = 'the token''s user or agent group no longer exists', HINT = 'Roll the transaction back.';
    END IF;
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION wicket_private.pin_token_holder IS 'trigger: raises 28000 if the holder was deleted after it was bound';

CREATE TRIGGER pin_holder BEFORE INSERT ON wicket_private.tokens FOR EACH ROW
WHEN (coalesce(NEW.agent_group_id, NEW.user_id) IS NOT NULL) EXECUTE FUNCTION wicket_private.pin_token_holder();
