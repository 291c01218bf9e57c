/*
 * guard.c
 *		Decides whether an actor may take an action: allow, deny or hold.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "utils/datum.h"
#include "utils/json.h"
#include "utils/memutils.h"
#include "utils/uuid.h"

#include "access/rights.h"
#include "core/actor.h"
#include "core/cache.h"
#include "core/clock.h"
#include "core/fmgr_utils.h"
#include "core/ids.h"
#include "core/size_limits.h"
#include "guard/actions.h"
#include "guard/approvals.h"
#include "guard/denial_log.h"
#include "guard/guard.h"
#include "guard/paid_requests.h"
#include "guard/pinned_settings.h"
#include "guard/sandbox.h"
#include "guard/sandbox_compile.h"
#include "guard/temp_domains.h"
#include "guard/unspent_approvals.h"

typedef enum LogDecisions
{
	LOG_NONE,
	LOG_DENY,
	LOG_ALL
} LogDecisions;

static const struct config_enum_entry log_options[] = {
	{"none", LOG_NONE}, {"deny", LOG_DENY}, {"all", LOG_ALL}, {NULL}};

static int log_decisions = LOG_NONE;

const VisitorHooks *visitor_hooks = NULL;
bool (*taint_hook)(void) = NULL;
void (*held_row_hook)(const Request *row, const Decision *held) = NULL;

/* Read by wicket_private.wake_hosts(). */
static bool notify_hosts = true;

/* The is_indirect of the innermost request whose decide function is running. */
static bool asked_indirectly = false;

void
guard_init(void)
{
	decision_init();
	callback_init();
	actions_init();
	paid_requests_init();
	unspent_approvals_init();
	sandbox_compile_init();
	pinned_settings_init();
	temp_domains_init();
	DefineCustomEnumVariable(
		"wicket.log_decisions",
		"Sets which of the guard's decisions go to the server log.", NULL,
		&log_decisions, LOG_NONE, log_options, PGC_SUSET, 0, NULL, NULL, NULL);
	DefineCustomBoolVariable(
		"wicket.notify", "Sends a notification for each new notice.", NULL,
		&notify_hosts, true, PGC_SUSET, 0, NULL, NULL, NULL);
}

static void
append_field(StringInfo line, const char *name, Bytes value)
{
	if (value.data == NULL)
		return;
	appendStringInfo(line, " %s=", name);
	escape_json(line,
				pnstrdup(value.data,
						 pg_mbcliplen(value.data, value.length, MAX_ID_BYTES)));
}

/* Leaves out the payload and the statement, which may hold secrets. */
static void
log_decision(const Request *request, const Decision *decision)
{
	StringInfoData line;

	initStringInfo(&line);
	append_field(&line, "action", request->action);
	append_field(&line, "reason", decision->reason);
	appendStringInfo(&line, " actor=%s", actor_kind_name(request->actor->kind));
	append_field(&line, "user_id", request->actor->user_id);
	append_field(&line, "agent_group_id", request->actor->agent_group_id);
	append_field(&line, "session_id", request->actor->session_id);
	append_field(&line, "owner_id", request->actor->owner_id);
	if (decision->approval_id.data != NULL)
		appendStringInfo(&line, " approval_id=%s",
						 uuid_to_cstring(decision->approval_id));

	ereport(LOG_SERVER_ONLY,
			errmsg("pg_wicket %s: %s%s",
				   request->purpose == PURPOSE_CHECK ? "check" : "decision",
				   effect_name(decision->effect), line.data),
			errhidestmt(true), errhidecontext(true));
}

/* A decide function cannot set approval_id, and only a hold has an approver. */
static void
accept_decision(Datum result, void *output)
{
	Decision *decision = output;

	*decision = decision_from_datum(result);
	decision->approval_id = NULL_BYTES;
	if (decision->effect != EFFECT_HOLD)
		decision->approver_user_id = NULL_BYTES;
}

/* The current actor's row is formed once for each generation of the cache. */
static Datum
actor_argument(const Request *request)
{
	static const Actor *formed_for = NULL;
	static uint64 formed_in = 0;
	static void *formed = NULL;

	if (!request->is_by_current)
		return actor_to_datum(request->actor);

	if (formed_for != request->actor || formed_in != cache_generation)
	{
		void *row = DatumGetPointer(actor_to_datum(request->actor));
		void *kept = MemoryContextAlloc(TopMemoryContext, VARSIZE(row));

		if (formed != NULL)
			pfree(formed);
		formed = memcpy(kept, row, VARSIZE(row));
		formed_for = request->actor;
		formed_in = cache_generation;
	}

	/* Copied, since a nested decision may replace it. */
	return datumCopy(PointerGetDatum(formed), false, -1);
}

static Decision
run_decide(const Request *request)
{
	bool outer_indirect = asked_indirectly;
	Decision decision;
	SandboxCall call = {
		request->action,
		&request->decide,
		{actor_argument(request), PointerGetDatum(request->payload)},
		accept_decision,
		&decision};

	asked_indirectly = request->is_indirect;
	PG_TRY();
	{
		if (!sandbox_try(&call))
			decision = denial("guard_failure");
	}
	PG_FINALLY();
	{
		asked_indirectly = outer_indirect;
	}
	PG_END_TRY();
	return decision;
}

static bool
has_visitor_hooks(const Actor *actor)
{
	return actor->kind == ACTOR_VISITOR && visitor_hooks != NULL;
}

Bytes
default_group(const Actor *actor)
{
	return has_visitor_hooks(actor) ? visitor_hooks->approving_group(actor)
									: actor->agent_group_id;
}

Decision
decide_by_rule(Request *request)
{
	const char *refusal = check_request(request);

	if (refusal != NULL)
		return denial(refusal);
	if (!callback_is_named(&request->decide))
		return (Decision){EFFECT_ALLOW, request->unguarded_reason};
	return run_decide(request);
}

bool
may_go_ahead(const Request *request, Effect effect)
{
	return effect == EFFECT_ALLOW ||
		   (effect == EFFECT_HOLD && request->purpose == PURPOSE_WRITE_ROW &&
			held_row_hook != NULL);
}

static Decision
decide(Request *request)
{
	bool is_visitor = has_visitor_hooks(request->actor);
	Charge *quota = NULL;
	Decision decision;

	if (request->actor->kind == ACTOR_NONE)
		return denial("no_actor");
	if (is_visitor && request->is_indirect)
		request->agent_group_id = default_group(request->actor);
	if (is_visitor && !visitor_hooks->admit(request, &quota))
		return denial(HIDDEN_REASON);

	decision = decide_by_rule(request);
	if (decision.effect == EFFECT_DENY)
		return decision;
	if (request->needs_person)
		decision.effect = EFFECT_HOLD;
	if ((!request->only_reads || request->purpose == PURPOSE_WRITE_ROW) &&
		request->is_by_current && taint_hook())
		decision = (Decision){EFFECT_HOLD, bytes_of_cstring(TAINTED_REASON),
							  .approver_user_id = decision.approver_user_id};
	if (request->purpose == PURPOSE_WRITE_ROW &&
		take_paid_request(request, decision.effect == EFFECT_HOLD))
		return (Decision){EFFECT_ALLOW, decision.reason};

	if (quota != NULL)
		request->charges = lappend(request->charges, quota);
	decision = apply_budgets_and_approvals(request, decision);
	if (decision.effect == EFFECT_HOLD && may_go_ahead(request, EFFECT_HOLD))
	{
		held_row_hook(request, &decision);
		if (!make_charges(request->charges, true))
			decision = denial(OVER_BUDGET_REASON);
	}
	if (quota != NULL && quota->is_over)
		return denial(HIDDEN_REASON);
	if (is_visitor && may_go_ahead(request, decision.effect) &&
		request->purpose != PURPOSE_CHECK)
		visitor_hooks->record(request);
	return decision;
}

/*
 * A payload can name any group. A group that the actor cannot read must not
 * see the denial, nor have its own denials evicted by it.
 */
static Bytes
auditing_group(const Request *request)
{
	const Actor *actor = request->actor;
	bool was_admitted = request->amount != NULL;

	if (request->is_indirect || was_admitted ||
		holds(actor, BUILT_IN_PERMISSION(PERMISSION_READ),
			  request->agent_group_id))
		return request->agent_group_id;
	return default_group(actor);
}

Decision
report_decision(const Request *request, Decision decision)
{
	if (decision.effect == EFFECT_DENY)
		record_denial(request->actor, request->action, decision.reason,
					  auditing_group(request));
	if (log_decisions == LOG_ALL ||
		(log_decisions == LOG_DENY && decision.effect == EFFECT_DENY))
		log_decision(request, &decision);
	return decision;
}

Decision
guard_decide(Request *request)
{
	return report_decision(request, decide(request));
}

Request
guard_request(Purpose purpose, Bytes action, Datum payload)
{
	const Actor *actor = actor_current();

	return (Request){.purpose = purpose,
					 .actor = actor,
					 .is_by_current = true,
					 .action = action,
					 .payload = limited_jsonb(payload, "payload"),
					 .grant.isnull = true,
					 .agent_group_id = default_group(actor)};
}

/* The first three arguments are the action, the payload and the grant. */
static Request
request_of_call(FunctionCallInfo fcinfo, Purpose purpose)
{
	Request request;

	if (PG_ARGISNULL(1))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("payload must not be null"),
				errhint("Leave it out, or pass '{}'."));
	request = guard_request(purpose, PG_GETARG_BYTES(0), PG_GETARG_DATUM(1));
	request.grant = fcinfo->args[2];
	return request;
}

static Datum
answer(Request request)
{
	Decision decision = guard_decide(&request);

	return decision_to_datum(&decision);
}

PG_FUNCTION_INFO_V1(wicket_guard_decide);
Datum
wicket_guard_decide(PG_FUNCTION_ARGS)
{
	return answer(request_of_call(fcinfo, PURPOSE_DECIDE));
}

PG_FUNCTION_INFO_V1(wicket_guard_check);
Datum
wicket_guard_check(PG_FUNCTION_ARGS)
{
	return answer(request_of_call(fcinfo, PURPOSE_CHECK));
}

/* Further arguments: the actor, the group, and whether only to check. */
PG_FUNCTION_INFO_V1(wicket_guard_decide_for);
Datum
wicket_guard_decide_for(PG_FUNCTION_ARGS)
{
	bool check_only = PG_ARGISNULL(5) || PG_GETARG_BOOL(5);
	Request request =
		request_of_call(fcinfo, check_only ? PURPOSE_CHECK : PURPOSE_DECIDE);
	Actor actor = {ACTOR_NONE};

	if (!PG_ARGISNULL(3))
		actor_from_datum(PG_GETARG_DATUM(3), &actor);
	cache_refresh();
	if (!is_in_future(actor_valid_until(&actor)))
		actor.kind = ACTOR_NONE;

	request.actor = actor_as_bound(&actor);
	request.is_by_current = request.actor != &actor;
	request.agent_group_id = PG_GETARG_BYTES(4);
	request.is_indirect = true;
	return answer(request);
}

PG_FUNCTION_INFO_V1(wicket_may_ask);
Datum
wicket_may_ask(PG_FUNCTION_ARGS)
{
	const Actor *actor = actor_require();
	Bytes action = PG_GETARG_BYTES(0);
	Charge *quota;

	PG_RETURN_BOOL(actor->kind != ACTOR_NONE && may_request(actor, action) &&
				   (!has_visitor_hooks(actor) ||
					visitor_hooks->admit(
						&(Request){PURPOSE_CHECK, actor, action}, &quota)));
}

PG_FUNCTION_INFO_V1(wicket_asked_directly);
Datum
wicket_asked_directly(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(!asked_indirectly);
}
