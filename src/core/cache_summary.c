/*
 * cache_summary.c
 *		Cache entries that answer for many keys at once.
 */
#include "postgres.h"

#include "core/cache_summary.h"

#define MIN_MISSES 256

/* An index probe costs as much as reading this many rows in order, or more. */
#define ROWS_PER_MISS 16

#define NO_KEY ((Bytes){"", 0})

static bool
is_cached(Summary *summary)
{
	if (summary->generation == cache_generation)
		return true;
	summary->value = cache_peek(&summary->kind, NO_KEY, &summary->newest_xid);
	summary->generation = summary->value != NULL ? cache_generation : 0;
	return summary->value != NULL;
}

const void *
summary_require(Summary *summary)
{
	if (!is_cached(summary))
	{
		int64 rows_before = scan_rows_read;

		summary->misses = 0;
		(void) cache_get(&summary->kind, NO_KEY);
		summary->rows_last_read = scan_rows_read - rows_before;
	}
	return is_cached(summary) ? summary->value : NULL;
}

const void *
summary_get(Summary *summary)
{
	if (is_cached(summary))
		return summary->value;
	if (++summary->misses <
		Max(MIN_MISSES, summary->rows_last_read / ROWS_PER_MISS))
		return NULL;
	return summary_require(summary);
}

const void *
summary_get_at_snapshot(Summary *summary)
{
	const void *value = summary_get(summary);

	return value != NULL && snapshot_sees_up_to(summary->newest_xid) ? value
																	 : NULL;
}
