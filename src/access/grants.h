/*
 * grants.h
 *		What each user has been granted, and which groups exist, as cached.
 *
 * Everything here needs a refreshed cache, and takes ids of any shape.
 */
#ifndef WICKET_GRANTS_H
#define WICKET_GRANTS_H

#include "access/grant_rows.h"
#include "core/cache.h"
#include "core/ids.h"

/* A policy predicate must allow in both views; see cache_get_at_snapshot(). */
typedef enum View
{
	VIEW_LATEST,
	VIEW_AT_SNAPSHOT
} View;

typedef struct UserGrants
{
	Standing standing;
	GroupSet groups; /* last, since it goes on past the struct */
} UserGrants;

extern void grants_init(void);

/* NULL for an unknown user. */
extern const UserGrants *user_grants(Bytes user_id, View view);
extern bool user_is_enabled(Bytes user_id);
extern bool group_exists(Bytes group_id, View view);

/* Lists of text. Expired grants count. */
extern List *groups_granted_to(const UserGrants *user, Bytes user_id);
extern List *all_groups(void);

/* For user_group_grant() alone. */
extern GroupGrant uncached_group_grant(Bytes user_id, Bytes group_id,
									   View view);

static inline GroupGrant
user_group_grant(const UserGrants *user, Bytes user_id, Bytes group_id,
				 View view)
{
	const GroupGrant *grant;

	if (user->groups.count == 0 || !id_fits(group_id))
		return NO_GRANT;
	if (unlikely(!user->groups.is_complete))
		return uncached_group_grant(user_id, group_id, view);
	grant = group_set_find(&user->groups, group_id);
	return grant != NULL ? *grant : NO_GRANT;
}

#endif
