/*
 * refusals.c
 *		What routing writes for a message that it does not deliver.
 */
#include "postgres.h"

#include "agents/refusals.h"

void
refuse_stranger(const Routing *routing, Route *route)
{
	NullableDatum user_id;
	NullableDatum result;

	if (route->verdict.outcome != OUTCOME_HOLD &&
		(route->verdict.outcome != OUTCOME_DECLINE ||
		 !bytes_are(route->verdict.reason, "unknown_sender")))
		return;

	user_id = text_argument(routing->message.user_id);
	if (route->verdict.outcome == OUTCOME_HOLD)
		result = WRITE(
			routing, "hold_sender", {payload_for(routing, route->wiring)},
			user_id, text_argument(route->wiring->id), whole_message(routing));
	else
		result =
			WRITE(routing, "decline_sender", text_argument(routing->chat.id),
				  user_id, text_argument(route->wiring->agent_group_id),
				  text_argument(route->thread_id), whole_message(routing));
	route->verdict = verdict_from_datum(result.value);
}

/* Talk that was not meant for an agent is no refusal. */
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
by_spelling(const ListCell *a, const ListCell *b)
{
	return strcmp(lfirst(a), lfirst(b));
}

void
count_refusals(const Routing *routing, List *routes)
{
	List *reasons = NIL;
	const char *previous = NULL;
	ListCell *cell;

	foreach(cell, routes)
	{
		const Verdict *verdict = &((Route *) lfirst(cell))->verdict;

		if (is_refusal(routing, verdict) && id_fits(verdict->reason))
			reasons = lappend(reasons, pnstrdup(verdict->reason.data,
												verdict->reason.length));
	}

	list_sort(reasons, by_spelling);
	foreach(cell, reasons)
	{
		if (previous == NULL || strcmp(previous, lfirst(cell)) != 0)
			WRITE(routing, "count_refusal", text_argument(routing->chat.id),
				  text_argument(routing->message.user_id),
				  text_argument(bytes_of_cstring(lfirst(cell))));
		previous = lfirst(cell);
	}
}
