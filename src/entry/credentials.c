/*
 * credentials.c
 *		SQL functions for keys, signed requests, JWTs and envelopes.
 */
#include "postgres.h"

#include "common/string.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"

#include "core/fmgr_utils.h"
#include "core/ids.h"
#include "core/size_limits.h"
#include "core/utf8.h"
#include "entry/envelope.h"
#include "entry/jwt.h"
#include "entry/pem.h"
#include "entry/sigv1.h"

#define HASH_CHUNK_BYTES (1 << 20)

static Datum
bytea_datum(const void *bytes, size_t length)
{
	return bytes_to_datum((Bytes){bytes, (int) length});
}

PG_FUNCTION_INFO_V1(wicket_new_key_pair);
Datum
wicket_new_key_pair(PG_FUNCTION_ARGS)
{
	uint8 public_key[crypto_sign_PUBLICKEYBYTES];
	uint8 secret_key[crypto_sign_SECRETKEYBYTES];
	uint8 seed[crypto_sign_SEEDBYTES];
	char pem[PEM_SIZE];
	Datum halves[2];

	crypto_sign_keypair(public_key, secret_key);
	crypto_sign_ed25519_sk_to_seed(seed, secret_key);
	pem_write_public_key(public_key, pem);
	halves[0] = CStringGetTextDatum(pem);
	pem_write_private_key(seed, pem);
	halves[1] = CStringGetTextDatum(pem);

	sodium_memzero(secret_key, sizeof(secret_key));
	sodium_memzero(seed, sizeof(seed));
	sodium_memzero(pem, sizeof(pem));
	return result_row(fcinfo, halves, NULL);
}

/* The statement stays out of the log: it may hold a private key by mistake. */
static void
report_bad_key(PemResult result)
{
	static const char *const faults[] = {
		[PEM_TOO_LONG] =
			("is longer than " CppAsString2(MAX_CREDENTIAL_BYTES) " bytes"),
		[PEM_PRIVATE_KEY] = "holds a private key",
		[PEM_NO_KEY] = "has no \"-----BEGIN PUBLIC KEY-----\" line",
		[PEM_SEVERAL_KEYS] = "holds more than one key",
		[PEM_DAMAGED] = "is cut short or damaged",
		[PEM_OTHER_ALGORITHM] = "is not an Ed25519 key",
	};

	ereport(ERROR,
			errcode(result == PEM_TOO_LONG ? ERRCODE_PROGRAM_LIMIT_EXCEEDED
										   : ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("public_key_pem %s", faults[result]),
			errhint("Pass the output of \"openssl pkey -in key.pem -pubout\", "
					"for a key from \"openssl genpkey -algorithm ed25519\"."),
			errhidestmt(true));
}

PG_FUNCTION_INFO_V1(wicket_clean_public_key);
Datum
wicket_clean_public_key(PG_FUNCTION_ARGS)
{
	uint8 key[crypto_sign_PUBLICKEYBYTES];
	char pem[PEM_SIZE];
	PemResult result = pem_read_public_key(PG_GETARG_BYTES(0), key);

	if (result == PEM_OK && !crypto_core_ed25519_is_valid_point(key))
		result = PEM_DAMAGED;
	if (result != PEM_OK)
		report_bad_key(result);
	pem_write_public_key(key, pem);
	PG_RETURN_TEXT_P(cstring_to_text(pem));
}

PG_FUNCTION_INFO_V1(wicket_signature_holds);
Datum
wicket_signature_holds(PG_FUNCTION_ARGS)
{
	Bytes signature = PG_GETARG_BYTES(0);
	Bytes message = PG_GETARG_BYTES(1);
	uint8 key[crypto_sign_PUBLICKEYBYTES];

	PG_RETURN_BOOL(signature.length == crypto_sign_BYTES &&
				   message.data != NULL &&
				   pem_read_public_key(PG_GETARG_BYTES(2), key) == PEM_OK &&
				   crypto_sign_verify_detached((const uint8 *) signature.data,
											   (const uint8 *) message.data,
											   message.length, key) == 0);
}

static void
append_line(StringInfo message, Bytes line)
{
	appendStringInfoChar(message, '\n');
	appendBinaryStringInfo(message, line.data, line.length);
}

static void
append_body_hash(StringInfo message, Bytes body)
{
	crypto_hash_sha256_state state;
	uint8 hash[crypto_hash_sha256_BYTES];
	char hex[2 * sizeof(hash) + 1];

	crypto_hash_sha256_init(&state);
	for (int at = 0; at < body.length; at += HASH_CHUNK_BYTES)
	{
		CHECK_FOR_INTERRUPTS();
		crypto_hash_sha256_update(&state, (const uint8 *) body.data + at,
								  Min(HASH_CHUNK_BYTES, body.length - at));
	}
	crypto_hash_sha256_final(&state, hash);
	sodium_bin2hex(hex, sizeof(hex), hash, sizeof(hash));
	append_line(message, bytes_of_cstring(hex));
}

/* A line feed would let two requests have the same signed bytes. */
static bool
is_one_line(Bytes text)
{
	return text.length <= MAX_VALUE_BYTES && !has_control_character(text);
}

static void
append_request(StringInfo message, Bytes method, Bytes path, Bytes body)
{
	appendStringInfoChar(message, '\n');
	for (int i = 0; i < method.length; i++)
		appendStringInfoChar(message, (char) pg_ascii_toupper(method.data[i]));
	append_line(message, path);
	append_body_hash(message, body);
}

PG_FUNCTION_INFO_V1(wicket_read_sigv1);
Datum
wicket_read_sigv1(PG_FUNCTION_ARGS)
{
	Bytes method = PG_GETARG_BYTES(1);
	Bytes path = PG_GETARG_BYTES(2);
	Sigv1 header;
	StringInfoData message;
	Bytes signed_bytes;

	if (!sigv1_parse(PG_GETARG_BYTES(0), &header) || !is_one_line(method) ||
		!is_one_line(path) ||
		(header.binds_request && (method.data == NULL || path.data == NULL)))
		PG_RETURN_NULL();

	initStringInfo(&message);
	appendStringInfoString(&message, "wicket-sigv1");
	append_line(&message, header.key_id);
	append_line(&message, header.ts);
	append_line(&message, header.nonce);
	if (header.binds_request)
		append_request(&message, method, path, PG_GETARG_BYTES(3));

	/* The signer knows nothing of the database's encoding. */
	signed_bytes = as_utf8((Bytes){message.data, message.len});
	if (signed_bytes.data == NULL)
		PG_RETURN_NULL();

	return result_row(
		fcinfo,
		(Datum[]){bytes_to_datum(header.key_id), bytes_to_datum(header.ts),
				  bytes_to_datum(header.nonce),
				  BoolGetDatum(header.binds_request),
				  bytes_to_datum(signed_bytes),
				  bytea_datum(header.signature, crypto_sign_BYTES)},
		NULL);
}

PG_FUNCTION_INFO_V1(wicket_split_jwt);
Datum
wicket_split_jwt(PG_FUNCTION_ARGS)
{
	Jwt *jwt = palloc(sizeof(Jwt));

	if (!jwt_split(PG_GETARG_BYTES(0), jwt))
		PG_RETURN_NULL();
	return result_row(
		fcinfo,
		(Datum[]){bytea_datum(jwt->header.json, jwt->header.length),
				  bytea_datum(jwt->claims.json, jwt->claims.length),
				  bytes_to_datum(jwt->signed_text),
				  bytea_datum(jwt->signature, crypto_sign_BYTES)},
		NULL);
}

/* A failed conversion would quote the secret, so none is tried. */
static bool
is_text(const char *plain, int length)
{
	return pg_verify_mbstr(PG_UTF8, plain, length, true) &&
		   (GetDatabaseEncoding() == PG_UTF8 || pg_is_ascii(plain));
}

static const char no_aes_gcm[] = "libsodium has no AES-GCM for this processor";
static const char no_aes_gcm_hint[] =
	"Use an x86-64 processor with AES-NI and AVX, or a 64-bit ARM one with the "
	"cryptography extensions and libsodium 1.0.22 or later.";

PG_FUNCTION_INFO_V1(wicket_unseal_problem);
Datum
wicket_unseal_problem(PG_FUNCTION_ARGS)
{
	if (crypto_aead_aes256gcm_is_available())
		PG_RETURN_NULL();
	return result_row(fcinfo,
					  (Datum[]){CStringGetTextDatum(no_aes_gcm),
								CStringGetTextDatum(no_aes_gcm_hint)},
					  NULL);
}

PG_FUNCTION_INFO_V1(wicket_unseal);
Datum
wicket_unseal(PG_FUNCTION_ARGS)
{
	char plain[MAX_CREDENTIAL_BYTES + 1] = {0};
	text *result = NULL;
	int length;

	if (!crypto_aead_aes256gcm_is_available())
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("%s", no_aes_gcm), errhint("%s", no_aes_gcm_hint),
				errhidestmt(true));

	length =
		envelope_open(PG_GETARG_BYTES(0), PG_GETARG_BYTES(1), (uint8 *) plain);
	if (length >= 0 && is_text(plain, length))
		result = cstring_to_text_with_len(plain, length);
	sodium_memzero(plain, sizeof(plain));

	if (result == NULL)
		PG_RETURN_NULL();
	PG_RETURN_TEXT_P(result);
}
