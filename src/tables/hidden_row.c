/*
 * hidden_row.c
 *		An expression that raises for a row that the actor may not write.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "utils/fmgrprotos.h"

#include "core/make_nodes.h"
#include "core/objects.h"
#include "tables/hidden_row.h"

Expr *
make_check_or_error(List *checks, Oid table)
{
	Const *argument = make_typed_const(REGCLASSOID, ObjectIdGetDatum(table));
	FuncExpr *refusal = make_private_call("refuse_hidden_row", BOOLOID,
										  InvalidOid, list_make1(argument));

	return make_orclause(list_make2(make_ands_explicit(checks), refusal));
}

PG_FUNCTION_INFO_V1(wicket_refuse_hidden_row);
Datum
wicket_refuse_hidden_row(PG_FUNCTION_ARGS)
{
	Datum table = DirectFunctionCall1(regclassout, PG_GETARG_DATUM(0));

	ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
			errmsg("permission denied to change a row of table %s",
				   DatumGetCString(table)),
			errdetail("ON CONFLICT or a foreign key's action reached a row "
					  "that the actor may not write."));
}
