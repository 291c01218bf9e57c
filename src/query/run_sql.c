/*
 * run_sql.c
 *		Runs a model's statement on the host's connection.
 *
 * All of it, parsing too, happens in a subtransaction, as wicket_client and
 * under the resource limits. Unless it holds a write that may be kept, that is
 * rolled back, which also gives back its locks and settings.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/array.h"
#include "utils/datum.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "core/actor.h"
#include "core/objects.h"
#include "core/roles.h"
#include "guard/approvals.h"
#include "guard/guard.h"
#include "guard/pinned_settings.h"
#include "guard/workflow.h"
#include "query/changes.h"
#include "query/operand_sizes.h"
#include "query/reply.h"
#include "query/resource_limits.h"
#include "query/session_marks.h"
#include "query/statement.h"
#include "tables/search_index.h"

#define MAX_SQL_BYTES (256 * 1024)
#define MAX_TIMEOUT_SECONDS 3600

typedef struct Call
{
	const char *sql;
	int max_rows;
	int timeout_ms;
	bool allow_writes;
	int max_changed_rows;
	NullableDatum grant;

	MemoryContext memory; /* outlives the subtransactions */
	List *held_rows;	  /* of guarded tables, as drafts of approvals */
	Datum given_columns;
	Datum effect; /* the payload of sql.write, if it must be approved */
	Datum reply;
	bool keeps_changes; /* the step's subtransaction is to be committed */
	bool has_timed_out;
} Call;

static Call *running = NULL;

static void
note_held_row(const Request *row, const Decision *held)
{
	int settings = settings_pin(SYSTEM_SEARCH_PATH);
	Datum draft = draft_approval(row, held);
	MemoryContext caller = MemoryContextSwitchTo(running->memory);

	running->held_rows = lappend(running->held_rows,
								 DatumGetPointer(datumCopy(draft, false, -1)));
	MemoryContextSwitchTo(caller);
	settings_unpin(settings);
}

/* Returns whether the statement writes. */
static bool
run_as_client(Call *call, Rows *rows)
{
	int settings = NewGUCNestLevel();
	int security;
	Oid caller;
	Query *query;

	GetUserIdAndSecContext(&caller, &security);
	resource_limits_set(call->timeout_ms);
	SetUserIdAndSecContext(get_role_oid(CLIENT_ROLE, false),
						   security | SECURITY_LOCAL_USERID_CHANGE);
	PushActiveSnapshot(GetTransactionSnapshot());

	query = parse_and_check_statement(call->sql, call->allow_writes);
	rows->must_finish = query_writes(query);
	if (!rows->must_finish)
		XactReadOnly = true;
	else
		call->given_columns = columns_given_by(query);
	note_reads_of(query);
	statement_is_vetted = true;
	read_rows(plan_measured(query, call->sql), call->sql, rows);

	PopActiveSnapshot();
	SetUserIdAndSecContext(caller, security);
	AtEOXact_GUC(false, settings);
	return rows->must_finish;
}

static Datum
describe_effect(const Call *call, const Changes *changes)
{
	int settings = settings_pin(SYSTEM_SEARCH_PATH);
	ArrayBuildState *drafts =
		initArrayResult(wicket_type_oid(PUBLIC_SCHEMA, "approvals"),
						CurrentMemoryContext, false);
	NullableDatum arguments[] = {nullable_text(bytes_of_cstring(call->sql)),
								 {changes_to_jsonb(changes)},
								 {call->given_columns},
								 {0}};
	Datum effect;
	ListCell *cell;

	foreach(cell, call->held_rows)
		accumArrayResult(drafts, PointerGetDatum(lfirst(cell)), false,
						 drafts->element_type, CurrentMemoryContext);
	arguments[3].value = makeArrayResult(drafts, CurrentMemoryContext);
	effect =
		call_workflow("describe_effect", lengthof(arguments), arguments).value;
	settings_unpin(settings);
	return effect;
}

static Decision
ask_guard(const Call *call, Purpose purpose)
{
	NullableDatum effect = {call->effect};
	NullableDatum group = call_workflow("group_of_effect", 1, &effect);
	Request request =
		guard_request(purpose, bytes_of_cstring("sql.write"), call->effect);

	request.grant = call->grant;
	request.is_indirect = true;
	request.needs_person = call->held_rows != NIL;
	if (!group.isnull)
		request.agent_group_id = bytes_of_datum(group.value);
	return guard_decide(&request);
}

static void
refuse_effect(const Decision *decision)
{
	if (bytes_are(decision->reason, "invalid_grant"))
		refuse_statement(
			"It is not approved yet, or the rows have changed since. Leave approval_id out to ask again, and leave random values to the columns' defaults.",
			"the approval does not cover what the statement does now");
	refuse_statement("A person must be able to approve this change.",
					 "the write is denied: %.*s", decision->reason.length,
					 decision->reason.data ? decision->reason.data : "");
}

static Datum
copy_to_call_memory(const Call *call, Datum value)
{
	MemoryContext caller = MemoryContextSwitchTo(call->memory);

	value = datumCopy(value, false, -1);
	MemoryContextSwitchTo(caller);
	return value;
}

static void
run_statement(Call *call)
{
	Rows *rows = rows_create(call->max_rows);
	Changes changes = {0};
	bool writes;

	held_row_hook = note_held_row;
	begin_noting_reads();
	writes = run_as_client(call, rows);
	if (writes)
	{
		CommandCounterIncrement();
		changes = find_changes();
	}
	call->reply =
		copy_to_call_memory(call, reply_with_rows(rows, changes.count));

	call->keeps_changes = writes;
	if (writes &&
		(changes.count > call->max_changed_rows || call->held_rows != NIL ||
		 !call->grant.isnull || (changes.count > 0 && session_is_tainted())))
	{
		note_reads_of_tables(changes.tables_with_old_rows);
		call->effect =
			copy_to_call_memory(call, describe_effect(call, &changes));
		call->keeps_changes = false;
	}
	(void) resource_limits_restore();
	held_row_hook = NULL;

	/* An allow is charged, or spends its grant, together with the changes. */
	if (call->effect != (Datum) 0 &&
		ask_guard(call, PURPOSE_CHECK).effect == EFFECT_ALLOW)
	{
		Decision decision = ask_guard(call, PURPOSE_DECIDE);

		if (decision.effect != EFFECT_ALLOW)
			refuse_effect(&decision);
		call->keeps_changes = true;
		call->effect = (Datum) 0;
	}
}

static void
record_marks(Call *call)
{
	mark_noted_reads();
	call->keeps_changes = true;
}

/* Once the changes are undone, since the request must outlive them. */
static void
open_request(Call *call)
{
	Decision decision = ask_guard(call, PURPOSE_DECIDE);

	if (decision.effect == EFFECT_ALLOW)
		refuse_statement("Run it again.",
						 "the statement was approved while it ran");
	if (decision.effect == EFFECT_DENY)
		refuse_effect(&decision);
	call->reply = copy_to_call_memory(
		call,
		reply_with_error(
			"approval-pending", "the change is waiting for approval",
			"Once it is approved, repeat the statement with the approval_id.",
			0, decision.approval_id));
	call->keeps_changes = true;
}

/* An error's detail stays out, since it may show rows. */
static Datum
reply_to_failure(const Call *call, const ErrorData *error)
{
	int state = error->sqlerrcode;

	if (state == ERRCODE_QUERY_CANCELED)
		return reply_with_error(
			"timeout",
			psprintf("the statement took more than %d ms", call->timeout_ms),
			"Have it read fewer rows.", state, NULL_BYTES);
	if (state == ERRCODE_WICKET_REFUSED)
		return reply_with_error("refused", error->message, error->hint,
								ERRCODE_INSUFFICIENT_PRIVILEGE, NULL_BYTES);
	if (state == ERRCODE_OUT_OF_MEMORY ||
		state == ERRCODE_CONFIGURATION_LIMIT_EXCEEDED ||
		ERRCODE_TO_CATEGORY(state) == ERRCODE_PROGRAM_LIMIT_EXCEEDED ||
		strncmp(error->message, "invalid memory alloc request size", 33) == 0)
		return reply_with_error(
			"too-large", error->message,
			error->hint ? error->hint
						: "Have it build smaller values, from fewer rows.",
			state, NULL_BYTES);
	return reply_with_error("error", error->message, error->hint, state,
							NULL_BYTES);
}

/*
 * Runs a step in a subtransaction. If it fails, sets the reply and returns
 * false.
 */
static bool
run_in_subtransaction(void (*step)(Call *), Call *call)
{
	ResourceOwner resources = CurrentResourceOwner;
	MemoryContext scratch = AllocSetContextCreate(
		call->memory, "pg_wicket run_sql", ALLOCSET_DEFAULT_SIZES);
	ErrorData *volatile error = NULL;

	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(scratch);
	running = call;
	PG_TRY();
	{
		step(call);
	}
	PG_CATCH();
	{
		call->has_timed_out = resource_limits_restore();
		MemoryContextSwitchTo(call->memory);
		error = CopyErrorData();
		FlushErrorState();
	}
	PG_END_TRY();
	running = NULL;
	statement_is_vetted = false;
	held_row_hook = NULL;
	end_noting_reads();

	if (error == NULL && call->keeps_changes)
		ReleaseCurrentSubTransaction();
	else
		RollbackAndReleaseCurrentSubTransaction();
	MemoryContextSwitchTo(call->memory);
	CurrentResourceOwner = resources;
	MemoryContextDelete(scratch);

	if (error != NULL && error->sqlerrcode == ERRCODE_QUERY_CANCELED &&
		!call->has_timed_out)
		ReThrowError(error);
	if (error != NULL)
		call->reply = reply_to_failure(call, error);
	return error == NULL;
}

static Call
call_of(FunctionCallInfo fcinfo)
{
	Bytes sql = PG_GETARG_BYTES(0);
	const Interval *timeout = PG_ARGISNULL(2) ? NULL : PG_GETARG_INTERVAL_P(2);
	Call call = {.sql = pnstrdup(sql.data ? sql.data : "",
								 Min(sql.length, MAX_SQL_BYTES + 1)),
				 .max_rows = PG_ARGISNULL(1) ? -1 : PG_GETARG_INT32(1),
				 .allow_writes = !PG_ARGISNULL(3) && PG_GETARG_BOOL(3),
				 .max_changed_rows = PG_ARGISNULL(4) ? -1 : PG_GETARG_INT32(4),
				 .grant = fcinfo->args[5],
				 .memory = CurrentMemoryContext};

	if (call.max_rows < 0 || call.max_changed_rows < 0 || timeout == NULL ||
		timeout->month != 0 || timeout->day != 0 || timeout->time <= 0 ||
		timeout->time > MAX_TIMEOUT_SECONDS * USECS_PER_SEC)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("a limit of run_sql() is not valid"),
			errhint(
				"max_rows and max_changed_rows are 0 or more, and timeout is positive and at most %d seconds.",
				MAX_TIMEOUT_SECONDS));
	call.timeout_ms = (int) ((timeout->time + 999) / 1000);
	return call;
}

PG_FUNCTION_INFO_V1(wicket_run_sql);
Datum
wicket_run_sql(PG_FUNCTION_ARGS)
{
	ActorKind kind = actor_require()->kind;
	Call call = call_of(fcinfo);
	bool has_run;

	if (kind != ACTOR_USER && kind != ACTOR_AGENT && kind != ACTOR_VISITOR)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_AUTHORIZATION_SPECIFICATION),
			errmsg("no user, agent or visitor is bound"),
			errhint(
				"Bind the actor whose rights the statement is to have, in the same transaction."));
	if (running != NULL)
		refuse_statement("Run the inner statement by itself.",
						 "run_sql() cannot be nested");
	if (strlen(call.sql) > MAX_SQL_BYTES)
		return reply_with_error(
			"too-large", "the statement is too long",
			psprintf("Keep it within %d KiB.", MAX_SQL_BYTES / 1024),
			ERRCODE_PROGRAM_LIMIT_EXCEEDED, NULL_BYTES);

	has_run = run_in_subtransaction(run_statement, &call);

	/* An error's text can hold what was read, so a failure is marked too. */
	if (has_noted_reads())
	{
		bool has_written = has_run && call.keeps_changes;

		if (has_written)
			mark_noted_reads();
		else if (!run_in_subtransaction(record_marks, &call))
			return call.reply;
	}
	if (has_run && call.effect != (Datum) 0)
		(void) run_in_subtransaction(open_request, &call);
	return call.reply;
}
