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
#include "commands/comment.h"
#include "commands/extension.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/catcache.h"
#include "utils/fmgroids.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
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

/* Calls visit for a catalog's rows with that OID in a column; was there any? */
static bool
visit_rows(Oid catalog_oid, AttrNumber column, Oid value,
		   void (*visit)(HeapTuple, Replica *), Replica *replica)
{
	Relation catalog = table_open(catalog_oid, AccessShareLock);
	bool found = false;
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple row;

	ScanKeyInit(&key, column, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(value));
	scan = systable_beginscan(catalog, InvalidOid, false, NULL, 1, &key);
	while ((row = systable_getnext(scan)) != NULL)
	{
		visit(row, replica);
		found = true;
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return found;
}

static void
visit_subscription(HeapTuple row, Replica *replica)
{
	const char *comment =
		GetComment(((Form_pg_subscription) GETSTRUCT(row))->oid,
				   SubscriptionRelationId, 0);

	if (comment != NULL && strstr(comment, SUBSCRIPTION_MARK) != NULL)
		replica->is_subscriber = true;
}

static void
visit_table_of_trigger(HeapTuple row, Replica *replica)
{
	Oid table = ((Form_pg_trigger) GETSTRUCT(row))->tgrelid;
	CatCList *states =
		SearchSysCacheList1(SUBSCRIPTIONRELMAP, ObjectIdGetDatum(table));

	if (states->n_members == 0)
		replica->missing_table = table;
	for (int i = 0; i < states->n_members; i++)
	{
		HeapTuple state = &states->members[i]->tuple;

		replica->is_subscriber = true;
		if (((Form_pg_subscription_rel) GETSTRUCT(state))->srsubstate !=
			SUBREL_STATE_READY)
			replica->missing_table = table;
	}
	ReleaseSysCacheList(states);
}

static Replica
current_replica(void)
{
	static Replica known;
	static uint64 known_generation = 0;
	uint64 generation = catalog_generation;
	Replica replica = {false, InvalidOid};

	/* An update must run on a subscriber too, and may add tables. */
	if (in_own_extension_script())
	{
		known_generation = 0;
		return replica;
	}
	if (likely(known_generation == generation))
		return known;

	/* The tables that hold rights are those that only a publisher may write. */
	if (visit_rows(SubscriptionRelationId, Anum_pg_subscription_subdbid,
				   MyDatabaseId, visit_subscription, &replica))
		(void) visit_rows(TriggerRelationId, Anum_pg_trigger_tgfoid,
						  private_function_oid("refuse_on_subscriber", 0),
						  visit_table_of_trigger, &replica);
	known = replica;
	known_generation = generation;
	return known;
}

bool
is_subscriber(void)
{
	return current_replica().is_subscriber;
}

static inline bool
lacks_tables(Replica replica)
{
	return replica.is_subscriber && OidIsValid(replica.missing_table);
}

void
require_complete_replica(void)
{
	Replica replica = current_replica();

	if (unlikely(lacks_tables(replica)))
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
	PG_RETURN_BOOL(lacks_tables(current_replica()));
}

PG_FUNCTION_INFO_V1(wicket_subscription_mark);
Datum
wicket_subscription_mark(PG_FUNCTION_ARGS)
{
	PG_RETURN_TEXT_P(cstring_to_text(SUBSCRIPTION_MARK));
}
