/*
 * resume.c
 *		Acting, and deciding again, as whoever asked for an approval.
 */
#include "postgres.h"

#include "executor/executor.h"

#include "core/actor.h"
#include "core/fmgr_utils.h"
#include "core/size_limits.h"
#include "core/token_limits.h"
#include "guard/approvals.h"
#include "guard/guard.h"
#include "guard/workflow.h"

static Actor
requester_of(HeapTupleHeader approval)
{
	NullableDatum actor = row_field(approval, "actor");
	Actor requester = {ACTOR_NONE};

	if (!actor.isnull)
		actor_from_datum(actor.value, &requester);
	requester.limits = limits_of_datum(row_field(approval, "limits"));
	return requester;
}

PG_FUNCTION_INFO_V1(wicket_bind_requester);
Datum
wicket_bind_requester(PG_FUNCTION_ARGS)
{
	HeapTupleHeader approval = DatumGetHeapTupleHeader(
		call_row_workflow("request_of", 1, fcinfo->args));
	Datum values[] = {row_field(approval, "action").value,
					  row_field(approval, "payload").value};
	bool nulls[lengthof(values)] = {0};
	Actor requester = requester_of(approval);

	actor_bind(&requester);
	return result_row(fcinfo, values, nulls);
}

/* Arguments: the approval, and the payload to ask about in place of its own. */
PG_FUNCTION_INFO_V1(wicket_redraft);
Datum
wicket_redraft(PG_FUNCTION_ARGS)
{
	HeapTupleHeader approval = PG_GETARG_HEAPTUPLEHEADER(0);
	Actor requester = requester_of(approval);
	Request request = {.purpose = PURPOSE_CHECK,
					   .actor = &requester,
					   .action = row_bytes(approval, "action"),
					   .payload = limited_jsonb(PG_GETARG_DATUM(1), "payload"),
					   .grant.isnull = true,
					   .agent_group_id = default_group(&requester)};
	Decision decision = decide_by_rule(&request);
	Bytes hold_reason = row_bytes(approval, "hold_reason");

	if (decision.effect == EFFECT_DENY)
		ereport(
			ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
			errmsg("the requester would be denied this payload: %.*s",
				   decision.reason.length,
				   decision.reason.data ? decision.reason.data : ""),
			errhint(
				"Approve the request as it is, for this once, or reject it."));

	if (decision.effect == EFFECT_ALLOW || is_guards_own_hold(hold_reason))
		decision.reason = hold_reason;

	/* A named approver applies only in the group that it was named for. */
	if (decision.effect == EFFECT_ALLOW &&
		bytes_equal(request.agent_group_id,
					row_bytes(approval, "agent_group_id")))
		decision.approver_user_id = row_bytes(approval, "approver_user_id");
	return draft_approval(&request, &decision);
}
