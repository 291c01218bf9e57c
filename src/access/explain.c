/*
 * explain.c
 *		SQL functions that explain access, and that list a user's groups or a
 *		group's users. Each finds candidates, and checks them with rights.c.
 */
#include "postgres.h"

#include "funcapi.h"
#include "miscadmin.h"

#include "access/actor_groups.h"
#include "core/clock.h"
#include "core/fmgr_utils.h"

typedef struct GrantIndex
{
	IndexName by_group;
	const char *grantee_column;
	const char *time_column;
} GrantIndex;

static const GrantIndex global_roles = {
	{PUBLIC_SCHEMA, "user_roles_global_idx"}, "user_id", "granted_at"};
static const GrantIndex user_roles = {
	{PUBLIC_SCHEMA, "user_roles_agent_group_id_idx"}, "user_id", "granted_at"};
static const GrantIndex members = {
	{PUBLIC_SCHEMA, "agent_group_members_agent_group_id_idx"},
	"user_id",
	"added_at"};
static const GrantIndex team_roles = {
	{PUBLIC_SCHEMA, "team_roles_agent_group_id_idx"}, "team_id", "granted_at"};

static const IndexName members_by_team = {PUBLIC_SCHEMA,
										  "team_members_team_id_idx"};
static const IndexName teams_by_parent = {PUBLIC_SCHEMA, "teams_parent_id_idx"};

/* A user with a grant that has the permission. */
typedef struct Candidate
{
	Datum user_id;
	AccessReason reason;
	int distance; /* up the tree, to the group of the grant */
	TimestampTz granted_at;
} Candidate;

static void
put_row(FunctionCallInfo fcinfo, Datum *values, bool *nulls)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;

	CHECK_FOR_INTERRUPTS();
	tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
}

static Datum
reason_datum(AccessReason reason)
{
	return CStringGetTextDatum(access_reason_name(reason));
}

PG_FUNCTION_INFO_V1(wicket_explain_permission);
Datum
wicket_explain_permission(PG_FUNCTION_ARGS)
{
	Permission permission = permission_named(PG_GETARG_BYTES(2));
	AccessReason reason =
		explain_access(PG_GETARG_BYTES(0), PG_GETARG_BYTES(1), &permission);

	return result_row(
		fcinfo,
		(Datum[]){BoolGetDatum(access_allows(reason)), reason_datum(reason)},
		NULL);
}

static bool
append_live_grant(const HeldGrant *grant, void *grants)
{
	if (is_in_future(grant->until))
		*(List **) grants =
			lappend(*(List **) grants, memcpy(palloc(sizeof(HeldGrant)), grant,
											  sizeof(HeldGrant)));
	return false;
}

/* A user who is in a team twice, through its children, has each grant once. */
static bool
has_longer_duplicate(const List *grants, const HeldGrant *grant)
{
	ListCell *cell;

	foreach(cell, grants)
	{
		const HeldGrant *other = lfirst(cell);

		if (other->role == grant->role &&
			bytes_equal(other->group_id, grant->group_id) &&
			bytes_equal(other->team_id, grant->team_id) &&
			(other->until > grant->until ||
			 (other->until == grant->until && other < grant)))
			return true;
	}
	return false;
}

PG_FUNCTION_INFO_V1(wicket_explain_grants);
Datum
wicket_explain_grants(PG_FUNCTION_ARGS)
{
	Bytes user_id = PG_GETARG_BYTES(0);
	Bytes group_id = PG_GETARG_BYTES(1);
	Ancestry ancestry;
	List *grants;
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	cache_refresh();
	do
	{
		grants = NIL;
		if (group_ancestry(group_id, VIEW_LATEST, &ancestry))
			report_grants(user_grants(user_id, VIEW_LATEST), &ancestry,
						  VIEW_LATEST, append_live_grant, &grants);
	} while (cache_needs_retry());

	foreach(cell, grants)
	{
		const HeldGrant *grant = lfirst(cell);

		if (!has_longer_duplicate(grants, grant))
			put_row(fcinfo,
					(Datum[]){CStringGetTextDatum(grant->role->name),
							  bytes_to_datum(grant->group_id),
							  bytes_to_datum(grant->team_id),
							  TimestampTzGetDatum(grant->until)},
					(bool[]){false, grant->group_id.length == 0,
							 grant->team_id.length == 0,
							 grant->until == FOREVER});
	}
	return (Datum) 0;
}

PG_FUNCTION_INFO_V1(wicket_groups_of_user);
Datum
wicket_groups_of_user(PG_FUNCTION_ARGS)
{
	Bytes user_id = PG_GETARG_BYTES(0);
	Permission permission = permission_named(PG_GETARG_BYTES(1));
	List *groups;
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	cache_refresh();
	do
		(void) list_candidate_groups(USER_ACTOR(user_id), &permission,
									 PG_INT32_MAX, &groups);
	while (cache_needs_retry());

	/* Copied, since each explanation refreshes the cache. */
	foreach(cell, groups)
		lfirst(cell) =
			DatumGetPointer(bytes_to_datum(((NameKey *) lfirst(cell))->name));
	foreach(cell, groups)
	{
		Datum id = PointerGetDatum(lfirst(cell));
		AccessReason reason =
			explain_access(user_id, bytes_of_datum(id), &permission);

		if (access_allows(reason))
			put_row(fcinfo, (Datum[]){id, reason_datum(reason)},
					(bool[]){false, false});
	}
	return (Datum) 0;
}

static List *
append_candidate(List *candidates, Candidate grant, Bytes user_id)
{
	grant.user_id = bytes_to_datum(user_id);
	return lappend(candidates,
				   memcpy(palloc(sizeof(grant)), &grant, sizeof(grant)));
}

static List *
append_team(List *candidates, Reader *reader, Candidate grant, Bytes team_id,
			int depth)
{
	Datum key = bytes_to_datum(team_id);
	RowScan scan;

	scan_begin(&scan, reader, &members_by_team, 1, &key);
	while (scan_next(&scan))
		if (is_in_future(scan_expiry(&scan, "expires_at")))
			candidates = append_candidate(candidates, grant,
										  scan_bytes(&scan, "user_id"));
	scan_end(&scan);

	scan_begin(&scan, reader, &teams_by_parent, 1, &key);
	while (depth < MAX_TREE_DEPTH && scan_next(&scan))
		candidates = append_team(candidates, reader, grant,
								 scan_bytes(&scan, "id"), depth + 1);
	scan_end(&scan);
	return candidates;
}

static List *
append_grantees(List *candidates, Reader *reader, const GrantIndex *index,
				const Permission *permission, const Ancestry *ancestry,
				int distance)
{
	bool is_global = distance == ancestry->depth;
	Datum key =
		is_global ? (Datum) 0 : bytes_to_datum(ancestry->groups[distance].name);
	RowScan scan;

	scan_begin(&scan, reader, &index->by_group, is_global ? 0 : 1, &key);
	while (scan_next(&scan))
	{
		RoleRef ref = role_of_row(&scan, index == &members);
		const Role *role = role_get(&ref, VIEW_LATEST);
		Bytes grantee = scan_bytes(&scan, index->grantee_column);
		Candidate grant = {.reason = reason_of_grant(role, is_global),
						   .distance = distance,
						   .granted_at = DatumGetTimestampTz(
							   scan_value(&scan, index->time_column))};

		/* Every membership is of one role, and they may be many. */
		if (!role_has(role, permission) && index == &members)
			break;
		if (role_has(role, permission) &&
			is_in_future(scan_expiry(&scan, "expires_at")))
			candidates =
				index == &team_roles
					? append_team(candidates, reader, grant, grantee, 1)
					: append_candidate(candidates, grant, grantee);
	}
	scan_end(&scan);
	return candidates;
}

/* With no group, those who hold the permission globally. */
static List *
list_candidates(Bytes group_id, const Permission *permission)
{
	const GrantIndex *in_group[] = {&user_roles, &members, &team_roles};
	List *candidates = NIL;
	Ancestry ancestry;
	Reader reader;

	(void) group_ancestry(group_id, VIEW_LATEST, &ancestry);
	reader_open_latest(&reader);
	for (int distance = 0; distance < ancestry.depth; distance++)
		for (size_t i = 0; i < lengthof(in_group); i++)
			candidates = append_grantees(candidates, &reader, in_group[i],
										 permission, &ancestry, distance);
	candidates = append_grantees(candidates, &reader, &global_roles, permission,
								 &ancestry, ancestry.depth);
	reader_close(&reader);
	return candidates;
}

/* One row for each grant by which a user holds the permission in the group. */
PG_FUNCTION_INFO_V1(wicket_holders);
Datum
wicket_holders(PG_FUNCTION_ARGS)
{
	Permission permission = permission_named(PG_GETARG_BYTES(0));
	Bytes group_id = PG_GETARG_BYTES(1);
	List *candidates;
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	cache_refresh();
	do
		candidates = list_candidates(group_id, &permission);
	while (cache_needs_retry());

	foreach(cell, candidates)
	{
		const Candidate *user = lfirst(cell);

		if (holds(USER_ACTOR(bytes_of_datum(user->user_id)), &permission,
				  group_id))
			put_row(fcinfo,
					(Datum[]){user->user_id, reason_datum(user->reason),
							  Int32GetDatum(user->reason),
							  Int32GetDatum(user->distance),
							  TimestampTzGetDatum(user->granted_at)},
					(bool[5]){false});
	}
	return (Datum) 0;
}
