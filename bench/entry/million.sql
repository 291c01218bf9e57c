-- extends: entry/empty
-- At scale 1: a million sessions with their tokens, half of them visitors' and
-- half the owner's; a million nonces; 100,000 members; and 10,000 bans.
SET session_replication_role = replica;

CREATE TEMPORARY VIEW each_session AS
SELECT n, md5(n::text)::uuid AS id, sha256(int8send(n)) AS hash, n % 2 = 0 AS is_visitor
FROM generate_series(1, bench.scaled(1000000)) AS n;

INSERT INTO wicket_private.tokens (hash, kind, user_id, session_id, owner_id, expires_at, stored_at)
SELECT hash, CASE WHEN is_visitor THEN 'visitor' ELSE 'user' END, CASE WHEN NOT is_visitor THEN bench.user_id(1) END,
       CASE WHEN is_visitor THEN id END, CASE WHEN is_visitor THEN bench.user_id(1) END, now() + '1 day', now()
FROM each_session;

INSERT INTO wicket_private.visitor_sessions (
    id, owner_id, snapshot_id, mode, by_embed, gas_metered, owner_epoch, created_at, ends_at, stored_at)
SELECT s.id, v.owner_id, v.snapshot_id, 'public', false, true, v.owner_epoch, v.created_at, v.ends_at, now()
FROM each_session AS s, wicket_private.visitor_sessions AS v
WHERE s.is_visitor;

INSERT INTO wicket_private.owner_logins (id, owner_id, token_hash, ip, created_at, expires_at, stored_at)
SELECT id, bench.user_id(1), hash, bench.address(n), now(), now() + '1 day', now() FROM each_session WHERE NOT is_visitor;

INSERT INTO wicket_private.nonces SELECT hash, now() + '1 day' FROM each_session;

INSERT INTO wicket.code_members (code_id, owner_id, key_hash, stored_at)
SELECT c.code_id, bench.user_id(1), sha256(int8send(m)), now()
FROM generate_series(1, bench.scaled(100000)) AS m JOIN bench.codes AS c ON c.n = m % 200;

INSERT INTO wicket.banned_ips (owner_id, ip, stored_at)
SELECT bench.user_id(1), set_masklen('172.16.0.0'::inet + 4 * n, 30), now() FROM generate_series(1, bench.scaled(10000)) AS n;
