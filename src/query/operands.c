/*
 * operands.c
 *		Refuses a call that could outlast the timeout without noticing it.
 *
 * A function stops for a cancel only if it looks for one. Many that take two
 * values never do, and take time in proportion to the product of their sizes:
 * LIKE, strpos(), translate(), && on arrays. On values that fit in the memory
 * cap, that is days.
 *
 * So each such operand goes through measured(), which returns it unchanged and
 * keeps the largest size that the function has had in that place. It raises
 * once two of those multiply to too much, in whatever order they are evaluated.
 * The planner removes it from a constant, and from what an index could serve.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "access/genam.h"
#include "access/relation.h"
#include "catalog/pg_class.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "nodes/pathnodes.h"
#include "nodes/supportnodes.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "core/objects.h"
#include "query/allow_list.h"
#include "query/operands.h"

/* The slowest function takes a few seconds over this many pairs of bytes. */
#define MAX_SIZE_PRODUCT ((uint64) 1 << 30)

/* A constant this small needs no limit beyond the cap on memory. */
#define MAX_SMALL_CONSTANT 16

/* What an indexed value counts as. Two of them are within the limit. */
#define INDEXED_SIZE ((uint64) 1 << 15)

/* Later arguments share the last place, and so are not paired with each other.
 */
#define PLACES 4
#define MAX_FUNCTIONS 256

enum
{
	ARGUMENT_VALUE,
	ARGUMENT_FUNCTION,
	ARGUMENT_PLACE,
	ARGUMENT_MAY_BE_KEY,
	ARGUMENT_COUNT
};

typedef struct Sizes
{
	Oid function;
	uint64 largest[PLACES];
} Sizes;

/* These take linear time, or look for a cancel. */
static const char prompt_operators[] =
	" = <> < <= > >= || -> ->> #> #>> ~ ~* !~ !~* @@ ";
static const char prompt_functions[] =
	" array_append array_cat array_prepend concat concat_ws format json_build_array json_build_object"
	" jsonb_build_array jsonb_build_object jsonb_extract_path jsonb_extract_path_text jsonb_insert jsonb_set regexp_replace ";

static Sizes sizes[MAX_FUNCTIONS];
static int function_count = 0;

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
note_size(Oid function, uint32 place, uint64 size)
{
	uint64 *largest = sizes_of(function)->largest;

	place = Min(place, PLACES - 1);
	if (size <= largest[place])
		return;
	for (uint32 other = 0; other < PLACES; other++)
		if (other != place && size * largest[other] > MAX_SIZE_PRODUCT)
			ereport(
				ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("two arguments of %s() are too large together",
					   get_func_name(function)),
				errhint("Search for a shorter value, or in a shorter one."));
	largest[place] = size;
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
	bool is_preferred;
	char category;

	if (get_typlen(type) != -1)
		return false;
	if (IsA(operand, Const))
		return size_of(((Const *) operand)->constvalue,
					   ((Const *) operand)->constisnull) > MAX_SMALL_CONSTANT;
	get_type_category_preferred(type, &category, &is_preferred);
	return category != TYPCATEGORY_NUMERIC && category != TYPCATEGORY_NETWORK &&
		   category != TYPCATEGORY_RANGE;
}

static Expr *
measured(Expr *operand, Oid function, int place, bool may_be_key)
{
	Oid collation = exprCollation((Node *) operand);

	return (Expr *) makeFuncExpr(
		private_function_oid("measured", ARGUMENT_COUNT),
		exprType((Node *) operand),
		list_make4(operand,
				   makeConst(OIDOID, -1, InvalidOid, sizeof(Oid),
							 ObjectIdGetDatum(function), false, true),
				   makeConst(INT4OID, -1, InvalidOid, sizeof(int32),
							 Int32GetDatum(place), false, true),
				   makeBoolConst(may_be_key, false)),
		collation, collation, COERCE_EXPLICIT_CALL);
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

/*
 * An operator is InvalidOid for a call by name. convert_EXISTS_to_ANY()
 * simplifies a subquery's condition against the outer query's tables, so
 * directly under EXISTS we check here that an operand is stored.
 */
static void
measure_call(Oid function, Oid operator_id, List *arguments,
			 const Query *exists)
{
	List *operands = NIL; /* of Expr ** */
	ListCell *cell;

	if (list_length(arguments) < 2 ||
		(OidIsValid(operator_id)
			 ? is_listed(prompt_operators, get_opname(operator_id))
			 : is_listed(prompt_functions, get_func_name(function))))
		return;

	foreach(cell, arguments)
	{
		Expr **operand = IsA(lfirst(cell), NamedArgExpr)
							 ? &lfirst_node(NamedArgExpr, cell)->arg
							 : (Expr **) &lfirst(cell);

		if (may_be_large((Node *) *operand))
			operands = lappend(operands, (void *) operand);
	}
	foreach(cell, list_length(operands) > 1 ? operands : NIL)
	{
		Expr **operand = (Expr **) lfirst(cell);
		int varno;
		bool may_be_key = OidIsValid(operator_id) &&
						  (exists == NULL ||
						   table_of((Node *) *operand, exists, &varno) != NULL);

		*operand = measured(*operand, function, foreach_current_index(cell),
							may_be_key);
	}
}

/* Operands come first, so that the walk does not meet what it has added. */
static bool
measure_node(Node *node, void *exists)
{
	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, measure_node, NULL, 0);
	if (IsA(node, SubLink) && ((SubLink *) node)->subLinkType == EXISTS_SUBLINK)
	{
		Query *subquery = castNode(Query, ((SubLink *) node)->subselect);

		return query_tree_walker(subquery, measure_node, subquery, 0);
	}

	(void) expression_tree_walker(node, measure_node, exists);
	if (IsA(node, FuncExpr))
		measure_call(((FuncExpr *) node)->funcid, InvalidOid,
					 ((FuncExpr *) node)->args, exists);
	else if (IsA(node, OpExpr))
		measure_call(get_opcode(((OpExpr *) node)->opno),
					 ((OpExpr *) node)->opno, ((OpExpr *) node)->args, exists);
	else if (IsA(node, ScalarArrayOpExpr))
		measure_call(get_opcode(((ScalarArrayOpExpr *) node)->opno),
					 ((ScalarArrayOpExpr *) node)->opno,
					 ((ScalarArrayOpExpr *) node)->args, exists);
	return false;
}

void
measure_operands(Query *query)
{
	function_count = 0;
	(void) measure_node((Node *) query, NULL);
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
			  PG_GETARG_UINT32(ARGUMENT_PLACE),
			  size_of(PG_GETARG_DATUM(ARGUMENT_VALUE), false));
	return PG_GETARG_DATUM(ARGUMENT_VALUE);
}

/* The key's columns are those of range table entry 1. */
static bool
index_has_key(Oid index_oid, Node *key)
{
	Relation index = index_open(index_oid, AccessShareLock);
	bool has_key = list_member(RelationGetIndexExpressions(index), key);

	for (int i = 0; IsA(key, Var) && i < index->rd_index->indnkeyatts; i++)
		has_key |= index->rd_index->indkey.values[i] == ((Var *) key)->varattno;
	index_close(index, AccessShareLock);
	return has_key;
}

/* The planner asks again for each child, which has indexes of its own. */
static bool
is_indexed(PlannerInfo *root, Node *operand)
{
	int varno;
	const RangeTblEntry *source =
		root != NULL ? table_of(operand, root->parse, &varno) : NULL;
	Relation table;
	bool found = false;
	Node *key;
	ListCell *cell;

	if (source == NULL)
		return false;

	key = copyObjectImpl(IsA(operand, RelabelType)
							 ? (Node *) ((RelabelType *) operand)->arg
							 : operand);
	ChangeVarNodes(key, varno, 1, 0);
	table = relation_open(source->relid, AccessShareLock);
	foreach(cell, RelationGetIndexList(table))
		found = found || index_has_key(lfirst_oid(cell), key);
	relation_close(table, AccessShareLock);
	return found;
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
		!(IsA(value, Const) || (DatumGetBool(given[ARGUMENT_MAY_BE_KEY]) &&
								is_indexed(root, value))))
		return NULL;

	note_size(DatumGetObjectId(given[ARGUMENT_FUNCTION]),
			  DatumGetUInt32(given[ARGUMENT_PLACE]),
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
