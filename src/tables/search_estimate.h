/*
 * search_estimate.h
 *		Estimates a search that the planner may not try on its statistics.
 */
#ifndef WICKET_SEARCH_ESTIMATE_H
#define WICKET_SEARCH_ESTIMATE_H

#include "nodes/pathnodes.h"

/*
 * Sets the selectivity of such parts of a condition, using only these indexes.
 */
extern void estimate_search(PlannerInfo *root, const List *indexes,
							RestrictInfo *condition);

#endif
