/*
 * glob_prefix.c
 *		The ranges of byte order within which a set of globs can match.
 *
 * All that a glob matches starts with its prefix: the text before its first
 * wildcard. Where there are more prefixes than ranges, neighbours share one.
 * The fewer bytes two neighbours have in common, the more is likely to lie
 * between them, so those are the first to get ranges of their own.
 */
#include "postgres.h"

#include "codes/glob.h"
#include "codes/glob_prefix.h"

typedef struct Prefix
{
	uint32 offset; /* of its bytes, from the start of the set */
	uint16 length;
	uint16 rank; /* it starts a range if there are more ranges than this */
} Prefix;

struct PrefixSet
{
	uint32 size;
	int count;

	/* Sorted, and none starts with another. Their bytes follow. */
	Prefix prefixes[FLEXIBLE_ARRAY_MEMBER];
};

/* The least string past all that start with the prefix; NULL_BYTES if none. */
static Bytes
end_of(Bytes prefix)
{
	int length = prefix.length;
	char *end;

	while (length > 0 && (uint8) prefix.data[length - 1] == PG_UINT8_MAX)
		length--;
	if (length == 0)
		return NULL_BYTES;
	end = pnstrdup(prefix.data, length);
	end[length - 1] = (char) ((uint8) end[length - 1] + 1);
	return (Bytes){end, length};
}

static int
common_length(Bytes a, Bytes b)
{
	int length = 0;

	while (length < Min(a.length, b.length) && a.data[length] == b.data[length])
		length++;
	return length;
}

static int
compare_bytes(const void *left, const void *right)
{
	const Bytes *a = left;
	const Bytes *b = right;
	int order = memcmp(a->data, b->data, Min(a->length, b->length));

	return order != 0 ? order : a->length - b->length;
}

/*
 * Sorts the prefixes, drops those that start with another, and counts the
 * rest.
 */
static int
sort_and_thin(Bytes *prefixes, int count)
{
	int kept = 0;

	qsort(prefixes, count, sizeof(Bytes), compare_bytes);
	for (int i = 0; i < count; i++)
		if (kept == 0 || common_length(prefixes[kept - 1], prefixes[i]) <
							 prefixes[kept - 1].length)
			prefixes[kept++] = prefixes[i];
	return kept;
}

/* A counting sort, by the bytes that each has in common with the one before. */
static void
rank_prefixes(PrefixSet *set, const Bytes *prefixes)
{
	uint16 next_rank[MAX_GLOB_BYTES + 1] = {1};

	for (int i = 1; i < set->count; i++)
		next_rank[common_length(prefixes[i - 1], prefixes[i]) + 1]++;
	for (int length = 1; length <= MAX_GLOB_BYTES; length++)
		next_rank[length] += next_rank[length - 1];
	for (int i = 1; i < set->count; i++)
		set->prefixes[i].rank =
			next_rank[common_length(prefixes[i - 1], prefixes[i])]++;
}

PrefixSet *
prefix_set_build(const List *globs)
{
	Bytes *prefixes = palloc(list_length(globs) * sizeof(Bytes));
	int count = 0;
	Size byte_count = 0;
	Size header_size;
	PrefixSet *set;
	ListCell *cell;

	Assert(list_length(globs) <= PG_UINT16_MAX);
	foreach(cell, globs)
	{
		Bytes prefix = glob_prefix(*(Bytes *) lfirst(cell));

		Assert(prefix.length <= MAX_GLOB_BYTES);
		if (end_of(prefix).data == NULL)
			return NULL;
		prefixes[count++] = prefix;
		byte_count += prefix.length;
	}
	count = sort_and_thin(prefixes, count);

	header_size = offsetof(PrefixSet, prefixes) + count * sizeof(Prefix);
	set = palloc(header_size + byte_count);
	set->size = header_size;
	set->count = count;
	for (int i = 0; i < count; i++)
	{
		set->prefixes[i] = (Prefix){set->size, prefixes[i].length, 0};
		memcpy((char *) set + set->size, prefixes[i].data, prefixes[i].length);
		set->size += prefixes[i].length;
	}
	rank_prefixes(set, prefixes);
	return set;
}

Size
prefix_set_size(const PrefixSet *set)
{
	return set->size;
}

int
prefix_set_count(const PrefixSet *set)
{
	return set->count;
}

static Bytes
prefix_at(const PrefixSet *set, int i)
{
	return (Bytes){(const char *) set + set->prefixes[i].offset,
				   set->prefixes[i].length};
}

/* The first prefix of the range after the one that holds prefix i. */
static int
next_start(const PrefixSet *set, int i, int range_count)
{
	do
		i++;
	while (i < set->count && set->prefixes[i].rank >= range_count);
	return i;
}

bool
prefix_set_range(const PrefixSet *set, int range, int range_count, Bytes *start,
				 Bytes *end)
{
	int first = 0;

	if (range < 0 || range >= Min(range_count, set->count))
		return false;
	for (int i = 0; i < range; i++)
		first = next_start(set, first, range_count);
	*start = prefix_at(set, first);
	*end = end_of(prefix_at(set, next_start(set, first, range_count) - 1));
	return true;
}
