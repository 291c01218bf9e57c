/*
 * grants.h
 *		What each user has been granted, as cached.
 *
 * Everything here needs a refreshed cache, and takes ids of any shape.
 */
#ifndef WICKET_GRANTS_H
#define WICKET_GRANTS_H

#include "access/grant_rows.h"
#include "access/groups.h"

typedef struct UserGrants
{
	Standing standing;
	IdSet groups; /* last, since it goes on past the struct */
} UserGrants;

extern void grants_init(void);

/* NULL for an unknown user. */
extern const UserGrants *user_grants(Bytes user_id, View view);
extern bool user_is_enabled(Bytes user_id);

/* A list of text. Expired grants count. */
extern List *groups_granted_to(const UserGrants *user, Bytes user_id);

/* The same for its roles alone. Its set of groups must be complete. */
extern List *groups_with_role(const UserGrants *user);

/* For user_group_grant() alone. */
extern GroupGrant uncached_group_grant(Bytes user_id, Bytes group_id,
									   View view);

static inline GroupGrant
user_group_grant(const UserGrants *user, Bytes user_id, Bytes group_id,
				 View view)
{
	if (user->groups.count == 0 || !id_fits(group_id))
		return NO_GRANT;
	if (unlikely(!user->groups.is_complete))
		return uncached_group_grant(user_id, group_id, view);
	return id_set_grant(&user->groups, group_id);
}

#endif
