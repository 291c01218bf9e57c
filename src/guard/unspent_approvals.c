/*
 * unspent_approvals.c
 *		Which requests may have an unspent grant, as cached.
 *
 * A request that is allowed must still spend a grant that covers it, or one
 * approval would pay twice. Searching the table would cost more than the rest
 * of the decision, and nearly always finds nothing.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "utils/fmgrprotos.h"

#include "core/cache.h"
#include "core/clock.h"
#include "guard/unspent_approvals.h"

static const IndexName grants_by_agent = {PUBLIC_SCHEMA,
										  "approvals_agents_grants_idx"};
static const IndexName grants_by_user = {PUBLIC_SCHEMA,
										 "approvals_users_grants_idx"};

static uint64
hash_onto(uint64 seed, Bytes text)
{
	return hash_bytes_extended((const unsigned char *) text.data, text.length,
							   seed);
}

/* A row matches whatever its spelling, so its hash leaves the payload out. */
static uint64
request_hash(Bytes action, Bytes session_id, Jsonb *payload)
{
	uint64 hash = hash_onto(hash_onto(0, action), session_id);

	if (payload == NULL)
		return hash;
	return DatumGetUInt64(DirectFunctionCall2(
		jsonb_hash_extended, PointerGetDatum(payload), UInt64GetDatum(hash)));
}

static bool
load_grants(Reader *reader, const IndexName *index, Bytes id, StringInfo value)
{
	Datum key = bytes_to_datum(id);
	NameMapBuilder hashes = {0};
	RowScan scan;

	scan_begin(&scan, reader, index, 1, &key);
	while (scan_next(&scan))
	{
		Bytes action = scan_bytes(&scan, "action");
		Actor actor;
		uint64 hash;

		if (!is_in_future(scan_expiry(&scan, "expires_at")))
			continue;
		actor_from_datum(scan_value(&scan, "actor"), &actor);
		hash = request_hash(action, actor.session_id, NULL);
		name_map_add(&hashes, BYTES_OF(hash), NULL_BYTES);
		hash = request_hash(action, actor.session_id,
							DatumGetJsonbP(scan_value(&scan, "payload")));
		name_map_add(&hashes, BYTES_OF(hash), NULL_BYTES);
	}
	scan_end(&scan);
	name_map_append(value, &hashes);
	return hashes.count > 0;
}

static bool
load_agents_grants(Reader *reader, Bytes id, StringInfo value)
{
	return load_grants(reader, &grants_by_agent, id, value);
}

static bool
load_users_grants(Reader *reader, Bytes id, StringInfo value)
{
	return load_grants(reader, &grants_by_user, id, value);
}

static const CacheKind agent_kind = {"agents_grants", load_agents_grants};
static const CacheKind user_kind = {"users_grants", load_users_grants};

bool
may_have_grant(const Request *request)
{
	const Actor *actor = request->actor;
	const NameMap *hashes;
	uint64 hash;

	if (actor->kind == ACTOR_OPERATOR)
		return true;

	cache_refresh();
	hashes = actor->kind == ACTOR_AGENT
				 ? cache_get(&agent_kind, actor->agent_group_id)
				 : cache_get(&user_kind, actor->kind == ACTOR_USER
											 ? actor->user_id
											 : actor->owner_id);
	if (hashes == NULL)
		return false;
	hash = request_hash(request->action, actor->session_id,
						request->columns == NULL ? request->payload : NULL);
	return name_map_find(hashes, name_key(BYTES_OF(hash))) != NULL;
}

void
unspent_approvals_init(void)
{
	cache_register_kind(&agent_kind);
	cache_register_kind(&user_kind);
}
