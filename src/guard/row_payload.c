/*
 * row_payload.c
 *		The payload for a row of a guarded table: one that was written, or one
 *		that wicket.payload_for() is asked about in advance.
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
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/rel.h"

#include "core/fmgr_utils.h"
#include "core/size_limits.h"
#include "guard/pinned_settings.h"
#include "guard/row_payload.h"
#include "tables/registry.h"

/* A partitioned table has no row trigger. */
Trigger *
guard_trigger(Relation table)
{
	for (int i = 0; table->trigdesc != NULL && i < table->trigdesc->numtriggers;
		 i++)
		if (strcmp(table->trigdesc->triggers[i].tgname,
				   GUARD_TRUNCATE_TRIGGER) == 0)
			return &CopyTriggerDesc(table->trigdesc)->triggers[i];
	return NULL;
}

int
column_count(const TriggerData *data)
{
	int count = 0;

	while (count < data->tg_trigger->tgnargs - 1 &&
		   COLUMN_NAME(data, count)[0] != '\0')
		count++;
	return count;
}

static const char *
payload_key(const TriggerData *data, int count, int i)
{
	bool has_keys = data->tg_trigger->tgnargs == 2 * count + 2;

	return COLUMN_NAME(data, has_keys ? count + 1 + i : i);
}

static Form_pg_attribute
guarded_column(const TriggerData *data, int i)
{
	TupleDesc tupdesc = RelationGetDescr(data->tg_relation);
	int number = SPI_fnumber(tupdesc, COLUMN_NAME(data, i));
	Form_pg_attribute column =
		number > 0 ? TupleDescAttr(tupdesc, number - 1) : NULL;

	/* A virtual column would read as NULL. */
	if (column == NULL || (column->attgenerated &&
						   column->attgenerated != ATTRIBUTE_GENERATED_STORED))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("guarded table \"%s\" has no stored column \"%s\"",
					   RelationGetRelationName(data->tg_relation),
					   COLUMN_NAME(data, i)),
				errhint("Call wicket.guard_table() again with its present "
						"columns."));
	return column;
}

/* Is its JSON the same under any settings? Pinning them costs more than it. */
static bool
has_fixed_form(Oid type)
{
	return type == TEXTOID || type == VARCHAROID || type == INT4OID ||
		   type == INT8OID || type == NUMERICOID || type == BOOLOID ||
		   type == UUIDOID || type == JSONBOID;
}

static Datum
to_jsonb_in_fixed_form(TupleDesc tupdesc, Datum *values, bool *nulls)
{
	HeapTuple row = heap_form_tuple(BlessTupleDesc(tupdesc), values, nulls);
	bool is_fixed = true;
	Datum object;
	int settings;

	for (int i = 0; i < tupdesc->natts; i++)
		is_fixed &= has_fixed_form(TupleDescAttr(tupdesc, i)->atttypid);
	if (is_fixed)
		return row_to_jsonb(row, tupdesc);

	settings = settings_pin(SYSTEM_SEARCH_PATH);
	object = row_to_jsonb(row, tupdesc);
	settings_unpin(settings);
	return object;
}

/* The guarded columns as an object; with an operation, "_op" and "_old" too. */
static Datum
columns_to_jsonb(const TriggerData *data, HeapTuple row, const char *operation,
				 Datum old_columns, TupleDesc *columns)
{
	int count = column_count(data);
	TupleDesc tupdesc = CreateTemplateTupleDesc(count + (operation ? 2 : 0));
	Datum *values = palloc((count + 2) * sizeof(Datum));
	bool *nulls = palloc0((count + 2) * sizeof(bool));

	for (int i = 0; i < count; i++)
	{
		Form_pg_attribute column = guarded_column(data, i);

		TupleDescInitEntry(tupdesc, (AttrNumber) (i + 1),
						   payload_key(data, count, i), column->atttypid, -1,
						   0);
		values[i] =
			heap_getattr(row, column->attnum,
						 RelationGetDescr(data->tg_relation), &nulls[i]);
	}
	if (operation != NULL)
	{
		TupleDescInitEntry(tupdesc, (AttrNumber) (count + 1), OPERATION_KEY,
						   TEXTOID, -1, 0);
		TupleDescInitEntry(tupdesc, (AttrNumber) (count + 2), OLD_ROW_KEY,
						   JSONBOID, -1, 0);
		values[count] = CStringGetTextDatum(operation);
		values[count + 1] = old_columns;
	}
	*columns = tupdesc;
	return to_jsonb_in_fixed_form(tupdesc, values, nulls);
}

Datum
payload_of_write(const TriggerData *data, TupleDesc *columns)
{
	Datum payload =
		columns_to_jsonb(data, data->tg_trigtuple, NULL, (Datum) 0, columns);

	if (TRIGGER_FIRED_BY_UPDATE(data->tg_event))
		payload = columns_to_jsonb(data, data->tg_newtuple, "update", payload,
								   columns);
	else if (TRIGGER_FIRED_BY_DELETE(data->tg_event))
		payload = columns_to_jsonb(data, data->tg_trigtuple, "delete", payload,
								   columns);
	return payload;
}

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

	fmgr_info_for_types(F_JSONB_POPULATE_RECORD, list_make1_oid(RECORDOID),
						RECORDOID, &populate);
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

PG_FUNCTION_INFO_V1(wicket_reserved_payload_keys);
Datum
wicket_reserved_payload_keys(PG_FUNCTION_ARGS)
{
	static const char *const keys[] = {OPERATION_KEY, OLD_ROW_KEY};

	return names_to_array(keys, lengthof(keys));
}
