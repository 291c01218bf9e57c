/*
 * group_set.h
 *		A set of agent groups, with or without grants, that can live in the
 *cache.
 *
 * A cached value can hold no pointers, which rules out the server's hash
 * tables. This is an open-addressed table of offsets, followed by the records
 * in the order in which they were added. An offset leads to an id's length, in
 * one byte, and the id. Its grant, if the set has them, comes just before.
 */
#ifndef WICKET_GROUP_SET_H
#define WICKET_GROUP_SET_H

#include "lib/stringinfo.h"
#include "nodes/pg_list.h"

#include "access/group_key.h"
#include "access/group_uuid.h"
#include "core/clock.h"
#include "core/ids.h"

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

/* The slots follow it, and then the records. */
typedef struct GroupSet
{
	uint32 count; /* a lower bound unless is_complete */
	uint32 slot_mask;
	uint8 hash_shift;
	bool has_grants;
	bool is_complete; /* if not, they were too many, and none is here */
} GroupSet;

typedef struct GroupSetBuilder
{
	StringInfoData records;
	uint32 count;
	bool has_grants;
	bool is_complete;
} GroupSetBuilder;

#define WITH_GRANTS true
#define WITHOUT_GRANTS false

extern void group_set_begin(GroupSetBuilder *builder, bool has_grants);

/* Adding a group again merges its grants. */
extern void group_set_add(GroupSetBuilder *builder, Bytes id, GroupGrant grant);

/* Appends the set to value, whose length must be MAXALIGNed. */
extern void group_set_finish(const GroupSetBuilder *builder, StringInfo value);

/* A list of text. */
extern List *group_set_ids(const GroupSet *set);

/* The slot that holds the id's offset, or the zero where it would go. */
static pg_attribute_always_inline uint32 *
group_set_slot(const GroupSet *set, Bytes id)
{
	for (uint32 i = key_hash(id) >> set->hash_shift;; i++)
	{
		uint32 *slot = (uint32 *) (set + 1) + (i & set->slot_mask);
		const char *stored = (const char *) set + *slot;

		if (*slot == 0 ||
			((uint8) stored[0] == id.length && key_matches(id, stored + 1)))
			return slot;
	}
}

/* Zero if the group is not in the set. */
static pg_attribute_always_inline uint32
group_set_offset(const GroupSet *set, Bytes id)
{
	/* The commonest long id gets a copy of the search that has no loops. */
	if (id.length == UUID_TEXT_LENGTH)
		return *group_set_slot(set, (Bytes){id.data, UUID_TEXT_LENGTH});
	return id_fits(id) ? *group_set_slot(set, id) : 0;
}

static pg_attribute_always_inline bool
group_set_has(const GroupSet *set, Bytes id)
{
	return group_set_offset(set, id) != 0;
}

static inline GroupGrant *
group_set_grant_at(const GroupSet *set, uint32 offset)
{
	Assert(set->has_grants);
	return (GroupGrant *) ((const char *) set + offset) - 1;
}

static inline GroupGrant
group_set_grant(const GroupSet *set, Bytes id)
{
	uint32 offset = group_set_offset(set, id);

	return offset == 0 ? NO_GRANT : *group_set_grant_at(set, offset);
}

#endif
