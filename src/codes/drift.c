/*
 * drift.c
 *		Which of a code's frozen globs its role has stopped granting.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/array.h"

#include "codes/columns.h"
#include "codes/glob.h"
#include "core/ids.h"

/* For one code. Past this, its other globs are taken to have drifted. */
#define MAX_COVER_STEPS ((int64) 100 * 1000 * 1000)

static GlobTokens *
tokens_of(const Bytes *glob)
{
	check_glob_length(*glob);
	return glob_tokens(*glob, GLOB_EXACT);
}

static bool
is_covered(const GlobTokens *glob, const List *covers, int64 *steps)
{
	ListCell *cell;

	foreach(cell, covers)
		if (glob_covers(lfirst(cell), glob, steps))
			return true;
	return false;
}

PG_FUNCTION_INFO_V1(wicket_uncovered_globs);
Datum
wicket_uncovered_globs(PG_FUNCTION_ARGS)
{
	List *globs = array_elements(PG_GETARG_DATUM(0));
	List *covers = globs ? array_elements(PG_GETARG_DATUM(1)) : NIL;
	Datum *uncovered = palloc(list_length(globs) * sizeof(Datum));
	int64 steps = MAX_COVER_STEPS;
	int count = 0;
	ListCell *cell;

	foreach(cell, covers)
		lfirst(cell) = tokens_of(lfirst(cell));
	foreach(cell, globs)
		if (!is_covered(tokens_of(lfirst(cell)), covers, &steps))
			uncovered[count++] = bytes_to_datum(*(Bytes *) lfirst(cell));
	PG_RETURN_ARRAYTYPE_P(
		construct_array(uncovered, count, TEXTOID, -1, false, TYPALIGN_INT));
}
