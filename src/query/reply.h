/*
 * reply.h
 *		What run_sql() returns.
 */
#ifndef WICKET_REPLY_H
#define WICKET_REPLY_H

#include "lib/stringinfo.h"
#include "nodes/plannodes.h"
#include "tcop/dest.h"

#include "core/bytes.h"

/* Takes a statement's rows, as JSON text, until it has enough. */
typedef struct Rows
{
	DestReceiver receiver;
	StringInfoData json;
	MemoryContext row_memory;
	FunctionCallInfo build_array;
	int count;
	int max_count;
	bool must_finish; /* the statement writes, and so cannot be stopped */
	bool is_truncated;
} Rows;

/* The text is kept in the current memory context. */
extern Rows *rows_create(int max_count);

/* Runs a plan, under the active snapshot. */
extern void read_rows(PlannedStmt *plan, const char *sql, Rows *rows);

extern Datum reply_with_rows(Rows *rows, int64 changed);

/* The sqlstate may be 0, and the hint and the approval's 16 bytes NULL. */
extern Datum reply_with_error(const char *code, const char *message,
							  const char *hint, int sqlstate,
							  Bytes approval_id);

#endif
