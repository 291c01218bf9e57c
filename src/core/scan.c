/*
 * scan.c
 *		Reading the extension's tables from C, by index, past RLS.
 *
 * The index is scanned with SnapshotAny and each row is then tested against
 * the reader's snapshot. An ordinary MVCC scan would take predicate locks, and
 * a permission check must never cause a serialization failure. Table locks
 * are released with the scan, as for a catalog look-up.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/namespace.h"
#include "catalog/index.h"
#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "storage/sinval.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "core/clock.h"
#include "core/scan.h"

#define MAX_SCAN_KEYS 4

static List *tables_read = NIL;

static Oid
require_object(Oid oid, const char *schema, const char *name)
{
	if (!OidIsValid(oid))
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("pg_wicket cannot find \"%s.%s\"", schema, name),
			errhint("The extension's objects must not be renamed or moved."));
	return oid;
}

Oid
wicket_relation_oid(const char *schema, const char *name)
{
	return require_object(
		get_relname_relid(name, get_namespace_oid(schema, false)), schema,
		name);
}

Oid
wicket_type_oid(const char *schema, const char *name)
{
	Oid oid =
		GetSysCacheOid2(TYPENAMENSP, Anum_pg_type_oid, CStringGetDatum(name),
						ObjectIdGetDatum(get_namespace_oid(schema, false)));

	return require_object(oid, schema, name);
}

AttrNumber
column_number(TupleDesc tupdesc, const char *column)
{
	int number = SPI_fnumber(tupdesc, column);

	if (number <= 0)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
				errmsg("pg_wicket cannot find column \"%s\"", column));
	return (AttrNumber) number;
}

static void
reader_open(Reader *reader, Snapshot snapshot)
{
	reader->snapshot = RegisterSnapshot(snapshot);
	reader->newest_xmin = InvalidTransactionId;
	reader->may_see_own_writes = false;
}

void
reader_open_latest(Reader *reader)
{
	/*
	 * For a relation with no syscache this always takes a new snapshot. Unlike
	 * GetLatestSnapshot(), it is legal in a parallel query.
	 */
	reader_open(reader, GetCatalogSnapshot(InvalidOid));
}

void
reader_open_transaction(Reader *reader)
{
	Assert(IsolationUsesXactSnapshot());
	reader_open(reader, GetTransactionSnapshot());
}

void
reader_close(Reader *reader)
{
	UnregisterSnapshot(reader->snapshot);
}

static void
remember_table(Oid table_oid)
{
	MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);

	tables_read = list_append_unique_oid(tables_read, table_oid);
	MemoryContextSwitchTo(caller);
}

bool
scan_has_read(Oid table_oid)
{
	return list_member_oid(tables_read, table_oid);
}

/*
 * We hold no lock between scans, so REINDEX CONCURRENTLY may have given the
 * name to a new index. Locking the table brings the catalog caches up to date,
 * and keeps the index that then has the name from being dropped.
 */
static Oid
find_index_and_lock_table(const IndexName *name)
{
	for (;;)
	{
		uint64 invalidations = SharedInvalidMessageCounter;
		Oid index_oid = wicket_relation_oid(name->schema, name->name);
		Oid table_oid = IndexGetRelation(index_oid, true);

		if (OidIsValid(table_oid))
		{
			LockRelationOid(table_oid, AccessShareLock);
			if (index_oid == wicket_relation_oid(name->schema, name->name))
				return index_oid;
			UnlockRelationOid(table_oid, AccessShareLock);
			continue;
		}

		AcceptInvalidationMessages();
		if (invalidations == SharedInvalidMessageCounter)
			return require_object(InvalidOid, name->schema, name->name);
	}
}

static void
begin_with_strategy(RowScan *scan, Reader *reader, const IndexName *name,
					StrategyNumber strategy, int nkeys, const Datum *keys)
{
	Oid index_oid = find_index_and_lock_table(name);
	ScanKeyData scan_keys[MAX_SCAN_KEYS];
	Relation index;

	Assert(nkeys <= MAX_SCAN_KEYS);

	scan->reader = reader;
	scan->index = index = index_open(index_oid, AccessShareLock);
	scan->table = table_open(index->rd_index->indrelid, NoLock);
	remember_table(RelationGetRelid(scan->table));

	if (TransactionIdIsValid(GetTopTransactionIdIfAny()) &&
		CheckRelationLockedByMe(scan->table, RowExclusiveLock, true))
		reader->may_see_own_writes = true;

	for (int i = 0; i < nkeys; i++)
	{
		Oid type = index->rd_opcintype[i];
		Oid comparison = get_opfamily_member(index->rd_opfamily[i], type, type,
											 (int16) strategy);

		ScanKeyEntryInitialize(&scan_keys[i], 0, (AttrNumber) (i + 1), strategy,
							   InvalidOid, index->rd_indcollation[i],
							   get_opcode(comparison), keys[i]);
	}

	scan->row = table_slot_create(scan->table, NULL);
	scan->descriptor = begin_index_scan(scan->table, index, SnapshotAny, nkeys);
	index_rescan(scan->descriptor, scan_keys, nkeys, NULL, 0);
}

void
scan_begin(RowScan *scan, Reader *reader, const IndexName *index, int nkeys,
		   const Datum *keys)
{
	begin_with_strategy(scan, reader, index, BTEqualStrategyNumber, nkeys,
						keys);
}

void
scan_begin_from(RowScan *scan, Reader *reader, const IndexName *index,
				Datum lowest)
{
	begin_with_strategy(scan, reader, index, BTGreaterEqualStrategyNumber, 1,
						&lowest);
}

bool
scan_next(RowScan *scan)
{
	Reader *reader = scan->reader;

	while (
		index_getnext_slot(scan->descriptor, ForwardScanDirection, scan->row))
	{
		TransactionId xmin;

		CHECK_FOR_INTERRUPTS();
		if (!table_tuple_satisfies_snapshot(scan->table, scan->row,
											reader->snapshot))
			continue;

		xmin = HeapTupleHeaderGetXmin(
			ExecFetchSlotHeapTuple(scan->row, false, NULL)->t_data);
		if (TransactionIdFollows(xmin, reader->newest_xmin))
			reader->newest_xmin = xmin;
		return true;
	}
	return false;
}

void
scan_end(RowScan *scan)
{
	index_endscan(scan->descriptor);
	ExecDropSingleTupleTableSlot(scan->row);
	index_close(scan->index, AccessShareLock);
	table_close(scan->table, AccessShareLock);
}

Datum
scan_datum(RowScan *scan, const char *column, bool *isnull)
{
	return slot_getattr(scan->row,
						column_number(RelationGetDescr(scan->table), column),
						isnull);
}

bool
scan_is_null(RowScan *scan, const char *column)
{
	bool isnull;

	(void) scan_datum(scan, column, &isnull);
	return isnull;
}

Bytes
scan_bytes(RowScan *scan, const char *column)
{
	bool isnull;
	Datum value = scan_datum(scan, column, &isnull);

	return isnull ? NULL_BYTES : bytes_of_datum(value);
}

TimestampTz
scan_expiry(RowScan *scan, const char *column)
{
	bool isnull;
	Datum value = scan_datum(scan, column, &isnull);

	return isnull ? FOREVER : DatumGetTimestampTz(value);
}
