/*
 * site.c
 *		What users and agents may do in a site: all that belongs to one site
 *		owner.
 *
 * A site owner holds every permission in its own site. Anyone else holds there
 * what it holds in the site's group, if the site has one.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/array.h"

#include "access/actor_groups.h"
#include "codes/corpus.h"
#include "codes/site.h"
#include "core/actor.h"
#include "core/clock.h"
#include "core/plans.h"

static const IndexName owners = {PUBLIC_SCHEMA, "owners_pkey"};
static const IndexName owners_by_group = {
	PUBLIC_SCHEMA, "owners_agent_group_id_idx", COVERING};

/* The value is the id of the site's group as a C string, empty for none. */
static bool
load_site(Reader *reader, Bytes owner_id, StringInfo value)
{
	Datum key = bytes_to_datum(owner_id);
	RowScan scan;
	Bytes group_id;

	if (!scan_one(&scan, reader, &owners, 1, &key))
		return false;
	group_id = scan_bytes(&scan, "agent_group_id");
	if (group_id.data != NULL)
		appendBinaryStringInfo(value, group_id.data, group_id.length);
	appendStringInfoChar(value, '\0');
	scan_end(&scan);
	return true;
}

static const CacheKind site_kind = {"site", load_site};

void
site_init(void)
{
	cache_register_kind(&site_kind);
}

Bytes
site_group(Bytes owner_id)
{
	const char *group_id =
		id_fits(owner_id) ? cache_get(&site_kind, owner_id) : NULL;

	return group_id != NULL && group_id[0] != '\0'
			   ? bytes_of_cstring(pstrdup(group_id))
			   : NULL_BYTES;
}

/* Until when the actor holds the permission by being the site's owner. */
static TimestampTz
owner_until(const Actor *actor, const Permission *permission, Bytes owner_id,
			const Ancestry *ancestry, View view)
{
	if (actor->kind != ACTOR_USER || !bytes_equal(actor->user_id, owner_id) ||
		!limits_allow(actor, permission, ancestry))
		return NEVER;
	return user_is_enabled(owner_id, view) ? FOREVER : NEVER;
}

static TimestampTz
until_in_view(const Actor *actor, const Permission *permission, Bytes owner_id,
			  View view)
{
	const char *group_id = cache_get_in_view(&site_kind, owner_id, view);
	TimestampTz as_owner;
	TimestampTz in_group;
	Ancestry ancestry;

	if (group_id == NULL)
		return NEVER;
	(void) group_ancestry(bytes_of_cstring(group_id), view, &ancestry);
	as_owner = owner_until(actor, permission, owner_id, &ancestry, view);
	if (as_owner == FOREVER || ancestry.depth == 0)
		return as_owner;
	in_group = permission_until(actor, permission, &ancestry, view);
	return Max(as_owner, in_group);
}

bool
holds_in_site(const Actor *actor, PermissionBit permission, Bytes owner_id)
{
	/* A scan asks about one site many times in a row. */
	static struct
	{
		uint64 generation;
		PermissionBit permission;
		TimestampTz until;
		int id_length;
		char id[MAX_ID_BYTES];
	} last;

	if (!id_fits(owner_id) ||
		(actor->kind != ACTOR_USER && actor->kind != ACTOR_AGENT))
		return false;
	if (last.generation != cache_generation || last.permission != permission ||
		!bytes_equal(owner_id, (Bytes){last.id, last.id_length}))
	{
		last.until = policy_until(until_in_view, actor,
								  BUILT_IN_PERMISSION(permission), owner_id);
		last.generation = cache_generation;
		last.permission = permission;
		last.id_length = owner_id.length;
		memcpy(last.id, owner_id.data, owner_id.length);
	}
	return is_in_future(last.until);
}

static List *
append_other_sites(List *sites, RowScan *scan, Bytes own_site)
{
	while (scan_next(scan))
	{
		Bytes id = scan_bytes(scan, "id");

		CHECK_FOR_INTERRUPTS();
		if (own_site.data == NULL || !bytes_equal(id, own_site))
			sites = lappend(sites, DatumGetPointer(bytes_to_datum(id)));
	}
	scan_end(scan);
	return sites;
}

/* The actor's own site, and those of the groups where it may hold anything. */
static List *
candidate_sites(const Actor *actor, const Permission *permission)
{
	Bytes own_site = actor->kind == ACTOR_USER ? actor->user_id : NULL_BYTES;
	List *sites = NIL;
	List *groups;
	ListCell *cell;
	Reader reader;
	RowScan scan;

	if (own_site.data != NULL)
		sites = list_make1(DatumGetPointer(bytes_to_datum(own_site)));

	reader_open_latest(&reader);
	if (estimate_group_count(actor, permission) == EVERY_GROUP)
	{
		scan_begin_from(&scan, &reader, &owners_by_group,
						CStringGetTextDatum(""));
		sites = append_other_sites(sites, &scan, own_site);
	}
	else if (list_candidate_groups(actor, permission, PG_INT32_MAX, &groups))
		foreach(cell, groups)
		{
			Datum key = bytes_to_datum(((NameKey *) lfirst(cell))->name);

			scan_begin(&scan, &reader, &owners_by_group, 1, &key);
			sites = append_other_sites(sites, &scan, own_site);
		}
	reader_close(&reader);
	return sites;
}

List *
actor_sites(const Actor *actor, PermissionBit permission)
{
	List *sites;
	ListCell *cell;

	if (actor->kind != ACTOR_USER && actor->kind != ACTOR_AGENT)
		return NIL;

	do
		sites = candidate_sites(actor, BUILT_IN_PERMISSION(permission));
	while (cache_needs_retry());

	foreach(cell, sites)
		if (!holds_in_site(actor, permission,
						   bytes_of_datum(PointerGetDatum(lfirst(cell)))))
			sites = foreach_delete_current(sites, cell);
	return sites;
}

static Datum
array_of_sites(const List *sites)
{
	ArrayBuildState *ids = initArrayResult(TEXTOID, CurrentMemoryContext, true);
	ListCell *cell;

	foreach(cell, sites)
		accumArrayResult(ids, PointerGetDatum(lfirst(cell)), false, TEXTOID,
						 CurrentMemoryContext);
	return makeArrayResult(ids, CurrentMemoryContext);
}

/* Every site in whose corpus the actor might hold the permission. */
PG_FUNCTION_INFO_V1(wicket_actor_tenants);
Datum
wicket_actor_tenants(PG_FUNCTION_ARGS)
{
	const Actor *actor = actor_for_bound_plan();

	if (actor->kind == ACTOR_VISITOR)
		return array_of_sites(
			list_make1(DatumGetPointer(bytes_to_datum(actor->owner_id))));
	return array_of_sites(
		actor_sites(actor, permission_named(PG_GETARG_BYTES(0)).bit));
}

/*
 * A code gives access to the corpus, so whoever issues one must be able to
 * read it.
 */
static bool
runs_site(const Actor *actor, Bytes owner_id)
{
	return holds_in_site(actor, PERMISSION_MANAGE, owner_id) &&
		   holds_in_site(actor, TO_READ_CORPUS, owner_id);
}

PG_FUNCTION_INFO_V1(wicket_runs_site);
Datum
wicket_runs_site(PG_FUNCTION_ARGS)
{
	const Actor *actor = actor_current();

	PG_RETURN_BOOL(actor->kind == ACTOR_OPERATOR ||
				   runs_site(actor, PG_GETARG_BYTES(0)));
}

PG_FUNCTION_INFO_V1(wicket_sites_run);
Datum
wicket_sites_run(PG_FUNCTION_ARGS)
{
	const Actor *actor = actor_current();
	List *sites = actor_sites(actor, PERMISSION_MANAGE);
	ListCell *cell;

	foreach(cell, sites)
		if (!runs_site(actor, bytes_of_datum(PointerGetDatum(lfirst(cell)))))
			sites = foreach_delete_current(sites, cell);
	return array_of_sites(sites);
}

PG_FUNCTION_INFO_V1(wicket_site_group);
Datum
wicket_site_group(PG_FUNCTION_ARGS)
{
	Bytes group_id;

	cache_refresh();
	group_id = site_group(PG_GETARG_BYTES(0));
	if (group_id.data == NULL)
		PG_RETURN_NULL();
	return bytes_to_datum(group_id);
}
