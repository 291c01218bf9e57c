/*
 * redact.c
 *		Masks access codes, and the matches of several regular expressions.
 *
 * Every pattern sees the original text. Replacing one after another would let
 * a short match cut a longer secret in two, and leave the rest of it readable.
 */
#include "postgres.h"

#include <ctype.h>

#include "catalog/pg_collation.h"
#include "lib/stringinfo.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/jsonb.h"

#include "codes/code_shape.h"
#include "codes/columns.h"
#include "core/ids.h"
#include "core/jsonb_utils.h"
#include "core/regexes.h"

#define MASK "[REDACTED]"

/* The scan takes six times the text's size in memory. */
#define MAX_TEXT_BYTES (64 * 1024 * 1024)

static void
mark_matches(Bytes pattern, WideText text, bool *is_secret)
{
	regex_t *regex = cached_regex(pattern, C_COLLATION_OID);
	regmatch_t match;

	for (int from = 0;
		 from < text.count && regex_search(regex, text, from, &match);
		 from = (int) Max(match.rm_eo, match.rm_so + 1))
		memset(&is_secret[match.rm_so], true, match.rm_eo - match.rm_so);
}

static bool
are_hex_digits(WideText text, int from, int count)
{
	for (int i = from; i < from + count; i++)
		if (i >= text.count || text.characters[i] > 'f' ||
			!isxdigit((int) text.characters[i]))
			return false;
	return true;
}

/* The length of the JSON or URL escape that starts here, or else 1. */
static int
escape_length(WideText text, int at)
{
	pg_wchar next = at + 1 < text.count ? text.characters[at + 1] : ' ';

	if (text.characters[at] == '%')
		return are_hex_digits(text, at + 1, 2) ? 3 : 1;
	if (text.characters[at] != '\\' || next > 'z')
		return 1;
	if (next == 'u')
		return are_hex_digits(text, at + 2, 4) ? 6 : 1;
	return strchr("\"\\/bfnrt", (int) next) != NULL ? 2 : 1;
}

/* Half an escape would spoil JSON, so each goes with its first character. */
static void
keep_escapes_whole(WideText text, bool *is_secret)
{
	for (int at = 0, length; at < text.count; at += length)
	{
		length = escape_length(text, at);
		for (int i = 1; i < length; i++)
			is_secret[at + i] = is_secret[at];
	}
}

static Bytes
mask_marked(Bytes input, const bool *is_secret, int count)
{
	const char *at = input.data;
	StringInfoData output;

	initStringInfo(&output);
	for (int i = 0; i < count; i++)
	{
		int length = pg_encoding_mblen(GetDatabaseEncoding(), at);

		CHECK_FOR_INTERRUPTS();
		if (!is_secret[i])
			appendBinaryStringInfo(&output, at, length);
		else if (i == 0 || !is_secret[i - 1])
			appendStringInfoString(&output, MASK);
		at += length;
	}
	return (Bytes){output.data, output.len};
}

/* Returns the input itself if nothing matches. */
static Bytes
masked(Bytes input, const List *patterns)
{
	WideText text = wide_text(input);
	bool *is_secret = palloc0(text.count * sizeof(bool));
	ListCell *cell;

	mark_codes(input, text.count, is_secret);
	foreach(cell, patterns)
		mark_matches(*(Bytes *) lfirst(cell), text, is_secret);
	if (memchr(is_secret, true, text.count) != NULL)
	{
		keep_escapes_whole(text, is_secret);
		input = mask_marked(input, is_secret, text.count);
	}
	pfree(text.characters);
	pfree(is_secret);
	return input;
}

static void
check_size(int bytes)
{
	check_length(bytes, MAX_TEXT_BYTES, "text to scan for secrets",
				 "Scan one message or document at a time.");
}

PG_FUNCTION_INFO_V1(wicket_mask_matches);
Datum
wicket_mask_matches(PG_FUNCTION_ARGS)
{
	Bytes input = PG_GETARG_BYTES(0);

	check_size(input.length);
	return bytes_to_datum(masked(input, array_elements(PG_GETARG_DATUM(1))));
}

PG_FUNCTION_INFO_V1(wicket_mask_json_matches);
Datum
wicket_mask_json_matches(PG_FUNCTION_ARGS)
{
	Jsonb *input = PG_GETARG_JSONB_P(0);
	List *patterns = array_elements(PG_GETARG_DATUM(1));
	JsonbIterator *iterator = JsonbIteratorInit(&input->root);
	JsonbIteratorToken token;
	JsonbParseState *state = NULL;
	JsonbValue *result = NULL;
	JsonbValue value;
	int masked_keys = 0;

	check_size((int) VARSIZE(input));
	while ((token = JsonbIteratorNext(&iterator, &value, false)) != WJB_DONE)
	{
		bool is_scalar =
			token == WJB_KEY || token == WJB_VALUE || token == WJB_ELEM;

		if (is_scalar && value.type == jbvString)
		{
			Bytes text = masked(json_bytes(&value), patterns);

			/* Of two equal keys, jsonb would drop one with its value. */
			if (token == WJB_KEY && text.data != value.val.string.val &&
				++masked_keys > 1)
				text =
					bytes_of_cstring(psprintf("%s %d", text.data, masked_keys));
			value.val.string.val = unconstify(char *, text.data);
			value.val.string.len = text.length;
		}
		result = pushJsonbValue(
			&state, token,
			is_scalar || (token == WJB_BEGIN_ARRAY && value.val.array.rawScalar)
				? &value
				: NULL);
	}
	PG_RETURN_JSONB_P(JsonbValueToJsonb(result));
}
