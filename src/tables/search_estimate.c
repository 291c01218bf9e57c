/*
 * search_estimate.c
 *		Estimates a search that the planner may not try on its statistics.
 *
 * The statistics hold hidden values, so the planner guesses at jsonb and LIKE
 * searches. Too high a guess keeps a rare term from its index. Too low a one
 * makes an actor with few rows visit everyone's matches of a common term.
 *
 * A GIN index's own functions have seen every value already. So we ask them for
 * the keys of a few sampled values, and count those with all of the search's.
 */
#include "postgres.h"

#include "access/gin_private.h"
#include "catalog/pg_am.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/paths.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"

#include "core/sampling.h"
#include "tables/search_estimate.h"

/* What the planner finds for a value that matches none in the statistics. */
#define RARE_SELECTIVITY 0.0001

/* More would slow planning. */
#define MAX_SAMPLES 16

/* A search with more keys is taken to be rare. */
#define MAX_KEYS 100

typedef struct Search
{
	GinState index;
	OffsetNumber column;
	Datum *keys;
	int32 key_count;
} Search;

static bool
has_all_keys(Datum value, void *arg)
{
	Search *search = arg;
	GinNullCategory *categories;
	int32 count;
	const Datum *keys = ginExtractEntries(&search->index, search->column, value,
										  false, &count, &categories);
	bool has_key = true;

	for (int wanted = 0; has_key && wanted < search->key_count; wanted++)
	{
		has_key = false;
		for (int i = 0; !has_key && i < count; i++)
			has_key = ginCompareEntries(&search->index, search->column, keys[i],
										categories[i], search->keys[wanted],
										GIN_CAT_NORM_KEY) == 0;
	}
	return has_key;
}

static Selectivity
selectivity_by_index(const IndexOptInfo *info, int column, const OpExpr *test,
					 HeapTuple statistics)
{
	Relation index = index_open(info->indexoid, NoLock);
	Search *search = palloc0(sizeof(Search));
	bool *is_partial = NULL;
	Pointer *extra = NULL;
	bool *is_null = NULL;
	int32 mode = GIN_SEARCH_MODE_DEFAULT;
	Selectivity selectivity;

	initGinState(&search->index, index);
	search->column = (OffsetNumber) (column + 1);
	search->keys = (Datum *) DatumGetPointer(
		FunctionCall7Coll(&search->index.extractQueryFn[column],
						  search->index.supportCollation[column],
						  lsecond_node(Const, test->args)->constvalue,
						  PointerGetDatum(&search->key_count),
						  UInt16GetDatum(get_op_opfamily_strategy(
							  test->opno, info->opfamily[column])),
						  PointerGetDatum(&is_partial), PointerGetDatum(&extra),
						  PointerGetDatum(&is_null), PointerGetDatum(&mode)));
	selectivity = is_null == NULL && search->key_count <= MAX_KEYS
					  ? selectivity_by_sampling(statistics, MAX_SAMPLES,
												has_all_keys, search)
					  : 0;
	index_close(index, NoLock);
	return selectivity;
}

/* Zero if no sampled value matches, or none can be tried. */
static Selectivity
sampled_selectivity(PlannerInfo *root, const List *indexes, const OpExpr *test)
{
	Node *key = linitial(test->args);
	VariableStatData variable;
	Selectivity selectivity = 0;
	ListCell *cell;

	if (!IsA(lsecond(test->args), Const) ||
		lsecond_node(Const, test->args)->constisnull)
		return 0;
	examine_variable(root, key, 0, &variable);
	foreach(cell, HeapTupleIsValid(variable.statsTuple) ? indexes : NIL)
	{
		IndexOptInfo *index = lfirst(cell);

		for (int i = 0; selectivity == 0 && index->relam == GIN_AM_OID &&
						i < index->nkeycolumns;
			 i++)
			if (match_index_to_operand(key, i, index) &&
				op_in_opfamily(test->opno, index->opfamily[i]))
				selectivity =
					selectivity_by_index(index, i, test, variable.statsTuple);
	}
	ReleaseVariableStats(variable);
	return selectivity;
}

static void
estimate_operator(PlannerInfo *root, const List *indexes,
				  RestrictInfo *condition)
{
	const OpExpr *test = (OpExpr *) condition->clause;
	RegProcedure estimator = get_oprrest(test->opno);
	Selectivity selectivity;

	if (list_length(test->args) != 2 ||
		(estimator != F_MATCHINGSEL && estimator != F_LIKESEL &&
		 estimator != F_ICLIKESEL))
		return;

	/* For a pattern, the planner's guess goes by its length, and is kept. */
	selectivity = sampled_selectivity(root, indexes, test);
	if (selectivity > 0 || estimator == F_MATCHINGSEL)
		condition->norm_selec = Max(selectivity, RARE_SELECTIVITY);
}

/* An OR has a RestrictInfo for each of its parts. */
static void
estimate_parts(PlannerInfo *root, const List *indexes, const BoolExpr *clause)
{
	ListCell *cell;

	foreach(cell, clause->args)
		if (IsA(lfirst(cell), BoolExpr))
			estimate_parts(root, indexes, lfirst(cell));
		else
			estimate_search(root, indexes, lfirst(cell));
}

void
estimate_search(PlannerInfo *root, const List *indexes, RestrictInfo *condition)
{
	if (condition->orclause != NULL)
		estimate_parts(root, indexes, (BoolExpr *) condition->orclause);
	else if (is_opclause(condition->clause))
		estimate_operator(root, indexes, condition);
}
