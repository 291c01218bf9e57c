/*
 * grant_rows.h
 *		Reads users and their grants from the tables, with no cache.
 */
#ifndef WICKET_GRANT_ROWS_H
#define WICKET_GRANT_ROWS_H

#include "access/id_set.h"
#include "core/scan.h"

/* What a user is, whatever the group. */
typedef struct Standing
{
	TimestampTz global_admin_until;
	bool is_owner;
	bool is_disabled;
} Standing;

/* When the user stops reaching every group. */
static inline TimestampTz
global_until(const Standing *user)
{
	return user->is_owner ? FOREVER : user->global_admin_until;
}

/* A user, with what it has been granted in one group. */
typedef struct Grantee
{
	Bytes id;
	Standing standing;
	GroupGrant grant;
} Grantee;

typedef void (*IdCallback)(Bytes id, void *arg);

/* An IdCallback that adds to a list of text, given its address. */
extern void append_id(Bytes id, void *ids);

/* False for an unknown user. Only a notable one has a role, or is disabled. */
extern bool read_user(Reader *reader, Bytes user_id, bool may_be_notable,
					  Standing *standing, IdSetBuilder *groups);

/* Reports all who are notable under any snapshot, and perhaps others. */
extern void read_notable_users(Reader *reader, IdCallback found, void *arg);

extern GroupGrant read_grant(Reader *reader, Bytes user_id, Bytes group_id);
extern bool read_group(Reader *reader, Bytes group_id);

/* Adds each id or, as_uuids, the bytes of each uuid that stands for one. */
extern void read_all_groups(Reader *reader, bool as_uuids,
							IdSetBuilder *groups);

/*
 * Reports the user of each grant in these groups, a list of text. Gives up,
 * and returns false, at the first grant past the limit.
 */
extern bool read_grantees(Reader *reader, List *groups, int64 limit,
						  IdCallback found, void *arg);

/*
 * These list rows, however many; without a reader, the latest. Expired grants
 * count, and nothing is listed twice. The first is a list of Grantee, the
 * others of text.
 */
extern List *list_grantees(Bytes group_id);
extern List *read_granted_groups(Reader *reader, Bytes user_id);
extern List *list_granted_groups(Bytes user_id);
extern List *list_all_groups(void);

#endif
