/*
 * approvals.c
 *		Applies budgets and approvals to a decide function's allow or hold.
 *
 * Approvals are checked first without locks, under the latest snapshot,
 * whatever the isolation level. Only a verdict that needs a write goes
 * further, and is then checked again under a lock. A grant is locked before
 * the budgets are charged and spent after, so that a request does both or
 * neither.
 */
#include "postgres.h"

#include "access/xact.h"
#include "executor/executor.h"
#include "utils/array.h"
#include "utils/snapmgr.h"
#include "utils/uuid.h"

#include "core/fmgr_utils.h"
#include "core/scan.h"
#include "core/token_limits.h"
#include "core/writable.h"
#include "guard/approvals.h"
#include "guard/budgets.h"
#include "guard/charges.h"
#include "guard/paid_requests.h"
#include "guard/pinned_settings.h"
#include "guard/unspent_approvals.h"
#include "guard/workflow.h"

#define ANY_GRANT ((NullableDatum){.isnull = true})

static Decision resolve_hold(const Request *request, Decision held);

Datum
draft_approval(const Request *request, const Decision *held)
{
	NullableDatum arguments[] = {
		{actor_to_datum(request->actor)},
		limits_to_datum(request->actor),
		nullable_text(request->action),
		{PointerGetDatum(request->payload)},
		nullable_text(request->agent_group_id),
		nullable_text(held->reason),
		nullable_text(held->approver_user_id),
	};

	return call_row_workflow("draft_approval", lengthof(arguments), arguments);
}

static Decision
call_for_decision(const char *workflow, int count,
				  const NullableDatum *arguments)
{
	return decision_from_datum(call_row_workflow(workflow, count, arguments));
}

static void
check_may_write(void)
{
	require_can_write("open or spend an approval", "approvals");
}

/* An old snapshot must not overrule what has committed since. */
static void
check_snapshot_agrees(bool agrees)
{
	if (IsolationUsesXactSnapshot() && !agrees)
		ereport(
			ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
			errmsg(
				"could not serialize access due to a concurrent change of approvals or approvers"),
			errhint("Run the transaction again."));
}

/* Returns an allow with the id of a grant that we have locked, or a denial. */
static Decision
claim_grant(const Request *request, NullableDatum grant,
			const Decision *decided)
{
	NullableDatum arguments[] = {
		{0},
		grant,
		spelling_types(request),
		{BoolGetDatum(decided->effect == EFFECT_HOLD)}};
	Decision verdict;

	push_latest_snapshot();
	arguments[0].value = draft_approval(request, decided);
	verdict = call_for_decision("judge_grant", lengthof(arguments), arguments);
	PopActiveSnapshot();
	if (verdict.effect != EFFECT_ALLOW || request->purpose == PURPOSE_CHECK)
		return verdict;

	check_may_write();
	arguments[1] = (NullableDatum){PointerGetDatum(verdict.approval_id.data)};
	verdict = call_for_decision("lock_grant", lengthof(arguments), arguments);
	check_snapshot_agrees(verdict.effect == EFFECT_ALLOW);
	return verdict;
}

static bool
pay(const Request *request, List *charges)
{
	return request->purpose == PURPOSE_CHECK ? charges_fit(charges)
											 : make_charges(charges, false);
}

/* Did the last attempt to charge the request exceed a budget of this kind? */
static bool
is_over(const Request *request, bool may_be_approved)
{
	ListCell *cell;

	foreach(cell, request->charges)
		if (((Charge *) lfirst(cell))->is_over &&
			((Charge *) lfirst(cell))->may_be_approved == may_be_approved)
			return true;
	return false;
}

/* Spends the grant, if any, of a request that has been charged. */
static Decision
allow(const Request *request, Decision decision, bool was_approved)
{
	NullableDatum grant = {PointerGetDatum(decision.approval_id.data)};

	if (request->purpose != PURPOSE_CHECK && decision.approval_id.data != NULL)
		(void) call_workflow("mark_spent", 1, &grant);
	if (request->purpose == PURPOSE_DECIDE &&
		(was_approved || request->charges != NIL ||
		 request->actor->kind == ACTOR_VISITOR))
		remember_paid_request(request, was_approved);
	return decision;
}

/* Would the request be allowed by one of its actor's standing approvals? */
static bool
use_standing_approval(const Request *request, NullableDatum draft)
{
	ArrayIterator candidates;
	NullableDatum standing;

	push_latest_snapshot();
	candidates = array_create_iterator(
		DatumGetArrayTypeP(
			call_workflow("standing_approvals_for", 1, &draft).value),
		0, NULL);
	PopActiveSnapshot();

	while (array_iterate(candidates, &standing.value, &standing.isnull))
		if (pay(request, list_concat(standing_approval_charges(standing.value,
															   request->amount),
									 request->charges)))
			return true;
	return false;
}

static Decision
open_approval(NullableDatum draft)
{
	Datum draft_id =
		row_field(DatumGetHeapTupleHeader(draft.value), "id").value;
	Decision verdict;

	check_may_write();
	verdict = call_for_decision("open_approval", 1, &draft);
	check_snapshot_agrees(
		bytes_equal(verdict.approval_id, bytes_of_uuid(draft_id)));
	return verdict;
}

/* Routing asks in a sender's name, and reports a rejection in its own way. */
static bool
was_just_rejected(const Request *request, NullableDatum draft)
{
	return request->is_by_current &&
		   DatumGetBool(call_workflow("was_just_rejected", 1, &draft).value);
}

static Decision
resolve_without_grant(const Request *request, Decision held)
{
	NullableDatum draft = {0};
	Decision verdict;
	bool is_rejected;

	push_latest_snapshot();
	draft.value = draft_approval(request, &held);
	is_rejected = was_just_rejected(request, draft);
	if (is_rejected)
		verdict = denial("rejected");
	else
		verdict = call_for_decision("judge_hold", 1, &draft);
	PopActiveSnapshot();

	/*
	 * If an approval is already pending, using a standing approval too would
	 * let the action run twice.
	 */
	if (is_rejected || verdict.approval_id.data != NULL)
		return verdict;

	if (!is_over(request, true))
	{
		if (use_standing_approval(request, draft))
			return allow(
				request,
				(Decision){EFFECT_ALLOW, bytes_of_cstring("standing_approval")},
				true);
		if (is_over(request, true) || is_over(request, false))
			return resolve_hold(request, held);
	}
	if (request->purpose == PURPOSE_DECIDE && verdict.effect == EFFECT_HOLD)
		return open_approval(draft);
	return verdict;
}

/*
 * The request's charges must have been tried. If a racing transaction then
 * fills a budget, the request comes back here as one that is over it. That ends
 * in a denial, or in a charge which that budget cannot refuse.
 */
static Decision
resolve_hold(const Request *request, Decision held)
{
	bool is_held_by_budget = is_over(request, true);
	Decision grant = {EFFECT_DENY};

	if (is_held_by_budget)
		held.reason = bytes_of_cstring(OVER_BUDGET_REASON);
	if (!request->grant.isnull || request->purpose == PURPOSE_WRITE_ROW)
		grant = claim_grant(request, request->grant, &held);

	if (grant.effect != EFFECT_ALLOW && !request->grant.isnull)
		return grant;
	if (is_over(request, false))
		return denial(OVER_BUDGET_REASON);
	if (grant.effect != EFFECT_ALLOW)
		return resolve_without_grant(request, held);
	if (request->purpose == PURPOSE_CHECK ||
		make_charges(request->charges, is_held_by_budget))
		return allow(request, grant, true);
	return resolve_hold(request, held);
}

/*
 * An allowed request spends the grant that covers it, whether or not the
 * caller passed it.
 */
static Decision
resolve_allow(const Request *request, Decision allowed)
{
	Decision grant = claim_grant(request, request->grant, &allowed);

	if (grant.effect != EFFECT_ALLOW && !request->grant.isnull)
	{
		if (bytes_are(grant.reason, "already_spent"))
			return grant;
		grant = claim_grant(request, ANY_GRANT, &allowed);
	}
	if (!pay(request, request->charges))
		return resolve_hold(request, (Decision){EFFECT_HOLD});
	allowed.approval_id = grant.approval_id;
	return allow(request, allowed, grant.effect == EFFECT_ALLOW);
}

Decision
apply_budgets_and_approvals(const Request *request, Decision decided)
{
	bool is_plain = decided.effect == EFFECT_ALLOW && request->grant.isnull;
	int settings;

	/* Nearly every request ends here, with no SQL run. */
	is_plain = is_plain && !may_have_grant(request);
	if (is_plain && pay(request, request->charges))
		return allow(request, decided, false);

	settings = settings_pin(SYSTEM_SEARCH_PATH);
	if (decided.effect == EFFECT_HOLD)
	{
		(void) charges_fit(request->charges);
		decided = resolve_hold(request, decided);
	}
	else if (is_plain)
		decided = resolve_hold(request, (Decision){EFFECT_HOLD});
	else
		decided = resolve_allow(request, decided);
	settings_unpin(settings);
	return decided;
}
