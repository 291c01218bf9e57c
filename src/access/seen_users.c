/*
 * seen_users.c
 *		Which users an admin of some groups sees: those with a grant in them.
 *
 * The grants are those of the statement's snapshot, as for a subquery. A query
 * may want one row of a million, or all of them. So each scan looks its rows up
 * one by one, until that has cost as much as listing the admin's users would.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "access/authority.h"
#include "access/grants.h"

/* Grants that can be listed in the time of looking one user up. */
#define GRANTS_PER_LOOK_UP 32

/* Lasts as long as the scan, whose viewer does not change. */
typedef struct Seen
{
	int64 look_ups;
	int64 next_attempt; /* to list the users, by the count of look-ups */
	const IdSet *users;
} Seen;

static bool
look_up(Reader *reader, Bytes viewer, Bytes user_id)
{
	ListCell *cell;

	foreach(cell, read_granted_groups(reader, user_id))
		if (administers(viewer, bytes_of_datum(PointerGetDatum(lfirst(cell)))))
			return true;
	return false;
}

static void
add_user(Bytes user_id, void *users)
{
	id_set_add(users, user_id, NO_GRANT);
}

/*
 * NULL if that would take reading more than limit grants. Incomplete if they
 * outgrow the memory that a hashed subquery would have.
 */
static const IdSet *
list_users(Reader *reader, Bytes viewer, int64 limit, MemoryContext context)
{
	const UserGrants *grants;
	List *groups = NIL;
	IdSetBuilder users;
	StringInfoData set;
	ListCell *cell;

	cache_refresh();
	grants = user_grants(viewer, VIEW_LATEST);
	if (grants == NULL || !grants->groups.is_complete ||
		grants->groups.count > limit)
		return NULL;
	foreach(cell, groups_with_role(grants))
		if (administers(viewer, bytes_of_datum(PointerGetDatum(lfirst(cell)))))
			groups = lappend(groups, lfirst(cell));

	id_set_begin(&users, WITHOUT_GRANTS, get_hash_memory_limit());
	if (!read_grantees(reader, groups, limit, add_user, &users) &&
		users.is_complete)
		return NULL;
	initStringInfo(&set);
	id_set_finish(&users, &set);
	return memcpy(MemoryContextAlloc(context, set.len), set.data, set.len);
}

/* For the policy on wicket.users alone. Arguments: the viewer, and the row. */
PG_FUNCTION_INFO_V1(wicket_sees_user);
Datum
wicket_sees_user(PG_FUNCTION_ARGS)
{
	Bytes viewer = PG_GETARG_BYTES(0);
	Bytes user_id = PG_GETARG_BYTES(1);
	FmgrInfo *call = fcinfo->flinfo;
	Seen *seen;
	Reader reader;
	bool is_seen;

	if (bytes_equal(viewer, user_id))
		PG_RETURN_BOOL(true);
	if (call->fn_extra == NULL)
		call->fn_extra = MemoryContextAllocZero(call->fn_mcxt, sizeof(Seen));
	seen = call->fn_extra;
	if (seen->users != NULL && seen->users->is_complete)
		PG_RETURN_BOOL(id_set_has(seen->users, user_id));

	reader_open_statement(&reader);
	is_seen = look_up(&reader, viewer, user_id);
	if (seen->users == NULL && ++seen->look_ups > Max(seen->next_attempt, 1))
	{
		seen->users =
			list_users(&reader, viewer, seen->look_ups * GRANTS_PER_LOOK_UP,
					   call->fn_mcxt);
		seen->next_attempt = seen->look_ups * 2;
	}
	reader_close(&reader);
	PG_RETURN_BOOL(is_seen);
}
