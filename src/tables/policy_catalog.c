/*
 * policy_catalog.c
 *		Reads a table's policies and triggers as the catalog stores them.
 *
 * Expressions are compared as trees. Their deparsed text depends on settings
 * and on the server's version.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_clause.h"
#include "parser/parse_collate.h"
#include "parser/parse_relation.h"
#include "parser/parser.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "core/compat.h"
#include "core/fmgr_utils.h"

typedef struct Terms
{
	ArrayBuildState *functions;
	ArrayBuildState *columns;
	ArrayBuildState *constants;
	ArrayBuildState *parent_columns;
	Oid parent; /* what its subquery reads */
} Terms;

static Node *
stored_expression(const text *stored)
{
	return stringToNode(text_to_cstring(stored));
}

/* As CreatePolicy() does. */
static Node *
parse_policy_expression(Oid table_oid, const char *source)
{
	RawStmt *raw = linitial_node(
		RawStmt, raw_parser(psprintf("SELECT %s", source), RAW_PARSE_DEFAULT));
	ResTarget *target =
		linitial_node(ResTarget, castNode(SelectStmt, raw->stmt)->targetList);
	Relation table = table_open(table_oid, AccessShareLock);
	ParseState *state = make_parsestate(NULL);
	Node *expression;

	addNSItemToQuery(state,
					 addRangeTableEntryForRelation(
						 state, table, AccessShareLock, NULL, false, false),
					 false, true, true);
	expression =
		transformWhereClause(state, target->val, EXPR_KIND_POLICY, "POLICY");
	assign_expr_collations(state, expression);
	free_parsestate(state);
	table_close(table, AccessShareLock);
	return expression;
}

/* A subquery keeps the names that its table's columns had when it was made. */
static bool
clear_aliases(Node *node, void *context)
{
	ListCell *cell;

	if (node == NULL)
		return false;
	if (!IsA(node, Query))
		return expression_tree_walker(node, clear_aliases, context);
	foreach(cell, ((Query *) node)->rtable)
	{
		lfirst_node(RangeTblEntry, cell)->alias = NULL;
		lfirst_node(RangeTblEntry, cell)->eref = NULL;
	}
	return false;
}

static Node *
without_aliases(Node *expression)
{
	clear_aliases(expression, NULL);
	return expression;
}

PG_FUNCTION_INFO_V1(wicket_expression_is);
Datum
wicket_expression_is(PG_FUNCTION_ARGS)
{
	if (PG_ARGISNULL(0) || PG_ARGISNULL(1) || PG_ARGISNULL(2))
		PG_RETURN_BOOL(PG_ARGISNULL(0) && PG_ARGISNULL(2));
	PG_RETURN_BOOL(
		equal(without_aliases(stored_expression(PG_GETARG_TEXT_PP(0))),
			  without_aliases(parse_policy_expression(
				  PG_GETARG_OID(1), text_to_cstring(PG_GETARG_TEXT_PP(2))))));
}

static Datum
text_of_constant(const Const *constant)
{
	Oid output;
	bool is_varlena;

	getTypeOutputInfo(constant->consttype, &output, &is_varlena);
	return CStringGetTextDatum(
		OidOutputFunctionCall(output, constant->constvalue));
}

static bool
collect_terms(Node *node, void *context)
{
	Terms *terms = context;

	if (node == NULL)
		return false;
	if (IsA(node, FuncExpr))
		accumArrayResult(terms->functions,
						 ObjectIdGetDatum(((FuncExpr *) node)->funcid), false,
						 OIDOID, CurrentMemoryContext);
	else if (IsA(node, Const) && !((Const *) node)->constisnull)
		accumArrayResult(terms->constants, text_of_constant((Const *) node),
						 false, TEXTOID, CurrentMemoryContext);
	else if (IsA(node, Query))
	{
		const Query *subquery = (Query *) node;

		if (subquery->rtable != NIL)
			terms->parent =
				linitial_node(RangeTblEntry, subquery->rtable)->relid;
		return collect_terms((Node *) subquery->jointree, context);
	}
	else if (IsA(node, Var))
		accumArrayResult(OidIsValid(terms->parent) &&
								 ((Var *) node)->varlevelsup == 0
							 ? terms->parent_columns
							 : terms->columns,
						 Int16GetDatum(((Var *) node)->varattno), false,
						 INT2OID, CurrentMemoryContext);
	return expression_tree_walker(node, collect_terms, context);
}

PG_FUNCTION_INFO_V1(wicket_expression_terms);
Datum
wicket_expression_terms(PG_FUNCTION_ARGS)
{
	Terms terms = {initArrayResult(OIDOID, CurrentMemoryContext, false),
				   initArrayResult(INT2OID, CurrentMemoryContext, false),
				   initArrayResult(TEXTOID, CurrentMemoryContext, false),
				   initArrayResult(INT2OID, CurrentMemoryContext, false)};
	Datum values[5];

	collect_terms(stored_expression(PG_GETARG_TEXT_PP(0)), &terms);
	values[0] = makeArrayResult(terms.functions, CurrentMemoryContext);
	values[1] = makeArrayResult(terms.columns, CurrentMemoryContext);
	values[2] = makeArrayResult(terms.constants, CurrentMemoryContext);
	values[3] = ObjectIdGetDatum(terms.parent);
	values[4] = makeArrayResult(terms.parent_columns, CurrentMemoryContext);
	return result_row(fcinfo, values, NULL);
}

/* The arguments are stored one after another, each ended by a zero byte. */
PG_FUNCTION_INFO_V1(wicket_trigger_arguments);
Datum
wicket_trigger_arguments(PG_FUNCTION_ARGS)
{
	bytea *packed = PG_GETARG_BYTEA_PP(0);
	const char *next = VARDATA_ANY(packed);
	const char *end = next + VARSIZE_ANY_EXHDR(packed);
	ArrayBuildState *arguments =
		initArrayResult(TEXTOID, CurrentMemoryContext, false);

	while (next < end)
	{
		int length = (int) strnlen(next, end - next);

		accumArrayResult(
			arguments, PointerGetDatum(cstring_to_text_with_len(next, length)),
			false, TEXTOID, CurrentMemoryContext);
		next += length + 1;
	}
	return makeArrayResult(arguments, CurrentMemoryContext);
}
