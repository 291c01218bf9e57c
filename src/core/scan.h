/*
 * scan.h
 *		Index scans of the extension's tables from C, bypassing row-level
 *		security.
 */
#ifndef WICKET_SCAN_H
#define WICKET_SCAN_H

#include "access/relscan.h"
#include "access/skey.h"
#include "executor/tuptable.h"
#include "lib/stringinfo.h"
#include "utils/relcache.h"
#include "utils/snapshot.h"
#include "utils/timestamp.h"

#include "core/bytes.h"
#include "core/objects.h"

#define MAX_SCAN_KEYS 4

/* Names a btree index of the extension, and through it a table. */
typedef struct IndexName
{
	const char *schema;
	const char *name;
	bool is_covering; /* holds every column that its scans read */
	/* Holds no rights, so a subscriber may read it during its first copy. */
	bool is_local;
} IndexName;

#define COVERING true

/* A snapshot, shared by any number of scans. */
typedef struct Reader
{
	Snapshot snapshot;
	/* The newest xid that inserted or deleted a row that was scanned. */
	TransactionId newest_xid;
	bool may_see_own_writes;
} Reader;

typedef struct RowScan
{
	Reader *reader;
	Relation table;
	Relation index;
	IndexScanDesc descriptor;
	TupleTableSlot *row;
	ScanKeyData keys[MAX_SCAN_KEYS];
	Buffer visibility_page;

	/* The current entry of a covering index. */
	Datum values[INDEX_MAX_KEYS];
	bool nulls[INDEX_MAX_KEYS];
} RowScan;

/* The rows read by all of the session's scans. */
extern int64 scan_rows_read;

extern void scan_init(void);

/* Sees all that has committed, whatever the isolation level. */
extern void reader_open_latest(Reader *reader);

/* The same snapshot for read-only SQL, until PopActiveSnapshot(). */
extern void push_latest_snapshot(void);

/*
 * Like reader_open_latest(), but every later reader shares this snapshot until
 * reader_unpin_latest().
 */
extern void reader_pin_latest(Reader *reader);
extern void reader_unpin_latest(void);

/* Sees what a REPEATABLE READ transaction's own queries see. */
extern void reader_open_transaction(Reader *reader);
extern void reader_close(Reader *reader);

/*
 * Does the transaction's snapshot see all changes up to this xid? Always true
 * under READ COMMITTED.
 */
extern bool snapshot_sees_up_to(TransactionId xid);

/* Finds the rows whose first nkeys index columns equal keys; all if none. */
extern void scan_begin(RowScan *scan, Reader *reader, const IndexName *index,
					   int nkeys, const Datum *keys);

/* Finds the rows whose first index column is at least lowest. */
extern void scan_begin_from(RowScan *scan, Reader *reader,
							const IndexName *index, Datum lowest);

extern bool scan_next(RowScan *scan);
extern void scan_end(RowScan *scan);

/* Begins a scan and moves to its first row; if there is none, ends it. */
pg_nodiscard extern bool scan_one(RowScan *scan, Reader *reader,
								  const IndexName *index, int nkeys,
								  const Datum *keys);

/* Is there a row with these keys? */
extern bool scan_finds_any(Reader *reader, const IndexName *index, int nkeys,
						   const Datum *keys);

/*
 * Appends one column of the row with this key, as a C string. Returns false
 * for a NULL or no row.
 */
extern bool scan_copy_text(Reader *reader, const IndexName *index, Bytes key,
						   const char *column, StringInfo value);

/* Columns of the current row. Pointers last until the next scan_next(). */
extern Datum scan_datum(RowScan *scan, const char *column, bool *isnull);
extern bool scan_is_null(RowScan *scan, const char *column);
extern Bytes scan_bytes(RowScan *scan, const char *column);

/* Into a zeroed buffer of MAX_ID_BYTES + 1. A NULL leaves it empty. */
extern void scan_copy_id(RowScan *scan, const char *column, char *buffer);

/* Raises for a NULL. */
extern Datum scan_value(RowScan *scan, const char *column);

/* A NULL reads as FOREVER. */
extern TimestampTz scan_expiry(RowScan *scan, const char *column);

/* Has any scan of this session read the table? */
extern bool scan_has_read(Oid table_oid);

/* Has DDL changed one of those tables? Reports each change once. */
extern bool scan_find_altered_table(void);

#endif
