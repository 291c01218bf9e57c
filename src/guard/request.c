/*
 * request.c
 *		What the guard is asked, and whether the actor may ask it.
 */
#include "postgres.h"

#include "utils/fmgrprotos.h"

#include "access/actor_groups.h"
#include "core/actor.h"
#include "core/blank.h"
#include "core/clock.h"
#include "core/jsonb_utils.h"
#include "core/token_limits.h"
#include "guard/actions.h"
#include "guard/budgets.h"
#include "guard/request.h"
#include "guard/row_payload.h"

/* On each side of the decimal point. Sums of such amounts stay small. */
#define MAX_AMOUNT_DIGITS 30

/*
 * Approvers trust these actions' payloads because the extension composed them,
 * so no decide function can let a client supply or edit one. The operator's
 * commands come through guard_decide(), so its requests are let in.
 */
static const struct
{
	const char *name;
	const char *refusal;
	bool operator_may_ask;
} reserved_actions[] = {{"senders.admit", "routing_only", false},
						{"channels.register", "routing_only", false},
						{"commands.run", "dispatch_only", true},
						{"sql.write", "run_sql_only", false}};

/* A string or a number as text, which is how a driver may send either. */
static Bytes
text_at_key(JsonbContainer *object, Bytes key)
{
	JsonbValue value;

	if (!jsonb_find_key(object, key, &value))
		return NULL_BYTES;
	if (value.type == jbvString)
		return json_bytes(&value);
	if (value.type == jbvNumeric)
		return bytes_of_cstring(DatumGetCString(DirectFunctionCall1(
			numeric_out, NumericGetDatum(value.val.numeric))));
	return NULL_BYTES;
}

static Numeric
parse_amount(Bytes text)
{
	char *digits = bytes_to_cstring(text);
	size_t whole = strspn(digits, "0123456789");
	size_t fraction =
		digits[whole] == '.' ? strspn(digits + whole + 1, "0123456789") : 0;

	if (whole == 0 || whole > MAX_AMOUNT_DIGITS ||
		fraction > MAX_AMOUNT_DIGITS ||
		(size_t) text.length != whole + (fraction > 0 ? fraction + 1 : 0))
		return NULL;
	return DatumGetNumeric(
		DirectFunctionCall3(numeric_in, CStringGetDatum(digits),
							ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1)));
}

Numeric
payload_amount(Jsonb *payload, Bytes key)
{
	if (key.length == 0)
		return int64_to_numeric(1);
	return parse_amount(trim_space(text_at_key(&payload->root, key)));
}

static bool
may_name_action(const Actor *actor, Bytes name)
{
	return actor->kind != ACTOR_HOST && limits_allow_action(actor, name);
}

static bool
holds_in(const Actor *actor, const Permission *permission, Bytes group_id,
		 Ancestry *ancestry)
{
	return (group_ancestry(group_id, VIEW_LATEST, ancestry) ||
			actor->kind == ACTOR_OPERATOR) &&
		   is_in_future(
			   permission_until(actor, permission, ancestry, VIEW_LATEST));
}

/* Sets the request's group, and the ancestry that its budgets go by. */
static bool
is_permitted(Request *request, const Action *action, Ancestry *ancestry)
{
	const Actor *actor = request->actor;
	Permission permission =
		permission_named(bytes_of_cstring(action->permission));
	Bytes key = request->payload != NULL ? bytes_of_cstring(action->group_key)
										 : NULL_BYTES;
	JsonbValue old_row;

	request->only_reads = permission.bit == PERMISSION_READ;
	if (!may_name_action(actor, request->action))
		return false;

	/*
	 * With no group there is no permission to check, but a token's limits
	 * apply.
	 */
	if (request->is_indirect || (key.length == 0 && actor->kind != ACTOR_AGENT))
	{
		(void) group_ancestry(request->agent_group_id, VIEW_LATEST, ancestry);
		return request->is_indirect ||
			   limits_allow(actor, &permission, &(Ancestry){0});
	}
	if (key.length == 0)
		return holds_in(actor, &permission, actor->agent_group_id, ancestry);

	/*
	 * An update that changes a row's group needs the permission in the old
	 * group too.
	 */
	if (jsonb_find_key(&request->payload->root, bytes_of_cstring(OLD_ROW_KEY),
					   &old_row) &&
		old_row.type == jbvBinary &&
		!holds_in(actor, &permission, text_at_key(old_row.val.binary.data, key),
				  ancestry))
		return false;

	request->agent_group_id = text_at_key(&request->payload->root, key);
	if (!holds_in(actor, &permission, request->agent_group_id, ancestry))
		return false;
	if (ancestry->depth == 0)
		request->agent_group_id = NULL_BYTES;
	return true;
}

static const char *
refusal_if_reserved(const Request *request, const Action *action)
{
	/* The extension may ask for its own actions, and a client for any other. */
	if (action->is_built_in == request->is_indirect)
		return NULL;
	for (size_t i = 0; i < lengthof(reserved_actions); i++)
	{
		if (!bytes_are(request->action, reserved_actions[i].name))
			continue;

		/* An application had the name first, and its rule is for other work. */
		if (!action->is_built_in)
			return "name_taken";
		if (!reserved_actions[i].operator_may_ask ||
			request->actor->kind != ACTOR_OPERATOR)
			return reserved_actions[i].refusal;
	}
	return NULL;
}

static const char *
check_by_cache(Request *request)
{
	const Action *action = action_get(request->action);
	const char *refusal;
	Ancestry ancestry;

	if (action == NULL)
		return "undefined_action";
	if (!is_permitted(request, action, &ancestry))
		return "not_permitted";

	request->amount =
		payload_amount(request->payload, bytes_of_cstring(action->amount_key));
	if (request->amount == NULL)
		return "invalid_amount";
	refusal = refusal_if_reserved(request, action);
	if (refusal != NULL)
		return refusal;

	request->decide = action->callbacks[CALLBACK_DECIDE];
	if (!callback_is_named(&request->decide))
		request->unguarded_reason =
			bytes_of_cstring(pstrdup(action->unguarded_reason));
	request->charges = budget_charges(name_map_at(action, action->budgets),
									  request, &ancestry);
	return NULL;
}

const char *
check_request(Request *request)
{
	const char *refusal;

	cache_refresh();
	do
		refusal = check_by_cache(request);
	while (cache_needs_retry());
	return refusal;
}

static bool
may_request_by_cache(const Actor *actor, Bytes name)
{
	Request request = {PURPOSE_CHECK, actor, name};
	const Action *action = action_get(name);
	Ancestry ancestry;

	if (action == NULL)
		return false;
	if (action->group_key[0] == '\0')
		return is_permitted(&request, action, &ancestry);
	return actor->kind == ACTOR_OPERATOR ||
		   (may_name_action(actor, name) &&
			current_actor_groups(
				actor, bytes_of_cstring(pstrdup(action->permission))) != NIL);
}

bool
may_request(const Actor *actor, Bytes name)
{
	bool may;

	cache_refresh();
	do
		may = may_request_by_cache(actor, name);
	while (cache_needs_retry());
	return may;
}

PG_FUNCTION_INFO_V1(wicket_max_amount_digits);
Datum
wicket_max_amount_digits(PG_FUNCTION_ARGS)
{
	PG_RETURN_INT32(MAX_AMOUNT_DIGITS);
}
