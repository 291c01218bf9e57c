/*
 * preview.c
 *		Previews which rows of a corpus a code could read, and by which glob.
 *
 * The verdict comes from the code that answers visitors. That matches all
 * globs at once and cannot tell which one matched, so here each is also tried
 * alone.
 */
#include "postgres.h"

#include "executor/spi.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/tuplestore.h"

#include "codes/code.h"
#include "codes/columns.h"
#include "codes/corpus.h"
#include "codes/denied_globs.h"
#include "core/cache.h"
#include "core/ids.h"

#define ROWS_PER_FETCH 1000
#define MATCHER_BYTES 4096

typedef struct SingleGlob
{
	Bytes text;
	GlobSet *set;
	GlobMatcher *matcher;
} SingleGlob;

typedef struct Preview
{
	const pg_uuid_t *code_id;
	List *grants; /* of SingleGlob */
	List *denials;
} Preview;

static List *
compile_each(Datum array, bool are_denials)
{
	List *globs = array_elements(array);
	ListCell *cell;

	foreach(cell, globs)
	{
		SingleGlob *glob = palloc(sizeof(SingleGlob));

		CHECK_FOR_INTERRUPTS();
		glob->text = *(Bytes *) lfirst(cell);
		check_glob_length(glob->text);
		glob->set = are_denials ? denials_compile(list_make1(&glob->text))
								: glob_set_compile(&glob->text, 1, GLOB_EXACT);
		glob->matcher = glob_matcher_create(glob->set, MATCHER_BYTES);
		lfirst(cell) = glob;
	}
	return globs;
}

static const SingleGlob *
first_match(const List *globs, Bytes uri,
			bool (*matches)(const GlobSet *, GlobMatcher *, Bytes))
{
	ListCell *cell;

	foreach(cell, globs)
	{
		const SingleGlob *glob = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (matches(glob->set, glob->matcher, uri))
			return glob;
	}
	return NULL;
}

static void
put_row(const Preview *preview, HeapTuple row, TupleDesc columns,
		ReturnSetInfo *result)
{
	bool nulls[3] = {false, false, true};
	Datum values[3] = {SPI_getbinval(row, columns, 1, &nulls[0]),
					   BoolGetDatum(false)};

	if (!nulls[0])
	{
		const text *stored = DatumGetTextPP(values[0]);
		Bytes uri = {VARDATA_ANY(stored), (int) VARSIZE_ANY_EXHDR(stored)};
		NullableDatum published;
		const SingleGlob *glob;
		bool allowed;

		published.value = SPI_getbinval(row, columns, 2, &published.isnull);
		allowed = active_code(BYTES_OF(*preview->code_id)) != NULL &&
				  frozen_role_allows_uri(preview->code_id, uri, published);
		glob = allowed ? first_match(preview->grants, uri, glob_set_matches)
					   : first_match(preview->denials, uri, denials_hide);

		values[0] = PointerGetDatum(stored);
		values[1] = BoolGetDatum(allowed);
		nulls[2] = glob == NULL;
		if (glob != NULL)
			values[2] = bytes_to_datum(glob->text);
	}
	tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
}

/*
 * Arguments: a code's id, a query for (uri, published), its grants and
 * denials.
 */
PG_FUNCTION_INFO_V1(wicket_preview_rows);
Datum
wicket_preview_rows(PG_FUNCTION_ARGS)
{
	Preview preview = {PG_GETARG_UUID_P(0),
					   compile_each(PG_GETARG_DATUM(2), false),
					   compile_each(PG_GETARG_DATUM(3), true)};
	MemoryContext batch = AllocSetContextCreate(
		CurrentMemoryContext, "pg_wicket preview", ALLOCSET_DEFAULT_SIZES);
	Portal cursor;
	uint64 fetched;

	InitMaterializedSRF(fcinfo, 0);
	SPI_connect();
	cursor = SPI_cursor_open_with_args(
		NULL, text_to_cstring(PG_GETARG_TEXT_PP(1)), 0, NULL, NULL, NULL, true,
		CURSOR_OPT_NO_SCROLL);
	do
	{
		MemoryContext caller;

		SPI_cursor_fetch(cursor, true, ROWS_PER_FETCH);
		fetched = SPI_processed;
		cache_refresh();
		caller = MemoryContextSwitchTo(batch);
		for (uint64 i = 0; i < fetched; i++)
			put_row(&preview, SPI_tuptable->vals[i], SPI_tuptable->tupdesc,
					(ReturnSetInfo *) fcinfo->resultinfo);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(batch);
		SPI_freetuptable(SPI_tuptable);
	} while (fetched == ROWS_PER_FETCH);
	SPI_cursor_close(cursor);
	SPI_finish();
	return (Datum) 0;
}
