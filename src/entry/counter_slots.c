/*
 * counter_slots.c
 *		The shared memory in which a database keeps its counters.
 *
 * Each database has a table for each kind of counter, so that a flood fills
 * only its own. A table is made on first use, and is freed after its database
 * has been dropped, when another first counts.
 */
#include "postgres.h"

#include <sodium.h>

#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "utils/dsa.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "core/shared_memory.h"
#include "entry/counter_slots.h"

typedef struct SharedTable
{
	LWLock lock;
	uint32 buckets; /* a power of two, or 0 before the first use */
	dsa_pointer slots;
} SharedTable;

typedef struct Database
{
	dsa_pointer next;
	Oid oid;
	SharedTable tables[COUNTER_KIND_COUNT];
} Database;

typedef struct SharedState
{
	uint8 secret[COUNTER_SECRET_BYTES];
	dsa_handle area;
	LWLock lock; /* guards the list of databases */
	dsa_pointer databases;
} SharedState;

static int counter_slots = 65536;

static SharedState *state = NULL;
static dsa_area *area = NULL;
static Database *my_database = NULL;
static Table my_tables[COUNTER_KIND_COUNT];

void
counter_slots_init(void)
{
	DefineCustomIntVariable(
		"wicket.counter_slots",
		"Sets how many counters of each kind a database can keep.", NULL,
		&counter_slots, 65536, 1024, 16777216, PGC_SUSET, 0, NULL, NULL, NULL);
}

static void
initialize_state(void *address)
{
	SharedState *created = address;
	int tranche = LWLockNewTrancheId();
	dsa_area *new_area = dsa_create(tranche);

	randombytes_buf(created->secret, sizeof(created->secret));
	LWLockInitialize(&created->lock, tranche);
	created->area = dsa_get_handle(new_area);
	dsa_pin(new_area);
	dsa_detach(new_area);
}

/* The link to a database, or the one that ends the list. Needs the lock. */
static dsa_pointer *
link_to(Oid oid)
{
	dsa_pointer *link = &state->databases;

	while (DsaPointerIsValid(*link))
	{
		Database *database = dsa_get_address(area, *link);

		if (database->oid == oid)
			break;
		link = &database->next;
	}
	return link;
}

static void
free_database(Oid oid)
{
	dsa_pointer *link;

	LWLockAcquire(&state->lock, LW_EXCLUSIVE);
	link = link_to(oid);
	if (DsaPointerIsValid(*link))
	{
		dsa_pointer dropped = *link;
		Database *database = dsa_get_address(area, dropped);

		*link = database->next;
		for (int kind = 0; kind < COUNTER_KIND_COUNT; kind++)
			if (database->tables[kind].buckets > 0)
				dsa_free(area, database->tables[kind].slots);
		dsa_free(area, dropped);
	}
	LWLockRelease(&state->lock);
}

static void
free_dropped_databases(void)
{
	List *oids = NIL;
	ListCell *cell;

	LWLockAcquire(&state->lock, LW_SHARED);
	for (dsa_pointer next = state->databases; DsaPointerIsValid(next);)
	{
		Database *database = dsa_get_address(area, next);

		oids = lappend_oid(oids, database->oid);
		next = database->next;
	}
	LWLockRelease(&state->lock);

	/* An older snapshot could miss a database that has just been created. */
	InvalidateCatalogSnapshot();
	foreach(cell, oids)
		if (!SearchSysCacheExists1(DATABASEOID,
								   ObjectIdGetDatum(lfirst_oid(cell))))
			free_database(lfirst_oid(cell));
}

static void
attach_database(void)
{
	dsa_pointer *link;
	bool is_new;

	if (state == NULL)
		state = shared_memory_attach("pg_wicket counter tables",
									 sizeof(SharedState), initialize_state);
	if (area == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);

		LWLockRegisterTranche(state->lock.tranche, "WicketCounters");
		area = dsa_attach(state->area);
		dsa_pin_mapping(area);
		MemoryContextSwitchTo(caller);
	}

	LWLockAcquire(&state->lock, LW_EXCLUSIVE);
	link = link_to(MyDatabaseId);
	is_new = !DsaPointerIsValid(*link);
	if (is_new)
		*link = dsa_allocate0(area, sizeof(Database));
	my_database = dsa_get_address(area, *link);
	if (is_new)
	{
		my_database->oid = MyDatabaseId;
		for (int kind = 0; kind < COUNTER_KIND_COUNT; kind++)
			LWLockInitialize(&my_database->tables[kind].lock,
							 state->lock.tranche);
	}
	LWLockRelease(&state->lock);

	if (is_new)
		free_dropped_databases();
}

const uint8 *
counter_hash_secret(void)
{
	if (my_database == NULL)
		attach_database();
	return state->secret;
}

static Table
map_table(CounterKind kind, dsa_pointer pointer, uint32 buckets)
{
	Slot *slots = dsa_get_address(area, pointer);
	Table table = {&my_database->tables[kind].lock, buckets, slots};

	if (kind == COUNTER_FAILURES && buckets > 0)
		table.guesses = (Guesses *) &slots[(Size) buckets * SLOTS_PER_BUCKET];
	return table;
}

/* A new bucket draws on one old bucket only, so each slot keeps its place. */
static void
copy_slots(const Table *from, const Table *to)
{
	for (uint32 i = 0; i < from->buckets * SLOTS_PER_BUCKET; i++)
	{
		uint64 tag = from->slots[i].tag;
		int half =
			bucket_of(tag, 0, from->buckets) == i / SLOTS_PER_BUCKET ? 0 : 1;
		uint32 place = bucket_of(tag, half, to->buckets) * SLOTS_PER_BUCKET +
					   i % SLOTS_PER_BUCKET;

		if (from->slots[i].count == 0)
			continue;
		to->slots[place] = from->slots[i];
		if (from->guesses != NULL && to->guesses != NULL)
			memcpy(to->guesses[place], from->guesses[i], sizeof(Guesses));
	}
}

static const Table *
lock_table_of_size(CounterKind kind, uint32 buckets)
{
	SharedTable *shared;

	if (my_database == NULL)
		attach_database();
	shared = &my_database->tables[kind];
	LWLockAcquire(&shared->lock, LW_EXCLUSIVE);
	my_tables[kind] = map_table(kind, shared->slots, shared->buckets);

	if (shared->buckets < buckets)
	{
		Size slot_size =
			sizeof(Slot) + (kind == COUNTER_FAILURES ? sizeof(Guesses) : 0);
		dsa_pointer old = shared->slots;
		dsa_pointer slots =
			dsa_allocate_extended(area, slot_size * buckets * SLOTS_PER_BUCKET,
								  DSA_ALLOC_HUGE | DSA_ALLOC_ZERO);
		Table grown = map_table(kind, slots, buckets);

		copy_slots(&my_tables[kind], &grown);
		my_tables[kind] = grown;
		shared->slots = slots;
		shared->buckets = buckets;
		if (DsaPointerIsValid(old))
			dsa_free(area, old);
	}
	return &my_tables[kind];
}

const Table *
lock_table(CounterKind kind)
{
	return lock_table_of_size(kind, pg_nextpower2_32(counter_slots) /
										SLOTS_PER_BUCKET);
}

const Table *
lock_table_if_any(CounterKind kind)
{
	const Table *table = lock_table_of_size(kind, 0);

	if (table->buckets > 0)
		return table;
	LWLockRelease(table->lock);
	return NULL;
}

const Table *
relock_table(CounterKind kind)
{
	const Table *table = &my_tables[kind];

	Assert(table->buckets > 0);
	LWLockAcquire(table->lock, LW_EXCLUSIVE);
	if (my_database->tables[kind].buckets == table->buckets)
		return table;
	LWLockRelease(table->lock);
	return NULL;
}
