/*
 * group_index.c
 *		Lets the planner answer can(permission, column) from an index.
 *
 * For a bound actor the predicate means "column = ANY (the actor's groups)".
 * We show the planner that form while it builds a second round of index paths,
 * so that its own code handles every kind and shape of index, and then put the
 * predicate back. The array is computed when the scan starts, so the plan is
 * right for any bound actor. It is not right for the operator, who also sees
 * rows of no group, and plans.c keeps it from the operator.
 *
 * The predicate of the extension's own tables, holds(), is handled the same
 * way. It is ORed with their other policies, so the plan is a BitmapOr.
 *
 * A corpus predicate only implies its array test, so it stays in the filter.
 * For some actors it implies ranges of the URI too, which get a third round.
 *
 * The actor at planning time affects only the estimates. When one with a very
 * different number of groups is bound, cached plans are made again.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_class.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"
#include "port/pg_bitutils.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "access/actor_groups.h"
#include "access/group_index.h"
#include "access/predicate.h"
#include "core/actor.h"
#include "core/make_nodes.h"
#include "core/plans.h"

/* Finding, pinning and locking a cached page, in tuple costs. */
#define COST_PER_PAGE_VISIT 3

/*
 * Actors share plans while their group counts differ by at most so many bits.
 */
#define MAX_SIZE_DIFFERENCE 3

/* The least and the greatest actor_size() that cached plans were made for. */
static int smallest_planned = PG_INT16_MAX;
static int largest_planned = PG_INT16_MIN;

static BindingHook next_binding_hook;
static PredicateSupportHook next_support_hook;
static set_rel_pathlist_hook_type next_pathlist_hook;

/* A predicate, and one of the indexable tests that replace it. */
typedef struct Substitute
{
	RestrictInfo *predicate;
	Expr *test;
} Substitute;

/* A predicate, and the narrower tests that take its array test's place. */
typedef struct Ranges
{
	Expr *predicate;
	List *tests;
} Ranges;

typedef struct Substitution
{
	PlannerInfo *root;
	RestrictInfo *restriction; /* a predicate, or an OR with some */
	Oid collation;
	List *ranges;
	List *substitutes;
} Substitution;

ImplicationHooks implication_hooks;

static int
actor_size(void)
{
	return pg_leftmost_one_pos32(estimate_group_count(
		actor_current(), BUILT_IN_PERMISSION(PERMISSION_READ)));
}

static void
invalidate_plans_for_other_sizes(bool is_bound)
{
	int size;

	next_binding_hook(is_bound);
	if (!is_bound || smallest_planned > largest_planned)
		return;
	size = actor_size();
	if (Max(size - smallest_planned, largest_planned - size) >
		MAX_SIZE_DIFFERENCE)
	{
		invalidate_marked_plans(PLAN_TUNED_TO_ACTOR);
		smallest_planned = PG_INT16_MAX;
		largest_planned = PG_INT16_MIN;
	}
}

static void
mark_tuned_to_actor(PlannerInfo *root)
{
	int size = actor_size();

	smallest_planned = Min(smallest_planned, size);
	largest_planned = Max(largest_planned, size);
	plan_mark(root, PLAN_TUNED_TO_ACTOR);
}

bool
is_group_predicate(Oid function_oid)
{
	return is_function(function_oid, wicket_can) ||
		   is_function(function_oid, wicket_holds) ||
		   is_function(function_oid, wicket_can_uuid) ||
		   is_function(function_oid, wicket_can_int4) ||
		   is_function(function_oid, wicket_can_int8);
}

/*
 * A predicate's last argument is the column, and one before it the permission.
 */
static Expr *
permission_argument(const List *arguments)
{
	if (list_length(arguments) > 1)
		return linitial(arguments);
	return (Expr *) make_typed_const(TEXTOID,
									 CStringGetTextDatum(IMPLIED_PERMISSION));
}

static uint32
count_groups(const Expr *permission_name)
{
	const Const *name = (const Const *) permission_name;
	Permission permission = {PERMISSION_READ};

	if (IsA(name, Const) && !name->constisnull)
		permission = permission_named(bytes_of_datum(name->constvalue));
	return estimate_group_count(actor_current(), &permission);
}

static Node *
support_group_predicate(Node *node)
{
	SupportRequestSelectivity *request = (SupportRequestSelectivity *) node;

	if (!IsA(node, SupportRequestSelectivity) ||
		!is_group_predicate(request->funcid))
		return next_support_hook(node);
	request->selectivity =
		selectivity_of_values(request, llast(request->args),
							  count_groups(permission_argument(request->args)));
	return node;
}

/* Unlike wicket_predicate_support(), it lets a plan start with no actor. */
PG_FUNCTION_INFO_V1(wicket_holds_support);
Datum
wicket_holds_support(PG_FUNCTION_ARGS)
{
	PG_RETURN_POINTER(support_group_predicate((Node *) PG_GETARG_POINTER(0)));
}

static double
estimate_all_groups(void)
{
	HeapTuple tuple = SearchSysCache1(
		RELOID,
		ObjectIdGetDatum(wicket_relation_oid(PUBLIC_SCHEMA, "agent_groups")));
	double rows = 0;

	if (HeapTupleIsValid(tuple))
	{
		rows = ((Form_pg_class) GETSTRUCT(tuple))->reltuples;
		ReleaseSysCache(tuple);
	}
	return rows > 0 ? rows : DEFAULT_NUM_DISTINCT;
}

/* The planner assumes ten elements in any array that it cannot see. */
PG_FUNCTION_INFO_V1(wicket_actor_groups_support);
Datum
wicket_actor_groups_support(PG_FUNCTION_ARGS)
{
	SupportRequestCost *request = (SupportRequestCost *) PG_GETARG_POINTER(0);
	uint32 groups;

	if (!IsA(request, SupportRequestCost) || request->node == NULL)
		PG_RETURN_POINTER(NULL);

	groups = count_groups(linitial(castNode(FuncExpr, request->node)->args));
	request->startup = 0;
	request->per_tuple =
		(groups == EVERY_GROUP ? estimate_all_groups() : groups) *
		COST_PER_ARRAY_KEY * cpu_operator_cost;
	PG_RETURN_POINTER(request);
}

static bool
has_array_form(const FuncExpr *call)
{
	if (!OidIsValid(get_func_support(call->funcid)))
		return false;
	if (is_group_predicate(call->funcid))
		return IsA(permission_argument(call->args), Const);
	return implication_hooks.array(call) != NULL;
}

static Node *
key_argument(const FuncExpr *predicate)
{
	return is_group_predicate(predicate->funcid) ? llast(predicate->args)
												 : linitial(predicate->args);
}

/* The predicates that a clause is made of by AND and OR. */
static List *
predicates_in(Node *clause)
{
	List *predicates = NIL;
	ListCell *cell;

	if (is_funcclause(clause) && has_array_form((FuncExpr *) clause))
		return list_make1(clause);
	if (is_andclause(clause) || is_orclause(clause))
		foreach(cell, ((BoolExpr *) clause)->args)
			predicates = list_concat(predicates, predicates_in(lfirst(cell)));
	return predicates;
}

static FuncExpr *
array_of_groups(const FuncExpr *predicate, Oid type)
{
	List *arguments = list_make1(permission_argument(predicate->args));
	const char *function = "held_groups";

	if (!is_function(predicate->funcid, wicket_holds))
	{
		function = "permitted_keys";
		arguments = lappend(arguments, makeNullConst(type, -1, InvalidOid));
	}
	return make_private_call(function, get_array_type(type), InvalidOid,
							 arguments);
}

static Expr *
make_array_test(const FuncExpr *predicate, Oid collation)
{
	Oid type = exprType(key_argument(predicate));
	FuncExpr *array = is_group_predicate(predicate->funcid)
						  ? array_of_groups(predicate, type)
						  : implication_hooks.array(predicate);

	array->funccollid = collation;
	return make_any_test(lookup_type_cache(type, TYPECACHE_EQ_OPR)->eq_opr,
						 collation, (Expr *) key_argument(predicate),
						 (Expr *) array);
}

/*
 * Records that the test, or each of its AND and OR arms, replaces the
 * predicate.
 */
static void
record_test(Substitution *substitution, RestrictInfo *predicate, Expr *test)
{
	Substitute *substitute;
	ListCell *cell;

	if (IsA(test, BoolExpr))
	{
		foreach(cell, ((BoolExpr *) test)->args)
			record_test(substitution, predicate, lfirst(cell));
		return;
	}
	substitute = palloc(sizeof(Substitute));
	*substitute = (Substitute){predicate, test};
	substitution->substitutes = lappend(substitution->substitutes, substitute);
}

/* The clause with tests for its predicates, as a list of ANDed conditions. */
static List *
substitute_in(Substitution *substitution, Expr *clause)
{
	List *tests = NIL;
	ListCell *cell;

	if (predicates_in((Node *) clause) == NIL)
		return make_ands_implicit(clause);
	if (is_andclause(clause))
	{
		foreach(cell, ((BoolExpr *) clause)->args)
			tests =
				list_concat(tests, substitute_in(substitution, lfirst(cell)));
		return tests;
	}
	if (is_orclause(clause))
	{
		foreach(cell, ((BoolExpr *) clause)->args)
			tests = lappend(tests, make_ands_explicit(substitute_in(
									   substitution, lfirst(cell))));
		return list_make1(make_orclause(tests));
	}

	foreach(cell, substitution->ranges)
		if (((Ranges *) lfirst(cell))->predicate == clause)
			tests = ((Ranges *) lfirst(cell))->tests;
	if (tests == NIL)
		tests = list_make1(
			make_array_test((FuncExpr *) clause, substitution->collation));
	record_test(substitution,
				clause == substitution->restriction->clause
					? substitution->restriction
					: make_simple_restrictinfo(substitution->root, clause),
				make_ands_explicit(tests));
	return tests;
}

static RestrictInfo *
predicate_of_test(const Substitution *substitution, const RestrictInfo *test)
{
	ListCell *cell;

	foreach(cell, substitution->substitutes)
		if (((Substitute *) lfirst(cell))->test == test->clause)
			return ((Substitute *) lfirst(cell))->predicate;
	return NULL;
}

static Selectivity
array_selectivity(PlannerInfo *root, RestrictInfo *predicate)
{
	const FuncExpr *call = castNode(FuncExpr, predicate->clause);

	return is_group_predicate(call->funcid)
			   ? clause_selectivity(root, (Node *) predicate, 0, JOIN_INNER,
									NULL)
			   : implication_hooks.array_selectivity(root, call);
}

/*
 * Left to itself, the planner would estimate each element of an array in turn.
 */
static void
copy_estimates(const Substitution *substitution, Node *node)
{
	RestrictInfo *test = (RestrictInfo *) node;
	RestrictInfo *predicate;
	ListCell *cell;

	if (IsA(node, BoolExpr))
		foreach(cell, ((BoolExpr *) node)->args)
			copy_estimates(substitution, lfirst(cell));
	else if (test->orclause != NULL)
		copy_estimates(substitution, (Node *) test->orclause);
	else if (IsA(test->clause, ScalarArrayOpExpr) &&
			 (predicate = predicate_of_test(substitution, test)) != NULL)
	{
		test->norm_selec = array_selectivity(substitution->root, predicate);
		test->outer_selec = test->norm_selec;
		cost_qual_eval_node(&test->eval_cost, (Node *) predicate,
							substitution->root);
	}
}

/* The RestrictInfos that replace the original, and together have its cost. */
static List *
make_replacements(Substitution *substitution)
{
	const RestrictInfo *original = substitution->restriction;
	List *replacements = NIL;
	ListCell *cell;

	foreach(cell, substitute_in(substitution, original->clause))
	{
		RestrictInfo *replacement =
			make_simple_restrictinfo(substitution->root, lfirst(cell));

		copy_estimates(substitution, (Node *) replacement);
		replacement->eval_cost =
			replacements == NIL ? original->eval_cost : (QualCost){0, 0};
		replacements = lappend(replacements, replacement);
	}
	return replacements;
}

static List *
replace_in_list(List *clauses, const List *from, const List *to)
{
	List *replaced = NIL;
	ListCell *cell;

	foreach(cell, clauses)
		if (lfirst(cell) == linitial(from))
			replaced = list_concat(replaced, to);
		else if (!list_member_ptr(from, lfirst(cell)))
			replaced = lappend(replaced, lfirst(cell));
	return replaced;
}

static void
replace_clauses(RelOptInfo *rel, const List *from, const List *to)
{
	ListCell *cell;

	rel->baserestrictinfo = replace_in_list(rel->baserestrictinfo, from, to);
	foreach(cell, rel->indexlist)
	{
		IndexOptInfo *index = lfirst_node(IndexOptInfo, cell);

		index->indrestrictinfo =
			replace_in_list(index->indrestrictinfo, from, to);
	}
}

/* Ids are compared as bytes, and a nondeterministic collation matches more. */
static bool
is_nondeterministic(Oid collation)
{
	return OidIsValid(collation) && !get_collation_isdeterministic(collation);
}

/*
 * Points each IndexClause that came from a test back at its predicate. Returns
 * whether there was any.
 */
static bool
restore_predicates(Path *path, const Substitution *substitution)
{
	bool searches = false;
	ListCell *cell;

	if (IsA(path, BitmapHeapPath))
		return restore_predicates(((BitmapHeapPath *) path)->bitmapqual,
								  substitution);

	if (IsA(path, BitmapAndPath) || IsA(path, BitmapOrPath))
		foreach(cell, IsA(path, BitmapAndPath)
						  ? ((BitmapAndPath *) path)->bitmapquals
						  : ((BitmapOrPath *) path)->bitmapquals)
			searches |= restore_predicates(lfirst(cell), substitution);

	if (IsA(path, IndexPath))
		foreach(cell, ((IndexPath *) path)->indexclauses)
		{
			IndexClause *clause = lfirst_node(IndexClause, cell);
			RestrictInfo *predicate =
				predicate_of_test(substitution, linitial(clause->indexquals));

			if (predicate == NULL)
				continue;

			clause->rinfo = predicate;
			clause->lossy = is_nondeterministic(substitution->collation) ||
							!is_group_predicate(
								castNode(FuncExpr, predicate->clause)->funcid);
			searches = true;
		}
	return searches;
}

/*
 * A plain index scan passes over the table once per group, and the planner
 * counts a page that it comes back to as free. Charge for that, and offer the
 * bitmap scan again, which the underpriced path may have displaced.
 */
static void
charge_for_page_visits(PlannerInfo *root, RelOptInfo *rel, IndexPath *path)
{
	path->path.total_cost += path->indexselectivity * rel->tuples *
							 COST_PER_PAGE_VISIT * cpu_tuple_cost;
	add_path(rel, &path->path);
	if (path->indexinfo->amhasgetbitmap)
		add_path(rel, (Path *) create_bitmap_heap_path(
						  root, rel, &path->path, rel->lateral_relids, 1.0, 0));
}

static void
add_array_paths(RelOptInfo *rel, Substitution *substitution)
{
	PlannerInfo *root = substitution->root;
	RestrictInfo *restriction = substitution->restriction;
	List *replacements = make_replacements(substitution);
	List *partial_paths = rel->partial_pathlist;
	List *target = rel->reltarget->exprs;
	List *new_partial_paths;
	List *plain_scans = NIL;
	ListCell *cell;

	/* An index-only scan must also supply a predicate's other columns. */
	rel->reltarget->exprs = lappend(list_copy(target), restriction->clause);
	rel->partial_pathlist = NIL;
	replace_clauses(rel, list_make1(restriction), replacements);
	create_index_paths(root, rel);
	replace_clauses(rel, replacements, list_make1(restriction));
	rel->reltarget->exprs = target;
	new_partial_paths = rel->partial_pathlist;
	rel->partial_pathlist = partial_paths;

	foreach(cell, rel->pathlist)
	{
		Path *path = lfirst(cell);

		if (restore_predicates(path, substitution) &&
			path->pathtype == T_IndexScan && path->param_info == NULL)
			plain_scans = lappend(plain_scans, path);
	}
	foreach(cell, plain_scans)
		rel->pathlist = list_delete_ptr(rel->pathlist, lfirst(cell));
	foreach(cell, plain_scans)
		charge_for_page_visits(root, rel, lfirst(cell));

	/*
	 * The workers of a parallel index scan must all hold the same array, but
	 * each would compute its own. A shared bitmap is built by one of them.
	 */
	foreach(cell, new_partial_paths)
		if (restore_predicates(lfirst(cell), substitution) &&
			IsA(lfirst(cell), BitmapHeapPath))
			add_partial_path(rel, lfirst(cell));
}

/* The collations of the indexes on the predicates' columns. */
static List *
collations_indexed(RelOptInfo *rel, const List *predicates)
{
	List *collations = NIL;
	ListCell *predicate;
	ListCell *cell;

	foreach(predicate, predicates)
		foreach(cell, rel->indexlist)
		{
			IndexOptInfo *index = lfirst_node(IndexOptInfo, cell);

			for (int i = 0; i < index->nkeycolumns; i++)
				if (match_index_to_operand(
						key_argument(lfirst_node(FuncExpr, predicate)), i,
						index))
					collations = list_append_unique_oid(
						collations, index->indexcollations[i]);
		}
	return collations;
}

static bool
admits_operator(const List *predicates)
{
	ListCell *cell;

	foreach(cell, predicates)
		if (is_predicate_call(lfirst(cell)))
			return true;
	return false;
}

static List *
implied_ranges(PlannerInfo *root, RelOptInfo *rel, const List *predicates,
			   Oid collation)
{
	List *all_ranges = NIL;
	ListCell *cell;

	foreach(cell, predicates)
	{
		Ranges *ranges = palloc(sizeof(Ranges));

		ranges->predicate = lfirst(cell);
		ranges->tests =
			implication_hooks.ranges(root, rel, lfirst(cell), collation);
		if (ranges->tests != NIL)
			all_ranges = lappend(all_ranges, ranges);
	}
	return all_ranges;
}

void
add_group_index_paths(PlannerInfo *root, RelOptInfo *rel)
{
	RestrictInfo *restriction = NULL;
	List *predicates = NIL;
	List *collations;
	ListCell *cell;

	for (int i = 0; i < list_length(rel->baserestrictinfo) && predicates == NIL;
		 i++)
	{
		restriction = list_nth_node(RestrictInfo, rel->baserestrictinfo, i);
		predicates = predicates_in((Node *) restriction->clause);
	}

	/* A look-up by a unique key is the best plan for every actor. */
	if (predicates == NIL ||
		relation_has_unique_index_for(root, rel, NIL, NIL, NIL))
		return;

	mark_tuned_to_actor(root);
	collations = collations_indexed(rel, predicates);
	if (admits_operator(predicates))
	{
		ActorKind kind = actor_current()->kind;

		/*
		 * Even a path that searches no array may depend on it: the array form
		 * proves a partial index's "column IS NOT NULL".
		 */
		if (kind == ACTOR_OPERATOR || kind == ACTOR_NONE)
			collations = NIL;
		else
			plan_mark(root, PLAN_NOT_FOR_OPERATOR);
	}
	foreach(cell, collations)
		add_array_paths(rel,
						&(Substitution){root, restriction, lfirst_oid(cell)});

	/* Ranges may be searched where no index has the key. */
	if (collations == NIL)
		collations = list_make1_oid(C_COLLATION_OID);
	foreach(cell, collations)
	{
		List *ranges = implied_ranges(root, rel, predicates, lfirst_oid(cell));

		if (ranges != NIL)
			add_array_paths(rel, &(Substitution){root, restriction,
												 lfirst_oid(cell), ranges});
	}
}

static void
add_paths(PlannerInfo *root, RelOptInfo *rel, Index rti, RangeTblEntry *rte)
{
	if (next_pathlist_hook != NULL)
		next_pathlist_hook(root, rel, rti, rte);
	if (may_scan_by_index(rel, rte))
		add_group_index_paths(root, rel);
}

void
group_index_init(void)
{
	next_pathlist_hook = set_rel_pathlist_hook;
	set_rel_pathlist_hook = add_paths;
	next_support_hook = predicate_support_hook;
	predicate_support_hook = support_group_predicate;
	next_binding_hook = binding_hook;
	binding_hook = invalidate_plans_for_other_sizes;
}
