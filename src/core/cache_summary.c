/*
 * cache_summary.c
 *		Cache entries that answer for many keys at once.
 */
#include "postgres.h"

#include "core/cache_summary.h"

#define MIN_QUESTIONS 256

/* An index probe costs as much as reading this many rows in order, or more. */
#define ROWS_PER_QUESTION 16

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

		summary->questions_unanswered = 0;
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
	if (++summary->questions_unanswered <
		Max(MIN_QUESTIONS, summary->rows_last_read / ROWS_PER_QUESTION))
		return NULL;
	return summary_require(summary);
}

const void *
summary_get_at_snapshot(Summary *summary)
{
	const void *value = summary_get(summary);

	return value != NULL && snapshot_sees_through(summary->newest_xid) ? value
																	   : NULL;
}
