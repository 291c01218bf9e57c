/*
 * reply.c
 *		What run_sql() returns.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "mb/pg_wchar.h"
#include "utils/fmgroids.h"
#include "utils/json.h"
#include "utils/jsonb.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "core/fmgr_utils.h"
#include "core/jsonb_utils.h"
#include "guard/workflow.h"
#include "query/reply.h"

/* With room for what follows the rows. */
#define MAX_ROWS_BYTES (1024 * 1024 - 128)

#define MAX_MESSAGE_BYTES 2000

#define BEFORE_COLUMNS "{\"ok\": true, \"columns\": ["
#define BEFORE_ROWS "], \"rows\": ["

static void
begin_rows(DestReceiver *receiver, int operation, TupleDesc columns)
{
	Rows *rows = (Rows *) receiver;
	FmgrInfo *function = palloc(sizeof(FmgrInfo));
	List *types = NIL;

	appendStringInfoString(&rows->json, BEFORE_COLUMNS);
	for (int i = 0; i < columns->natts; i++)
	{
		appendStringInfoString(&rows->json, i > 0 ? ", " : "");
		escape_json(&rows->json, NameStr(TupleDescAttr(columns, i)->attname));
		types = lappend_oid(types, TupleDescAttr(columns, i)->atttypid);
	}
	appendStringInfoString(&rows->json, BEFORE_ROWS);

	/* The variadic form asserts that it has arguments. */
	fmgr_info_for_types(types != NIL ? F_JSONB_BUILD_ARRAY_ANY
									 : F_JSONB_BUILD_ARRAY_,
						types, JSONBOID, function);
	rows->build_array = palloc(SizeForFunctionCallInfo(columns->natts));
	InitFunctionCallInfoData(*rows->build_array, function,
							 (short) columns->natts, InvalidOid, NULL, NULL);
	rows->row_memory = AllocSetContextCreate(
		CurrentMemoryContext, "pg_wicket row", ALLOCSET_DEFAULT_SIZES);
}

static bool
append_row(Rows *rows, TupleTableSlot *slot)
{
	MemoryContext caller = MemoryContextSwitchTo(rows->row_memory);
	const char *text;
	Jsonb *row;
	bool fits;

	slot_getallattrs(slot);
	for (int i = 0; i < rows->build_array->nargs; i++)
		rows->build_array->args[i] =
			(NullableDatum){slot->tts_values[i], slot->tts_isnull[i]};
	row = DatumGetJsonbP(FunctionCallInvoke(rows->build_array));
	text = JsonbToCString(NULL, &row->root, (int) VARSIZE(row));

	fits = rows->json.len + strlen(text) <= MAX_ROWS_BYTES;
	if (fits)
		appendStringInfo(&rows->json, "%s%s", rows->count++ > 0 ? ", " : "",
						 text);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(rows->row_memory);
	return fits;
}

static bool
receive_row(TupleTableSlot *slot, DestReceiver *receiver)
{
	Rows *rows = (Rows *) receiver;

	rows->is_truncated = rows->is_truncated || rows->count == rows->max_count ||
						 !append_row(rows, slot);
	return rows->must_finish || !rows->is_truncated;
}

static void
do_nothing(DestReceiver *receiver)
{
}

Rows *
rows_create(int max_count)
{
	Rows *rows = palloc0(sizeof(Rows));

	rows->receiver = (DestReceiver){receive_row, begin_rows, do_nothing,
									do_nothing, DestNone};
	rows->max_count = max_count;
	initStringInfo(&rows->json);
	return rows;
}

void
read_rows(PlannedStmt *plan, const char *sql, Rows *rows)
{
	QueryDesc *description =
		CreateQueryDesc(plan, sql, GetActiveSnapshot(), InvalidSnapshot,
						&rows->receiver, NULL, NULL, 0);

	ExecutorStart(description, 0);
	run_executor(description);
	ExecutorFinish(description);
	ExecutorEnd(description);
	FreeQueryDesc(description);
}

Datum
reply_with_rows(Rows *rows, int64 changed)
{
	/* The executor tells the receiver nothing of a write with no RETURNING. */
	if (rows->json.len == 0)
		appendStringInfoString(&rows->json, BEFORE_COLUMNS BEFORE_ROWS);
	appendStringInfo(&rows->json,
					 "], \"truncated\": %s, \"changed\": " INT64_FORMAT "}",
					 rows->is_truncated ? "true" : "false", changed);
	return parse_jsonb(rows->json.data);
}

static NullableDatum
clipped_text(const char *string)
{
	Bytes text = bytes_of_cstring(string);

	if (text.length > MAX_MESSAGE_BYTES)
		text.length = pg_mbcliplen(string, text.length, MAX_MESSAGE_BYTES);
	return nullable_text(text);
}

Datum
reply_with_error(const char *code, const char *message, const char *hint,
				 int sqlstate, Bytes approval_id)
{
	const char *state =
		sqlstate != 0 ? psprintf("\"%s\"", unpack_sql_state(sqlstate)) : "null";
	NullableDatum arguments[] = {
		clipped_text(code),
		clipped_text(message),
		clipped_text(hint),
		{PointerGetDatum(approval_id.data), approval_id.data == NULL},
		{parse_jsonb(psprintf("{\"sqlstate\": %s}", state))}};

	return call_workflow("command_error", lengthof(arguments), arguments).value;
}
