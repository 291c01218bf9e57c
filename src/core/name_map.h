/*
 * name_map.h
 *		A read-only multimap from names to bytes that fits in a cache entry.
 */
#ifndef WICKET_NAME_MAP_H
#define WICKET_NAME_MAP_H

#include "lib/stringinfo.h"
#include "port/pg_crc32c.h"

#include "core/bytes.h"

typedef struct NameMap NameMap;

/* Where a map starts within the cache entry that holds it. */
typedef uint32 NameMapOffset;

typedef struct NameEntry
{
	uint32 earlier; /* offset of the last entry before it with this name */
	uint32 hash;
	int32 value_length;
	uint16 name_length;
	bool is_latest;					  /* no later entry has this name */
	char name[FLEXIBLE_ARRAY_MEMBER]; /* the value follows, MAXALIGNed */
} NameEntry;

/* A name with its hash, for one that is looked up in several maps. */
typedef struct NameKey
{
	Bytes name;
	uint32 hash;
} NameKey;

/* Starts zeroed. */
typedef struct NameMapBuilder
{
	StringInfoData entries;
	uint32 count;
} NameMapBuilder;

extern void name_map_add(NameMapBuilder *builder, Bytes name, Bytes value);
extern NameMapOffset name_map_append(StringInfo cached,
									 const NameMapBuilder *builder);

/* A map in its own memory, outside the cache. */
extern NameMap *name_map_create(const NameMapBuilder *builder,
								MemoryContext context);

extern uint32 name_map_count(const NameMap *map);

/* Exported only for name_map_find(); see cache_get_hashed() for why. */
extern const NameEntry *name_map_find_hashed(const NameMap *map,
											 const char *name, int length,
											 uint32 hash);

/* The latest entry with the name, or NULL. */
static inline const NameEntry *
name_map_find(const NameMap *map, NameKey key)
{
	return name_map_find_hashed(map, key.name.data, key.name.length, key.hash);
}

/* The entry with the same name that was added before this one, or NULL. */
extern const NameEntry *name_map_earlier(const NameMap *map,
										 const NameEntry *entry);

/* Walks all entries in the order added: NULL starts the walk, and ends it. */
extern const NameEntry *name_map_next(const NameMap *map,
									  const NameEntry *entry);

static inline const NameMap *
name_map_at(const void *cached, NameMapOffset offset)
{
	return (const NameMap *) ((const char *) cached + offset);
}

/* Most processors compute a CRC in half the time that hash_bytes() takes. */
static inline NameKey
name_key(Bytes name)
{
	pg_crc32c hash;

	INIT_CRC32C(hash);
	COMP_CRC32C(hash, name.data, name.length);
	return (NameKey){name, hash};
}

static inline bool
name_map_has(const void *cached, NameMapOffset offset, NameKey key)
{
	return name_map_find(name_map_at(cached, offset), key) != NULL;
}

static inline Size
entry_value_offset(int name_length)
{
	return MAXALIGN(offsetof(NameEntry, name) + name_length);
}

static inline Bytes
entry_name(const NameEntry *entry)
{
	return (Bytes){entry->name, entry->name_length};
}

static inline NameKey
entry_key(const NameEntry *entry)
{
	return (NameKey){entry_name(entry), entry->hash};
}

static inline Bytes
entry_value(const NameEntry *entry)
{
	return (Bytes){(const char *) entry +
					   entry_value_offset(entry->name_length),
				   entry->value_length};
}

#endif
