/*
 * restored_rows.c
 *		Tells a restored row from a new one.
 *
 * A restore creates the extension and then inserts its rows, with triggers and
 * foreign keys in place. A parallel one loads the tables in any order. So from
 * the first restored row to the end of its statement we load as a logical
 * replica does, with only the ENABLE ALWAYS triggers firing.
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
#include "core/fmgr_utils.h"
#include "core/objects.h"

/* Where a load began. An abort undoes the setting, and neither id recurs. */
static TransactionId loading_xid = InvalidTransactionId;
static SubTransactionId loading_subtransaction;

static void
set_replication_role(const char *role)
{
	(void) set_config_option("session_replication_role", role, PGC_SUSET,
							 PGC_S_SESSION, GUC_ACTION_LOCAL, true, ERROR,
							 false);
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
 * BEFORE INSERT. A row that comes with stored_at is being restored. Any other
 * gets the transaction's time there, and its defaults where a NOT NULL column
 * is NULL, as in a CSV file.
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
		loading_xid = GetTopTransactionId();
		loading_subtransaction = GetCurrentSubTransactionId();
		set_replication_role("replica");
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

/* AFTER each INSERT statement. */
PG_FUNCTION_INFO_V1(wicket_end_load);
Datum
wicket_end_load(PG_FUNCTION_ARGS)
{
	if (TransactionIdIsValid(loading_xid) &&
		loading_xid == GetTopTransactionIdIfAny() &&
		loading_subtransaction == GetCurrentSubTransactionId())
		set_replication_role("origin");
	loading_xid = InvalidTransactionId;
	return PointerGetDatum(NULL);
}
