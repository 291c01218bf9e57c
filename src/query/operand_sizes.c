/*
 * operand_sizes.c
 *		Refuses a function call that could run past the timeout without
 *		checking for interrupts.
 *
 * A function can be cancelled only if it calls CHECK_FOR_INTERRUPTS(). Many
 * that take two values never do, and take time in proportion to the product of
 * their sizes: LIKE, strpos(), translate(), && on arrays. On values that fit
 * in the memory cap, that is days.
 *
 * So each such operand goes through measured(), which returns it unchanged and
 * keeps the largest size that the function has had in that argument position.
 * It raises once two of those multiply to too much, in whatever order they are
 * evaluated.
 *
 * The planner removes it from a constant, and from the side of a condition
 * that an index could serve. That side is measured again in the finished plan.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "access/genam.h"
#include "access/relation.h"
#include "catalog/pg_class.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "nodes/pathnodes.h"
#include "nodes/supportnodes.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "tcop/tcopprot.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "core/ids.h"
#include "core/make_nodes.h"
#include "core/objects.h"
#include "query/json_paths.h"
#include "query/operand_sizes.h"

/* The slowest function takes a few seconds over this many pairs of bytes. */
#define MAX_SIZE_PRODUCT ((uint64) 1 << 30)

/* A constant this small needs no limit beyond the cap on memory. */
#define MAX_SMALL_CONSTANT 16

/*
 * The least that an indexed value counts as, since a long search is slow too.
 */
#define INDEXED_SIZE ((uint64) 1 << 15)

/*
 * Later arguments share the last position, and so are not paired with each
 * other.
 */
#define POSITIONS 4
#define MAX_FUNCTIONS 256

/*
 * A condition is an operator in WHERE or ON, under nothing but AND and OR. Its
 * number is below this, and is kept as its location, which the planner copies
 * but does not compare.
 */
#define NO_CONDITION (-1)

enum
{
	ARGUMENT_VALUE,
	ARGUMENT_FUNCTION,
	ARGUMENT_POSITION,
	ARGUMENT_CONDITION,
	ARGUMENT_COUNT
};

typedef struct Sizes
{
	Oid function;
	uint64 largest[POSITIONS];
} Sizes;

/* These take linear time, or check for interrupts. */
static const char safe_operators[] =
	" = <> < <= > >= || -> ->> #> #>> ~ ~* !~ !~* @@ ";
static const char safe_extension_operators[] =
	" <-> <=> <#> <+> <~> <%> <<-> <->> <<<-> <->>> ";
static const char safe_functions[] =
	" array_append array_cat array_prepend concat concat_ws format json_build_array json_build_object"
	" jsonb_build_array jsonb_build_object jsonb_extract_path jsonb_extract_path_text jsonb_insert jsonb_set regexp_replace ";

static Sizes sizes[MAX_FUNCTIONS];
static int function_count = 0;
static int last_condition;

static Sizes *
sizes_of(Oid function)
{
	for (int i = 0; i < function_count; i++)
		if (sizes[i].function == function)
			return &sizes[i];
	if (function_count == MAX_FUNCTIONS)
		ereport(ERROR, errcode(ERRCODE_STATEMENT_TOO_COMPLEX),
				errmsg("the statement uses too many different functions"));
	sizes[function_count] = (Sizes){function};
	return &sizes[function_count++];
}

static void
note_size(Oid function, uint32 position, uint64 size)
{
	uint64 *largest = sizes_of(function)->largest;

	position = Min(position, POSITIONS - 1);
	if (size <= largest[position])
		return;
	for (uint32 other = 0; other < POSITIONS; other++)
		if (other != position && size * largest[other] > MAX_SIZE_PRODUCT)
			ereport(
				ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("two arguments of %s() are too large together",
					   get_func_name(function)),
				errhint("Search for a shorter value, or in a shorter one."));
	largest[position] = size;
}

static uint64
size_of(Datum value, bool isnull)
{
	return isnull ? 0 : toast_raw_datum_size(value) - VARHDRSZ;
}

/* The size of a number, an address or a range does not drive the time. */
static bool
may_be_large(const Node *operand)
{
	Oid type = exprType(operand);
	TYPCATEGORY category;

	if (get_typlen(type) != -1)
		return false;
	if (IsA(operand, Const))
		return size_of(((Const *) operand)->constvalue,
					   ((Const *) operand)->constisnull) > MAX_SMALL_CONSTANT;
	category = TypeCategory(type);
	return category != TYPCATEGORY_NUMERIC && category != TYPCATEGORY_NETWORK &&
		   category != TYPCATEGORY_RANGE;
}

static Expr *
measured(Expr *operand, Oid function, int position, int condition)
{
	Oid collation = exprCollation((Node *) operand);

	return (Expr *) make_private_call(
		"measured", exprType((Node *) operand), collation,
		list_make4(operand,
				   make_typed_const(OIDOID, ObjectIdGetDatum(function)),
				   make_int4_const(position), make_int4_const(condition)));
}

/* The table that has all of the operand's columns, or NULL. */
static const RangeTblEntry *
table_of(Node *operand, const Query *query, int *varno)
{
	const RangeTblEntry *source;
	ListCell *cell;

	*varno = 0;
	foreach(cell, pull_vars_of_level(operand, 0))
	{
		const Var *column = lfirst(cell);

		if (!IsA(column, Var) || (*varno != 0 && column->varno != *varno))
			return NULL;
		*varno = column->varno;
	}
	if (*varno < 1 || *varno > list_length(query->rtable))
		return NULL;

	/* ON CONFLICT's "excluded" is a composite type, whose row is not stored. */
	source = rt_fetch(*varno, query->rtable);
	return source->rtekind == RTE_RELATION &&
				   source->relkind != RELKIND_COMPOSITE_TYPE
			   ? source
			   : NULL;
}

static bool
contains(Node *node, void *part)
{
	return node != NULL &&
		   (equal(node, part) || expression_tree_walker(node, contains, part));
}

/* The part's columns are those of range table entry 1. */
static bool
index_has_part(Oid index_oid, Node *part)
{
	Relation index = index_open(index_oid, AccessShareLock);
	bool has_part =
		contains((Node *) RelationGetIndexExpressions(index), part) ||
		contains((Node *) RelationGetIndexPredicate(index), part);

	for (int i = 0; IsA(part, Var) && i < index->rd_index->indnkeyatts; i++)
		has_part |=
			index->rd_index->indkey.values[i] == ((Var *) part)->varattno;
	index_close(index, AccessShareLock);
	return has_part;
}

/* Is it part of the keys or the predicate of one of its table's indexes? */
static bool
is_indexed(Node *expression, const Query *query)
{
	int varno;
	const RangeTblEntry *source = table_of(expression, query, &varno);
	Relation table;
	bool found = false;
	Node *part;
	ListCell *cell;

	if (source == NULL)
		return false;

	part = copyObjectImpl(IsA(expression, RelabelType)
							  ? (Node *) ((RelabelType *) expression)->arg
							  : expression);
	ChangeVarNodes(part, varno, 1, 0);
	table = relation_open(source->relid, AccessShareLock);
	foreach(cell, RelationGetIndexList(table))
		found = found || index_has_part(lfirst_oid(cell), part);
	relation_close(table, AccessShareLock);
	return found;
}

/*
 * An operator is InvalidOid for a call by name. A leakproof function only
 * compares, and may run on hidden rows, whose sizes must not show.
 */
static bool
is_safe_at_any_size(Oid function, Oid operator_id)
{
	if (get_func_leakproof(function))
		return true;
	if (!OidIsValid(operator_id))
		return is_listed(safe_functions, get_func_name(function));
	return is_listed(safe_operators, get_opname(operator_id)) ||
		   (operator_id >= FirstNormalObjectId &&
			is_listed(safe_extension_operators, get_opname(operator_id)));
}

static int *
location_of_operator(Node *node)
{
	if (IsA(node, OpExpr))
		return &((OpExpr *) node)->location;
	return IsA(node, ScalarArrayOpExpr)
			   ? &((ScalarArrayOpExpr *) node)->location
			   : NULL;
}

static int
condition_number(Node *node)
{
	const int *location = location_of_operator(node);

	return location != NULL ? Min(*location, NO_CONDITION) : NO_CONDITION;
}

/*
 * The query is NULL when walking a plan. A call that is part of an index was
 * written by the table's owner, and is left alone.
 */
static void
measure_call(Node *call, const Query *query)
{
	Oid operator_id = InvalidOid;
	List *operands = NIL; /* of Expr ** */
	List *arguments;
	Oid function;
	ListCell *cell;

	if (IsA(call, FuncExpr))
		arguments = ((FuncExpr *) call)->args;
	else if (IsA(call, OpExpr))
	{
		operator_id = ((OpExpr *) call)->opno;
		arguments = ((OpExpr *) call)->args;
	}
	else if (IsA(call, ScalarArrayOpExpr))
	{
		operator_id = ((ScalarArrayOpExpr *) call)->opno;
		arguments = ((ScalarArrayOpExpr *) call)->args;
	}
	else
		return;

	function = OidIsValid(operator_id) ? get_opcode(operator_id)
									   : ((FuncExpr *) call)->funcid;
	if (list_length(arguments) < 2 ||
		is_safe_at_any_size(function, operator_id))
		return;

	foreach(cell, arguments)
	{
		Expr **operand = IsA(lfirst(cell), NamedArgExpr)
							 ? &lfirst_node(NamedArgExpr, cell)->arg
							 : (Expr **) &lfirst(cell);

		if (may_be_large((Node *) *operand))
			operands = lappend(operands, (void *) operand);
	}
	if (list_length(operands) < 2 || (query != NULL && is_indexed(call, query)))
		return;

	foreach(cell, operands)
	{
		Expr **operand = (Expr **) lfirst(cell);

		*operand = measured(*operand, function, foreach_current_index(cell),
							condition_number(call));
	}
}

static bool
number_conditions(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (location_of_operator(node) != NULL)
		*location_of_operator(node) = --last_condition;
	return (IsA(node, FromExpr) || IsA(node, JoinExpr) || IsA(node, List) ||
			is_andclause(node) || is_orclause(node)) &&
		   expression_tree_walker(node, number_conditions, context);
}

/* Operands come first, so that the walk does not meet what it has added. */
static bool
measure_node(Node *node, void *query)
{
	if (node == NULL)
		return false;
	CHECK_FOR_INTERRUPTS();
	if (IsA(node, Query))
	{
		(void) number_conditions((Node *) ((Query *) node)->jointree, NULL);
		return query_tree_walker((Query *) node, measure_node, node, 0);
	}

	(void) expression_tree_walker(node, measure_node, query);
	if (!measure_json_path(node))
		measure_call(node, query);
	else if (location_of_operator(node) != NULL)
		*location_of_operator(node) = NO_CONDITION;
	return false;
}

void
measure_operands(Query *query)
{
	function_count = 0;
	last_condition = NO_CONDITION;
	forget_json_paths();
	(void) measure_node((Node *) query, NULL);
}

static bool
measure_conditions(Node *node, void *context)
{
	if (node == NULL || condition_number(node) == NO_CONDITION)
		return expression_tree_walker(node, measure_conditions, context);

	/* Plan nodes may share it. */
	*location_of_operator(node) = NO_CONDITION;
	measure_call(node, NULL);
	return false;
}

/* A condition on a table ends up as a filter, a join's filter or a recheck. */
static void
measure_plan(Plan *plan)
{
	List *conditions = NIL;
	List *children = NIL;
	ListCell *cell;

	check_stack_depth();
	if (plan == NULL)
		return;

	if (IsA(plan, IndexScan))
		conditions = ((IndexScan *) plan)->indexqualorig;
	else if (IsA(plan, IndexOnlyScan))
		conditions = ((IndexOnlyScan *) plan)->recheckqual;
	else if (IsA(plan, BitmapHeapScan))
		conditions = ((BitmapHeapScan *) plan)->bitmapqualorig;
	else if (IsA(plan, NestLoop) || IsA(plan, HashJoin) || IsA(plan, MergeJoin))
		conditions = ((Join *) plan)->joinqual;
	else if (IsA(plan, Append))
		children = ((Append *) plan)->appendplans;
	else if (IsA(plan, MergeAppend))
		children = ((MergeAppend *) plan)->mergeplans;
	else if (IsA(plan, CustomScan))
		children = ((CustomScan *) plan)->custom_plans;
	else if (IsA(plan, SubqueryScan))
		measure_plan(((SubqueryScan *) plan)->subplan);

	(void) measure_conditions((Node *) plan->qual, NULL);
	(void) measure_conditions((Node *) conditions, NULL);
	measure_plan(plan->lefttree);
	measure_plan(plan->righttree);
	foreach(cell, children)
		measure_plan(lfirst(cell));
}

PlannedStmt *
plan_measured(Query *query, const char *sql)
{
	PlannedStmt *statement = pg_plan_query(query, sql, 0, NULL);
	ListCell *cell;

	measure_plan(statement->planTree);
	foreach(cell, statement->subplans)
		measure_plan(lfirst(cell));
	return statement;
}

PG_FUNCTION_INFO_V1(wicket_measured);
Datum
wicket_measured(PG_FUNCTION_ARGS)
{
	/* Any client may call it, with a value of any type. */
	if (fcinfo->flinfo->fn_extra == NULL &&
		get_typlen(get_fn_expr_argtype(fcinfo->flinfo, ARGUMENT_VALUE)) != -1)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("the value must be of variable length"));
	fcinfo->flinfo->fn_extra = sizes;

	note_size(PG_GETARG_OID(ARGUMENT_FUNCTION),
			  PG_GETARG_UINT32(ARGUMENT_POSITION),
			  size_of(PG_GETARG_DATUM(ARGUMENT_VALUE), false));
	return PG_GETARG_DATUM(ARGUMENT_VALUE);
}

static bool
has_condition(Node *node, void *number)
{
	CHECK_FOR_INTERRUPTS();
	return node != NULL &&
		   (condition_number(node) == *(int *) number ||
			expression_tree_walker(node, has_condition, number));
}

/*
 * The planner asks again for each child, which has indexes of its own. And
 * convert_EXISTS_to_ANY() asks about a subquery's condition with the outer
 * query's tables, so we check whose it is.
 */
static bool
may_search_index(const PlannerInfo *root, Node *operand, int condition)
{
	return root != NULL && condition < NO_CONDITION &&
		   has_condition((Node *) root->parse->jointree, &condition) &&
		   is_indexed(operand, root->parse);
}

static Node *
simplify(PlannerInfo *root, List *arguments)
{
	Node *value = list_nth(arguments, ARGUMENT_VALUE);
	Datum given[ARGUMENT_COUNT];

	for (int i = ARGUMENT_FUNCTION; i < ARGUMENT_COUNT; i++)
	{
		if (!IsA(list_nth(arguments, i), Const))
			return NULL;
		given[i] = list_nth_node(Const, arguments, i)->constvalue;
	}
	if (get_typlen(exprType(value)) != -1 ||
		!(IsA(value, Const) ||
		  may_search_index(root, value,
						   DatumGetInt32(given[ARGUMENT_CONDITION]))))
		return NULL;

	note_size(DatumGetObjectId(given[ARGUMENT_FUNCTION]),
			  DatumGetUInt32(given[ARGUMENT_POSITION]),
			  IsA(value, Const) ? size_of(((Const *) value)->constvalue,
										  ((Const *) value)->constisnull)
								: INDEXED_SIZE);
	return value;
}

PG_FUNCTION_INFO_V1(wicket_measured_support);
Datum
wicket_measured_support(PG_FUNCTION_ARGS)
{
	SupportRequestSimplify *request =
		(SupportRequestSimplify *) PG_GETARG_POINTER(0);

	PG_RETURN_POINTER(IsA(request, SupportRequestSimplify)
						  ? simplify(request->root, request->fcall->args)
						  : NULL);
}
