/*
 * token.h
 *		Bearer tokens, by which a client becomes an actor.
 */
#ifndef WICKET_TOKEN_H
#define WICKET_TOKEN_H

#include "utils/timestamp.h"

#include "core/actor_type.h"

extern void token_init(void);

/*
 * NEVER if the token, or any of its ancestors, has been deleted. Needs a
 * refreshed cache.
 */
extern TimestampTz token_valid_until(Bytes hash);

/*
 * The actor that a token stands for, in the caller's memory; ACTOR_NONE for an
 * unknown one. Call actor_valid_until() to learn whether it is still valid.
 */
extern const Actor *token_actor(Bytes token);

#endif
