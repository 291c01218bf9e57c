/*
 * glob_program.h
 *		The compiled form of a set of globs.
 *
 * A set is a trie, laid out as a program of 16-bit words. Its top part holds
 * the globs' literal prefixes, and a string takes one path through it. What is
 * left of the globs that share a prefix, from the first wildcard on, is a
 * "tail": a trie too, through which a string can take many paths at once.
 *
 * Strings are read by the byte, but a byte that continues a character is a
 * different symbol from one that starts it. So a literal never matches from
 * the middle of a character, even in encodings where the bytes alone would.
 */
#ifndef WICKET_GLOB_PROGRAM_H
#define WICKET_GLOB_PROGRAM_H

#include "mb/pg_wchar.h"

#include "codes/glob.h"

/* A symbol is a byte, plus this if it continues a character. */
#define CONTINUATION 0x100
#define SYMBOL_COUNT 0x200

/*
 * In a tail, a word below SYMBOL_COUNT matches that symbol. A switch only
 * looks ahead: each branch starts with its byte. An address takes two words.
 */
typedef enum GlobOp
{
	OP_ONE = SYMBOL_COUNT, /* ? */
	OP_STAR,			   /* one star */
	OP_GLOBSTAR,		   /* two or more */
	OP_FOLDERS,			   /* any run that is empty or ends in a slash */
	OP_BELOW,			   /* the end, or one symbol that ends a name */
	OP_END,				   /* matches if the string ends here */
	OP_REST,			   /* matches whatever is left: a final globstar */
	OP_FAIL,
	OP_BYTES,  /* count, and that many bytes of a prefix */
	OP_SWITCH, /* count, addresses, and the byte that leads to each */
	OP_SPLIT,  /* address: within a tail, go both there and on */
	OP_TAIL	   /* address: try that tail, then go on */
} GlobOp;

#define ADDRESS_WORDS 2
#define JUMP_WORDS (1 + ADDRESS_WORDS)
#define COUNTED_WORDS 2 /* an op and its count */

struct GlobSet
{
	uint32 length; /* of the program, in words */
	uint16 tail_count;

	/* Symbols that no tail tells apart share a class. */
	uint16 class_count;
	uint16 classes[SYMBOL_COUNT];

	/* The word before a tail's address holds the tail's number. */
	uint16 program[FLEXIBLE_ARRAY_MEMBER];
};

static inline bool
is_symbol(uint16 op)
{
	return op < SYMBOL_COUNT;
}

static inline bool
op_repeats(uint32 op)
{
	return op == OP_STAR || op == OP_GLOBSTAR || op == OP_FOLDERS;
}

static inline bool
op_takes(uint32 op, uint32 character)
{
	if (op == OP_STAR || op == OP_ONE)
		return character != '/';
	if (op == OP_BELOW)
		return ends_name(character);
	return op == character || op == OP_GLOBSTAR || op == OP_FOLDERS;
}

static inline uint32
words_for_bytes(uint32 count)
{
	return (count + 1) / 2;
}

static inline uint32
read_address(const uint16 *words)
{
	return words[0] | (uint32) words[1] << 16;
}

/* Reads a string's next symbol; *pending counts its character's other bytes. */
static inline uint16
read_symbol(const char *at, int *pending)
{
	uint8 byte = (uint8) *at;

	/* In every server encoding, an ASCII byte is a whole character. */
	if (likely(!IS_HIGHBIT_SET(byte)))
		return byte;
	if (*pending > 0)
	{
		(*pending)--;
		return byte | CONTINUATION;
	}
	*pending = pg_encoding_mblen(GetDatabaseEncoding(), at) - 1;
	return byte;
}

/* The glob's symbols and ops, up to an OP_END or OP_REST. */
extern uint16 *glob_parse(Bytes glob, GlobSyntax syntax);

#endif
