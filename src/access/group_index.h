/*
 * group_index.h
 *		Lets the planner answer can_access_agent_group(column) from an index.
 */
#ifndef WICKET_GROUP_INDEX_H
#define WICKET_GROUP_INDEX_H

#include "nodes/pathnodes.h"

extern void group_index_init(void);

/* Has the plan made again for an actor with a very different number of groups.
 */
extern void mark_tuned_to_actor(PlannerInfo *root);

#endif
