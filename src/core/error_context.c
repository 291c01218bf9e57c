/*
 * error_context.c
 *		Keeps the extension's own functions out of an error's context.
 *
 * A refusal has a message and a hint, and the private functions that led to it
 * tell its reader nothing. Each of them pins search_path, and so is called
 * through the fmgr hook. An error of any other kind may be a fault of ours, and
 * keeps its whole context.
 */
#include "postgres.h"

#include "fmgr.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "core/error_context.h"
#include "core/objects.h"

static fmgr_hook_type next_fmgr_hook;
static bool error_is_from_application = false;

void
keep_error_context(void)
{
	error_is_from_application = true;
}

/* None of these is raised where it is unsafe to read the catalogs. */
static bool
is_refusal(int code)
{
	switch (ERRCODE_TO_CATEGORY(code))
	{
		case ERRCODE_DATA_EXCEPTION:
		case ERRCODE_INTEGRITY_CONSTRAINT_VIOLATION:
		case ERRCODE_INVALID_AUTHORIZATION_SPECIFICATION:
			return true;
		default:
			return code == ERRCODE_INSUFFICIENT_PRIVILEGE ||
				   code == ERRCODE_NO_DATA_FOUND ||
				   code == ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE ||
				   code == ERRCODE_OBJECT_IN_USE ||
				   code == ERRCODE_READ_ONLY_SQL_TRANSACTION ||
				   code == ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST ||
				   code == ERRCODE_WRONG_OBJECT_TYPE ||
				   code == ERRCODE_PROGRAM_LIMIT_EXCEEDED;
	}
}

/* The entries left on error_context_stack belong to the function's callers. */
static void
rethrow_from_caller(Oid function)
{
	MemoryContext failed_in = MemoryContextSwitchTo(CurTransactionContext);
	ErrorData *error;

	if (!is_wicket_schema(get_func_namespace(function)))
	{
		MemoryContextSwitchTo(failed_in);
		return;
	}
	error = CopyErrorData();
	FlushErrorState();
	error->context = GetErrorContextStack();
	ReThrowError(error);
}

static void
trim_context_on_abort(FmgrHookEventType event, FmgrInfo *function, Datum *state)
{
	if (next_fmgr_hook != NULL)
		next_fmgr_hook(event, function, state);

	if (event != FHET_ABORT)
		error_is_from_application = false;
	else if (!error_is_from_application && is_refusal(geterrcode()))
		rethrow_from_caller(function->fn_oid);
}

void
error_context_init(void)
{
	next_fmgr_hook = fmgr_hook;
	fmgr_hook = trim_context_on_abort;
}
