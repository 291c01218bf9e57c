/*
 * unspent_approvals.h
 *		Which requests may have an unspent grant, as cached.
 */
#ifndef WICKET_UNSPENT_APPROVALS_H
#define WICKET_UNSPENT_APPROVALS_H

#include "guard/request.h"

extern void unspent_approvals_init(void);

/* False only if no grant covers the request. Refreshes the cache. */
extern bool may_have_grant(const Request *request);

#endif
