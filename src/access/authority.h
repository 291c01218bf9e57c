/*
 * authority.h
 *		Who administers what.
 */
#ifndef WICKET_AUTHORITY_H
#define WICKET_AUTHORITY_H

#include "utils/timestamp.h"

#include "core/bytes.h"

/*
 * Until when the user is an owner, a global admin, or an admin of the group,
 * which may be NULL_BYTES. Perhaps in the past; NEVER for a disabled user.
 * Refreshes the cache.
 */
extern TimestampTz admin_until(Bytes user_id, Bytes group_id);

/* Is that time still ahead? */
extern bool administers(Bytes user_id, Bytes group_id);

#endif
