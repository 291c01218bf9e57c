/*
 * leftovers.c
 *		What one actor leaves on a connection for the next.
 *
 * Temporary objects and held cursors outlive the transaction, and so the
 * binding. Behind a pool they would hand one actor's rows to another, or
 * shadow a real table and collect the next actor's. The host is trusted to
 * clean up after its own actors, but what it leaves still blocks a client that
 * binds later. The same actor under other limits counts as another.
 */
#include "postgres.h"

#include "access/xact.h"
#include "executor/spi.h"
#include "utils/memutils.h"
#include "utils/portal.h"

#include "core/leftovers.h"
#include "core/roles.h"
#include "core/temp_schema.h"

static Actor *last_actor = NULL;

/* Did last_actor find someone else's leftovers, which may still be there? */
static bool inherited_leftovers = false;

static bool
any_object(Oid catalog, Oid object)
{
	return true;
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
check_leftovers(const Actor *actor)
{
	bool same_actor = last_actor != NULL && actor_equal(last_actor, actor) &&
					  bytes_equal(last_actor->limits, actor->limits);
	bool may_belong_to_other =
		last_actor != NULL && (!same_actor || inherited_leftovers);
	bool found = may_belong_to_other &&
				 (temporary_schema_has(any_object) || has_held_cursors());

	if (found && !role_is_host())
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("another actor left temporary objects or held cursors on "
				   "this connection"),
			errhint("Run DISCARD ALL first."));

	/* A rollback would bring back what this transaction has dropped. */
	inherited_leftovers =
		found || (may_belong_to_other && OidIsValid(temporary_schema()) &&
				  TransactionIdIsValid(GetTopTransactionIdIfAny()));
	if (!same_actor)
		remember(actor);
}
