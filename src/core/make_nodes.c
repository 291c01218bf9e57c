/*
 * make_nodes.c
 *		Builds the expression nodes that our planner hooks add to a query.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "utils/lsyscache.h"

#include "core/make_nodes.h"
#include "core/objects.h"

Const *
make_typed_const(Oid type, Datum value)
{
	int16 length;
	bool is_by_value;

	get_typlenbyval(type, &length, &is_by_value);
	return makeConst(type, -1, InvalidOid, length, value, false, is_by_value);
}

Const *
make_int4_const(int32 value)
{
	return make_typed_const(INT4OID, Int32GetDatum(value));
}

FuncExpr *
make_private_call(const char *name, Oid result_type, Oid collation,
				  List *arguments)
{
	return makeFuncExpr(private_function_oid(name, list_length(arguments)),
						result_type, arguments, collation, collation,
						COERCE_EXPLICIT_CALL);
}

Expr *
make_any_test(Oid equality, Oid collation, Expr *value, Expr *array)
{
	ScalarArrayOpExpr *test = makeNode(ScalarArrayOpExpr);

	test->opno = equality;
	test->opfuncid = get_opcode(equality);
	test->useOr = true;
	test->inputcollid = collation;
	test->args = list_make2(value, array);
	test->location = -1;
	return (Expr *) test;
}
