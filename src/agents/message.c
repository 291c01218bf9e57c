/*
 * message.c
 *		A chat message, as route_message() was given it.
 */
#include "postgres.h"

#include "utils/fmgroids.h"
#include "utils/jsonb.h"

#include "agents/message.h"
#include "agents/words.h"
#include "core/blank.h"
#include "core/size_limits.h"

#define MAX_PLATFORM_ID_BYTES 1024

/* Adapters pass an empty string for a value that they do not have. */
static Bytes
optional_id(Bytes id, const char *what)
{
	if (id.length == 0)
		return NULL_BYTES;
	check_id(id, what);
	return id;
}

/* For the ids that a platform gives its chats, threads and messages. */
static void
check_platform_id(Bytes id, const char *what)
{
	check_id_within(id, MAX_PLATFORM_ID_BYTES, what);
}

static Bytes
platform_id_of(Bytes typed)
{
	Bytes id = trim_space(typed);

	check_platform_id(id, "platform id");
	return id;
}

static Bytes
optional_platform_id(Bytes id, const char *what)
{
	if (id.length == 0)
		return NULL_BYTES;
	check_platform_id(id, what);
	return id;
}

void
message_from_call(FunctionCallInfo fcinfo, Message *message)
{
	*message = (Message){
		.channel_type = channel_type_of(PG_GETARG_BYTES(0)),
		.platform_id = platform_id_of(PG_GETARG_BYTES(1)),
		.sender = optional_id(PG_GETARG_BYTES(2), "sender"),
		.body = PG_ARGISNULL(3) ? bytes_of_cstring("") : PG_GETARG_BYTES(3),
		.is_mention = !PG_ARGISNULL(4) && PG_GETARG_BOOL(4),
		.is_group = !PG_ARGISNULL(5) && PG_GETARG_BOOL(5),
		.thread_id = optional_platform_id(PG_GETARG_BYTES(6), "thread id"),
		.instance = instance_of(PG_GETARG_BYTES(7), PG_GETARG_BYTES(0)),
		.sender_name = tidy_name(PG_GETARG_BYTES(8)),
		.event = fcinfo->args[9],
		.only_agent_group_id = PG_GETARG_BYTES(10),
		.id = optional_platform_id(PG_GETARG_BYTES(11), "message id")};

	check_id(message->instance, "instance");
	check_length(message->body.length, MAX_VALUE_BYTES, "message",
				 "Route its start, and deliver all of it.");
	if (!message->event.isnull)
		message->event.value =
			PointerGetDatum(limited_jsonb(message->event.value, "event"));

	channel_get(message->channel_type, message->instance, &message->channel);
	if (message->sender.data != NULL)
		message->user_id = user_of_handle(&message->channel, message->sender);
}

static JsonbValue
json_text(Bytes text)
{
	if (text.data == NULL)
		return (JsonbValue){jbvNull};
	return (JsonbValue){
		jbvString, .val.string = {text.length, unconstify(char *, text.data)}};
}

static JsonbValue
json_flag(bool flag)
{
	return (JsonbValue){jbvBool, .val.boolean = flag};
}

static void
add_field(JsonbParseState **state, const char *name, JsonbValue value)
{
	JsonbValue key = json_text(bytes_of_cstring(name));

	pushJsonbValue(state, WJB_KEY, &key);
	pushJsonbValue(state, WJB_VALUE, &value);
}

static Datum
end_object(JsonbParseState **state)
{
	return PointerGetDatum(
		JsonbValueToJsonb(pushJsonbValue(state, WJB_END_OBJECT, NULL)));
}

Datum
message_to_json(const Message *message)
{
	JsonbParseState *state = NULL;
	JsonbValue event = {jbvNull};

	if (!message->event.isnull)
		JsonbToJsonbValue(DatumGetJsonbP(message->event.value), &event);

	pushJsonbValue(&state, WJB_BEGIN_OBJECT, NULL);
	add_field(&state, "channel_type", json_text(message->channel_type));
	add_field(&state, "platform_id", json_text(message->platform_id));
	add_field(&state, "sender", json_text(message->sender));
	add_field(&state, "body", json_text(message->body));
	add_field(&state, "is_mention", json_flag(message->is_mention));
	add_field(&state, "is_group", json_flag(message->is_group));
	add_field(&state, "thread_id", json_text(message->thread_id));
	add_field(&state, "instance", json_text(message->instance));
	add_field(&state, "sender_name", json_text(message->sender_name));
	add_field(&state, "event", event);
	add_field(&state, "content_id",
			  json_text(bytes_of_cstring(OidOutputFunctionCall(
				  F_UUID_OUT, OidFunctionCall0(F_GEN_RANDOM_UUID)))));
	return end_object(&state);
}

Datum
admission_payload(Bytes chat_id, Bytes agent_group_id, Bytes policy)
{
	JsonbParseState *state = NULL;

	pushJsonbValue(&state, WJB_BEGIN_OBJECT, NULL);
	add_field(&state, "messaging_group_id", json_text(chat_id));
	if (agent_group_id.data != NULL)
	{
		add_field(&state, "agent_group_id", json_text(agent_group_id));
		add_field(&state, "unknown_sender_policy", json_text(policy));
	}
	return end_object(&state);
}

PG_FUNCTION_INFO_V1(wicket_check_platform_id);
Datum
wicket_check_platform_id(PG_FUNCTION_ARGS)
{
	check_platform_id(PG_GETARG_BYTES(0),
					  PG_ARGISNULL(1) ? "id"
									  : text_to_cstring(PG_GETARG_TEXT_PP(1)));
	PG_RETURN_BOOL(true);
}

PG_FUNCTION_INFO_V1(wicket_platform_id_of);
Datum
wicket_platform_id_of(PG_FUNCTION_ARGS)
{
	return bytes_to_datum(platform_id_of(PG_GETARG_BYTES(0)));
}
