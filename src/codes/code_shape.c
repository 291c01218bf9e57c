/*
 * code_shape.c
 *		Finds what looks like an access code in a text, and makes codes that do.
 *
 * Characters are read as typed_code.c reads them, so a code may have a gap of
 * spaces and punctuation anywhere, or none. But read so, a date, a uuid or a
 * hash is a code too, and is_code() must tell them apart by shape. Looking
 * each up would be exact, and would let any client guess with no lockout.
 */
#include "postgres.h"

#include <ctype.h>

#include "miscadmin.h"
#include "utils/formatting.h"

#include "codes/code_shape.h"
#include "codes/typed_code.h"
#include "core/blank.h"
#include "core/crypto.h"
#include "core/utf8.h"

/* Where a secret has gaps: bit n is for one before its last n digits. */
#define WHOLE 0x0000
#define IN_EIGHTS 0x0100
#define IN_FOURS 0x1110
#define IN_PAIRS 0x5554
#define ONE_BY_ONE 0xFFFE

/* Letters elsewhere may belong to the words around a number, or to an IBAN. */
#define INNER_DIGITS 0x3FFC

/* The hex digits of our own key ids, and of MongoDB's ids. */
#define OBJECT_ID_DIGITS 24

/* A word, and then enough digits for a secret. */
typedef struct Candidate
{
	const char *label_last;
	const char *first;
	const char *last;
	int gaps;
	bool has_mark; /* some gap has more than blanks */
	int separator; /* the mark in its gaps; blanks count as a dash */
	int letters;   /* bit n is for a letter with n digits after it */
	bool has_digit;
	bool has_lower_case;
	bool is_mixed; /* a digit and a letter stand side by side */
} Candidate;

/* Stops at a second mark other than a dash, as between two JSON strings. */
static const char *
skip_gap(const char *at, int step)
{
	int marks = 0;

	while (is_ignored_in_code(*at) && (*at == ' ' || *at == '-' || ++marks < 2))
		at += step;
	return at;
}

/* These count no further than SECRET_DIGITS. */
static int
run_length(const char *last, int (*belongs)(int))
{
	int length = 0;

	while (length < SECRET_DIGITS && belongs(last[-length]))
		length++;
	return length;
}

static int
hex_digits_beside(const char *at, int step)
{
	int count = 0;

	while (count < SECRET_DIGITS && isxdigit(*(at = skip_gap(at + step, step))))
		count++;
	return count;
}

/* No one changes marks within a code, as lists of numbers and addresses do. */
static bool
read_candidate(const char *last, Candidate *code)
{
	const char *at = last;

	*code = (Candidate){.last = last};
	for (int count = 0; count < SECRET_DIGITS; count++)
	{
		if (!is_secret_digit(*at))
			return false;
		if (count > 0 && at + 1 != code->first)
		{
			const char *mark = at + 1 + strspn(at + 1, " ");
			int kind = mark == code->first ? '-' : *mark;

			if (code->separator != 0 && kind != code->separator)
				return false;
			code->separator = kind;
			code->gaps |= 1 << count;
			code->has_mark |= mark != code->first;
		}
		else if (count > 0 && isxdigit(at[0]) && isxdigit(at[1]))
			code->is_mixed |= !isdigit(at[0]) != !isdigit(at[1]);
		code->letters |= (isxdigit(*at) && !isdigit(*at)) << count;
		code->has_digit |= isdigit(*at) != 0;
		code->has_lower_case |= islower(*at) != 0;
		code->first = at;
		at = skip_gap(at - 1, -1);
	}
	code->label_last = at;
	return isalnum(*at) && (code->has_digit || code->letters != 0);
}

/*
 * Microseconds, or a date and a time. Release 0.1.0 could issue such a secret,
 * so it counts as one after a label as printed, unless that names a file.
 */
static bool
is_timestamp(const Candidate *code)
{
	if (code->gaps != WHOLE || code->letters != 0 ||
		code->first != code->label_last + 2 ||
		memcmp(code->first, "15", 2) < 0 || memcmp(code->first, "21", 2) > 0)
		return false;
	return islower(code->label_last[-run_length(code->label_last, isdigit)]) ||
		   (code->last[1] == '.' && islower(code->last[2]));
}

/* Neither a plain number nor plain prose. */
static bool
stands_out(const Candidate *code)
{
	return code->has_digit && (code->letters & INNER_DIGITS) != 0;
}

static bool
is_code(const Candidate *code)
{
	int label_length = run_length(code->label_last, isalnum);
	int label_hex = run_length(code->label_last, isxdigit);
	const char *before_hex = code->label_last - label_hex;
	ptrdiff_t label_gap = code->first - code->label_last - 1;
	bool has_dash = memchr(code->label_last + 1, '-', label_gap) != NULL;
	bool is_negative =
		code->letters == 0 && strspn(code->label_last + 1, " -") < label_gap;
	bool is_even = code->gaps == IN_EIGHTS || code->gaps == IN_FOURS ||
				   code->gaps == IN_PAIRS || code->gaps == ONE_BY_ONE;

	/* As printed, unless it is the end of a trace id, or a uuid and a year. */
	if (has_dash && !is_negative && label_gap <= strlen(" - ") &&
		!code->has_mark && (code->gaps & ~IN_FOURS) == 0)
		return !is_timestamp(code) && (code->gaps != WHOLE && *before_hex == '-'
										   ? hex_digits_beside(code->first, -1)
										   : label_hex) < SECRET_DIGITS;

	/* Otherwise it must end a word. */
	if (isalnum(code->last[1]) || !stands_out(code))
		return false;
	if (code->gaps == WHOLE && label_gap > 0)
		return label_hex < SECRET_DIGITS;

	/* As one word, it may be a hash, a hex literal or an object's id. */
	if (code->gaps == WHOLE)
		return label_length < SECRET_DIGITS &&
			   !(*before_hex == 'x' &&
				 (before_hex[-1] == '0' || before_hex[-1] == '\\')) &&
			   !(code->has_lower_case && label_hex == label_length &&
				 label_hex + SECRET_DIGITS == OBJECT_ID_DIGITS);

	/* As people copy one out, whatever is beside it. Colons mean IPv6. */
	if (has_dash && code->gaps == IN_FOURS && code->separator != ':' &&
		label_hex < label_length)
		return true;

	/* In pieces, it may be part of a uuid, an IPv6 address or a hex dump. */
	if (hex_digits_beside(code->first, -1) + hex_digits_beside(code->last, 1) >=
		SECRET_DIGITS)
		return false;
	if (label_hex == label_length)
		return has_dash && is_even;
	return is_even || (has_dash && code->is_mixed);
}

void
mark_codes(Bytes text, int count, bool *is_secret)
{
	/* NUL stands at both ends, and for each character that is in no code. */
	char *plain = (char *) palloc0(count + 2) + 1;

	for (int i = 0, offset = 0; i < count; i++)
	{
		Bytes character = character_at(text, offset);
		pg_wchar typed = plain_character(code_point(character));

		CHECK_FOR_INTERRUPTS();
		plain[i] = (char) (typed < 0x80 ? typed : 0);
		offset += character.length;
	}

	for (const char *last = plain; last < plain + count; last++)
	{
		Candidate code;
		const char *start;

		CHECK_FOR_INTERRUPTS();
		if (isxdigit(last[1]) || !read_candidate(last, &code) ||
			!is_code(&code))
			continue;
		start = code.label_last + 1 -
				Min(run_length(code.label_last, isalnum), MAX_LABEL_LENGTH);
		memset(is_secret + (start - plain), true, last + 1 - start);
	}
	pfree(plain - 1);
}

/* Argument: the label, or NULL. */
PG_FUNCTION_INFO_V1(wicket_new_code_string);
Datum
wicket_new_code_string(PG_FUNCTION_ARGS)
{
	Bytes given = PG_GETARG_BYTES(0);
	char label[MAX_LABEL_LENGTH + 1] = {0};
	int length = 0;
	Candidate code;
	char *string;

	for (int i = 0; i < given.length && length < MAX_LABEL_LENGTH; i++)
		if (!IS_HIGHBIT_SET(given.data[i]) && isalnum(given.data[i]))
			label[length++] = given.data[i];
	do
		string = psprintf("%s-%s", length > 0 ? label : "code",
						  random_hex(SECRET_DIGITS / 2));
	while (!read_candidate(string + strlen(string) - 1, &code) ||
		   !stands_out(&code));
	PG_RETURN_TEXT_P(cstring_to_text(asc_toupper(string, strlen(string))));
}
