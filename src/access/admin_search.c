/*
 * admin_search.c
 *		Index keys for the by_index policies on the room's own tables.
 *
 * Such a policy admits "id >= floor OR id = ANY (array)". The floor is the
 * empty string, which admits everything, unless the array is short: outside an
 * index, an array is searched from its start for every row.
 *
 * The array is computed once for a statement and the floor again and again, so
 * the user's rank may change between them. Whichever has left the rows to the
 * other binds that one for the rest of the transaction.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "access/xact.h"
#include "catalog/pg_type.h"
#include "utils/array.h"

#include "access/decide.h"
#include "core/actor.h"

#define MAX_GROUPS_TO_SEARCH 256
#define MAX_USERS_TO_SEARCH 1000

/* Asked for every row, so kept for a generation of the cache. */
typedef struct Floor
{
	uint64 generation;
	bool is_null;
} Floor;

static Floor floors[2];

/* What has been answered in the transaction that started at this time. */
typedef struct Answers
{
	TimestampTz transaction_start;
	bool gave_no_floor;
	bool gave_no_array;
} Answers;

static Answers *
answers_so_far(void)
{
	static Answers answers;
	TimestampTz start = GetCurrentTransactionStartTimestamp();

	if (answers.transaction_start != start)
		answers = (Answers){start};
	return &answers;
}

/* The bound user, unless it has a global role or too many groups. */
static const UserGrants *
narrow_user(void)
{
	const Actor *actor = actor_current();
	const UserGrants *user = actor->kind == ACTOR_USER
								 ? user_grants(actor->user_id, VIEW_LATEST)
								 : NULL;

	if (user == NULL || reaches_every_group(&user->standing) ||
		!user->groups.is_complete || user->groups.count > MAX_GROUPS_TO_SEARCH)
		return NULL;
	return user;
}

static List *
groups_of(const UserGrants *user, bool as_admin)
{
	List *groups = group_set_ids(&user->groups);
	ListCell *cell;

	foreach(cell, groups)
	{
		Bytes id = bytes_of_datum(PointerGetDatum(lfirst(cell)));

		if (as_admin && group_set_grant(&user->groups, id).admin_until == NEVER)
			groups = foreach_delete_current(groups, cell);
	}
	return groups;
}

PG_FUNCTION_INFO_V1(wicket_search_floor);
Datum
wicket_search_floor(PG_FUNCTION_ARGS)
{
	bool for_users = PG_GETARG_BOOL(0);
	Floor *floor = &floors[for_users];

	cache_refresh();
	if (floor->generation != cache_generation)
	{
		/* A worker cannot know what array its leader has computed. */
		const UserGrants *user =
			IsParallelWorker() || answers_so_far()->gave_no_array
				? NULL
				: narrow_user();

		floor->is_null = user != NULL &&
						 !(for_users && have_more_members(groups_of(user, true),
														  MAX_USERS_TO_SEARCH));
		floor->generation = cache_generation;
		answers_so_far()->gave_no_floor |= floor->is_null;
	}
	if (floor->is_null)
		PG_RETURN_NULL();
	return CStringGetTextDatum("");
}

static List *
groups_to_search(bool as_admin)
{
	const UserGrants *user = narrow_user();
	const Actor *actor;

	if (user != NULL)
		return groups_of(user, as_admin);

	answers_so_far()->gave_no_array = true;
	memset(floors, 0, sizeof(floors));

	actor = actor_current();
	return answers_so_far()->gave_no_floor && actor->kind == ACTOR_USER
			   ? candidate_groups(actor->user_id)
			   : NIL;
}

PG_FUNCTION_INFO_V1(wicket_groups_to_search);
Datum
wicket_groups_to_search(PG_FUNCTION_ARGS)
{
	ArrayBuildState *array =
		initArrayResult(TEXTOID, CurrentMemoryContext, false);
	ListCell *cell;

	foreach(cell, groups_to_search(PG_GETARG_BOOL(0)))
		accumArrayResult(array, PointerGetDatum(lfirst(cell)), false, TEXTOID,
						 CurrentMemoryContext);
	return makeArrayResult(array, CurrentMemoryContext);
}
