/*
 * cascade.c
 *		Limits a foreign key's referential actions to the rows that the actor
 *		may write.
 *
 * PostgreSQL runs CASCADE, SET NULL and SET DEFAULT as an UPDATE or a DELETE
 * by the table's owner, past row-level security. To skip a row would break the
 * key, so the protection is added to that query as a check that raises. It
 * runs in the scan, before a trigger or a constraint's error can show the row.
 *
 * A session that has not loaded this library plans the query without the
 * check. Such a session has bound no one, so a statement trigger on the table
 * needs only to raise unless it is the operator's or an exempt role's.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/stratnum.h"
#include "access/table.h"
#include "catalog/namespace.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/planner.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteHandler.h"
#include "rewrite/rewriteManip.h"
#include "rewrite/rowsecurity.h"
#include "utils/acl.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/plancache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "access/group_index.h"
#include "core/actor.h"
#include "core/fmgr_utils.h"
#include "core/make_nodes.h"
#include "core/objects.h"
#include "core/plans.h"
#include "tables/cascade.h"
#include "tables/exemption.h"
#include "tables/hidden_row.h"
#include "tables/orphans.h"

static planner_hook_type next_planner;
static ExecutorFinish_hook_type next_executor_finish;

/* The statement whose AFTER triggers are firing, and the role that ran it. */
static const QueryDesc *firing_query = NULL;
static Oid firing_role = InvalidOid;

static bool
changes_only_groups(const PlannedStmt *plan)
{
	return list_length(plan->resultRelations) == 1 &&
		   rt_fetch(linitial_int(plan->resultRelations), plan->rtable)->relid ==
			   wicket_relation_oid(PUBLIC_SCHEMA, "agent_groups");
}

/*
 * An agent changes our tables through dispatch(), which runs as their owner.
 * The agent may have ended since the statement began.
 */
static bool
is_agents_command(const PlannedStmt *plan)
{
	const RangeTblEntry *target;

	if (plan->resultRelations == NIL || !actor_is_bound())
		return false;
	target = rt_fetch(linitial_int(plan->resultRelations), plan->rtable);
	return get_rel_namespace(target->relid) ==
			   get_namespace_oid(PUBLIC_SCHEMA, false) &&
		   (actor_current()->kind == ACTOR_AGENT ||
			actor_current()->kind == ACTOR_NONE);
}

static bool
cascade_is_exempt(void)
{
	if (firing_query == NULL || is_agents_command(firing_query->plannedstmt))
		return has_bypassrls_privilege(GetOuterUserId());
	return has_bypassrls_privilege(firing_role);
}

static bool
group_is_visible(Datum id, Snapshot snapshot)
{
	Relation groups = table_open(
		wicket_relation_oid(PUBLIC_SCHEMA, "agent_groups"), AccessShareLock);
	ScanKeyData key;
	SysScanDesc scan;
	bool found;

	ScanKeyEntryInitialize(&key, 0, 1, BTEqualStrategyNumber, InvalidOid,
						   DEFAULT_COLLATION_OID, F_TEXTEQ, id);
	scan = systable_beginscan(
		groups, wicket_relation_oid(PUBLIC_SCHEMA, "agent_groups_pkey"), true,
		snapshot, 1, &key);
	found = HeapTupleIsValid(systable_getnext(scan));
	systable_endscan(scan);
	table_close(groups, AccessShareLock);
	return found;
}

/*
 * No actor has rights in a deleted group, but its rows must still be deleted
 * with it.
 */
static Node *
allow_deleted_groups(Node *node, void *is_new_row)
{
	CoerceViaIO *id;

	if (node == NULL || !is_predicate_call(node) ||
		!is_group_predicate(((FuncExpr *) node)->funcid))
		return expression_tree_mutator(node, allow_deleted_groups, is_new_row);

	id = makeNode(CoerceViaIO);
	id->arg = copyObjectImpl(llast(((FuncExpr *) node)->args));
	id->resulttype = TEXTOID;
	id->resultcollid = DEFAULT_COLLATION_OID;
	id->location = -1;
	return (Node *) make_orclause(list_make2(
		make_private_call(
			"cascade_follows_group", BOOLOID, InvalidOid,
			list_make2(id, makeBoolConst(*(bool *) is_new_row, false))),
		copyObjectImpl(node)));
}

static void
finish_query(QueryDesc *query)
{
	const QueryDesc *outer = firing_query;
	Oid outer_role = firing_role;

	/*
	 * A referential action's query queues its triggers for the outer
	 * statement.
	 */
	if (!(query->estate->es_top_eflags & EXEC_FLAG_SKIP_TRIGGERS))
	{
		firing_query = query;
		firing_role = GetUserId();
	}
	PG_TRY();
	{
		next_executor_finish(query);
	}
	PG_FINALLY();
	{
		firing_query = outer;
		firing_role = outer_role;
	}
	PG_END_TRY();
}

/*
 * The policy with a subquery is left out: parent_policy.c makes that check
 * instead.
 */
static bool
is_protection(const RowSecurityPolicy *policy, CmdType command)
{
	char letter = command == CMD_UPDATE ? ACL_UPDATE_CHR : ACL_DELETE_CHR;

	return !policy->permissive && !policy->hassublinks &&
		   (policy->polcmd == '*' || policy->polcmd == letter) &&
		   ((Oid *) ARR_DATA_PTR(policy->roles))[0] == ACL_ID_PUBLIC &&
		   contains_predicate((Node *) policy->qual, NULL);
}

/* What the protection asks of a row that the query changes; NULL if nothing. */
static Expr *
protection_check(const Query *query, Relation table, bool is_new_row)
{
	List *checks = NIL;
	FuncExpr *exemption;
	ListCell *cell;

	if (table->rd_rsdesc == NULL || table->rd_rel->relowner != GetUserId())
		return NULL;

	foreach(cell, table->rd_rsdesc->policies)
	{
		const RowSecurityPolicy *policy = lfirst(cell);

		if (is_protection(policy, query->commandType))
			checks = lappend(checks, allow_deleted_groups((Node *) policy->qual,
														  &is_new_row));
	}
	if (checks == NIL)
		return NULL;

	ChangeVarNodes((Node *) checks, 1, query->resultRelation, 0);
	exemption =
		make_private_call("cascade_is_exempt", BOOLOID, InvalidOid, NIL);
	return make_check_or_error(list_make1(make_orclause(list_make2(
								   exemption, make_ands_explicit(checks)))),
							   RelationGetRelid(table));
}

/* The planner may reorder an AND, so a CASE keeps the check off other rows. */
static void
check_old_rows(Query *query, Expr *check)
{
	CaseWhen *matching = makeNode(CaseWhen);
	CaseExpr *checked = makeNode(CaseExpr);

	matching->expr = copyObjectImpl(query->jointree->quals);
	matching->result = check;
	checked->casetype = BOOLOID;
	checked->args = list_make1(matching);
	checked->defresult = (Expr *) makeBoolConst(true, false);
	query->jointree->quals =
		make_and_qual(query->jointree->quals, (Node *) checked);
}

static void
check_new_rows(Query *query, Expr *check, Relation table)
{
	WithCheckOption *option = makeNode(WithCheckOption);

	option->kind = WCO_RLS_UPDATE_CHECK;
	option->relname = pstrdup(RelationGetRelationName(table));
	option->qual = (Node *) check;
	query->withCheckOptions = lappend(query->withCheckOptions, option);
}

static void
protect_ri_query(Query *query)
{
	Oid table_oid = rt_fetch(query->resultRelation, query->rtable)->relid;
	Relation table = table_open(table_oid, NoLock);
	Expr *check = protection_check(query, table, false);

	if (check != NULL)
	{
		check_old_rows(query, check);
		if (query->commandType == CMD_UPDATE)
			check_new_rows(query, protection_check(query, table, true), table);
	}
	table_close(table, NoLock);
}

static PlannedStmt *
plan_query(Query *query, const char *text, int options, ParamListInfo params)
{
	if (InNoForceRLSOperation() &&
		(query->commandType == CMD_UPDATE ||
		 query->commandType == CMD_DELETE) &&
		query->jointree->quals != NULL)
		protect_ri_query(query);
	return next_planner(query, text, options, params);
}

void
cascade_init(void)
{
	next_planner = planner_hook ? planner_hook : standard_planner;
	planner_hook = plan_query;
	next_executor_finish =
		ExecutorFinish_hook ? ExecutorFinish_hook : standard_ExecutorFinish;
	ExecutorFinish_hook = finish_query;

	/* Plans that were made before the library was loaded lack the check. */
	ResetPlanCache();
}

PG_FUNCTION_INFO_V1(wicket_cascade_is_exempt);
Datum
wicket_cascade_is_exempt(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(cascade_is_exempt());
}

/*
 * Arguments: a row's group, and whether the row is the new version, whose
 * group SET NULL may have cleared. The cache has not yet been invalidated for
 * the deletion.
 */
PG_FUNCTION_INFO_V1(wicket_cascade_follows_group);
Datum
wicket_cascade_follows_group(PG_FUNCTION_ARGS)
{
	if (firing_query == NULL || !changes_only_groups(firing_query->plannedstmt))
		PG_RETURN_BOOL(false);
	if (PG_ARGISNULL(0))
		PG_RETURN_BOOL(PG_GETARG_BOOL(1));
	PG_RETURN_BOOL(
		!group_is_visible(PG_GETARG_DATUM(0), SnapshotSelf) &&
		group_is_visible(PG_GETARG_DATUM(0), firing_query->snapshot));
}

PG_FUNCTION_INFO_V1(wicket_cascade_needs_actor);
Datum
wicket_cascade_needs_actor(PG_FUNCTION_ARGS)
{
	Relation table = trigger_data_of(fcinfo)->tg_relation;

	if (InNoForceRLSOperation() && !cascade_is_exempt() &&
		!table_exempts_session(RelationGetRelid(table)))
		(void) actor_require();
	if (actor_is_bound())
		refuse_to_orphan(table);
	return PointerGetDatum(NULL);
}

/* A BEFORE trigger's row does not have its generated columns yet. */
static bool
column_is_null(Relation table, int column, TupleTableSlot *row)
{
	EState *state;
	bool isnull;

	if (!TupleDescAttr(RelationGetDescr(table), column - 1)->attgenerated)
		return slot_attisnull(row, column);

	state = CreateExecutorState();
	GetPerTupleExprContext(state)->ecxt_scantuple = row;
	(void) ExecEvalExprSwitchContext(
		ExecPrepareExpr((Expr *) build_column_default(table, column), state),
		GetPerTupleExprContext(state), &isnull);
	FreeExecutorState(state);
	return isnull;
}

/*
 * Argument: the group column of a table with shared rows. This is a trigger,
 * since it must hold in a session that has not loaded the library too.
 */
PG_FUNCTION_INFO_V1(wicket_cascade_keeps_group);
Datum
wicket_cascade_keeps_group(PG_FUNCTION_ARGS)
{
	const TriggerData *data = trigger_data_of(fcinfo);
	Relation table = data->tg_relation;
	int group =
		data->tg_trigger->tgnargs == 1
			? SPI_fnumber(RelationGetDescr(table), data->tg_trigger->tgargs[0])
			: InvalidAttrNumber;

	if (data->tg_newtuple == NULL || group <= 0)
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("trigger must name a column, and fire for each updated "
					   "row"));

	if (InNoForceRLSOperation() &&
		column_is_null(table, group, data->tg_newslot) &&
		!column_is_null(table, group, data->tg_trigslot))
		ereport(
			ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
			errmsg("a foreign key's action cannot share a row of table \"%s\"",
				   RelationGetRelationName(table)),
			errdetail("Every user and agent reads a row whose group is NULL."),
			errhint("Delete the group's rows first, or move or share them "
					"with UPDATE."));
	return PointerGetDatum(data->tg_newtuple);
}
