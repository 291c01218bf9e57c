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
 * NEVER if it, or a token above it, is gone. The cache must have been
 * refreshed.
 */
extern TimestampTz token_valid_until(Bytes hash);

/*
 * The actor that a token stands for, in the caller's memory; ACTOR_NONE for
 * an unknown one. Whether it is still valid is actor_valid_until()'s to say.
 */
extern const Actor *token_actor(Bytes token);

#endif
