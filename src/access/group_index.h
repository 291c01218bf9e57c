/*
 * group_index.h
 *		Lets the planner answer can(permission, column) from an index.
 */
#ifndef WICKET_GROUP_INDEX_H
#define WICKET_GROUP_INDEX_H

#include "nodes/pathnodes.h"

/*
 * For a later room's predicate that implies "first argument = ANY (array)" for
 * every bound actor, a call that computes the array. NULL for other functions.
 */
typedef FuncExpr *(*ImpliedArrayHook)(const FuncExpr *predicate);
extern ImpliedArrayHook implied_array_hook;

extern void group_index_init(void);

/* For a later hook that has changed what the relation's indexes may answer. */
extern void add_group_index_paths(PlannerInfo *root, RelOptInfo *rel);

/* Is it a predicate whose last argument names a group? */
extern bool is_group_predicate(Oid function_oid);

#endif
