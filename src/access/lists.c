/*
 * lists.c
 *		Explanations and lists, which ask the code that decides.
 */
#include "postgres.h"

#include "funcapi.h"
#include "miscadmin.h"

#include "access/decide.h"
#include "core/result.h"

PG_FUNCTION_INFO_V1(wicket_explain_access);
Datum
wicket_explain_access(PG_FUNCTION_ARGS)
{
	AccessReason reason =
		access_explain(PG_GETARG_BYTES(0), PG_GETARG_BYTES(1));
	Datum values[] = {BoolGetDatum(access_allows(reason)),
					  CStringGetTextDatum(access_reason_name(reason))};

	return result_row(fcinfo, values, NULL);
}

static void
put_if_allowed(FunctionCallInfo fcinfo, Bytes id, AccessReason reason)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	Datum values[2];
	bool nulls[2] = {0};

	CHECK_FOR_INTERRUPTS();
	if (!access_allows(reason))
		return;
	values[0] = bytes_to_datum(id);
	values[1] = CStringGetTextDatum(access_reason_name(reason));
	tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
}

PG_FUNCTION_INFO_V1(wicket_accessible_agent_groups);
Datum
wicket_accessible_agent_groups(PG_FUNCTION_ARGS)
{
	Bytes user_id = PG_GETARG_BYTES(0);
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	foreach(cell, candidate_groups(user_id))
	{
		Bytes group_id = bytes_of_datum(PointerGetDatum(lfirst(cell)));

		put_if_allowed(fcinfo, group_id, access_explain(user_id, group_id));
	}
	return (Datum) 0;
}

PG_FUNCTION_INFO_V1(wicket_who_can_access);
Datum
wicket_who_can_access(PG_FUNCTION_ARGS)
{
	Bytes group_id = PG_GETARG_BYTES(0);
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	foreach(cell, id_fits(group_id) ? list_grantees(group_id) : NIL)
	{
		const Grantee *user = lfirst(cell);

		put_if_allowed(fcinfo, user->id, access_of_grantee(user, group_id));
	}
	return (Datum) 0;
}
