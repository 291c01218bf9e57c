/*
 * corpus_index.c
 *		Lets a corpus predicate use indexes on the owner and the URI.
 *
 * For a bound actor the predicates imply "owner = ANY (the sites that it
 * reaches)". For a visitor whose globs all have a prefix, can_read_uri() also
 * implies that the URI lies in one of some ranges. access/group_index.c makes
 * index paths of both. The sites and the ranges are looked up when the scan
 * starts, and the predicate still checks every row.
 *
 * No range holds a NULL URI, which a site's owner may read, and the best plan
 * differs from one set of globs to the next. So such plans are dropped when an
 * actor with another site or other globs is bound.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/stratnum.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_opfamily.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/paths.h"
#include "optimizer/plancat.h"
#include "utils/lsyscache.h"
#include "utils/pg_locale.h"
#include "utils/selfuncs.h"

#include "access/group_index.h"
#include "codes/corpus.h"
#include "codes/site.h"
#include "core/actor.h"
#include "core/make_nodes.h"
#include "core/plans.h"
#include "core/sampling.h"

/*
 * A scan gets one range for each so many tuple costs of its best path without
 * any. That keeps the time to plan them below the time that they can save.
 */
#define COST_PER_RANGE 2000
#define MAX_RANGES 1000

/* The selectivity assumed for globs that match no URI in the statistics. */
#define RARE_URI_SELECTIVITY 0.001

static PredicateSupportHook next_support_hook;
static BindingHook next_binding_hook;

/* The visitor_fingerprint() that all PLAN_FOR_ONE_VISITOR plans are for. */
static uint64 planned_fingerprint;
static bool has_marked_plans = false;

/* PERMISSION_INVALID for a function that is no corpus predicate. */
static PermissionBit
permission_of_predicate(Oid function_oid)
{
	if (is_function(function_oid, wicket_can_read_uri))
		return TO_READ_CORPUS;
	return is_function(function_oid, wicket_can_write_corpus)
			   ? TO_WRITE_CORPUS
			   : PERMISSION_INVALID;
}

static Selectivity
site_selectivity(const SupportRequestSelectivity *request)
{
	const Actor *actor = actor_current();
	Node *owner = linitial(request->args);
	List *sites;

	if (actor->kind == ACTOR_OPERATOR)
		return 1;
	if (actor->kind == ACTOR_VISITOR)
		return restriction_selectivity(
			request->root, TextEqualOperator,
			list_make2(owner, make_typed_const(
								  TEXTOID, bytes_to_datum(actor->owner_id))),
			C_COLLATION_OID, request->varRelid);
	sites = actor_sites(actor, permission_of_predicate(request->funcid));
	return selectivity_of_values(request, owner, Max(list_length(sites), 1));
}

static bool
is_granted_uri(Datum uri, void *visitor)
{
	return visitor_is_granted(visitor, bytes_of_datum(uri));
}

static Selectivity
uri_selectivity(const SupportRequestSelectivity *request)
{
	VariableStatData uris;
	Selectivity selectivity = 1;

	if (!is_function(request->funcid, wicket_can_read_uri) ||
		actor_current()->kind != ACTOR_VISITOR)
		return selectivity;
	examine_variable(request->root, lsecond(request->args), request->varRelid,
					 &uris);
	if (HeapTupleIsValid(uris.statsTuple))
		selectivity = selectivity_by_sampling(
			uris.statsTuple, PG_INT32_MAX, is_granted_uri,
			unconstify(Actor *, actor_current()));
	ReleaseVariableStats(uris);
	return Max(selectivity, RARE_URI_SELECTIVITY);
}

static Node *
support_corpus_predicate(Node *node)
{
	SupportRequestSelectivity *request = (SupportRequestSelectivity *) node;

	if (!IsA(node, SupportRequestSelectivity) ||
		permission_of_predicate(request->funcid) == PERMISSION_INVALID)
		return next_support_hook(node);
	request->selectivity = site_selectivity(request) * uri_selectivity(request);
	return node;
}

static FuncExpr *
make_site_array(const FuncExpr *predicate)
{
	Permission permission = {permission_of_predicate(predicate->funcid)};

	if (permission.bit == PERMISSION_INVALID)
		return NULL;
	return make_private_call(
		"actor_tenants", TEXTARRAYOID, InvalidOid,
		list_make1(make_typed_const(
			TEXTOID, bytes_to_datum(permission_name(&permission)))));
}

static Selectivity
site_array_selectivity(PlannerInfo *root, const FuncExpr *predicate)
{
	return site_selectivity(&(SupportRequestSelectivity){
		.root = root, .funcid = predicate->funcid, .args = predicate->args});
}

static void
invalidate_plans_for_others(void)
{
	if (has_marked_plans &&
		planned_fingerprint != visitor_fingerprint(actor_current()))
	{
		invalidate_marked_plans(PLAN_FOR_ONE_VISITOR);
		has_marked_plans = false;
	}
}

static void
binding_changed(bool is_bound)
{
	next_binding_hook(is_bound);
	if (is_bound)
		invalidate_plans_for_others();
}

static void
mark_for_current_actor(PlannerInfo *root)
{
	invalidate_plans_for_others();
	planned_fingerprint = visitor_fingerprint(actor_current());
	has_marked_plans = true;
	plan_mark(root, PLAN_FOR_ONE_VISITOR);
}

/* How a btree compares one of its columns. */
typedef struct Ordering
{
	Oid family;
	Oid collation;
} Ordering;

static bool
is_byte_order(Ordering ordering)
{
	return ordering.family == TEXT_PATTERN_BTREE_FAM_OID ||
		   (ordering.family == TEXT_BTREE_FAM_OID &&
			collation_is_c(ordering.collation));
}

/* The distinct orderings in which indexes keep the URIs' bytes sorted. */
static List *
byte_orderings(const RelOptInfo *rel, Node *uri)
{
	List *orderings = NIL;
	List *seen = NIL;
	ListCell *cell;

	foreach(cell, rel->indexlist)
	{
		IndexOptInfo *index = lfirst_node(IndexOptInfo, cell);

		for (int i = 0; i < index->nkeycolumns; i++)
		{
			Ordering ordering = {index->opfamily[i], index->indexcollations[i]};
			List *key = list_make2_oid(ordering.family, ordering.collation);

			if (!match_index_to_operand(uri, i, index) ||
				!is_byte_order(ordering) || list_member(seen, key))
				continue;
			seen = lappend(seen, key);
			orderings = lappend(orderings, memcpy(palloc(sizeof(ordering)),
												  &ordering, sizeof(ordering)));
		}
	}
	return orderings;
}

static int
affordable_ranges(const RelOptInfo *rel)
{
	double count = MAX_RANGES;
	ListCell *cell;

	foreach(cell, rel->pathlist)
	{
		const Path *path = lfirst(cell);

		if (bms_is_subset(PATH_REQ_OUTER(path), rel->lateral_relids) &&
			path->total_cost < count * COST_PER_RANGE * cpu_tuple_cost)
			count = path->total_cost / (COST_PER_RANGE * cpu_tuple_cost);
	}
	return (int) count;
}

/*
 * A bound may not be valid text, so it is a bytea, relabelled only for the
 * index.
 */
static Expr *
compare_with_bound(Expr *uri, const Ordering *ordering, int16 strategy,
				   int range, int range_count)
{
	FuncExpr *bound = make_private_call(
		"uri_bound", BYTEAOID, InvalidOid,
		list_make3(make_int4_const(range), make_int4_const(range_count),
				   makeBoolConst(strategy == BTLessStrategyNumber, false)));

	return make_opclause(
		get_opfamily_member(ordering->family, TEXTOID, TEXTOID, strategy),
		BOOLOID, false, uri,
		(Expr *) makeRelabelType((Expr *) bound, TEXTOID, -1, InvalidOid,
								 COERCE_EXPLICIT_CAST),
		InvalidOid, ordering->collation);
}

/* "The URI is in one of the ranges", as a list of conditions that all hold. */
static List *
make_range_tests(Expr *uri, const Ordering *ordering, int count)
{
	List *ranges = NIL;

	for (int i = 0; i < count; i++)
		ranges = lappend(
			ranges,
			make_andclause(list_make2(
				compare_with_bound(uri, ordering, BTGreaterEqualStrategyNumber,
								   i, count),
				compare_with_bound(uri, ordering, BTLessStrategyNumber, i,
								   count))));
	return count == 1 ? make_ands_implicit(linitial(ranges))
					  : list_make1(make_orclause(ranges));
}

/* Not the array test: the planner would charge each range for ten sites. */
static Expr *
make_site_test(Expr *owner, Oid collation)
{
	FuncExpr *site = make_private_call("visited_site", TEXTOID, collation, NIL);

	return make_opclause(TextEqualOperator, BOOLOID, false, owner,
						 (Expr *) site, InvalidOid, collation);
}

static List *
ranges_of_uris(PlannerInfo *root, RelOptInfo *rel, const FuncExpr *predicate,
			   Oid collation)
{
	const PrefixSet *prefixes;
	List *tests;
	List *orderings;
	ListCell *cell;
	int count;

	if (!is_function(predicate->funcid, wicket_can_read_uri))
		return NIL;
	orderings = byte_orderings(rel, lsecond(predicate->args));
	count = affordable_ranges(rel);

	/* A costly scan depends on the visitor's estimate, even with no range. */
	if (orderings != NIL || count > 0)
		mark_for_current_actor(root);

	prefixes = visitor_prefixes(actor_current());
	if (prefixes == NULL || orderings == NIL)
		return NIL;
	count = Max(Min(count, prefix_set_count(prefixes)), 1);
	tests = list_make1(make_site_test(linitial(predicate->args), collation));
	foreach(cell, orderings)
		tests = list_concat(tests, make_range_tests(lsecond(predicate->args),
													lfirst(cell), count));
	return tests;
}

static const PrefixSet *
require_prefixes(const Actor *actor)
{
	const PrefixSet *prefixes = visitor_prefixes(actor);

	/* The actor changed between the choice of the plan and its start. */
	if (prefixes == NULL)
	{
		invalidate_marked_plans(PLAN_FOR_ONE_VISITOR);
		ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
				errmsg("the plan was made for a visitor with prefix globs"),
				errhint("Run the statement again."));
	}
	return prefixes;
}

PG_FUNCTION_INFO_V1(wicket_visited_site);
Datum
wicket_visited_site(PG_FUNCTION_ARGS)
{
	const Actor *actor = actor_require();

	(void) require_prefixes(actor);
	return bytes_to_datum(actor->owner_id);
}

/* Arguments: a range, the number of ranges, and whether its end is wanted. */
PG_FUNCTION_INFO_V1(wicket_uri_bound);
Datum
wicket_uri_bound(PG_FUNCTION_ARGS)
{
	const PrefixSet *prefixes = require_prefixes(actor_require());
	Bytes start;
	Bytes end;

	if (!prefix_set_range(prefixes, PG_GETARG_INT32(0), PG_GETARG_INT32(1),
						  &start, &end))
		PG_RETURN_NULL();
	return bytes_to_datum(PG_GETARG_BOOL(2) ? end : start);
}

void
corpus_index_init(void)
{
	next_support_hook = predicate_support_hook;
	predicate_support_hook = support_corpus_predicate;
	next_binding_hook = binding_hook;
	binding_hook = binding_changed;
	implication_hooks = (ImplicationHooks){
		make_site_array, site_array_selectivity, ranges_of_uris};
}
