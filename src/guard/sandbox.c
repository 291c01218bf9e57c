/*
 * sandbox.c
 *		Runs an action's functions as their owners, out of the caller's reach.
 *
 * Neither the function nor its caller may gain the other's rights. The
 * function gets pinned settings and no use of the caller's temporary tables,
 * and what it raises goes to the log alone. It runs as a security-restricted
 * operation, as an index function does under ANALYZE, so it cannot change the
 * session's role, actor or settings, and is not the operator merely because
 * its caller is.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_collation.h"
#include "miscadmin.h"
#include "utils/inval.h"
#include "utils/json.h"
#include "utils/resowner.h"

#include "core/error_context.h"
#include "core/roles.h"
#include "guard/pinned_settings.h"
#include "guard/sandbox.h"
#include "guard/sandbox_compile.h"
#include "guard/temp_domains.h"

static void
invoke(const SandboxCall *call, FmgrInfo *function)
{
	LOCAL_FCINFO(fcinfo, lengthof(call->arguments));
	Datum result;

	/*
	 * PL/pgSQL compiles a function once per input collation, and SQL passes
	 * none to these signatures. So this copy is not the one that a caller may
	 * have had compiled and planned under its own settings, by a direct call.
	 */
	InitFunctionCallInfoData(*fcinfo, function, function->fn_nargs,
							 DEFAULT_COLLATION_OID, NULL, NULL);
	for (int i = 0; i < lengthof(call->arguments); i++)
		fcinfo->args[i] = (NullableDatum){call->arguments[i], false};

	sandbox_intercept_calls(function);
	result = FunctionCallInvoke(fcinfo);
	if (call->accept == NULL ||
		(fcinfo->isnull && call->callback->kind == CALLBACK_HANDLER))
		return;
	if (fcinfo->isnull)
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("the function returned NULL"));
	call->accept(result, call->output);
}

/* After an error, transaction abort restores the user and the settings. */
static void
invoke_as_owner(const SandboxCall *call, Callback *callback)
{
	int earlier_flags = MyXactFlags;
	bool was_in_sandbox = in_sandbox;
	uint64 generation;
	int settings;
	Oid caller;
	int caller_context;

	callback_look_up(callback);
	refuse_temp_domains();
	GetUserIdAndSecContext(&caller, &caller_context);
	SetUserIdAndSecContext(callback->owner,
						   InSecurityRestrictedOperation()
							   ? caller_context
							   : SECURITY_RESTRICTED_OPERATION);
	settings = settings_pin(callback->search_path);

	MyXactFlags &= ~XACT_FLAGS_ACCESSEDTEMPNAMESPACE;
	callback->is_running = true;
	in_sandbox = true;

	/*
	 * An error can leave a half-run executor in fn_extra, so the FmgrInfo is
	 * marked valid again only if the call returns.
	 */
	generation = callback->generation;
	callback->generation = 0;
	PG_TRY();
	{
		invoke(call, &callback->function);

		/* No search_path can leave the temporary schema out. */
		if (MyXactFlags & XACT_FLAGS_ACCESSEDTEMPNAMESPACE)
			ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
					errmsg("an action's function cannot use temporary tables"),
					errhint("Qualify its tables with their schema."));
	}
	PG_FINALLY();
	{
		callback->is_running = false;
		in_sandbox = was_in_sandbox;
		MyXactFlags |= earlier_flags;
	}
	PG_END_TRY();
	callback->generation = generation;

	settings_unpin(settings);
	SetUserIdAndSecContext(caller, caller_context);
}

static Callback *
idle_callback(const SandboxCall *call)
{
	Callback *callback = callback_entry(call->callback);

	if (callback->is_running)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("function %s cannot be entered again while it runs",
					   NameStr(call->callback->name)),
				errhint("An action's function must not lead the guard back to "
						"itself."));

	/*
	 * Otherwise an open transaction would not see that the function was
	 * replaced.
	 */
	AcceptInvalidationMessages();
	return callback;
}

void
sandbox_run(const SandboxCall *call)
{
	PG_TRY();
	{
		invoke_as_owner(call, idle_callback(call));
	}
	PG_CATCH();
	{
		keep_error_context();
		PG_RE_THROW();
	}
	PG_END_TRY();
}

static bool
must_reach_caller(const SandboxCall *call, const ErrorData *error)
{
	/* on_resolved is called only once, so the caller must retry. */
	if (error->sqlerrcode == ERRCODE_LOCK_NOT_AVAILABLE)
		return call->callback->kind == CALLBACK_ON_RESOLVED;
	return error->sqlerrcode == ERRCODE_QUERY_CANCELED ||
		   ERRCODE_TO_CATEGORY(error->sqlerrcode) ==
			   ERRCODE_TRANSACTION_ROLLBACK;
}

static void
log_failure(const SandboxCall *call, const ErrorData *error)
{
	StringInfoData cause;

	/* Quoted, since it may repeat a payload's text. */
	initStringInfo(&cause);
	escape_json(&cause, error->message ? error->message : "");
	ereport(LOG_SERVER_ONLY, errcode(error->sqlerrcode),
			errmsg("pg_wicket: %s of action \"%.*s\" failed with %s: %s",
				   callback_column(call->callback->kind), call->action.length,
				   call->action.data, unpack_sql_state(error->sqlerrcode),
				   cause.data),
			error->context ? errdetail_internal("%s", error->context) : 0,
			error->hint ? errhint("%s", error->hint) : 0, errhidestmt(true),
			errhidecontext(true));
}

bool
sandbox_try(const SandboxCall *call)
{
	Callback *callback = idle_callback(call);
	bool may_write = callback_may_write(call->callback->kind);
	MemoryContext memory = CurrentMemoryContext;
	ResourceOwner resources = CurrentResourceOwner;
	ErrorData *volatile error = NULL;

	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(memory);
	PG_TRY();
	{
		/* Lasts until the subtransaction ends. */
		XactReadOnly |= !may_write;
		invoke_as_owner(call, callback);

		/* Some writes, such as a large object's, pass a read-only check. */
		if (!may_write && TransactionIdIsValid(GetCurrentTransactionIdIfAny()))
			ereport(ERROR, errcode(ERRCODE_READ_ONLY_SQL_TRANSACTION),
					errmsg("the function wrote to the database"));
		ReleaseCurrentSubTransaction();
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(memory);
		error = CopyErrorData();
		FlushErrorState();
		RollbackAndReleaseCurrentSubTransaction();
	}
	PG_END_TRY();
	MemoryContextSwitchTo(memory);
	CurrentResourceOwner = resources;

	if (error == NULL)
		return true;

	if (must_reach_caller(call, error))
		ReThrowError(error);
	log_failure(call, error);
	return false;
}
