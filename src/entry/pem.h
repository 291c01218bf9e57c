/*
 * pem.h
 *		Ed25519 keys as PEM text: SPKI and PKCS#8, by RFC 8410.
 */
#ifndef WICKET_PEM_H
#define WICKET_PEM_H

#include "entry/parse_utils.h"

/* Room for either kind of key, and a terminator. */
#define PEM_SIZE 128

typedef enum PemResult
{
	PEM_OK,
	PEM_TOO_LONG,
	PEM_PRIVATE_KEY,
	PEM_NO_KEY,
	PEM_SEVERAL_KEYS,
	PEM_DAMAGED,
	PEM_OTHER_ALGORITHM
} PemResult;

/* Fills crypto_sign_PUBLICKEYBYTES of key. Text around the key is ignored. */
pg_nodiscard extern PemResult pem_read_public_key(Bytes text, uint8 *key);

extern void pem_write_public_key(const uint8 *key, char *pem);
extern void pem_write_private_key(const uint8 *seed, char *pem);

#endif
