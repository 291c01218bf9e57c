/*
 * glob_run.c
 *		Matches strings against a compiled set of globs.
 *
 * A string walks down the literal prefixes and tries each tail on its way.
 * Within a tail we follow all paths at once, as a set of addresses, and never
 * go back: a byte costs at most the size of the tail. Each set of addresses is
 * remembered as a state, with the state that each class of symbol leads to, so
 * a byte usually costs one look-up however many globs there are. When the
 * states fill their memory they are all forgotten, which costs only time.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "miscadmin.h"

#include "codes/glob_program.h"

#define MIN_ARENA_WORDS 256
#define ARENA_WORDS_PER_BUCKET 32
#define BYTES_BETWEEN_INTERRUPTS 65536

/* One of these, or the index in the arena of a state's transitions. */
typedef uint32 State;
enum
{
	STATE_UNKNOWN,
	STATE_NEVER,
	STATE_ALWAYS,
	FIRST_REAL_STATE
};

/* In the arena a state is its addresses, this, and its transitions. */
typedef struct StateHeader
{
	State next_in_bucket;
	uint32 hash;
	uint32 address_count;
	uint32 matches_at_end;
} StateHeader;

#define HEADER_WORDS ((uint32) (sizeof(StateHeader) / sizeof(uint32)))

struct GlobMatcher
{
	MemoryContext context;
	Size max_words;

	uint32 *arena; /* the hash buckets, then the states */
	uint32 arena_words;
	uint32 used_words;
	uint32 bucket_count;
	uint64 times_forgotten;

	/* The state being built: as a list, and as a bit for each address. */
	uint32 *reached;
	uint32 reached_count;
	uint32 reached_capacity;
	uint8 *reached_bits;

	State tail_starts[FLEXIBLE_ARRAY_MEMBER];
};

GlobMatcher *
glob_matcher_create(const GlobSet *set, Size max_bytes)
{
	GlobMatcher *matcher = palloc0(offsetof(GlobMatcher, tail_starts) +
								   set->tail_count * sizeof(State));

	matcher->context = CurrentMemoryContext;
	matcher->max_words = max_bytes / sizeof(uint32);
	matcher->reached_capacity = 16;
	matcher->reached = palloc(matcher->reached_capacity * sizeof(uint32));
	matcher->reached_bits = palloc0(set->length / BITS_PER_BYTE + 1);
	return matcher;
}

/* Where the OP_SWITCH at op goes on this byte, or 0. */
static inline uint32
switch_target(const uint16 *op, uint8 byte)
{
	const uint16 *addresses = op + COUNTED_WORDS;
	const uint8 *keys = (const uint8 *) (addresses + op[1] * ADDRESS_WORDS);
	const uint8 *key = memchr(keys, byte, op[1]);

	return key ? read_address(addresses + (key - keys) * ADDRESS_WORDS) : 0;
}

static inline StateHeader *
header_of(const GlobMatcher *matcher, State state)
{
	return (StateHeader *) &matcher->arena[state - HEADER_WORDS];
}

static inline uint32 *
addresses_of(StateHeader *header)
{
	return (uint32 *) header - header->address_count;
}

static inline bool
is_reached(const GlobMatcher *matcher, uint32 address)
{
	return matcher->reached_bits[address / BITS_PER_BYTE] &
		   (1 << address % BITS_PER_BYTE);
}

static inline void
reach(GlobMatcher *matcher, uint32 address)
{
	if (is_reached(matcher, address))
		return;
	if (matcher->reached_count == matcher->reached_capacity)
	{
		matcher->reached = repalloc(
			matcher->reached, sizeof(uint32) * 2 * matcher->reached_capacity);
		matcher->reached_capacity *= 2;
	}
	matcher->reached[matcher->reached_count++] = address;
	matcher->reached_bits[address / BITS_PER_BYTE] |=
		1 << address % BITS_PER_BYTE;
}

static void
begin_state(GlobMatcher *matcher)
{
	CHECK_FOR_INTERRUPTS();
	for (uint32 i = 0; i < matcher->reached_count; i++)
		matcher->reached_bits[matcher->reached[i] / BITS_PER_BYTE] = 0;
	matcher->reached_count = 0;
}

/* Empties the arena, and grows it if it may or if one state needs that. */
static void
forget_states(const GlobSet *set, GlobMatcher *matcher, uint32 needed_words)
{
	Size words = Min((Size) matcher->arena_words * 4, matcher->max_words);

	words = Max(words, Max((Size) needed_words * 2, MIN_ARENA_WORDS));
	if (words > matcher->arena_words)
	{
		uint32 *larger =
			MemoryContextAlloc(matcher->context, words * sizeof(uint32));

		if (matcher->arena != NULL)
			pfree(matcher->arena);
		matcher->arena = larger;
		matcher->arena_words = words;
	}

	matcher->bucket_count = matcher->arena_words / ARENA_WORDS_PER_BUCKET;
	matcher->used_words = matcher->bucket_count;
	memset(matcher->arena, 0, matcher->bucket_count * sizeof(State));
	memset(matcher->tail_starts, 0, set->tail_count * sizeof(State));
	matcher->times_forgotten++;
}

static State
find_state(const GlobMatcher *matcher, uint32 hash)
{
	State state = matcher->arena ? matcher->arena[hash % matcher->bucket_count]
								 : STATE_UNKNOWN;

	while (state != STATE_UNKNOWN)
	{
		StateHeader *header = header_of(matcher, state);
		bool same = header->hash == hash &&
					header->address_count == matcher->reached_count;

		for (uint32 i = 0; same && i < header->address_count; i++)
			same = is_reached(matcher, addresses_of(header)[i]);
		if (same)
			break;
		state = header->next_in_bucket;
	}
	return state;
}

static State
add_state(const GlobSet *set, GlobMatcher *matcher, uint32 hash,
		  bool matches_at_end)
{
	uint32 count = matcher->reached_count;
	uint32 words = count + HEADER_WORDS + set->class_count;
	State *bucket;
	State state;

	if (matcher->used_words + words > matcher->arena_words)
		forget_states(set, matcher, words);

	bucket = &matcher->arena[hash % matcher->bucket_count];
	state = matcher->used_words + count + HEADER_WORDS;
	memcpy(&matcher->arena[matcher->used_words], matcher->reached,
		   count * sizeof(uint32));
	*header_of(matcher, state) =
		(StateHeader){*bucket, hash, count, matches_at_end};
	memset(&matcher->arena[state], 0, set->class_count * sizeof(State));
	matcher->used_words += words;
	*bucket = state;
	return state;
}

/* Adds what can be reached without reading, and returns the state. */
static State
finish_state(const GlobSet *set, GlobMatcher *matcher, bool starts_segment)
{
	uint32 hash = 0;
	bool matches_at_end = false;
	State state;

	if (matcher->reached_count == 0)
		return STATE_NEVER;

	for (uint32 i = 0; i < matcher->reached_count; i++)
	{
		uint32 address = matcher->reached[i];
		uint16 op = set->program[address];

		if (op == OP_REST)
			return STATE_ALWAYS;
		if (op == OP_END || op == OP_BELOW)
			matches_at_end = true;
		else if (op_repeats(op) && (op != OP_FOLDERS || starts_segment))
			reach(matcher, address + 1);
		else if (op == OP_SPLIT)
		{
			reach(matcher, read_address(&set->program[address + 1]));
			reach(matcher, address + JUMP_WORDS);
		}

		/* A sum, because the list is in no particular order. */
		hash += murmurhash32(address);
	}

	state = find_state(matcher, hash);
	return state != STATE_UNKNOWN
			   ? state
			   : add_state(set, matcher, hash, matches_at_end);
}

static bool
expects_continuation(const GlobSet *set, uint32 address)
{
	const uint16 *op = &set->program[address];

	/* The branches of a switch agree on this, so any of them can tell. */
	if (*op == OP_SWITCH)
		op = &set->program[read_address(op + COUNTED_WORDS)];
	return is_symbol(*op) && (*op & CONTINUATION);
}

static inline void
follow(const GlobSet *set, GlobMatcher *matcher, uint32 address, uint16 symbol)
{
	uint16 op = set->program[address];

	/* A wildcard takes a character by its first byte; the others pass by. */
	if ((symbol & CONTINUATION) && !expects_continuation(set, address))
		reach(matcher, address);
	else if (op_takes(op, symbol))
		reach(matcher, address + !op_repeats(op));
	else if (op == OP_SWITCH)
	{
		uint32 target = switch_target(&set->program[address], (uint8) symbol);

		if (target != 0 && set->program[target] == symbol)
			reach(matcher, target + 1);
	}
}

static pg_noinline State
learn_transition(const GlobSet *set, GlobMatcher *matcher, State from,
				 uint16 symbol)
{
	StateHeader *header = header_of(matcher, from);
	uint64 times_forgotten = matcher->times_forgotten;
	State to;

	begin_state(matcher);
	for (uint32 i = 0; i < header->address_count; i++)
		follow(set, matcher, addresses_of(header)[i], symbol);
	to = finish_state(set, matcher, symbol == '/');

	if (matcher->times_forgotten == times_forgotten)
		matcher->arena[from + set->classes[symbol]] = to;
	return to;
}

static State
tail_start(const GlobSet *set, GlobMatcher *matcher, uint32 tail)
{
	State *start = &matcher->tail_starts[set->program[tail - 1]];

	if (unlikely(*start == STATE_UNKNOWN))
	{
		begin_state(matcher);
		reach(matcher, tail);
		*start = finish_state(set, matcher, true);
	}
	return *start;
}

static bool
tail_matches(const GlobSet *set, GlobMatcher *matcher, uint32 tail,
			 const char *at, const char *end)
{
	State state = tail_start(set, matcher, tail);
	int pending = 0;

	while (at < end && state >= FIRST_REAL_STATE)
	{
		const char *pause = at + Min(end - at, BYTES_BETWEEN_INTERRUPTS);

		CHECK_FOR_INTERRUPTS();
		for (; at < pause; at++)
		{
			uint16 symbol = read_symbol(at, &pending);
			const State *column = &matcher->arena[set->classes[symbol]];
			State next = column[state];

			if (unlikely(next < FIRST_REAL_STATE))
			{
				if (next == STATE_UNKNOWN)
					next = learn_transition(set, matcher, state, symbol);
				if (next < FIRST_REAL_STATE)
					return next == STATE_ALWAYS;
			}
			state = next;
		}
	}
	return state < FIRST_REAL_STATE ? state == STATE_ALWAYS
									: header_of(matcher, state)->matches_at_end;
}

bool
glob_set_matches(const GlobSet *set, GlobMatcher *matcher, Bytes string)
{
	const uint16 *op = set->program;
	const char *at = string.data;
	const char *end = at + string.length;

	for (;;)
	{
		if (*op == OP_BYTES)
		{
			/* Both strings are read from their start, so bytes alone decide. */
			if (end - at < op[1] || memcmp(at, op + COUNTED_WORDS, op[1]) != 0)
				return false;
			at += op[1];
			op += COUNTED_WORDS + words_for_bytes(op[1]);
		}
		else if (*op == OP_TAIL)
		{
			if (tail_matches(set, matcher, read_address(op + 1), at, end))
				return true;
			op += JUMP_WORDS;
		}
		else
		{
			uint32 target = *op == OP_SWITCH && at < end
								? switch_target(op, (uint8) *at)
								: 0;

			if (target == 0)
				return false;
			op = &set->program[target];
		}
	}
}
