/*
 * id_set.c
 *		A set of ids, with or without grants, that can live in the cache.
 */
#include "postgres.h"

#include "port/pg_bitutils.h"
#include "utils/memutils.h"

#include "access/id_set.h"
#include "core/cache.h"

/* For what the set's owner puts in front of it. */
#define HEADER_ALLOWANCE 64

static int
grant_size(bool has_grants)
{
	return has_grants ? sizeof(GroupGrant) : 0;
}

static int
record_size(bool has_grants, Bytes id)
{
	int size = grant_size(has_grants) + 1 + id.length;

	return has_grants ? MAXALIGN(size) : size;
}

static Bytes
id_of_record(bool has_grants, const char *record)
{
	const char *stored = record + grant_size(has_grants);

	return (Bytes){stored + 1, (uint8) stored[0]};
}

/* A power of two, so that they are at most half full. */
static uint32
slots_for(uint32 count)
{
	return pg_nextpower2_32(Max(count, 1) * 2);
}

static Size
first_record_offset(uint32 slot_count)
{
	return MAXALIGN(sizeof(IdSet) + slot_count * sizeof(uint32));
}

void
id_set_begin(IdSetBuilder *builder, bool has_grants, Size max_size)
{
	builder->max_size = Min(max_size, MaxAllocSize / 2);
	initStringInfo(&builder->records);
	builder->count = 0;
	builder->has_grants = has_grants;
	builder->is_complete = true;
}

void
id_set_add(IdSetBuilder *builder, Bytes id, GroupGrant grant)
{
	char *at;

	if (!builder->is_complete || !id_fits(id))
		return;

	at = append_zeros(&builder->records, record_size(builder->has_grants, id));
	memcpy(at, &grant, grant_size(builder->has_grants));
	at += grant_size(builder->has_grants);
	at[0] = (char) id.length;
	memcpy(at + 1, id.data, id.length);
	builder->count++;
	builder->is_complete = HEADER_ALLOWANCE +
							   first_record_offset(slots_for(builder->count)) +
							   builder->records.len <=
						   builder->max_size;
}

void
id_set_finish(const IdSetBuilder *builder, StringInfo value)
{
	int length = builder->is_complete ? builder->records.len : 0;
	uint32 slot_count = slots_for(builder->is_complete ? builder->count : 0);
	int start = value->len;
	IdSet *set;

	/* All at once, so that the set does not move. */
	enlargeStringInfo(value, (int) first_record_offset(slot_count) + length);
	set = append_zeros(value, first_record_offset(slot_count));
	*set = (IdSet){.count = builder->count,
				   .slot_mask = slot_count - 1,
				   .hash_shift = 64 - pg_leftmost_one_pos32(slot_count),
				   .has_grants = builder->has_grants,
				   .is_complete = builder->is_complete};

	for (int offset = 0; offset < length;)
	{
		const char *record = builder->records.data + offset;
		Bytes id = id_of_record(set->has_grants, record);
		uint32 *slot = id_set_slot(set, id);
		int size = record_size(set->has_grants, id);

		if (*slot == 0)
		{
			*slot = value->len - start + grant_size(set->has_grants);
			appendBinaryStringInfo(value, record, size);
		}
		else
		{
			if (set->has_grants)
				group_grant_merge(id_set_grant_at(set, *slot),
								  *(const GroupGrant *) record);
			set->count--;
		}
		offset += size;
	}
}

List *
id_set_ids(const IdSet *set)
{
	const char *record =
		(const char *) set + first_record_offset(set->slot_mask + 1);
	List *ids = NIL;

	Assert(set->is_complete);
	for (uint32 i = 0; i < set->count; i++)
	{
		Bytes id = id_of_record(set->has_grants, record);

		ids = lappend(ids, DatumGetPointer(bytes_to_datum(id)));
		record += record_size(set->has_grants, id);
	}
	return ids;
}
