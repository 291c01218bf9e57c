/*
 * plans.h
 *		Marks the cached plans that depend on the actor, and invalidates them.
 */
#ifndef WICKET_PLANS_H
#define WICKET_PLANS_H

#include "fmgr.h"
#include "nodes/pathnodes.h"
#include "nodes/plannodes.h"
#include "nodes/supportnodes.h"

#include "core/actor_type.h"

/* Building, sorting and descending to one array element, in operator costs. */
#define COST_PER_ARRAY_KEY 100

typedef enum PlanMark
{
	/* Raises 28000 as it starts, unless there is an actor. */
	PLAN_NEEDS_ACTOR,

	/* Correct for every bound actor, but must not be reused by the operator. */
	PLAN_NOT_FOR_OPERATOR,

	/*
	 * Correct for anyone, but fast only for actors with about as many groups
	 * as the one it was planned for.
	 */
	PLAN_TUNED_TO_ACTOR,

	/*
	 * Only for actors with the same corpus globs as the one it was planned
	 * for. Having none counts as the same.
	 */
	PLAN_FOR_ONE_VISITOR,

	PLAN_MARK_COUNT
} PlanMark;

/* Answers the planner's request about a policy predicate, or returns NULL. */
typedef Node *(*PredicateSupportHook)(Node *request);
extern PredicateSupportHook predicate_support_hook;

/* May the session run this PLAN_NEEDS_ACTOR plan with no actor? */
extern bool (*plan_exemption_hook)(const PlannedStmt *plan);

extern void plans_init(void);
extern void plan_mark(PlannerInfo *root, PlanMark mark);

/* Invalidates the session's cached plans that have this mark. */
extern void invalidate_marked_plans(PlanMark mark);

/*
 * Invalidates PLAN_NOT_FOR_OPERATOR plans when the binding ends, even if the
 * session cannot become the operator.
 */
extern void invalidate_plans_at_unbind(void);

/* actor_require(), for what only a PLAN_NOT_FOR_OPERATOR plan calls. */
extern const Actor *actor_for_bound_plan(void);

/* The selectivity of comparing the column with so many distinct values. */
extern Selectivity selectivity_of_values(
	const SupportRequestSelectivity *request, Node *column, double count);

/* Is the relation one that the planner makes index paths for? */
extern bool may_scan_by_index(RelOptInfo *rel, const RangeTblEntry *rte);

/*
 * The relation, or the ancestor of it, whose policies call a predicate; or
 * NULL.
 */
extern const RangeTblEntry *protected_source(const PlannerInfo *root,
											 Index rti);

/* Is this a call of a policy predicate? */
extern bool is_predicate_call(Node *clause);

/* Does the expression call a policy predicate? A walker, with no context. */
extern bool contains_predicate(Node *node, void *context);

/* Is the SQL function implemented by the C function? */
extern bool is_function(Oid function_oid, PGFunction function);

#endif
