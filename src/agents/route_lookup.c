/*
 * route_lookup.c
 *		The rows that routing reads, each by one index probe.
 *
 * Chats are not cached: a busy host has more than a cache would hold, and a
 * probe costs the same however many there are. Each probe sees all that has
 * committed, as a permission check does.
 */
#include "postgres.h"

#include "access/tableam.h"
#include "access/xact.h"
#include "utils/snapmgr.h"

#include "access/grants.h"
#include "agents/route_lookup.h"
#include "core/scan.h"
#include "guard/workflow.h"

#define MAX_PROBE_KEYS 3
#define LAST_ACTIVE_PRECISION USECS_PER_MINUTE

typedef struct Probe
{
	Reader reader;
	RowScan scan;
} Probe;

typedef struct CoveringIndex
{
	IndexName index_only;
	IndexName with_rows;
} CoveringIndex;

#define COVERING_INDEX(name) \
	{ \
		{PUBLIC_SCHEMA, name, COVERING}, \
		{ \
			PUBLIC_SCHEMA, name \
		} \
	}

static const IndexName users = {PUBLIC_SCHEMA, "users_pkey"};
static const IndexName agent_groups = {PUBLIC_SCHEMA, "agent_groups_pkey"};
static const IndexName awaited = {PUBLIC_SCHEMA, "approvals_awaited_idx"};
static const CoveringIndex chats =
	COVERING_INDEX("messaging_groups_address_key");
static const CoveringIndex wirings =
	COVERING_INDEX("messaging_group_agents_pair_key");
static const IndexName direct_chats = {PRIVATE_SCHEMA, "direct_chats_pkey"};
static const IndexName strangers = {PRIVATE_SCHEMA, "strangers_pkey"};
static const IndexName sticky_threads = {PRIVATE_SCHEMA, "sticky_threads_pkey"};
static const IndexName chat_sessions = {PUBLIC_SCHEMA,
										"sessions_active_in_chat_key"};
static const IndexName agent_sessions = {PUBLIC_SCHEMA,
										 "sessions_active_agent_shared_key"};

static RowScan *
probe_begin(Probe *probe, const IndexName *index, int nkeys, const Bytes *keys)
{
	Datum datums[MAX_PROBE_KEYS];

	for (int i = 0; i < nkeys; i++)
		datums[i] = bytes_to_datum(keys[i]);
	reader_open_latest(&probe->reader);
	scan_begin(&probe->scan, &probe->reader, index, nkeys, datums);
	return &probe->scan;
}

static void
probe_end(Probe *probe)
{
	scan_end(&probe->scan);
	reader_close(&probe->reader);
}

static bool
row_exists(const IndexName *index, int nkeys, const Bytes *keys)
{
	Probe probe;
	bool found = scan_next(probe_begin(&probe, index, nkeys, keys));

	probe_end(&probe);
	return found;
}

/* Only the heap tuple shows whether the transaction's snapshot sees the row. */
static const IndexName *
index_to_read(const CoveringIndex *index)
{
	return IsolationUsesXactSnapshot() ? &index->with_rows : &index->index_only;
}

/* Is the scan's row one that the transaction's own queries cannot see? */
static bool
is_ahead_of_snapshot(RowScan *scan)
{
	return IsolationUsesXactSnapshot() &&
		   !table_tuple_satisfies_snapshot(scan->table, scan->row,
										   GetTransactionSnapshot());
}

/* scan_next() for a row that a later write may reference. */
static bool
next_row_for(Message *message, RowScan *scan)
{
	if (!scan_next(scan))
		return false;
	if (is_ahead_of_snapshot(scan))
		message->is_ahead_of_snapshot = true;
	return true;
}

static Bytes
copy_column(RowScan *scan, const char *column)
{
	return bytes_copy(scan_bytes(scan, column));
}

static bool
column_is(RowScan *scan, const char *column, const char *value)
{
	return bytes_are(scan_bytes(scan, column), value);
}

static Datum
column_or_default(RowScan *scan, const char *column, Datum if_null)
{
	bool isnull;
	Datum value = scan_datum(scan, column, &isnull);

	return isnull ? if_null : value;
}

bool
sender_is_recorded(Message *message)
{
	Probe probe;
	RowScan *scan;
	bool is_recorded;

	/* The cache does not say whether a snapshot sees the row. */
	if (message->sender_name.data == NULL && !IsolationUsesXactSnapshot())
	{
		cache_refresh();
		return user_grants(message->user_id, VIEW_LATEST) != NULL;
	}

	scan = probe_begin(&probe, &users, 1, &message->user_id);
	is_recorded =
		next_row_for(message, scan) &&
		(message->sender_name.data == NULL ||
		 bytes_equal(message->sender_name, scan_bytes(scan, "display_name")));

	probe_end(&probe);
	return is_recorded;
}

/* A sweep removes a stranger who seems silent. A rare write prevents it. */
bool
stranger_needs_noting(Message *message)
{
	Probe probe;
	RowScan *scan = probe_begin(&probe, &strangers, 1, &message->user_id);
	bool is_due = next_row_for(message, scan) &&
				  DatumGetTimestampTz(scan_value(scan, "noted_until")) <
					  GetCurrentTimestamp();

	probe_end(&probe);
	return is_due;
}

bool
sender_owes_reason(const Message *message)
{
	return row_exists(&awaited, 1, &message->user_id);
}

Chat
find_chat(Message *message)
{
	Bytes keys[] = {message->platform_id, message->channel_type,
					message->instance};
	Probe probe;
	RowScan *scan =
		probe_begin(&probe, index_to_read(&chats), lengthof(keys), keys);
	Chat chat = {.is_group = message->is_group};

	if (next_row_for(message, scan))
	{
		chat.id = copy_column(scan, "id");
		chat.unknown_sender_policy = copy_column(scan, "unknown_sender_policy");
		chat.is_denied = !scan_is_null(scan, "denied_at");

		/* A group taken for a direct chat would make every line a mention. */
		chat.is_group |=
			DatumGetBool(column_or_default(scan, "is_group", true));
	}
	probe_end(&probe);
	return chat;
}

bool
direct_chat_is_remembered(const Message *message, const Chat *chat)
{
	Bytes keys[] = {chat->id, message->user_id};

	return chat->id.data != NULL &&
		   row_exists(&direct_chats, lengthof(keys), keys);
}

static Wiring *
read_wiring(RowScan *scan, const Channel *channel, const Chat *chat)
{
	bool inherited =
		chat->is_group ? channel->group_threads : channel->dm_threads;
	Wiring *wiring = palloc(sizeof(Wiring));

	*wiring = (Wiring){
		.id = copy_column(scan, "id"),
		.agent_group_id = copy_column(scan, "agent_group_id"),
		.is_sticky = column_is(scan, "engage_mode", "mention-sticky"),
		.known_senders_only = column_is(scan, "sender_scope", "known"),
		.accumulates = column_is(scan, "ignored_message_policy", "accumulate"),
		.is_per_thread = column_is(scan, "session_mode", "per-thread"),
		.is_agent_shared = column_is(scan, "session_mode", "agent-shared"),
		.has_threads =
			channel->supports_threads &&
			DatumGetBool(column_or_default(scan, "threads", inherited)),
		.priority = DatumGetInt32(column_or_default(scan, "priority", 0))};
	if (column_is(scan, "engage_mode", "pattern"))
		wiring->pattern = copy_column(scan, "engage_pattern");
	return wiring;
}

List *
find_wirings(Message *message, const Chat *chat)
{
	Bytes keys[] = {chat->id, message->only_agent_group_id};
	List *found = NIL;
	Probe probe;
	RowScan *scan;

	if (chat->id.data == NULL)
		return NIL;
	scan = probe_begin(&probe, index_to_read(&wirings),
					   keys[1].data != NULL ? 2 : 1, keys);
	while (next_row_for(message, scan))
		found = lappend(found, read_wiring(scan, &message->channel, chat));
	probe_end(&probe);
	return found;
}

List *
find_agent_names(const Chat *chat)
{
	List *names = NIL;
	Probe probe;
	RowScan *scan;

	if (chat->id.data == NULL)
		return NIL;
	scan = probe_begin(&probe, &wirings.index_only, 1, &chat->id);
	while (scan_next(scan))
	{
		StringInfo name = makeStringInfo();

		if (scan_copy_text(&probe.reader, &agent_groups,
						   scan_bytes(scan, "agent_group_id"), "name", name))
			names = lappend(names, name->data);
	}
	probe_end(&probe);
	return names;
}

bool
thread_is_sticky(const Wiring *wiring, Bytes thread_id)
{
	Bytes keys[] = {wiring->id, thread_id};

	return row_exists(&sticky_threads, lengthof(keys), keys);
}

static bool
session_is_idle(RowScan *scan)
{
	return scan_is_null(scan, "last_active") ||
		   scan_expiry(scan, "last_active") <=
			   GetCurrentTimestamp() - LAST_ACTIVE_PRECISION;
}

Bytes
use_session(const SessionKey *key)
{
	Bytes keys[] = {key->chat_id, key->agent_group_id,
					key->thread_id.data != NULL ? key->thread_id
												: bytes_of_cstring("")};
	Bytes id = NULL_BYTES;
	bool needs_touch = false;
	Probe probe;
	RowScan *scan =
		key->chat_id.data != NULL
			? probe_begin(&probe, &chat_sessions, lengthof(keys), keys)
			: probe_begin(&probe, &agent_sessions, 1, &key->agent_group_id);

	if (scan_next(scan))
	{
		id = copy_column(scan, "id");
		needs_touch = session_is_idle(scan) && !is_ahead_of_snapshot(scan);
	}
	probe_end(&probe);

	if (needs_touch)
		(void) call_workflow("touch_session", 1,
							 (NullableDatum[]){nullable_text(id)});
	return id;
}
