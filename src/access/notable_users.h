/*
 * notable_users.h
 *		A filter of the few users who hold a role or are disabled.
 */
#ifndef WICKET_NOTABLE_USERS_H
#define WICKET_NOTABLE_USERS_H

#include "core/scan.h"

extern void notable_users_init(void);

/* For a loader. False only if reader would find no role, nor it disabled. */
extern bool user_may_be_notable(Reader *reader, Bytes user_id);

#endif
