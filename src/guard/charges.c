/*
 * charges.c
 *		Transactional counters for budgets and quotas, which never exceed a
 *		limit.
 *
 * A counter that is one row would be locked until commit, and transactions
 * that charge two in opposite orders would deadlock. So a charge only appends
 * a row, under a lock that is released at once, and counts the charges of
 * transactions still in progress as if they will commit. It reads with a dirty
 * snapshot, so the isolation level does not matter. It waits only if that
 * assumption is what puts it past the limit.
 *
 * Each row carries the counter's running total, in two parts: the sum of the
 * charges known to have committed, and a list of the others, its own among
 * them. That stays true whatever becomes of any of them: a reader adds the
 * listed charges whose rows still exist. The sum over a period is then the
 * difference between two rows' totals, however long the history.
 *
 * A row also notes how much had left the period when that was last worked out.
 * More can only have left since, so most charges are seen to fit from one row.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/subtrans.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/indexing.h"
#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "storage/lmgr.h"
#include "utils/array.h"
#include "utils/fmgroids.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "core/clock.h"
#include "core/objects.h"
#include "core/writable.h"
#include "guard/charges.h"
#include "guard/xact_wait.h"

/* The columns of wicket_private.charges. The first three are its key. */
enum
{
	COLUMN_COUNTER_ID,
	COLUMN_SUBJECT,
	COLUMN_AT,
	COLUMN_AMOUNT,
	COLUMN_SETTLED,
	COLUMN_PENDING_AT,
	COLUMN_PENDING_AMOUNTS,
	COLUMN_LAPSED_BY,
	COLUMN_LAPSED,
	COLUMN_COUNT
};

typedef enum RowStatus
{
	ROW_MISSING,
	ROW_COMMITTED,
	ROW_OURS,
	ROW_IN_PROGRESS
} RowStatus;

typedef struct ChargeRow
{
	RowStatus status;
	TransactionId xid;
	TimestampTz at;
	Datum values[COLUMN_COUNT];
} ChargeRow;

/* One or more charges that commit or roll back with the row at "at". */
typedef struct Pending
{
	TimestampTz at;
	Numeric amount;
	TransactionId xid;
	bool is_ours;
} Pending;

/* The running total at a row, given what has committed by now. */
typedef struct Total
{
	TimestampTz at;
	Numeric settled;
	List *pending;
	Numeric certain;  /* committed, or ours */
	Numeric possible; /* if every other transaction commits too */
	TransactionId undecided;
	TimestampTz lapsed_by;
	Numeric lapsed; /* at most what had settled by lapsed_by */
} Total;

typedef struct ChargesTable
{
	Relation table;
	Relation index;
} ChargesTable;

/*
 * Where each counter's latest row was last found. A btree scan compares every
 * matching entry on a page before it returns one, so a narrow span is much
 * quicker. A wrong bookmark costs only a second scan.
 */
static TimestampTz bookmarks[256];

static Numeric
add(Numeric a, Numeric b)
{
	return DatumGetNumeric(DirectFunctionCall2(numeric_add, NumericGetDatum(a),
											   NumericGetDatum(b)));
}

static Numeric
subtract(Numeric a, Numeric b)
{
	return DatumGetNumeric(DirectFunctionCall2(numeric_sub, NumericGetDatum(a),
											   NumericGetDatum(b)));
}

static bool
exceeds(const Charge *charge, Numeric used)
{
	return charge->up_to != NULL &&
		   DatumGetBool(DirectFunctionCall2(
			   numeric_gt, NumericGetDatum(add(used, charge->amount)),
			   NumericGetDatum(charge->up_to)));
}

static ChargesTable
open_charges(LOCKMODE mode)
{
	Relation table =
		table_open(wicket_relation_oid(PRIVATE_SCHEMA, "charges"), mode);

	return (ChargesTable){
		table, index_open(wicket_relation_oid(PRIVATE_SCHEMA, "charges_pkey"),
						  AccessShareLock)};
}

static void
close_charges(ChargesTable charges)
{
	index_close(charges.index, AccessShareLock);
	table_close(charges.table, NoLock);
}

/* The first row in a span of time, or backwards the last. */
static ChargeRow
fetch_row(ChargesTable charges, const Charge *charge, ScanDirection direction,
		  TimestampTz from, TimestampTz to)
{
	ChargeRow row = {ROW_MISSING};
	bool nulls[COLUMN_COUNT];
	SnapshotData dirty;
	ScanKeyData keys[4];
	SysScanDesc scan;
	HeapTuple tuple;

	InitDirtySnapshot(dirty);
	ScanKeyInit(&keys[0], COLUMN_COUNTER_ID + 1, BTEqualStrategyNumber,
				F_UUID_EQ, UUIDPGetDatum(&charge->counter_id));
	ScanKeyInit(&keys[1], COLUMN_SUBJECT + 1, BTEqualStrategyNumber, F_TEXTEQ,
				bytes_to_datum(charge->subject));
	ScanKeyInit(&keys[2], COLUMN_AT + 1, BTGreaterEqualStrategyNumber,
				F_TIMESTAMPTZ_GE, TimestampTzGetDatum(from));
	ScanKeyInit(&keys[3], COLUMN_AT + 1, BTLessEqualStrategyNumber,
				F_TIMESTAMPTZ_LE, TimestampTzGetDatum(to));

	scan = systable_beginscan_ordered(charges.table, charges.index, &dirty,
									  lengthof(keys), keys);
	tuple = systable_getnext_ordered(scan, direction);
	if (HeapTupleIsValid(tuple))
	{
		row.xid = HeapTupleHeaderGetXmin(tuple->t_data);
		row.status = TransactionIdIsValid(dirty.xmin) ? ROW_IN_PROGRESS
					 : TransactionIdIsCurrentTransactionId(row.xid)
						 ? ROW_OURS
						 : ROW_COMMITTED;
		heap_deform_tuple(heap_copytuple(tuple),
						  RelationGetDescr(charges.table), row.values, nulls);
		row.at = DatumGetTimestampTz(row.values[COLUMN_AT]);
	}
	systable_endscan_ordered(scan);
	return row;
}

static uint32
hash_of(const Charge *charge)
{
	return hash_combine(hash_bytes(charge->counter_id.data, UUID_LEN),
						hash_bytes((const unsigned char *) charge->subject.data,
								   charge->subject.length));
}

static ChargeRow
latest_row(ChargesTable charges, const Charge *charge)
{
	TimestampTz *bookmark = &bookmarks[hash_of(charge) % lengthof(bookmarks)];
	ChargeRow row =
		fetch_row(charges, charge, BackwardScanDirection, *bookmark, FOREVER);

	if (row.status == ROW_MISSING)
		row = fetch_row(charges, charge, BackwardScanDirection, NEVER, FOREVER);
	*bookmark = row.at;
	return row;
}

static void
add_to_total(Total *total, const ChargeRow *row, Numeric amount)
{
	Pending *pending;

	if (row->status == ROW_MISSING)
		return;
	total->possible = add(total->possible, amount);
	if (row->status == ROW_IN_PROGRESS)
		total->undecided = row->xid;
	else
		total->certain = add(total->certain, amount);

	if (row->status == ROW_COMMITTED)
	{
		total->settled = add(total->settled, amount);
		return;
	}
	pending = palloc(sizeof(Pending));
	*pending = (Pending){row->at, amount, row->xid, row->status == ROW_OURS};
	total->pending = lappend(total->pending, pending);
}

static Total
total_at(ChargesTable charges, const Charge *charge, const ChargeRow *row)
{
	Numeric settled = row->status != ROW_MISSING
						  ? DatumGetNumeric(row->values[COLUMN_SETTLED])
						  : int64_to_numeric(0);
	Total total = {NEVER,
				   settled,
				   NIL,
				   settled,
				   settled,
				   .lapsed_by = NEVER,
				   .lapsed = settled};
	Datum *times;
	Datum *amounts;
	int count;
	int amount_count;

	if (row->status == ROW_MISSING)
		return total;

	total.at = row->at;
	total.lapsed_by = DatumGetTimestampTz(row->values[COLUMN_LAPSED_BY]);
	total.lapsed = DatumGetNumeric(row->values[COLUMN_LAPSED]);
	deconstruct_array(DatumGetArrayTypeP(row->values[COLUMN_PENDING_AT]),
					  TIMESTAMPTZOID, sizeof(TimestampTz), FLOAT8PASSBYVAL,
					  TYPALIGN_DOUBLE, &times, NULL, &count);
	deconstruct_array(DatumGetArrayTypeP(row->values[COLUMN_PENDING_AMOUNTS]),
					  NUMERICOID, -1, false, TYPALIGN_INT, &amounts, NULL,
					  &amount_count);
	if (count != amount_count)
		elog(ERROR, "a counter's lists differ in length");

	for (int i = 0; i < count; i++)
	{
		TimestampTz at = DatumGetTimestampTz(times[i]);
		ChargeRow listed =
			at == row->at
				? *row
				: fetch_row(charges, charge, ForwardScanDirection, at, at);

		add_to_total(&total, &listed, DatumGetNumeric(amounts[i]));
	}
	return total;
}

/* In UTC, since any caller can choose its time zone. */
static TimestampTz
start_of_period(const Interval *period)
{
	return DatumGetTimestamp(DirectFunctionCall2(
		timestamp_mi_interval, TimestampGetDatum(GetCurrentTimestamp()),
		PointerGetDatum(period)));
}

/*
 * Cuts "certain" and "possible" down to what came after the start. The
 * period's first row is read after the latest, so that a rollback in between
 * can only make the sum too high.
 */
static void
cut_to_period(ChargesTable charges, const Charge *charge, TimestampTz start,
			  Total *total)
{
	ChargeRow first =
		fetch_row(charges, charge, ForwardScanDirection, start + 1, total->at);
	Total earlier = *total;

	if (first.status != ROW_MISSING)
	{
		Numeric amount = DatumGetNumeric(first.values[COLUMN_AMOUNT]);

		earlier = total_at(charges, charge, &first);
		earlier.possible = subtract(earlier.possible, amount);
		if (first.status != ROW_IN_PROGRESS)
			earlier.certain = subtract(earlier.certain, amount);
		if (first.status == ROW_COMMITTED)
			earlier.settled = subtract(earlier.settled, amount);
	}

	/* What the total still lists as in progress may have committed since. */
	total->lapsed =
		subtract(earlier.settled, subtract(total->possible, total->certain));
	total->lapsed_by = start;
	total->certain = subtract(total->certain, earlier.certain);
	total->possible = subtract(total->possible, earlier.possible);
}

/* Unless is_exact, the sums may be too high if the charge fits all the same. */
static Total
read_counter(ChargesTable charges, const Charge *charge, bool is_exact)
{
	ChargeRow row = latest_row(charges, charge);
	Total total = total_at(charges, charge, &row);
	TimestampTz start;

	if (charge->period == NULL || row.status == ROW_MISSING)
		return total;

	start = start_of_period(charge->period);
	if (is_exact || total.lapsed_by > start ||
		exceeds(charge, subtract(total.possible, total.lapsed)))
		cut_to_period(charges, charge, start, &total);
	else
		total.certain = total.possible = subtract(total.possible, total.lapsed);
	return total;
}

/* The innermost open transaction or subtransaction that contains our xid. */
static TransactionId
open_ancestor(TransactionId xid)
{
	TransactionId open = GetCurrentTransactionId();

	while (TransactionIdFollows(open, xid))
		open = SubTransGetParent(open);
	return open;
}

/*
 * Lists our own charges that can only be rolled back together as one, or a
 * transaction's rows would grow with its length.
 */
static List *
merge_our_charges(List *pending)
{
	Pending *previous = NULL;
	List *merged = NIL;
	ListCell *cell;

	foreach(cell, pending)
	{
		Pending *next = lfirst(cell);

		if (next->is_ours && previous != NULL &&
			open_ancestor(previous->xid) == open_ancestor(next->xid))
		{
			next->amount = add(previous->amount, next->amount);
			merged = list_delete_ptr(merged, previous);
		}
		merged = lappend(merged, next);
		if (next->is_ours)
			previous = next;
	}
	return merged;
}

static void
append_row(ChargesTable charges, const Charge *charge, const Total *total)
{
	TimestampTz now = GetCurrentTimestamp();
	Pending own = {Max(now, total->at + 1), charge->amount,
				   GetCurrentTransactionId(), true};
	List *pending = merge_our_charges(lappend(total->pending, &own));
	int count = list_length(pending);
	Datum *times = palloc(count * sizeof(Datum));
	Datum *amounts = palloc(count * sizeof(Datum));
	Datum values[COLUMN_COUNT] = {
		[COLUMN_COUNTER_ID] = UUIDPGetDatum(&charge->counter_id),
		[COLUMN_SUBJECT] = bytes_to_datum(charge->subject),
		[COLUMN_AT] = TimestampTzGetDatum(own.at),
		[COLUMN_AMOUNT] = NumericGetDatum(charge->amount),
		[COLUMN_SETTLED] = NumericGetDatum(total->settled),
		[COLUMN_LAPSED_BY] = TimestampTzGetDatum(total->lapsed_by),
		[COLUMN_LAPSED] = NumericGetDatum(total->lapsed),
	};
	bool nulls[COLUMN_COUNT] = {0};

	for (int i = 0; i < count; i++)
	{
		times[i] = TimestampTzGetDatum(((Pending *) list_nth(pending, i))->at);
		amounts[i] =
			NumericGetDatum(((Pending *) list_nth(pending, i))->amount);
	}
	values[COLUMN_PENDING_AT] = PointerGetDatum(
		construct_array(times, count, TIMESTAMPTZOID, sizeof(TimestampTz),
						FLOAT8PASSBYVAL, TYPALIGN_DOUBLE));
	values[COLUMN_PENDING_AMOUNTS] = PointerGetDatum(
		construct_array(amounts, count, NUMERICOID, -1, false, TYPALIGN_INT));

	CatalogTupleInsert(
		charges.table,
		heap_form_tuple(RelationGetDescr(charges.table), values, nulls));
}

bool
charges_fit(List *list)
{
	bool all_fit = true;
	ChargesTable charges;
	ListCell *cell;

	if (list == NIL)
		return true;
	charges = open_charges(AccessShareLock);
	foreach(cell, list)
	{
		Charge *charge = lfirst(cell);

		charge->is_over =
			exceeds(charge, read_counter(charges, charge, false).certain);
		all_fit &= !charge->is_over;
	}
	close_charges(charges);
	return all_fit;
}

/* The lock keys, sorted so that all backends take them in one order. */
static List *
lock_keys_of(List *list)
{
	List *keys = NIL;
	ListCell *cell;

	foreach(cell, list)
		keys = lappend_oid(keys, hash_of(lfirst(cell)));
	list_sort(keys, list_oid_cmp);
	return keys;
}

/*
 * On failure, sets *undecided to the transaction to wait for, unless a charge
 * is over its limit whatever happens.
 */
static bool
try_charges(ChargesTable charges, List *list, bool is_approved,
			TransactionId *undecided)
{
	List *keys = lock_keys_of(list);
	Total *totals = palloc(list_length(list) * sizeof(Total));
	bool all_fit = true;
	bool is_certain = false;
	ListCell *cell;

	foreach(cell, keys)
		LockDatabaseObject(RelationGetRelid(charges.table), lfirst_oid(cell), 0,
						   ExclusiveLock);

	foreach(cell, list)
	{
		Charge *charge = lfirst(cell);
		const Total *total = &totals[foreach_current_index(cell)];

		totals[foreach_current_index(cell)] =
			read_counter(charges, charge, false);
		charge->is_over = !(is_approved && charge->may_be_approved) &&
						  exceeds(charge, total->possible);
		if (!charge->is_over)
			continue;
		all_fit = false;
		is_certain |= exceeds(charge, total->certain);
		*undecided = is_certain ? InvalidTransactionId : total->undecided;
	}
	foreach(cell, all_fit ? list : NIL)
		append_row(charges, lfirst(cell), &totals[foreach_current_index(cell)]);

	foreach(cell, keys)
		UnlockDatabaseObject(RelationGetRelid(charges.table), lfirst_oid(cell),
							 0, ExclusiveLock);
	return all_fit;
}

bool
make_charges(List *list, bool is_approved)
{
	TransactionId undecided = InvalidTransactionId;
	ChargesTable charges;
	bool is_made;

	if (list == NIL)
		return true;

	require_can_write("charge a budget or a quota", "charges");
	charges = open_charges(RowExclusiveLock);
	do
		is_made = try_charges(charges, list, is_approved, &undecided);
	while (!is_made && TransactionIdIsValid(undecided) &&
		   wait_unless_deadlock(undecided));
	close_charges(charges);
	return is_made;
}

/* Arguments: the counter's id, the subject, and the period or NULL. */
static Charge
charge_of_call(FunctionCallInfo fcinfo)
{
	if (PG_ARGISNULL(0) || PG_ARGISNULL(1))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("a counter needs an id and a subject"));
	return (Charge){*PG_GETARG_UUID_P(0), PG_GETARG_BYTES(1),
					.period = PG_ARGISNULL(2) ? NULL : PG_GETARG_INTERVAL_P(2)};
}

PG_FUNCTION_INFO_V1(wicket_counter_used);
Datum
wicket_counter_used(PG_FUNCTION_ARGS)
{
	Charge charge = charge_of_call(fcinfo);
	ChargesTable charges = open_charges(AccessShareLock);
	Numeric used = read_counter(charges, &charge, true).certain;

	close_charges(charges);
	PG_RETURN_NUMERIC(used);
}

/* A further argument: the limit or NULL. */
PG_FUNCTION_INFO_V1(wicket_count_one);
Datum
wicket_count_one(PG_FUNCTION_ARGS)
{
	Charge charge = charge_of_call(fcinfo);

	charge.amount = int64_to_numeric(1);
	charge.up_to = PG_ARGISNULL(3) ? NULL : PG_GETARG_NUMERIC(3);
	PG_RETURN_BOOL(make_charges(list_make1(&charge), false));
}
