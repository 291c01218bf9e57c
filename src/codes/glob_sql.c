/*
 * glob_sql.c
 *		wicket.glob_match(): a set of one glob. Also the limit on a glob.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "codes/glob.h"

/* A query may hold many calls, each with a matcher of its own. */
#define MATCHER_BYTES ((Size) 256 * 1024)

/* The glob that this call site saw last. */
typedef struct LastGlob
{
	MemoryContext context;
	Bytes glob;
	GlobSet *set;
	GlobMatcher *matcher; /* NULL until the rest is complete */
} LastGlob;

static void
compile_glob(LastGlob *last, Bytes glob)
{
	MemoryContext caller = MemoryContextSwitchTo(last->context);

	last->matcher = NULL;
	MemoryContextReset(last->context);
	last->set = glob_set_compile(&glob, 1, GLOB_EXACT);
	last->glob = bytes_copy(glob);
	last->matcher = glob_matcher_create(last->set, MATCHER_BYTES);
	MemoryContextSwitchTo(caller);
}

PG_FUNCTION_INFO_V1(wicket_glob_match);
Datum
wicket_glob_match(PG_FUNCTION_ARGS)
{
	Bytes glob = PG_GETARG_BYTES(0);
	LastGlob *last = fcinfo->flinfo->fn_extra;

	if (last == NULL)
	{
		last = MemoryContextAllocZero(fcinfo->flinfo->fn_mcxt, sizeof(*last));
		last->context = AllocSetContextCreate(
			fcinfo->flinfo->fn_mcxt, "pg_wicket glob", ALLOCSET_DEFAULT_SIZES);
		fcinfo->flinfo->fn_extra = last;
	}
	if (last->matcher == NULL || !bytes_equal(glob, last->glob))
		compile_glob(last, glob);

	PG_RETURN_BOOL(
		glob_set_matches(last->set, last->matcher, PG_GETARG_BYTES(1)));
}

PG_FUNCTION_INFO_V1(wicket_check_glob_length);
Datum
wicket_check_glob_length(PG_FUNCTION_ARGS)
{
	check_glob_length(PG_GETARG_BYTES(0));
	PG_RETURN_VOID();
}
