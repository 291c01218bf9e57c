/*
 * payload_for.c
 *		The payload that an insert into a guarded table would ask about.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "executor/spi.h"
#include "funcapi.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteHandler.h"
#include "utils/acl.h"
#include "utils/fmgroids.h"
#include "utils/rel.h"

#include "core/limits.h"
#include "core/result.h"
#include "guard/row_payload.h"

/* The row as far as it is known. */
typedef struct NewRow
{
	Relation table;
	TupleTableSlot *slot;
	Bitmapset *known;
	EState *estate;
} NewRow;

static Trigger *
guard_of(Relation table)
{
	Trigger *trigger = guard_trigger(table);

	if (pg_class_aclcheck(RelationGetRelid(table), GetUserId(), ACL_INSERT) !=
			ACLCHECK_OK &&
		pg_attribute_aclcheck_all(RelationGetRelid(table), GetUserId(),
								  ACL_INSERT, ACLMASK_ANY) != ACLCHECK_OK)
		aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_TABLE,
					   RelationGetRelationName(table));

	if (trigger != NULL)
		return trigger;
	ereport(
		ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
		errmsg("table \"%s\" is not guarded", RelationGetRelationName(table)),
		errhint("Call wicket.guard_table() first."));
}

static List *
columns_named(Relation table, Jsonb *args)
{
	JsonbIterator *iterator = JsonbIteratorInit(&args->root);
	JsonbIteratorToken token;
	JsonbValue key;
	List *columns = NIL;

	while ((token = JsonbIteratorNext(&iterator, &key, true)) != WJB_DONE)
	{
		char *name;
		int number;

		if (token != WJB_KEY)
			continue;
		name = pnstrdup(key.val.string.val,
						Min(key.val.string.len, NAMEDATALEN * 2));
		number = SPI_fnumber(RelationGetDescr(table), name);
		if (number <= 0 ||
			TupleDescAttr(RelationGetDescr(table), number - 1)->attgenerated)
			ereport(
				ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("table \"%s\" has no column \"%.*s\" that takes a value",
					   RelationGetRelationName(table),
					   pg_mbcliplen(name, (int) strlen(name), NAMEDATALEN),
					   name),
				errhint("Give each name as it is stored: case matters."));
		columns = lappend_int(columns, number);
	}
	return columns;
}

/* Only the given columns are read, since another's domain may refuse NULL. */
static void
read_values(NewRow *row, Jsonb *args)
{
	List *numbers = columns_named(row->table, args);
	TupleDesc given = CreateTemplateTupleDesc(list_length(numbers));
	HeapTupleHeader values;
	FmgrInfo populate;
	ListCell *cell;

	foreach(cell, numbers)
		TupleDescCopyEntry(
			given, (AttrNumber) (foreach_current_index(cell) + 1),
			RelationGetDescr(row->table), (AttrNumber) lfirst_int(cell));

	fmgr_info_for_record(F_JSONB_POPULATE_RECORD, RECORDOID, &populate);
	values = DatumGetHeapTupleHeader(
		FunctionCall2(&populate,
					  HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(given),
														row->slot->tts_values,
														row->slot->tts_isnull)),
					  PointerGetDatum(args)));

	foreach(cell, numbers)
	{
		int i = lfirst_int(cell) - 1;

		row->slot->tts_values[i] = GetAttributeByNum(
			values, (AttrNumber) (foreach_current_index(cell) + 1),
			&row->slot->tts_isnull[i]);
		row->known = bms_add_member(row->known, i + 1);
	}
}

/* A generated column reads only columns that are not, so this recurses once. */
static void
compute_default(NewRow *row, int number)
{
	Expr *expression = bms_is_member(number, row->known)
						   ? NULL
						   : (Expr *) build_column_default(row->table, number);
	ExprContext *context = GetPerTupleExprContext(row->estate);
	Bitmapset *inputs = NULL;
	int input = -1;

	if (expression == NULL)
		return;
	if (contain_volatile_functions_after_planning(expression))
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("the default of column \"%s\" cannot be known in advance",
				   SPI_fname(RelationGetDescr(row->table), number)),
			errhint("Give a value for it, here and in the insert."));

	pull_varattnos((Node *) expression, 1, &inputs);
	while ((input = bms_next_member(inputs, input)) >= 0)
		if (input + FirstLowInvalidHeapAttributeNumber > 0)
			compute_default(row, input + FirstLowInvalidHeapAttributeNumber);

	context->ecxt_scantuple = row->slot;
	row->slot->tts_values[number - 1] =
		ExecEvalExpr(ExecPrepareExpr(expression, row->estate), context,
					 &row->slot->tts_isnull[number - 1]);
	row->known = bms_add_member(row->known, number);
}

PG_FUNCTION_INFO_V1(wicket_payload_for);
Datum
wicket_payload_for(PG_FUNCTION_ARGS)
{
	Jsonb *args = limited_jsonb(PG_GETARG_DATUM(1), "payload");
	NewRow row = {try_relation_open(PG_GETARG_OID(0), AccessShareLock)};
	TriggerData insert = {.tg_event = TRIGGER_EVENT_INSERT,
						  .tg_relation = row.table};
	TupleDesc columns;
	Datum payload;

	if (row.table == NULL || !JB_ROOT_IS_OBJECT(args))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("payload_for() takes a table and a JSON object"),
				errhint("The object's keys are the names of columns."));
	insert.tg_trigger = guard_of(row.table);
	row.slot = ExecStoreAllNullTuple(
		MakeSingleTupleTableSlot(RelationGetDescr(row.table), &TTSOpsVirtual));
	row.slot->tts_tableOid = RelationGetRelid(row.table);
	row.estate = CreateExecutorState();

	read_values(&row, args);
	for (int i = 0; i < column_count(&insert); i++)
		compute_default(&row, guarded_column(&insert, i)->attnum);
	insert.tg_trigtuple = ExecCopySlotHeapTuple(row.slot);
	payload = payload_of_write(&insert, &columns);

	FreeExecutorState(row.estate);
	ExecDropSingleTupleTableSlot(row.slot);
	relation_close(row.table, NoLock);
	return payload;
}
