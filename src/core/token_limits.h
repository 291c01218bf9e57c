/*
 * token_limits.h
 *		The limits by which a token narrows its actor's rights.
 */
#ifndef WICKET_TOKEN_LIMITS_H
#define WICKET_TOKEN_LIMITS_H

#include "core/actor_type.h"
#include "core/name_map.h"

/*
 * The limits of an agent that acts on its own rights, and names its user only
 * for the audit log.
 */
extern Bytes limits_for_own_rights(void);

/* Converts a jsonb value. The result may point into it. */
extern Bytes limits_of_datum(NullableDatum datum);

/*
 * The actor's limits as jsonb, with the ids of its tokens, so that it can be
 * bound again later.
 */
extern NullableDatum limits_to_datum(const Actor *actor);

extern bool keeps_own_rights(const Actor *actor);

/* A NULL name stands for every permission of the application's. */
extern bool limits_allow_permission(const Actor *actor, Bytes name);
extern bool limits_allow_action(const Actor *actor, Bytes name);

/* Takes a group and its ancestors. An empty ancestry means every group. */
extern bool limits_allow_group(const Actor *actor, const NameKey *ancestry,
							   int depth);

/* The id of the first token in the actor's chain, as text; NULL without one. */
extern Bytes root_token_id(const Actor *actor);

#endif
