/*
 * lists.c
 *		Explanations and lists, which ask the code that decides.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "funcapi.h"
#include "miscadmin.h"

#include "access/decide.h"

PG_FUNCTION_INFO_V1(wicket_explain_access);
Datum
wicket_explain_access(PG_FUNCTION_ARGS)
{
	AccessReason reason =
		access_explain(PG_GETARG_BYTES(0), PG_GETARG_BYTES(1));
	Datum values[] = {BoolGetDatum(access_allows(reason)),
					  CStringGetTextDatum(access_reason_name(reason))};
	bool nulls[lengthof(values)] = {0};
	TupleDesc tupdesc;

	if (get_call_result_type(fcinfo, NULL, &tupdesc) != TYPEFUNC_COMPOSITE)
		elog(ERROR, "return type must be a row type");
	return HeapTupleGetDatum(
		heap_form_tuple(BlessTupleDesc(tupdesc), values, nulls));
}

/* Returns (id, reason) for each candidate that the decision allows. */
static Datum
list_allowed(FunctionCallInfo fcinfo, List *candidates, Bytes other,
			 bool lists_users)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	foreach(cell, candidates)
	{
		Datum values[2] = {PointerGetDatum(lfirst(cell))};
		bool nulls[2] = {0};
		Bytes id = bytes_of_datum(values[0]);
		AccessReason reason =
			lists_users ? access_explain(id, other) : access_explain(other, id);

		CHECK_FOR_INTERRUPTS();
		if (!access_allows(reason))
			continue;
		values[1] = CStringGetTextDatum(access_reason_name(reason));
		tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
	}
	return (Datum) 0;
}

PG_FUNCTION_INFO_V1(wicket_accessible_agent_groups);
Datum
wicket_accessible_agent_groups(PG_FUNCTION_ARGS)
{
	Bytes user_id = PG_GETARG_BYTES(0);

	return list_allowed(fcinfo, candidate_groups(user_id), user_id, false);
}

PG_FUNCTION_INFO_V1(wicket_who_can_access);
Datum
wicket_who_can_access(PG_FUNCTION_ARGS)
{
	Bytes group_id = PG_GETARG_BYTES(0);

	return list_allowed(fcinfo, users_granted_in(group_id), group_id, true);
}
