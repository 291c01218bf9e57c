/*
 * exemption.c
 *		The roles that bypass a table's protection while no actor is bound.
 *
 * The table's policy names them, in is_exempt(). That is evaluated for each
 * row, so a plan or a cursor that an exempt role began is right after it
 * binds.
 */
#include "postgres.h"

#include "access/relation.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "rewrite/rowsecurity.h"
#include "utils/acl.h"
#include "utils/array.h"
#include "utils/rel.h"

#include "core/actor.h"
#include "core/plans.h"
#include "core/roles.h"
#include "tables/exemption.h"
#include "tables/registry.h"

PG_FUNCTION_INFO_V1(wicket_is_exempt);
PG_FUNCTION_INFO_V1(wicket_is_unrestricted);

static bool
is_among_roles(Oid role, Datum names, bool (*belongs)(Oid, Oid))
{
	ArrayIterator roles =
		array_create_iterator(DatumGetArrayTypeP(names), 0, NULL);
	Datum name;
	bool isnull;

	while (array_iterate(roles, &name, &isnull))
	{
		Oid named = isnull ? InvalidOid
						   : get_role_oid(NameStr(*DatumGetName(name)), true);

		if (OidIsValid(named) && belongs(role, named))
			return true;
	}
	return false;
}

static bool
has_rights_of_any(Oid role, const void *names)
{
	return is_among_roles(role, PointerGetDatum(names), has_privs_of_role);
}

static bool
session_is_exempt(Datum names)
{
	return !actor_is_bound() &&
		   role_passes(has_rights_of_any, DatumGetPointer(names)) &&
		   !is_client(GetOuterUserId()) && !is_client(GetSessionUserId());
}

Expr *
policy_clause(Relation table, const char *name)
{
	ListCell *cell;

	if (table->rd_rsdesc == NULL)
		return NULL;
	foreach(cell, table->rd_rsdesc->policies)
	{
		const RowSecurityPolicy *policy = lfirst(cell);

		if (strcmp(policy->policy_name, name) == 0)
			return copyObjectImpl(policy->qual);
	}
	return NULL;
}

/* An exemption is the first arm of the policy's OR. */
static bool
clause_exempts_session(Expr *clause)
{
	const FuncExpr *call;
	const Const *argument;

	if (!is_orclause(clause) ||
		!is_funcclause(linitial(((BoolExpr *) clause)->args)))
		return false;
	call = linitial(((BoolExpr *) clause)->args);
	if (list_length(call->args) != 1)
		return false;
	argument = linitial(call->args);
	if (!IsA(argument, Const) || argument->constisnull)
		return false;

	if (is_function(call->funcid, wicket_is_unrestricted))
		return table_exempts_session(DatumGetObjectId(argument->constvalue));
	return is_function(call->funcid, wicket_is_exempt) &&
		   session_is_exempt(argument->constvalue);
}

bool
table_exempts_session(Oid table_oid)
{
	Relation table;
	Expr *clause;

	check_stack_depth();
	if (actor_is_bound() ||
		(table = try_relation_open(table_oid, AccessShareLock)) == NULL)
		return false;
	clause = policy_clause(table, WRITE_POLICY);
	relation_close(table, AccessShareLock);
	return clause_exempts_session(clause);
}

static bool
has_predicate(Oid table_oid)
{
	Relation table = relation_open(table_oid, AccessShareLock);
	List *policies = table->rd_rsdesc ? table->rd_rsdesc->policies : NIL;
	List *clauses = NIL;
	ListCell *cell;

	foreach(cell, policies)
		clauses =
			lappend(clauses,
					copyObjectImpl(((RowSecurityPolicy *) lfirst(cell))->qual));
	relation_close(table, AccessShareLock);
	return contains_predicate((Node *) clauses, NULL);
}

static bool
plan_is_exempt(const PlannedStmt *plan)
{
	bool is_exempt = false;
	ListCell *cell;

	foreach(cell, plan->rtable)
	{
		const RangeTblEntry *rte = lfirst(cell);

		if (rte->rtekind != RTE_RELATION || !has_predicate(rte->relid))
			continue;
		if (!table_exempts_session(rte->relid))
			return false;
		is_exempt = true;
	}
	return is_exempt;
}

void
exemption_init(void)
{
	plan_exemption_hook = plan_is_exempt;
}

Datum
wicket_is_exempt(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(session_is_exempt(PG_GETARG_DATUM(0)));
}

/* A bound actor's plan leaves the call out, so that an index can serve. */
PG_FUNCTION_INFO_V1(wicket_is_exempt_support);
Datum
wicket_is_exempt_support(PG_FUNCTION_ARGS)
{
	SupportRequestSimplify *request =
		(SupportRequestSimplify *) PG_GETARG_POINTER(0);
	const Const *names;

	if (!IsA(request, SupportRequestSimplify) || request->root == NULL ||
		request->root->glob == NULL || !actor_is_bound())
		PG_RETURN_POINTER(NULL);
	names = linitial(request->fcall->args);
	if (!IsA(names, Const) || names->constisnull)
		PG_RETURN_POINTER(NULL);

	plan_mark(request->root, PLAN_NOT_FOR_OPERATOR);
	if (is_among_roles(GetSessionUserId(), names->constvalue,
					   is_member_of_role))
		invalidate_plans_at_unbind();
	PG_RETURN_POINTER(makeBoolConst(false, false));
}

/* Argument: the table whose exemptions count, or NULL for none. */
Datum
wicket_is_unrestricted(PG_FUNCTION_ARGS)
{
	if (actor_current()->kind == ACTOR_NONE && !PG_ARGISNULL(0) &&
		table_exempts_session(PG_GETARG_OID(0)))
		PG_RETURN_BOOL(true);
	PG_RETURN_BOOL(actor_require()->kind == ACTOR_OPERATOR);
}
