-- One owner with 200 codes, a key, an embed and a single session.
INSERT INTO wicket.users (id) VALUES (bench.user_id(1));
INSERT INTO wicket.owners (id, handle, byoai_providers) VALUES (bench.user_id(1), 'owner', '{acme}');
SELECT wicket.define_visitor_role(bench.user_id(1), 'public');

CREATE TABLE bench.codes AS
SELECT n, issued.* FROM generate_series(0, 199) AS n, wicket.issue_code(bench.user_id(1), 'public', 'code ' || n) AS issued;
CREATE INDEX ON bench.codes (n);

CREATE TABLE bench.signers AS
SELECT 'request' AS kind, key_id, private_key_pem AS secret FROM wicket.create_owner_key(bench.user_id(1), 'bench')
UNION ALL
SELECT 'jwt', key_id, private_key_pem
FROM wicket.create_embed((SELECT code_id FROM bench.codes WHERE n = 0), '{https://site.example}')
UNION ALL
SELECT 'envelope', '', token FROM wicket.open_public_session(bench.user_id(1), '192.0.2.1', 'acme');

CREATE FUNCTION bench.address(n bigint) RETURNS inet LANGUAGE sql IMMUTABLE RETURN '10.0.0.0'::inet + n;

CREATE TABLE bench.credentials (n integer PRIMARY KEY, credential text);

-- Has Node make 200 fresh credentials of a kind, since SQL can neither sign nor seal.
CREATE FUNCTION bench.make_credentials(wanted text) RETURNS void LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
    signer bench.signers;
    script constant text := $js$
        const crypto = require("crypto");
        const [kind, keyId, secret] = process.argv.slice(1);
        const now = Math.floor(Date.now() / 1000);
        const sign = (text) => crypto.sign(null, Buffer.from(text), secret);
        const part = (json) => Buffer.from(JSON.stringify(json)).toString("base64url");
        const make = {
          request(nonce) {
            const lines = ["wicket-sigv1", keyId, now, nonce, "GET", "/", crypto.createHash("sha256").digest("hex")];
            return `Sigv1 keyId=${keyId},ts=${now},nonce=${nonce},v=2,sig=${sign(lines.join("\n")).toString("base64")}`;
          },
          jwt(jti) {
            const text = part({ alg: "EdDSA", kid: keyId }) + "." + part({ exp: now + 300, origin: "https://site.example", jti });
            return text + "." + sign(text).toString("base64url");
          },
          envelope() {
            const nonce = crypto.randomBytes(12);
            const key = Buffer.from(crypto.hkdfSync("sha256", secret, "", "wicket-byoai-v1", 32));
            const cipher = crypto.createCipheriv("aes-256-gcm", key, nonce);
            return Buffer.concat([nonce, cipher.update("ok"), cipher.final(), cipher.getAuthTag()]).toString("base64url");
          },
        };
        for (let n = 0; n < 200; n++) console.log(`${n}\t${make[kind](crypto.randomUUID())}`);
    $js$;
BEGIN
    SELECT * INTO STRICT signer FROM bench.signers WHERE kind = wanted;
    TRUNCATE bench.credentials;
    EXECUTE format('COPY bench.credentials (n, credential) FROM PROGRAM %L',
                   format($sh$node -e '%s' -- %s '%s' '%s'$sh$, script, wanted, signer.key_id, signer.secret));
END
$$;
