/*
 * upsert.c
 *		Keeps the WHERE clause of ON CONFLICT DO UPDATE off hidden rows.
 *
 * Some releases of PostgreSQL evaluate that clause before they check the
 * existing row against the policies, so its error or its result tells what the
 * row holds. This puts the policies' check at the head of the clause.
 *
 * It is done as the paths are finished, because the planner may load this
 * library only when it meets the policies.
 */
#include "postgres.h"

#include "optimizer/planner.h"
#include "parser/parsetree.h"

#include "core/objects.h"
#include "core/plans.h"
#include "tables/hidden_row.h"
#include "tables/upsert.h"

static create_upper_paths_hook_type next_upper_paths_hook;

/* What the policies ask of the existing row, as an implicitly ANDed list. */
static List *
conflict_checks(const Query *query)
{
	List *checks = NIL;
	ListCell *cell;

	foreach(cell, query->withCheckOptions)
	{
		WithCheckOption *option = lfirst_node(WithCheckOption, cell);

		if (option->kind == WCO_RLS_CONFLICT_CHECK)
			checks = list_concat(checks, (List *) copyObjectImpl(option->qual));
	}
	return checks;
}

static void
check_conflicting_row_first(Query *query)
{
	Oid table = rt_fetch(query->resultRelation, query->rtable)->relid;
	List *checks = conflict_checks(query);

	if (checks == NIL || !(is_wicket_relation(table) ||
						   contains_predicate((Node *) checks, NULL)))
		return;

	query->onConflict->onConflictWhere =
		(Node *) lcons(make_check_or_error(checks, table),
					   (List *) query->onConflict->onConflictWhere);
}

static void
finish_paths(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input,
			 RelOptInfo *output, void *extra)
{
	const OnConflictExpr *upsert = root->parse->onConflict;

	if (next_upper_paths_hook != NULL)
		next_upper_paths_hook(root, stage, input, output, extra);
	if (stage == UPPERREL_FINAL && upsert != NULL &&
		upsert->onConflictWhere != NULL)
		check_conflicting_row_first(root->parse);
}

void
upsert_init(void)
{
	next_upper_paths_hook = create_upper_paths_hook;
	create_upper_paths_hook = finish_paths;
}
