-- extends: entry/empty
-- redeem_code by hand, for a new member. Its lockout is a table, so a rollback would undo a wrong guess.
CALL bench.copy_tables('wicket.code_members', 'wicket_private.visitor_sessions', 'wicket_private.tokens', 'wicket.audit_log');

CREATE TABLE bench.wrong_guesses (ip inet PRIMARY KEY, count integer NOT NULL, until timestamptz NOT NULL);
CREATE TABLE bench.secrets AS SELECT sha256(convert_to(upper(code), 'UTF8')) AS hash, code_id, 0 AS members FROM bench.codes;
ALTER TABLE bench.secrets ADD PRIMARY KEY (hash);

CREATE FUNCTION bench.redeem_code(code text, address inet) RETURNS wicket.admission
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    opened constant wicket.admission := ROW('ok', 'wkt_' || gen_random_uuid() || gen_random_uuid(), gen_random_uuid(),
                                            'wkm_' || gen_random_uuid() || gen_random_uuid(), now() + '1 hour');
    seat record;
BEGIN
    IF EXISTS (SELECT FROM bench.wrong_guesses WHERE ip = address AND count >= 10 AND until > now()) THEN
        RETURN ROW('locked', NULL, NULL, NULL, NULL)::wicket.admission;
    END IF;

    UPDATE bench.secrets AS s SET members = members + 1
    FROM wicket.access_codes AS c JOIN wicket.users AS u ON u.id = c.owner_id AND u.disabled_at IS NULL
    WHERE s.hash = sha256(convert_to(upper(trim(code)), 'UTF8')) AND c.id = s.code_id AND c.status = 'active'
      AND (c.expires_at > now() AND s.members < c.max_members) IS NOT FALSE
      AND NOT EXISTS (SELECT FROM wicket.banned_ips AS b WHERE b.owner_id = c.owner_id AND b.ip >>= address)
    RETURNING c.id AS code_id, c.owner_id INTO seat;
    IF NOT FOUND THEN
        INSERT INTO bench.wrong_guesses AS w VALUES (address, 1, now() + '15 minutes')
        ON CONFLICT (ip) DO UPDATE SET count = w.count + 1, until = excluded.until;
        RETURN ROW('invalid', NULL, NULL, NULL, NULL)::wicket.admission;
    END IF;

    WITH member AS (
        INSERT INTO bench.code_members (code_id, owner_id, key_hash)
        VALUES (seat.code_id, seat.owner_id, sha256(convert_to(opened.member_key, 'UTF8'))) RETURNING id, code_id, owner_id, created_at),
    session AS (
        INSERT INTO bench.visitor_sessions (
            id, owner_id, snapshot_id, mode, code_id, member_id, by_embed, gas_metered, owner_epoch, created_at, ends_at, ip)
        SELECT opened.session_id, owner_id, code_id, 'code', code_id, id, false, false, 0, now(), opened.expires_at, address FROM member),
    token AS (
        INSERT INTO bench.tokens (hash, kind, session_id, owner_id, code_id, expires_at)
        VALUES (sha256(convert_to(opened.token, 'UTF8')), 'visitor', opened.session_id, seat.owner_id, seat.code_id, now() + '1 day'))
    INSERT INTO bench.audit_log (actor, event, subject, detail)
    SELECT '(none,,,,,)', 'code_members.insert', code_id, jsonb_build_object('new', to_jsonb(member)) FROM member;
    RETURN opened;
END
$$;
