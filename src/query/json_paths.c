/*
 * json_paths.c
 *		Refuses a JSON path that would compare too many pairs of items.
 *
 * The jsonpath executor checks for interrupts at each step, but not while it
 * compares each item of one sequence with each of another, as in $[*] > $[*].
 * So what such a path reads goes through measured_json(), which bounds the
 * lengths of both sides by the arrays that they could reach. Other paths are
 * left alone.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/jsonpath.h"
#include "utils/lsyscache.h"

#include "core/compat.h"
#include "core/jsonb_utils.h"
#include "core/make_nodes.h"
#include "core/objects.h"
#include "query/json_paths.h"
#include "query/statement.h"

/*
 * This many take a second or two. Each kB of the longest string counts as
 * another pair.
 */
#define MAX_PAIRS ((double) (1 << 25))
#define BYTES_PER_PAIR 1024
#define NUMERIC_SLOWNESS 16

#define COMPARISONS 64

/* Upper bounds on a value's parts, each at least 1. */
typedef struct Shape
{
	double items;
	double widest; /* array or object */
	double root_array;
	double inner_array; /* directly in another */
	double keyed_array; /* under the key that was asked for */
	double scalar_bytes;
} Shape;

typedef struct Walk
{
	Jsonb *value; /* NULL for a scalar */
	Shape shape;
	bool is_lax;
	bool is_variable; /* as in PASSING, and not an object of variables */
	bool has_pairs;	  /* keyvalue() puts any array under another key */
	int comparisons;
} Walk;

/*
 * The maximum so far, since a document and its variables are measured
 * separately.
 */
static struct
{
	double sides[COMPARISONS][2];
	double scalar_bytes;
} longest;

static Shape
shape_of(Jsonb *value, const char *key, int key_length)
{
	JsonbIterator *parts = value ? JsonbIteratorInit(&value->root) : NULL;
	JsonbIteratorToken token;
	Shape shape = {1, 1, 1, 1, 1, 1};
	double *place = &shape.root_array; /* for an array that begins next */
	JsonbValue part;

	while ((token = JsonbIteratorNext(&parts, &part, false)) != WJB_DONE)
	{
		CHECK_FOR_INTERRUPTS();
		shape.items++;
		if (token == WJB_BEGIN_ARRAY)
		{
			*place = Max(*place, part.val.array.nElems);
			shape.widest = Max(shape.widest, part.val.array.nElems);
		}
		else if (token == WJB_BEGIN_OBJECT)
			shape.widest = Max(shape.widest, part.val.object.nPairs);
		else if (part.type == jbvString)
			shape.scalar_bytes = Max(shape.scalar_bytes, part.val.string.len);
		else if (part.type == jbvNumeric)
			shape.scalar_bytes =
				Max(shape.scalar_bytes,
					NUMERIC_SLOWNESS * VARSIZE_ANY(part.val.numeric));

		if (token != WJB_KEY)
			place = &shape.inner_array;
		else if (key != NULL && part.val.string.len == key_length &&
				 memcmp(part.val.string.val, key, key_length) == 0)
			place = &shape.keyed_array;
		else
			place = &shape.widest;
	}
	return shape;
}

static double
array_under_key(const Walk *walk, JsonPathItem *step)
{
	int32 length;
	const char *key = jspGetString(step, &length);

	if (walk->has_pairs && strcmp(key, "value") == 0)
		return walk->shape.widest;
	return walk->shape.widest > 1
			   ? shape_of(walk->value, key, length).keyed_array
			   : 1;
}

static bool
is_short_literal(const JsonPathItem *item)
{
	return jspIsScalar(item->type) && !jspHasNext(item) &&
		   (item->type == jpiString
				? item->content.value.datalen <= BYTES_PER_PAIR
				: item->type != jpiNumeric ||
					  NUMERIC_SLOWNESS * VARSIZE(item->content.value.data) <=
						  BYTES_PER_PAIR);
}

static double sequence_length(Walk *walk, JsonPathItem *step);

static void
check_comparison(Walk *walk, JsonPathItem *comparison)
{
	JsonPathItem left;
	JsonPathItem right;
	double left_length;
	double right_length;
	double *sides;

	jspGetLeftArg(comparison, &left);
	jspGetRightArg(comparison, &right);
	left_length = sequence_length(walk, &left);
	right_length = sequence_length(walk, &right);
	if (is_short_literal(&left) || is_short_literal(&right))
		return;

	sides = longest.sides[walk->comparisons++ % COMPARISONS];
	sides[0] = Max(sides[0], left_length);
	sides[1] = Max(sides[1], right_length);
	if (sides[0] * sides[1] * (1 + longest.scalar_bytes / BYTES_PER_PAIR) >
		MAX_PAIRS)
		ereport(
			ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("a JSON path compares two sequences that are too long"),
			errhint(
				"Compare with a single value, or join the arrays' elements."));
}

/*
 * How many items the step can make of one. An array that it yields counts as
 * its elements, since the next step or the comparison may unwrap it.
 */
static double
step_factor(Walk *walk, JsonPathItem *step)
{
	const Shape *shape = &walk->shape;
	JsonPathItem first;
	JsonPathItem second;

	switch (step->type)
	{
		case jpiRoot:
			return walk->is_variable ? 1 : shape->root_array;
		case jpiVariable:
			return walk->is_variable ? shape->root_array
									 : array_under_key(walk, step);
		case jpiKey:
			return array_under_key(walk, step);
		case jpiCurrent:
			/* A lax filter has unwrapped it once. A strict key never does. */
			if (walk->is_lax)
				return shape->inner_array;
			return !jspGetNext(step, &first) || first.type == jpiKey
					   ? 1
					   : shape->widest;
		case jpiAnyArray:
			return shape->inner_array;
		case jpiAnyKey:
			return shape->widest * shape->widest;
		case jpiKeyValue:
			walk->has_pairs = true;
			return shape->widest;
		case jpiAny:
			return shape->items * shape->widest;
		case jpiIndexArray:
			for (int i = 0; i < step->content.array.nelems; i++)
			{
				if (jspGetArraySubscript(step, &first, &second, i))
					(void) sequence_length(walk, &second);
				(void) sequence_length(walk, &first);
			}
			return step->content.array.nelems * shape->inner_array;
		case jpiPlus:
		case jpiMinus:
			jspGetArg(step, &first);
			return sequence_length(walk, &first);

		case jpiFilter:
		case jpiExists:
		case jpiNot:
		case jpiIsUnknown:
			jspGetArg(step, &first);
			(void) sequence_length(walk, &first);
			return step->type == jpiFilter ? shape->inner_array : 1;
		case jpiLikeRegex:
			jspInitByBuffer(&first, step->base, step->content.like_regex.expr);
			(void) sequence_length(walk, &first);
			return 1;
		case jpiAnd:
		case jpiOr:
		case jpiAdd:
		case jpiSub:
		case jpiMul:
		case jpiDiv:
		case jpiMod:
			jspGetLeftArg(step, &first);
			jspGetRightArg(step, &second);
			(void) sequence_length(walk, &first);
			(void) sequence_length(walk, &second);
			return 1;
		case jpiEqual:
		case jpiNotEqual:
		case jpiLess:
		case jpiGreater:
		case jpiLessOrEqual:
		case jpiGreaterOrEqual:
		case jpiStartsWith:
			check_comparison(walk, step);
			return 1;
		default:
			/* A literal, or a method that gives one scalar for each item. */
			return 1;
	}
}

static double
sequence_length(Walk *walk, JsonPathItem *step)
{
	JsonPathItem next;
	double factor;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	factor = step_factor(walk, step);
	return jspGetNext(step, &next) ? factor * sequence_length(walk, &next)
								   : factor;
}

/* Returns whether the path compares two sequences at all. */
static bool
check_path(Datum datum, Jsonb *value, bool is_variable)
{
	JsonPath *path = DatumGetJsonPathP(datum);
	Walk walk = {value, shape_of(value, NULL, 0),
				 (path->header & JSONPATH_LAX) != 0, is_variable};
	JsonPathItem first;

	longest.scalar_bytes =
		Max(longest.scalar_bytes, Max(walk.shape.scalar_bytes, VARSIZE(path)));
	jspInit(&first, path);
	(void) sequence_length(&walk, &first);
	return walk.comparisons > 0;
}

static void
refuse_unmeasured(Datum path)
{
	if (check_path(path, NULL, false))
		refuse_statement(
			"Write the path as a literal, outside NESTED, or compare in WHERE.",
			"a JSON path cannot compare two sequences here");
}

/* The value is a path that was computed, or else what the given path reads. */
PG_FUNCTION_INFO_V1(wicket_measured_json);
Datum
wicket_measured_json(PG_FUNCTION_ARGS)
{
	Oid type = getBaseType(get_fn_expr_argtype(fcinfo->flinfo, 0));
	Datum value = PG_GETARG_DATUM(0);
	Jsonb *document = NULL;

	if (type == JSONPATHOID)
		refuse_unmeasured(value);
	else if (type == JSONBOID)
		document = DatumGetJsonbP(value);
	else if (type == JSONOID)
		document = DatumGetJsonbP(parse_jsonb(TextDatumGetCString(value)));
	else if (get_typlen(type) == -1)
		longest.scalar_bytes =
			Max(longest.scalar_bytes,
				NUMERIC_SLOWNESS * toast_raw_datum_size(value));
	(void) check_path(PG_GETARG_DATUM(1), document, PG_GETARG_BOOL(2));
	return value;
}

static void
measure(Node **value, Node *path, bool is_variable)
{
	Oid collation = exprCollation(*value);

	*value = (Node *) make_private_call(
		"measured_json", exprType(*value), collation,
		list_make3(*value, path, makeBoolConst(is_variable, false)));
}

/* The inputs are a list of Node **. */
static void
measure_inputs(Node **path, const List *inputs, const List *variables)
{
	const Const *literal = (const Const *) *path;
	ListCell *cell;

	if (!IsA(literal, Const))
		measure(path,
				(Node *) make_typed_const(
					JSONPATHOID,
					DirectFunctionCall1(jsonpath_in, CStringGetDatum("$"))),
				false);
	else if (!literal->constisnull &&
			 check_path(literal->constvalue, NULL, false))
	{
		foreach(cell, inputs)
			measure((Node **) lfirst(cell), *path, false);
		foreach(cell, variables)
			measure((Node **) &lfirst(cell), *path, true);
	}
}

static bool
measure_arguments(List *arguments)
{
	List *inputs = NIL;
	Node **path = NULL;
	ListCell *cell;

	foreach(cell, arguments)
	{
		Node **argument = IsA(lfirst(cell), NamedArgExpr)
							  ? (Node **) &lfirst_node(NamedArgExpr, cell)->arg
							  : (Node **) &lfirst(cell);

		if (exprType(*argument) == JSONPATHOID)
			path = argument;
		else if (exprType(*argument) == JSONBOID)
			inputs = lappend(inputs, (void *) argument);
	}
	if (path == NULL || inputs == NIL)
		return false;
	measure_inputs(path, inputs, NIL);
	return true;
}

#if HAS_SQL_JSON_QUERIES
/* A NESTED path reads its parent's items, which no expression gives. */
static void
check_nested_paths(const JsonTablePlan *plan)
{
	check_stack_depth();
	if (plan == NULL)
		return;
	if (IsA(plan, JsonTablePathScan))
	{
		refuse_unmeasured(
			((JsonTablePathScan *) plan)->path->value->constvalue);
		check_nested_paths(((JsonTablePathScan *) plan)->child);
		return;
	}
	check_nested_paths(((JsonTableSiblingJoin *) plan)->lplan);
	check_nested_paths(((JsonTableSiblingJoin *) plan)->rplan);
}

static void
measure_query(JsonExpr *query, List *variables)
{
	measure_inputs(&query->path_spec,
				   list_make1((void *) &query->formatted_expr), variables);
}
#endif

bool
measure_json_path(Node *node)
{
#if HAS_SQL_JSON_QUERIES
	if (IsA(node, JsonExpr) && ((JsonExpr *) node)->op != JSON_TABLE_OP)
		measure_query((JsonExpr *) node, ((JsonExpr *) node)->passing_values);
	if (IsA(node, TableFunc))
	{
		TableFunc *table = (TableFunc *) node;

		measure_query(castNode(JsonExpr, table->docexpr),
					  table->passingvalexprs);
		check_nested_paths(castNode(JsonTablePathScan, table->plan)->child);
	}
#endif
	if (IsA(node, ScalarArrayOpExpr) &&
		get_base_element_type(exprType(
			lsecond(((ScalarArrayOpExpr *) node)->args))) == JSONPATHOID)
		refuse_statement("Join the paths with OR.",
						 "an array of JSON paths is not allowed here");
	return (IsA(node, FuncExpr) &&
			measure_arguments(((FuncExpr *) node)->args)) ||
		   (IsA(node, OpExpr) && measure_arguments(((OpExpr *) node)->args));
}

void
forget_json_paths(void)
{
	memset(&longest, 0, sizeof(longest));
}
