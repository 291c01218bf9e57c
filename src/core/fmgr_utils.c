/*
 * fmgr_utils.c
 *		Helpers for the arguments and results of SQL-callable functions.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/objectaddress.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "funcapi.h"
#include "nodes/makefuncs.h"
#include "utils/fmgroids.h"

#include "core/fmgr_utils.h"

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

/* Such a function reads its arguments' types from the call's expression. */
void
fmgr_info_for_types(Oid function, const List *argument_types, Oid result_type,
					FmgrInfo *info)
{
	List *arguments = NIL;
	ListCell *cell;

	foreach(cell, argument_types)
		arguments =
			lappend(arguments, makeNullConst(lfirst_oid(cell), -1, InvalidOid));
	fmgr_info(function, info);
	info->fn_expr =
		(Node *) makeFuncExpr(function, result_type, arguments, InvalidOid,
							  InvalidOid, COERCE_EXPLICIT_CALL);
}

Datum
row_to_jsonb(HeapTuple row, TupleDesc tupdesc)
{
	FmgrInfo function;

	fmgr_info_for_types(F_TO_JSONB, list_make1_oid(RECORDOID), JSONBOID,
						&function);
	return FunctionCall1(&function, heap_copy_tuple_as_datum(row, tupdesc));
}

TriggerData *
trigger_data_of(FunctionCallInfo fcinfo)
{
	if (!CALLED_AS_TRIGGER(fcinfo))
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("function can only be called as a trigger"));
	return (TriggerData *) fcinfo->context;
}

NullableDatum
row_field(HeapTupleHeader row, const char *name)
{
	NullableDatum field;

	field.value = GetAttributeByName(row, name, &field.isnull);
	return field;
}

Bytes
row_bytes(HeapTupleHeader row, const char *name)
{
	NullableDatum field = row_field(row, name);

	return field.isnull ? NULL_BYTES : bytes_of_datum(field.value);
}

char *
uuid_to_cstring(Bytes uuid)
{
	Assert(uuid.length >= UUID_LEN);
	return DatumGetCString(
		DirectFunctionCall1(uuid_out, PointerGetDatum(uuid.data)));
}

Datum
names_to_array(const char *const *names, int count)
{
	List *list = NIL;

	for (int i = 0; i < count; i++)
		list = lappend(list, unconstify(char *, names[i]));
	return PointerGetDatum(strlist_to_textarray(list));
}
