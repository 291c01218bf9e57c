-- A pending request has a card with as many of its approvers as it still needs,
-- and with no one who cannot answer it.

CREATE VIEW wicket_private.prompts AS
SELECT approval_id, kind, user_id, messaging_group_id FROM wicket.notices WHERE wicket_private.is_prompt(kind)
UNION ALL
SELECT approval_id, kind, user_id, messaging_group_id FROM wicket_private.delivered_prompts;
COMMENT ON VIEW wicket_private.prompts IS 'the cards and reason prompts that await an answer, delivered or not';

-- Chats belong to a later room, agents, which sets these two hooks.
CREATE FUNCTION wicket_private.direct_chat(approval wicket.approvals, user_id text)
RETURNS TABLE (messaging_group_id text, on_requesters_channel boolean)
LANGUAGE plpgsql STABLE ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- @plpgsql_check_options: extra_warnings = off
    RETURN QUERY EXECUTE format('SELECT * FROM %s($1, $2)', wicket_private.hook('direct_chat')) USING approval, user_id;
END
$$;
COMMENT ON FUNCTION wicket_private.direct_chat IS 'the best chat in which to ask the user about the approval, if it has one';

CREATE FUNCTION wicket_private.notice_body(approval wicket.approvals, kind text, body jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    fitted jsonb;
BEGIN
    -- @plpgsql_check_options: extra_warnings = off
    EXECUTE format('SELECT %s($1, $2, $3)', wicket_private.hook('notice_body')) INTO fitted USING approval, kind, body;
    RETURN fitted;
END
$$;
COMMENT ON FUNCTION wicket_private.notice_body IS 'the body of a notice about the approval, fitted to where the request came from';

CREATE FUNCTION wicket_private.request_summary(approval wicket.approvals) RETURNS jsonb
LANGUAGE sql STABLE
RETURN jsonb_build_object('action', (approval).action, 'actor', (approval).actor, 'reason', (approval).reason,
                          'quorum', (approval).quorum, 'expires_at', (approval).expires_at);
COMMENT ON FUNCTION wicket_private.request_summary IS 'a request without its payload';

CREATE FUNCTION wicket_private.prompt_is_live(approval_id uuid, kind text, user_id text) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (SELECT wicket_private.status_now(a.status, a.expires_at) = wicket_private.status_prompted_in(kind)
                   AND wicket_private.may_answer(a, user_id) AND NOT wicket_private.has_lost_requester(a)
            FROM wicket.approvals AS a WHERE a.id = approval_id) IS TRUE;
END
$$;
COMMENT ON FUNCTION wicket_private.prompt_is_live IS 'could the user still answer this card or reason prompt?';

-- Notices go first: that waits for a racing ack_notice(), whose row the second
-- statement then sees. A card that was ever claimed may have been sent.
-- The queue is usually empty when it is analyzed, and a plan that read all of it would make a sweep quadratic.
CREATE FUNCTION wicket_private.withdraw_prompts(approval wicket.approvals, only_user_id text DEFAULT NULL) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
DECLARE
    -- A card may have been passed on since the caller pinned the parties. A user's deletion removes its own.
    holders constant text[] := ARRAY(
        SELECT user_id FROM (SELECT DISTINCT user_id FROM wicket_private.prompts
                             WHERE approval_id = approval.id AND user_id = coalesce(only_user_id, user_id) OFFSET 0) AS prompted
        WHERE wicket_private.try_pin('{}', ARRAY[user_id]));
    claimed wicket_private.prompts[];
BEGIN
    WITH withdrawn AS (
        DELETE FROM wicket.notices
        WHERE approval_id = approval.id AND wicket_private.is_prompt(kind) AND user_id = ANY (holders)
        RETURNING *)
    SELECT array_agg(ROW(approval_id, kind, user_id, messaging_group_id)::wicket_private.prompts) INTO claimed
    FROM withdrawn WHERE attempts > 0;

    WITH delivered AS (
        DELETE FROM wicket_private.delivered_prompts
        WHERE approval_id = approval.id AND user_id = ANY (holders)
        RETURNING approval_id, kind, user_id, messaging_group_id)
    INSERT INTO wicket.notices (kind, user_id, agent_group_id, messaging_group_id, approval_id, body)
    SELECT 'card_closed', sent.user_id, approval.agent_group_id, sent.messaging_group_id, approval.id,
           jsonb_build_object('action', approval.action, 'status', wicket_private.status_now(approval.status, approval.expires_at))
    FROM (TABLE delivered UNION SELECT * FROM unnest(claimed)) AS sent JOIN wicket.users AS u ON u.id = sent.user_id
    WHERE sent.kind = 'approval_card'
    ORDER BY sent.user_id;
END
$$;
COMMENT ON FUNCTION wicket_private.withdraw_prompts IS
    'takes back an approval''s cards and reason prompt, or one user''s, and has the host close the cards that it sent';

CREATE FUNCTION wicket_private.users_asked(approval wicket.approvals) RETURNS text[]
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN ARRAY(
        SELECT user_id
        FROM (SELECT user_id FROM wicket_private.prompts WHERE approval_id = approval.id
              UNION SELECT user_id FROM wicket.approval_answers WHERE approval_id = approval.id
              UNION SELECT approval.edited_by WHERE approval.edited_by IS NOT NULL) AS asked
        WHERE wicket_private.may_answer(approval, user_id));
END
$$;
COMMENT ON FUNCTION wicket_private.users_asked IS 'the approvers who have a card or have answered';

-- An approver who is being deleted is passed over. If that leaves too few, the next sweep asks again.
CREATE FUNCTION wicket_private.next_to_ask(approval wicket.approvals)
RETURNS TABLE (user_id text, messaging_group_id text)
LANGUAGE plpgsql ROWS 1 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    asked constant text[] := wicket_private.users_asked(approval);
BEGIN
    RETURN QUERY
    SELECT approver.user_id, chat.messaging_group_id
    FROM wicket_private.approvers_of(approval) AS approver
    LEFT JOIN LATERAL wicket_private.direct_chat(approval, approver.user_id) AS chat ON true
    WHERE approver.card_rank IS NOT NULL AND approver.user_id <> ALL (asked)
      AND EXISTS (SELECT FROM wicket.users AS u WHERE u.id = approver.user_id FOR KEY SHARE SKIP LOCKED)
    ORDER BY approver.card_rank, chat.on_requesters_channel DESC NULLS LAST, approver.place
    LIMIT greatest(approval.quorum - cardinality(asked), 0);
END
$$;
COMMENT ON FUNCTION wicket_private.next_to_ask IS 'the approvers who are due a card, and the chats to reach them in';

CREATE FUNCTION wicket_private.send_cards(approval wicket.approvals) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    card constant jsonb := wicket_private.notice_body(approval, 'approval_card', wicket_private.request_summary(approval)
        || jsonb_build_object('payload', approval.payload, 'buttons', ARRAY['approve', 'reject', 'await_reason']));
BEGIN
    INSERT INTO wicket.notices (kind, user_id, agent_group_id, session_id, messaging_group_id, approval_id, body)
    SELECT 'approval_card', approver.user_id, approval.agent_group_id, (approval.actor).session_id,
           approver.messaging_group_id, approval.id, card
    FROM wicket_private.next_to_ask(approval) AS approver;
END
$$;
COMMENT ON FUNCTION wicket_private.send_cards IS 'makes the cards that a pending request lacks';

-- A locked approval is being answered, by someone who may in turn wait for the
-- caller. It is left to the next sweep.
CREATE FUNCTION wicket_private.pass_on_cards(approval_id uuid) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    approval wicket.approvals;
BEGIN
    SELECT * INTO approval FROM wicket.approvals AS a
    WHERE id = approval_id AND wicket_private.try_pin_parties(a) FOR NO KEY UPDATE SKIP LOCKED;
    IF NOT FOUND THEN
        RETURN;
    END IF;
    PERFORM wicket_private.withdraw_prompts(approval, p.user_id) FROM wicket_private.prompts AS p
    WHERE p.approval_id = approval.id AND NOT wicket_private.prompt_is_live(approval.id, p.kind, p.user_id);
    IF wicket_private.is_pending_at(approval.status, approval.expires_at, clock_timestamp()) AND NOT wicket_private.has_lost_requester(approval) THEN
        PERFORM wicket_private.send_cards(approval);
    END IF;
END
$$;
COMMENT ON FUNCTION wicket_private.pass_on_cards IS 'withdraws the cards that cannot be answered, and asks the next approvers';

-- For a caller that holds notices, which come last in the lock order. SKIP LOCKED is
-- not enough: FOR KEY SHARE waits for whoever is deleting a newer version of its row.
CREATE FUNCTION wicket_private.try_pass_on_cards(approval_id uuid) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = '20ms' AS $$
BEGIN
    PERFORM wicket_private.pass_on_cards(approval_id);
EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
    NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.try_pass_on_cards IS 'passes on the cards, unless that would wait for a lock';

-- For what no trigger sees, such as a role that has expired. The order is random
-- so that every request has its turn, though one call may not reach them all.
CREATE FUNCTION wicket_private.pass_on_stranded_cards(time_allowed interval) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    started_at constant timestamptz := clock_timestamp();
    pending_id uuid;
BEGIN
    FOR pending_id IN
        SELECT id FROM wicket.approvals WHERE wicket_private.is_pending_at(status, expires_at, started_at) ORDER BY random() LIMIT 5000
    LOOP
        PERFORM wicket_private.try_pass_on_cards(a.id) FROM wicket.approvals AS a
        WHERE a.id = pending_id AND (cardinality(wicket_private.users_asked(a)) < a.quorum OR wicket_private.has_lost_requester(a));
        EXIT WHEN clock_timestamp() >= started_at + time_allowed;
    END LOOP;
END
$$;
COMMENT ON FUNCTION wicket_private.pass_on_stranded_cards IS 'looks again at requests that too few have been asked';

-- The arguments are those of on_rights_change(). A change reads one user's cards, or one organisation's.
CREATE FUNCTION wicket_private.pass_on_users_cards() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    holder constant text := to_jsonb(OLD) ->> TG_ARGV[0];
    group_id constant text := to_jsonb(OLD) ->> TG_ARGV[1];
BEGIN
    IF holder IS NULL AND group_id IS NULL THEN
        PERFORM wicket_private.pass_on_stranded_cards('1 second');
    ELSIF holder IS NOT NULL THEN
        PERFORM wicket_private.pass_on_cards(p.approval_id) FROM wicket_private.prompts AS p
        WHERE p.user_id = holder
          AND (SELECT wicket_private.in_same_organisation(a.agent_group_id, group_id) IS NOT FALSE
                      AND NOT wicket_private.prompt_is_live(a.id, p.kind, holder)
               FROM wicket.approvals AS a WHERE a.id = p.approval_id);
    ELSE
        PERFORM wicket_private.pass_on_cards(a.id) FROM wicket.approvals AS a
        WHERE a.agent_group_id = ANY (ARRAY(SELECT id FROM wicket_private.subtree(wicket_private.organisation_of(group_id))))
          AND wicket_private.is_open(a.status)
          AND EXISTS (SELECT FROM wicket_private.prompts AS p
                      WHERE p.approval_id = a.id AND NOT wicket_private.prompt_is_live(a.id, p.kind, p.user_id));
    END IF;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.pass_on_users_cards IS 'trigger: a user who has lost a right may have cards to give up';

CALL wicket_private.on_rights_change('pass_on_cards', 'AFTER', 'DELETE', 'wicket_private.pass_on_users_cards');

CREATE FUNCTION wicket_private.pass_on_lost_card() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM wicket.users WHERE id = OLD.user_id) THEN
        PERFORM wicket_private.pass_on_cards(OLD.approval_id);
    END IF;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION wicket_private.pass_on_lost_card IS 'trigger: a card that was deleted with its user goes to the next approver';

CREATE TRIGGER pass_on_card AFTER DELETE ON wicket.notices FOR EACH ROW
WHEN (OLD.kind = 'approval_card') EXECUTE FUNCTION wicket_private.pass_on_lost_card();
CREATE TRIGGER pass_on_card AFTER DELETE ON wicket_private.delivered_prompts FOR EACH ROW
WHEN (OLD.kind = 'approval_card') EXECUTE FUNCTION wicket_private.pass_on_lost_card();
