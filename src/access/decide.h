/*
 * decide.h
 *		Who may reach which agent group.
 */
#ifndef WICKET_ACCESS_DECIDE_H
#define WICKET_ACCESS_DECIDE_H

#include "access/grants.h"
#include "core/identity.h"

/* Those from ACCESS_OWNER on allow. */
typedef enum AccessReason
{
	ACCESS_UNKNOWN_USER,
	ACCESS_USER_DISABLED,
	ACCESS_UNKNOWN_AGENT_GROUP,
	ACCESS_NOT_MEMBER,
	ACCESS_OWNER,
	ACCESS_GLOBAL_ADMIN,
	ACCESS_ADMIN_OF_GROUP,
	ACCESS_MEMBER
} AccessReason;

static inline bool
access_allows(AccessReason reason)
{
	return reason >= ACCESS_OWNER;
}

extern const char *access_reason_name(AccessReason reason);

/* These three refresh the cache. */
extern AccessReason access_of_grantee(const Grantee *user, Bytes group_id);
extern AccessReason access_explain(Bytes user_id, Bytes group_id);
extern bool current_actor_can_access(Bytes group_id);

/*
 * Until when the actor that current_actor_can_access() has just judged reaches
 * every group by a global role, in both views; NEVER if it does not.
 */
extern TimestampTz judged_actor_global_until(void);

extern bool reaches_every_group(const Standing *user);

/* Every group that the user may reach, and perhaps more, as a list of text. */
extern List *candidate_groups(Bytes user_id);

#endif
