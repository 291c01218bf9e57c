// Keys, signatures, JWTs and envelopes from tools that share no code with pg_wicket.
// Usage: node crypto.js FUNCTION, with a JSON array of argument lists as input.
const crypto = require('crypto');
const fs = require('fs');
const jose = require('jose');

const sign = (pem, text) => crypto.sign(null, Buffer.from(text), pem);

const functions = {
  // The private key is seeded, so that a failure can be repeated.
  keyPair(seed) {
    const d = crypto.createHash('sha256').update(String(seed)).digest('hex');
    const key = crypto.createPrivateKey({
      key: Buffer.from('302e020100300506032b657004220420' + d, 'hex'), format: 'der', type: 'pkcs8',
    });
    const pem = key.export({ type: 'pkcs8', format: 'pem' });
    return { private: pem, public: functions.publicKey(pem) };
  },

  publicKey: (pem) => crypto.createPublicKey(pem).export({ type: 'spki', format: 'pem' }),

  sign: (pem, text) => sign(pem, text).toString('base64'),

  jwt: async (pem, header, claims) =>
    new jose.SignJWT(claims).setProtectedHeader(header).sign(await jose.importPKCS8(pem, 'EdDSA')),

  // For what a JWT library refuses to make. Each character is one byte.
  rawJwt(pem, header, claims) {
    const text = [header, claims].map((part) => Buffer.from(part, 'latin1').toString('base64url')).join('.');
    return `${text}.${sign(pem, text).toString('base64url')}`;
  },

  seal(token, plainHex, info = 'wicket-byoai-v1') {
    const nonce = crypto.createHash('sha256').update(plainHex).digest().subarray(0, 12);
    const key = Buffer.from(crypto.hkdfSync('sha256', token, '', info, 32));
    const cipher = crypto.createCipheriv('aes-256-gcm', key, nonce);
    return Buffer.concat([nonce, cipher.update(plainHex, 'hex'), cipher.final(), cipher.getAuthTag()])
      .toString('base64url');
  },
};

Promise.all(JSON.parse(fs.readFileSync(0, 'utf8')).map((args) => functions[process.argv[2]](...args)))
  .then((results) => console.log(JSON.stringify(results)));
