/*
 * token_limits.h
 *		What an actor was handed, where that is less than its identity holds.
 */
#ifndef WICKET_TOKEN_LIMITS_H
#define WICKET_TOKEN_LIMITS_H

#include "core/actor_type.h"
#include "core/name_map.h"

/* Those of an agent that names its user for the record alone. */
extern Bytes limits_for_own_rights(void);

/* From a jsonb value, which they may point into. */
extern Bytes limits_of_datum(NullableDatum datum);

/* The actor's, with the ids of its tokens, to be bound again later. */
extern NullableDatum limits_to_datum(const Actor *actor);

extern bool keeps_own_rights(const Actor *actor);

/* A NULL name stands for every permission of the application's. */
extern bool limits_allow_permission(const Actor *actor, Bytes name);
extern bool limits_allow_action(const Actor *actor, Bytes name);

/* Takes a group and those above it; none stands for every group. */
extern bool limits_allow_group(const Actor *actor, const NameKey *ancestry,
							   int depth);

/* The id of the first token in the actor's chain, as text; NULL without one. */
extern Bytes root_token_id(const Actor *actor);

#endif
