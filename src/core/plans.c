/*
 * plans.c
 *		Marks the cached plans that depend on the actor, and invalidates them.
 *
 * A mark is a dependency of the plan on a function OID that no function has.
 * The plan cache carries it along with the plan, and drops the plan when we
 * run the syscache callbacks for that function, in this backend alone.
 *
 * A policy predicate raises when there is no actor, but only for a row that
 * reaches it, and that would tell a stranger which rows exist. So a plan that
 * scans a table under such a predicate raises before it reads anything.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/paths.h"
#include "parser/parsetree.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"
#include "utils/syscache.h"

#include "core/actor.h"
#include "core/plans.h"
#include "core/roles.h"

/* OIDs from here up are pinned, and the planner never records those. */
#define FIRST_MARK_OID 1
bool (*plan_exemption_hook)(const PlannedStmt *plan) = NULL;

static uint32 mark_hashes[PLAN_MARK_COUNT];
static bool mark_in_use[PLAN_MARK_COUNT];
static bool operator_may_follow = false;

static BindingHook next_binding_hook;
static set_rel_pathlist_hook_type next_pathlist_hook;
static ExecutorStart_hook_type next_executor_start;

PG_FUNCTION_INFO_V1(wicket_predicate_support);

static Node *
no_support(Node *request)
{
	return NULL;
}

PredicateSupportHook predicate_support_hook = no_support;

static bool
has_mark(const List *dependencies, PlanMark mark)
{
	ListCell *cell;

	if (!mark_in_use[mark])
		return false;
	foreach(cell, dependencies)
	{
		const PlanInvalItem *item = lfirst(cell);

		if (item->cacheId == PROCOID && item->hashValue == mark_hashes[mark])
			return true;
	}
	return false;
}

void
plan_mark(PlannerInfo *root, PlanMark mark)
{
	PlanInvalItem *item;

	if (mark == PLAN_NOT_FOR_OPERATOR && session_can_become_admin())
		operator_may_follow = true;
	if (has_mark(root->glob->invalItems, mark))
		return;

	mark_hashes[mark] =
		GetSysCacheHashValue1(PROCOID, ObjectIdGetDatum(FIRST_MARK_OID + mark));
	mark_in_use[mark] = true;

	item = makeNode(PlanInvalItem);
	item->cacheId = PROCOID;
	item->hashValue = mark_hashes[mark];
	root->glob->invalItems = lappend(root->glob->invalItems, item);
}

/* Only sets flags, so it is safe while a transaction ends. */
void
invalidate_marked_plans(PlanMark mark)
{
	if (mark_in_use[mark])
		CallSyscacheCallbacks(PROCOID, mark_hashes[mark]);
}

void
invalidate_plans_at_unbind(void)
{
	operator_may_follow = true;
}

const Actor *
actor_for_bound_plan(void)
{
	const Actor *actor = actor_require();

	/* Its role changed between the choice of the plan and its start. */
	if (actor->kind == ACTOR_OPERATOR)
		ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
				errmsg("the plan was made for a bound actor, not the operator"),
				errhint("Run the statement again."));
	return actor;
}

/*
 * The operator runs unbound, so unbinding is early enough to keep it from
 * reusing such a plan.
 */
static void
invalidate_plans_of_bound_actor(bool is_bound)
{
	next_binding_hook(is_bound);
	if (is_bound)
		return;
	if (operator_may_follow)
		invalidate_marked_plans(PLAN_NOT_FOR_OPERATOR);
	operator_may_follow = false;
}

static void
roles_changed(Datum arg, int cache_id, uint32 hash)
{
	invalidate_marked_plans(PLAN_NOT_FOR_OPERATOR);
}

Selectivity
selectivity_of_values(const SupportRequestSelectivity *request, Node *column,
					  double count)
{
	VariableStatData statistics;
	double distinct;
	bool is_default;

	examine_variable(request->root, column, request->varRelid, &statistics);
	distinct = get_variable_numdistinct(&statistics, &is_default);
	ReleaseVariableStats(statistics);
	return Min(count / distinct, 1.0);
}

bool
is_function(Oid function_oid, PGFunction function)
{
	FmgrInfo info;

	if (function_oid < FirstNormalObjectId)
		return false;
	fmgr_info(function_oid, &info);
	return info.fn_addr == function;
}

bool
is_predicate_call(Node *clause)
{
	return is_funcclause(clause) &&
		   is_function(get_func_support(((FuncExpr *) clause)->funcid),
					   wicket_predicate_support);
}

bool
contains_predicate(Node *node, void *context)
{
	if (node == NULL)
		return false;
	return is_predicate_call(node) ||
		   expression_tree_walker(node, contains_predicate, context);
}

bool
may_scan_by_index(RelOptInfo *rel, const RangeTblEntry *rte)
{
	return rel->indexlist != NIL && !rte->inh && rte->tablesample == NULL &&
		   !IS_DUMMY_REL(rel);
}

const RangeTblEntry *
protected_source(const PlannerInfo *root, Index rti)
{
	while (!contains_predicate(
		(Node *) planner_rt_fetch(rti, root)->securityQuals, NULL))
	{
		if (root->append_rel_array == NULL ||
			root->append_rel_array[rti] == NULL)
			return NULL;
		rti = root->append_rel_array[rti]->parent_relid;
	}
	return planner_rt_fetch(rti, root);
}

static void
mark_protected_scan(PlannerInfo *root, RelOptInfo *rel, Index rti,
					RangeTblEntry *rte)
{
	if (next_pathlist_hook != NULL)
		next_pathlist_hook(root, rel, rti, rte);
	if (contains_predicate((Node *) rte->securityQuals, NULL))
		plan_mark(root, PLAN_NEEDS_ACTOR);
}

static void
require_actor_at_start(QueryDesc *query, int flags)
{
	if (!(flags & EXEC_FLAG_EXPLAIN_ONLY) &&
		has_mark(query->plannedstmt->invalItems, PLAN_NEEDS_ACTOR) &&
		actor_current()->kind == ACTOR_NONE &&
		!plan_exemption_hook(query->plannedstmt))
		(void) actor_require();

	if (next_executor_start != NULL)
		next_executor_start(query, flags);
	else
		standard_ExecutorStart(query, flags);
}

void
plans_init(void)
{
	next_pathlist_hook = set_rel_pathlist_hook;
	set_rel_pathlist_hook = mark_protected_scan;
	next_executor_start = ExecutorStart_hook;
	ExecutorStart_hook = require_actor_at_start;

	next_binding_hook = binding_hook;
	binding_hook = invalidate_plans_of_bound_actor;
	CacheRegisterSyscacheCallback(AUTHOID, roles_changed, (Datum) 0);
	CacheRegisterSyscacheCallback(AUTHMEMROLEMEM, roles_changed, (Datum) 0);
}

/*
 * The support function of every policy predicate. It identifies the
 * predicates, and by calling it the planner loads this library in time for
 * the hooks above.
 */
Datum
wicket_predicate_support(PG_FUNCTION_ARGS)
{
	PG_RETURN_POINTER(predicate_support_hook((Node *) PG_GETARG_POINTER(0)));
}

/*
 * A support function that does nothing, but makes the planner load this
 * library.
 */
PG_FUNCTION_INFO_V1(wicket_load_library);
Datum
wicket_load_library(PG_FUNCTION_ARGS)
{
	PG_RETURN_POINTER(NULL);
}
