/*
 * changes.c
 *		The rows that the current subtransaction has changed.
 *
 * A statement also writes through cascades, triggers and functions, and no
 * hook sees each of those rows. The heap does: every version that we inserted
 * or deleted carries one of our xids. So we read the tables that we have
 * locked for writing, skipping the all-visible pages as VACUUM does.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "access/visibilitymap.h"
#include "access/xact.h"
#include "catalog/pg_am.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "commands/trigger.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteHandler.h"
#include "storage/bufmgr.h"
#include "storage/lock.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/json.h"
#include "utils/jsonb.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "core/compat.h"
#include "core/fmgr_utils.h"
#include "core/jsonb_utils.h"
#include "core/objects.h"
#include "query/changes.h"
#include "query/statement.h"

/*
 * A trigger may update a row again, so one change can have more than two row
 * versions.
 */
#define MAX_VERSIONS (MAX_SHOWN_CHANGES * 16)

typedef struct Version
{
	HeapTuple tuple;
	bool is_inserted;
	bool is_deleted;
} Version;

static List *
tables_locked_for_writing(void)
{
	LockData *locks = GetLockStatusData();
	List *tables = NIL;

	for (int i = 0; i < locks->nelements; i++)
	{
		const LockInstanceData *lock = &locks->locks[i];
		Oid table = lock->locktag.locktag_field2;

		if (lock->pid == MyProcPid &&
			lock->locktag.locktag_type == LOCKTAG_RELATION &&
			(lock->holdMask & LOCKBIT_ON(RowExclusiveLock)) != 0 &&
			table >= FirstNormalObjectId && !is_wicket_relation(table))
			tables = list_append_unique_oid(tables, table);
	}
	return tables;
}

static bool
is_ours(TransactionId xid, TransactionId first)
{
	return TransactionIdFollowsOrEquals(xid, first) &&
		   TransactionIdIsCurrentTransactionId(xid);
}

static Version
version_of(HeapTuple tuple, TransactionId first)
{
	HeapTupleHeader header = tuple->t_data;

	return (Version){tuple, is_ours(HeapTupleHeaderGetXmin(header), first),
					 (header->t_infomask & HEAP_XMAX_INVALID) == 0 &&
						 !HEAP_XMAX_IS_LOCKED_ONLY(header->t_infomask) &&
						 is_ours(HeapTupleHeaderGetUpdateXid(header), first)};
}

/* Is it an existing row as we found it, or a new row as we inserted it? */
static bool
starts_change(const Version *version)
{
	return version->is_inserted
			   ? (version->tuple->t_data->t_infomask & HEAP_UPDATED) == 0
			   : version->is_deleted;
}

static List *
scan_page(Buffer buffer, TransactionId first, List *versions, int64 *count)
{
	Page page = BufferGetPage(buffer);
	OffsetNumber last = (OffsetNumber) PageGetMaxOffsetNumber(page);

	for (OffsetNumber offset = FirstOffsetNumber; offset <= last; offset++)
	{
		ItemId item = PageGetItemId(page, offset);
		HeapTupleData tuple = {ItemIdGetLength(item)};
		Version version;

		if (!ItemIdIsNormal(item))
			continue;
		tuple.t_data = (HeapTupleHeader) PageGetItem(page, item);
		ItemPointerSet(&tuple.t_self, BufferGetBlockNumber(buffer), offset);
		version = version_of(&tuple, first);
		*count += starts_change(&version);
		if ((version.is_inserted || version.is_deleted) &&
			*count <= MAX_SHOWN_CHANGES && list_length(versions) < MAX_VERSIONS)
		{
			version.tuple = heap_copytuple(&tuple);
			versions = lappend(versions, memcpy(palloc(sizeof(Version)),
												&version, sizeof(Version)));
		}
	}
	return versions;
}

static List *
scan_table(Relation table, TransactionId first, int64 *count)
{
	BlockNumber blocks = RelationGetNumberOfBlocks(table);
	BufferAccessStrategy strategy = GetAccessStrategy(BAS_BULKREAD);
	Buffer map = InvalidBuffer;
	List *versions = NIL;

	for (BlockNumber block = 0; block < blocks; block++)
	{
		Buffer buffer;

		CHECK_FOR_INTERRUPTS();
		if (VM_ALL_VISIBLE(table, block, &map))
			continue;
		buffer = ReadBufferExtended(table, MAIN_FORKNUM, block, RBM_NORMAL,
									strategy);
		LockBuffer(buffer, BUFFER_LOCK_SHARE);
		versions = scan_page(buffer, first, versions, count);
		UnlockReleaseBuffer(buffer);
	}
	if (BufferIsValid(map))
		ReleaseBuffer(map);
	FreeAccessStrategy(strategy);
	return versions;
}

/*
 * A deferred trigger would run at commit, after the changes have been counted
 * and approved.
 */
static void
refuse_deferred_triggers(Relation table)
{
	for (int i = 0; table->trigdesc != NULL && i < table->trigdesc->numtriggers;
		 i++)
	{
		const Trigger *trigger = &table->trigdesc->triggers[i];

		if (trigger->tgdeferrable && !trigger->tgisinternal &&
			trigger->tgenabled != TRIGGER_DISABLED &&
			func_volatile(trigger->tgfoid) == PROVOLATILE_VOLATILE)
			refuse_statement(
				"If it only checks, its owner can declare its function STABLE.",
				"deferrable trigger \"%s\" could change rows unseen",
				trigger->tgname);
	}
}

static void
add_table(Changes *changes, Relation table, TransactionId first)
{
	int64 earlier = changes->count;
	List *versions = scan_table(table, first, &changes->count);
	ListCell *cell;

	if (changes->count == earlier)
		return;
	refuse_deferred_triggers(table);
	changes->tables = lappend_oid(changes->tables, RelationGetRelid(table));
	changes->versions = lappend(changes->versions, versions);
	foreach(cell, versions)
		if (!((Version *) lfirst(cell))->is_inserted)
			changes->tables_with_old_rows = list_append_unique_oid(
				changes->tables_with_old_rows, RelationGetRelid(table));
}

Changes
find_changes(void)
{
	/* A subtransaction gets its xid before any that it contains. */
	TransactionId first = GetCurrentTransactionId();
	Changes changes = {0};
	ListCell *cell;

	foreach(cell, tables_locked_for_writing())
	{
		Relation table = try_relation_open(lfirst_oid(cell), RowExclusiveLock);
		char kind = table != NULL ? table->rd_rel->relkind : '\0';

		if (kind == RELKIND_FOREIGN_TABLE ||
			(kind == RELKIND_RELATION &&
			 table->rd_rel->relam != HEAP_TABLE_AM_OID))
			refuse_statement("Only ordinary tables can be written to.",
							 "the changes to table \"%s\" cannot be seen",
							 RelationGetRelationName(table));
		if (kind == RELKIND_RELATION)
			add_table(&changes, table, first);
		if (table != NULL)
			relation_close(table, RowExclusiveLock);
	}
	return changes;
}

static int
compare_tid(const void *tid, const void *cell)
{
	return ItemPointerCompare(
		(ItemPointer) tid,
		&((Version *) lfirst((const ListCell *) cell))->tuple->t_self);
}

/*
 * NULL if the row was deleted, or moved to another partition. The list is in
 * heap order.
 */
static const Version *
last_version(const Version *version, const List *versions)
{
	while (version != NULL && version->is_deleted)
	{
		ItemPointer next = &version->tuple->t_data->t_ctid;
		const ListCell *cell =
			ItemPointerEquals(next, &version->tuple->t_self)
				? NULL
				: bsearch(next, versions->elements, list_length(versions),
						  sizeof(ListCell), compare_tid);

		version = cell != NULL ? lfirst(cell) : NULL;
	}
	return version;
}

static const char *
version_to_json(Relation table, const Version *version)
{
	Jsonb *row;

	if (version == NULL)
		return "null";
	row = DatumGetJsonbP(row_to_jsonb(version->tuple, RelationGetDescr(table)));
	return JsonbToCString(NULL, &row->root, (int) VARSIZE(row));
}

Datum
changes_to_jsonb(const Changes *changes)
{
	StringInfoData json;
	ListCell *table_cell;
	ListCell *versions_cell;

	initStringInfo(&json);
	appendStringInfoChar(&json, '[');
	forboth(table_cell, changes->tables, versions_cell, changes->versions)
	{
		Relation table =
			relation_open(lfirst_oid(table_cell), RowExclusiveLock);
		const List *versions = lfirst(versions_cell);
		ListCell *cell;

		if (changes->count > MAX_SHOWN_CHANGES ||
			list_length(versions) == MAX_VERSIONS)
			ereport(
				ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("the statement changes too many rows to be approved"),
				errhint("Change at most %d rows at a time.",
						MAX_SHOWN_CHANGES));
		foreach(cell, versions)
		{
			const Version *version = lfirst(cell);

			if (starts_change(version))
				appendStringInfo(
					&json, "%s{\"table\": %u, \"before\": %s, \"after\": %s}",
					json.len > 1 ? ", " : "", RelationGetRelid(table),
					version_to_json(table,
									version->is_inserted ? NULL : version),
					version_to_json(table, last_version(version, versions)));
		}
		relation_close(table, RowExclusiveLock);
	}
	appendStringInfoChar(&json, ']');
	return parse_jsonb(json.data);
}

/*
 * Does an INSERT take this straight from gen_random_uuid()? A statement could
 * choose among values that it sorts or filters, and so hide data in them.
 */
static bool
is_random_id(const Query *insert, const Expr *value)
{
	const Var *column = (const Var *) value;
	const RangeTblEntry *source;
	ListCell *cell;

	if (insert->commandType != CMD_INSERT)
		return false;
	if (IsA(value, FuncExpr))
		return ((const FuncExpr *) value)->funcid == F_GEN_RANDOM_UUID;
	if (!IsA(value, Var) || column->varattno < 1)
		return false;

	source = rt_fetch(column->varno, insert->rtable);
	if (source->rtekind == RTE_SUBQUERY)
	{
		const TargetEntry *output =
			get_tle_by_resno(source->subquery->targetList, column->varattno);

		return output->ressortgroupref == 0 && IsA(output->expr, FuncExpr) &&
			   is_random_id(insert, output->expr);
	}
	foreach(cell, source->values_lists)
	{
		const Expr *item = list_nth(lfirst(cell), column->varattno - 1);

		if (!IsA(item, FuncExpr) || !is_random_id(insert, item))
			return false;
	}
	return source->rtekind == RTE_VALUES;
}

static void
append_given_columns(StringInfo json, const Query *query)
{
	List *targets = list_copy(query->targetList);
	List *written;
	Relation table;
	ListCell *cell;

	foreach(cell, query->cteList)
		append_given_columns(
			json,
			castNode(Query, lfirst_node(CommonTableExpr, cell)->ctequery));
	if (query->resultRelation == 0)
		return;

	if (query->onConflict != NULL)
		targets = list_concat(targets, query->onConflict->onConflictSet);
	foreach(cell, query->mergeActionList)
		targets =
			list_concat(targets, lfirst_node(MergeAction, cell)->targetList);

	table = relation_open(rt_fetch(query->resultRelation, query->rtable)->relid,
						  NoLock);

	/* A deletion gives no column, yet it writes to these tables. */
	if (table->rd_rel->relkind == RELKIND_RELATION &&
		query->commandType != CMD_INSERT)
		written = find_all_inheritors(RelationGetRelid(table), NoLock, NULL);
	else
		written = list_make1_oid(RelationGetRelid(table));
	foreach(cell, written)
		appendStringInfo(json, "%s{\"table\": %u}", json->len > 1 ? ", " : "",
						 lfirst_oid(cell));
	foreach(cell, targets)
	{
		const TargetEntry *target = lfirst(cell);

		if (target->resjunk ||
			equal(target->expr, build_column_default(table, target->resno)))
			continue;
		appendStringInfo(
			json, ", {\"table\": %u, \"key\": ", RelationGetRelid(table));
		escape_json(json,
					get_attname(RelationGetRelid(table), target->resno, false));
		appendStringInfo(json, ", \"is_random\": %s}",
						 is_random_id(query, target->expr) ? "true" : "false");
	}
	relation_close(table, NoLock);
}

Datum
columns_given_by(const Query *query)
{
	StringInfoData json;

	initStringInfo(&json);
	appendStringInfoChar(&json, '[');
	append_given_columns(&json, query);
	appendStringInfoChar(&json, ']');
	return parse_jsonb(json.data);
}
