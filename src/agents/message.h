/*
 * message.h
 *		A chat message, as route_message() was given it.
 */
#ifndef WICKET_MESSAGE_H
#define WICKET_MESSAGE_H

#include "agents/channels.h"

typedef struct Message
{
	Bytes channel_type;
	Bytes platform_id;
	Bytes instance;
	Bytes sender; /* may be NULL_BYTES, as may the next five */
	Bytes id;
	Bytes user_id;
	Bytes sender_name;
	Bytes thread_id;
	Bytes only_agent_group_id; /* set for a replay */
	Bytes body;
	bool is_mention;
	bool is_group;
	NullableDatum event;
	Channel channel;

	/* Routing has read a row that the transaction's own snapshot cannot see. */
	bool is_ahead_of_snapshot;
} Message;

/* Checks route_message()'s arguments. */
extern void message_from_call(FunctionCallInfo fcinfo, Message *message);

/* Those arguments as a jsonb object, by name, with a new content_id. */
extern Datum message_to_json(const Message *message);

/* What senders.admit is asked or, with no agent, channels.register. */
extern Datum admission_payload(Bytes chat_id, Bytes agent_group_id,
							   Bytes policy);

#endif
