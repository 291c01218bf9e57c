/*
 * screen.c
 *		What routing does with a message before any wiring is asked.
 */
#include "postgres.h"

#include "utils/snapmgr.h"

#include "access/grants.h"
#include "agents/commands.h"
#include "agents/screen.h"
#include "core/scan.h"

static bool
is_duplicate(const Routing *routing)
{
	const Message *message = &routing->message;

	if (message->id.data == NULL || is_replay(routing))
		return false;
	return !DatumGetBool(
		WRITE(routing, "record_delivery", text_argument(message->channel_type),
			  text_argument(message->instance),
			  text_argument(message->platform_id), text_argument(message->id))
			.value);
}

/* Would a sender who is no user yet only join too many who are waiting? */
static bool
is_turned_away(Routing *routing)
{
	const Chat *chat = &routing->chat;
	bool may_be_held;

	routing->chat = find_chat(&routing->message);
	may_be_held = chat->id.data == NULL ? is_mention(routing)
										: bytes_are(chat->unknown_sender_policy,
													"request_approval");
	return may_be_held &&
		   DatumGetBool(WRITE(routing, "turn_away_newcomer",
							  text_argument(chat->id),
							  text_argument(routing->message.user_id))
							.value);
}

/* The reason to drop the sender's message, or NULL. */
static const char *
resolve_sender(Routing *routing)
{
	Message *message = &routing->message;

	if (message->user_id.data == NULL)
		return NULL;
	if (!sender_is_recorded(message) || stranger_needs_noting(message))
	{
		if (is_turned_away(routing))
		{
			message->user_id = NULL_BYTES;
			return "too_many_pending";
		}
		WRITE(routing, "record_sender", text_argument(message->user_id),
			  text_argument(message->sender_name));
	}
	cache_refresh();
	return user_is_enabled(message->user_id) ? NULL : "user_disabled";
}

/* So that a card can reach the sender there. This may add the chat. */
static void
remember_direct_chat(Routing *routing)
{
	Message *message = &routing->message;

	if (routing->chat.is_group || message->user_id.data == NULL ||
		direct_chat_is_remembered(message, &routing->chat))
		return;
	WRITE(routing, "remember_direct_chat", text_argument(message->user_id),
		  text_argument(message->channel_type),
		  text_argument(message->platform_id),
		  text_argument(message->instance));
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
consume_as_reason(const Routing *routing, Verdict *verdict)
{
	const Message *message = &routing->message;
	NullableDatum approval_id;

	if (routing->chat.is_group || is_replay(routing) ||
		message->user_id.data == NULL || !sender_owes_reason(message) ||
		command_in(routing).data != NULL)
		return false;
	approval_id =
		WRITE(routing, "consume_reason", text_argument(message->user_id),
			  text_argument(routing->chat.id), text_argument(message->body));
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
	NullableDatum command = text_argument(command_in(routing));
	NullableDatum kind;

	if (command.isnull)
		return NULL_BYTES;
	push_latest_snapshot();
	kind = call_workflow("slash_command_kind", 1, &command);
	PopActiveSnapshot();
	return kind.isnull ? NULL_BYTES : bytes_of_datum(kind.value);
}

bool
screen_message(Routing *routing, Verdict *verdict)
{
	const char *refusal;
	Bytes kind;

	if (is_duplicate(routing))
	{
		*verdict = verdict_of(OUTCOME_DROP, "duplicate");
		return false;
	}

	refusal = resolve_sender(routing);
	routing->chat = find_chat(&routing->message);
	if (refusal != NULL)
	{
		*verdict = verdict_of(OUTCOME_DROP, refusal);
		return false;
	}
	remember_direct_chat(routing);
	if (consume_as_reason(routing, verdict))
		return false;

	kind = command_kind(routing);
	routing->is_admin_command = bytes_are(kind, "admin");
	*verdict = verdict_of(OUTCOME_DROP, "filtered_command");
	return !bytes_are(kind, "filtered");
}

/* False if the chat has changed, and must be looked at again. */
static bool
judge_unwired(const Routing *routing, Verdict *verdict)
{
	const Message *message = &routing->message;
	NullableDatum held;

	*verdict = verdict_of(OUTCOME_DROP, "no_agent_wired");
	if (!is_mention(routing) || routing->chat.is_denied || is_replay(routing))
		return true;
	if (routing->chat.id.data == NULL)
	{
		WRITE(routing, "record_chat", text_argument(message->channel_type),
			  text_argument(message->platform_id),
			  text_argument(message->instance),
			  {BoolGetDatum(message->is_group)});
		return false;
	}
	if (message->user_id.data == NULL)
		return true;

	held = WRITE(routing, "hold_channel", text_argument(routing->chat.id),
				 text_argument(message->user_id), whole_message(routing));
	if (!held.isnull)
		*verdict = verdict_from_datum(held.value);
	return !held.isnull;
}

List *
wirings_for(Routing *routing, Verdict *verdict)
{
	for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++)
	{
		List *wirings = find_wirings(&routing->message, &routing->chat);

		if (wirings != NIL || judge_unwired(routing, verdict))
			return wirings;
		routing->chat = find_chat(&routing->message);
		remember_direct_chat(routing);
	}
	report_conflict();
	return NIL;
}
