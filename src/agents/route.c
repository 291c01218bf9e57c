/*
 * route.c
 *		route_message(): takes a chat message to its agents' sessions.
 *
 * A message into an existing session waits for nothing. The writes that can
 * wait are SQL workflows, and they come in one order, so that two messages
 * never deadlock: the message's id, the sender, the chat, holds and declines,
 * sessions by agent group, and last the counts of refusals by reason.
 */
#include "postgres.h"

#include "access/xact.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/resowner.h"
#include "utils/snapmgr.h"

#include "access/grants.h"
#include "access/rights.h"
#include "agents/pattern.h"
#include "agents/route_lookup.h"
#include "agents/slash_commands.h"
#include "core/fmgr_utils.h"
#include "core/scan.h"
#include "guard/guard.h"
#include "guard/workflow.h"

/* How often a row may change under us before the caller must retry. */
#define MAX_ATTEMPTS 5

typedef enum Outcome
{
	OUTCOME_ENGAGE,
	OUTCOME_ACCUMULATE,
	OUTCOME_HOLD,
	OUTCOME_DECLINE,
	OUTCOME_DROP,
	OUTCOME_CONSUMED
} Outcome;

static const char *const outcome_names[] = {
	"engage", "accumulate", "hold", "decline", "drop", "consumed"};

typedef struct Verdict
{
	Outcome outcome;
	Bytes reason;
	Bytes approval_id; /* a uuid's 16 bytes */
} Verdict;

/* One row of the result. */
typedef struct Route
{
	Verdict verdict;
	const Wiring *wiring; /* NULL if no wiring was asked */
	int position;		  /* among the chat's wirings */
	Bytes thread_id;	  /* as the wiring sees it */
	Bytes session_id;
	bool is_engaged;
	const char *last_step; /* that it reached, by explain_route()'s name */
} Route;

typedef struct Routing
{
	Message message;
	Chat chat;
	bool must_record_sender;
	bool is_admin_command;
	Datum json; /* of the message, once message_as_jsonb() has made it */
} Routing;

static inline Verdict
verdict_of(Outcome outcome, const char *reason)
{
	return (Verdict){outcome, bytes_of_cstring(reason)};
}

static inline bool
is_mention(const Routing *routing)
{
	return routing->message.is_mention || !routing->chat.is_group;
}

static inline bool
is_replay(const Routing *routing)
{
	return routing->message.only_agent_group_id.data != NULL;
}

/* Outside a thread, one mention would engage the whole chat for good. */
static inline bool
can_be_sticky(const Route *route)
{
	return route->wiring->is_sticky && route->thread_id.data != NULL;
}

static void
report_conflict(void)
{
	ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
			errmsg("could not route the message due to a concurrent change"),
			errhint("Retry the transaction."));
}

/*
 * Calls an SQL function that writes. Raises 40001 if routing has read a row
 * that the transaction's snapshot cannot see, since a foreign key would refuse
 * a reference to it.
 */
static NullableDatum
run_write(const Routing *routing, const char *workflow, int count,
		  const NullableDatum *arguments)
{
	if (routing->message.is_ahead_of_snapshot)
		report_conflict();
	return call_workflow(workflow, count, arguments);
}

#define WRITE(routing, workflow, ...) \
	run_write(routing, workflow, lengthof(((NullableDatum[]){__VA_ARGS__})), \
			  (NullableDatum[]){__VA_ARGS__})

/* Takes a wicket_private.verdict. */
static Verdict
verdict_from_datum(Datum datum)
{
	HeapTupleHeader row = DatumGetHeapTupleHeader(datum);
	Verdict verdict = {OUTCOME_DROP, row_bytes(row, "reason")};
	NullableDatum approval_id = row_field(row, "approval_id");

	for (Outcome outcome = OUTCOME_HOLD; outcome < OUTCOME_DROP; outcome++)
		if (bytes_are(row_bytes(row, "outcome"), outcome_names[outcome]))
			verdict.outcome = outcome;
	if (!approval_id.isnull)
		verdict.approval_id = bytes_of_uuid(approval_id.value);
	return verdict;
}

/* The message as jsonb, built on first use. */
static NullableDatum
message_as_jsonb(const Routing *routing)
{
	if (routing->json == (Datum) 0)
		unconstify(Routing *, routing)->json =
			message_to_json(&routing->message);
	return (NullableDatum){routing->json};
}

static Datum
admission_payload_for(const Routing *routing, const Wiring *wiring)
{
	return admission_payload(routing->chat.id,
							 wiring ? wiring->agent_group_id : NULL_BYTES,
							 routing->chat.unknown_sender_policy);
}

/* ---- Step 1: the sender and the chat, before any wiring is asked ---- */

static bool
is_duplicate(const Routing *routing)
{
	const Message *message = &routing->message;

	if (message->id.data == NULL || is_replay(routing))
		return false;
	return !DatumGetBool(
		WRITE(routing, "record_delivery", nullable_text(message->channel_type),
			  nullable_text(message->instance),
			  nullable_text(message->platform_id), nullable_text(message->id))
			.value);
}

/* Sets must_record_sender. False for a sender who is no user yet. */
static bool
look_up_sender(Routing *routing)
{
	Message *message = &routing->message;

	if (message->user_id.data == NULL ||
		(sender_is_recorded(message) && !stranger_needs_noting(message)))
		return true;
	routing->must_record_sender = true;
	cache_refresh();
	return user_grants(message->user_id, VIEW_LATEST) != NULL;
}

/*
 * Records the sender's direct chat, where approval cards are sent. This may
 * add the chat.
 */
static void
remember_direct_chat(Routing *routing)
{
	Message *message = &routing->message;

	if (routing->chat.is_group || message->user_id.data == NULL ||
		direct_chat_is_remembered(message, &routing->chat))
		return;
	WRITE(routing, "remember_direct_chat", nullable_text(message->user_id),
		  nullable_text(message->channel_type),
		  nullable_text(message->platform_id),
		  nullable_text(message->instance));
	routing->chat = find_chat(message);
}

static Bytes
command_in(const Routing *routing)
{
	const Message *message = &routing->message;

	/* Most messages need no look-up of names. */
	if (memchr(message->body.data, '/', message->body.length) == NULL)
		return NULL_BYTES;
	return leading_command(message->body, message->channel.bot_handle,
						   find_agent_names(&routing->chat));
}

static bool
take_as_rejection_reason(const Routing *routing, Verdict *verdict)
{
	const Message *message = &routing->message;
	NullableDatum approval_id;

	if (routing->chat.is_group || is_replay(routing) ||
		message->user_id.data == NULL || !sender_owes_reason(message) ||
		command_in(routing).data != NULL)
		return false;
	approval_id =
		WRITE(routing, "consume_reason", nullable_text(message->user_id),
			  nullable_text(routing->chat.id), nullable_text(message->body));
	if (approval_id.isnull)
		return false;

	*verdict = verdict_of(OUTCOME_CONSUMED, "rejection_reason");
	verdict->approval_id = bytes_of_uuid(approval_id.value);
	return true;
}

/* "filtered", "admin" or NULL_BYTES. */
static Bytes
command_kind(const Routing *routing)
{
	NullableDatum command = nullable_text(command_in(routing));
	NullableDatum kind;

	if (command.isnull)
		return NULL_BYTES;
	push_latest_snapshot();
	kind = call_workflow("slash_command_kind", 1, &command);
	PopActiveSnapshot();
	return kind.isnull ? NULL_BYTES : bytes_of_datum(kind.value);
}

/*
 * Records the sender and finds the chat. Returns false, with the route's
 * verdict, to stop there.
 */
static bool
screen_message(Routing *routing, Route *route)
{
	Bytes sender = routing->message.user_id;
	Bytes kind;

	if (routing->must_record_sender)
		WRITE(routing, "record_sender", nullable_text(sender),
			  nullable_text(routing->message.sender_name));
	routing->chat = find_chat(&routing->message);
	route->last_step = "sender";
	cache_refresh();
	if (sender.data != NULL && !user_is_enabled(sender, VIEW_LATEST))
	{
		route->verdict = verdict_of(OUTCOME_DROP, "user_disabled");
		return false;
	}
	remember_direct_chat(routing);

	route->last_step = "text";
	if (take_as_rejection_reason(routing, &route->verdict))
		return false;
	kind = command_kind(routing);
	routing->is_admin_command = bytes_are(kind, "admin");
	route->verdict = verdict_of(OUTCOME_DROP, "filtered_command");
	return !bytes_are(kind, "filtered");
}

/* ---- Step 2: the verdict of each wiring, which writes nothing ---- */

static bool
is_engaged(const Routing *routing, const Route *route)
{
	const Wiring *wiring = route->wiring;

	if (wiring->pattern.data != NULL)
		return pattern_matches(wiring->pattern, routing->message.body);
	return is_mention(routing) ||
		   (can_be_sticky(route) && thread_is_sticky(wiring, route->thread_id));
}

static Decision
decide_by_sender_policy(Bytes policy)
{
	if (bytes_are(policy, "public"))
		return (Decision){EFFECT_ALLOW, bytes_of_cstring("public")};
	if (bytes_are(policy, "request_approval"))
		return (Decision){EFFECT_HOLD, bytes_of_cstring("unknown_sender")};
	return denial(bytes_are(policy, "decline_notify") ? "decline_notify"
													  : "unknown_sender");
}

static Verdict
verdict_of_denial(Bytes reason)
{
	return bytes_are(reason, "decline_notify")
			   ? verdict_of(OUTCOME_DECLINE, "unknown_sender")
			   : (Verdict){OUTCOME_DROP, reason};
}

/*
 * With no sender, the guard has no actor to decide for, and no one can be made
 * a member.
 */
static Decision
decide_without_sender(Bytes policy)
{
	Decision decision = decide_by_sender_policy(policy);

	if (decision.effect == EFFECT_HOLD)
		decision.effect = EFFECT_DENY;
	return decision;
}

static Decision
decide_for_stranger(const Routing *routing, const Wiring *wiring)
{
	Actor sender = {.kind = ACTOR_USER, .user_id = routing->message.user_id};

	if (sender.user_id.data == NULL)
		return decide_without_sender(routing->chat.unknown_sender_policy);
	return guard_decide(&(Request){
		.purpose = PURPOSE_CHECK,
		.actor = &sender,
		.action = bytes_of_cstring("senders.admit"),
		.payload = DatumGetJsonbP(admission_payload_for(routing, wiring)),
		.grant.isnull = true,
		.agent_group_id = wiring->agent_group_id,
		.is_indirect = true});
}

static AccessReason
access_to_agent(Bytes user_id, Bytes agent_group_id)
{
	return explain_access(user_id, agent_group_id,
						  BUILT_IN_PERMISSION(PERMISSION_READ));
}

PG_FUNCTION_INFO_V1(wicket_may_reach);
Datum
wicket_may_reach(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(
		access_allows(access_to_agent(PG_GETARG_BYTES(0), PG_GETARG_BYTES(1))));
}

static Verdict
judge_sender(const Routing *routing, const Wiring *wiring)
{
	AccessReason access =
		access_to_agent(routing->message.user_id, wiring->agent_group_id);
	Decision decision;

	if (access_allows(access))
		return verdict_of(OUTCOME_ENGAGE, access_reason_name(access));
	if (access == ACCESS_USER_DISABLED)
		return verdict_of(OUTCOME_DROP, "user_disabled");

	decision = decide_for_stranger(routing, wiring);
	if (decision.effect == EFFECT_ALLOW)
		return wiring->known_senders_only
				   ? verdict_of(OUTCOME_DROP, "sender_scope")
				   : (Verdict){OUTCOME_ENGAGE, decision.reason};
	if (decision.approval_id.data != NULL)
		return (Verdict){OUTCOME_DROP, bytes_of_cstring("approval_pending"),
						 decision.approval_id};
	if (decision.effect == EFFECT_HOLD)
		return verdict_of(OUTCOME_HOLD, "unknown_sender");
	return verdict_of_denial(decision.reason);
}

/* A hold or a decline is for refuse_stranger() to carry out. */
static Verdict
judge_route(const Routing *routing, Route *route)
{
	const Wiring *wiring = route->wiring;
	Verdict ignored = verdict_of(OUTCOME_DROP, "not_engaged");
	Verdict verdict;

	route->is_engaged = is_engaged(routing, route);
	route->last_step = route->is_engaged ? "access" : "engagement";
	if (!route->is_engaged && !wiring->accumulates)
		return ignored;

	verdict = judge_sender(routing, wiring);
	if (verdict.outcome != OUTCOME_ENGAGE)
		return route->is_engaged ? verdict : ignored;

	/*
	 * Even as an accumulated message, the command would reach the agent's
	 * runner.
	 */
	if (routing->is_admin_command &&
		!holds(USER_ACTOR(routing->message.user_id),
			   BUILT_IN_PERMISSION(PERMISSION_MANAGE), wiring->agent_group_id))
	{
		route->last_step = "command";
		return verdict_of(route->is_engaged ? OUTCOME_DECLINE : OUTCOME_DROP,
						  "admin_command");
	}
	return route->is_engaged ? verdict
							 : (Verdict){OUTCOME_ACCUMULATE, ignored.reason};
}

/* ---- Step 3: the writes for a message that is not delivered ---- */

/* Carries out a stranger's hold or decline, which may change the verdict. */
static void
refuse_stranger(const Routing *routing, Route *route)
{
	const Wiring *wiring = route->wiring;
	NullableDatum user_id;
	NullableDatum result;

	if (route->verdict.outcome != OUTCOME_HOLD &&
		(route->verdict.outcome != OUTCOME_DECLINE ||
		 !bytes_are(route->verdict.reason, "unknown_sender")))
		return;

	user_id = nullable_text(routing->message.user_id);
	if (route->verdict.outcome == OUTCOME_HOLD)
		result = WRITE(routing, "hold_sender",
					   {admission_payload_for(routing, wiring)}, user_id,
					   nullable_text(wiring->id), message_as_jsonb(routing));
	else
		result = WRITE(
			routing, "decline_sender", nullable_text(routing->chat.id), user_id,
			nullable_text(wiring ? wiring->agent_group_id : NULL_BYTES),
			nullable_text(wiring ? route->thread_id
								 : routing->message.thread_id),
			message_as_jsonb(routing));
	route->verdict = verdict_from_datum(result.value);
}

/* A message that was not addressed to an agent does not count as refused. */
static bool
is_refusal(const Routing *routing, const Verdict *verdict)
{
	return (verdict->outcome == OUTCOME_DROP ||
			verdict->outcome == OUTCOME_DECLINE) &&
		   routing->chat.id.data != NULL &&
		   !bytes_are(verdict->reason, "not_engaged") &&
		   (is_mention(routing) ||
			!bytes_are(verdict->reason, "no_agent_wired"));
}

static int
compare_reasons(const ListCell *a, const ListCell *b)
{
	return strcmp(lfirst(a), lfirst(b));
}

/* Each reason counts once, however many wirings gave it. */
static void
count_refusals(const Routing *routing, List *routes)
{
	List *reasons = NIL;
	const char *previous = NULL;
	ListCell *cell;

	foreach(cell, routes)
	{
		const Verdict *verdict = &((Route *) lfirst(cell))->verdict;

		if (is_refusal(routing, verdict) && id_fits(verdict->reason))
			reasons = lappend(reasons, bytes_to_cstring(verdict->reason));
	}

	list_sort(reasons, compare_reasons);
	foreach(cell, reasons)
	{
		if (previous == NULL || strcmp(previous, lfirst(cell)) != 0)
			WRITE(routing, "count_refusal", nullable_text(routing->chat.id),
				  nullable_text(routing->message.user_id),
				  nullable_text(bytes_of_cstring(lfirst(cell))));
		previous = lfirst(cell);
	}
}

/* ---- Step 4: delivery ---- */

/* NULL_BYTES if the agent or the chat has been deleted meanwhile. */
static Bytes
session_for(const Routing *routing, const Route *route)
{
	const Wiring *wiring = route->wiring;
	SessionKey key = {wiring->agent_group_id,
					  wiring->is_agent_shared ? NULL_BYTES : routing->chat.id,
					  wiring->is_per_thread ? route->thread_id : NULL_BYTES};

	for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++)
	{
		Bytes id = use_session(&key);

		if (id.data != NULL)
			return id;
		if (!DatumGetBool(WRITE(routing, "open_session",
								nullable_text(key.agent_group_id),
								nullable_text(key.chat_id),
								nullable_text(key.thread_id))
							  .value))
			return NULL_BYTES;
	}
	report_conflict();
	return NULL_BYTES;
}

static void
deliver(const Routing *routing, Route *route)
{
	if (route->verdict.outcome != OUTCOME_ENGAGE &&
		route->verdict.outcome != OUTCOME_ACCUMULATE)
		return;

	route->session_id = session_for(routing, route);
	if (route->session_id.data == NULL)
		route->verdict = verdict_of(OUTCOME_DROP, "deleted");
	else if (can_be_sticky(route) && is_mention(routing) &&
			 !thread_is_sticky(route->wiring, route->thread_id))
		WRITE(routing, "make_sticky", nullable_text(route->wiring->id),
			  nullable_text(route->thread_id));
}

static int
compare_priority(const ListCell *a, const ListCell *b)
{
	const Route *first = lfirst(a);
	const Route *second = lfirst(b);

	if (first->wiring->priority != second->wiring->priority)
		return first->wiring->priority > second->wiring->priority ? -1 : 1;
	return first->position - second->position;
}

static List *
route_to_wirings(const Routing *routing, List *wirings)
{
	List *by_group = NIL;
	List *routes;
	ListCell *cell;

	foreach(cell, wirings)
	{
		Route *route = palloc0(sizeof(Route));

		CHECK_FOR_INTERRUPTS();
		route->wiring = lfirst(cell);
		route->position = foreach_current_index(cell);
		if (route->wiring->has_threads)
			route->thread_id = routing->message.thread_id;
		route->verdict = judge_route(routing, route);
		by_group = lappend(by_group, route);
	}

	routes = list_copy(by_group);
	list_sort(routes, compare_priority);
	foreach(cell, routes)
		refuse_stranger(routing, lfirst(cell));
	foreach(cell, by_group)
		deliver(routing, lfirst(cell));
	return routes;
}

/* ---- The whole way, and the result ---- */

/* False if the chat has changed, and must be read again. */
static bool
judge_unwired(const Routing *routing, Route *route)
{
	const Message *message = &routing->message;
	NullableDatum user_id = nullable_text(message->user_id);
	NullableDatum held;
	Decision by_policy;

	route->verdict = verdict_of(OUTCOME_DROP, "no_agent_wired");
	if (!is_mention(routing) || routing->chat.is_denied || is_replay(routing))
		return true;
	if (routing->chat.id.data == NULL)
	{
		WRITE(routing, "record_chat", nullable_text(message->channel_type),
			  nullable_text(message->platform_id),
			  nullable_text(message->instance),
			  {BoolGetDatum(message->is_group)});
		return false;
	}
	if (user_id.isnull)
		return true;

	/* A stranger's direct chat would be wired for that stranger alone. */
	by_policy = decide_by_sender_policy(routing->chat.unknown_sender_policy);
	if (!routing->chat.is_group && by_policy.effect == EFFECT_DENY &&
		!DatumGetBool(call_workflow("holds_any_grant", 1, &user_id).value))
	{
		route->verdict = verdict_of_denial(by_policy.reason);
		refuse_stranger(routing, route);
		return true;
	}

	held =
		WRITE(routing, "hold_channel", {admission_payload_for(routing, NULL)},
			  user_id, message_as_jsonb(routing));
	if (!held.isnull)
		route->verdict = verdict_from_datum(held.value);
	return !held.isnull;
}

/* Returns NIL, with the route's verdict, if the chat has no wiring. */
static List *
wirings_for(Routing *routing, Route *route)
{
	route->last_step = "chat";
	for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++)
	{
		List *wirings = find_wirings(&routing->message, &routing->chat);

		if (wirings != NIL || judge_unwired(routing, route))
			return wirings;
		routing->chat = find_chat(&routing->message);
		remember_direct_chat(routing);
	}
	report_conflict();
	return NIL;
}

static List *
route_from_sender(Routing *routing, Route *only_route)
{
	List *wirings = NIL;

	if (screen_message(routing, only_route))
		wirings = wirings_for(routing, only_route);
	return wirings != NIL ? route_to_wirings(routing, wirings)
						  : list_make1(only_route);
}

/* If every route drops, the swamped approvers of each that had no room. */
static List *
floods_met(const Routing *routing, List *routes)
{
	List *floods = NIL;
	ListCell *cell;

	foreach(cell, routes)
	{
		Route *route = lfirst(cell);

		if (route->verdict.outcome != OUTCOME_DROP)
			return NIL;
		if (bytes_are(route->verdict.reason, "too_many_pending"))
		{
			NullableDatum *approvers = palloc(sizeof(NullableDatum));

			*approvers = WRITE(routing, "swamped_approvers",
							   {admission_payload_for(routing, route->wiring)},
							   nullable_text(routing->message.user_id));
			floods = lappend(floods, approvers);
		}
	}
	return floods;
}

/*
 * Those whom a flood turns away must leave no users or chats behind. So a new
 * sender is routed in a subtransaction, which is then rolled back.
 */
static List *
route_newcomer(Routing *routing, Route *only_route)
{
	Message *message = &routing->message;
	MemoryContext memory = CurrentMemoryContext;
	ResourceOwner resources = CurrentResourceOwner;
	ErrorData *volatile error = NULL;
	List *volatile routes = NIL;
	List *volatile floods = NIL;
	ListCell *cell;

	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(memory);
	PG_TRY();
	{
		routes = route_from_sender(routing, only_route);
		floods = floods_met(routing, routes);
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(memory);
		error = CopyErrorData();
		FlushErrorState();
	}
	PG_END_TRY();

	if (error == NULL && floods == NIL)
		ReleaseCurrentSubTransaction();
	else
		RollbackAndReleaseCurrentSubTransaction();
	MemoryContextSwitchTo(memory);
	CurrentResourceOwner = resources;
	if (error != NULL)
		ReThrowError(error);
	if (floods == NIL)
		return routes;

	/* The approvers' notices of the flood were rolled back too. */
	routing->chat = find_chat(message);
	foreach(cell, floods)
		WRITE(routing, "report_flood", *(NullableDatum *) lfirst(cell),
			  nullable_text(routing->chat.id));
	message->user_id = NULL_BYTES;
	return routes;
}

/* The columns of traced_route; wicket.route takes the first seven. */
static void
put_route(ReturnSetInfo *result, const Routing *routing, const Route *route)
{
	const Verdict *verdict = &route->verdict;
	NullableDatum columns[] = {
		nullable_text(route->wiring ? route->wiring->agent_group_id
									: NULL_BYTES),
		nullable_text(route->session_id),
		nullable_text(bytes_of_cstring(outcome_names[verdict->outcome])),
		nullable_text(verdict->reason),
		nullable_text(routing->message.user_id),
		nullable_text(route->thread_id),
		{PointerGetDatum(verdict->approval_id.data),
		 verdict->approval_id.data == NULL},
		nullable_text(routing->chat.id),
		{BoolGetDatum(route->is_engaged)},
		nullable_text(bytes_of_cstring(route->last_step))};
	Datum values[lengthof(columns)];
	bool nulls[lengthof(columns)];

	for (size_t i = 0; i < lengthof(columns); i++)
	{
		values[i] = columns[i].value;
		nulls[i] = columns[i].isnull;
	}
	tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
}

/* Also trace_route(). */
PG_FUNCTION_INFO_V1(wicket_route_message);
Datum
wicket_route_message(PG_FUNCTION_ARGS)
{
	Routing routing = {0};
	Route only_route = {verdict_of(OUTCOME_DROP, "duplicate"),
						.last_step = "delivery"};
	List *routes;
	ListCell *cell;

	/* Else it would work for some messages and fail for others. */
	PreventCommandIfReadOnly("route_message()");
	InitMaterializedSRF(fcinfo, MAT_SRF_USE_EXPECTED_DESC);
	message_from_call(fcinfo, &routing.message);

	if (is_duplicate(&routing))
		routes = list_make1(&only_route);
	else if (look_up_sender(&routing))
		routes = route_from_sender(&routing, &only_route);
	else
		routes = route_newcomer(&routing, &only_route);
	count_refusals(&routing, routes);

	foreach(cell, routes)
		put_route((ReturnSetInfo *) fcinfo->resultinfo, &routing, lfirst(cell));
	return (Datum) 0;
}

PG_FUNCTION_INFO_V1(wicket_decide_by_sender_policy);
Datum
wicket_decide_by_sender_policy(PG_FUNCTION_ARGS)
{
	Decision decision = decide_by_sender_policy(PG_GETARG_BYTES(0));

	return decision_to_datum(&decision);
}
