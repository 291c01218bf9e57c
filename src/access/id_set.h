/*
 * id_set.h
 *		A set of ids, with or without grants, that can live in the cache.
 *
 * A cached value can hold no pointers, which rules out the server's hash
 * tables. This is an open-addressed table of offsets, followed by the records
 * in the order in which they were added. An offset leads to an id's length, in
 * one byte, and the id. Its grant, if the set has them, comes just before.
 */
#ifndef WICKET_ID_SET_H
#define WICKET_ID_SET_H

#include "lib/stringinfo.h"
#include "nodes/pg_list.h"

#include "access/group_uuid.h"
#include "access/id_key.h"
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
typedef struct IdSet
{
	uint32 count; /* a lower bound unless is_complete */
	uint32 slot_mask;
	uint8 hash_shift;
	bool has_grants;
	bool is_complete; /* if not, they were too many, and none is here */
} IdSet;

typedef struct IdSetBuilder
{
	StringInfoData records;
	Size max_size;
	uint32 count;
	bool has_grants;
	bool is_complete;
} IdSetBuilder;

#define WITH_GRANTS true
#define WITHOUT_GRANTS false

extern void id_set_begin(IdSetBuilder *builder, bool has_grants, Size max_size);

/* Adding an id again merges its grants. */
extern void id_set_add(IdSetBuilder *builder, Bytes id, GroupGrant grant);

/* Appends the set to value, whose length must be MAXALIGNed. */
extern void id_set_finish(const IdSetBuilder *builder, StringInfo value);

/* A list of text. */
extern List *id_set_ids(const IdSet *set);

/* The slot that holds the id's offset, or the zero where it would go. */
static pg_attribute_always_inline uint32 *
id_set_slot(const IdSet *set, Bytes id)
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

/* Zero if the id is not in the set. */
static pg_attribute_always_inline uint32
id_set_offset(const IdSet *set, Bytes id)
{
	/* The commonest long id gets a copy of the search that has no loops. */
	if (id.length == UUID_TEXT_LENGTH)
		return *id_set_slot(set, (Bytes){id.data, UUID_TEXT_LENGTH});
	return id_fits(id) ? *id_set_slot(set, id) : 0;
}

static pg_attribute_always_inline bool
id_set_has(const IdSet *set, Bytes id)
{
	return id_set_offset(set, id) != 0;
}

static inline GroupGrant *
id_set_grant_at(const IdSet *set, uint32 offset)
{
	Assert(set->has_grants);
	return (GroupGrant *) ((const char *) set + offset) - 1;
}

static inline GroupGrant
id_set_grant(const IdSet *set, Bytes id)
{
	uint32 offset = id_set_offset(set, id);

	return offset == 0 ? NO_GRANT : *id_set_grant_at(set, offset);
}

#endif
