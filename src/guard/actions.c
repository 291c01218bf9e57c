/*
 * actions.c
 *		The defined actions, as cached, and the hooks that approvals call.
 */
#include "postgres.h"

#include "core/cache.h"
#include "core/ids.h"
#include "guard/actions.h"
#include "guard/sandbox.h"

typedef struct CachedAction
{
	CallbackName callbacks[ACTION_CALLBACK_COUNT];
	char unguarded_reason[FLEXIBLE_ARRAY_MEMBER];
} CachedAction;

static const IndexName actions_by_name = {PUBLIC_SCHEMA, "actions_pkey"};

static void
append_action(RowScan *scan, StringInfo value)
{
	Bytes reason = scan_bytes(scan, "unguarded_reason");

	for (int kind = 0; kind < ACTION_CALLBACK_COUNT; kind++)
	{
		const char *column = callback_column((CallbackKind) kind);
		CallbackName name;

		callback_name_parse(&name, (CallbackKind) kind,
							scan_bytes(scan, column),
							scan_bytes(scan, psprintf("%s_owner", column)));
		appendBinaryStringInfo(value, (char *) &name, sizeof(name));
	}
	if (reason.data != NULL)
		appendBinaryStringInfo(value, reason.data, reason.length);
	appendStringInfoChar(value, '\0');
}

static bool
load_action(Reader *reader, Bytes name, StringInfo value)
{
	Datum key = bytes_to_datum(name);
	RowScan scan;

	scan_begin(&scan, reader, &actions_by_name, 1, &key);
	if (scan_next(&scan))
		append_action(&scan, value);
	scan_end(&scan);
	return value->len > 0;
}

static const CacheKind action_kind = {"action", load_action};

void
actions_init(void)
{
	cache_register_kind(&action_kind);
}

bool
action_callback(Bytes action, CallbackKind kind, CallbackName *result)
{
	const CachedAction *cached;

	cache_refresh();
	cached = id_fits(action) ? cache_get(&action_kind, action) : NULL;
	if (cached != NULL)
		*result = cached->callbacks[kind];
	return cached != NULL;
}

Bytes
action_unguarded_reason(Bytes action)
{
	const CachedAction *cached = cache_get(&action_kind, action);

	return bytes_of_cstring(pstrdup(cached->unguarded_reason));
}

static void
accept_boolean(Datum result, void *output)
{
	*(bool *) output = DatumGetBool(result);
}

/* Arguments: the action, the approval and the user. */
PG_FUNCTION_INFO_V1(wicket_run_may_answer);
Datum
wicket_run_may_answer(PG_FUNCTION_ARGS)
{
	CallbackName hook;
	bool may_answer = false;
	SandboxCall call = {PG_GETARG_BYTES(0),
						&hook,
						{PG_GETARG_DATUM(1), PG_GETARG_DATUM(2)},
						accept_boolean,
						&may_answer};

	if (!action_callback(call.action, CALLBACK_MAY_ANSWER, &hook))
		PG_RETURN_BOOL(false);
	if (!callback_is_named(&hook))
		PG_RETURN_BOOL(true);

	/* Flattened, so that the function cannot change the caller's variable. */
	call.arguments[0] = PointerGetDatum(PG_GETARG_HEAPTUPLEHEADER(1));
	PG_RETURN_BOOL(sandbox_try(&call) && may_answer);
}

/* Arguments: the action, the approval, and whether a failure is raised. */
PG_FUNCTION_INFO_V1(wicket_run_on_resolved);
Datum
wicket_run_on_resolved(PG_FUNCTION_ARGS)
{
	CallbackName hook;
	SandboxCall call = {PG_GETARG_BYTES(0), &hook};

	if (!action_callback(call.action, CALLBACK_ON_RESOLVED, &hook) ||
		!callback_is_named(&hook))
		PG_RETURN_BOOL(true);

	call.arguments[0] = PointerGetDatum(PG_GETARG_HEAPTUPLEHEADER(1));
	if (!PG_GETARG_BOOL(2))
		PG_RETURN_BOOL(sandbox_try(&call));
	sandbox_run(&call);
	PG_RETURN_BOOL(true);
}
