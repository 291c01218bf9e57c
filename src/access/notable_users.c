/*
 * notable_users.c
 *		A filter of the few users who hold a role or are disabled.
 *
 * For everyone else it saves two of a cache miss's three index probes. It is a
 * bitmap of hashed ids, so a set bit may be another user's, and costs only the
 * probes. The server's Bloom filter takes at least a megabyte.
 *
 * It counts every version of a row that is still in the index, so it holds
 * under an older snapshot too.
 */
#include "postgres.h"

#include "common/hashfn.h"

#include "access/grant_rows.h"
#include "access/notable_users.h"
#include "core/summary.h"

#define BITS_PER_USER 16

typedef struct Filter
{
	uint32 size;
	uint8 bytes[FLEXIBLE_ARRAY_MEMBER];
} Filter;

static uint32
hash_of(Bytes user_id)
{
	return hash_bytes((const unsigned char *) user_id.data, user_id.length);
}

static uint32
byte_for(const Filter *filter, uint32 hash)
{
	return hash / BITS_PER_BYTE % filter->size;
}

static uint8
bit_for(uint32 hash)
{
	return 1 << hash % BITS_PER_BYTE;
}

static void
collect_hash(Bytes user_id, void *hashes)
{
	uint32 hash = hash_of(user_id);

	appendBinaryStringInfo(hashes, (char *) &hash, sizeof(hash));
}

static bool
load_filter(Reader *reader, Bytes key, StringInfo value)
{
	StringInfoData hashes;
	Size count;
	Size size;
	Filter *filter;

	initStringInfo(&hashes);
	read_notable_users(reader, collect_hash, &hashes);
	count = hashes.len / sizeof(uint32);
	size = Min(count * BITS_PER_USER / BITS_PER_BYTE + 1,
			   cache_max_value_size() - sizeof(Filter));

	filter = append_zeros(value, sizeof(Filter) + size);
	filter->size = size;
	for (Size i = 0; i < count; i++)
	{
		uint32 hash = ((const uint32 *) hashes.data)[i];

		filter->bytes[byte_for(filter, hash)] |= bit_for(hash);
	}
	return true;
}

static Summary notable_users = SUMMARY("notable_users", load_filter);

bool
user_may_be_notable(Bytes user_id)
{
	const Filter *filter = summary_get_in_loader(&notable_users);
	uint32 hash = hash_of(user_id);

	return filter == NULL ||
		   (filter->bytes[byte_for(filter, hash)] & bit_for(hash)) != 0;
}

void
notable_users_init(void)
{
	cache_register_kind(&notable_users.kind);
}
