/*
 * counter_slots.h
 *		The shared memory in which a database keeps its counters.
 */
#ifndef WICKET_COUNTER_SLOTS_H
#define WICKET_COUNTER_SLOTS_H

#include "storage/lwlock.h"

#include "entry/shared_counters.h"

#define SLOTS_PER_BUCKET 16

/*
 * How many of the latest wrong guesses are kept, so as not to count them
 * twice.
 */
#define KEPT_GUESSES 10

#define COUNTER_SECRET_BYTES 32

typedef struct Slot
{
	uint64 tag;
	TimestampTz ends_at; /* the slot is free from then on */
	int32 count;
	bool pinned;
} Slot;

typedef uint32 Guesses[KEPT_GUESSES];

/* One kind's slots, which stay in place while the lock is held. */
typedef struct Table
{
	LWLock *lock;
	uint32 buckets;
	Slot *slots;
	Guesses *guesses; /* for each slot; only COUNTER_FAILURES has them */
} Table;

/* Each half of a tag chooses one of its two buckets. */
static inline uint32
bucket_of(uint64 tag, int half, uint32 buckets)
{
	return (uint32) (tag >> (32 * half)) % buckets;
}

extern void counter_slots_init(void);

extern const uint8 *counter_hash_secret(void);

/* Makes or grows the table as wicket.counter_slots asks. */
extern const Table *lock_table(CounterKind kind);

/* NULL if it has never been used. */
extern const Table *lock_table_if_any(CounterKind kind);

/* Never raises. NULL if it has moved since this session last locked it. */
extern const Table *relock_table(CounterKind kind);

#endif
