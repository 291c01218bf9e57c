/*
 * holds.c
 *		Hands a held request to the approval workflows.
 *
 * It is judged first without locks, and by all that has committed, whatever
 * the isolation level. Only a verdict that needs a write goes further, and is
 * then judged again under a lock.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/xact.h"
#include "catalog/namespace.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_proc.h"
#include "executor/executor.h"
#include "funcapi.h"
#include "utils/catcache.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "access/grants.h"
#include "core/actor.h"
#include "core/scan.h"
#include "guard/holds.h"
#include "guard/payload.h"
#include "guard/settings.h"

#define MAX_WORKFLOW_ARGUMENTS 6

/* Unlike the parser, asks for no USAGE on the schema. */
static Oid
workflow_oid(const char *name, int argument_count)
{
	Oid schema = get_namespace_oid(PRIVATE_SCHEMA, false);
	CatCList *candidates =
		SearchSysCacheList1(PROCNAMEARGSNSP, CStringGetDatum(name));
	Oid found = InvalidOid;

	for (int i = 0; i < candidates->n_members; i++)
	{
		Form_pg_proc function =
			(Form_pg_proc) GETSTRUCT(&candidates->members[i]->tuple);

		if (function->pronamespace == schema &&
			function->pronargs == argument_count)
			found = function->oid;
	}
	ReleaseSysCacheList(candidates);
	if (!OidIsValid(found))
		elog(ERROR, "pg_wicket cannot find \"%s.%s\"", PRIVATE_SCHEMA, name);
	return found;
}

/* Each returns a row. */
static Datum
run_workflow(const char *name, int count, const NullableDatum *arguments)
{
	LOCAL_FCINFO(fcinfo, MAX_WORKFLOW_ARGUMENTS);
	FmgrInfo function;
	Datum result;

	fmgr_info(workflow_oid(name, count), &function);
	InitFunctionCallInfoData(*fcinfo, &function, (short) count,
							 DEFAULT_COLLATION_OID, NULL, NULL);
	memcpy(fcinfo->args, arguments, count * sizeof(NullableDatum));
	result = FunctionCallInvoke(fcinfo);
	if (fcinfo->isnull)
		elog(ERROR, "function %s returned NULL", name);

	/* Flattened, or the next workflow to get it would take it over and free it.
	 */
	return PointerGetDatum(DatumGetHeapTupleHeader(result));
}

static NullableDatum
text_argument(Bytes value)
{
	return value.data ? (NullableDatum){bytes_to_datum(value), false}
					  : (NullableDatum){(Datum) 0, true};
}

/* The row of wicket.approvals that the request would become. */
static NullableDatum
draft_approval(const Request *request, const Decision *held)
{
	NullableDatum arguments[] = {
		{actor_to_datum(request->actor)},
		text_argument(request->action),
		{PointerGetDatum(request->payload)},
		text_argument(request->agent_group_id),
		text_argument(held->reason),
		text_argument(held->approver_user_id),
	};

	return (NullableDatum){
		run_workflow("draft_approval", lengthof(arguments), arguments)};
}

static bool
needs_write(const Decision *verdict)
{
	return verdict->effect == EFFECT_ALLOW ||
		   (verdict->effect == EFFECT_HOLD &&
			verdict->approval_id.data == NULL);
}

static void
check_may_write(void)
{
	if (XactReadOnly)
		ereport(ERROR, errcode(ERRCODE_READ_ONLY_SQL_TRANSACTION),
				errmsg("cannot open or spend an approval in a read-only "
					   "transaction"),
				errhint("Ask in a read-write transaction on the primary, or "
						"use wicket.guard_check()."));
}

Decision
settle_hold(const Request *request, const Decision *held)
{
	NullableDatum arguments[] = {{0}, request->grant};
	Decision verdict = *held;
	int settings;

	payload_check_text_size(request->payload);
	settings = settings_pin(SYSTEM_SEARCH_PATH);

	PushActiveSnapshot(GetLatestSnapshot());
	arguments[0] = draft_approval(request, held);
	if (request->purpose != PURPOSE_WRITE_ROW)
		verdict = decision_from_datum(run_workflow("judge_hold", 2, arguments));
	PopActiveSnapshot();

	if (request->purpose == PURPOSE_WRITE_ROW)
		verdict = decision_from_datum(run_workflow("cover_row", 1, arguments));
	else if (request->purpose == PURPOSE_DECIDE && needs_write(&verdict))
	{
		check_may_write();
		verdict = decision_from_datum(
			request->grant.isnull ? run_workflow("open_approval", 1, arguments)
								  : run_workflow("spend_grant", 2, arguments));
	}

	settings_unpin(settings);
	return verdict;
}

PG_FUNCTION_INFO_V1(wicket_act_as_requester);
Datum
wicket_act_as_requester(PG_FUNCTION_ARGS)
{
	HeapTupleHeader approval =
		DatumGetHeapTupleHeader(run_workflow("request_of", 1, fcinfo->args));
	bool nulls[3];
	Datum values[] = {GetAttributeByName(approval, "action", &nulls[0]),
					  GetAttributeByName(approval, "payload", &nulls[1]),
					  GetAttributeByName(approval, "actor", &nulls[2])};
	TupleDesc result;
	Actor requester;

	actor_from_datum(values[2], &requester);
	actor_bind(&requester);

	if (get_call_result_type(fcinfo, NULL, &result) != TYPEFUNC_COMPOSITE)
		elog(ERROR, "return type must be a row type");
	return HeapTupleGetDatum(
		heap_form_tuple(BlessTupleDesc(result), values, nulls));
}

PG_FUNCTION_INFO_V1(wicket_user_is_enabled);
Datum
wicket_user_is_enabled(PG_FUNCTION_ARGS)
{
	cache_refresh();
	PG_RETURN_BOOL(user_is_enabled(PG_GETARG_BYTES(0)));
}
