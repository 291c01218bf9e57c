/*
 * triggers.c
 *		The trigger functions that every room puts on its tables.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/xact.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteHandler.h"
#include "utils/rel.h"

#include "core/actor.h"
#include "core/cache.h"
#include "core/change_log.h"
#include "core/triggers.h"

TriggerData *
trigger_data_of(FunctionCallInfo fcinfo)
{
	if (!CALLED_AS_TRIGGER(fcinfo))
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("function can only be called as a trigger"));
	return (TriggerData *) fcinfo->context;
}

static void
announce(const char *kind, Bytes key)
{
	cache_note_own_change(kind, key);
	change_log_append(kind, key);
}

/* The cache key of a row: NULL if its key column is. */
static Bytes
cache_key_of(TriggerData *data, HeapTuple row)
{
	TupleDesc tupdesc = RelationGetDescr(data->tg_relation);
	AttrNumber column;
	int16 length;
	bool isnull;
	Datum value;

	if (row == NULL)
		return NULL_BYTES;
	if (data->tg_trigger->tgnargs < 2)
		return bytes_of_cstring("");

	column = column_number(tupdesc, data->tg_trigger->tgargs[1]);
	value = heap_getattr(row, column, tupdesc, &isnull);
	if (isnull)
		return NULL_BYTES;
	if (TupleDescAttr(tupdesc, column - 1)->attbyval)
		elog(ERROR, "cache key must be of type text, bytea or uuid");

	length = TupleDescAttr(tupdesc, column - 1)->attlen;
	return length < 0 ? bytes_of_datum(value)
					  : (Bytes){DatumGetPointer(value), length};
}

/* AFTER each row, or TRUNCATE. Arguments: the kind, and the key's column. */
PG_FUNCTION_INFO_V1(wicket_announce_change);
Datum
wicket_announce_change(PG_FUNCTION_ARGS)
{
	TriggerData *data = trigger_data_of(fcinfo);
	Bytes key;
	Bytes new_key;

	if (!TRIGGER_FIRED_FOR_ROW(data->tg_event) ||
		data->tg_trigger->tgnargs == 0)
	{
		announce(NULL, NULL_BYTES);
		return PointerGetDatum(NULL);
	}

	key = cache_key_of(data, data->tg_trigtuple);
	new_key = cache_key_of(data, data->tg_newtuple);
	if (key.data != NULL)
		announce(data->tg_trigger->tgargs[0], key);
	if (new_key.data != NULL &&
		(key.data == NULL || !bytes_equal(key, new_key)))
		announce(data->tg_trigger->tgargs[0], new_key);
	return PointerGetDatum(NULL);
}

static Datum
column_default(Relation table, AttrNumber column, bool *isnull)
{
	Expr *expression = (Expr *) build_column_default(table, column);
	ExprState *state = ExecInitExpr(expression_planner(expression), NULL);

	return ExecEvalExpr(state, CreateStandaloneExprContext(), isnull);
}

static void
check_may_load_rows(Relation table)
{
	if (!superuser_arg(GetOuterUserId()) ||
		actor_current()->kind != ACTOR_OPERATOR)
		ereport(
			ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
			errmsg(
				"permission denied to set column \"stored_at\" of table \"%s\"",
				RelationGetRelationName(table)),
			errdetail("Only a superuser who restores a dump may set it."),
			errhint("Leave the column out of the statement."));
}

/*
 * BEFORE INSERT. A row that comes with stored_at is being restored and stays
 * as it is. Any other gets the transaction's time there, which is how later
 * triggers know it for new, and its defaults where a NOT NULL column is NULL,
 * as in a CSV file.
 */
PG_FUNCTION_INFO_V1(wicket_stamp_row);
Datum
wicket_stamp_row(PG_FUNCTION_ARGS)
{
	TriggerData *data = trigger_data_of(fcinfo);
	TupleDesc tupdesc = RelationGetDescr(data->tg_relation);
	int stamp = column_number(tupdesc, "stored_at") - 1;
	Datum *values = palloc(tupdesc->natts * sizeof(Datum));
	bool *nulls = palloc(tupdesc->natts * sizeof(bool));

	if (!TRIGGER_FIRED_FOR_ROW(data->tg_event))
		elog(ERROR, "trigger must be fired for each row");

	heap_deform_tuple(data->tg_trigtuple, tupdesc, values, nulls);
	if (!nulls[stamp])
	{
		check_may_load_rows(data->tg_relation);
		return PointerGetDatum(data->tg_trigtuple);
	}

	values[stamp] = TimestampTzGetDatum(GetCurrentTransactionStartTimestamp());
	nulls[stamp] = false;
	for (int i = 0; i < tupdesc->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(tupdesc, i);

		if (nulls[i] && column->attnotnull && column->atthasdef &&
			!column->attgenerated)
			values[i] =
				column_default(data->tg_relation, column->attnum, &nulls[i]);
	}
	return PointerGetDatum(heap_form_tuple(tupdesc, values, nulls));
}
