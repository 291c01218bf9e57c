/*
 * name_map.c
 *		A read-only multimap from names to bytes that fits in a cache entry.
 *
 * A cache entry is copied and so can hold no pointers, which rules out the
 * server's hash tables. This one is a table of offsets, at most half full,
 * followed by the entries.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "port/pg_bitutils.h"

#include "core/cache.h"
#include "core/name_map.h"

#define NO_ENTRY 0

struct NameMap
{
	uint32 count;
	uint32 first;
	uint32 end;
	uint32 slot_mask;
	uint32 slots[FLEXIBLE_ARRAY_MEMBER];
};

static inline Size
entry_size(int name_length, int value_length)
{
	return entry_value_offset(name_length) + MAXALIGN(value_length);
}

static inline NameEntry *
entry_at(const NameMap *map, uint32 offset)
{
	return offset == NO_ENTRY ? NULL
							  : (NameEntry *) ((const char *) map + offset);
}

void
name_map_add(NameMapBuilder *builder, Bytes name, Bytes value)
{
	NameEntry *entry;

	Assert(name.length <= PG_UINT16_MAX);
	if (builder->count++ == 0)
		initStringInfo(&builder->entries);
	entry = (NameEntry *) append_zeros(&builder->entries,
									   entry_size(name.length, value.length));
	entry->hash = name_key(name).hash;
	entry->name_length = name.length;
	entry->value_length = value.length;
	if (name.length > 0)
		memcpy(entry->name, name.data, name.length);
	if (value.length > 0)
		memcpy((char *) entry + entry_value_offset(name.length), value.data,
			   value.length);
}

/* The slot that holds the name, or the empty one where it would go. */
static inline uint32
slot_for(const NameMap *map, NameKey key)
{
	for (uint32 slot = key.hash;; slot++)
	{
		const NameEntry *entry =
			entry_at(map, map->slots[slot & map->slot_mask]);

		if (entry == NULL || (entry->hash == key.hash &&
							  bytes_equal(key.name, entry_name(entry))))
			return slot & map->slot_mask;
	}
}

NameMapOffset
name_map_append(StringInfo cached, const NameMapBuilder *builder)
{
	uint32 slot_count = pg_nextpower2_32(Max(builder->count * 2, 1));
	Size first =
		MAXALIGN(offsetof(NameMap, slots) + slot_count * sizeof(uint32));
	NameMapOffset start;
	NameMap *map;

	append_zeros(cached, MAXALIGN(cached->len) - cached->len);
	start = cached->len;
	map = (NameMap *) append_zeros(cached, first + builder->entries.len);
	map->count = builder->count;
	map->first = first;
	map->end = first + builder->entries.len;
	map->slot_mask = slot_count - 1;
	if (builder->count > 0)
		memcpy((char *) map + first, builder->entries.data,
			   builder->entries.len);

	for (uint32 offset = map->first; offset < map->end;)
	{
		NameEntry *entry = (NameEntry *) ((char *) map + offset);
		uint32 *slot = &map->slots[slot_for(map, entry_key(entry))];

		CHECK_FOR_INTERRUPTS();
		if (*slot != NO_ENTRY)
			entry_at(map, *slot)->is_latest = false;
		entry->earlier = *slot;
		entry->is_latest = true;
		*slot = offset;
		offset += entry_size(entry->name_length, entry->value_length);
	}
	return start;
}

NameMap *
name_map_create(const NameMapBuilder *builder, MemoryContext context)
{
	MemoryContext caller = MemoryContextSwitchTo(context);
	StringInfoData map;

	initStringInfo(&map);
	name_map_append(&map, builder);
	MemoryContextSwitchTo(caller);
	return (NameMap *) map.data;
}

uint32
name_map_count(const NameMap *map)
{
	return map->count;
}

const NameEntry *
name_map_find_hashed(const NameMap *map, const char *name, int length,
					 uint32 hash)
{
	return entry_at(map,
					map->slots[slot_for(map, (NameKey){{name, length}, hash})]);
}

const NameEntry *
name_map_earlier(const NameMap *map, const NameEntry *entry)
{
	return entry_at(map, entry->earlier);
}

const NameEntry *
name_map_next(const NameMap *map, const NameEntry *entry)
{
	Size offset = map->first;

	if (entry != NULL)
		offset = ((const char *) entry - (const char *) map) +
				 entry_size(entry->name_length, entry->value_length);
	return offset < map->end ? entry_at(map, offset) : NULL;
}
