/*
 * denial_log.c
 *		The latest denials, in shared memory, where no rollback erases them.
 *
 * The server has one pool of slots. Each organisation of each database has a
 * queue in it, as does each site that is in no group. When the pool is full,
 * the database with the most denials gives up the oldest of its longest queue.
 * So a flood takes from others only what they hold beyond an equal share.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "funcapi.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "storage/lwlock.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"
#include "utils/tuplestore.h"

#include "access/groups.h"
#include "core/ids.h"
#include "core/objects.h"
#include "core/shared_memory.h"
#include "guard/denial_log.h"

#define SLOTS 4096

/*
 * Entries this old are evicted first, or a dropped database would keep its
 * share.
 */
#define STALE_AFTER (7 * USECS_PER_DAY)

typedef struct Field
{
	int16 length; /* -1 for NULL */
	char data[MAX_ID_BYTES];
} Field;

typedef struct Denial
{
	TimestampTz at;
	ActorKind kind;
	Field user_id;
	Field actor_group_id;
	Field session_id;
	Field owner_id;
	bool has_code_id;
	pg_uuid_t code_id;
	Field action;
	Field reason;
	Field group_id;
	Field organisation_id;
} Denial;

/* A Database or a Queue is unused while its count is zero. */
typedef struct Database
{
	uint64 key;
	int count;
} Database;

typedef struct Queue
{
	uint64 key;
	int count;
	int database;
	int oldest;
	int newest;
} Queue;

typedef struct DenialLog
{
	LWLock lock;

	/* How much of each array has ever been used. */
	int database_count;
	int queue_count;
	int slot_count;

	Database databases[SLOTS];
	Queue queues[SLOTS];
	int next_in_queue[SLOTS];
	Denial slots[SLOTS];
} DenialLog;

static DenialLog *shared = NULL;
static bool in_dry_run = false;

static void
initialize_log(void *address)
{
	LWLockInitialize(&((DenialLog *) address)->lock, LWLockNewTrancheId());
}

static void
lock_log(LWLockMode mode)
{
	if (shared == NULL)
	{
		shared = shared_memory_attach("pg_wicket denials", sizeof(DenialLog),
									  initialize_log);
		LWLockRegisterTranche(shared->lock.tranche, "WicketDenials");
	}
	LWLockAcquire(&shared->lock, mode);
}

/* An extension that is dropped and created again starts with no denials. */
static uint64
database_key(void)
{
	return (uint64) MyDatabaseId << 32 |
		   wicket_type_oid(PUBLIC_SCHEMA, "actor");
}

static int
find_database(uint64 key)
{
	int vacant = shared->database_count;

	for (int i = 0; i < shared->database_count; i++)
		if (shared->databases[i].count == 0)
			vacant = i;
		else if (shared->databases[i].key == key)
			return i;

	Assert(vacant < SLOTS);
	shared->database_count = Max(shared->database_count, vacant + 1);
	shared->databases[vacant].key = key;
	return vacant;
}

static Queue *
find_queue(int database, uint64 key)
{
	int vacant = shared->queue_count;

	for (int i = 0; i < shared->queue_count; i++)
		if (shared->queues[i].count == 0)
			vacant = i;
		else if (shared->queues[i].key == key &&
				 shared->queues[i].database == database)
			return &shared->queues[i];

	Assert(vacant < SLOTS);
	shared->queue_count = Max(shared->queue_count, vacant + 1);
	shared->queues[vacant] = (Queue){.key = key, .database = database};
	return &shared->queues[vacant];
}

static bool
is_evicted_before(const Queue *a, const Queue *b)
{
	int a_total = shared->databases[a->database].count;
	int b_total = shared->databases[b->database].count;

	if (a_total != b_total)
		return a_total > b_total;
	if (a->count != b->count)
		return a->count > b->count;
	return shared->slots[a->oldest].at < shared->slots[b->oldest].at;
}

static Queue *
queue_to_shorten(TimestampTz now)
{
	Queue *chosen = NULL;

	for (int i = 0; i < shared->queue_count; i++)
	{
		Queue *queue = &shared->queues[i];

		if (queue->count == 0)
			continue;
		if (shared->slots[queue->oldest].at < now - STALE_AFTER)
			return queue;
		if (chosen == NULL || is_evicted_before(queue, chosen))
			chosen = queue;
	}
	return chosen;
}

static int
take_slot(TimestampTz now)
{
	Queue *queue;
	int slot;

	if (shared->slot_count < SLOTS)
		return shared->slot_count++;

	queue = queue_to_shorten(now);
	slot = queue->oldest;
	queue->oldest = shared->next_in_queue[slot];
	queue->count--;
	shared->databases[queue->database].count--;
	return slot;
}

static void
append_slot(Queue *queue, int slot)
{
	if (queue->count++ == 0)
		queue->oldest = slot;
	else
		shared->next_in_queue[queue->newest] = slot;
	queue->newest = slot;
	shared->databases[queue->database].count++;
}

/* Only a reason, or the name of an unknown action, can be too long. */
static void
set_field(Field *field, Bytes value)
{
	field->length = -1;
	if (value.data == NULL)
		return;
	field->length =
		(int16) (value.length <= MAX_ID_BYTES
					 ? value.length
					 : pg_mbcliplen(value.data, value.length, MAX_ID_BYTES));
	memcpy(field->data, value.data, field->length);
}

static Bytes
get_field(const Field *field)
{
	return field->length < 0 ? NULL_BYTES : (Bytes){field->data, field->length};
}

static uint64
queue_key(const Denial *denial)
{
	bool is_for_site = denial->organisation_id.length < 0;
	const Field *name =
		is_for_site ? &denial->owner_id : &denial->organisation_id;

	return hash_bytes_extended((const unsigned char *) name->data,
							   Max(name->length, 0), is_for_site);
}

void
record_denial(const Actor *actor, Bytes action, Bytes reason, Bytes group_id)
{
	Denial denial = {GetCurrentTimestamp(), actor->kind};
	uint64 database = database_key();
	int slot;

	if (in_dry_run)
		return;

	set_field(&denial.user_id, actor->user_id);
	set_field(&denial.actor_group_id, actor->agent_group_id);
	set_field(&denial.session_id, actor->session_id);
	set_field(&denial.owner_id, actor->owner_id);
	denial.has_code_id = actor->code_id.data != NULL;
	if (denial.has_code_id)
		memcpy(denial.code_id.data, actor->code_id.data, UUID_LEN);
	set_field(&denial.action, action);
	set_field(&denial.reason, reason);
	set_field(&denial.group_id, group_id);
	cache_refresh();
	set_field(&denial.organisation_id,
			  organisation_of(get_field(&denial.group_id)));

	lock_log(LW_EXCLUSIVE);
	slot = take_slot(denial.at);
	shared->slots[slot] = denial;
	append_slot(find_queue(find_database(database), queue_key(&denial)), slot);
	LWLockRelease(&shared->lock);
}

static void
end_dry_run(void *arg)
{
	in_dry_run = false;
}

/* Rolling a subtransaction back resets its CurTransactionContext. */
PG_FUNCTION_INFO_V1(wicket_begin_trial);
Datum
wicket_begin_trial(PG_FUNCTION_ARGS)
{
	static MemoryContextCallback callback = {end_dry_run};

	if (!in_dry_run)
		MemoryContextRegisterResetCallback(CurTransactionContext, &callback);
	in_dry_run = true;
	PG_RETURN_VOID();
}

static List *
copy_denials(uint64 database)
{
	List *copies = NIL;

	lock_log(LW_SHARED);
	for (int i = 0; i < shared->queue_count; i++)
	{
		const Queue *queue = &shared->queues[i];
		int slot = queue->oldest;

		if (shared->databases[queue->database].key != database)
			continue;
		for (int n = 0; n < queue->count; n++)
		{
			copies =
				lappend(copies, memcpy(palloc(sizeof(Denial)),
									   &shared->slots[slot], sizeof(Denial)));
			slot = shared->next_in_queue[slot];
		}
	}
	LWLockRelease(&shared->lock);
	return copies;
}

static void
put_denial(const ReturnSetInfo *result, const Denial *denial)
{
	Actor actor = {denial->kind,
				   get_field(&denial->user_id),
				   get_field(&denial->actor_group_id),
				   get_field(&denial->session_id),
				   get_field(&denial->owner_id),
				   denial->has_code_id ? BYTES_OF(denial->code_id)
									   : NULL_BYTES};
	const Field *texts[] = {&denial->action, &denial->reason, &denial->group_id,
							&denial->organisation_id};
	Datum values[2 + lengthof(texts)] = {TimestampTzGetDatum(denial->at),
										 actor_to_datum(&actor)};
	bool nulls[lengthof(values)] = {0};

	for (size_t i = 0; i < lengthof(texts); i++)
	{
		nulls[2 + i] = texts[i]->length < 0;
		if (!nulls[2 + i])
			values[2 + i] = bytes_to_datum(get_field(texts[i]));
	}
	tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
}

PG_FUNCTION_INFO_V1(wicket_recorded_denials);
Datum
wicket_recorded_denials(PG_FUNCTION_ARGS)
{
	List *denials = copy_denials(database_key());
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	foreach(cell, denials)
		put_denial((ReturnSetInfo *) fcinfo->resultinfo, lfirst(cell));
	return (Datum) 0;
}
