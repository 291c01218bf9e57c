/*
 * token_limits.c
 *		The limits by which a token narrows its actor's rights.
 *
 * The limits are a jsonb object, which wicket_private.narrow_limits() makes
 * from the issuer's, so that a check need not walk a token's chain. Any key
 * may be missing. A set is an object, whose keys are found by binary search.
 *
 *		own_rights		true if an agent's user does not narrow it
 *		token			the id of the first token in the chain
 *		ID				true, for each token in the chain, and its key
 *		permissions		a set
 *		actions			a set
 *		groups			an array of sets, each of which must cover a group
 */
#include "postgres.h"

#include "utils/jsonb.h"

#include "core/actor.h"
#include "core/fmgr_utils.h"
#include "core/jsonb_utils.h"
#include "core/token_limits.h"

static inline bool
find_limit(const Actor *actor, const char *name, JsonbValue *value)
{
	return actor->limits.data != NULL &&
		   jsonb_find_key(&((Jsonb *) actor->limits.data)->root,
						  bytes_of_cstring(name), value);
}

static bool
allows(const Actor *actor, const char *set_name, Bytes name)
{
	JsonbValue set;

	return !find_limit(actor, set_name, &set) ||
		   jsonb_find_key(set.val.binary.data, name, &set);
}

Bytes
limits_of_datum(NullableDatum datum)
{
	Jsonb *limits = datum.isnull ? NULL : DatumGetJsonbP(datum.value);

	return limits != NULL
			   ? (Bytes){(const char *) limits, (int) VARSIZE(limits)}
			   : NULL_BYTES;
}

Bytes
limits_for_own_rights(void)
{
	return limits_of_datum(
		(NullableDatum){parse_jsonb("{\"own_rights\": true}")});
}

/* A token's id is a uuid: the first half of its hash. */
static Bytes
token_id(Bytes hash)
{
	if (hash.length < UUID_LEN)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("token hash is too short"));
	return (Bytes){hash.data, UUID_LEN};
}

NullableDatum
limits_to_datum(const Actor *actor)
{
	NullableDatum limits = {PointerGetDatum(actor->limits.data),
							actor->limits.data == NULL};
	Bytes root = root_token_id(actor);
	Datum ids;

	if (actor->token_hash.data == NULL)
		return limits;
	ids = parse_jsonb(psprintf("{\"token\": \"%.*s\", \"%s\": true}",
							   root.length, root.data,
							   uuid_to_cstring(token_id(actor->token_hash))));
	return (NullableDatum){
		limits.isnull ? ids
					  : DirectFunctionCall2(jsonb_concat, limits.value, ids)};
}

bool
keeps_own_rights(const Actor *actor)
{
	JsonbValue value;

	return find_limit(actor, "own_rights", &value);
}

bool
limits_allow_permission(const Actor *actor, Bytes name)
{
	return allows(actor, "permissions", name);
}

bool
limits_allow_action(const Actor *actor, Bytes name)
{
	return allows(actor, "actions", name);
}

static bool
covers(JsonbContainer *set, const NameKey *ancestry, int depth)
{
	JsonbValue value;

	for (int i = 0; i < depth; i++)
		if (jsonb_find_key(set, ancestry[i].name, &value))
			return true;
	return false;
}

bool
limits_allow_group(const Actor *actor, const NameKey *ancestry, int depth)
{
	JsonbValue sets;

	if (!find_limit(actor, "groups", &sets))
		return true;
	for (uint32 i = 0; i < JsonContainerSize(sets.val.binary.data); i++)
	{
		JsonbValue *set =
			getIthJsonbValueFromContainer(sets.val.binary.data, i);
		bool is_covered = covers(set->val.binary.data, ancestry, depth);

		pfree(set);
		if (!is_covered)
			return false;
	}
	return true;
}

Bytes
root_token_id(const Actor *actor)
{
	JsonbValue id;

	if (find_limit(actor, "token", &id))
		return json_bytes(&id);
	if (actor->token_hash.data == NULL)
		return NULL_BYTES;
	return bytes_of_cstring(uuid_to_cstring(token_id(actor->token_hash)));
}

PG_FUNCTION_INFO_V1(wicket_bound_limits);
Datum
wicket_bound_limits(PG_FUNCTION_ARGS)
{
	NullableDatum limits = limits_to_datum(actor_current());

	if (limits.isnull)
		PG_RETURN_NULL();
	PG_RETURN_JSONB_P(DatumGetJsonbPCopy(limits.value));
}

PG_FUNCTION_INFO_V1(wicket_token_id);
Datum
wicket_token_id(PG_FUNCTION_ARGS)
{
	pg_uuid_t *id = palloc(sizeof(pg_uuid_t));

	memcpy(id->data, token_id(PG_GETARG_BYTES(0)).data, UUID_LEN);
	PG_RETURN_UUID_P(id);
}
