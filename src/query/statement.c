/*
 * statement.c
 *		Parses a model's SQL, and refuses all that is not known to be harmless.
 *
 * The tree is checked after analysis and before rewriting. It then holds all
 * that the model wrote, with each name resolved, and none of the views,
 * policies and defaults that an owner wrote.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/analyze.h"
#include "tcop/tcopprot.h"
#include "tcop/utility.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/regproc.h"

#include "core/compat.h"
#include "query/allow_list.h"
#include "query/operand_sizes.h"
#include "query/statement.h"

static void
check_function(Oid function, bool is_called_by_name)
{
	if (!function_is_allowed(function, is_called_by_name))
		refuse_statement(
			"Use PostgreSQL's ordinary functions for numbers, text, dates, arrays and JSON.",
			"function %s is not allowed", format_procedure(function));
}

static void
check_operator(Oid operator_id)
{
	check_function(get_opcode(operator_id), false);
}

static void
check_type(Oid type)
{
	if (!type_is_allowed(type))
		refuse_statement(
			"Use ordinary types, such as text, numeric, timestamptz and jsonb.",
			"type %s is not allowed", format_type_be(type));
}

static void
check_each(const List *objects, void (*check)(Oid))
{
	ListCell *cell;

	foreach(cell, objects)
		check(lfirst_oid(cell));
}

static bool
is_date_or_time(const SQLValueFunction *function)
{
	return function->op <= SVFOP_LOCALTIMESTAMP_N;
}

/* False for a kind of expression that is not allowed. */
static bool
check_expression(const Node *node)
{
	switch (nodeTag(node))
	{
		case T_FuncExpr:
		{
			const FuncExpr *call = (const FuncExpr *) node;

			check_function(call->funcid,
						   call->funcformat != COERCE_EXPLICIT_CAST &&
							   call->funcformat != COERCE_IMPLICIT_CAST);
			return true;
		}
		case T_Aggref:
			check_function(((const Aggref *) node)->aggfnoid, true);
			return true;
		case T_WindowFunc:
			check_function(((const WindowFunc *) node)->winfnoid, true);
			return true;
		case T_OpExpr:
		case T_DistinctExpr:
		case T_NullIfExpr:
			check_operator(((const OpExpr *) node)->opno);
			return true;
		case T_ScalarArrayOpExpr:
			check_operator(((const ScalarArrayOpExpr *) node)->opno);
			return true;
		case T_RowCompareExpr:
			check_each(((const RowCompareExpr *) node)->opnos, check_operator);
			return true;
		case T_SQLValueFunction:
			return is_date_or_time((const SQLValueFunction *) node);
		case T_Param:
			return ((const Param *) node)->paramkind != PARAM_EXTERN;

		case T_ArrayCoerceExpr:
		case T_ArrayExpr:
		case T_BoolExpr:
		case T_BooleanTest:
		case T_CaseExpr:
		case T_CaseTestExpr:
		case T_CoalesceExpr:
		case T_CoerceToDomain:
		case T_CoerceViaIO:
		case T_CollateExpr:
		case T_Const:
		case T_ConvertRowtypeExpr:
		case T_FieldSelect:
		case T_FieldStore:
		case T_GroupingFunc:
		case T_MinMaxExpr:
		case T_NamedArgExpr:
		case T_NullTest:
		case T_RelabelType:
		case T_RowExpr:
		case T_SetToDefault:
		case T_SubLink:
		case T_SubscriptingRef:
			return true;
		default:
			return is_sql_json_expression(node);
	}
}

static void
check_source(const RangeTblEntry *source)
{
	if (source->rtekind == RTE_RELATION && !relation_is_allowed(source->relid))
		refuse_statement("Read the application's own tables and views.",
						 "relation %s is not allowed",
						 get_rel_name(source->relid));
	if (source->rtekind == RTE_NAMEDTUPLESTORE || source->tablesample != NULL)
		refuse_statement("Use ORDER BY random() with a LIMIT.",
						 "TABLESAMPLE is not allowed");
}

static bool
check_node(Node *node, void *context)
{
	if (node == NULL)
		return false;
	CHECK_FOR_INTERRUPTS();

	switch (nodeTag(node))
	{
		case T_Query:
			if (((Query *) node)->rowMarks != NIL)
				refuse_statement("Leave out FOR UPDATE or FOR SHARE.",
								 "row locks are not allowed");
			return query_tree_walker((Query *) node, check_node, context,
									 QTW_EXAMINE_RTES_BEFORE);
		case T_RangeTblEntry:
			check_source((RangeTblEntry *) node);
			return false;
		case T_Var:
			/* They say where and when the rows of others were written. */
			if (((Var *) node)->varattno < 0)
				refuse_statement("Use the table's key.",
								 "system columns are not allowed");
			return false;
		case T_RangeTblFunction:
			check_each(((RangeTblFunction *) node)->funccoltypes, check_type);
			break;
		case T_TableFunc:
			if (!is_json_table((TableFunc *) node))
				refuse_statement("Use JSON.", "XMLTABLE is not allowed");
			check_each(((TableFunc *) node)->coltypes, check_type);
			break;

		case T_CommonTableExpr:
		case T_FromExpr:
		case T_InferenceElem:
		case T_JoinExpr:
		case T_List:
		case T_MergeAction:
		case T_OnConflictExpr:
		case T_RangeTblRef:
		case T_SetOperationStmt:
		case T_SortGroupClause:
		case T_TargetEntry:
		case T_CTECycleClause:
		case T_CTESearchClause:
			break;
		default:
			if (!check_expression(node))
				refuse_statement(
					"Leave out XML, cursors, parameters, and the names of the session's role and database.",
					"the statement has a kind of expression that is not allowed");
			/* Neither a subquery nor ERROR ON ERROR makes a value itself. */
			if (!IsA(node, SubLink) && OidIsValid(exprType(node)))
				check_type(exprType(node));
	}
	return expression_tree_walker(node, check_node, context);
}

static RawStmt *
parse_one(const char *sql)
{
	List *statements = pg_parse_query(sql);
	Node *statement;

	if (list_length(statements) != 1)
		refuse_statement("Send one statement in each call.",
						 "the text has %d statements", list_length(statements));
	statement = linitial_node(RawStmt, statements)->stmt;
	if (!IsA(statement, SelectStmt) && !IsA(statement, InsertStmt) &&
		!IsA(statement, UpdateStmt) && !IsA(statement, DeleteStmt) &&
		!IsA(statement, MergeStmt))
		refuse_statement("Only queries, and writes to rows, can be run.",
						 "%s is not allowed", CreateCommandName(statement));
	return linitial(statements);
}

Query *
parse_and_check_statement(const char *sql, bool allow_writes)
{
	Query *query =
		parse_analyze_fixedparams(parse_one(sql), sql, NULL, 0, NULL);
	List *rewritten;

	if (query->commandType == CMD_UTILITY)
		refuse_statement("Leave out INTO.", "SELECT INTO is not allowed");
	if (query_writes(query) && !allow_writes)
		refuse_statement("Only SELECT can be run here.",
						 "writing is not allowed");
	(void) check_node((Node *) query, NULL);
	measure_operands(query);

	rewritten = pg_rewrite_query(query);
	if (list_length(rewritten) != 1 ||
		linitial_node(Query, rewritten)->commandType == CMD_UTILITY)
		refuse_statement("Write to a table that has no rules.",
						 "a rule turns this into other statements");
	return linitial(rewritten);
}

PG_FUNCTION_INFO_V1(wicket_refuse_statement);
Datum
wicket_refuse_statement(PG_FUNCTION_ARGS)
{
	refuse_statement(TextDatumGetCString(PG_GETARG_DATUM(1)), "%s",
					 TextDatumGetCString(PG_GETARG_DATUM(0)));
}
