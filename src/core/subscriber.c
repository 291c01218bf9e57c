/*
 * subscriber.c
 *		Whether this database is a logical replica of pg_wicket's tables, and a
 *		complete one.
 *
 * Some rows take rights away, so a copy that lacks a table may allow what the
 * publisher denies. That is so during the first copy, with a publication that
 * leaves a table out, and after a restore or an upgrade from 16 or earlier.
 * Those two keep a subscription but forget its tables, whose changes are then
 * skipped. They keep its comment, where sql/ops/35_subscription_marks.sql puts
 * a mark for that reason.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_subscription.h"
#include "catalog/pg_subscription_rel.h"
#include "catalog/pg_trigger.h"
#include "catalog/pg_type.h"
#include "commands/comment.h"
#include "commands/extension.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/catcache.h"
#include "utils/fmgroids.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "core/compat.h"
#include "core/objects.h"
#include "core/subscriber.h"

#define SUBSCRIPTION_MARK "[carries pg_wicket]"

typedef struct Replica
{
	bool is_subscriber;
	Oid missing_table; /* one that is not ready, if there is any */
} Replica;

static uint64 catalog_generation = 1;

static void
subscriptions_changed(Datum arg, int cache_id, uint32 hash)
{
	catalog_generation++;
}

void
subscriber_init(void)
{
	CacheRegisterSyscacheCallback(SUBSCRIPTIONOID, subscriptions_changed,
								  (Datum) 0);
	CacheRegisterSyscacheCallback(SUBSCRIPTIONRELMAP, subscriptions_changed,
								  (Datum) 0);
}

/* One OID column of the catalog's rows that have the value in another. */
static List *
select_oids(Oid catalog_oid, AttrNumber wanted, AttrNumber column, Oid value)
{
	Relation catalog = table_open(catalog_oid, AccessShareLock);
	List *oids = NIL;
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple row;
	bool isnull;

	ScanKeyInit(&key, column, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(value));
	scan = systable_beginscan(catalog, InvalidOid, false, NULL, 1, &key);
	while ((row = systable_getnext(scan)) != NULL)
		oids = lappend_oid(
			oids, DatumGetObjectId(heap_getattr(
					  row, wanted, RelationGetDescr(catalog), &isnull)));
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return oids;
}

/* The tables that hold rights are those that only a publisher may write. */
static List *
replicated_tables(void)
{
	return select_oids(TriggerRelationId, Anum_pg_trigger_tgrelid,
					   Anum_pg_trigger_tgfoid,
					   private_function_oid("refuse_on_subscriber", 0));
}

/* Those that carry one of the tables, or have the mark that they did. */
static List *
our_subscriptions(void)
{
	List *all = select_oids(SubscriptionRelationId, Anum_pg_subscription_oid,
							Anum_pg_subscription_subdbid, MyDatabaseId);
	List *tables = all != NIL ? replicated_tables() : NIL;
	List *ours = NIL;
	ListCell *cell;
	ListCell *table;

	foreach(cell, all)
	{
		Oid subscription = lfirst_oid(cell);
		const char *comment =
			GetComment(subscription, SubscriptionRelationId, 0);
		bool is_ours =
			comment != NULL && strstr(comment, SUBSCRIPTION_MARK) != NULL;

		foreach(table, tables)
			is_ours |= SearchSysCacheExists2(
				SUBSCRIPTIONRELMAP, ObjectIdGetDatum(lfirst_oid(table)),
				ObjectIdGetDatum(subscription));
		if (is_ours)
			ours = lappend_oid(ours, subscription);
	}
	return ours;
}

static bool
is_ready(Oid table)
{
	CatCList *states =
		SearchSysCacheList1(SUBSCRIPTIONRELMAP, ObjectIdGetDatum(table));
	bool result = states->n_members > 0;

	for (int i = 0; i < states->n_members; i++)
		result &=
			((Form_pg_subscription_rel) GETSTRUCT(&states->members[i]->tuple))
				->srsubstate == SUBREL_STATE_READY;
	ReleaseSysCacheList(states);
	return result;
}

static Replica
current_replica(void)
{
	static Replica known;
	static uint64 known_generation = 0;
	uint64 generation = catalog_generation;
	Replica replica = {false, InvalidOid};
	ListCell *cell;

	/* An update must run on a subscriber too, and may add tables. */
	if (in_own_extension_script())
	{
		known_generation = 0;
		return replica;
	}
	if (likely(known_generation == generation))
		return known;

	replica.is_subscriber = our_subscriptions() != NIL;
	if (replica.is_subscriber)
		foreach(cell, replicated_tables())
			if (!is_ready(lfirst_oid(cell)))
				replica.missing_table = lfirst_oid(cell);
	known = replica;
	known_generation = generation;
	return known;
}

bool
is_subscriber(void)
{
	return current_replica().is_subscriber;
}

void
require_complete_replica(void)
{
	Replica replica = current_replica();

	if (unlikely(OidIsValid(replica.missing_table)))
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg(
				"this subscriber does not have all of pg_wicket's tables yet"),
			errdetail("Table \"%s\" is not ready in pg_subscription_rel.",
					  get_rel_name(replica.missing_table)),
			errhint(
				"Wait for the first copy to end, or follow wicket.doctor()."),
			errhidestmt(true));
}

PG_FUNCTION_INFO_V1(wicket_is_subscriber);
Datum
wicket_is_subscriber(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(is_subscriber());
}

PG_FUNCTION_INFO_V1(wicket_subscriber_lacks_tables);
Datum
wicket_subscriber_lacks_tables(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(OidIsValid(current_replica().missing_table));
}

PG_FUNCTION_INFO_V1(wicket_subscription_mark);
Datum
wicket_subscription_mark(PG_FUNCTION_ARGS)
{
	PG_RETURN_TEXT_P(cstring_to_text(SUBSCRIPTION_MARK));
}

static Datum
oids_to_array(const List *oids)
{
	ArrayBuildState *array =
		initArrayResult(OIDOID, CurrentMemoryContext, false);
	ListCell *cell;

	foreach(cell, oids)
		accumArrayResult(array, ObjectIdGetDatum(lfirst_oid(cell)), false,
						 OIDOID, CurrentMemoryContext);
	return makeArrayResult(array, CurrentMemoryContext);
}

PG_FUNCTION_INFO_V1(wicket_replicated_tables);
Datum
wicket_replicated_tables(PG_FUNCTION_ARGS)
{
	return oids_to_array(replicated_tables());
}

PG_FUNCTION_INFO_V1(wicket_our_subscriptions);
Datum
wicket_our_subscriptions(PG_FUNCTION_ARGS)
{
	return oids_to_array(our_subscriptions());
}
