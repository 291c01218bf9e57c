/*
 * glob_overlap.c
 *		Whether some string matches two globs, and whether one covers the
 *		other.
 *
 * The first is a search over pairs of positions, one in each glob, that the
 * same string can lead to. The second matches one glob against the other's
 * tokens, where a wildcard is taken only by one that is at least as wide.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "codes/glob_program.h"

/* An op, or all the bytes of one character. The last is OP_END. */
struct GlobTokens
{
	int count;
	uint32 tokens[FLEXIBLE_ARRAY_MEMBER];
};

typedef struct Search
{
	int width;
	uint8 *seen;
	int *pending;
	int pending_count;
	int pending_capacity;
} Search;

GlobTokens *
glob_tokens(Bytes glob, GlobSyntax syntax)
{
	uint16 *ops = glob_parse(glob, syntax);
	GlobTokens *result = palloc0(offsetof(GlobTokens, tokens) +
								 (glob.length + 3) * sizeof(uint32));
	uint32 *next = result->tokens;

	for (const uint16 *op = ops; *op != OP_END; op++)
	{
		if (is_symbol(*op) && (*op & CONTINUATION))
			next[-1] = next[-1] << BITS_PER_BYTE | (uint8) *op;
		else
			*next++ = *op == OP_REST ? OP_GLOBSTAR : *op;
		if (*op == OP_REST)
			break;
	}
	*next++ = OP_END;
	result->count = (int) (next - result->tokens);
	pfree(ops);
	return result;
}

static bool
is_literal(uint32 token)
{
	return token < OP_ONE || token > OP_TAIL;
}

static bool
take_same_character(uint32 a, uint32 b)
{
	if (is_literal(a))
		return op_takes(b, a);
	if (is_literal(b))
		return op_takes(a, b);

	/* A wildcard could take "#" for OP_BELOW, but only a slash is likely. */
	if (a == OP_BELOW)
		return b == OP_GLOBSTAR;
	return a != OP_END && b != OP_END;
}

static void
visit(Search *search, int i, int j)
{
	int pair = i * search->width + j;
	uint8 bit = 1 << pair % BITS_PER_BYTE;

	if (search->seen[pair / BITS_PER_BYTE] & bit)
		return;
	search->seen[pair / BITS_PER_BYTE] |= bit;
	if (search->pending_count == search->pending_capacity)
	{
		search->pending_capacity *= 2;
		search->pending =
			repalloc(search->pending, search->pending_capacity * sizeof(int));
	}
	search->pending[search->pending_count++] = pair;
}

static bool
search_from(const GlobTokens *wide, const GlobTokens *exact, int start,
			int64 *steps)
{
	Size seen_size = (Size) wide->count * exact->count / BITS_PER_BYTE + 1;
	Search search = {exact->count, palloc0(seen_size), palloc(sizeof(int) * 16),
					 0, 16};
	bool found = false;

	*steps -= (int64) (seen_size / 64);
	visit(&search, start, start);
	while (!found && search.pending_count > 0)
	{
		int pair = search.pending[--search.pending_count];
		int i = pair / search.width;
		int j = pair % search.width;
		uint32 a = wide->tokens[i];
		uint32 b = exact->tokens[j];

		found =
			--*steps <= 0 || (b == OP_END && (a == OP_END || a == OP_BELOW));
		if (op_repeats(a))
			visit(&search, i + 1, j);
		if (op_repeats(b))
			visit(&search, i, j + 1);
		if (take_same_character(a, b))
			visit(&search, i + !op_repeats(a), j + !op_repeats(b));
	}
	pfree(search.seen);
	pfree(search.pending);
	return found;
}

bool
globs_may_overlap(const GlobTokens *wide, const GlobTokens *exact, int64 *steps)
{
	int i = 0;

	CHECK_FOR_INTERRUPTS();
	while (is_literal(wide->tokens[i]) && wide->tokens[i] == exact->tokens[i])
		i++;
	*steps -= 1 + i / 8;
	if (*steps <= 0)
		return true;
	if (is_literal(wide->tokens[i]) && is_literal(exact->tokens[i]))
		return false;
	return search_from(wide, exact, i, steps);
}

static bool
covers_token(uint32 cover, uint32 token)
{
	if (token == OP_GLOBSTAR || token == OP_END)
		return cover == token;
	if (token == OP_STAR)
		return op_repeats(cover);
	return op_takes(cover, token);
}

bool
glob_covers(const GlobTokens *cover, const GlobTokens *glob, int64 *steps)
{
	/* reached[j]: the cover's tokens so far can take the glob's first j. */
	bool *reached;
	bool is_covered = false;
	int start = 0;

	CHECK_FOR_INTERRUPTS();
	while (is_literal(cover->tokens[start]) &&
		   cover->tokens[start] == glob->tokens[start])
		start++;
	if (is_literal(cover->tokens[start]) || *steps <= 0)
		return false;
	*steps -= (int64) (cover->count - start) * (glob->count - start);

	reached = palloc0((glob->count + 1) * sizeof(bool));
	reached[start] = true;
	for (int i = start; i < cover->count; i++)
	{
		uint32 token = cover->tokens[i];
		bool has_begun = false;

		if (token == OP_END || token == OP_BELOW)
			is_covered |= reached[glob->count - 1];

		if (token == OP_FOLDERS)
			for (int j = start; j < glob->count; j++)
			{
				has_begun |= reached[j];
				reached[j + 1] |= has_begun && glob->tokens[j] == '/';
			}
		else if (op_repeats(token))
			for (int j = start; j < glob->count; j++)
				reached[j + 1] |=
					reached[j] && covers_token(token, glob->tokens[j]);
		else
		{
			for (int j = glob->count - 1; j >= start; j--)
				reached[j + 1] =
					reached[j] && covers_token(token, glob->tokens[j]);
			reached[start] = false;
		}
	}
	pfree(reached);
	return is_covered;
}
