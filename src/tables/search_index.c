/*
 * search_index.c
 *		Lets a protected table's indexes answer conditions that are not
 *		leakproof.
 *
 * PostgreSQL keeps such a condition from an index, which would apply it to
 * rows before the policy does. That happens in two places. The index's own
 * functions see every key, so we offer only operator classes that are known to
 * raise nothing that depends on one. And a scan rechecks the condition on the
 * table's row, before its filter. So in a bitmap scan we put the policy in
 * front of each recheck, and we allow a plain scan only where there is never
 * one: on a btree, in a query that locks no rows.
 *
 * The time that a search takes still grows with its hidden matches, so a
 * client's own SQL keeps PostgreSQL's rule. The plan itself is right for
 * anyone.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/transam.h"
#include "catalog/dependency.h"
#include "catalog/pg_am.h"
#include "catalog/pg_opfamily.h"
#include "catalog/pg_type.h"
#include "commands/extension.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"
#include "parser/parse_coerce.h"
#include "rewrite/rowsecurity.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "access/group_index.h"
#include "core/ids.h"
#include "core/plans.h"
#include "core/roles.h"
#include "tables/registry.h"
#include "tables/search_estimate.h"
#include "tables/search_index.h"

bool statement_is_vetted = false;

static set_rel_pathlist_hook_type next_pathlist_hook;

/* Their operator classes compare and hash, and raise nothing. */
static const char safe_extensions[] =
	" btree_gin btree_gist citext hstore pg_trgm ";

static bool
is_known_object(Oid catalog, Oid object)
{
	Oid extension;

	if (object < FirstNormalObjectId)
		return true;
	extension = getExtensionOfObject(catalog, object);
	return OidIsValid(extension) &&
		   is_listed(safe_extensions, get_extension_name(extension));
}

/*
 * The classes for arrays and ranges call their elements' functions. Those for
 * shapes do arithmetic that can overflow, and those for rows call anything.
 */
static bool
is_safe_type(Oid type)
{
	TYPCATEGORY category;

	type = getBaseType(type);
	if (type_is_array(type))
		return is_safe_type(get_element_type(type));
	category = TypeCategory(type);
	return type_is_enum(type) || (category != TYPCATEGORY_GEOMETRIC &&
								  category != TYPCATEGORY_COMPOSITE &&
								  is_known_object(TypeRelationId, type));
}

static bool
is_safe_index(const IndexOptInfo *index)
{
	for (int i = 0; i < index->nkeycolumns; i++)
		if (!is_known_object(OperatorFamilyRelationId, index->opfamily[i]) ||
			!is_safe_type(exprType(
				(Node *) list_nth_node(TargetEntry, index->indextlist, i)
					->expr)))
			return false;
	return true;
}

/* A locked row that has changed is rechecked, whatever the index. */
static bool
never_rechecks(const PlannerInfo *root, const IndexOptInfo *index)
{
	return index->relam == BTREE_AM_OID &&
		   root->parse->commandType == CMD_SELECT && root->rowMarks == NIL;
}

static IndexOptInfo *
copy_index(const IndexOptInfo *index)
{
	return memcpy(palloc(sizeof(IndexOptInfo)), index, sizeof(IndexOptInfo));
}

static List *
searchable_indexes(const PlannerInfo *root, const RelOptInfo *rel)
{
	List *indexes = NIL;
	ListCell *cell;

	foreach(cell, rel->indexlist)
	{
		IndexOptInfo *index;

		if (!is_safe_index(lfirst(cell)))
			continue;
		index = copy_index(lfirst(cell));
		index->amhasgettuple &= never_rechecks(root, index);
		index->amcanparallel &= index->amhasgettuple;
		indexes = lappend(indexes, index);
	}
	return indexes;
}

static bool
has_only_our_policies(Oid table_oid)
{
	Relation table = table_open(table_oid, NoLock);
	bool is_ours = table->rd_rsdesc != NULL;
	ListCell *cell;

	foreach(cell, is_ours ? table->rd_rsdesc->policies : NIL)
		is_ours &=
			purpose_of_name(
				((RowSecurityPolicy *) lfirst(cell))->policy_name) != NULL;
	table_close(table, NoLock);
	return is_ours;
}

/*
 * The query's own conditions on the relation that PostgreSQL keeps from
 * indexes, because they are not leakproof.
 */
static List *
leaky_conditions(const PlannerInfo *root, RelOptInfo *rel)
{
	List *leaky = NIL;
	ListCell *cell;

	foreach(cell, list_concat_copy(rel->baserestrictinfo, rel->joininfo))
		if (lfirst_node(RestrictInfo, cell)->security_level >=
				root->qual_security_level &&
			!restriction_is_securely_promotable(lfirst(cell), rel))
			leaky = lappend(leaky, lfirst(cell));
	return leaky;
}

/* CASE WHEN policy THEN condition END, with the lowest level outermost. */
static Expr *
behind_policies(const PlannerInfo *root, const RelOptInfo *rel, Expr *condition)
{
	ListCell *cell;

	for (Index level = root->qual_security_level; level-- > 0;)
		foreach(cell, rel->baserestrictinfo)
		{
			const RestrictInfo *policy = lfirst(cell);
			CaseWhen *when;
			CaseExpr *test;

			if (policy->security_level != level || policy->pseudoconstant)
				continue;
			when = makeNode(CaseWhen);
			when->expr = policy->clause;
			when->result = condition;
			when->location = -1;
			test = makeNode(CaseExpr);
			test->casetype = BOOLOID;
			test->args = list_make1(when);
			test->defresult = (Expr *) makeBoolConst(false, false);
			test->location = -1;
			condition = (Expr *) test;
		}
	return condition;
}

/*
 * A bitmap scan rechecks each IndexClause's rinfo, and a partial index's
 * predicate. Without the predicate, the conditions that imply it stay in the
 * filter.
 */
static void
guard_index_path(PlannerInfo *root, RelOptInfo *rel, IndexPath *path)
{
	ListCell *cell;

	foreach(cell, path->indexclauses)
	{
		IndexClause *clause = lfirst(cell);

		if (!restriction_is_securely_promotable(clause->rinfo, rel))
			clause->rinfo = make_simple_restrictinfo(
				root, behind_policies(root, rel, clause->rinfo->clause));
	}
	if (contain_leaked_vars((Node *) path->indexinfo->indpred))
	{
		path->indexinfo = copy_index(path->indexinfo);
		path->indexinfo->indpred = NIL;
	}
}

/* Paths share their parts, so one may come here twice. */
static void
guard_rechecks(PlannerInfo *root, RelOptInfo *rel, Path *path)
{
	ListCell *cell;

	if (IsA(path, BitmapHeapPath))
		guard_rechecks(root, rel, ((BitmapHeapPath *) path)->bitmapqual);
	else if (IsA(path, BitmapAndPath))
		foreach(cell, ((BitmapAndPath *) path)->bitmapquals)
			guard_rechecks(root, rel, lfirst(cell));
	else if (IsA(path, BitmapOrPath))
		foreach(cell, ((BitmapOrPath *) path)->bitmapquals)
			guard_rechecks(root, rel, lfirst(cell));
	else if (IsA(path, IndexPath))
		guard_index_path(root, rel, (IndexPath *) path);
}

static void
offer_paths(const PlannerInfo *root, RelOptInfo *rel, const List *paths,
			void (*add)(RelOptInfo *, Path *))
{
	ListCell *cell;

	foreach(cell, paths)
	{
		Path *path = lfirst(cell);

		if (IsA(path, IndexPath) &&
			!never_rechecks(root, ((IndexPath *) path)->indexinfo))
			elog(ERROR, "unexpected plain scan of an index that rechecks");
		add(rel, path);
	}
}

/* The group's index adds nothing for an actor who reads every row. */
static bool
policies_narrow(const PlannerInfo *root, const RelOptInfo *rel)
{
	ListCell *cell;

	foreach(cell, rel->baserestrictinfo)
		if (lfirst_node(RestrictInfo, cell)->security_level <
				root->qual_security_level &&
			lfirst_node(RestrictInfo, cell)->norm_selec < 1)
			return true;
	return false;
}

static void
add_search_paths(PlannerInfo *root, RelOptInfo *rel, const List *leaky)
{
	const RelOptInfo before = *rel;
	List *partial_paths;
	List *paths;
	ListCell *cell;

	rel->indexlist = searchable_indexes(root, rel);
	foreach(cell, leaky)
		estimate_search(root, rel->indexlist, lfirst(cell));

	rel->baserestrict_min_security = root->qual_security_level;
	rel->pathlist = rel->partial_pathlist = NIL;
	create_index_paths(root, rel);
	if (policies_narrow(root, rel))
		add_group_index_paths(root, rel);
	paths = rel->pathlist;
	partial_paths = rel->partial_pathlist;

	rel->indexlist = before.indexlist;
	rel->baserestrict_min_security = before.baserestrict_min_security;
	rel->pathlist = before.pathlist;
	rel->partial_pathlist = before.partial_pathlist;
	offer_paths(root, rel, paths, add_path);
	offer_paths(root, rel, partial_paths, add_partial_path);
}

static void
add_paths(PlannerInfo *root, RelOptInfo *rel, Index rti, RangeTblEntry *rte)
{
	const RangeTblEntry *source;
	List *leaky;
	ListCell *cell;

	if (next_pathlist_hook != NULL)
		next_pathlist_hook(root, rel, rti, rte);
	if (root->qual_security_level == 0 || !may_scan_by_index(rel, rte) ||
		(leaky = leaky_conditions(root, rel)) == NIL ||
		(source = protected_source(root, rti)) == NULL)
		return;

	if ((statement_is_vetted || role_is_host()) &&
		has_only_our_policies(source->relid))
		add_search_paths(root, rel, leaky);

	/* PostgreSQL's own paths too, for their partial indexes. */
	foreach(cell, list_concat_copy(rel->pathlist, rel->partial_pathlist))
		guard_rechecks(root, rel, lfirst(cell));
}

void
search_index_init(void)
{
	next_pathlist_hook = set_rel_pathlist_hook;
	set_rel_pathlist_hook = add_paths;
}
