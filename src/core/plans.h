/*
 * plans.h
 *		Marks on query plans that have to do with the actor.
 */
#ifndef WICKET_PLANS_H
#define WICKET_PLANS_H

#include "fmgr.h"
#include "nodes/pathnodes.h"
#include "nodes/plannodes.h"
#include "nodes/supportnodes.h"

#include "core/actor_type.h"

typedef enum PlanMark
{
	/* Raises 28000 as it starts, unless there is an actor. */
	PLAN_NEEDS_ACTOR,

	/* Right for every bound actor but not the operator, who never gets it. */
	PLAN_NOT_FOR_OPERATOR,

	/* Right for anyone, but fast only for actors like the planner's. */
	PLAN_TUNED_TO_ACTOR,

	/* For actors with the planner's corpus globs, or like it with none. */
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

/* Makes the session's cached plans with this mark be planned again. */
extern void plans_forget(PlanMark mark);

/* Drops PLAN_NOT_FOR_OPERATOR plans with the binding, whatever the login. */
extern void plans_end_with_binding(void);

/* actor_require(), for what only a PLAN_NOT_FOR_OPERATOR plan calls. */
extern const Actor *actor_for_bound_plan(void);

/* The share of rows that have one of so many values in the column. */
extern Selectivity share_of_values(const SupportRequestSelectivity *request,
								   Node *column, double count);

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

/* Is there one anywhere in the expression? A walker; the context is unused. */
extern bool contains_predicate(Node *node, void *context);

/* Is the SQL function implemented by the C function? */
extern bool is_function(Oid function_oid, PGFunction function);

#endif
