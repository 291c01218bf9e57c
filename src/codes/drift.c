/*
 * drift.c
 *		Which of a code's frozen globs its role has stopped granting.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/array.h"

#include "codes/columns.h"
#include "codes/denied_globs.h"
#include "codes/uri_fold.h"

/* For one code. Past this, its other globs are taken to have drifted. */
#define MAX_COVER_STEPS ((int64) 100 * 1000 * 1000)

static bool
is_covered(Bytes glob, const List *covers, int64 *steps)
{
	const GlobTokens *tokens = glob_tokens(glob, GLOB_EXACT);
	ListCell *cell;

	foreach(cell, covers)
		if (glob_covers(lfirst(cell), tokens, steps))
			return true;
	return false;
}

/* A denial sees URIs folded too, and folding keeps only a glob's prefix. */
static bool
is_hidden(Bytes glob, const List *denials, int64 *steps)
{
	Bytes prefix = glob_prefix(glob);
	Bytes folded = uri_fold(prefix);

	if (folded.data != NULL && prefix.length < glob.length)
		folded = bytes_of_cstring(psprintf("%s**", bytes_to_cstring(folded)));
	return is_covered(glob, denials, steps) ||
		   (folded.data != NULL && is_covered(folded, denials, steps));
}

/* Arguments: a code's globs, its role's, and its denials. */
PG_FUNCTION_INFO_V1(wicket_uncovered_globs);
Datum
wicket_uncovered_globs(PG_FUNCTION_ARGS)
{
	List *globs = array_elements(PG_GETARG_DATUM(0));
	List *grants = globs ? array_elements(PG_GETARG_DATUM(1)) : NIL;
	List *denials =
		globs ? denials_as_globs(array_elements(PG_GETARG_DATUM(2))) : NIL;
	Datum *uncovered = palloc(list_length(globs) * sizeof(Datum));
	int64 steps = MAX_COVER_STEPS;
	int count = 0;
	ListCell *cell;

	foreach(cell, grants)
		lfirst(cell) = glob_tokens(*(Bytes *) lfirst(cell), GLOB_EXACT);
	foreach(cell, denials)
		lfirst(cell) = glob_tokens(bytes_of_cstring(lfirst(cell)), GLOB_WIDE);
	foreach(cell, globs)
	{
		Bytes glob = *(Bytes *) lfirst(cell);

		/* With no denial nothing is folded, which would need a locale. */
		if (!is_covered(glob, grants, &steps) &&
			(denials == NIL || !is_hidden(glob, denials, &steps)))
			uncovered[count++] = bytes_to_datum(glob);
	}
	PG_RETURN_ARRAYTYPE_P(
		construct_array(uncovered, count, TEXTOID, -1, false, TYPALIGN_INT));
}
