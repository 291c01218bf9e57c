/*
 * columns.h
 *		The column types that this room's loaders read.
 */
#ifndef WICKET_COLUMNS_H
#define WICKET_COLUMNS_H

#include "nodes/pg_list.h"
#include "utils/jsonb.h"
#include "utils/uuid.h"

#include "codes/name_map.h"
#include "core/scan.h"

#define PG_GETARG_UUID_BYTES(n) \
	(PG_ARGISNULL(n) ? NULL_BYTES : (Bytes){PG_GETARG_POINTER(n), UUID_LEN})

/* Raises for a NULL. */
extern Datum column_value(RowScan *scan, const char *column);

/* False, and *uuid untouched, for a NULL. */
extern bool column_uuid(RowScan *scan, const char *column, pg_uuid_t *uuid);

/* A text[] or uuid[] that holds no NULL, as a list of Bytes pointers. */
extern List *column_array(RowScan *scan, const char *column);

/* Adds each element of such an array as a name without a value. */
extern void add_column_names(NameMapBuilder *builder, RowScan *scan,
							 const char *column);

/* Begins a scan and moves to its first row; if there is none, ends it. */
pg_nodiscard extern bool scan_one(RowScan *scan, Reader *reader,
								  const IndexName *index, int nkeys,
								  const Datum *keys);

/* False unless the text spells a uuid in hex digits and dashes. */
pg_nodiscard extern bool parse_uuid(Bytes spelled, pg_uuid_t *uuid);

static inline Bytes
json_bytes(const JsonbValue *string)
{
	return (Bytes){string->val.string.val, string->val.string.len};
}

/* The OUT arguments of the called function, as its result. */
extern Datum result_row(FunctionCallInfo fcinfo, Datum *values, bool *nulls);

#endif
