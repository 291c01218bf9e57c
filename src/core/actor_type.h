/*
 * actor_type.h
 *		Who an actor is, and its forms as a string and as a wicket.actor.
 */
#ifndef WICKET_ACTOR_TYPE_H
#define WICKET_ACTOR_TYPE_H

#include "core/bytes.h"

typedef enum ActorKind
{
	ACTOR_NONE,
	ACTOR_OPERATOR,
	ACTOR_USER,
	ACTOR_AGENT,
	ACTOR_VISITOR,
	ACTOR_HOST,
	ACTOR_KIND_COUNT
} ActorKind;

/* A field that does not apply is NULL_BYTES. */
typedef struct Actor
{
	ActorKind kind;
	Bytes user_id;
	Bytes agent_group_id;
	Bytes session_id;
	Bytes owner_id;
	Bytes code_id; /* a uuid's 16 bytes */

	/* These are not compared by actor_equal(). */
	Bytes token_hash; /* of the token that bound it */
	Bytes limits;	  /* see token_limits.c */
} Actor;

extern const char *actor_kind_name(ActorKind kind);

/* ACTOR_NONE for an unknown name. */
extern ActorKind actor_kind_named(Bytes name);

extern bool actor_equal(const Actor *a, const Actor *b);

/* The actor as printable text, and back into one piece of memory. */
extern char *actor_pack(const Actor *actor);
extern Size actor_unpacked_size(const char *packed);
extern Actor *actor_unpack(const char *packed, void *memory);

/* To and from the SQL type wicket.actor. */
extern Datum actor_to_datum(const Actor *actor);
extern void actor_from_datum(Datum datum, Actor *actor);

#endif
