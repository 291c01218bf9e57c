/*
 * shared_counters.h
 *		Lockouts, throttles and nonces, counted in shared memory so that no
 *		rollback undoes them.
 */
#ifndef WICKET_SHARED_COUNTERS_H
#define WICKET_SHARED_COUNTERS_H

#include "utils/timestamp.h"

#include "core/bytes.h"

/* Each kind has its own slots, so that a flood of one leaves the rest alone. */
typedef enum CounterKind
{
	COUNTER_FAILURES,
	COUNTER_OPENINGS,
	COUNTER_THROTTLES,
	COUNTER_MAIL,
	COUNTER_KEY_NONCES,
	COUNTER_EMBED_NONCES,
	COUNTER_KIND_COUNT
} CounterKind;

/* Names one counter of the current database. */
typedef struct CounterKey
{
	CounterKind kind;
	uint64 tag;
} CounterKey;

typedef enum CountResult
{
	COUNT_ALLOWED,
	COUNT_AT_LIMIT,
	COUNT_NO_ROOM
} CountResult;

extern void shared_counters_init(void);

extern CounterKind counter_kind_named(Bytes name);

/* The same name in another scope is another counter. */
extern CounterKey counter_key(CounterKind kind, Bytes scope, Bytes name);

/* Counts one use, unless at the limit. A new counter lasts until ends_at. */
pg_nodiscard extern CountResult counter_add(const CounterKey *key, int limit,
											TimestampTz ends_at);

/* Lets a flood evict a counter, though it is at its limit. Never raises. */
extern void counter_unpin(const CounterKey *key);

#endif
