/*
 * crypto.h
 *		Hashes and randomness for secrets, from libsodium.
 */
#ifndef WICKET_CRYPTO_H
#define WICKET_CRYPTO_H

#define SECRET_HASH_BYTES 32

/* The longest code, token, header or JWT that is accepted. */
#define MAX_CREDENTIAL_BYTES 8192

extern void crypto_init(void);

/* The form in which a secret is stored. */
extern void secret_hash(const char *secret, size_t length, uint8 *hash);

/* Fit for a secret, and in lower case. */
extern char *random_hex(int nbytes);

#endif
