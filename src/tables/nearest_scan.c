/*
 * nearest_scan.c
 *		Gives the nearest permitted rows in order, as many as are asked for.
 *
 * It asks the index first, with an effort that suits the expected share of
 * hidden rows. If the last wanted row comes too far down the index's list for
 * that effort, where the index is least accurate, or does not come at all, it
 * asks again with more. Once that would cost more than reading every permitted
 * row, it does that instead. Nothing is returned until a batch is accepted.
 *
 * A join above may want more rows than the LIMIT. Each later batch then gives
 * only those that lie beyond the last one returned, so the order holds.
 */
#include "postgres.h"

#include <math.h>

#include "access/genam.h"
#include "access/tableam.h"
#include "commands/explain.h"
#include "executor/executor.h"
#include "lib/binaryheap.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/float.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "core/compat.h"
#include "tables/nearest.h"

/*
 * How far down the list a row comes varies by chance, and a retry is
 * expensive.
 */
#define EFFORT_TOLERANCE 0.7

#define NEXT_BATCH_FACTOR 4

typedef struct Candidate
{
	float8 distance;
	ItemPointerData tid;
	bool is_null;
} Candidate;

typedef struct NearestScan
{
	CustomScanState base;
	const ApproximateMethod *method;
	Relation index;
	TupleTableSlot *stored_row;
	List *expressions; /* the states of custom_exprs */
	ExprState *target; /* the operand that distances are measured from */

	MemoryContext memory; /* of the batch */
	Candidate *batch;
	int batch_length;
	int batch_space;
	/* Pointers into the batch; NULL before the first batch. */
	binaryheap *unreturned;
	bool is_exact;
	double wanted;
	Candidate last; /* returned, if its tid is valid */
} NearestScan;

static int
plan_value(const NearestScan *scan, int which)
{
	return list_nth_int(((CustomScan *) scan->base.ss.ps.plan)->custom_private,
						which);
}

static const OpExpr *
distance_of(const NearestScan *scan)
{
	return list_nth_node(OpExpr,
						 ((CustomScan *) scan->base.ss.ps.plan)->custom_exprs,
						 NEAREST_DISTANCE);
}

static NullableDatum
evaluate(const NearestScan *scan, ExprState *expression)
{
	NullableDatum result;

	result.value = ExecEvalExprSwitchContext(
		expression, scan->base.ss.ps.ps_ExprContext, &result.isnull);
	return result;
}

/* As ORDER BY does, with ties in the table's order. */
static int
compare_candidates(const Candidate *a, const Candidate *b)
{
	int order = a->is_null || b->is_null
					? a->is_null - b->is_null
					: float8_cmp_internal(a->distance, b->distance);

	return order != 0 ? order
					  : ItemPointerCompare((ItemPointer) &a->tid,
										   (ItemPointer) &b->tid);
}

static int
nearest_first(Datum a, Datum b, void *arg)
{
	return compare_candidates((Candidate *) DatumGetPointer(b),
							  (Candidate *) DatumGetPointer(a));
}

static void
begin_batch(NearestScan *scan)
{
	MemoryContextReset(scan->memory);
	scan->unreturned = NULL;
	scan->batch_length = 0;
	scan->batch_space = 64;
	scan->batch =
		MemoryContextAlloc(scan->memory, scan->batch_space * sizeof(Candidate));
}

static void
add_candidate(NearestScan *scan, ItemPointer tid, NullableDatum distance)
{
	Candidate candidate = {distance.isnull ? 0 : DatumGetFloat8(distance.value),
						   *tid, distance.isnull};

	if (ItemPointerIsValid(&scan->last.tid) &&
		compare_candidates(&candidate, &scan->last) <= 0)
		return;
	if (scan->batch_length == scan->batch_space)
	{
		scan->batch = repalloc(scan->batch, 2 * (Size) scan->batch_space *
												sizeof(Candidate));
		scan->batch_space *= 2;
	}
	scan->batch[scan->batch_length++] = candidate;
}

static void
search_exactly(NearestScan *scan)
{
	TupleTableSlot *row;

	begin_batch(scan);
	while (row = ExecProcNode(linitial(scan->base.custom_ps)), !TupIsNull(row))
	{
		slot_getallattrs(row);
		add_candidate(scan, (ItemPointer) DatumGetPointer(row->tts_values[0]),
					  (NullableDatum){row->tts_values[1], row->tts_isnull[1]});
	}
	scan->is_exact = true;
}

/*
 * The scan's expressions are compiled for a virtual slot, so point that slot
 * at the stored row's values.
 */
static void
present_stored_row(NearestScan *scan)
{
	TupleTableSlot *stored = scan->stored_row;
	TupleTableSlot *row = ExecClearTuple(scan->base.ss.ss_ScanTupleSlot);
	int columns = row->tts_tupleDescriptor->natts;

	slot_getallattrs(stored);
	memcpy(row->tts_values, stored->tts_values, columns * sizeof(Datum));
	memcpy(row->tts_isnull, stored->tts_isnull, columns * sizeof(bool));
	ExecStoreVirtualTuple(row);
	row->tts_tid = stored->tts_tid;
	row->tts_tableOid = stored->tts_tableOid;

	ResetExprContext(scan->base.ss.ps.ps_ExprContext);
	scan->base.ss.ps.ps_ExprContext->ecxt_scantuple = row;
}

static IndexScanDesc
begin_search(const NearestScan *scan, Datum target)
{
	const OpExpr *distance = distance_of(scan);
	IndexScanDesc search =
		begin_index_scan(scan->base.ss.ss_currentRelation, scan->index,
						 scan->base.ss.ps.state->es_snapshot, 0, 1);
	ScanKeyData key;
	int strategy;
	Oid left;
	Oid right;

	get_op_opfamily_properties(distance->opno, scan->index->rd_opfamily[0],
							   true, &strategy, &left, &right);
	ScanKeyEntryInitialize(&key, SK_ORDER_BY, 1, strategy, right,
						   distance->inputcollid, distance->opfuncid, target);
	index_rescan(search, NULL, 0, &key, 1);
	return search;
}

/*
 * Makes a batch of twice the rows wanted, if it can, in case the plan above
 * reads a little further. Returns how many rows it saw for each permitted one,
 * up to the last wanted, and sets whether it found that many.
 */
static double
search_index(NearestScan *scan, Datum target, int setting, bool *found_enough)
{
	int level = NewGUCNestLevel();
	IndexScanDesc search;
	double seen = 0;
	double found = 0;
	double rank = 0;

	(void) set_config_option(scan->method->setting, psprintf("%d", setting),
							 PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true,
							 ERROR, false);
	search = begin_search(scan, target);
	while (found < 2 * scan->wanted &&
		   !(scan->method->setting_is_length && seen >= setting) &&
		   index_getnext_slot(search, ForwardScanDirection, scan->stored_row))
	{
		CHECK_FOR_INTERRUPTS();
		seen++;
		present_stored_row(scan);
		if (!ExecQual(scan->base.ss.ps.qual, scan->base.ss.ps.ps_ExprContext))
			continue;
		add_candidate(
			scan, &scan->stored_row->tts_tid,
			evaluate(scan, list_nth(scan->expressions, NEAREST_DISTANCE)));
		if (++found == scan->wanted)
			rank = seen;
	}
	index_endscan(search);
	AtEOXact_GUC(false, level);

	*found_enough = rank > 0;
	return rank > 0 ? rank / scan->wanted : Max(seen, 1) / Max(found, 0.5);
}

static double
effort_for(const NearestScan *scan, double rows_per_match, int session_setting)
{
	double effort = effort_to_keep_recall(scan->method, rows_per_match);

	return scan->method->setting_is_length
			   ? Max(effort, scan->wanted * rows_per_match / session_setting)
			   : effort;
}

/*
 * False if an exact search is cheaper than a good enough answer from the
 * index.
 */
static bool
search_approximately(NearestScan *scan)
{
	int session_setting =
		pg_strtoint32(GetConfigOption(scan->method->setting, false, false));
	double max_effort =
		Min(plan_value(scan, NEAREST_MAX_EFFORT) / 100.0,
			(double) scan->method->max_setting / session_setting);
	double effort =
		effort_for(scan, plan_value(scan, NEAREST_ROWS_PER_MATCH) / 100.0,
				   session_setting);

	while (effort <= max_effort)
	{
		NullableDatum target = evaluate(scan, scan->target);
		MemoryContext caller;
		bool found_enough;
		double needed;

		if (target.isnull)
			return false;
		begin_batch(scan);
		caller = MemoryContextSwitchTo(scan->memory);
		needed = effort_for(
			scan,
			search_index(scan,
						 PointerGetDatum(PG_DETOAST_DATUM_COPY(target.value)),
						 (int) Min(ceil(effort * session_setting),
								   scan->method->max_setting),
						 &found_enough),
			session_setting);
		MemoryContextSwitchTo(caller);
		if (found_enough && effort >= needed * EFFORT_TOLERANCE)
			return true;
		effort = Max(needed, 2 * effort);
	}
	return false;
}

/* Infinite for LIMIT NULL. */
static double
rows_asked_for(const NearestScan *scan)
{
	NullableDatum limit =
		evaluate(scan, list_nth(scan->expressions, NEAREST_LIMIT));
	double rows = limit.isnull ? get_float8_infinity()
							   : (double) DatumGetInt64(limit.value);
	NullableDatum offset =
		evaluate(scan, list_nth(scan->expressions, NEAREST_OFFSET));

	return Max(
		rows + (offset.isnull ? 0 : (double) DatumGetInt64(offset.value)), 1);
}

static void
next_batch(NearestScan *scan)
{
	MemoryContext caller;

	scan->wanted = scan->unreturned == NULL ? rows_asked_for(scan)
											: scan->wanted * NEXT_BATCH_FACTOR;
	if (isinf(scan->wanted) || !search_approximately(scan))
		search_exactly(scan);

	caller = MemoryContextSwitchTo(scan->memory);
	scan->unreturned =
		binaryheap_allocate(scan->batch_length + 1, nearest_first, NULL);
	MemoryContextSwitchTo(caller);
	for (int i = 0; i < scan->batch_length; i++)
		binaryheap_add_unordered(scan->unreturned,
								 PointerGetDatum(&scan->batch[i]));
	binaryheap_build(scan->unreturned);
}

static TupleTableSlot *
next_row(CustomScanState *node)
{
	NearestScan *scan = (NearestScan *) node;

	while (scan->unreturned == NULL ||
		   (binaryheap_empty(scan->unreturned) && !scan->is_exact))
		next_batch(scan);
	if (binaryheap_empty(scan->unreturned))
		return NULL;

	scan->last = *(Candidate *) DatumGetPointer(
		binaryheap_remove_first(scan->unreturned));
	if (!table_tuple_fetch_row_version(
			node->ss.ss_currentRelation, &scan->last.tid,
			node->ss.ps.state->es_snapshot, scan->stored_row))
		elog(ERROR, "a row that the snapshot saw is gone");
	present_stored_row(scan);
	return node->ss.ps.ps_ProjInfo != NULL
			   ? ExecProject(node->ss.ps.ps_ProjInfo)
			   : node->ss.ss_ScanTupleSlot;
}

static void
begin_scan(CustomScanState *node, EState *estate, int flags)
{
	NearestScan *scan = (NearestScan *) node;
	const CustomScan *plan = (CustomScan *) node->ss.ps.plan;

	node->custom_ps =
		list_make1(ExecInitNode(linitial(plan->custom_plans), estate, flags));
	scan->method = &approximate_methods[plan_value(scan, NEAREST_METHOD)];
	scan->index =
		index_open((Oid) plan_value(scan, NEAREST_INDEX), AccessShareLock);
	scan->stored_row =
		table_slot_create(node->ss.ss_currentRelation, &estate->es_tupleTable);
	scan->expressions = ExecInitExprList(plan->custom_exprs, &node->ss.ps);
	scan->target = ExecInitExpr(lsecond(distance_of(scan)->args), &node->ss.ps);
	scan->memory = AllocSetContextCreate(
		estate->es_query_cxt, "pg_wicket nearest rows", ALLOCSET_DEFAULT_SIZES);
}

static void
end_scan(CustomScanState *node)
{
	ExecEndNode(linitial(node->custom_ps));
	index_close(((NearestScan *) node)->index, NoLock);
}

static void
restart_scan(CustomScanState *node)
{
	NearestScan *scan = (NearestScan *) node;
	PlanState *exact = linitial(node->custom_ps);

	scan->unreturned = NULL;
	scan->is_exact = false;
	ItemPointerSetInvalid(&scan->last.tid);

	/*
	 * A child whose parameters have changed restarts itself when it is next
	 * read.
	 */
	if (node->ss.ps.chgParam != NULL)
		UpdateChangedParamSet(exact, node->ss.ps.chgParam);
	if (exact->chgParam == NULL)
		ExecReScan(exact);
}

static void
explain_scan(CustomScanState *node, List *ancestors,
			 struct ExplainState *output)
{
	ExplainPropertyText("Index",
						RelationGetRelationName(((NearestScan *) node)->index),
						output);
}

static const CustomExecMethods exec_methods = {.CustomName = "Nearest",
											   .BeginCustomScan = begin_scan,
											   .ExecCustomScan = next_row,
											   .EndCustomScan = end_scan,
											   .ReScanCustomScan = restart_scan,
											   .ExplainCustomScan =
												   explain_scan};

static Node *
create_scan(CustomScan *plan)
{
	NearestScan *scan = palloc0(sizeof(NearestScan));

	NodeSetTag(scan, T_CustomScanState);
	scan->base.methods = &exec_methods;
	return (Node *) scan;
}

const CustomScanMethods nearest_scan_methods = {"Nearest", create_scan};
