/*
 * predicate.c
 *		The functions that policies call, and the arrays that stand for them.
 *
 * A uuid or an integer stands for the group whose id is its canonical text.
 * The types' output functions allocate, which would double the cost of a row,
 * and their input functions accept other spellings and raise for the rest.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/array.h"

#include "access/actor_groups.h"
#include "access/predicate.h"
#include "core/actor.h"
#include "core/token_limits.h"
#include "core/plans.h"

#define UUID_TEXT_LENGTH 36
#define KEY_TEXT_SIZE (UUID_TEXT_LENGTH + 1)

/* The offset of each of a uuid's bytes in its text form. */
static const uint8 uuid_positions[UUID_LEN] = {0,  2,  4,  6,  9,  11, 14, 16,
											   19, 21, 24, 26, 28, 30, 32, 34};

static pg_attribute_always_inline Bytes
group_id_of_key(Datum key, Oid type, char *buffer)
{
	static const char digits[] = "0123456789abcdef";

	if (type == TEXTOID)
		return bytes_of_datum(key);
	if (type != UUIDOID)
		return (Bytes){buffer, pg_lltoa(type == INT4OID ? DatumGetInt32(key)
														: DatumGetInt64(key),
										buffer)};

	memset(buffer, '-', UUID_TEXT_LENGTH);
	for (int i = 0; i < UUID_LEN; i++)
	{
		buffer[uuid_positions[i]] = digits[DatumGetUUIDP(key)->data[i] >> 4];
		buffer[uuid_positions[i] + 1] =
			digits[DatumGetUUIDP(key)->data[i] & 0x0F];
	}
	return (Bytes){buffer, UUID_TEXT_LENGTH};
}

/* The value of a lower-case hex digit; arbitrary for another character. */
static int
digit_value(char digit)
{
	return (digit <= '9' ? digit - '0' : digit - 'a' + 10) & 0x0F;
}

/* False if no value of the type stands for the group. */
static bool
key_of_group_id(Datum id_datum, Oid type, Datum *key)
{
	Bytes id = bytes_of_datum(id_datum);
	char buffer[KEY_TEXT_SIZE];

	if (type == TEXTOID)
		*key = id_datum;
	else if (type == UUIDOID)
	{
		pg_uuid_t *uuid = palloc0(sizeof(pg_uuid_t));

		for (int i = 0; i < UUID_LEN && id.length == UUID_TEXT_LENGTH; i++)
			uuid->data[i] = digit_value(id.data[uuid_positions[i]]) << 4 |
							digit_value(id.data[uuid_positions[i] + 1]);
		*key = UUIDPGetDatum(uuid);
	}
	else
	{
		int64 number = strtoi64(bytes_to_cstring(id), NULL, 10);

		*key = type == INT4OID ? Int32GetDatum((int32) number)
							   : Int64GetDatum(number);
	}
	return bytes_equal(id, group_id_of_key(*key, type, buffer));
}

/* Arguments: the permission and the key. The first may be left out. */
static pg_attribute_always_inline bool
check_row(const Actor *actor, FunctionCallInfo fcinfo, Oid type)
{
	const NullableDatum *key = &fcinfo->args[PG_NARGS() - 1];
	char buffer[KEY_TEXT_SIZE];

	return current_actor_holds(
		actor,
		PG_NARGS() > 1 ? PG_GETARG_BYTES(0)
					   : bytes_of_cstring(IMPLIED_PERMISSION),
		key->isnull ? NULL_BYTES : group_id_of_key(key->value, type, buffer));
}

/* The host may manage groups, but has no access to the application's rows. */
static inline bool
reaches_rows(const Actor *actor)
{
	return actor->kind != ACTOR_HOST;
}

static pg_attribute_always_inline Datum
check_protected_row(FunctionCallInfo fcinfo, Oid type)
{
	const Actor *actor = actor_require();

	PG_RETURN_BOOL(reaches_rows(actor) && check_row(actor, fcinfo, type));
}

PG_FUNCTION_INFO_V1(wicket_can);
Datum
wicket_can(PG_FUNCTION_ARGS)
{
	return check_protected_row(fcinfo, TEXTOID);
}

PG_FUNCTION_INFO_V1(wicket_can_uuid);
Datum
wicket_can_uuid(PG_FUNCTION_ARGS)
{
	return check_protected_row(fcinfo, UUIDOID);
}

PG_FUNCTION_INFO_V1(wicket_can_int4);
Datum
wicket_can_int4(PG_FUNCTION_ARGS)
{
	return check_protected_row(fcinfo, INT4OID);
}

PG_FUNCTION_INFO_V1(wicket_can_int8);
Datum
wicket_can_int8(PG_FUNCTION_ARGS)
{
	return check_protected_row(fcinfo, INT8OID);
}

PG_FUNCTION_INFO_V1(wicket_reads_shared_rows);
Datum
wicket_reads_shared_rows(PG_FUNCTION_ARGS)
{
	const Actor *actor = actor_current();

	PG_RETURN_BOOL(
		(actor->kind == ACTOR_USER || actor->kind == ACTOR_AGENT) &&
		limits_allow_permission(actor, bytes_of_datum(PG_GETARG_DATUM(0))));
}

/*
 * Those whom the extension's own tables admit by their rights, and whose writes
 * its triggers therefore check. Other policies admit the operator, an unbound
 * host and agents, so holds() is false for them, and does not raise.
 */
static inline bool
is_user_or_host(const Actor *actor)
{
	return actor->kind == ACTOR_USER || actor->kind == ACTOR_HOST;
}

PG_FUNCTION_INFO_V1(wicket_is_user_or_host);
Datum
wicket_is_user_or_host(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(is_user_or_host(actor_responsible()));
}

PG_FUNCTION_INFO_V1(wicket_holds);
Datum
wicket_holds(PG_FUNCTION_ARGS)
{
	const Actor *actor = actor_current();

	PG_RETURN_BOOL(is_user_or_host(actor) && check_row(actor, fcinfo, TEXTOID));
}

static Datum
array_of_keys(List *group_ids, Oid type)
{
	ArrayBuildState *keys = initArrayResult(type, CurrentMemoryContext, true);
	ListCell *cell;
	Datum key;

	foreach(cell, group_ids)
		if (key_of_group_id(PointerGetDatum(lfirst(cell)), type, &key))
			accumArrayResult(keys, key, false, type, CurrentMemoryContext);
	return makeArrayResult(keys, CurrentMemoryContext);
}

/*
 * The keys that wicket.can() allows. Arguments: the permission, and a NULL
 * key.
 */
PG_FUNCTION_INFO_V1(wicket_permitted_keys);
Datum
wicket_permitted_keys(PG_FUNCTION_ARGS)
{
	const Actor *actor = actor_for_bound_plan();

	return array_of_keys(reaches_rows(actor)
							 ? current_actor_groups(actor, PG_GETARG_BYTES(0))
							 : NIL,
						 get_fn_expr_argtype(fcinfo->flinfo, 1));
}

/* The ids that wicket_private.holds() allows. */
PG_FUNCTION_INFO_V1(wicket_held_groups);
Datum
wicket_held_groups(PG_FUNCTION_ARGS)
{
	const Actor *actor = actor_current();

	return array_of_keys(is_user_or_host(actor)
							 ? current_actor_groups(actor, PG_GETARG_BYTES(0))
							 : NIL,
						 TEXTOID);
}
