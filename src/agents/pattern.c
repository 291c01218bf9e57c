/*
 * pattern.c
 *		Engage patterns: the server's regular expressions, with JavaScript's
 *		word boundaries.
 *
 * With no back-reference and no captures wanted, the server matches with an
 * automaton and never backtracks.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "regex/regex.h"

#include "agents/pattern.h"

#define MAX_PATTERN_BYTES 1024
#define PATTERN_FLAGS (REG_ADVANCED | REG_NOSUB)

/* A prefix can make the rest literal, or of a dialect that has no \y. */
static bool
is_other_dialect(const char *pattern)
{
	if (strncmp(pattern, "***=", 4) == 0)
		return true;
	if (strncmp(pattern, "***:", 4) == 0)
		pattern += 4;
	return strncmp(pattern, "(?", 2) == 0 &&
		   strcspn(pattern + 2, "beq") < strspn(pattern + 2, "bceimnpqstwx");
}

/* Takes the text after "[", and returns what follows the matching "]". */
static char *
skip_brackets(char *at)
{
	at += (*at == '^');
	at += (*at == ']');
	while (*at != '\0' && *at != ']')
	{
		if (at[0] == '[' && at[1] != '\0' && strchr(":.=", at[1]) != NULL)
		{
			char *end = strstr(at + 2, (char[]){at[1], ']', '\0'});

			at = end != NULL ? end + 2 : at + 2;
		}
		else
			at += (at[0] == '\\' && at[1] != '\0') ? 2 : 1;
	}
	return at + (*at == ']');
}

/* The server spells \b and \B as \y and \Y. */
static char *
in_server_dialect(Bytes pattern)
{
	char *result = pnstrdup(pattern.data, pattern.length);
	char *at = result;

	if (is_other_dialect(result))
		return result;
	while (*at != '\0')
	{
		if (at[0] == '\\' && at[1] != '\0')
		{
			if (at[1] == 'b' || at[1] == 'B')
				at[1] = at[1] == 'b' ? 'y' : 'Y';
			at += 2;
		}
		else if (strncmp(at, "(?#", 3) == 0)
			at += strcspn(at, ")");
		else
			at = *at == '[' ? skip_brackets(at + 1) : at + 1;
	}
	return result;
}

bool
pattern_matches(Bytes pattern, Bytes body)
{
	if (bytes_equal(pattern, bytes_of_cstring(".")))
		return true;
	return RE_compile_and_execute(cstring_to_text(in_server_dialect(pattern)),
								  unconstify(char *, body.data), body.length,
								  PATTERN_FLAGS, DEFAULT_COLLATION_OID, 0,
								  NULL);
}

PG_FUNCTION_INFO_V1(wicket_check_pattern);
Datum
wicket_check_pattern(PG_FUNCTION_ARGS)
{
	Bytes pattern = bytes_of_datum(PG_GETARG_DATUM(0));
	pg_wchar wide[MAX_PATTERN_BYTES + 1];
	regex_t compiled;
	int status;
	bool has_back_reference;

	if (pattern.length > MAX_PATTERN_BYTES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("engage pattern is too long"),
				errdetail("It has %d bytes, and the limit is %d.",
						  pattern.length, MAX_PATTERN_BYTES));

	status = pg_regcomp(
		&compiled, wide,
		pg_mb2wchar_with_len(in_server_dialect(pattern), wide, pattern.length),
		PATTERN_FLAGS, DEFAULT_COLLATION_OID);
	if (status != REG_OKAY)
	{
		char cause[100];

		CHECK_FOR_INTERRUPTS();
		pg_regerror(status, &compiled, cause, sizeof(cause));
		ereport(ERROR, errcode(ERRCODE_CHECK_VIOLATION),
				errmsg("engage pattern does not compile: %s", cause),
				errhint("Write a PostgreSQL regular expression, with a "
						"backslash before punctuation that is meant "
						"literally."));
	}

	has_back_reference = (compiled.re_info & REG_UBACKREF) != 0;
	pg_regfree(&compiled);
	if (has_back_reference)
		ereport(ERROR, errcode(ERRCODE_CHECK_VIOLATION),
				errmsg("engage pattern must not have a back-reference"),
				errhint("Matching one can take exponential time. Spell the "
						"alternatives out."));
	PG_RETURN_BOOL(true);
}
