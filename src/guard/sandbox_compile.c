/*
 * sandbox_compile.c
 *		Keeps functions that were compiled under a caller's settings out of the
 *		sandbox.
 *
 * PL/pgSQL compiles a function at the session's first call, and never again.
 * That call's standard_conforming_strings decides what its backslashes mean,
 * and that call's search_path the types of its variables. A client can be the
 * first to call a helper that an action's function uses, even before this
 * library is loaded. So calls in the sandbox go through fmgr_hook, and a
 * function is compiled again unless it was compiled there.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "commands/proclang.h"
#include "executor/functions.h"
#include "plpgsql.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "core/compat.h"
#include "core/roles.h"
#include "guard/sandbox_compile.h"

#define PLPGSQL_LIBRARY "$libdir/plpgsql"

typedef PLpgSQL_function *(*CompileFunction)(FunctionCallInfo, bool);

static needs_fmgr_hook_type next_needs_hook;
static fmgr_hook_type next_hook;
static PGFunction plpgsql_handler = NULL;
static CompileFunction compile;

/* The memory contexts of the functions that were compiled in the sandbox. */
static List *trusted = NIL;

static void
distrust(void *context)
{
	trusted = list_delete_ptr(trusted, context);
}

static void
trust(MemoryContext context)
{
	MemoryContextCallback *callback =
		MemoryContextAlloc(context, sizeof(*callback));
	MemoryContext caller;

	*callback = (MemoryContextCallback){.func = distrust, .arg = context};
	MemoryContextRegisterResetCallback(context, callback);
	caller = MemoryContextSwitchTo(TopMemoryContext);
	trusted = lappend(trusted, context);
	MemoryContextSwitchTo(caller);
}

static Datum
call_plpgsql(PG_FUNCTION_ARGS)
{
	PLpgSQL_function *function = in_sandbox ? compile(fcinfo, false) : NULL;

	if (function != NULL && !list_member_ptr(trusted, function->fn_cxt))
	{
		TransactionId xmin = compiled_xmin(function);
		PLpgSQL_function *fresh;

		/* PL/pgSQL takes this to mean that the function has been replaced. */
		compiled_xmin(function) = InvalidTransactionId;
		fresh = compile(fcinfo, false);
		trust(fresh->fn_cxt);

		/*
		 * It is running outside the sandbox, and stays valid for that caller.
		 */
		if (fresh != function)
			compiled_xmin(function) = xmin;
	}
	return plpgsql_handler(fcinfo);
}

/*
 * Where SQL functions keep their parse trees too, the cache is private to
 * functions.c. Its key says whether the call is an event trigger's, which no
 * SQL function can be and fmgr_sql() ignores. That gives the sandbox its own
 * copy.
 */
static Datum
call_sql(PG_FUNCTION_ARGS)
{
	static EventTriggerData own_copy = {.type = T_EventTriggerData};
	fmNodePtr context = fcinfo->context;
	Datum result;

	if (in_sandbox)
		fcinfo->context = (fmNodePtr) &own_copy;
	result = fmgr_sql(fcinfo);
	fcinfo->context = context;
	return result;
}

void
sandbox_intercept_calls(FmgrInfo *function)
{
	if (unlikely(plpgsql_handler == NULL))
	{
		compile = (CompileFunction) load_external_function(
			PLPGSQL_LIBRARY, "plpgsql_compile", true, NULL);
		plpgsql_handler = (PGFunction) load_external_function(
			PLPGSQL_LIBRARY, "plpgsql_call_handler", true, NULL);
	}

	if (function->fn_addr == plpgsql_handler)
		function->fn_addr = call_plpgsql;
	else if (SQL_FUNCTIONS_ARE_CACHED && function->fn_addr == fmgr_sql)
		function->fn_addr = call_sql;
}

/* A hooked function is not inlined, so SQL is hooked only where it matters. */
static bool
depends_on_settings(Oid function_oid)
{
	HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function_oid));
	Oid language;
	bool result;
	bool isnull;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for function %u", function_oid);
	language = ((Form_pg_proc) GETSTRUCT(tuple))->prolang;
	if (SQL_FUNCTIONS_ARE_CACHED && language == SQLlanguageId)
		result = strchr(TextDatumGetCString(SysCacheGetAttr(
							PROCOID, tuple, Anum_pg_proc_prosrc, &isnull)),
						'\\') != NULL;
	else
		result = language == get_language_oid("plpgsql", false);
	ReleaseSysCache(tuple);
	return result;
}

static bool
needs_hook(Oid function_oid)
{
	return (in_sandbox && depends_on_settings(function_oid)) ||
		   (next_needs_hook != NULL && next_needs_hook(function_oid));
}

static void
intercept_in_sandbox(FmgrHookEventType event, FmgrInfo *function, Datum *state)
{
	if (in_sandbox && event == FHET_START)
		sandbox_intercept_calls(function);
	if (next_hook != NULL)
		next_hook(event, function, state);
}

void
sandbox_compile_init(void)
{
	next_needs_hook = needs_fmgr_hook;
	needs_fmgr_hook = needs_hook;
	next_hook = fmgr_hook;
	fmgr_hook = intercept_in_sandbox;
}
