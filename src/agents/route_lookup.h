/*
 * route_lookup.h
 *		The rows that routing reads, each by one index probe.
 */
#ifndef WICKET_ROUTE_LOOKUP_H
#define WICKET_ROUTE_LOOKUP_H

#include "nodes/pg_list.h"

#include "agents/message.h"

typedef struct Chat
{
	Bytes id; /* NULL_BYTES if there is no such chat */
	Bytes unknown_sender_policy;
	bool is_group;
	bool is_denied;
} Chat;

typedef struct Wiring
{
	Bytes id;
	Bytes agent_group_id;
	Bytes pattern; /* NULL_BYTES under the two mention modes */
	bool is_sticky;
	bool known_senders_only;
	bool accumulates;
	bool is_per_thread;
	bool is_agent_shared;
	bool has_threads;
	int priority;
} Wiring;

/* An agent-shared session has no chat. */
typedef struct SessionKey
{
	Bytes agent_group_id;
	Bytes chat_id;
	Bytes thread_id;
} SessionKey;

/* Is there a row for the sender, with the name that the message gives? */
extern bool sender_is_recorded(Message *message);

/* Is the sender a stranger whose noted_until has passed? */
extern bool stranger_needs_noting(Message *message);

/* Is a rejected approval waiting for this sender to give the reason? */
extern bool sender_owes_reason(const Message *message);

extern Chat find_chat(Message *message);

extern bool direct_chat_is_remembered(const Message *message, const Chat *chat);

/* A list of Wiring, in the order of their agent groups' ids. */
extern List *find_wirings(Message *message, const Chat *chat);

/* A list of C strings: the names of the agents that are wired to the chat. */
extern List *find_agent_names(const Chat *chat);

extern bool thread_is_sticky(const Wiring *wiring, Bytes thread_id);

/* The id of the active session, or NULL_BYTES. Notes that it is in use. */
extern Bytes use_session(const SessionKey *key);

#endif
