/*
 * grants.h
 *		What each user, team and agent has been granted, as cached.
 *
 * Everything here needs a refreshed cache, and takes ids of any shape.
 */
#ifndef WICKET_GRANTS_H
#define WICKET_GRANTS_H

#include "access/groups.h"
#include "access/permission.h"

/* A user, a team or an agent. */
typedef struct Grantee
{
	uint64 group_filter[2]; /* a Bloom filter of the keys in grants */
	NameMapOffset grants; /* from a group's id, or GLOBAL_KEY, to each Grant */
	uint32 grant_count;
	uint32 team_count; /* of the JoinedTeams that follow this struct */
	bool has_global_grant;
	bool is_disabled;
} Grantee;

typedef struct Grant
{
	TimestampTz until;
	RoleRef role;
} Grant;

/* No id is empty. */
#define GLOBAL_KEY name_key((Bytes){"", 0})

/* A grant as it reaches a user or an agent. */
typedef struct HeldGrant
{
	const Role *role;
	Bytes group_id;	   /* empty for a global grant */
	Bytes team_id;	   /* that was granted the role, if one was */
	TimestampTz until; /* the earlier of the grant's end and the membership's */
} HeldGrant;

/* Returns true to stop the search. */
typedef bool (*GrantCallback)(const HeldGrant *grant, void *arg);

extern void grants_init(void);

/* NULL for an unknown user. */
extern const Grantee *user_grants(Bytes user_id, View view);
extern const Grantee *agent_grants(Bytes agent_id, View view);
extern bool user_is_enabled(Bytes user_id, View view);

/*
 * Reports the grants that apply at the ancestry's first group, or with no
 * ancestry all of them: the grantee's own, and those of its teams. Expired
 * grants are included.
 */
extern void report_grants(const Grantee *grantee, const Ancestry *ancestry,
						  View view, GrantCallback callback, void *arg);

/* The latest end of those of the grants that have the permission, or NEVER. */
extern TimestampTz granted_until(const Grantee *grantee,
								 const Permission *permission,
								 const Ancestry *ancestry, View view);

#endif
