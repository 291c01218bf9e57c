/*
 * nearest_path.c
 *		Plans ORDER BY distance on a protected table that has a pgvector index.
 *
 * Such an index lists a fixed number of candidates, and the policy would then
 * leave too few, with no error. So its plain scan is never offered. Under a
 * LIMIT, nearest_scan.c takes its place. Any other query sorts every row.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "access/transam.h"
#include "catalog/pg_class.h"
#include "catalog/pg_type.h"
#include "commands/defrem.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"
#include "optimizer/tlist.h"
#include "utils/fmgroids.h"

#include "core/plans.h"
#include "tables/nearest.h"

/* Keeps a factor, in hundredths, within an integer. */
#define MAX_FACTOR 1e6

const ApproximateMethod approximate_methods[] = {
	{"hnsw", "hnsw.ef_search", 1000, 0.5, true},
	{"ivfflat", "ivfflat.probes", 32768, 1, false},
};

static set_rel_pathlist_hook_type next_pathlist_hook;

/* An index into approximate_methods, or -1. */
static int
method_of(const IndexOptInfo *index)
{
	if (index->amcanorderbyop && index->relam >= FirstNormalObjectId)
		for (int i = 0; i < (int) lengthof(approximate_methods); i++)
			if (strcmp(get_am_name(index->relam),
					   approximate_methods[i].name) == 0)
				return i;
	return -1;
}

/*
 * Takes the approximate indexes out of the relation and returns their paths.
 * Adds again the paths that those may have displaced.
 */
static List *
withdraw_approximate_indexes(PlannerInfo *root, RelOptInfo *rel)
{
	List *exact_indexes = NIL;
	List *scans = NIL;
	ListCell *cell;

	foreach(cell, rel->indexlist)
		if (method_of(lfirst(cell)) < 0)
			exact_indexes = lappend(exact_indexes, lfirst(cell));
	rel->indexlist = exact_indexes;

	foreach(cell, rel->pathlist)
		if (IsA(lfirst(cell), IndexPath) &&
			method_of(lfirst_node(IndexPath, cell)->indexinfo) >= 0)
			scans = lappend(scans, lfirst(cell));
	if (scans != NIL)
	{
		rel->pathlist = list_difference_ptr(rel->pathlist, scans);
		add_path(rel, create_seqscan_path(root, rel, rel->lateral_relids, 0));
		create_index_paths(root, rel);
	}
	return scans;
}

/*
 * Would a row that the index misses change nothing but which rows are
 * returned?
 */
static bool
only_ranks_rows(const PlannerInfo *root)
{
	const Query *query = root->parse;
	const WindowFuncLists *windows = find_window_functions(
		(Node *) root->processed_tlist, list_length(query->windowClause));
	ListCell *cell;

	for (Index window = 0; window <= windows->maxWinRef; window++)
		foreach(cell, windows->windowFuncs[window])
		{
			Oid function = lfirst_node(WindowFunc, cell)->winfnoid;

			if (function != F_ROW_NUMBER && function != F_RANK_ &&
				function != F_DENSE_RANK_)
				return false;
		}
	return !query->hasAggs && list_length(query->windowClause) <= 1 &&
		   compare_pathkeys(root->query_pathkeys, root->sort_pathkeys) ==
			   PATHKEYS_EQUAL;
}

/* Our scan keeps rows in a virtual slot, which has no transaction ids. */
static bool
reads_transaction_ids(const RelOptInfo *rel)
{
	Bitmapset *columns = NULL;

	pull_varattnos((Node *) rel->reltarget->exprs, rel->relid, &columns);
	pull_varattnos(
		(Node *) extract_actual_clauses(rel->baserestrictinfo, false),
		rel->relid, &columns);
	for (int column = MaxCommandIdAttributeNumber;
		 column <= MinTransactionIdAttributeNumber; column++)
		if (bms_is_member(column - FirstLowInvalidHeapAttributeNumber, columns))
			return true;
	return false;
}

/* WITH TIES asks for every row at a distance, and the index lists only some. */
static bool
may_replace(const PlannerInfo *root, const RelOptInfo *rel,
			const IndexPath *scan)
{
	return root->parse->limitCount != NULL &&
		   root->parse->limitOption != LIMIT_OPTION_WITH_TIES &&
		   only_ranks_rows(root) && !reads_transaction_ids(rel) &&
		   root->parse->commandType == CMD_SELECT && root->rowMarks == NIL &&
		   scan->path.param_info == NULL &&
		   list_length(scan->indexorderbys) == 1 &&
		   exprType(linitial(scan->indexorderbys)) == FLOAT8OID &&
		   !contain_volatile_functions(root->parse->limitCount) &&
		   !contain_volatile_functions(root->parse->limitOffset);
}

/* A copy, since add_path() frees a path that a later one beats. */
static Path *
exact_search(PlannerInfo *root, RelOptInfo *rel, Expr *distance)
{
	PathTarget *target = create_empty_pathtarget();
	Path *cheapest = NULL;
	ListCell *cell;

	foreach(cell, rel->pathlist)
	{
		Path *path = lfirst(cell);

		if (path->param_info == NULL &&
			(path->pathtype == T_SeqScan || path->pathtype == T_IndexScan ||
			 path->pathtype == T_BitmapHeapScan) &&
			(cheapest == NULL ||
			 compare_path_costs(path, cheapest, TOTAL_COST) < 0))
			cheapest = path;
	}
	if (cheapest == NULL)
		return NULL;
	if (!IsA(cheapest, IndexPath))
	{
		Size size = IsA(cheapest, BitmapHeapPath) ? sizeof(BitmapHeapPath)
												  : sizeof(Path);

		cheapest = memcpy(palloc(size), cheapest, size);
	}

	add_column_to_pathtarget(target,
							 (Expr *) makeVar((int) rel->relid,
											  SelfItemPointerAttributeNumber,
											  TIDOID, -1, InvalidOid, 0),
							 0);
	add_column_to_pathtarget(target, distance, 0);
	return (Path *) create_projection_path(
		root, rel, cheapest, set_pathtarget_cost_width(root, target));
}

/*
 * A pseudoconstant condition puts a gating Result above the exact search,
 * whose scan then lacks the ctid. Our own scan gets the same Result.
 */
static Plan *
without_gating_result(Plan *exact)
{
	if (!IsA(exact, Result))
		return exact;
	outerPlan(exact)->targetlist = exact->targetlist;
	return outerPlan(exact);
}

static Plan *
create_nearest_plan(PlannerInfo *root, RelOptInfo *rel, CustomPath *path,
					List *columns, List *conditions, List *children)
{
	CustomScan *plan = makeNode(CustomScan);
	Plan *exact = without_gating_result(linitial(children));
	Node *offset = root->parse->limitOffset;

	plan->methods = &nearest_scan_methods;
	plan->flags = path->flags;
	plan->scan.scanrelid = rel->relid;
	plan->scan.plan.targetlist = columns;
	plan->scan.plan.qual = extract_actual_clauses(conditions, false);
	plan->custom_plans = list_make1(exact);
	plan->custom_private = path->custom_private;
	plan->custom_exprs = list_make3(
		llast_node(TargetEntry, exact->targetlist)->expr,
		root->parse->limitCount,
		offset != NULL ? offset
					   : (Node *) makeNullConst(INT8OID, -1, InvalidOid));
	return &plan->scan.plan;
}

static const CustomPathMethods nearest_path_methods = {"Nearest",
													   create_nearest_plan};

static int
in_hundredths(double factor)
{
	return (int) (Min(factor, MAX_FACTOR) * 100);
}

static void
add_nearest_path(PlannerInfo *root, RelOptInfo *rel, const IndexPath *scan)
{
	int method = method_of(scan->indexinfo);
	double rows_per_match = Max(rel->tuples / Max(rel->rows, 1), 1);
	double effort =
		effort_to_keep_recall(&approximate_methods[method], rows_per_match);
	Path *exact = exact_search(root, rel, linitial(scan->indexorderbys));
	CustomPath *path;

	if (exact == NULL)
		return;

	path = makeNode(CustomPath);
	path->path = scan->path;
	path->path.type = T_CustomPath;
	path->path.pathtype = T_CustomScan;
	path->path.parallel_safe = false;
	path->path.startup_cost =
		Min(scan->path.startup_cost * effort, exact->total_cost);

	/*
	 * Read to its end, it skips what the index missed. A sort is to be cheaper
	 * then.
	 */
	path->path.total_cost =
		2 * exact->total_cost + rel->rows * (random_page_cost + seq_page_cost);
	path->flags = CUSTOMPATH_SUPPORT_PROJECTION;
	path->methods = &nearest_path_methods;
	path->custom_paths = list_make1(exact);
	path->custom_private = list_make4_int(
		method, (int) scan->indexinfo->indexoid, in_hundredths(rows_per_match),
		in_hundredths(exact->total_cost / Max(scan->path.startup_cost, 1)));
	add_path(rel, &path->path);
}

static bool
has_approximate_index(const RelOptInfo *rel)
{
	ListCell *cell;

	foreach(cell, rel->indexlist)
		if (method_of(lfirst(cell)) >= 0)
			return true;
	return false;
}

static void
add_paths(PlannerInfo *root, RelOptInfo *rel, Index rti, RangeTblEntry *rte)
{
	List *scans = NIL;
	ListCell *cell;

	if (may_scan_by_index(rel, rte) && has_approximate_index(rel) &&
		protected_source(root, rti) != NULL)
		scans = withdraw_approximate_indexes(root, rel);
	if (next_pathlist_hook != NULL)
		next_pathlist_hook(root, rel, rti, rte);
	foreach(cell, scans)
		if (may_replace(root, rel, lfirst(cell)))
			add_nearest_path(root, rel, lfirst(cell));
}

void
nearest_path_init(void)
{
	RegisterCustomScanMethods(&nearest_scan_methods);
	next_pathlist_hook = set_rel_pathlist_hook;
	set_rel_pathlist_hook = add_paths;
}
