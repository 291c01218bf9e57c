/*
 * last_active.c
 *		Keeps sessions.last_active within a minute of the truth.
 *
 * With many chats most messages find their session idle. An UPDATE would spend
 * several times the rest of routing on preparing the table's constraints and
 * triggers, none of which concerns this column. So the row is rewritten
 * through the table's access method, which still logs and replicates it.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "executor/executor.h"
#include "utils/snapmgr.h"

#include "agents/last_active.h"

#define LAST_ACTIVE_GRAIN USECS_PER_MINUTE

bool
is_ahead_of_snapshot(RowScan *scan)
{
	return IsolationUsesXactSnapshot() &&
		   !table_tuple_satisfies_snapshot(scan->table, scan->row,
										   GetTransactionSnapshot());
}

static void
index_moved_row(Relation table, TupleTableSlot *row, IndexUpdates updates)
{
	EState *estate = CreateExecutorState();
	ResultRelInfo *result = makeNode(ResultRelInfo);

	InitResultRelInfo(result, table, 0, NULL, 0);
	ExecOpenIndices(result, false);
	insert_index_entries(result, row, estate, updates);
	ExecCloseIndices(result);
	FreeExecutorState(estate);
}

static void
store_time(Relation table, TupleTableSlot *row, Snapshot snapshot,
		   TimestampTz now)
{
	TupleDesc tupdesc = RelationGetDescr(table);
	int column = column_number(tupdesc, "last_active");
	ItemPointerData old_place = row->tts_tid;
	IndexUpdates updates;

	ExecForceStoreHeapTuple(
		heap_modify_tuple_by_cols(
			ExecFetchSlotHeapTuple(row, false, NULL), tupdesc, 1, &column,
			(Datum[]){TimestampTzGetDatum(now)}, (bool[]){false}),
		row, true);
	simple_table_tuple_update(table, &old_place, row, snapshot, &updates);
	if (updates)
		index_moved_row(table, row, updates);
}

void
touch_session(RowScan *scan)
{
	TimestampTz now = GetCurrentTimestamp();
	Snapshot snapshot = scan->reader->snapshot;
	Relation table;
	TupleTableSlot *row;
	TM_FailureData failure;

	if ((!scan_is_null(scan, "last_active") &&
		 scan_expiry(scan, "last_active") > now - LAST_ACTIVE_GRAIN) ||
		is_ahead_of_snapshot(scan))
		return;

	table = table_open(RelationGetRelid(scan->table), RowExclusiveLock);
	row = table_slot_create(table, NULL);

	/* A subscriber would stop at an update that it cannot match to a row. */
	CheckCmdReplicaIdentity(table, CMD_UPDATE);

	/* A command of its own, apart from the statement that called us. */
	CommandCounterIncrement();
	if (table_tuple_lock(table, &scan->row->tts_tid, snapshot, row,
						 GetCurrentCommandId(true), LockTupleNoKeyExclusive,
						 LockWaitSkip, 0, &failure) == TM_Ok)
		store_time(table, row, snapshot, now);
	CommandCounterIncrement();

	ExecDropSingleTupleTableSlot(row);
	table_close(table, NoLock);
}
