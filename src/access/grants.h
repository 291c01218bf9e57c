/*
 * grants.h
 *		What each user has been granted, and which groups exist, as cached.
 *
 * Everything here needs a refreshed cache, and takes ids of any shape.
 */
#ifndef WICKET_GRANTS_H
#define WICKET_GRANTS_H

#include "nodes/pg_list.h"
#include "utils/timestamp.h"

#include "core/cache.h"

/* A policy predicate must allow in both views; see cache_get_at_snapshot(). */
typedef enum View
{
	VIEW_LATEST,
	VIEW_AT_SNAPSHOT
} View;

/* Each is NEVER if there is no such grant. */
typedef struct GroupGrant
{
	TimestampTz admin_until;
	TimestampTz member_until;
} GroupGrant;

typedef struct UserGrants
{
	TimestampTz global_admin_until;
	bool is_disabled;
	bool is_owner;
	bool is_complete;	/* false if the groups were too many to cache */
	uint32 group_count; /* a lower bound unless is_complete */
	uint32 slot_mask;
	uint32 slots[FLEXIBLE_ARRAY_MEMBER]; /* private to grants.c */
} UserGrants;

extern void grants_init(void);

/* NULL for an unknown user. */
extern const UserGrants *user_grants(Bytes user_id, View view);
extern GroupGrant user_group_grant(const UserGrants *user, Bytes user_id,
								   Bytes group_id, View view);
extern bool user_is_enabled(Bytes user_id);
extern bool group_exists(Bytes group_id, View view);

/* Lists of text, without duplicates; expired grants count. */
extern List *groups_granted_to(const UserGrants *user, Bytes user_id);
extern List *users_granted_in(Bytes group_id);
extern List *all_groups(void);

#endif
