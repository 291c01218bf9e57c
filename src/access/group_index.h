/*
 * group_index.h
 *		Lets the planner answer can_access_agent_group(column) from an index.
 */
#ifndef WICKET_GROUP_INDEX_H
#define WICKET_GROUP_INDEX_H

#include "nodes/pathnodes.h"

extern void group_index_init(void);

/*
 * Has the plan made again when an actor is bound whose number of groups is very
 * different from the current one's or, as_if_global, from an owner's.
 */
extern void mark_tuned_to_actor(PlannerInfo *root, bool as_if_global);

#endif
