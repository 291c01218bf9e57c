/*
 * workflow.c
 *		Calling the extension's private SQL functions from C.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"

#include "core/objects.h"
#include "guard/workflow.h"

#define MAX_WORKFLOW_ARGUMENTS 7

NullableDatum
call_workflow(const char *name, int count, const NullableDatum *arguments)
{
	LOCAL_FCINFO(fcinfo, MAX_WORKFLOW_ARGUMENTS);
	FmgrInfo function;
	Datum result;

	fmgr_info(private_function_oid(name, count), &function);
	InitFunctionCallInfoData(*fcinfo, &function, (short) count,
							 DEFAULT_COLLATION_OID, NULL, NULL);
	memcpy(fcinfo->args, arguments, count * sizeof(NullableDatum));
	result = FunctionCallInvoke(fcinfo);
	return (NullableDatum){result, fcinfo->isnull};
}

Datum
call_row_workflow(const char *name, int count, const NullableDatum *arguments)
{
	NullableDatum result = call_workflow(name, count, arguments);

	if (result.isnull)
		elog(ERROR, "function %s returned NULL", name);

	/*
	 * Flatten an expanded record, or the next function would take ownership of
	 * it and free it.
	 */
	return PointerGetDatum(DatumGetHeapTupleHeader(result.value));
}
