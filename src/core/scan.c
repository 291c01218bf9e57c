/*
 * scan.c
 *		Index scans of the extension's tables from C, bypassing row-level
 *		security.
 *
 * The index is scanned with SnapshotAny and each row is then tested against
 * the reader's snapshot. An ordinary MVCC scan would take predicate locks, and
 * a permission check must never cause a serialization failure. Table locks are
 * released with the scan, as for a catalog look-up.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/itup.h"
#include "access/table.h"
#include "access/tableam.h"
#include "access/visibilitymap.h"
#include "access/xact.h"
#include "catalog/index.h"
#include "catalog/pg_trigger.h"
#include "common/hashfn.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "storage/sinval.h"
#include "utils/fmgroids.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "core/clock.h"
#include "core/ids.h"
#include "core/scan.h"
#include "core/subscriber.h"

/* The cached look-up of an IndexName. */
typedef struct KnownIndex
{
	const IndexName *name;
	Oid index_oid; /* invalid once the catalog may have changed */
	Oid table_oid;
	uint64 table_version;	 /* at the first look-up, or the last check */
	StrategyNumber strategy; /* of the comparisons */
	int comparison_count;
	FmgrInfo comparisons[MAX_SCAN_KEYS];
} KnownIndex;

int64 scan_rows_read = 0;

static List *known_indexes = NIL;
static Snapshot pinned_latest = NULL;

static void
reader_open(Reader *reader, Snapshot snapshot)
{
	reader->snapshot = RegisterSnapshot(snapshot);
	reader->newest_xid = InvalidTransactionId;
	reader->may_see_own_writes = false;
}

/*
 * For a relation with no syscache this always takes a new snapshot. Unlike
 * GetLatestSnapshot(), it is legal in a parallel query.
 */
static Snapshot
latest_snapshot(void)
{
	return pinned_latest ? pinned_latest : GetCatalogSnapshot(InvalidOid);
}

void
reader_open_latest(Reader *reader)
{
	reader_open(reader, latest_snapshot());
}

void
push_latest_snapshot(void)
{
	PushCopiedSnapshot(latest_snapshot());
}

void
reader_pin_latest(Reader *reader)
{
	reader_open_latest(reader);
	pinned_latest = reader->snapshot;
}

void
reader_unpin_latest(void)
{
	pinned_latest = NULL;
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

bool
snapshot_sees_up_to(TransactionId xid)
{
	return !IsolationUsesXactSnapshot() ||
		   TransactionIdPrecedes(xid, GetTransactionSnapshot()->xmin);
}

static KnownIndex *
known_index(const IndexName *name)
{
	MemoryContext caller;
	KnownIndex *known;
	ListCell *cell;

	foreach(cell, known_indexes)
		if (((KnownIndex *) lfirst(cell))->name == name)
			return lfirst(cell);

	caller = MemoryContextSwitchTo(TopMemoryContext);
	known = palloc0(sizeof(KnownIndex));
	known->name = name;
	known_indexes = lappend(known_indexes, known);
	MemoryContextSwitchTo(caller);
	return known;
}

static void
relation_changed(Datum arg, Oid relid)
{
	ListCell *cell;

	foreach(cell, known_indexes)
	{
		KnownIndex *known = lfirst(cell);

		if (!OidIsValid(relid) || relid == known->table_oid ||
			relid == known->index_oid)
			known->index_oid = InvalidOid;
	}
}

void
scan_init(void)
{
	CacheRegisterRelcacheCallback(relation_changed, (Datum) 0);
}

bool
scan_has_read(Oid table_oid)
{
	ListCell *cell;

	foreach(cell, known_indexes)
		if (((KnownIndex *) lfirst(cell))->table_oid == table_oid)
			return true;
	return false;
}

/* Hashes the row versions that a catalog holds for the table. */
static uint64
hash_catalog_rows(uint64 hash, Oid catalog_oid, Oid index_oid,
				  AttrNumber column, Oid table_oid)
{
	Relation catalog = table_open(catalog_oid, AccessShareLock);
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple row;

	ScanKeyInit(&key, column, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(table_oid));
	scan = systable_beginscan(catalog, index_oid, true, NULL, 1, &key);
	while ((row = systable_getnext(scan)) != NULL)
	{
		hash = hash_bytes_uint32_extended(
			HeapTupleHeaderGetRawXmin(row->t_data), hash);
		hash = hash_bytes_extended((const unsigned char *) &row->t_self,
								   sizeof(row->t_self), hash);
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return hash;
}

/*
 * Changes when the table is dropped or rewritten, or a column or trigger is
 * altered. VACUUM and ANALYZE update pg_class in place, and so leave it alone.
 */
static uint64
table_version(Oid table_oid)
{
	uint64 hash = hash_catalog_rows(0, RelationRelationId, ClassOidIndexId,
									Anum_pg_class_oid, table_oid);

	hash =
		hash_catalog_rows(hash, AttributeRelationId, AttributeRelidNumIndexId,
						  Anum_pg_attribute_attrelid, table_oid);
	return hash_catalog_rows(hash, TriggerRelationId, TriggerRelidNameIndexId,
							 Anum_pg_trigger_tgrelid, table_oid);
}

bool
scan_find_altered_table(void)
{
	ListCell *cell;

	foreach(cell, known_indexes)
	{
		KnownIndex *known = lfirst(cell);
		uint64 version;

		if (!OidIsValid(known->table_oid))
			continue;
		version = table_version(known->table_oid);
		if (version != known->table_version)
		{
			known->table_version = version;
			return true;
		}
	}
	return false;
}

static void
look_up_index(KnownIndex *known)
{
	const IndexName *name = known->name;
	uint64 invalidations = SharedInvalidMessageCounter;
	Oid index_oid;
	Oid table_oid;

	require_matching_version();
	index_oid = wicket_relation_oid(name->schema, name->name);
	table_oid = IndexGetRelation(index_oid, true);
	if (!OidIsValid(table_oid))
		AcceptInvalidationMessages();
	else if (!OidIsValid(known->table_oid))
		known->table_version = table_version(table_oid);
	if (invalidations != SharedInvalidMessageCounter)
		return;

	known->table_oid = require_object(table_oid, name->schema, name->name);
	known->index_oid = index_oid;
	known->comparison_count = 0;
}

/*
 * We hold no lock between scans, so REINDEX CONCURRENTLY may have given the
 * name to a new index. Locking the table processes the invalidation for that,
 * and keeps the index that then has the name from being dropped.
 */
static void
open_index_and_table(RowScan *scan, KnownIndex *known)
{
	for (;;)
	{
		while (!OidIsValid(known->index_oid))
			look_up_index(known);
		LockRelationOid(known->table_oid, AccessShareLock);
		if (OidIsValid(known->index_oid))
			break;
		UnlockRelationOid(known->table_oid, AccessShareLock);
	}
	scan->index = index_open(known->index_oid, AccessShareLock);
	scan->table = table_open(scan->index->rd_index->indrelid, NoLock);
}

static FmgrInfo *
comparison_of(KnownIndex *known, Relation index, int column,
			  StrategyNumber strategy)
{
	if (known->strategy != strategy)
		known->comparison_count = 0;
	known->strategy = strategy;

	if (column >= known->comparison_count)
	{
		Oid type = index->rd_opcintype[column];
		Oid comparison = get_opfamily_member(index->rd_opfamily[column], type,
											 type, (int16) strategy);

		fmgr_info_cxt(get_opcode(comparison), &known->comparisons[column],
					  TopMemoryContext);
		known->comparison_count = column + 1;
	}
	return &known->comparisons[column];
}

static void
begin_with_strategy(RowScan *scan, Reader *reader, const IndexName *name,
					StrategyNumber strategy, int nkeys, const Datum *keys)
{
	KnownIndex *known = known_index(name);

	Assert(nkeys <= MAX_SCAN_KEYS);

	open_index_and_table(scan, known);
	if (!name->is_local)
		require_complete_replica();
	if (TransactionIdIsValid(GetTopTransactionIdIfAny()) &&
		CheckRelationLockedByMe(scan->table, RowExclusiveLock, true))
		reader->may_see_own_writes = true;

	for (int i = 0; i < nkeys; i++)
		ScanKeyEntryInitializeWithInfo(
			&scan->keys[i], 0, (AttrNumber) (i + 1), strategy, InvalidOid,
			scan->index->rd_indcollation[i],
			comparison_of(known, scan->index, i, strategy), keys[i]);

	scan->reader = reader;
	scan->row = NULL;
	scan->visibility_page = InvalidBuffer;
	scan->descriptor =
		begin_index_scan(scan->table, scan->index, SnapshotAny, nkeys, 0);
	scan->descriptor->xs_want_itup = name->is_covering;
	index_rescan(scan->descriptor, scan->keys, nkeys, NULL, 0);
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

/*
 * The xmin of a visible row, or the xid that may have deleted an invisible
 * one.
 */
static TransactionId
last_writer(RowScan *scan, bool visible)
{
	BufferHeapTupleTableSlot *slot = (BufferHeapTupleTableSlot *) scan->row;
	HeapTupleHeader header =
		ExecFetchSlotHeapTuple(scan->row, false, NULL)->t_data;
	TransactionId xid;

	if (visible)
		return HeapTupleHeaderGetXmin(header);

	LockBuffer(slot->buffer, BUFFER_LOCK_SHARE);
	xid = HEAP_XMAX_IS_LOCKED_ONLY(header->t_infomask)
			  ? InvalidTransactionId
			  : HeapTupleHeaderGetUpdateXid(header);
	LockBuffer(slot->buffer, BUFFER_LOCK_UNLOCK);
	return xid;
}

/* Fetches the version of the index entry's row that the reader sees, if any. */
static bool
fetch_visible_row(RowScan *scan)
{
	Reader *reader = scan->reader;
	IndexScanDesc descriptor = scan->descriptor;

	if (scan->row == NULL)
		scan->row = table_slot_create(scan->table, NULL);

	while (index_fetch_heap(descriptor, scan->row))
	{
		bool visible = table_tuple_satisfies_snapshot(scan->table, scan->row,
													  reader->snapshot);
		TransactionId xid = last_writer(scan, visible);

		if (TransactionIdFollows(xid, reader->newest_xid))
			reader->newest_xid = xid;
		if (visible)
			return true;
		if (!descriptor->xs_heap_continue)
			break;
	}
	return false;
}

static bool
scan_next_entry(RowScan *scan)
{
	IndexScanDesc descriptor = scan->descriptor;

	CHECK_FOR_INTERRUPTS();
	if (index_getnext_tid(descriptor, ForwardScanDirection) == NULL)
		return false;
	scan_rows_read++;
	if (descriptor->xs_want_itup)
		index_deform_tuple(descriptor->xs_itup, descriptor->xs_itupdesc,
						   scan->values, scan->nulls);
	return true;
}

bool
scan_next(RowScan *scan)
{
	IndexScanDesc descriptor = scan->descriptor;

	while (scan_next_entry(scan))
	{
		BlockNumber block = ItemPointerGetBlockNumber(&descriptor->xs_heaptid);

		/* nodeIndexonlyscan.c explains why the map needs no lock. */
		if (descriptor->xs_want_itup &&
			VM_ALL_VISIBLE(scan->table, block, &scan->visibility_page))
			return true;
		if (fetch_visible_row(scan))
			return true;
	}
	return false;
}

void
scan_end(RowScan *scan)
{
	index_endscan(scan->descriptor);
	if (scan->row != NULL)
		ExecDropSingleTupleTableSlot(scan->row);
	if (BufferIsValid(scan->visibility_page))
		ReleaseBuffer(scan->visibility_page);
	index_close(scan->index, AccessShareLock);
	table_close(scan->table, AccessShareLock);
}

bool
scan_one(RowScan *scan, Reader *reader, const IndexName *index, int nkeys,
		 const Datum *keys)
{
	scan_begin(scan, reader, index, nkeys, keys);
	if (scan_next(scan))
		return true;
	scan_end(scan);
	return false;
}

bool
scan_finds_any(Reader *reader, const IndexName *index, int nkeys,
			   const Datum *keys)
{
	RowScan scan;

	if (!scan_one(&scan, reader, index, nkeys, keys))
		return false;
	scan_end(&scan);
	return true;
}

bool
scan_copy_text(Reader *reader, const IndexName *index, Bytes key,
			   const char *column, StringInfo value)
{
	Datum key_datum = bytes_to_datum(key);
	RowScan scan;
	Bytes text;

	if (!scan_one(&scan, reader, index, 1, &key_datum))
		return false;
	text = scan_bytes(&scan, column);
	if (text.data != NULL)
	{
		appendBinaryStringInfo(value, text.data, text.length);
		appendStringInfoChar(value, '\0');
	}
	scan_end(&scan);
	return text.data != NULL;
}

Datum
scan_datum(RowScan *scan, const char *column, bool *isnull)
{
	IndexScanDesc descriptor = scan->descriptor;

	if (descriptor->xs_want_itup)
	{
		int place = column_number(descriptor->xs_itupdesc, column) - 1;

		*isnull = scan->nulls[place];
		return scan->values[place];
	}
	return slot_getattr(scan->row,
						column_number(RelationGetDescr(scan->table), column),
						isnull);
}

Datum
scan_value(RowScan *scan, const char *column)
{
	bool isnull;
	Datum value = scan_datum(scan, column, &isnull);

	if (isnull)
		elog(ERROR, "unexpected null in column \"%s\"", column);
	return value;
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

void
scan_copy_id(RowScan *scan, const char *column, char *buffer)
{
	Bytes value = scan_bytes(scan, column);

	if (value.data != NULL)
		memcpy(buffer, value.data, Min(value.length, MAX_ID_BYTES));
}
