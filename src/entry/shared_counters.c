/*
 * shared_counters.c
 *		Lockouts, throttles and nonces, counted in shared memory so that no
 *		rollback undoes them.
 *
 * A key may live in either of two buckets, which lets a table fill almost
 * completely. The hash is keyed with a secret, so no one can aim at another's
 * buckets. When both are full the lowest count is evicted, but never a counter
 * at its limit: evicting that would let a flood lift a lockout.
 */
#include "postgres.h"

#include <sodium.h>

#include "funcapi.h"
#include "utils/guc.h"

#include "entry/counter_slots.h"
#include "entry/shared_counters.h"

static const char *const kind_names[COUNTER_KIND_COUNT] = {
	[COUNTER_FAILURES] = "failures",
	[COUNTER_OPENINGS] = "openings",
	[COUNTER_THROTTLES] = "throttles",
	[COUNTER_MAIL] = "mail",
	[COUNTER_KEY_NONCES] = "key nonces",
	[COUNTER_EMBED_NONCES] = "embed nonces",
};

static int max_wrong_codes = 10;

void
shared_counters_init(void)
{
	DefineCustomIntVariable("wicket.max_wrong_codes",
							"Sets how many wrong codes lock an address out.",
							NULL, &max_wrong_codes, 10, 1, 100000, PGC_SUSET, 0,
							NULL, NULL, NULL);
	counter_slots_init();
}

static uint64
digest_of(Bytes scope, Bytes name)
{
	crypto_generichash_state state;
	uint64 digest[crypto_generichash_BYTES_MIN / sizeof(uint64)];

	crypto_generichash_init(&state, counter_hash_secret(), COUNTER_SECRET_BYTES,
							sizeof(digest));
	crypto_generichash_update(&state, (const uint8 *) &scope.length,
							  sizeof(scope.length));
	crypto_generichash_update(&state, (const uint8 *) scope.data, scope.length);
	crypto_generichash_update(&state, (const uint8 *) name.data, name.length);
	crypto_generichash_final(&state, (uint8 *) digest, sizeof(digest));
	return digest[0];
}

CounterKind
counter_kind_named(Bytes name)
{
	int kind = name_position(name, kind_names, COUNTER_KIND_COUNT);

	if (kind < 0)
		elog(ERROR, "unknown kind of counter");
	return (CounterKind) kind;
}

CounterKey
counter_key(CounterKind kind, Bytes scope, Bytes name)
{
	return (CounterKey){kind, digest_of(scope, name)};
}

/* Alternates between the two buckets, so that they fill evenly. */
static Slot *
candidate(const Table *table, const CounterKey *key, int nth)
{
	uint32 bucket = bucket_of(key->tag, nth % 2, table->buckets);

	return &table->slots[bucket * SLOTS_PER_BUCKET + nth / 2];
}

static Slot *
find_slot(const Table *table, const CounterKey *key, TimestampTz now)
{
	for (int nth = 0; nth < 2 * SLOTS_PER_BUCKET; nth++)
	{
		Slot *slot = candidate(table, key, nth);

		if (slot->tag == key->tag && slot->ends_at > now)
			return slot;
	}
	return NULL;
}

/* The slot that a new counter would take, or NULL if all are pinned. */
static Slot *
find_victim(const Table *table, const CounterKey *key, TimestampTz now)
{
	Slot *least = NULL;

	for (int nth = 0; nth < 2 * SLOTS_PER_BUCKET; nth++)
	{
		Slot *slot = candidate(table, key, nth);

		if (slot->ends_at <= now)
			return slot;
		if (!slot->pinned &&
			(least == NULL || slot->count < least->count ||
			 (slot->count == least->count && slot->ends_at < least->ends_at)))
			least = slot;
	}
	return least;
}

static Slot *
find_or_start(const Table *table, const CounterKey *key, TimestampTz now,
			  TimestampTz ends_at)
{
	Slot *slot = find_slot(table, key, now);

	if (slot == NULL && (slot = find_victim(table, key, now)) != NULL)
		*slot = (Slot){.tag = key->tag, .ends_at = ends_at};
	return slot;
}

CountResult
counter_add(const CounterKey *key, int limit, TimestampTz ends_at)
{
	TimestampTz now = GetCurrentTimestamp();
	const Table *table = lock_table(key->kind);
	Slot *slot = find_or_start(table, key, now, ends_at);
	CountResult result = slot != NULL ? COUNT_AT_LIMIT : COUNT_NO_ROOM;

	if (slot != NULL && slot->count < limit)
	{
		slot->count++;
		slot->pinned = slot->count == limit;
		result = COUNT_ALLOWED;
	}
	else if (slot != NULL && slot->count > 0 && key->kind == COUNTER_THROTTLES)
		slot->pinned = true; /* the host may have lowered the limit */
	LWLockRelease(table->lock);
	return result;
}

static void
count_guess(const Table *table, Slot *slot, uint32 guess)
{
	uint32 *counted = table->guesses[slot - table->slots];

	for (int i = 0; i < Min(slot->count, KEPT_GUESSES); i++)
		if (counted[i] == guess)
			return;
	counted[slot->count++ % KEPT_GUESSES] = guess;
}

/*
 * Says whether an attempt may be answered, and in the same step counts its
 * wrong guess if that is new. A right guess is NULL_BYTES.
 *
 * Right and wrong guesses pass the same test under one lock. So a burst gets
 * no more answers than a queue would, and a crowd with right codes behind one
 * address takes up none of its tries. Where a wrong guess could not be
 * counted, a right one is refused too, or the difference would give it away.
 */
pg_nodiscard static bool
counter_check_attempt(const CounterKey *key, Bytes wrong_guess,
					  TimestampTz ends_at)
{
	uint32 guess = (uint32) digest_of(bytes_of_cstring("guess"), wrong_guess);
	bool is_wrong = wrong_guess.data != NULL;
	TimestampTz now = GetCurrentTimestamp();
	const Table *table = lock_table(key->kind);
	Slot *slot = is_wrong ? find_or_start(table, key, now, ends_at)
						  : find_slot(table, key, now);
	bool may_answer = slot != NULL ? slot->count < max_wrong_codes
								   : find_victim(table, key, now) != NULL;

	Assert(key->kind == COUNTER_FAILURES);
	if (slot != NULL && may_answer && is_wrong)
		count_guess(table, slot, guess);
	if (slot != NULL)
		slot->pinned = slot->count >= max_wrong_codes;
	LWLockRelease(table->lock);
	return may_answer;
}

/* If the table has grown meanwhile, the counter stays pinned until it ends. */
void
counter_unpin(const CounterKey *key)
{
	TimestampTz now = GetCurrentTimestamp();
	const Table *table = relock_table(key->kind);
	Slot *slot;

	if (table == NULL)
		return;
	if ((slot = find_slot(table, key, now)) != NULL)
		slot->pinned = false;
	LWLockRelease(table->lock);
}

/* False if there was no such counter. */
static bool
counter_remove(const CounterKey *key)
{
	TimestampTz now = GetCurrentTimestamp();
	const Table *table = lock_table(key->kind);
	Slot *slot = find_slot(table, key, now);

	if (slot != NULL)
		slot->ends_at = DT_NOBEGIN;
	LWLockRelease(table->lock);
	return slot != NULL;
}

/* How much of the database's room for a kind is in use, from 0 to 1. */
static double
counter_share_taken(CounterKind kind)
{
	TimestampTz now = GetCurrentTimestamp();
	const Table *table = lock_table_if_any(kind);
	bool is_nonce = kind == COUNTER_KEY_NONCES || kind == COUNTER_EMBED_NONCES;
	uint32 slots;
	uint32 taken = 0;

	if (table == NULL)
		return 0;

	/* A committed nonce is in a table too, and loses nothing by eviction. */
	slots = table->buckets * SLOTS_PER_BUCKET;
	for (uint32 i = 0; i < slots; i++)
		if (table->slots[i].ends_at > now &&
			(table->slots[i].pinned || !is_nonce))
			taken++;
	LWLockRelease(table->lock);
	return (double) taken / slots;
}

static TimestampTz
from_now(Datum interval)
{
	return DatumGetTimestampTz(DirectFunctionCall2(
		timestamptz_pl_interval, TimestampTzGetDatum(GetCurrentTimestamp()),
		interval));
}

static CounterKey
failures_of(Bytes address)
{
	return counter_key(COUNTER_FAILURES, NULL_BYTES, address);
}

/* The period is part of the key, so that one name can have several limits. */
PG_FUNCTION_INFO_V1(wicket_count_use);
Datum
wicket_count_use(PG_FUNCTION_ARGS)
{
	Datum per = PG_GETARG_DATUM(3);
	int64 period = DatumGetInt64(
		DirectFunctionCall2(interval_hash_extended, per, Int64GetDatum(0)));
	CounterKey key = counter_key(counter_kind_named(PG_GETARG_BYTES(0)),
								 BYTES_OF(period), PG_GETARG_BYTES(1));

	PG_RETURN_BOOL(counter_add(&key, PG_GETARG_INT32(2), from_now(per)) ==
				   COUNT_ALLOWED);
}

PG_FUNCTION_INFO_V1(wicket_settle_attempt);
Datum
wicket_settle_attempt(PG_FUNCTION_ARGS)
{
	CounterKey key;

	if (PG_ARGISNULL(0) || PG_ARGISNULL(2))
		PG_RETURN_BOOL(false);
	key = failures_of(PG_GETARG_BYTES(0));
	PG_RETURN_BOOL(counter_check_attempt(&key, PG_GETARG_BYTES(1),
										 from_now(PG_GETARG_DATUM(2))));
}

PG_FUNCTION_INFO_V1(wicket_forget_failures);
Datum
wicket_forget_failures(PG_FUNCTION_ARGS)
{
	CounterKey key = failures_of(PG_GETARG_BYTES(0));

	PG_RETURN_BOOL(counter_remove(&key));
}

PG_FUNCTION_INFO_V1(wicket_share_of_slots_taken);
Datum
wicket_share_of_slots_taken(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;

	InitMaterializedSRF(fcinfo, 0);
	for (CounterKind kind = 0; kind < COUNTER_KIND_COUNT; kind++)
		tuplestore_putvalues(
			result->setResult, result->setDesc,
			(Datum[]){CStringGetTextDatum(kind_names[kind]),
					  Float8GetDatum(counter_share_taken(kind))},
			(bool[]){false, false});
	return (Datum) 0;
}
