/*
 * pattern.c
 *		Engage patterns: the server's regular expressions, with word
 *		boundaries that hold in every script and locale.
 *
 * With no back-reference and no captures wanted, the server matches with an
 * automaton and never backtracks. A lookaround starts another automaton at each
 * place, so one that could read the whole text each time is refused.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"

#include "agents/pattern.h"
#include "core/ids.h"
#include "core/regexes.h"

#define MAX_PATTERN_BYTES 1024

/*
 * The letters and digits of the scripts that put spaces around a word: Latin,
 * Greek, Cyrillic, Armenian, Hebrew, Arabic, those of India, Georgian and
 * Ethiopic. Chinese, Japanese and Thai have none, and Korean joins particles
 * on. The server compiles a lookaround of one class into the automaton itself.
 */
#define WORD \
	"[0-9A-Za-z_\\u00C0-\\u00D6\\u00D8-\\u00F6\\u00F8-\\u02AF\\u0300-\\u0556" \
	"\\u0560-\\u0588\\u05D0-\\u05EA\\u0620-\\u0669\\u066E-\\u06D3\\u06D5-\\u06FF" \
	"\\u0900-\\u0963\\u0966-\\u0DFF\\u10A0-\\u10FF\\u1200-\\u135F\\u1E00-\\u1FFF]"

/* For \b, which thus also holds beside a name that ends in a symbol. */
#define OUTSIDE_WORD "(?:(?<!" WORD ")|(?!" WORD "))"

/* For \B. */
#define SAME_ON_BOTH_SIDES \
	"(?:(?<=" WORD ")(?=" WORD ")|(?<!" WORD ")(?!" WORD "))"

/* What a pattern's prefix, such as "(?i)", says of the rest. */
typedef struct Options
{
	int length;
	bool is_other_dialect; /* literal, or with no lookarounds */
	bool is_expanded;	   /* "#" starts a comment */
	bool is_multiline;	   /* "^" matches on every line */
} Options;

static bool
starts_with(const char *at, const char *prefix)
{
	return strncmp(at, prefix, strlen(prefix)) == 0;
}

static Options
options_of(const char *pattern)
{
	Options options = {.is_other_dialect = starts_with(pattern, "***=")};
	const char *at = pattern + (starts_with(pattern, "***:") ? 4 : 0);

	if (starts_with(at, "(?") && at[2] >= 'a' && at[2] <= 'z')
	{
		for (at += 2; *at != '\0' && *at != ')'; at++)
		{
			if (strchr("beq", *at) != NULL)
				options.is_other_dialect = true;
			else if (strchr("tx", *at) != NULL)
				options.is_expanded = *at == 'x';
			else if (strchr("mnpsw", *at) != NULL)
				options.is_multiline = strchr("mnw", *at) != NULL;
		}
		at += (*at == ')');
	}
	options.length = (int) (at - pattern);
	return options;
}

/* Takes a backslash. In \cX, the X may be any character. */
static char *
skip_escape(char *at)
{
	return at + strnlen(at, at[1] == 'c' ? 3 : 2);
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
			at = *at == '\\' ? skip_escape(at) : at + 1;
	}
	return at + (*at == ']');
}

/* Skips one byte, or all of an escape, a bracket expression or a comment. */
static char *
skip_token(char *at, const Options *options)
{
	if (*at == '\\')
		return skip_escape(at);
	if (*at == '[')
		return skip_brackets(at + 1);
	if (*at == '#' && options->is_expanded)
		return at + strcspn(at, "\n");
	if (starts_with(at, "(?#"))
	{
		at += strcspn(at, ")");
		return at + (*at == ')');
	}
	return at + 1;
}

static Bytes
in_server_dialect(Bytes pattern)
{
	char *at = bytes_to_cstring(pattern);
	Options options = options_of(at);
	StringInfoData result;

	if (options.is_other_dialect)
		return pattern;
	initStringInfo(&result);
	while (*at != '\0')
	{
		char *next = skip_token(at, &options);

		if (starts_with(at, "\\b"))
			appendStringInfoString(&result, OUTSIDE_WORD);
		else if (starts_with(at, "\\B"))
			appendStringInfoString(&result, SAME_ON_BOTH_SIDES);
		else
			appendBinaryStringInfo(&result, at, (int) (next - at));
		at = next;
	}
	return (Bytes){result.data, result.len};
}

static bool
is_lookahead(const char *at)
{
	return starts_with(at, "(?=") || starts_with(at, "(?!");
}

static bool
is_lookaround(const char *at)
{
	return is_lookahead(at) || starts_with(at, "(?<");
}

/*
 * Takes a lookaround's "(", and returns what follows its ")". A lookbehind
 * carries on from the place before, unless another lookaround moves it back.
 */
static char *
check_lookaround(char *at, const Options *options, bool is_tried_once)
{
	bool needs_bound = is_lookahead(at) && !is_tried_once;
	bool lacks_maximum = false; /* so far, in a {m,n} */
	int depth = 1;

	for (at++; *at != '\0' && depth > 0; at = skip_token(at, options))
	{
		if (is_lookaround(at))
			ereport(ERROR, errcode(ERRCODE_CHECK_VIOLATION),
					errmsg("engage pattern must not have a lookaround inside "
						   "another"),
					errhint("Its time would grow with the square of the "
							"message. Write them side by side."));
		if (needs_bound &&
			(*at == '*' || *at == '+' || (*at == '}' && lacks_maximum)))
			ereport(ERROR, errcode(ERRCODE_CHECK_VIOLATION),
					errmsg("engage pattern has a lookahead of unlimited "
						   "length"),
					errhint("Its time would grow with the square of the "
							"message. Put it first, after \"^\", or repeat "
							"with a limit such as {0,20}."));

		if (*at == ',' || *at == '}' || (*at >= '0' && *at <= '9'))
			lacks_maximum = *at == ',';
		if (*at == '(' && !starts_with(at, "(?#"))
			depth++;
		else if (*at == ')')
			depth--;
	}
	return at;
}

/* Takes a pattern that compiles. */
static void
check_lookarounds(char *pattern)
{
	Options options = options_of(pattern);
	char *at = pattern + options.length;

	if (*at == '^' && !options.is_multiline)
		for (at++; is_lookaround(at);)
			at = check_lookaround(at, &options, true);
	while (*at != '\0')
		at = is_lookaround(at) ? check_lookaround(at, &options, false)
							   : skip_token(at, &options);
}

bool
pattern_matches(Bytes pattern, Bytes body)
{
	if (bytes_are(pattern, "."))
		return true;
	return regex_search(
		cached_regex(in_server_dialect(pattern), DEFAULT_COLLATION_OID),
		wide_text(body), 0, NULL);
}

PG_FUNCTION_INFO_V1(wicket_check_pattern);
Datum
wicket_check_pattern(PG_FUNCTION_ARGS)
{
	Bytes pattern = bytes_of_datum(PG_GETARG_DATUM(0));
	WideText wide;
	regex_t compiled;
	int status;
	long features;

	check_length(pattern.length, MAX_PATTERN_BYTES, "engage pattern", NULL);

	wide = wide_text(in_server_dialect(pattern));
	status = pg_regcomp(&compiled, wide.characters, wide.count, REGEX_FLAGS,
						DEFAULT_COLLATION_OID);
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

	features = compiled.re_info;
	pg_regfree(&compiled);
	if (features & REG_UBACKREF)
		ereport(ERROR, errcode(ERRCODE_CHECK_VIOLATION),
				errmsg("engage pattern must not have a back-reference"),
				errhint("Matching one can take exponential time. Spell the "
						"alternatives out."));
	if (features & REG_ULOOKAROUND)
		check_lookarounds(bytes_to_cstring(pattern));
	PG_RETURN_BOOL(true);
}
