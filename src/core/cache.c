/*
 * cache.c
 *		The backend's bounded cache of permission data.
 *
 * Why it is fresh. The server counts completed write transactions in shared
 * memory, and increments the count in the same critical section that makes a
 * commit visible. So a statement that can see a transaction's rows also sees
 * the new count, and its next check reads the change log and evicts what
 * changed. While the count is unchanged a check costs one comparison. A miss
 * is loaded under a snapshot at least as new as the last read of the log, so a
 * change is either in the loaded value or still ahead of us in the log.
 *
 * The transaction's own changes come straight from the trigger. A command
 * cannot see its own writes, so such a key is evicted again once the command
 * counter has advanced. From the first value that may depend on uncommitted
 * rows, entries are provisional, and any rollback evicts them.
 *
 * Why it is bounded. Entries are evicted in the order in which they were
 * allocated, from a generation context, which frees each block with its last
 * chunk. The cap applies to the memory really held, and a hit moves nothing.
 * The few summaries are allocated outside that context, and are evicted last.
 */
#include "postgres.h"

#include "access/xact.h"
#include "lib/ilist.h"
#include "utils/guc.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "core/cache.h"
#include "core/change_log.h"
#include "core/xact_end.h"

#define MAX_KINDS 32
#define MAX_OWN_CHANGES 256

/* Reading this many log entries takes as long as one cache miss. */
#define LOG_ENTRIES_PER_MISS 16

#define MAX_OVERSIZED_ENTRIES 4
#define MIN_BLOCK_SIZE ((Size) 4096)
#define MAX_BLOCK_SIZE ((Size) 256 * 1024)

/* The server's count starts at 1, so this forces the slow path. */
#define NEEDS_CATCH_UP 0

typedef struct CacheEntry
{
	dlist_node link;
	const CacheKind *kind;
	uint32 hash;
	TransactionId newest_xid;
	int32 key_length;
	bool at_snapshot;
	bool has_value;
	bool is_oversized;
	bool is_provisional;
	char key[FLEXIBLE_ARRAY_MEMBER]; /* the value follows, MAXALIGNed */
} CacheEntry;

typedef struct CacheSlot
{
	CacheEntry *entry;
	uint32 hash;
	char status;
} CacheSlot;

#define SH_PREFIX slots
#define SH_ELEMENT_TYPE CacheSlot
#define SH_KEY_TYPE CacheEntry *
#define SH_KEY entry
#define SH_HASH_KEY(table, key) ((key)->hash)
#define SH_EQUAL(table, a, b) ((a) == (b))
#define SH_FILLFACTOR 0.5 /* see keep_table_sparse() too */
#define SH_STORE_HASH
#define SH_GET_HASH(table, slot) ((slot)->hash)
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

typedef struct OwnChange
{
	const CacheKind *kind;
	Bytes key;
} OwnChange;

uint64 cache_generation = 1;
uint64 cache_evictions = 1;
bool cache_may_be_mixed = false;
uint64 cache_completions_seen = NEEDS_CATCH_UP;

/* Shared memory does not exist yet if the library is preloaded. */
static const uint64 completions_placeholder = NEEDS_CATCH_UP + 1;
const volatile uint64 *cache_completions = &completions_placeholder;

static int cache_size_kb;
static const CacheKind *kinds[MAX_KINDS];
static int kind_count = 0;

static MemoryContext cache_context = NULL;
static MemoryContext entry_context;
static slots_hash *table = NULL;
static dlist_head entries;			   /* oldest first */
static dlist_head transaction_entries; /* those at the transaction's snapshot */
static dlist_head summaries;
static dlist_head oversized_entries;
static int oversized_count;

static uint64 completions_at_last_read = NEEDS_CATCH_UP;
static bool is_retrying = false;
static uint64 completions_at_retry;
static bool must_reset = true;
static uint64 table_invalidations = 0;
static uint64 tables_checked = 0; /* table_invalidations at the last check */
static bool has_provisional_entries = false;
static bool was_rolled_back = false; /* since the first of those */

/* Changes by own_command, which loads cannot see yet. */
static List *own_changes = NIL;
static bool own_changes_overflowed = false;
static CommandId own_command = InvalidCommandId;

static Size
cache_size(void)
{
	return (Size) cache_size_kb * 1024;
}

Size
cache_max_value_size(void)
{
	return cache_size() / 4;
}

static void
reset_cache_later(void)
{
	must_reset = true;
	cache_completions_seen = NEEDS_CATCH_UP;
}

static void
reset_cache(void)
{
	Size block_size =
		Max(MIN_BLOCK_SIZE, Min(MAX_BLOCK_SIZE, cache_size() / 64));

	if (cache_context == NULL)
		cache_context = AllocSetContextCreate(
			TopMemoryContext, "pg_wicket cache", ALLOCSET_SMALL_SIZES);

	must_reset = true;
	cache_generation++;
	table = NULL;
	MemoryContextReset(cache_context);
	dlist_init(&entries);
	dlist_init(&transaction_entries);
	dlist_init(&summaries);
	dlist_init(&oversized_entries);
	oversized_count = 0;
	has_provisional_entries = was_rolled_back = false;

	entry_context =
		GenerationContextCreate(cache_context, "pg_wicket cache entries", 0,
								MIN_BLOCK_SIZE, block_size);
	table = slots_create(cache_context, 64, NULL);
	must_reset = false;
}

static inline uint32
hash_key(const CacheKind *kind, NameKey key)
{
	return key.hash ^ (uint32) (uintptr_t) kind;
}

/* Probes by hand, because simplehash wants its keys in the stored form. */
static inline CacheEntry *
find(const CacheKind *kind, Bytes key, uint32 hash, bool at_snapshot)
{
	for (uint32 i = hash;; i++)
	{
		const CacheSlot *slot = &table->data[i & table->sizemask];
		CacheEntry *entry = slot->entry;

		if (slot->status != slots_SH_IN_USE)
			return NULL;
		if (slot->hash == hash && entry->kind == kind &&
			entry->at_snapshot == at_snapshot &&
			bytes_equal(key, (Bytes){entry->key, entry->key_length}))
			return entry;
	}
}

static inline Size
value_offset(int key_length)
{
	return MAXALIGN(offsetof(CacheEntry, key) + key_length);
}

/* Takes the key's length from the caller, so that no read waits for it. */
static inline const void *
value_of(const CacheEntry *entry, int key_length)
{
	return entry->has_value ? (const char *) entry + value_offset(key_length)
							: NULL;
}

static void
evict(CacheEntry *entry)
{
	if (entry == NULL)
		return;
	oversized_count -= entry->is_oversized;
	cache_generation++;
	cache_evictions++;
	slots_delete(table, entry);
	dlist_delete(&entry->link);
	pfree(entry);
}

static bool
evict_oldest(dlist_head *list)
{
	if (dlist_is_empty(list))
		return false;
	evict(dlist_head_element(CacheEntry, link, list));
	return true;
}

static void
evict_key(const CacheKind *kind, Bytes key)
{
	uint32 hash = hash_key(kind, name_key(key));

	evict(find(kind, key, hash, false));
	evict(find(kind, key, hash, true));
}

const CacheKind *
cache_kind_named(Bytes name)
{
	for (int i = 0; i < kind_count; i++)
		if (bytes_are(name, kinds[i]->name))
			return kinds[i];
	return NULL;
}

static void
evict_logged_key(Bytes kind_name, Bytes key)
{
	const CacheKind *kind = cache_kind_named(kind_name);

	if (kind != NULL)
		evict_key(kind, key);
}

/* Keeps or evicts the provisional entries, the newest of each list. */
static void
settle_provisional_entries(void)
{
	dlist_head *lists[] = {&entries, &transaction_entries, &summaries,
						   &oversized_entries};

	for (size_t i = 0; i < lengthof(lists); i++)
		for (dlist_node *node = lists[i]->head.prev; node != &lists[i]->head;)
		{
			CacheEntry *entry = dlist_container(CacheEntry, link, node);

			if (!entry->is_provisional)
				break;
			node = node->prev;
			entry->is_provisional = false;
			if (was_rolled_back)
				evict(entry);
		}
	has_provisional_entries = was_rolled_back = false;
}

/* Leaves room for what the next check loads before the cache is trimmed. */
static bool
is_too_full(void)
{
	return MemoryContextMemAllocated(cache_context, true) >
		   cache_size() - cache_size() / 16;
}

static void
trim(void)
{
	while (oversized_count > MAX_OVERSIZED_ENTRIES)
		evict_oldest(&oversized_entries);
	while (is_too_full() &&
		   (evict_oldest(&entries) || evict_oldest(&transaction_entries) ||
			evict_oldest(&summaries)))
		continue;
}

static void
evict_own_changes(void)
{
	ListCell *cell;

	if (own_changes_overflowed)
		reset_cache_later();
	else if (!must_reset)
		foreach(cell, own_changes)
		{
			const OwnChange *change = lfirst(cell);

			evict_key(change->kind, change->key);
		}

	list_free_deep(own_changes);
	own_changes = NIL;
	own_changes_overflowed = false;
	own_command = InvalidCommandId;
}

static void
evict_earlier_commands_changes(void)
{
	if (own_command != InvalidCommandId &&
		own_command != GetCurrentCommandId(false))
		evict_own_changes();
}

static void
note_own_change(const char *kind_name, Bytes key)
{
	const CacheKind *kind =
		kind_name ? cache_kind_named(bytes_of_cstring(kind_name)) : NULL;
	MemoryContext caller;
	OwnChange *change;

	evict_earlier_commands_changes();
	own_command = GetCurrentCommandId(false);
	cache_completions_seen = NEEDS_CATCH_UP;

	if (kind == NULL || list_length(own_changes) >= MAX_OWN_CHANGES)
	{
		own_changes_overflowed = true;
		reset_cache_later();
		return;
	}

	/* The write may be an earlier command's, if its trigger fires late. */
	if (!must_reset)
		evict_key(kind, key);

	caller = MemoryContextSwitchTo(TopTransactionContext);
	change = palloc(sizeof(OwnChange) + key.length);
	change->kind = kind;
	change->key = (Bytes){memcpy(change + 1, key.data, key.length), key.length};
	own_changes = lappend(own_changes, change);
	MemoryContextSwitchTo(caller);
}

void
cache_invalidate_key(const char *kind, Bytes key)
{
	note_own_change(kind, key);
	change_log_append(kind, key);
}

/*
 * Each read gets its own context, since a loader may start another read.
 * Returns the caller's context.
 */
static MemoryContext
enter_work_context(void)
{
	return MemoryContextSwitchTo(AllocSetContextCreate(
		CurrentMemoryContext, "pg_wicket loader", ALLOCSET_DEFAULT_SIZES));
}

static void
leave_work_context(MemoryContext caller)
{
	MemoryContextDelete(MemoryContextSwitchTo(caller));
}

static void
evict_committed_changes(void)
{
	/*
	 * Read the count before taking the snapshot, so that a commit in between
	 * causes another read of the log.
	 */
	uint64 completions =
		is_retrying ? completions_at_retry : *cache_completions;
	MemoryContext caller;

	if (completions == completions_at_last_read)
		return;

	caller = enter_work_context();
	if (!change_log_read(evict_logged_key,
						 (int) table->members * LOG_ENTRIES_PER_MISS))
		must_reset = true;
	leave_work_context(caller);
	completions_at_last_read = completions;
}

/* Reading the catalogs may bring more invalidations, hence the loop. */
static void
check_tables(void)
{
	while (tables_checked != table_invalidations)
	{
		uint64 invalidations = table_invalidations;

		while (scan_find_altered_table())
			must_reset = true;
		tables_checked = invalidations;
	}
}

void
cache_catch_up(void)
{
	cache_completions = &TransamVariables->xactCompletionCount;

	cache_may_be_mixed = is_retrying;
	evict_earlier_commands_changes();
	if (must_reset)
		reset_cache();
	if (was_rolled_back)
		settle_provisional_entries();
	evict_committed_changes();
	check_tables();
	if (must_reset)
		reset_cache();
	trim();

	/* Until the command counter advances, every check must come back here. */
	cache_completions_seen = own_command == InvalidCommandId
								 ? completions_at_last_read
								 : NEEDS_CATCH_UP;
}

static void
end_retry(void)
{
	reader_unpin_latest();
	is_retrying = cache_may_be_mixed = false;
}

bool
cache_retry(void)
{
	static Reader pinned;

	if (is_retrying)
	{
		end_retry();
		reader_close(&pinned);
		return false;
	}

	completions_at_retry = *cache_completions;
	reader_pin_latest(&pinned);
	is_retrying = true;
	cache_catch_up();
	return true;
}

/*
 * A second probe is a mispredicted branch. So the table stays a quarter full
 * for as long as that takes no more than an eighth of the cache.
 */
static void
keep_table_sparse(void)
{
	uint64 doubled = 2 * table->size;

	if (table->members >= table->size / 4 &&
		doubled * sizeof(CacheSlot) <= cache_size() / 8)
		slots_grow(table, doubled);
}

static CacheEntry *
add_entry(const CacheKind *kind, Bytes key, uint32 hash, bool at_snapshot,
		  const StringInfoData *value)
{
	Size size = value_offset(key.length) + (value ? value->len : 0);
	bool oversized = value && (Size) value->len > cache_max_value_size();
	CacheEntry *entry = MemoryContextAlloc(oversized ? TopTransactionContext
										   : kind->is_summary ? cache_context
															  : entry_context,
										   size);
	bool found;

	entry->kind = kind;
	entry->hash = hash;
	entry->key_length = key.length;
	entry->at_snapshot = at_snapshot;
	entry->has_value = value != NULL;
	entry->is_oversized = oversized;
	entry->is_provisional = has_provisional_entries;
	memcpy(entry->key, key.data, key.length);
	if (value != NULL)
		memcpy((char *) entry + value_offset(key.length), value->data,
			   value->len);

	keep_table_sparse();
	slots_insert(table, entry, &found);
	dlist_push_tail(oversized		   ? &oversized_entries
					: at_snapshot	   ? &transaction_entries
					: kind->is_summary ? &summaries
									   : &entries,
					&entry->link);
	oversized_count += oversized;

	if (oversized || is_too_full())
		cache_completions_seen = NEEDS_CATCH_UP;
	return entry;
}

static pg_noinline CacheEntry *
load(const CacheKind *kind, const char *name, int length, uint32 hash,
	 bool at_snapshot)
{
	Bytes key = {name, length};
	MemoryContext caller = enter_work_context();
	StringInfoData value;
	CacheEntry *entry;
	Reader reader;
	bool has_value;

	initStringInfo(&value);
	if (at_snapshot)
		reader_open_transaction(&reader);
	else
		reader_open_latest(&reader);
	cache_may_be_mixed |= *cache_completions != completions_at_last_read;
	has_value = kind->load(&reader, key, &value);
	reader_close(&reader);

	has_provisional_entries |= reader.may_see_own_writes;
	entry = add_entry(kind, key, hash, at_snapshot, has_value ? &value : NULL);
	entry->newest_xid = reader.newest_xid;
	leave_work_context(caller);
	return entry;
}

static inline const CacheEntry *
find_or_load(const CacheKind *kind, NameKey key, bool at_snapshot)
{
	uint32 hash = hash_key(kind, key);
	const CacheEntry *entry = find(kind, key.name, hash, at_snapshot);

	return likely(entry != NULL)
			   ? entry
			   : load(kind, key.name.data, key.name.length, hash, at_snapshot);
}

const void *
cache_get_hashed(const CacheKind *kind, const char *name, int length,
				 uint32 hash, View view)
{
	NameKey key = {{name, length}, hash};
	const CacheEntry *entry = find_or_load(kind, key, false);

	if (view == VIEW_AT_SNAPSHOT && !snapshot_sees_up_to(entry->newest_xid))
		entry = find_or_load(kind, key, true);
	return value_of(entry, length);
}

const void *
cache_get(const CacheKind *kind, Bytes key)
{
	return cache_get_in_view(kind, key, VIEW_LATEST);
}

const void *
cache_peek(const CacheKind *kind, Bytes key, TransactionId *newest_xid)
{
	const CacheEntry *entry =
		find(kind, key, hash_key(kind, name_key(key)), false);

	if (entry == NULL)
		return NULL;
	*newest_xid = entry->newest_xid;
	return value_of(entry, key.length);
}

const void *
cache_get_at_snapshot(const CacheKind *kind, Bytes key)
{
	return cache_get_in_view(kind, key, VIEW_AT_SNAPSHOT);
}

static void
end_transaction(XactEvent event, void *arg)
{
	if (!ends_transaction(event))
		return;

	/* Nothing here may fail: it only frees memory and sets flags. */
	end_retry();
	change_log_end_transaction();
	evict_own_changes();
	cache_generation++;

	if (table == NULL)
		return;
	was_rolled_back |= event != XACT_EVENT_COMMIT;
	settle_provisional_entries();
	while (evict_oldest(&oversized_entries) ||
		   evict_oldest(&transaction_entries))
		continue;
	if (cache_completions_seen == NEEDS_CATCH_UP)
		trim();
}

static void
end_subtransaction(SubXactEvent event, SubTransactionId subtransaction,
				   SubTransactionId parent, void *arg)
{
	if (event != SUBXACT_EVENT_ABORT_SUB)
		return;
	end_retry();
	change_log_abort_subtransaction();

	/* Our callers may still hold pointers, so the next refresh evicts. */
	if (has_provisional_entries)
	{
		was_rolled_back = true;
		cache_completions_seen = NEEDS_CATCH_UP;
	}
}

/*
 * DDL can change rows with no trigger firing, as DROP EXTENSION does. VACUUM
 * and ANALYZE send the same message, and check_tables() tells them apart.
 */
static void
relation_changed(Datum arg, Oid relid)
{
	if (!OidIsValid(relid) || scan_has_read(relid))
	{
		table_invalidations++;
		cache_completions_seen = NEEDS_CATCH_UP;
	}
}

/* The next load finds out whether a subscriber still has every table. */
static void
subscribed_tables_changed(Datum arg, int cache_id, uint32 hash)
{
	reset_cache_later();
}

static void
assign_cache_size(int new_size, void *extra)
{
	if (new_size != cache_size_kb)
		reset_cache_later();
}

void
cache_register_kind(const CacheKind *kind)
{
	if (kind_count == MAX_KINDS)
		elog(ERROR, "too many kinds of cache entry");
	kinds[kind_count++] = kind;
}

void
cache_init(void)
{
	DefineCustomIntVariable(
		"wicket.cache_size",
		"Sets the memory that each session may use to cache permissions.", NULL,
		&cache_size_kb, 16 * 1024, 64, 1024 * 1024, PGC_SUSET, GUC_UNIT_KB,
		NULL, assign_cache_size, NULL);
	RegisterXactCallback(end_transaction, NULL);
	RegisterSubXactCallback(end_subtransaction, NULL);
	CacheRegisterRelcacheCallback(relation_changed, (Datum) 0);
	CacheRegisterSyscacheCallback(SUBSCRIPTIONRELMAP, subscribed_tables_changed,
								  (Datum) 0);
}

/* Other backends would ignore the log entries of a kind that they lack. */
PG_FUNCTION_INFO_V1(wicket_require_cache_kind);
Datum
wicket_require_cache_kind(PG_FUNCTION_ARGS)
{
	Bytes name = PG_GETARG_BYTES(0);

	if (name.data == NULL || cache_kind_named(name) == NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("there is no kind of cache entry \"%.*s\"", name.length,
					   name.data ? name.data : ""),
				errhint("Name a kind that the library passes to "
						"cache_register_kind()."));
	PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(wicket_cache_memory);
Datum
wicket_cache_memory(PG_FUNCTION_ARGS)
{
	PG_RETURN_INT64(cache_context
						? (int64) MemoryContextMemAllocated(cache_context, true)
						: 0);
}
