/*
 * denied_globs.c
 *		What a code's denied globs hide.
 *
 * A grant that is misspelt shows too little, and someone complains. A denial
 * that is misspelt shows too much, in silence. So a denial stands for every
 * reading that its author may have meant, and is tried on every spelling of a
 * URI. One that still can hide nothing is refused when the code is issued.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "miscadmin.h"

#include "codes/columns.h"
#include "codes/corpus_uri.h"
#include "codes/denied_globs.h"
#include "codes/uri_fold.h"

/* Readings that braces may add to one code's denials. */
#define MAX_ALTERNATIVES 10000

/* For one code. Past this, its denials are taken to hide something. */
#define MAX_OVERLAP_STEPS ((int64) 100 * 1000 * 1000)

#define MAX_GRANTS_FOR_HINT 100

/* The glob with [from, to) replaced by the first length bytes of a text. */
static char *
replace_part(const char *glob, const char *from, const char *to,
			 const char *text, ptrdiff_t length)
{
	return psprintf("%.*s%.*s%s", (int) (from - glob), glob, (int) length, text,
					to);
}

/* Other dialects have classes such as [0-9]. Any character covers those. */
static char *
without_brackets(char *glob)
{
	const char *open;
	const char *close;

	while ((open = strchr(glob, '[')) != NULL &&
		   (close = strchr(open, ']')) != NULL)
		glob = replace_part(glob, open, close + 1, "?", 1);
	return glob;
}

/* Finds the first pair of braces that has no other inside it. */
static bool
find_braces(const char *glob, const char **open, const char **close)
{
	*open = NULL;
	for (*close = glob; **close != '\0'; (*close)++)
		if (**close == '{')
			*open = *close;
		else if (**close == '}' && *open != NULL)
			return true;
	return false;
}

/* A range such as {1..9}, or a list past the budget, stands for any text. */
static List *
expand_braces(List *readings, char *glob, int *budget)
{
	List *pending = list_make1(glob);

	while (pending != NIL)
	{
		const char *open;
		const char *close;
		int commas = 0;

		CHECK_FOR_INTERRUPTS();
		glob = llast(pending);
		pending = list_delete_last(pending);
		if (!find_braces(glob, &open, &close))
		{
			readings = lappend(readings, glob);
			continue;
		}

		for (const char *at = open; at < close; at++)
			commas += *at == ',';
		if (commas > *budget)
			pending =
				lappend(pending, replace_part(glob, open, close + 1, "**", 2));
		else if (commas == 0 && memmem(open, close - open, "..", 2) != NULL)
			pending =
				lappend(pending, replace_part(glob, open, close + 1, "*", 1));
		else
		{
			*budget -= commas;
			for (const char *at = open + 1; at <= close;
				 at += strcspn(at, ",}") + 1)
			{
				const char *start = at + strspn(at, " ");
				ptrdiff_t length = (ptrdiff_t) strcspn(start, ",}");

				while (length > 0 && start[length - 1] == ' ')
					length--;
				pending = lappend(pending, replace_part(glob, open, close + 1,
														start, length));
			}
		}
		pfree(glob);
	}
	return readings;
}

/* The glob as written and, if that differs, folded. */
static List *
spellings_of(Bytes glob)
{
	List *spellings = list_make1(bytes_to_cstring(glob));
	Bytes folded = uri_fold(glob);

	if (folded.data != NULL && !bytes_equal(folded, glob))
		spellings = lappend(spellings, bytes_to_cstring(folded));
	return spellings;
}

static List *
readings_of(Bytes denial, int *budget)
{
	List *readings = spellings_of(denial);
	const char *folded = llast(readings);

	if (strpbrk(folded, "[{") == NULL)
		return readings;
	return expand_braces(readings, without_brackets(pstrdup(folded)), budget);
}

/* With its colon; 0 if there is none. */
static size_t
scheme_length(const char *glob)
{
	size_t length = strcspn(glob, ":/");

	return glob[length] == ':' ? length + 1 : 0;
}

/* What follows the scheme, if there is one, and any "/" or "./". */
static const char *
path_of(const char *glob)
{
	const char *path = glob + scheme_length(glob);

	while (path[0] == '/' || (path[0] == '.' && path[1] == '/'))
		path++;
	return path;
}

List *
denials_as_globs(const List *denials)
{
	int budget = MAX_ALTERNATIVES;
	List *globs = NIL;
	ListCell *cell;

	foreach(cell, denials)
		globs =
			list_concat(globs, readings_of(*(Bytes *) lfirst(cell), &budget));

	/* One with no scheme also hides that path in any folder. */
	for (int i = list_length(globs) - 1; i >= 0; i--)
	{
		const char *glob = list_nth(globs, i);

		if (scheme_length(glob) == 0 && strncmp(glob, "**", 2) != 0)
			globs = lappend(globs, psprintf("*://**/%s", path_of(glob)));
	}
	return globs;
}

GlobSet *
denials_compile(const List *denials)
{
	List *globs = denials_as_globs(denials);
	Bytes *array = palloc(list_length(globs) * sizeof(Bytes));
	ListCell *cell;

	foreach(cell, globs)
		array[foreach_current_index(cell)] = bytes_of_cstring(lfirst(cell));
	return glob_set_compile(array, list_length(globs), GLOB_WIDE);
}

/* The matcher takes valid text, and an escape can stand for any byte. */
static Bytes
decoded_text(Bytes uri)
{
	Bytes decoded = uri_decode(uri);
	int valid = 0;

	while ((valid +=
			pg_encoding_verifymbstr(GetDatabaseEncoding(), decoded.data + valid,
									decoded.length - valid)) < decoded.length)
		unconstify(char *, decoded.data)[valid] = '?';
	return decoded;
}

/* Folding can add or remove a character that a wildcard counts on. */
bool
denials_hide(const GlobSet *denials, GlobMatcher *matcher, Bytes uri)
{
	Bytes folded;

	if (glob_set_matches(denials, matcher, uri))
		return true;
	if (likely(uri_is_folded(uri)))
		return false;
	if (memchr(uri.data, '%', uri.length) != NULL &&
		glob_set_matches(denials, matcher, decoded_text(uri)))
		return true;
	folded = uri_fold(uri);
	return folded.data == NULL || glob_set_matches(denials, matcher, folded);
}

static List *
parse_all(List *parsed, const List *globs, GlobSyntax syntax)
{
	ListCell *cell;

	foreach(cell, globs)
		parsed = lappend(parsed,
						 glob_tokens(bytes_of_cstring(lfirst(cell)), syntax));
	return parsed;
}

static bool
hides_something(Bytes denial, const List *grants, int *budget, int64 *steps)
{
	List *readings = parse_all(NIL, readings_of(denial, budget), GLOB_WIDE);
	ListCell *reading;
	ListCell *grant;

	foreach(reading, readings)
		foreach(grant, grants)
			if (globs_may_overlap(lfirst(reading), lfirst(grant), steps))
				return true;
	return false;
}

/* The denial's path under a grant's scheme or folder, or NULL. */
static const char *
likely_spelling(Bytes denial, const List *granted, const List *grants)
{
	const char *path = path_of(bytes_to_cstring(denial));
	int budget = MAX_ALTERNATIVES;
	int64 steps = MAX_OVERLAP_STEPS;

	for (int i = 0; i < Min(list_length(granted), MAX_GRANTS_FOR_HINT); i++)
	{
		const char *grant =
			bytes_to_cstring(glob_prefix(*(Bytes *) list_nth(granted, i)));

		for (int end = 0; grant[end] != '\0'; end++)
		{
			const char *guess;

			if (grant[end] != '/' || grant[end + 1] == '/')
				continue;
			guess = psprintf("%.*s%s", end + 1, grant, path);
			if (hides_something(bytes_of_cstring(guess), grants, &budget,
								&steps))
				return steps > 0 ? guess : NULL;
		}
	}
	return NULL;
}

/* Arguments: a code's denied globs, and its role's. */
PG_FUNCTION_INFO_V1(wicket_check_denials);
Datum
wicket_check_denials(PG_FUNCTION_ARGS)
{
	List *denied = array_elements(PG_GETARG_DATUM(0));
	List *granted = denied ? array_elements(PG_GETARG_DATUM(1)) : NIL;
	int budget = MAX_ALTERNATIVES;
	int64 steps = MAX_OVERLAP_STEPS;
	List *grants = NIL;
	ListCell *cell;

	foreach(cell, granted)
		grants = parse_all(grants, spellings_of(*(Bytes *) lfirst(cell)),
						   GLOB_EXACT);

	foreach(cell, denied)
	{
		Bytes denial = *(Bytes *) lfirst(cell);
		const char *guess;

		if (hides_something(denial, grants, &budget, &steps))
			continue;
		guess = likely_spelling(denial, granted, grants);
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("denial \"%s\" matches nothing that the role grants",
					   bytes_to_cstring(denial)),
				guess != NULL ? errhint("Perhaps you meant \"%s\".", guess)
							  : errhint("Compare it with the role's globs in "
										"wicket.role_corpus_uris, or leave it "
										"out."));
	}
	PG_RETURN_VOID();
}
