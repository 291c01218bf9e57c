/*
 * tools.c
 *		A capability and an action of one name are one tool.
 *
 * A visitor's request passes its code first, and then the action's decide
 * function. Its quota is charged together with the action's budgets.
 */
#include "postgres.h"

#include "utils/fmgrprotos.h"

#include "codes/capabilities.h"
#include "codes/code.h"
#include "codes/owner.h"
#include "codes/site.h"
#include "codes/tools.h"
#include "core/jsonb_utils.h"
#include "guard/actions.h"
#include "guard/guard.h"
#include "guard/paid_requests.h"
#include "guard/workflow.h"

static bool
is_capability(Bytes name)
{
	const Catalog *catalog;

	cache_refresh();
	catalog = capability_catalog();
	return id_fits(name) &&
		   name_map_has(catalog, catalog->capabilities, name_key(name));
}

static bool
admit_visitor(const Request *request, Charge **quota)
{
	const Code *code;

	if (!is_capability(request->action))
		return true;

	/*
	 * Only the bound visitor's rights can be checked, so an indirect request
	 * is denied.
	 */
	if (request->is_indirect ||
		!(visitor_can_use(request->action, false) ||
		  (is_paid_for(request) && visitor_can_use(request->action, true))))
		return false;
	if (request->actor->code_id.data == NULL)
		return true;

	code = active_code(request->actor->code_id);
	if (code != NULL)
		*quota = quota_charge(code, name_key(request->action));
	return code != NULL;
}

static void
record_call(const Request *request)
{
	NullableDatum capability_id = nullable_text(request->action);

	if (is_capability(request->action))
		(void) call_workflow("record_call", 1, &capability_id);
}

static Bytes
group_of_visitor(const Actor *visitor)
{
	cache_refresh();
	return site_group(visitor->owner_id);
}

void
tools_init(void)
{
	static const VisitorHooks hooks = {admit_visitor, record_call,
									   group_of_visitor};

	visitor_hooks = &hooks;
}

static Decision
use_capability(Bytes id)
{
	Request request = guard_request(PURPOSE_DECIDE, id, parse_jsonb("{}"));
	bool can_use = visitor_can_use(id, false);
	CallbackName function;
	Charge *quota = NULL;

	if (can_use && action_callback(id, CALLBACK_DECIDE, &function))
		return guard_decide(&request);

	if (!can_use || !admit_visitor(&request, &quota) ||
		(quota != NULL && !make_charges(list_make1(quota), false)))
		return report_decision(&request, denial(HIDDEN_REASON));
	record_call(&request);
	return report_decision(
		&request, (Decision){EFFECT_ALLOW, bytes_of_cstring("granted")});
}

PG_FUNCTION_INFO_V1(wicket_use_capability);
Datum
wicket_use_capability(PG_FUNCTION_ARGS)
{
	Decision decision = use_capability(PG_GETARG_BYTES(0));

	return decision_to_datum(&decision);
}
