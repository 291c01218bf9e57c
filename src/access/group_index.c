/*
 * group_index.c
 *		Lets the planner answer can_access_agent_group(column) from an index.
 *
 * For a bound actor the predicate means "column = ANY (the actor's groups)".
 * We show the planner that form while it builds a second round of index paths,
 * so that its own code handles every kind and shape of index, and then put the
 * predicate back. The array is computed when the scan starts, so the plan is
 * right for any bound actor. It is not right for the operator, who also sees
 * rows of no group, and plans.c keeps it from the operator.
 *
 * The actor at planning time informs only the estimates. When one with a very
 * different number of groups is bound, cached plans are made again.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_class.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"
#include "port/pg_bitutils.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "access/decide.h"
#include "access/group_index.h"
#include "access/predicate.h"
#include "core/actor.h"
#include "core/plans.h"

#define EVERY_GROUP PG_UINT32_MAX

/* Building, sorting and descending to one array element, in operator costs. */
#define COST_PER_GROUP 100

/* Finding, pinning and locking a cached page, in tuple costs. */
#define COST_PER_PAGE_VISIT 3

/* Actors whose group counts have as many hex digits share plans. */
#define NO_BREADTH (-1)
#define MIXED_BREADTHS (-2)

static int planned_breadth = NO_BREADTH;
static set_rel_pathlist_hook_type next_pathlist_hook;

static uint32
actor_group_count(const Actor *actor)
{
	const UserGrants *user;

	if (actor->kind == ACTOR_OPERATOR)
		return EVERY_GROUP;
	if (actor->kind != ACTOR_USER)
		return 1;
	user = user_grants(actor->user_id, VIEW_LATEST);
	return user != NULL && reaches_every_group(&user->standing)
			   ? EVERY_GROUP
			   : Max(user ? user->groups.count : 0, 1);
}

static int
breadth_of(uint32 group_count)
{
	return pg_leftmost_one_pos32(group_count) / 4;
}

static int
current_breadth(void)
{
	return breadth_of(actor_group_count(actor_current()));
}

static void
forget_plans_for_other_breadths(void)
{
	if (planned_breadth != NO_BREADTH && planned_breadth != current_breadth())
	{
		plans_forget(PLAN_TUNED_TO_ACTOR);
		planned_breadth = NO_BREADTH;
	}
}

void
mark_tuned_to_actor(PlannerInfo *root, bool as_if_global)
{
	int breadth = as_if_global ? breadth_of(EVERY_GROUP) : current_breadth();

	planned_breadth =
		planned_breadth == NO_BREADTH || planned_breadth == breadth
			? breadth
			: MIXED_BREADTHS;
	plan_mark(root, PLAN_TUNED_TO_ACTOR);
}

static bool
is_group_predicate(Oid function_oid)
{
	return is_function(function_oid, wicket_actor_can_access) ||
		   is_function(function_oid, wicket_actor_can_access_uuid);
}

static Selectivity
estimate_share_of_rows(SupportRequestSelectivity *request)
{
	uint32 groups;
	VariableStatData column;
	double distinct;
	bool is_default;

	if (!is_group_predicate(request->funcid))
		return -1;

	groups = actor_group_count(actor_current());
	examine_variable(request->root, linitial(request->args), request->varRelid,
					 &column);
	distinct = get_variable_numdistinct(&column, &is_default);
	ReleaseVariableStats(column);
	return Min(groups / distinct, 1.0);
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

	if (!IsA(request, SupportRequestCost))
		PG_RETURN_POINTER(NULL);

	groups = actor_group_count(actor_current());
	request->startup = 0;
	request->per_tuple =
		(groups == EVERY_GROUP ? estimate_all_groups() : groups) *
		COST_PER_GROUP * cpu_operator_cost;
	PG_RETURN_POINTER(request);
}

static Expr *
column_of(RestrictInfo *predicate)
{
	return linitial(((FuncExpr *) predicate->clause)->args);
}

static RestrictInfo *
make_array_form(PlannerInfo *root, RestrictInfo *predicate, Oid collation)
{
	ScalarArrayOpExpr *test = makeNode(ScalarArrayOpExpr);
	Oid type = exprType((Node *) column_of(predicate));
	const char *name =
		type == UUIDOID ? "actor_agent_group_uuids" : "actor_agent_groups";
	Oid function = private_function_oid(name, 0);
	RestrictInfo *array_form;

	test->opno = lookup_type_cache(type, TYPECACHE_EQ_OPR)->eq_opr;
	test->opfuncid = get_opcode(test->opno);
	test->useOr = true;
	test->inputcollid = collation;
	test->location = -1;
	test->args =
		list_make2(column_of(predicate),
				   makeFuncExpr(function, get_array_type(type), NIL, collation,
								InvalidOid, COERCE_EXPLICIT_CALL));

	/* Left to itself, the planner would estimate each element in turn. */
	array_form = make_simple_restrictinfo(root, (Expr *) test);
	array_form->norm_selec =
		clause_selectivity(root, (Node *) predicate, 0, JOIN_INNER, NULL);
	array_form->outer_selec = array_form->norm_selec;
	array_form->eval_cost = predicate->eval_cost;
	return array_form;
}

static void
replace_in_list(List *clauses, RestrictInfo *from, RestrictInfo *to)
{
	ListCell *cell;

	foreach(cell, clauses)
		if (lfirst(cell) == from)
			lfirst(cell) = to;
}

static void
replace_clause(RelOptInfo *rel, RestrictInfo *from, RestrictInfo *to)
{
	ListCell *cell;

	replace_in_list(rel->baserestrictinfo, from, to);
	foreach(cell, rel->indexlist)
		replace_in_list(lfirst_node(IndexOptInfo, cell)->indrestrictinfo, from,
						to);
}

/* Ids are compared as bytes; such a collation finds more. */
static bool
is_inexact(Oid collation)
{
	return OidIsValid(collation) && !get_collation_isdeterministic(collation);
}

/* Makes the path's array searches stand for the predicate. Has it any? */
static bool
credit_predicate(Path *path, RestrictInfo *array_form, RestrictInfo *predicate)
{
	Oid collation = ((ScalarArrayOpExpr *) array_form->clause)->inputcollid;
	bool searches = false;
	ListCell *cell;

	if (IsA(path, BitmapHeapPath))
		return credit_predicate(((BitmapHeapPath *) path)->bitmapqual,
								array_form, predicate);

	if (IsA(path, BitmapAndPath) || IsA(path, BitmapOrPath))
		foreach(cell, IsA(path, BitmapAndPath)
						  ? ((BitmapAndPath *) path)->bitmapquals
						  : ((BitmapOrPath *) path)->bitmapquals)
			searches |= credit_predicate(lfirst(cell), array_form, predicate);

	if (IsA(path, IndexPath))
		foreach(cell, ((IndexPath *) path)->indexclauses)
		{
			IndexClause *clause = lfirst_node(IndexClause, cell);

			if (!list_member_ptr(clause->indexquals, array_form))
				continue;

			clause->rinfo = predicate;
			clause->lossy = is_inexact(collation);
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
add_array_paths(PlannerInfo *root, RelOptInfo *rel, RestrictInfo *predicate,
				Oid collation)
{
	RestrictInfo *array_form = make_array_form(root, predicate, collation);
	List *partial_paths = rel->partial_pathlist;
	List *new_partial_paths;
	List *plain_scans = NIL;
	ListCell *cell;

	/*
	 * Even a path that searches no array may rest on it: the array form proves
	 * a partial index's "column IS NOT NULL".
	 */
	plan_mark(root, PLAN_NOT_FOR_OPERATOR);

	rel->partial_pathlist = NIL;
	replace_clause(rel, predicate, array_form);
	create_index_paths(root, rel);
	replace_clause(rel, array_form, predicate);
	new_partial_paths = rel->partial_pathlist;
	rel->partial_pathlist = partial_paths;

	foreach(cell, rel->pathlist)
	{
		Path *path = lfirst(cell);

		if (credit_predicate(path, array_form, predicate) &&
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
		if (credit_predicate(lfirst(cell), array_form, predicate) &&
			IsA(lfirst(cell), BitmapHeapPath))
			add_partial_path(rel, lfirst(cell));
}

static List *
collations_indexed(RelOptInfo *rel, Expr *column)
{
	List *collations = NIL;
	ListCell *cell;

	foreach(cell, rel->indexlist)
	{
		IndexOptInfo *index = lfirst_node(IndexOptInfo, cell);

		for (int i = 0; i < index->nkeycolumns; i++)
			if (match_index_to_operand((Node *) column, i, index))
				collations = list_append_unique_oid(collations,
													index->indexcollations[i]);
	}
	return collations;
}

static RestrictInfo *
find_group_predicate(RelOptInfo *rel)
{
	ListCell *cell;

	foreach(cell, rel->baserestrictinfo)
	{
		RestrictInfo *restriction = lfirst_node(RestrictInfo, cell);

		if (is_predicate_call((Node *) restriction->clause) &&
			is_group_predicate(((FuncExpr *) restriction->clause)->funcid))
			return restriction;
	}
	return NULL;
}

static void
add_group_index_paths(PlannerInfo *root, RelOptInfo *rel, Index rti,
					  RangeTblEntry *rte)
{
	RestrictInfo *predicate;
	ActorKind kind;
	bool all_are_exact = true;
	ListCell *cell;

	if (next_pathlist_hook != NULL)
		next_pathlist_hook(root, rel, rti, rte);

	if (rel->indexlist == NIL || rte->inh || rte->tablesample != NULL ||
		IS_DUMMY_REL(rel))
		return;
	predicate = find_group_predicate(rel);

	/* A look-up by a unique key is the best plan for every actor. */
	if (predicate == NULL ||
		relation_has_unique_index_for(root, rel, NIL, NIL, NIL))
		return;

	mark_tuned_to_actor(root, false);
	kind = actor_current()->kind;
	if (kind == ACTOR_OPERATOR || kind == ACTOR_NONE)
		return;
	foreach(cell, collations_indexed(rel, column_of(predicate)))
	{
		add_array_paths(root, rel, predicate, lfirst_oid(cell));
		all_are_exact &= !is_inexact(lfirst_oid(cell));
	}

	/*
	 * A bitmap scan would test every row that it has found by the array once
	 * more. It leaves a clause to the recheck of lossy pages only if the index
	 * searched for that very clause, or one of its equivalence class.
	 */
	if (all_are_exact)
		predicate->parent_ec = makeNode(EquivalenceClass);
}

void
group_index_init(void)
{
	next_pathlist_hook = set_rel_pathlist_hook;
	set_rel_pathlist_hook = add_group_index_paths;
	predicate_selectivity_hook = estimate_share_of_rows;
	actor_bound_hook = forget_plans_for_other_breadths;
}
