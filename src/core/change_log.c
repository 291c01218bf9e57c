/*
 * change_log.c
 *		The table in which writers log cache invalidations for other backends.
 *
 * A writer appends (its top-level xid, the key it changed) in the transaction
 * that makes the change, so the entry and the change become visible together,
 * on a standby too. Writers only insert, and never wait for each other.
 *
 * A reader remembers the snapshot of its last read. What that snapshot could
 * not see is exactly the xids from its xmax on, and those then in progress, so
 * it probes for just these. Scanning from xmin would read the same entries
 * again for as long as one old transaction stays open.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/indexing.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "core/change_log.h"
#include "core/scan.h"

/*
 * Past this, one entry that invalidates everything is cheaper for the writer
 * and for readers.
 */
#define MAX_KEYS_PER_TRANSACTION 100000

enum
{
	COLUMN_XID,
	COLUMN_SEQ,
	COLUMN_KIND,
	COLUMN_KEY,
	COLUMN_PRUNED_BELOW,
	COLUMN_COUNT
};

static const IndexName changes_by_xid = {PRIVATE_SCHEMA, "cache_changes_pkey",
										 .is_local = true};

/* What this transaction has appended. */
static int32 entries_appended = 0;
static bool appended_everything = false;

/* The snapshot under which the log was last read, with 64-bit xids. */
typedef struct LogPosition
{
	int64 xmin;
	int64 xmax;
	int running_count;
	int64 running[FLEXIBLE_ARRAY_MEMBER];
} LogPosition;

static LogPosition *last_position = NULL;

void
change_log_append(const char *kind, Bytes key)
{
	Datum values[COLUMN_COUNT] = {0};
	bool nulls[COLUMN_COUNT] = {0};
	bool everything =
		kind == NULL || entries_appended >= MAX_KEYS_PER_TRANSACTION;
	Relation log;

	if (appended_everything)
		return;

	values[COLUMN_XID] = Int64GetDatum(
		(int64) U64FromFullTransactionId(GetTopFullTransactionId()));
	values[COLUMN_SEQ] = Int32GetDatum(++entries_appended);
	nulls[COLUMN_KIND] = nulls[COLUMN_KEY] = everything;
	nulls[COLUMN_PRUNED_BELOW] = true;
	if (!everything)
	{
		values[COLUMN_KIND] = CStringGetTextDatum(kind);
		values[COLUMN_KEY] = bytes_to_datum(key);
	}

	log = table_open(wicket_relation_oid(PRIVATE_SCHEMA, "cache_changes"),
					 RowExclusiveLock);
	CatalogTupleInsert(log,
					   heap_form_tuple(RelationGetDescr(log), values, nulls));
	table_close(log, NoLock);

	appended_everything = everything;
}

void
change_log_end_transaction(void)
{
	entries_appended = 0;
	appended_everything = false;
}

void
change_log_abort_subtransaction(void)
{
	appended_everything = false;
}

static int64
widen_xid(TransactionId xid, FullTransactionId next)
{
	return (int64) U64FromFullTransactionId(next) -
		   (int32) (XidFromFullTransactionId(next) - xid);
}

static LogPosition *
position_of_snapshot(Snapshot snapshot)
{
	FullTransactionId next = ReadNextFullTransactionId();

	/* A standby lists every running xid as if it were a subtransaction's. */
	bool on_standby = snapshot->takenDuringRecovery;
	const TransactionId *running =
		on_standby ? snapshot->subxip : snapshot->xip;
	int count = on_standby ? snapshot->subxcnt : (int) snapshot->xcnt;
	LogPosition *position =
		palloc(offsetof(LogPosition, running) + count * sizeof(int64));

	position->xmin = widen_xid(snapshot->xmin, next);
	position->xmax = widen_xid(snapshot->xmax, next);
	position->running_count = count;
	for (int i = 0; i < count; i++)
		position->running[i] = widen_xid(running[i], next);
	return position;
}

static void
save_position(const LogPosition *position)
{
	Size size = offsetof(LogPosition, running) +
				position->running_count * sizeof(int64);
	LogPosition *kept =
		memcpy(MemoryContextAlloc(TopMemoryContext, size), position, size);

	if (last_position != NULL)
		pfree(last_position);
	last_position = kept;
}

static bool
report_entries(RowScan *scan, ChangeCallback callback, int *budget)
{
	bool complete = true;

	while (complete && scan_next(scan))
	{
		bool names_a_change;
		Datum pruned_below = scan_datum(scan, "pruned_below", &names_a_change);

		if (!names_a_change)
			complete = DatumGetInt64(pruned_below) <= last_position->xmin;
		else if (scan_is_null(scan, "kind") || --*budget < 0)
			complete = false;
		else
			callback(scan_bytes(scan, "kind"), scan_bytes(scan, "key"));
	}
	scan_end(scan);
	return complete;
}

static bool
report_new_entries(Reader *reader, ChangeCallback callback, int budget)
{
	RowScan scan;

	for (int i = 0; i < last_position->running_count; i++)
	{
		int64 xid = last_position->running[i];
		Datum key = Int64GetDatum(xid);

		if (XidInMVCCSnapshot((TransactionId) xid, reader->snapshot))
			continue;
		scan_begin(&scan, reader, &changes_by_xid, 1, &key);
		if (!report_entries(&scan, callback, &budget))
			return false;
	}

	scan_begin_from(&scan, reader, &changes_by_xid,
					Int64GetDatum(last_position->xmax));
	return report_entries(&scan, callback, &budget);
}

bool
change_log_read(ChangeCallback callback, int max_changes)
{
	Reader reader;
	LogPosition *position;
	bool complete;

	reader_open_latest(&reader);
	position = position_of_snapshot(reader.snapshot);

	/* After a billion transactions, 32-bit xids no longer compare safely. */
	complete = last_position != NULL && max_changes > 0 &&
			   position->xmax - last_position->xmin < PG_INT32_MAX / 2 &&
			   report_new_entries(&reader, callback, max_changes);
	reader_close(&reader);

	/* Last, so that after an error the same entries are read again. */
	save_position(position);
	return complete;
}
