/*
 * cache.h
 *		The backend's bounded cache of permission data.
 *
 * A check calls cache_refresh() once and then cache_get() as often as it
 * likes. Only cache_refresh() and the end of a transaction free entries, so a
 * pointer is valid until then. Running any SQL, or asking for the current
 * actor, may refresh.
 *
 * To cache something new, register a CacheKind, and put the trigger from
 * wicket_private.feeds_cache() on every table that its loader reads.
 */
#ifndef WICKET_CACHE_H
#define WICKET_CACHE_H

#include "lib/stringinfo.h"

#include "core/name_map.h"
#include "core/scan.h"

typedef struct CacheKind
{
	const char *name; /* as given to wicket_private.feeds_cache() */

	/*
	 * Appends the value for key, which is then copied and so must hold no
	 * pointers, or returns false if there is none. Runs in a short-lived memory
	 * context, and reads only through reader.
	 */
	bool (*load)(Reader *reader, Bytes key, StringInfo value);

	/*
	 * If other keys' loads read this key's row, calls cache_invalidate_key()
	 * for each.
	 */
	void (*invalidate_dependents)(Bytes key);

	bool is_summary; /* costly to load, and so evicted last */
} CacheKind;

/* A policy predicate must allow in both views; see cache_get_at_snapshot(). */
typedef enum View
{
	VIEW_LATEST,
	VIEW_AT_SNAPSHOT
} View;

/*
 * Incremented whenever a pointer into the cache, or the bound actor, becomes
 * stale.
 */
extern uint64 cache_generation;

/* Exported only for the two inline functions below. */
extern const volatile uint64 *cache_completions;
extern uint64 cache_completions_seen;
extern void cache_catch_up(void);

/* Would cache_refresh() do nothing? */
static inline bool
cache_is_fresh(void)
{
	return *cache_completions == cache_completions_seen;
}

/* Makes the cache reflect all that has committed, and our own commands. */
static inline void
cache_refresh(void)
{
	if (unlikely(!cache_is_fresh()))
		cache_catch_up();
}

extern void cache_init(void);
extern void cache_register_kind(const CacheKind *kind);

/* Exported only for cache_needs_retry(). */
extern bool cache_may_be_mixed;
extern bool cache_retry(void);

/*
 * A miss can load a value that is newer than the entries beside it, and the two
 * together may allow what neither state of the database did. So a check that
 * combines entries runs in "do ... while (cache_needs_retry())", with no
 * refresh inside. A second pass reads under one snapshot, and is the last.
 */
static inline bool
cache_needs_retry(void)
{
	return unlikely(cache_may_be_mixed) && cache_retry();
}

/*
 * The latest value, MAXALIGNed, or NULL. The key is a text or bytea column's
 * bytes, a uuid's 16 bytes, or empty for a kind that has a single entry.
 */
extern const void *cache_get(const CacheKind *kind, Bytes key);

/*
 * Like cache_get(), but NULL too if the value would have to be loaded. Else it
 * also gives the newest_xid of the Reader that loaded it.
 */
extern const void *cache_peek(const CacheKind *kind, Bytes key,
							  TransactionId *newest_xid);

/*
 * Like cache_get(), but under REPEATABLE READ or SERIALIZABLE the value
 * depends on no row that is newer than the transaction's snapshot. A policy
 * predicate must be satisfied by both values. The two are usually the same
 * pointer.
 */
extern const void *cache_get_at_snapshot(const CacheKind *kind, Bytes key);

/*
 * Exported only for cache_get_by_key(). A struct argument is written in parts
 * and read back whole, which stalls the processor for longer than the look-up
 * takes.
 */
extern const void *cache_get_hashed(const CacheKind *kind, const char *name,
									int length, uint32 hash, View view);

/* cache_get() or cache_get_at_snapshot(), for a key whose hash is known. */
static inline const void *
cache_get_by_key(const CacheKind *kind, NameKey key, View view)
{
	return cache_get_hashed(kind, key.name.data, key.name.length, key.hash,
							view);
}

static inline const void *
cache_get_in_view(const CacheKind *kind, Bytes key, View view)
{
	return cache_get_by_key(kind, name_key(key), view);
}

/*
 * Lets one cached value reach another without a look-up. It starts zeroed, is
 * the only part of a value that is written after the load, and holds until any
 * entry is evicted.
 */
typedef struct CacheLink
{
	uint64 evictions;
	const void *value;
} CacheLink;

/* Exported only for cache_follow(). */
extern uint64 cache_evictions;

/* cache_get_in_view(), for a link that is always given the same key. */
static inline const void *
cache_follow(const CacheLink *link, const CacheKind *kind, Bytes key, View view)
{
	if (view != VIEW_LATEST)
		return cache_get_in_view(kind, key, view);
	if (unlikely(link->evictions != cache_evictions))
		*unconstify(CacheLink *, link) =
			(CacheLink){cache_evictions, cache_get_in_view(kind, key, view)};
	return link->value;
}

/* A larger value is kept only until the transaction ends. */
extern Size cache_max_value_size(void);

/* NULL for a name that is not registered. */
extern const CacheKind *cache_kind_named(Bytes name);

/*
 * Invalidates the key in every backend's cache, for a change that the current
 * command makes. A NULL kind invalidates everything.
 */
extern void cache_invalidate_key(const char *kind, Bytes key);

/* For loaders. The result is valid until the buffer grows again. */
static inline void *
append_zeros(StringInfo buffer, Size size)
{
	enlargeStringInfo(buffer, (int) size);
	buffer->len += (int) size;
	return memset(buffer->data + buffer->len - size, 0, size);
}

#endif
