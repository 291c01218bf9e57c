/*
 * admin_search.c
 *		Index keys for the by_index policies on the room's own tables.
 *
 * Such a policy admits "id >= floor OR id = ANY (array)". The floor is the
 * empty string, which admits everything, unless the array is short: outside an
 * index, an array is searched from its start for every row. The planner calls
 * both functions, and so knows how many rows the actor sees.
 *
 * The array is computed once for a scan and the floor again and again, so the
 * user's rank may change between them. Whichever has left the rows to the
 * other binds that one for the rest of the transaction.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "access/xact.h"
#include "catalog/pg_type.h"
#include "nodes/supportnodes.h"
#include "utils/array.h"

#include "access/decide.h"
#include "access/group_index.h"
#include "core/actor.h"

#define MAX_GROUPS_TO_SEARCH 256
#define MAX_USERS_TO_SEARCH 1000

/* A search is for users, or else for groups. */
typedef struct Search
{
	/* The floor is asked for every row, so kept for a generation. */
	uint64 generation;
	bool floor_is_null;

	/* What has been answered in the transaction that started at this time. */
	TimestampTz transaction_start;
	bool gave_no_floor;
	bool gave_no_array;
} Search;

static Search searches[2];

static Search *
current_search(bool for_users)
{
	Search *search = &searches[for_users];
	TimestampTz start = GetCurrentTransactionStartTimestamp();

	if (search->transaction_start != start)
		*search = (Search){.transaction_start = start};
	return search;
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

static bool
has_short_array(bool for_users)
{
	const UserGrants *user = narrow_user();
	Reader reader;
	bool is_short;

	if (user == NULL || !for_users)
		return user != NULL;
	reader_open_latest(&reader);
	is_short = read_grantees(&reader, groups_with_role(user),
							 MAX_USERS_TO_SEARCH, NULL, NULL);
	reader_close(&reader);
	return is_short;
}

static bool
floor_is_null(bool for_users)
{
	Search *search = &searches[for_users];

	cache_refresh();
	if (search->generation != cache_generation)
	{
		search = current_search(for_users);

		/* A worker cannot know what array its leader has computed. */
		search->floor_is_null = !IsParallelWorker() && !search->gave_no_array &&
								has_short_array(for_users);
		search->gave_no_floor |= search->floor_is_null;
		search->generation = cache_generation;
	}
	return search->floor_is_null;
}

/* Only policies call these functions, so fn_extra lasts for one statement. */
static void
keep_for_scan(FunctionCallInfo fcinfo, Datum value)
{
	Size size = VARSIZE(DatumGetPointer(value));

	fcinfo->flinfo->fn_extra =
		memcpy(MemoryContextAlloc(fcinfo->flinfo->fn_mcxt, size),
			   DatumGetPointer(value), size);
}

PG_FUNCTION_INFO_V1(wicket_search_floor);
Datum
wicket_search_floor(PG_FUNCTION_ARGS)
{
	if (floor_is_null(PG_GETARG_BOOL(0)))
		PG_RETURN_NULL();
	if (fcinfo->flinfo->fn_extra == NULL)
		keep_for_scan(fcinfo, CStringGetTextDatum(""));
	PG_RETURN_POINTER(fcinfo->flinfo->fn_extra);
}

PG_FUNCTION_INFO_V1(wicket_search_floor_support);
Datum
wicket_search_floor_support(PG_FUNCTION_ARGS)
{
	SupportRequestSimplify *request =
		(SupportRequestSimplify *) PG_GETARG_POINTER(0);

	if (IsA(request, SupportRequestSimplify) && request->root != NULL)
		mark_tuned_to_actor(request->root);
	PG_RETURN_POINTER(NULL);
}

static List *
groups_to_search(bool for_users, bool as_admin)
{
	Search *search;
	const UserGrants *user;
	const Actor *actor;

	(void) floor_is_null(for_users);
	search = current_search(for_users);
	if (!search->gave_no_floor)
	{
		search->gave_no_array = true;
		return NIL;
	}

	user = narrow_user();
	if (user != NULL)
		return as_admin ? groups_with_role(user) : group_set_ids(&user->groups);
	actor = actor_current();
	return actor->kind == ACTOR_USER ? candidate_groups(actor->user_id) : NIL;
}

static void
add_to_array(Bytes id, void *array)
{
	accumArrayResult(array, bytes_to_datum(id), false, TEXTOID,
					 CurrentMemoryContext);
}

static Datum
array_of_groups(bool as_admin)
{
	ArrayBuildState *array =
		initArrayResult(TEXTOID, CurrentMemoryContext, false);
	ListCell *cell;

	foreach(cell, groups_to_search(false, as_admin))
		add_to_array(bytes_of_datum(PointerGetDatum(lfirst(cell))), array);
	return makeArrayResult(array, CurrentMemoryContext);
}

static Datum
array_of_users(void)
{
	ArrayBuildState *array =
		initArrayResult(TEXTOID, CurrentMemoryContext, false);
	const Actor *actor = actor_current();
	Reader reader;

	if (actor->kind == ACTOR_USER)
		add_to_array(actor->user_id, array);
	reader_open_statement(&reader);
	read_grantees(&reader, groups_to_search(true, true), PG_INT64_MAX,
				  add_to_array, array);
	reader_close(&reader);
	return makeArrayResult(array, CurrentMemoryContext);
}

PG_FUNCTION_INFO_V1(wicket_groups_to_search);
Datum
wicket_groups_to_search(PG_FUNCTION_ARGS)
{
	if (fcinfo->flinfo->fn_extra == NULL)
		keep_for_scan(fcinfo, array_of_groups(PG_GETARG_BOOL(0)));
	PG_RETURN_POINTER(fcinfo->flinfo->fn_extra);
}

PG_FUNCTION_INFO_V1(wicket_users_to_search);
Datum
wicket_users_to_search(PG_FUNCTION_ARGS)
{
	if (fcinfo->flinfo->fn_extra == NULL)
		keep_for_scan(fcinfo, array_of_users());
	PG_RETURN_POINTER(fcinfo->flinfo->fn_extra);
}
