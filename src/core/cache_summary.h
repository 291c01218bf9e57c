/*
 * cache_summary.h
 *		Cache entries that answer for many keys at once.
 *
 * A summary only saves work, so callers must be able to do without it. Any
 * change to the rows that it covers evicts it, and loading it reads them all.
 * It is therefore loaded only after enough misses to pay for that.
 */
#ifndef WICKET_CACHE_SUMMARY_H
#define WICKET_CACHE_SUMMARY_H

#include "core/cache.h"

typedef struct Summary
{
	CacheKind kind;

	int64 rows_last_read;
	int64 misses;

	/* As of a generation of the cache. */
	uint64 generation;
	const void *value;
	TransactionId newest_xid;
} Summary;

#define SUMMARY(name, load) \
	{ \
		{ \
			name, load, .is_summary = true \
		} \
	}

/* The latest value, loaded if need be. The cache must have been refreshed. */
extern const void *summary_require(Summary *summary);

/* The same, or NULL while it is not worth loading. */
extern const void *summary_get(Summary *summary);

/* NULL too if it depends on a row that the transaction's snapshot may lack. */
extern const void *summary_get_at_snapshot(Summary *summary);

#endif
