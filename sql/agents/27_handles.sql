-- Which user a handle on a channel stands for.

CREATE TABLE wicket.linked_handles (
    id text PRIMARY KEY,
    user_id text NOT NULL REFERENCES wicket.users ON DELETE CASCADE,
    created_at timestamptz NOT NULL DEFAULT now()
);
COMMENT ON TABLE wicket.linked_handles IS 'the handles under which a user writes, besides the one in its id';
COMMENT ON COLUMN wicket.linked_handles.id IS 'the namespace, a colon and the handle';
CREATE INDEX linked_handles_user_id_idx ON wicket.linked_handles (user_id);

CALL wicket_private.register_table('wicket.linked_handles');
CALL wicket_private.stamp_rows('wicket.linked_handles');
CALL wicket_private.feeds_cache('wicket.linked_handles', 'linked_handle', 'id');
CALL wicket_private.audit_changes('wicket.linked_handles', 'user_id');

CALL wicket_private.show_to_host_and_global_managers('wicket.linked_handles');
CALL wicket_private.kept_by_host('wicket.linked_handles', 'id');
GRANT DELETE ON wicket.linked_handles TO wicket_host;

CREATE FUNCTION wicket_private.handle_id(channel_type text, handle text, instance text) RETURNS text
LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_handle_id';
COMMENT ON FUNCTION wicket_private.handle_id IS 'the instance''s namespace, a colon and the handle';

CREATE FUNCTION wicket_private.user_of_handle(channel_type text, handle text) RETURNS text
LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_user_of_handle';
COMMENT ON FUNCTION wicket_private.user_of_handle IS 'the id of the user whom routing takes the handle for';
CALL wicket_private.set_hook('user_of_handle', 'wicket_private.user_of_handle');

CREATE FUNCTION wicket_private.holds_any_grant(user_id text) RETURNS boolean
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
RETURN EXISTS (SELECT FROM wicket_private.user_grants AS g
               WHERE g.user_id = holds_any_grant.user_id AND wicket_private.is_unexpired(g.expires_at));
COMMENT ON FUNCTION wicket_private.holds_any_grant IS 'has the user a role, a membership or a team, anywhere?';

CREATE FUNCTION wicket_private.deletion_would_fail(user_id text) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    DELETE FROM wicket.users WHERE id = user_id;
    RAISE SQLSTATE 'WK001' USING MESSAGE = 'the trial is over';
EXCEPTION
    WHEN SQLSTATE 'WK001' THEN
        RETURN false;
    WHEN integrity_constraint_violation THEN
        RETURN true;
END
$$;
COMMENT ON FUNCTION wicket_private.deletion_would_fail IS 'would deleting the user fail, as for a site owner or a named approver?';

-- The user is disabled, since deleting it could take an application's rows along.
CREATE FUNCTION wicket_private.retire_linked_user(old_id text, new_id text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM FROM wicket.users WHERE id = old_id AND disabled_at IS NULL FOR UPDATE;
    IF NOT FOUND THEN
        RETURN;
    ELSIF wicket_private.holds_any_grant(old_id) OR EXISTS (SELECT FROM wicket.linked_handles WHERE user_id = old_id)
          OR wicket_private.deletion_would_fail(old_id)
    THEN
        RAISE object_in_use USING
            MESSAGE = format('user "%s" has rights or handles of its own', old_id),
            HINT = format('Give "%s" those that it should keep, and call wicket.disable_user(%L) first.', new_id, old_id);
    END IF;
    PERFORM wicket_private.end_approval(id) FROM wicket.approvals WHERE actor_user_id = old_id AND wicket_private.is_live(status);
    UPDATE wicket.users SET disabled_at = clock_timestamp() WHERE id = old_id;
END
$$;
COMMENT ON FUNCTION wicket_private.retire_linked_user IS 'disables the user that a handle had to itself; raises if that would lose rights';

CREATE FUNCTION wicket.link_handle(user_id text, channel_type text, handle text, instance text DEFAULT NULL) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    linked_id constant text := wicket_private.handle_id(channel_type, handle, instance);
    holder text;
BEGIN
    PERFORM wicket_private.require_unbound_host('link a handle');
    -- Two links in opposite directions would leave neither user enabled.
    PERFORM wicket_private.serialize_on('linked handles');
    PERFORM wicket_private.require_user(user_id);

    SELECT h.user_id INTO holder FROM wicket.linked_handles AS h WHERE h.id = link_handle.user_id;
    IF FOUND THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('"%s" is itself linked to user "%s"', user_id, holder), HINT = 'Link the handle to that user.';
    END IF;
    SELECT h.user_id INTO holder FROM wicket.linked_handles AS h WHERE h.id = linked_id;
    IF user_id IN (holder, linked_id) THEN
        RETURN false;
    ELSIF FOUND THEN
        RAISE unique_violation USING
            MESSAGE = format('"%s" is already linked to user "%s"', linked_id, holder),
            HINT = 'Delete its row in wicket.linked_handles first.';
    END IF;

    PERFORM wicket_private.retire_linked_user(linked_id, user_id);
    INSERT INTO wicket.linked_handles (id, user_id) VALUES (linked_id, user_id);
    WITH moved AS (DELETE FROM wicket_private.direct_chats AS d WHERE d.user_id = linked_id RETURNING d.messaging_group_id)
    INSERT INTO wicket_private.direct_chats (messaging_group_id, user_id)
    SELECT moved.messaging_group_id, link_handle.user_id FROM moved ON CONFLICT DO NOTHING;
    RETURN true;
END
$$;
COMMENT ON FUNCTION wicket.link_handle IS 'makes a handle stand for an existing user; false if it did already';
GRANT EXECUTE ON FUNCTION wicket.link_handle TO wicket_host;

CREATE FUNCTION wicket_private.link_early_users(channel_type text, namespace text) RETURNS void
LANGUAGE sql
BEGIN ATOMIC
    INSERT INTO wicket.linked_handles (id, user_id)
    SELECT handle.id, u.id
    FROM wicket.users AS u, concat(namespace, ':', wicket_private.id_handle(u.id)) AS handle (id)
    WHERE wicket_private.id_namespace(u.id) = channel_type AND wicket_private.is_valid_id(handle.id)
      AND NOT EXISTS (SELECT FROM wicket.users WHERE id = handle.id)
    ON CONFLICT DO NOTHING;
END;
COMMENT ON FUNCTION wicket_private.link_early_users IS 'users that were added before their channel was declared keep their handles';

CREATE FUNCTION wicket_private.namespace_of(channel_type text, instance text) RETURNS text
LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'wicket_namespace_of';
COMMENT ON FUNCTION wicket_private.namespace_of IS 'the namespace of those who write to an instance of a channel';

CREATE FUNCTION wicket_private.namespace_of_chat(chat_id text) RETURNS text
LANGUAGE sql STABLE
RETURN (SELECT wicket_private.namespace_of(channel_type, instance) FROM wicket.messaging_groups WHERE id = chat_id);
COMMENT ON FUNCTION wicket_private.namespace_of_chat IS 'the namespace of those who write in the chat';

CREATE FUNCTION wicket_private.forget_handles_chats() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    DELETE FROM wicket.user_dms
    WHERE user_id = OLD.user_id AND wicket_private.namespace_of_chat(messaging_group_id) = wicket_private.id_namespace(OLD.id);
    DELETE FROM wicket_private.direct_chats
    WHERE user_id = OLD.user_id AND wicket_private.namespace_of_chat(messaging_group_id) = wicket_private.id_namespace(OLD.id);
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.forget_handles_chats IS 'trigger: a user''s cards stop going to a handle that is no longer its own';

CREATE TRIGGER forget_chats AFTER DELETE ON wicket.linked_handles FOR EACH ROW
EXECUTE FUNCTION wicket_private.forget_handles_chats();
