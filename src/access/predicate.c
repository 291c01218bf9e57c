/*
 * predicate.c
 *		The policy predicates of protect_by_agent_group.
 *
 * For a user with a global role, the only question is whether the row's group
 * exists. Its rows are the many, so once it has been judged in full they take a
 * shortcut: one look into the set of all groups. A shortcut never denies.
 */
#include "postgres.h"

#include "access/decide.h"
#include "access/group_uuid.h"
#include "access/predicate.h"

typedef struct Shortcut
{
	const bool takes_uuids;
	uint64 generation; /* of the cache; it is open in no other */
	TimestampTz until;
	const IdSet *groups;
} Shortcut;

static Shortcut by_id = {.takes_uuids = false};
static Shortcut by_uuid = {.takes_uuids = true};

static bool
judge_in_full(Shortcut *shortcut, Bytes group_id)
{
	if (!current_actor_can_access(group_id))
		return false;

	shortcut->generation = 0;
	shortcut->until = judged_actor_global_until();
	if (is_still_ahead(shortcut->until))
	{
		shortcut->groups = set_of_all_groups(shortcut->takes_uuids);
		if (shortcut->groups != NULL)
			shortcut->generation = cache_generation;
	}
	return true;
}

static pg_noinline Datum
judge_id(FunctionCallInfo fcinfo)
{
	PG_RETURN_BOOL(judge_in_full(&by_id, PG_GETARG_BYTES(0)));
}

static pg_noinline Datum
judge_uuid(FunctionCallInfo fcinfo)
{
	char buffer[UUID_TEXT_LENGTH];

	PG_RETURN_BOOL(judge_in_full(
		&by_uuid, PG_ARGISNULL(0)
					  ? NULL_BYTES
					  : group_id_of_uuid(PG_GETARG_UUID_P(0), buffer)));
}

static pg_noinline Datum
allow_until(TimestampTz until, PGFunction judge, FunctionCallInfo fcinfo)
{
	return is_still_ahead(until) ? BoolGetDatum(true) : judge(fcinfo);
}

/* Any call that it makes is its last act, so it need save no state for one. */
static pg_attribute_always_inline Datum
take_shortcut(const Shortcut *shortcut, Bytes key, PGFunction judge,
			  FunctionCallInfo fcinfo)
{
	if (shortcut->generation != cache_generation || !cache_is_fresh() ||
		!id_set_has(shortcut->groups, key))
		return judge(fcinfo);
	return likely(shortcut->until == FOREVER)
			   ? BoolGetDatum(true)
			   : allow_until(shortcut->until, judge, fcinfo);
}

PG_FUNCTION_INFO_V1(wicket_actor_can_access);
Datum
wicket_actor_can_access(PG_FUNCTION_ARGS)
{
	if (unlikely(PG_ARGISNULL(0) || is_toasted(PG_GETARG_DATUM(0))))
		return judge_id(fcinfo);
	return take_shortcut(&by_id, bytes_in_place(PG_GETARG_DATUM(0)), judge_id,
						 fcinfo);
}

PG_FUNCTION_INFO_V1(wicket_actor_can_access_uuid);
Datum
wicket_actor_can_access_uuid(PG_FUNCTION_ARGS)
{
	if (unlikely(PG_ARGISNULL(0)))
		return judge_uuid(fcinfo);
	return take_shortcut(&by_uuid, bytes_of_uuid(PG_GETARG_DATUM(0)),
						 judge_uuid, fcinfo);
}
