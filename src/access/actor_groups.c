/*
 * actor_groups.c
 *		The bound actor's groups as an array, for an index scan to search.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/array.h"

#include "access/decide.h"
#include "access/group_uuid.h"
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
		pg_uuid_t uuid;

		CHECK_FOR_INTERRUPTS();
		if (!current_actor_can_access(id))
			continue;
		if (element_type == TEXTOID)
			elements[count++] = datum;
		else if (uuid_of_group_id(id, &uuid))
			elements[count++] = UUIDPGetDatum(
				memcpy(palloc(sizeof(uuid)), &uuid, sizeof(uuid)));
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
