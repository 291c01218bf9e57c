/*
 * actions.c
 *		The defined actions, as cached, and the hooks that approvals call.
 */
#include "postgres.h"

#include "core/actor.h"
#include "core/cache.h"
#include "core/ids.h"
#include "guard/actions.h"
#include "guard/budgets.h"
#include "guard/pinned_settings.h"
#include "guard/sandbox.h"
#include "guard/workflow.h"

static const IndexName actions_by_name = {PUBLIC_SCHEMA, "actions_pkey"};

static void
append_action(RowScan *scan, StringInfo value)
{
	Bytes reason = scan_bytes(scan, "unguarded_reason");
	Action *action = append_zeros(value, sizeof(Action) + reason.length + 1);

	for (int kind = 0; kind < ACTION_CALLBACK_COUNT; kind++)
	{
		const char *column = callback_column((CallbackKind) kind);

		callback_name_parse(&action->callbacks[kind], (CallbackKind) kind,
							scan_bytes(scan, column),
							scan_bytes(scan, psprintf("%s_owner", column)));
	}
	scan_copy_id(scan, "permission", action->permission);
	scan_copy_id(scan, "group_key", action->group_key);
	scan_copy_id(scan, "amount_key", action->amount_key);
	action->is_built_in = !bytes_are(scan_bytes(scan, "origin"), "operator");
	if (reason.data != NULL)
		memcpy(action->unguarded_reason, reason.data, reason.length);
}

static bool
load_action(Reader *reader, Bytes name, StringInfo value)
{
	Datum key = bytes_to_datum(name);
	NameMapOffset budgets;
	RowScan scan;

	if (!scan_one(&scan, reader, &actions_by_name, 1, &key))
		return false;
	append_action(&scan, value);
	scan_end(&scan);

	budgets = append_budgets(reader, name, value);
	((Action *) value->data)->budgets = budgets;
	return true;
}

static const CacheKind action_kind = {"action", load_action};

void
actions_init(void)
{
	cache_register_kind(&action_kind);
}

const Action *
action_get(Bytes name)
{
	return id_fits(name) ? cache_get(&action_kind, name) : NULL;
}

bool
action_callback(Bytes name, CallbackKind kind, CallbackName *result)
{
	const Action *action;

	cache_refresh();
	action = action_get(name);
	if (action != NULL)
		*result = action->callbacks[kind];
	return action != NULL;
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

	/*
	 * Flatten an expanded record, so that the function cannot change the
	 * caller's variable.
	 */
	call.arguments[0] = PointerGetDatum(PG_GETARG_HEAPTUPLEHEADER(1));
	PG_RETURN_BOOL(sandbox_try(&call) && may_answer);
}

/* Arguments: the approval and the user. */
PG_FUNCTION_INFO_V1(wicket_may_answer);
Datum
wicket_may_answer(PG_FUNCTION_ARGS)
{
	Actor user = {.kind = ACTOR_USER, .user_id = PG_GETARG_BYTES(1)};
	bool is_limited = actor_as_bound(&user)->limits.data != NULL;
	int nest_level = is_limited ? actor_push(&user) : 0;
	NullableDatum result =
		call_workflow("may_answer_as_bound", 2, fcinfo->args);

	if (is_limited)
		actor_pop(nest_level);
	PG_RETURN_BOOL(!result.isnull && DatumGetBool(result.value));
}

/* The reader's settings must not change how a policy is printed and parsed. */
PG_FUNCTION_INFO_V1(wicket_may_read_changes);
Datum
wicket_may_read_changes(PG_FUNCTION_ARGS)
{
	int settings = settings_pin(SYSTEM_SEARCH_PATH);
	NullableDatum result =
		call_workflow("changes_are_readable", 1, fcinfo->args);

	settings_unpin(settings);
	PG_RETURN_BOOL(!result.isnull && DatumGetBool(result.value));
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
