/*
 * rights.h
 *		Does this actor hold this permission in this group?
 */
#ifndef WICKET_RIGHTS_H
#define WICKET_RIGHTS_H

#include "access/grants.h"
#include "core/actor_type.h"

#define USER_ACTOR(id) (&(const Actor){.kind = ACTOR_USER, .user_id = (id)})

/*
 * Until when the actor holds the permission at the ancestry's first group, or
 * for an empty ancestry globally: perhaps a time in the past, or NEVER. Needs a
 * refreshed cache, and to be asked again while cache_needs_retry().
 */
extern TimestampTz permission_until(const Actor *actor,
									const Permission *permission,
									const Ancestry *ancestry, View view);

/* Do the limits of the actor's token permit this? They never grant anything. */
extern bool limits_allow(const Actor *actor, const Permission *permission,
						 const Ancestry *ancestry);

/*
 * Does the actor hold the permission now, by the latest grants? In an unknown
 * group, or NULL, only global grants count. Refreshes the cache.
 */
extern bool holds(const Actor *actor, const Permission *permission,
				  Bytes group_id);

/* Whether a user holds it, and why. An unknown group allows no one. */
extern AccessReason explain_access(Bytes user_id, Bytes group_id,
								   const Permission *permission);

static inline AccessReason
reason_of_grant(const Role *role, bool is_global)
{
	return is_global ? role->reason_if_global : role->reason_in_group;
}

/* The entry with the actor's own grants; NULL if its kind has none. */
extern const Grantee *grants_of_actor(const Actor *actor, View view);

#endif
