/*
 * row_payload.c
 *		A row of a guarded table as a payload.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/rel.h"

#include "core/result.h"
#include "guard/row_payload.h"
#include "guard/settings.h"

/* A partitioned table has no row trigger. */
Trigger *
guard_trigger(Relation table)
{
	for (int i = 0; table->trigdesc != NULL && i < table->trigdesc->numtriggers;
		 i++)
		if (strcmp(table->trigdesc->triggers[i].tgname,
				   "wicket_guard_truncate") == 0)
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

Form_pg_attribute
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
		TupleDescInitEntry(tupdesc, (AttrNumber) (count + 1), "_op", TEXTOID,
						   -1, 0);
		TupleDescInitEntry(tupdesc, (AttrNumber) (count + 2), "_old", JSONBOID,
						   -1, 0);
		values[count] = CStringGetTextDatum(operation);
		values[count + 1] = old_columns;
	}
	*columns = tupdesc;
	return row_to_jsonb(heap_form_tuple(tupdesc, values, nulls),
						BlessTupleDesc(tupdesc));
}

Datum
payload_of_write(const TriggerData *data, TupleDesc *columns)
{
	int settings = settings_pin(SYSTEM_SEARCH_PATH);
	Datum payload =
		columns_to_jsonb(data, data->tg_trigtuple, NULL, (Datum) 0, columns);

	if (TRIGGER_FIRED_BY_UPDATE(data->tg_event))
		payload = columns_to_jsonb(data, data->tg_newtuple, "update", payload,
								   columns);
	else if (TRIGGER_FIRED_BY_DELETE(data->tg_event))
		payload = columns_to_jsonb(data, data->tg_trigtuple, "delete", payload,
								   columns);
	settings_unpin(settings);
	return payload;
}
