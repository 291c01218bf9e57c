/*
 * actor_groups.c
 *		The bound actor's groups as an array, for an index scan to search.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/uuid.h"

#include "access/decide.h"
#include "core/plans.h"

static List *
candidates_of_current_actor(void)
{
	const Actor *actor = actor_for_bound_plan();

	if (actor->kind == ACTOR_USER)
		return candidate_groups(actor->user_id);
	if (actor->kind == ACTOR_AGENT)
		return list_make1(
			DatumGetPointer(bytes_to_datum(actor->agent_group_id)));
	return NIL;
}

static bool
is_canonical_uuid(Bytes id)
{
	static const char shape[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";

	if (id.length != (int) strlen(shape))
		return false;
	for (int i = 0; i < id.length; i++)
	{
		char c = id.data[i];
		bool is_digit = (c >= '0' && c <= '9') || (c >= 'a' && c <= 'f');

		if (shape[i] == '-' ? c != '-' : !is_digit)
			return false;
	}
	return true;
}

static Datum
actor_groups(Oid element_type)
{
	List *candidates = candidates_of_current_actor();
	Datum *elements = palloc(list_length(candidates) * sizeof(Datum));
	int count = 0;
	ListCell *cell;

	foreach(cell, candidates)
	{
		Datum datum = PointerGetDatum(lfirst(cell));
		Bytes id = bytes_of_datum(datum);

		CHECK_FOR_INTERRUPTS();
		if (!current_actor_can_access(id))
			continue;
		if (element_type == TEXTOID)
			elements[count++] = datum;
		else if (is_canonical_uuid(id))
			elements[count++] = DirectFunctionCall1(
				uuid_in, CStringGetDatum(TextDatumGetCString(datum)));
	}

	return PointerGetDatum(
		element_type == TEXTOID
			? construct_array(elements, count, TEXTOID, -1, false, TYPALIGN_INT)
			: construct_array(elements, count, UUIDOID, UUID_LEN, false,
							  TYPALIGN_CHAR));
}

PG_FUNCTION_INFO_V1(wicket_actor_agent_groups);
Datum
wicket_actor_agent_groups(PG_FUNCTION_ARGS)
{
	return actor_groups(TEXTOID);
}

PG_FUNCTION_INFO_V1(wicket_actor_agent_group_uuids);
Datum
wicket_actor_agent_group_uuids(PG_FUNCTION_ARGS)
{
	return actor_groups(UUIDOID);
}
