/*
 * parallel_restore.c
 *		Recognizes a parallel restore's load of a child table.
 *
 * pg_restore -j creates a trigger as soon as its own table is loaded, and a
 * parent's guard is then copied to children whose rows are yet to come. It
 * loads each of those in one transaction, with row_security off, after a
 * TRUNCATE of the empty table. The operator may attach a filled table to a
 * guarded one, so letting that pass gives it nothing new.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_inherits.h"
#include "storage/bufmgr.h"
#include "utils/rel.h"
#include "utils/rls.h"

#include "core/actor.h"
#include "tables/parallel_restore.h"

static Oid loaded_table = InvalidOid;
static FullTransactionId loading_transaction;

bool
is_restore_of_child(const TriggerData *data)
{
	Relation table = data->tg_relation;

	if (likely(row_security) || actor_current()->kind != ACTOR_OPERATOR)
		return false;

	if (TRIGGER_FIRED_BY_TRUNCATE(data->tg_event) &&
		table->rd_rel->relkind == RELKIND_RELATION &&
		has_superclass(RelationGetRelid(table)) &&
		RelationGetNumberOfBlocks(table) == 0)
	{
		loaded_table = RelationGetRelid(table);
		loading_transaction = GetTopFullTransactionId();
		return true;
	}
	return TRIGGER_FIRED_BY_INSERT(data->tg_event) &&
		   RelationGetRelid(table) == loaded_table &&
		   FullTransactionIdEquals(loading_transaction,
								   GetTopFullTransactionId());
}
