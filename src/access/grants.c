/*
 * grants.c
 *		What each user has been granted, and which groups exist, as cached.
 *
 * A user's entry holds all its grants, so that one look-up answers for every
 * group, and a change concerns one key. Its groups are an open-addressed hash
 * set of offsets, followed by the records: an entry can hold no pointers.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "port/pg_bitutils.h"

#include "access/grants.h"
#include "core/actor.h"
#include "core/clock.h"
#include "core/ids.h"

typedef struct GroupRecord
{
	GroupGrant grant;
	uint8 id_length;
	char id[FLEXIBLE_ARRAY_MEMBER];
} GroupRecord;

#define EMPTY_SLOT 0

/* Slots are a power of two and at most half full. */
#define MAX_SLOTS_PER_RECORD 4

static const GroupGrant no_grant = {NEVER, NEVER};

static const IndexName users_by_id = {PUBLIC_SCHEMA, "users_pkey"};
static const IndexName groups_by_id = {PUBLIC_SCHEMA, "agent_groups_pkey"};
static const IndexName roles_by_user = {PUBLIC_SCHEMA, "user_roles_grant_key"};
static const IndexName roles_by_group = {PUBLIC_SCHEMA,
										 "user_roles_agent_group_id_idx"};
static const IndexName global_roles = {PUBLIC_SCHEMA, "user_roles_global_idx"};
static const IndexName members_by_user = {PUBLIC_SCHEMA,
										  "agent_group_members_pkey"};
static const IndexName members_by_group = {
	PUBLIC_SCHEMA, "agent_group_members_agent_group_id_idx"};

static inline Size
record_size(int id_length)
{
	return MAXALIGN(offsetof(GroupRecord, id) + id_length);
}

static inline Bytes
record_id(const GroupRecord *record)
{
	return (Bytes){record->id, record->id_length};
}

static inline GroupRecord *
record_at(const void *base, Size offset)
{
	return (GroupRecord *) ((const char *) base + offset);
}

static inline Size
first_record_offset(uint32 slot_mask)
{
	return MAXALIGN(offsetof(UserGrants, slots) +
					((Size) slot_mask + 1) * sizeof(uint32));
}

/* The slot that holds the group, or the empty one where it would go. */
static inline uint32
find_slot(const UserGrants *user, Bytes group_id)
{
	uint32 i =
		hash_bytes((const unsigned char *) group_id.data, group_id.length);

	for (;; i++)
	{
		uint32 offset = user->slots[i & user->slot_mask];

		if (offset == EMPTY_SLOT ||
			bytes_equal(group_id, record_id(record_at(user, offset))))
			return i & user->slot_mask;
	}
}

static void *
append_zeros(StringInfo buffer, Size size)
{
	enlargeStringInfo(buffer, (int) size);
	buffer->len += (int) size;
	return memset(buffer->data + buffer->len - size, 0, size);
}

/* Adds the scan's row to records, unless the entry has outgrown the cache. */
static void
collect(UserGrants *user, StringInfo records, RowScan *scan, GroupGrant grant)
{
	Bytes id = scan_bytes(scan, "agent_group_id");
	GroupRecord *record;

	if (!user->is_complete || !id_fits(id))
		return;

	record = append_zeros(records, record_size(id.length));
	record->grant = grant;
	record->id_length = (uint8) id.length;
	memcpy(record->id, id.data, id.length);
	user->group_count++;
	user->is_complete =
		first_record_offset(user->group_count * MAX_SLOTS_PER_RECORD) +
			records->len <=
		cache_max_value_size();
}

static void
append_entry(StringInfo value, const UserGrants *header,
			 const StringInfoData *records)
{
	uint32 count = header->is_complete ? header->group_count : 0;
	uint32 slot_mask = pg_nextpower2_32(Max(count * 2, 1)) - 1;
	UserGrants *user;
	Size offset = 0;

	enlargeStringInfo(value,
					  (int) first_record_offset(slot_mask) + records->len);
	user = append_zeros(value, first_record_offset(slot_mask));
	memcpy(user, header, offsetof(UserGrants, slots));
	user->slot_mask = slot_mask;

	for (uint32 i = 0; i < count; i++)
	{
		const GroupRecord *record = record_at(records->data, offset);
		uint32 *slot = &user->slots[find_slot(user, record_id(record))];
		Size size = record_size(record->id_length);

		/* Roles come first, so a second record is an admin's membership. */
		if (*slot != EMPTY_SLOT)
		{
			record_at(user, *slot)->grant.member_until =
				record->grant.member_until;
			user->group_count--;
		}
		else
		{
			*slot = value->len;
			appendBinaryStringInfo(value, (const char *) record, (int) size);
		}
		offset += size;
	}
}

static bool
load_user(Reader *reader, Bytes user_id, StringInfo value)
{
	UserGrants user = {.global_admin_until = NEVER, .is_complete = true};
	Datum key = bytes_to_datum(user_id);
	StringInfoData records;
	RowScan scan;
	bool found;

	scan_begin(&scan, reader, &users_by_id, 1, &key);
	found = scan_next(&scan);
	user.is_disabled = found && !scan_is_null(&scan, "disabled_at");
	scan_end(&scan);
	if (!found)
		return false;

	initStringInfo(&records);
	scan_begin(&scan, reader, &roles_by_user, 1, &key);
	while (scan_next(&scan))
	{
		TimestampTz until = scan_expiry(&scan, "expires_at");

		if (!scan_is_null(&scan, "agent_group_id"))
			collect(&user, &records, &scan, (GroupGrant){until, NEVER});
		else if (bytes_equal(scan_bytes(&scan, "role"),
							 bytes_of_cstring("owner")))
			user.is_owner = true;
		else
			user.global_admin_until = until;
	}
	scan_end(&scan);

	scan_begin(&scan, reader, &members_by_user, 1, &key);
	while (user.is_complete && scan_next(&scan))
		collect(&user, &records, &scan,
				(GroupGrant){NEVER, scan_expiry(&scan, "expires_at")});
	scan_end(&scan);

	append_entry(value, &user, &records);
	return true;
}

static bool
load_group(Reader *reader, Bytes group_id, StringInfo value)
{
	Datum key = bytes_to_datum(group_id);
	RowScan scan;
	bool found;

	scan_begin(&scan, reader, &groups_by_id, 1, &key);
	found = scan_next(&scan);
	scan_end(&scan);
	return found;
}

static const CacheKind user_kind = {"user", load_user};
static const CacheKind group_kind = {"agent_group", load_group};

static inline const void *
get_in_view(const CacheKind *kind, Bytes id, View view)
{
	if (!id_fits(id))
		return NULL;
	return view == VIEW_LATEST ? cache_get(kind, id)
							   : cache_get_at_snapshot(kind, id);
}

const UserGrants *
user_grants(Bytes user_id, View view)
{
	return get_in_view(&user_kind, user_id, view);
}

bool
group_exists(Bytes group_id, View view)
{
	return get_in_view(&group_kind, group_id, view) != NULL;
}

static TimestampTz
probe_expiry(Reader *reader, const IndexName *index, const Datum *keys)
{
	RowScan scan;
	TimestampTz until;

	scan_begin(&scan, reader, index, 2, keys);
	until = scan_next(&scan) ? scan_expiry(&scan, "expires_at") : NEVER;
	scan_end(&scan);
	return until;
}

static pg_noinline GroupGrant
probe_group_grant(Bytes user_id, Bytes group_id, View view)
{
	Datum keys[] = {bytes_to_datum(user_id), bytes_to_datum(group_id)};
	GroupGrant grant;
	Reader reader;

	if (view == VIEW_LATEST)
		reader_open_latest(&reader);
	else
		reader_open_transaction(&reader);
	grant.admin_until = probe_expiry(&reader, &roles_by_user, keys);
	grant.member_until = probe_expiry(&reader, &members_by_user, keys);
	reader_close(&reader);
	return grant;
}

GroupGrant
user_group_grant(const UserGrants *user, Bytes user_id, Bytes group_id,
				 View view)
{
	uint32 offset;

	if (user->group_count == 0 || !id_fits(group_id))
		return no_grant;
	if (unlikely(!user->is_complete))
		return probe_group_grant(user_id, group_id, view);

	offset = user->slots[find_slot(user, group_id)];
	return offset == EMPTY_SLOT ? no_grant : record_at(user, offset)->grant;
}

/* A NULL key reads the whole index. */
static List *
append_column(List *ids, const IndexName *index, Bytes key, const char *column)
{
	Datum key_datum = key.data ? bytes_to_datum(key) : (Datum) 0;
	Reader reader;
	RowScan scan;

	reader_open_latest(&reader);
	scan_begin(&scan, &reader, index, key.data ? 1 : 0, &key_datum);
	while (scan_next(&scan))
	{
		Bytes id = scan_bytes(&scan, column);

		if (id.data != NULL)
			ids = lappend(ids, DatumGetPointer(bytes_to_datum(id)));
	}
	scan_end(&scan);
	reader_close(&reader);
	return ids;
}

static int
compare_ids(const ListCell *a, const ListCell *b)
{
	Bytes x = bytes_of_datum(PointerGetDatum(lfirst(a)));
	Bytes y = bytes_of_datum(PointerGetDatum(lfirst(b)));
	int order = memcmp(x.data, y.data, Min(x.length, y.length));

	return order != 0 ? order : x.length - y.length;
}

static List *
without_duplicates(List *ids)
{
	int kept = 0;

	list_sort(ids, compare_ids);
	for (int i = 0; i < list_length(ids); i++)
		if (kept == 0 || compare_ids(list_nth_cell(ids, kept - 1),
									 list_nth_cell(ids, i)) != 0)
			lfirst(list_nth_cell(ids, kept++)) = list_nth(ids, i);
	return list_truncate(ids, kept);
}

List *
groups_granted_to(const UserGrants *user, Bytes user_id)
{
	Size offset = first_record_offset(user->slot_mask);
	List *ids = NIL;

	if (!user->is_complete)
	{
		ids = append_column(ids, &roles_by_user, user_id, "agent_group_id");
		ids = append_column(ids, &members_by_user, user_id, "agent_group_id");
		return without_duplicates(ids);
	}

	for (uint32 i = 0; i < user->group_count; i++)
	{
		const GroupRecord *record = record_at(user, offset);

		ids = lappend(ids, DatumGetPointer(bytes_to_datum(record_id(record))));
		offset += record_size(record->id_length);
	}
	return ids;
}

List *
users_granted_in(Bytes group_id)
{
	List *ids = NIL;

	if (!id_fits(group_id))
		return NIL;
	ids = append_column(ids, &global_roles, NULL_BYTES, "user_id");
	ids = append_column(ids, &roles_by_group, group_id, "user_id");
	ids = append_column(ids, &members_by_group, group_id, "user_id");
	return without_duplicates(ids);
}

List *
all_groups(void)
{
	return append_column(NIL, &groups_by_id, NULL_BYTES, "id");
}

bool
user_is_enabled(Bytes user_id)
{
	const UserGrants *user = user_grants(user_id, VIEW_LATEST);

	return user != NULL && !user->is_disabled;
}

static TimestampTz
check_user(const Actor *actor)
{
	return user_is_enabled(actor->user_id) ? FOREVER : NEVER;
}

static TimestampTz
check_agent(const Actor *actor)
{
	if (!group_exists(actor->agent_group_id, VIEW_LATEST))
		return NEVER;
	return actor->user_id.data == NULL ? FOREVER : check_user(actor);
}

void
grants_init(void)
{
	cache_register_kind(&user_kind);
	cache_register_kind(&group_kind);
	actor_add_check(ACTOR_USER, check_user);
	actor_add_check(ACTOR_AGENT, check_agent);
}
