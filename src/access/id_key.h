/*
 * id_key.h
 *		Hashing and comparing ids, which a scan does for each row.
 *
 * hash_bytes() and memcmp() would take most of the predicate's time: both are
 * calls into another object file, and a vectorized memcmp() waits for the
 * memory that follows a short id. These read whole words, and only the id.
 */
#ifndef WICKET_ID_KEY_H
#define WICKET_ID_KEY_H

#include "core/bytes.h"

/* 2^64 divided by the golden ratio. */
#define KEY_MULTIPLIER UINT64CONST(0x9E3779B97F4A7C15)

typedef struct KeyBlock
{
	uint64 first;
	uint64 second;
} KeyBlock;

#define KEY_BLOCK_BYTES ((int) sizeof(KeyBlock))

/* The first and the last word of a run, which may overlap. */
static pg_attribute_always_inline KeyBlock
ends_of(const char *start, int length, size_t word_size)
{
	KeyBlock block = {0, 0};

	memcpy(&block.first, start, word_size);
	memcpy(&block.second, start + length - word_size, word_size);
	return block;
}

static pg_attribute_always_inline KeyBlock
block_at(const char *start)
{
	return ends_of(start, KEY_BLOCK_BYTES, sizeof(uint64));
}

/* The key's last block, or all of a shorter key. It must not be empty. */
static pg_attribute_always_inline KeyBlock
last_block(Bytes key)
{
	if (key.length >= KEY_BLOCK_BYTES)
		return block_at(key.data + key.length - KEY_BLOCK_BYTES);
	if (key.length >= (int) sizeof(uint64))
		return ends_of(key.data, key.length, sizeof(uint64));
	if (key.length >= (int) sizeof(uint32))
		return ends_of(key.data, key.length, sizeof(uint32));
	if (key.length >= (int) sizeof(uint16))
		return ends_of(key.data, key.length, sizeof(uint16));
	return ends_of(key.data, key.length, sizeof(uint8));
}

/* The products do not depend on the hash so far, so they run side by side. */
static pg_attribute_always_inline uint64
mix_block(uint64 hash, KeyBlock block)
{
	hash = (hash << 23 | hash >> 41) + block.first * KEY_MULTIPLIER;
	return (hash << 23 | hash >> 41) + block.second * KEY_MULTIPLIER;
}

/* Only the high bits depend on every byte. */
static pg_attribute_always_inline uint64
key_hash(Bytes key)
{
	uint64 hash = (uint64) key.length * KEY_MULTIPLIER;

	for (int i = 0; i + KEY_BLOCK_BYTES < key.length; i += KEY_BLOCK_BYTES)
		hash = mix_block(hash, block_at(key.data + i));
	return mix_block(hash, last_block(key)) * KEY_MULTIPLIER;
}

static pg_attribute_always_inline uint64
bits_differing(KeyBlock a, KeyBlock b)
{
	return (a.first ^ b.first) | (a.second ^ b.second);
}

/* The other key has the same length. */
static pg_attribute_always_inline bool
key_matches(Bytes key, const char *other)
{
	uint64 bits =
		bits_differing(last_block(key), last_block((Bytes){other, key.length}));

	for (int i = 0; i + KEY_BLOCK_BYTES < key.length; i += KEY_BLOCK_BYTES)
		bits |= bits_differing(block_at(key.data + i), block_at(other + i));
	return bits == 0;
}

#endif
