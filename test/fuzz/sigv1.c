/*
 * sigv1.c
 *		An accepted header has one-line fields, and means the same rewritten.
 */
#include "postgres.h"

#include "entry/sigv1.h"
#include "fuzz.h"

static bool
is_field(Bytes value)
{
	for (int i = 0; i < value.length; i++)
		if ((uint8) value.data[i] < ' ' || value.data[i] == ',')
			return false;
	return value.length > 0;
}

void
fuzz_one(Bytes input)
{
	char signature[sodium_base64_ENCODED_LEN(crypto_sign_BYTES, BASE64)];
	char *rewritten = palloc(input.length + 1);
	Bytes rest = input;
	Sigv1 first;
	Sigv1 second;

	if (!sigv1_parse(input, &first))
		return;
	REQUIRE(is_field(first.key_id) && is_field(first.ts) &&
			is_field(first.nonce));

	sodium_bin2base64(signature, sizeof(signature), first.signature,
					  crypto_sign_BYTES, BASE64);
	(void) take_until(&rest, signature);
	REQUIRE(rest.data != NULL);

	snprintf(rewritten, input.length + 1,
			 "Sigv1 sig=%s,%snonce=%.*s,ts=%.*s,keyId=%.*s", signature,
			 first.binds_request ? "v=2," : "", first.nonce.length,
			 first.nonce.data, first.ts.length, first.ts.data,
			 first.key_id.length, first.key_id.data);
	REQUIRE(sigv1_parse(bytes_of_cstring(rewritten), &second));
	REQUIRE(bytes_equal(first.key_id, second.key_id) &&
			bytes_equal(first.ts, second.ts) &&
			bytes_equal(first.nonce, second.nonce) &&
			first.binds_request == second.binds_request);
}
