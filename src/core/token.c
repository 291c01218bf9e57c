/*
 * token.c
 *		Bearer tokens, by which a client becomes an actor.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/array.h"

#include "core/actor.h"
#include "core/blank.h"
#include "core/cache.h"
#include "core/clock.h"
#include "core/crypto.h"
#include "core/token.h"
#include "core/token_limits.h"

#define MAX_TOKEN_DEPTH 16

typedef struct CachedToken
{
	TimestampTz expires_at;
	bool has_parent;
	char parent_hash[SECRET_HASH_BYTES];
	char packed_actor[FLEXIBLE_ARRAY_MEMBER];
} CachedToken;

static const IndexName tokens_by_hash = {PRIVATE_SCHEMA, "tokens_pkey"};

static void
append_token(RowScan *scan, Bytes hash, StringInfo value)
{
	Bytes parent = scan_bytes(scan, "parent_hash");
	CachedToken token = {scan_expiry(scan, "expires_at"), parent.data != NULL};
	NullableDatum limits;
	bool has_no_code;
	Datum code_id = scan_datum(scan, "code_id", &has_no_code);
	Actor actor = {
		.kind = actor_kind_named(scan_bytes(scan, "kind")),
		.user_id = scan_bytes(scan, "user_id"),
		.agent_group_id = scan_bytes(scan, "agent_group_id"),
		.session_id = scan_bytes(scan, "session_id"),
		.owner_id = scan_bytes(scan, "owner_id"),
		.code_id = has_no_code ? NULL_BYTES : bytes_of_uuid(code_id),
		.token_hash = hash,
	};

	limits.value = scan_datum(scan, "limits", &limits.isnull);
	actor.limits = limits_of_datum(limits);
	if (token.has_parent && parent.length == SECRET_HASH_BYTES)
		memcpy(token.parent_hash, parent.data, SECRET_HASH_BYTES);
	appendBinaryStringInfo(value, (char *) &token,
						   offsetof(CachedToken, packed_actor));
	appendStringInfoString(value, actor_pack(&actor));
	appendStringInfoChar(value, '\0');
}

static bool
load_token(Reader *reader, Bytes hash, StringInfo value)
{
	Datum key = bytes_to_datum(hash);
	RowScan scan;
	bool found;

	scan_begin(&scan, reader, &tokens_by_hash, 1, &key);
	found = scan_next(&scan);
	if (found)
		append_token(&scan, hash, value);
	scan_end(&scan);
	return found;
}

static const CacheKind token_kind = {"token", load_token};

void
token_init(void)
{
	cache_register_kind(&token_kind);
}

/* With an array, adds the hash of each token in the chain to it. */
static TimestampTz
walk_chain(Bytes hash, ArrayBuildState *hashes)
{
	TimestampTz until = FOREVER;

	for (int depth = 0; depth < MAX_TOKEN_DEPTH; depth++)
	{
		const CachedToken *token = cache_get(&token_kind, hash);

		if (token == NULL)
			break;
		if (hashes != NULL)
			accumArrayResult(hashes, bytes_to_datum(hash), false, BYTEAOID,
							 CurrentMemoryContext);
		until = Min(until, token->expires_at);
		if (!token->has_parent)
			return until;
		hash = BYTES_OF(token->parent_hash);
	}
	return NEVER;
}

TimestampTz
token_valid_until(Bytes hash)
{
	return walk_chain(hash, NULL);
}

PG_FUNCTION_INFO_V1(wicket_token_chain);
Datum
wicket_token_chain(PG_FUNCTION_ARGS)
{
	ArrayBuildState *hashes =
		initArrayResult(BYTEAOID, CurrentMemoryContext, false);

	cache_refresh();
	if (!is_in_future(walk_chain(PG_GETARG_BYTES(0), hashes)))
		PG_RETURN_NULL();
	return makeArrayResult(hashes, CurrentMemoryContext);
}

/* A token that was kept in a file or pasted often brings a line end along. */
static Bytes
hash_token(Bytes token)
{
	uint8 *hash = palloc(SECRET_HASH_BYTES);

	if (token.data == NULL || token.length > MAX_CREDENTIAL_BYTES)
		token = bytes_of_cstring("");
	token = trim_space(token);

	secret_hash(token.data, token.length, hash);
	return (Bytes){(const char *) hash, SECRET_HASH_BYTES};
}

const Actor *
token_actor(Bytes token)
{
	Bytes hash = hash_token(token);
	const CachedToken *cached;
	Actor *unknown;

	cache_refresh();
	cached = cache_get(&token_kind, hash);
	if (cached != NULL)
		return actor_unpack(cached->packed_actor,
							palloc(actor_unpacked_size(cached->packed_actor)));

	unknown = palloc(sizeof(Actor));
	*unknown = (Actor){.kind = ACTOR_NONE, .token_hash = hash};
	return unknown;
}

PG_FUNCTION_INFO_V1(wicket_credential_fits);
Datum
wicket_credential_fits(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(PG_GETARG_BYTES(0).length <= MAX_CREDENTIAL_BYTES);
}

PG_FUNCTION_INFO_V1(wicket_token_hash);
Datum
wicket_token_hash(PG_FUNCTION_ARGS)
{
	return bytes_to_datum(hash_token(PG_GETARG_BYTES(0)));
}

PG_FUNCTION_INFO_V1(wicket_bind_token);
Datum
wicket_bind_token(PG_FUNCTION_ARGS)
{
	actor_bind(token_actor(PG_GETARG_BYTES(0)));
	PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(wicket_max_token_depth);
Datum
wicket_max_token_depth(PG_FUNCTION_ARGS)
{
	PG_RETURN_INT32(MAX_TOKEN_DEPTH);
}
