-- A dual-stack socket reports every IPv4 peer inside one IPv6 /64.
CREATE FUNCTION wicket_private.unmapped(ip inet) RETURNS inet
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN ip <<= '::ffff:0:0/96'
            THEN set_masklen('0.0.0.0'::inet + (ip - '::ffff:0:0'::inet), masklen(ip) - 96)
            ELSE ip END;
COMMENT ON FUNCTION wicket_private.unmapped IS 'an address or range, as IPv4 if it is IPv4 in IPv6 form';
GRANT EXECUTE ON FUNCTION wicket_private.unmapped TO wicket_client;

CREATE FUNCTION wicket_private.peer_address(ip inet) RETURNS inet
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN wicket_private.unmapped(set_masklen(ip, -1));
COMMENT ON FUNCTION wicket_private.peer_address IS 'one address, whatever netmask or form it came in';

CREATE FUNCTION wicket_private.counted_address(ip inet) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN text(network(set_masklen(wicket_private.peer_address(ip), least(64, masklen(wicket_private.peer_address(ip))))));
COMMENT ON FUNCTION wicket_private.counted_address IS 'the name under which an address is counted: IPv6 by /64';

CREATE TABLE wicket.banned_ips (
    owner_id text REFERENCES wicket.owners ON DELETE CASCADE,
    ip inet,
    reason text CHECK (wicket_private.check_bytes(reason, 8192, 'reason')),
    expires_at timestamptz,
    PRIMARY KEY (owner_id, ip)
);
COMMENT ON TABLE wicket.banned_ips IS 'the addresses and ranges to which all of an owner''s ways in are closed';
CREATE INDEX banned_ips_range_idx ON wicket.banned_ips USING spgist (wicket_private.unmapped(ip));
CALL wicket_private.register_tenant_table('wicket.banned_ips', 'owner_id', '{}');
CALL wicket_private.restrict_to_site_owner('wicket.banned_ips');

CREATE FUNCTION wicket_private.bans_on(owner_id text, ip inet) RETURNS SETOF wicket.banned_ips
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT * FROM wicket.banned_ips AS b
    WHERE b.owner_id = bans_on.owner_id
      AND wicket_private.unmapped(b.ip) >>= wicket_private.peer_address(bans_on.ip)
      AND wicket_private.is_unexpired(b.expires_at);
END;
COMMENT ON FUNCTION wicket_private.bans_on IS 'the owner''s bans that cover an address now';

CREATE FUNCTION wicket_private.is_banned(owner_id text, ip inet) RETURNS boolean
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'wicket_is_banned';
COMMENT ON FUNCTION wicket_private.is_banned IS 'does bans_on() find any, among the latest rows at any isolation level?';

CREATE FUNCTION wicket_private.address_status(owner_id text, ip inet) RETURNS text
LANGUAGE sql
RETURN CASE WHEN ip IS NULL OR wicket_private.owner_epoch(owner_id) IS NULL THEN 'invalid'
            WHEN wicket_private.is_banned(owner_id, ip) THEN 'banned'
            ELSE 'ok' END;
COMMENT ON FUNCTION wicket_private.address_status IS 'is the site open to this address? The status for any way in';
