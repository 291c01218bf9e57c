/*
 * group_index.h
 *		Lets the planner answer can(permission, column) from an index.
 */
#ifndef WICKET_GROUP_INDEX_H
#define WICKET_GROUP_INDEX_H

#include "nodes/pathnodes.h"

/* What a later room's predicates imply, in terms that an index can answer. */
typedef struct ImplicationHooks
{
	/*
	 * For a predicate that implies "first argument = ANY (array)" for every
	 * bound actor, a call that computes the array. NULL for other functions.
	 */
	FuncExpr *(*array)(const FuncExpr *predicate);

	/* The selectivity of that test. */
	Selectivity (*array_selectivity)(PlannerInfo *root,
									 const FuncExpr *predicate);

	/*
	 * Narrower conditions that it implies for the current actor, comparing the
	 * first argument under the collation; or NIL. The hook keeps the plan from
	 * actors for whom they do not hold.
	 */
	List *(*ranges)(PlannerInfo *root, RelOptInfo *rel,
					const FuncExpr *predicate, Oid collation);
} ImplicationHooks;

extern ImplicationHooks implication_hooks;

extern void group_index_init(void);

/* For a later hook that has changed what the relation's indexes may answer. */
extern void add_group_index_paths(PlannerInfo *root, RelOptInfo *rel);

/* Is it a predicate whose last argument names a group? */
extern bool is_group_predicate(Oid function_oid);

#endif
