/*
 * group_set.h
 *		A set of agent groups, each with a grant, that can live in the cache.
 *
 * A cached value can hold no pointers, which rules out the server's hash
 * tables. This is an open-addressed table of offsets, followed by the records
 * in the order in which they were added.
 */
#ifndef WICKET_GROUP_SET_H
#define WICKET_GROUP_SET_H

#include "common/hashfn.h"
#include "lib/stringinfo.h"
#include "nodes/pg_list.h"

#include "core/bytes.h"
#include "core/clock.h"

/* Each is NEVER if there is no such grant. */
typedef struct GroupGrant
{
	TimestampTz admin_until;
	TimestampTz member_until;
} GroupGrant;

#define NO_GRANT ((GroupGrant){NEVER, NEVER})

static inline void
group_grant_merge(GroupGrant *grant, GroupGrant other)
{
	grant->admin_until = Max(grant->admin_until, other.admin_until);
	grant->member_until = Max(grant->member_until, other.member_until);
}

typedef struct GroupRecord
{
	GroupGrant grant;
	uint8 id_length;
	char id[FLEXIBLE_ARRAY_MEMBER];
} GroupRecord;

/* The slots follow it, and then the records. */
typedef struct GroupSet
{
	uint32 count; /* a lower bound unless is_complete */
	uint32 slot_mask;
	bool is_complete; /* if not, they were too many, and none is here */
} GroupSet;

typedef struct GroupSetBuilder
{
	StringInfoData records;
	uint32 count;
	bool is_complete;
} GroupSetBuilder;

extern void group_set_begin(GroupSetBuilder *builder);

/* Adding a group again merges its grants. */
extern void group_set_add(GroupSetBuilder *builder, Bytes id, GroupGrant grant);

/* Appends the set to value, whose length must be MAXALIGNed. */
extern void group_set_finish(const GroupSetBuilder *builder, StringInfo value);

/* A list of text. */
extern List *group_set_ids(const GroupSet *set);

static inline uint32 *
group_set_slots(const GroupSet *set)
{
	return (uint32 *) (set + 1);
}

static inline GroupRecord *
group_set_record(const GroupSet *set, Size offset)
{
	return (GroupRecord *) ((const char *) set + offset);
}

/* The slot that holds the group's offset, or the zero where it would go. */
static inline uint32 *
group_set_slot(const GroupSet *set, Bytes id)
{
	for (uint32 i = hash_bytes((const unsigned char *) id.data, id.length);;
		 i++)
	{
		uint32 *slot = &group_set_slots(set)[i & set->slot_mask];
		const GroupRecord *record = group_set_record(set, *slot);

		if (*slot == 0 ||
			bytes_equal(id, (Bytes){record->id, record->id_length}))
			return slot;
	}
}

/* NULL if the group is not in the set. */
static inline const GroupGrant *
group_set_find(const GroupSet *set, Bytes id)
{
	uint32 offset = *group_set_slot(set, id);

	return offset == 0 ? NULL : &group_set_record(set, offset)->grant;
}

#endif
