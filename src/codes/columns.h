/*
 * columns.h
 *		The column types that this room's loaders read.
 */
#ifndef WICKET_COLUMNS_H
#define WICKET_COLUMNS_H

#include "nodes/pg_list.h"
#include "utils/jsonb.h"
#include "utils/uuid.h"

#include "core/name_map.h"
#include "core/scan.h"

/* False, and *uuid untouched, for a NULL. */
extern bool column_uuid(RowScan *scan, const char *column, pg_uuid_t *uuid);

#define NO_LIMIT (-1)

static inline int32
column_limit(RowScan *scan, const char *column)
{
	return scan_is_null(scan, column) ? NO_LIMIT
									  : DatumGetInt32(scan_value(scan, column));
}

/* A text[] or uuid[] that holds no NULL, as a list of Bytes pointers. */
extern List *array_elements(Datum datum);

static inline List *
column_array(RowScan *scan, const char *column)
{
	return array_elements(scan_value(scan, column));
}

/* Adds each element of such an array as a name without a value. */
extern void add_column_names(NameMapBuilder *builder, RowScan *scan,
							 const char *column);

/* False unless the text spells a uuid in hex digits and dashes. */
pg_nodiscard extern bool parse_uuid(Bytes spelled, pg_uuid_t *uuid);

#endif
