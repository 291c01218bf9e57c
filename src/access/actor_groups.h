/*
 * actor_groups.h
 *		The groups in which an actor holds a permission.
 */
#ifndef WICKET_ACTOR_GROUPS_H
#define WICKET_ACTOR_GROUPS_H

#include "access/rights.h"

#define EVERY_GROUP PG_UINT32_MAX

/*
 * Every group in which the actor may hold the permission, and perhaps others,
 * once each, as a list of NameKey that point into the cache. Needs a refreshed
 * cache. Returns false, with some of them, once they are more than the limit.
 */
extern bool list_candidate_groups(const Actor *actor,
								  const Permission *permission, int64 limit,
								  List **groups);

/*
 * Estimates the number of those groups, or returns EVERY_GROUP. Needs a
 * refreshed cache.
 */
extern uint32 estimate_group_count(const Actor *actor,
								   const Permission *permission);

/* Until when the actor holds the permission in what the id names. */
typedef TimestampTz (*UntilInView)(const Actor *actor,
								   const Permission *permission, Bytes id,
								   View view);

/*
 * The callback's answer, for a policy. Under REPEATABLE READ the snapshot's
 * grants must allow it too, so that a newer grant never shows the snapshot's
 * rows. Needs a refreshed cache.
 */
extern TimestampTz policy_until(UntilInView callback, const Actor *actor,
								const Permission *permission, Bytes id);

/*
 * The check that a policy by group makes. Pass what actor_current() or
 * actor_require() has just returned. An unknown group, or NULL, allows only the
 * operator.
 */
extern bool current_actor_holds(const Actor *actor, Bytes permission,
								Bytes group_id);

/* Every group for which that is true, as a list of text. */
extern List *current_actor_groups(const Actor *actor, Bytes permission);

#endif
