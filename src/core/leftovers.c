/*
 * leftovers.c
 *		What one actor leaves on a connection for the next.
 *
 * Temporary objects and held cursors outlive the transaction, and so the
 * binding. Behind a pool they would hand one actor's rows to another, or stand
 * in for a real table and collect the next actor's. The host is trusted with
 * its own, but they still count against a client that comes after it.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/namespace.h"
#include "catalog/pg_depend.h"
#include "catalog/pg_namespace.h"
#include "executor/spi.h"
#include "utils/fmgroids.h"
#include "utils/memutils.h"
#include "utils/portal.h"

#include "core/leftovers.h"
#include "core/roles.h"

static Actor *last_actor = NULL;

/* Did last_actor find someone else's leftovers, which may still be there? */
static bool inherited_leftovers = false;

static Oid
temporary_schema(void)
{
	Oid schema;
	Oid toast_schema;

	GetTempNamespaceState(&schema, &toast_schema);
	return schema;
}

static bool
has_temporary_objects(void)
{
	Oid schema = temporary_schema();
	ScanKeyData keys[2];
	Relation dependencies;
	SysScanDesc scan;
	bool found;

	if (!OidIsValid(schema))
		return false;

	ScanKeyInit(&keys[0], Anum_pg_depend_refclassid, BTEqualStrategyNumber,
				F_OIDEQ, ObjectIdGetDatum(NamespaceRelationId));
	ScanKeyInit(&keys[1], Anum_pg_depend_refobjid, BTEqualStrategyNumber,
				F_OIDEQ, ObjectIdGetDatum(schema));
	dependencies = table_open(DependRelationId, AccessShareLock);
	scan = systable_beginscan(dependencies, DependReferenceIndexId, true, NULL,
							  lengthof(keys), keys);
	found = systable_getnext(scan) != NULL;
	systable_endscan(scan);
	table_close(dependencies, AccessShareLock);
	return found;
}

static bool
has_held_cursors(void)
{
	bool found;

	if (ThereAreNoReadyPortals())
		return false;

	SPI_connect();
	if (SPI_execute("SELECT FROM pg_catalog.pg_cursors WHERE is_holdable", true,
					1) != SPI_OK_SELECT)
		elog(ERROR, "could not list cursors");
	found = SPI_processed > 0;
	SPI_finish();
	return found;
}

static void
remember(const Actor *actor)
{
	char *packed = actor_pack(actor);
	Actor *copy =
		actor_unpack(packed, MemoryContextAlloc(TopMemoryContext,
												actor_unpacked_size(packed)));

	if (last_actor != NULL)
		pfree(last_actor);
	last_actor = copy;
}

void
leftovers_admit(const Actor *actor)
{
	bool same_actor = last_actor != NULL && actor_equal(last_actor, actor);
	bool may_be_anothers =
		last_actor != NULL && (!same_actor || inherited_leftovers);
	bool found =
		may_be_anothers && (has_temporary_objects() || has_held_cursors());

	if (found && !role_is_host())
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("another actor left temporary objects or held cursors on "
				   "this connection"),
			errhint("Run DISCARD ALL first."));

	/* A rollback would bring back what this transaction has dropped. */
	inherited_leftovers =
		found || (may_be_anothers && OidIsValid(temporary_schema()) &&
				  TransactionIdIsValid(GetTopTransactionIdIfAny()));
	if (!same_actor)
		remember(actor);
}
