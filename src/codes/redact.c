/*
 * redact.c
 *		Masks whatever any of several regular expressions matches.
 *
 * Every pattern sees the original text. Replacing one after another would let
 * a short match cut a longer secret in two, and leave the rest of it readable.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "lib/stringinfo.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "regex/regex.h"
#include "utils/array.h"

#include "core/bytes.h"

#define MASK "[REDACTED]"

/* The scan takes five times the text's size in memory. */
#define MAX_TEXT_BYTES (64 * 1024 * 1024)

static void
mark_matches(text *pattern, const pg_wchar *characters, int count,
			 bool *is_secret)
{
	regex_t *regex = RE_compile_and_cache(pattern, REG_ADVANCED | REG_NOSUB,
										  C_COLLATION_OID);
	regmatch_t match;

	for (pg_regoff_t from = 0; from < count;
		 from = Max(match.rm_eo, match.rm_so + 1))
	{
		int status =
			pg_regexec(regex, characters, count, from, NULL, 1, &match, 0);

		CHECK_FOR_INTERRUPTS();
		if (status == REG_NOMATCH)
			return;
		if (status != REG_OKAY)
		{
			char cause[100];

			pg_regerror(status, regex, cause, sizeof(cause));
			ereport(
				ERROR, errcode(ERRCODE_INVALID_REGULAR_EXPRESSION),
				errmsg("could not scan for secrets: %s", cause),
				errhint("Simplify the patterns in wicket.secret_patterns."));
		}
		memset(&is_secret[match.rm_so], true, match.rm_eo - match.rm_so);
	}
}

static Datum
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
	return bytes_to_datum((Bytes){output.data, output.len});
}

PG_FUNCTION_INFO_V1(wicket_mask_matches);
Datum
wicket_mask_matches(PG_FUNCTION_ARGS)
{
	Bytes input = PG_GETARG_BYTES(0);
	Datum *patterns;
	int pattern_count;
	pg_wchar *characters;
	bool *is_secret;
	int count;

	if (input.length > MAX_TEXT_BYTES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("text is too long to scan for secrets"),
				errdetail("It has %d bytes, and the limit is %d.", input.length,
						  MAX_TEXT_BYTES),
				errhint("Scan one message or document at a time."));

	deconstruct_array(PG_GETARG_ARRAYTYPE_P(1), TEXTOID, -1, false,
					  TYPALIGN_INT, &patterns, NULL, &pattern_count);
	characters = palloc((input.length + 1) * sizeof(pg_wchar));
	count = pg_mb2wchar_with_len(input.data, characters, input.length);
	is_secret = palloc0(count * sizeof(bool));

	for (int i = 0; i < pattern_count; i++)
		mark_matches(DatumGetTextPP(patterns[i]), characters, count, is_secret);
	return mask_marked(input, is_secret, count);
}
