/*
 * group_set.c
 *		A set of agent groups, each with a grant, that can live in the cache.
 */
#include "postgres.h"

#include "port/pg_bitutils.h"

#include "access/group_set.h"
#include "core/cache.h"
#include "core/ids.h"

/* Slots are a power of two, and at most half full. */
#define MAX_SLOTS_PER_RECORD 4

/* For what the set's owner puts in front of it. */
#define HEADER_ALLOWANCE 64

static Size
record_size(int id_length)
{
	return MAXALIGN(offsetof(GroupRecord, id) + id_length);
}

static Size
first_record_offset(uint32 slot_count)
{
	return MAXALIGN(sizeof(GroupSet) + slot_count * sizeof(uint32));
}

void
group_set_begin(GroupSetBuilder *builder)
{
	initStringInfo(&builder->records);
	builder->count = 0;
	builder->is_complete = true;
}

void
group_set_add(GroupSetBuilder *builder, Bytes id, GroupGrant grant)
{
	GroupRecord *record;

	if (!builder->is_complete || !id_fits(id))
		return;

	record = append_zeros(&builder->records, record_size(id.length));
	record->grant = grant;
	record->id_length = (uint8) id.length;
	memcpy(record->id, id.data, id.length);
	builder->count++;
	builder->is_complete =
		HEADER_ALLOWANCE +
			first_record_offset(builder->count * MAX_SLOTS_PER_RECORD) +
			builder->records.len <=
		cache_max_value_size();
}

void
group_set_finish(const GroupSetBuilder *builder, StringInfo value)
{
	int length = builder->is_complete ? builder->records.len : 0;
	uint32 slot_count = length > 0 ? pg_nextpower2_32(builder->count * 2) : 1;
	int start = value->len;
	GroupSet *set;

	/* All at once, so that the set does not move. */
	enlargeStringInfo(value, (int) first_record_offset(slot_count) + length);
	set = append_zeros(value, first_record_offset(slot_count));
	set->count = builder->count;
	set->slot_mask = slot_count - 1;
	set->is_complete = builder->is_complete;

	for (int offset = 0; offset < length;)
	{
		const GroupRecord *record =
			(GroupRecord *) (builder->records.data + offset);
		uint32 *slot =
			group_set_slot(set, (Bytes){record->id, record->id_length});
		int size = (int) record_size(record->id_length);

		if (*slot != 0)
		{
			group_grant_merge(&group_set_record(set, *slot)->grant,
							  record->grant);
			set->count--;
		}
		else
		{
			*slot = value->len - start;
			appendBinaryStringInfo(value, (const char *) record, size);
		}
		offset += size;
	}
}

List *
group_set_ids(const GroupSet *set)
{
	Size offset = first_record_offset(set->slot_mask + 1);
	List *ids = NIL;

	Assert(set->is_complete);
	for (uint32 i = 0; i < set->count; i++)
	{
		const GroupRecord *record = group_set_record(set, offset);

		ids = lappend(ids,
					  cstring_to_text_with_len(record->id, record->id_length));
		offset += record_size(record->id_length);
	}
	return ids;
}
