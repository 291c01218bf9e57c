/*
 * result.c
 *		Returning a row from a C function.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "funcapi.h"

#include "core/result.h"

Datum
result_row(FunctionCallInfo fcinfo, Datum *values, bool *nulls)
{
	TupleDesc tupdesc;

	if (get_call_result_type(fcinfo, NULL, &tupdesc) != TYPEFUNC_COMPOSITE)
		elog(ERROR, "return type must be a row type");
	if (nulls == NULL)
		nulls = palloc0(tupdesc->natts * sizeof(bool));
	return HeapTupleGetDatum(
		heap_form_tuple(BlessTupleDesc(tupdesc), values, nulls));
}
