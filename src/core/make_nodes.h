/*
 * make_nodes.h
 *		Builds the expression nodes that our planner hooks add to a query.
 */
#ifndef WICKET_MAKE_NODES_H
#define WICKET_MAKE_NODES_H

#include "nodes/primnodes.h"

/* A constant that is not NULL, with no typmod and no collation. */
extern Const *make_typed_const(Oid type, Datum value);
extern Const *make_int4_const(int32 value);

/* A call of a function in schema wicket_private. */
extern FuncExpr *make_private_call(const char *name, Oid result_type,
								   Oid collation, List *arguments);

/* "value = ANY (array)", with the given equality operator. */
extern Expr *make_any_test(Oid equality, Oid collation, Expr *value,
						   Expr *array);

#endif
