/*
 * workflow.c
 *		Calling the extension's private SQL functions from C.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/namespace.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_proc.h"
#include "utils/catcache.h"
#include "utils/syscache.h"

#include "core/scan.h"
#include "guard/workflow.h"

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

NullableDatum
call_workflow(const char *name, int count, const NullableDatum *arguments)
{
	LOCAL_FCINFO(fcinfo, MAX_WORKFLOW_ARGUMENTS);
	FmgrInfo function;
	Datum result;

	fmgr_info(workflow_oid(name, count), &function);
	InitFunctionCallInfoData(*fcinfo, &function, (short) count,
							 DEFAULT_COLLATION_OID, NULL, NULL);
	memcpy(fcinfo->args, arguments, count * sizeof(NullableDatum));
	result = FunctionCallInvoke(fcinfo);
	return (NullableDatum){result, fcinfo->isnull};
}
