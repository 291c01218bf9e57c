/*
 * decision.c
 *		A decision, and its form as a wicket.decision.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_enum.h"
#include "funcapi.h"
#include "utils/inval.h"
#include "utils/syscache.h"
#include "utils/typcache.h"
#include "utils/uuid.h"

#include "core/objects.h"
#include "guard/decision.h"

/* The attributes of wicket.decision. */
enum
{
	EFFECT,
	REASON,
	APPROVAL_ID,
	APPROVER_USER_ID,
	ATTRIBUTE_COUNT
};

static const char *const effect_names[EFFECT_COUNT] = {
	[EFFECT_ALLOW] = "allow",
	[EFFECT_HOLD] = "hold",
	[EFFECT_DENY] = "deny",
};

static const TypeCacheEntry *decision_type = NULL;
static Oid effect_oids[EFFECT_COUNT];

/* The extension may have been dropped and created again. */
static void
enums_changed(Datum arg, int cache_id, uint32 hash)
{
	decision_type = NULL;
}

void
decision_init(void)
{
	CacheRegisterSyscacheCallback(ENUMOID, enums_changed, (Datum) 0);
}

/* The result is valid until the next catalog access. Also fills effect_oids. */
static TupleDesc
decision_tupdesc(void)
{
	if (unlikely(decision_type == NULL || decision_type->tupDesc == NULL))
	{
		Oid effect_type = wicket_type_oid(PUBLIC_SCHEMA, "effect");

		for (int effect = 0; effect < EFFECT_COUNT; effect++)
			effect_oids[effect] = GetSysCacheOid2(
				ENUMTYPOIDNAME, Anum_pg_enum_oid, ObjectIdGetDatum(effect_type),
				CStringGetDatum(effect_names[effect]));
		decision_type = lookup_type_cache(
			wicket_type_oid(PUBLIC_SCHEMA, "decision"), TYPECACHE_TUPDESC);
	}

	if (decision_type->tupDesc == NULL ||
		decision_type->tupDesc->natts != ATTRIBUTE_COUNT)
		elog(ERROR, "type wicket.decision has been altered");
	return decision_type->tupDesc;
}

const char *
effect_name(Effect effect)
{
	return effect_names[effect];
}

Decision
denial(const char *reason)
{
	return (Decision){EFFECT_DENY, bytes_of_cstring(reason)};
}

/* The guard's own holds outrank the decide function's. */
bool
is_guards_own_hold(Bytes hold_reason)
{
	return bytes_are(hold_reason, OVER_BUDGET_REASON) ||
		   bytes_are(hold_reason, TAINTED_REASON);
}

Datum
decision_to_datum(const Decision *decision)
{
	TupleDesc tupdesc = decision_tupdesc();
	Datum values[ATTRIBUTE_COUNT] = {
		[EFFECT] = ObjectIdGetDatum(effect_oids[decision->effect]),
		[APPROVAL_ID] = PointerGetDatum(decision->approval_id.data),
	};
	bool nulls[ATTRIBUTE_COUNT] = {
		[REASON] = decision->reason.data == NULL,
		[APPROVAL_ID] = decision->approval_id.data == NULL,
		[APPROVER_USER_ID] = decision->approver_user_id.data == NULL,
	};
	HeapTuple tuple;

	if (!nulls[REASON])
		values[REASON] = bytes_to_datum(decision->reason);
	if (!nulls[APPROVER_USER_ID])
		values[APPROVER_USER_ID] = bytes_to_datum(decision->approver_user_id);

	tuple = heap_form_tuple(tupdesc, values, nulls);
	return HeapTupleGetDatum(tuple);
}

Decision
decision_from_datum(Datum datum)
{
	HeapTupleHeader header = DatumGetHeapTupleHeader(datum);
	HeapTupleData tuple = {.t_len = HeapTupleHeaderGetDatumLength(header),
						   .t_data = header};
	TupleDesc tupdesc = decision_tupdesc();
	Datum values[ATTRIBUTE_COUNT];
	bool nulls[ATTRIBUTE_COUNT];
	Decision decision = {EFFECT_COUNT};

	heap_deform_tuple(&tuple, tupdesc, values, nulls);

	for (int effect = 0; effect < EFFECT_COUNT && !nulls[EFFECT]; effect++)
		if (DatumGetObjectId(values[EFFECT]) == effect_oids[effect])
			decision.effect = (Effect) effect;
	if (decision.effect == EFFECT_COUNT)
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("the decision has no effect"));

	if (!nulls[REASON])
		decision.reason = bytes_of_datum(values[REASON]);
	if (!nulls[APPROVAL_ID])
		decision.approval_id = bytes_of_uuid(values[APPROVAL_ID]);
	if (!nulls[APPROVER_USER_ID])
		decision.approver_user_id = bytes_of_datum(values[APPROVER_USER_ID]);
	return decision;
}

PG_FUNCTION_INFO_V1(wicket_allow);
Datum
wicket_allow(PG_FUNCTION_ARGS)
{
	return decision_to_datum(&(Decision){EFFECT_ALLOW, PG_GETARG_BYTES(0)});
}

PG_FUNCTION_INFO_V1(wicket_deny);
Datum
wicket_deny(PG_FUNCTION_ARGS)
{
	return decision_to_datum(&(Decision){EFFECT_DENY, PG_GETARG_BYTES(0)});
}

PG_FUNCTION_INFO_V1(wicket_hold);
Datum
wicket_hold(PG_FUNCTION_ARGS)
{
	return decision_to_datum(&(Decision){EFFECT_HOLD, PG_GETARG_BYTES(0),
										 NULL_BYTES, PG_GETARG_BYTES(1)});
}

PG_FUNCTION_INFO_V1(wicket_is_guards_own_hold);
Datum
wicket_is_guards_own_hold(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(is_guards_own_hold(PG_GETARG_BYTES(0)));
}
