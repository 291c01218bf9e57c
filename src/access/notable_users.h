/*
 * notable_users.h
 *		A filter of the few users who hold a role or are disabled.
 */
#ifndef WICKET_NOTABLE_USERS_H
#define WICKET_NOTABLE_USERS_H

#include "core/bytes.h"

extern void notable_users_init(void);

/* For a loader. False only if it would find the user enabled, with no role. */
extern bool user_may_be_notable(Bytes user_id);

#endif
