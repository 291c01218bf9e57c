/*
 * typed_code.c
 *		An access code as people type it.
 *
 * In print, O looks like 0, and I and l like 1. A code is hashed with digits
 * for all of them, so it makes no difference which were typed. A code from
 * release 0.1.0 was hashed with its label as printed, and its string is not
 * kept. So the label's other spellings are hashed as well, to be looked up.
 */
#include "postgres.h"

#include <ctype.h>

#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "utils/array.h"

#include "codes/typed_code.h"
#include "core/blank.h"
#include "core/crypto.h"
#include "core/utf8.h"

/* Each look-alike that is varied at most triples the spellings. */
#define MAX_VARIED 6

/* Beyond ASCII: dashes, and what surrounds a code in a sentence. */
static const struct
{
	pg_wchar first;
	pg_wchar last;
} punctuation[] = {
	{0x00AB, 0x00AB}, {0x00AD, 0x00AD}, {0x00BB, 0x00BB}, {0x060C, 0x060C},
	{0x06D4, 0x06D4}, {0x0964, 0x0964}, {0x2010, 0x2027}, {0x2039, 0x203A},
	{0x2043, 0x2043}, {0x2212, 0x2212}, {0x2E3A, 0x2E3B}, {0x3001, 0x3002},
	{0x3008, 0x3011}, {0x30FB, 0x30FC}, {0xFE50, 0xFE63}, {0xFF61, 0xFF65},
	{0xFF70, 0xFF70},
};

pg_wchar
plain_character(pg_wchar character)
{
	if (character >= ' ' && character <= '~')
		return character;

	/* Unicode's full-width forms are in the order of ASCII. */
	if (character >= 0xFF01 && character <= 0xFF5E)
		return character - 0xFF01 + '!';
	for (int i = 0; i < lengthof(punctuation); i++)
		if (character >= punctuation[i].first &&
			character <= punctuation[i].last)
			return '-';
	return is_blank_code_point(character) ? ' ' : character;
}

bool
is_ignored_in_code(pg_wchar plain)
{
	return plain >= ' ' && plain <= '~' && !isalnum((int) plain);
}

int
clean_typed_code(Bytes typed, char *clean)
{
	const unsigned char *bytes = (const unsigned char *) typed.data;
	int length = 0;

	for (int at = 0, width; at < typed.length; at += width)
	{
		pg_wchar character;

		width = pg_utf_mblen(bytes + at);
		if (width > typed.length - at)
			width = 1;
		character = plain_character(width > 1 ? utf8_to_unicode(bytes + at)
											  : bytes[at]);
		if (is_ignored_in_code(character))
			continue;

		if (character < 0x80)
			clean[length++] = (char) pg_ascii_toupper((uint8) character);
		else
		{
			memcpy(clean + length, bytes + at, width);
			length += width;
		}
	}
	return length;
}

/* The characters that look like this one, the digit first; or NULL. */
static const char *
look_alikes(char character)
{
	if (character == '0' || character == 'O')
		return "0O";
	if (character == '1' || character == 'I' || character == 'L')
		return "1IL";
	return NULL;
}

bool
is_secret_digit(char plain)
{
	return isxdigit((uint8) plain) ||
		   look_alikes((char) pg_ascii_toupper(plain)) != NULL;
}

static void
add_hash(ArrayBuildState *hashes, const char *code, int length)
{
	uint8 hash[SECRET_HASH_BYTES];

	secret_hash(code, length, hash);
	accumArrayResult(hashes, bytes_to_datum(BYTES_OF(hash)), false, BYTEAOID,
					 CurrentMemoryContext);
}

/* Tries each look-alike in the label, from "at" on, in each of its forms. */
static void
add_spellings(ArrayBuildState *hashes, char *code, int length, int at,
			  int varied)
{
	int label_length = length - SECRET_DIGITS;

	while (at < label_length && look_alikes(code[at]) == NULL)
		at++;
	if (at == label_length || varied == MAX_VARIED)
	{
		add_hash(hashes, code, length);
		return;
	}
	for (const char *form = look_alikes(code[at]); *form != '\0'; form++)
	{
		code[at] = *form;
		add_spellings(hashes, code, length, at + 1, varied + 1);
	}
}

PG_FUNCTION_INFO_V1(wicket_code_hashes);
Datum
wicket_code_hashes(PG_FUNCTION_ARGS)
{
	Bytes typed = PG_GETARG_BYTES(0);
	ArrayBuildState *hashes;
	char *clean;
	char *folded;
	int length;
	int label_length;

	if (typed.length > MAX_CREDENTIAL_BYTES)
		PG_RETURN_NULL();
	typed = as_utf8(typed);
	if (typed.data == NULL)
		PG_RETURN_NULL();

	clean = palloc(typed.length);
	length = clean_typed_code(typed, clean);
	folded = palloc(length);
	for (int i = 0; i < length; i++)
		folded[i] = *(look_alikes(clean[i]) != NULL ? look_alikes(clean[i])
													: &clean[i]);
	hashes = initArrayResult(BYTEAOID, CurrentMemoryContext, false);
	add_hash(hashes, folded, length);

	label_length = length - SECRET_DIGITS;
	if (label_length > 0 && label_length <= MAX_LABEL_LENGTH)
	{
		memcpy(folded, clean, label_length);
		add_spellings(hashes, folded, length, 0, 0);
	}
	return makeArrayResult(hashes, CurrentMemoryContext);
}
