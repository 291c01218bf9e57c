/*
 * crypto.c
 *		Hashes and randomness for secrets, from libsodium.
 *
 * Every secret is random and made here, so a plain SHA-256 is enough to store
 * it: there is no dictionary to slow down.
 */
#include "postgres.h"

#include <sodium.h>

#include "core/bytes.h"
#include "core/crypto.h"

#define MAX_RANDOM_BYTES 64

StaticAssertDecl(SECRET_HASH_BYTES == crypto_hash_sha256_BYTES,
				 "a secret's hash is a SHA-256");

void
crypto_init(void)
{
	if (sodium_init() < 0)
		elog(ERROR, "could not initialize libsodium");
}

void
secret_hash(const char *secret, size_t length, uint8 *hash)
{
	crypto_hash_sha256(hash, (const unsigned char *) secret, length);
}

char *
random_hex(int nbytes)
{
	unsigned char bytes[MAX_RANDOM_BYTES];
	size_t hex_size;
	char *hex;

	if (nbytes < 1 || nbytes > MAX_RANDOM_BYTES)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("number of random bytes must be between 1 and %d",
					   MAX_RANDOM_BYTES));

	hex_size = (size_t) nbytes * 2 + 1;
	hex = palloc(hex_size);
	randombytes_buf(bytes, nbytes);
	sodium_bin2hex(hex, hex_size, bytes, nbytes);
	sodium_memzero(bytes, sizeof(bytes));
	return hex;
}

PG_FUNCTION_INFO_V1(wicket_random_hex);
Datum
wicket_random_hex(PG_FUNCTION_ARGS)
{
	PG_RETURN_TEXT_P(cstring_to_text(random_hex(PG_GETARG_INT32(0))));
}

PG_FUNCTION_INFO_V1(wicket_secret_hash);
Datum
wicket_secret_hash(PG_FUNCTION_ARGS)
{
	text *secret = PG_GETARG_TEXT_PP(0);
	uint8 hash[SECRET_HASH_BYTES];

	secret_hash(VARDATA_ANY(secret), VARSIZE_ANY_EXHDR(secret), hash);
	return bytes_to_datum(BYTES_OF(hash));
}
