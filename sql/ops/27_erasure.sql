-- Erasing a person: what is the person's own is deleted, and a pseudonym takes its
-- place in everything else.

CREATE FUNCTION wicket_private.begin_erasure() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.require_writable('erase a person');
    PERFORM wicket_private.require_read_committed(
        'erase a person', 'What was written since the transaction began would stay.');
END
$$;
COMMENT ON FUNCTION wicket_private.begin_erasure IS 'raises unless the transaction can write, and sees every commit';

-- The audit log keeps that they were asked, and who answered.
CREATE FUNCTION wicket_private.erase_requests(ids uuid[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wicket_private.end_approval(id) FROM unnest(ids) AS id;
    DELETE FROM wicket.approvals WHERE id = ANY (ids);
END
$$;
COMMENT ON FUNCTION wicket_private.erase_requests IS 'ends and deletes approvals';

CREATE FUNCTION wicket_private.erase_logged_reasons(ids text[]) RETURNS void
LANGUAGE sql
RETURN wicket_private.rewrite_history($$
    UPDATE wicket.audit_log SET detail = detail || '{"reason": null}'
    WHERE starts_with(event, 'approval.') AND detail ->> 'reason' IS NOT NULL
      AND wicket_private.if_reason_code(detail ->> 'reason') IS NULL
      AND ARRAY[subject, detail #>> '{actor,user_id}', detail #>> '{actor,owner_id}', detail #>> '{actor,session_id}'] && $1$$,
    ids, NULL);
COMMENT ON FUNCTION wicket_private.erase_logged_reasons IS 'drops free text from the record of these approvals, or these requesters''';

-- A user's deletion is logged before the handles that go with it.
CREATE FUNCTION wicket_private.own_handles(person text) RETURNS text[]
LANGUAGE sql STABLE
RETURN ARRAY(
    SELECT id FROM wicket.linked_handles WHERE user_id = person
    UNION
    SELECT detail #>> '{old,id}'
    FROM (SELECT id, event, detail, max(id) FILTER (WHERE event = 'users.delete') OVER so_far
                                > coalesce(max(id) FILTER (WHERE event = 'users.insert') OVER so_far, 0) AS user_is_gone
          FROM wicket.audit_log WHERE subject = person WINDOW so_far AS (ORDER BY id)) AS history
    WHERE event = 'linked_handles.delete' AND user_is_gone AND NOT EXISTS (
        SELECT FROM wicket.audit_log AS later
        WHERE later.id > history.id AND later.event NOT LIKE '%.delete' AND later.subject <> person
          AND history.detail #>> '{old,id}' = CASE later.event WHEN 'linked_handles.insert' THEN later.detail #>> '{new,id}' ELSE later.subject END));
COMMENT ON FUNCTION wicket_private.own_handles IS 'a user''s linked handles, and those deleted with it that no one else has used since';

-- A host may leave is_group false for any chat, so that alone does not make one the user's.
CREATE FUNCTION wicket_private.own_chats(ids text[]) RETURNS text[]
LANGUAGE sql STABLE
RETURN ARRAY(
    WITH speaker (chat_id, user_id) AS (
        SELECT messaging_group_id, user_id FROM wicket.dropped_messages
        UNION SELECT payload ->> 'messaging_group_id', (actor).user_id FROM wicket.approvals WHERE action = 'channels.register'
    ), chat AS (
        SELECT id, channel_type, instance, platform_id, is_group FROM wicket.messaging_groups
        UNION ALL
        SELECT subject, detail #>> '{old,channel_type}', detail #>> '{old,instance}', detail #>> '{old,platform_id}',
               (detail #>> '{old,is_group}')::boolean
        FROM wicket.audit_log
        WHERE event = 'messaging_groups.delete' AND subject NOT IN (SELECT id FROM wicket.messaging_groups))
    SELECT c.id FROM chat AS c
    WHERE NOT c.is_group
      AND (c.platform_id = ANY (ids)
           OR (wicket_private.namespace_of(c.channel_type, c.instance), c.platform_id)
              IN (SELECT wicket_private.id_namespace(id), wicket_private.id_handle(id) FROM unnest(ids) AS id)
           OR c.id IN (SELECT chat_id FROM wicket_private.dm_users WHERE user_id = ANY (ids)
                       UNION SELECT detail #>> '{old,messaging_group_id}' FROM wicket.audit_log
                             WHERE split_part(event, '.', 1) IN ('user_dms', 'direct_chats') AND subject = ANY (ids))
           OR c.id IN (SELECT chat_id FROM speaker GROUP BY chat_id HAVING every(user_id = ANY (ids))
                       EXCEPT SELECT messaging_group_id FROM wicket.messaging_group_agents))
      AND NOT wicket_private.is_someone_elses(c.id, ids));
COMMENT ON FUNCTION wicket_private.own_chats IS 'a user''s direct chats, deleted ones too, and unwired ones in which only it wrote';

CREATE FUNCTION wicket_private.erase_chats(chats text[], pseudonym text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    DELETE FROM wicket.messaging_groups WHERE id = ANY (chats);
    DELETE FROM wicket.notices WHERE messaging_group_id = ANY (chats);
    PERFORM wicket_private.rewrite_history($u$
        UPDATE wicket.audit_log
        SET detail = '{}', subject = CASE WHEN starts_with(event, 'messaging_groups.') THEN $2 ELSE subject END
        WHERE ARRAY[CASE WHEN starts_with(event, 'messaging_groups.') THEN subject END,
                    detail #>> '{old,messaging_group_id}', detail #>> '{new,messaging_group_id}',
                    CASE WHEN detail #>> '{old,target_type}' = 'channel' THEN detail #>> '{old,target_id}' END,
                    CASE WHEN detail #>> '{new,target_type}' = 'channel' THEN detail #>> '{new,target_id}' END] && $1$u$,
        chats, pseudonym);
END
$$;
COMMENT ON FUNCTION wicket_private.erase_chats IS 'deletes chats, and their addresses from the audit log';

CREATE FUNCTION wicket_private.erase_site(owner_id text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    holder constant regclass := wicket_private.table_carrying('corpus', owner_id);
BEGIN
    -- Its id is about to be forgotten, and a namesake would own these rows.
    IF holder IS NOT NULL THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('rows of table %s still belong to site owner "%s"', holder, owner_id),
            HINT = 'Delete those rows, or give them another owner, first.';
    END IF;
    DELETE FROM wicket.access_codes AS c WHERE c.owner_id = erase_site.owner_id;
    DELETE FROM wicket.owners WHERE id = owner_id;
    PERFORM wicket_private.rewrite_history($u$
        UPDATE wicket.audit_log SET detail = jsonb_build_object('owner_id', $1[1])
        WHERE $1[1] = wicket_private.site_of_event(event, subject, detail)$u$, ARRAY[owner_id], NULL);
END
$$;
COMMENT ON FUNCTION wicket_private.erase_site IS 'deletes a user''s site, if it has one, and what the audit log has of its contents';

-- Anyone can take any name, so one is replaced only in a request that has to do with the person.
CREATE FUNCTION wicket_private.erase_from_requests(ids text[], names text[], pseudonym text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    id_pattern constant text := wicket_private.mention_pattern(ids);
    name_pattern constant text := wicket_private.mention_pattern(ids || names);
    addresses constant text[] := ids || ARRAY(
        SELECT handle FROM unnest(ids) AS id, wicket_private.id_handle(id) AS handle WHERE handle ~ '.@.');
    address_pattern constant text := wicket_private.mention_pattern(addresses);
    related uuid[];
BEGIN
    UPDATE wicket.approvals SET status = 'rejected' WHERE rejected_by = ANY (ids) AND status = 'awaiting_reason';
    UPDATE wicket.approvals SET reason = NULL WHERE rejected_by = ANY (ids);
    UPDATE wicket.notices AS n SET body = n.body || '{"reason": null}' FROM wicket.approvals AS a
    WHERE a.id = n.approval_id AND a.rejected_by = ANY (ids) AND n.kind = 'approval_resolved';

    related := ARRAY(
        SELECT id FROM wicket.approvals AS a WHERE wicket_private.mentions(to_jsonb(a), addresses, address_pattern)
        UNION SELECT approval_id FROM wicket.approval_answers WHERE user_id = ANY (ids));

    -- A request whose payload is about to change ends, since no one approved the new payload.
    PERFORM wicket_private.end_approval(id) FROM wicket.approvals
    WHERE id = ANY (related)
      AND (approver_user_id = ANY (ids) OR wicket_private.replace_in_json(payload, name_pattern, pseudonym) <> payload);
    DELETE FROM wicket_private.standing_approvals WHERE wicket_private.mentions(matching, addresses, address_pattern);
    DELETE FROM wicket.notices WHERE approval_id IS NULL AND wicket_private.mentions(body -> 'user_id', ids, id_pattern);

    PERFORM wicket_private.erase_logged_reasons(related::text[]), wicket_private.rewrite_history($u$
        UPDATE wicket.approvals
        SET payload = wicket_private.replace_in_json(payload, $3, $2),
            original_payload = wicket_private.replace_in_json(original_payload, $3, $2),
            reason = regexp_replace(reason, $3, $2, 'g'), hold_reason = regexp_replace(hold_reason, $3, $2, 'g')
        WHERE id = ANY ($1::uuid[])$u$, related::text[], pseudonym, name_pattern);
    UPDATE wicket.notices SET body = body || jsonb_build_object('reason', regexp_replace(body ->> 'reason', name_pattern, pseudonym, 'g'))
    WHERE approval_id = ANY (related) AND body ? 'reason';
END
$$;
COMMENT ON FUNCTION wicket_private.erase_from_requests IS 'takes a person''s words and names out of what others asked for';

CREATE FUNCTION wicket.erase_user(user_id text) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    pseudonym constant text := 'erased:' || wicket_private.random_hex(16);
    ids text[];
    chats text[];
    requests uuid[];
BEGIN
    PERFORM wicket_private.require_operator('erase a user'), wicket_private.exclude_writers(), wicket_private.begin_erasure();
    IF NOT EXISTS (SELECT FROM wicket.audit_log WHERE event = 'users.delete' AND subject = user_id) THEN
        PERFORM wicket_private.require_user(user_id);
    END IF;
    IF EXISTS (SELECT FROM wicket.agent_message_policies WHERE approver = user_id) THEN
        RAISE foreign_key_violation USING
            MESSAGE = format('user "%s" approves messages between agents', user_id),
            HINT = 'Name another approver in wicket.agent_message_policies first.';
    END IF;

    -- A linked handle may once have been a user of its own.
    ids := user_id || wicket_private.own_handles(user_id);
    chats := wicket_private.own_chats(ids);
    requests := ARRAY(
        SELECT id FROM wicket.approvals
        WHERE wicket_private.person_behind(actor) = ANY (ids)
           OR wicket_private.is_of_sessions(actor, ARRAY(SELECT id FROM wicket.sessions WHERE messaging_group_id = ANY (chats))));
    PERFORM wicket_private.erase_requests(requests);
    PERFORM wicket_private.erase_logged_reasons(ids || requests::text[]);
    PERFORM wicket_private.erase_from_requests(
        ids, ARRAY(SELECT display_name FROM wicket.users WHERE id = ANY (ids) AND display_name IS NOT NULL
                   UNION SELECT wicket_private.id_handle(id) FROM unnest(ids) AS id), pseudonym);
    PERFORM wicket_private.erase_site(id) FROM unnest(ids) AS id;
    DELETE FROM wicket.users WHERE id = ANY (ids);
    PERFORM wicket_private.rewrite_history(
        $u$UPDATE wicket.audit_log SET detail = '{}' WHERE starts_with(event, 'linked_handles.') AND subject = ANY ($1)$u$, ids, NULL);
    PERFORM wicket_private.erase_chats(chats, pseudonym);

    -- approval_answers is the only table whose key takes the pseudonym, so each approval must keep one answer
    -- of the person's.
    DELETE FROM wicket.approval_answers AS a USING wicket.approval_answers AS later
    WHERE later.approval_id = a.approval_id AND ARRAY[a.user_id, later.user_id] <@ ids AND (later.at, later.user_id) > (a.at, a.user_id);
    UPDATE wicket.approval_answers AS a SET user_id = pseudonym WHERE a.user_id = ANY (ids);
    PERFORM wicket_private.replace_ids(ids, pseudonym);
    PERFORM wicket_private.audit('users.erase', pseudonym);
    RETURN pseudonym;
END
$$;
COMMENT ON FUNCTION wicket.erase_user IS 'removes a user with what it wrote and asked for; returns the pseudonym that history now has';
GRANT EXECUTE ON FUNCTION wicket.erase_user TO wicket_admin;

-- A transaction that was waiting for an erasure would put the id back on record.
CREATE FUNCTION wicket_private.refuse_erased_actor() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM FROM wicket.users WHERE id = (NEW.actor).user_id FOR KEY SHARE;
    IF NOT FOUND AND EXISTS (SELECT FROM wicket.audit_log WHERE event = 'users.erase' AND at >= now()) THEN
        RAISE invalid_authorization_specification USING
            MESSAGE = 'the bound user no longer exists', HINT = 'Roll the transaction back.';
    END IF;
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION wicket_private.refuse_erased_actor IS 'trigger: raises 28000 if the actor was erased during this transaction';

CALL wicket_private.on_new_record('refuse_erased_actor', 'wicket_private.refuse_erased_actor',
    '(NEW.actor).user_id IS NOT NULL AND NOT wicket_private.user_is_enabled((NEW.actor).user_id)');

CREATE FUNCTION wicket.erase_visitor(member_id uuid) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    pseudonym constant text := gen_random_uuid();
    member wicket.code_members;
    visits text[];
BEGIN
    PERFORM wicket_private.require_actor(), wicket_private.begin_erasure();
    SELECT * INTO member FROM wicket.code_members AS m WHERE m.id = member_id AND wicket_private.runs_site(m.owner_id) FOR UPDATE;
    PERFORM wicket_private.require_own_visitor(member.owner_id, 'erase a visitor');
    visits := ARRAY(SELECT v.id FROM wicket_private.visitor_sessions AS v WHERE v.member_id = member.id
                    UNION SELECT c.session_id FROM wicket.capability_calls AS c WHERE (c.owner_id, c.member_id) = (member.owner_id, member.id));

    -- Waits for a request that is being opened. A later one finds its token ended.
    PERFORM wicket_private.lock_requester(wicket_private.as_visitor(visit::uuid, member.owner_id, member.code_id))
    FROM unnest(visits) AS visit;
    PERFORM wicket_private.erase_requests(ARRAY(
        SELECT id FROM wicket.approvals WHERE (actor).kind = 'visitor' AND (actor).session_id = ANY (visits)));
    PERFORM wicket_private.erase_logged_reasons(visits);

    DELETE FROM wicket_private.tokens WHERE kind = 'visitor' AND session_id = ANY (visits);
    DELETE FROM wicket_private.visitor_sessions WHERE id = ANY (visits::uuid[]);
    DELETE FROM wicket.capability_calls AS c WHERE (c.owner_id, c.member_id) = (member.owner_id, member.id);
    DELETE FROM wicket.code_members WHERE id = member.id;

    -- A member may have come any number of times, and a regular expression has room for only so many ids.
    PERFORM wicket_private.erase_from_requests(array_agg(id), array_remove(ARRAY[member.display_name], NULL), pseudonym),
            wicket_private.replace_ids(array_agg(id), pseudonym)
    FROM unnest(member.id::text || visits) WITH ORDINALITY AS erased (id, place) GROUP BY place / 50;
    PERFORM wicket_private.audit('code_members.erase', pseudonym, jsonb_build_object('owner_id', member.owner_id));
    RETURN pseudonym;
END
$$;
COMMENT ON FUNCTION wicket.erase_visitor IS 'removes a code''s member with its visits and requests; returns the pseudonym that history now has';
GRANT EXECUTE ON FUNCTION wicket.erase_visitor TO wicket_client;
