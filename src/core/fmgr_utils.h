/*
 * fmgr_utils.h
 *		Helpers for the arguments and results of SQL-callable functions.
 */
#ifndef WICKET_FMGR_UTILS_H
#define WICKET_FMGR_UTILS_H

#include "access/htup.h"
#include "access/tupdesc.h"
#include "commands/trigger.h"
#include "fmgr.h"
#include "nodes/pg_list.h"

#include "core/bytes.h"

/* The called function's OUT arguments. With no nulls, none is NULL. */
extern Datum result_row(FunctionCallInfo fcinfo, Datum *values, bool *nulls);

/* Looks up a polymorphic function, for arguments of these types. */
extern void fmgr_info_for_types(Oid function, const List *argument_types,
								Oid result_type, FmgrInfo *info);

/* to_jsonb() of a row, whose descriptor must be a table's or blessed. */
extern Datum row_to_jsonb(HeapTuple row, TupleDesc tupdesc);

/* The call's trigger data; raises if it is no trigger call. */
extern TriggerData *trigger_data_of(FunctionCallInfo fcinfo);

/* A field of a composite value, by name; the second is for text or bytea. */
extern NullableDatum row_field(HeapTupleHeader row, const char *name);
extern Bytes row_bytes(HeapTupleHeader row, const char *name);

/* An enum's array of names, as a text[]. */
extern Datum names_to_array(const char *const *names, int count);

/* Formats the first UUID_LEN bytes. */
extern char *uuid_to_cstring(Bytes uuid);

#endif
