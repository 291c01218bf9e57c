/*
 * nearest.h
 *		The nearest permitted rows, from an approximate index or an exact
 *		search.
 */
#ifndef WICKET_NEAREST_H
#define WICKET_NEAREST_H

#include "nodes/extensible.h"

/* A kind of pgvector index, and the setting that widens its search. */
typedef struct ApproximateMethod
{
	const char *name;
	const char *setting;
	int max_setting;

	/*
	 * Recall holds if the setting grows by this share of the factor by which
	 * hidden rows push the last wanted one down the index's list.
	 */
	double growth;
	bool setting_is_length; /* of that list */
} ApproximateMethod;

extern const ApproximateMethod approximate_methods[];

/* By what factor the setting must grow, if one row in so many is permitted. */
static inline double
effort_to_keep_recall(const ApproximateMethod *method, double rows_per_match)
{
	return 1 + method->growth * (rows_per_match - 1);
}

/* A plan's custom_exprs. LIMIT and OFFSET are bigint, and may be NULL. */
enum
{
	NEAREST_DISTANCE,
	NEAREST_LIMIT,
	NEAREST_OFFSET
};

/* Its custom_private, all of them integers. */
enum
{
	NEAREST_METHOD,
	NEAREST_INDEX,
	NEAREST_ROWS_PER_MATCH, /* as estimated, in hundredths */
	NEAREST_MAX_EFFORT /* past which an exact search is cheaper, likewise */
};

/* Its one child gives each permitted row's ctid and distance, in any order. */
extern const CustomScanMethods nearest_scan_methods;

extern void nearest_path_init(void);

#endif
