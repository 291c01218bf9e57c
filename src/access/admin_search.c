/*
 * admin_search.c
 *		Index keys for the by_index policies on the room's own tables.
 *
 * Such a policy admits "id >= floor OR id = ANY (keys)". The floor is the empty
 * string, which admits everything, unless the keys are few: outside an index,
 * an array is searched from its start for every row. The planner calls both
 * functions, and so knows how many rows the actor sees.
 *
 * The user's rank may change at any time, so a floor and its keys are made
 * together, once for a query.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "lib/ilist.h"
#include "nodes/supportnodes.h"
#include "utils/array.h"

#include "access/decide.h"
#include "access/group_index.h"
#include "core/actor.h"

#define MAX_GROUPS_TO_SEARCH 255
#define MAX_USERS_TO_SEARCH 1000

typedef enum Sought
{
	SOUGHT_GROUPS,
	SOUGHT_ADMINISTERED_GROUPS,
	SOUGHT_USERS
} Sought;

/* Lives in its query's memory, by which the query's other calls find it. */
typedef struct Search
{
	dlist_node link;
	MemoryContext query;
	MemoryContextCallback at_end;
	Sought sought;
	NullableDatum floor;
	Datum keys;
} Search;

static dlist_head searches = DLIST_STATIC_INIT(searches);

static Sought
sought_named(Datum datum)
{
	Bytes name = bytes_of_datum(datum);

	if (bytes_are(name, "groups"))
		return SOUGHT_GROUPS;
	if (bytes_are(name, "administered groups"))
		return SOUGHT_ADMINISTERED_GROUPS;
	if (!bytes_are(name, "users"))
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("unknown kind of search"),
			errhint(
				"Ask for \"groups\", \"administered groups\" or \"users\"."));
	return SOUGHT_USERS;
}

/* A list of text; false if the actor is no user, or they are too many. */
static bool
list_keys(Sought sought, List **keys)
{
	const Actor *actor = actor_current();
	const UserGrants *user = actor->kind == ACTOR_USER
								 ? user_grants(actor->user_id, VIEW_LATEST)
								 : NULL;
	List *groups;
	Reader reader;
	bool are_few;

	*keys = NIL;
	if (user == NULL || reaches_every_group(&user->standing) ||
		!user->groups.is_complete || user->groups.count > MAX_GROUPS_TO_SEARCH)
		return false;

	groups = sought == SOUGHT_GROUPS ? id_set_ids(&user->groups)
									 : groups_with_role(user);
	if (sought != SOUGHT_USERS)
	{
		*keys = groups;
		return true;
	}

	append_id(actor->user_id, keys);
	reader_open_statement(&reader);
	are_few =
		read_grantees(&reader, groups, MAX_USERS_TO_SEARCH, append_id, keys);
	reader_close(&reader);
	return are_few;
}

static Datum
array_of(List *ids)
{
	ArrayBuildState *array =
		initArrayResult(TEXTOID, CurrentMemoryContext, true);
	ListCell *cell;

	foreach(cell, ids)
		accumArrayResult(array, PointerGetDatum(lfirst(cell)), false, TEXTOID,
						 CurrentMemoryContext);
	return makeArrayResult(array, CurrentMemoryContext);
}

static void
end_search(void *search)
{
	dlist_delete(&((Search *) search)->link);
}

static Search *
begin_search(MemoryContext query, Sought sought)
{
	List *keys;
	bool are_few = list_keys(sought, &keys);
	MemoryContext caller = MemoryContextSwitchTo(query);
	Search *search = palloc(sizeof(Search));

	*search = (Search){.query = query,
					   .at_end = {end_search, search},
					   .sought = sought,
					   .floor = {CStringGetTextDatum(""), are_few},
					   .keys = array_of(are_few ? keys : NIL)};
	dlist_push_head(&searches, &search->link);
	MemoryContextRegisterResetCallback(query, &search->at_end);
	MemoryContextSwitchTo(caller);
	return search;
}

static Search *
find_search(MemoryContext query, Sought sought)
{
	dlist_iter iterator;

	dlist_foreach(iterator, &searches)
	{
		Search *search = dlist_container(Search, link, iterator.cur);

		if (search->query == query && search->sought == sought)
			return search;
	}
	return begin_search(query, sought);
}

/* Only policies call these functions, always with a constant. */
static inline const Search *
search_of_call(FunctionCallInfo fcinfo)
{
	FmgrInfo *call = fcinfo->flinfo;

	if (unlikely(call->fn_extra == NULL))
		call->fn_extra =
			find_search(call->fn_mcxt, sought_named(PG_GETARG_DATUM(0)));
	return call->fn_extra;
}

PG_FUNCTION_INFO_V1(wicket_search_floor);
Datum
wicket_search_floor(PG_FUNCTION_ARGS)
{
	const Search *search = search_of_call(fcinfo);

	fcinfo->isnull = search->floor.isnull;
	return search->floor.value;
}

PG_FUNCTION_INFO_V1(wicket_search_keys);
Datum
wicket_search_keys(PG_FUNCTION_ARGS)
{
	return search_of_call(fcinfo)->keys;
}

/* A plan that counts on a floor would search the keys for every row. */
PG_FUNCTION_INFO_V1(wicket_search_floor_support);
Datum
wicket_search_floor_support(PG_FUNCTION_ARGS)
{
	SupportRequestSimplify *request =
		(SupportRequestSimplify *) PG_GETARG_POINTER(0);

	if (IsA(request, SupportRequestSimplify) && request->root != NULL &&
		IsA(linitial(request->fcall->args), Const))
	{
		const Const *name = linitial(request->fcall->args);
		List *keys;

		if (!name->constisnull)
			mark_tuned_to_actor(
				request->root,
				!list_keys(sought_named(name->constvalue), &keys));
	}
	PG_RETURN_POINTER(NULL);
}
