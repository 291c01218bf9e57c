/*
 * row_counts.c
 *		Hides query plans and row statistics from clients.
 *
 * An index finds a hidden row before the policy rejects it. So an estimate, or
 * a count of the rows that a scan fetched, confirms a guess at a hidden value.
 * A client could read those from EXPLAIN, from debug_print_plan, from its own
 * transaction's statistics, and from the cumulative statistics. The first
 * three are refused. The last can be read on a connection that never loads
 * this library, so a client's reads are left out of them.
 */
#include "postgres.h"

#include "access/relation.h"
#include "access/xact.h"
#include "catalog/objectaccess.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "optimizer/paths.h"
#include "tcop/utility.h"
#include "utils/fmgroids.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/pgstat_internal.h"
#include "utils/rel.h"
#include "utils/rls.h"

#include "core/actor.h"
#include "core/compat.h"
#include "core/xact_end.h"
#include "tables/row_counts.h"

static set_rel_pathlist_hook_type next_pathlist_hook;
static ProcessUtility_hook_type next_process_utility;
static ExecutorStart_hook_type next_executor_start;
static object_access_hook_type next_object_access;

/* The start of the statement that loaded the library. */
static TimestampTz loaded_at;
static int explain_depth = 0;

/* The tables and indexes whose reads this transaction does not report. */
static List *unreported = NIL;

static void
refuse(const char *what)
{
	ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
			errmsg("permission denied to show %s", what),
			errdetail("Row counts would tell a client about hidden rows."),
			errhint("Use a login that is a member of wicket_host."));
}

static void
refuse_printed_plan(PlannerInfo *root, RelOptInfo *rel, Index rti,
					RangeTblEntry *rte)
{
	if (next_pathlist_hook != NULL)
		next_pathlist_hook(root, rel, rti, rte);
	if (Debug_print_plan && client_min_messages <= LOG &&
		rte->securityQuals != NIL && session_is_client())
		refuse("the plan of this statement");
}

static void
track_explain(PlannedStmt *statement, const char *text, bool read_only_tree,
			  ProcessUtilityContext context, ParamListInfo params,
			  QueryEnvironment *environment, DestReceiver *dest,
			  QueryCompletion *completion)
{
	int outer_depth = explain_depth;

	if (IsA(statement->utilityStmt, ExplainStmt))
		explain_depth++;
	PG_TRY();
	{
		next_process_utility(statement, text, read_only_tree, context, params,
							 environment, dest, completion);
	}
	PG_FINALLY();
	{
		explain_depth = outer_depth;
	}
	PG_END_TRY();
}

/*
 * track_explain() misses an EXPLAIN that itself loads the library. Our hook is
 * then the newest and runs first, so auto_explain has not yet asked for
 * instrumentation.
 */
static bool
is_explained(const QueryDesc *query, int flags)
{
	return explain_depth > 0 || (flags & EXEC_FLAG_EXPLAIN_ONLY) ||
		   (query->instrument_options != 0 &&
			loaded_at == GetCurrentStatementStartTimestamp());
}

static bool
hides_rows(const PlannedStmt *plan)
{
	ListCell *cell;

	foreach(cell, plan->rtable)
	{
		const RangeTblEntry *rte = lfirst(cell);

		if (rte->rtekind == RTE_RELATION &&
			check_enable_rls(rte->relid, InvalidOid, true) == RLS_ENABLED)
			return true;
	}
	return false;
}

static void
leave_unreported(const EState *estate)
{
	MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);

	for (Index i = 0; i < estate->es_range_table_size; i++)
	{
		Relation table = estate->es_relations[i];

		if (table != NULL &&
			!list_member_oid(unreported, RelationGetRelid(table)))
			unreported =
				list_concat(lappend_oid(unreported, RelationGetRelid(table)),
							RelationGetIndexList(table));
	}
	MemoryContextSwitchTo(caller);
}

static void
start_query(QueryDesc *query, int flags)
{
	bool is_secret = session_is_client() && hides_rows(query->plannedstmt);

	if (is_secret && is_explained(query, flags))
		refuse("the plan of this statement");
	next_executor_start(query, flags);
	if (is_secret)
		leave_unreported(query->estate);
}

/*
 * Counters are flushed only between transactions. Those of scans and of writes
 * stay, so autovacuum and a search for unused indexes work as before.
 */
static void
discard_read_counts(XactEvent event, void *arg)
{
	ListCell *cell;

	if (!ends_transaction(event))
		return;

	foreach(cell, unreported)
	{
		PgStat_EntryRef *entry = pgstat_fetch_pending_entry(
			PGSTAT_KIND_RELATION, MyDatabaseId, lfirst_oid(cell));
		PgStat_TableStatus *status = entry != NULL ? entry->pending : NULL;

		if (status == NULL)
			continue;
		table_counter(status, tuples_returned) = 0;
		table_counter(status, tuples_fetched) = 0;
		table_counter(status, blocks_fetched) = 0;
		table_counter(status, blocks_hit) = 0;
	}
	unreported = NIL;
}

static void
refuse_transaction_counts(ObjectAccessType access, Oid catalog, Oid object,
						  int sub_id, void *arg)
{
	if (next_object_access != NULL)
		next_object_access(access, catalog, object, sub_id, arg);
	if (access == OAT_FUNCTION_EXECUTE &&
		(object == F_PG_STAT_GET_XACT_TUPLES_RETURNED ||
		 object == F_PG_STAT_GET_XACT_TUPLES_FETCHED ||
		 object == F_PG_STAT_GET_XACT_BLOCKS_FETCHED ||
		 object == F_PG_STAT_GET_XACT_BLOCKS_HIT) &&
		session_is_client())
		refuse("the statistics of this transaction");
}

void
row_counts_init(void)
{
	loaded_at = GetCurrentStatementStartTimestamp();

	next_pathlist_hook = set_rel_pathlist_hook;
	set_rel_pathlist_hook = refuse_printed_plan;
	next_process_utility =
		ProcessUtility_hook ? ProcessUtility_hook : standard_ProcessUtility;
	ProcessUtility_hook = track_explain;
	next_executor_start =
		ExecutorStart_hook ? ExecutorStart_hook : standard_ExecutorStart;
	ExecutorStart_hook = start_query;
	next_object_access = object_access_hook;
	object_access_hook = refuse_transaction_counts;
	RegisterXactCallback(discard_read_counts, NULL);
}
