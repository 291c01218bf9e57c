/*
 * parent_index.c
 *		Finds the rows of a table that is protected by its parent by index.
 *
 * PostgreSQL runs a policy's subquery as a filter, and so reads every row. For
 * a bound actor we offer a bitmap scan of "key = ANY (the visible parents)".
 * The policy still checks each row that it finds. The scan is offered only
 * where the planner would hash those parents, so they fit in memory.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "access/table.h"
#include "access/transam.h"
#include "catalog/pg_am.h"
#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "core/actor.h"
#include "core/make_nodes.h"
#include "core/objects.h"
#include "core/plans.h"
#include "tables/parent_index.h"
#include "tables/parent_policy.h"

static set_rel_pathlist_hook_type next_pathlist_hook;

/*
 * The policy's subquery in its hashed form, if the restriction is our policy.
 */
static const SubPlan *
hashed_parents(const PlannerInfo *root, const RestrictInfo *restriction)
{
	Node *subquery;

	if (restriction->security_level >= root->qual_security_level ||
		!is_orclause(restriction->clause) ||
		!is_predicate_call(linitial(((BoolExpr *) restriction->clause)->args)))
		return NULL;
	subquery = llast(((BoolExpr *) restriction->clause)->args);
	if (!IsA(subquery, AlternativeSubPlan))
		return NULL;
	return llast_node(SubPlan, ((AlternativeSubPlan *) subquery)->subplans);
}

/* Unlike the policy, visible_keys() has to look the parent up by name. */
static const ForeignKeyCacheInfo *
followed_key(Oid table_oid)
{
	Relation table = table_open(table_oid, NoLock);
	const ForeignKeyCacheInfo *key = key_in_policies(table);

	table_close(table, NoLock);
	if (key == NULL || !DatumGetBool(DirectFunctionCall2(
						   has_schema_privilege_id,
						   ObjectIdGetDatum(get_rel_namespace(key->confrelid)),
						   CStringGetTextDatum("USAGE"))))
		return NULL;
	return key;
}

/* NULL unless the index compares the key as the policy does. */
static Expr *
make_key_test(const IndexOptInfo *index, const ForeignKeyCacheInfo *key)
{
	Oid type, other_type, collation, equality;
	FuncExpr *keys;
	int32 typmod;

	get_atttypetypmodcoll(key->confrelid, key->confkey[0], &type, &typmod,
						  &collation);
	if (index->relam != BTREE_AM_OID || index->indpred != NIL ||
		index->indexkeys[0] != key->conkey[0] ||
		index->indexcollations[0] != collation ||
		!op_in_opfamily(key->conpfeqop[0], index->opfamily[0]))
		return NULL;

	op_input_types(key->conpfeqop[0], &type, &other_type);
	equality = get_opfamily_member(index->opfamily[0], index->opcintype[0],
								   type, BTEqualStrategyNumber);
	if (!OidIsValid(equality) || type >= FirstNormalObjectId ||
		get_typtype(type) != TYPTYPE_BASE)
		return NULL;

	keys = make_private_call(
		"visible_keys", get_array_type(type), collation,
		list_make3(
			make_typed_const(REGCLASSOID, ObjectIdGetDatum(key->confrelid)),
			make_typed_const(INT2OID, Int16GetDatum(key->confkey[0])),
			makeNullConst(type, -1, InvalidOid)));
	return make_any_test(equality, collation,
						 linitial_node(TargetEntry, index->indextlist)->expr,
						 (Expr *) keys);
}

static double
count_rows(Oid table_oid)
{
	Relation table = table_open(table_oid, AccessShareLock);
	double rows = table->rd_rel->reltuples;

	table_close(table, NoLock);
	return Max(rows, 1);
}

static void
add_key_path(PlannerInfo *root, IndexOptInfo *index, RestrictInfo *policy,
			 const ForeignKeyCacheInfo *key)
{
	const Plan *parents =
		planner_subplan_get_plan(root, hashed_parents(root, policy));
	Expr *key_test = make_key_test(index, key);
	IndexClause *clause = makeNode(IndexClause);
	RestrictInfo *test;
	IndexPath *search;
	Path *scan;

	if (key_test == NULL)
		return;
	test = make_simple_restrictinfo(root, key_test);
	test->norm_selec = Min(parents->plan_rows / count_rows(key->confrelid), 1);
	clause->rinfo = policy;
	clause->indexquals = list_make1(test);
	clause->lossy = true;

	search = create_index_path(root, index, list_make1(clause), NIL, NIL, NIL,
							   ForwardScanDirection, false, NULL, 1.0, false);
	search->indextotalcost += parents->total_cost + parents->plan_rows *
														COST_PER_ARRAY_KEY *
														cpu_operator_cost;
	scan = (Path *) create_bitmap_heap_path(root, index->rel, &search->path,
											NULL, 1.0, 0);
	scan->parallel_safe = false;
	plan_mark(root, PLAN_NOT_FOR_OPERATOR);
	add_path(index->rel, scan);
}

static void
add_parent_index_paths(PlannerInfo *root, RelOptInfo *rel, Index rti,
					   RangeTblEntry *rte)
{
	const ForeignKeyCacheInfo *key;
	ListCell *policy;
	ListCell *index;

	if (next_pathlist_hook != NULL)
		next_pathlist_hook(root, rel, rti, rte);

	/* Under a view with its owner's rights, the policy sees other parents. */
	if (!may_scan_by_index(rel, rte) || OidIsValid(rel->userid) ||
		!bms_is_empty(rel->lateral_relids) || !actor_is_bound())
		return;
	foreach(policy, rel->baserestrictinfo)
		if (hashed_parents(root, lfirst(policy)) != NULL &&
			(key = followed_key(rte->relid)) != NULL)
			foreach(index, rel->indexlist)
				add_key_path(root, lfirst(index), lfirst(policy), key);
}

void
parent_index_init(void)
{
	next_pathlist_hook = set_rel_pathlist_hook;
	set_rel_pathlist_hook = add_parent_index_paths;
}

/*
 * Arguments: a table, a column, and a NULL key. Runs with the caller's rights.
 */
PG_FUNCTION_INFO_V1(wicket_visible_keys);
Datum
wicket_visible_keys(PG_FUNCTION_ARGS)
{
	Oid type = get_fn_expr_argtype(fcinfo->flinfo, 2);
	ArrayBuildState *keys = initArrayResult(type, CurrentMemoryContext, true);
	const char *query;
	Oid table;

	if (PG_ARGISNULL(0) || PG_ARGISNULL(1))
		PG_RETURN_NULL();
	table = PG_GETARG_OID(0);
	if (!OidIsValid(get_atttype(table, PG_GETARG_INT16(1))))
		PG_RETURN_NULL();
	(void) actor_for_bound_plan();

	query = psprintf(
		"SELECT %s::%s FROM %s",
		quote_identifier(get_attname(table, PG_GETARG_INT16(1), false)),
		format_type_extended(
			type, -1, FORMAT_TYPE_TYPEMOD_GIVEN | FORMAT_TYPE_FORCE_QUALIFY),
		parent_from_clause(table));
	SPI_connect();
	if (SPI_execute(query, true, 0) != SPI_OK_SELECT)
		elog(ERROR, "could not run \"%s\"", query);
	for (uint64 i = 0; i < SPI_processed; i++)
	{
		bool isnull;
		Datum key = SPI_getbinval(SPI_tuptable->vals[i], SPI_tuptable->tupdesc,
								  1, &isnull);

		accumArrayResult(keys, key, isnull, type, keys->mcontext);
	}
	SPI_finish();
	return makeArrayResult(keys, CurrentMemoryContext);
}
